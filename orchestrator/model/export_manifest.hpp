#pragma once

#include "model/run.hpp"

namespace matrix {

/// One file that `matrix export` has written.
struct ExportedFile {
  std::string path;  ///< The path, relative to the export's top folder.
  std::string sha256;
};

/// One exported build of an extension for one Python, with its results on each torch build (column).
struct ExportedBuild {
  std::string row;  ///< The name of the build's row in the grid.
  std::string python;
  std::string binary;  ///< The hash of the build, as its results (cells) record it.
  std::string folder;  ///< The build's folder, relative to the export's top folder and always inside that.
  std::vector<ExportedFile> files;
  RowInfo origin;     ///< How the build was made.
  Strings passed;     ///< The columns on which the build passed.
  Strings partial;    ///< The columns in `passed` whose GPU probes did not run.
  Strings failed;     ///< The columns on which the build failed.
  Strings undecided;  ///< The columns on which the build has no verdict.
};

/// A row that was not exported, and the reason.
struct LeftOut {
  std::string row;
  std::string reason;
};

/// A static package index of the wheels that passed on one torch.
struct ExportedIndex {
  std::string torch;
  std::string folder;  ///< The index's folder, relative to the export's top folder.
  Strings wheels;
  /// The command that installs the torch, and the newest of each package in this index.
  std::string install;
};

/// The manifest that lists everything `matrix export` has written.
struct ExportManifest {
  int schema = 1;        ///< The version of the manifest's format.
  std::string name;      ///< The name of the matrix.
  std::int64_t run = 0;  ///< The id of the run that was exported.
  std::vector<ExportedBuild> builds;
  std::vector<LeftOut> left_out;
  std::vector<ExportedIndex> indexes;
  Strings warnings;
  /// The folder of the one index that has the stamped wheels of all torches; empty if there is none.
  std::string index;
};

}  // namespace matrix
