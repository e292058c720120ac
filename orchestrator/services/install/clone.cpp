#include "services/install/clone.hpp"

#include <algorithm>

#include "services/install/link_tree.hpp"

namespace matrix {
namespace {

/// The top-level names that a row takes over. A namespace package is shared, and torch is always the
/// column's.
Strings taken_over(const Artifact& row) {
  Strings names = row.top_level();
  std::erase_if(names, [&](const std::string& name) {
    return name == "torch" || (!contains(row.files, name) && !contains(row.files, name + "/__init__.py"));
  });
  return names;
}

/// Whether `name` is the metadata of an installed copy of the package.
bool is_metadata_of(const std::string& name, const std::string& package) {
  return (name.ends_with(".dist-info") || name.ends_with(".egg-info")) &&
         normal_name(name.substr(0, name.find('-'))) == normal_name(package);
}

}  // namespace

Clone::Clone(const ReadyColumn& column, fs::path prefix)
    : column_(column), prefix_(std::move(prefix)), site_(site_packages_of(prefix_, column.python.version)) {}

void Clone::link_column(const Toolbox& tools, const Strings& left_out, const fs::path& log) const {
  create_venv(tools, column_.python.executable, prefix_, log);
  link_tree(column_.python.site_packages, site_, left_out);
  link_prefix(column_.python.prefix, prefix_);
  for (const Entry& entry : column_.holds) entry.require_whole();
}

void Clone::create(const Toolbox& tools, Wheels& wheels, const Packages& additions, const Indexes& indexes,
                   const fs::path& log) const {
  link_column(tools, {}, log);
  wheels.install(python(), additions, indexes, log);
}

void Clone::create(const Toolbox& tools, Wheels& wheels, Packages additions, const Indexes& indexes,
                   const Artifact& row, const fs::path& log) const {
  Strings left_out = taken_over(row);
  for (const auto& entry : fs::directory_iterator(column_.python.site_packages)) {
    if (is_metadata_of(entry.path().filename(), row.metadata.name))
      left_out.push_back(entry.path().filename());
  }
  // Two thirds of torch's files are headers, in which no `$ORIGIN` counts: one link stands for them all.
  const fs::path headers = "torch/include";
  const bool shares_headers = fs::is_directory(column_.python.site_packages / headers) &&
                              std::ranges::none_of(row.files, [&](const std::string& file) {
                                return is_inside(file, headers.string());
                              });
  if (shares_headers) left_out.push_back(headers);
  link_column(tools, left_out, log);
  if (shares_headers && !fs::exists(site_ / headers))
    fs::create_directory_symlink(column_.python.site_packages / headers, site_ / headers);
  std::erase_if(additions,
                [&](const Package& package) { return package.name == normal_name(row.metadata.name); });
  if (row.form == Artifact::Form::wheel) {
    additions.push_back(
        {row.metadata.name, row.metadata.version, Url::of_path(row.path.string()), row.sha256});
  } else if (row.form == Artifact::Form::folder) {
    link_tree(row.path, site_);
  } else {
    // Of what the conda package needs, only what the column lacks.
    const fs::path site = site_packages_of(row.path, column_.python.version);
    Strings present;
    for (const auto& entry : fs::directory_iterator(site_)) present.push_back(entry.path().filename());
    link_tree(site, site_, present);
    link_prefix(row.path, prefix_);
  }
  row.hold.require_whole();
  wheels.install(python(), additions, indexes, log);
}

StringMap Clone::activated(StringMap base) const {
  base["PATH"] = (prefix_ / "bin").string() + ":" + lookup(base, "PATH");
  base["VIRTUAL_ENV"] = prefix_;
  // A torch that is developed in place is used there, and must stay as it is.
  if (!is_inside(column_.torch.folder, column_.python.site_packages)) base["PYTHONDONTWRITEBYTECODE"] = "1";
  return base;
}

std::string Clone::locate(const std::string& path) const {
  const std::string& site = column_.python.site_packages;
  return is_inside(path, site) ? site_.string() + path.substr(site.size()) : path;
}

PackageSet Clone::set() const {
  PackageSet set{column_.python, column_.torch};
  set.python.prefix = prefix_;
  set.python.site_packages = site_;
  for (std::string& folder : set.python.path) folder = locate(folder);
  set.torch.folder = locate(set.torch.folder);
  for (std::string& library : set.torch.libraries) library = locate(library);
  return set;
}

PackageFacts Clone::facts_of(const Artifact& row) const {
  PackageFacts facts{row.metadata};
  for (const std::string& name : row.top_level()) facts.roots.push_back(site_ / name);
  for (const std::string& name : row.files) {
    if (!matches_any({"*.so", "*.so.*"}, name) || !is_elf(site_ / name)) continue;
    const std::string file = fs::canonical(site_ / name);
    if (!contains(facts.binaries, file)) facts.binaries.push_back(file);
  }
  return facts;
}

}  // namespace matrix
