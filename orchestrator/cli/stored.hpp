#pragma once

#include "store/store.hpp"

namespace matrix {

/// A stored run as it is reported: with what its cells say about one another.
Run load_for_report(const Store& store, std::int64_t id);

/// The run and the one cell that `pattern` names: in `run`, or if that is empty in the newest run that has
/// one.
struct FoundCell {
  RunInfo info;
  Cell cell;
};
FoundCell find_cell(const Store& store, const std::string& run, const std::string& pattern);

}  // namespace matrix
