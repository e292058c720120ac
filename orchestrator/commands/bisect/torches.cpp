#include "commands/bisect/torches.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "packages/version.hpp"

namespace matrix {
namespace {

/// What `--good` or `--bad` names.
struct End {
  std::string point;  ///< "20220721", or a release's version; empty for a column that no index lists.
  bool nightly = false;
  std::string variant;
  const Column* column = nullptr;  ///< The plan's own of that name.
};

End read_end(const std::string& text, const std::vector<Column>& own) {
  End end;
  std::string version = public_version(text);
  end.variant = variant_of(text);
  if (const auto found = std::ranges::find(own, text, &Column::name); found != own.end()) {
    end.column = &*found;
    end.variant = found->variant;
    version = found->version;
    if (found->kind != ColumnKind::index || !found->runtime.empty() || version.empty()) return end;
  }
  const std::string digits = night_of(version).empty() ? replace_all(version, "-", "") : night_of(version);
  end.nightly = digits.size() == 8 && digits.find_first_not_of("0123456789") == std::string::npos;
  end.point = end.nightly ? digits : version;
  if (end.nightly ? !day_of(digits) : !Version::parse(version) || contains(version, "-")) {
    throw BadInput(fmt::format(
        "'{}' is no date such as 2022-07-21, no version such as 2.3.1 and no column of the matrix; to search "
        "among commits, name a column with --torch",
        text));
  }
  return end;
}

/// The entry whose settings suit these ends best.
ColumnEntry likest_entry(const MatrixFile& matrix, const End& end, const std::string& variant) {
  ColumnEntry best;
  int most = 0;
  for (const ColumnEntry& entry : matrix.columns) {
    if (entry.common.kind != ColumnKind::index || !entry.common.runtime.empty()) continue;
    const bool nightly = entry.selection.nightly() || entry.on_demand;
    const bool has_variant = variant.empty() ? entry.variants.empty() : contains(entry.variants, variant);
    const bool is_own = end.column != nullptr && end.column->where == entry.common.where;
    const int likeness = 1 + (has_variant ? 1 : 0) + (nightly == end.nightly ? 2 : 0) + (is_own ? 4 : 0);
    if (likeness <= most) continue;
    most = likeness;
    best = entry;
    // An index of releases has no nightlies, nor the other way round.
    if (nightly != end.nightly) best.common.settings.sources.index.clear();
  }
  best.id.clear();
  best.on_demand = false;
  if (!variant.empty()) best.variants = {variant};
  best.variants.resize(std::min<std::size_t>(best.variants.size(), 1));
  return best;
}

std::vector<Column> list(ColumnEntry entry, const Selection& selection, const Lookups& lookups) {
  entry.selection = selection;
  std::vector<Column> columns = columns_of(entry, lookups);
  for (const Column& column : columns) {
    if (column.obstacle && !column.obstacle->unpublished)
      throw InfrastructureError(column.obstacle->state, column.obstacle->reason);
  }
  std::erase_if(columns, [](const Column& column) { return column.obstacle.has_value(); });
  return columns;
}

/// Oldest first. A night that is missing stands for the one before it, as it did for users on that day.
std::vector<Column> list_nights(const ColumnEntry& entry, const std::string& from, const std::string& to,
                                const Lookups& lookups, Strings& notes) {
  std::vector<Column> nights = list(entry, {.night_range = true, .from = from, .to = to}, lookups);
  if (nights.empty() || night_of(nights.front().version) != from) {
    const auto earlier = list(entry, {.night_range = true, .to = from, .latest = 1}, lookups);
    nights.insert(nights.begin(), earlier.begin(), earlier.end());
  }
  if (nights.empty()) return nights;
  for (const auto& [date, column] : {std::pair(from, &nights.front()), std::pair(to, &nights.back())}) {
    if (night_of(column->version) != date)
      notes.push_back(fmt::format("the index has no nightly of {}; {} stands in", date, column->name));
  }
  return nights;
}

std::vector<Column> list_releases(const ColumnEntry& entry, const std::string& from, const std::string& to,
                                  const Lookups& lookups) {
  std::vector<Column> releases = list(entry, {.range = fmt::format(">={},<={}", from, to)}, lookups);
  for (const std::string& end : {from, to}) {
    const auto is_end = [&](const Column& one) { return Version::parse(one.version) == Version::parse(end); };
    if (std::ranges::none_of(releases, is_end))
      throw NotPublished(fmt::format("the index has no torch {} for Python {}", end, entry.pythons.front()));
  }
  return releases;
}

std::vector<Column> listed_between(const Column* good, const Column* bad) {
  std::vector<Column> columns(std::min(good, bad), std::max(good, bad) + 1);
  if (bad < good) std::ranges::reverse(columns);
  return columns;
}

}  // namespace

std::optional<Column> past_nightly(const MatrixFile& matrix, const std::string& name,
                                   const std::string& python, const Lookups& lookups) {
  if (!Version::parse(name) || night_of(name).empty()) return std::nullopt;
  const End end = read_end(name, {});
  ColumnEntry entry = likest_entry(matrix, end, end.variant);
  if (!entry.selection.night_range) return std::nullopt;
  entry.pythons = {python};
  const std::vector<Column> found = list(entry, {.nights = {end.point}}, lookups);
  if (found.empty())
    throw NotPublished(
        fmt::format("the index no longer has torch {}; it keeps only the newest nightlies", name));
  return found.front();
}

std::vector<Column> torches_between(const MatrixFile& matrix, const std::vector<Column>& own,
                                    const BisectOptions& question, const Row& row, const Lookups& lookups,
                                    Strings& notes) {
  const End good = read_end(question.good, own);
  const End bad = read_end(question.bad, own);
  const bool both_own = good.column != nullptr && bad.column != nullptr;
  const bool one_variant =
      good.variant == bad.variant || (!both_own && (good.variant.empty() || bad.variant.empty()));
  if (good.point.empty() || bad.point.empty() || good.nightly != bad.nightly || !one_variant ||
      (both_own && good.point == bad.point)) {
    if (both_own) return listed_between(good.column, bad.column);
    throw BadInput(
        "--good and --bad must be two dates, two releases of one variant, or two columns of the matrix");
  }

  std::string variant = good.variant.empty() ? bad.variant : good.variant;
  if (variant.empty() && !both_own) variant = row.variant;
  ColumnEntry entry = likest_entry(matrix, good.column != nullptr ? good : bad, variant);
  entry.pythons = {row.python};
  const auto& [from, to] = std::minmax(good.point, bad.point, version_less);
  std::vector<Column> columns =
      good.nightly ? list_nights(entry, from, to, lookups, notes) : list_releases(entry, from, to, lookups);
  if (columns.size() < 2 && from != to) {
    throw NotPublished(
        fmt::format("the index has no two nightlies from {} to {} for Python {}; it keeps only the newest",
                    from, to, row.python));
  }
  // What the matrix says of a column that it has, such as `requires`, holds here too.
  for (Column& column : columns) {
    const auto found = std::ranges::find_if(own, [&](const Column& one) {
      return one.kind == ColumnKind::index && one.version == column.version &&
             one.variant == column.variant && one.runtime.empty() && !one.obstacle;
    });
    if (found != own.end()) column = *found;
  }
  if (from != good.point) std::ranges::reverse(columns);
  for (const auto& [end, column] : {std::pair(&good, &columns.front()), std::pair(&bad, &columns.back())}) {
    if (end->column != nullptr) *column = *end->column;
  }
  return columns;
}

}  // namespace matrix
