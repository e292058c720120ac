#include "model/state.hpp"

namespace matrix {

std::string_view to_string(State state) {
  switch (state) {
    case State::pass:
      return "pass";
    case State::fail:
      return "fail";
    case State::build_failed:
      return "build-failed";
    case State::unavailable:
      return "unavailable";
    case State::error:
      return "error";
    case State::excluded:
      return "excluded";
    case State::not_run:
      return "not-run";
    case State::links:
      return "links";
    case State::unknown:
      break;
  }
  return "unknown";
}

bool is_failure(State state) { return state == State::fail || state == State::build_failed; }

bool is_verdict(State state) { return state == State::pass || state == State::links || is_failure(state); }

bool InfrastructureError::is_transient() const {
  return kind_ == ErrorKind::connection_lost || http_status_ == 408 || http_status_ == 429 ||
         (http_status_ >= 500 && http_status_ != 501);
}

}  // namespace matrix
