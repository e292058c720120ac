#pragma once

#include <sys/types.h>

namespace matrix {

/// Returns the signal that tells a supervisor to kill its child and all descendants at once.
int supervisor_kill_signal();

/// Called between fork and exec. It forks again and returns only in the new child, which leads a process
/// group of its own. The caller stays behind as that child's supervisor: it adopts every orphan below it,
/// passes SIGTERM on to the group, and kills all of them when the child ends or `parent` dies, however that
/// comes about. Then it ends as the child ended. False if the fork failed.
bool split_off_supervisor(pid_t parent);

}  // namespace matrix
