#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "system/files/files.hpp"

namespace matrix {

/// One compiler command of a build, with paths that are the same in every build.
///
/// An object file holds the paths of its sources, and those name the build's torch and Python. So the
/// compiler gets the build's folder as an open descriptor, and reads its files under /proc/self/fd. Any
/// number of builds can use that one path at once, and they need no mounts for it.
class FixedPaths {
 public:
  /// The descriptor under which the compiler must find the build's folder.
  static constexpr int descriptor = 100;

  /// Lets the commands of the build in `folder` have fixed paths, also for the files in `site_packages`.
  static void prepare(const fs::path& folder, const fs::path& site_packages);
  static bool is_prepared(const fs::path& folder);
  /// The command `words`, which runs in `current`. Empty if the command's result or later steps of the build
  /// may need the real paths.
  static std::optional<FixedPaths> of(const fs::path& folder, const fs::path& current, const Strings& words);

  const Strings& words() const { return words_; }
  /// The value for PWD, which is the folder that compilers write into their debug information.
  const std::string& current_folder() const { return current_folder_; }
  /// The list of headers that the command writes for make or ninja; empty if it writes none.
  const std::string& dependency_file() const { return dependency_file_; }
  /// The compiler's messages, with the real paths in place of the fixed ones.
  std::string restore_messages(std::string text) const;
  /// The text of the dependency file, with the real paths in place of the fixed ones.
  std::string restore_dependencies(std::string text) const;

 private:
  /// Gives a fixed path to the folder above `current`, if any, that is named after the build's Python.
  void add_python_folder(const fs::path& folder, const fs::path& current, const std::string& python);
  std::string fixed(const std::string& path) const;

  /// Each real folder with its fixed path, the innermost first.
  std::vector<std::pair<std::string, std::string>> folders_;
  Strings words_;
  std::string current_folder_;
  std::string dependency_file_;
};

}  // namespace matrix
