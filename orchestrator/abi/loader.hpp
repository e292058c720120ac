#pragma once

#include <map>
#include <unordered_map>

#include "abi/library.hpp"
#include "abi/package_facts.hpp"
#include "model/machine.hpp"

namespace matrix {

/// A library at the path by which it was found.
struct FoundLibrary {
  std::string path;
  std::string name;  ///< The file name, in lower case for a DLL.
  const Library* library = nullptr;
  Strings folders;  ///< The folders of the library's RPATH or RUNPATH, with $ORIGIN filled in.

  const SharedObject& object() const { return library->object; }
};
using Libraries = std::vector<const FoundLibrary*>;

/// A library with everything that it needs, directly or indirectly.
struct Closure {
  Libraries libraries;  ///< The library and then all its dependencies, in the loader's order.
  std::map<std::string, const FoundLibrary*, std::less<>>
      by_name;      ///< The dependencies, by their DT_NEEDED names.
  Strings missing;  ///< The needed names that were not found.
};

/// Simulates how glibc's loader finds needed libraries: among the loaded libraries, then along RPATH,
/// LD_LIBRARY_PATH, RUNPATH and the system's folders. A Windows DLL is looked for beside the libraries that
/// need it, and then in the system's folders. For DLLs that were opened before, case does not matter.
class Loader {
 public:
  /// If the set is not installed, and is meant for a machine that the user described, this host's folders
  /// supply only the libraries that every system has.
  Loader(LibrarySource& source, const PackageSet& set, const Machine& machine);

  /// The library at `path`; null if there is no such file. Throws BadBinary if the file cannot be read.
  const FoundLibrary* open(const std::string& path);
  /// Works as `open`, but also returns null if the file cannot be read.
  const FoundLibrary* try_open(const std::string& path);

  /// Sets the executable, whose RPATH serves every library that has no RUNPATH.
  void set_program(const FoundLibrary* program) { program_ = program; }
  /// Treats the library as loaded: it meets every later need for its SONAME, unless a library that was
  /// preloaded earlier has that name.
  void preload(const FoundLibrary& library);
  /// Makes the library a fallback for its SONAME, used only if no search finds the name. A package may load
  /// such a library by its path first.
  void offer(const FoundLibrary& library);
  /// Treats a library of this name as present but unread, if nothing else provides the name.
  void assume(const std::string& name);
  /// Treats every standard system library as present, for a target system whose files are not at hand.
  void assume_system() { assumes_system_ = true; }
  /// Keeps all later searches out of a folder.
  void exclude_folder(const std::string& folder) { excluded_folders_.push_back(folder); }

  /// Finds every library that `root` needs, directly or indirectly.
  Closure load(const FoundLibrary& root);
  /// Searches the folders for a library that `user` needs, ignoring preloaded and fallback libraries. Null if
  /// none is found.
  const FoundLibrary* find_for(const std::string& name, const FoundLibrary& user) {
    return search(name, {&user});
  }

 private:
  /// Searches the folders for `name`. `chain` is the library that needs the name, then the library that
  /// needed that one, and so on.
  const FoundLibrary* search(const std::string& name, const Libraries& chain);
  const FoundLibrary* search_windows(const std::string& name, const Libraries& chain);
  const FoundLibrary* find(const std::string& name, const Libraries& chain);

  LibrarySource& source_;
  const PackageSet& set_;
  const Strings& library_path_;
  const Strings& system_folders_;
  bool for_another_host_;
  Strings excluded_folders_;
  bool assumes_system_ = false;
  const FoundLibrary* program_ = nullptr;
  std::unordered_map<std::string, FoundLibrary> opened_;
  std::unordered_map<std::string, const FoundLibrary*>
      dlls_;  ///< The opened DLLs, by their paths in lower case.
  std::unordered_map<std::string, const FoundLibrary*> preloaded_;
  std::unordered_map<std::string, const FoundLibrary*> offered_;
};

}  // namespace matrix
