#include "services/install/clone.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "services/install/editable.hpp"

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

Clone::Clone(const ReadyColumn& column, Entry home, CloneSource origin)
    : column_(column),
      home_(std::move(home)),
      origin_(std::move(origin)),
      origin_site_(origin_.prefix /
                   fs::path(column.python.site_packages).lexically_relative(column.python.prefix)),
      prefix_(home_.path / "env"),
      site_(site_packages_of(prefix_, column.python.release())) {}

void Clone::link_column(const Toolbox& tools, const Strings& left_out, const fs::path& log) const {
  create_venv(tools, column_.python.executable, prefix_, log);
  link_tree(origin_site_, site_, origin_.column, left_out);
  link_prefix(origin_.prefix, column_.python.prefix, prefix_, origin_.column);
  if (origin_.copies_interpreter) copy_interpreter();
  if (origin_.copies_editable)
    copy_editable_folders(origin_.editable, editable_copies(), site_, tools.cache.root());
  for (const Entry& entry : column_.holds) entry.require_intact();
}

void Clone::copy_interpreter() const {
  const fs::path original = column_.python.base_prefix;
  const fs::path base = base_prefix();
  const fs::path program =
      fs::canonical(column_.python.executable).lexically_relative(fs::canonical(original));
  if (original == column_.python.prefix) {
    // A conda environment holds its own Python, and the clone has all of it but the standard library.
    const fs::path library = site_.parent_path().lexically_relative(prefix_);
    fs::create_directories((base / library).parent_path());
    link_tree(origin_.prefix / library, base / library, origin_.column, {"site-packages"});
    copy_files(origin_.prefix, {program}, base);
    link_prefix(prefix_, prefix_, base, Sharing::link);
  } else {
    link_tree(original, base, Sharing::copy);
  }
  fs::remove(python());
  fs::create_symlink(base / program, python());
  Strings settings = lines(read_file(prefix_ / "pyvenv.cfg"));
  std::erase_if(settings, [](const std::string& line) { return line.starts_with("home "); });
  write_file(prefix_ / "pyvenv.cfg",
             fmt::format("home = {}\n{}\n", (base / "bin").string(), join(settings, "\n")));
}

void Clone::install(Wheels& wheels, const Packages& packages, const Indexes& indexes,
                    const fs::path& log) const {
  wheels.install(python(), packages, indexes, origin_.additions, log);
  // A package of another name can ship a torch too.
  Strings files = column_.torch.libraries;
  append(files, {column_.torch.folder + "/__init__.py", column_.torch.folder + "/version.py"});
  for (const std::string& file : files) {
    const auto stamp = [](const fs::path& path) {
      std::error_code absent;
      return std::pair(fs::file_size(path, absent), fs::last_write_time(path, absent));
    };
    if (!is_inside(file, column_.torch.folder) || stamp(file) == stamp(locate(file))) continue;
    Strings names;
    for (const Package& package : packages) names.push_back(package.name);
    throw InfrastructureError(State::unavailable,
                              fmt::format("this column cannot be tested: installing {} replaces its torch{}",
                                          join(names, ", "), file.substr(column_.torch.folder.size())));
  }
}

void Clone::create(const Toolbox& tools, Wheels& wheels, Packages additions, const Indexes& indexes,
                   const Rows& rows, const fs::path& log, bool is_cell) const {
  // Two thirds of torch's files are headers, in which no `$ORIGIN` counts: one link stands for them all.
  const fs::path headers = "torch/include";
  bool shares_headers =
      is_cell && origin_.column == Sharing::link && fs::is_directory(column_.python.site_packages / headers);
  Strings left_out;
  for (const Artifact* row : rows) {
    append(left_out, taken_over(*row));
    for (const auto& entry : fs::directory_iterator(column_.python.site_packages)) {
      if (is_metadata_of(entry.path().filename(), row->metadata.name))
        left_out.push_back(entry.path().filename());
    }
    shares_headers = shares_headers && std::ranges::none_of(row->files, [&](const std::string& file) {
                       return is_inside(file, headers.string());
                     });
  }
  if (shares_headers) left_out.push_back(headers);
  link_column(tools, left_out, log);
  if (shares_headers && !fs::exists(site_ / headers))
    fs::create_directory_symlink(origin_site_ / headers, site_ / headers);
  for (const Artifact* row : rows) add_row(*row, additions);
  install(wheels, additions, indexes, log);
}

void Clone::add_row(const Artifact& row, Packages& additions) const {
  std::erase_if(additions,
                [&](const Package& package) { return package.name == normal_name(row.metadata.name); });
  if (row.form == Artifact::Form::wheel) {
    additions.push_back(
        {row.metadata.name, row.metadata.version, Url::of_path(row.path.string()), row.sha256});
  } else if (row.form == Artifact::Form::folder) {
    link_tree(row.path, site_, origin_.additions);
  } else {
    // Of what the conda package needs, only what the column lacks.
    const fs::path site = site_packages_of(row.path, column_.python.release());
    Strings present;
    for (const auto& entry : fs::directory_iterator(site_)) present.push_back(entry.path().filename());
    link_tree(site, site_, origin_.additions, present);
    link_prefix(row.path, row.path, prefix_, origin_.additions);
  }
  row.hold.require_intact();
}

StringMap Clone::activated(StringMap base) const {
  base["PATH"] = (prefix_ / "bin").string() + ":" + lookup(base, "PATH");
  base["VIRTUAL_ENV"] = prefix_;
  // Bytecode would be written into the user's own folders.
  if (!origin_.editable.empty()) base["PYTHONDONTWRITEBYTECODE"] = "1";
  return base;
}

std::string Clone::locate(const std::string& path) const {
  const std::string& site = column_.python.site_packages;
  if (is_inside(path, site)) return site_.string() + path.substr(site.size());
  const auto holds = [&](const std::string& folder) {
    return is_inside(path, fs::weakly_canonical(folder).string());
  };
  return origin_.copies_editable && std::ranges::any_of(origin_.editable, holds)
             ? editable_copies().string() + path
             : path;
}

PackageSet Clone::set() const {
  PackageSet set{column_.python, column_.torch};
  set.python.prefix = prefix_;
  set.python.site_packages = site_;
  for (std::string& entry : set.python.path) entry = locate(entry);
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
