#include "services/scan/installed.hpp"

#include <algorithm>
#include <list>

#include "abi/cuda_wheels.hpp"
#include "abi/library_names.hpp"
#include "services/scan/files.hpp"

namespace matrix {
namespace {

/// A line of RECORD has a path, a hash and a size.
void read_record(const fs::path& info, PackageFacts& facts) {
  for (const std::string& line : lines(read_file(info / "RECORD"))) {
    const Strings fields = split(line, ',');
    if (fields.size() != 3 || !is_library_name(fields[0])) continue;
    std::error_code absent;
    const std::uintmax_t size = fs::file_size(info.parent_path() / fields[0], absent);
    facts.owned.push_back({fields[0], symbol_key(fields[1]), std::to_string(size) != trim(fields[2])});
  }
}

}  // namespace

std::vector<Clash> installed_cuda_clashes(PackageSet set, const Machine& machine, DiskSource& disk) {
  if (set.torch.folder.empty()) set.torch.folder = set.python.site_packages + "/torch";
  const fs::path folder = disk.locate(set.torch.folder);
  std::error_code ignored;
  if (set.torch.cuda.empty() && fs::exists(folder / "version.py", ignored))
    set.torch.cuda = python_constant(read_file(folder / "version.py"), "cuda");
  std::vector<fs::path> infos(fs::directory_iterator(folder.parent_path(), ignored), {});
  std::ranges::sort(infos);
  std::list<PackageFacts> installed;
  set.packages.clear();
  for (const fs::path& info : infos) {
    if (!matches_any({"nvidia*.dist-info", "cuda*.dist-info", "torch-*.dist-info"}, info.filename()) ||
        !fs::exists(info / "METADATA", ignored) || !fs::exists(info / "RECORD", ignored))
      continue;
    PackageFacts& facts = installed.emplace_back(PackageFacts{Metadata::parse(read_file(info / "METADATA"))});
    read_record(info, facts);
    set.packages.push_back(&facts);
    if (facts.metadata.name != "torch" || !set.torch.requirements.empty()) continue;
    for (const Requirement& one : facts.metadata.requirements) set.torch.requirements.push_back(one.text);
  }
  return examine_cuda_wheels(std::move(set), machine, disk).clashes;
}

}  // namespace matrix
