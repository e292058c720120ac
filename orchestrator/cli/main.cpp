// The entry point: it runs the chosen subcommand, and turns exceptions into exit statuses.
#include <fmt/format.h>
#include <sys/resource.h>

#include <cstdlib>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "model/state.hpp"
#include "services/build/compile_step.hpp"
#include "services/host/libcuda.hpp"
#include "system/signals/signals.hpp"

namespace {

/// Raises the limit on open files. A run holds a lock file for each column and row, and a large run has more
/// of them than the usual soft limit allows.
void allow_many_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 16384));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int main(int count, char** words) {
  using namespace matrix;
  allow_many_files();
  try {
    // The arguments of compile-step are a compiler's, so they bypass the option parser. It ends without
    // a sanitizer's search for leaks, which does not work under the build's tracer.
    if (count > 4 && std::string_view(words[1]) == compile_command)
      std::_Exit(compile_step(words[2], words[3], {words + 4, words + count}));
    if (count == 3 && std::string_view(words[1]) == await_command) {
      await_same_compile(words[2]);
      std::_Exit(0);
    }
    if (count == 2 && std::string_view(words[1]) == cuda_devices_command) return print_cuda_devices();
    std::vector<Subcommand> commands{prepare_command(), git_fetch_command()};
    const auto add = [&](const char* job, std::vector<Subcommand> group) {
      for (Subcommand& command : group) commands.emplace_back(std::move(command)).job = job;
    };
    add("Mend an environment, or choose one",
        {doctor_command(), explain_command(), check_command(), find_command()});
    add("Test an extension on many torches, and release it",
        {init_command(), plan_command(), run_command(), report_command(), show_command(), shell_subcommand(),
         export_command()});
    add("Guard a release of torch, and run every night",
        {compare_command(), runs_command(), diff_command(), bisect_command(), merge_command(),
         issue_command()});
    add("Look after matrix itself",
        {cache_command(), torchdb_command(), completion_command(commands), manual_command(commands)});
    return dispatch(commands, count, words);
  } catch (const Interrupted&) {
    tell("matrix: interrupted");
    return 128 + interrupt_signal();
  } catch (const BadInput& fault) {
    tell(fmt::format("matrix: {}", fault.what()));
    return 2;
  } catch (const std::exception& failure) {
    tell(fmt::format("matrix: {}", failure.what()));
    return 3;
  }
}
