#pragma once

#include "session/session.hpp"

namespace matrix {

/// Collects the failing cells of a run's published wheels, so that fixes can be searched for after the run.
class PublishedFailures {
 public:
  using Cells = std::vector<std::pair<Cell, Evidence>>;

  explicit PublishedFailures(const Grid& grid);

  /// Keeps the cell if it is the failure of a published wheel. Any thread may call this.
  void note(const Cell& cell, const Evidence& evidence);
  /// Searches for fixes, and returns the cells whose fix has changed. If `searches` is false, no index is
  /// asked, only the torch database.
  Cells with_new_fixes(Session& session, const Executor& executor, bool searches,
                       const std::function<void()>& show_verdict);
  /// While `show_verdict` runs, the ids of the cells whose fix is being looked for.
  std::set<std::string> without_fix() const;

 private:
  const Grid& grid_;
  std::set<std::string> rows_;
  std::mutex mutex_;
  std::map<std::string, std::pair<Cell, Evidence>> cells_;
};

}  // namespace matrix
