#pragma once

#include "session/session.hpp"

namespace matrix {

/// The failing cells of a run's published rows, kept until their fixes can be looked for.
class PublishedFailures {
 public:
  using Cells = std::vector<std::pair<Cell, Evidence>>;

  explicit PublishedFailures(const Grid& grid);

  /// From any thread.
  void note(const Cell& cell, const Evidence& evidence);
  /// Those that have got another fix. Without `searches`, only the torch database is asked.
  Cells mended(Session& session, const Executor& executor, bool searches);

 private:
  const Grid& grid_;
  std::set<std::string> rows_;
  std::mutex mutex_;
  std::map<std::string, std::pair<Cell, Evidence>> cells_;
};

}  // namespace matrix
