"""The steps of action.yml, run as a runner of GitHub's would."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from support import ROOT
from support.product import BINARY, PYTHON, actionlint
from support.programs import stand_in_programs
from support.shapes import grid, published
from support.standin import Extension, Torch
from support.wheels import Wheel, write_files

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


@pytest.fixture
def act(matrix, tmp_path):
    """Gives the status, the step summary and the JSON. The default wheel starts the binary under test."""
    files = {
        "launcher.py": f"import os, sys\ndef main(): os.execv({str(BINARY)!r}, sys.argv)\n",
        "launcher-1.0.dist-info/entry_points.txt": "[console_scripts]\nmatrix = launcher:main\n",
    }
    wheel = Wheel("launcher", "1.0", files)

    def one(**given):
        inputs = {name: entry.get("default", "") for name, entry in ACTION["inputs"].items()}
        inputs.update({"wheel": str(wheel.save(tmp_path)), **given})
        files = {name: tmp_path / name for name in ("GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        write_files(tmp_path, dict.fromkeys(files, ""))
        for step in ACTION["runs"]["steps"]:
            env = {**matrix.env, **files, "RUNNER_TEMP": tmp_path, "PIP_NO_INDEX": "1"}
            env["PATH"] = ":".join([*files["GITHUB_PATH"].read_text().split(), env["PATH"]])
            env.update(
                {key: inputs[re.search(r"inputs\.(\w+)", text)[1]] for key, text in step["env"].items()}
            )
            words = [*matrix.prefix, "bash", "-eo", "pipefail", "-c", step["run"]]
            done = subprocess.run(words, cwd=matrix.folder, env=env)
        result = Path(files["GITHUB_OUTPUT"].read_text().strip().removeprefix("json="))
        return done.returncode, files["GITHUB_STEP_SUMMARY"].read_text(), json.loads(result.read_text())

    return one


def test_it_runs_a_matrix_or_checks_a_lock(act, matrix, index):
    index.publish(Torch(), Torch("1.13.0"), Extension())
    matrix.write(grid(published(), torch={"version": ["1.12.0", "1.13.0"]}))
    status, summary, result = act(arguments="--only\n*/1.12.0/*")
    assert (status, len(result["cells"])) == (0, 1) and "The one cell passes" in summary

    matrix.write("torch==1.13.0\next", "my $(set).txt")
    status, summary, _ = act(requirements="my $(set).txt", arguments=f"--python {PYTHON}")
    assert status == 1 and "torch-version" in summary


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
    steps = [{key: step[key] for key in ("shell", "run")} for step in ACTION["runs"]["steps"]]
    workflow = {"on": "push", "jobs": {"sample": job, "scripts": {**job, "steps": steps}}}
    files = {".github/workflows/ci.yml": yaml.dump(workflow), "action.yml": (ROOT / "action.yml").read_text()}
    write_files(tmp_path, {**files, ".git/HEAD": ""})
    subprocess.run([actionlint()], cwd=tmp_path, check=True)
