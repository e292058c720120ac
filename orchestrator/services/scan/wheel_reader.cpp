#include "services/scan/wheel_reader.hpp"

#include <fmt/format.h>

#include "abi/library_names.hpp"
#include "services/scan/open_wheel.hpp"
#include "services/scan/source_python.hpp"
#include "services/scan/wheel_python.hpp"
#include "system/cache/hash.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

/// A wheel of up to this size costs about as much to download as to read in parts.
constexpr std::uint64_t small_wheel = 1'000'000;

std::function<Key(const std::string&)> key_of_member(const std::string& member) {
  return [member](const std::string& identity) { return WheelRecords::member_key(identity, member); };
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

PackageFacts WheelReader::record_of(Package wheel, const Reading& reading) const {
  std::string identity = identity_of(wheel);
  if (reading.python != Reading::Python::left_out && is_source_archive(wheel.url.file()))
    return sources_.get(identity, [&] { return read_source_python(wheel, {wheel, cache_, network_}); });
  bool whole = !wheel.url.is_local() && !wheel.sha256.empty();
  if (whole && !reading.reads_most && !cache_.find(reading.key(identity))) {
    // Where the index gives the size, a replaced file shows by that. Otherwise the server is asked each time.
    FileVersion served{wheel.size};
    if (wheel.size == 0)
      served = versions_.get(wheel.url.text(), [&] { return FileVersion::at(network_, wheel.url.text()); });
    wheel.size = served.size;
    wheel.stamp = served.etag;
    whole = served.size != 0 && served.size <= small_wheel;
    if (!whole) {
      identity =
          fmt::format("{} unchecked {} {}", wheel.sha256, sha256(wheel.url.anonymous()),
                      served.size == 0 ? served.stamp() : fmt::format("{} {}", served.size, served.etag));
    }
  }
  PackageFacts record = records_.obtain(reading.key(identity), [&] {
    OpenWheel open(wheel, cache_, network_, reading.quiet ? [](const Event&) {} : listener_,
                   whole ? OpenWheel::Download::whole : OpenWheel::Download::parts);
    PackageFacts facts = reading.make(open);
    facts.identity = identity;
    if (reading.python != Reading::Python::left_out)
      WheelPython::list(open, facts, cache_, reading.python == Reading::Python::searched);
    return facts;
  });
  if (reading.python == Reading::Python::left_out) return record;
  record.python.files = python_files_.get(identity, [&] {
    Strings paths;
    for (const PackageFacts::Owned& file : record.owned) paths.push_back(file.path);
    static SharedTrees trees;
    const auto python = std::make_shared<WheelPython>(wheel, record, cache_, network_);
    return std::make_shared<const imports::PythonFiles>(
        std::move(paths), [python](const std::string& path) { return trees.parse(python->read(path)); });
  });
  return record;
}

PackageFacts WheelReader::scan(const OpenWheel& open, const Chooser& choose) const {
  PackageFacts record = open.describe();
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
  const auto list = [&](OpenWheel& open) {
    return scan(open, [](const std::string&, std::uint64_t) { return Choice::list; });
  };
  const PackageFacts facts = record_of(wheel, {key_of_member("/"), list});
  Strings names;
  for (const auto& [path, file] : facts.files) names.push_back(file_name(path));
  return names;
}

PackageFacts WheelReader::outline(const Package& wheel, bool under_torch) const {
  return record_of(wheel, {.key = key_of_member(under_torch ? "-" : "?"),
                           .make = [&](OpenWheel& open) { return open.outline(under_torch); },
                           .quiet = true,
                           .python = under_torch ? Reading::Python::listed : Reading::Python::searched});
}

PackageFacts WheelReader::python_outline(const Package& wheel) const {
  return record_of(wheel, {.key = key_of_member("."),
                           .make = [](OpenWheel& open) { return open.describe(); },
                           .quiet = true,
                           .python = Reading::Python::searched});
}

PackageFacts WheelReader::extension(const Package& wheel) const {
  const auto read = [&](OpenWheel& open) {
    PackageFacts made = scan(open, [](const std::string&, std::uint64_t) { return Choice::read; });
    made.binds_lazily = !made.files.empty() && open.binds_lazily();
    return made;
  };
  PackageFacts facts =
      record_of(wheel, {WheelRecords::extension_key, read, true, false, Reading::Python::searched});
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

PackageFacts WheelReader::scan_torch(const Package& wheel, const OpenWheel& open, bool whole) const {
  PackageFacts made = scan(open, [&](const std::string& path, std::uint64_t packed) {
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
  if (std::optional<PackageFacts> facts = known.facts_of(identity_of(wheel))) return std::move(*facts);
  PackageFacts record =
      record_of(wheel, {.key = WheelRecords::torch_key,
                        .make = [&](OpenWheel& open) { return scan_torch(wheel, open, false); },
                        .python = Reading::Python::listed});
  record.owned.clear();
  records_.complete(record);
  return record;
}

PackageFacts WheelReader::whole_torch(const Package& wheel) const {
  return record_of(
      wheel, {key_of_member("*"), [&](OpenWheel& open) { return scan_torch(wheel, open, true); }, true});
}

void WheelReader::read_member(const Package& wheel, PackageFacts& facts, const std::string& member) const {
  const auto read = [&](OpenWheel& open) {
    PackageFacts made = scan(open, [&](const std::string& path, std::uint64_t) {
      return path == member ? Choice::read : Choice::skip;
    });
    if (!made.files.contains(member))
      throw BadBinary(fmt::format("{} no longer has {}", wheel.url.file(), member));
    if (!made.files[member].unreadable.empty()) throw BadBinary(made.files[member].unreadable);
    return made;
  };
  PackageFacts part = record_of(wheel, {key_of_member(member), read});
  facts.files.at(member) = std::move(part.files.at(member));
}

}  // namespace matrix
