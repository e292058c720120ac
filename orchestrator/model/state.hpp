#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

namespace matrix {

/// The outcome of a cell (one extension on one torch) or of a probe. `unavailable` means that a needed
/// package or driver is not to be had, and `error` that matrix itself had trouble. `links` and `unknown` are
/// the answers of `matrix check`, which only reads files.
enum class State { pass, fail, build_failed, unavailable, error, excluded, not_run, links, unknown };

/// Every state, for code that lists or counts them.
inline constexpr std::array all_states{State::pass,         State::links,   State::fail,
                                       State::build_failed, State::unknown, State::unavailable,
                                       State::error,        State::not_run, State::excluded};

/// The word for a state in JSON and in reports, such as "build-failed".
std::string_view to_string(State state);
/// Whether the state is `fail` or `build_failed`.
bool is_failure(State state);
/// Whether the state says that the extension works or fails: `pass`, `links` or a failure.
bool is_verdict(State state);

/// Trouble that is never the extension's fault, such as a failed download. The affected cells get `state()`
/// in place of a verdict.
class InfrastructureError : public std::runtime_error {
 public:
  InfrastructureError(State state, const std::string& reason) : std::runtime_error(reason), state_(state) {}
  State state() const { return state_; }

 private:
  State state_;
};

/// The index answered, and does not have what was asked for.
class NotPublished : public InfrastructureError {
 public:
  explicit NotPublished(const std::string& reason) : InfrastructureError(State::unavailable, reason) {}
};

/// Wrong usage or a bad input file. The program exits with status 2.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace matrix
