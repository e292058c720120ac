#include "system/binary/device_code.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <gelf.h>

#include <cstring>
#include <memory>
#include <set>

namespace matrix {
namespace {

// A fat binary is a header followed by images, each with a header of its own.
struct FatHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t size;
};

struct ImageHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t size;
  std::uint64_t packing;
  std::uint32_t code_version;
  std::uint32_t architecture;
};

constexpr std::string_view fat_magic = "\x50\xED\x55\xBA";
constexpr std::uint16_t ptx_image = 1;
constexpr std::uint16_t machine_image = 2;

/// Takes a header and the body that it announces off the front of `bytes`. False if they do not fit.
template <class Header>
bool take(std::string_view& bytes, Header& header, std::string_view& body) {
  if (bytes.size() < sizeof header) return false;
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  if (header.header_size < sizeof header || header.header_size > bytes.size() ||
      header.size > bytes.size() - header.header_size) {
    return false;
  }
  body = bytes.substr(header.header_size, header.size);
  bytes.remove_prefix(header.header_size + header.size);
  return true;
}

void list_images(std::string_view section, std::set<std::string>& found) {
  // The linker pads between the fat binaries of its inputs.
  while (section.find(fat_magic) != std::string_view::npos) {
    section.remove_prefix(section.find(fat_magic));
    FatHeader fat{};
    std::string_view images;
    if (!take(section, fat, images)) return;
    ImageHeader image{};
    for (std::string_view code; take(images, image, code);) {
      if (code.empty() || (image.kind != ptx_image && image.kind != machine_image)) continue;
      found.insert(fmt::format("{}_{}", image.kind == ptx_image ? "compute" : "sm", image.architecture));
    }
  }
}

}  // namespace

Strings read_device_code(const fs::path& path) {
  static const unsigned version = elf_version(EV_CURRENT);
  if (version == EV_NONE || !is_elf(path)) return {};
  const Descriptor file(path, O_RDONLY);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr), elf_end);
  std::size_t names = 0;
  if (!elf || elf_getshdrstrndx(elf.get(), &names) != 0) return {};
  std::set<std::string> found;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    const char* name = elf_strptr(elf.get(), names, header.sh_name);
    const Elf_Data* data = elf_rawdata(section, nullptr);
    if (name == nullptr || data == nullptr || data->d_buf == nullptr || data->d_size == 0) continue;
    const std::string_view bytes(static_cast<const char*>(data->d_buf), data->d_size);
    if (std::string_view(name) == ".nv_fatbin") list_images(bytes, found);
    if (std::string_view(name) == ".hip_fatbin") found.insert("hip");
  }
  return {found.begin(), found.end()};
}

}  // namespace matrix
