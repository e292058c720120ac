#pragma once

#include <functional>
#include <optional>

#include "model/findings.hpp"

namespace matrix {

// These functions diagnose a failure from the text of its error message alone.

/// A function that names the torch releases that export a symbol, or that have a Python name such as
/// "torch.jit.script", as ranges. Its result is empty if no release does.
using ReleasesWith = std::function<std::string(const std::string& symbol)>;

/// What a pasted error proves, and the causes that it leaves open, likeliest first. Never empty.
Findings explain_text(std::string_view text, const ReleasesWith& releases_with = {});

/// The `gpu-arch`, `gpu-driver`, `cpu-only` or `cuda-libraries` cause that an error at run time shows; empty
/// if it shows none. The loader's errors are not read, and torch's warning about a GPU only adds facts to a
/// failed kernel.
std::optional<Cause> gpu_cause_in(std::string_view error);

/// The `build-isolation` cause, if the log of a failed build shows that the build saw no torch, or a torch
/// that the installer fetched for it. Otherwise empty.
std::optional<Cause> build_isolation_in(std::string_view log);

/// The binary that the loader's error in `text` is about; empty if the text names none.
std::string binary_named_in(std::string_view text);

/// Merges the findings from an error text with those from the examined environment. Causes that both support
/// come first.
Findings merge_findings(const Findings& from_text, Findings from_environment);

}  // namespace matrix
