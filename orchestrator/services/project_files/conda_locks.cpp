// The files that name the URL of each conda package: pixi.lock, conda-lock.yml and explicit lists.

#include <fmt/format.h>

#include <algorithm>

#include "packages/wheel_name.hpp"
#include "services/project_files/conda_names.hpp"
#include "services/project_files/form_readers.hpp"

namespace matrix {
namespace {

/// One package of a lock, for one platform.
struct LockedFile {
  std::string subdir;
  std::string group;  ///< The environment or the category that the package belongs to.
  bool from_conda = true;
  Package package;  ///< For a package of pip's, `url` may also be a path or a repository.
  std::string where;
};

Package conda_package_in(const Node& url) {
  std::optional<Package> package = conda_package_at(url.text());
  if (!package) url.fail("this is not the URL of a conda package");
  return std::move(*package);
}

/// A lock of pixi or of conda-lock, once it is read.
class CondaLock : public SetForm {
 public:
  /// With `exclusive_groups`, a chosen group takes the place of `default_groups`.
  CondaLock(const Node& root, std::vector<LockedFile> files, Strings default_groups, bool exclusive_groups)
      : name_(root.where().substr(0, root.where().rfind(':'))),
        files_(std::move(files)),
        default_groups_(std::move(default_groups)),
        exclusive_groups_(exclusive_groups) {}

  MachineSpec machine() const override {
    std::vector<PlatformName> platforms;
    for (const LockedFile& file : files_) {
      if (const PlatformName platform = platform_of_subdir(file.subdir); !platform.empty())
        platforms.push_back(platform);
    }
    return machine_of_platforms(platforms);
  }

  Strings extras() const override {
    Strings names;
    for (const LockedFile& file : files_) append_once(names, file.group);
    return names;
  }

  DeclaredSet select(const Machine& machine, const std::string& /*python*/,
                     const Strings& extras) const override {
    if (exclusive_groups_ && extras.size() > 1)
      throw BadInput(fmt::format("{}: {} are environments of their own; check one at a time", name_,
                                 join(extras, " and ")));
    Strings groups = exclusive_groups_ && !extras.empty() ? Strings() : default_groups_;
    append(groups, extras);
    const std::string subdir = conda_subdir(machine.platform());
    Strings subdirs;
    DeclaredSet selection;
    for (const LockedFile& file : files_) {
      append_once(subdirs, file.subdir);
      if (file.subdir == subdir && contains(groups, file.group)) add(file, selection);
    }
    if (!contains(subdirs, subdir))
      throw BadInput(fmt::format("{} has no packages for {}, but for {}; --platform names another", name_,
                                 subdir, subdirs.empty() ? "no platform" : join(subdirs, ", ")));
    return selection;
  }

 private:
  void add(const LockedFile& file, DeclaredSet& selection) const {
    const Package& package = file.package;
    Packages& list = file.from_conda ? selection.conda.packages : selection.locked.wheels;
    const bool is_remote = starts_with_any(package.url.text(), {"http://", "https://"});
    if (file.from_conda ? !conda_build_of(package).empty()
                        : is_remote && WheelName::parse(package.url.file())) {
      if (find_package(list, package.name) == nullptr) list.push_back(package);
    } else if (!file.from_conda && !is_remote) {
      selection.requirements.no_deps = true;
      selection.requirements.add(
          fmt::format("{} @ {}", package.name, replace_all(package.url.text(), " ", "%20")), file.where,
          fs::path(name_).parent_path());
    } else {
      selection.locked.add_unreadable(package, file.where);
    }
  }

  std::string name_;
  std::vector<LockedFile> files_;
  Strings default_groups_;
  bool exclusive_groups_;
};

/// The entry of pixi's `packages` for each URL. Up to version 5 of the format, the URL has a key of its own.
std::map<std::string, const Node*> pixi_records(const Node& root) {
  std::map<std::string, const Node*> records;
  for (const Node* record : root.at("packages").items()) {
    for (const char* key : {"conda", "pypi", "url", "path"}) {
      if (const Node* url = record->find(key)) records.emplace(url->text(), record);
    }
  }
  return records;
}

LockedFile pixi_file(const Node& item, const std::map<std::string, const Node*>& records) {
  if (item.members().empty()) item.fail("a package has no URL");
  const Node& url = item.members().front();
  const auto found = records.find(url.text());
  LockedFile file{.from_conda = url.key() != "pypi", .where = url.where()};
  // A conda package that pixi builds from its source has a path in place of a file.
  if (file.from_conda)
    file.package = conda_package_at(url.text())
                       .value_or(Package{.name = required_name(item.text_of("name", file_name(url.text())))});
  if (found == records.end()) {
    if (url.key() == "conda" || url.key() == "pypi")
      url.fail("the lock has no entry for this package; run `pixi lock`");
    return file;
  }
  const Node& record = *found->second;
  if (!file.from_conda)
    file.package = {normal_name(record.at("name").text()), record.text_of("version"),
                    Url(replace_all(url.text(), "direct+", ""))};
  if (const Node* hash = record.find("sha256"); hash != nullptr && !hash->is_null())
    file.package.sha256 = hash->text();
  return file;
}

}  // namespace

SetFormPointer read_pixi_lock(const Node& root) {
  const std::map<std::string, const Node*> records = pixi_records(root);
  // From version 7 on, a platform may have a name of its own.
  StringMap subdirs;
  if (const Node* platforms = root.find("platforms")) {
    for (const Node* platform : platforms->items()) {
      if (platform->is_map()) subdirs[platform->text_of("name")] = platform->text_of("subdir");
    }
  }
  std::vector<LockedFile> files;
  for (const Node& environment : root.at("environments").members()) {
    Strings seen;
    for (const Node& platform : environment.at("packages").members()) {
      const std::string subdir = lookup(subdirs, platform.key(), platform.key());
      // A second platform for one subdir, as for another CUDA, counts as an environment of its own.
      const std::string group =
          contains(seen, subdir) ? environment.key() + '-' + platform.key() : environment.key();
      seen.push_back(subdir);
      for (const Node* item : platform.items()) {
        LockedFile& file = files.emplace_back(pixi_file(*item, records));
        file.subdir = subdir;
        file.group = group;
      }
    }
  }
  return std::make_shared<CondaLock>(root, std::move(files), Strings{"default"}, true);
}

SetFormPointer read_conda_lock(const Node& root) {
  std::vector<LockedFile> files;
  for (const Node* entry : root.at("package").items()) {
    LockedFile file{.subdir = entry->at("platform").text(),
                    .group = entry->text_of("category", "main"),
                    .from_conda = entry->at("manager").text() == "conda",
                    .where = entry->where()};
    const Node& url = entry->at("url");
    file.package = file.from_conda ? conda_package_in(url)
                                   : Package{normal_name(entry->at("name").text()), entry->text_of("version"),
                                             Url(url.text())};
    if (const Node* hash = entry->find("hash")) file.package.sha256 = hash->text_of("sha256");
    files.push_back(std::move(file));
  }
  return std::make_shared<CondaLock>(root, std::move(files), Strings{"main", "dev"}, false);
}

SetFormPointer read_explicit_list(const Strings& lines, const fs::path& file) {
  auto form = std::make_shared<FixedForm>();
  DeclaredSet& selection = form->selection;
  selection.requirements.no_deps = true;
  std::vector<PlatformName> platforms;
  bool has_begun = false;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string line = trim(lines[i]);
    const std::string where = fmt::format("{}:{}", file.string(), i + 1);
    has_begun = has_begun || line == "@EXPLICIT";
    // conda-lock keeps pip's packages in comments.
    if (line.starts_with("# pip "))
      selection.requirements.add(line.substr(6, line.find('#', 1) - 6), where, file.parent_path());
    if (line.empty() || starts_with_any(line, {"#", "@"})) continue;
    const std::optional<Package> package = conda_package_at(line);
    if (!package && !has_begun) continue;
    if (!package)
      throw BadInput(
          mask_urls(fmt::format("{}: '{}' is not the URL of a conda package", where, line.substr(0, 200))));
    const std::string subdir = fs::path(package->url.anonymous()).parent_path().filename();
    if (subdir.starts_with("osx-"))
      throw BadInput(where + ": these packages are for macOS, whose binaries cannot be judged");
    if (const PlatformName platform = platform_of_subdir(subdir); !platform.empty())
      platforms.push_back(platform);
    selection.conda.packages.push_back(*package);
  }
  form->stated_machine = machine_of_platforms(platforms);
  return form;
}

}  // namespace matrix
