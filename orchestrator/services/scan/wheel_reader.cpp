#include "services/scan/wheel_reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "abi/library_names.hpp"
#include "services/scan/metadata.hpp"
#include "system/fetch/ranges.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

constexpr std::uint64_t small_member = 500'000;
constexpr std::size_t text_limit = 200'000;

/// Where an installer puts a member, relative to site-packages.
std::string installed_path(const std::string& member) {
  if (!matches_any({"*.data/platlib/*", "*.data/purelib/*"}, member)) return member;
  return member.substr(member.find('/', member.find('/') + 1) + 1);
}

/// libelf cannot stream, and the tables that matter lie at both ends of a library.
Record::File read_library(const Archive& archive, const Archive::Member& member, const fs::path& scratch) {
  write_file(scratch, "");
  const Descriptor file(scratch, O_WRONLY);
  archive.stream(member, [&](std::string_view bytes) {
    check_interrupt();
    file.write(bytes);
    return true;
  });
  try {
    return {.library = Library(read_elf(scratch, ElfDepth::whole, member.name))};
  } catch (const BadBinary& error) {
    return {.unreadable = error.what()};
  }
}

}  // namespace

WheelReader::WheelReader(Cache cache, Network network, std::function<void(const std::string&)> announce)
    : cache_(cache),
      records_(std::move(cache)),
      network_(std::move(network)),
      announce_(std::move(announce)) {}

std::string WheelReader::identity_of(const Package& wheel) const {
  if (wheel.is_local()) return cache_.file_hash(wheel.path());
  return wheel.sha256.empty() ? fmt::format("{} {}", without_credentials(wheel.url), wheel.stamp)
                              : wheel.sha256;
}

Record WheelReader::scan(const Package& wheel, const std::string& identity, const Chooser& choose) const {
  const Entry scratch = cache_.scratch();
  announce_("reading " + wheel.file());
  std::optional<RemoteFile> remote;
  std::optional<Archive> archive;
  if (wheel.is_local()) {
    archive.emplace(wheel.path());
  } else if (const fs::path spill = scratch.path / "wheel";
             remote.emplace(network_, wheel.url, spill).is_spilled()) {
    archive.emplace(spill, wheel.file());
  } else {
    archive.emplace(Archive::Bytes{.name = wheel.file(),
                                   .size = remote->size(),
                                   .read = std::bind_front(&RemoteFile::read, &*remote),
                                   .expect = std::bind_front(&RemoteFile::expect, &*remote)});
  }
  Record record{.identity = identity, .name = wheel.name, .version = wheel.version};
  for (const Archive::Member& member : archive->members()) {
    const std::string path = installed_path(member.name);
    if (path.ends_with(".dist-info/METADATA") && split(path, '/').size() == 2) {
      Metadata metadata = parse_metadata(archive->read(member, text_limit));
      record.name = std::move(metadata.name);
      record.version = std::move(metadata.version);
      record.requirements = std::move(metadata.requirements);
    }
    if (path == "torch/version.py") record.cuda = python_constant(archive->read(member, text_limit), "cuda");
    const Choice choice = is_library_name(path) ? choose(path, member.packed) : Choice::skip;
    if (choice == Choice::read) record.files[path] = read_library(*archive, member, scratch.path / "member");
    if (choice == Choice::list) record.files[path].library.unread = true;
  }
  if (remote) {
    announce_(fmt::format("read {}: fetched {} of {}", wheel.file(), byte_size(remote->fetched()),
                          byte_size(remote->size())));
  }
  return record;
}

Record WheelReader::extension(const Package& wheel) const {
  const std::string identity = identity_of(wheel);
  return records_.obtain(Records::extension_key(identity), [&] {
    return scan(wheel, identity, [](const std::string&, std::uint64_t) { return Choice::read; });
  });
}

Record WheelReader::torch(const Package& wheel) const {
  const auto choose = [](const std::string& path, std::uint64_t packed) {
    if (!is_inside(path, "torch/lib") && !is_inside(path, "torch.libs")) return Choice::skip;
    const bool always =
        starts_with_any(file_name(path), {"libc10", "libtorch.", "libtorch_cpu.", "libtorch_python."});
    return always || packed < small_member ? Choice::read : Choice::list;
  };
  const std::string identity = identity_of(wheel);
  Record record = records_.obtain(Records::torch_key(identity), [&] {
    Record made = scan(wheel, identity, choose);
    if (!made.files.contains("torch/lib/libc10.so")) {
      throw BadBinary(wheel.file() + " is no torch for Linux: it has no torch/lib/libc10.so");
    }
    for (const auto& [path, file] : made.files) {
      if (!file.unreadable.empty() && is_torch_library(file_name(path))) throw BadBinary(file.unreadable);
    }
    return made;
  });
  records_.complete(record);
  return record;
}

void WheelReader::read_member(const Package& wheel, Record& torch, const std::string& member) const {
  Record part = records_.obtain(Records::member_key(torch.identity, member), [&] {
    Record made = scan(wheel, torch.identity, [&](const std::string& path, std::uint64_t) {
      return path == member ? Choice::read : Choice::skip;
    });
    if (!made.files.contains(member))
      throw BadBinary(fmt::format("{} no longer has {}", wheel.file(), member));
    if (!made.files[member].unreadable.empty()) throw BadBinary(made.files[member].unreadable);
    return made;
  });
  torch.files.at(member) = std::move(part.files.at(member));
}

}  // namespace matrix
