#include "system/binary/build_fingerprint.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <cstring>
#include <functional>

namespace matrix {
namespace {

using namespace std::string_view_literals;

/// Calls `visit` with the place of each `mark`.
void each(std::string_view bytes, std::string_view mark, const std::function<void(std::size_t)>& visit) {
  for (std::size_t at = 0; at < bytes.size(); at += mark.size()) {
    const void* found = memmem(bytes.data() + at, bytes.size() - at, mark.data(), mark.size());
    if (found == nullptr) return;
    at = static_cast<std::size_t>(static_cast<const char*>(found) - bytes.data());
    visit(at);
  }
}

std::string_view string_at(std::string_view bytes, std::size_t at) {
  const std::string_view text = bytes.substr(at, 1000);
  return text.substr(0, text.find('\0'));
}

/// "c10/core/Device.h" of wherever it is installed; empty for a file that is not torch's.
std::string_view header_of(std::string_view path) {
  constexpr std::string_view folder = "include/";
  const std::size_t at = path.rfind(folder);
  path.remove_prefix(at == std::string_view::npos ? path.size() : at + folder.size());
  return starts_with_any(path, {"ATen/", "c10/", "torch/"}) ? path : std::string_view();
}

/// A tensor's flags lie near its end, behind members of three bytes, and so never on the edge of a word.
bool may_hold_flags(unsigned offset) { return offset >= 128 && offset < 256 && offset % 4 != 0; }

}  // namespace

void BuildFingerprint::read_constants(std::string_view section) {
  constexpr std::string_view mark = "INTERNAL ASSERT FAILED at \"";
  each(section, mark, [&](std::size_t at) {
    const std::string_view text = string_at(section, at + mark.size());
    const std::size_t quote = text.find("\":");
    // The path is quoted as in a source file, so that of Windows has each backslash twice.
    const std::string path = replace_all(std::string(text.substr(0, quote)), R"(\\)", "/");
    const std::string_view header = header_of(path);
    if (quote == std::string_view::npos || header.empty()) return;
    const std::string_view line = text.substr(quote + 2);
    landmarks.insert(fmt::format("{}:{}", header, line.substr(0, line.find_first_not_of("0123456789"))));
  });
}

// TORCH_LIBRARY_IMPL(space, KEY, m) defines the object TORCH_LIBRARY_IMPL_static_init_space_KEY_7.
void BuildFingerprint::read_symbol_names(std::string_view section) {
  each(section, "TORCH_LIBRARY_IMPL_static_init_", [&](std::size_t at) {
    const Strings words = split(string_at(section, at), '_');
    if (words.size() > 7) key_names.insert(words.end()[-2]);
  });
  constexpr std::string_view claim = "TORCH_LIBRARY_static_init_";
  each(section, claim, [&](std::size_t at) {
    // The mangled name gives its own length, and may go on behind it.
    std::size_t start = at;
    if (section.substr(0, at).ends_with("STABLE_")) start -= "STABLE_"sv.size();
    std::size_t digits = start;
    while (digits > 0 && start - digits < 3 && section[digits - 1] >= '0' && section[digits - 1] <= '9')
      --digits;
    const std::size_t end =
        start + std::strtoul(std::string(section.substr(digits, start - digits)).c_str(), nullptr, 10);
    at += claim.size();
    if (end > at) namespaces.emplace(string_at(section, at).substr(0, end - at));
  });
}

// A registration calls a constructor with Library::IMPL, which is 1, in esi, and with an optional key of 16
// bits in ecx or r8d. std::optional has its flag behind the value, and c10::optional, until 2.1, before it.
void BuildFingerprint::read_x86_code(std::string_view section) {
  constexpr std::size_t reach = 48;
  each(section, "\xbe\x01\0\0\0"sv, [&](std::size_t at) {
    const std::string_view near = section.substr(at - std::min(at, reach), 2 * reach);
    for (const std::string_view move : {"\x41\xb8"sv, "\xb9"sv}) {
      each(near, move, [&](std::size_t place) {
        const std::string_view value = near.substr(place + move.size(), 4);
        if (value.size() < 4 || value[1] != 0 || value[3] != 0 || (value[0] != 1 && value[2] != 1)) return;
        const auto key = static_cast<unsigned char>(value[2] == 1 ? value[0] : value[2]);
        if (key > 1) key_numbers.insert(key);
      });
    }
  });
}

// The instructions are mov, movzx, test and cmp, with a register and 32 bits of displacement.
void BuildFingerprint::read_x86_flags(std::string_view section) {
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(section[at]); };
  each(section, "\0\0\0"sv, [&](std::size_t at) {
    if (at < 6 || !may_hold_flags(byte(at - 1))) return;
    // The stack pointer and r12 take one more byte, and only a prefix tells them apart.
    const bool is_long = byte(at - 2) == 0x24;
    const std::size_t operands = at - (is_long ? 3 : 2);
    const bool widens = byte(operands - 2) == 0x0f && (byte(operands - 1) & 0xfeU) == 0xb6;
    const bool reads = widens || contains("\x80\x8a\x8b\xf6\xf7"sv, section.substr(operands - 1, 1));
    const bool on_stack = is_long && (byte(operands - (widens ? 3 : 2)) & 0xf1U) != 0x41;
    if (reads && byte(operands) >> 6U == 2 && !on_stack) flag_offsets.insert(byte(at - 1));
  });
}

// The instructions are ldrb and ldrh with an unsigned offset, and any ldur.
void BuildFingerprint::read_arm_flags(std::string_view section) {
  constexpr std::uint32_t stack_pointer = 31;
  for (std::uint32_t word = 0; section.size() >= sizeof word; section.remove_prefix(sizeof word)) {
    std::memcpy(&word, section.data(), sizeof word);
    const unsigned offset = (word & 0xbfc00000) == 0x39400000   ? (word >> 10U & 0xfffU) << (word >> 30U)
                            : (word & 0x3fe00c00) == 0x38400000 ? word >> 12U & 0x1ffU
                                                                : 0;
    if (may_hold_flags(offset) && (word >> 5U & 31U) != stack_pointer) flag_offsets.insert(offset);
  }
}

std::string pybind11_key_in(std::string_view constants) {
  constexpr std::string_view opening = "__pybind11_internals_v";
  const void* found = constants.empty()
                          ? nullptr
                          : memmem(constants.data(), constants.size(), opening.data(), opening.size());
  if (found == nullptr) return {};
  const std::string_view key =
      string_at(constants, static_cast<std::size_t>(static_cast<const char*>(found) - constants.data()))
          .substr(0, 200);
  // pybind11 3 builds further names by adding to the key.
  const std::size_t end = key.find("__", opening.size());
  return end == std::string_view::npos ? "" : std::string(key.substr(0, end + 2));
}

Strings landmarks_of(std::string_view path, std::string_view source) {
  const std::string_view header = header_of(path);
  if (header.empty() || !contains(source, "_ASSERT")) return {};
  Strings found;
  bool within = false;
  std::size_t number = 0;
  for (const std::string& line : lines(source)) {
    ++number;
    const bool opens = contains_any(line, {"TORCH_INTERNAL_ASSERT", "AT_ASSERT"});
    const bool closes = (within || opens) && contains(line, ");");
    // Compilers differ in which line of a call is its __LINE__: the first or the last.
    if (opens || closes) found.push_back(fmt::format("{}:{}", header, number));
    within = (within || opens) && !closes;
  }
  return found;
}

}  // namespace matrix
