"""One grid on several machines."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT
from support.product import actionlint
from support.spread import essence, spread_grid
from support.standin import Extension, Torch, recipe
from support.wheels import write_files

SMALL = {"torch": {"version": ">=1.12"}, "extensions": {"recipe": recipe(), "releases": "1.0"}}


@pytest.fixture
def small(index):
    index.publish(Torch("1.12.0"), Torch("1.12.1"), Extension())
    return SMALL


def shard(matrix, spec, part, *args):
    state = "shard-" + part.replace("/", "-of-")
    assert matrix.run(spec, "--shard", part, "--state", state, *args).status in (0, 1)
    return state


def test_three_shards_merged_equal_the_whole_run(matrix, index, repository):
    spec = spread_grid(index, repository)
    whole = matrix.run(spec, "--state", "whole")
    merged = matrix("merge", *(shard(matrix, spec, f"{k}/3", "--fresh") for k in (3, 1, 2)), "--json")
    assert essence(merged) == essence(whole) and len(whole.cells) == 8
    assert all(Path(cell["log"]).is_relative_to(matrix.folder / ".matrix") for cell in merged.cells)
    assert matrix("show", merged.cells[0]["id"], "--json").json["evidence"]["probes"]


def test_the_jobs_of_a_plan_repeat_no_download_and_no_build(matrix, index, repository):
    spec = spread_grid(index, repository)
    jobs = matrix("plan", matrix.write(spec), "--format", "github")
    assert jobs.stdout.count("\n") == 1
    work = []
    for number, job in enumerate(json.loads(jobs.stdout)["include"]):
        run = matrix.run(spec, "--shard", job["shard"], "--cache", f"cache-{number}", "--state", number)
        assert len(run.cells) == job["cells"]
        work += run.tasks("installed") + run.tasks("built")
    assert (number, len(work), len(set(work))) == (1, 6, 6)
    assert len(matrix("merge", "0", "1", "--json").cells) == 8


def test_a_missing_shard_never_gives_status_0(matrix, small):
    first, second, empty = (shard(matrix, small, f"{k}/3") for k in (1, 2, 3))
    assert matrix("merge", first, second, empty).status == 0
    for options in ([], ["--baseline"]):
        merged = matrix("merge", first, "absent", empty, *options)
        assert merged.status == 3 and "is missing" in merged.stdout


def test_a_shard_of_another_plan_is_refused(matrix, index, small):
    first = shard(matrix, small, "1/2")

    def refused(other):
        merged = matrix("merge", first, other)
        return merged.status == 2 and other in merged.stderr

    assert refused(shard(matrix, {**small, "expect": {"torch": "1.12.0"}}, "2/2"))
    index.publish(Extension(mark=1))
    assert refused(shard(matrix, small, "2/2", "--fresh"))
    assert not (matrix.folder / ".matrix").exists()


def test_shards_whose_recipe_files_differ_are_refused(matrix, index):
    index.publish(Torch())
    write_files(matrix.folder / "tree", Extension().tree())
    spec = {"torch": {"version": "1.12.0"}, "extensions": {"recipe": "recipe.yaml", "path": "tree"}}

    def with_build(part, **keys):
        build = {"kind": "wheel", "requires": ["setuptools", "wheel"], **keys}
        matrix.write(json.dumps(recipe(build=build)), "recipe.yaml")
        shutil.rmtree(matrix.folder / f"shard-{part}-of-2", ignore_errors=True)
        return shard(matrix, spec, f"{part}/2")

    first = with_build(1)
    assert matrix("merge", first, with_build(2)).status == 0
    changes = {
        "repair": "cp {wheel} {out}",
        "variants": {"cpu": {"env": {"A": "1"}}},
        "kind": "cmake",
        "produces": "ext/_C*.so",
        "device-code": "ext/_C*.so",
        "submodules": False,
    }
    statuses = {
        key: matrix("merge", first, with_build(2, **{key: value})).status for key, value in changes.items()
    }
    assert statuses == dict.fromkeys(changes, 2)


@pytest.mark.parametrize("words", [["--shard", "4/3"], ["--gpus", "1"]])
def test_wrong_usage(matrix, words):
    run = matrix.run(SMALL, *words)
    assert run.status == 2 and words[0] in run.stderr


def test_the_workflow_passes_actionlint():
    subprocess.run(
        [actionlint(), *ROOT.glob("docs/*.yml"), *ROOT.glob(".github/workflows/*.yml")], check=True
    )


@pytest.mark.real
def test_a_real_grid_in_shards(real):
    states = [shard(real, Path("quickstart"), f"{k}/3") for k in (1, 2, 3)]
    assert essence(real("merge", *states, "--json")) == essence(real.run(Path("quickstart")))
