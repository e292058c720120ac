#include "system/process/foreground.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <system_error>
#include <thread>
#include <utility>

#include "model/state.hpp"
#include "system/files/files.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

std::vector<char*> pointers_to(Strings& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Unlike SIG_IGN, a handler does not pass to the program.
extern "C" void leave_to_the_child(int /*number*/) {}

}  // namespace

int run_in_foreground(const Strings& words, const StringMap& env, const Overlay& overlay) {
  const fs::path program = find_program(words.at(0), lookup(env, "PATH"));
  if (program.empty())
    throw InfrastructureError(State::unavailable, fmt::format("the program {} is not installed", words[0]));
  Strings arguments = words;
  Strings variables;
  for (const auto& [name, value] : env) variables.push_back(fmt::format("{}={}", name, value));

  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(variables);
  const OverlayMounts mounts(overlay);
  const std::string error_text = "matrix: cannot start " + program.string();
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), error_text);
  if (child == 0) {
    if (mounts.enter()) execve(program.c_str(), argv.data(), envp.data());
    std::perror(error_text.c_str());
    _exit(126);
  }
  const auto on_interrupt = std::signal(SIGINT, leave_to_the_child);
  const auto on_quit = std::signal(SIGQUIT, leave_to_the_child);
  int status = 0;
  for (bool stopping = interrupt_signal() != 0; waitpid(child, &status, WNOHANG) == 0;) {
    // An interactive shell takes no notice of SIGTERM.
    if (interrupt_signal() != 0 && !std::exchange(stopping, true)) kill(child, SIGHUP);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  std::signal(SIGINT, on_interrupt);
  std::signal(SIGQUIT, on_quit);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace matrix
