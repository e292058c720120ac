#pragma once

#include <array>
#include <exception>
#include <thread>

#include "system/files/files.hpp"
#include "system/process/call_recorder.hpp"

namespace matrix {

/// Follows one child process and all its descendants with ptrace, and records the files that they use. A
/// seccomp filter stops them only at the calls that name a file. The tracer must outlive the processes.
class Tracer {
 public:
  /// `mounts` are the folders that the child sees through copy-on-write mounts.
  Tracer(FileTrace& trace, const Strings& mounts);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer();

  /// Puts the calling process under the tracer. It is called between fork and exec, so it allocates nothing.
  /// Returns false, with errno set, if the system refuses.
  bool enter() const;
  /// Waits for the traced processes to end. Throws TraceStopped if the tracer killed them.
  void finish();

 private:
  void follow();

  CallRecorder recorder_;
  std::vector<sock_filter> filter_;
  /// A pair of sockets, over which the child sends its process id and the tracer answers.
  Descriptor tracers_end_;
  Descriptor childs_end_;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace matrix
