#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "imports/module_names.hpp"

namespace matrix::imports {

/// Where a module lies among the files of one package.
struct ModuleFile {
  /// In the order in which Python prefers them.
  enum class Form { package, compiled, source, folder };
  Form form = Form::source;
  std::string path;  ///< The module's file, or for a namespace package its folder.
};

/// The Python files and compiled modules that one package installs. Files are read when they are first asked
/// for. Safe for many threads.
class PythonFiles {
 public:
  using Parser = std::function<std::shared_ptr<const Syntax>(const std::string& path)>;

  /// `paths` are relative to site-packages. What `parse` throws comes out of the call that needed the file.
  PythonFiles(Strings paths, Parser parse);

  /// Whether an import can find a file of this name.
  static bool is_module_file(std::string_view path);
  /// The dotted name of the module in a file; empty if the path is no module's.
  static std::string module_of(std::string_view path);

  /// The package in which the relative imports of a file start.
  static std::string package_of(std::string_view path);

  const Strings& paths() const { return paths_; }
  /// The names that `import` finds at the top.
  const Strings& top_level() const { return top_level_; }
  /// Finds a module by its dotted name.
  std::optional<ModuleFile> find(std::string_view module) const;
  /// The names in a folder, with "/" after those of folders. The top is "".
  Strings list(std::string_view folder) const;
  /// The module that users of the package of this name import. Empty if the package has none.
  std::string main_module(const std::string& package) const;

  /// Parses a source file anew, and keeps nothing of it.
  std::shared_ptr<const Syntax> parse(const std::string& path) const { return parse_(path); }
  /// Notes that a file will be needed, and says whether this is the first such note.
  bool announce(const std::string& path) const { return !file_at(path).is_announced.exchange(true); }
  /// The tree of a source file, which is parsed once.
  const Syntax& syntax(const std::string& path) const;
  /// The names that a source file binds.
  const ModuleNames& names(const std::string& path) const;

 private:
  struct File {
    std::atomic<bool> is_announced = false;
    std::mutex mutex;
    std::shared_ptr<const Syntax> syntax;
    std::optional<ModuleNames> names;
  };

  std::span<const std::string> starting_with(const std::string& prefix) const;
  File& file_at(const std::string& path) const;

  Strings paths_;  ///< Sorted.
  Strings top_level_;
  Parser parse_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, File> files_;
};

}  // namespace matrix::imports
