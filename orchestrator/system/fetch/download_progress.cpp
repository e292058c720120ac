#include "system/fetch/download_progress.hpp"

#include <fmt/format.h>

#include <atomic>

#include "text/text.hpp"

namespace matrix {
namespace {

std::size_t next_download_number() {
  static std::atomic<std::size_t> count = 0;
  return ++count;
}

}  // namespace

DownloadProgress::DownloadProgress(const Listener& listener)
    : listener_(listener), number_(next_download_number()) {}

DownloadProgress::~DownloadProgress() {
  if (!text_.empty()) listener_({Event::Kind::download, number_});
}

void DownloadProgress::report(const std::string& what, std::uint64_t received, std::uint64_t total) {
  if (!listener_) return;
  std::string text = fmt::format("fetching {}: {}{}", what, byte_size(received),
                                 total == 0 ? "" : " of " + byte_size(total));
  if (text == text_) return;
  text_ = std::move(text);
  listener_({Event::Kind::download, number_, text_});
}

}  // namespace matrix
