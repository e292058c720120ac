#pragma once

#include "analysis/check/services.hpp"
#include "analysis/search/shelf.hpp"

namespace matrix {

/// The indexes of a search, and the shelves that have been looked at. For one thread.
class Stock {
 public:
  Stock(const CheckServices& services, const Interpreter& python) : services_(services), python_(python) {}

  /// Those of `wanted`, and the user's own, that answer about this package. None if none does. Where there
  /// is only the default index, it is asked only with `asks_default`; otherwise its first use will tell.
  std::optional<Indexes> reachable(const Indexes& wanted, const std::string& name, bool asks_default = false);
  /// `indexes` after that of one of PyTorch's variants, unless that is away.
  std::optional<Indexes> with_variant(Indexes indexes, const std::string& variant, bool nightly = false);
  /// A sentence for each index that did not answer.
  const Strings& away() const { return away_; }

  Shelf& shelf(const Requirement& requirement, const Indexes& indexes);
  const TorchDb& torches() const { return services_.analyzer.torches(); }
  Resolver& resolver() { return resolver_; }
  const Interpreter& python() const { return python_; }

 private:
  /// Why it does not answer; empty if it does.
  const std::string& silence_of(const Indexes& one, const std::string& name);

  const CheckServices& services_;
  const Interpreter& python_;
  // A search is no part of a run's lock.
  LockRecorder recorder_{
      services_.tools.cache, services_.tools.runner.secrets(), {}, services_.resolver.recorder().refreshes()};
  Resolver resolver_{services_.tools, services_.machine(), recorder_, true};
  std::mutex mutex_;
  std::map<std::pair<std::string, Strings>, Shelf> shelves_;
  Memo<Strings, std::string> silences_;
  bool variants_away_ = false;
  Strings away_;
};

}  // namespace matrix
