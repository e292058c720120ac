#include "system/process/call_recorder.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>

#include "system/files/files.hpp"

namespace matrix {
namespace {

/// No page of memory is smaller.
constexpr std::size_t page_bytes = 4096;
/// The kernel follows no more links in one path.
constexpr int most_links = 40;

std::string link_target(const std::string& path) {
  std::array<char, PATH_MAX> buffer;
  const ssize_t size = readlink(path.c_str(), buffer.data(), buffer.size());
  return size > 0 ? std::string(buffer.data(), static_cast<std::size_t>(size)) : "";
}

std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

template <class Value>
Value value_from(const std::string& bytes) {
  Value value{};
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

bool is_loopback(const std::string& address) {
  if (value_from<sa_family_t>(address) == AF_INET)
    return ntohl(value_from<sockaddr_in>(address).sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  const in6_addr host = value_from<sockaddr_in6>(address).sin6_addr;
  return IN6_IS_ADDR_LOOPBACK(&host) || (IN6_IS_ADDR_V4MAPPED(&host) && host.s6_addr[12] == IN_LOOPBACKNET);
}

/// Whether running the file gives a process more rights, which a traced process does not get.
bool raises_rights(const std::string& file, const struct stat& status) {
  return geteuid() != 0 && (((status.st_mode & S_ISUID) != 0 && status.st_uid != geteuid()) ||
                            ((status.st_mode & S_ISGID) != 0 && status.st_gid != getegid()) ||
                            getxattr(file.c_str(), "security.capability", nullptr, 0) > 0);
}

}  // namespace

std::string CallRecorder::memory(std::uint64_t address, std::size_t size) {
  std::string bytes(std::min<std::size_t>(size, page_bytes - address % page_bytes), '\0');
  const iovec here{bytes.data(), bytes.size()};
  const iovec there{reinterpret_cast<void*>(address), bytes.size()};  // NOLINT(performance-no-int-to-ptr)
  const ssize_t count = process_vm_readv(thread_, &here, 1, &there, 1, 0);
  if (count < 0 && errno != EFAULT && errno != ESRCH) trace_.incomplete = "it hid its memory from the tracer";
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return bytes;
}

std::string CallRecorder::text_at(std::uint64_t address) {
  constexpr std::size_t usual_length = 512;
  for (std::string text; address != 0 && text.size() < PATH_MAX;) {
    const std::string piece = memory(address + text.size(), usual_length);
    if (piece.empty()) break;
    text += piece;
    if (const std::size_t end = text.find('\0'); end != std::string::npos) return text.substr(0, end);
  }
  return {};
}

std::string CallRecorder::path_of_descriptor(int descriptor) const {
  const std::string path =
      link_target(process_ + (descriptor == AT_FDCWD ? "/cwd" : "/fd/" + std::to_string(descriptor)));
  return path.starts_with('/') ? path : "";
}

std::string CallRecorder::path_argument(const PendingCall& pending, int index, bool follows_last_link) {
  const std::string path = text_at(pending.arguments.at(index));
  if (path.empty() || path.starts_with('/')) return resolve(path, follows_last_link);
  const std::string folder = path_of_descriptor(
      pending.call.is_relative ? static_cast<int>(pending.arguments.at(index - 1)) : AT_FDCWD);
  return folder.empty() ? "" : resolve(folder + "/" + path, follows_last_link);
}

std::string CallRecorder::resolve(const std::string& path, bool follows_last_link) {
  std::string done;
  std::string rest = path;
  for (std::size_t start = 0, links = 0; start < rest.size() && links < most_links;) {
    const std::size_t end = std::min(rest.find('/', start), rest.size());
    const std::string_view name = std::string_view(rest).substr(start, end - start);
    start = end + 1;
    if (name.empty() || name == ".") continue;
    if (name == "..") {
      // The way back exists only if the folder does.
      note(done, Use::read);
      done = parent_of(done);
      continue;
    }
    done.append("/").append(name);
    if (done == "/proc/self" || done == "/proc/thread-self") done = process_;
    if (plain_.contains(done) || (end == rest.size() && !follows_last_link)) continue;
    const std::string target = link_target(as_seen(done));
    if (target.empty()) {
      if (errno == EINVAL) plain_.insert(done);
      continue;
    }
    note(done, Use::read);
    done = target.starts_with('/') ? "" : parent_of(done);
    rest.replace(0, end, target);
    start = 0;
    ++links;
  }
  return done;
}

std::string CallRecorder::mount_of(const std::string& path) const {
  const auto mount =
      std::ranges::find_if(mounts_, [&](const std::string& one) { return is_inside(path, one); });
  return mount == mounts_.end() ? "" : *mount;
}

void CallRecorder::require_writable(const std::string& path) const {
  if (struct stat status{}; !trace_.shared_files.empty() && lstat(as_seen(path).c_str(), &status) == 0 &&
                            trace_.shared_files.contains({status.st_dev, status.st_ino}))
    throw TraceStopped(TraceStopped::Reason::shared_file, "it writes to " + path);
  for (const std::string& folder : trace_.read_only) {
    if (is_inside(path, folder) && mount_of(path).empty() && !trace_.ignores(path))
      throw TraceStopped(TraceStopped::Reason::read_only, "it writes to " + folder);
  }
}

void CallRecorder::note(const std::string& path, Use use) {
  if (path.empty()) return;
  if (use != Use::read) require_writable(path);
  auto file = trace_.files.find(path);
  if (file == trace_.files.end()) {
    if (trace_.ignores(path)) return;
    file = trace_.files.emplace(path, FileTrace::File{file_stamp(as_seen(path))}).first;
    // A write needs its folder, unless the commands have made that themselves.
    if (use != Use::read && !trace_.files.contains(parent_of(path))) note(parent_of(path), Use::read);
  }
  if (use == Use::read && !file->second.replaced) file->second.read = true;
  if (use == Use::replace && !file->second.read) file->second.replaced = true;
}

void CallRecorder::note_open(const std::string& path, std::uint64_t flags) {
  const std::uint64_t access = flags & O_ACCMODE;
  if ((flags & O_TRUNC) != 0) return note(path, Use::replace);
  // With O_TMPFILE, the path is only the folder of a file that has no name.
  if ((flags & O_TMPFILE) == O_TMPFILE) return note(path, Use::read);
  if (access != O_RDONLY || (flags & O_CREAT) != 0) note(path, Use::write);
  if (access != O_WRONLY && (flags & O_EXCL) == 0) note(path, Use::read);
}

void CallRecorder::note_program(const std::string& path) {
  note(path, Use::read);
  struct stat status{};
  if (stat(as_seen(path).c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  if (raises_rights(as_seen(path), status))
    throw TraceStopped(TraceStopped::Reason::untraceable,
                       "it starts " + path + ", which runs with more rights");
  // The kernel itself opens a script's interpreter.
  std::array<char, 256> head{};
  const Descriptor file(open(as_seen(path).c_str(), O_RDONLY | O_CLOEXEC));
  if (read(file.get(), head.data(), head.size() - 1) < 0 || head[0] != '#' || head[1] != '!') return;
  const std::string line = trim(first_line(&head[2]));
  if (line.starts_with('/')) note(resolve(line.substr(0, line.find_first_of(" \t")), true), Use::read);
}

void CallRecorder::note_new_name(const PendingCall& pending) {
  const SystemCall& call = pending.call;
  const bool moves = call.effect == SystemCall::Effect::rename;
  const std::string from = path_argument(pending, call.path, false);
  const std::string to = path_argument(pending, call.path + (call.is_relative ? 2 : 1), false);
  if (from.empty() || to.empty()) return;
  // A mount is a file system of its own, and cannot move a folder that it has not copied.
  if (mount_of(from) != mount_of(to) ||
      (moves && !mount_of(from).empty() && file_stamp(from) == folder_stamp))
    throw TraceStopped(TraceStopped::Reason::mounts, "it renames or links " + from);
  // A write through the new name would reach the same file.
  require_writable(from);
  note(from, Use::read);
  note(to, moves ? Use::replace : Use::write);
  plain_.clear();
}

void CallRecorder::note_connection(std::uint64_t address, std::size_t size) {
  std::string bytes = memory(address, size);
  if (bytes.size() < size) bytes += memory(address + bytes.size(), size - bytes.size());
  const auto family = value_from<sa_family_t>(bytes);
  if (family != AF_UNIX && family != AF_INET && family != AF_INET6) return;
  if (!trace_.cache_client.empty() && link_target(process_ + "/exe") == trace_.cache_client) return;
  const std::string path = family == AF_UNIX ? bytes.c_str() + sizeof family : "";
  if (!path.empty()) {
    note(resolve(path.starts_with('/') ? path : path_of_descriptor(AT_FDCWD) + "/" + path, true), Use::read);
  } else if (!has_server_ || (family != AF_UNIX && !is_loopback(bytes))) {
    trace_.incomplete = "it used the network";
  }
}

void CallRecorder::record(pid_t thread, const PendingCall& pending) {
  if (thread != thread_) process_ = "/proc/" + std::to_string(thread);
  thread_ = thread;
  const auto& [call, arguments] = pending;
  const auto path = [&](bool follows_last_link) {
    return path_argument(pending, pending.call.path, follows_last_link);
  };
  using Effect = SystemCall::Effect;
  switch (call.effect) {
    case Effect::open:
      return note_open(path(true), arguments.at(call.path + 1));
    case Effect::open_how:
      return note_open(path(true), value_from<std::uint64_t>(memory(arguments.at(call.path + 1), 8)));
    case Effect::truncate:
      return note(path(true), Use::replace);
    case Effect::look:
      return note(path(true), Use::read);
    case Effect::execute:
      return note_program(path(true));
    case Effect::list:
      return note(path_of_descriptor(static_cast<int>(arguments[0])) + "/", Use::read);
    case Effect::create:
      note(path(false), Use::write);
      return plain_.clear();
    case Effect::remove:
    case Effect::change:
      if (!trace_.read_only.empty() || (call.effect == Effect::change && !trace_.shared_files.empty()))
        require_writable(path(call.effect == Effect::change));
      return;
    case Effect::rename:
    case Effect::link:
      return note_new_name(pending);
    case Effect::connect:
      return note_connection(arguments[1], static_cast<socklen_t>(arguments[2]));
    case Effect::listen:
      has_server_ = true;
      return;
    case Effect::unseen:
      trace_.incomplete = "it read files where no tracer can follow, as in a container";
      return;
    case Effect::debug:
      throw TraceStopped(TraceStopped::Reason::untraceable, "it traces a process, as a debugger does");
  }
}

}  // namespace matrix
