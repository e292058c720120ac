#pragma once

#include "model/run.hpp"

namespace matrix {

/// A group of builds that run on the same GPUs, described for a report.
struct CoverageText {
  std::string builds;  ///< "torch 2.6.0, torch 2.7.1"
  Strings facts;       ///< "runs on sm_50 to sm_90 (GTX 750 to H100)"
};

/// Describes the GPU support of each torch and each extension that has GPU code, grouping equal ones.
std::vector<CoverageText> describe_coverage(const Run& run);
/// Returns phrases that say which GPUs and drivers one build supports. Where one of the machine's `gpus` sets
/// the oldest driver, the phrase names that GPU.
Strings coverage_facts(const GpuCoverage& coverage, const std::vector<Gpu>& gpus);

}  // namespace matrix
