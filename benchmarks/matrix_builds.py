"""Measures the builds of a matrix against `pip wheel` for each cell, with one ccache for all.

    python3 benchmarks/matrix_builds.py FOLDER MODULE [--python 3.9 3.10] [--torch 1.13.1] [--env NAME=VALUE]

FOLDER is the unpacked source of an extension that setuptools builds, and is not changed. MODULE loads its
compiled code; only matrix's side installs the wheels and imports it. Each Python gets two builds of torch
with the same headers: the default index's, and a copy of it with one more Python file. All builds are for the
CPU. Installing torch is timed on neither side. The last cell is then run alone from a cold ccache, and must
give the same wheel.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measuring import BUILD, MATRIX, Measured, measure, report

TOOLS = ["setuptools<70", "wheel", "ninja", "numpy<2"]


def compilations() -> int:
    """How many files ccache has had to compile."""
    text = subprocess.check_output(["ccache", "--print-stats"], text=True)
    return Counter({name: int(value) for name, value in map(str.split, text.splitlines())})["cache_miss"]


def environments(folder: Path, pythons: list[str], torch: str) -> dict[str, Path]:
    """The interpreter of each cell's environment, by a name for the cell."""
    found = {}
    for python in pythons:
        for build in ("a", "b"):
            prefix = folder / f"{build}-{python}"
            measure(BUILD / "uv", "venv", "--python", python, prefix)
            measure(BUILD / "uv", "pip", "install", "--python", prefix, f"torch=={torch}", "pip", *TOOLS)
            (next(prefix.glob("lib/*/site-packages/torch")) / f"build_{build}.py").touch()
            measure(prefix / "bin/python", "-c", "import torch.utils.cpp_extension")
            found[prefix.name] = prefix / "bin/python"
    return found


def programs_without_nvcc(folder: Path) -> Path:
    """A folder with links to all programs on PATH but nvcc. A project that finds nvcc may build for CUDA."""
    folder.mkdir(exist_ok=True)
    for program in (one for place in os.get_exec_path() for one in Path(place).glob("*")):
        if program.name != "nvcc" and not (folder / program.name).is_symlink():
            (folder / program.name).symlink_to(program.absolute())
    return folder


def with_pip(source: Path, folder: Path, pythons: dict[str, Path], variables: list[str]) -> list[Measured]:
    """Builds one checkout in each environment in turn, as a user's loop would."""
    programs = programs_without_nvcc(folder / "programs")
    results = []
    for python in pythons.values():
        tree = Path(shutil.copytree(source, folder / "checkout"))
        path = f"PATH={python.parent}:{folder / 'compilers'}:{programs}"
        words = ["-m", "pip", "wheel", "--no-build-isolation", "--no-deps", "."]
        results.append(measure("env", "-C", tree, path, *variables, python, *words))
        shutil.rmtree(tree)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures the builds of a matrix.")
    parser.add_argument("source", type=Path)
    parser.add_argument("module")
    parser.add_argument("--python", nargs="+", default=["3.9", "3.10", "3.11"])
    parser.add_argument("--torch", default="1.13.1")
    parser.add_argument("--env", nargs="+", default=[], help="variables for the builds")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder = Path(name)
        (folder / "compilers").mkdir()
        for compiler in ("cc", "c++", "gcc", "g++"):
            (folder / "compilers" / compiler).symlink_to(shutil.which("ccache") or sys.exit("no ccache"))
        pythons = environments(folder, arguments.python, arguments.torch)
        build = {"kind": "wheel", "requires": TOOLS, "env": dict(one.split("=", 1) for one in arguments.env)}
        probes = [{"name": "import", "import": arguments.module}]
        recipe: dict[str, object] = {"name": "extension", "build": build, "probes": probes}
        spec: dict[str, object] = {
            "toolchains": {"cpu": {"cuda": False}},
            "torch": [
                {"installed": str(path), "id": cell, "toolchain": "cpu"} for cell, path in pythons.items()
            ],
        }
        run: list[object] = [MATRIX, "run", folder / "matrix.yaml", "--json", "--state", folder / "state"]
        run += ["--cache", folder / "cache"]

        def write_matrix(recipe: dict[str, object]) -> None:
            row = {"recipe": recipe, "path": str(arguments.source.resolve()), "build-with": "self"}
            (folder / "matrix.yaml").write_text(json.dumps({**spec, "extensions": row}))

        write_matrix({"name": "idle", "build": {"kind": "command", "command": "false"}})
        measure(*run, allowed=(1,))
        write_matrix(recipe)
        os.environ["CCACHE_DIR"] = str(folder / "ours")
        ours = measure(*run)
        our_count = compilations()
        last = json.loads(ours.stdout)["cells"][-1]
        os.environ["CCACHE_DIR"] = str(folder / "alone")
        (alone,) = json.loads(measure(*run, "--only", last["id"], "--rebuild").stdout)["cells"]
        if alone["binary"] != last["binary"]:
            sys.exit(f"{last['id']} alone gives another wheel")
        os.environ["CCACHE_DIR"] = str(folder / "pips")
        pips = with_pip(arguments.source, folder, pythons, arguments.env)
        pip_count = compilations()
    for what, own, other, unit, aim in (
        ("time", ours.seconds, sum(one.seconds for one in pips), "s", "at most 0.33 without Python.h"),
        ("CPU time", ours.cpu_seconds, sum(one.cpu_seconds for one in pips), "s", ""),
        ("compilations", our_count, pip_count, "", ""),
    ):
        report(f"{len(pythons)} builds: {what}", own, unit)
        report(f"  times that of pip wheel ({other:.0f})", own / other, "", aim)


if __name__ == "__main__":
    main()
