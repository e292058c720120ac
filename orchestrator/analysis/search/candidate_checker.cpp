#include "analysis/search/candidate_checker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "abi/built_for.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

/// A package that has had no binaries for more releases than this has given them up.
constexpr std::size_t releases_looked_back = 2;
constexpr std::size_t small_list = 32;
constexpr std::uint64_t small_list_bytes = 50'000'000;

Direction direction_of(const Strings& built_for, const std::string& torch) {
  const std::string version = public_version(torch);
  if (built_for.empty()) return Direction::unknown;
  if (std::ranges::all_of(built_for, [&](const std::string& target) {
        return version_less(minor_version(version), minor_version(target));
      }))
    return Direction::newer;
  if (std::ranges::all_of(built_for, [&](const std::string& target) {
        return version_less(minor_version(target), minor_version(version));
      }))
    return Direction::older;
  return Direction::unknown;
}

/// Whether the torches that suit the package are all newer than this one, or all older.
Direction direction_of(const Evidence& evidence) {
  Strings ends;
  for (const auto& [first, last] : suitable_torches(evidence.linkage).ranges) append(ends, {first, last});
  return direction_of(ends, evidence.torch.version);
}

/// Whether a declared range that excludes this torch asks for a newer or an older one.
Direction direction_of(const Specifier& range, const std::string& torch) {
  for (const std::string& clause : split(range.text(), ',')) {
    const std::optional<Specifier> alone = Specifier::parse(clause);
    if (!alone || alone->admits(torch) || clause.starts_with('!')) continue;
    if (clause.starts_with('<')) return Direction::older;
    if (clause.starts_with('>')) return Direction::newer;
    const std::string bound =
        public_version(replace_all(clause.substr(clause.find_first_not_of("=~")), ".*", ""));
    if (Version::parse(bound) == Version::parse(public_version(torch))) continue;
    return version_less(bound, torch) ? Direction::older : Direction::newer;
  }
  return Direction::unknown;
}

}  // namespace

std::string day_of_successor(const TorchDb& torches, const std::string& torch) {
  for (const TorchSummary* summary : torches.summaries()) {
    if (version_less(minor_version(torch), minor_version(summary->version))) return summary->released;
  }
  return {};
}

CandidateVerdict candidate_verdict(const TorchDb& torches, const Cell& cell, const Evidence& evidence,
                                   const Policy& policy) {
  CandidateVerdict verdict{.fit = cell.compatibility(),
                           .direction = direction_of(evidence),
                           .outside_database = !torches.has_commit(evidence.torch.commit)};
  if (verdict.fit == Compatibility::not_judged) throw InfrastructureError(cell.state, cell.detail);
  const auto ruled_out = std::ranges::find(cell.warnings, policy.warning, &Cause::id);
  if (cell.cause) {
    verdict.cause = *cell.cause;
  } else if (policy.other_torch && verdict.direction != Direction::unknown) {
    verdict.cause = {CauseId::torch_version, "It was built for another torch."};
    verdict.fit = Compatibility::incompatible;
  } else if (ruled_out != cell.warnings.end()) {
    verdict.cause = *ruled_out;
    verdict.fit = Compatibility::incompatible;
  } else if (verdict.fit != Compatibility::compatible) {
    auto reason = std::ranges::find_if(
        cell.warnings, [](const Cause& one) { return traits_of(one.id).doubtful_as_warning; });
    if (reason == cell.warnings.end()) reason = cell.warnings.begin();
    verdict.cause = reason == cell.warnings.end() ? Cause{CauseId::unknown, cell.detail} : *reason;
    if (verdict.direction == Direction::unknown && !evidence.linkage.later_torch.empty())
      verdict.direction = Direction::newer;
  }
  return verdict;
}

bool CandidateChecker::has_binaries(ReleaseList& releases, std::size_t place) {
  return reader_.outline(releases.wheel(place), false).may_use_torch;
}

bool CandidateChecker::is_extension(ReleaseList& releases) {
  return extensions_.get(&releases, [&] {
    for (std::size_t place = 0; place <= releases_looked_back && releases.at(place) != nullptr; ++place) {
      if (place > 0 && releases.at(place)->url.file().ends_with("-any.whl")) continue;
      const PackageFacts outline = reader_.outline(releases.wheel(place), false);
      if (outline.may_use_torch) return true;
      if (!outline.files.empty() && !outline.metadata.needs("torch", {})) return false;
    }
    return false;
  });
}

bool CandidateChecker::is_small(ReleaseList& releases) {
  return small_.get(&releases, [&] {
    std::uint64_t each = 1;
    for (const PackageFacts::Owned& file : reader_.outline(releases.wheel(0), true).owned)
      each += file.size();
    return releases.at(std::min<std::uint64_t>(small_list, small_list_bytes / each)) == nullptr;
  });
}

CheckResult CandidateChecker::check(CheckInput extension, std::vector<CheckInput> torches) {
  CheckPlan plan{{}, {std::move(extension)}, std::move(torches)};
  for (std::size_t column = 0; column < plan.torches.size(); ++column) {
    plan.pairs.push_back({0, column, column});
    plan.run.cells.push_back(
        Cell::of(plan.extensions.front().name, plan.torches[column].name, python_.wanted));
  }
  return check_pairs(services_, plan);
}

const CandidateVerdict& CandidateChecker::remember(std::map<Key, CandidateVerdict>& known, const Key& key,
                                                   const std::string& label,
                                                   const std::function<CandidateVerdict()>& make) {
  if (const auto found = known.find(key); found != known.end()) return found->second;
  try {
    return known[key] = make();
  } catch (const std::runtime_error& error) {
    if (dynamic_cast<const InfrastructureError*>(&error) == nullptr &&
        dynamic_cast<const BadBinary*>(&error) == nullptr)
      throw;
    append_once(unread_, fmt::format("{} could not be read: {}", label, error.what()));
    return known[key] = {.fit = Compatibility::incompatible,
                         .cause = {CauseId::unknown, fmt::format("It could not be read: {}", error.what())},
                         .inconclusive = true};
  }
}

const CandidateVerdict& CandidateChecker::of_torch(const Candidate& torch) {
  return remember(linked_, {nullptr, 0, torch.version}, "torch " + torch.version, [&] {
    const CheckResult checked = check({.name = "torch", .is_torch_itself = true}, {torch.input});
    return candidate_verdict(services_.analyzer.torches(), checked.run.cells.front(),
                             checked.evidence.front(), {});
  });
}

CandidateVerdict CandidateChecker::declared(const Package& wheel, const Candidate& torch) const {
  const std::string text =
      reader_.outline(wheel, true).metadata.declared_torch(services_.machine().with_python(python_.wanted));
  if (allows_torch(text, torch.version)) return {};
  return {Compatibility::incompatible,
          direction_of(Specifier::parse(text).value_or(Specifier()), torch.version),
          {CauseId::torch_version, fmt::format("It declares torch{}.", text)}};
}

const CandidateVerdict& CandidateChecker::declared(ReleaseList& releases, std::size_t place,
                                                   const Candidate& torch) {
  return remember(declared_, {&releases, place, torch.version}, releases.pin(place),
                  [&] { return declared(releases.wheel(place), torch); });
}

const CandidateVerdict& CandidateChecker::linked(ReleaseList& releases, std::size_t place,
                                                 const Candidate& torch) {
  if (const CandidateVerdict& said = declared(releases, place, torch); said.fit != Compatibility::compatible)
    return said;
  return remember(linked_, {&releases, place, torch.version}, releases.pin(place), [&]() -> CandidateVerdict {
    if (!has_binaries(releases, place)) {
      bool is_late = place <= releases_looked_back;
      for (std::size_t newer = 0; is_late && newer < place; ++newer) is_late = !has_binaries(releases, newer);
      return {.fit = is_late ? Compatibility::doubtful : Compatibility::incompatible,
              .cause = {CauseId::unknown, "It has no binaries, and other releases have."},
              .inconclusive = true};
    }
    const CheckResult checked =
        check({.name = releases.pin(place), .wheel = releases.wheel(place), .indexes = releases.indexes()},
              {torch.input});
    return candidate_verdict(services_.analyzer.torches(), checked.run.cells.front(),
                             checked.evidence.front(), policy_);
  });
}

Direction CandidateChecker::direction_among(ReleaseList& releases, std::size_t place, const Candidate& torch,
                                            ReleaseList& torches) {
  const auto [built_for, is_new] = built_for_.try_emplace({&releases, place});
  // Large builds are not read for a mere hint.
  if (is_new && torches.at(0) != nullptr && is_small(torches)) {
    std::vector<CheckInput> inputs;
    inputs.reserve(torches.size());
    for (std::size_t other = 0; other < torches.size(); ++other)
      inputs.push_back({torches.at(other)->version, torches.wheel(other)});
    for (const Cell& cell :
         check({.name = releases.pin(place), .wheel = releases.wheel(place)}, inputs).run.cells) {
      if (cell.state == State::links) built_for->second.push_back(cell.torch);
    }
  }
  return direction_of(built_for->second, torch.version);
}

}  // namespace matrix
