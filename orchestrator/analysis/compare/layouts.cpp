#include "abi/layouts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/compare/differences.hpp"

namespace matrix {

Differences compare_layouts(const TorchBuild& first, const TorchBuild& later) {
  std::set<std::string> types;
  first.release().layouts.scan("", [&](const std::string& entry) {
    if (!later.release().layouts.has(symbol_key(entry))) types.insert(entry.substr(0, entry.find('\t')));
    return true;
  });
  GroupedDetails details;
  Strings certain;
  for (const std::string& type : types) {
    for (const LayoutChange& change : changes_of_type(type, true, first.release(), later.release())) {
      details.emplace_back(
          type, fmt::format("{} was {} and is {}", change.subject, change.built, change.here.value_or(0)));
      if (change.certain) append_once(certain, type);
    }
  }
  if (details.empty()) return {};
  std::string summary = fmt::format("It changes {} that an extension may have compiled in.",
                                    counted(details.size(), "layout value"));
  if (!certain.empty())
    summary +=
        fmt::format(" The changes of {} break every binary that relies on them.", join(certain, " and "));
  return {grouped_difference(CauseId::torch_layout, std::move(summary), std::move(details), true)};
}

}  // namespace matrix
