#include "reports/gpu_table.hpp"

#include <algorithm>
#include <set>

#include "gpu/coverage.hpp"
#include "gpu/drivers.hpp"
#include "gpu/names.hpp"

namespace matrix {
namespace {

GpuTable::Answer answer_for(const GpuCoverage& coverage, const Gpu& gpu, const MachineSpec& machine) {
  const std::string& architecture = gpu.architecture;
  BundleCounts reach{contains(coverage.native, architecture) ? 1U : 0U,
                     contains(coverage.through_ptx, architecture) ? 1U : 0U,
                     contains(coverage.partly, architecture) ? 1U : 0U};
  // The coverage lists only the architectures that have a name.
  if (std::ranges::count(known_gpus(), architecture, &Gpu::architecture) == 0)
    reach = count_bundles({{{coverage.code, 1}}}, architecture, "");
  if (!reach.serves()) return {State::fail, "no code"};
  // What one of the GPUs asks of the driver is no need of the package's.
  std::string needed = coverage.oldest_driver == driver_for_gpus(machine.gpus) ? "" : coverage.oldest_driver;
  if (reach.native == 0) needed = newer_driver(needed, coverage.oldest_ptx_driver);
  if (!is_amd(architecture) && is_older_driver(machine.driver, needed))
    return {State::fail, "driver " + needed};
  return {State::links, reach.unserved > 0 ? "some kernels" : reach.native > 0 ? "yes" : "through PTX"};
}

GpuTable::Row driver_row(const MachineSpec& machine) {
  GpuTable::Row row{"driver " + machine.driver};
  const std::vector<Gpu> unfit = gpus_without_driver(machine);
  for (const Gpu& gpu : machine.gpus) {
    const std::string oldest = driver_for_gpus({gpu});
    if (std::ranges::count(unfit, gpu.name, &Gpu::name) == 0) {
      row.answers.push_back({State::links, is_amd(gpu.architecture) ? "not needed" : "yes"});
    } else {
      row.answers.push_back({State::fail, is_older_driver(machine.driver, oldest)
                                              ? "from " + oldest
                                              : "up to " + last_driver_for(gpu)});
    }
  }
  return row;
}

}  // namespace

GpuTable gpu_table(const Run& run) {
  const MachineSpec& machine = run.info.machine;
  GpuTable table{machine.gpus};
  if (machine.gpus.size() < 2) return table;
  std::set<std::pair<std::string, Strings>> seen;
  const auto add = [&](const std::string& name, const GpuCoverage& coverage) {
    if (!seen.emplace(name, coverage.code).second) return;
    GpuTable::Row& row = table.rows.emplace_back(GpuTable::Row{name});
    for (const Gpu& gpu : machine.gpus) row.answers.push_back(answer_for(coverage, gpu, machine));
  };
  for (const Cell& cell : run.cells) {
    if (cell.torch_gpu || cell.cause_id() == CauseId::cpu_only)
      add("torch " + cell.torch, cell.torch_gpu.value_or(GpuCoverage()));
  }
  for (const Cell& cell : run.cells) {
    if (cell.gpu) add(cell.extension, *cell.gpu);
  }
  // A package that could not be read may have GPU code, so the table must not look whole without it.
  for (const Cell& cell : table.rows.empty() ? std::vector<Cell>() : run.cells) {
    const bool is_listed = std::ranges::count(table.rows, cell.extension, &GpuTable::Row::name) > 0;
    const bool was_read = is_verdict(cell.state) || cell.torch_gpu || cell.state == State::excluded;
    if (!is_listed && !was_read)
      table.rows.push_back(
          {cell.extension, std::vector<GpuTable::Answer>(machine.gpus.size(), {State::unknown, "unknown"})});
  }
  if (!table.rows.empty() && !machine.driver.empty()) table.rows.push_back(driver_row(machine));
  return table;
}

}  // namespace matrix
