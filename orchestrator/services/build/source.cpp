#include "services/build/source.hpp"

#include "services/install/link_tree.hpp"
#include "system/cache/hash.hpp"
#include "system/git/repository.hpp"
#include "system/git/working_tree.hpp"

namespace matrix {
namespace {

/// A shipped recipe's source has a bare name; any other has been made an absolute path.
bool is_embedded(const Row& row) { return row.kind == RowKind::bundled && !row.source.starts_with('/'); }

}  // namespace

SourceTrees::SourceTrees(const Toolbox& tools, Mirrors& mirrors, std::vector<fs::path> left_out)
    : tools_(tools), mirrors_(mirrors), left_out_(std::move(left_out)) {
  std::erase(left_out_, fs::path());
  for (fs::path& path : left_out_) path = fs::weakly_canonical(fs::absolute(path));
}

const PinnedSource& SourceTrees::pin(const Row& row) {
  return pinned_.get({row.source, row.ref}, [&]() -> PinnedSource {
    if (row.kind == RowKind::commit) {
      const std::string commit = mirrors_.pin(row.source, row.ref);
      return {commit, commit};
    }
    if (is_embedded(row)) {
      std::string all;
      for (const auto& [name, text] : canary_files()) all.append(name).append(sha256(text));
      return {.identity = sha256(all)};
    }
    if (!fs::is_directory(row.source))
      throw InfrastructureError(State::unavailable, "there is no folder " + row.source);
    PinnedSource source{.commit = git::head_of(row.source),
                        .files = git::source_files(row.source, left_out_)};
    source.identity = source.commit + " " + tools_.cache.content_hash(row.source, source.files);
    return source;
  });
}

void SourceTrees::copy_out(const Row& row, const fs::path& folder) {
  const PinnedSource& source = pin(row);
  if (row.kind == RowKind::commit) {
    mirrors_.check_out(row.source, source.commit, folder, row.recipe->build.submodules);
  } else if (is_embedded(row)) {
    for (const auto& [name, text] : canary_files()) write_file(folder / name, text);
  } else {
    copy_files(row.source, source.files, folder);
    if (!source.identity.ends_with(sha256_of_files(folder, source.files))) {
      throw InfrastructureError(State::error, row.source + " changed during the run");
    }
    if (!source.commit.empty()) git::copy_history(row.source, folder);
  }
}

}  // namespace matrix
