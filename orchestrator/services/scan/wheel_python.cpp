#include "services/scan/wheel_python.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <utility>

#include "abi/library_names.hpp"
#include "services/scan/python_use.hpp"
#include "system/cache/hash.hpp"
#include "system/parser/python_parser.hpp"

namespace matrix {
namespace {

/// The compressed bytes that a batch spans, and the most that it may span of files that are not Python.
constexpr std::uint64_t batch_bytes = 500'000;
constexpr std::uint64_t gap_bytes = 100'000;

std::uint64_t span_of(const Archive::Member& member) { return member.packed + member.name.size() + 100; }

/// A file past the parser's limit is kept only far enough to show that.
std::uint64_t kept_size(std::uint64_t size) { return std::min<std::uint64_t>(size, python_file_limit + 1); }

}  // namespace

std::shared_ptr<const imports::Syntax> SharedTrees::parse(std::string source) {
  const std::string hash = sha256(source);
  std::unique_lock lock(mutex_);
  std::shared_ptr<const imports::Syntax> tree = trees_[hash].lock();
  if (tree) return tree;
  lock.unlock();
  tree = parse_python(std::move(source));
  lock.lock();
  trees_[hash] = tree;
  return tree;
}

WheelPython::WheelPython(Package wheel, const PackageFacts& facts, Cache cache, Network network)
    : wheel_(std::move(wheel)),
      identity_(facts.identity),
      cache_(std::move(cache)),
      network_(std::move(network)) {
  Place next;
  for (const PackageFacts::Owned& file : facts.owned) {
    if (!file.path.ends_with(".py")) continue;
    next = {file.batch, file.batch == next.batch ? next.offset + next.size : 0, kept_size(file.size())};
    places_[file.path] = next;
  }
}

void WheelPython::list(OpenWheel& open, PackageFacts& facts, const Cache& cache, bool may_use_torch) {
  constexpr std::size_t text_limit = 200'000;
  std::string description;
  PythonOutline outline{facts.metadata};
  std::uint32_t batch = 0;
  std::uint64_t spanned = 0;
  std::uint64_t gap = 0;
  for (const Archive::Member& member : open.archive().members()) {
    if (may_use_torch && matches("*.dist-info/METADATA", member.name))
      description = open.archive().read(member, text_limit);
    if (may_use_torch && matches("*.dist-info/entry_points.txt", member.name) &&
        contains(description, "orch"))
      facts.python.is_plugin = contains(open.archive().read(member, text_limit), "[torch.backends]");
    const std::string path = OpenWheel::installed_path(member.name);
    if (path.ends_with(".py")) {
      if (spanned > batch_bytes || gap > gap_bytes)
        std::tie(batch, spanned, gap) = std::tuple(batch + 1, 0, 0);
      spanned += std::exchange(gap, 0) + span_of(member);
      outline.sources.push_back(path);
      outline.bytes += member.size;
    } else {
      gap += span_of(member);
    }
    if (imports::PythonFiles::is_module_file(path) || is_library_name(path))
      facts.owned.push_back({.path = path, .digest = (member.size << 32U) ^ member.crc, .batch = batch});
  }
  outline.description = description;
  WheelPython files({}, facts, cache, {});
  const auto read = [&](const std::string& path) { return files.read(path, &open); };
  facts.python.uses_torch = may_use_torch && uses_torch_from_python(outline, read);
  // A wheel that has come whole is not downloaded again for its Python.
  if (!open.is_downloaded()) return;
  std::set<std::uint32_t> kept;
  for (const auto& [path, place] : files.places_) {
    if (kept.insert(place.batch).second) read(path);
  }
}

void WheelPython::fetch(std::uint32_t batch, OpenWheel& open, const fs::path& file) const {
  const std::vector<Archive::Member>& members = open.archive().members();
  const auto place_of = [&](const Archive::Member& member) {
    const auto found =
        member.name.ends_with(".py") ? places_.find(OpenWheel::installed_path(member.name)) : places_.end();
    return found != places_.end() && found->second.batch == batch ? &found->second : nullptr;
  };
  const auto first = std::ranges::find_if(members, place_of);
  const auto last = std::find_if(members.rbegin(), members.rend(), place_of).base();
  std::uint64_t bytes = 0;
  for (auto member = first; member < last; ++member) bytes += span_of(*member);
  open.read_ahead(bytes);
  std::string text;
  for (auto member = first; member < last; ++member) {
    const Place* place = place_of(*member);
    if (place == nullptr) continue;
    text.resize(std::max<std::size_t>(text.size(), place->offset + place->size));
    const std::string source = open.archive().read(*member, place->size);
    std::ranges::copy(source, text.begin() + static_cast<std::ptrdiff_t>(place->offset));
  }
  open.read_ahead(0);
  write_file(file, text);
}

std::string WheelPython::read(const std::string& path, OpenWheel* open) {
  const Place& place = places_.at(path);
  std::unique_lock lock(mutex_);
  Entry& entry = batches_[place.batch];
  if (entry.path.empty()) {
    entry = cache_.obtain(
        Key("wheel-python", 1).add("wheel", identity_).add("batch", std::to_string(place.batch)),
        [&](const fs::path& folder) {
          if (open == nullptr && !open_)
            open_ = std::make_unique<OpenWheel>(wheel_, cache_, network_, [](const Event&) {});
          fetch(place.batch, open == nullptr ? *open_ : *open, folder / "text");
        });
  }
  lock.unlock();
  std::string text(place.size, '\0');
  const Descriptor file(entry.path / "text", O_RDONLY);
  if (pread(file.get(), text.data(), text.size(), static_cast<off_t>(place.offset)) == std::ssize(text))
    return text;
  fs::remove(entry.path / Cache::complete_mark);
  throw InfrastructureError(State::error,
                            "the cache's copy of " + path + " was damaged; run the command again");
}

}  // namespace matrix
