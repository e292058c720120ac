#include "services/build/stamp.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "packages/requirement.hpp"
#include "packages/wheel_name.hpp"
#include "system/binary/archive.hpp"
#include "system/binary/archive_edit.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

/// A RECORD writes its hashes in URL-safe base64, without padding.
std::string hex_as_base64(const std::string& hex) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  std::string text;
  // Three hexadecimal digits make two of base64.
  for (std::size_t at = 0; at < hex.size(); at += 3) {
    const std::size_t bits = std::stoul((hex + "00").substr(at, 3), nullptr, 16);
    text += digits[bits / 64];
    if (at + 1 < hex.size()) text += digits[bits % 64];
  }
  return text;
}

/// Whether the pin on `torch` says all that this line of the metadata does.
bool is_replaced_by_pin(const std::string& line, const std::string& torch) {
  constexpr std::string_view field = "Requires-Dist:";
  if (!line.starts_with(field) || contains(line, ";")) return false;
  const Requirement own = Requirement::lenient(trim(line.substr(field.size())));
  return own.name == "torch" && own.extras.empty() && own.specifier.admits(torch);
}

std::string stamped_metadata(const std::string& metadata, const std::string& version,
                             const std::string& torch) {
  std::string text;
  bool is_header = true;
  for (const std::string& line : lines(metadata)) {
    is_header = is_header && !line.empty() && line != "\r";
    if (is_header && line.starts_with("Version:")) {
      text += fmt::format("Version: {}\nRequires-Dist: torch=={}\n", version, torch);
    } else if (!is_header || !is_replaced_by_pin(line, torch)) {
      text += line + "\n";
    }
  }
  return text;
}

std::string stamped_record(const std::string& record, const ArchiveEdit& edit, const std::string& metadata) {
  std::string text;
  for (std::string line : lines(record)) {
    const std::size_t start = line.starts_with('"') ? 1 : 0;
    if (line.substr(start, line.find_first_of("\",", start) - start) == metadata) {
      const std::string& bytes = edit.contents.at(metadata);
      line = fmt::format("{0}{1}{0},sha256={2},{3}", line.substr(0, start), metadata,
                         hex_as_base64(sha256(bytes)), bytes.size());
    }
    if (const auto folder = edit.folders.find(line.substr(start, line.find('/') - start));
        folder != edit.folders.end())
      line.replace(start, folder->first.size(), folder->second);
    text += line + "\n";
  }
  return text;
}

ArchiveEdit stamp_for(const fs::path& wheel, const std::string& version, const std::string& torch) {
  const Archive archive(wheel);
  ArchiveEdit edit;
  std::string info;
  for (const Archive::Member& member : archive.members()) {
    const std::string top = member.name.substr(0, member.name.find('/'));
    if (!matches_any({"*-*.dist-info", "*-*.data"}, top)) continue;
    const std::size_t suffix = top.rfind('.');
    edit.folders[top] = top.substr(0, top.rfind('-', suffix) + 1) + version + top.substr(suffix);
    if (top.ends_with(".dist-info")) info = top;
  }
  const auto read = [&](const std::string& name) {
    const auto member = std::ranges::find(archive.members(), name, &Archive::Member::name);
    if (member == archive.members().end())
      throw BadBinary(fmt::format("{} has no {}", wheel.filename().string(), file_name(name)));
    return archive.read(*member, member->size);
  };
  const std::string metadata = info + "/METADATA";
  edit.contents[metadata] = stamped_metadata(read(metadata), version, torch);
  edit.contents[info + "/RECORD"] = stamped_record(read(info + "/RECORD"), edit, metadata);
  return edit;
}

}  // namespace

void stamp_wheel(const fs::path& wheel, const std::string& torch) {
  if (!WheelName::parse(wheel.filename().string()))
    throw BadBinary(wheel.filename().string() + " is not a wheel's name");
  Strings parts = split(wheel.filename().string(), '-');
  // Numbers that stand alone are compared as numbers, so torch 2.10 comes after 2.9.
  std::string local = "torch." + lower(torch);
  std::ranges::replace_if(local, [](char letter) { return !is_alnum_or(letter, ""); }, '.');
  parts.at(1) += (contains(parts.at(1), "+") ? "." : "+") + local;
  edit_archive(wheel, stamp_for(wheel, parts.at(1), torch));
  fs::rename(wheel, wheel.parent_path() / join(parts, "-"));
}

}  // namespace matrix
