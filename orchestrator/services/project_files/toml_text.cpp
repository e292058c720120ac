#include "services/project_files/toml_text.hpp"

#include <toml++/toml.h>

#include <sstream>

namespace matrix {

std::string toml_string(const std::string& text) {
  std::ostringstream quoted;
  quoted << toml::toml_formatter(toml::value<std::string>(text), toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

}  // namespace matrix
