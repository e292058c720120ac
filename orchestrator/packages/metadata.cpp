#include "packages/metadata.hpp"

#include <algorithm>

namespace matrix {

Metadata Metadata::parse(std::string_view text) {
  Metadata metadata;
  for (const std::string& line : lines(text)) {
    if (line.empty()) break;
    const std::string field = lower(line.substr(0, line.find(':')));
    const std::string value = trim(line.substr(line.find(':') + 1));
    if (field == "name") metadata.name = value;
    if (field == "version") metadata.version = value;
    if (field == "requires-dist") metadata.requirements.push_back(Requirement::lenient(value));
  }
  return metadata;
}

std::string Metadata::declared_torch(const Platform& platform) const {
  Strings ranges;
  for (const Requirement& one : requirements) {
    if (one.name == "torch" && one.marker.holds(platform) == true)
      append(ranges, split(one.specifier.text(), ','));
  }
  return join(ranges, ",");
}

bool Metadata::needs(const std::string& pattern, const Platform& platform) const {
  return std::ranges::any_of(requirements, [&](const Requirement& one) {
    return matches(pattern, one.name) && one.marker.holds(platform) != false;
  });
}

}  // namespace matrix
