#include "analysis/check/check_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "analysis/check/arguments.hpp"
#include "analysis/check/import_check.hpp"
#include "engine/workers.hpp"
#include "packages/version.hpp"
#include "packages/wheel_name.hpp"
#include "services/axes/listing.hpp"
#include "services/install/column.hpp"
#include "services/install/rows.hpp"
#include "services/install/wheels.hpp"
#include "services/scan/files.hpp"
#include "services/scan/source_python.hpp"
#include "services/tools/conda.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

constexpr const char* needs_building = "it has to be built first, which `matrix run` does";

/// Lookups that `locate` runs several at a time. A lookup's exception becomes the obstacle of its input.
using Jobs = std::vector<std::pair<CheckInput*, std::function<void()>>>;
void locate(const Jobs& jobs) {
  for_each_index(jobs.size(), Capacity().connections, [&](std::size_t index) {
    try {
      jobs[index].second();
    } catch (...) {
      jobs[index].first->obstacle = current_obstacle();
    }
  });
}

Package authorized(const CheckServices& services, std::pair<Package, Indexes> found) {
  found.first.url = services.resolver.authorize(found.first.url, found.second);
  return found.first;
}

enum class Records { shipped, own };

/// The wheel of that torch version for this Python and machine, among the shipped records or the user's own.
std::optional<Package> recorded_wheel(const CheckServices& services, Records records,
                                      const std::string& version, const std::string& python) {
  const std::optional<Version> wanted = Version::parse(version);
  for (const TorchSummary* summary : services.analyzer.torches().summaries()) {
    const Records kind = summary->source.empty() ? Records::shipped : Records::own;
    if (!wanted || kind != records || Version::parse(summary->version) != wanted) continue;
    if (auto wheel = TorchDb::wheel_for(*summary, services.machine().with_python(python))) return wheel;
  }
  return std::nullopt;
}

/// A release's wheel on the public index never changes, so for a shipped record nobody need be asked.
std::optional<Package> shipped_wheel(const CheckServices& services, const std::string& version,
                                     const std::string& python) {
  if (!Version::parse(version) || !services.resolver.uses_public_index()) return std::nullopt;
  return recorded_wheel(services, Records::shipped, version, python);
}

/// An input for each torch version that the database has for this Python and machine.
std::vector<CheckInput> known_torches(const CheckServices& services, const std::string& python) {
  std::vector<CheckInput> inputs;
  for (const TorchSummary* summary : services.analyzer.torches().summaries()) {
    const std::optional<Package> wheel = TorchDb::wheel_for(*summary, services.machine().with_python(python));
    if (wheel && std::ranges::count(inputs, wheel->version, &CheckInput::name) == 0)
      inputs.push_back({wheel->version, wheel});
  }
  if (inputs.empty()) {
    throw BadInput(
        fmt::format("the torch database has no build for Python {0} on this machine; name another with "
                    "--python, or add some: matrix torchdb add VERSION... --python {0}",
                    python));
  }
  return inputs;
}

/// The user's own record that `argument` names by its file, with or without the extension. Null if there is
/// none.
const TorchSummary* own_record(const CheckServices& services, const std::string& argument) {
  for (const TorchSummary* summary : services.analyzer.torches().summaries()) {
    const fs::path file = summary->source;
    if (!file.empty() && (file_name(argument) == file.filename() || argument == file.stem())) return summary;
  }
  return nullptr;
}

CheckInput recorded_torch(const CheckServices& services, const TorchSummary& record,
                          const std::string& python) {
  const std::optional<Package> wheel = TorchDb::wheel_for(record, services.machine().with_python(python));
  if (!wheel)
    throw BadInput(fmt::format("{} has no build for Python {} on this machine", record.source, python));
  return {wheel->version, wheel};
}

/// A local version, as in "torch==2.3.1+cpu", names one of PyTorch's own indexes.
Package find_requirement(const CheckServices& services, const std::string& text, const std::string& python,
                         const Indexes& indexes) {
  const Requirement requirement = Requirement::lenient(text);
  const std::string version = requirement.specifier.pinned();
  const Interpreter& interpreter = services.pythons.get(python);
  if (variant_of(version).empty() || indexes.no_index)
    return authorized(services, {services.resolver.find(text, indexes, interpreter), {}});
  const auto places = services.resolver.places_for({}, variant_of(version), contains(version, ".dev"));
  return authorized(services, services.resolver.find_exact(requirement.name, public_version(version),
                                                           variant_of(version), places, interpreter));
}

/// The requirement, narrowed by pip's constraints. An exact version stays as it is, since the user asks about
/// that one.
std::string as_pip_takes(const std::string& text, const RequirementsFile& pip, const Platform& platform) {
  const std::optional<Requirement> wanted = Requirement::parse(text);
  if (!wanted || !wanted->url.empty() || !wanted->specifier.pinned().empty()) return text;
  Strings bounds;
  for (const std::string& line : pip.constraints) {
    const Requirement bound = Requirement::lenient(line);
    if (bound.name == wanted->name && bound.marker.holds(platform) != false)
      bounds.push_back(bound.specifier.text());
  }
  if (join(bounds, "").empty()) return text;
  bounds.push_back(wanted->specifier.text());
  std::erase(bounds, "");
  return wanted->name + join(bounds, ",");
}

/// The source package that an installer would take in the place of `wheel`, which may be null. Empty if it
/// would take the wheel.
std::optional<Package> newer_source(const CheckServices& services, const std::string& text,
                                    const Package* wheel, const std::string& python, const Indexes& indexes) {
  if (wheel != nullptr && !Requirement::lenient(text).specifier.pinned().empty()) return {};
  std::optional<Package> source =
      services.resolver.newest_source(text, indexes, services.pythons.get(python));
  if (!source || (wheel != nullptr && !version_less(wheel->version, source->version))) return {};
  services.resolver.stamp(*source, indexes);
  return authorized(services, {*source, {}});
}

/// Finds the wheel that pip, with its settings, would take for an extension's requirement.
void find_extension(const CheckServices& services, const std::string& argument, const std::string& python,
                    const RequirementsFile& pip, CheckInput& input) {
  const std::string text = as_pip_takes(argument, pip, services.machine().with_python(python));
  input.indexes.no_index = pip.indexes.no_index;
  if (pip.prereleases && Requirement::lenient(text).specifier.pinned().empty()) {
    if (const auto newest =
            services.resolver.find_newest(text, input.indexes, services.pythons.get(python), true))
      input.wheel = authorized(services, {*newest, {}});
  }
  try {
    if (!input.wheel) input.wheel = find_requirement(services, text, python, input.indexes);
  } catch (const NoWheels& error) {
    if (pip.may_build(error.package))
      input.wheel = newer_source(services, text, nullptr, python, input.indexes);
    if (!input.wheel) throw;
  }
  Package& found = *input.wheel;
  if (const std::string where = found.direct ? "" : pip.must_build(found.name); !where.empty()) {
    input.obstacle = {State::unknown, fmt::format("because of {}, {}", where, needs_building)};
  } else if (const auto source = pip.may_build(found.name) && !is_source_archive(found.url.file())
                                     ? newer_source(services, text, &found, python, input.indexes)
                                     : std::nullopt) {
    // The last wheel of a compiled package says more than a source that only a build can judge.
    const bool is_release = !Version::parse(found.version).value_or(Version()).is_prerelease();
    if (is_release && !services.analyzer.wheels().library_names(found).empty()) {
      input.warning = fmt::format(
          "{0}=={1} is judged, but for '{2}' an installer takes {3}, which has only a source package for "
          "this machine",
          found.name, found.version, text, source->version);
    } else {
      found = *source;
    }
  }
  input.name = fmt::format("{}=={}", found.name, found.version);
}

/// The torch that a requirement names. The index is not asked about a shipped record, and the user's own
/// records serve for builds that it does not have.
Package find_torch_build(const CheckServices& services, const std::string& text, const std::string& python,
                         const RequirementsFile& pip) {
  const Requirement requirement = Requirement::lenient(text);
  const std::string version = requirement.name == "torch" ? requirement.specifier.pinned() : "";
  if (auto wheel = shipped_wheel(services, version, python)) return *wheel;
  try {
    return find_requirement(services, text, python, {.no_index = pip.indexes.no_index});
  } catch (const NotPublished&) {
    if (auto wheel = recorded_wheel(services, Records::own, version, python)) return *wheel;
    throw;
  }
}

/// Replaces each range among the arguments by all of its releases that have a wheel for this Python.
Strings with_ranges_listed(const CheckServices& services, const Strings& torches, const std::string& python) {
  Strings all;
  for (const std::string& argument : torches) {
    const std::string range = range_of_torch(argument);
    Strings versions;
    for (const ListedVersion& one : range.empty()
                                        ? std::vector<ListedVersion>()
                                        : list_versions(services.resolver, services.pythons,
                                                        {"torch", {.range = range}, {""}, {python}})) {
      if (!one.obstacle) {
        versions.push_back(one.version);
      } else if (one.obstacle->state != State::excluded) {
        throw InfrastructureError(one.obstacle->state,
                                  fmt::format("torch{}: {}", range, one.obstacle->reason));
      }
    }
    append(all, versions.empty() ? Strings{argument} : versions);
  }
  return all;
}

/// Conda's packages cannot be read in part, so these are unpacked into the cache, without what they need.
fs::path unpack_conda(const CheckServices& services, CheckInput& input, const Packages& packages,
                      const Strings& channels) {
  return input.cache_entries.emplace_back(obtain_conda(services.tools, packages, channels, {})).path / "env";
}

fs::path unpack_spec(const CheckServices& services, CheckInput& input, const std::string& spec,
                     const std::string& python, const Strings& channels) {
  Packages packages = services.resolver.conda({"python=" + python, spec}, channels, true);
  const std::string name = required_name(spec);
  // From 2.1 on, conda-forge keeps torch's libraries in a package of their own.
  std::erase_if(packages, [&](const Package& package) {
    return normal_name(package.name) != name &&
           !(name.starts_with("pytorch") && (package.name == "pytorch" || package.name == "libtorch"));
  });
  return unpack_conda(services, input, packages, channels);
}

/// The input with the name that it has before it is resolved. A local input needs no resolving.
CheckInput input_of(const std::string& argument, bool is_torch) {
  CheckInput input{.name = mask_urls(argument)};
  const auto wheel = WheelName::parse(Url(argument).file());
  if (is_path(argument)) {
    if (!fs::exists(argument)) throw BadInput("there is no " + argument);
    input.path = fs::canonical(argument);
    if (argument.ends_with(".whl") || (!is_torch && is_source_archive(argument)))
      input.wheel = {.url = Url::of_path(fs::absolute(argument).string())};
  } else if (argument.empty() || argument.starts_with('-')) {
    throw BadInput(fmt::format("'{}' is neither a path nor a requirement", argument));
  }
  if (wheel) input.name = is_torch ? wheel->version : fmt::format("{}=={}", wheel->name, wheel->version);
  return input;
}

/// Two wheels of one version go by what was typed, which tells them apart.
void name_apart(std::vector<CheckInput>& inputs, const Strings& arguments) {
  std::map<std::string, int> uses;
  for (const CheckInput& input : inputs) ++uses[input.name];
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (uses[inputs[i].name] > 1) inputs[i].name = mask_urls(arguments[i]);
  }
}

Strings distinct(const Strings& list) {
  Strings kept;
  for (const std::string& item : list) append_once(kept, item);
  return kept;
}

void locate_column(const CheckServices& services, const Column& column, CheckInput& input) {
  const Sources& sources = column.settings.sources;
  Resolver& resolver = services.resolver;
  if (!column.runtime.empty())
    input.runtime = unpack_conda(services, input, resolver.conda(column.runtime, sources.channels, false),
                                 sources.channels) /
                    "lib";
  if (column.kind == ColumnKind::conda) {
    input.path = unpack_spec(services, input, column.source, column.python, sources.channels);
  } else if (column.kind == ColumnKind::installed) {
    input.path = services.pythons.installation(column.source, column.settings.env).torch.folder;
    if (input.path.empty())
      throw InfrastructureError(State::unavailable, "torch does not import in " + column.source);
  } else {
    const bool plain = column.kind == ColumnKind::index && column.variant.empty() && sources.index.empty() &&
                       sources.find_links.empty();
    if (plain) input.wheel = shipped_wheel(services, column.version, column.python);
    if (!input.wheel) input.wheel = authorized(services, find_torch(resolver, services.pythons, column));
  }
}

/// Finds the torch of an argument such as "conda:pytorch=2.6" or "nightly:latest".
void locate_in_channel(const CheckServices& services, const ColumnEntry& entry, const std::string& python,
                       CheckInput& input) {
  Column column = entry.common;
  column.python = python;
  if (column.kind == ColumnKind::index) {
    const ListedVersion found =
        list_versions(services.resolver, services.pythons,
                      {"torch", entry.selection, entry.variants, {python}, column.settings})
            .back();
    input.obstacle = found.obstacle;
    column.version = found.version;
    column.variant = found.variant;
    column.nightly = !night_of(found.version).empty();
  }
  if (!input.obstacle) locate_column(services, column, input);
  if (input.wheel) input.name = input.wheel->version;
}

void locate_row(const CheckServices& services, const Row& row, CheckInput& input) {
  if (row.kind == RowKind::conda) {
    input.path = unpack_spec(services, input, row.source, row.python, row.settings.sources.channels);
  } else {
    const PinnedRow pinned = pin_row(services.resolver, services.pythons, row);
    input.wheel = authorized(services, {pinned.package, pinned.indexes});
    input.indexes = Indexes().after(row.settings.sources);
  }
}

}  // namespace

void CheckPlan::add_row(CheckInput input, std::optional<std::size_t> column) {
  run.info.rows.push_back({.name = input.name, .recipe = required_name(input.name)});
  for (std::size_t torch = column.value_or(0); torch < (column ? *column + 1 : torches.size()); ++torch) {
    pairs.push_back({extensions.size(), torch, run.cells.size()});
    run.cells.push_back(Cell::of(input.name, torches[torch].name, python));
  }
  extensions.push_back(std::move(input));
}

void CheckPlan::add_rows_of_torches() {
  for (std::size_t torch = 0; torch < torches.size(); ++torch)
    add_row({.name = "torch==" + torches[torch].name, .is_torch_itself = true}, torch);
}

std::vector<CheckInput> locate_rows(const CheckServices& services, const std::vector<Row>& rows) {
  std::vector<CheckInput> inputs;
  inputs.reserve(rows.size());
  Jobs jobs;
  for (const Row& row : rows) {
    CheckInput& input =
        inputs.emplace_back(CheckInput{.name = row.name, .obstacle = row.obstacle, .row = &row});
    if (row.is_built()) input.obstacle = {State::unknown, needs_building};
    if (!row.depends_on.empty())
      input.obstacle = {State::unknown,
                        "it depends on other rows, which only `check` and `run` put beside it"};
    if (!input.obstacle) jobs.emplace_back(&input, [&] { locate_row(services, row, input); });
  }
  locate(jobs);
  return inputs;
}

CheckPlan pair_arguments(const CheckServices& services, const CheckRequest& options, bool with_code) {
  CheckPlan plan;
  Jobs jobs;
  RequirementsFile pip;
  pip.take(own_pip_settings());
  std::string python = options.python;
  const Strings extensions = distinct(options.extensions);
  Strings torches = distinct(options.torches);
  const bool all = std::erase(torches, "all") > 0;
  Strings given = torches;
  append(given, extensions);
  for (const std::string& argument : given) {
    const auto wheel = WheelName::parse(Url(argument).file());
    if (python.empty() && wheel) python = wheel->tag.only_python();
    if (python.empty() && contains(torches, argument) && !wheel && is_path(argument) &&
        fs::exists(argument) && own_record(services, argument) == nullptr)
      python = scan_torch(fs::canonical(argument)).python.version;
  }
  const auto python_to_resolve_for = [&] {
    return python.empty() ? python = services.pythons.default_version() : python;
  };
  if (std::ranges::any_of(torches, [](const std::string& one) { return !range_of_torch(one).empty(); }))
    torches = distinct(with_ranges_listed(services, torches, python_to_resolve_for()));
  bool resolves = all;
  for (const bool is_torch : {true, false}) {
    const Strings& arguments = is_torch ? torches : extensions;
    std::vector<CheckInput>& list = is_torch ? plan.torches : plan.extensions;
    list.reserve(arguments.size());
    for (const std::string& argument : arguments) {
      if (const TorchSummary* record = is_torch ? own_record(services, argument) : nullptr) {
        list.push_back(recorded_torch(services, *record, python_to_resolve_for()));
        continue;
      }
      if (!is_torch && !is_url(argument) && !is_path(argument) && required_name(argument) == "torch")
        throw BadInput(fmt::format("{} is no extension; name each torch after --torch", argument));
      CheckInput& input = list.emplace_back(input_of(argument, is_torch));
      if (const std::optional<ColumnEntry> entry = is_torch ? channel_entry(argument) : std::nullopt) {
        resolves = true;
        jobs.emplace_back(&input, [&, entry = *entry] { locate_in_channel(services, entry, python, input); });
      } else if (is_url(argument)) {
        jobs.emplace_back(&input, [&] { input.wheel = wheel_at(services, argument); });
      } else if (input.path.empty()) {
        resolves = true;
        jobs.emplace_back(&input, [&, is_torch] {
          if (!is_torch) return find_extension(services, argument, python, pip, input);
          input.name =
              input.wheel.emplace(find_torch_build(services, torch_requirement(argument), python, pip))
                  .version;
        });
      }
    }
  }
  if (python.empty() && resolves) python = services.pythons.default_version();
  locate(jobs);
  name_apart(plan.extensions, extensions);
  name_apart(plan.torches, torches);
  if (with_code) std::ranges::move(code_rows(services), std::back_inserter(plan.extensions));
  for (CheckInput& input : all ? known_torches(services, python) : std::vector<CheckInput>()) {
    if (std::ranges::count(plan.torches, input.name, &CheckInput::name) == 0)
      plan.torches.push_back(std::move(input));
  }

  Run& run = plan.run;
  plan.python = python.empty() ? "any" : python;
  for (const CheckInput& torch : plan.torches) {
    run.info.columns.push_back({torch.name, public_version(torch.name), local_version(torch.name)});
  }
  for (std::size_t row = 0; row < plan.extensions.size(); ++row) {
    const std::string& name = plan.extensions[row].name;
    if (!plan.extensions[row].warning.empty()) run.info.warnings.push_back(plan.extensions[row].warning);
    run.info.rows.push_back({.name = name, .recipe = name.substr(0, name.find("=="))});
    for (std::size_t column = 0; column < plan.torches.size(); ++column) {
      plan.pairs.push_back({row, column, run.cells.size()});
      run.cells.push_back(Cell::of(name, plan.torches[column].name, plan.python));
    }
  }
  return plan;
}

CheckPlan pair_grid(const CheckServices& services, const Grid& grid, Run run) {
  CheckPlan plan{std::move(run), std::vector<CheckInput>(grid.rows.size()),
                 std::vector<CheckInput>(grid.columns.size())};
  Jobs jobs;
  const auto add_row = [&](RowId id) {
    const Row& row = grid.rows[id];
    CheckInput& input = plan.extensions[id.place];
    if (!input.name.empty()) return;
    input = {.name = row.name, .row = &row};
    if (row.is_built()) {
      input.obstacle = {State::unknown, needs_building};
    } else {
      jobs.emplace_back(&input, [&] { locate_row(services, row, input); });
    }
  };
  for (std::size_t index = 0; index < grid.slots.size(); ++index) {
    const Slot& slot = grid.slots[index];
    Cell& cell = plan.run.cells[index];
    const Row& row = grid.rows[slot.row];
    const Column& column = grid.columns[slot.column];
    if (slot.obstacle) {
      cell.state = slot.obstacle->state;
      cell.detail = slot.obstacle->reason;
    } else if (row.is_built()) {
      cell.state = State::unknown;
      cell.detail = needs_building;
    } else {
      CheckPlan::Pair& pair =
          plan.pairs.emplace_back(CheckPlan::Pair{slot.row.place, slot.column.place, index});
      add_row(slot.row);
      if (const auto needed = grid.dependencies.find({slot.row, slot.column});
          needed != grid.dependencies.end()) {
        for (const Slot& dependency : needed->second) {
          add_row(dependency.row);
          pair.dependencies.push_back(dependency.row.place);
        }
      }
      if (CheckInput& input = plan.torches[slot.column.place]; input.name.empty()) {
        input = {.name = column.name, .column = &column};
        jobs.emplace_back(&input, [&] { locate_column(services, column, input); });
      }
    }
  }
  locate(jobs);
  return plan;
}

}  // namespace matrix
