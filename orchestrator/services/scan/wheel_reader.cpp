#include "services/scan/wheel_reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <optional>

#include "abi/library_names.hpp"
#include "services/scan/files.hpp"
#include "system/cache/hash.hpp"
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
PackageFacts::File read_library(const Archive& archive, const Archive::Member& member,
                                const fs::path& scratch) {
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

WheelReader::WheelReader(Cache cache, Network network, Listener listener)
    : cache_(cache),
      records_(std::move(cache)),
      network_(std::move(network)),
      listener_(std::move(listener)) {}

std::string WheelReader::identity_of(const Package& wheel) const {
  if (wheel.url.is_local()) return cache_.file_hash(wheel.url.path());
  return wheel.sha256.empty() ? fmt::format("{} {}", sha256(wheel.url.anonymous()), wheel.stamp)
                              : wheel.sha256;
}

PackageFacts WheelReader::scan(const Package& wheel, const std::string& identity,
                               const Chooser& choose) const {
  const Entry scratch = cache_.scratch();
  listener_(Event::note("reading " + wheel.url.file()));
  std::optional<RemoteFile> remote;
  std::optional<Archive> archive;
  if (wheel.url.is_local()) {
    archive.emplace(wheel.url.path());
  } else if (const fs::path spill = scratch.path / "wheel";
             remote.emplace(network_, wheel.url.text(), spill).is_spilled()) {
    archive.emplace(spill, wheel.url.file());
  } else {
    archive.emplace(Archive::Bytes{.name = wheel.url.file(),
                                   .size = remote->size(),
                                   .read = std::bind_front(&RemoteFile::read, &*remote),
                                   .expect = std::bind_front(&RemoteFile::expect, &*remote)});
  }
  PackageFacts record{.metadata = {wheel.name, wheel.version}, .identity = identity};
  for (const Archive::Member& member : archive->members()) {
    const std::string path = installed_path(member.name);
    if (path.ends_with(".dist-info/METADATA") && split(path, '/').size() == 2) {
      record.metadata = Metadata::parse(archive->read(member, text_limit));
    }
    if (path == "torch/version.py") record.cuda = python_constant(archive->read(member, text_limit), "cuda");
    const Choice choice = is_library_name(path) ? choose(path, member.packed) : Choice::skip;
    if (choice == Choice::read) record.files[path] = read_library(*archive, member, scratch.path / "member");
    if (choice == Choice::list) record.files[path].library.unread = true;
  }
  if (remote) {
    listener_(Event::note(fmt::format("read {}: fetched {} of {}", wheel.url.file(),
                                      byte_size(remote->fetched()), byte_size(remote->size()))));
  }
  return record;
}

PackageFacts WheelReader::extension(const Package& wheel) const {
  const std::string identity = identity_of(wheel);
  PackageFacts facts = records_.obtain(Records::extension_key(identity), [&] {
    return scan(wheel, identity, [](const std::string&, std::uint64_t) { return Choice::read; });
  });
  for (const auto& [path, file] : facts.files) {
    facts.binaries.push_back(std::string(PackageFacts::site) + path);
    append_once(facts.roots, std::string(PackageFacts::site) + path.substr(0, path.find('/')));
  }
  return facts;
}

PackageSet WheelReader::set_of(const PackageFacts& torch) {
  const std::string site(PackageFacts::site);
  PackageSet set{.torch = {.version = torch.metadata.version, .cuda = torch.cuda, .folder = site + "torch"},
                 .packages = {&torch}};
  for (const auto& [path, file] : torch.files) {
    if (is_torch_library(file_name(path))) set.torch.libraries.push_back(site + path);
  }
  return set;
}

PackageFacts WheelReader::torch(const Package& wheel) const {
  const auto choose = [](const std::string& path, std::uint64_t packed) {
    if (!is_inside(path, "torch/lib") && !is_inside(path, "torch.libs")) return Choice::skip;
    const bool always =
        starts_with_any(file_name(path), {"libc10", "libtorch.", "libtorch_cpu.", "libtorch_python."});
    return always || packed < small_member ? Choice::read : Choice::list;
  };
  const std::string identity = identity_of(wheel);
  PackageFacts record = records_.obtain(Records::torch_key(identity), [&] {
    PackageFacts made = scan(wheel, identity, choose);
    if (!made.files.contains("torch/lib/libc10.so")) {
      throw BadBinary(wheel.url.file() + " is no torch for Linux: it has no torch/lib/libc10.so");
    }
    for (const auto& [path, file] : made.files) {
      if (!file.unreadable.empty() && is_torch_library(file_name(path))) throw BadBinary(file.unreadable);
    }
    return made;
  });
  records_.complete(record);
  return record;
}

void WheelReader::read_member(const Package& wheel, PackageFacts& torch, const std::string& member) const {
  PackageFacts part = records_.obtain(Records::member_key(torch.identity, member), [&] {
    PackageFacts made = scan(wheel, torch.identity, [&](const std::string& path, std::uint64_t) {
      return path == member ? Choice::read : Choice::skip;
    });
    if (!made.files.contains(member))
      throw BadBinary(fmt::format("{} no longer has {}", wheel.url.file(), member));
    if (!made.files[member].unreadable.empty()) throw BadBinary(made.files[member].unreadable);
    return made;
  });
  torch.files.at(member) = std::move(part.files.at(member));
}

}  // namespace matrix
