#include "system/binary/fat_binaries.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "system/binary/frames.hpp"
#include "system/binary/little_endian.hpp"

namespace matrix {
namespace {

constexpr std::string_view fat_magic = "\x50\xED\x55\xBA";
constexpr std::size_t fat_header_size = 16;
constexpr std::size_t image_header_size = 48;
constexpr unsigned ptx_image = 1;
constexpr unsigned machine_image = 2;
constexpr std::uint64_t for_one_architecture = 0x100000;
constexpr std::uint64_t for_one_family = 0x200000;

constexpr std::string_view bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressed_magic = "CCOB";
constexpr unsigned zstd_method = 1;
// Room for the entries of two hundred targets, and for the first block of a zstd frame.
constexpr std::size_t bundle_head_size = 16'384;
constexpr std::size_t frame_head_size = 132'000;

// No compiler knows as many. The limit keeps a crafted file from making work for every later step.
constexpr std::size_t list_limit = 256;

/// Moves on to the first of the marks, over the padding that a linker puts between its inputs.
bool seek(FilePart& rest, std::initializer_list<std::string_view> marks) {
  constexpr std::size_t piece = 4096;
  for (;; rest = rest.part(piece - bundle_magic.size())) {
    const std::string bytes = rest.front(piece);
    std::size_t at = std::string::npos;
    for (const std::string_view mark : marks) at = std::min(at, bytes.find(mark));
    if (at != std::string::npos) {
      rest = rest.part(at);
      return true;
    }
    if (bytes.size() < piece) return false;
  }
}

void sort_targets(Strings& targets) {
  std::ranges::sort(targets, [](const std::string& left, const std::string& right) {
    return strverscmp(left.c_str(), right.c_str()) < 0;
  });
  targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
}

bool is_spelled_with(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [&](char letter) { return is_alnum_or(letter, others); });
}

/// "gfx942" of "hipv4-amdgcn-amd-amdhsa--gfx942:xnack-"; empty for the host's entry.
std::string_view amd_target(std::string_view id) {
  id = id.substr(0, id.find(':'));
  id.remove_prefix(std::min({id.find("gfx"), id.find("amdgcnspirv"), id.size()}));
  return id.size() < 32 && is_spelled_with(id, "-") ? id : std::string_view();
}

/// The words of a text that consists only of GPU targets. Empty for any other text.
Strings target_list(std::string_view text) {
  Strings targets;
  for (const std::string& word : split(text, ' ')) {
    if (word.empty()) continue;
    const std::string target = word.substr(0, word.find(':'));
    if (!matches_any({"sm_[1-9]*", "compute_[1-9]*", "gfx[1-9]*", "amdgcnspirv"}, target) ||
        !is_spelled_with(target, "_-"))
      return {};
    targets.push_back(target);
  }
  sort_targets(targets);
  return targets;
}

}  // namespace

std::string FilePart::front(std::size_t limit) const {
  std::string bytes(std::min<std::uint64_t>(limit, size), '\0');
  const ssize_t count = pread(file, bytes.data(), bytes.size(), static_cast<off_t>(offset));
  bytes.resize(count < 0 ? 0 : static_cast<std::size_t>(count));
  return bytes;
}

FilePart FilePart::part(std::uint64_t from, std::uint64_t limit) const {
  from = std::min(from, size);
  return {file, offset + from, std::min(limit, size - from)};
}

// A fat binary is a header followed by images, each with a header of its own that is never compressed.
void FatBinaries::read_cuda(FilePart section) {
  while (seek(section, {fat_magic})) {
    const std::string header = section.front(fat_header_size);
    const auto header_size = number_at<std::uint16_t>(header, 6);
    const auto size = number_at<std::uint64_t>(header, 8);
    section = section.part(header_size);
    if (header_size < fat_header_size || size > section.size) return;
    read_images(section.part(0, size));
    section = section.part(size);
  }
}

void FatBinaries::read_images(FilePart images) {
  Strings targets;
  while (images.size > 0) {
    const std::string header = images.front(image_header_size);
    const auto kind = number_at<std::uint16_t>(header, 0);
    const auto header_size = number_at<std::uint32_t>(header, 4);
    const auto size = number_at<std::uint64_t>(header, 8);
    const auto flags = number_at<std::uint64_t>(header, 40);
    images = images.part(header_size);
    if (header_size < image_header_size || size > images.size || targets.size() > list_limit) break;
    images = images.part(size);
    if (size == 0 || (kind != ptx_image && kind != machine_image)) continue;
    append_once(targets, fmt::format("{}_{}{}", kind == ptx_image ? "compute" : "sm",
                                     number_at<std::uint32_t>(header, 28),
                                     (flags & for_one_architecture) != 0 ? "a"
                                     : (flags & for_one_family) != 0     ? "f"
                                                                         : ""));
    if (kind == ptx_image) {
      ptx_isa_ =
          std::max(ptx_isa_, {number_at<std::uint16_t>(header, 26), number_at<std::uint16_t>(header, 24)});
    }
  }
  count(std::move(targets));
}

void FatBinaries::read_hip(FilePart section) {
  while (seek(section, {bundle_magic, compressed_magic})) {
    const std::string head = section.front(bundle_head_size);
    std::uint64_t size = 0;
    if (head.starts_with(bundle_magic)) {
      size = read_bundle(head);
    } else if (const auto version = number_at<std::uint16_t>(head, 4); version == 2 || version == 3) {
      size = version == 2 ? number_at<std::uint32_t>(head, 8) : number_at<std::uint64_t>(head, 8);
      const FilePart frame = section.part(0, size).part(version == 2 ? 24 : 32);
      if (number_at<std::uint16_t>(head, 6) == zstd_method)
        read_bundle(decompress_front(frame.front(frame_head_size), bundle_head_size));
    }
    section = section.part(std::max<std::uint64_t>(size, compressed_magic.size()));
  }
  unread_hip_ = counts_.empty();
}

std::uint64_t FatBinaries::read_bundle(std::string_view head) {
  constexpr std::size_t entry_size = 24;
  if (!head.starts_with(bundle_magic)) return 0;
  Strings targets;
  std::uint64_t end = 0;
  std::size_t at = bundle_magic.size() + 8;
  for (auto left = number_at<std::uint64_t>(head, bundle_magic.size()); left > 0; --left) {
    const auto offset = number_at<std::uint64_t>(head, at);
    const auto size = number_at<std::uint64_t>(head, at + 8);
    const auto length = number_at<std::uint64_t>(head, at + 16);
    at += entry_size;
    if (at > head.size() || length > head.size() - at) break;
    const std::string_view target = amd_target(head.substr(at, length));
    if (size > 0 && !target.empty()) targets.emplace_back(target);
    at += length;
    end = std::max({end, offset + size, std::uint64_t{at}});
  }
  count(std::move(targets));
  return end;
}

void FatBinaries::count(Strings targets) {
  sort_targets(targets);
  if (!targets.empty() && (counts_.size() < list_limit || counts_.contains(targets))) ++counts_[targets];
}

DeviceCode FatBinaries::code() const {
  DeviceCode code;
  for (const auto& [targets, count] : counts_) code.bundles.push_back({targets, count});
  if (ptx_isa_.first > 0) code.ptx_isa = fmt::format("{}.{}", ptx_isa_.first, ptx_isa_.second);
  return code;
}

// The list ends with a NUL, but may follow a constant that has none. Other texts name single targets too, so
// the longest list wins, and a tie tells nothing.
DeviceCode torch_targets_in(std::string_view constants) {
  constexpr std::size_t text_limit = 2000;
  if (!contains(constants, "_cuda_getArchFlags")) return {};
  Strings longest;
  bool tie = false;
  for (const std::string_view mark : {"sm_", "compute_", "gfx"}) {
    for (std::size_t at = 0; (at = constants.find(mark, at)) != std::string_view::npos;) {
      std::string_view text = constants.substr(at, text_limit);
      text = text.substr(0, text.find('\0'));
      Strings targets = target_list(text);
      // The end of a sentence is no list.
      if (at > 0 && constants[at - 1] == ' ' && targets.size() == 1) targets.clear();
      at += targets.empty() ? mark.size() : text.size();
      if (targets.size() == longest.size()) tie = tie || targets != longest;
      if (targets.size() <= longest.size()) continue;
      longest = std::move(targets);
      tie = false;
    }
  }
  if (tie || longest.empty()) return {};
  return {.bundles = {{std::move(longest), 1}}};
}

}  // namespace matrix
