#pragma once

#include <functional>
#include <string>

namespace matrix {

/// One step of a run's progress. Events reach their listener one at a time, in order.
struct Event {
  enum class Kind { started, finished };

  Kind kind = Kind::started;
  std::size_t task = 0;
  /// At the start what is being done, at the end what came of it; empty where there is nothing to tell.
  std::string text;
};

using Listener = std::function<void(const Event&)>;

}  // namespace matrix
