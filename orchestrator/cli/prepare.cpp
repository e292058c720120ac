// What a Slurm task runs to install or build its share of a grid into the cache.

#include "services/execute/prepare.hpp"

#include "cli/order.hpp"
#include "engine/shards.hpp"
#include "services/host/capacity.hpp"

namespace matrix {
namespace {

struct Arguments : Order {
  Strings chores;
  std::string shard;
  int jobs = 0;
};

int execute(const Arguments& arguments) {
  const Shard shard = parse_shard(arguments.shard);
  std::set<std::string> own;
  for (std::size_t place = shard.index - 1; place < arguments.chores.size(); place += shard.count)
    own.insert(arguments.chores[place]);
  const std::unique_ptr<Session> session = arguments.open();
  const Grid grid = session->lay_out(arguments.only);
  Supplies supplies(session->workshop, session->matrix, grid, fs::absolute(arguments.state));
  do_chores(supplies, std::move(own), machine_capacity(arguments.jobs).cores,
            [&](const std::string& line) { session->progress.say(line); });
  return 0;
}

}  // namespace

Subcommand prepare_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"prepare", "", "",
          arguments->matrix_options({{.names = "--chore", .target = &arguments->chores, .repeated = true},
                                     {.names = "--shard", .target = &arguments->shard, .required = true},
                                     {.names = "--jobs", .target = &arguments->jobs}}),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
