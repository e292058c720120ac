#include "services/execute/supplies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "services/execute/install_hints.hpp"
#include "services/install/export.hpp"
#include "services/tools/conda.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

/// A file name that reads like `name`, is its alone, and needs no quotes.
std::string log_name(std::string_view kind, const std::string& name) {
  std::string plain = name.substr(0, 120);
  std::ranges::replace_if(
      plain, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; }, '_');
  return fmt::format("{}-{}-{}.log", kind, plain, sha256(name).substr(0, 6));
}

Toolchain toolchain_of(const MatrixFile& matrix, const Row& row) {
  return row.settings.toolchain.empty() ? Toolchain() : matrix.toolchains.at(row.settings.toolchain);
}

PinnedRow pin_conda(Resolver& resolver, const Row& row, const Sources& sources) {
  const std::string python = "python=" + row.python;
  const Packages& whole = resolver.conda({python, row.source}, sources.channels, true);
  const Package* package = find_package(whole, required_name(row.source));
  if (package == nullptr) throw NotPublished("no conda package matches " + row.source);
  Strings needs{python};
  std::ranges::copy_if(package->depends, std::back_inserter(needs), [](const std::string& spec) {
    return !matches_any({"pytorch", "pytorch-?pu", "libtorch", "--*"}, required_name(spec));
  });
  PinnedRow pinned{*package, {}, resolver.conda(needs, sources.channels, true)};
  pinned.environment.push_back(*package);
  return pinned;
}

}  // namespace

Supplies::Supplies(Workshop& workshop, const MatrixFile& matrix, const Grid& grid, fs::path logs)
    : workshop_(workshop), matrix_(matrix), grid_(grid), logs_(std::move(logs)) {}

fs::path Supplies::column_log(std::size_t column) const {
  return logs_ / log_name("torch", grid_.columns[column].name + "/" + grid_.columns[column].python);
}

fs::path Supplies::row_log(std::size_t row) const {
  return logs_ / log_name("build", grid_.rows[row].name + "/" + grid_.rows[row].python);
}

fs::path Supplies::cell_log(const std::string& id) const { return logs_ / log_name("cell", id); }

const PinnedColumn& Supplies::pinned_column(std::size_t column) {
  return pinned_columns_.get(column, [&] { return workshop_.columns.pin(grid_.columns[column]); });
}

const ReadyColumn& Supplies::column(std::size_t column) {
  return columns_.get(column,
                      [&] { return workshop_.columns.install(pinned_column(column), column_log(column)); });
}

const PinnedRow& Supplies::pinned_row(std::size_t row) {
  return pinned_rows_.get(row, [&, &wanted = grid_.rows[row]]() -> PinnedRow {
    const Sources sources = expand(wanted.settings, placeholders(wanted.variant, wanted.python)).sources;
    if (wanted.kind == RowKind::conda) return pin_conda(workshop_.resolver, wanted, sources);
    if (wanted.kind == RowKind::wheel)
      return {local_package(wanted.recipe->package, wanted.ref, wanted.source)};
    const Indexes indexes = workshop_.resolver.indexes_for(sources, wanted.variant, wanted.nightly);
    return {workshop_.resolver.find_exact(wanted.recipe->package, wanted.ref, wanted.variant, indexes,
                                          workshop_.pythons.get(wanted.python)),
            indexes};
  });
}

const PinnedBuild& Supplies::pinned_build(const Slot& slot) {
  return builds_.get(slot.binary(), [&] {
    const Row& row = grid_.rows[slot.row];
    workshop_.sources.pin(row);
    const std::size_t builder = slot.builder.value_or(slot.column);
    return workshop_.builder.pin(row, toolchain_of(matrix_, row), grid_.columns[builder], column(builder),
                                 row_log(slot.row));
  });
}

Packages Supplies::missing_toolchain(const Slot& slot) {
  const std::size_t builder = slot.builder.value_or(slot.column);
  return workshop_.builder.missing_packages(toolchain_of(matrix_, grid_.rows[slot.row]),
                                            grid_.columns[builder], column(builder));
}

bool Supplies::has_artifact(const Slot& slot) {
  const Row& row = grid_.rows[slot.row];
  if (row.is_built()) return workshop_.tools.cache.find(pinned_build(slot).key).has_value();
  const PinnedRow& pinned = pinned_row(slot.row);
  if (row.kind == RowKind::conda)
    return workshop_.tools.cache.find(conda_key(pinned.environment)).has_value();
  return workshop_.wheels.is_kept(pinned.package);
}

Artifact Supplies::fetch(std::size_t row) {
  const PinnedRow& pinned = pinned_row(row);
  Artifact artifact;
  Entry entry;
  if (grid_.rows[row].kind == RowKind::conda) {
    entry = obtain_conda(workshop_.tools, pinned.environment, grid_.rows[row].settings.sources.channels,
                         row_log(row));
    artifact = conda_artifact(entry.path / "env", pinned.package);
  } else {
    const LocalWheel& wheel = workshop_.wheels.fetch(pinned.package, pinned.indexes);
    entry = wheel.hold;
    artifact = wheel_artifact(wheel.path, wheel.sha256);
  }
  artifact.made_now = entry.made_now;
  artifact.hold = entry;
  return artifact;
}

const Artifact& Supplies::artifact(const Slot& slot, int cores) {
  return artifacts_.get(slot.binary(), [&] {
    const auto build = [&] {
      const PinnedBuild& pinned = pinned_build(slot);
      return workshop_.builder.build(pinned, column(slot.builder.value_or(slot.column)), cores,
                                     row_log(slot.row));
    };
    Artifact made = grid_.rows[slot.row].is_built() ? build() : fetch(slot.row);
    note_whereabouts(workshop_.tools.cache, grid_.rows[slot.row].name, made);
    return made;
  });
}

void Supplies::update(RunInfo& info) {
  RunInfo own;
  describe(own);
  const auto replace = [](auto& all, const auto& known) {
    for (const auto& item : known)
      std::ranges::replace_if(all, [&](const auto& one) { return one.name == item.name; }, item);
  };
  replace(info.rows, own.rows);
  replace(info.columns, own.columns);
}

void Supplies::describe(RunInfo& info) {
  info.rows.clear();
  info.columns.clear();
  std::set<std::size_t> used;
  std::set<Slot::Binary> binaries;
  for (const Slot& slot : grid_.slots) {
    used.insert(slot.column);
    binaries.insert(slot.binary());
  }
  std::map<std::string, std::size_t> places;
  for (const std::size_t index : used) {
    const Column& column = grid_.columns[index];
    const auto [place, is_new] = places.emplace(column.name, info.columns.size());
    const Indexes indexes =
        workshop_.resolver.indexes_for(column.settings.sources, column.variant, column.nightly);
    if (is_new)
      info.columns.push_back(
          {column.name, column.version, column.variant, "", install_hint(column, indexes)});
    if (const ReadyColumn* ready = columns_.peek(index))
      info.columns[place->second].commit = ready->torch.commit;
  }
  places.clear();
  for (const Slot::Binary& binary : binaries) {
    const Row& row = grid_.rows[binary.first];
    const auto [place, is_new] = places.emplace(row.name, info.rows.size());
    if (is_new)
      info.rows.push_back({row.name, row.recipe->name, row.ref, "", row.built_with, row.settings.toolchain});
    RowInfo& described = info.rows[place->second];
    if (const PinnedBuild* build = builds_.peek(binary)) {
      described.commit = workshop_.sources.pin(row).commit;
      described.compiler = build->compiler.version;
      described.nvcc = build->compiler.nvcc_version;
    }
    const Sources sources = expand(row.settings, placeholders(row.variant, row.python)).sources;
    described.install = install_hint(row, described.commit,
                                     workshop_.resolver.indexes_for(sources, row.variant, row.nightly));
  }
}

}  // namespace matrix
