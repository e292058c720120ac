#include "commands/check/pairing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "engine/workers.hpp"
#include "packages/version.hpp"
#include "services/tools/conda.hpp"

namespace matrix {
namespace {

/// Finds the wheels and folders that sides stand for, several at a time.
class Locator : public Finders {
 public:
  explicit Locator(const Finders& finders) : Finders(finders) {}

  /// Has `locate` fill in the side, or give it an obstacle, when `finish` is called.
  void later(Side& side, std::function<void()> locate) {
    tasks_.push_back({.work = [&side, locate = std::move(locate)](int /*cores*/) {
      try {
        locate();
      } catch (...) {
        side.obstacle = current_obstacle();
      }
      return std::string();
    }});
  }
  void finish() {
    run_tasks(tasks_, {}, [](const Event&) {});
  }

  void find_release(Side& side, const std::string& package, const std::string& version,
                    const std::string& variant, const Indexes& indexes, const std::string& python) {
    set_wheel(side, resolver.find_exact(package, version, variant, indexes, pythons.get(python)), indexes);
  }

  /// A local version, as in "torch==2.3.1+cpu", names one of PyTorch's own indexes.
  void find_requirement(Side& side, const std::string& requirement, const std::string& python) {
    const std::string name = required_name(requirement);
    const std::size_t pin = requirement.find("==");
    const std::string version = pin == std::string::npos ? "" : trim(requirement.substr(pin + 2));
    const std::string variant = replace_all(local_version(version), ".cxx11.abi", "-cxx11-abi");
    if (variant.empty()) return set_wheel(side, resolver.find(requirement, {}, pythons.get(python)), {});
    const Indexes indexes = resolver.indexes_for({}, variant, contains(version, ".dev"));
    find_release(side, name, public_version(version), variant, indexes, python);
  }

  void find_url(Side& side, const std::string& url) {
    Package wheel{.url = url};
    resolver.stamp(wheel, {});
    set_wheel(side, wheel, {});
  }

  /// Conda's packages cannot be read in part, so these are unpacked into the cache, without what they need.
  fs::path unpack_conda(Side& side, const Packages& packages, const Strings& channels) const {
    side.holds.push_back(obtain_conda(tools, packages, channels, {}));
    return side.holds.back().path / "env";
  }

  Packages conda_part(const std::string& spec, const std::string& python, const Strings& channels) {
    Packages packages = resolver.conda({"python=" + python, spec}, channels, true);
    const std::string name = required_name(spec);
    // From 2.1 on, conda-forge keeps torch's libraries in a package of their own.
    std::erase_if(packages, [&](const Package& package) {
      return normal_name(package.name) != name &&
             !(name.starts_with("pytorch") && (package.name == "pytorch" || package.name == "libtorch"));
    });
    return packages;
  }

 private:
  void set_wheel(Side& side, Package wheel, const Indexes& indexes) const {
    if (!wheel.is_local()) wheel.url = indexes.authorize(wheel.url, tools);
    side.wheel = std::move(wheel);
  }

  std::vector<Task> tasks_;
};

bool is_url(const std::string& argument) { return starts_with_any(argument, {"http://", "https://"}); }

bool is_path(const std::string& argument) {
  if (is_url(argument) || contains(argument, "://")) return false;
  return fs::exists(argument) || contains(argument, "/") ||
         matches_any({"*.whl", "*.so", "*.so.*"}, argument);
}

/// The name that a side goes by before it is resolved. A local one is complete with that.
Side side_of(const std::string& argument, bool is_torch) {
  Side side{.name = mask_urls(argument)};
  const auto wheel = WheelName::parse(Package{.url = argument}.file());
  if (is_path(argument)) {
    if (!fs::exists(argument)) throw BadInput("there is no " + argument);
    side.path = fs::canonical(argument);
    if (argument.ends_with(".whl")) side.wheel = local_package("", "", fs::absolute(argument));
  } else if (argument.empty() || argument.starts_with('-')) {
    throw BadInput(fmt::format("'{}' is neither a path nor a requirement", argument));
  }
  if (wheel) side.name = is_torch ? wheel->version : fmt::format("{}=={}", wheel->name, wheel->version);
  return side;
}

/// "2.3.1", "==2.3.1" and "torch==2.3.1" are one.
std::string torch_requirement(const std::string& argument) {
  const auto first = static_cast<unsigned char>(argument.front());
  if (std::isalpha(first) != 0) return argument;
  return (std::isdigit(first) != 0 ? "torch==" : "torch") + argument;
}

/// Two wheels of one version go by what was typed, which tells them apart.
void name_apart(std::vector<Side>& sides, const Strings& arguments) {
  std::map<std::string, int> uses;
  for (const Side& side : sides) ++uses[side.name];
  for (std::size_t i = 0; i < sides.size(); ++i) {
    if (uses[sides[i].name] > 1) sides[i].name = mask_urls(arguments[i]);
  }
}

Strings distinct(Strings list) {
  std::set<std::string> seen;
  std::erase_if(list, [&](const std::string& item) { return !seen.insert(item).second; });
  return list;
}

void locate_column(Locator& locator, const Column& column, Side& side) {
  const Sources& sources = column.settings.sources;
  if (!column.runtime.empty()) {
    const Packages& runtime = locator.resolver.conda(column.runtime, sources.channels, false);
    side.library_path = {locator.unpack_conda(side, runtime, sources.channels) / "lib"};
  }
  switch (column.kind) {
    case ColumnKind::index:
      return locator.find_release(side, "torch", column.version, column.variant,
                                  locator.resolver.indexes_for(sources, column.variant, column.nightly),
                                  column.python);
    case ColumnKind::wheel:
      side.wheel = local_package("torch", column.version, column.source);
      return;
    case ColumnKind::installed:
      side.path = locator.pythons.installation(column.source, column.settings.env).torch.folder;
      if (side.path.empty())
        throw InfrastructureError(State::unavailable, "torch does not import in " + column.source);
      return;
    case ColumnKind::conda:
      side.path = locator.unpack_conda(
          side, locator.conda_part(column.source, column.python, sources.channels), sources.channels);
  }
}

void locate_row(Locator& locator, const Row& row, Side& side) {
  const Sources& sources = row.settings.sources;
  if (row.kind == RowKind::wheel) {
    side.wheel = local_package(row.recipe->package, row.ref, row.source);
  } else if (row.kind == RowKind::conda) {
    side.path = locator.unpack_conda(side, locator.conda_part(row.source, row.python, sources.channels),
                                     sources.channels);
  } else {
    locator.find_release(side, row.recipe->package, row.ref, row.variant,
                         locator.resolver.indexes_for(sources, row.variant, row.nightly), row.python);
  }
}

}  // namespace

Pairing pair_arguments(const Finders& finders, Run empty, const Strings& extensions, const Strings& torches,
                       std::string python) {
  Pairing pairing{.run = std::move(empty)};
  Locator locator(finders);
  const std::array<Strings, 2> arguments{distinct(extensions), distinct(torches)};
  const std::array<std::vector<Side>*, 2> sides{&pairing.extensions, &pairing.torches};
  bool resolves = false;
  for (const bool is_torch : {true, false}) {
    std::vector<Side>& list = *sides.at(is_torch ? 1 : 0);
    list.reserve(arguments.at(is_torch ? 1 : 0).size());
    for (const std::string& argument : arguments.at(is_torch ? 1 : 0)) {
      Side& side = list.emplace_back(side_of(argument, is_torch));
      const auto wheel = WheelName::parse(Package{.url = argument}.file());
      if (python.empty() && wheel) python = wheel->only_python();
      if (is_url(argument)) {
        locator.later(side, [&] { locator.find_url(side, argument); });
      } else if (side.path.empty()) {
        resolves = true;
        locator.later(side, [&, is_torch] {
          locator.find_requirement(side, is_torch ? torch_requirement(argument) : argument, python);
          const Package wheel = side.wheel.value_or(Package());
          side.name = is_torch ? wheel.version : fmt::format("{}=={}", wheel.name, wheel.version);
        });
      }
    }
  }
  if (python.empty() && resolves) python = locator.pythons.default_version();
  locator.finish();
  name_apart(pairing.extensions, arguments[0]);
  name_apart(pairing.torches, arguments[1]);

  Run& run = pairing.run;
  if (python.empty()) python = "any";
  for (const Side& torch : pairing.torches) {
    run.info.columns.push_back({torch.name, public_version(torch.name), local_version(torch.name)});
  }
  for (std::size_t row = 0; row < pairing.extensions.size(); ++row) {
    const std::string& name = pairing.extensions[row].name;
    run.info.rows.push_back({.name = name, .recipe = name.substr(0, name.find("=="))});
    for (std::size_t column = 0; column < pairing.torches.size(); ++column) {
      const std::string& torch = pairing.torches[column].name;
      pairing.pairs.push_back({row, column, run.cells.size()});
      run.cells.push_back({fmt::format("{}/{}/{}", name, torch, python), name, torch, python});
    }
  }
  return pairing;
}

Pairing pair_grid(const Finders& finders, Run run, const Grid& grid) {
  Locator locator(finders);
  Pairing pairing{.extensions = std::vector<Side>(grid.rows.size()),
                  .torches = std::vector<Side>(grid.columns.size()),
                  .run = std::move(run)};
  for (std::size_t index = 0; index < grid.slots.size(); ++index) {
    const Slot& slot = grid.slots[index];
    Cell& cell = pairing.run.cells[index];
    const Row& row = grid.rows[slot.row];
    const Column& column = grid.columns[slot.column];
    if (slot.obstacle) {
      cell.state = slot.obstacle->state;
      cell.detail = slot.obstacle->reason;
    } else if (row.is_built()) {
      cell.state = State::unknown;
      cell.detail = "it has to be built first, which `matrix run` does";
    } else {
      pairing.pairs.push_back({slot.row, slot.column, index});
      if (Side& side = pairing.extensions[slot.row]; side.name.empty()) {
        side = {.name = row.name, .optional = row.recipe->optional};
        locator.later(side, [&] { locate_row(locator, row, side); });
      }
      if (Side& side = pairing.torches[slot.column]; side.name.empty()) {
        side.name = column.name;
        locator.later(side, [&] { locate_column(locator, column, side); });
      }
    }
  }
  locator.finish();
  return pairing;
}

}  // namespace matrix
