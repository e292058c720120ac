#pragma once

#include <map>
#include <memory>
#include <optional>

#include "model/cause.hpp"
#include "model/evidence.hpp"
#include "model/recipe.hpp"

namespace matrix {

struct Toolchain {
  std::string name;  ///< Empty for the host's own.
  std::string cc;
  std::string cxx;
  Strings cflags;
  Strings cxxflags;
  Strings ldflags;
  StringMap env;
  Strings conda;  ///< Packages that are installed and activated for the build.
  Strings channels;
  /// What goes before each command, in groups of words. A group that has `{path}` stands once for each path
  /// that the build needs.
  std::vector<Strings> wrapper;
  std::string python;  ///< The wrapper's own interpreter, in place of the column's.
  bool cuda = true;    ///< Whether a CUDA torch gets the recipe's CUDA build.
};

/// Where packages come from, before the user's default index.
struct Sources {
  std::string index;
  Strings find_links;
  Strings channels;
};

/// What rows and columns alike can be given.
struct Settings {
  Strings requirements;
  StringMap env;
  std::string toolchain;
  Sources sources;
};

/// Which versions of a package an entry asks for: exactly one of the first four.
struct Selection {
  Strings versions;
  std::string range;  ///< A specifier, such as ">=2.8".
  Strings nights;     ///< "20220721"
  bool night_range = false;
  std::string from;  ///< Ends of the night range; either may be empty.
  std::string to;
  int latest = 0;  ///< How many of the newest to take from a range; 0 for all.

  bool nightly() const { return night_range || !nights.empty(); }
};

/// In `build-with`: the nightly of the day before the row's commit.
inline constexpr const char* night_before = "night-before";

enum class ColumnKind { index, conda, wheel, installed };

/// One torch build on one Python.
struct Column {
  std::string name;
  std::string where;  ///< "file:line" of its entry.
  ColumnKind kind = ColumnKind::index;
  std::string version;  ///< Without the variant.
  std::string variant;
  std::string python;
  std::string source;  ///< The conda spec, the wheel or the interpreter.
  bool nightly = false;
  bool from_range = false;  ///< Not asked for by name, so it is no fault if it was never published.
  bool brought_in = false;  ///< A row asked for it as its night before, and only its own builds run on it.
  Strings runtime;
  Settings settings;
  std::optional<NoVerdict> obstacle;  ///< Known before anything runs.
};

enum class RowKind { commit, tree, bundled, release, wheel, conda, sdist };

/// One binary on one Python. Before the grid is laid out, a row from source has no `built_with` yet.
struct Row {
  std::string name;
  std::string where;
  RowKind kind = RowKind::commit;
  std::shared_ptr<const Recipe> recipe;
  std::string ref;      ///< The git reference, or the version.
  std::string source;   ///< The git URL, the tree, the wheel, the conda spec, the bundled folder's name, or a
                        ///< source package's path or name.
  std::string variant;  ///< Of a published row.
  std::optional<std::string> made_for;  ///< The version of torch that its sources name by `{torch}`.
  std::string python;
  bool nightly = false;
  bool from_range = false;
  std::string prelude;
  std::string baseline;  ///< The column, or a pattern for it, that its benchmark probes are compared with.
  Settings settings;
  std::optional<NoVerdict> obstacle;

  std::string id;
  Strings build_with;      ///< As the entry has it: patterns, "self", or nothing.
  Strings nights_before;   ///< The names of the columns that "night-before" stands for there.
  std::string built_with;  ///< The name of the column that builds it.
  Toolchain toolchain;     ///< What it is built with there.

  std::string built_on;     ///< That column's Python, where `build-with` names one.
  Strings depends_on;       ///< The ids or names of rows that are installed beside it.
  std::string source_name;  ///< Its name before a builder or an id changes it.

  const std::string& builder_python() const { return built_on.empty() ? python : built_on; }
  /// Whether an item of `depends-on` means it.
  bool answers_to(const std::string& word) const {
    return word == id || word == source_name || word == recipe->name;
  }
  bool builds_everywhere() const { return build_with.empty() || build_with == Strings{"self"}; }
  bool is_built() const {
    return kind == RowKind::commit || kind == RowKind::tree || kind == RowKind::bundled ||
           kind == RowKind::sdist;
  }
};

/// An entry under `torch:`. It stands for a column for each version, variant and Python.
struct ColumnEntry {
  Column common;
  Selection selection;
  Strings variants;
  Strings pythons;
  std::string id;
  bool on_demand = false;  ///< `nightly: night-before`: it gives only the columns that rows ask for.
};

/// An entry under `extensions:`.
struct RowEntry {
  Row common;
  Strings items;  ///< Its commits, trees, wheels or conda specs.
  Selection selection;
  Strings variants;
};

/// An entry under `exclude:` or `expect:`.
struct CellPattern {
  std::string where;
  Strings extensions;  ///< Shell patterns; none stands for all.
  Strings torches;
  Strings pythons;
  std::optional<CauseId> cause;
  std::string reason;
  Strings probes;  ///< Shell patterns of those that may fail; none stands for all.
  Strings tests;   ///< Likewise.

  bool covers(const std::string& extension, const std::string& torch, const std::string& python) const;
};

/// A matrix file, checked, with its paths made absolute.
struct MatrixFile {
  std::string name;
  std::string file;
  std::string text;  ///< The file's.
  std::vector<ColumnEntry> columns;
  std::vector<RowEntry> rows;
  std::map<std::string, Toolchain> toolchains;
  std::vector<CellPattern> exclude;
  std::vector<CellPattern> expect;
  MachineSpec machine;  ///< What every row must cover.
};

/// The values of `{variant}`, `{cuda}` and `{python}`. `cuda` is torch's own word where that is known, and is
/// otherwise read from a variant such as "cu113".
StringMap placeholders(const std::string& variant, const std::string& python, const std::string& cuda = {});
/// What the matrix and the recipe set for a cell's probes, with the placeholders still in it.
StringMap cell_variables(const Row& row, const Column& column);
Settings expand(Settings settings, const StringMap& values);
Toolchain expand(Toolchain toolchain, const StringMap& values);

}  // namespace matrix
