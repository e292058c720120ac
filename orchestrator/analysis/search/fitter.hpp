#pragma once

#include "analysis/check/checker.hpp"
#include "analysis/search/shelf.hpp"
#include "services/scan/wheel_reader.hpp"

namespace matrix {

/// A torch that a set may be built on.
struct Offer {
  std::string version;
  std::string pin;  ///< Empty for one that is installed already, and stays.
  Indexes indexes;  ///< Where its packages are looked for.
  Side side;
};

/// Which way from a torch those lie that a release was made for.
enum class Lean { unknown, newer, older };

struct Fitting {
  Compatibility fit = Compatibility::compatible;
  Lean lean = Lean::unknown;
  Cause cause;                    ///< Unless it links.
  bool says_little = false;       ///< It has no binaries, or could not be read.
  bool outside_database = false;  ///< Only other torches of the same index can tell its lean.
};

/// What rules a release out, beyond a failure.
struct Scruples {
  std::optional<CauseId> warning;  ///< A warning with this id.
  bool other_torch = false;        ///< That it was built for another minor version, though it links.
};

/// The day on which the next minor release after this torch came out; empty if that is not known.
std::string day_of_successor(const TorchDb& torches, const std::string& torch);

/// What a checked cell means for a search.
Fitting fitting_of(const TorchDb& torches, const Cell& cell, const Evidence& evidence,
                   const Scruples& scruples);

/// Tries releases beside torches, each pair once, and reads no more of them than that takes.
class Fitter {
 public:
  Fitter(const CheckServices& services, const Interpreter& python, Scruples scruples)
      : services_(services),
        python_(python),
        scruples_(std::move(scruples)),
        reader_(services.tools.cache, services.tools.network, [](const Event&) {}) {}

  /// Whether the shelf's recent releases have binaries that use torch.
  bool is_extension(Shelf& shelf);
  /// Whether it costs little to read all of them.
  bool is_small(Shelf& shelf);

  /// The torch alone, on the machine.
  const Fitting& of_torch(const Offer& torch);
  /// By what the release declares.
  Fitting declared(const Package& wheel, const Offer& torch) const;
  const Fitting& declared(Shelf& shelf, std::size_t place, const Offer& torch);
  /// By that, and then by its binaries.
  const Fitting& linked(Shelf& shelf, std::size_t place, const Offer& torch);
  /// The lean of a release, from linking it with each of `torches`.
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
