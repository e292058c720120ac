#include "system/binary/pe.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>

#include "mangling/symbol.hpp"
#include "system/binary/fat_binaries.hpp"
#include "system/binary/little_endian.hpp"

namespace matrix {
namespace {

// Ordinals have 16 bits, and so no library exports more.
constexpr std::size_t export_limit = 65'536;
// Only a crafted file, whose tables or names overlap, comes near these.
constexpr std::size_t import_limit = 500'000;
constexpr std::size_t library_limit = 4096;
constexpr std::size_t pe_name_bytes_limit = 100'000'000;

constexpr std::size_t export_directory = 0;
constexpr std::size_t import_directory = 1;

std::string machine_name(unsigned number) {
  return number == 0x8664   ? "Windows x86-64"
         : number == 0xaa64 ? "Windows aarch64"
         : number == 0x14c  ? "Windows x86"
                            : fmt::format("Windows machine {}", number);
}

class PeReader {
 public:
  PeReader(const fs::path& path, std::string name) : name_(std::move(name)) {
    std::size_t size = 0;
    try {
      size = fs::file_size(path);
      file_ = Descriptor(path, O_RDONLY);
    } catch (const fs::filesystem_error& refusal) {
      fail(refusal.code().message());
    }
    if (size == 0) return;
    void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file_.get(), 0);
    if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map " + name_);
    mapping_.reset(start, [size](void* mapped) { munmap(mapped, size); });
    bytes_ = {static_cast<const char*>(start), size};
  }

  SharedObject read(ReadDepth depth) {
    result_.soname = lower(file_name(name_));
    result_.versions = {result_.soname};
    read_headers();
    read_imports();
    const std::string_view constants = section(".rdata").bytes;
    if (std::ranges::any_of(result_.imports, is_python_symbol, &Import::name))
      result_.pybind11 = pybind11_key_in(constants);
    if (depth == ReadDepth::without_exports) return std::move(result_);
    read_exports();
    result_.device_code = result_.soname == "torch_python.dll" ? torch_targets_in(constants) : own_kernels();
    if (depth == ReadDepth::whole && std::ranges::any_of(result_.imports, in_torch_namespace, &Import::name))
      result_.fingerprint.read_constants(constants);
    return std::move(result_);
  }

 private:
  struct Section {
    std::string_view name;
    std::uint32_t address = 0;
    std::uint32_t offset = 0;
    std::string_view bytes;
  };

  [[noreturn]] void fail(std::string_view reason) const {
    throw BadBinary(fmt::format("{} cannot be read as a library: {}", name_, reason));
  }
  std::string_view slice(std::uint64_t offset, std::uint64_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset) fail("it is cut off");
    return bytes_.substr(offset, size);
  }
  /// What would be loaded from that address to the end of its section, which must be at least `size` bytes.
  std::string_view loaded_at(std::uint64_t address, std::uint64_t size) const {
    const auto next = std::ranges::upper_bound(sections_, address, {}, &Section::address);
    if (next == sections_.begin() || address - next[-1].address + size > next[-1].bytes.size())
      fail("its tables are corrupt");
    return next[-1].bytes.substr(address - next[-1].address);
  }
  std::string_view text_at(std::uint64_t address) {
    const std::string_view rest = loaded_at(address, 1);
    const std::size_t length = rest.find('\0');
    if (length == std::string_view::npos || length == 0) fail("its names are corrupt");
    spend(length);
    return rest.substr(0, length);
  }
  void spend(std::size_t name_bytes) {
    name_bytes_ += name_bytes;
    if (name_bytes_ > pe_name_bytes_limit) fail("its names are too long");
  }
  Section section(std::string_view name) const {
    const auto found = std::ranges::find(sections_, name, &Section::name);
    return found == sections_.end() ? Section() : *found;
  }
  /// The address of one of the loader's tables; 0 if the file has none.
  std::uint32_t directory(std::size_t place) const {
    return number_at<std::uint32_t>(directories_, 8 * place);
  }

  void read_headers() {
    using namespace std::string_view_literals;
    if (!bytes_.starts_with("MZ")) fail("it has no PE header");
    const std::uint64_t start = number_at<std::uint32_t>(slice(0, 64), 60);
    const std::string_view header = slice(start, 24);
    if (!header.starts_with("PE\0\0"sv)) fail("it has no PE header");
    result_.machine = machine_name(number_at<std::uint16_t>(header, 4));

    const std::string_view optional = slice(start + header.size(), number_at<std::uint16_t>(header, 20));
    const auto kind = number_at<std::uint16_t>(optional, 0);
    wide_ = kind == 0x20b;
    const std::size_t fixed = wide_ ? 112 : 96;
    if ((!wide_ && kind != 0x10b) || optional.size() < fixed) fail("its header is corrupt");
    directories_ = optional.substr(fixed, 8 * std::size_t{number_at<std::uint32_t>(optional, fixed - 4)});

    constexpr std::size_t entry_size = 40;
    for (std::string_view table =
             slice(start + header.size() + optional.size(), entry_size * number_at<std::uint16_t>(header, 6));
         !table.empty(); table.remove_prefix(entry_size)) {
      const auto size = number_at<std::uint32_t>(table, 16);
      const auto offset = number_at<std::uint32_t>(table, 20);
      sections_.push_back({.name = table.substr(0, std::min<std::size_t>(8, table.find('\0'))),
                           .address = number_at<std::uint32_t>(table, 12),
                           .offset = offset,
                           .bytes = size == 0 ? std::string_view() : slice(offset, size)});
    }
    if (!std::ranges::is_sorted(sections_, {}, &Section::address)) fail("its sections are corrupt");
  }

  void read_imports() {
    constexpr std::size_t entry_size = 20;
    if (directory(import_directory) == 0) return;
    for (std::size_t place = 0;; ++place) {
      const std::string_view entry = loaded_at(directory(import_directory) + place * entry_size, entry_size);
      const auto names = number_at<std::uint32_t>(entry, 0);
      const auto name = number_at<std::uint32_t>(entry, 12);
      const auto addresses = number_at<std::uint32_t>(entry, 16);
      if (name == 0 || addresses == 0) return;
      if (place == library_limit) fail("it needs too many libraries");
      const std::string library = lower(std::string(text_at(name)));
      if (!contains(result_.needed, library)) {
        result_.needed.push_back(library);
        result_.version_needs.push_back({library, library});
      }
      // Until the file is loaded, the table of addresses is a copy of that of names, which may be absent.
      read_imports_from(library, names != 0 ? names : addresses);
    }
  }

  void read_imports_from(const std::string& library, std::uint64_t address) {
    const std::size_t width = wide_ ? 8 : 4;
    for (;; address += width) {
      const auto entry = number_at<std::uint64_t>(loaded_at(address, width).substr(0, width), 0);
      if (entry == 0) return;
      if (result_.imports.size() == import_limit) fail("it has too many imports");
      spend(library.size());
      const bool by_ordinal = entry >> (8 * width - 1) != 0;
      // A name follows two bytes of a hint.
      result_.imports.emplace_back(
          by_ordinal ? fmt::format("#{}", entry & 0xffffU) : std::string(text_at(entry + 2)), library, false);
    }
  }

  void read_exports() {
    if (directory(export_directory) == 0) return;
    const std::string_view header = loaded_at(directory(export_directory), 40);
    const auto table = [&](std::size_t count_at, std::size_t address_at) {
      const std::size_t count = number_at<std::uint32_t>(header, count_at);
      if (count > export_limit) fail("it has too many exports");
      if (count == 0) return std::string_view();
      return loaded_at(number_at<std::uint32_t>(header, address_at), 4 * count).substr(0, 4 * count);
    };
    Strings exports;
    const std::size_t first_ordinal = number_at<std::uint32_t>(header, 16);
    const std::string_view addresses = table(20, 28);
    for (std::size_t at = 0; at < addresses.size(); at += 4) {
      if (number_at<std::uint32_t>(addresses, at) != 0)
        exports.push_back(fmt::format("#{}@{}", first_ordinal + at / 4, result_.soname));
    }
    ScopeKeys scopes;
    const std::string_view names = table(24, 32);
    for (std::size_t at = 0; at < names.size(); at += 4) {
      const std::string_view name = text_at(number_at<std::uint32_t>(names, at));
      scopes.add(name, true);
      exports.push_back(fmt::format("{}@{}", name, result_.soname));
    }
    result_.exports = SymbolSet({exports.begin(), exports.end()}, scopes.take());
  }

  /// The names of sections are cut to eight letters.
  DeviceCode own_kernels() const {
    const auto part = [&](std::string_view name) {
      const Section found = section(name);
      return FilePart{file_.get(), found.offset, found.bytes.size()};
    };
    FatBinaries found;
    found.read_cuda(part(".nv_fatb"));
    found.read_cuda(part("__nv_rel"));
    found.read_hip(part(".hip_fat"));
    return found.code();
  }

  std::string name_;
  Descriptor file_;
  std::shared_ptr<void> mapping_;
  std::string_view bytes_;
  std::string_view directories_;
  std::vector<Section> sections_;
  bool wide_ = false;  ///< Addresses have 64 bits.
  std::size_t name_bytes_ = 0;
  SharedObject result_;
};

}  // namespace

SharedObject read_pe(const fs::path& path, ReadDepth depth, const std::string& name) {
  return PeReader(path, name.empty() ? path.string() : name).read(depth);
}

}  // namespace matrix
