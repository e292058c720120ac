#include "commands/export/promises.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "abi/library_names.hpp"
#include "commands/export/package_index.hpp"
#include "diagnose/wording.hpp"
#include "packages/wheel_name.hpp"
#include "services/scan/wheel_reader.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

/// Among the run's torches and the known releases, those that it allows and whose minor version it did not
/// pass on.
std::string untested_torches(const TorchDb& torches, const ExportedBuild& build, const Specifier& declared,
                             const RunInfo& run) {
  Strings all;
  Strings passed;
  for (const ColumnInfo& column : run.columns) {
    if (!column.version.empty()) append_once(all, column.version);
    if (contains(build.passed, column.name)) passed.push_back(minor_version(column.version));
  }
  for (const TorchSummary* summary : torches.summaries()) append_once(all, public_version(summary->version));
  std::ranges::sort(all, version_less);
  Strings untested;
  std::ranges::copy_if(all, std::back_inserter(untested), [&](const std::string& version) {
    return declared.admits(version) &&
           (!contains(passed, minor_version(version)) || contains(build.failed, version));
  });
  return VersionRanges::among(untested, all).text();
}

/// "2.17" of manylinux2014_x86_64; empty for a tag that promises none.
std::string glibc_of(const std::string& tag) {
  const Strings parts = split(tag, '_');
  if (parts.front() == "manylinux" && parts.size() > 3) return parts[1] + '.' + parts[2];
  return lookup({{"manylinux1", "2.5"}, {"manylinux2010", "2.12"}, {"manylinux2014", "2.17"}}, parts.front());
}

/// The newest libstdc++ that the systems of a manylinux tag are sure to have.
std::string glibcxx_of(const std::string& glibc) {
  for (const auto& [until, glibcxx] : {std::pair("2.17", "3.4.19"),
                                       {"2.28", "3.4.25"},
                                       {"2.31", "3.4.28"},
                                       {"2.34", "3.4.29"},
                                       {"2.36", "3.4.30"}}) {
    if (!version_less(until, glibc)) return glibcxx;
  }
  return {};
}

Strings broken_by_binaries(const WheelTag& tag, const PackageFacts& wheel) {
  std::string glibc;
  for (const std::string& platform : tag.platforms) {
    if (glibc.empty() || version_less(glibc_of(platform), glibc)) glibc = glibc_of(platform);
  }
  Strings faults;
  for (const auto& [path, file] : wheel.files) {
    const BinaryTraits& traits = file.library.traits;
    const auto beyond = [](const std::string& promised, const std::string& needed) {
      return !promised.empty() && !needed.empty() && version_less(promised, needed);
    };
    if (tag.platforms.front() == "any")
      faults.push_back(fmt::format("{} is for {} alone", path, traits.machine));
    if (tag.abi == "abi3" && contains(file_name(path), ".cpython-"))
      faults.push_back(path + " is for one Python");
    if (beyond(glibc, traits.glibc)) faults.push_back(fmt::format("{} needs glibc {}", path, traits.glibc));
    if (glibc.empty()) continue;
    if (beyond(glibcxx_of(glibc), traits.glibcxx))
      faults.push_back(fmt::format("{} needs GLIBCXX_{}", path, traits.glibcxx));
    for (const std::string& name : file.library.object.needed) {
      const bool is_bundled =
          std::ranges::any_of(wheel.files, [&](const auto& other) { return file_name(other.first) == name; });
      if (!is_bundled && !is_system_library(name) && !is_expected_library(name) && !is_driver_library(name) &&
          name != "libz.so.1")
        faults.push_back(fmt::format("{} needs {}, which is not in the wheel", path, name));
    }
  }
  return faults;
}

}  // namespace

Strings broken_promises(const Toolbox& tools, const fs::path& top, const std::vector<ExportedBuild>& builds,
                        const RunInfo& run) {
  const TorchDb torches = TorchDb::shipped_and_own();
  const WheelReader reader(tools.cache, tools.network, [](const Event&) {});
  Strings warnings;
  for (const ExportedBuild& build : builds) {
    const ExportedFile* file = wheel_of(build);
    if (file == nullptr) {
      append_once(warnings, build.row + " is no wheel, so no index has it");
      continue;
    }
    const PackageFacts wheel =
        reader.extension({.url = Url::of_path(fs::absolute(top / file->path).string())});
    const std::string declared = wheel.metadata.declared_torch({});
    const std::string untested =
        untested_torches(torches, build, Specifier::parse(declared).value_or(Specifier()), run);
    if (!untested.empty()) {
      append_once(
          warnings,
          fmt::format("{} declares {}, and passed only on {}: an installer would also put it beside {}",
                      build.row, declared.empty() ? "no range of torch" : "torch" + declared,
                      listed(build.passed), untested));
    }
    const WheelTag tag = WheelName::parse(file_name(file->path)).value_or(WheelName()).tag;
    if (const Strings faults = broken_by_binaries(tag, wheel); !faults.empty())
      append_once(warnings, fmt::format("{}: the tag of {} promises more than it keeps: {}", build.row,
                                        file_name(file->path), listed(faults, 2)));
  }
  return warnings;
}

}  // namespace matrix
