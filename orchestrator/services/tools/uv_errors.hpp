#pragma once

// uv's exit status does not say why it failed. This file is the one place that reads its error messages.

#include <map>
#include <optional>

#include "model/state.hpp"
#include "system/process/runner.hpp"

namespace matrix {

/// What came of a request for a package's page on an index.
enum class PageState {
  listed,   ///< The page lists files, though perhaps none that fits.
  absent,   ///< There is no such page.
  refused,  ///< The server answered 403.
  empty,    ///< A page came that lists no file of the package.
};

/// uv found no solution.
class NoSolution : public NotPublished {
 public:
  NoSolution(const NotPublished& error, std::map<std::string, PageState> pages)
      : NotPublished(error), pages_(std::move(pages)) {}

  /// What uv's explanation shows of the package's page, if anything.
  std::optional<PageState> page_of(const std::string& name) const;

 private:
  std::map<std::string, PageState> pages_;
};

/// uv found no solution without building `package` from its source.
class NoWheels : public NoSolution {
 public:
  NoWheels(const NoSolution& error, std::string name) : NoSolution(error), package(std::move(name)) {}
  std::string package;
};

/// The file of `package` that uv downloaded, or had in its cache, has another hash than was asked for.
class HashMismatch : public InfrastructureError {
 public:
  HashMismatch(const std::string& reason, std::string name)
      : InfrastructureError(State::error, reason), package(std::move(name)) {}
  std::string package;
};

/// The facts in uv's explanation of a conflict, without its conclusions and without the requirement `own`,
/// which this program added to the user's. An explanation of another form is returned as it is.
std::string premises_of(const std::string& explanation, const std::string& own);

/// What a failed uv says about the network. The error's kind is `other` if uv names no such reason.
InfrastructureError uv_network_error(const Outcome& outcome);

/// Throws the error that a failed uv reported: NoSolution or NoWheels if there is no solution, an
/// `unavailable` InfrastructureError for the network, and an `error` one for this machine.
[[noreturn]] void throw_uv_error(const Outcome& outcome);

}  // namespace matrix
