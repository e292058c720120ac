#pragma once

#include "analysis/search/budget.hpp"
#include "analysis/search/index_client.hpp"
#include "analysis/search/request.hpp"
#include "services/scan/source_package.hpp"

namespace matrix {

/// Has uv resolve one request, and tells uv what releases should have declared. uv runs no source package:
/// its requirements are read from its files. For one thread.
class SetResolver {
 public:
  SetResolver(const CheckServices& services, IndexClient& client, const Request& request, Budget& budget)
      : services_(services), client_(client), request_(request), budget_(budget) {}

  /// The files that uv chooses within `constraints` and without `faults`. Throws NotPublished.
  Packages resolve(const Strings& constraints, const ReleaseFaults& faults);
  /// The files that uv chooses for other `requirements` than the request's. Throws NotPublished.
  Packages resolve_instead(const Strings& requirements);
  /// The newest release that each requirement allows by itself, in their order. Each must allow one, and be
  /// for another package.
  Packages newest(const Strings& requirements);
  /// The newest release that one requirement allows by itself. Safe for many threads.
  std::optional<Package> newest(const std::string& requirement, const Strings& options = {});

  /// What the files of a release that uv has chosen say that it requires.
  const Metadata& metadata(const Package& release);
  const SourcePackage& source(const Package& release);
  /// Makes a release known that uv has not chosen, so that a fault can be declared for it.
  void remember(const Package& release) { releases_.emplace(pin_of(release), release); }

  /// A sentence for each release that uv could not read, and so was told to pass over.
  const Strings& unread() const { return unread_; }

 private:
  /// The options that make uv choose among the files that the user's installer would.
  Strings options() const;
  SetQuery query_for(const Strings& requirements) const;
  /// The source packages that uv has asked about, and the releases whose requirements are to be changed.
  std::vector<Metadata> declared(const ReleaseFaults& faults);
  Packages solve(SetQuery query, const ReleaseFaults& faults);

  const CheckServices& services_;
  IndexClient& client_;
  const Request& request_;
  Budget& budget_;
  Strings unread_;
  Strings without_unread_;                   ///< The constraints that leave those releases out.
  bool adds_torch_ = false;                  ///< Whether some set has come without torch.
  std::map<std::string, Package> releases_;  ///< By their pins, all that uv has chosen or asked about.
  std::set<std::string> unbuilt_;            ///< The pins of the source packages that uv has asked about.
  std::map<std::string, Package> newest_;    ///< By requirement.
  std::map<std::string, Metadata> metadata_;
  std::map<std::string, SourcePackage> sources_;
};

}  // namespace matrix
