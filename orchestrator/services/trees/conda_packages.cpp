#include "services/trees/conda_packages.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "abi/library_names.hpp"
#include "engine/workers.hpp"
#include "model/archives.hpp"
#include "services/project_files/conda_names.hpp"
#include "services/scan/records.hpp"
#include "services/tools/downloads.hpp"
#include "services/trees/layered_tree.hpp"
#include "services/trees/site_packages.hpp"
#include "system/cache/hash.hpp"
#include "system/fetch/ranges.hpp"

namespace matrix {
namespace {

/// Where the files of conda's packages appear to be.
constexpr const char* conda_prefix = "/conda";
constexpr int packages_at_once = 8;
constexpr std::size_t info_limit = 100'000'000;

/// A .conda file, which is a zip of two tar archives, or a .tar.bz2, which is one with info/ at its start.
class OpenCondaPackage {
 public:
  /// Unless `whole` is set, only the parts that are read are fetched.
  OpenCondaPackage(const Package& package, const Cache& cache, const Network& network, bool whole)
      : name_(package.url.file()), scratch_(cache.scratch()), file_(scratch_.path / "package") {
    if (package.url.is_local()) {
      file_ = package.url.path();
    } else {
      remote_ = std::make_unique<RemoteFile>(network, package.url.text(), file_);
      if (whole) remote_->spill();
    }
    if (is_here() && !package.sha256.empty()) require_hash(package, sha256_of_file(file_));
  }

  /// Gives `take` the archive that has info/ and, with `whole`, the one that has the files.
  void read(bool whole, const std::function<void(TarReader&)>& take) {
    if (!name_.ends_with(".conda")) {
      TarReader tar(is_here() ? file_source(file_) : remote_source(), name_);
      return take(tar);
    }
    const Archive zip = is_here()
                            ? Archive(file_, name_)
                            : Archive(Archive::Bytes{name_, remote_->size(),
                                                     std::bind_front(&RemoteFile::read, remote_.get()),
                                                     std::bind_front(&RemoteFile::expect, remote_.get())});
    for (const Archive::Member& member : zip.members()) {
      if (!matches("info-*.tar.*", member.name) && !(whole && matches("pkg-*.tar.*", member.name))) continue;
      const fs::path inner = scratch_.path / "inner";
      write_file(inner, "");
      zip.stream(member, [file = std::make_shared<Descriptor>(inner, O_WRONLY)](std::string_view bytes) {
        file->write(bytes);
        return true;
      });
      TarReader tar(inner, name_);
      take(tar);
    }
  }

 private:
  bool is_here() const { return !remote_ || remote_->is_spilled(); }

  TarReader::Source remote_source() {
    return [remote = remote_.get(), offset = std::uint64_t{0}, buffer = std::string()]() mutable {
      constexpr std::uint64_t piece = 1 << 18;
      buffer.resize(std::min(piece, remote->size() - offset));
      remote->expect(std::max(4 * piece, offset));
      if (!buffer.empty()) remote->read(offset, buffer);
      offset += buffer.size();
      return std::string_view(buffer);
    };
  }

  std::string name_;
  Entry scratch_;
  fs::path file_;
  std::unique_ptr<RemoteFile> remote_;
};

/// Lists a package's files from its info/ folder.
void write_outline(TarReader& tar, LayerWriter& writer) {
  StringMap info;
  for (std::optional<TarEntry> entry;
       !(info.contains("info/index.json") && info.contains("info/paths.json")) && (entry = tar.next());) {
    if (contains(Strings{"info/index.json", "info/paths.json", "info/files"}, entry->path))
      info[entry->path] = tar.text(info_limit);
  }
  if (!info.contains("info/index.json")) throw BadBinary("it has no info/index.json");
  writer.add({TarEntry::Kind::file, "info/index.json"}, Layer::Content::text, info["info/index.json"]);
  std::vector<std::pair<std::string, std::uint64_t>> paths;
  if (info.contains("info/paths.json")) paths = parse_conda_paths(info["info/paths.json"]);
  for (const std::string& path : paths.empty() ? lines(info["info/files"]) : Strings())
    paths.emplace_back(path, 0);
  for (const auto& [path, size] : paths) {
    if (!contains('/' + path + '/', "/../"))
      writer.add({.kind = TarEntry::Kind::file, .path = path, .size = size}, Layer::Content::unread);
  }
}

std::shared_ptr<const Layer> conda_layer(const Package& package, const Cache& cache, const Network& network,
                                         bool whole) {
  // A channel never changes a file that it has published. Only a whole file can be held to its hash.
  const std::string identity = package.url.is_local() ? cache.file_hash(package.url.path()) + package.sha256
                               : whole && !package.sha256.empty()
                                   ? package.sha256
                                   : sha256(package.url.anonymous()) + package.sha256;
  return std::make_shared<const Layer>(cache.obtain(
      WheelRecords::member_key(identity, whole ? "/conda" : "/conda list"), [&](const fs::path& folder) {
        ArchiveUse use{package.url.file()};
        LayerWriter writer(folder, use);
        OpenCondaPackage(package, cache, network, whole).read(whole, [&](TarReader& tar) {
          whole ? writer.add_all(tar) : write_outline(tar, writer);
        });
        writer.finish();
      }));
}

/// Whether the verdict depends on the symbols of the package's binaries.
bool needs_symbols(const Package& package, const Layer& outline) {
  const Layer::Member* index = outline.find("info/index.json");
  const Strings depends = index == nullptr ? Strings() : parse_conda_depends(index->bytes);
  const bool needs_torch = std::ranges::any_of(depends, [](const std::string& spec) {
    return distribution_of_conda(required_name(spec)) == "torch" || required_name(spec) == "libtorch";
  });
  return needs_torch || package.name == "python" ||
         std::ranges::any_of(outline.members(), [](const Layer::Member& member) {
           const std::string path(member.path);
           return is_library_name(path) && (is_torch_library(file_name(path)) ||
                                            (folder_of(path) == "lib" && is_system_library(file_name(path))));
         });
}

}  // namespace

std::shared_ptr<InstalledSet> read_conda_packages(const Packages& packages, const Toolbox& tools,
                                                  const Listener& listener) {
  listener(Event::note("looking into " + counted(packages.size(), "conda package")));
  std::vector<std::shared_ptr<const Layer>> layers(packages.size());
  std::vector<std::optional<NoVerdict>> troubles(packages.size());
  for_each_index(packages.size(), packages_at_once, [&](std::size_t i) {
    try {
      const std::shared_ptr<const Layer> outline =
          conda_layer(packages[i], tools.cache, tools.network, false);
      layers[i] = needs_symbols(packages[i], *outline)
                      ? conda_layer(packages[i], tools.cache, tools.network, true)
                      : outline;
    } catch (...) {
      troubles[i] = current_obstacle();
    }
  });

  auto set = std::make_shared<InstalledSet>();
  const std::string python = python_among(packages);
  const bool is_windows = std::ranges::any_of(
      packages, [](const Package& one) { return contains(one.url.anonymous(), "/win-64/"); });
  const std::string site_parent = is_windows ? "Lib" : "lib/python" + python;
  // A package for every Python has its files under site-packages/ alone.
  const auto place = [site_parent](std::string_view path) {
    if (path.empty() || is_inside(path, "info")) return std::string();
    return fmt::format("{}/{}{}", conda_prefix, path.starts_with("site-packages/") ? site_parent + '/' : "",
                       path);
  };
  auto tree = std::make_shared<LayeredTree>("the conda packages");
  for (std::size_t i = 0; i < packages.size(); ++i) {
    const Package& package = packages[i];
    append_once(set->conda_channels, folder_of(folder_of(package.url.anonymous())));
    if (package.name == "pytorch")
      set->conda_torch = fmt::format("pytorch={}={}", package.version, conda_build_of(package));
    if (layers[i])
      tree->add({layers[i], place, [package, cache = tools.cache, network = tools.network] {
                   return conda_layer(package, cache, network, true);
                 }});
  }
  set->files = tree;
  set->base.folders = {conda_prefix};
  read_site_packages(python_at(*tree, conda_prefix, python), *set);
  if (!python.empty()) set->python = set->base.python.version = python;
  for (InstalledPackage& package : set->packages) {
    package.from_conda = true;
    package.from_wheel = false;
  }
  for (std::size_t i = 0; i < packages.size(); ++i) {
    if (!troubles[i]) continue;
    const std::string name =
        packages[i].name == "pytorch" || packages[i].name == "libtorch" ? "torch" : packages[i].name;
    std::erase_if(set->packages,
                  [&](const InstalledPackage& one) { return one.facts.metadata.name == name; });
    set->packages.push_back(
        {.facts = {{name, packages[i].version}}, .from_conda = true, .trouble = troubles[i]});
  }
  return set;
}

}  // namespace matrix
