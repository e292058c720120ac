#pragma once

#include <unordered_set>

#include "system/process/file_trace.hpp"
#include "system/process/system_calls.hpp"

namespace matrix {

/// Works out which files a system call is about to use, and enters them in a FileTrace. Paths are resolved as
/// the calling process sees them, through its own mounts.
class CallRecorder {
 public:
  /// `mounts` are the folders that the traced processes see through copy-on-write mounts.
  CallRecorder(FileTrace& trace, Strings mounts) : trace_(trace), mounts_(std::move(mounts)) {}

  /// Records the call at which `thread` is stopped. Throws TraceStopped if the call must not be made.
  void record(pid_t thread, const PendingCall& pending);

 private:
  enum class Use { read, write, replace };

  /// Up to `size` bytes of the thread's memory, but none past the end of a page.
  std::string memory(std::uint64_t address, std::size_t size);
  std::string text_at(std::uint64_t address);
  /// The path that the thread's file descriptor or AT_FDCWD stands for; empty if there is none.
  std::string path_of_descriptor(int descriptor) const;
  /// The resolved path in the argument at `index`; empty if the argument names no file.
  std::string path_argument(const PendingCall& pending, int index, bool follows_last_link);
  /// Resolves the links of an absolute path, and records each as read.
  std::string resolve(const std::string& path, bool follows_last_link);
  /// Where this process finds a path of the thread's.
  std::string as_seen(const std::string& path) const { return process_ + "/root" + path; }
  std::string mount_of(const std::string& path) const;

  void note(const std::string& path, Use use);
  void note_open(const std::string& path, std::uint64_t flags);
  void note_program(const std::string& path);
  void note_new_name(const PendingCall& pending);
  void note_connection(std::uint64_t address, std::size_t size);
  void require_writable(const std::string& path) const;

  FileTrace& trace_;
  Strings mounts_;
  pid_t thread_ = 0;
  std::string process_;  ///< The thread's folder in /proc.
  /// Paths that exist and are no links, so that they need not be asked about again.
  std::unordered_set<std::string> plain_;
  bool has_server_ = false;  ///< Whether a traced process accepts connections.
};

}  // namespace matrix
