"""An edited file is compiled while the build is still setting up, and that never changes the result."""

from uuid import uuid4

import pytest
from support.ccache import compiled
from support.shapes import IS_MOUNTED, built, grid, passes, published, told
from support.standin import Extension, holds
from support.wheels import write_files

# `calls` gains a line when a file is really compiled, and `done` when that has ended.
COMPILER = """#!/bin/sh
case " $* " in *" -c "*)
  echo >>"$SPY/calls"
  case " $* " in *" -DOLD "*) test ! -e "$SPY/stuck" || exec sleep 600 ;; esac
  g++ "$@" && echo >>"$SPY/done"
  exit
esac
exec g++ "$@"
"""
# It goes on when the test lets it: at once, or after a compiler that it did not call has started or ended.
BUILD = """
while test -e "$SPY/await" && ! test -s "$SPY/$(cat "$SPY/await")"; do sleep 0.05; done
. "$SPY/setup"
export LDFLAGS=objects/part.o
mkdir objects
(cd objects && "$CXX" -g -MD -MF part.d ${FLAGS-} -c ../part.cpp -o part.o)
sh build.sh ext {out}
"""
PART = """#if __has_include("config.h")
#include "config.h"
#else
#define BONUS 0
#endif
extern "C" int part() { return NUMBER + BONUS; }
"""


class Project:
    def __init__(self, matrix, spy):
        self.matrix, self.spy = matrix, write_files(spy, {"spy-g++": COMPILER})
        (spy / "spy-g++").chmod(0o755)
        self.tree = write_files(matrix.folder / "tree", Extension().tree())

    def build(self, number, *args, gives=None, awaits=None, setup="", env=None, cores=2):
        """Edits part.cpp and runs. Gives how often a compiler ran on it."""
        write_files(self.tree, {"part.cpp": PART.replace("NUMBER", str(number))})
        write_files(self.spy, {"calls": "", "done": "", "setup": setup})
        (self.spy / "await").unlink(missing_ok=True)
        if awaits:
            write_files(self.spy, {"await": awaits})
        probe = holds(f"__import__('ctypes').CDLL(ext._C.__file__).part() == {gives or number}")
        row = built(BUILD, probe, toolchain="spy")
        row["recipe"]["build"]["timeout"] = 60
        toolchain = {"cxx": str(self.spy / "spy-g++"), "env": {"SPY": str(self.spy)}}
        run = self.matrix.run(grid(row, toolchains={"spy": toolchain}), "-j", cores, *args, env=env)
        assert passes(run) and run.tasks("built"), told(run)
        return len((self.spy / "calls").read_text().splitlines())

    def library(self, name):
        assert self.matrix("export", "-o", name).status == 0
        (file,) = (self.matrix.folder / name).rglob("_C.so")
        return file.read_bytes()


@pytest.fixture
def project(matrix, stocked, tmp_path):
    if not passes(matrix.run(grid(published(holds(IS_MOUNTED))))):
        pytest.skip("NOT TESTED: this machine allows no overlay mount, without which there is no head start")
    return Project(matrix, tmp_path / "spy")


def test_an_edited_file_is_compiled_before_the_build_asks_and_only_once(project):
    assert project.build(1) == 1
    assert project.build(2, awaits="calls") == 1
    assert project.build(3, awaits="done") == 1
    early = project.library("early")
    assert project.build(3, "--rebuild") == 1
    assert project.library("cold") == early


def test_a_header_that_the_build_writes_for_the_first_time_counts(project):
    project.build(1)
    generate = "echo '#define BONUS 40' >config.h"
    project.build(2, awaits="done", setup=generate, gives=42)
    assert project.build(3, setup=generate, gives=43) == 1


def test_a_source_that_the_build_patches_counts(project):
    project.build(1)
    patch = "sed -i 's/BONUS 0/BONUS 40/' part.cpp"
    project.build(2, awaits="done", setup=patch, gives=42)
    assert project.build(3, setup=patch, gives=43) == 1


def test_a_command_that_has_changed_is_not_waited_for(project):
    project.build(1, setup="FLAGS=-DOLD")
    write_files(project.spy, {"stuck": ""})
    assert project.build(2, awaits="calls") == 2


@pytest.mark.parametrize("case", ["script", "one core", "no ccache"])
def test_there_is_none_where_it_could_only_cost(project, case):
    env = {"CCACHE_DISABLE": "1"} if case == "no ccache" else {}
    project.build(1, setup="FLAGS=-DOLD", env=env)
    if case == "script":
        write_files(project.tree, {"setup.py": "# edited"})
    assert project.build(2, setup="sleep 0.5", env=env, cores=1 if case == "one core" else 2) == 1


def test_the_commands_are_kept_without_credentials(project, tmp_path):
    env = {"UV_INDEX_MINE_PASSWORD": "hunter-seventeen"}
    project.build(1, setup="export COPY=$UV_INDEX_MINE_PASSWORD", env=env)
    kept = b"".join(file.read_bytes() for file in tmp_path.glob("cache/notes/*") if file.is_file())
    assert b" part.cpp\n" in kept and b"hunter-seventeen" not in kept


SETUP = """from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension
setup(name="part", version="1", ext_modules=[CppExtension("part", ["part.cpp"])],
      cmdclass={"build_ext": BuildExtension})
"""
MODULE = """#include <Python.h>
#include <c10/core/DeviceType.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "part", "NUMBER", 0};
PyMODINIT_FUNC PyInit_part() { c10::isValidDeviceType(c10::kCPU); return PyModule_Create(&definition); }
"""


@pytest.mark.real
@pytest.mark.slow("torch-2.10")
def test_torchs_own_build_takes_what_the_head_start_compiled(real, project, tmp_path):
    real.env["CCACHE_DIR"] = str(tmp_path / "ccache")
    counts, uuid = [], str(uuid4())
    for number in ("one", "two"):
        files = {"setup.py": SETUP, "part.cpp": MODULE.replace("NUMBER", number), "mark": uuid}
        write_files(real.folder / "tree", files)
        build = {"kind": "wheel", "requires": ["setuptools", "wheel", "ninja"]}
        probe = {"name": "edit", "code": f"import part; assert part.__doc__ == {number!r}"}
        probes = [{"name": "import", "import": ["torch", "part"]}, probe]
        row = {"recipe": {"name": "part", "build": build, "probes": probes}, "path": "tree"}
        run = real.run(grid(row, torch="2.10.0", python="3.12"), "-j", "2")
        assert passes(run), told(run)
        counts.append(compiled(real))
    assert counts == [(1, 0), (1, 1)]
