// The requirements files and locks that users give to `matrix check -r`.

#include <fmt/format.h>

#include "helpers.hpp"
#include "packages/wheel_name.hpp"
#include "services/project_files/requirements_file.hpp"
#include "services/project_files/set_forms.hpp"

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

TEST(RequirementsFile, TakesEveryOptionThatPipTakes) {
  const ScratchFolder folder;
  const RequirementsFile file = read_saved(
      folder,
      "--index https://a.invalid/simple\n--extra-index=https://b.invalid/simple\n--no-require-hashes\n"
      "--all-releases Ext,app\n--only-final torch\n--no-bin :all:\n--only-binary Torch\n");
  EXPECT_EQ(file.indexes.default_url, "https://a.invalid/simple");
  EXPECT_EQ(file.indexes.urls, Strings{"https://b.invalid/simple"});
  EXPECT_EQ(file.constraints, (Strings{"ext>=0.dev0", "app>=0.dev0"}));
  EXPECT_TRUE(file.must_build("ext").ends_with("requirements.txt:6"));
  EXPECT_EQ(file.must_build("torch"), "");
  EXPECT_TRUE(read_saved(folder, "--all-releases :all:").prereleases);
  EXPECT_TRUE(contains_all(bad_input_of([&] { read_saved(folder, "--no x"); }),
                           {"requirements.txt:1", "--no-index"}));
}

TEST(PipSettings, AreReadInPipsOrder) {
  const ScratchFolder folder;
  write_file(folder / "etc/pip.conf", "[global]\nindex-url = https://system.invalid\npre: yes\n");
  write_file(folder / "home/.config/pip/pip.conf",
             "# mine\r\n[install]\r\nextra_index_url =\r\n  https://a.invalid\r\n  https://b.invalid\r\n"
             "[download]\r\nindex-url = https://other.invalid\r\n");
  StringMap env{{"HOME", folder / "home"}, {"UV_NO_CONFIG", "1"}};
  const auto variables = [&] { return uv_variables_for(read_pip_settings(env, folder / ""), env); };
  EXPECT_TRUE(read_pip_settings(env, folder / "").at("pre").is_on());
  EXPECT_EQ(variables(), (StringMap{{"UV_INDEX_URL", "https://system.invalid"},
                                    {"UV_EXTRA_INDEX_URL", "https://a.invalid https://b.invalid"},
                                    {"UV_INDEX_STRATEGY", "unsafe-best-match"}}));
  env["PIP_INDEX_URL"] = "https://variable.invalid";
  EXPECT_EQ(variables().at("UV_INDEX_URL"), "https://variable.invalid");
  env["UV_DEFAULT_INDEX"] = "https://uv.invalid";
  env["PIP_CONFIG_FILE"] = "/dev/null";
  EXPECT_EQ(variables(), StringMap());
}

TEST(WheelName, RanksAsInstallersDo) {
  const Strings best_first{"cp310-cp310-manylinux_2_28_x86_64",
                           "2-cp310-cp310-manylinux2014_x86_64",
                           "cp310-cp310-manylinux_2_17_x86_64",
                           "cp310-cp310-linux_x86_64",
                           "cp310-abi3-linux_x86_64",
                           "cp39-abi3-manylinux_2_28_x86_64",
                           "py310-none-linux_x86_64",
                           "py2.py3-none-manylinux_2_28_x86_64",
                           "py3-none-any",
                           "cp310-cp310-manylinux_2_28_x86_64-cu128"};
  const auto name = [&](std::size_t i) {
    return WheelName::parse("ext-1.0-" + best_first[i] + ".whl").value_or(WheelName());
  };
  for (std::size_t i = 0; i < best_first.size(); ++i) {
    for (std::size_t j = 0; j < best_first.size(); ++j)
      EXPECT_EQ(name(i).is_preferred_to(name(j)), i < j) << best_first[i] << " and " << best_first[j];
  }
  EXPECT_EQ(name(best_first.size() - 1).label, "cu128");
  EXPECT_EQ(name(best_first.size() - 1).tag.only_python(), "3.10");
}

SetFormPointer lock_at(const fs::path& file) {
  RequirementsFile unused;
  return read_set_form(read_file(file), file, {}, unused);
}

/// The name of each wheel that the lock gives a Linux machine with that Python.
Strings locked_wheels(const SetFormPointer& lock, const std::string& python, const Strings& extras = {}) {
  Strings names;
  for (const Package& wheel : lock->select(linux_machine, python, extras).locked.wheels)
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
    const SetFormPointer lock = lock_at(folder / name);
    EXPECT_EQ(locked_wheels(lock, "3.10"), Strings{"torch-1.12.0-cp310-cp310-linux_x86_64.whl"});
    EXPECT_EQ(locked_wheels(lock, "3.9", {"ops"}),
              (Strings{"torch-1.12.0-cp39-cp39-linux_x86_64.whl", "ext-1-py3-none-any.whl"}));
    EXPECT_EQ(lock->select(linux_machine, "3.12", {}).locked.unpublished.at(0).first, "torch==1.12.0");
    EXPECT_EQ(lock->python("3.9", linux_machine), "3.9");
    EXPECT_EQ(lock->python("3.12", linux_machine), "3.10");
    EXPECT_EQ(lock->extras(), Strings{"ops"});
  }
}

TEST(LockFile, MatchesAnExtraWhole) {
  const ScratchFolder folder;
  std::string text = "lock-version = '1.0'\nextras = ['gpu', 'nogpu', 'a']\n";
  for (const auto& [name, marker] :
       StringMap{{"with", "'gpu' in extras"}, {"without", "'GPU' not in extras"}})
    text += fmt::format(
        "[[packages]]\nname = '{0}'\nmarker = \"{1}\"\nwheels = [{{ path = '{0}-1-py3-none-any.whl' }}]\n",
        name, marker);
  write_file(folder / "pylock.toml", text);
  const SetFormPointer lock = lock_at(folder / "pylock.toml");
  EXPECT_EQ(locked_wheels(lock, "3.10", {"nogpu"}), Strings{"without-1-py3-none-any.whl"});
  EXPECT_EQ(locked_wheels(lock, "3.10", {"a", "gpu"}), Strings{"with-1-py3-none-any.whl"});
}

TEST(LockFile, RefusesAUvLockThatLostAnEntry) {
  const ScratchFolder folder;
  write_file(folder / "uv.lock",
             replace_all(project_locks.at("uv.lock"), "\nname = \"ext\"", "\nname = \"other\""));
  EXPECT_TRUE(contains_all(bad_input_of([&] { locked_wheels(lock_at(folder / "uv.lock"), "3.10", {"ops"}); }),
                           {"uv.lock:7", "ext"}));
}

TEST(LockFile, RefusesWhatIsNoLock) {
  const StringMap files{{"pylock.toml:2", "lock-version = '1.0'\n[[packages]\n"},
                        {"pylock.toml:2: a package has no name", "lock-version = '1.0'\n[[packages]]\n"},
                        {"a version of its format", "lock-version = '2.0'\n"},
                        {"has no form that matrix knows", "[tool.black]\nname = 'mine'\n"}};
  const ScratchFolder folder;
  for (const auto& [words, text] : files) {
    write_file(folder / "pylock.toml", text);
    EXPECT_TRUE(contains_all(bad_input_of([&] { lock_at(folder / "pylock.toml"); }), {words}));
  }
}

}  // namespace

}  // namespace matrix
