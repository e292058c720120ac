// The readers of projects, locks and listings, on tables.

#include "services/project_files/set_forms.hpp"

#include "diagnose/refused_install.hpp"
#include "diagnose/stated_versions.hpp"
#include "helpers.hpp"

namespace matrix {
namespace {

const Machine forms_machine{.cpu = "x86_64", .glibc = "2.36"};

SetFormPointer form_in(const std::string& text) {
  RequirementsFile unused;
  return read_set_form(text, "/nowhere/set", {{"TOKEN", "secret"}}, unused);
}

/// One word for each package that the text gives: its requirement, its file, its conda spec, or "?NAME" if it
/// cannot be read.
Strings packages_in(const std::string& text, const Strings& extras = {}, const std::string& python = "3.10") {
  DeclaredSet set;
  if (const SetFormPointer form =
          read_set_form(text, "/nowhere/set", {{"TOKEN", "secret"}}, set.requirements))
    set = form->select(forms_machine, python, extras);
  Strings words = set.conda.specs;
  for (const RequirementsFile::Line& line : set.requirements.lines) {
    if (line.requirement.marker.holds(forms_machine.with_python(python)) != false)
      words.push_back(line.requirement.name + line.requirement.specifier.text() +
                      (line.index.empty() ? "" : " from " + line.index));
  }
  for (const Packages* list : {&set.locked.wheels, &set.conda.packages}) {
    for (const Package& package : *list) words.push_back(package.url.file());
  }
  for (const auto* list : {&set.requirements.unreadable, &set.locked.unreadable}) {
    for (const UnreadablePackage& package : *list) words.push_back('?' + package.name);
  }
  std::ranges::sort(words);
  return words;
}

struct FormCase {
  std::string name;
  std::string text;
  Strings packages;
  std::string extra;
  Strings with_extra;
};

const std::vector<FormCase> form_cases{
    {"requirements", "torch==2.1.0\n# A comment\next>=1\n", {"ext>=1", "torch==2.1.0"}},
    {"project",
     R"([project]
name = "mine"
dependencies = ["torch>=2", "console; sys_platform == 'win32'", "fork"]
optional-dependencies = { gpu = ["torch", "ext"] }
[dependency-groups]
dev = ["pytest"]
[tool.uv.sources]
torch = [{ index = "gpu", extra = "gpu" }]
fork = { git = "http://127.0.0.1/fork" }
[[tool.uv.index]]
name = "gpu"
url = "http://127.0.0.1/gpu"
explicit = true
)",
     {"?fork", "pytest", "torch>=2"},
     "gpu",
     {"?fork", "ext", "pytest", "torch from http://127.0.0.1/gpu", "torch>=2 from http://127.0.0.1/gpu"}},
    {"project of Poetry",
     R"([tool.poetry.dependencies]
python = "^3.9"
torch = [{ version = "~2.1", source = "gpu", platform = "linux" }, { version = "2.0.1", platform = "darwin" }]
small = "^0.2.3"
early = { version = "*", python = "<3.10" }
ext = { version = ">= 1, < 3", optional = true }
[tool.poetry.extras]
ops = ["ext"]
[[tool.poetry.source]]
name = "gpu"
url = "http://127.0.0.1/gpu"
priority = "explicit"
)",
     {"small>=0.2.3,<0.3", "torch>=2.1,<2.2 from http://127.0.0.1/gpu"},
     "ops",
     {"ext>=1,<3", "small>=0.2.3,<0.3", "torch>=2.1,<2.2 from http://127.0.0.1/gpu"}},
    {"poetry.lock",
     R"([[package]]
name = "torch"
version = "2.1.0+cpu"
groups = ["main"]
markers = 'sys_platform == "linux"'
source = { type = "legacy", url = "http://127.0.0.1/cpu", reference = "cpu" }
[[package]]
name = "torch"
version = "2.1.0"
groups = ["main"]
markers = 'sys_platform != "linux"'
[[package]]
name = "ext"
version = "1.0"
groups = ["main", "docs"]
markers = { main = 'extra == "ops"' }
[extras]
ops = ["ext"]
[metadata]
content-hash = "0"
)",
     {"torch==2.1.0+cpu from http://127.0.0.1/cpu"},
     "ops",
     {"ext==1.0", "torch==2.1.0+cpu from http://127.0.0.1/cpu"}},
    {"poetry.lock before 2.1",
     R"([[package]]
name = "torch"
version = "2.1.0"
dependencies = { blas = { version = "1", markers = 'platform_system == "Linux"' }, mkl = { version = "1", markers = 'os_name == "nt"' } }
[[package]]
name = "blas"
version = "1"
[[package]]
name = "mkl"
version = "1"
[[package]]
name = "ext"
version = "1.0"
optional = true
[extras]
ops = ["ext"]
[metadata]
content-hash = "0"
)",
     {"blas==1", "torch==2.1.0"},
     "ops",
     {"blas==1", "ext==1.0", "torch==2.1.0"}},
    {"pdm.lock",
     R"([metadata]
groups = ["default", "ops"]
lock_version = "4.5.0"
[[package]]
name = "torch"
version = "2.1.0"
groups = ["default"]
[[package]]
name = "torch"
version = "2.1.0"
extras = ["opt"]
groups = ["default"]
[[package]]
name = "console"
version = "1"
groups = ["default"]
marker = 'os_name == "nt"'
[[package]]
name = "ext"
version = "1"
groups = ["ops"]
files = [{ url = "http://127.0.0.1/ext-1-py3-none-any.whl" }]
)",
     {"torch==2.1.0"},
     "ops",
     {"ext-1-py3-none-any.whl", "torch==2.1.0"}},
    {"Pipfile.lock",
     R"({
  "_meta": {"sources": [{"name": "a", "url": "http://127.0.0.1/a"}, {"name": "b", "url": "http://${TOKEN}@127.0.0.1/b"}]},
  "default": {"torch": {"version": "==2.1.0", "index": "b"}, "console": {"version": "==1", "markers": "os_name == 'nt'"}},
  "develop": {"fork": {"git": "http://127.0.0.1/fork"}}
}
)",
     {"torch==2.1.0 from http://secret@127.0.0.1/b"},
     "develop",
     {"?fork", "torch==2.1.0 from http://secret@127.0.0.1/b"}},
    {"pixi.lock",
     R"(version: 5
environments:
  default:
    packages:
      linux-64:
      - conda: http://127.0.0.1/linux-64/pytorch-2.1.0-cpu_0.conda
      - pypi: http://127.0.0.1/ext-1.tar.gz
  gpu:
    packages:
      linux-64:
      - conda: http://127.0.0.1/linux-64/pytorch-2.1.0-cuda_0.conda
packages:
- {kind: conda, url: "http://127.0.0.1/linux-64/pytorch-2.1.0-cpu_0.conda"}
- {kind: conda, url: "http://127.0.0.1/linux-64/pytorch-2.1.0-cuda_0.conda"}
- {kind: pypi, name: ext, version: "1", url: "http://127.0.0.1/ext-1.tar.gz"}
)",
     {"?ext", "pytorch-2.1.0-cpu_0.conda"},
     "gpu",
     {"pytorch-2.1.0-cuda_0.conda"}},
    {"conda-lock.yml",
     R"(version: 1
metadata: {}
package:
- {name: pytorch, manager: conda, platform: linux-64, url: "http://127.0.0.1/pytorch-2.1.0-0.tar.bz2"}
- {name: pytorch, manager: conda, platform: win-64, url: "http://127.0.0.1/pytorch-2.0.0-0.tar.bz2"}
- {name: ext, manager: pip, platform: linux-64, category: ops, url: "http://127.0.0.1/ext-1-py3-none-any.whl"}
)",
     {"pytorch-2.1.0-0.tar.bz2"},
     "ops",
     {"ext-1-py3-none-any.whl", "pytorch-2.1.0-0.tar.bz2"}},
    {"environment.yml",
     "name: a\ndependencies:\n  - pytorch=2.1\n  - pip:\n      - --pre\n      - ext==1\n",
     {"ext==1", "pytorch=2.1"}},
    {"explicit list",
     "@EXPLICIT\nhttp://127.0.0.1/linux-64/pytorch-2.1.0-0.conda#0123\n",
     {"pytorch-2.1.0-0.conda"}},
    {"pip list",
     "Package Version Build Editable project location\n--- --- --- ---\ntorch 2.1.0+cpu 1\next 0.1   "
     "/src/ext\n\n[notice] A new pip\n",
     {"?ext", "torch==2.1.0+cpu"}},
    {"pip list through grep",
     "torch       2.1.0\ntorchvision 0.16.0\n",
     {"torch==2.1.0", "torchvision==0.16.0"}},
    {"pip list as JSON", "[{\"name\": \"torch\", \"version\": \"2.1.0\"}]\n", {"torch==2.1.0"}},
    {"conda list",
     "# Name Version Build Channel\npip 24.0 py_0\npytorch 2.1.0 cpu_0 conda-forge\next 1.0 pypi_0 pypi\n",
     {"ext==1.0", "pip=24.0=py_0", "pytorch=2.1.0=cpu_0"}},
    {"conda list --export",
     "# platform: linux-64\npip=24.0=py_0\next=1.0=pypi_0\n",
     {"ext==1.0", "pip=24.0=py_0"}},
    {"collect_env of conda",
     "PyTorch version: 1.12.0.post2\nPython version: 3.10.4 (main)\n[pip3] torch==1.12.0.post2\n[pip3] "
     "torchvision==0.13.0\n"
     "[conda] pytorch 1.12.0 cpu_2 conda-forge\n[conda] torchvision 0.13.0 pypi_0 pypi\n",
     {"python=3.10", "pytorch=1.12.0=cpu_2", "torchvision==0.13.0"}},
    {"collect_env beside another environment of conda",
     "PyTorch version : 2.1.0+cu121\n[pip3] numpy==1.26.4\n[pip3] torch==2.1.0\n[conda] numpy 1.26.4 "
     "py_0\n[conda] pytorch 1.12.0 cpu_2\n",
     {"numpy==1.26.4", "torch==2.1.0"}}};

TEST(SetForms, GiveTheirPackagesWithAndWithoutAnExtra) {
  for (const FormCase& one : form_cases) {
    SCOPED_TRACE(one.name);
    EXPECT_EQ(packages_in(one.text), one.packages);
    if (one.extra.empty()) continue;
    EXPECT_TRUE(contains(form_in(one.text)->extras(), one.extra));
    EXPECT_EQ(packages_in(one.text, {one.extra}), one.with_extra);
  }
}

TEST(SetForms, GiveTheSamePackagesHoweverTheyAreWrapped) {
  const Strings wrappings{"```\n{text}```\n",
                          "Here is what I have:\n\n```text\n$ cat it\n{text}```\nAny idea?\n",
                          "My environment\n==============\n\n{text}",
                          "(base) me@box:~/app$ cat it\n{text}(base) me@box:~/app$ \n",
                          "[me@box app]$ cat it\n{text}",
                          "me@box app % cat it\n{text}",
                          "PS C:\\app> type it\n{text}PS C:\\app>\n",
                          "<details>\n\n~~~\n{text}~~~\n</details>\n"};
  for (const FormCase& one : form_cases) {
    Strings texts{"> " + replace_all(trim(one.text), "\n", "\n> "),
                  "    " + replace_all(one.text, "\n", "\n    ")};
    for (const std::string& wrapping : wrappings) texts.push_back(replace_all(wrapping, "{text}", one.text));
    for (const std::string& text : texts) {
      Strings packages;
      EXPECT_NO_THROW(packages = packages_in(text)) << text;
      EXPECT_EQ(packages, one.packages) << text;
    }
  }
}

TEST(SetForms, NameTheLineOfAFault) {
  const StringMap faults{
      {"set:3: 'torch=2' is not a requirement", "[project]\nname = 'a'\ndependencies = ['torch=2']"},
      {"set:2: only a build can tell", "[project]\ndynamic = ['dependencies']"},
      {"set:4: there is no index 'gpu'",
       "[project]\ndependencies = ['torch']\n[tool.uv.sources]\ntorch = { index = 'gpu' }"},
      {"set:4: 'ext was here' is not a row", "```\nPackage Version\ntorch 2.1.0\next was here\npip 24\n```"},
      {"set:2: 'torch' is not the URL", "@EXPLICIT\ntorch"},
      {"set:3: unknown key 'pipp'", "dependencies:\n  - python\n  - pipp: [a]"},
      {"name its pixi.lock", "[workspace]\nchannels = ['a']\n[project]\n"},
      {"name its Pipfile.lock", "[[source]]\n[packages]\ntorch = '*'"},
      {"macOS", "PyTorch version: 2.1.0\nOS: macOS 14.1 (arm64)\n[pip3] torch==2.1.0"},
      {"no form that matrix knows", "Nothing to see here."}};
  for (const auto& [words, text] : faults)
    EXPECT_TRUE(contains_all(bad_input_of([&text = text] { packages_in(text); }), {words}));
}

TEST(SetForms, RefuseExtrasOfAUvLockThatConflict) {
  const std::string lock = R"(version = 1
conflicts = [[{ package = "a", extra = "cpu" }, { package = "a", extra = "gpu" }]]
[[package]]
name = "a"
source = { virtual = "." }
)";
  EXPECT_EQ(packages_in(lock, {"cpu"}), Strings());
  EXPECT_TRUE(contains_all(bad_input_of([&] { packages_in(lock, {"cpu", "gpu"}); }),
                           {"set:2", "cpu and gpu conflict"}));
}

TEST(SetForms, ChooseAPythonThatTheFileAllows) {
  const StringMap pythons{{"[project]\nrequires-python = '>=3.9'", "3.11"},
                          {"[project]\nrequires-python = '>=3.13'", "3.13"},
                          {"[project]\nrequires-python = '==3.9.18'", "3.9"},
                          {"[tool.poetry.dependencies]\npython = '~3.10'", "3.10"},
                          {"Python 3.8.10\ntorch 2.1.0\n", "3.8"},
                          {"torch 2.1.0\n", ""}};
  for (const auto& [text, python] : pythons)
    EXPECT_EQ(form_in(text)->python("3.11", forms_machine), python) << text;
}

TEST(SetForms, TakeTheMachineFromAListing) {
  const StringMap machines{{"PyTorch version: 2.1.0\nIs debug build: False\nOS: Ubuntu (aarch64)\nLibc "
                            "version: glibc-2.31\nGPU 0: NVIDIA A100-SXM4-80GB\n"
                            "GPU 1: NVIDIA A100-SXM4-80GB\nNvidia driver version: 535.104.05",
                            "linux-aarch64, glibc 2.31, A100 (sm_80), driver 535.104.05"},
                           {"PyTorch version: 2.1.0\nIs debug build: False\nGPU models and configuration: "
                            "AMD Instinct MI300X (gfx942:sramecc+:xnack-)",
                            "gfx942"},
                           {"torch 2.1.0\npywin32 306", "windows-x86_64"}};
  for (const auto& [text, machine] : machines) EXPECT_EQ(form_in(text)->machine().text(), machine);
}

TEST(StatedVersions, ComeFromInstallersAndReportsButNotFromAdvice) {
  const StatedVersions stated = stated_versions(
      "- `transformers` version: 4.40.0\n- PyTorch version (GPU?): 2.0.1+cu118 (True)\nloss: 0.25\nCUDA: "
      "12.1.105\n"
      "Please install torch 2.9.0 or later\n"
      "Requirement already satisfied: numpy in /env/lib/python3.10/site-packages (from a) (1.26.4)\n"
      "Successfully installed torch-2.1.0 typing_extensions-4.9.0\nGPU 0: NVIDIA H100 80GB HBM3\n| Driver "
      "Version: 550.54.15 |\n");
  EXPECT_EQ(stated.packages, (StringMap{{"numpy", "1.26.4"},
                                        {"torch", "2.1.0"},
                                        {"transformers", "4.40.0"},
                                        {"typing-extensions", "4.9.0"}}));
  EXPECT_EQ(stated.python, "3.10");
  EXPECT_EQ(stated.machine.text(), "H100 (sm_90), driver 550.54.15");
  EXPECT_EQ(torch_in_local_version("2.7.4+cu12torch2.6cxx11abifalse"), "2.6");
  EXPECT_EQ(torch_in_local_version("2.1.2+pt113cu117"), "1.13");
}

TEST(RefusedInstall, NamesWhatWasWantedTogether) {
  const std::map<std::string, Strings> refusals{
      {"The user requested torch==2.1.0\n  ext 2.0 depends on torch==2.0.1\n  ext 1.0 depends on torch<2 and "
       ">=1.9",
       {"torch==2.1.0", "ext"}},
      {"Because ext==1.0 depends on torch==2.8.0 and you require ext==1.0, we can conclude that you "
       "require\n torch==2.8.0.\n"
       "And because you require torch==2.9.0, we can conclude",
       {"ext==1.0", "torch==2.9.0"}},
      {"Because ext>=2 depends on torch>=2.8 and your project depends on ext>=2, we can conclude that your "
       "project depends on "
       "torch>=2.8.\nAnd because your project depends on torch{os_name == 'posix'}==2.1.0, we",
       {"ext>=2", "torch==2.1.0"}},
      {"Because app depends on both ext (1.0) and torch (^2.1) and ext (1.0) depends on torch (2.0.1), "
       "version solving failed.",
       {"ext==1.0", "torch>=2.1"}}};
  for (const auto& [text, wanted] : refusals) {
    Strings texts;
    for (const Requirement& one : read_refused_install(text).packages()) texts.push_back(one.text);
    EXPECT_EQ(texts, wanted) << text;
  }
}

}  // namespace
}  // namespace matrix
