#pragma once

#include "system/files/files.hpp"
#include "text/secrets.hpp"

namespace matrix {

/// Takes a child's output, masks secrets in it and appends it to a log. However much comes, the log gets
/// only its start and its end, and memory stays small.
class LogWriter {
 public:
  /// The log keeps this many bytes from the start of the output, and at least `tail_limit` from its end.
  static constexpr std::size_t head_limit = 32'000'000;
  static constexpr std::size_t tail_limit = 256'000;

  /// With an empty `path` only the tail is kept.
  LogWriter(const fs::path& path, const Secrets& secrets);

  void write(std::string_view bytes);
  /// Completes the log, and gives the end of the output.
  std::string finish();

 private:
  void take(std::string_view whole_lines);

  const Secrets& secrets_;
  Descriptor file_;
  std::string open_line_;  ///< The last line, until its end arrives.
  std::string tail_;
  std::size_t written_ = 0;
  std::size_t held_back_ = 0;  ///< The bytes of output that came after `head_limit` was reached.
};

}  // namespace matrix
