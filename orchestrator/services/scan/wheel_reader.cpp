#include "services/scan/wheel_reader.hpp"

#include <fmt/format.h>

#include "abi/library_names.hpp"
#include "services/scan/open_wheel.hpp"
#include "system/cache/hash.hpp"
#include "torchdb/database.hpp"

namespace matrix {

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
  const OpenWheel open(wheel, cache_, network_, listener_);
  PackageFacts record = open.describe();
  record.identity = identity;
  for (const Archive::Member& member : open.archive().members()) {
    if (!is_library_name(member.name)) continue;
    const std::string path = OpenWheel::installed_path(member.name);
    const Choice choice = choose(path, member.packed);
    if (choice == Choice::read) record.files[path] = open.library(member);
    if (choice == Choice::list) record.files[path].library.unread = true;
    if (choice != Choice::share) continue;
    const std::string bytes = fmt::format("{} {} {}", record.metadata.version, member.size, member.crc);
    record.files[path] =
        records_
            .obtain(WheelRecords::member_key(bytes, path),
                    [&] { return PackageFacts{.files = {{path, open.library(member, true)}}}; })
            .files[path];
  }
  open.report();
  return record;
}

Strings WheelReader::library_names(const Package& wheel) const {
  const std::string identity = identity_of(wheel);
  const PackageFacts facts = records_.obtain(WheelRecords::member_key(identity, "/"), [&] {
    return scan(wheel, identity, [](const std::string&, std::uint64_t) { return Choice::list; });
  });
  Strings names;
  for (const auto& [path, file] : facts.files) names.push_back(file_name(path));
  return names;
}

PackageFacts WheelReader::outline(const Package& wheel, bool under_torch) const {
  const std::string identity = identity_of(wheel);
  return records_.obtain(WheelRecords::member_key(identity, under_torch ? "-" : "?"), [&] {
    PackageFacts facts = OpenWheel(wheel, cache_, network_, [](const Event&) {}).outline(under_torch);
    facts.identity = identity;
    return facts;
  });
}

PackageFacts WheelReader::extension(const Package& wheel) const {
  const std::string identity = identity_of(wheel);
  PackageFacts facts = records_.obtain(WheelRecords::extension_key(identity), [&] {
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
  PackageSet set{.torch = {.version = torch.metadata.version,
                           .cuda = torch.cuda,
                           .commit = torch.commit,
                           .folder = site + "torch"},
                 .packages = {&torch}};
  for (const Requirement& one : torch.metadata.requirements) set.torch.requirements.push_back(one.text);
  for (const auto& [path, file] : torch.files) {
    if (is_loaded_by_torch(path)) set.torch.libraries.push_back(site + path);
  }
  return set;
}

PackageFacts WheelReader::scan_torch(const Package& wheel, const std::string& identity, bool whole) const {
  PackageFacts made = scan(wheel, identity, [&](const std::string& path, std::uint64_t packed) {
    constexpr std::uint64_t small = 500'000;
    if (!is_inside(path, "torch/lib") && !is_inside(path, "torch.libs")) return Choice::skip;
    if (whole && is_torch_library(file_name(path))) return Choice::share;
    const std::string name = file_name(path);
    const bool always = starts_with_any(name.substr(name.starts_with("lib") ? 3 : 0),
                                        {"c10", "torch.", "torch_cpu.", "torch_python."});
    return always || packed < small ? Choice::read : Choice::list;
  });
  if (!made.files.contains("torch/lib/libc10.so") && (whole || !made.files.contains("torch/lib/c10.dll")))
    throw BadBinary(wheel.url.file() + " is no torch: it has no torch/lib/libc10.so");
  for (const auto& [path, file] : made.files) {
    if (!file.unreadable.empty() && is_torch_library(file_name(path))) throw BadBinary(file.unreadable);
  }
  return made;
}

PackageFacts WheelReader::torch(const Package& wheel, const TorchDb& known) const {
  const std::string identity = identity_of(wheel);
  if (std::optional<PackageFacts> facts = known.facts_of(identity)) return std::move(*facts);
  PackageFacts record =
      records_.obtain(WheelRecords::torch_key(identity), [&] { return scan_torch(wheel, identity, false); });
  records_.complete(record);
  return record;
}

PackageFacts WheelReader::whole_torch(const Package& wheel) const {
  const std::string identity = identity_of(wheel);
  return records_.obtain(WheelRecords::member_key(identity, "*"),
                         [&] { return scan_torch(wheel, identity, true); });
}

void WheelReader::read_member(const Package& wheel, PackageFacts& facts, const std::string& member) const {
  PackageFacts part = records_.obtain(WheelRecords::member_key(facts.identity, member), [&] {
    PackageFacts made = scan(wheel, facts.identity, [&](const std::string& path, std::uint64_t) {
      return path == member ? Choice::read : Choice::skip;
    });
    if (!made.files.contains(member))
      throw BadBinary(fmt::format("{} no longer has {}", wheel.url.file(), member));
    if (!made.files[member].unreadable.empty()) throw BadBinary(made.files[member].unreadable);
    return made;
  });
  facts.files.at(member) = std::move(part.files.at(member));
}

}  // namespace matrix
