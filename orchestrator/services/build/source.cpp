#include "services/build/source.hpp"

#include <algorithm>
#include <set>

#include "services/build/own_output.hpp"
#include "services/build/sdist.hpp"
#include "services/install/link_tree.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

/// A shipped recipe's source has a bare name; any other has been made an absolute path.
bool is_embedded(const Row& row) { return row.kind == RowKind::bundled && !row.source.starts_with('/'); }

/// A `.git` inside a tree may be a fixture of its tests, or point to a folder that was not copied with it.
std::string head_of_inner(const fs::path& checkout) {
  try {
    return git::head_of(checkout);
  } catch (const InfrastructureError&) {
    return {};
  }
}

/// The withheld files that belong to this one of a tree's checkouts, relative to it.
Strings withheld_in(const git::WorkingTree& tree, const std::string& checkout) {
  Strings names;
  for (const std::string& name : tree.withheld) {
    std::string owner = ".";
    for (const std::string& folder : tree.checkouts) {
      if (is_inside(name, folder)) owner = folder;
    }
    if (owner == checkout) names.push_back(fs::path(name).lexically_relative(owner));
  }
  return names;
}

/// Says which of a tree's files are newer than each object file in it. That decides what `make` compiles.
std::string newer_than_objects(const fs::path& folder, const Strings& files) {
  Strings objects = files;
  std::erase_if(objects,
                [](const std::string& name) { return !name.ends_with(".o") && !name.ends_with(".a"); });
  if (objects.empty()) return {};
  std::error_code dangling;
  std::set<fs::file_time_type> times;
  for (const std::string& name : objects) times.insert(fs::last_write_time(folder / name, dangling));
  const std::vector<fs::file_time_type> sorted(times.begin(), times.end());
  std::string ranks;
  for (const std::string& name : files)
    ranks += std::to_string(std::ranges::lower_bound(sorted, fs::last_write_time(folder / name, dangling)) -
                            sorted.begin()) +
             " ";
  return ranks;
}

/// Where the source package of a row is looked for.
Indexes sdist_indexes(const Row& row) {
  return Indexes().after(expand(row.settings, placeholders("", row.python)).sources);
}

}  // namespace

SourceTrees::SourceTrees(const Toolbox& tools, Mirrors& mirrors, Resolver& resolver, Pythons& pythons,
                         std::vector<fs::path> left_out)
    : tools_(tools),
      mirrors_(mirrors),
      resolver_(resolver),
      pythons_(pythons),
      left_out_(std::move(left_out)) {
  std::erase(left_out_, fs::path());
  for (fs::path& path : left_out_) path = fs::weakly_canonical(fs::absolute(path));
}

PinnedSource SourceTrees::pin_tree(const fs::path& folder) const {
  const OwnOutput output(tools_.cache, folder);
  const auto left_out = [&](const fs::path& path, bool tracked) {
    // `--state .` names the tree itself, which is not meant.
    const auto covers = [&](const fs::path& own) {
      return is_inside(path.native(), own.native()) && !is_inside(folder.native(), own.native());
    };
    return std::ranges::any_of(left_out_, covers) || output.goes_to(path) ||
           (!tracked && output.is_log(path));
  };
  PinnedSource source{.commit = git::head_of(folder), .tree = git::list_tree(folder, left_out)};
  source.uncommitted = !source.commit.empty() && source.tree.has_untracked;
  std::string known;
  for (const std::string& checkout : source.tree.checkouts) {
    const std::string head = checkout == "." ? source.commit : head_of_inner(folder / checkout);
    if (head.empty()) continue;
    const git::History& history = source.histories[checkout] = git::history_of(folder / checkout, head);
    source.uncommitted =
        source.uncommitted || git::is_edited(folder / checkout, withheld_in(source.tree, checkout));
    known += join({checkout, history.text(), git::staged_names(folder / checkout)}, "\n");
  }
  source.linked = LinkedSources(tools_.cache, folder, source.tree.files, left_out);
  known += source.linked.identity() + newer_than_objects(folder, source.tree.files);
  source.files_hash = tools_.cache.content_hash(folder, source.tree.files);
  source.identity = join({source.commit, sha256(known), source.files_hash}, " ");
  return source;
}

PinnedSource SourceTrees::pin_sdist(const Row& row) {
  const bool is_file = row.source.starts_with('/');
  if (is_file && !fs::is_regular_file(row.source))
    throw InfrastructureError(State::unavailable, "there is no file " + row.source);
  const Indexes indexes = sdist_indexes(row);
  const LocalWheel& file =
      files_.fetch(is_file ? Package{.url = Url::of_path(row.source)}
                           : resolver_.find_source(row.source, row.ref, indexes, pythons_.get(row.python)),
                   indexes);
  return {.identity = file.sha256, .sdist = file};
}

const PinnedSource& SourceTrees::pin(const Row& row) {
  Strings name{std::to_string(static_cast<int>(row.kind)), row.source, row.ref};
  if (row.kind == RowKind::sdist) {
    name.push_back(row.python);
    append(name, sdist_indexes(row).arguments());
  }
  return pinned_.get(name, [&]() -> PinnedSource {
    if (row.kind == RowKind::commit) {
      const git::History history = mirrors_.history(row.source, row.ref);
      return {history.commit, history.commit + " " + sha256(history.text()), {}, {{".", history}}};
    }
    if (row.kind == RowKind::sdist) return pin_sdist(row);
    if (is_embedded(row)) {
      std::string all;
      for (const auto& [name, text] : canary_files()) all.append(name).append(sha256(text));
      return {.identity = sha256(all)};
    }
    if (!fs::is_directory(row.source))
      throw InfrastructureError(State::unavailable, "there is no folder " + row.source);
    return pin_tree(fs::canonical(row.source));
  });
}

void SourceTrees::copy_out(const Row& row, const fs::path& folder) {
  const PinnedSource& source = pin(row);
  if (row.kind == RowKind::commit) {
    mirrors_.check_out(row.source, source.histories.at("."), folder, row.recipe->build.submodules);
  } else if (row.kind == RowKind::sdist) {
    unpack_sdist(tools_, source.sdist.path, folder);
    if (tools_.cache.file_hash(source.sdist.path) != source.sdist.sha256)
      throw InfrastructureError(State::error, source.sdist.path.string() + " changed during the run");
  } else if (is_embedded(row)) {
    for (const auto& [name, text] : canary_files()) write_file(folder / name, text);
  } else {
    copy_files(row.source, source.tree.files, folder);
    if (sha256_of_files(folder, source.tree.files) != source.files_hash) {
      throw InfrastructureError(State::error, row.source + " changed during the run");
    }
    for (const auto& [checkout, history] : source.histories) {
      git::copy_history(fs::path(row.source) / checkout, history, withheld_in(source.tree, checkout),
                        folder / checkout);
    }
    source.linked.copy_out(folder);
  }
}

}  // namespace matrix
