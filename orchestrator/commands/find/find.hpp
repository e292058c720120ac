#pragma once

#include "model/event.hpp"
#include "model/found.hpp"
#include "session/options.hpp"
#include "spec/machine_section.hpp"

namespace matrix {

/// The arguments of `matrix find`.
struct FindOptions : Directories {
  Strings requirements;  ///< The packages wanted, most important first.
  Strings files;         ///< Requirements files, as given to -r.
  std::string from;      ///< What `check -r` would read: the set to change as little as possible.
  Strings extras;        ///< The extras or groups to take from a project or a lock.
  std::string output;    ///< The file for which `Found::lock` is written, if any.
  Strings indexes;
  Strings find_links;
  std::string python;     ///< The Python version to resolve for; if empty, that of python3.
  std::string installer;  ///< "pip" or "uv"; if empty, the one that the user has.
  bool verify = false;    ///< Whether to install and import the set before reporting it.
  bool refresh = false;   ///< Whether to ignore the indexes' cached answers.
  MachineFlags machine_words;
  ImportRequest imports;
};

/// Finds the newest releases of the wanted packages that work together, or the smallest change. Trouble with
/// an index is reported in the result, not thrown.
Unmasked<Found> find_set(const FindOptions& options, const Listener& listener);

}  // namespace matrix
