"""However a run is stopped, and however many run at once, the grid comes out the same."""

import os
import random
import shutil
import signal
import time

import pytest
from support.faults import is_sound, outcomes, survivors
from support.product import wait_for
from support.shapes import COPY, grid, published
from support.standin import Extension, Torch, recipe

SIGNALS = [signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT]


@pytest.fixture
def diary(tmp_path):
    """A file with a line for each build that was started."""
    (tmp_path / "diary").touch()
    return tmp_path / "diary"


@pytest.fixture
def file(matrix, index, git_server, diary, tmp_path):
    """Two columns and three rows, with every step: a mirror, builds, downloads, passes and fails."""
    index.publish(Torch(), Torch("1.13.0", "cpu"), Extension())
    repository = git_server.create("ext")
    for mark in (1, 2):
        repository.commit({**Extension(mark=mark).wheel().files, "mark": f"v{mark}\n"}, tag=f"v{mark}")
    # For a moment, {out} holds a package that lacks its library.
    build = f"cat mark >>{diary}; mkdir {{out}}/ext; cp ext/*.py {{out}}/ext; sleep 0.1; {COPY}"
    commits = {"recipe": recipe(build={"command": build}), "git": repository.url, "commits": ["v1", "v2"]}
    (tmp_path / "tmp").mkdir()
    matrix.env["TMPDIR"] = tmp_path / "tmp"
    spec = grid({**commits, "build-with": "1.12.0"}, published(), torch={"version": ["1.12.0", "1.13.0+cpu"]})
    return matrix.folder / matrix.write(spec)


def assert_is_the_true_grid(run):
    verdicts = {(cell["torch"], cell["state"], cell["cause"] and cell["cause"]["id"]) for cell in run.cells}
    assert verdicts == {("1.12.0", "pass", None), ("1.13.0+cpu", "fail", "torch-version")}
    assert (run.status, len(run.cells)) == (1, 6)


@pytest.mark.parametrize(
    ("seed", "kills"),
    [(0, 4), *(pytest.param(seed, 25, marks=pytest.mark.slow("stand-in")) for seed in (1, 2, 3, 4))],
)
def test_a_run_killed_at_a_random_moment_resumes_to_the_same_grid(matrix, file, tmp_path, seed, kills):
    state, cache = matrix.folder / ".matrix", tmp_path / "cache"
    started = time.monotonic()
    undisturbed = matrix.run(file)
    length = time.monotonic() - started
    assert_is_the_true_grid(undisturbed)
    chance = random.Random(seed)
    while kills:
        for folder in (state, cache):
            shutil.rmtree(folder)
        stop, moment = SIGNALS[kills % len(SIGNALS)], chance.uniform(0, length)
        print(f"{stop.name} after {moment:.3f} of {length:.3f} s")
        process = matrix.start("run", file, start_new_session=True)
        time.sleep(moment)
        # To the whole group, as Ctrl-C and CI runners send it.
        os.killpg(process.pid, stop)
        stopped = matrix.finish(process)
        if stopped.status == 1:
            length = moment  # It had finished, so this kill does not count.
            continue
        kills -= 1
        assert stopped.status in (-stop, 128 + stop)
        wait_for(lambda: survivors(tmp_path) == [])

        stored = {}
        if (report := matrix("report", "--json")).stdout:
            assert is_sound(state)
            stored = {name: cell for name, cell in outcomes(report).items() if cell[0] != "not-run"}
        assert stored.items() <= outcomes(undisturbed).items()
        told = [line.split() for line in stopped.stderr.splitlines() if line]
        assert {words[1] for words in told if words[0] in ("pass", "fail")} <= stored.keys()

        resumed = matrix.run(file)
        assert (resumed.status, outcomes(resumed)) == (1, outcomes(undisturbed))
        assert stored.keys() <= {cell["id"] for cell in resumed.cells if cell["cached"]}
        for verb in ("built", "installed", "downloaded"):
            assert not set(stopped.tasks(verb)) & set(resumed.tasks(verb))
        assert is_sound(state)
        assert [path for path in cache.glob("scratch/*") if path.is_dir()] == []


def test_eight_runs_at_once_build_each_row_once_and_lose_no_cell(matrix, file, index, diary):
    processes = [matrix.start("run", file, "--json") for _ in range(8)]
    runs = [matrix.finish(process) for process in processes]
    for run in runs:
        assert_is_the_true_grid(run)
        assert outcomes(matrix("report", run.json["run"]["id"], "--json")) == outcomes(runs[0])
    assert sorted(run.json["run"]["id"] for run in runs) == list(range(1, 9))
    assert sorted(diary.read_text().split()) == ["v1", "v2"]
    assert sorted(name for run in runs for name in run.tasks("installed")) == ["1.12.0", "1.13.0+cpu"]
    assert sum(name.startswith("torch-1.13.0") for name in index.downloads()) == 1
    assert is_sound(matrix.folder / ".matrix")


def test_a_run_that_waits_for_a_build_takes_over_when_its_builder_is_killed(
    matrix, index, repository, tmp_path
):
    index.publish(Torch())
    repository.commit(Extension().wheel().files)
    first = tmp_path / "first"
    build = f"if mkdir {first}; then touch {{out}}/half; sleep 300; fi; test ! -e {{out}}/half; {COPY}"
    file = matrix.write(grid({"recipe": recipe(build={"command": build}), "git": repository.url}))
    builder = matrix.start("run", file)
    try:
        wait_for(first.exists)
        waiter = matrix.start("run", file, "--json")
        wait_for((matrix.folder / ".matrix/matrix.db").exists)
        wait_for(lambda: matrix("report", 2).stdout)
    finally:
        builder.kill()
        matrix.finish(builder)
    assert matrix.finish(waiter).cell()["state"] == "pass"
    assert survivors(tmp_path) == []


def test_a_probe_does_not_time_out_while_matrix_is_suspended(matrix, stocked, tmp_path):
    """The probe waits for a file, and each look for it needs `matrix`, which traces the probe."""
    started, resumed = tmp_path / "started", tmp_path / "resumed"
    code = f"import os, time\nopen('{started}', 'w')\nwhile not os.path.exists('{resumed}'): time.sleep(0.02)"
    process = matrix.start("run", matrix.write(grid(published({"code": code, "timeout": 2}))), "--json")
    wait_for(started.exists)
    process.send_signal(signal.SIGSTOP)
    time.sleep(2.5)
    resumed.touch()
    process.send_signal(signal.SIGCONT)
    assert matrix.finish(process).cell()["state"] == "pass"
