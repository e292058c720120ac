#include "system/process/tracer.hpp"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

namespace matrix {
namespace {

constexpr long tracing_options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                                 PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL;

bool install_filter(const sock_fprog& program) {
  // Without this flag, kernels before 5.16 slow a filtered process down. Those before 4.17 lack the flag.
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) == 0 ||
         syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) == 0;
}

}  // namespace

Tracer::Tracer(FileTrace& trace, const Strings& mounts)
    : recorder_(trace, mounts), filter_(tracing_filter(trace.hides_io_uring)) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "socketpair");
  tracers_end_ = Descriptor(ends[0]);
  childs_end_ = Descriptor(ends[1]);
  thread_ = std::thread([this] {
    try {
      follow();
    } catch (...) {
      // The kernel kills all traced processes when this thread ends.
      failure_ = std::current_exception();
    }
  });
}

Tracer::~Tracer() {
  // If the child never started, the thread still waits for its id.
  shutdown(childs_end_.get(), SHUT_WR);
  if (thread_.joinable()) thread_.join();
}

bool Tracer::enter() const {
  const pid_t self = getpid();
  int refusal = EPERM;
  if (write(childs_end_.get(), &self, sizeof self) < 0 ||
      read(childs_end_.get(), &refusal, sizeof refusal) < 0)
    return false;
  errno = refusal;
  const sock_fprog program{static_cast<unsigned short>(filter_.size()),
                           const_cast<sock_filter*>(filter_.data())};
  return refusal == 0 && (install_filter(program) ||
                          (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && install_filter(program)));
}

void Tracer::finish() {
  thread_.join();
  if (failure_) std::rethrow_exception(failure_);
}

void Tracer::follow() {
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  pid_t child = 0;
  if (read(tracers_end_.get(), &child, sizeof child) != sizeof child) return;
  const int refusal = ptrace(PTRACE_SEIZE, child, nullptr, tracing_options) == 0 ? 0 : errno;
  send(tracers_end_.get(), &refusal, sizeof refusal, MSG_NOSIGNAL);

  int status = 0;
  for (pid_t thread = 0; (thread = waitpid(-1, &status, __WALL | __WNOTHREAD)) > 0;) {
    // What the child leaves running is killed as this thread ends.
    if (!WIFSTOPPED(status) && thread == child) return;
    if (!WIFSTOPPED(status)) continue;
    const int event = status >> 16;
    if (event == PTRACE_EVENT_SECCOMP) {
      if (const auto pending = pending_call(thread)) recorder_.record(thread, *pending);
    }
    // A process that a signal has stopped stays stopped, and any other signal is passed on.
    const bool stays = event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
    ptrace(stays ? PTRACE_LISTEN : PTRACE_CONT, thread, nullptr, long{event == 0 ? WSTOPSIG(status) : 0});
  }
}

}  // namespace matrix
