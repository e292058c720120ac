#include "analysis/search/fitter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "abi/built_for.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

/// A package that has had no binaries for more releases than this has given them up.
constexpr std::size_t releases_looked_back = 2;
constexpr std::size_t small_shelf = 32;
constexpr std::uint64_t small_shelf_bytes = 50'000'000;

Lean lean_of(const Strings& homes, const std::string& torch) {
  const std::string version = public_version(torch);
  if (homes.empty()) return Lean::unknown;
  if (std::ranges::all_of(homes, [&](const std::string& home) {
        return version_less(minor_version(version), minor_version(home));
      }))
    return Lean::newer;
  if (std::ranges::all_of(homes, [&](const std::string& home) {
        return version_less(minor_version(home), minor_version(version));
      }))
    return Lean::older;
  return Lean::unknown;
}

/// Whether the torches that suit the package are all newer than this one, or all older.
Lean lean_of(const Evidence& evidence) {
  Strings ends;
  for (const auto& [first, last] : suitable_torches(evidence.linkage).ranges) append(ends, {first, last});
  return lean_of(ends, evidence.torch.version);
}

/// Whether a declared range that excludes this torch asks for a newer or an older one.
Lean lean_of(const Specifier& range, const std::string& torch) {
  for (const std::string& clause : split(range.text(), ',')) {
    const std::optional<Specifier> alone = Specifier::parse(clause);
    if (!alone || alone->admits(torch) || clause.starts_with('!')) continue;
    if (clause.starts_with('<')) return Lean::older;
    if (clause.starts_with('>')) return Lean::newer;
    const std::string bound =
        public_version(replace_all(clause.substr(clause.find_first_not_of("=~")), ".*", ""));
    if (Version::parse(bound) == Version::parse(public_version(torch))) continue;
    return version_less(bound, torch) ? Lean::older : Lean::newer;
  }
  return Lean::unknown;
}

}  // namespace

std::string day_of_successor(const TorchDb& torches, const std::string& torch) {
  for (const TorchSummary* summary : torches.summaries()) {
    if (version_less(minor_version(torch), minor_version(summary->version))) return summary->released;
  }
  return {};
}

Fitting fitting_of(const TorchDb& torches, const Cell& cell, const Evidence& evidence,
                   const Scruples& scruples) {
  Fitting fitting{.fit = cell.compatibility(),
                  .lean = lean_of(evidence),
                  .outside_database = !torches.has_commit(evidence.torch.commit)};
  if (fitting.fit == Compatibility::not_judged) throw InfrastructureError(cell.state, cell.detail);
  const auto ruled_out = std::ranges::find(cell.warnings, scruples.warning, &Cause::id);
  if (cell.cause) {
    fitting.cause = *cell.cause;
  } else if (scruples.other_torch && fitting.lean != Lean::unknown) {
    fitting.cause = {CauseId::torch_version, "It was built for another torch."};
    fitting.fit = Compatibility::incompatible;
  } else if (ruled_out != cell.warnings.end()) {
    fitting.cause = *ruled_out;
    fitting.fit = Compatibility::incompatible;
  } else if (fitting.fit != Compatibility::compatible) {
    auto reason = std::ranges::find_if(
        cell.warnings, [](const Cause& one) { return traits_of(one.id).doubtful_as_warning; });
    if (reason == cell.warnings.end()) reason = cell.warnings.begin();
    fitting.cause = reason == cell.warnings.end() ? Cause{CauseId::unknown, cell.detail} : *reason;
    if (fitting.lean == Lean::unknown && !evidence.linkage.later_torch.empty()) fitting.lean = Lean::newer;
  }
  return fitting;
}

bool Fitter::has_binaries(Shelf& shelf, std::size_t place) {
  return reader_.outline(shelf.wheel(place), false).may_use_torch;
}

bool Fitter::is_extension(Shelf& shelf) {
  return extensions_.get(&shelf, [&] {
    for (std::size_t place = 0; place <= releases_looked_back && shelf.at(place) != nullptr; ++place) {
      if (place > 0 && shelf.at(place)->url.file().ends_with("-any.whl")) continue;
      const PackageFacts outline = reader_.outline(shelf.wheel(place), false);
      if (outline.may_use_torch) return true;
      if (!outline.files.empty() && !outline.metadata.needs("torch", {})) return false;
    }
    return false;
  });
}

bool Fitter::is_small(Shelf& shelf) {
  return small_.get(&shelf, [&] {
    std::uint64_t each = 1;
    for (const PackageFacts::Owned& file : reader_.outline(shelf.wheel(0), true).owned) each += file.size();
    return shelf.at(std::min<std::uint64_t>(small_shelf, small_shelf_bytes / each)) == nullptr;
  });
}

Checked Fitter::check(Side extension, std::vector<Side> torches) {
  Pairing pairing{{}, {std::move(extension)}, std::move(torches)};
  for (std::size_t column = 0; column < pairing.torches.size(); ++column) {
    pairing.pairs.push_back({0, column, column});
    pairing.run.cells.push_back(
        Cell::of(pairing.extensions.front().name, pairing.torches[column].name, python_.wanted));
  }
  return check_pairs(services_, pairing);
}

const Fitting& Fitter::remember(std::map<Key, Fitting>& known, const Key& key, const std::string& label,
                                const std::function<Fitting()>& make) {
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
                         .says_little = true};
  }
}

const Fitting& Fitter::of_torch(const Offer& torch) {
  return remember(linked_, {nullptr, 0, torch.version}, "torch " + torch.version, [&] {
    const Checked checked = check({.name = "torch", .is_torch_itself = true}, {torch.side});
    return fitting_of(services_.analyzer.torches(), checked.run.cells.front(), checked.evidence.front(), {});
  });
}

Fitting Fitter::declared(const Package& wheel, const Offer& torch) const {
  const std::string text =
      reader_.outline(wheel, true).metadata.declared_torch(services_.machine().with_python(python_.wanted));
  if (allows_torch(text, torch.version)) return {};
  return {Compatibility::incompatible,
          lean_of(Specifier::parse(text).value_or(Specifier()), torch.version),
          {CauseId::torch_version, fmt::format("It declares torch{}.", text)}};
}

const Fitting& Fitter::declared(Shelf& shelf, std::size_t place, const Offer& torch) {
  return remember(declared_, {&shelf, place, torch.version}, shelf.pin(place),
                  [&] { return declared(shelf.wheel(place), torch); });
}

const Fitting& Fitter::linked(Shelf& shelf, std::size_t place, const Offer& torch) {
  if (const Fitting& said = declared(shelf, place, torch); said.fit != Compatibility::compatible) return said;
  return remember(linked_, {&shelf, place, torch.version}, shelf.pin(place), [&]() -> Fitting {
    if (!has_binaries(shelf, place)) {
      bool is_late = place <= releases_looked_back;
      for (std::size_t newer = 0; is_late && newer < place; ++newer) is_late = !has_binaries(shelf, newer);
      return {.fit = is_late ? Compatibility::doubtful : Compatibility::incompatible,
              .cause = {CauseId::unknown, "It has no binaries, and other releases have."},
              .says_little = true};
    }
    const Checked checked = check(
        {.name = shelf.pin(place), .wheel = shelf.wheel(place), .indexes = shelf.indexes()}, {torch.side});
    return fitting_of(services_.analyzer.torches(), checked.run.cells.front(), checked.evidence.front(),
                      scruples_);
  });
}

Lean Fitter::lean_among(Shelf& shelf, std::size_t place, const Offer& torch, Shelf& torches) {
  const auto [homes, is_new] = homes_.try_emplace({&shelf, place});
  // Large builds are not read for a mere hint.
  if (is_new && torches.at(0) != nullptr && is_small(torches)) {
    std::vector<Side> sides;
    sides.reserve(torches.size());
    for (std::size_t other = 0; other < torches.size(); ++other)
      sides.push_back({torches.at(other)->version, torches.wheel(other)});
    for (const Cell& cell : check({.name = shelf.pin(place), .wheel = shelf.wheel(place)}, sides).run.cells) {
      if (cell.state == State::links) homes->second.push_back(cell.torch);
    }
  }
  return lean_of(homes->second, torch.version);
}

}  // namespace matrix
