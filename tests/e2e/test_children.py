"""Children run side by side, and none outlives `matrix`."""

import signal
from pathlib import Path

import pytest
from support.product import wait_for
from support.standin import Extension, Torch, recipe
from support.wheels import write_files


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def lingering(pids):
    """A shell command that starts a grandchild, writes both process ids and waits."""
    return f"sleep 120 & echo $$ $! > {pids}.part; mv {pids}.part {pids}; wait"


def grid(*rows):
    return {"torch": {"version": "1.12.0"}, "extensions": [{"releases": "1.0", **row} for row in rows]}


@pytest.fixture(autouse=True)
def published(index):
    index.publish(Torch(), Extension())


def test_cells_run_at_the_same_time(matrix, tmp_path):
    def meets(mine, other):
        command = f"touch {tmp_path / mine}; until test -e {tmp_path / other}; do sleep 0.05; done"
        return {"id": mine, "recipe": recipe({"name": "meet", "command": command, "timeout": 60})}

    assert matrix.run(grid(meets("a", "b"), meets("b", "a")), "-j", 2).status == 0


def test_one_job_runs_one_cell_at_a_time(matrix, tmp_path):
    alone = recipe(
        {"name": "alone", "command": f"mkdir {tmp_path}/held && sleep 0.5 && rmdir {tmp_path}/held"}
    )
    assert matrix.run(grid(*({"id": name, "recipe": alone} for name in "abc")), "-j", 1).status == 0


def test_a_deadline_ends_grandchildren_too(matrix, tmp_path):
    pids = tmp_path / "pids"
    run = matrix.run(grid({"recipe": recipe({"name": "hang", "command": lingering(pids), "timeout": 2})}))
    assert run.probes()["hang"] == "fail"
    wait_for(lambda: not any(map(alive, pids.read_text().split())))


@pytest.mark.parametrize("step", ["probe", "build"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda stop: stop.name)
def test_a_stopped_run_leaves_no_child_and_keeps_its_finished_cells(matrix, tmp_path, stop, step):
    pids, go = tmp_path / "pids", tmp_path / "go"
    command = f"test -e {go} || {{ {lingering(pids)}; }}"
    slow = {"recipe": recipe({"name": "slow", "command": command}), "releases": "1.0"}
    if step == "build":
        write_files(matrix.folder / "tree", Extension().wheel().files)
        slow = {"recipe": recipe(build={"kind": "command", "command": command + "; cp -r ext {out}"})}
        slow["path"] = "tree"
    spec = grid({"recipe": recipe(), "id": "quick"})
    spec["extensions"].append({**slow, "id": "slow"})

    process = matrix.start("run", matrix.write(spec), "-j", 2)
    try:
        wait_for(pids.exists)
        wait_for(lambda: matrix("report", "--json").by("extension").get("quick") == "pass")
    finally:
        process.send_signal(stop)
    assert matrix.finish(process).status == (-stop if stop == signal.SIGKILL else 128 + stop)
    wait_for(lambda: not any(map(alive, pids.read_text().split())))
    stored = matrix("report", "--json").by("extension")
    assert (stored["quick"], stored.get("slow", "not-run")) == ("pass", "not-run")

    go.touch()
    assert matrix.run(spec).by("extension") == {"quick": "pass", "slow": "pass"}


def test_two_runs_share_one_cache(matrix):
    write_files(matrix.folder / "tree", Extension().tree())
    file = matrix.write({"torch": {"version": "1.12.0"}, "extensions": {"recipe": recipe(), "path": "tree"}})
    runs = [matrix.finish(process) for process in [matrix.start("run", file, "--json") for _ in range(2)]]
    assert [run.status for run in runs] == [0, 0]
    assert runs[0].tasks("built") + runs[1].tasks("built") == ["ext@tree~1.12.0"]
    assert runs[0].json["run"]["id"] != runs[1].json["run"]["id"]
