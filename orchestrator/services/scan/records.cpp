#include "services/scan/records.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <stdexcept>

#include "abi/library_names.hpp"
#include "packages/version.hpp"

namespace matrix {
namespace {

/// Raise it when the layout changes, or what `read_elf` or `symbol_key` give.
constexpr int format = 12;
constexpr std::string_view magic = "matrix record";
constexpr const char* record_file = "record";

void write_record(const fs::path& folder, const PackageFacts& record) {
  Packer packer;
  packer.text(magic);
  packer.number(format);
  for (const std::string* text : {&record.identity, &record.metadata.name, &record.metadata.version,
                                  &record.cuda, &record.commit, &record.python.own_version})
    packer.text(*text);
  std::string requirements;
  for (const Requirement& one : record.metadata.requirements) requirements += one.text + "\n";
  packer.text(requirements);
  for (const bool flag :
       {record.may_use_torch, record.binds_lazily, record.python.uses_torch, record.python.is_plugin})
    packer.number(flag ? 1 : 0);
  packer.number(record.owned.size());
  for (const PackageFacts::Owned& file : record.owned) {
    packer.text(file.path);
    packer.number(file.digest);
    packer.number(file.batch);
  }
  packer.number(record.files.size());
  for (const auto& [path, file] : record.files) {
    packer.text(path);
    packer.text(file.unreadable);
    packer.list(file.device_code);
    packer.number(file.library.unread ? 1 : 0);
    pack(file.library.object, packer);
    packer.text(file.library.object.compiler);
    packer.list(file.library.object.runtime_exports);
  }
  write_file(folder / record_file, packer.bytes);
}

/// The file is mapped, so a look-up costs only the pages that it touches.
PackageFacts read_record(const fs::path& folder) {
  std::error_code absent;
  const std::size_t size = fs::file_size(folder / record_file, absent);
  if (absent || size == 0) throw BadBinary("a record is empty");
  const Descriptor file(folder / record_file, O_RDONLY);
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (bytes == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map a record");
  const std::shared_ptr<const void> owner(bytes, [size](void* mapped) { munmap(mapped, size); });
  Unpacker unpacker{{static_cast<const char*>(bytes), size}};
  if (unpacker.text() != magic || unpacker.number() != format) throw BadBinary("a record has another format");
  PackageFacts record;
  for (std::string* text : {&record.identity, &record.metadata.name, &record.metadata.version, &record.cuda,
                            &record.commit, &record.python.own_version})
    *text = unpacker.text();
  for (const std::string& line : lines(unpacker.text()))
    record.metadata.requirements.push_back(Requirement::lenient(line));
  for (bool* flag :
       {&record.may_use_torch, &record.binds_lazily, &record.python.uses_torch, &record.python.is_plugin})
    *flag = unpacker.number() != 0;
  for (std::uint64_t left = unpacker.number(); left > 0; --left)
    record.owned.push_back({.path = std::string(unpacker.text()),
                            .digest = unpacker.number(),
                            .batch = static_cast<std::uint32_t>(unpacker.number())});
  for (std::uint64_t left = unpacker.number(); left > 0; --left) {
    PackageFacts::File& member = record.files[std::string(unpacker.text())];
    member.unreadable = unpacker.text();
    member.device_code = unpacker.list();
    const bool unread = unpacker.number() != 0;
    SharedObject object = unpack_object(unpacker, owner);
    object.compiler = unpacker.text();
    object.runtime_exports = unpacker.list();
    member.library = Library(std::move(object));
    member.library.unread = unread;
  }
  return record;
}

}  // namespace

Key WheelRecords::extension_key(const std::string& identity) {
  return Key("wheel-records", format).add("wheel", identity);
}
Key WheelRecords::torch_key(const std::string& identity) {
  return Key("torch-records", format).add("wheel", identity);
}
Key WheelRecords::member_key(const std::string& identity, const std::string& member) {
  return extension_key(identity).add("member", member);
}

PackageFacts WheelRecords::obtain(const Key& key, const std::function<PackageFacts()>& make) const {
  const auto entry = [&] {
    return cache_.obtain(key, [&](const fs::path& folder) { write_record(folder, make()); });
  };
  {
    const Entry stored = entry();
    try {
      return read_record(stored.path);
    } catch (const BadBinary&) {
      fs::remove(stored.path / Cache::complete_mark);
    }
  }
  return read_record(entry().path);
}

void WheelRecords::complete(PackageFacts& torch) const {
  for (auto& [path, file] : torch.files) {
    if (!file.library.unread || !is_torch_library(file_name(path))) continue;
    const std::optional<Entry> entry = cache_.find(member_key(torch.identity, path));
    try {
      if (entry) file = std::move(read_record(entry->path).files[path]);
    } catch (const BadBinary&) {
      continue;  // It stays unread, and `obtain` makes it again if it is needed.
    }
  }
}

const std::vector<PackageFacts>& WheelRecords::torches() {
  std::call_once(listed_, [&] {
    std::error_code ignored;
    for (const auto& item : fs::directory_iterator(cache_.root() / torch_key("").kind(), ignored)) {
      if (!fs::exists(item.path() / Cache::complete_mark, ignored)) continue;
      try {
        builds_.push_back(read_record(item.path()));
        complete(builds_.back());
      } catch (const std::runtime_error&) {
        continue;  // Of an older format, or pruned just now.
      }
    }
    std::ranges::sort(builds_, version_less, [](const PackageFacts& one) { return one.metadata.version; });
  });
  return builds_;
}

}  // namespace matrix
