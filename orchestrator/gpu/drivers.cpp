#include "gpu/drivers.hpp"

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

}  // namespace

std::string driver_for_cuda(const std::string& cuda, System system) {
  std::string driver;
  for (const Strings& row : releases()) {
    if (major_of(row[release]) == major_of(cuda) && (driver.empty() || !version_less(cuda, row[release])))
      driver = row.at(system == System::windows ? on_windows : on_linux);
  }
  return driver;
}

std::string driver_for_ptx(const std::string& isa) {
  for (const Strings& row : releases()) {
    if (row[ptx] == isa) return row[branch];
  }
  return {};
}

std::string cuda_of_driver(const std::string& driver, System system) {
  std::string cuda;
  for (const Strings& row : releases()) {
    if (!is_older_driver(driver, driver_for_cuda(row[release], system))) cuda = major_of(row[release]);
  }
  return cuda;
}

bool is_older_driver(const std::string& driver, const std::string& than) {
  if (driver.empty() || than.empty()) return false;
  Strings parts = split(than, '.');
  parts.resize(std::min(parts.size(), split(driver, '.').size()));
  return Version::parse(driver) < Version::parse(join(parts, "."));
}

}  // namespace matrix
