#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

namespace matrix {

/// What became of a cell or a probe. `links` and `unknown` are the static answers of `matrix check`.
enum class State { pass, fail, build_failed, unavailable, error, excluded, not_run, links, unknown };

inline constexpr std::array all_states{State::pass,         State::links,   State::fail,
                                       State::build_failed, State::unknown, State::unavailable,
                                       State::error,        State::not_run, State::excluded};

/// The word for a state in JSON and in reports, such as "build-failed".
std::string_view to_string(State state);
/// `fail` or `build-failed`.
bool is_failure(State state);
/// Whether the state says something about the extension, and not about us.
bool is_verdict(State state);

/// Our own trouble, never the extension's: it leaves the cells that it touches without a verdict.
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

/// Wrong usage or a bad file: exit status 2.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace matrix
