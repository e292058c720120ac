#include "commands/doctor/compiled_at_run_time.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "services/host/machine.hpp"
#include "services/scan/files.hpp"

namespace matrix {
namespace {

/// The folder in which torch keeps one subfolder for each extension. Its default is named for the Python and
/// the CUDA, and not for the torch.
fs::path builds_folder(const StringMap& variables, const Evidence& torch) {
  if (std::string named = lookup(variables, "TORCH_EXTENSIONS_DIR"); !named.empty()) return named;
  const std::string& cuda = torch.torch.cuda;
  return fs::path(lookup(variables, "XDG_CACHE_HOME", lookup(variables, "HOME") + "/.cache")) /
         "torch_extensions" /
         replace_all(fmt::format("py{}_{}", torch.python.release(), cuda.empty() ? "cpu" : "cu" + cuda), ".",
                     "");
}

}  // namespace

std::vector<Cause> stale_run_time_builds(const Toolbox& tools, Analyzer& analyzer,
                                         const EnvironmentReport& report) {
  if (report.packages.empty() || !report.packages.front().evidence.torch.failure.empty()) return {};
  const Evidence& torch = report.packages.front().evidence;
  std::error_code ignored;
  std::vector<fs::path> folders(fs::directory_iterator(builds_folder(tools.own, torch), ignored), {});
  std::ranges::sort(folders);
  const Machine machine = detect_machine();
  std::vector<Cause> warnings;
  for (const fs::path& folder : folders) {
    const fs::path library = folder / (folder.filename().string() + ".so");
    if (!is_elf(library)) continue;
    try {
      const PackageFacts built = scan_extension(library);
      const PackageSet set{.python = torch.python, .torch = torch.torch, .packages = {&built}};
      for (Cause& cause : analyzer.analyze(set, built, machine, describe(set, built, machine, Depth::linked))
                              .verdict.causes) {
        if (!traits_of(cause.id).cured_by_torch) continue;
        cause.summary = fmt::format("Another torch has left {}, which was compiled at run time. {}",
                                    library.string(), cause.summary);
        cause.fix =
            fmt::format("Delete the folder {}, so that the extension is compiled again.", folder.string());
        warnings.push_back(std::move(cause));
        break;
      }
    } catch (const std::runtime_error&) {
      continue;  // A build that was cut short is made again by torch itself.
    }
  }
  return warnings;
}

}  // namespace matrix
