#include "gpu/drivers.hpp"

#include <algorithm>

#include "packages/version.hpp"
#include "text/table.hpp"

namespace matrix {

const EmbeddedFiles& gpu_tables();

namespace {

enum Field : std::size_t { release, ptx, branch, on_linux, on_windows };

const std::vector<Strings>& releases() {
  static const std::vector<Strings> rows = read_table(gpu_tables(), "drivers.tsv");
  return rows;
}

std::string major_of(const std::string& version) { return version.substr(0, version.find('.')); }

std::string driver_after_table() { return std::to_string(std::stoi(releases().back()[branch]) + 1); }

/// Column 1 of gpu_drivers.tsv has a GPU's first branch, and column 2 its last.
std::string branch_of(const Gpu& gpu, std::size_t column) {
  static const std::vector<Strings> rows = read_table(gpu_tables(), "gpu_drivers.tsv");
  for (const Strings& row : rows) {
    if (row[0] == gpu.architecture && column < row.size()) return row[column];
  }
  return {};
}

}  // namespace

std::string driver_for_cuda(const std::string& cuda, System system) {
  if (Version::parse(cuda) && version_less(major_of(releases().back()[release]), major_of(cuda)))
    return driver_after_table();
  std::string driver;
  for (const Strings& row : releases()) {
    if (major_of(row[release]) == major_of(cuda) && (driver.empty() || !version_less(cuda, row[release])))
      driver = row.at(system == System::windows ? on_windows : on_linux);
  }
  return driver;
}

std::string driver_for_ptx(const std::string& isa) {
  if (!is_known_ptx(isa)) return driver_after_table();
  for (const Strings& row : releases()) {
    if (row[ptx] == isa) return row[branch];
  }
  return {};
}

bool is_known_ptx(const std::string& isa) {
  return isa.empty() || !version_less(releases().back()[ptx], isa);
}

std::string driver_for_gpus(const std::vector<Gpu>& gpus) {
  std::string driver;
  for (const Gpu& gpu : gpus) driver = newer_driver(driver, branch_of(gpu, 1));
  return driver;
}

std::string last_driver_for(const Gpu& gpu) { return branch_of(gpu, 2); }

std::vector<Gpu> gpus_without_driver(const MachineSpec& machine) {
  std::vector<Gpu> gpus;
  if (contains(machine.detected, "driver")) return gpus;
  std::ranges::copy_if(machine.gpus, std::back_inserter(gpus), [&](const Gpu& gpu) {
    // The Windows drivers of a branch have numbers past its name, as 475 has for 470.
    const std::string last = last_driver_for(gpu);
    return is_older_driver(machine.driver, branch_of(gpu, 1)) ||
           (!last.empty() && is_older_driver(std::to_string(std::stoi(last) + 9), machine.driver));
  });
  return gpus;
}

std::string cuda_of_driver(const std::string& driver, System system) {
  std::string cuda;
  for (const Strings& row : releases()) {
    if (!is_older_driver(driver, driver_for_cuda(row[release], system))) cuda = major_of(row[release]);
  }
  return cuda;
}

std::string newer_driver(const std::string& one, const std::string& other) {
  return one.empty() || is_older_driver(one, other) ? other : one;
}

bool is_older_driver(const std::string& driver, const std::string& than) {
  if (driver.empty() || than.empty()) return false;
  Strings parts = split(than, '.');
  parts.resize(std::min(parts.size(), split(driver, '.').size()));
  return Version::parse(driver) < Version::parse(join(parts, "."));
}

}  // namespace matrix
