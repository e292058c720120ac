#pragma once

#include <functional>

#include "model/state.hpp"

namespace matrix {

/// One step of a command's progress, for display. The `kind` says what the other fields mean.
struct Event {
  enum class Kind {
    started,   ///< `text` says what `task` is doing; empty where there is nothing to tell.
    advanced,  ///< `text` says how far `task` has come.
    finished,  ///< `text` says what came of `task`.
    note,      ///< `text` is a line of its own.
    planned,   ///< `task` is the number of cells to come.
    ended,     ///< The cell that `text` names has this `state`.
    download   ///< `text` says how far the download with the number `task` has come; empty at its end.
  };

  Kind kind = Kind::started;
  std::size_t task = 0;  ///< The number that identifies a task in its events.
  std::string text;
  State state = State::not_run;

  static Event note(std::string text) { return {Kind::note, 0, std::move(text)}; }
  static Event ended(std::string cell, State state) { return {Kind::ended, 0, std::move(cell), state}; }
};

/// A function that receives events. It may be called from any thread.
using Listener = std::function<void(const Event&)>;

}  // namespace matrix
