#include "analysis/search/fixes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "abi/built_for.hpp"
#include "diagnose/situation.hpp"
#include "diagnose/wording.hpp"
#include "fixes/fix.hpp"
#include "fixes/torch_needs.hpp"
#include "system/signals/signals.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

/// The first failure of each package is always searched. A search may read several wheels, so the further
/// failures of a package are searched only while there have been fewer searches than this.
constexpr std::size_t search_limit = 12;

/// Whether another release could be the cure.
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

/// The newest recorded torch that suits the binaries and that the package allows.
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

/// What the indexes said about one failure.
struct FixSearch {
  bool answered = false;  ///< There is a fix, or it is known that the indexes have none.
  std::optional<Fix> fix;
  std::string why_none;  ///< Without a fix, the sentence that says that no release works.
};

/// Searches the indexes for the smallest change that mends one failure.
class FixFinder {
 public:
  FixFinder(const CheckServices& services, IndexClient& client, const FailedPackage& failed)
      : services_(services), client_(client), failed_(failed) {}

  FixSearch find() {
    Indexes wanted = failed_.indexes;
    if (const std::string variant = variant_of(torch_);
        !variant.empty() && !failed_.torch_stays && wanted.urls.empty())
      wanted.urls = client_.resolver().places_for({}, variant, contains(torch_, ".dev")).front().urls;
    const std::optional<Indexes> indexes = client_.reachable(wanted, name_, true);
    if (!indexes) return {};
    // A package of the same name, but without this version, may be somebody else's.
    const Requirement same =
        Requirement::lenient(fmt::format("{}=={}", name_, public_version(evidence_.version)));
    if (client_.releases(same, *indexes).at(0) == nullptr) return {client_.unreachable().empty()};

    Request request{.packages = {Requirement::lenient(name_)},
                    .installed_torch = Candidate{torch_, "", *indexes, failed_.torch},
                    .indexes = *indexes,
                    .tolerated = Compatibility::needs_host_library};
    if (const std::optional<Solution> found = search(request)) return {true, keeping_torch(*found)};
    request.installed_torch.reset();
    for (const std::string& other : failed_.other_extensions)
      request.packages.push_back(Requirement::lenient(required_name(other)));
    for (const std::string& requested : failed_.torch_stays ? Strings() : Strings{pin_, name_}) {
      request.packages.front() = Requirement::lenient(requested);
      if (const std::optional<Solution> found = search(request))
        return {true, changing_torch(*found, requested == pin_ ? "the torch that fits it"
                                                               : "the newest that go together")};
    }
    if (!is_complete()) return {};
    if (failed_.torch_stays) return {.answered = true, .why_none = no_release()};
    return {
        .answered = true,
        .why_none = fmt::format("{}, or with any other on Python {}{}", no_release(), failed_.python,
                                failed_.other_extensions.empty() ? "" : " that suits the other extensions")};
  }

 private:
  bool is_complete() const { return client_.unreachable().empty() && read_all_; }

  std::string no_release() const {
    return fmt::format("No release of {}{} works with torch {}", name_,
                       is_complete() ? "" : " that could be read", torch_);
  }

  /// A release that was made for the torch is a surer cure than a newer one that happens to link.
  std::optional<Solution> search(const Request& request) {
    // Without probes, these two faults are only warnings.
    const bool is_warning = cause_.id == CauseId::pybind11_abi || cause_.id == CauseId::borrowed_symbol;
    for (const bool made_for_it : {true, false}) {
      SetSearch search(services_, client_,
                       {is_warning ? std::optional(cause_.id) : std::nullopt, made_for_it});
      // The binaries do not show what the package's own code refuses.
      if (cause_.id == CauseId::version_guard) search.known_failures.emplace(std::pair(torch_, pin_), cause_);
      std::optional<Solution> found = search.best(request).solution;
      for (const std::string& gap : search.checker().unread()) {
        read_all_ = false;
        services_.listener(Event::note("note: in the search for a fix, " + gap));
      }
      if (found) return found;
    }
    return std::nullopt;
  }

  Fix keeping_torch(const Solution& found) const {
    Fix fix{fmt::format("Keep torch {}, and install the release that fits it", torch_),
            {found.install, options_of(found.indexes)}};
    if (contains(found.install, pin_)) {
      // The files at hand are not those that were published under this version.
      fix.advice = "Install the published wheel of this version, which fits";
      fix.install.reinstall = fix.install.no_deps = true;
    }
    return fix;
  }

  Fix changing_torch(const Solution& found, std::string_view what) const {
    Fix fix{fmt::format("{}. Install {}", no_release(), what), {found.install, options_of(found.indexes)}};
    // An installed NumPy stays though the new set does not ask for it, so it must suit the new torch too.
    for (const std::string& text : needs_of_torch(found.torch).to_run) {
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
  if (!lookup(services.tools.own, "MATRIX_NO_SEARCH").empty()) return {};
  std::set<const FailedPackage*> chosen;
  std::set<std::string> packages;
  std::vector<const FailedPackage*> further;
  for (const FailedPackage* failure : failures) {
    if (!failure->searched || !failure->python.starts_with("3.")) continue;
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

void apply_fix(const FailedPackage& failure, const Fix& fix, const Installer& installer) {
  set_fix(*failure.cause, fix, installer);
  for (Cause& other : failure.other_causes) {
    if (is_matter_of_release(other, *failure.evidence))
      set_fix(other, {"The same change mends this", fix.install}, installer);
  }
}

}  // namespace

void find_fixes(const CheckServices& services, const std::vector<FailedPackage>& cases,
                const Installer& installer, const Interpreter* interpreter) {
  std::vector<const FailedPackage*> chosen;
  for (const FailedPackage& failed : cases) {
    if (is_matter_of_release(*failed.cause, *failed.evidence)) chosen.push_back(&failed);
  }
  const std::set<const FailedPackage*> searched = choose_searches(services, chosen);
  std::map<std::string, IndexClient> clients;
  for (const FailedPackage* failed : chosen) {
    FixSearch result;
    try {
      if (searched.contains(failed)) {
        const Interpreter& python =
            interpreter != nullptr ? *interpreter : services.pythons.get(failed->python);
        result =
            FixFinder(services, clients.try_emplace(failed->python, services, python).first->second, *failed)
                .find();
      }
    } catch (const Interrupted&) {
      throw;
    } catch (const std::exception& trouble) {
      // The verdict is finished, and nothing that goes wrong in the search for its fix may take it away.
      services.listener(Event::note(fmt::format("note: no other release of {} was looked for: {}",
                                                failed->evidence->package, trouble.what())));
    }
    if (!result.answered) result.fix = fix_from_database(services, *failed);
    if (result.fix) apply_fix(*failed, *result.fix, installer);
    if (!result.why_none.empty()) add_to_fix(*failed->cause, result.why_none);
  }
  for (const auto& [python, client] : clients) {
    for (const std::string& unreachable : client.unreachable())
      services.listener(Event::note("note: in the search for a fix, " + unreachable));
  }
}

}  // namespace matrix
