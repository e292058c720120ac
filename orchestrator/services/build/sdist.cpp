#include "services/build/sdist.hpp"

#include <fmt/format.h>

#include <vector>

#include "system/binary/archive.hpp"

namespace matrix {
namespace {

void unzip(const fs::path& file, const fs::path& folder) {
  const Archive archive(file);
  for (const Archive::Member& member : archive.members()) {
    write_file(folder / member.name, archive.read(member, member.size));
    if (archive.is_executable(member))
      fs::permissions(folder / member.name,
                      fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                      fs::perm_options::add);
  }
}

void untar(const Toolbox& tools, const fs::path& file, const fs::path& folder) {
  // tar refuses names that would leave the folder.
  const Outcome outcome = tools.runner.run(
      {.words = {"tar", "--extract", "--no-same-owner", "--file", fs::absolute(file), "--directory", folder},
       .env = tools.scrubbed});
  if (!outcome.ok())
    throw InfrastructureError(State::error, fmt::format("{} cannot be unpacked: {}", file.filename().string(),
                                                        first_line(trim(outcome.tail))));
}

}  // namespace

void unpack_sdist(const Toolbox& tools, const fs::path& file, const fs::path& folder) {
  const ScratchFolder unpacked(folder);
  file.extension() == ".zip" ? unzip(file, unpacked.path()) : untar(tools, file, unpacked.path());
  std::vector<fs::directory_entry> entries(fs::directory_iterator(unpacked.path()), {});
  if (entries.size() == 1 && !entries[0].is_symlink() && entries[0].is_directory())
    entries = {fs::directory_iterator(entries[0]), fs::directory_iterator()};
  for (const auto& entry : entries) fs::rename(entry, folder / entry.path().filename());
}

}  // namespace matrix
