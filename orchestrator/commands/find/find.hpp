#pragma once

#include "model/event.hpp"
#include "model/found.hpp"
#include "session/options.hpp"
#include "spec/machine_section.hpp"

namespace matrix {

struct FindOptions : Places {
  Strings requirements;
  Strings files;
  Strings indexes;
  Strings find_links;
  std::string python;     ///< If empty, python3's.
  std::string installer;  ///< "pip" or "uv"; if empty, the one that the user has.
  bool verify = false;
  bool refresh = false;
  MachineWords machine_words;
};

/// The newest set that works together. Trouble with an index is part of the answer.
Unmasked<Found> find_set(const FindOptions& options, const Listener& listener);

}  // namespace matrix
