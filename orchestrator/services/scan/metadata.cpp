#include "services/scan/metadata.hpp"

#include <algorithm>

#include "model/package.hpp"

namespace matrix {

Metadata parse_metadata(std::string_view text) {
  Metadata metadata;
  for (const std::string& line : lines(text)) {
    if (line.empty()) break;
    const std::string value = trim(line.substr(line.find(':') + 1));
    if (line.starts_with("Name:")) metadata.name = value;
    if (line.starts_with("Version:")) metadata.version = value;
    if (line.starts_with("Requires-Dist:") && !contains(line, "extra =="))
      metadata.requirements.push_back(value);
  }
  return metadata;
}

std::string declared_torch(const Strings& requirements) {
  for (const std::string& requirement : requirements) {
    // One with a marker may be for another platform.
    if (required_name(requirement) != "torch" || contains(requirement, ";")) continue;
    std::string specifier =
        requirement.substr(std::min(requirement.find_first_of("<>=!~"), requirement.size()));
    std::erase_if(specifier, [](char letter) { return letter == ' ' || letter == ')'; });
    return specifier;
  }
  return {};
}

std::string python_constant(std::string_view source, const std::string& name) {
  for (const std::string& line : lines(source)) {
    const std::size_t quote = line.find_first_of("'\"");
    if (!starts_with_any(line, {name + ' ', name + ':', name + '='}) || quote == std::string::npos) continue;
    return line.substr(quote + 1, line.find(line[quote], quote + 1) - quote - 1);
  }
  return {};
}

bool is_library_name(const std::string& path) {
  const std::size_t suffix = path.find(".so", path.rfind('/') + 1);
  return path.ends_with(".so") || (suffix != std::string::npos &&
                                   path.find_first_not_of(".0123456789", suffix + 3) == std::string::npos);
}

Strings shared_libraries_in(const fs::path& folder) {
  Strings paths;
  std::error_code error;
  for (fs::recursive_directory_iterator item(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && item != end; item.increment(error)) {
    std::error_code ignored;
    if (is_library_name(item->path()) && item->is_regular_file(ignored)) paths.push_back(item->path());
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace matrix
