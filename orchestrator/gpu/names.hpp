#pragma once

#include <optional>

#include "model/gpu.hpp"

namespace matrix {

// These functions translate between the names of GPUs and their architectures, by gpus.tsv.

/// The GPU with this name, as people or nvidia-smi write it: "h100", "NVIDIA A100-SXM4-80GB", "sm_120",
/// "12.0", "gfx942". Empty if the text names no known GPU and no architecture.
std::optional<Gpu> find_gpu(const std::string& text);
/// Works as `find_gpu`, but for an unknown name throws a BadInput that lists the most similar names.
Gpu require_gpu(const std::string& text);

/// Whether the GPU comes only with an Arm processor, as GH200 does. For a bare architecture, whether all of
/// its GPUs do.
bool needs_arm(const Gpu& gpu);
/// Whether the GPU is the graphics of a processor.
bool is_integrated(const Gpu& gpu);

/// The best-known GPU of each architecture, NVIDIA's first, oldest first.
const std::vector<Gpu>& known_gpus();
/// Describes a list of architectures for people: "sm_70 to sm_90 (V100 to H100), sm_120 (RTX 5090)".
std::string architecture_ranges(const Strings& architectures);

}  // namespace matrix
