#include "packages/platform.hpp"

namespace matrix {

PlatformName PlatformName::parse(std::string_view text) {
  return {text.starts_with("windows-") ? System::windows : System::gnu_linux,
          std::string(text.substr(text.find('-') + 1))};
}

std::string PlatformName::text() const {
  if (empty()) return {};
  return (system == System::windows ? "windows-" : "linux-") + cpu;
}

}  // namespace matrix
