#include "cli/output.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "reports/printable.hpp"
#include "system/process/runner.hpp"
#include "text/secrets.hpp"

namespace matrix {

int terminal_width(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col > 0 ? size.ws_col : 80;
}

Terminal output_terminal(bool verbose) {
  const StringMap env = own_environment();
  const int width = terminal_width(STDOUT_FILENO);
  const auto asked = static_cast<int>(std::strtol(lookup(env, "COLUMNS").c_str(), nullptr, 10));
  Terminal terminal{.color = width > 0 && lookup(env, "NO_COLOR").empty() && lookup(env, "TERM") != "dumb",
                    .brief = !verbose};
  if (width > 0) terminal.width = width;
  if (asked > 0) terminal.width = asked;
  return terminal;
}

void emit(std::string_view text, const std::string& path) {
  if (path.empty() || path == "-") {
    Descriptor(dup(STDOUT_FILENO)).write(text);
    return;
  }
  try {
    if (fs::path(path).has_parent_path()) fs::create_directories(fs::path(path).parent_path());
    Descriptor(path, O_WRONLY | O_CREAT | O_TRUNC).write(text);
  } catch (const std::system_error& failure) {
    throw BadInput("cannot write " + path + ": " + failure.code().message());
  }
}

void tell(std::string_view message) {
  // An error may end the command before the secrets of its files are known, but those of the environment are.
  static const Secrets secrets = [] {
    Secrets known;
    known.learn(own_environment());
    return known;
  }();
  std::string text = without_ci_commands(secrets.mask_identity(message));
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' && letter != '\n' && letter != '\t'; }, '?');
  std::fputs((text + "\n").c_str(), stderr);
}

}  // namespace matrix
