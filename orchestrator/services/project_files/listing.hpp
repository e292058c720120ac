#pragma once

#include "services/project_files/set_form.hpp"

namespace matrix {

/// One row of what `pip list` or `conda list` prints.
struct ListedPackage {
  std::string name;
  std::string version;
  std::string build;    ///< conda's build string. Empty for a package that pip installed.
  std::string channel;  ///< conda's channel, if the row names one.
  std::string folder;   ///< The source folder of an editable install.
  std::string where;    ///< "file:line"

  bool from_conda() const { return !build.empty(); }
};

/// What a text says is installed in an environment, and on which machine.
struct Listing {
  std::vector<ListedPackage> packages;
  std::string python;  ///< Such as "3.10". Empty if the text does not say.
  MachineSpec machine;
  bool is_partial = false;  ///< The environment has more packages than these.
  /// The CUDA version that torch reported, which is empty for a build without CUDA.
  std::optional<std::string> torch_cuda;
  Strings warnings;
};

/// Reads one row of `pip list`, `conda list` or `conda list --export`. Empty for any other line.
std::optional<ListedPackage> read_listed_package(const std::string& line);
/// Reads the table of `pip list`, `uv pip list`, `poetry show`, `conda list` or `micromamba list`, or the
/// paragraphs of `pip show`, with whatever stands above and below it. Empty if the lines hold no such table.
/// Throws BadInput for a table with a faulty row.
std::optional<Listing> read_listing(const Strings& pasted, const std::string& file);
/// Reads the output of `python -m torch.utils.collect_env`, or of a project's copy of that script. Empty if
/// the lines do not hold it.
std::optional<Listing> read_collect_env(const Strings& lines, const std::string& file);
/// Completes a listing whose rows are all that is known: its Python, its platform, and whether it is whole.
Listing listing_of_rows(std::vector<ListedPackage> rows, const std::string& file);

/// The platform that the names of an environment's packages show, if they show one. Throws BadInput for
/// macOS.
MachineSpec machine_of_names(const Strings& names, const std::string& file);
/// The listing as a set.
SetFormPointer form_of(const Listing& listing);

}  // namespace matrix
