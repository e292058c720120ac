#pragma once

#include <deque>

#include "abi/loader.hpp"
#include "analysis/check/check_plan.hpp"
#include "imports/import_set.hpp"

namespace matrix {

/// One torch of a comparison, opened: its libraries, its layouts and its Python names. It may be a record of
/// the database, a wheel or a folder.
class TorchBuild {
 public:
  /// Reads the libraries. Throws InfrastructureError if they cannot be fetched, and BadInput for a file that
  /// is no torch. `input` must have no obstacle.
  TorchBuild(const CheckServices& services, const CheckInput& input);
  TorchBuild(const TorchBuild&) = delete;
  TorchBuild& operator=(const TorchBuild&) = delete;

  const std::string& name() const { return input_.name; }
  const TorchFacts& facts() const { return set_.torch; }
  /// The libraries that a CPU extension links.
  const Libraries& cpu_libraries() const { return cpu_; }
  /// The libraries for CUDA, ROCm and other devices. Some may be unread.
  const Libraries& gpu_libraries() const { return gpu_; }
  /// Whether both are builds of one version and commit, and so have the same sources.
  bool has_sources_of(const TorchBuild& other) const;

  /// Finds the layouts in the database, or else compiles the headers for them and gives them to the analyzer.
  /// Throws InfrastructureError if the headers cannot be fetched.
  void read_layouts();
  /// The layouts and landmarks. Both are empty before `read_layouts`.
  const TorchRelease& release() const { return *release_; }

  /// The build's Python as an import sees it, from the database or else from its files. Its `recorded` is
  /// null if neither has it. `modules` receives the names that may be modules of it.
  imports::Distribution read_python(Strings& modules) const;

 private:
  const CheckServices& services_;
  const CheckInput input_;
  PackageFacts wheel_;
  PackageSet set_;
  DiskSource disk_;
  std::deque<FoundLibrary> libraries_;
  Libraries cpu_;
  Libraries gpu_;
  TorchSummary summary_;
  TorchRelease compiled_{.summary = &summary_};
  const TorchRelease* release_ = &compiled_;
};

}  // namespace matrix
