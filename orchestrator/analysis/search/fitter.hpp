#pragma once

#include "analysis/check/checker.hpp"
#include "analysis/search/shelf.hpp"
#include "services/scan/wheel_reader.hpp"

namespace matrix {

/// A torch build that the search may choose for a set.
struct Offer {
  std::string version;
  std::string pin;  ///< The requirement to install; empty for an installed torch that stays.
  Indexes indexes;  ///< Where packages for this torch are looked for.
  Side side;        ///< The torch's wheel or folder.
};

/// Whether a release was made for newer or for older torches than the candidate.
enum class Lean { unknown, newer, older };

/// How well one release of a package works with one candidate torch.
struct Fitting {
  Compatibility fit = Compatibility::compatible;
  Lean lean = Lean::unknown;
  Cause cause;               ///< What is wrong, unless the release is compatible.
  bool says_little = false;  ///< The release has no binaries, or could not be read.
  /// The torch is not in the database, so only other torches of its index can tell the direction.
  bool outside_database = false;
};

/// Further reasons to reject a release that does not fail outright.
struct Scruples {
  std::optional<CauseId> warning;  ///< Rejects a release that has a warning with this id.
  /// Rejects a release that links but was built for another minor version of torch.
  bool other_torch = false;
};

/// The day on which the next minor release after this torch came out; empty if that is not known.
std::string day_of_successor(const TorchDb& torches, const std::string& torch);

/// Turns a checked cell into a verdict for the search. Throws InfrastructureError if the cell was not judged.
Fitting fitting_of(const TorchDb& torches, const Cell& cell, const Evidence& evidence,
                   const Scruples& scruples);

/// Checks releases of packages against candidate torches. It checks each pair once, and reads no more of a
/// wheel than the check needs. A `place` is an index into a release list.
class Fitter {
 public:
  Fitter(const CheckServices& services, const Interpreter& python, Scruples scruples)
      : services_(services),
        python_(python),
        scruples_(std::move(scruples)),
        reader_(services.tools.cache, services.tools.network, [](const Event&) {}) {}

  /// Whether the list's recent releases have binaries that use torch.
  bool is_extension(Shelf& shelf);
  /// Whether the releases are so few and so small that reading all of them costs little.
  bool is_small(Shelf& shelf);

  /// Judges the torch alone on the target machine.
  const Fitting& of_torch(const Offer& torch);
  /// Judges a release only by the range of torch that its metadata declares.
  Fitting declared(const Package& wheel, const Offer& torch) const;
  const Fitting& declared(Shelf& shelf, std::size_t place, const Offer& torch);
  /// Judges a release by its declared range, and then by linking its binaries.
  const Fitting& linked(Shelf& shelf, std::size_t place, const Offer& torch);
  /// Finds a release's direction by linking it with each of `torches`. The result is `unknown` if those are
  /// too large to read.
  Lean lean_among(Shelf& shelf, std::size_t place, const Offer& torch, Shelf& torches);

  /// Why releases could not be read, a sentence each.
  const Strings& unread() const { return unread_; }

 private:
  using Key = std::tuple<const Shelf*, std::size_t, std::string>;

  bool has_binaries(Shelf& shelf, std::size_t place);
  Checked check(Side extension, std::vector<Side> torches);
  const Fitting& remember(std::map<Key, Fitting>& known, const Key& key, const std::string& label,
                          const std::function<Fitting()>& make);

  const CheckServices& services_;
  const Interpreter& python_;
  Scruples scruples_;
  WheelReader reader_;
  std::map<Key, Fitting> declared_;
  std::map<Key, Fitting> linked_;
  std::map<std::pair<const Shelf*, std::size_t>, Strings> homes_;
  Memo<const Shelf*, bool> extensions_;
  Memo<const Shelf*, bool> small_;
  Strings unread_;
};

}  // namespace matrix
