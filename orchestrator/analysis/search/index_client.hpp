#pragma once

#include "analysis/check/services.hpp"
#include "analysis/search/release_list.hpp"

namespace matrix {

/// A search's access to package indexes. It finds out which indexes answer, and keeps the release lists that
/// have been opened. It is meant for one thread.
class IndexClient {
 public:
  IndexClient(const CheckServices& services, const Interpreter& python)
      : services_(services), python_(python) {}

  /// Pings the `wanted` indexes and the user's default index with the package `name`, and returns those that
  /// answer, or nothing if no index does. If there is only the default index, it is pinged only with
  /// `asks_default`; otherwise its first use shows whether it answers.
  std::optional<Indexes> reachable(const Indexes& wanted, const std::string& name, bool asks_default = false);
  /// `indexes` with PyTorch's index for a variant, such as "cu121", put first; empty if that index is
  /// unreachable or `indexes` forbids indexes.
  std::optional<Indexes> with_variant(Indexes indexes, const std::string& variant, bool nightly = false);
  /// `indexes` with each index of PyTorch's put first that may have this version of torch for the machine's
  /// GPUs and driver, newest variant first.
  std::vector<Indexes> variants_for_machine(const Indexes& indexes, const std::string& version);
  /// A sentence for each index that did not answer.
  const Strings& unreachable() const { return unreachable_; }

  /// The releases that `requirement` allows on these indexes. The list lives as long as the client.
  ReleaseList& releases(const Requirement& requirement, const Indexes& indexes);
  const TorchDb& torches() const { return services_.analyzer.torches(); }
  Resolver& resolver() { return resolver_; }
  const Interpreter& python() const { return python_; }

 private:
  /// Why the index does not answer; empty if it does.
  const std::string& ping_error(const Indexes& one, const std::string& name);
  /// The variants of this version that PyTorch's index lists on its page for all variants.
  Strings listed_variants(const std::string& version);
  bool lists_torch(const Indexes& index);
  void leave_out_variants(const std::string& reason);

  const CheckServices& services_;
  const Interpreter& python_;
  // A search is no part of a run's lock.
  LockRecorder recorder_{
      services_.tools.cache, services_.tools.runner.secrets(), {}, services_.resolver.recorder().refreshes()};
  Resolver resolver_{services_.tools, services_.machine(), recorder_, true};
  std::mutex mutex_;
  std::map<std::tuple<std::string, Strings, bool>, ReleaseList> release_lists_;
  Memo<Strings, std::string> ping_errors_;
  Memo<Strings, bool> lists_torch_;
  bool variants_unreachable_ = false;
  Strings unreachable_;
};

}  // namespace matrix
