// The part of the Resolver that takes a requirements file.

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "packages/version.hpp"
#include "services/resolve/resolver.hpp"

namespace matrix {
namespace {

using Line = RequirementsFile::Line;

bool is_pinned(const Line& line) {
  return !line.requirement.specifier.pinned().empty() || !line.requirement.url.empty();
}

std::string without_wheel(const std::string& where, const std::string& package) {
  return fmt::format("{}{} has no wheel for this machine, and is not judged", where, package);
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

void compare_hashes(const std::vector<Line>& lines, ResolvedSet& result) {
  for (const Line& line : lines) {
    const Package* wheel = find_package(result.wheels, line.requirement.name);
    if (wheel == nullptr || wheel->sha256.empty() || line.hashes.empty() ||
        contains(line.hashes, wheel->sha256))
      continue;
    result.warnings.push_back(
        fmt::format("{}: {} has none of the hashes that the line allows, so an installer would refuse it",
                    line.where, wheel->url.file()));
  }
}

/// Asks uv for requirements with these options, and returns its pins.
using AskUv = std::function<std::string(const Strings& requirements, const Strings& options)>;

/// The releases that are newer than `wheels`, within the file's own bounds, and have only a source package.
Packages newer_sources(const Packages& wheels, const RequirementsFile& file, const AskUv& ask) {
  Strings bounds = file.constraints;
  std::set<std::string> fixed;
  for (const Line& line : file.lines) {
    if (is_pinned(line)) {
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
  Strings options{"--no-deps", "--constraints", write_requirements(folder, "constraints.txt", bounds)};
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

}  // namespace

ResolvedSet Resolver::resolve(const RequirementsFile& file, const Interpreter& python) const {
  ResolvedSet result{.warnings = file.unjudged};
  std::vector<Line> lines = file.lines;
  std::erase_if(lines, [&](const Line& line) {
    return line.requirement.marker.holds(machine_.with_python(python.facts.version)) == false;
  });
  Strings left_out;
  Strings overrides;
  const auto attempt = [&](const std::vector<Line>& wanted, Strings options) {
    const ScratchFolder folder;
    append(options, {"--constraints", write_requirements(folder, "constraints.txt", file.constraints),
                     "--overrides", write_requirements(folder, "overrides.txt", overrides), "--excludes",
                     write_requirements(folder, "excludes.txt", left_out)});
    if (file.prereleases) options.emplace_back("--prerelease=allow");
    Strings texts;
    for (const Line& line : wanted) texts.push_back(line.requirement.text);
    return texts.empty() ? Packages() : compile(texts, file.indexes, python, options);
  };
  const auto leave_out = [&](const Line& line, const NotPublished& error) {
    left_out.push_back(line.requirement.name);
    if (dynamic_cast<const NoWheels*>(&error) != nullptr) {
      result.warnings.push_back(without_wheel(line.where + ": ", line.requirement.name));
    } else {
      result.unpublished.push_back(
          {line.requirement.constraint, {State::unavailable, reason_for(line, file.constraints, error)}});
    }
  };
  const auto is_unpublished = [&](const Line& line, const NotPublished& conflict) {
    try {
      if (contains(conflict.packages(), line.requirement.name)) attempt({line}, {"--no-deps"});
      return false;
    } catch (const NoWheels&) {
      return false;
    } catch (const NotPublished& missing) {
      leave_out(line, missing);
      return true;
    }
  };
  const AskUv ask = [&](const Strings& wanted, const Strings& options) {
    return ask_uv(wanted, file.indexes, python, options);
  };
  // Whether the packages that depend on a release allow it. An empty project stands in for it, so nothing is
  // built.
  const auto is_allowed = [&](const Package& source) {
    const ScratchFolder folder;
    write_file(folder / "pyproject.toml",
               fmt::format("[project]\nname = '{}'\nversion = '{}'\ndependencies = []\n", source.name,
                           source.version));
    Strings wanted{fmt::format("{} @ {}", source.name, Url::of_path((folder / "").string()).text())};
    for (const Package& wheel : result.wheels) {
      if (wheel.name != source.name)
        wanted.push_back(wheel.name + (wheel.direct ? " @ " + authorize(wheel.url, file.indexes).text()
                                                    : "==" + wheel.version));
    }
    try {
      ask(wanted, {"--overrides", write_requirements(folder, "overrides.txt", overrides), "--excludes",
                   write_requirements(folder, "excludes.txt", left_out)});
      return true;
    } catch (const NotPublished&) {
      return false;
    }
  };
  for (bool sifted = false;;) {
    // uv names one absent package at a time, and each would cost a whole resolution.
    if (left_out.size() > 1 && !std::exchange(sifted, true))
      drop_failing(lines, [&](const std::vector<Line>& some) { attempt(some, {"--no-deps"}); }, leave_out);
    try {
      result.wheels = attempt(lines, {});
      break;
    } catch (const NoWheels& source) {
      if (contains(left_out, source.package)) throw;
      left_out.push_back(source.package);
      const auto line =
          std::ranges::find(lines, source.package, [](const Line& one) { return one.requirement.name; });
      result.warnings.push_back(without_wheel(line == lines.end() ? "" : line->where + ": ", source.package));
      if (line != lines.end()) lines.erase(line);
    } catch (const NotPublished& conflict) {
      if (std::erase_if(lines, [&](const Line& line) { return is_unpublished(line, conflict); }) > 0)
        continue;
      if (!overrides.empty() || std::ranges::none_of(lines, is_pinned)) throw;
      for (const Line& line : lines) {
        if (is_pinned(line)) overrides.push_back(line.requirement.text);
      }
      result.warnings.push_back("an installer would refuse these pins, which are judged as they stand: " +
                                conflict.explanation());
    }
  }
  compare_hashes(lines, result);
  for (const Package& wheel : result.wheels) {
    if (const std::string where = wheel.direct ? "" : file.must_build(wheel.name); !where.empty())
      result.built[wheel.name] = where + " has it built from its source, which `matrix run` can try";
  }
  for (const Package& source : newer_sources(result.wheels, file, ask)) {
    if (is_allowed(source))
      result.built[source.name] = fmt::format(
          "an installer takes {}, which has only a source package for this machine", source.version);
  }
  return result;
}

}  // namespace matrix
