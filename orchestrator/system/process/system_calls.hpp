#pragma once

// The system calls that name a file, and the seccomp filter that stops a process at them.

#include <linux/filter.h>
#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace matrix {

/// A kind of system call, with the places of its arguments.
struct SystemCall {
  enum class Effect {
    open,      ///< Opens a file. The flags follow the path.
    open_how,  ///< Opens a file. A pointer to the flags follows the path.
    truncate,  ///< Opens a file and empties it.
    look,      ///< Asks about a file.
    execute,
    list,     ///< Lists the folder whose descriptor is the first argument.
    create,   ///< Makes a folder, a pipe or a symbolic link.
    remove,   ///< Removes a name.
    change,   ///< Changes a file's size, rights or times.
    rename,   ///< Moves a file. The new name follows the old one, in the same form.
    link,     ///< Makes a hard link. The new name follows the old one, in the same form.
    connect,  ///< Connects a socket.
    listen,   ///< Makes a socket accept connections.
    unseen,   ///< Reaches files in a way that a tracer cannot follow.
    debug,    ///< Traces a process, or starts one that cannot be traced.
  };

  long number = 0;
  Effect effect = Effect::look;
  /// The index of the argument that has the path.
  int path = 0;
  /// True if the argument before the path has the descriptor of the folder that the path is relative to.
  bool is_relative = false;
  /// If not 0, the call counts only when this bit of the argument `flags` is as `flag_is_set` says.
  std::uint32_t flag = 0;
  int flags = 0;
  bool flag_is_set = false;
};

/// A system call that a stopped process is about to make.
struct PendingCall {
  SystemCall call;
  std::array<std::uint64_t, 6> arguments{};
};

/// Returns a seccomp program that hands each call of a known kind to the tracer, and lets all others pass.
std::vector<sock_filter> tracing_filter(bool hides_io_uring);

/// Reads the call at which that filter stopped a traced thread. Empty if the thread is gone.
std::optional<PendingCall> pending_call(pid_t thread);

}  // namespace matrix
