#pragma once

#include <deque>

#include "services/resolve/resolver.hpp"
#include "torchdb/database.hpp"

namespace matrix {

/// The releases that a requirement allows and that have a wheel, newest first. uv has no command that lists
/// releases, so each is looked up when it is first needed. Only one thread at a time may use a list.
class ReleaseList {
 public:
  ReleaseList(Resolver& resolver, const TorchDb& torches, const Interpreter& python, Requirement requirement,
              Indexes indexes)
      : resolver_(resolver),
        torches_(torches),
        python_(python),
        requirement_(std::move(requirement)),
        indexes_(std::move(indexes)) {}

  const Requirement& requirement() const { return requirement_; }
  const Indexes& indexes() const { return indexes_; }

  /// The release at this index, or null past the oldest. The release may lack its wheel's URL.
  const Package* at(std::size_t place);
  /// The release at this index, with its wheel's URL and the credentials needed to fetch it.
  Package wheel(std::size_t place);
  /// The number of releases. Counting looks all of them up.
  std::size_t size();
  /// The requirement that installs exactly the release at this index, with the extras that were asked for.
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

/// Whether the text is a version, and that of a pre-release or a nightly.
bool is_prerelease(const std::string& text);

/// `requirement` with its name and extras, and `version` in place of its range. `exactly` uses "===", which
/// matches no local version. A requirement with a URL is returned unchanged.
std::string pinned_to(const Requirement& requirement, const std::string& version, bool exactly = false);

}  // namespace matrix
