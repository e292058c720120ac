#include "services/build/compile_step.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "services/build/fixed_paths.hpp"
#include "services/tools/toolbox.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

/// This variable is set while a job slot is held: nvcc calls the host's compiler, which must not wait for
/// another slot.
constexpr const char* holds_slot_variable = "MATRIX_SEATED";
/// The variables with which preprocess.sh calls `await_command`: this program, and the compiler's flags.
constexpr const char* program_variable = "MATRIX_AWAIT_COMPILE";
constexpr const char* flags_variable = "MATRIX_COMPILE_FLAGS";

// `await_same_compile` inherits these descriptors, so its locks last until `compile_step` ends.
constexpr int slot_descriptor = FixedPaths::descriptor + 1;
/// An empty file, in which each translation unit that is being compiled has one byte locked.
constexpr int units_descriptor = FixedPaths::descriptor + 2;

/// A compiler walks a heap of a gigabyte, and saves about a tenth of its time on huge pages. Before
/// glibc 2.35 this does nothing. The user's own tunables stay as they are.
void ask_for_huge_pages() { setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", 0); }

Descriptor take_job_slot(const fs::path& job_slots) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    for (const auto& job_slot : fs::directory_iterator(job_slots / "slots")) {
      Descriptor file(job_slot, O_RDWR);
      if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
      if (errno != EWOULDBLOCK) throw std::system_error(errno, std::generic_category(), "cannot lock a file");
    }
  }
}

std::vector<char*> arguments_of(const Strings& words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  return arguments;
}

/// Runs the command with its messages going to the descriptor `messages`, and returns its wait status.
int run_compiler(const Strings& words, int messages = STDERR_FILENO) {
  const std::vector<char*> arguments = arguments_of(words);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (messages != STDERR_FILENO) posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), words.front());
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

/// Tells ccache what it cannot see for itself about this command.
void advise_ccache(const Strings& words) {
  const auto has = [&](const Strings& patterns) {
    return std::ranges::any_of(words, [&](const std::string& word) { return matches_any(patterns, word); });
  };
  // ccache does not preprocess assembly, so it would miss a file that one includes. It also leaves -I and -D
  // out of its hash, though clang can be asked to write them into the object.
  if (has({"*.s", "-?record-command-line"}) || (has({"-?record-gcc-switches"}) && has({"*clang*"})))
    setenv("CCACHE_DISABLE", "1", 1);
  // The flags of one Python differ from the next one's in these warnings, which count only as errors.
  const auto makes_errors = [](const std::string& word) {
    return word.starts_with('@') ||
           (contains(word, "Werror") && !starts_with_any(word, {"-Werror=format", "-Werror=implicit"}));
  };
  if (std::ranges::any_of(words, makes_errors)) return;
  const char* own = std::getenv("CCACHE_IGNOREOPTIONS");
  setenv("CCACHE_IGNOREOPTIONS",
         fmt::format("-Wno-unused-result -Wsign-compare -Wunreachable-code {}", own != nullptr ? own : "")
             .c_str(),
         1);
}

bool lock_units(int command, short type, off_t start, off_t length) {
  struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
  return fcntl(units_descriptor, command, &range) == 0;
}

/// Compiles with fixed paths. Returns false, having printed nothing, if that fails.
bool compile_with_fixed_paths(const fs::path& job_slots, const Descriptor& job_slot, const fs::path& folder,
                              const Strings& words) {
  const fs::path current = fs::current_path();
  const std::optional<FixedPaths> paths = FixedPaths::of(folder, current, words);
  const Descriptor messages(memfd_create("messages", MFD_CLOEXEC));
  if (!paths || messages.get() < 0 ||
      dup2(Descriptor(folder, O_RDONLY | O_DIRECTORY).get(), FixedPaths::descriptor) < 0 ||
      dup2(job_slot.get(), slot_descriptor) < 0 ||
      dup2(Descriptor(job_slots / "units", O_RDWR).get(), units_descriptor) < 0)
    return false;
  Strings flags = paths->words();
  std::erase_if(flags, [](const std::string& word) {
    return !starts_with_any(word, {"-f", "-m", "-O", "-g", "-std"});
  });
  setenv(flags_variable, sha256(join(flags, " ")).c_str(), 1);
  // When ccache is told to compile everything again, nothing is gained by waiting.
  if (std::getenv("CCACHE_RECACHE") == nullptr) setenv(program_variable, own_program().c_str(), 1);
  setenv("PWD", paths->current_folder().c_str(), 1);
  const int status = run_compiler(paths->words(), messages.get());
  setenv("PWD", current.c_str(), 1);
  unsetenv(program_variable);
  lock_units(F_OFD_SETLK, F_UNLCK, 0, 0);
  if (status != 0) return false;
  if (const std::string& file = paths->dependency_file(); fs::is_regular_file(file))
    write_file(current / file, paths->restore_dependencies(read_file(file)));
  fmt::print(stderr, "{}",
             paths->restore_messages(read_file(fmt::format("/proc/self/fd/{}", messages.get()))));
  return true;
}

}  // namespace

void make_job_slots(const fs::path& folder, int count) {
  for (int job_slot = 0; job_slot < count; ++job_slot)
    write_file(folder / "slots" / std::to_string(job_slot), "");
  write_file(folder / "units", "");
}

int compile_step(const fs::path& job_slots, const fs::path& build_folder, const Strings& words) {
  ask_for_huge_pages();
  advise_ccache(words);
  unsetenv(program_variable);
  if (!contains(words, "-c") || std::getenv(holds_slot_variable) != nullptr) {
    execv(words.front().c_str(), arguments_of(words).data());
    throw std::system_error(errno, std::generic_category(), words.front());
  }
  const Descriptor job_slot = take_job_slot(job_slots);
  setenv(holds_slot_variable, "1", 1);
  // Only a command with its own paths may fail a build. A compiler that hands its work to a server, for one,
  // cannot use the fixed ones.
  const bool is_done = FixedPaths::is_prepared(build_folder) &&
                       compile_with_fixed_paths(job_slots, job_slot, build_folder, words);
  const int status = is_done ? 0 : run_compiler(words);
  // A server that the compiler has started may have inherited the slot.
  flock(job_slot.get(), LOCK_UN);
  // What CMake compiles to learn about the compiler is no file of the project's.
  if (!contains(fs::current_path().string(), "/CMakeFiles/"))
    Descriptor(build_folder / compile_count_file, O_WRONLY | O_CREAT | O_APPEND).write(".");
  if (WIFSIGNALED(status)) kill(getpid(), WTERMSIG(status));
  return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

void await_same_compile(const fs::path& preprocessed) {
  const char* flags = std::getenv(flags_variable);
  if (flags == nullptr) return;
  constexpr int digits = 15;
  const off_t place = std::stoll(sha256(flags + sha256_of_file(preprocessed)).substr(0, digits), nullptr, 16);
  if (lock_units(F_OFD_SETLK, F_WRLCK, place, 1) || (errno != EAGAIN && errno != EACCES)) return;
  flock(slot_descriptor, LOCK_UN);
  lock_units(F_OFD_SETLKW, F_WRLCK, place, 1);
  flock(slot_descriptor, LOCK_EX);
}

}  // namespace matrix
