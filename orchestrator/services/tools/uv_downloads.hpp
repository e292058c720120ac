#pragma once

#include <map>

#include "system/fetch/download_progress.hpp"
#include "text/text.hpp"

namespace matrix {

/// Follows the lines in which uv names each large file that it starts or ends downloading. uv does not say
/// how far it is within a file, so a file's bytes count once it is whole. The result is only for display.
class UvDownloads {
 public:
  explicit UvDownloads(const Listener& listener) : progress_(listener) {}

  /// Takes the next piece of uv's output.
  void read(std::string_view output);

 private:
  DownloadProgress progress_;
  std::string unread_;                            ///< The start of a line whose end has not come yet.
  std::map<std::string, std::uint64_t> running_;  ///< The size of each package that is being downloaded.
  std::uint64_t received_ = 0;
};

}  // namespace matrix
