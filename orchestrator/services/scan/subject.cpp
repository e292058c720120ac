#include "services/scan/subject.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "abi/library_names.hpp"
#include "services/scan/metadata.hpp"

namespace matrix {
namespace {

/// The folder whose lib/ holds torch's libraries, given that, one of them, or an environment around it.
fs::path find_torch_folder(const fs::path& path) {
  std::vector<fs::path> candidates{path, path / "torch", path.parent_path()};
  if (!fs::is_directory(path)) candidates = {path.parent_path().parent_path()};
  std::error_code ignored;
  for (const auto& item : fs::directory_iterator(path / "lib", ignored)) {
    candidates.insert(candidates.begin(), item.path() / "site-packages/torch");
  }
  for (const fs::path& folder : candidates) {
    if (fs::exists(folder / "lib/libc10.so", ignored)) return folder;
  }
  throw BadInput(fmt::format("{} is no torch: there is no lib/libc10.so in or beside it", path.string()));
}

}  // namespace

Subject Subject::extension(Record record) {
  Subject subject{.record = std::move(record)};
  Evidence& evidence = subject.evidence;
  evidence.package = subject.record.name;
  evidence.version = subject.record.version;
  evidence.declared_torch = declared_torch(subject.record.requirements);
  const bool brings_cuda =
      std::ranges::any_of(subject.record.requirements, [](const std::string& requirement) {
        return starts_with_any(required_name(requirement), {"nvidia-", "cuda-"});
      });
  for (const auto& [path, file] : subject.record.files) {
    evidence.binaries.push_back(std::string(site) + path);
    const std::string root = std::string(site) + path.substr(0, path.find('/'));
    if (!contains(evidence.roots, root)) evidence.roots.push_back(root);
    if (brings_cuda)
      std::ranges::copy_if(file.library.elf.needed, std::back_inserter(subject.assumed), is_gpu_library);
  }
  return subject;
}

Subject Subject::torch(Record record, const std::string& python) {
  Subject subject{.record = std::move(record)};
  subject.evidence.python.version = python;
  TorchFacts& torch = subject.evidence.torch;
  torch = {
      .version = subject.record.version, .cuda = subject.record.cuda, .folder = std::string(site) + "torch"};
  for (const auto& [path, file] : subject.record.files) {
    if (is_torch_library(file_name(path))) torch.libraries.push_back(std::string(site) + path);
  }
  return subject;
}

Subject Subject::extension(const fs::path& path) {
  Subject subject;
  subject.evidence.roots = {path};
  if (fs::is_directory(path)) {
    subject.evidence.binaries = shared_libraries_in(path);
    if (subject.evidence.binaries.empty()) throw BadInput(path.string() + " holds no shared library");
    return subject;
  }
  try {
    read_elf(path, ElfDepth::without_exports);
  } catch (const BadBinary& error) {
    throw BadInput(error.what());
  }
  subject.evidence.binaries = {path};
  return subject;
}

Subject Subject::torch(const fs::path& path) {
  Subject subject;
  TorchFacts& torch = subject.evidence.torch;
  const fs::path folder = find_torch_folder(path);
  torch.folder = folder;
  for (const std::string& library : shared_libraries_in(folder / "lib")) {
    if (!is_torch_library(file_name(library))) continue;
    try {
      read_elf(library, ElfDepth::without_exports);
    } catch (const BadBinary& error) {
      throw BadInput(error.what());
    }
    torch.libraries.push_back(library);
  }
  if (fs::exists(folder / "version.py")) {
    const std::string text = read_file(folder / "version.py");
    torch.version = python_constant(text, "__version__");
    torch.cuda = python_constant(text, "cuda");
  }
  if (const std::string python = folder.parent_path().parent_path().filename();
      matches("python3.*", python)) {
    subject.evidence.python.version = python.substr(python.find('3'));
  }
  return subject;
}

const Record::File* PairSource::find(const std::string& path) const {
  const std::string member = path.substr(Subject::site.size());
  for (const Record* record : records_) {
    if (const auto found = record->files.find(member); found != record->files.end()) return &found->second;
  }
  return nullptr;
}

const Library* PairSource::open(const std::string& path) {
  if (!path.starts_with(Subject::site)) return disk_.open(path);
  const Record::File* file = find(path);
  if (file != nullptr && !file->unreadable.empty()) throw BadBinary(file->unreadable);
  return file != nullptr ? &file->library : nullptr;
}

bool PairSource::exists(const std::string& path) {
  return path.starts_with(Subject::site) ? find(path) != nullptr : disk_.exists(path);
}

}  // namespace matrix
