#include "system/cache/key.hpp"

#include <fmt/format.h>

#include "system/cache/hash.hpp"
#include "text/secrets.hpp"

namespace matrix {
namespace {

StringMap by_label(std::string_view transcript) {
  StringMap values;
  for (const std::string& line : lines(transcript)) values[line.substr(0, line.find(':'))] += line;
  return values;
}

}  // namespace

Key::Key(std::string kind, int format) : kind_(std::move(kind)) {
  add("format", fmt::format("{} {}", kind_, format));
}

Key& Key::add(std::string_view label, std::string_view value) {
  // A new password does not make a new input.
  const std::string one_line = replace_all(replace_all(without_passwords(value), "\\", "\\\\"), "\n", "\\n");
  transcript_ += fmt::format("{}: {}\n", label, one_line);
  return *this;
}

Key& Key::add(std::string_view label, const Strings& values) {
  for (const std::string& value : values) add(label, value);
  return *this;
}

Key& Key::add(std::string_view label, const StringMap& variables) {
  for (const auto& [name, value] : variables)
    add(label, name + "=" + sha256(without_passwords(value)).substr(0, 16));
  return *this;
}

Key& Key::include(const Key& other) {
  transcript_ += other.transcript_;
  return *this;
}

std::string Key::hash() const { return sha256(transcript_).substr(0, hash_length); }

Strings changed_labels(std::string_view before, std::string_view after) {
  const StringMap old_values = by_label(before);
  const StringMap new_values = by_label(after);
  Strings labels;
  for (const auto& [label, value] : overlaid(old_values, new_values)) {
    if (lookup(old_values, label) != lookup(new_values, label)) labels.push_back(label);
  }
  return labels;
}

}  // namespace matrix
