// The part of OpenWheel that finds out, with the least download, whether a wheel may use torch.

#include <algorithm>

#include "abi/library_names.hpp"
#include "services/scan/open_wheel.hpp"

namespace matrix {
namespace {

constexpr std::uint64_t small_library = 500'000;
constexpr std::uint64_t first_look = 100'000;
constexpr std::size_t text_limit = 200'000;

}  // namespace

PackageFacts OpenWheel::outline(bool under_torch) {
  std::vector<const Archive::Member*> libraries;
  PackageFacts facts = describe();
  for (const Archive::Member& member : archive_->members()) {
    if (!is_library_name(member.name)) continue;
    libraries.push_back(&member);
    facts.files[installed_path(member.name)].library.unread = true;
  }
  // What a repair of the wheel has copied in is some other project's.
  std::erase_if(libraries, [](const Archive::Member* member) {
    return is_gpu_library(file_name(member->name)) || contains(member->name, ".libs/");
  });
  facts.may_use_torch = !under_torch && !libraries.empty() && may_use_torch(facts.metadata, libraries);
  return facts;
}

bool OpenWheel::may_use_torch(const Metadata& metadata,
                              const std::vector<const Archive::Member*>& libraries) {
  bool hidden = false;
  for (const Archive::Member* member : libraries) {
    const PrefixScan::Answer answer = scan_prefix(*member);
    if (answer == PrefixScan::Answer::uses_torch) return true;
    hidden = hidden || answer == PrefixScan::Answer::hidden;
  }
  // Where only the end of a large library would tell, it is read if its wheel speaks of torch at all.
  return hidden && (metadata.needs("torch", {}) ||
                    std::ranges::any_of(archive_->members(), [&](const Archive::Member& member) {
                      return contains(lower(member.name), "torch") ||
                             (member.name.ends_with(".dist-info/METADATA") &&
                              contains(lower(archive_->read(member, text_limit)), "torch"));
                    }));
}

PrefixScan::Answer OpenWheel::scan_prefix(const Archive::Member& member) {
  const bool whole = member.packed < small_library;
  PrefixScan scan(whole);
  at_most_ = whole ? small_library + first_look : first_look;
  std::uint64_t seen = 0;
  archive_->stream(member, [&](std::string_view bytes) {
    seen += bytes.size();
    // Each further request is as large as all before it.
    if (remote_ && !whole) remote_->expect(std::max(first_look, seen / 4));
    return scan.take(bytes);
  });
  at_most_ = std::numeric_limits<std::uint64_t>::max();
  return scan.answer();
}

}  // namespace matrix
