#include "commands/export/install_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "commands/export/package_index.hpp"
#include "fixes/any_index.hpp"
#include "packages/requirement.hpp"
#include "packages/version.hpp"
#include "packages/wheel_name.hpp"

namespace matrix {
namespace {

/// A wheel of the index, with the cell in which it passed.
struct PassedWheel {
  WheelName name;
  const Cell* cell = nullptr;
};

/// What one Python is to be given.
struct PythonPins {
  std::string python;
  Strings own;     ///< The wheels of the index.
  Strings others;  ///< The packages from elsewhere.
};

/// The pins of all the Pythons, which rise. A pin that only some of them have gets a marker.
Strings with_markers(const std::vector<PythonPins>& pythons, Strings PythonPins::* pins) {
  Strings all;
  for (std::size_t i = 0; i < pythons.size(); ++i) {
    Strings bounds;
    if (i > 0) bounds.push_back(fmt::format("python_version >= \"{}\"", pythons[i].python));
    if (i + 1 < pythons.size())
      bounds.push_back(fmt::format("python_version < \"{}\"", pythons[i + 1].python));
    for (const std::string& pin : pythons[i].*pins) {
      const bool is_common =
          std::ranges::all_of(pythons, [&](const PythonPins& one) { return contains(one.*pins, pin); });
      append_once(all, is_common ? pin : fmt::format("{} ; {}", pin, join(bounds, " and ")));
    }
  }
  return all;
}

/// Whether torch's own requirements leave an installer no choice of this package's version.
bool is_pinned_by(const TorchFacts& torch, const std::string& pin) {
  const Requirement wanted = Requirement::lenient(pin);
  return std::ranges::any_of(torch.requirements, [&](const std::string& text) {
    const Requirement own = Requirement::lenient(text);
    return own.name == wanted.name && !contains(text, "extra") && !own.specifier.pinned().empty() &&
           own.specifier.pinned() == wanted.specifier.pinned();
  });
}

class InstallLine {
 public:
  InstallLine(const Store& store, const Run& run, const std::string& torch)
      : store_(store), run_(run), torch_(torch) {}

  /// Adds the next Python, with the wheels that passed on it.
  void add(const std::string& python, const std::vector<PassedWheel>& wheels) {
    const std::map<std::string, const PassedWheel*> chosen = choose(wheels);
    PythonPins pins{python};
    StringMap others;
    for (const auto& [project, wheel] : chosen) {
      pins.own.push_back(fmt::format("{}=={}", project, wheel->name.version));
      for (const std::string& pin : tested_with(*wheel->cell)) {
        const std::string name = required_name(pin);
        if (chosen.contains(name)) {
          warn(*wheel, fmt::format("{} from elsewhere", pin), "this index's");
        } else if (const std::string& taken = others.emplace(name, pin).first->second; taken != pin) {
          warn(*wheel, pin, taken);
        }
      }
    }
    for (const auto& [name, pin] : others) pins.others.push_back(pin);
    pythons_.push_back(std::move(pins));
  }

  std::string command(const std::string& address) const {
    const ColumnInfo& column = *std::ranges::find(run_.info.columns, torch_, &ColumnInfo::name);
    const Strings own = with_markers(pythons_, &PythonPins::own);
    // Another index may have the same versions, and the wheel for another torch may be installed.
    // uv puts UV_DEFAULT_INDEX before --index-url, but not before an extra index.
    Strings steps{column.install, Installer().command({.requirements = own,
                                                       .from = {.index = address, .extra_indexes = {address}},
                                                       .reinstall = true,
                                                       .no_deps = true})};
    // That variable would also bring another torch in place of the one from the column's index.
    if (!indexes_.empty() && !column.install.empty()) steps.front().insert(0, "UV_DEFAULT_INDEX= ");
    Install rest = also_from(with_markers(pythons_, &PythonPins::others), indexes_, find_links_);
    rest.no_deps = is_recorded_;
    if (!is_recorded_) {
      append(rest.requirements, own);
      if (!column.version.empty()) rest.requirements.push_back("torch==" + column.version);
    }
    if (!rest.requirements.empty()) steps.push_back(Installer().command(rest));
    std::erase(steps, "");
    return join(steps, " && ");
  }

  const Strings& warnings() const { return warnings_; }

 private:
  /// The newest wheel of each project, unless another of those was tested with an older one.
  std::map<std::string, const PassedWheel*> choose(const std::vector<PassedWheel>& wheels) {
    std::map<std::string, const PassedWheel*> newest;
    for (const PassedWheel& wheel : wheels) {
      const PassedWheel*& known = newest[normal_name(wheel.name.name)];
      if (known == nullptr || version_less(known->name.version, wheel.name.version)) known = &wheel;
    }
    std::map<std::string, const PassedWheel*> chosen;
    for (const auto& [project, wheel] : newest) {
      for (const std::string& row : wheel->cell->depends_on) {
        const auto needed =
            std::ranges::find_if(wheels, [&](const PassedWheel& one) { return one.cell->extension == row; });
        if (needed == wheels.end()) {
          warn(*wheel, row, "no wheel of that row");
        } else if (const Cell* taken =
                       chosen.emplace(normal_name(needed->name.name), &*needed).first->second->cell;
                   taken->binary != needed->cell->binary) {
          warn(*wheel, row, taken->extension);
        }
      }
    }
    chosen.merge(newest);
    return chosen;
  }

  /// The pins of the cell's other packages. Notes where those were found.
  Strings tested_with(const Cell& cell) {
    const std::optional<Evidence> evidence = store_.evidence(run_.info.id, cell.id);
    if (!evidence || !evidence->installed) {
      is_recorded_ = false;
      return {};
    }
    for (const std::string& url : evidence->installed->indexes) append_once(indexes_, url);
    for (const std::string& url : evidence->installed->find_links) append_once(find_links_, url);
    Strings pins = evidence->installed->pins;
    std::erase_if(pins, [&](const std::string& pin) { return is_pinned_by(evidence->torch, pin); });
    return pins;
  }

  void warn(const PassedWheel& wheel, const std::string& tested, const std::string& given) {
    append_once(warnings_, fmt::format("{} was tested with {}, and the install line for {} gives {}",
                                       wheel.cell->extension, tested, torch_, given));
  }

  const Store& store_;
  const Run& run_;
  const std::string& torch_;
  std::vector<PythonPins> pythons_;
  Strings indexes_;
  Strings find_links_;
  bool is_recorded_ = true;  ///< Whether the run recorded the packages of each cell.
  Strings warnings_;
};

}  // namespace

Strings write_install_line(const Store& store, const Run& run, const std::vector<ExportedBuild>& builds,
                           const std::string& url, ExportedIndex& index) {
  const auto rises = [](const std::string& left, const std::string& right) {
    return version_less(left, right);
  };
  std::map<std::string, std::vector<PassedWheel>, decltype(rises)> by_python(rises);
  for (const Cell& cell : run.cells) {
    if (cell.torch != index.torch || cell.state != State::pass) continue;
    const auto build = std::ranges::find_if(builds, [&](const ExportedBuild& one) {
      return one.row == cell.extension && one.python == cell.python && one.binary == cell.binary;
    });
    const ExportedFile* file = build == builds.end() ? nullptr : wheel_of(*build);
    // A marker does not tell a free-threaded Python from the usual one.
    if (file != nullptr && contains(index.wheels, file_name(file->path)))
      by_python[cell.python.substr(0, cell.python.find('t'))].push_back(
          {WheelName::parse(file_name(file->path)).value_or(WheelName()), &cell});
  }
  if (by_python.empty()) return {};
  InstallLine line(store, run, index.torch);
  for (const auto& [python, wheels] : by_python) line.add(python, wheels);
  index.install = line.command(
      fmt::format("{}{}{}/", url, url.ends_with('/') ? "" : "/", percent_encoded(index.folder, "._-/")));
  return line.warnings();
}

}  // namespace matrix
