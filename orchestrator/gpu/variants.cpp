#include "gpu/variants.hpp"

#include <algorithm>

#include "gpu/coverage.hpp"
#include "gpu/drivers.hpp"
#include "model/matrix_file.hpp"
#include "packages/version.hpp"
#include "text/table.hpp"

namespace matrix {

const EmbeddedFiles& gpu_tables();

namespace {

/// The rows of variants.tsv, and a row for each other GPU variant in `listed`, newest first. A CUDA release
/// is taken to compile for the same GPUs as the one before it.
std::vector<Strings> variant_rows(const Strings& listed) {
  std::vector<Strings> rows = read_table(gpu_tables(), "variants.tsv");
  for (const std::string& name : listed) {
    const std::string cuda = placeholders(name, "").at("cuda");
    if (cuda.empty() && !matches("rocm[0-9]*", name)) continue;
    const auto earlier = std::ranges::find_if(rows, [&](const Strings& row) {
      return row.front().starts_with("rocm") == cuda.empty() && !version_less(name, row.front());
    });
    if (earlier == rows.end() || earlier->front() == name) continue;
    rows.insert(earlier, cuda.empty() ? Strings{name} : Strings{name, cuda, earlier->at(2), earlier->at(3)});
  }
  return rows;
}

}  // namespace

Strings variants_for(const Machine& machine, const Strings& listed) {
  const bool wants_rocm = !machine.stated.gpus.empty() && is_amd(machine.stated.gpus.front().architecture);
  std::vector<Gpu> gpus = of_vendor(machine.stated.gpus, wants_rocm);
  const std::string& driver = machine.stated.driver;
  // Of GPUs that were only detected, no more than the default device must be served.
  if (contains(machine.stated.detected, "gpu")) gpus.resize(1);
  const auto cuda_suits = [&](const Strings& row) {
    const auto compiles_for = [&](const Gpu& gpu) {
      return !version_less(gpu.architecture, row.at(2)) && version_less(gpu.architecture, row.at(3));
    };
    return std::ranges::all_of(gpus, compiles_for) &&
           (driver.empty() || !is_older_driver(driver, driver_for_cuda(row.at(1), machine.system)));
  };
  Strings variants;
  for (const Strings& row : variant_rows(listed)) {
    if (row.front().starts_with("rocm") ? wants_rocm : !wants_rocm && cuda_suits(row))
      variants.push_back(row.front());
  }
  return variants;
}

}  // namespace matrix
