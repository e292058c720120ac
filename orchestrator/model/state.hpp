#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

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

/// Why a request to a server failed.
enum class ErrorKind {
  other,            ///< The error is not a server's, or its reason is not known.
  not_published,    ///< The index answered, and does not have what was asked for.
  unreachable,      ///< No connection was made, or no answer came in time.
  connection_lost,  ///< The connection broke or stalled after the request was sent.
  http,             ///< The server answered with an error status.
};

/// Trouble that is never the extension's fault, such as a failed download. The affected cells get `state()`
/// in place of a verdict. The message is for people: code decides by `state`, `kind` and `http_status`.
class InfrastructureError : public std::runtime_error {
 public:
  InfrastructureError(State state, const std::string& reason, ErrorKind kind = ErrorKind::other,
                      int http_status = 0)
      : std::runtime_error(reason), state_(state), kind_(kind), http_status_(http_status) {}

  State state() const { return state_; }
  ErrorKind kind() const { return kind_; }
  /// The server's status for an error of kind `http`, and otherwise 0.
  int http_status() const { return http_status_; }
  /// Whether the same request may succeed if it is sent again soon.
  bool is_transient() const;

 private:
  State state_;
  ErrorKind kind_;
  int http_status_;
};

/// The index answered, and does not have what was asked for.
class NotPublished : public InfrastructureError {
 public:
  /// The message is `heading`, such as "not published: ", followed by `explanation`.
  explicit NotPublished(const std::string& explanation, std::vector<std::string> packages = {},
                        const std::string& heading = {})
      : InfrastructureError(State::unavailable, heading + explanation, ErrorKind::not_published),
        explanation_(explanation),
        packages_(std::move(packages)) {}

  /// The message without its heading, for use inside another sentence.
  const std::string& explanation() const { return explanation_; }
  /// The normalized names of the packages that may be to blame. It can hold names that are not.
  const std::vector<std::string>& packages() const { return packages_; }

 private:
  std::string explanation_;
  std::vector<std::string> packages_;
};

/// Wrong usage or a bad input file. The program exits with status 2.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace matrix
