#pragma once

#include "model/run.hpp"

namespace matrix {

struct ShippedFile {
  std::string path;  ///< From the top of the export.
  std::string sha256;
};

/// One row's bytes for one Python, and what was seen of them.
struct ShippedBuild {
  std::string row;
  std::string python;
  std::string binary;  ///< The hash that its cells record.
  std::string folder;  ///< From the top of the export, and always inside it.
  std::vector<ShippedFile> files;
  RowInfo origin;
  Strings passed;
  Strings partial;  ///< Those of `passed` whose GPU probes did not run.
  Strings failed;
  Strings undecided;
};

struct LeftOut {
  std::string row;
  std::string reason;
};

/// What `matrix export` writes, as its manifest has it.
struct Shipment {
  int schema = 1;
  std::string name;  ///< The matrix's.
  std::int64_t run = 0;
  std::vector<ShippedBuild> builds;
  std::vector<LeftOut> left_out;
};

struct ShipmentRule {
  Strings only;  ///< Patterns of rows; none stands for all.
  bool passed_everywhere = false;
};

/// The builds of a run that passed on some column, each with a folder of its own and no files yet.
Shipment select_shipment(const Run& run, const ShipmentRule& rule);

}  // namespace matrix
