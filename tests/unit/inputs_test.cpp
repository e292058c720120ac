// What a traced command read, and which edits make its result stale.

#include "services/tools/inputs.hpp"

#include <gtest/gtest.h>

namespace matrix {
namespace {

/// A folder with a few files, in which shell commands run with or without a trace.
class TracedFolder {
 public:
  TracedFolder() {
    run("mkdir d bin; echo 1 > a; echo 2 > b; echo 3 > d/c; ln -s a link; ln -s d folder-link; mkfifo pipe");
    run("cp /bin/sh bin/shell; printf '#!%s/bin/shell\\n' \"$PWD\" > script; chmod +x script");
  }

  Outcome run(const std::string& script, FileTrace* trace = nullptr) const {
    return tools.runner.run({.words = {"/bin/sh", "-c", script},
                             .env = tools.scrubbed,
                             .folder = folder_.path(),
                             .timeout = 60,
                             .trace = trace});
  }

  Inputs inputs_of(const std::string& script) const {
    FileTrace trace = start_trace(tools);
    run(script, &trace);
    return Inputs(Inputs(tools, trace).text());
  }

  std::string path() const { return fs::canonical(folder_.path()); }

 private:
  ScratchFolder folder_;
  ScratchFolder cache_;

 public:
  Toolbox tools{cache_.path()};
};

struct Edit {
  const char* work;
  const char* edit;
  const char* changed;  ///< The path that the edit makes stale, or null if the result still stands.
};

TEST(Inputs, AResultStandsUntilSomethingThatItReadChanges) {
  const std::vector<Edit> edits{
      {"cat a", "echo 9 > a", "a"},
      {"cat a", "touch -r a time; echo 9 > a; touch -r time a", "a"},
      {"cat a", "rm a", "a"},
      {"cat a", "chmod +x a", "a"},
      {"cat a", "touch a", nullptr},
      {"cat a", "echo 9 > b; touch new", nullptr},
      {"cat a", "cp a old; echo 9 > a; mv old a", nullptr},
      {"sh -c '(cat a &) | cat'", "echo 9 > a", "a"},
      {"cd d; cat ../a", "echo 9 > a", "a"},
      {"cat link", "echo 9 > a", "a"},
      {"cat link", "ln -sf b link", "link"},
      {"cat folder-link/c", "echo 9 > d/c", "d/c"},
      {"cat /proc/self/cwd/a", "echo 9 > a", "a"},
      {"ln -s a mine; cat mine; ln -sf b mine; cat mine; rm mine", "echo 9 > b", "b"},
      {"test -e new", "touch new", "new"},
      {"cat new/deep/file", "mkdir new", "new"},
      {"cat new/../a", "mkdir new", "new"},
      {"echo d/*", "touch d/new", "d/"},
      {"echo d/*", "mkdir d/__pycache__", nullptr},
      {"find d -name c", "mv d/c d/e", "d/"},
      {"./script", "echo >> bin/shell", "bin/shell"},
      {"echo 9 >> a", "echo 8 >> a", nullptr},
      {"echo 9 > a; cat a", "echo 8 > a", nullptr},
      {"echo 9 > d/log", "rm -r d", "d"},
      {"t=$(mktemp -d -p .); echo 9 > $t/x; cat $t/*; rm -r $t", "touch new", nullptr},
  };
  for (const auto& [work, edit, changed] : edits) {
    SCOPED_TRACE(std::string(work) + ", then " + edit);
    const TracedFolder folder;
    const Inputs inputs = folder.inputs_of(work);
    EXPECT_EQ(inputs.why_stale(folder.tools), "");
    ASSERT_TRUE(folder.run(edit).ok());
    EXPECT_EQ(inputs.why_stale(folder.tools), changed ? folder.path() + "/" + changed + " changed" : "");
  }
}

TEST(Inputs, WorkThatChangesWhatItReadIsNeverKept) {
  for (const char* work : {"cat a; echo 10 > a", "test -e new || touch new", "echo 9 >> a; cat a",
                           "cat a; rm a", "ls d; touch d/new", "true <> pipe"}) {
    const TracedFolder folder;
    const Inputs inputs = folder.inputs_of(work);
    EXPECT_NE(inputs.why_unknown(), "") << work;
    EXPECT_NE(inputs.why_stale(folder.tools), "") << work;
  }
}

TEST(Inputs, PathCountsByTheProgramsThatItGives) {
  TracedFolder folder;
  const Inputs inputs = folder.inputs_of("cat a; absent-program");
  folder.tools.scrubbed["PATH"].insert(0, folder.path() + "/bin:");
  EXPECT_EQ(inputs.why_stale(folder.tools), "");
  folder.run("cp script bin/cat");
  EXPECT_EQ(inputs.why_stale(folder.tools), "the cat on PATH changed");
  folder.run("mv bin/cat bin/absent-program");
  EXPECT_EQ(inputs.why_stale(folder.tools), "the absent-program on PATH changed");
}

TEST(Inputs, OnlyOurOwnEntriesOfTheCacheAreLeftOut) {
  const TracedFolder folder;
  const Entry ours = folder.tools.cache.scratch();
  const fs::path users = folder.tools.cache.root() / "scratch/mine/file";
  for (const fs::path& file : {ours.path / "file", users}) write_file(file, "1");
  const Inputs inputs = folder.inputs_of(shell_command({"cat", ours.path / "file", users}));
  write_file(ours.path / "file", "2");
  EXPECT_EQ(inputs.why_stale(folder.tools), "");
  write_file(users, "2");
  EXPECT_EQ(inputs.why_stale(folder.tools), users.string() + " changed");
}

TEST(Tracer, SignalsAndStatusesAreThoseOfAPlainRun) {
  const TracedFolder folder;
  FileTrace trace = start_trace(folder.tools);
  EXPECT_EQ(folder.run("exit 7", &trace).status, 7);
  EXPECT_EQ(folder.run("kill -SEGV $$", &trace).describe(), "SIGSEGV");
  EXPECT_EQ(folder.run("trap 'exit 5' USR2; kill -USR2 $$", &trace).status, 5);
  EXPECT_EQ(folder.run("(sleep 0.2; echo first; kill -CONT $$) & kill -STOP $$; echo second", &trace).tail,
            "first\nsecond\n");
}

TEST(Tracer, NoWriteReachesAReadOnlyFolder) {
  for (const char* work : {"echo 9 > d/c", "echo 9 >> folder-link/c", "rm d/c", "mv d/c e", "mv a d/c",
                           "chmod 0 d/c", "ln d/c e && echo 9 > e", "mkdir d/e", "ln -s a d/e"}) {
    const TracedFolder folder;
    FileTrace trace = start_trace(folder.tools);
    trace.read_only = {folder.path() + "/d"};
    EXPECT_EQ(folder.run("cat d/c; echo 9 > b", &trace).tail, "3\n");
    EXPECT_THROW(folder.run(work, &trace), TraceStopped) << work;
    EXPECT_EQ(folder.run("ls d; find d -type f -perm -400 | xargs cat").tail, "c\n3\n") << work;
  }
}

}  // namespace
}  // namespace matrix
