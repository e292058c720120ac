#include "commands/run/published_failures.hpp"

#include "analysis/search/fixes.hpp"

namespace matrix {

PublishedFailures::PublishedFailures(const Grid& grid) : grid_(grid) {
  for (const Slot& slot : grid.slots) {
    if (const Row& row = grid.rows[slot.row]; row.kind == RowKind::release) rows_.insert(row.name);
  }
}

void PublishedFailures::note(const Cell& cell, const Evidence& evidence) {
  if (!cell.cause || !rows_.contains(cell.extension) || evidence.linkage.binaries.empty()) return;
  const std::scoped_lock lock(mutex_);
  cells_.try_emplace(cell.id, cell, evidence);
}

std::set<std::string> PublishedFailures::without_fix() const {
  std::set<std::string> ids;
  for (const auto& [id, one] : cells_) {
    if (one.first.cause && one.first.cause->fix.empty()) ids.insert(id);
  }
  return ids;
}

PublishedFailures::Cells PublishedFailures::with_new_fixes(Session& session, const Executor& executor,
                                                           bool searches,
                                                           const std::function<void()>& show_verdict) {
  if (cells_.empty()) return {};
  std::vector<FailedPackage> cases;
  StringMap before;
  for (const ActionId id : executor.graph().ids()) {
    const Action& action = executor.graph()[id];
    const auto found =
        action.kind == Action::Kind::probe ? cells_.find(grid_.cell(action.slot).id) : cells_.end();
    if (found == cells_.end()) continue;
    auto& [cell, evidence] = found->second;
    if (!cell.cause) continue;
    const Column& column = grid_.columns[action.slot.column];
    before[cell.id] = cell.cause->fix;
    Indexes indexes = executor.input(action.inputs.binary).pinned_row->indexes.after(column.settings.sources);
    const ReadyColumn& ready = *executor.input(action.inputs.torch).column;
    CheckInput torch{.name = column.name, .path = ready.torch.folder};
    // A torch that was never installed, or has been removed, is read from its index.
    if (const Package* wheel = find_package(ready.packages, "torch");
        wheel != nullptr && !ready.is_installed) {
      Package authorized = *wheel;
      authorized.url = session.services.lookups().resolver.authorize(wheel->url, ready.indexes);
      torch = {.name = column.name, .wheel = std::move(authorized)};
    }
    cases.push_back({.cause = &*cell.cause,
                     .evidence = &evidence,
                     .torch = std::move(torch),
                     .python = cell.python,
                     .indexes = std::move(indexes),
                     .torch_stays = column.kind == ColumnKind::conda,
                     .searched = searches && !cell.expected});
  }
  // A fix has to suit the machine that the matrix is meant for, and its search is no part of the run's lock.
  const CheckServices own = session.services.for_checks();
  const Machine machine = own.machine().as_stated(session.matrix.machine);
  LockRecorder recorder(own.tools.cache, session.services.secrets(), {}, false);
  Resolver resolver(own.tools, machine, recorder);
  find_fixes({own.tools, resolver, own.pythons, own.analyzer, own.listener}, cases,
             installer_on_path(own.tools), show_verdict);
  Cells changed;
  for (auto& [id, one] : cells_) {
    if (one.first.cause && one.first.cause->fix != before[id]) changed.push_back(std::move(one));
  }
  return changed;
}

}  // namespace matrix
