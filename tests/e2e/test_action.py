"""The steps of action.yml, run as a runner of GitHub's would."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from support import ROOT
from support.github import GitHub
from support.product import BINARY, PYTHON, actionlint
from support.programs import stand_in_programs
from support.shapes import grid, published
from support.standin import Extension, Torch
from support.wheels import write_files
from support.workflows import Actions

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


@pytest.fixture
def actions(matrix, tmp_path):
    with GitHub() as github:
        yield Actions(tmp_path / "actions", matrix, github)


@pytest.fixture
def act(actions):
    """Gives the status, the step summary and the JSON."""

    def one(event="push", permissions=None, **inputs):
        run = actions.run(actions.workflow_of_action(permissions or {"actions": "read"}, **inputs), event)
        (report,) = run.artifacts.glob("matrix-report-*")
        assert "<table" in (report / "index.html").read_text()
        return run.statuses["test"][0], run.summary, json.loads((report / "run.json").read_text())

    return one


def test_it_runs_a_matrix_or_checks_a_lock(act, matrix, index):
    index.publish(Torch(), Torch("1.13.0"), Extension())
    matrix.write(grid(published(), torch={"version": ["1.12.0", "1.13.0"]}))
    status, summary, result = act(arguments="--only\n*/1.12.0/*")
    assert (status, len(result["cells"])) == (0, 1) and "The one cell passes" in summary

    matrix.write("torch==1.13.0\next", "my $(set).txt")
    status, summary, _ = act(requirements="my $(set).txt", arguments=f"--python {PYTHON}")
    assert status == 1 and "torch-version" in summary


@pytest.mark.slow("stand-in", reads=["action.yml"])
def test_only_the_default_branch_adds_to_the_history(act, matrix, stocked):
    matrix.write(grid(published()))
    assert [act(event)[2]["run"]["id"] for event in ("push", "pull_request", "schedule")] == [1, 2, 2]
    # A job that may not read the history still runs, and leaves the history as it is.
    status, _, result = act(permissions={"contents": "read"})
    assert (status, result["run"]["id"], act()[2]["run"]["id"]) == (0, 1, 3)


# A project that the real `dev` builds in a moment. Its program starts the binary under test.
SMALL_PROJECT = f"""cmake_minimum_required(VERSION 3.22)
project(matrix NONE)
add_custom_target(matrix COMMAND ln -sf {BINARY} matrix)
"""
# Each system's /etc/debian_version, its ID, its g++, its Boost, and whether warnings are errors there.
SYSTEMS = [
    ("12.11", "debian", "12", "libboost1.81-dev", "ON"),
    ("13.1", "debian", "14", "libboost-dev", "OFF"),
    ("trixie/sid", "ubuntu", "13", "libboost-dev", "OFF"),
]


@pytest.mark.skipif(not Path("/etc/debian_version").exists(), reason="NOT RUN: it needs Debian or Ubuntu")
@pytest.mark.parametrize(("release", "name", "compiler", "boost", "werror"), SYSTEMS)
def test_without_a_wheel_it_builds_with_each_systems_packages(
    act, matrix, stocked, mounts, tmp_path, release, name, compiler, boost, werror
):
    """apt is a stand-in here. test_install.py builds the whole program on a real Debian 13."""
    action = write_files(tmp_path / "action", {"CMakeLists.txt": SMALL_PROJECT})
    shutil.copy(ROOT / "dev", action)
    (action / ".tools").symlink_to(ROOT / ".tools")
    etc = write_files(tmp_path / "etc", {"debian_version": f"{release}\n", "os-release": f"ID={name}\n"})
    for file in etc.iterdir():
        mounts.mount("--bind", file, f"/etc/{file.name}")
    calls = tmp_path / "calls"
    recorded = f'echo "${{0##*/}} $*" >> {calls}'
    programs = {"dpkg-query": "", "apt-get": recorded, "sysctl": recorded, "c++": f"echo {compiler}"}
    programs["sudo"] = '[ "$1" != -n ] || shift; exec "$@"'
    matrix.env.update(stand_in_programs(tmp_path / "bin", programs, matrix.env))
    matrix.env.update(GITHUB_ACTION_PATH=str(action), RUNNER_ENVIRONMENT="github-hosted")
    matrix.write(grid(published()))

    status, summary, _ = act(wheel="")
    assert status == 0 and "The one cell passes" in summary
    update, install, sysctl = calls.read_text().splitlines()
    assert update.startswith("apt-get update") and re.findall(r"libboost\S*", install) == [boost]
    assert sysctl.endswith("apparmor_restrict_unprivileged_userns=0")
    assert re.search(r"MATRIX_WERROR:\w+=(\w+)", (action / "build/CMakeCache.txt").read_text())[1] == werror


def test_it_passes_actionlint_and_shellcheck(tmp_path):
    (sample,) = re.findall(r"```yaml\n(steps:.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    job = {"runs-on": "ubuntu-24.04", **yaml.safe_load(sample.replace("OWNER/matrix@main", "./"))}
    # actionlint reads a local action's inputs, but only a workflow's scripts.
    steps = [
        {key: step[key] for key in ("shell", "run")} for step in ACTION["runs"]["steps"] if "run" in step
    ]
    workflow = {"on": "push", "jobs": {"sample": job, "scripts": {**job, "steps": steps}}}
    files = {".github/workflows/ci.yml": yaml.dump(workflow), "action.yml": (ROOT / "action.yml").read_text()}
    write_files(tmp_path, {**files, ".git/HEAD": ""})
    subprocess.run([actionlint()], cwd=tmp_path, check=True)
