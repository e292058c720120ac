#include "torchdb/database.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "abi/built_for.hpp"
#include "packages/wheel_name.hpp"
#include "text/embedded.hpp"

namespace matrix {

const EmbeddedFiles& shipped_torches();

namespace {

constexpr std::string_view extension = ".torch";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

fs::path TorchDb::user_folder() {
  if (const std::string named = variable("MATRIX_TORCHDB"); !named.empty()) return fs::absolute(named);
  const std::string data = variable("XDG_DATA_HOME");
  return fs::path(data.empty() ? variable("HOME") + "/.local/share" : data) / "matrix/torchdb";
}

TorchDb::TorchDb(const fs::path& folder, bool with_shipped) : folder_(folder) {
  if (with_shipped) {
    for (const auto& [name, bytes] : shipped_torches()) take(std::string(name), bytes, true);
  }
  std::error_code absent;
  std::vector<fs::path> paths(fs::directory_iterator(folder, absent), {});
  std::ranges::sort(paths);
  for (const fs::path& path : paths) {
    if (path.extension() == extension) take(path, files_.emplace_back(read_file(path)), false);
  }
  std::ranges::stable_sort(summaries_, version_less, &TorchSummary::version);
}

void TorchDb::take(const std::string& name, std::string_view bytes, bool shipped) {
  if (RecordChain::is_first(name, bytes) || chains_.empty() || (!shipped && files_.size() == 1))
    chains_.emplace_back();
  RecordChain& chain = chains_.back();
  chain.append(name, bytes, shipped);
  summaries_.push_back(&chain.summary(chain.size() - 1));
  places_[summaries_.back()] = {&chain, chain.size() - 1};
}

bool TorchDb::has_commit(const std::string& commit) const {
  return std::ranges::count(summaries_, commit, &TorchSummary::commit) > 0;
}

TorchRecord TorchDb::record(const TorchSummary& summary) const {
  const auto& [chain, place] = places_.at(&summary);
  return chain->record(place);
}

TorchReleases TorchDb::releases(const std::string& cpu) const {
  TorchReleases found;
  for (const TorchSummary* summary : summaries_) {
    const auto& [chain, place] = places_.at(summary);
    if (summary->cpu == cpu) found.push_back(&chain->release(place));
  }
  return found;
}

VersionRanges TorchDb::releases_exporting(const std::string& symbol, const std::string& cpu) const {
  for (const std::string& one : Strings{cpu, "x86_64", "aarch64"}) {
    const TorchReleases all = releases(one);
    const TorchReleases some = releases_with({Import(symbol, "", false)}, all);
    if (!some.empty()) return VersionRanges::among(versions_of(some), versions_of(all));
  }
  return {};
}

std::optional<RecordedNames> TorchDb::names_for(const TorchSummary& torch) const {
  // conda-forge's builds of a release name no commit, and some wheels for aarch64 have one of their own.
  const bool is_release =
      torch.commit == "Unknown" || std::ranges::any_of(summaries_, [&](const TorchSummary* one) {
        return one->source.empty() && one->commit == torch.commit;
      });
  std::optional<RecordedNames> best;
  int best_rank = 0;
  for (const TorchSummary* summary : summaries_) {
    const auto& [chain, place] = places_.at(summary);
    if (!chain->has_names(place) || public_version(summary->version) != public_version(torch.version))
      continue;
    // A user's own record may be of any tree.
    if (summary->commit != torch.commit && !(is_release && summary->source.empty())) continue;
    const RecordedNames names{summary, &chain->names(), place};
    const imports::ModuleNames* top = names.find("torch");
    const int rank = top == nullptr ? 0
                                    : 1 + (top->imported ? 2 : 0) +
                                          (summary->cpu == torch.cpu && summary->cuda == torch.cuda ? 1 : 0);
    if (rank > best_rank) std::tie(best, best_rank) = std::pair(names, rank);
  }
  return best;
}

VersionRanges TorchDb::releases_having(const std::string& name) const {
  const std::size_t dot = std::min(name.rfind('.'), name.size() - 1);
  Strings all;
  Strings some;
  for (const TorchSummary* summary : summaries_) {
    const auto& [chain, place] = places_.at(summary);
    if (!chain->has_names(place)) continue;
    const imports::ModuleNames* module = chain->names().find(place, name.substr(0, dot));
    append_once(all, public_version(summary->version));
    if (chain->names().find(place, name) != nullptr ||
        (module != nullptr && module->names.contains(name.substr(dot + 1))))
      append_once(some, public_version(summary->version));
  }
  return VersionRanges::among(some, all);
}

bool TorchDb::has_wheel(const std::string& sha256) const {
  return !sha256.empty() && std::ranges::any_of(summaries_, [&](const TorchSummary* summary) {
    return std::ranges::count(summary->wheels, sha256, &KnownWheel::sha256) > 0;
  });
}

std::optional<PackageFacts> TorchDb::facts_of(const std::string& sha256) const {
  for (const TorchSummary* summary : summaries_) {
    const auto wheel = std::ranges::find(summary->wheels, sha256, &KnownWheel::sha256);
    if (wheel == summary->wheels.end()) continue;
    PackageFacts facts =
        std::move(record(*summary).wheels[static_cast<std::size_t>(wheel - summary->wheels.begin())]);
    for (const std::string& text : summary->requirements)
      facts.metadata.requirements.push_back(Requirement::lenient(text));
    if (const auto core = facts.files.find("torch/lib/libc10.so"); core != facts.files.end())
      core->second.library.traits.compiler = summary->compiler;
    const auto python = facts.files.find("torch/lib/libtorch_python.so");
    if (python != facts.files.end() && !summary->device_code.empty())
      python->second.library.object.device_code.bundles = {{summary->device_code, 1}};
    return facts;
  }
  return std::nullopt;
}

std::optional<Package> TorchDb::wheel_for(const TorchSummary& summary, const Platform& platform) {
  if (summary.cpu != platform.cpu || platform.system != System::gnu_linux) return std::nullopt;
  for (const KnownWheel& wheel : summary.wheels) {
    const std::optional<WheelName> name = WheelName::parse(wheel.file);
    if (!name || (name->tag.fits_python(platform.python) && name->tag.fits_machine(platform)))
      return Package{"torch", summary.version, Url(wheel.file), wheel.sha256};
  }
  return std::nullopt;
}

fs::path TorchDb::add(const TorchRecord& record, bool chained) && {
  if (!chained || chains_.empty()) chains_.emplace_back();
  const std::string bytes = std::move(chains_.back()).pack_next(record);
  const std::string stem = percent_encoded(record.summary.version + '-' + record.summary.cpu, "._+-");
  // A chain is in the order of its files' names.
  const fs::path path =
      folder_ / (chained ? fmt::format("{:04}-{}{}", files_.size() + 1, stem, extension)
                         : fmt::format("own-{}-{:016x}{}", stem, symbol_key(bytes), extension));
  write_file(path, bytes);
  return path;
}

}  // namespace matrix
