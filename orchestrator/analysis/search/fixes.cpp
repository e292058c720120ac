#include "analysis/search/fixes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <ranges>
#include <utility>

#include "abi/built_for.hpp"
#include "diagnose/situation.hpp"
#include "diagnose/wording.hpp"
#include "engine/workers.hpp"
#include "fixes/torch_needs.hpp"
#include "system/signals/signals.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

/// The first failure of each package is always searched. A search may read several wheels, so the further
/// failures of a package are searched only while there have been fewer searches than this.
constexpr std::size_t search_limit = 12;
constexpr int searches_at_once = 4;
constexpr std::uint64_t fix_requests = 40;
constexpr std::uint64_t fix_bytes = 250'000'000;

/// What the indexes said about one failure.
struct FixSearch {
  bool answered = false;  ///< There is a fix, or it is known that the indexes have none.
  std::optional<Fix> fix;
  std::string why_none;  ///< Without a fix, the sentence that says that no release works.
  bool over_budget = false;
};

/// What the searches for the fixes of one command share. Many cells of a grid ask the same.
struct SharedSearches {
  Memo<std::string, std::unique_ptr<IndexClient>> clients;
  Memo<Strings, Resolution> resolutions;
  std::mutex mutex;
  std::set<std::string> notes;
};

/// Searches the indexes for the smallest change that mends one failure.
class FixFinder {
 public:
  FixFinder(const CheckServices& services, const Interpreter& python, SharedSearches& shared,
            const FailedPackage& failed)
      : services_(services),
        client_(*shared.clients.get(failed.python,
                                    [&] { return std::make_unique<IndexClient>(services, python); })),
        shared_(shared),
        failed_(failed) {}

  FixSearch find() {
    try {
      return find_within_budget();
    } catch (const OverBudget&) {
      return {.answered = true, .over_budget = true};
    } catch (const InfrastructureError&) {
      // This names the index, if the trouble was that it does not answer.
      if (client_.reachable(failed_.indexes, name_, true) && client_.unreachable().empty()) throw;
      return {};
    }
  }

 private:
  FixSearch find_within_budget() {
    Indexes wanted = failed_.indexes;
    if (const std::string variant = variant_of(torch_);
        !variant.empty() && !failed_.torch_stays && wanted.urls.empty())
      wanted.urls = client_.resolver().places_for({}, variant, contains(torch_, ".dev")).front().urls;
    const std::optional<Indexes> indexes = client_.reachable(wanted, name_);
    if (!indexes) return {};
    // A package of the same name, but without this version, may be somebody else's.
    if (!client_.newest(fmt::format("{}=={}", name_, public_version(evidence_.version)), *indexes))
      return {client_.unreachable().empty()};

    Request request{
        .packages = {Requirement::lenient(name_)}, .indexes = *indexes, .installed_torch = failed_.torch};
    request.installed_torch->name = torch_;
    // A set without the package that lacks the name is no fix, even where nothing declares that package.
    if (cause_.between && cause_.between->provider != "torch" && cause_.between->provider != name_)
      request.packages.push_back(Requirement::lenient(cause_.between->provider));
    if (const std::optional<Solution> found = search(request)) return {true, keeping_torch(*found)};
    request.installed_torch.reset();
    for (const std::string& requested : failed_.torch_stays ? Strings() : Strings{pin_, name_}) {
      request.packages.front() = Requirement::lenient(requested);
      if (const std::optional<Solution> found = search(request))
        return {true, changing_torch(*found, requested == pin_ ? "the torch that fits it"
                                                               : "the newest that go together")};
    }
    if (!is_complete()) return {};
    if (failed_.torch_stays) return {.answered = true, .why_none = no_release()};
    return {.answered = true,
            .why_none = fmt::format("{}, or with any other on Python {}", no_release(), failed_.python)};
  }

  bool is_complete() const { return client_.unreachable().empty() && read_all_; }

  std::string no_release() const {
    return fmt::format("No release of {}{} works with torch {}", name_,
                       is_complete() ? "" : " that could be read", torch_);
  }

  std::optional<Solution> search(Request request) {
    expect_of_fix(cause_, evidence_, request);
    Strings question = request.indexes.arguments();
    append(question, {failed_.python, request.packages.front().text, request.packages.back().text,
                      to_string(request.refused_warning)});
    if (request.installed_torch)
      append(question, {torch_, failed_.torch.name, failed_.torch.path, failed_.torch.runtime});
    for (const ReleaseFault& fault : request.known) append(question, {fault.version, fault.requirement});
    const Resolution& resolution = shared_.resolutions.get(question, [&] {
      Budget budget = fix_budget();
      if (request.packages.front().text == pin_) budget.paid.insert(pin_);
      return search_indexes(services_, client_, request, budget);
    });
    const std::scoped_lock lock(shared_.mutex);
    shared_.notes.insert(resolution.unread.begin(), resolution.unread.end());
    read_all_ = read_all_ && resolution.unread.empty();
    // Only a build could show that a source package is a fix.
    if (resolution.solution &&
        std::ranges::any_of(resolution.solution->sources, &SourcePackage::may_extend_torch))
      throw OverBudget();
    return resolution.solution;
  }

  Fix keeping_torch(const Solution& found) const {
    Fix fix{fmt::format("Keep torch {}, and install the release that fits it", torch_),
            {found.install, options_of(found.indexes)}};
    if (contains(found.install, pin_) && cause_.between) {
      fix.advice = fmt::format("Keep torch {}, and install the releases that go together", torch_);
    } else if (contains(found.install, pin_)) {
      // The files at hand are not those that were published under this version.
      fix.advice = "Install the published wheel of this version, which fits";
      fix.install.reinstall = fix.install.no_deps = true;
    }
    return fix;
  }

  Fix changing_torch(const Solution& found, std::string_view what) const {
    Fix fix{fmt::format("{}. Install {}", no_release(), what), {found.install, options_of(found.indexes)}};
    // An installed NumPy stays though the new set does not ask for it, so it must suit the new torch too.
    for (const std::string& text : needs_of_torch(found.torch()).to_run) {
      const Requirement limit = Requirement::lenient(text);
      const std::string installed = limit.name == "numpy" ? evidence_.torch.numpy : "";
      if (!installed.empty() && !limit.specifier.admits(installed) &&
          std::ranges::count(found.install, limit.name, required_name) == 0)
        fix.install.requirements.push_back(text);
    }
    return fix;
  }

  const CheckServices& services_;
  IndexClient& client_;
  SharedSearches& shared_;
  const FailedPackage& failed_;
  const Cause& cause_ = *failed_.cause;
  const Evidence& evidence_ = *failed_.evidence;
  const std::string name_ = normal_name(evidence_.package);
  const std::string pin_ = name_ + "==" + evidence_.version;
  const std::string torch_ = evidence_.torch.version;
  bool read_all_ = true;
};

/// The failures for which the indexes are asked. The choice depends on nothing but their order.
std::set<const FailedPackage*> choose_searches(const CheckServices& services,
                                               const std::vector<const FailedPackage*>& failures) {
  std::set<const FailedPackage*> chosen;
  std::set<std::string> packages;
  std::vector<const FailedPackage*> further;
  for (const FailedPackage* failure : failures) {
    if (!may_search(services, *failure)) continue;
    if (packages.insert(normal_name(failure->evidence->package)).second) {
      chosen.insert(failure);
    } else {
      further.push_back(failure);
    }
  }
  const std::size_t room = std::min(further.size(), search_limit - std::min(search_limit, chosen.size()));
  chosen.insert(further.begin(), further.begin() + static_cast<std::ptrdiff_t>(room));
  if (room < further.size()) {
    services.listener(Event::note(
        fmt::format("note: no other release was looked for in {}; `matrix check` of one pair does that",
                    counted(further.size() - room, "more failing cell"))));
  }
  return chosen;
}

}  // namespace

bool is_matter_of_release(const Cause& cause, const Evidence& evidence) {
  if (!traits_of(cause.id).cured_by_release || evidence.package.empty() || evidence.package == "torch" ||
      !evidence.torch.failure.empty() || !Version::parse(evidence.version) ||
      !Version::parse(evidence.torch.version))
    return false;
  if (cause.id == CauseId::missing_library)
    return !std::ranges::all_of(Situation(evidence).blocking, [](const BinaryLinkage* one) {
      return one->missing_libraries.empty() || lacks_outside_library(*one);
    });
  return cause.id != CauseId::cuda_libraries || evidence.clashes.empty();
}

std::optional<Fix> fix_from_database(const CheckServices& services, const FailedPackage& failed) {
  const Evidence& evidence = *failed.evidence;
  if (failed.torch_stays || !evidence.machine.gpus.empty() || !evidence.machine.driver.empty() ||
      !traits_of(failed.cause->id).cured_by_torch)
    return std::nullopt;
  const Linkage& linkage = evidence.linkage;
  const auto shows_its_torch = [](const BinaryLinkage& binary) { return !binary.built_for.empty(); };
  if (std::ranges::none_of(linkage.binaries, shows_its_torch) ||
      (failed.cause->id != CauseId::torch_layout && linkage.fitting_builds.empty()))
    return std::nullopt;
  const VersionRanges suitable = suitable_torches(linkage);
  for (const TorchSummary* summary : services.analyzer.torches().summaries() | std::views::reverse) {
    const auto fits = [&](const BinaryLinkage& binary) {
      const std::string& cuda = binary.traits.cuda;
      return !shows_its_torch(binary) || (binary.built_for.has(summary->version) &&
                                          (cuda.empty() || summary->cuda.starts_with(cuda + '.')));
    };
    if (!summary->source.empty() ||
        minor_version(summary->version) == minor_version(evidence.torch.version) ||
        !suitable.has(summary->version) || !allows_torch(evidence.declared_torch, summary->version) ||
        !std::ranges::all_of(linkage.binaries, fits) ||
        !TorchDb::wheel_for(*summary, services.machine().with_python(failed.python)))
      continue;
    return Fix{
        fmt::format(
            "Install a torch that its binaries fit{} (`matrix find {} torch=={}` looks "
            "for a release that fits this one)",
            failed.other_extensions.empty() ? "" : ", though " + listed(failed.other_extensions) + " may not",
            normal_name(evidence.package), evidence.torch.version),
        install_of_torch("==" + summary->version)};
  }
  return std::nullopt;
}

void apply_fix(const FailedPackage& failure, const std::string& advice, const std::vector<Install>& installs,
               const Installer& installer) {
  set_fix(*failure.cause, advice, installs, installer);
  for (Cause& other : failure.other_causes) {
    if (is_matter_of_release(other, *failure.evidence))
      set_fix(other, "The same change mends this", installs, installer);
  }
}

bool may_search(const CheckServices& services, const FailedPackage& failure) {
  return lookup(services.tools.own, "MATRIX_NO_SEARCH").empty() && failure.searched &&
         failure.python.starts_with("3.");
}

Budget fix_budget() { return {.requests = fix_requests, .bytes = fix_bytes}; }

void expect_of_fix(const Cause& cause, const Evidence& evidence, Request& request) {
  request.tolerated = Severity::mild;
  request.prefers_own_torch = true;
  request.gives_reasons = false;
  // Without probes, these two faults are only warnings.
  if (cause.id == CauseId::pybind11_abi || cause.id == CauseId::borrowed_symbol)
    request.refused_warning = cause.id;
  // The files do not always show what the package's own code refuses.
  if (cause.id == CauseId::version_guard && !cause.between)
    request.known.push_back(
        {normal_name(evidence.package), evidence.version, "torch!=" + evidence.torch.version});
}

void refer_to_find(Cause& cause, Strings words, const std::string& python, const MachineSpec& machine,
                   const Indexes& indexes) {
  words.insert(words.begin(), {"matrix", "find"});
  append(words, {"--python", python});
  const auto add = [&](const char* what, const std::string& value) {
    if (!value.empty() && !contains(machine.detected, what)) append(words, {std::string("--") + what, value});
  };
  add("platform", machine.platform.empty() ? "" : machine.platform.text());
  add("glibc", machine.glibc);
  add("glibcxx", machine.glibcxx);
  for (const Gpu& gpu : machine.gpus) add("gpu", gpu.architecture);
  add("driver", machine.driver);
  for (const std::string& url : indexes.urls) add("index", Url(url).anonymous());
  for (const std::string& url : indexes.find_links) add("find-links", Url(url).anonymous());
  cause.install.clear();
  cause.command = shell_command(words);
  cause.fix = "Finding the releases that fit takes a longer search: " + cause.command;
}

void show_without_fixes(const std::vector<Cause*>& causes, const std::function<void()>& show) {
  if (!show || causes.empty()) return;
  Strings fixes;
  for (Cause* cause : causes) fixes.push_back(std::exchange(cause->fix, {}));
  show();
  for (std::size_t i = 0; i < causes.size(); ++i) causes[i]->fix = std::move(fixes[i]);
}

void find_fixes(const CheckServices& services, const std::vector<FailedPackage>& cases,
                const Installer& installer, const std::function<void()>& show_verdict) {
  std::vector<const FailedPackage*> chosen;
  for (const FailedPackage& failed : cases) {
    if (is_matter_of_release(*failed.cause, *failed.evidence)) chosen.push_back(&failed);
  }
  const std::set<const FailedPackage*> searched = choose_searches(services, chosen);
  std::vector<Cause*> open;
  for (const FailedPackage* failed : searched.empty() ? decltype(chosen)() : chosen)
    open.push_back(failed->cause);
  show_without_fixes(open, show_verdict);
  if (!searched.empty())
    services.listener(
        Event::note(fmt::format("looking for releases that mend {}; MATRIX_NO_SEARCH=1 skips this",
                                counted(searched.size(), "failure"))));

  SharedSearches shared;
  std::vector<FixSearch> results(chosen.size());
  for_each_index(chosen.size(), searches_at_once, [&](std::size_t i) {
    const FailedPackage& failed = *chosen[i];
    if (!searched.contains(&failed)) return;
    try {
      results[i] = FixFinder(services, services.pythons.get(failed.python), shared, failed).find();
      const Strings unreachable = shared.clients.get(failed.python, [] { return nullptr; })->unreachable();
      const std::scoped_lock lock(shared.mutex);
      shared.notes.insert(unreachable.begin(), unreachable.end());
    } catch (const Interrupted&) {
      throw;
    } catch (const std::exception& trouble) {
      // The verdict is finished, and nothing that goes wrong in the search for its fix may take it away.
      services.listener(Event::note(fmt::format("note: no other release of {} was looked for: {}",
                                                failed.evidence->package, trouble.what())));
    }
  });
  for (const std::string& note : shared.notes)
    services.listener(Event::note("note: in the search for a fix, " + note));
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const FailedPackage& failed = *chosen[i];
    FixSearch& result = results[i];
    if (!result.answered) result.fix = fix_from_database(services, failed);
    if (result.fix) apply_fix(failed, result.fix->advice, {result.fix->install}, installer);
    if (!result.why_none.empty()) add_to_fix(*failed.cause, result.why_none);
    if (result.over_budget) {
      refer_to_find(*failed.cause,
                    {normal_name(failed.evidence->package), "torch==" + failed.evidence->torch.version},
                    failed.python, services.machine().stated, failed.indexes);
    }
  }
}

}  // namespace matrix
