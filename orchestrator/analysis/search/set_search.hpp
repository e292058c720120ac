#pragma once

#include "analysis/search/release_picker.hpp"

namespace matrix {

/// The packages that a user wants to install together, and the limits on the search for them.
struct Request {
  std::vector<Requirement> packages;  ///< The requirements other than torch, most important first.
  Requirement torch = Requirement::lenient("torch");
  std::optional<Candidate>
      installed_torch;  ///< An installed torch that must stay. If set, `torch` is ignored.
  Strings constraints;
  Indexes indexes;
  bool any_gpu = false;  ///< Whether the set may lack support for the machine's GPUs and driver.
  /// The worst compatibility to accept, and only if no better set exists.
  Compatibility tolerated = Compatibility::doubtful;
};

/// A set that works, as far as its binaries tell.
struct Solution {
  std::string torch;  ///< The version of torch.
  std::string cuda;   ///< The CUDA version that the torch was built with.
  /// The pins to install: torch unless it stays, the requested packages, and the dependencies whose version
  /// must not be left to the installer.
  Strings install;
  Indexes indexes;
  std::vector<Cell> cells;  ///< The verdicts of torch and of each package that uses it.
  Strings warnings;
  Packages wheels;                                ///< Every wheel of the set, with all dependencies.
  Compatibility fit = Compatibility::compatible;  ///< The worst among the requested extensions.
};

/// The result of a search: the best set, if there is one, and the combinations that were rejected.
struct Resolution {
  std::optional<Solution> solution;
  std::vector<Rejection> rejected;
};

/// Finds the newest torch on which the requested packages work together, and then the newest release of each
/// package in turn. uv resolves each proposed set, which is then checked as a whole.
class SetSearch {
 public:
  SetSearch(const CheckServices& services, IndexClient& client, const Policy& policy = {})
      : services_(services), client_(client), checker_(services, client.python(), policy) {}

  /// Runs the search. Throws InfrastructureError.
  Resolution best(const Request& request);

  CandidateChecker& checker() { return checker_; }
  KnownFailures known_failures;  ///< Combinations to skip. The caller may add more between searches.

 private:
  /// Tries the newest `torches` releases of torch, or all releases if `torches` is 0.
  Resolution newest(const Request& request, Compatibility tolerated, std::size_t torches = 0);
  /// The builds of that version on PyTorch's index.
  std::vector<Candidate> variants_of(const std::string& version, const Indexes& indexes);
  std::optional<Solution> on_torch(const Request& request, Candidate torch, Compatibility tolerated,
                                   std::vector<Rejection>& rejected);

  const CheckServices& services_;
  IndexClient& client_;
  CandidateChecker checker_;
  std::size_t torches_seen_ = 0;
};

}  // namespace matrix
