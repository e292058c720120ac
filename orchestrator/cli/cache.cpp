#include "commands/cache/cache.hpp"

#include <fmt/format.h>

#include <memory>

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "model/cache_usage.hpp"
#include "model/json.hpp"

namespace matrix {
namespace {

struct Arguments : Flags<Directories> {
  std::string limit;
  std::string nightlies;
};

std::string as_text(const CacheUsage& usage, bool pruned) {
  const StringMap meanings{{"columns", "torch environments"},
                           {"cells", "cell environments, beyond their columns"},
                           {"spares", "copies of columns, where mounts are not allowed"},
                           {"unpacked", "wheels of a run that was short of disk"},
                           {"builds", "extensions built from source"},
                           {"wheels", "extensions and nightlies, kept whole"},
                           {"torch-records", "what `check` read of torch builds"},
                           {"wheel-records", "what was read of extensions and installed libraries"},
                           {"mirrors", "git repositories"},
                           {"prefixes", "conda packages for rows, runtimes and toolchains"},
                           {"drivers", "links to the GPU driver's libraries"},
                           {"uv", "uv's downloads, beyond what is installed"},
                           {"conda", "conda's downloads, beyond what is installed"}};
  std::string text = fmt::format("{} in {}\n", byte_size(usage.bytes), usage.folder);
  for (const KindUsage& kind : usage.kinds) {
    text += "  " +
            trim(fmt::format("{:<13} {:>8} {:>6}  {}", kind.kind, byte_size(kind.bytes), kind.entries,
                             lookup(meanings, kind.kind))) +
            "\n";
  }
  if (pruned) text += fmt::format("Freed {}.", byte_size(usage.freed));
  if (usage.spared > 0) text += fmt::format(" Spared {} in use or named by a lock.", usage.spared);
  return pruned ? text + "\n" : text;
}

int execute(const Arguments& arguments) {
  const auto limit = parse_size(arguments.limit);
  if (!limit && !arguments.limit.empty())
    throw BadInput(fmt::format("--prune takes a size such as 20GB, not '{}'", arguments.limit));
  const auto nightlies = parse_size(arguments.nightlies);
  if (!arguments.nightlies.empty() && (!nightlies || !limit))
    throw BadInput("--nightlies takes a size such as 10GB, and goes with --prune");
  const CacheUsage usage = measure_cache(arguments, limit, nightlies);
  emit(arguments.json ? to_json_text(usage, JsonLayout::indented) + "\n" : as_text(usage, limit.has_value()));
  return 0;
}

}  // namespace

Subcommand cache_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"cache", "Show the cache's size, or prune it", "matrix cache --prune 20GB",
          arguments->options({{"--prune", &arguments->limit, "SIZE",
                               "Remove the least recently used entries, down to this size"},
                              {"--nightlies", &arguments->nightlies, "SIZE",
                               "With --prune: the most of stored runs' nightlies to spare (default: 10GB)"}}),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
