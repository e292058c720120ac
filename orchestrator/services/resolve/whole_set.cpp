// The part of the Resolver that takes a requirements file.

#include <fmt/format.h>

#include <algorithm>

#include "services/resolve/resolver.hpp"

namespace matrix {
namespace {

using Line = RequirementsFile::Line;

bool is_pinned(const Line& line) {
  return !line.requirement.specifier.pinned().empty() || !line.requirement.url.empty();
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
  const auto is_unpublished = [&](const Line& line, const NotPublished& conflict) {
    try {
      if (contains(conflict.packages(), line.requirement.name)) attempt({line}, {"--no-deps"});
      return false;
    } catch (const NoWheels&) {
      return false;
    } catch (const NotPublished& missing) {
      result.unpublished.push_back({line.requirement.constraint,
                                    {State::unavailable, fmt::format("{}: {}", line.where, missing.what())}});
      left_out.push_back(line.requirement.name);
      return true;
    }
  };
  for (;;) {
    try {
      result.wheels = attempt(lines, {});
      compare_hashes(lines, result);
      return result;
    } catch (const NoWheels& source) {
      if (contains(left_out, source.package)) throw;
      left_out.push_back(source.package);
      const auto line =
          std::ranges::find(lines, source.package, [](const Line& one) { return one.requirement.name; });
      result.warnings.push_back(fmt::format("{}{} has no wheel for this machine, and is not judged",
                                            line == lines.end() ? "" : line->where + ": ", source.package));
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
}

}  // namespace matrix
