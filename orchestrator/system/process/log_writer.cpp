#include "system/process/log_writer.hpp"

#include <fcntl.h>
#include <fmt/format.h>

namespace matrix {
namespace {

constexpr std::size_t longest_secret = 8192;

}  // namespace

LogWriter::LogWriter(const fs::path& path, const Secrets& secrets) : secrets_(secrets) {
  if (path.empty()) return;
  fs::create_directories(path.parent_path());
  file_ = Descriptor(path, O_WRONLY | O_CREAT | O_APPEND);
}

void LogWriter::write(std::string_view bytes) {
  // A secret can only be masked whole, so text waits for its line to end. Of a line that grows absurd, only
  // the end waits, where a secret may have begun.
  const std::size_t end = bytes.find_last_of("\r\n") + 1;
  if (end > 0) {
    take(open_line_.append(bytes.substr(0, end)));
    open_line_.clear();
  }
  open_line_ += bytes.substr(end);
  if (open_line_.size() <= tail_limit) return;
  // The cut must not part a secret that is already whole.
  const std::string masked = secrets_.mask(open_line_);
  const std::size_t cut = masked.size() - std::min(masked.size(), longest_secret);
  take(std::string_view(masked).substr(0, cut));
  open_line_ = masked.substr(cut);
}

void LogWriter::take(std::string_view whole_lines) {
  const std::string text = secrets_.mask(whole_lines);
  if (written_ < head_limit) {
    if (file_.get() >= 0) file_.write(text);
    written_ += text.size();
  } else {
    held_back_ += text.size();
  }
  tail_ += text;
  if (tail_.size() > 2 * tail_limit) tail_.erase(0, tail_.size() - tail_limit);
}

std::string LogWriter::finish() {
  if (!open_line_.empty()) take(open_line_ + "\n");
  if (file_.get() >= 0 && held_back_ > 0) {
    const std::size_t kept = std::min(held_back_, tail_.size());
    if (kept < held_back_)
      file_.write(fmt::format("\n[{} of output left out]\n", byte_size(held_back_ - kept)));
    file_.write(std::string_view(tail_).substr(tail_.size() - kept));
  }
  return std::move(tail_);
}

}  // namespace matrix
