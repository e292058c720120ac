#include "services/install/record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "packages/requirement.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

/// A RECORD writes its hashes in URL-safe base64, without padding.
std::string base64_as_hex(std::string_view text) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  std::string hex;
  std::size_t bits = 0;
  unsigned count = 0;
  for (const char digit : text) {
    bits = bits << 6U | (digits.find(digit) & 63U);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    hex += fmt::format("{:02x}", bits >> count & 255U);
  }
  return hex;
}

/// A line of a RECORD has a path, a hash and a size. The path is in quotes if it holds a comma.
bool matches_line(const fs::path& site_packages, const std::string& line) {
  const std::string_view lead = ",sha256=";
  const std::size_t end = line.rfind(lead);
  if (end == std::string::npos) return contains(line, ".dist-info/RECORD") || line.empty();
  const std::string name = line.starts_with('"') ? line.substr(1, end - 2) : line.substr(0, end);
  const std::string hash = line.substr(end + lead.size(), line.rfind(',') - end - lead.size());
  return fs::is_regular_file(site_packages / name) &&
         sha256_of_file(site_packages / name) == base64_as_hex(hash);
}

}  // namespace

bool matches_its_record(const fs::path& prefix, const std::string& package) {
  for (const auto& python : fs::directory_iterator(prefix / "lib")) {
    const fs::path site_packages = python.path() / "site-packages";
    std::error_code no_folder;
    for (const auto& entry : fs::directory_iterator(site_packages, no_folder)) {
      const std::string name = entry.path().filename();
      if (!name.ends_with(".dist-info") || normal_name(name.substr(0, name.find('-'))) != package) continue;
      return std::ranges::all_of(lines(read_file(entry.path() / "RECORD")),
                                 [&](const std::string& line) { return matches_line(site_packages, line); });
    }
  }
  return false;
}

}  // namespace matrix
