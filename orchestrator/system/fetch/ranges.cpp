#include "system/fetch/ranges.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "model/state.hpp"
#include "text/secrets.hpp"

namespace matrix {
namespace {

constexpr long partial_content = 206;
/// The statuses with which servers refuse a range, though they would send the whole file.
constexpr std::array range_refusals{400, 405, 416, 501};
constexpr std::uint64_t smallest_request = 64UL * 1024;
// A thread of its own costs a request a new connection.
constexpr std::uint64_t smallest_overlapped = 2'000'000;

[[noreturn]] void refuse(const std::string& url, std::string_view reason) {
  throw InfrastructureError(State::unavailable, mask_urls(fmt::format("cannot fetch {}: {}", url, reason)));
}

}  // namespace

RemoteFile::RemoteFile(Network network, std::string url, const fs::path& spill)
    : network_(std::move(network)), url_(std::move(url)), spill_(spill) {
  Descriptor file;
  HttpRequest request{.url = url_,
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
    const HttpResponse response = transfer(network_, request);
    version_ = FileVersion::of(response.headers);
    size_ = version_.size;
    spilled_ = response.status != partial_content;
    ranged = !spilled_ && size_ != 0 && response.headers.contains("content-range");
  } catch (const InfrastructureError& trouble) {
    if (std::ranges::count(range_refusals, trouble.http_status()) == 0) throw;
  }
  if (ranged) return;
  request.range.clear();
  if (!spilled_) version_ = FileVersion::of(transfer(network_, request).headers);
  spilled_ = true;
  version_.size = size_ = fs::file_size(spill);
}

void RemoteFile::spill() {
  if (spilled_) return;
  expect(size_);
  open_window(0);
  filling_.get();
  spilled_ = true;
}

void RemoteFile::read(std::uint64_t offset, std::span<char> buffer) {
  while (!buffer.empty()) {
    if (offset < window_start_ || offset - window_start_ >= window_size_) open_window(offset);
    const std::uint64_t place = offset - window_start_;
    while (arrived_ <= place && filling_.valid()) {
      if (filling_.wait_for(std::chrono::milliseconds(2)) != std::future_status::timeout) filling_.get();
    }
    const std::uint64_t ready =
        std::min<std::uint64_t>(buffer.size(), arrived_ - std::min<std::uint64_t>(arrived_, place));
    const ssize_t count = pread(window_.get(), buffer.data(), ready, static_cast<off_t>(place));
    if (count <= 0) throw InfrastructureError(State::error, "cannot read back " + spill_.string());
    buffer = buffer.subspan(count);
    offset += count;
    expected_ -= std::min<std::uint64_t>(expected_, count);
  }
}

// All that is expected comes in one request, since a proxy may take seconds to start on each large range.
void RemoteFile::open_window(std::uint64_t offset) {
  if (filling_.valid()) filling_.get();
  write_file(spill_, "");
  window_ = Descriptor(spill_, O_RDONLY);
  window_start_ = offset;
  window_size_ = std::min(std::max(expected_, smallest_request), size_ - offset);
  fetched_ += window_size_;
  arrived_ = 0;
  filling_ = std::async(window_size_ < smallest_overlapped ? std::launch::deferred : std::launch::async,
                        &RemoteFile::fill_window, this);
}

void RemoteFile::fill_window() {
  const std::string range = fmt::format("{}-{}", window_start_, window_start_ + window_size_ - 1);
  Descriptor file;
  std::uint64_t written = 0;
  // A further try writes the same bytes over those that may be read already.
  const auto start = [&] {
    file = Descriptor(spill_, O_WRONLY);
    written = 0;
  };
  const auto verify = [&](const StringMap& headers) {
    const std::string served = lookup(headers, "content-range");
    if (served.empty()) refuse(url_, "the server stopped serving ranges");
    if (served != fmt::format("bytes {}/{}", range, size_) ||
        FileVersion::of(headers).has_other_etag(version_.etag))
      refuse(url_, "the file changed while it was being read");
  };
  const auto take = [&](std::string_view bytes) {
    if (abandoned_) refuse(url_, "it is no longer needed");
    written += bytes.size();
    if (written > window_size_) refuse(url_, "the server sent more than the range");
    file.write(bytes);
    arrived_ = std::max<std::uint64_t>(arrived_, written);
  };
  transfer(network_, {.url = url_, .range = range, .on_start = start, .on_headers = verify, .on_data = take});
  if (written != window_size_) refuse(url_, "the server sent less than the range");
}

}  // namespace matrix
