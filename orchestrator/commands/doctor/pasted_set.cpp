#include "commands/doctor/pasted_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/check/checker.hpp"
#include "analysis/check/whole_set.hpp"
#include "analysis/search/failed_cells.hpp"
#include "analysis/search/starting_set.hpp"
#include "diagnose/stated_versions.hpp"
#include "diagnose/wording.hpp"
#include "services/project_files/conda_names.hpp"
#include "services/project_files/pasted_file.hpp"
#include "services/trees/installed_set.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

constexpr const char* paste_name = "the text";

/// The plan is what the user came for, so it may cost more than one that follows a verdict unasked.
Budget paste_budget() { return {.requests = 80, .bytes = 1'500'000'000}; }

/// The listing of a tool, if the lines hold one with a torch. Throws BadInput for one of macOS.
std::optional<Listing> listing_in(const Strings& lines) {
  if (std::optional<Listing> collected = read_collect_env(lines, paste_name)) return collected;
  // A report has prose and tracebacks around its table.
  for (auto line = lines.begin(); line != lines.end();) {
    const auto is_row = [](const std::string& one) { return read_listed_package(one).has_value(); };
    const auto first = std::find_if(line, lines.end(), is_row);
    line = std::find_if_not(first, lines.end(), is_row);
    const auto is_torch = [](const std::string& one) {
      return starts_with_any(trim(one), {"torch ", "pytorch ", "pytorch="});
    };
    if (line - first < 2 || std::none_of(first, line, is_torch)) continue;
    const auto title = first - std::min<std::ptrdiff_t>(2, first - lines.begin());
    if (std::optional<Listing> listing = read_listing(Strings(title, line), paste_name)) return listing;
  }
  return std::nullopt;
}

void take_default_build(Listing& listing, const TorchDb& torches) {
  const auto torch = std::ranges::find(listing.packages, "torch", &ListedPackage::name);
  const PlatformName& platform = listing.machine.platform;
  if (torch == listing.packages.end() ||
      (!platform.empty() && platform != PlatformName{System::gnu_linux, "x86_64"}))
    return;
  const std::string variant = local_version(torch->version);
  const auto is_same_build = [&](const TorchSummary* summary) {
    return summary->source.empty() && summary->version == public_version(torch->version) &&
           variant == "cu" + replace_all(minor_version(summary->cuda), ".", "") &&
           std::ranges::any_of(summary->wheels,
                               [](const KnownWheel& wheel) { return contains(wheel.file, "x86_64"); });
  };
  if (std::ranges::none_of(torches.summaries(), is_same_build)) return;
  for (ListedPackage& row : listing.packages) {
    if (local_version(row.version) == variant) row.version = public_version(row.version);
  }
}

class PasteJudge {
 public:
  PasteJudge(const CheckServices& services, const PastedSet& set) : services_(services), set_(set) {}

  Findings judge() {
    try {
      check();
    } catch (const Interrupted&) {
      throw;
    } catch (const std::runtime_error& trouble) {
      check_interrupt();
      found_.not_judged = {fmt::format("the versions in the text: {}", trouble.what())};
      return std::move(found_);
    }
    mend();
    collect();
    return std::move(found_);
  }

 private:
  void check() {
    const CheckRequest request{.set_files = {paste_name}};
    SetFiles files{.name = paste_name, .form = form_of(set_.listing)};
    files.requirements.take(own_pip_settings());
    contents_ = contents_of(services_, files, request);
    plan_ = pair_set(services_, contents_, request);
    result_ = check_pairs(services_, plan_);
  }

  void mend() {
    std::vector<FailedPackage> failures =
        failed_wheels(plan_, result_.run, result_.evidence, contents_.indexes);
    if (!contents_.is_from_conda("torch") && fails_torch_itself()) return replace_torch();
    if (failures.empty()) return;
    BrokenSet broken = broken_set(plan_, contents_, std::move(failures));
    broken.budget = paste_budget();
    const Plan plan =
        find_plan(services_, services_.pythons.get(contents_.python), std::move(broken), {}, installer_, {});
    found_.install = plan.requirements;
    found_.command = plan.command;
  }

  /// Whether torch does not suit the machine, or the packages that it runs on.
  bool fails_torch_itself() const {
    const std::optional<Cause>& cause = result_.run.cells.front().cause;
    return cause && (traits_of(cause->id).about_gpu || cause->id == CauseId::numpy_abi);
  }

  void replace_torch() {
    IndexClient client(services_, services_.pythons.get(contents_.python));
    try {
      Request request{.indexes = contents_.indexes, .tolerated = Severity::mild};
      Packages kept = contents_.packages();
      // The rest of a long listing moves only where one of these requires it.
      std::erase_if(kept, [&](const Package& one) {
        const auto is_row = [&](const CheckInput& row) {
          return required_name(row.name) == one.name && !row.obstacle;
        };
        return one.name != "numpy" && std::ranges::none_of(plan_.extensions, is_row);
      });
      start_from(kept, client, request);
      Budget budget = paste_budget();
      if (const std::optional<Solution> solution =
              search_indexes(services_, client, request, budget).solution)
        apply(*solution);
    } catch (const Interrupted&) {
      throw;
    } catch (const std::runtime_error& trouble) {
      check_interrupt();
      services_.listener(Event::note(fmt::format("note: no other torch was looked for: {}", trouble.what())));
    }
    for (const std::string& gap : client.unreachable())
      services_.listener(Event::note("note: in the search for a fix, " + gap));
  }

  void apply(const Solution& solution) {
    if (solution.changes.empty()) return;
    const std::vector<Install> installs = installs_of(solution, services_.machine().stated);
    const bool keeps_torch = solution.torch() == plan_.torches.front().name;
    for (Cell& cell : result_.run.cells) {
      if (cell.cause)
        set_fix(*cell.cause,
                fmt::format("{} torch {}, with the releases that fit it", keeps_torch ? "Keep" : "Go to",
                            solution.torch()),
                installs, installer_);
    }
    found_.install = solution.install;
    found_.command = installer_.command_for_all(installs);
  }

  void collect() {
    found_.machine = services_.machine().described();
    for (Cell& cell : result_.run.cells) {
      if (cell.cause) {
        if (const std::string label = replace_all(cell.extension, "==", " ");
            !cell.cause->summary.starts_with(label))
          cell.cause->summary = fmt::format("{}: {}", label, cell.cause->summary);
        if (found_.command.empty()) found_.command = cell.cause->command;
        found_.findings.push_back(std::move(*cell.cause));
      }
      if (cell.state == State::pass || cell.state == State::links || cell.state == State::fail) {
        found_.examined.push_back(
            fmt::format("{}, as the text gives it, on Python {}", cell.extension, cell.python));
      } else if (set_.is_listing || contains(cell.extension, "torch")) {
        found_.not_judged.push_back(fmt::format("{}: {}", cell.extension, cell.detail));
      }
      std::ranges::move(cell.warnings, std::back_inserter(found_.warnings));
    }
  }

  const CheckServices& services_;
  const PastedSet& set_;
  const Installer installer_ = installer_on_path(services_.tools);
  SetContents contents_;
  CheckPlan plan_;
  CheckResult result_;
  Findings found_;
};

}  // namespace

std::string PastedSet::version_of(const std::string& name) const {
  const auto row = std::ranges::find(
      listing.packages, name, [](const ListedPackage& one) { return distribution_of_conda(one.name); });
  return row == listing.packages.end() ? "" : row->version;
}

bool PastedSet::can_be_judged() const {
  return !version_of("torch").empty() &&
         (listing.packages.size() > 1 || !listing.machine.gpus.empty() || !listing.machine.driver.empty());
}

PastedSet pasted_set(const std::string& text, const TorchDb& torches) {
  StatedVersions stated = stated_versions(text);
  PastedSet set{.is_macos = stated.is_macos};
  try {
    // A report may have its listing inside a code fence or outside of one.
    std::optional<Listing> listing = listing_in(unwrapped_lines(replace_all(text, "```", "")));
    set.is_listing = listing.has_value();
    if (listing) set.listing = std::move(*listing);
  } catch (const BadInput&) {
    set.is_macos = true;
  }
  Listing& listing = set.listing;
  if (!set.is_listing) {
    listing.is_partial = true;
    for (const auto& [name, version] : stated.packages) {
      // A wheel with its torch in its version comes from its project's own page.
      if (torch_in_local_version(version).empty())
        listing.packages.push_back({.name = name, .version = version, .where = paste_name});
    }
  }
  if (listing.python.empty()) listing.python = stated.python;
  listing.machine = with_defaults(with_defaults({}, listing.machine), stated.machine);
  take_default_build(listing, torches);
  return set;
}

Findings judge_pasted_set(const CheckServices& services, const PastedSet& set) {
  return PasteJudge(services, set).judge();
}

}  // namespace matrix
