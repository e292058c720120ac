"""The scripts of the workflows that are shipped or written, run with a stand-in for GitHub's `gh`."""

import json
import os
import subprocess

import pytest
import yaml
from support import ROOT
from support.programs import stand_in_programs
from support.wheels import write_files


def steps_of(workflow):
    return [step for job in yaml.safe_load(workflow.read_text())["jobs"].values() for step in job["steps"]]


def run_step(step, folder, env):
    return subprocess.run(["bash", "-ec", step["run"]], cwd=folder, env={**os.environ, **env}).returncode


@pytest.fixture(params=["nightly.yml", "init"])
def steps(request, matrix):
    if request.param == "nightly.yml":
        return steps_of(ROOT / "docs/nightly.yml")
    write_files(matrix.folder, {"setup.py": "", "matrix.yaml": ""})
    assert matrix("init", "--workflow").status == 0
    return steps_of(matrix.folder / ".github/workflows/matrix.yml")


def test_the_history_comes_from_the_last_earlier_run_of_this_repository(steps, tmp_path):
    by_id = {step.get("id"): step for step in steps}
    for run in (5, 7):
        night = write_files(tmp_path / str(run), {".matrix/matrix.db": f"after run {run}"})
        env = stand_in_programs(tmp_path / "bin", {"matrix": ""}, os.environ)
        assert run_step(by_id["history"], night, {**env, "RUNNER_TEMP": night}) == 0
    listed = [
        {"expired": run == 8, "workflow_run": {"id": run, "repository_id": 1, "head_repository_id": origin}}
        for run, origin in [(11, 1), (10, 1), (9, 2), (8, 1), (7, 1), (5, 1)]
    ]
    gh = f"""if [ "$1" = api ]; then echo '{json.dumps({"artifacts": listed})}'; exit "$API_STATUS"; fi
        for last; do :; done; mkdir "$last" && cp {tmp_path}/"$3"/history.tar "$last" """
    env = {**stand_in_programs(tmp_path / "bin", {"gh": gh}, os.environ), "GITHUB_REPOSITORY": "owner/name"}

    def restored(run, api_status=0):
        folder = tmp_path / f"{run}-{api_status}"
        folder.mkdir()
        more = {"GITHUB_RUN_ID": str(run), "API_STATUS": str(api_status), "RUNNER_TEMP": folder}
        status = run_step(by_id["past"], folder, {**env, **more})
        return status, [file.read_text() for file in folder.glob(".matrix/*")]

    assert restored(10) == (0, ["after run 7"])
    assert restored(5) == (0, [])
    # A history that cannot be had must not be replaced by an empty one.
    assert restored(10, api_status=1) == (1, [])
    assert not [
        step for step in steps if "cache" in step.get("uses", "") and ".matrix" in step["with"]["path"]
    ]


def test_a_torch_record_is_proposed_again_after_a_refusal_and_then_no_more(tmp_path):
    gh = f"""cd {tmp_path}; case $2 in
        list) if [ -e proposed ]; then echo 1; else echo 0; fi ;;
        create) [ -e allowed ] && echo "$*" >> proposed ;; esac"""
    env = {**stand_in_programs(tmp_path / "bin", {"gh": gh}, os.environ), "HOME": tmp_path}
    env["GIT_CONFIG_GLOBAL"] = tmp_path / "gitconfig"
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "origin"], check=True)

    def night(number):
        checkout = tmp_path / f"night-{number}"
        subprocess.run(["git", "clone", "-q", tmp_path / "origin", checkout], check=True)
        write_files(checkout, {"torches/30-9.0.0-x86_64.torch": f"made on night {number}"})
        stand_in_programs(checkout, {"dev": ""}, env)
        return run_step(steps_of(ROOT / ".github/workflows/torchdb.yml")[-1], checkout, env)

    assert night(1) == 1
    (tmp_path / "allowed").touch()
    assert (night(2), night(3)) == (0, 0)
    (proposal,) = (tmp_path / "proposed").read_text().splitlines()
    assert "Record torch 9.0.0" in proposal
