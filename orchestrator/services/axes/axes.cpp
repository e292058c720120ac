#include "services/axes/axes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/grid.hpp"
#include "engine/workers.hpp"
#include "packages/version.hpp"
#include "packages/wheel_name.hpp"
#include "services/axes/listing.hpp"
#include "services/axes/night_before.hpp"

namespace matrix {
namespace {

std::string with_variant(const std::string& version, const std::string& variant) {
  return variant.empty() ? version : version + "+" + variant;
}

/// "1.12.0" of "pytorch=1.12.0=cpu*"; empty if the spec names no single version.
std::string conda_version(const std::string& spec) {
  const std::size_t start = std::min(spec.find_first_of("= <>"), spec.size());
  std::string version = spec.substr(std::min(spec.find_first_not_of("= ", start), spec.size()));
  version = version.substr(0, version.find_first_of("= *"));
  if (version.ends_with('.')) version.pop_back();
  return Version::parse(version) ? version : std::string();
}

bool wants_variant(const Sources& sources) {
  return contains_any(sources.index + join(sources.find_links, " "), {"{variant}", "{cuda}"});
}

/// "1.12.0+cpu" asks for a variant as well.
std::vector<ListedVersion> list_entry(Resolver& resolver, Pythons& pythons, ListRequest request,
                                      bool split_locals) {
  if (request.variants.empty()) {
    const Sources& sources = request.settings.sources;
    const bool needs_one = (request.selection.nightly() || sources.test_channel) &&
                           (sources.index.empty() || wants_variant(sources));
    request.variants = {needs_one ? "cpu" : ""};
  }
  std::vector<ListedVersion> listed = list_versions(resolver, pythons, request);
  for (ListedVersion& item : listed) {
    if (!split_locals || local_version(item.version).empty()) continue;
    if (item.variant.empty()) item.variant = variant_of(item.version);
    item.label = item.version = public_version(item.version);
  }
  return listed;
}

class Expansion {
 public:
  Expansion(Resolver& resolver, Pythons& pythons) : resolver_(resolver), pythons_(pythons) {}

  Strings pythons_of(const ColumnEntry& entry) {
    return entry.pythons.empty() ? Strings{pythons_.default_version()} : entry.pythons;
  }

  std::vector<Column> columns_of(const ColumnEntry& entry) {
    std::vector<Column> columns;
    if (entry.on_demand) return columns;
    if (entry.common.kind == ColumnKind::index) {
      const ListRequest request{"torch", entry.selection, entry.variants, pythons_of(entry),
                                entry.common.settings};
      for (const ListedVersion& item : list_entry(resolver_, pythons_, request, true)) {
        Column& column = columns.emplace_back(entry.common);
        take(item, entry.selection, column);
        column.name = with_variant(item.label, item.variant);
        column.version = item.version;
      }
    } else if (entry.common.kind == ColumnKind::installed) {
      columns.push_back(installed_column(entry.common));
    } else {
      columns = fixed_columns(entry);
    }
    for (Column& column : columns) {
      column.settings = expand(column.settings, placeholders(column.variant, column.python));
      if (!entry.id.empty() && column.name != columns.back().name) {
        throw BadInput(fmt::format("{}: 'id' names one column, but this entry gives '{}' and '{}'",
                                   column.where, column.name, columns.back().name));
      }
      if (!entry.id.empty()) column.name = entry.id;
    }
    return columns;
  }

  std::vector<Row> rows_of(const RowEntry& entry, const Strings& pythons,
                           const std::vector<Column>& columns) {
    if (entry.common.kind == RowKind::release) return rows_by_torch(entry, pythons, columns);
    if (entry.common.kind == RowKind::wheel) return wheel_rows(entry, pythons);
    std::vector<Row> rows;
    for (const std::string& item : entry.items) {
      for (const std::string& python : pythons) {
        Row& row = rows.emplace_back(entry.common);
        row.python = python;
        if (row.kind != RowKind::commit) row.source = item;
        if (row.kind == RowKind::conda) {
          row.ref = with_variant(conda_version(item).empty() ? "latest" : conda_version(item), "conda");
        } else if (row.kind == RowKind::commit) {
          row.ref = item;
        } else if (row.kind == RowKind::sdist) {
          row.ref = sdist_version(file_name(item)).value_or(item);
          if (!item.starts_with('/')) row.source = row.recipe->package;
        } else {
          row.ref = row.kind == RowKind::tree ? file_name(item) : "bundled";
        }
        row.name = row.recipe->name + (row.is_built() ? "@" : "==") + row.ref;
      }
    }
    return rows;
  }

 private:
  template <class Item>
  static void take(const ListedVersion& listed, const Selection& selection, Item& item) {
    item.variant = listed.variant;
    item.python = listed.python;
    item.nightly = selection.nightly() || !night_of(listed.version).empty();
    item.from_range = listed.from_range;
    item.obstacle = listed.obstacle;
  }

  Column installed_column(Column column) {
    try {
      const auto& found = pythons_.installation(column.source, column.settings.env);
      column.name = found.torch.version.empty() ? "installed" : found.torch.version;
      column.version = public_version(found.torch.version);
      column.variant = local_version(found.torch.version);
      column.python = found.base.wanted;
    } catch (...) {
      column.obstacle = current_obstacle();
      column.name = "installed";
      column.python = "unknown";
    }
    return column;
  }

  std::vector<Column> fixed_columns(const ColumnEntry& entry) {
    Column column = entry.common;
    Strings pythons;
    if (const auto wheel = WheelName::parse(file_name(column.source))) {
      column.name = wheel->version;
      column.version = public_version(wheel->version);
      column.variant = local_version(wheel->version);
      std::ranges::copy_if(entry.pythons, std::back_inserter(pythons),
                           [&](const auto& one) { return wheel->tag.fits_python(one); });
      if (pythons.empty() && !wheel->tag.only_python().empty()) pythons = {wheel->tag.only_python()};
    } else {
      column.version = conda_version(column.source);
      column.variant = "conda";
      column.name = with_variant(column.version.empty() ? "latest" : column.version, column.variant);
    }
    std::vector<Column> columns;
    for (const std::string& python : pythons.empty() ? pythons_of(entry) : pythons) {
      columns.emplace_back(column).python = python;
    }
    return columns;
  }

  /// Sources that name `{torch}` give rows for each version of it.
  std::vector<Row> rows_by_torch(const RowEntry& entry, const Strings& pythons,
                                 const std::vector<Column>& columns) {
    const Sources& sources = entry.common.settings.sources;
    const bool by_torch = contains(sources.index + join(sources.find_links, " "), "{torch}");
    std::map<std::string, Strings, decltype(&version_less)> variants(version_less);
    if (!by_torch) variants[""];
    for (const Column& column : columns) {
      Strings& known = variants[by_torch ? column.version : ""];
      if (column.kind == ColumnKind::index && !column.variant.empty() && !contains(known, column.variant))
        known.push_back(column.variant);
    }
    std::vector<Row> rows;
    for (const auto& [version, its_variants] : variants) {
      RowEntry one = entry;
      if (by_torch) one.common.made_for = version;
      if (by_torch) one.common.settings = expand(one.common.settings, {{"torch", version}});
      std::ranges::move(published_rows(one, pythons, its_variants), std::back_inserter(rows));
    }
    return rows;
  }

  std::vector<Row> published_rows(const RowEntry& entry, const Strings& pythons,
                                  const Strings& column_variants) {
    const Row& common = entry.common;
    const Sources& sources = common.settings.sources;
    ListRequest request{common.recipe->package, entry.selection, entry.variants, pythons, common.settings};
    // A row is one binary, so an index for each variant makes a row for each.
    if (request.variants.empty() && wants_variant(sources)) request.variants = column_variants;
    std::vector<Row> rows;
    for (const ListedVersion& item :
         list_entry(resolver_, pythons_, request, sources.index.empty() && sources.find_links.empty())) {
      Row& row = rows.emplace_back(common);
      take(item, entry.selection, row);
      row.ref = item.label;
      row.name = fmt::format("{}=={}", row.recipe->name, with_variant(item.label, item.variant));
      if (row.made_for) row.name += "~" + *row.made_for;
    }
    return rows;
  }

  /// Wheels of one version for several Pythons or machines are one row.
  std::vector<Row> wheel_rows(const RowEntry& entry, const Strings& pythons) const {
    std::vector<Row> rows;
    for (const std::string& path : entry.items) {
      const WheelName wheel = WheelName::parse(file_name(path)).value_or(WheelName());
      for (const std::string& python : pythons) {
        Row row = entry.common;
        row.name = fmt::format("{}=={}", row.recipe->name, wheel.version);
        row.ref = wheel.version;
        row.source = path;
        row.python = python;
        const bool for_here = wheel.tag.fits_machine(resolver_.machine().with_python(python));
        if (!for_here || !wheel.tag.fits_python(python))
          row.obstacle = {State::unavailable, fmt::format("{} is not for {}", file_name(path),
                                                          for_here ? "Python " + python : "this machine")};
        const auto twin = std::ranges::find_if(
            rows, [&](const Row& other) { return other.name == row.name && other.python == python; });
        if (twin == rows.end() || (!twin->obstacle && !row.obstacle)) {
          rows.push_back(row);
        } else if (!row.obstacle) {
          *twin = row;
        }
      }
    }
    return rows;
  }

  Resolver& resolver_;
  Pythons& pythons_;
};

/// Expands the entries side by side, and keeps their order.
template <class Entry, class Expand>
auto expand_each(const std::vector<Entry>& entries, const Listener& listener, const Expand& expand_one) {
  using Items = decltype(expand_one(entries.front()));
  std::vector<Items> parts(entries.size());
  std::vector<Task> tasks;
  tasks.reserve(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    tasks.push_back({.label = "listing " + entries[i].common.where, .work = [&, i](int /*cores*/) {
                       parts[i] = expand_one(entries[i]);
                       return std::string();
                     }});
  }
  run_tasks(tasks, {}, listener);
  Items all;
  for (Items& part : parts) std::ranges::move(part, std::back_inserter(all));
  return all;
}

/// Refuses a plan whose listed items alone pass the limit, before they are all made.
void check_size(const MatrixFile& matrix) {
  const auto at_least_one = [](std::size_t count) {
    return static_cast<double>(std::max<std::size_t>(count, 1));
  };
  const auto versions = [&](const Selection& one) {
    return at_least_one(one.versions.size() + one.nights.size());
  };
  double columns = 0;
  double rows = 0;
  for (const ColumnEntry& entry : matrix.columns) {
    columns +=
        versions(entry.selection) * at_least_one(entry.variants.size()) * at_least_one(entry.pythons.size());
  }
  for (const RowEntry& entry : matrix.rows) {
    rows +=
        versions(entry.selection) * at_least_one(entry.variants.size()) * at_least_one(entry.items.size());
  }
  if (rows * columns > cell_limit) refuse_size(matrix);
}

/// Tells each row that asks for the night before which columns that is, and adds those that are not there.
void bring_in_nights(const MatrixFile& matrix, Axes& axes, const Lookups& lookups, const Listener& listener) {
  std::vector<Row>& rows = axes.sources;
  std::vector<std::vector<Column>> nights(rows.size());
  std::vector<Task> tasks;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!contains(rows[i].build_with, night_before)) continue;
    tasks.push_back({.label = "dating " + rows[i].name, .work = [&, i](int /*cores*/) {
                       nights[i] = nights_before(rows[i], nightly_pattern(matrix), lookups);
                       return std::string();
                     }});
  }
  run_tasks(tasks, {}, listener);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const Column& night : nights[i]) {
      rows[i].nights_before.push_back(night.name);
      const auto same = [&](const Column& one) {
        return one.name == night.name && one.python == night.python;
      };
      if (std::ranges::none_of(axes.columns, same)) axes.columns.push_back(night);
    }
  }
}

}  // namespace

std::vector<Column> columns_of(const ColumnEntry& entry, const Lookups& lookups) {
  return Expansion(lookups.resolver, lookups.pythons).columns_of(entry);
}

Axes expand_axes(const MatrixFile& matrix, const Lookups& lookups, const Listener& listener) {
  check_size(matrix);
  Expansion expansion(lookups.resolver, lookups.pythons);
  std::vector<Column> columns = expand_each(
      matrix.columns, listener, [&](const ColumnEntry& entry) { return expansion.columns_of(entry); });
  Strings versions;
  for (const Column& column : columns) {
    if (column.python != "unknown") append_once(versions, column.python);
  }
  for (const ColumnEntry& entry : matrix.columns) {
    if (!entry.on_demand) continue;
    for (const std::string& python : expansion.pythons_of(entry)) append_once(versions, python);
  }
  // An installation that cannot be read has no Python of its own, but its cells must still show.
  if (versions.empty()) versions = {"unknown"};
  for (Column& column : columns) {
    if (column.python == "unknown") column.python = versions.front();
  }
  Axes axes{columns, expand_each(matrix.rows, listener, [&](const RowEntry& entry) {
              return expansion.rows_of(entry, versions, columns);
            })};
  bring_in_nights(matrix, axes, lookups, listener);
  return axes;
}

}  // namespace matrix
