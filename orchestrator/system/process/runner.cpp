#include "system/process/runner.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <optional>
#include <utility>

// Boost 1.81 needs <utility> before Asio. Its Process library is header-only.
#include <boost/asio/io_context.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/stdio.hpp>

#include "model/state.hpp"
#include "system/process/log_writer.hpp"
#include "system/process/oom.hpp"
#include "system/process/supervisor.hpp"
#include "system/process/tracer.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

namespace bp = boost::process::v2;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds grace_period{2};
constexpr std::size_t capture_limit = 64'000'000;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
    fcntl(reader.get(), F_SETFL, O_NONBLOCK);
  }

  /// Passes on one piece of what is waiting. False if nothing is.
  template <class Take>
  bool drain(const Take& take) const {
    std::array<char, 65536> buffer;
    const ssize_t count = read(reader.get(), buffer.data(), buffer.size());
    if (count > 0) take(std::string_view(buffer.data(), static_cast<std::size_t>(count)));
    return count > 0;
  }

  Descriptor reader;
  Descriptor writer;
};

/// The Boost.Process initializer that gives the child its environment, its folder and its supervisor.
class ChildSetup {
 public:
  ChildSetup(const Command& command, const OverlayMounts& mounts, const std::optional<Tracer>& tracer)
      : mounts_(mounts), tracer_(tracer), folder_(command.folder), parent_(getpid()) {
    for (const auto& [name, value] : command.env) variables_.push_back(fmt::format("{}={}", name, value));
    for (const std::string& variable : variables_) pointers_.push_back(variable.c_str());
    pointers_.push_back(nullptr);
  }

  template <class Launcher, class Path>
  bp::error_code on_exec_setup(Launcher& launcher, const Path& /*program*/, const char* const*& /*words*/) {
    launcher.env = pointers_.data();
    if (mounts_.enter() && (folder_.empty() || chdir(folder_.c_str()) == 0) &&
        split_off_supervisor(parent_) && (!tracer_ || tracer_->enter()))
      return {};
    return {errno, bp::system_category()};
  }

  /// Boost would call exit(), which runs the parent's destructors and flushes its buffers a second time.
  /// It takes anything, since Boost 1.81 looks for this hook with other arguments than it calls it with.
  template <class... Arguments>
  void on_exec_error(const Arguments&... /*unused*/) {
    _exit(127);
  }

 private:
  const OverlayMounts& mounts_;
  const std::optional<Tracer>& tracer_;
  fs::path folder_;
  pid_t parent_;
  Strings variables_;
  std::vector<const char*> pointers_;
};

/// A started child, reached through its supervisor. If it goes out of scope early, the child is killed.
class Child {
 public:
  Child(const fs::path& program, const Command& command, int out, int err) : mounts_(command.overlay) {
    const Descriptor nothing("/dev/null", O_RDONLY);
    const Strings arguments(command.words.begin() + 1, command.words.end());
    if (command.trace != nullptr) tracer_.emplace(*command.trace, command.overlay.folders);
    boost::asio::io_context context;
    try {
      bp::process process(context, program.string(), arguments, bp::process_stdio{nothing.get(), out, err},
                          ChildSetup(command, mounts_, tracer_));
      // Boost's wait cannot tell `exit 11` from SIGSEGV, and its destructor would kill only the supervisor.
      supervisor_ = process.id();
      process.detach();
    } catch (const boost::system::system_error& failure) {
      throw InfrastructureError(
          State::error, fmt::format("cannot start {}: {}", program.string(), failure.code().message()));
    }
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (supervisor_ == 0) return;
    kill(supervisor_, supervisor_kill_signal());
    waitpid(supervisor_, nullptr, 0);
  }

  void send(int signal) const { kill(supervisor_, signal); }

  bool ended(Outcome& outcome, bool wait) {
    int status = 0;
    if (waitpid(supervisor_, &status, wait ? 0 : WNOHANG) != supervisor_) return false;
    supervisor_ = 0;
    if (tracer_) tracer_->finish();
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return true;
  }

 private:
  OverlayMounts mounts_;
  std::optional<Tracer> tracer_;
  pid_t supervisor_ = 0;
};

}  // namespace

std::string Outcome::describe() const {
  if (timed_out) return "no end within its time";
  return signal != 0 ? signal_name(signal) : fmt::format("exit status {}", status);
}

Runner::Runner(Secrets secrets) : secrets_(std::move(secrets)) {
  // A daemon may have started us with SIGCHLD ignored, which hides how children end, or with standard
  // streams closed, whose numbers would go to our own files.
  std::signal(SIGCHLD, SIG_DFL);
  for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

Outcome Runner::run(const Command& command) const {
  check_interrupt();
  const std::string& name = command.words.at(0);
  const fs::path program = find_program(contains(name, "/") ? (command.folder / name).string() : name,
                                        lookup(command.env, "PATH"));
  if (program.empty())
    throw InfrastructureError(State::unavailable, fmt::format("the program {} is not installed", name));

  if (!command.log.empty()) {
    // Quoting would cut a secret that holds a quote in two.
    Strings shown = command.words;
    for (std::string& word : shown) word = secrets_.mask(word);
    LogWriter(command.log, secrets_).write("$ " + shell_command(shown) + "\n");
  }
  const std::uint64_t kills_before = oom_kills();
  LogWriter log(command.log, secrets_);
  Outcome outcome;
  if (std::error_code absent; fs::is_regular_file(command.log, absent))
    outcome.log_start = fs::file_size(command.log);
  const auto keep_log = [&](std::string_view bytes) {
    log.write(bytes);
    if (command.on_output) command.on_output(bytes);
  };
  const auto keep_captured = [&](std::string_view bytes) {
    if (outcome.captured.size() < capture_limit) outcome.captured += bytes;
  };

  Pipe output;
  Pipe captured;
  Child child(fs::absolute(program), command, (command.capture ? captured : output).writer.get(),
              output.writer.get());
  output.writer = {};
  if (command.capture) captured.writer = {};

  auto last_look = Clock::now();
  auto deadline = last_look + std::chrono::duration<double>(command.timeout);
  auto kill_time = Clock::time_point::max();
  // The supervisor holds the pipes until it ends, so a hang-up means that it is ending, whatever the child
  // closed.
  for (bool hung_up = false; !child.ended(outcome, hung_up);) {
    std::array<pollfd, 2> pipes{{{output.reader.get(), POLLIN, 0}, {captured.reader.get(), POLLIN, 0}}};
    poll(pipes.data(), pipes.size(), 50);
    hung_up = (pipes[0].revents & POLLHUP) != 0;
    output.drain(keep_log);
    captured.drain(keep_captured);
    // A long gap means that this process was suspended, and the child may have had to wait for it.
    const auto now = Clock::now();
    if (now - last_look > std::chrono::seconds(1)) deadline += now - last_look;
    last_look = now;
    if (now > kill_time) {
      child.send(supervisor_kill_signal());
    } else if (kill_time == Clock::time_point::max() && (now > deadline || interrupt_signal() != 0)) {
      outcome.timed_out = true;
      child.send(SIGTERM);
      kill_time = Clock::now() + grace_period;
    }
  }
  while (output.drain(keep_log) || captured.drain(keep_captured)) {
  }
  outcome.tail = log.finish();
  outcome.memory_ran_out = oom_kills() > kills_before;
  check_interrupt();
  return outcome;
}

StringMap own_environment() {
  StringMap variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const char* equals = std::strchr(*entry, '=');
    if (equals != nullptr) variables.emplace(std::string(*entry, equals - *entry), equals + 1);
  }
  return variables;
}

fs::path own_program() { return fs::read_symlink("/proc/self/exe"); }

}  // namespace matrix
