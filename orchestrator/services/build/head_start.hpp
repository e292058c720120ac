#pragma once

#include <thread>

#include "services/build/compile_step.hpp"
#include "services/tools/toolbox.hpp"

namespace matrix {

/// setup.py and CMake take seconds before they call a compiler. Meanwhile this compiles the edited files into
/// ccache as the last build did, under a mount that the build does not see. The build's own command then
/// waits for that one, and it is ccache that says whether the two are the same.
///
/// ccache cannot know of a header that is yet to be written. So this happens only if nothing but C, C++ and
/// CUDA files were edited, and the last build wrote nothing that a compiler might read.
class HeadStart {
 public:
  struct Place {
    fs::path scratch;  ///< Holds all that the build writes.
    fs::path source;   ///< Inside it, and as yet untouched.
    fs::path steps;    ///< Inside it, for `compile_step`.
    StringMap env;     ///< What the build starts with.
  };

  /// `setting` stands for every input of the build but its source. It comes before the build's first command.
  HeadStart(const Toolbox& tools, const Key& setting, Place place);

  /// Starts at most `count` compilers, each through `launcher`. It needs a machine that allows mounts.
  void begin(const Strings& launcher, int count);
  /// Stops them, and keeps the steps of a build that succeeded for the next one. False if they may have
  /// missed something that the build wrote: then it must be made again without ccache's objects.
  [[nodiscard]] bool finish(bool succeeded);

 private:
  /// The edited files. Empty if any is no code for a compiler, or if no build is known.
  Strings edited_since(const std::string& earlier) const;
  void start(const CompileStep& step, const Strings& launcher);
  bool build_wrote_code() const;
  std::string steps_to_keep() const;

  const Toolbox& tools_;
  Key note_;
  Place place_;
  StringMap hashes_;  ///< Of each file of code, and under an empty name of all the others.
  std::map<std::string, std::int64_t> change_times_;
  std::vector<std::jthread> compilers_;
};

}  // namespace matrix
