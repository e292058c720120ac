"""`--executor slurm`, against a real Slurm."""

import contextlib
import shutil
import signal
import time

import pytest
from support.faults import survivors
from support.product import INTERPRETER, PYTHON, wait_for
from support.slurm import Slurm
from support.spread import essence, spread_grid


@pytest.fixture
def slurm(matrix):
    if not shutil.which("slurmctld", path="/usr/sbin"):
        pytest.skip("NOT RUN: it needs slurmctld, slurmd and munge")
    with contextlib.closing(Slurm()) as cluster:
        matrix.env["SLURM_CONF"] = cluster.configuration
        yield cluster


def held(matrix, index, repository):
    """Starts a run whose published row waits in its probe, and gives the file that holds it there."""
    hold, reached = matrix.folder / "hold", matrix.folder / "reached"
    code = (
        f"import os, time\nopen({str(reached)!r}, 'w')\nwhile os.path.exists({str(hold)!r}): time.sleep(0.1)"
    )
    spec = spread_grid(index, repository, {"name": "waits", "code": code})
    hold.touch()
    process = matrix.start("run", matrix.write(spec), "--json", "--executor", "slurm")
    wait_for(lambda: reached.exists() or process.poll() is not None)
    return spec, process, hold


def running(slurm):
    return slurm("squeue", "-h", "-r", "-t", "running", "-o", "%i").split()


@pytest.mark.slow("slurm")
def test_the_grid_equals_the_local_one(matrix, index, repository, slurm):
    spec = matrix.write(spread_grid(index, repository), "it's $(a) matrix.yaml")
    options = ["--partition", "nightly", "--time", "17", "--sbatch=--comment=mine", "--shards", "3"]
    run = matrix("run", spec, "--json", "--executor", "slurm", *options)
    assert len(run.tasks("built")) == 3 and len(run.tasks("installed")) == 3
    jobs = slurm("scontrol", "-o", "show", "jobs").splitlines()
    assert len(jobs) == 9
    assert all(part in job for job in jobs for part in ("=nightly", "=00:17:00", "=mine", "ArrayTaskId"))
    assert essence(run) == essence(matrix("run", spec, "--json", "--cache", "local"))


@pytest.mark.slow("slurm")
def test_installs_and_builds_may_go_to_another_partition(matrix, index, repository, slurm):
    options = ["--executor", "slurm", "--partition", "nightly", "--build-partition", "usual"]
    matrix.run(spread_grid(index, repository), *options)
    jobs = slurm("squeue", "-h", "-t", "all", "-o", "%o %P").splitlines()
    assert {job.split("/")[-1] for job in jobs} == {"install.sh usual", "build.sh usual", "probe.sh nightly"}


@pytest.mark.slow("slurm")
def test_a_task_that_is_killed_and_requeued_changes_nothing(matrix, index, repository, slurm):
    spec, process, hold = held(matrix, index, repository)
    task = running(slurm)[0]
    slurm("scontrol", "requeue", task)
    wait_for(lambda: task in slurm("squeue", "-h", "-r", "-t", "pending", "-o", "%i").split())
    hold.unlink()
    # Slurm would let it wait two minutes. It fails a job that restarts in the second of its kill.
    time.sleep(1.1)
    slurm("scontrol", "update", f"jobid={task}", "starttime=now")
    run = matrix.finish(process)
    assert "Restarts=1" in slurm("scontrol", "show", "job", task)
    assert essence(run) == essence(matrix.run(spec, "--fresh"))


@pytest.mark.slow("slurm")
def test_a_task_that_is_lost_leaves_its_cells_without_a_verdict(matrix, index, repository, slurm):
    _, process, hold = held(matrix, index, repository)
    slurm("scancel", *running(slurm))
    wait_for(lambda: not running(slurm))
    hold.unlink()
    run = matrix.finish(process)
    assert run.status != 0 and "not-run" in run.states.values() and run.json["run"]["finished"] == ""


@pytest.mark.slow("slurm")
def test_an_interrupt_cancels_the_jobs(matrix, index, repository, slurm):
    _, process, _ = held(matrix, index, repository)
    process.send_signal(signal.SIGINT)
    assert matrix.finish(process).status == 130
    wait_for(lambda: not slurm("squeue", "-h") and not survivors(matrix.folder))


@pytest.mark.slow("slurm")
def test_a_refusal_is_passed_on(matrix, index, repository, slurm):
    run = matrix.run(spread_grid(index, repository), "--executor", "slurm", "--gpus", "1")
    assert run.status == 3 and "did not take the probe job" in run.stderr
    wait_for(lambda: not slurm("squeue", "-h"))


@pytest.mark.slow("slurm")
@pytest.mark.real
def test_a_real_grid_on_slurm(real, slurm):
    run = real("run", "quickstart", "--json", "--executor", "slurm", env={"SLURM_CONF": slurm.configuration})
    assert essence(run) == essence(real("run", "quickstart", "--json"))


def test_without_slurm_it_says_what_is_missing(matrix, index, repository, tmp_path):
    (tmp_path / f"python{PYTHON}").symlink_to(INTERPRETER)
    run = matrix.run(spread_grid(index, repository), "--executor", "slurm", env={"PATH": tmp_path})
    assert run.status == 3 and "sbatch" in run.stderr
