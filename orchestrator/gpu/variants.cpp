#include "gpu/variants.hpp"

#include <algorithm>

#include "gpu/coverage.hpp"
#include "gpu/drivers.hpp"
#include "packages/version.hpp"
#include "text/table.hpp"

namespace matrix {

const EmbeddedFiles& gpu_tables();

Strings variants_for(const Machine& machine) {
  const std::vector<Gpu>& gpus = machine.stated.gpus;
  const std::string& driver = machine.stated.driver;
  const bool wants_rocm = std::ranges::any_of(gpus, is_amd, &Gpu::architecture);
  const auto cuda_suits = [&](const Strings& row) {
    const auto compiles_for = [&](const Gpu& gpu) {
      return !version_less(gpu.architecture, row.at(2)) && version_less(gpu.architecture, row.at(3));
    };
    return std::ranges::all_of(gpus, compiles_for) &&
           (driver.empty() || !is_older_driver(driver, driver_for_cuda(row.at(1), machine.system)));
  };
  Strings variants;
  for (const Strings& row : read_table(gpu_tables(), "variants.tsv")) {
    if (row.front().starts_with("rocm") ? wants_rocm : !wants_rocm && cuda_suits(row))
      variants.push_back(row.front());
  }
  return variants;
}

}  // namespace matrix
