#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>

#include "text/text.hpp"

namespace matrix {

/// The files that some commands and all their descendants used, as a Tracer saw them.
struct FileTrace {
  /// One path, as it was when a command first used it.
  struct File {
    std::string stamp;      ///< The path's `file_stamp` before that use.
    bool read = false;      ///< A command read the file, or asked whether it is there.
    bool replaced = false;  ///< A command overwrote the file before any read it.
  };

  /// Returns true for the paths that are not to be recorded.
  std::function<bool(const std::string&)> ignores;
  /// The folders that no command may write to.
  Strings read_only;
  /// The device and inode of each file that no command may change, under any of its names.
  std::set<std::pair<std::uint64_t, std::uint64_t>> shared_files;
  /// A program whose connections do not make the trace incomplete.
  std::string cache_client;
  /// Makes io_uring, whose reads cannot be seen, look absent from the kernel.
  bool hides_io_uring = false;

  /// The files by absolute path. Links are resolved, and each link on the way has an entry of its own. A path
  /// that ends in a slash stands for the names in a folder.
  std::map<std::string, File> files;
  /// What the commands did that `files` cannot show, such as "it used the network"; empty if nothing.
  std::string incomplete;
};

/// A traced command was killed before a step that it could not take as it would outside this program.
class TraceStopped : public std::runtime_error {
 public:
  enum class Reason {
    untraceable,  ///< The step does not work under a tracer.
    mounts,       ///< The step does not work on a copy-on-write mount.
    read_only,    ///< The step writes to one of `FileTrace::read_only`.
    shared_file,  ///< The step writes to one of `FileTrace::shared_files`.
  };

  /// `what` says what the command did, such as "it started a debugger".
  TraceStopped(Reason reason, const std::string& what) : std::runtime_error(what), reason_(reason) {}

  Reason reason() const { return reason_; }

 private:
  Reason reason_;
};

/// The stamps of paths that are no file, link or listing.
inline constexpr std::string_view absent_stamp = "absent";
inline constexpr std::string_view folder_stamp = "folder";
inline constexpr std::string_view channel_stamp = "pipe or socket";

/// Returns a text that changes whenever what lies at `path` may have changed. A link is not followed. For a
/// path that ends in a slash, the text has the names in that folder, less Python's `__pycache__`.
std::string file_stamp(const std::string& path);

}  // namespace matrix
