#pragma once

#include "analysis/analyzer/import_analyzer.hpp"
#include "services/scan/environment.hpp"

namespace matrix {

/// Gives each extension its Python files, and adds the packages that are examined for their Python alone:
/// those of `installed` that use torch or that the user's imports are about, and the user's own code.
void add_python_subjects(const ImportAnalyzer& analyzer, const std::vector<PackageFacts>& installed,
                         std::vector<FoundExtension>& subjects);

}  // namespace matrix
