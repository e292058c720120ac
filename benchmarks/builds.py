"""Measures what an edit costs, against pip and against doing the same by hand.

    python3 benchmarks/builds.py FOLDER

FOLDER is the unpacked source of torch-scatter 2.1.2 or of torchvision 0.14.1, and is not changed. All
builds are for the CPU. A whole build takes minutes and is tried once; an edit's time is the median of three.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import yaml
from measuring import BUILD, MATRIX, measure, report

COMMITS = 16
EDITS = 3


@dataclass(frozen=True)
class Project:
    recipe: str
    torch: str
    kernel: str
    env: dict[str, str]


PROJECTS = [
    Project("torch_scatter", "1.13.1", "csrc/cpu/scatter_cpu.cpp", {"FORCE_ONLY_CPU": "1"}),
    Project("torchvision", "1.13.1", "torchvision/csrc/ops/cpu/nms_kernel.cpp", {}),
]


def git(tree: Path, *words: str) -> str:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    return subprocess.check_output(["git", *identity, *words], cwd=tree, text=True).strip()


def append(file: Path, text: str) -> None:
    file.write_text(f"{file.read_text()}\n{text}\n")


def by_hand(project: Project, source: Path, folder: Path) -> tuple[float, Callable[[], float]]:
    """The time of `pip wheel`, and what times compiling one file of it again, linking, and the probes."""
    tree = Path(shutil.copytree(source, folder / "by-hand"))
    python = folder / "env/bin/python"
    cache = json.loads(measure(MATRIX, "cache", "--json").stdout)["folder"]
    measure(BUILD / "uv", "venv", "--python", "3.10", folder / "env")
    tools = [f"torch=={project.torch}", "numpy<2", "setuptools<70", "wheel", "ninja", "pip"]
    downloads = f"{cache}/uv/matrix-downloads"
    install: list[object] = [BUILD / "uv", "pip", "install", "--cache-dir", downloads, "--python", python]
    measure(*install, *tools)
    measure(python, "-c", "import torch")
    variables = [f"{name}={value}" for name, value in project.env.items()]
    inside = ["env", "-C", tree, f"PATH={python.parent}:{os.environ['PATH']}", *variables]
    whole = measure(*inside, python, "-m", "pip", "wheel", "-v", "--no-build-isolation", "--no-deps", ".")
    (wheel,) = tree.glob("*.whl")
    measure(*install, wheel)

    commands = [re.sub(r"^\s*(\[\d+/\d+\] )?", "", line) for line in whole.stderr.splitlines()]
    stem = project.kernel.removesuffix(".cpp")
    steps = [line for line in commands if f"{stem}.o" in line and re.match(r"\S*(gcc|g\+\+|c\+\+) ", line)]
    assert len(steps) == 2, steps
    recipe = yaml.safe_load((Path(__file__).parents[1] / f"recipes/{project.recipe}.yaml").read_text())
    code = [
        probe["code"] for probe in recipe["probes"] if "code" in probe and not {"gpu", "raises"} & set(probe)
    ]

    def again() -> float:
        seconds = sum(measure(*inside, "sh", "-c", step).seconds for step in steps)
        return seconds + measure("env", "-C", folder, python, "-c", "\n".join(code)).seconds

    return whole.seconds, again


def bisect(project: Project, tree: Path, words: list[object]) -> float:
    """Each commit changes one source file, in turn, and one of the later ones breaks the import."""
    sources = sorted((tree / project.kernel).parent.glob("*.cpp"))
    commits = [git(tree, "rev-parse", "HEAD")]
    for number in range(1, COMMITS + 1):
        fault = "void absent(); static int early = (absent(), 0);" if number == 11 else ""
        append(sources[number % len(sources)], f"int benchmark_{number}; {fault}")
        git(tree, "commit", "-qam", str(number))
        commits.append(git(tree, "rev-parse", "HEAD"))
    ends = ["--torch", project.torch, "--good", commits[0], "--bad", commits[-1]]
    found = measure(MATRIX, "bisect", *words, "--extension", project.recipe, *ends, "--json")
    assert json.loads(found.stdout)["first_bad"] == commits[11]
    return found.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures builds after an edit.")
    parser.add_argument("source", type=Path)
    source = parser.parse_args().source
    (project,) = (one for one in PROJECTS if (source / one.kernel).exists())
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder = Path(name)
        os.environ["CCACHE_DIR"] = str(folder / "ccache")
        tree = Path(shutil.copytree(source, folder / "tree"))
        # No earlier build may stand for the first.
        (tree / "mark-of-this-try").write_text(name)
        for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "0"]):
            git(tree, *words)
        spec = {
            "python": "3.10",
            "toolchains": {"cpu": {"cuda": False}},
            "torch": {"version": project.torch, "requires": "numpy<2", "toolchain": "cpu"},
            "extensions": {"recipe": project.recipe, "path": "tree"},
        }
        file: list[object] = [folder / "matrix.yaml", "--state", folder / "state"]
        # Installing torch is no part of a build, on either side.
        idle = {"recipe": {"name": "idle", "build": {"kind": "command", "command": "false"}}, "path": "tree"}
        (folder / "matrix.yaml").write_text(json.dumps({**spec, "extensions": idle}))
        measure(MATRIX, "run", *file, allowed=(1,))
        (folder / "matrix.yaml").write_text(json.dumps(spec))
        pip, again = by_hand(project, source, folder)
        first = measure(MATRIX, "run", *file).seconds
        rounds = []
        for number in range(EDITS):
            append(tree / project.kernel, f"int benchmark_edit_{number};")
            kernel = measure(MATRIX, "run", *file).seconds
            append(tree / project.recipe / "__init__.py", f"EDITED = {number}")
            rounds.append((kernel, measure(MATRIX, "run", *file).seconds, again()))
        edited, python_only, hand = map(statistics.median, zip(*rounds))
        git(tree, "commit", "-qam", "edits")
        bisected = bisect(project, tree, file)
    for what, seconds, other, against, aim in (
        ("the first run", first, "pip wheel", pip, "at most 1.1"),
        ("after an edit of one kernel", edited, "the same by hand", hand, ""),
        ("after an edit of Python alone", python_only, "the first run", first, "at most 0.1"),
        (f"bisect of {COMMITS} commits", bisected, "the first run", first, "under 2"),
    ):
        report(f"{project.recipe}: {what}", seconds, "s")
        report(f"  times {other} ({against:.1f} s)", seconds / against, "", aim)


if __name__ == "__main__":
    main()
