#pragma once

#include <memory>
#include <optional>

#include "abi/package_facts.hpp"
#include "analysis/check/services.hpp"
#include "engine/grid.hpp"

namespace matrix {

struct InstalledSet;

/// The packages and torches that a user asks `check` about.
struct CheckRequest {
  Strings extensions;  ///< Paths, URLs of wheels or requirements; or one matrix file.
  Strings torches;     ///< Paths, URLs of wheels, requirements or bare versions.
  std::string python;  ///< The Python to resolve for. If empty, that of the wheels, or else python3.
  Strings set_files;   ///< Requirements files, or one set in any other form.
  Strings extras;      ///< The extras and groups to take from a project or a lock.
};

/// An extension or a torch that is to be checked: a wheel, or else a library or a folder on this machine.
struct CheckInput {
  std::string name;  ///< The label of its row or column in the report.
  std::optional<Package> wheel;
  fs::path path;                     ///< The library or folder to read if there is no wheel.
  std::string runtime;               ///< For a torch, a folder whose libraries stand in for the host's.
  std::vector<Entry> cache_entries;  ///< Keeps unpacked conda packages from being pruned.
  Indexes indexes;  ///< Where an extension's dependencies are looked for, before the default index.
  std::optional<NoVerdict> obstacle;  ///< Why the input could not be found or read.
  std::string warning;                ///< What the report should say of how the input was found, if anything.
  const Row* row = nullptr;           ///< The settings of an extension that comes from a matrix.
  const Column* column = nullptr;     ///< The settings of a torch that comes from a matrix.
  /// For an extension of a resolved set, its index in CheckPlan::set_wheels.
  std::optional<std::size_t> set_wheel;
  const PackageFacts* code = nullptr;  ///< The user's own Python, if the row is that.
  bool is_torch_itself = false;        ///< Whether this row judges torch alone, with no extension.
  bool owns_set = false;               ///< Whether this is the torch that the set was resolved with.
  /// For a torch that is read from an image, a folder or conda's packages, the set that has its files.
  std::shared_ptr<const InstalledSet> installed;
};

/// A wheel of a resolved set, with what has been read of it. If the wheel does not use torch, only those of
/// its libraries are read that another library needs.
struct SetWheel {
  Package wheel;
  PackageFacts facts;
  std::optional<NoVerdict> trouble;  ///< Why the wheel, or a library of it that is needed, could not be read.
};

/// The work of one `check`: the extensions and torches, found but not yet read, and the pairs to judge.
struct CheckPlan {
  /// One extension against one torch, as indexes into `extensions`, `torches` and `run.cells`.
  struct Pair {
    std::size_t extension = 0;
    std::size_t torch = 0;
    std::size_t cell = 0;
    /// The rows that a matrix installs beside the extension, as indexes into `extensions`.
    std::vector<std::size_t> dependencies;
  };

  Run run;  ///< The report, whose cells receive the verdicts.
  std::vector<CheckInput> extensions;
  std::vector<CheckInput> torches;
  std::vector<Pair> pairs;           ///< A cell that is in no pair has its state already.
  std::vector<SetWheel> set_wheels;  ///< The wheels of the resolved set but torch, if a whole set is checked.
  std::vector<Clash> clashes;        ///< Conflicts between the set's wheels, which hold on any torch.
  /// The files of those of `set_wheels` that are no wheels, and so have no URL. Null if all are wheels.
  std::shared_ptr<const InstalledSet> installed;
  bool is_partial = false;  ///< The environment has more packages than `set_wheels`.
  std::string python;       ///< The Python of the cells that `add_row` makes, or "any".
  /// Whether imports are followed. `with_all_dependencies` resolves those of local wheels too, and notes the
  /// extensions among them.
  enum class Imports { none, usual, with_all_dependencies } imports = Imports::usual;

  /// Adds a row with a cell under each torch, or only under the one at this index.
  void add_row(CheckInput input, std::optional<std::size_t> column = {});
  /// Adds for each torch a row that judges it alone.
  void add_rows_of_torches();
};

/// Plans to check every extension of the request against every torch. Throws BadInput for a path that does
/// not exist. `with_code` adds a row for each path of the user's own code.
CheckPlan pair_arguments(const CheckServices& services, const CheckRequest& options, bool with_code = true);
/// Finds the packages of a matrix file's rows, which must outlive the result.
std::vector<CheckInput> locate_rows(const CheckServices& services, const std::vector<Row>& rows);
/// Plans to check the cells of a grid, which must outlive the plan. `run` must have a cell for each slot of
/// the grid. The cells of rows that have to be built first stay `unknown`.
CheckPlan pair_grid(const CheckServices& services, const Grid& grid, Run run);

}  // namespace matrix
