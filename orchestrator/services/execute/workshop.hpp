#pragma once

#include "services/build/builder.hpp"
#include "services/scan/linker.hpp"

namespace matrix {

/// The steps, wired to one another for one run.
struct Workshop {
  /// `lock` holds answers to replay. `own_paths` are this run's files, which no working tree includes.
  Workshop(const Toolbox& toolbox, Lock lock, bool refresh, std::vector<fs::path> own_paths)
      : tools(toolbox),
        pins(tools.cache, std::move(lock), refresh),
        sources(tools, mirrors, std::move(own_paths)) {}

  const Toolbox& tools;
  LockRecorder pins;
  Agent agent{tools};
  Resolver resolver{tools, pins};
  Pythons pythons{tools, agent};
  Wheels wheels{tools, pins};
  Columns columns{tools, resolver, pythons, wheels, agent};
  Mirrors mirrors{tools, pins};
  SourceTrees sources;
  Builder builder{tools, resolver, wheels, sources};
  Inspector inspector{tools.cache};
};

}  // namespace matrix
