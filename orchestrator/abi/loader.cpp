#include "abi/loader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "abi/library_names.hpp"
#include "system/binary/formats.hpp"

namespace matrix {
namespace {

Strings own_folders(const std::string& path, const SharedObject& object) {
  const std::string origin = path.substr(0, path.rfind('/'));
  Strings folders = object.runpath.empty() ? object.rpath : object.runpath;
  for (std::string& folder : folders) {
    folder = replace_all(replace_all(folder, "${ORIGIN}", origin), "$ORIGIN", origin);
    if (contains(folder, "/.")) folder = fs::path(folder).lexically_normal();
    if (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
  }
  return folders;
}

/// The loader passes over libraries for other machines.
bool fits(const FoundLibrary& found, const FoundLibrary& user) {
  return found.library->unread || found.object().machine == user.object().machine;
}

}  // namespace

Loader::Loader(LibrarySource& source, const PackageSet& set, const Machine& machine)
    : source_(source),
      set_(set),
      library_path_(set.library_path),
      system_folders_(machine.library_folders),
      for_another_host_(machine.stated.is_given() &&
                        (set.torch.folder.starts_with(PackageFacts::site) || !set.folders.empty())) {}

const FoundLibrary* Loader::open(const std::string& path) {
  if (const auto known = opened_.find(path); known != opened_.end()) {
    return known->second.library != nullptr ? &known->second : nullptr;
  }
  FoundLibrary& mapped =
      opened_.emplace(path, FoundLibrary{path, file_name(path), source_.open(path)}).first->second;
  if (mapped.library == nullptr) return nullptr;
  mapped.folders = own_folders(path, mapped.object());
  if (is_windows_name(path)) {
    mapped.name = lower(mapped.name);
    dlls_.emplace(lower(path), &mapped);
  }
  return &mapped;
}

const FoundLibrary* Loader::try_open(const std::string& path) {
  try {
    return open(path);
  } catch (const BadBinary&) {
    return nullptr;
  }
}

void Loader::preload(const FoundLibrary& library) {
  preloaded_.emplace(library.object().soname.empty() ? library.name : library.object().soname, &library);
}

void Loader::offer(const FoundLibrary& library) {
  offered_.emplace(is_windows_name(library.name) ? library.name : library.object().soname, &library);
}

void Loader::assume(const std::string& name) {
  static const Library unread = [] {
    Library library;
    library.unread = true;
    return library;
  }();
  offered_.emplace(name, &opened_.emplace("?" + name, FoundLibrary{name, name, &unread}).first->second);
}

const FoundLibrary* Loader::search_windows(const std::string& name, const Libraries& chain) {
  Strings folders;
  for (const FoundLibrary* library : chain)
    append_once(folders, library->path.substr(0, library->path.rfind('/')));
  append(folders, system_folders_);
  for (const std::string& folder : folders) {
    if (contains(excluded_folders_, folder)) continue;
    const std::string path = fmt::format("{}/{}", folder, name);
    const auto known = dlls_.find(lower(path));
    const FoundLibrary* found = known != dlls_.end() ? known->second : try_open(path);
    if (found != nullptr && fits(*found, *chain.front())) return found;
  }
  return nullptr;
}

const FoundLibrary* Loader::search(const std::string& name, const Libraries& chain) {
  const FoundLibrary& user = *chain.front();
  if (user.object().machine.starts_with("Windows")) return search_windows(name, chain);
  if (contains(name, "/")) {
    return try_open(replace_all(name, "$ORIGIN", user.path.substr(0, user.path.rfind('/'))));
  }
  Strings folders;
  if (user.object().runpath.empty()) {
    for (const FoundLibrary* library : chain) {
      if (!library->object().rpath.empty()) append(folders, library->folders);
    }
    if (program_ != nullptr && !program_->object().rpath.empty()) append(folders, program_->folders);
  }
  append(folders, library_path_);
  if (!user.object().runpath.empty()) append(folders, user.folders);
  append(folders, system_folders_);
  const bool from_host = !for_another_host_ || is_on_every_system(name);
  for (const std::string& folder : folders) {
    // A build may also leave a folder of its host, such as the CUDA toolkit's, in a binary's search path.
    const bool of_set =
        folder.starts_with(PackageFacts::site) || contains(library_path_, folder) || set_.has_folder(folder);
    if (contains(excluded_folders_, folder) || !(from_host || of_set)) continue;
    const FoundLibrary* found = try_open((folder.empty() ? "." : folder) + '/' + name);
    if (found != nullptr && fits(*found, user)) return found;
  }
  return nullptr;
}

const FoundLibrary* Loader::find(const std::string& name, const Libraries& chain) {
  if (const auto loaded = preloaded_.find(name); loaded != preloaded_.end()) return loaded->second;
  if (const FoundLibrary* found = search(name, chain)) return found;
  if (assumes_system_ && is_on_every_system(name)) assume(name);
  const auto offered = offered_.find(name);
  return offered == offered_.end() ? nullptr : offered->second;
}

Closure Loader::load(const FoundLibrary& root) {
  Closure closure{.libraries = {&root}};
  std::vector<Libraries> chains{{&root}};
  for (std::size_t next = 0; next < closure.libraries.size(); ++next) {
    for (const std::string& name : closure.libraries[next]->object().needed) {
      if (closure.by_name.contains(name) || contains(closure.missing, name)) continue;
      const FoundLibrary* found = find(name, chains[next]);
      if (found == nullptr) {
        closure.missing.push_back(name);
        continue;
      }
      closure.by_name.emplace(name, found);
      if (std::ranges::find(closure.libraries, found) != closure.libraries.end()) continue;
      closure.libraries.push_back(found);
      Libraries chain = chains[next];
      chain.insert(chain.begin(), found);
      chains.push_back(std::move(chain));
    }
  }
  return closure;
}

}  // namespace matrix
