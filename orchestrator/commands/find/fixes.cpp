#include "commands/find/fixes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "diagnose/situation.hpp"
#include "diagnose/wording.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

/// Each search may read several wheels, so a grid with more failures than this gets none.
constexpr std::size_t search_limit = 12;
constexpr double patience = 1.8;

/// Whether another release could be the cure.
bool is_matter_of_release(const Cause& cause, const Evidence& evidence) {
  if (evidence.package.empty() || evidence.package == "torch" || !evidence.torch.failure.empty() ||
      !Version::parse(evidence.version) || !Version::parse(evidence.torch.version))
    return false;
  if (cause.id == CauseId::missing_library)
    return !std::ranges::all_of(Situation(evidence).blocking, [](const BinaryLinkage* one) {
      return one->missing_libraries.empty() || lacks_outside_library(*one);
    });
  if (cause.id == CauseId::cuda_libraries) return evidence.clashes.empty();
  return traits_of(cause.id).cured_by_release;
}

void prescribe(Cause& cause, const std::string& advice, Strings install, const std::string& command) {
  cause.install = std::move(install);
  cause.command = command;
  cause.fix = advice + ": " + command;
}

/// The newest recorded torch that the binaries were built for and that the package allows.
void fix_from_database(const Session& session, const Ailing& ailing, const Installer& installer) {
  const Evidence& evidence = *ailing.evidence;
  if (ailing.torch_stays || !evidence.machine.gpus.empty() || !evidence.machine.driver.empty() ||
      !traits_of(ailing.cause->id).cured_by_torch)
    return;
  const std::optional<Specifier> declared = Specifier::parse(evidence.declared_torch);
  for (const TorchSummary* summary : TorchDb::standard().summaries() | std::views::reverse) {
    bool shown = false;
    bool suits = summary->source.empty() &&
                 minor_version(summary->version) != minor_version(evidence.torch.version) &&
                 (!declared || declared->admits(summary->version));
    for (const BinaryLinkage& binary : evidence.linkage.binaries) {
      const std::string& cuda = binary.traits.cuda;
      if (binary.built_for.empty()) continue;
      shown = true;
      suits = suits && VersionRanges::parse(binary.built_for).has(summary->version) &&
              (cuda.empty() || summary->cuda.starts_with(cuda + '.'));
    }
    const std::string& fitting = evidence.linkage.fitting_builds;
    if (!shown || !suits ||
        (ailing.cause->id != CauseId::torch_layout && !VersionRanges::parse(fitting).has(summary->version)) ||
        !TorchDb::wheel_for(*summary, session.machine.with_python(ailing.python)))
      continue;
    const Strings install{"torch==" + summary->version};
    return prescribe(
        *ailing.cause,
        fmt::format("Install a torch that its binaries fit{} (`matrix find {} torch=={}` looks "
                    "for a release that fits this one)",
                    ailing.beside.empty() ? "" : ", though " + listed(ailing.beside) + " may not",
                    normal_name(evidence.package), evidence.torch.version),
        install, installer.line(install, {}));
  }
}

class Mender {
 public:
  Mender(Session& session, Stock& stock, const Ailing& ailing, const Installer& installer)
      : session_(session), stock_(stock), ailing_(ailing), installer_(installer) {}

  /// False if no index answers.
  bool mend() {
    Indexes wanted = ailing_.indexes;
    if (const std::string variant = variant_of(torch_);
        !variant.empty() && !ailing_.torch_stays && wanted.urls.empty())
      wanted.urls = stock_.resolver().places_for({}, variant, contains(torch_, ".dev")).front().urls;
    const std::optional<Indexes> indexes = stock_.reachable(wanted, name_);
    if (!indexes) return false;
    // A package of the same name, but without this version, may be somebody else's.
    if (stock_
            .shelf(Requirement::lenient(fmt::format("{}=={}", name_, public_version(evidence_.version))),
                   *indexes)
            .at(0) == nullptr)
      return stock_.away().empty();
    Wishes wishes{.packages = {Requirement::lenient(name_)},
                  .kept = Offer{torch_, "", *indexes, ailing_.torch},
                  .indexes = *indexes,
                  .tolerated = Fit::needs_host};
    if (offer(wishes, fmt::format("Keep torch {}, and install the release that fits it", torch_)))
      return true;
    wishes.kept.reset();
    for (const std::string& other : ailing_.beside)
      wishes.packages.push_back(Requirement::lenient(required_name(other)));
    const std::string none = fmt::format("No release of {} works with torch {}", name_, torch_);
    if (!ailing_.torch_stays) {
      for (const std::string& wish : {pin_, name_}) {
        wishes.packages.front() = Requirement::lenient(wish);
        if (offer(wishes, none + (wish == pin_ ? ". Install the torch that fits it"
                                               : ". Install the newest that go together")))
          return true;
      }
    }
    if (!is_complete()) return false;
    cause_.fix = fmt::format(
        "{}{}. {}", none,
        ailing_.torch_stays ? ""
                            : fmt::format(", or with any other on Python {}{}", ailing_.python,
                                          ailing_.beside.empty() ? "" : " that suits the other extensions"),
        cause_.fix);
    return true;
  }

 private:
  bool is_complete() const { return stock_.away().empty() && read_all_; }

  /// A release that was made for the torch is a surer cure than a newer one that happens to link.
  std::optional<Solution> search(const Wishes& wishes) {
    for (const bool made_for_it : {true, false}) {
      Search search(session_, stock_,
                    {cause_.id == CauseId::pybind11_abi || cause_.id == CauseId::borrowed_symbol
                         ? std::optional(cause_.id)
                         : std::nullopt,
                     made_for_it});
      // Its binaries do not show what its own code refuses.
      if (cause_.id == CauseId::version_guard) search.bans.emplace(std::pair(torch_, pin_), cause_);
      std::optional<Solution> found = search.best(wishes).solution;
      read_all_ = read_all_ && search.fitter().unread().empty();
      if (found) return found;
    }
    return std::nullopt;
  }

  bool offer(const Wishes& wishes, std::string advice) {
    const std::optional<Solution> found = search(wishes);
    if (!found) return false;
    if (!wishes.kept && !is_complete())
      advice = replace_all(advice, "No release of", "No release that could be reached of");
    Strings install = found->install;
    Strings words;
    if (wishes.kept && contains(install, pin_)) {
      // The files at hand are not those that were published under this version.
      advice = "Install the published wheel of this version, which fits";
      words = {"--force-reinstall", "--no-deps"};
    }
    append(words, install);
    prescribe(cause_, advice, std::move(install), installer_.line(words, found->indexes));
    return true;
  }

  Session& session_;
  Stock& stock_;
  const Ailing& ailing_;
  const Installer& installer_;
  Cause& cause_ = *ailing_.cause;
  const Evidence& evidence_ = *ailing_.evidence;
  const std::string name_ = normal_name(evidence_.package);
  const std::string pin_ = name_ + "==" + evidence_.version;
  const std::string torch_ = evidence_.torch.version;
  bool read_all_ = true;
};

}  // namespace

void find_fixes(Session& session, const std::vector<Ailing>& cases, const Installer& installer,
                const Interpreter* interpreter) {
  std::vector<const Ailing*> chosen;
  for (const Ailing& ailing : cases) {
    if (is_matter_of_release(*ailing.cause, *ailing.evidence)) chosen.push_back(&ailing);
  }
  const StringMap& variables = session.tools.own;
  const bool searches =
      lookup(variables, "MATRIX_NO_SEARCH").empty() &&
      std::cmp_less_equal(std::ranges::count(chosen, true, &Ailing::searched), search_limit);
  std::map<std::string, Stock> stocks;
  for (const Ailing* ailing : chosen) {
    bool answered = false;
    try {
      if (searches && ailing->searched && ailing->python.starts_with("3.")) {
        const Interpreter& python =
            interpreter != nullptr ? *interpreter : session.pythons.get(ailing->python);
        const double seconds = variables.contains("MATRIX_NETWORK_TIMEOUT")
                                   ? static_cast<double>(session.tools.network.timeout)
                                   : patience;
        answered = Mender(session, stocks.try_emplace(ailing->python, session, python, seconds).first->second,
                          *ailing, installer)
                       .mend();
      }
    } catch (const InfrastructureError& trouble) {
      session.listener(Event::note(fmt::format("note: no other release of {} was looked for: {}",
                                               ailing->evidence->package, trouble.what())));
    } catch (const BadBinary& error) {
      session.listener(Event::note(fmt::format("note: no other release of {} was looked for: {}",
                                               ailing->evidence->package, error.what())));
    }
    if (!answered) fix_from_database(session, *ailing, installer);
    const Cause& first = *ailing->cause;
    for (Cause& other : ailing->further) {
      if (!first.command.empty() && is_matter_of_release(other, *ailing->evidence))
        prescribe(other, "The same change mends this", first.install, first.command);
    }
  }
  for (const auto& [python, stock] : stocks) {
    for (const std::string& away : stock.away())
      session.listener(Event::note("note: in the search for a fix, " + away));
  }
}

}  // namespace matrix
