#include "model/state.hpp"

#include <map>

namespace matrix {

std::string_view to_string(State state) {
  static const std::map<State, std::string_view> words{{State::pass, "pass"},
                                                       {State::fail, "fail"},
                                                       {State::build_failed, "build-failed"},
                                                       {State::unavailable, "unavailable"},
                                                       {State::error, "error"},
                                                       {State::excluded, "excluded"},
                                                       {State::not_run, "not-run"},
                                                       {State::links, "links"},
                                                       {State::unknown, "unknown"}};
  return words.at(state);
}

bool is_failure(State state) { return state == State::fail || state == State::build_failed; }

bool is_verdict(State state) { return state == State::pass || state == State::links || is_failure(state); }

}  // namespace matrix
