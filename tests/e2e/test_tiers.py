"""How tests are chosen and slow groups are run, shown on a toy suite."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT
from support.scratch import CACHES
from support.wheels import write_files

# Each test logs its name and its cache, then does what the file of its name says.
TOY = """
import os, pathlib, pytest

def ran(name):
    cache = pathlib.Path(os.environ["MATRIX_CACHE"])
    with open("log", "a") as log:
        print(name, cache, cache.exists(), file=log)
    cache.mkdir(parents=True, exist_ok=True)
    if os.path.exists(name):
        exec(pathlib.Path(name).read_text())

def test_quick(): ran("quick")
def test_plain(): ran("plain")

@pytest.mark.slow("torch-1.12", reads=["guide.md"])
def test_first(): ran("first")
@pytest.mark.slow("torch-1.12")
def test_second(): ran("second")

@pytest.mark.slow("stable-abi")
@pytest.mark.parametrize("name", ["left", "right", pytest.param("moved", marks=pytest.mark.slow("slurm"))])
def test_apart(name): ran(name)
"""


class Suite:
    def __init__(self, folder):
        files = {
            "pytest.ini": "[pytest]\ntestpaths = tests/e2e\naddopts = -p support.tiers -p xdist.plugin\n",
            "tests/quick.txt": "# A comment.\ne2e/test_toy.py::test_quick\n",
            "tests/e2e/test_toy.py": TOY,
            "binary": "1",
        }
        self.folder = write_files(folder, files)
        self.env = {
            **os.environ,
            **{name: str(folder / "users" / name) for name in CACHES},
            "MATRIX_BINARY": str(folder / "binary"),
            "PYTHONPATH": str(ROOT / "tests/e2e"),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "TMPDIR": str(folder),
        }

    def run(self, module, *words):
        """The exit status, and the names of the tests that ran."""
        log = write_files(self.folder, {"log": ""}) / "log"
        command = [sys.executable, "-m", module, *words]
        done = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True)
        self.output = done.stdout + done.stderr
        print(self.output)
        self.log = [line.split() for line in log.read_text().splitlines()]
        return done.returncode, " ".join(name for name, _, _ in self.log)

    def slow(self, *words):
        return self.run("support.slow", *words)

    def write(self, files):
        write_files(self.folder, files)


@pytest.fixture
def suite(tmp_path):
    return Suite(tmp_path)


def test_each_tier_runs_its_own_tests_and_named_tests_just_run(suite):
    assert suite.run("pytest") == (0, "quick")
    assert suite.run("pytest", "--all") == (0, "quick plain")
    assert suite.run("pytest", "-k", "plain") == (0, "plain")
    assert suite.run("pytest", "-k", "second") == (0, "second")
    assert suite.run("pytest", "tests/e2e/test_toy.py", "-rs") == (0, "quick plain")
    assert "SLOW, NOT RUN: ./dev test --slow stable-abi" in suite.output


def test_a_slow_test_without_a_group_and_a_lost_quick_test_are_refused(suite):
    suite.write({"tests/e2e/test_toy.py": TOY.replace('slow("stable-abi")', "slow")})
    assert suite.run("pytest") == (4, "") and "test_apart[left]: slow(...) must name" in suite.output
    suite.write({"tests/e2e/test_toy.py": TOY.replace("test_quick", "test_renamed")})
    assert suite.run("pytest", "--all") == (4, "") and "test_quick is gone" in suite.output
    assert suite.slow("torch-9") == (2, "") and "no group torch-9" in suite.output


def test_a_killed_group_goes_on_where_it_stopped_and_stops_no_other(suite):
    suite.write({"second": "os.kill(os.getpid(), 9)", "left": "assert False"})
    assert suite.slow("torch-1.12", "stable-abi") == (1, "first second left right")
    # A group's tests share a cache, unless they are to have one each.
    assert [found for _, _, found in suite.log] == ["False", "True", "False", "False"]
    assert len({cache for _, cache, _ in suite.log}) == 2

    suite.write({"second": "", "left": ""})
    assert suite.slow("torch-1.12", "stable-abi") == (0, "second left")
    assert suite.output.count("1 passed, 5 deselected, 1 passed earlier") == 2
    assert len(re.findall(r"^\S+ +passed .* peak disk use 0.0 GB of 20 GB$", suite.output, re.M)) == 2
    assert not [*suite.folder.glob("matrix-tests-*"), *suite.folder.glob("users")]


def test_a_pass_counts_only_while_the_binary_and_the_tests_files_are_the_same(suite):
    assert suite.slow("torch-1.12") == (0, "first second")
    for file, again in [
        ("tests/e2e/test_other.py", ""),
        ("guide.md", "first"),
        ("binary", "first second"),
        ("tests/e2e/helper.py", "first second"),
        ("tests/e2e/test_toy.py", "first second"),
    ]:
        suite.write({file: f"{TOY}# edited\n" if "toy" in file else "2"})
        assert suite.slow("torch-1.12") == (0, again), file


def test_a_skip_is_no_pass(suite):
    suite.write({"first": "pytest.skip('no tool')"})
    assert suite.slow("torch-1.12") == (0, "first second")
    assert suite.slow("torch-1.12") == (0, "first")


def test_a_group_that_takes_too_much_disk_fails_each_time(suite):
    suite.write({"second": "(cache / 'torch').write_bytes(os.urandom(2_000_000))"})
    for _ in range(2):
        assert suite.slow("torch-1.12", "--disk-limit", "0.001") == (1, "first second")
        assert "TOO MUCH" in suite.output
    assert suite.slow("torch-1.12", "--disk-limit", "0.003") == (0, "first second")


def test_the_real_fixture_has_none_of_the_users_caches(request):
    env = request.getfixturevalue("real").env
    (folder,) = {Path(env[name]).parents[1] for name in CACHES}
    assert folder.name.startswith("matrix-tests-")
