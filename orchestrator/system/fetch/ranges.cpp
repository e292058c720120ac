#include "system/fetch/ranges.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "model/secrets.hpp"
#include "model/state.hpp"

namespace matrix {
namespace {

constexpr long partial_content = 206;
constexpr std::uint64_t smallest_request = 64UL * 1024;
constexpr std::uint64_t largest_request = 16UL * 1024 * 1024;

[[noreturn]] void refuse(const std::string& url, std::string_view reason) {
  throw Trouble(State::unavailable, mask_urls(fmt::format("cannot fetch {}: {}", url, reason)));
}

}  // namespace

RemoteFile::RemoteFile(Network network, std::string url, const fs::path& spill)
    : network_(std::move(network)), url_(std::move(url)) {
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
    if (offset < window_start_ || offset - window_start_ >= window_.size()) fetch(offset);
    const std::size_t count = window_.copy(buffer.data(), buffer.size(), offset - window_start_);
    buffer = buffer.subspan(count);
    offset += count;
    expected_ -= std::min<std::uint64_t>(expected_, count);
  }
}

void RemoteFile::fetch(std::uint64_t offset) {
  const std::uint64_t length =
      std::min(std::clamp(expected_, smallest_request, largest_request), size_ - offset);
  const std::string range = fmt::format("{}-{}", offset, offset + length - 1);
  fetched_ += length;
  window_start_ = offset;
  window_.clear();
  window_.reserve(length);
  const Response response = transfer(network_, {.url = url_,
                                                .range = range,
                                                .on_start = [&] { window_.clear(); },
                                                .on_data =
                                                    [&](std::string_view bytes) {
                                                      if (window_.size() + bytes.size() > length) {
                                                        refuse(url_, "the server stopped serving ranges");
                                                      }
                                                      window_ += bytes;
                                                    }});
  if (window_.size() != length ||
      lookup(response.headers, "content-range") != fmt::format("bytes {}/{}", range, size_)) {
    window_.clear();
    refuse(url_, "the file changed while it was being read");
  }
}

}  // namespace matrix
