"""Runs the `matrix` binary as a user would, and reads its answers."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from functools import cached_property
from pathlib import Path

import pytest

from support import ROOT

BINARY = Path(os.environ.get("MATRIX_BINARY", ROOT / "build/matrix")).resolve()
UV = ROOT / "build/uv"
PYTHON = "{}.{}".format(*sys.version_info)
INTERPRETER = Path(sys.executable).resolve()


class Outcome:
    """A finished command. Rows and columns go by their names; cells are the JSON's own dictionaries."""

    def __init__(self, status, stdout, stderr):
        self.status, self.stdout, self.stderr = status, stdout, stderr

    @cached_property
    def json(self):
        assert self.stdout, f"no output; exit status {self.status}"
        return json.loads(self.stdout)

    @property
    def cells(self):
        return self.json["cells"]

    @property
    def rows(self):
        return {row["name"]: row for row in self.json["run"]["rows"]}

    @property
    def columns(self):
        return {column["name"]: column for column in self.json["run"]["columns"]}

    @property
    def states(self):
        """{(row, column): state}, for a run on one Python."""
        states = {(cell["extension"], cell["torch"]): cell["state"] for cell in self.cells}
        assert len(states) == len(self.cells)
        return states

    def by(self, key):
        """{cell[key]: state}, where the key ("id", "extension", "torch", "python") tells cells apart."""
        states = {cell[key]: cell["state"] for cell in self.cells}
        assert len(states) == len(self.cells)
        return states

    def cell(self, row=None, column=None):
        """The one cell in this row and column; either may be left out where there is no choice."""
        found = [c for c in self.cells if row in (None, c["extension"]) and column in (None, c["torch"])]
        assert len(found) == 1, [cell["id"] for cell in self.cells]
        return found[0]

    def probes(self, row=None, column=None):
        """{probe: state} of one cell."""
        return {probe["name"]: probe["state"] for probe in self.cell(row, column)["probes"]}

    def probe(self, name, row=None, column=None):
        return next(probe for probe in self.cell(row, column)["probes"] if probe["name"] == name)

    def tasks(self, verb):
        """What the progress lines say was "built" or "installed", sorted and without the Python."""
        return sorted(re.findall(rf"^{verb} (\S+)/[\d.]+(?: |$)", self.stderr, re.MULTILINE))


class Matrix:
    """The binary, with a working folder and an environment of its own."""

    def __init__(self, folder, env, timeout):
        self.folder = folder
        self.env = env
        self.timeout = timeout
        self.binary = BINARY
        self.prefix = []  # a command that runs the binary
        folder.mkdir(parents=True, exist_ok=True)

    def start(self, *args, env=None, **streams):
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            **streams,
        }
        command = [*self.prefix, self.binary, *map(str, args)]
        variables = {name: str(value) for name, value in {**self.env, **(env or {})}.items()}
        return subprocess.Popen(
            command, cwd=self.folder, env=variables, text=True, errors="replace", **streams
        )

    def finish(self, process, stdin=None):
        try:
            stdout, stderr = process.communicate(stdin, self.timeout)
        except subprocess.TimeoutExpired:
            process.kill()
            print(process.communicate()[1])
            raise
        # pytest shows this when the test fails.
        print(
            f"$ matrix {' '.join(map(str, process.args[1:]))}\n{stderr}"
            f"{(stdout or '')[:6000]}[{process.returncode}]"
        )
        return Outcome(process.returncode, stdout, stderr)

    def __call__(self, *args, env=None, stdin=""):
        return self.finish(self.start(*args, env=env, stdin=subprocess.PIPE), stdin)

    def write(self, spec, name="matrix.yaml"):
        """Saves a matrix given as YAML text or as a dictionary, which gets the tests' Python by default."""
        if isinstance(spec, Path):
            return spec
        if isinstance(spec, dict):
            spec = json.dumps({"name": "test", "python": PYTHON, **spec}, indent=1, default=str)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(spec)
        return name

    def run(self, spec, *args, env=None):
        """`matrix run --json` on a dictionary, YAML text or a Path."""
        return self("run", self.write(spec), "--json", *args, env=env)

    def plan(self, spec, *args, env=None):
        return self("plan", self.write(spec), "--json", *args, env=env)


def isolated(folder, index, nowhere):
    """The binary with an empty home, cache and working folder in `folder`, and no index but `index`."""
    (folder / "home").mkdir()
    # Only these folders, so that a conda elsewhere on PATH is not found.
    programs = [INTERPRETER, *(Path(shutil.which(name)) for name in ("g++", "git", "cmake", "sh"))]
    env = {
        **{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")},
        "PATH": os.pathsep.join(dict.fromkeys(str(program.parent) for program in programs)),
        "HOME": str(folder / "home"),
        "LANG": "C.UTF-8",
        "MATRIX_CACHE": str(folder / "cache"),
        "MATRIX_TORCH_INDEX": index.torch,
        "PIP_CONFIG_FILE": os.devnull,
        "UV_DEFAULT_INDEX": index.default,
        "UV_PYTHON_DOWNLOADS": "never",
        "https_proxy": nowhere,
        "no_proxy": "127.0.0.1",
    }
    return Matrix(folder / "work", env, timeout=180)


def actionlint():
    program = shutil.which("actionlint", path=ROOT / ".tools/conda/bin") or shutil.which("actionlint")
    return program or pytest.skip("NOT RUN: it needs actionlint, or micromamba to install it")


def wait_for(ready):
    deadline = time.monotonic() + 60
    while not ready():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def make_venv(folder, *packages, env=None, python=INTERPRETER):
    """A plain virtual environment with these wheels or requirements. Returns its Python."""
    env = {**(env or os.environ), "UV_PYTHON_DOWNLOADS": "never"}
    subprocess.run([UV, "venv", "-q", "--python", python, folder], check=True, env=env)
    if packages:
        install = [UV, "pip", "install", "-q", "--no-build", "--python", folder / "bin/python", *packages]
        subprocess.run(install, check=True, env=env)
    return folder / "bin/python"
