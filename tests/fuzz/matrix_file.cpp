// Any text is a plan with rows and columns, or a BadInput that names a file.

#include "spec/matrix_file.hpp"

#include "input.hpp"
#include "model/state.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace matrix;
  try {
    const MatrixFile matrix = parse_matrix(std::string(as_text(data, size)), "/nowhere/fuzz.yaml");
    require(!matrix.rows.empty() && !matrix.columns.empty());
    for (const RowEntry& entry : matrix.rows) {
      const Recipe& recipe = *entry.common.recipe;
      require(!recipe.probes.empty() && !contains(recipe.name, "/") && !recipe.package.starts_with('-'));
    }
  } catch (const BadInput& fault) {
    require(std::string_view(fault.what()).starts_with('/') || contains(fault.what(), ".yaml:"));
  }
  return 0;
}
