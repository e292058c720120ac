#include "services/scan/open_wheel.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "packages/wheel_name.hpp"
#include "services/scan/files.hpp"
#include "services/tools/downloads.hpp"
#include "system/binary/device_code.hpp"
#include "system/cache/hash.hpp"
#include "system/signals/signals.hpp"

namespace matrix {

OpenWheel::OpenWheel(const Package& wheel, const Cache& cache, const Network& network, Listener listener,
                     Download download)
    : wheel_(wheel), listener_(std::move(listener)), scratch_(cache.scratch()) {
  listener_(Event::note("reading " + wheel.url.file()));
  if (wheel.url.is_local()) {
    archive_ = std::make_unique<Archive>(wheel.url.path());
    return;
  }
  const fs::path spill =
      scratch_.path / (WheelName::parse(wheel.url.file()) ? file_name(wheel.url.file()) : "wheel");
  RemoteFile& remote = remote_.emplace(network, wheel.url.text(), spill);
  const bool checks_hash = !wheel.sha256.empty() && (download == Download::whole || remote.is_spilled());
  if (!checks_hash) require_version(wheel, remote.version());
  if (download == Download::whole) remote.spill();
  if (checks_hash) require_hash(wheel, sha256_of_file(spill));
  if (remote.is_spilled()) source_.url = Url::of_path(spill.string());
  archive_ = remote.is_spilled() ? std::make_unique<Archive>(spill, wheel.url.file())
                                 : std::make_unique<Archive>(Archive::Bytes{
                                       .name = wheel.url.file(),
                                       .size = remote.size(),
                                       .read = std::bind_front(&RemoteFile::read, &remote),
                                       .expect = [this, &remote](std::uint64_t bytes) {
                                         remote.expect(std::min(std::max(bytes, ahead_), at_most_));
                                       }});
}

std::string OpenWheel::installed_path(const std::string& member) {
  if (!matches_any({"*.data/platlib/*", "*.data/purelib/*"}, member)) return member;
  return member.substr(member.find('/', member.find('/') + 1) + 1);
}

PackageFacts OpenWheel::describe() const {
  constexpr std::size_t text_limit = 200'000;
  PackageFacts facts{.metadata = {wheel_.name, wheel_.version}};
  for (const Archive::Member& member : archive_->members()) {
    if (member.name.ends_with(".dist-info/METADATA") && split(member.name, '/').size() == 2)
      facts.metadata = Metadata::parse(archive_->read(member, text_limit));
    if (!member.name.ends_with("version.py") || installed_path(member.name) != "torch/version.py") continue;
    const std::string text = archive_->read(member, text_limit);
    facts.cuda = python_constant(text, "cuda");
    facts.python.own_version = python_constant(text, "__version__");
    facts.commit = python_constant(text, "git_version");
  }
  return facts;
}

// libelf cannot stream, and the tables that matter lie at both ends of a library.
PackageFacts::File OpenWheel::library(const Archive::Member& member, bool with_device_code) const {
  const fs::path path = scratch_.path / "member";
  write_file(path, "");
  const Descriptor file(path, O_WRONLY);
  archive_->stream(member, [&](std::string_view bytes) {
    check_interrupt();
    file.write(bytes);
    return true;
  });
  try {
    return {.library = read_library(path, member.name),
            .device_code = with_device_code ? read_device_code(path) : Strings()};
  } catch (const BadBinary& error) {
    return {.unreadable = error.what()};
  }
}

bool OpenWheel::binds_lazily() {
  constexpr std::size_t source_limit = 2'000'000;
  const std::vector<Archive::Member>& members = archive_->members();
  const auto is_source = [](const Archive::Member& member) { return member.name.ends_with(".py"); };
  for (auto start = members.begin();
       (start = std::find_if(start, members.end(), is_source)) != members.end();) {
    const auto end = std::find_if_not(start, members.end(), is_source);
    // Each member has a header with its name.
    constexpr std::uint64_t header = 100;
    std::uint64_t bytes = 0;
    for (auto one = start; one != end; ++one) bytes += one->packed + one->name.size() + header;
    for (; start != end; ++start) {
      read_ahead(std::exchange(bytes, bytes - start->packed - start->name.size() - header));
      const bool names_it = names_lazy_binding(archive_->read(*start, source_limit));
      read_ahead(0);
      if (names_it) return true;
    }
  }
  return false;
}

void OpenWheel::report() const {
  if (!remote_) return;
  listener_(Event::note(fmt::format("read {}: fetched {} of {}", wheel_.url.file(),
                                    byte_size(remote_->fetched()), byte_size(remote_->size()))));
}

}  // namespace matrix
