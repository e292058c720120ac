"""Builds that cost what changed, and share the machine."""

import io
import os
import shutil
import subprocess
import zipfile
from pathlib import Path
from uuid import uuid4

import pytest
from support.ccache import compiled
from support.git import Repository
from support.shapes import COPY, built, finished_tree, grid, passes, told
from support.standin import Extension, Torch, holds, recipe
from support.wheels import write_files

KINDS = {"wheel": [], "cmake": [{"name": "load", "load": "*.so"}]}


def row(kind, **keys):
    probes = {"probes": KINDS[kind]} if KINDS[kind] else {}
    return {"recipe": {**recipe(build={"kind": kind}), **probes}, "path": "tree", **keys}


def exported(matrix, name, *args):
    assert matrix("export", "-o", name, *args).status == 0
    (file,) = (matrix.folder / name).glob("ext*/*")
    if file.suffix != ".whl":
        return file.read_bytes()
    with zipfile.ZipFile(io.BytesIO(file.read_bytes())) as wheel:
        return [(member, wheel.read(member)) for member in wheel.namelist()]


@pytest.mark.parametrize("kind", KINDS)
def test_a_warm_build_equals_a_cold_one(matrix, index, kind):
    index.publish(Torch())
    tree = write_files(matrix.folder / "tree", Extension().tree())
    spec = grid(row(kind), toolchains={"debug": {"cxxflags": ["-g"]}})
    spec["extensions"][0]["toolchain"] = "debug"
    assert passes(matrix.run(spec)) and compiled(matrix)[0] > 0
    write_files(tree, {"notes.txt": "no source of the build's"})
    run = matrix.run(spec, "--state", "other")
    assert passes(run) and run.tasks("built")
    misses, hits = compiled(matrix)
    # CMake tries the compiler in folders with random names.
    assert hits > 0 and misses <= (kind == "cmake")
    assert exported(matrix, "warm", "--state", "other") == exported(matrix, "cold")


def test_only_the_wheel_of_an_uncommitted_edit_is_not_compressed(matrix, index):
    index.publish(Torch())
    repository = Repository(matrix.folder / "tree")
    repository.commit({**Extension().tree(), "notes.txt": ""})
    for notes, method in ("", zipfile.ZIP_DEFLATED), ("edited", zipfile.ZIP_STORED):
        write_files(repository.path, {"notes.txt": notes})
        assert passes(matrix.run(grid(row("wheel"))))
        assert matrix("export", "-o", f"dist{method}").status == 0
        (wheel,) = (matrix.folder / f"dist{method}").glob("*/*.whl")
        assert {member.compress_type for member in zipfile.ZipFile(wheel).infolist()} == {method}


def test_a_build_leaves_nothing_in_the_next_ones_environment(matrix, stocked, tmp_path):
    script = f"""echo $VIRTUAL_ENV > {tmp_path}/place; test ! -e $VIRTUAL_ENV/left; touch $VIRTUAL_ENV/left
        python -c 'import torch'; {COPY}"""
    for number in range(2):
        finished_tree(matrix.folder / "tree", {"number": str(number)})
        run = matrix.run(grid(built(script)))
        assert passes(run) and run.tasks("built"), told(run)
        assert not Path((tmp_path / "place").read_text().strip()).exists()


def test_a_header_a_flag_or_the_torch_misses(matrix, index):
    index.publish(Torch())
    tree = write_files(matrix.folder / "tree", Extension().tree())

    def builds(expected, mark, **keys):
        entry = row("wheel", **keys)
        entry["recipe"]["probes"] = [{"name": "mark", "code": f"import ext; assert ext.mark == {mark}"}]
        run = matrix.run(grid(entry, toolchains={"marked": {"cxxflags": ["-DMARK=3"]}}), "--refresh")
        assert passes(run), told(run)
        assert compiled(matrix) == expected

    builds((1, 0), 0)
    write_files(tree, Extension(mark=2).cpp())
    builds((1, 0), 2)
    write_files(tree, Extension().cpp())
    write_files(tree, {"notes.txt": ""})
    builds((0, 1), 0)
    builds((1, 0), 3, toolchain="marked")
    index.publish(Torch(cxx11_abi=True))
    builds((1, 0), 0)


def test_a_header_of_the_systems_misses(matrix, index, tmp_path):
    index.publish(Torch())
    tree = write_files(matrix.folder / "tree", Extension(files={"part.cpp": "#include <outer.h>\n"}).tree())
    script = f'"$CXX" -MMD -isystem {tmp_path}/include -c part.cpp; sh build.sh ext {{out}}'
    spec = grid({"recipe": recipe(build={"kind": "command", "command": script}), "path": "tree"})
    states = []
    for header in ("int outer;\n", "#error changed\n"):
        write_files(tmp_path / "include", {"outer.h": header})
        write_files(tree, {"notes.txt": header})
        states.append(matrix.run(spec).cell()["state"])
    assert states == ["pass", "build-failed"]


PART = """#if __has_include("config.h")
#include "config.h"
#else
#define BONUS 0
#endif
extern "C" int part() { return VALUE + BONUS; }
"""
COMPILE = '"$CXX" -g -MMD -fPIC -Ilocal -Ivendor -c part.cpp -o part.o'
LINK = "LDFLAGS=part.o sh build.sh ext {out}"


def assert_part_is(matrix, value, script=COMPILE, *args):
    """Builds the tree, whose `part()` must then give this value."""
    probe = holds(f"__import__('ctypes').CDLL(ext._C.__file__).part() == {value}")
    run = matrix.run(grid(built(f"{script}\n{LINK}", probe)), *args)
    assert passes(run) and run.tasks("built"), told(run)


def test_an_edited_file_is_compiled_once_into_the_bytes_of_a_cold_build(matrix, stocked):
    def library(name):
        assert matrix("export", "-o", name).status == 0
        (file,) = (matrix.folder / name).rglob("_C.so")
        return file.read_bytes()

    tree = write_files(matrix.folder / "tree", Extension().tree())
    for value in (1, 2):
        write_files(tree, {"part.cpp": PART.replace("VALUE", str(value))})
        assert_part_is(matrix, value)
        assert compiled(matrix) == (1, 0)
    warm = library("warm")
    assert_part_is(matrix, 2, COMPILE, "--rebuild")
    assert library("cold") == warm


@pytest.mark.parametrize(
    "step",
    ["echo '#define BONUS 40' >config.h", "sed -i 's/BONUS 0/BONUS 40/' part.cpp"],
    ids=["new-header", "patch"],
)
def test_what_a_build_writes_before_it_compiles_counts(matrix, stocked, step):
    tree = write_files(matrix.folder / "tree", {**Extension().tree(), "part.cpp": PART.replace("VALUE", "1")})
    assert_part_is(matrix, 1)
    write_files(tree, {"part.cpp": PART.replace("VALUE", "2")})
    assert_part_is(matrix, 42, f"{step}\n{COMPILE}")


EMBEDS = r"""asm(".pushsection .rodata\nblob: .incbin \"kernel.bin\"\n.popsection");
extern "C" __attribute__((visibility("hidden"))) const char blob[];
#define VALUE blob[0]
"""
VENDORED = {"part.cpp": "#include <value.h>\n" + PART, "vendor/value.h": "#define VALUE 1\n", "local/a.h": ""}


@pytest.mark.parametrize(
    ("before", "edit"),
    [
        (VENDORED, {"local/value.h": "#define VALUE 2\n"}),
        (VENDORED, {"config.h": "#define BONUS 1\n"}),
        ({"part.cpp": EMBEDS + PART, "kernel.bin": b"\1"}, {"kernel.bin": b"\2"}),
        (
            {"part.cpp": EMBEDS.replace("incbin", "include") + PART, "kernel.bin": ".byte 1\n"},
            {"kernel.bin": ".byte 2\n"},
        ),
    ],
    ids=["header-that-hides-another", "header-that-was-looked-for", "embedded-file", "included-assembly"],
)
def test_an_input_that_no_list_of_headers_names_is_compiled(matrix, stocked, before, edit):
    matrix.env |= {"CCACHE_DIRECT": "1", "CCACHE_DEPEND": "1"}
    tree = write_files(matrix.folder / "tree", {**Extension().tree(), **before})
    assert_part_is(matrix, 1)
    write_files(tree, edit)
    assert_part_is(matrix, 2)


def test_a_compiler_that_is_a_script_gets_no_old_object(matrix, stocked, tmp_path):
    """The script takes a flag from a file, and the flag does not change what is preprocessed."""
    compiler = (
        write_files(tmp_path, {"my-g++": f'#!/bin/sh\nexec g++ "$@" $(cat {tmp_path}/flags)\n'}) / "my-g++"
    )
    compiler.chmod(0o755)
    finished_tree(matrix.folder / "tree", {"part.cpp": "int part;"})
    command = f'"$CXX" -c part.cpp -o ext/part.o; {COPY}'
    spec = grid(built(command, toolchain="mine"), toolchains={"mine": {"cxx": compiler}})
    binaries = set()
    for flags in ("", "-fdata-sections"):
        write_files(tmp_path, {"flags": flags})
        binaries.add(matrix.run(spec).cell()["binary"])
    assert len(binaries) == 2


@pytest.mark.skipif(not shutil.which("make"), reason="NOT TESTED: make is not installed")
def test_make_compiles_a_source_that_is_newer_than_its_object(matrix, stocked):
    files = {
        "part.cpp": PART.replace("VALUE", "1"),
        "Makefile": "part.o: part.cpp\n\tg++ -fPIC -c part.cpp\n",
    }
    tree = write_files(matrix.folder / "tree", {**Extension().tree(), **files})
    subprocess.run(["make", "-s"], cwd=tree, check=True)
    os.utime(tree / "part.o", ((tree / "part.o").stat().st_mtime - 60,) * 2)
    write_files(tree, {"part.cpp": PART.replace("VALUE", "2")})
    assert_part_is(matrix, 2, "make")


def test_remote_storage_serves_a_new_machine(matrix, index, tmp_path):
    index.publish(Torch())
    write_files(matrix.folder / "tree", Extension().tree())
    env = {"CCACHE_REMOTE_STORAGE": f"file:{tmp_path}/remote"}
    assert passes(matrix.run(grid(row("wheel")), env=env))
    for folder in ("cache", "home/.cache"):
        shutil.rmtree(tmp_path / folder)
    assert passes(matrix.run(grid(row("wheel")), env=env)) and compiled(matrix) == (0, 1)


def test_all_builds_together_compile_no_more_files_than_there_are_cores(matrix, index, tmp_path):
    index.publish(Torch(), Torch("1.13.0"))
    log = tmp_path / "log"
    pause = f"echo + >>{log}; sleep 0.3; echo - >>{log}"
    slow = f'#!/bin/sh\ncase " $* " in *" -c "*) {pause};; esac\nexec g++ "$@"\n'
    compiler = write_files(tmp_path / "bin", {"slow-g++": slow}) / "slow-g++"
    compiler.chmod(0o755)
    files = {f"part{n}.cpp": f"int part{n};" for n in range(4)}
    script = 'for file in part*.cpp; do "$CXX" -c $file & done; wait; sh build.sh ext {out}'
    write_files(matrix.folder / "tree", Extension(files=files).tree())
    entry = {
        "recipe": recipe(build={"kind": "command", "command": script}),
        "path": "tree",
        "toolchain": "slow",
    }
    spec = grid(entry, torch={"version": ["1.12.0", "1.13.0"]}, toolchains={"slow": {"cxx": str(compiler)}})
    assert passes(matrix.run(spec, "-j", "3"))
    signs = log.read_text().split()
    assert max(signs[:end].count("+") - signs[:end].count("-") for end in range(len(signs))) == 3


def test_without_ccache_that_is_said_once(matrix, index, tmp_path):
    index.publish(Torch())
    tree = write_files(matrix.folder / "tree", Extension().tree())
    (tmp_path / "bin").mkdir()
    for folder in reversed(matrix.env["PATH"].split(":")):
        subprocess.run(f"ln -sf {folder}/* . && rm -f ccache", shell=True, check=True, cwd=tmp_path / "bin")
    said = []
    for mark in (1, 2):
        write_files(tree, Extension(mark=mark).cpp())
        run = matrix.run(grid({"recipe": recipe(), "path": "tree"}), env={"PATH": tmp_path / "bin"})
        said.append((passes(run), run.stderr.count("ccache is not installed")))
    assert said == [(True, 1), (True, 0)]


@pytest.mark.slow("stand-in")
def test_a_long_build_shows_that_it_lives(matrix, index):
    index.publish(Torch())
    write_files(matrix.folder / "tree", Extension(files={"part.cpp": ""}).tree())
    script = '"$CXX" -c part.cpp; sleep 62; sh build.sh ext {out}'
    run = matrix.run(grid({"recipe": recipe(build={"kind": "command", "command": script}), "path": "tree"}))
    assert "after 1 min, still building ext@tree~1.12.0" in run.stderr and "1 of up to 2 files" in run.stderr


SETUP = """from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension
setup(name="part", version="1", ext_modules=[CppExtension("part", ["part.cpp"])],
      cmdclass={"build_ext": BuildExtension})
"""
MODULE = """#include <Python.h>
#include <c10/core/DeviceType.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "part", "WORD", 0};
PyMODINIT_FUNC PyInit_part() { c10::isValidDeviceType(c10::kCPU); return PyModule_Create(&definition); }
"""


@pytest.mark.real
@pytest.mark.slow("torch-2.10")
def test_torchs_own_build_compiles_only_what_was_edited(real, tmp_path):
    real.env["CCACHE_DIR"] = str(tmp_path / "ccache")
    counts = []
    for word in ("one", "two", "two"):
        # The mark keeps the cache from having any of these builds.
        files = {"setup.py": SETUP, "part.cpp": MODULE.replace("WORD", word), "mark": str(uuid4())}
        write_files(real.folder / "tree", files)
        build = {"kind": "wheel", "requires": ["setuptools", "wheel", "ninja"]}
        probe = {"name": "edit", "code": f"import part; assert part.__doc__ == {word!r}"}
        probes = [{"name": "import", "import": ["torch", "part"]}, probe]
        row = {"recipe": {"name": "part", "build": build, "probes": probes}, "path": "tree"}
        run = real.run(grid(row, torch="2.10.0", python="3.12"), "-j", "2")
        assert passes(run), told(run)
        counts.append(compiled(real))
    assert counts == [(1, 0), (1, 0), (0, 1)]
