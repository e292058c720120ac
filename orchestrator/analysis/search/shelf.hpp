#pragma once

#include <deque>

#include "services/resolve/resolver.hpp"
#include "torchdb/database.hpp"

namespace matrix {

/// The releases that a requirement allows and that have a wheel, newest first. uv has no command that lists
/// them, so each is asked for when it is first needed. For one thread at a time.
class Shelf {
 public:
  Shelf(Resolver& resolver, const TorchDb& torches, const Interpreter& python, Requirement requirement,
        Indexes indexes)
      : resolver_(resolver),
        torches_(torches),
        python_(python),
        requirement_(std::move(requirement)),
        indexes_(std::move(indexes)) {}

  const Requirement& requirement() const { return requirement_; }
  const Indexes& indexes() const { return indexes_; }

  /// Null past the last. It may lack its file.
  const Package* at(std::size_t place);
  /// The same with its file, and what it takes to fetch that.
  Package wheel(std::size_t place);
  std::size_t size();
  /// The requirement that installs exactly this one, with the extras that were asked for.
  std::string pin(std::size_t place);

 private:
  std::optional<Package> next();
  std::optional<Package> next_recorded_torch() const;

  Resolver& resolver_;
  const TorchDb& torches_;
  const Interpreter& python_;
  Requirement requirement_;
  Indexes indexes_;
  std::deque<Package> releases_;
  bool ended_ = false;
};

/// `requirement` with its name and extras, and that version in place of its own range.
std::string pinned_to(const Requirement& requirement, const std::string& version, bool exactly = false);

}  // namespace matrix
