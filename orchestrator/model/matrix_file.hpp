#pragma once

#include <map>
#include <memory>
#include <optional>

#include "model/cause.hpp"
#include "model/evidence.hpp"
#include "model/recipe.hpp"

namespace matrix {

// These types hold a parsed matrix file. The file describes a grid: each row is one build of an extension,
// each column is one build of torch, and each cell tests a row on a column.

/// The compilers, flags and environment that an extension is built with.
struct Toolchain {
  std::string name;  ///< Empty for the host's own toolchain.
  std::string cc;
  std::string cxx;
  Strings cflags;
  Strings cxxflags;
  Strings ldflags;
  StringMap env;
  Strings conda;     ///< Packages that are installed and activated for the build.
  Strings channels;  ///< The conda channels that those packages come from.
  /// The command that is put before each build command, in groups of words. A group that contains `{path}` is
  /// repeated for each path that the build needs.
  std::vector<Strings> wrapper;
  std::string python;  ///< The wrapper's own interpreter, in place of the column's.
  bool cuda = true;    ///< Whether a CUDA torch gets the recipe's CUDA build.
};

/// Where packages come from, before the user's default index.
struct Sources {
  std::string index;
  Strings find_links;
  Strings channels;
  bool test_channel = false;  ///< Variants come from the part of PyTorch's index that has release candidates.
};

/// The settings that both rows and columns can be given.
struct Settings {
  Strings requirements;  ///< Further packages to install.
  StringMap env;
  std::string toolchain;  ///< The name of a toolchain.
  Sources sources;
};

/// Which versions of a package an entry asks for. Exactly one of the first four fields is set.
struct Selection {
  Strings versions;
  std::string range;         ///< A specifier, such as ">=2.8".
  Strings nights;            ///< The dates of nightly builds, such as "20220721".
  bool night_range = false;  ///< The entry asks for the nightlies between `from` and `to`.
  std::string from;          ///< The first date of the range of nightlies. This and `to` may each be empty.
  std::string to;
  int latest = 0;  ///< How many of the newest to take from a range; 0 for all.

  bool nightly() const { return night_range || !nights.empty(); }
};

/// The word in `build-with` for torch's nightly of the day before the row's commit.
inline constexpr const char* night_before = "night-before";

/// Where a column's torch comes from.
enum class ColumnKind { index, conda, wheel, installed };

/// One torch build on one Python.
struct Column {
  std::string name;
  std::string where;  ///< The "file:line" of the column's entry.
  ColumnKind kind = ColumnKind::index;
  std::string version;  ///< torch's version, without the variant.
  std::string variant;  ///< torch's build variant, such as "cpu" or "cu113".
  std::string python;
  std::string source;  ///< The conda spec, the wheel or the interpreter.
  bool nightly = false;
  bool from_range = false;  ///< The version came from a range, so it is no fault if it was never published.
  /// The column exists only as a row's `night-before`, and only that row's builds run on it.
  bool brought_in = false;
  Strings runtime;  ///< Conda packages, such as a C++ runtime, whose libraries the column's processes load.
  Settings settings;
  /// Why the column can get no verdicts, if that is known before anything runs.
  std::optional<NoVerdict> obstacle;
};

/// Where a row's extension comes from. `tree` is a local source folder, `bundled` is a source folder that
/// comes with a recipe, and `release` is a version on an index.
enum class RowKind { commit, tree, bundled, release, wheel, conda, sdist };

/// One build of an extension on one Python. Before the grid is laid out, a row from source has no
/// `built_with` yet.
struct Row {
  std::string name;
  std::string where;  ///< The "file:line" of the row's entry.
  RowKind kind = RowKind::commit;
  std::shared_ptr<const Recipe> recipe;
  std::string ref;  ///< The git reference, or the version.
  /// The git URL, the tree, the wheel, the conda spec, the bundled folder's name, or a source package's path
  /// or name.
  std::string source;
  std::string variant;  ///< The build variant of a published row, such as "cu113".
  /// The version of torch that stands for `{torch}` in the row's package sources.
  std::optional<std::string> made_for;
  std::string python;
  bool nightly = false;
  bool from_range = false;  ///< The version came from a range, and was not asked for by name.
  std::string prelude;      ///< Python code that runs before the first probe.
  /// The column, or a pattern for it, that the row's benchmark probes are compared with.
  std::string baseline;
  Settings settings;
  /// Why the row can get no verdicts, if that is known before anything runs.
  std::optional<NoVerdict> obstacle;

  std::string id;          ///< The `id` that the matrix file gives the entry, if any.
  Strings build_with;      ///< The entry's `build-with`: patterns of columns, "self", or nothing.
  Strings nights_before;   ///< The names of the columns that "night-before" stands for in `build_with`.
  std::string built_with;  ///< The name of the column that builds the row.
  Toolchain toolchain;     ///< The toolchain that the row is built with on that column.

  std::string built_on;     ///< That column's Python, where `build-with` names one.
  Strings depends_on;       ///< The ids or names of the rows that are installed beside this row.
  std::string source_name;  ///< The row's name before the building column or an id is added to it.

  /// The Python version that the row is built on.
  const std::string& builder_python() const { return built_on.empty() ? python : built_on; }
  /// Whether `word`, an item of another row's `depends-on`, names this row.
  bool answers_to(const std::string& word) const {
    return word == id || word == source_name || word == recipe->name;
  }
  /// Whether the row is built separately against each column that it is tested on.
  bool builds_everywhere() const { return build_with.empty() || build_with == Strings{"self"}; }
  /// Whether the row is compiled from source, and not installed as a binary.
  bool is_built() const {
    return kind == RowKind::commit || kind == RowKind::tree || kind == RowKind::bundled ||
           kind == RowKind::sdist;
  }
};

/// An entry under `torch:`. The entry expands to one column for each version, variant and Python.
struct ColumnEntry {
  Column common;  ///< The fields that all of those columns share.
  Selection selection;
  Strings variants;
  Strings pythons;
  std::string id;
  /// The entry says `nightly: night-before`, and gives only the columns that rows ask for.
  bool on_demand = false;
};

/// An entry under `extensions:`. The entry expands to one or more rows.
struct RowEntry {
  Row common;     ///< The fields that all of those rows share.
  Strings items;  ///< The entry's commits, trees, wheels or conda specs.
  Selection selection;
  Strings variants;
};

/// An entry under `exclude:` or `expect:`, which selects cells by shell patterns. An empty list of patterns
/// matches everything.
struct CellPattern {
  std::string where;   ///< The "file:line" of the entry.
  Strings extensions;  ///< Patterns of the names of rows.
  Strings torches;
  Strings pythons;
  std::optional<CauseId> cause;  ///< The cause that the cells are expected to fail with, if one is named.
  std::string reason;
  Strings probes;  ///< Patterns of the probes that may fail.
  Strings tests;   ///< Patterns of the tests that may fail.

  /// Whether the entry selects the cell of this row, column and Python.
  bool covers(const std::string& extension, const std::string& torch, const std::string& python) const;
};

/// A matrix file, checked, with its paths made absolute.
struct MatrixFile {
  std::string name;
  std::string file;  ///< The file's path.
  std::string text;  ///< The file's contents.
  std::vector<ColumnEntry> columns;
  std::vector<RowEntry> rows;
  std::map<std::string, Toolchain> toolchains;
  std::vector<CellPattern> exclude;  ///< The cells that are not run.
  std::vector<CellPattern> expect;   ///< The cells that are expected to fail.
  MachineSpec machine;               ///< The target machine that every row must suit.
  std::vector<CauseId> fail_on;      ///< The warnings that count as failures.
};

/// The values of `{variant}`, `{cuda}` and `{python}`. `cuda` is the CUDA version that torch reports. If that
/// is empty, the version is read from a variant such as "cu113".
StringMap placeholders(const std::string& variant, const std::string& python, const std::string& cuda = {});
/// The environment variables that the matrix file and the recipe set for a cell's probes, with their
/// placeholders not yet expanded.
StringMap cell_variables(const Row& row, const Column& column);
/// Each `expand` returns its first argument with placeholders such as `{cuda}` replaced by `values`.
Settings expand(Settings settings, const StringMap& values);
Toolchain expand(Toolchain toolchain, const StringMap& values);

}  // namespace matrix
