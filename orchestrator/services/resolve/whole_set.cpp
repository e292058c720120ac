// The part of the Resolver that takes a requirements file.

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "packages/version.hpp"
#include "services/project_files/pinned_indexes.hpp"
#include "services/resolve/constraints.hpp"
#include "services/resolve/resolver.hpp"

namespace matrix {
namespace {

using Line = RequirementsFile::Line;

bool is_pinned(const Line& line) {
  return !line.requirement.specifier.pinned().empty() || !line.requirement.url.empty();
}

/// A package that the indexes have only as a source package. `line` is null if none names it.
UnreadablePackage without_wheel(const std::string& name, const Line* line) {
  return {.name = name,
          .label = line != nullptr && is_pinned(*line)
                       ? line->requirement.name + line->requirement.specifier.text()
                       : name,
          .reason = fmt::format("{}{} has no wheel for this machine, and is not judged",
                                line != nullptr ? line->where + ": " : "", name),
          .requirement = line != nullptr ? line->requirement.constraint : name};
}

/// The lines that are resolved on this platform. The names of the packages that are not go to `left_out`.
std::vector<Line> lines_for(const RequirementsFile& file, const Platform& platform, Strings& left_out,
                            ResolvedSet& result) {
  for (const UnreadablePackage& package : file.unreadable) {
    std::erase(result.warnings, package.reason);
    if (package.marker.holds(platform) == false) continue;
    result.unreadable.push_back(package);
    if (!package.name.empty()) left_out.push_back(package.name);
  }
  std::vector<Line> lines = file.lines;
  std::erase_if(lines, [&](const Line& line) {
    return line.requirement.marker.holds(platform) == false || contains(left_out, line.requirement.name);
  });
  return lines;
}

/// The lines, grouped by the indexes that they are looked for on. Where a
/// lock or a listing names no index, a version such as 2.7.1+cu128 names one of PyTorch's.
std::map<std::string, std::pair<Indexes, Strings>> by_index(const std::vector<Line>& lines,
                                                            const RequirementsFile& file,
                                                            const Resolver& resolver) {
  const bool names_indexes = !file.indexes.arguments().empty();
  std::map<std::string, std::pair<Indexes, Strings>> groups;
  for (const Line& line : lines) {
    const std::string version = line.requirement.specifier.pinned();
    Indexes indexes = line.index.empty() ? file.indexes : Indexes{.urls = {line.index}, .exclusive = true};
    if (line.index.empty() && file.no_deps && !names_indexes &&
        matches_any({"cpu*", "cu[0-9]*", "rocm*", "xpu"}, variant_of(version)))
      indexes.urls = resolver.places_for({}, variant_of(version), contains(version, ".dev")).front().urls;
    auto& [place, texts] = groups[join(indexes.arguments(), " ")];
    place = std::move(indexes);
    // "==1.0" would also take 1.0+cpu.
    const bool is_exact = file.no_deps && !version.empty() && local_version(version).empty() &&
                          !place.urls.empty() && !place.exclusive;
    texts.push_back(is_exact ? fmt::format("{}==={}", line.requirement.name, version)
                             : line.requirement.text);
  }
  return groups;
}

/// Moves out of `lines` each one that fails even by itself, and gives it to `take` with its error.
/// Batches keep the cost linear, however many lines fail.
void drop_failing(std::vector<Line>& lines, const std::function<void(const std::vector<Line>&)>& attempt,
                  const std::function<void(const Line&, const NotPublished&)>& take) {
  constexpr std::ptrdiff_t batch_size = 16;
  std::vector<Line> kept;
  for (auto start = lines.begin(), end = start; start != lines.end(); start = end) {
    end += std::min(batch_size, lines.end() - start);
    try {
      attempt({start, end});
      kept.insert(kept.end(), start, end);
    } catch (const NotPublished&) {
      for (auto line = start; line != end; ++line) {
        try {
          attempt({*line});
          kept.push_back(*line);
        } catch (const NotPublished& error) {
          take(*line, error);
        }
      }
    }
  }
  lines = std::move(kept);
}

/// A wheel of another hash than its lock gives is another build, so it cannot stand for the locked one.
void compare_hashes(const std::vector<Line>& lines, bool is_lock, ResolvedSet& result) {
  for (const Line& line : lines) {
    const Package* wheel = find_package(result.wheels, line.requirement.name);
    if (wheel == nullptr) continue;
    const std::string pinned = line.requirement.specifier.pinned();
    const bool is_other_build =
        is_lock && !pinned.empty() && Version::parse(pinned) != Version::parse(wheel->version);
    if (!is_other_build &&
        (wheel->sha256.empty() || line.hashes.empty() || contains(line.hashes, wheel->sha256)))
      continue;
    const std::string problem =
        is_other_build
            ? fmt::format("{}: the index gives {}, which is another build", line.where, wheel->url.file())
            : fmt::format(
                  "{}: {} has none of the hashes that the line allows, so an installer would refuse it",
                  line.where, wheel->url.file());
    if (is_lock) {
      result.unpublished.push_back({line.requirement.constraint, {State::unavailable, problem}});
      result.wheels.erase(result.wheels.begin() + (wheel - result.wheels.data()));
    } else {
      result.warnings.push_back(problem);
    }
  }
}

/// Asks uv for requirements with these options, and returns its pins.
using AskUv = std::function<std::string(const Strings& requirements, const Strings& options)>;

/// The releases that are newer than `wheels`, within the file's own bounds, and have only a source package.
Packages newer_sources(const Packages& wheels, const RequirementsFile& file, const AskUv& ask) {
  Strings bounds = file.constraints;
  std::set<std::string> fixed;
  for (const Line& line : file.lines) {
    if (is_pinned(line) || !line.index.empty()) {
      fixed.insert(line.requirement.name);
    } else {
      bounds.push_back(line.requirement.constraint);
    }
  }
  Strings open;
  for (const Package& wheel : wheels) {
    if (!wheel.direct && !fixed.contains(wheel.name) && file.may_build(wheel.name))
      open.push_back(fmt::format("{}>={}", wheel.name, public_version(wheel.version)));
  }
  if (open.empty()) return {};
  const ScratchFolder folder;
  Strings options = constraint_options(folder, bounds);
  options.emplace_back("--no-deps");
  if (file.prereleases) options.emplace_back("--prerelease=allow");
  const Strings with_wheels = lines(ask(open, options));
  options.emplace_back("--no-binary=:none:");
  Packages sources;
  for (const std::string& pin : lines(ask(open, options))) {
    const Requirement newest = Requirement::lenient(pin);
    if (!contains(with_wheels, pin)) sources.push_back({newest.name, newest.specifier.pinned()});
  }
  return sources;
}

/// Why a line cannot be had: a constraint that contradicts its pin, or else what uv said.
std::string reason_for(const Line& line, const Strings& constraints, const NotPublished& error) {
  const std::string pinned = line.requirement.specifier.pinned();
  for (const std::string& text : constraints) {
    const Requirement bound = Requirement::lenient(text);
    if (bound.name == line.requirement.name && !pinned.empty() && !bound.specifier.admits(pinned))
      return fmt::format("{}: the constraint {} rules it out", line.where, text);
  }
  return fmt::format("{}: {}", line.where, error.what());
}

/// Turns requirements into wheels on these indexes, with these options of uv's.
using Compile =
    std::function<Packages(const Strings& requirements, const Indexes& indexes, const Strings& options)>;

/// Resolves one file, and leaves out what cannot be had.
class SetResolution {
 public:
  SetResolution(const Resolver& resolver, const RequirementsFile& file, const Platform& platform,
                const Compile& compile, const AskUv& ask)
      : resolver_(resolver),
        file_(file),
        compile_(compile),
        ask_(ask),
        lines_(lines_for(file, platform, left_out_, result_)) {}

  ResolvedSet run() {
    const std::size_t known_gaps = left_out_.size();
    for (bool sifted = false;;) {
      // uv names one absent package at a time, and each would cost a whole resolution.
      if (left_out_.size() > known_gaps + 1 && !std::exchange(sifted, true))
        drop_failing(
            lines_, [&](const std::vector<Line>& some) { attempt(some, false); },
            [&](const Line& line, const NotPublished& error) { leave_out(line, error); });
      try {
        result_.wheels = attempt(lines_, !file_.no_deps);
        break;
      } catch (const NoWheels& source) {
        if (contains(left_out_, source.package)) throw;
        left_out_.push_back(source.package);
        const auto line =
            std::ranges::find(lines_, source.package, [](const Line& one) { return one.requirement.name; });
        result_.unreadable.push_back(without_wheel(source.package, line == lines_.end() ? nullptr : &*line));
        if (line != lines_.end()) lines_.erase(line);
      } catch (const NotPublished& conflict) {
        if (std::erase_if(lines_, [&](const Line& line) { return is_unpublished(line, conflict); }) > 0)
          continue;
        if (overrides_.size() > file_.overrides.size() || std::ranges::none_of(lines_, is_pinned)) throw;
        for (const Line& line : lines_) {
          if (is_pinned(line)) overrides_.push_back(line.requirement.text);
        }
        result_.warnings.push_back("an installer would refuse these pins, which are judged as they stand: " +
                                   conflict.explanation());
      }
    }
    compare_hashes(lines_, file_.no_deps, result_);
    if (!file_.no_deps) note_builds();
    return std::move(result_);
  }

 private:
  Strings limits_in(const ScratchFolder& folder) const {
    return {"--overrides", write_requirements(folder, "overrides.txt", overrides_), "--excludes",
            write_requirements(folder, "excludes.txt", left_out_)};
  }

  Packages attempt(std::vector<Line> wanted, bool with_dependencies) const {
    const ScratchFolder folder;
    Strings options = limits_in(folder);
    append(options, constraint_options(folder, file_.constraints));
    if (file_.prereleases) options.emplace_back("--prerelease=allow");
    // Only in a project can a package have an index of its own. uv resolves that, and the files are found
    // after.
    if (with_dependencies &&
        std::ranges::any_of(wanted, [](const Line& line) { return !line.index.empty(); })) {
      Strings of_project = options;
      of_project.push_back(std::string("--no-emit-package=") + pinning_project);
      wanted = pins_with_indexes(ask_({write_pinning_project(folder, wanted)}, of_project), wanted);
      with_dependencies = false;
      options.clear();
    }
    if (!with_dependencies) options.emplace_back("--no-deps");
    Packages wheels;
    for (const auto& [name, group] : by_index(wanted, file_, resolver_))
      std::ranges::move(compile_(group.second, group.first, options), std::back_inserter(wheels));
    std::ranges::sort(wheels, {}, &Package::name);
    return wheels;
  }

  void leave_out(const Line& line, const NotPublished& error) {
    left_out_.push_back(line.requirement.name);
    if (dynamic_cast<const NoWheels*>(&error) != nullptr) {
      result_.unreadable.push_back(without_wheel(line.requirement.name, &line));
    } else {
      result_.unpublished.push_back(
          {line.requirement.constraint, {State::unavailable, reason_for(line, file_.constraints, error)}});
    }
  }

  /// Whether the line fails by itself, in which case it is left out.
  bool is_unpublished(const Line& line, const NotPublished& conflict) {
    try {
      if (contains(conflict.packages(), line.requirement.name)) attempt({line}, false);
      return false;
    } catch (const NoWheels& source) {
      if (file_.no_deps) leave_out(line, source);
      return file_.no_deps;
    } catch (const NotPublished& missing) {
      leave_out(line, missing);
      return true;
    }
  }

  /// Whether the packages that depend on a release allow it. An empty project stands in for it, so nothing is
  /// built.
  bool is_allowed(const Package& source) const {
    const ScratchFolder folder;
    write_file(folder / "pyproject.toml",
               fmt::format("[project]\nname = '{}'\nversion = '{}'\ndependencies = []\n", source.name,
                           source.version));
    Strings wanted{fmt::format("{} @ {}", source.name, Url::of_path((folder / "").string()).text())};
    for (const Package& wheel : result_.wheels) {
      if (wheel.name != source.name)
        wanted.push_back(wheel.name + (wheel.direct ? " @ " + wheel.url.text() : "==" + wheel.version));
    }
    try {
      ask_(wanted, limits_in(folder));
      return true;
    } catch (const NotPublished&) {
      return false;
    }
  }

  /// Notes the wheels in whose place an installer would build a source package.
  void note_builds() {
    for (const Package& wheel : result_.wheels) {
      if (const std::string where = wheel.direct ? "" : file_.must_build(wheel.name); !where.empty())
        result_.built[wheel.name] = where + " has it built from its source, which `matrix run` can try";
    }
    for (const Package& source : newer_sources(result_.wheels, file_, ask_)) {
      if (is_allowed(source))
        result_.built[source.name] = fmt::format(
            "an installer takes {}, which has only a source package for this machine", source.version);
    }
  }

  const Resolver& resolver_;
  const RequirementsFile& file_;
  const Compile& compile_;
  const AskUv& ask_;
  ResolvedSet result_{.warnings = file_.unjudged};
  Strings left_out_ = file_.provided;
  Strings overrides_ = file_.overrides;
  std::vector<Line> lines_;
};

}  // namespace

ResolvedSet Resolver::resolve(const RequirementsFile& file, const Interpreter& python) const {
  const Compile compile_on = [&](const Strings& wanted, const Indexes& indexes, const Strings& options) {
    Packages wheels = compile(wanted, indexes, python, options);
    for (Package& wheel : wheels) wheel.url = authorize(wheel.url, indexes);
    return wheels;
  };
  const AskUv ask = [&](const Strings& wanted, const Strings& options) {
    return ask_uv(wanted, file.indexes, python, options);
  };
  return SetResolution(*this, file, machine_.with_python(python.facts.version), compile_on, ask).run();
}

}  // namespace matrix
