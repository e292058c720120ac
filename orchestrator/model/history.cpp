#include "model/history.hpp"

#include <fmt/format.h>

namespace matrix {

std::optional<CauseId> Change::cause_id() const {
  if (cause) return cause->id;
  return before ? before->cell.cause : std::nullopt;
}

const CellSnapshot& Change::latest() const {
  if (after) return *after;
  if (before) return *before;
  throw std::logic_error("a change of no cell");
}

Strings run_qualifiers(const RunInfo& info) {
  Strings words;
  if (info.shard) words.push_back(fmt::format("shard {}/{}", info.shard->index, info.shard->count));
  if (!info.only.empty()) words.push_back("only " + shell_command(info.only));
  if (info.replay) words.push_back("a replay of " + info.resolved.substr(0, info.resolved.find('T')));
  return words;
}

}  // namespace matrix
