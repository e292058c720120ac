#include "system/fetch/ranges.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "model/secrets.hpp"
#include "model/state.hpp"

namespace matrix {
namespace {

constexpr long partial_content = 206;
constexpr std::uint64_t smallest_request = 64UL * 1024;

[[noreturn]] void refuse(const std::string& url, std::string_view reason) {
  throw Trouble(State::unavailable, mask_urls(fmt::format("cannot fetch {}: {}", url, reason)));
}

}  // namespace

RemoteFile::RemoteFile(Network network, std::string url, const fs::path& spill)
    : network_(std::move(network)), url_(std::move(url)), spill_(spill) {
  Descriptor file;
  Request request{.url = url_,
                  .range = "0-0",
                  .on_start =
                      [&] {
                        write_file(spill, "");
                        file = Descriptor(spill, O_WRONLY);
                      },
                  .on_data = [&](std::string_view bytes) { file.write(bytes); }};
  // A server may ignore the range and send it all, or answer it with an error.
  bool ranged = false;
  try {
    const Response response = transfer(network_, request);
    const std::string range = lookup(response.headers, "content-range");
    const std::string total = range.substr(range.rfind('/') + 1);
    spilled_ = response.status != partial_content;
    ranged = !spilled_ && std::from_chars(total.data(), total.data() + total.size(), size_).ec == std::errc();
  } catch (const Trouble& trouble) {
    if (!contains_any(trouble.what(), {"error: 400", "error: 405", "error: 416", "error: 501"})) throw;
  }
  if (ranged) return;
  request.range.clear();
  if (!spilled_) transfer(network_, request);
  spilled_ = true;
  size_ = fs::file_size(spill);
}

void RemoteFile::read(std::uint64_t offset, std::span<char> buffer) {
  while (!buffer.empty()) {
    if (offset < window_start_ || offset - window_start_ >= window_size_) fetch(offset);
    const ssize_t count =
        pread(window_.get(), buffer.data(), buffer.size(), static_cast<off_t>(offset - window_start_));
    if (count <= 0) throw Trouble(State::error, "cannot read back " + spill_.string());
    buffer = buffer.subspan(count);
    offset += count;
    expected_ -= std::min<std::uint64_t>(expected_, count);
  }
}

// All that is expected comes in one request, since a proxy may take seconds to start on each large range.
void RemoteFile::fetch(std::uint64_t offset) {
  const std::uint64_t length = std::min(std::max(expected_, smallest_request), size_ - offset);
  const std::string range = fmt::format("{}-{}", offset, offset + length - 1);
  fetched_ += length;
  window_size_ = 0;
  std::uint64_t arrived = 0;
  const auto start = [&] {
    write_file(spill_, "");
    window_ = Descriptor(spill_, O_RDWR);
    arrived = 0;
  };
  const auto take = [&](std::string_view bytes) {
    arrived += bytes.size();
    if (arrived > length) refuse(url_, "the server stopped serving ranges");
    window_.write(bytes);
  };
  const Response response =
      transfer(network_, {.url = url_, .range = range, .on_start = start, .on_data = take});
  if (arrived != length ||
      lookup(response.headers, "content-range") != fmt::format("bytes {}/{}", range, size_))
    refuse(url_, "the file changed while it was being read");
  window_start_ = offset;
  window_size_ = length;
}

}  // namespace matrix
