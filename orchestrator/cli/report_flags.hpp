#pragma once

#include "cli/command.hpp"
#include "reports/reports.hpp"

namespace matrix {

/// The flags --format and -o, which choose a report's format and the file that it is written to.
struct ReportFlags {
  std::string format;
  std::string output;
  bool verbose = false;

  Option format_option();
  Option output_option();
  /// Returns the format to use, going by --json, then --format, then the suffix of -o. The default is "text".
  std::string chosen(bool json) const;
  /// Returns the report of `run` in the format `as`. Only JSON includes `lock`.
  std::string render(const Run& run, const std::string& as, const Lock* lock = nullptr) const;
};

}  // namespace matrix
