#include "services/build/compile_step.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "system/cache/lock.hpp"

namespace matrix {
namespace {

/// This variable is set while a job slot is held: nvcc calls the host's compiler, which must not wait for
/// another slot.
constexpr const char* holds_slot_variable = "MATRIX_SEATED";

/// A compiler walks a heap of a gigabyte, and saves about a tenth of its time on huge pages. Before
/// glibc 2.35 this does nothing. The user's own tunables stay as they are.
void ask_for_huge_pages() { setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", 0); }

FileLock take_job_slot(const fs::path& job_slots) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    for (const auto& job_slot : fs::directory_iterator(job_slots)) {
      FileLock lock(job_slot);
      if (lock.try_lock(FileLock::Mode::exclusive)) return lock;
    }
  }
}

}  // namespace

void make_job_slots(const fs::path& folder, int count) {
  for (int job_slot = 0; job_slot < count; ++job_slot) write_file(folder / std::to_string(job_slot), "");
}

int compile_step(const fs::path& job_slots, const fs::path& count_file, const Strings& words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  ask_for_huge_pages();
  // ccache does not preprocess assembly, so it would miss a file that one includes.
  if (std::ranges::any_of(words, [](const std::string& word) { return word.ends_with(".s"); }))
    setenv("CCACHE_DISABLE", "1", 1);
  if (!contains(words, "-c") || std::getenv(holds_slot_variable) != nullptr) {
    execv(arguments.front(), arguments.data());
    throw std::system_error(errno, std::generic_category(), words.front());
  }
  const FileLock job_slot = take_job_slot(job_slots);
  setenv(holds_slot_variable, "1", 1);
  pid_t child = 0;
  if (const int error = posix_spawn(&child, arguments.front(), nullptr, nullptr, arguments.data(), environ))
    throw std::system_error(error, std::generic_category(), words.front());
  int status = 0;
  waitpid(child, &status, 0);
  // What CMake compiles to learn about the compiler is no file of the project's.
  if (!contains(fs::current_path().string(), "/CMakeFiles/"))
    Descriptor(count_file, O_WRONLY | O_CREAT | O_APPEND).write(".");
  if (WIFSIGNALED(status)) kill(getpid(), WTERMSIG(status));
  return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

}  // namespace matrix
