#include "system/process/system_calls.hpp"

#include <elf.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>

namespace matrix {
namespace {

// The headers of RHEL 8 lack these numbers, which are the same on x86-64 and aarch64.
constexpr long io_uring_setup_call = 425;
constexpr long openat2_call = 437;
constexpr long faccessat2_call = 439;
constexpr long fchmodat2_call = 452;

#ifdef __x86_64__
constexpr std::uint32_t own_architecture = AUDIT_ARCH_X86_64;
#else
constexpr std::uint32_t own_architecture = AUDIT_ARCH_AARCH64;
#endif

const std::vector<SystemCall>& system_calls() {
  using enum SystemCall::Effect;
  static const std::vector<SystemCall> calls{
      {SYS_openat, open, 1, true},
      {openat2_call, open_how, 1, true},
      // With an empty path, these two ask about a file that is open already.
      {SYS_newfstatat, look, 1, true, AT_EMPTY_PATH, 3},
      {SYS_statx, look, 1, true, AT_EMPTY_PATH, 2},
      {SYS_readlinkat, look, 1, true},
      {SYS_faccessat, look, 1, true},
      {faccessat2_call, look, 1, true},
      {SYS_chdir, look},
      {SYS_execve, execute},
      {SYS_execveat, execute, 1, true},
      {SYS_getdents64, list},
      {SYS_mkdirat, create, 1, true},
      {SYS_mknodat, create, 1, true},
      {SYS_symlinkat, create, 2, true},
      {SYS_unlinkat, remove, 1, true},
      {SYS_truncate, change},
      {SYS_fchmodat, change, 1, true},
      {fchmodat2_call, change, 1, true},
      {SYS_fchownat, change, 1, true},
      {SYS_utimensat, change, 1, true},
      {SYS_renameat, rename, 1, true},
      {SYS_renameat2, rename, 1, true},
      {SYS_linkat, link, 1, true},
      {SYS_connect, connect},
      {SYS_listen, listen},
      {SYS_chroot, unseen},
      {SYS_pivot_root, unseen},
      {SYS_open_by_handle_at, unseen},
      {io_uring_setup_call, unseen},
      {SYS_ptrace, debug},
      {SYS_clone, debug, 0, false, CLONE_UNTRACED, 0, true},
#ifdef __x86_64__
      {SYS_open, open},
      {SYS_creat, truncate},
      {SYS_stat, look},
      {SYS_lstat, look},
      {SYS_readlink, look},
      {SYS_access, look},
      {SYS_getdents, list},
      {SYS_mkdir, create},
      {SYS_mknod, create},
      {SYS_symlink, create, 1},
      {SYS_unlink, remove},
      {SYS_rmdir, remove},
      {SYS_chmod, change},
      {SYS_chown, change},
      {SYS_utime, change},
      {SYS_utimes, change},
      {SYS_rename, rename},
      {SYS_link, link},
#endif
  };
  return calls;
}

sock_filter load_word(std::size_t offset) {
  return {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(offset)};
}

sock_filter give(std::uint32_t action) { return {BPF_RET | BPF_K, 0, 0, action}; }

sock_filter skip_unless_equal(long value, std::uint8_t steps) {
  return {BPF_JMP | BPF_JEQ | BPF_K, 0, steps, static_cast<std::uint32_t>(value)};
}

}  // namespace

std::vector<sock_filter> tracing_filter(bool hides_io_uring) {
  std::vector<sock_filter> program{load_word(offsetof(seccomp_data, arch)),
                                   {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, own_architecture},
                                   give(SECCOMP_RET_TRACE),
                                   load_word(offsetof(seccomp_data, nr))};
  if (hides_io_uring)
    program.insert(program.end(),
                   {skip_unless_equal(io_uring_setup_call, 1), give(SECCOMP_RET_ERRNO | ENOSYS)});
  for (const SystemCall& call : system_calls()) {
    if (call.flag == 0) {
      program.insert(program.end(), {skip_unless_equal(call.number, 1), give(SECCOMP_RET_TRACE)});
      continue;
    }
    program.insert(program.end(),
                   {skip_unless_equal(call.number, 4),
                    load_word(offsetof(seccomp_data, args) + sizeof(std::uint64_t) * call.flags),
                    {BPF_JMP | BPF_JSET | BPF_K, 0, 1, call.flag},
                    give(call.flag_is_set ? SECCOMP_RET_TRACE : SECCOMP_RET_ALLOW),
                    give(call.flag_is_set ? SECCOMP_RET_ALLOW : SECCOMP_RET_TRACE)});
  }
  program.push_back(give(SECCOMP_RET_ALLOW));
  return program;
}

std::optional<PendingCall> pending_call(pid_t thread) {
  user_regs_struct registers{};
  iovec buffer{&registers, sizeof registers};
  if (ptrace(PTRACE_GETREGSET, thread, long{NT_PRSTATUS}, &buffer) != 0) return std::nullopt;
  PendingCall pending{{.effect = SystemCall::Effect::unseen}};
  // A 32-bit program has fewer registers, and other numbers for its calls.
  if (buffer.iov_len != sizeof registers) return pending;
#ifdef __x86_64__
  const auto number = static_cast<long>(registers.orig_rax);
  pending.arguments = {registers.rdi, registers.rsi, registers.rdx,
                       registers.r10, registers.r8,  registers.r9};
#else
  const auto number = static_cast<long>(registers.regs[8]);
  std::copy_n(registers.regs, pending.arguments.size(), pending.arguments.begin());
#endif
  const auto known = std::ranges::find(system_calls(), number, &SystemCall::number);
  if (known != system_calls().end()) pending.call = *known;
  return pending;
}

}  // namespace matrix
