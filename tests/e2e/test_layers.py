"""The build refuses an include of a folder that is not declared."""

import subprocess

from support import ROOT
from support.wheels import write_files

PROJECT = f"""cmake_minimum_required(VERSION 3.22)
project(toy CXX)
add_library(fmt::fmt INTERFACE IMPORTED)
include("{ROOT}/cmake/layers.cmake")
matrix_layer(low)
matrix_layer(middle USES low)
matrix_layer(top USES middle)
"""


def test_a_folder_includes_only_those_that_it_names(tmp_path):
    files = {"low/a.hpp": "", "low/a.cpp": "", "middle/b.hpp": '#include "low/a.hpp"\n', "middle/b.cpp": ""}
    source = write_files(tmp_path / "source", {"CMakeLists.txt": PROJECT, "top/c.cpp": "", **files})
    subprocess.run(["cmake", "-G", "Ninja", "-S", source, "-B", tmp_path / "build"], check=True)

    def build(header):
        write_files(source, {"top/c.cpp": f"#include <cstddef>\n#include {header}\n"})
        return subprocess.run(["ninja", "-C", tmp_path / "build"], capture_output=True, text=True)

    assert build('"middle/b.hpp"').returncode == 0
    for header in ('"low/a.hpp"', "<low/a.hpp>", '"middle/../low/a.hpp"'):
        refused = build(header)
        assert refused.returncode != 0 and "under USES" in " ".join(refused.stdout.split())


def test_no_command_may_use_another(tmp_path):
    def configure(uses):
        layers = f"matrix_layer(commands/check USES low)\nmatrix_layer(commands/find USES {uses})\n"
        files = dict.fromkeys(
            [
                "low/a.cpp",
                "middle/b.cpp",
                "top/c.cpp",
                "commands/check/check.hpp",
                "commands/check/check.cpp",
            ],
            "",
        )
        files["commands/find/find.cpp"] = '#include "commands/check/check.hpp"\n'
        source = write_files(tmp_path / "source", {"CMakeLists.txt": PROJECT + layers, **files})
        return subprocess.run(
            ["cmake", "-G", "Ninja", "-S", source, "-B", tmp_path / "build"], capture_output=True, text=True
        )

    named = configure("low commands/check")
    assert named.returncode != 0 and "uses another command" in " ".join(named.stderr.split())
    assert configure("low").returncode == 0
    unnamed = subprocess.run(["ninja", "-C", tmp_path / "build"], capture_output=True, text=True)
    assert unnamed.returncode != 0 and "under USES" in " ".join(unnamed.stdout.split())
