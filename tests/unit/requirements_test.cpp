// The requirements files and locks that users give to `matrix check -r`.

#include "helpers.hpp"
#include "services/project_files/lock_file.hpp"
#include "services/project_files/requirements_file.hpp"

namespace matrix {
namespace {

const Machine linux_machine{.cpu = "x86_64", .glibc = "2.36"};

RequirementsFile read_saved(const ScratchFolder& folder, const std::string& bytes) {
  write_file(folder / "requirements.txt", bytes);
  RequirementsFile file;
  file.read(folder / "requirements.txt", {});
  return file;
}

TEST(RequirementsFile, IsReadAsPeopleSaveIt) {
  struct Case {
    std::string bytes;
    Strings required;  ///< Each package that Python 3.10 needs, with its specifier.
    Strings constraints;
  };
  const std::string clean = "torch==1.12.0\napp\nold\n";
  const std::vector<Case> cases{
      {as_windows_utf16(clean), {"torch==1.12.0", "app", "old"}},
      {"\ufeff" + clean, {"torch==1.12.0", "app", "old"}},
      {"# pins\ntorch == 1.12.0  # the old one\n\n\tApp\nold \\\n  >=1\nabsent; python_version < '3'",
       {"torch==1.12.0", "app", "old>=1"}},
      {"-r more/base.txt\n--constraint=more/pins.txt\ntorch", {"app", "old", "torch"}, {"torch<2"}}};
  const ScratchFolder folder;
  write_file(folder / "more/base.txt", "app\n-r old.txt");
  write_file(folder / "more/old.txt", "old");
  write_file(folder / "more/pins.txt", "torch<2");
  for (const Case& one : cases) {
    const RequirementsFile file = read_saved(folder, one.bytes);
    Strings required;
    for (const RequirementsFile::Line& line : file.lines) {
      if (line.requirement.marker.holds(linux_machine.with_python("3.10")) == true)
        required.push_back(line.requirement.name + line.requirement.specifier.text());
    }
    EXPECT_EQ(required, one.required);
    EXPECT_EQ(file.constraints, one.constraints);
  }
}

TEST(RequirementsFile, RefusesABadLineByItsNumber) {
  const ScratchFolder folder;
  for (const std::string& line : Strings{"torch=1.12", "--colour", "-r absent.txt"})
    EXPECT_TRUE(contains_all(bad_input_of([&] { read_saved(folder, "app\n" + line + "\n"); }),
                             {"requirements.txt:2"}));
}

/// The name of each wheel that the lock gives a Linux machine with that Python.
Strings locked_wheels(const LockFile& lock, const std::string& python, const Strings& extras = {}) {
  Strings names;
  for (const Package& wheel : lock.select(linux_machine, python, extras).wheels)
    names.push_back(wheel.url.file());
  return names;
}

/// A project that needs torch everywhere, `console` on Windows, and `ext` with its extra "ops", as each
/// format of lock has it.
const StringMap project_locks{{"uv.lock", R"(version = 1
requires-python = ">=3.9"
[[package]]
name = "mine"
source = { virtual = "." }
dependencies = [{ name = "torch" }, { name = "console", marker = "sys_platform == 'win32'" }]
optional-dependencies = { ops = [{ name = "ext" }] }
[[package]]
name = "torch"
version = "1.12.0"
wheels = [{ path = "torch-1.12.0-cp39-cp39-linux_x86_64.whl" }, { path = "torch-1.12.0-cp310-cp310-win_amd64.whl" },
          { path = "torch-1.12.0-cp310-cp310-linux_x86_64.whl" }]
[[package]]
name = "console"
wheels = [{ path = "console-1-py3-none-any.whl" }]
[[package]]
name = "ext"
wheels = [{ path = "ext-1-py3-none-any.whl" }]
)"},
                              {"pylock.toml", R"(lock-version = "1.0"
extras = ["ops"]
[[packages]]
name = "torch"
version = "1.12.0"
wheels = [{ path = "torch-1.12.0-cp39-cp39-linux_x86_64.whl" }, { path = "torch-1.12.0-cp310-cp310-win_amd64.whl" },
          { path = "torch-1.12.0-cp310-cp310-linux_x86_64.whl" }]
[[packages]]
name = "console"
marker = "sys_platform == 'win32'"
wheels = [{ path = "console-1-py3-none-any.whl" }]
[[packages]]
name = "ext"
marker = "'ops' in extras"
wheels = [{ path = "ext-1-py3-none-any.whl" }]
)"}};

TEST(LockFile, GivesTheWheelsForThePlatformThePythonAndTheExtras) {
  const ScratchFolder folder;
  for (const auto& [name, text] : project_locks) {
    SCOPED_TRACE(name);
    write_file(folder / name, text);
    const LockFile lock(folder / name);
    EXPECT_EQ(locked_wheels(lock, "3.10"), Strings{"torch-1.12.0-cp310-cp310-linux_x86_64.whl"});
    EXPECT_EQ(locked_wheels(lock, "3.9", {"ops"}),
              (Strings{"torch-1.12.0-cp39-cp39-linux_x86_64.whl", "ext-1-py3-none-any.whl"}));
    EXPECT_EQ(lock.select(linux_machine, "3.12", {}).unpublished.at(0).first, "torch==1.12.0");
    EXPECT_EQ(lock.python("3.9", linux_machine), "3.9");
    EXPECT_EQ(lock.python("3.12", linux_machine), "3.10");
    EXPECT_TRUE(
        contains_all(bad_input_of([&] { locked_wheels(lock, "3.10", {"opz"}); }), {"'opz'", "it has ops"}));
  }
}

TEST(LockFile, RefusesWhatIsNoLock) {
  const StringMap files{{"pylock.toml:2", "lock-version = '1.0'\n[[packages]\n"},
                        {"pylock.toml:2: a package has no name", "lock-version = '1.0'\n[[packages]]\n"},
                        {"a version of its format", "lock-version = '2.0'\n"},
                        {"neither a pylock.toml nor a uv.lock", "[project]\nname = 'mine'\n"}};
  const ScratchFolder folder;
  for (const auto& [words, text] : files) {
    write_file(folder / "pylock.toml", text);
    EXPECT_TRUE(contains_all(bad_input_of([&] { const LockFile lock(folder / "pylock.toml"); }), {words}));
  }
}

}  // namespace

}  // namespace matrix
