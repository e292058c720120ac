#include "analysis/search/name_history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "services/scan/python_folders.hpp"

namespace matrix {
namespace {

/// The day halfway between two uploads; empty if a date is missing.
std::string day_between(const Package& one, const Package& other) {
  const auto first = day_of(replace_all(one.uploaded, "-", ""));
  const auto last = day_of(replace_all(other.uploaded, "-", ""));
  if (!first || !last) return {};
  const std::chrono::year_month_day middle(*first + ((*last - *first) / 2));
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(middle.year()), static_cast<unsigned>(middle.month()),
                     static_cast<unsigned>(middle.day()));
}

}  // namespace

bool NameHistory::lacks_name(const Package& release) const {
  const std::size_t dot = fault_.name.rfind('.');
  const std::string statement =
      fault_.kind == ImportFault::Kind::missing_module
          ? fault_.name
          : fmt::format("from {} import {}", fault_.name.substr(0, dot), fault_.name.substr(dot + 1));
  PackageFacts facts;
  try {
    facts = services_.analyzer.wheels().python_outline(release);
  } catch (const BadBinary&) {
    return false;  // The search meets this fault itself if it needs the release.
  }
  // Nothing is known of this torch, so no old release fails on it before the name is reached.
  const PackageFacts torch{.metadata = {"torch"}, .python = {.files = python_files_in({}, {})}};
  const ImportEvidence followed = services_.analyzer.imports().follow(
      {.packages = {&torch}}, facts, {ImportAnalyzer::statement_of(statement)},
      services_.machine().with_python(python_));
  return std::ranges::any_of(followed.faults, [&](const ImportFault& one) {
    return one.reach == ImportFault::Reach::certain && (fault_.name + '.').starts_with(one.name + '.');
  });
}

std::optional<Package> NameHistory::newest_by(const std::string& requirement, const std::string& day) const {
  if (day.empty()) return std::nullopt;
  return resolver_.newest(requirement, {fmt::format("--exclude-newer={}T23:59:59Z", day)});
}

std::string NameHistory::requirement(const Package& user, const Package& provider) const {
  const std::string& name = provider.name;
  std::optional<Package> having = provider.uploaded.empty() ? std::nullopt : newest_by(name, user.uploaded);
  if (!having || !lacks_name(provider) || lacks_name(*having)) return {};
  if (version_less(provider.version, having->version)) return name + ">" + public_version(provider.version);
  for (Package lacking = provider;;) {
    const std::string between =
        fmt::format("{}>{},<{}", name, public_version(having->version), public_version(lacking.version));
    std::optional<Package> next = newest_by(between, day_between(*having, lacking));
    if (!next) next = resolver_.newest(between);
    if (!next) return name + "<" + public_version(lacking.version);
    (lacks_name(*next) ? lacking : *having) = std::move(*next);
  }
}

}  // namespace matrix
