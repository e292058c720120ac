#pragma once

// These functions say how a later build of torch differs from the first, for an extension of the first. Each
// asks the code that would judge such an extension. The differences that they return have no `torch` yet.

#include "analysis/compare/torch_build.hpp"
#include "model/torch_comparison.hpp"

namespace matrix {

using Differences = std::vector<Difference>;

/// A build, with the evidence from judging it alone.
struct JudgedBuild {
  const TorchBuild& build;
  const Evidence& evidence;

  const std::string& name() const { return build.name(); }
  const BinaryTraits& traits() const { return evidence.linkage.torch; }
};

/// What a build was compiled for.
ComparedTorch describe_build(const JudgedBuild& torch);

/// The pybind11 key, and the systems, GPUs and drivers that run the first build and not the later one.
Differences compare_traits(const JudgedBuild& first, const JudgedBuild& later);
/// The string ABI, and the libraries, symbols and shims that only one of the builds has.
Differences compare_symbols(const JudgedBuild& first, const JudgedBuild& later);
/// The layouts that have moved. Both builds must have read theirs.
Differences compare_layouts(const TorchBuild& first, const TorchBuild& later);
/// The modules and names of `first` whose import fails on `later`. `modules` are those that `first` may have.
Differences compare_python(const imports::Distribution& first, const Strings& modules,
                           const imports::Distribution& later, const Platform& platform);

/// The details of a difference, each with the name of its group.
using GroupedDetails = std::vector<std::pair<std::string, std::string>>;
/// Makes a difference whose details are sorted by their groups, the largest group first.
Difference grouped_difference(CauseId cause, std::string summary, GroupedDetails details, bool affects_cpu);

}  // namespace matrix
