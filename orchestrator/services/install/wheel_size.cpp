#include "services/install/wheel_size.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "services/install/wheels.hpp"
#include "system/binary/archive.hpp"
#include "system/fetch/ranges.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

constexpr std::uint64_t block_size = 4096;

/// A size is only an aid to planning, so a server that fails is not asked again.
Network without_retries(Network network) {
  network.retries = false;
  return network;
}

WheelSize size_of_members(const Archive& archive, std::uint64_t packed) {
  WheelSize size{packed};
  std::set<fs::path> folders;
  for (const Archive::Member& member : archive.members()) {
    const std::uint64_t bytes = (member.size + block_size - 1) / block_size * block_size;
    size.files += bytes;
    size.small_files += member.size < large_file_size ? bytes : 0;
    size.python += member.name.ends_with(".py") ? bytes : 0;
    fs::path folder = fs::path(member.name).parent_path();
    while (!folder.empty() && folders.insert(folder).second) folder = folder.parent_path();
  }
  size.folders = folders.size() * block_size;
  return size;
}

WheelSize size_by_ranges(const Toolbox& tools, const Url& url) {
  const Network network = without_retries(tools.network);
  // From a server that ignores ranges, RemoteFile would download the whole wheel.
  transfer(network, {.url = url.text(),
                     .range = "0-0",
                     .on_headers =
                         [](const StringMap& headers) {
                           if (!headers.contains("content-range"))
                             throw InfrastructureError(State::unavailable, "the server gives no ranges");
                         },
                     .on_data = [](std::string_view) {}});
  const ScratchFolder folder;
  RemoteFile remote(network, url.text(), folder / "piece");
  if (remote.is_spilled()) return size_of_members(Archive(folder / "piece"), remote.size());
  const Archive archive(Archive::Bytes{.name = url.file(),
                                       .size = remote.size(),
                                       .read = std::bind_front(&RemoteFile::read, &remote),
                                       .expect = std::bind_front(&RemoteFile::expect, &remote)});
  return size_of_members(archive, remote.size());
}

}  // namespace

std::uint64_t packed_size(const Toolbox& tools, const Package& wheel, const Url& url) {
  if (wheel.size != 0) return wheel.size;
  if (!url.is_local()) return FileVersion::at(without_retries(tools.network), url.text()).size;
  std::error_code absent;
  const std::uintmax_t size = fs::file_size(url.path(), absent);
  return absent ? 0 : size;
}

WheelSize measure_wheel(const Toolbox& tools, const Package& wheel, const Url& url) {
  const Key key = Key("notes", 1).add("sizes of", wheel_key(wheel));
  WheelSize size;
  if (std::istringstream(tools.cache.read_note(key).value_or("")) >> size.packed >> size.files >>
      size.small_files >> size.python >> size.folders)
    return size;
  try {
    if (url.is_local()) return size_of_members(Archive(url.path()), fs::file_size(url.path()));
    size = size_by_ranges(tools, url);
    tools.cache.write_note(key, fmt::format("{} {} {} {} {}", size.packed, size.files, size.small_files,
                                            size.python, size.folders));
    return size;
  } catch (const Interrupted&) {
    throw;
  } catch (const std::runtime_error&) {
    // The install will report any real fault. The wheels of a CUDA torch unpack to about twice their size.
    const std::uint64_t packed = packed_size(tools, wheel, url);
    return {packed, 2 * packed};
  }
}

}  // namespace matrix
