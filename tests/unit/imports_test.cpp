// Imports on paper, on packages in memory.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "diagnose/missing_names.hpp"
#include "imports/follow.hpp"
#include "services/scan/python_use.hpp"
#include "services/scan/torch_names.hpp"
#include "system/parser/python_parser.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

using testing::ElementsAre;

std::shared_ptr<const imports::PythonFiles> files_in_memory(const StringMap& files) {
  Strings paths;
  for (const auto& [path, text] : files) paths.push_back(path);
  return std::make_shared<const imports::PythonFiles>(
      paths, [files](const std::string& path) { return parse_python(files.at(path)); });
}

/// A set of `app`, a library `lib` that is not followed at first, and a recorded torch 2.8.0 that lacks
/// `gone`.
struct PaperSet {
  explicit PaperSet(const StringMap& app, const StringMap& lib = {{"lib/__init__.py", "there = 1"}}) {
    const StringMap torch{{"torch/__init__.py", ""},
                          {"torch/jit.py", "script = 1"},
                          {"torch/ops.py", ""},
                          {"torch/late.py", "there = 1"},
                          {"torch/moved/__init__.py",
                           "import sys\nfor name in names: sys.modules[f'torch.moved.{name}'] = new"}};
    names = torch_names(*files_in_memory(torch),
                        "torch +\ntorch there\ntorch jit=\ntorch ops=\ntorch.jit +\ntorch.jit "
                        "script\ntorch.ops +\ntorch.ops *\n");
    const auto recorded = [this](std::string_view module) {
      const auto found = names.find(module);
      return found == names.end() ? nullptr : &found->second;
    };
    set = {.packages = {{.name = "app", .version = "1.0", .files = files_in_memory(app), .followed = true},
                        {.name = "lib", .version = "3.0", .files = files_in_memory(lib)},
                        {.name = "packaging",
                         .version = "26.0",
                         .files = files_in_memory({{"packaging/__init__.py", ""}})},
                        {.name = "torch",
                         .version = "2.8.0",
                         .recorded = recorded,
                         .same_build = true,
                         .own_version = "2.8.0+cu128"}},
           .platform = {.python = "3.10"},
           .complete = true,
           .some_torch_has = [](const std::string& name) { return contains(name, "gone"); }};
  }

  ImportEvidence follow(const std::string& statement = "import app") const {
    return follow_statements(set, {{statement, parse_python(statement)}});
  }

  imports::NamesByModule names;
  imports::ImportSet set;
};

/// "fail NAME", "warn NAME" or "", with "version" as the name of a guard.
std::string outcome_of(const ImportEvidence& evidence) {
  Strings parts;
  for (const ImportFault& fault : evidence.faults) {
    parts.push_back(fmt::format("{} {}", fault.reach == ImportFault::Reach::certain ? "fail" : "warn",
                                fault.kind == ImportFault::Kind::version_guard ? "version" : fault.name));
  }
  return join(parts, ", ");
}

std::string outcome_of_module(const std::string& source) {
  return outcome_of(
      PaperSet({{"app/__init__.py",
                 "import importlib, os, sys, torch\nfrom packaging.version import parse\n" + source}})
          .follow());
}

TEST(Imports, WhatRunsAtImportFails) {
  for (const char* source :
       {"torch.gone",
        "from torch import gone",
        "x = [torch.gone for _ in (1,)]",
        "class A(torch.gone): pass",
        "class A:\n  x = torch.gone",
        "@torch.gone\ndef f(): pass",
        "def f(x=torch.gone): pass",
        "def f(x: torch.gone): pass",
        "def f() -> list[torch.gone]: pass",
        "x: torch.gone",
        "def f(): return torch.gone\ndef g(): f()\ng()",
        "class A:\n  def __init__(self): self.x = torch.gone\nA()",
        "t = torch\ngetattr(t, 'go' + 'ne')",
        "print(f'{torch.gone}')",
        "try:\n  torch.gone\nexcept ImportError:\n  pass",
        "try:\n  torch.gone\nfinally:\n  pass",
        "try:\n  import absent\nexcept ImportError:\n  torch.gone",
        "try:\n  torch.gone\nexcept Exception as e:\n  raise RuntimeError() from e",
        "if not hasattr(torch, 'gone'):\n  raise ImportError('too old')",
        "if os.environ.get('APP_SKIP') != '1':\n  torch.gone",
        "if torch.there():\n  raise RuntimeError\ntorch.gone",
        "for name in ('there', 'gone'):\n  getattr(torch, name)",
        "import functools\n@functools.lru_cache(maxsize=None)\ndef f(): return True\nif f(): torch.gone",
        "if importlib.util.find_spec('torch') is not None: torch.gone",
        "if sys.version_info >= (3, 9): torch.gone"}) {
    EXPECT_EQ(outcome_of_module(source), "fail torch.gone") << source;
  }
  EXPECT_EQ(outcome_of_module("import torch.gone"), "fail torch.gone");
  EXPECT_EQ(outcome_of_module("from torch.late import gone"), "fail torch.late.gone");
  EXPECT_EQ(outcome_of_module("from torch import jit as j\nj.gone"), "fail torch.jit.gone");
}

TEST(Imports, GuardsAndDefinitionsAreRespected) {
  for (const char* source :
       {"def f(): return torch.gone",
        "f = lambda: torch.gone",
        "x = (torch.gone for _ in (1,))",
        "def f():\n  yield torch.gone\nf()",
        "async def f(): torch.gone\nf()",
        "def f():\n  x: torch.gone = 1\nf()",
        "try:\n  torch.gone\nexcept AttributeError:\n  pass",
        "try:\n  from torch import gone\nexcept (OSError, ImportError):\n  pass",
        "try:\n  import torch.gone\nexcept ModuleNotFoundError:\n  pass",
        "try:\n  torch.gone\nexcept:\n  pass",
        "import contextlib\nwith contextlib.suppress(AttributeError):\n  torch.gone",
        "if hasattr(torch, 'gone'): torch.gone",
        "x = getattr(torch, 'gone', None) and torch.gone",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING: torch.gone",
        "if __name__ == '__main__': torch.gone",
        "torch.gone = 1\ntorch.gone",
        "if torch.there(): torch.gone = 1\ntorch.gone",
        "@torch.there\ndef patch(): torch.gone = 1\npatch()\ntorch.gone",
        "sys.modules['torch.gone'] = torch.there\nimport torch.gone",
        "torch.ops.gone.anything",
        "torch.late.there",
        "sys.path.append(torch.there)\nimport absent",
        "import torch.moved.gone",
        "torch.there.gone",
        "if torch.there(): torch.npu",
        "torch.there('npu')\ntorch.npu",
        "if sys.platform == 'win32': torch.gone",
        "def f():\n  if True: return\n  torch.gone\nf()",
        "try:\n  import absent\n  HAS = True\nexcept ImportError:\n  HAS = False\nif HAS: torch.gone",
        "if torch.__version__ < '2.0': torch.gone",
        "if torch.__version__ >= (2, 10): torch.gone",
        "if parse(torch.__version__) < parse('2.8.0'): torch.gone",
        "if int(torch.__version__.split('.')[0]) < 2: torch.gone",
        "if tuple(map(int, torch.__version__.split('.')[:2])) < (2, 1): torch.gone",
        "if torch.__version__[0] == '1': torch.gone",
        "if parse(importlib.metadata.version('torch')).release < (2,): torch.gone",
        "if torch.there() and False: torch.gone"}) {
    EXPECT_EQ(outcome_of_module(source), "") << source;
  }
}

TEST(Imports, WhatMayNotBeReachedIsAWarning) {
  for (const char* source :
       {"if torch.there(): torch.gone", "for _ in torch.there: torch.gone", "while torch.there(): torch.gone",
        "def f():\n  if torch.there(): return\n  torch.gone\nf()",
        "try:\n  torch.there()\nexcept Exception:\n  torch.gone",
        "try:\n  torch.there()\n  OK = True\nexcept Exception:\n  OK = False\nif OK: torch.gone",
        "OK = True\n@torch.there\ndef f():\n  global OK\n  OK = False\nif OK: torch.gone",
        "items = [1]\ntorch.there(items)\nfor _ in items: torch.gone",
        "match torch.there:\n  case 1: torch.gone",
        "os.environ['APP_X'] = '1'\nif not os.getenv('APP_X'): torch.gone"}) {
    EXPECT_EQ(outcome_of_module(source), "warn torch.gone") << source;
  }
  EXPECT_EQ(outcome_of_module("import absent\ntorch.gone"), "fail torch.gone, warn absent");
  EXPECT_EQ(outcome_of_module("import app.own\ntorch.gone"), "fail torch.gone, warn app.own");
  EXPECT_EQ(outcome_of_module("raise OSError"), "warn OSError");
}

TEST(Imports, ARefusedVersionIsAGuard) {
  for (const char* source :
       {"assert torch.__version__.startswith('1.')",
        "if parse(torch.__version__) >= parse('2.5'): raise ImportError",
        "def check():\n  if torch.__version__ < '2':\n    return\n  raise RuntimeError\ncheck()",
        "NEW = False\nif torch.__version__ > '2': NEW = True\nassert not NEW",
        "assert importlib.metadata.version('lib') == '2.0'"}) {
    EXPECT_EQ(outcome_of_module(source), "fail version") << source;
  }
  EXPECT_EQ(outcome_of_module("assert torch.__version__.startswith('2.')"), "");
}

TEST(Imports, AnnotationsMayBePostponed) {
  const std::string source = "import torch\ndef f(x: torch.gone): pass";
  EXPECT_EQ(outcome_of(PaperSet({{"app.py", "from __future__ import annotations\n" + source}}).follow()), "");
  PaperSet set({{"app.py", source}});
  set.set.platform.python = "3.14";
  EXPECT_EQ(outcome_of(set.follow()), "");
}

TEST(Imports, AFaultNamesBothSidesAndTheWayThere) {
  const ImportEvidence found = PaperSet({{"app/__init__.py", "\nfrom .a import *"},
                                         {"app/a.py", "def f():\n  from lib import gone\nf()"},
                                         {"app/unused.py", "import torch.gone"}})
                                   .follow();
  ASSERT_EQ(outcome_of(found), "fail lib.gone");
  const ImportFault& fault = found.faults.front();
  EXPECT_THAT(fault.chain, ElementsAre("app/__init__.py:2", "app/a.py:3", "app/a.py:2"));
  EXPECT_THAT((Strings{fault.user, fault.user_version, fault.provider, fault.provider_version}),
              ElementsAre("app", "1.0", "lib", "3.0"));
}

TEST(Imports, AnyPackageProvidesFromItsOwnFiles) {
  const std::vector<std::pair<StringMap, std::string>> cases{
      {{{"lib.py", ""}}, "fail lib.x"},
      {{{"lib/__init__.py", "from .a import *"}, {"lib/a.py", "x = 1"}}, ""},
      {{{"lib/__init__.py", "from .a import *"}, {"lib/a.py", "y = 1"}}, "fail lib.x"},
      {{{"lib/__init__.py", "from ._C import *"}, {"lib/_C.abi3.so", ""}}, ""},
      {{{"lib/__init__.py", "from . import a"}, {"lib/a.py", "import lib\nlib.x = 1"}}, ""},
      {{{"lib/__init__.py", ""}, {"lib/x.py", ""}}, ""},
      {{{"lib.py", "def __getattr__(name): return 1"}}, ""},
      {{{"lib.py", "globals().update(make())"}}, ""},
      {{{"lib.py", "this is no Python"}}, ""},
      {{{"lib.cpython-310-x86_64-linux-gnu.so", ""}}, ""}};
  for (const auto& [lib, expected] : cases)
    EXPECT_EQ(outcome_of(PaperSet({{"app.py", "from lib import x"}}, lib).follow()), expected)
        << lib.begin()->second;
}

TEST(Imports, AFunctionThatABinaryCallsMayBindAnyName) {
  for (const char* helper :
       {"def add(type): globals()[type.__name__] = type",
        "def add(type):\n  from lib import types\n  setattr(types, type.__name__, type)",
        "import sys\ndef add(type): setattr(sys.modules[__name__], type.__name__, type)"}) {
    PaperSet set({{"app.py", "from lib.types import X"}},
                 {{"lib/__init__.py", "from . import _C"}, {"lib/_C.so", ""}, {"lib/types.py", helper}});
    EXPECT_EQ(outcome_of(set.follow()), "") << helper;
    set.set.packages[1].followed = true;
    EXPECT_EQ(outcome_of(set.follow()), "") << helper;
  }
}

TEST(Imports, ALazyTableLoadsOnlyWhatIsAskedFor) {
  const PaperSet set({{"app/__init__.py", R"(
import importlib, sys, types
class Lazy(types.ModuleType):
    def __init__(self, name, table):
        super().__init__(name)
        self._homes = {value: key for key, values in table.items() for value in values}
    def __getattr__(self, name):
        if name not in self._homes:
            raise AttributeError(name)
        try:
            return getattr(importlib.import_module("." + self._homes[name], self.__name__), name)
        except Exception as error:
            raise RuntimeError("failed") from error
sys.modules[__name__] = Lazy(__name__, {"good": ["Good"], "bad": ["Bad"]})
)"},
                      {"app/good.py", "class Good: pass"},
                      {"app/bad.py", "from torch import gone as Bad"}});
  EXPECT_EQ(outcome_of(set.follow()), "");
  EXPECT_EQ(outcome_of(set.follow("from app import Good")), "");
  EXPECT_EQ(outcome_of(set.follow("from app import Bad")), "fail torch.gone");
  EXPECT_EQ(outcome_of(set.follow("from app import Other")), "fail app.Other");
}

TEST(Imports, AWalkOfThePackageIsFollowed) {
  const std::string init =
      "import importlib, pkgutil, re\n"
      "for _, name, _ in pkgutil.walk_packages(__path__, prefix=__name__ + '.'):\n"
      "  if not re.match('.*test', name): importlib.import_module(name)";
  EXPECT_EQ(outcome_of(PaperSet({{"app/__init__.py", init},
                                 {"app/nets/__init__.py", ""},
                                 {"app/nets/cell.py", "import torch\ntorch.gone"}})
                           .follow()),
            "warn torch.gone");
}

TEST(Imports, AListingOfThePackagesFolderIsFollowed) {
  for (const char* names :
       {"[f[:-3] for f in os.listdir(os.path.dirname(__file__)) if f.endswith('_net.py')]",
        "[m.name for m in pkgutil.iter_modules(__path__)]",
        "[p.stem for p in pathlib.Path(__file__).parent.glob('*_net.py')]"}) {
    const std::string init = fmt::format(
        "import importlib, os, pathlib, pkgutil\nfor n in {}: importlib.import_module(f'app.{{n}}')", names);
    EXPECT_EQ(
        outcome_of(PaperSet({{"app/__init__.py", init}, {"app/a_net.py", "import torch.gone"}}).follow()),
        "fail torch.gone")
        << names;
  }
}

TEST(Imports, WhatCannotBeFollowedIsListedAndFailsNothing) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"def broken(:", "app/a.py: it cannot be parsed"},
      {std::string(python_file_limit + 1, '#'),
       "app/a.py: it is larger than " + byte_size(python_file_limit)},
      {"y = " + std::string(300, '[') + std::string(300, ']'), "app/a.py: it is nested too deeply"},
      {"s = 'x' + '" + std::string(99, 'x') +
           "'\nfor a in s:\n for b in s:\n  for c in s:\n   for d in s: y = a",
       "app/a.py: it takes too many steps"}};
  for (const auto& [source, line] : cases) {
    const ImportEvidence found =
        PaperSet({{"app/__init__.py", "from .a import x"}, {"app/a.py", source}}).follow();
    EXPECT_EQ(outcome_of(found), "") << line;
    EXPECT_THAT(found.not_followed, ElementsAre(line));
  }
}

TEST(Imports, TheUsersOwnCodeIsJudgedInItsFunctionsToo) {
  PaperSet set({{"a.py",
                 "import torch\ndef f(x):\n  torch.gone(x)\n  torch.jit.gone\n  if hasattr(torch, 'gone'): "
                 "torch.gone\n  if x.has: torch.gone\n  torch.never"},
                {"b-2.py", "import torch\nif __name__ == '__main__':\n  torch.gone"},
                {"c.py", "import torch.gone\nfrom torch.jit import gone"}});
  set.set.packages.front().is_users_code = true;
  Strings places;
  for (const ImportFault& fault : follow_code(set.set, set.set.packages.front()).faults)
    places.push_back(fault.chain.back() + (fault.reach == ImportFault::Reach::certain ? " fails" : ""));
  EXPECT_THAT(places, testing::UnorderedElementsAre("a.py:3", "a.py:4", "a.py:7", "b-2.py:3", "c.py:1 fails",
                                                    "c.py:2"));
}

TEST(Imports, APackagesMainModuleFollowsFromItsFiles) {
  const std::vector<std::tuple<std::string, Strings, std::string>> cases{
      {"torch-geometric", {"torch_geometric/__init__.py", "tests/__init__.py"}, "torch_geometric"},
      {"openai-whisper", {"whisper/__init__.py"}, "whisper"},
      {"pyro-ppl", {"pyro/__init__.py", "other/__init__.py", "other/a.py"}, "pyro"},
      {"pyannote.audio", {"pyannote/audio/__init__.py"}, "pyannote.audio"},
      {"pyannote.audio", {"pyannote/__init__.py", "pyannote/audio/__init__.py"}, "pyannote.audio"},
      {"pillow", {"PIL/__init__.py", "tests/__init__.py", "tests/a.py"}, "PIL"},
      {"meta", {}, ""}};
  for (const auto& [name, paths, module] : cases)
    EXPECT_EQ(imports::PythonFiles(paths, {}).main_module(name), module) << name;
}

TEST(Imports, OnlyAnImportAtTheTopCountsAsUsingTorch) {
  for (const char* source :
       {"import torch", "x = 1\nimport os, torch\n", "from torch.nn import A", "import torch as t"})
    EXPECT_TRUE(imports_torch_at_top(source)) << source;
  for (const char* source : {"  import torch", "import torchy", "# import torch", "from a import torch"})
    EXPECT_FALSE(imports_torch_at_top(source)) << source;
}

TEST(Imports, PythonsOwnErrorsNameWhatIsMissing) {
  const StringMap cases{
      {"AttributeError: module 'torch.jit' has no attribute 'script'", "torch.jit.script"},
      {"ImportError: cannot import name 'inf' from 'torch._six' (/x/_six.py)", "torch._six.inf"},
      {"ModuleNotFoundError: No module named 'torch._six'", "torch._six"},
      {"ModuleNotFoundError: No module named 'torch'", ""},
      {"AttributeError: partially initialized module 'a' has no attribute 'b'", ""},
      {"AttributeError: 'Tensor' object has no attribute 'b'", ""}};
  for (const auto& [text, name] : cases)
    EXPECT_EQ(missing_name_in(text).value_or(ImportFault()).name, name) << text;
}

TEST(Imports, EveryShippedRecordHasPythonNames) {
  const TorchDb torches("/nonexistent", true);
  for (const TorchSummary* summary : torches.summaries()) {
    const std::optional<RecordedNames> names = torches.names_for(*summary);
    EXPECT_TRUE(names && names->find("torch")->imported && names->find("torch")->names.contains("float32"))
        << summary->version << ' ' << summary->cpu;
  }
  EXPECT_EQ(torches.releases_having("torch._six").text(), "1.11.0 to 1.13.1");
  EXPECT_EQ(torches.releases_having("torch.float8_e4m3fn").text(), "2.1.0 to 2.16.0");
}

}  // namespace
}  // namespace matrix
