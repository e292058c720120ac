// The part of the Resolver that a search over releases asks.

#include <fmt/format.h>

#include "services/project_files/pylock.hpp"
#include "services/resolve/resolver.hpp"

namespace matrix {
namespace {

LockQuery question(LockQuery::Kind kind, Strings wanted, const Indexes& indexes, const Interpreter& python) {
  return {kind, std::move(wanted), "a search on Python " + python.wanted, indexes.arguments()};
}

}  // namespace

std::optional<Package> Resolver::newest_release(const std::string& requirement, const Indexes& indexes,
                                                const Interpreter& python, const std::string& prereleases) {
  Strings options{"--no-deps"};
  if (!prereleases.empty()) options.push_back("--prerelease=" + prereleases);
  const auto ask = [&]() -> Pin {
    try {
      if (!indexes.may_lack_hashes() || !Requirement::lenient(requirement).url.empty())
        return {compile({requirement}, indexes, python, options)};
      const Requirement pin =
          Requirement::lenient(first_line(ask_uv({requirement}, indexes, python, options)));
      return pin.name.empty() ? Pin() : Pin{{{pin.name, pin.specifier.pinned()}}};
    } catch (const NotPublished&) {
      return {};
    }
  };
  const Packages& found =
      pins_
          .get(question(LockQuery::Kind::newest, {requirement, prereleases}, indexes, python),
               memory(indexes, python.identity), ask)
          .packages;
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::optional<Package> Resolver::newest_source(const std::string& requirement, const Indexes& indexes,
                                               const Interpreter& python) const {
  if (!Requirement::lenient(requirement).url.empty()) return std::nullopt;
  try {
    std::optional<Package> source = read_source(
        ask_uv({requirement}, indexes, python, {"--no-deps", "--no-binary=:all:", "--format=pylock.toml"}));
    if (source) stamp(*source, indexes);
    return source;
  } catch (const NotPublished&) {
    return std::nullopt;
  }
}

const Packages& Resolver::solve(const Strings& requirements, const Strings& constraints,
                                const Strings& left_out, const Indexes& indexes, const Interpreter& python,
                                bool with_dependencies) {
  Strings wanted = requirements;
  wanted.push_back(
      fmt::format("within {} less {} {}", join(constraints, " "), join(left_out, " "), with_dependencies));
  if (indexes.prereleases) wanted.emplace_back("with pre-releases");
  const auto ask = [&] {
    const ScratchFolder folder;
    Strings options{"--constraints", write_requirements(folder, "constraints.txt", constraints), "--excludes",
                    write_requirements(folder, "excludes.txt", left_out)};
    if (!with_dependencies) options.emplace_back("--no-deps");
    if (indexes.prereleases) options.emplace_back("--prerelease=allow");
    return Pin{compile(requirements, indexes, python, options)};
  };
  return pins_
      .get(question(LockQuery::Kind::closure, wanted, indexes, python), memory(indexes, python.identity), ask)
      .packages;
}

}  // namespace matrix
