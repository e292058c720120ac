#pragma once

#include "model/event.hpp"

namespace matrix {

/// Tells a listener how far one download has come, and that it has ended when this object is destroyed.
class DownloadProgress {
 public:
  /// `listener` may be empty, and must outlive this object.
  explicit DownloadProgress(const Listener& listener);
  DownloadProgress(const DownloadProgress&) = delete;
  DownloadProgress& operator=(const DownloadProgress&) = delete;
  ~DownloadProgress();

  /// `total` is 0 where the size is not known.
  void report(const std::string& what, std::uint64_t received, std::uint64_t total);

 private:
  const Listener& listener_;
  std::size_t number_;
  std::string text_;
};

}  // namespace matrix
