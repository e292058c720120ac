#pragma once

#include <atomic>
#include <mutex>

#include "analysis/check/services.hpp"
#include "services/resolve/set_query.hpp"

namespace matrix {

/// A search's access to package indexes. It finds out which indexes answer, and what their newest releases
/// are. Safe for many threads.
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
  /// The variants on PyTorch's index that may suit the machine's GPUs and driver, newest first. Those that no
  /// table knows yet are found by the builds of this version of torch.
  Strings variants_for_machine(const Indexes& indexes, const std::string& version);
  /// The newest torch of this variant that `requirement` allows.
  std::optional<Package> newest_of_variant(const std::string& requirement, const std::string& variant);
  /// A sentence for each index that did not answer.
  Strings unreachable() const;

  /// uv's answer, with the logins that fetch its files. Throws NoSolution and NeedsBuild.
  Packages solve(const SetQuery& query);
  /// The newest release that `requirement` allows, which may be a source package. `options` are uv's.
  std::optional<Package> newest(const std::string& requirement, const Indexes& indexes, Strings options = {});
  Resolver& resolver() { return resolver_; }
  const Interpreter& python() const { return python_; }

 private:
  /// Why the index does not answer; empty if it does.
  const std::string& ping_error(const Indexes& one, const std::string& name);
  /// The variants of this version that PyTorch's index lists on its page for all variants.
  Strings listed_variants(const std::string& version);
  bool lists_torch(const Indexes& index);
  void leave_out(const std::string& index, const std::string& reason);
  void leave_out_variants(const std::string& reason);

  const CheckServices& services_;
  const Interpreter& python_;
  // A search is no part of a run's lock.
  LockRecorder recorder_{
      services_.tools.cache, services_.tools.runner.secrets(), {}, services_.resolver.recorder().refreshes()};
  Resolver resolver_{services_.tools, services_.machine(), recorder_, true};
  Memo<Strings, std::string> ping_errors_;
  Memo<Strings, bool> lists_torch_;
  std::atomic<bool> variants_unreachable_ = false;
  mutable std::mutex mutex_;
  Strings unreachable_;
};

}  // namespace matrix
