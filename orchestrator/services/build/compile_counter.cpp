#include "services/build/compile_counter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "model/timing.hpp"

namespace matrix {
namespace {

std::size_t sources_in(const fs::path& tree, bool with_cuda) {
  return std::ranges::count_if(list_files(tree), [&](const std::string& name) {
    return (matches_any({"*.c", "*.cc", "*.cpp", "*.cxx"}, name) || (with_cuda && name.ends_with(".cu"))) &&
           !matches_any({"*test*/*", "*example*/*", "*third_party/*"}, name);
  });
}

}  // namespace

CompileCounter::CompileCounter(const Cache& cache, Key project, fs::path file, const fs::path& tree,
                               bool with_cuda, BuildProgress on_progress)
    : cache_(cache), project_(std::move(project)), file_(std::move(file)) {
  if (!on_progress) return;
  const auto noted = cache_.read_note(project_);
  const std::size_t total = noted ? std::strtoul(noted->c_str(), nullptr, 10) : sources_in(tree, with_cuda);
  // A tree often has sources for other platforms and options, which this build does not compile.
  const char* how = noted ? "about" : "up to";
  ticker_ =
      std::jthread([this, total, how, on_progress = std::move(on_progress)](const std::stop_token& stop) {
        const Stopwatch watch;
        std::mutex mutex;
        std::condition_variable_any wake;
        std::unique_lock lock(mutex);
        for (std::size_t told = 0; !wake.wait_for(lock, stop, std::chrono::milliseconds(250),
                                                  [&] { return stop.stop_requested(); });) {
          const std::size_t done = compiled();
          if (std::exchange(told, done) == done) continue;
          on_progress(done >= total
                          ? counted(done, "file") + " compiled"
                          : fmt::format("{} of {} {} files compiled, {} {} to go", done, how, total, how,
                                        duration_text(watch.seconds() * static_cast<double>(total - done) /
                                                      static_cast<double>(done))));
        }
      });
}

std::size_t CompileCounter::compiled() const {
  std::error_code absent;
  const std::uintmax_t size = fs::file_size(file_, absent);
  return absent ? 0 : size;
}

void CompileCounter::finish() const {
  if (compiled() > 0) cache_.write_note(project_, std::to_string(compiled()));
}

}  // namespace matrix
