#pragma once

#include <string>
#include <string_view>

namespace matrix {

enum class System { gnu_linux, windows };

/// An operating system and a processor, as --platform names them. An empty `cpu` means that no platform is
/// named.
struct PlatformName {
  System system = System::gnu_linux;
  std::string cpu;  ///< "x86_64"

  /// The reverse of `text`. For what users type, see `read_machine`.
  static PlatformName parse(std::string_view text);
  /// "linux-x86_64" or "windows-x86_64"; empty if no platform is named.
  std::string text() const;
  bool empty() const { return cpu.empty(); }
  bool operator==(const PlatformName&) const = default;
};

/// The facts of a machine that decide whether a wheel fits and whether a marker holds. An empty field is
/// unknown.
struct Platform {
  std::string cpu;     ///< "x86_64"
  std::string glibc;   ///< "2.36"
  std::string python;  ///< "3.10" or "3.10.13"
  System system = System::gnu_linux;
};

}  // namespace matrix
