"""`plan`, `report` and `show`, the store behind them, and what a run prints."""

import contextlib
import fcntl
import json
import os
import pty
import random
import re
import sqlite3
import struct
import termios
from pathlib import Path

import pytest
from support.loopback import Response
from support.product import PYTHON
from support.standin import Extension, Torch, recipe

PASSING, FAILING = f"ext==1.0/1.12.0/{PYTHON}", f"ext==1.0/1.13.0/{PYTHON}"


@pytest.fixture
def grid(index):
    index.publish(Torch("1.12.0"), Torch("1.13.0"), Extension())
    return {
        "torch": [{"version": "1.12.0"}, {"version": "1.13.0"}],
        "extensions": {"recipe": recipe(), "releases": "1.0"},
    }


def database(matrix):
    (path,) = [
        p for p in (matrix.folder / ".matrix").iterdir() if p.is_file() and p.suffix in (".db", ".sqlite")
    ]
    return contextlib.closing(sqlite3.connect(path))


def test_plan_lists_the_cells_and_runs_nothing(matrix, grid, index, repository):
    commit = repository.commit(Extension().tree())
    built = {"recipe": recipe(), "git": repository.url, "commits": "main"}
    spec = {**grid, "extensions": [grid["extensions"], built], "exclude": {"torch": "1.13.0"}}
    plan = matrix.plan(spec)
    assert plan.status == 0
    assert plan.states == {
        ("ext==1.0", "1.12.0"): "not-run",
        ("ext==1.0", "1.13.0"): "excluded",
        ("ext@main~1.12.0", "1.12.0"): "not-run",
        ("ext@main~1.13.0", "1.13.0"): "excluded",
    }
    assert commit in plan.stdout
    assert (index.downloads(), plan.tasks("built")) == ([], [])
    assert "ext@main~1.12.0" in matrix("plan", "matrix.yaml").stdout
    assert list(matrix.run(spec).by("id")) == list(plan.by("id"))


def test_plan_does_not_install_the_new_baseline_of_a_cached_row(matrix, index):
    index.publish(Torch("1.12.0"), Torch("1.12.1"), Extension())
    row = {"recipe": recipe({"benchmark": "pass", "repeat": 1}), "releases": "1.0"}
    assert matrix.run({"torch": {"version": "1.12.1"}, "extensions": row}).status == 0
    index.requests.clear()
    plan = matrix.plan(
        {"torch": {"version": ["1.12.0", "1.12.1"]}, "extensions": {**row, "baseline": "1.12.0"}}
    )
    assert [(cell["state"], cell["cached"]) for cell in plan.cells] == [("not-run", False)] * 2
    assert len(list(Path(matrix.env["MATRIX_CACHE"]).glob("columns/*/env"))) == 1
    assert index.downloads() == []


def test_the_json_has_the_promised_fields(matrix, grid):
    run = matrix.run(grid)
    assert run.json["schema"] == 1
    assert run.by("id") == {PASSING: "pass", FAILING: "fail"}
    passing, failing = run.cells
    assert {"extension", "torch", "python", "cached", "also", "warnings"} <= set(passing)
    assert passing["cause"] is None
    assert set(failing["cause"]) >= {"id", "summary", "evidence", "fix"}
    assert set(failing["probes"][0]) >= {"name", "state", "detail"}


def test_stored_runs_come_back_in_every_format(matrix, grid):
    first = matrix.run(grid)
    text = matrix("run", "matrix.yaml", "--only", "1.12.0")
    assert "ext==1.0" in text.stdout and "pass" in text.stdout
    assert matrix("report", "--json").by("id") == {PASSING: "pass"}

    number = first.json["run"]["id"]
    assert matrix("report", number, "--format", "json").json == first.json
    assert "1.13.0" in matrix("report", number).stdout
    assert matrix("report", number, "--format", "html", "-o", "out.html").stdout == ""
    page = (matrix.folder / "out.html").read_text()
    assert "<table" in page and "twice" in page
    assert "<table" in (matrix.folder / ".matrix/grid.html").read_text()
    assert matrix("report", 99).status == 2


def test_show_gives_a_cells_evidence_and_log(matrix, grid):
    first = matrix.run(grid)
    shown = matrix("show", FAILING)
    assert "twice" in shown.stdout
    assert Path(first.cells[1]["log"]).name in shown.stdout
    assert "twice_v1_12" in Path(matrix.folder, first.cells[1]["log"]).read_text()

    matrix.run(grid, "--only", PASSING)
    earlier = matrix("show", FAILING, "--run", first.json["run"]["id"], "--json")
    assert FAILING in json.dumps(earlier.json)
    absent = matrix("show", "no/such/cell")
    assert absent.status == 2 and "no/such/cell" in absent.stderr


def test_state_and_cache_go_where_they_are_told(matrix, grid, tmp_path):
    del matrix.env["MATRIX_CACHE"]
    matrix.run(grid, "--state", tmp_path / "results", env={"XDG_CACHE_HOME": tmp_path / "xdg"})
    assert list((tmp_path / "xdg/matrix").rglob("libtorch_cpu.so"))
    assert [path.name for path in matrix.folder.iterdir()] == ["matrix.yaml"]
    assert list((tmp_path / "home").iterdir()) == []
    assert len(matrix("report", "--json", "--state", tmp_path / "results").cells) == 2


def test_a_users_text_stays_text(matrix, grid):
    hostile = "<script>alert(1)</script>'); DROP TABLE cells; --"
    probe = {"name": hostile, "code": f"raise ValueError({hostile!r})"}
    run = matrix.run({**grid, "name": hostile, "extensions": {"recipe": recipe(probe), "releases": "1.0"}})
    assert matrix("report", "--json").json["run"]["name"] == hostile
    assert hostile in run.probe(hostile, column="1.12.0")["detail"]
    page = (matrix.folder / ".matrix/grid.html").read_text()
    assert "alert(1)" in page and "<script>alert" not in page


def test_a_store_from_a_later_version_is_refused_and_kept(matrix, grid):
    matrix.run(grid)
    with database(matrix) as store:
        assert store.execute("PRAGMA user_version").fetchone()[0] > 0
        store.execute("PRAGMA user_version = 9999")
    refused = matrix("report")
    assert refused.status != 0 and "newer" in refused.stderr
    with database(matrix) as store:
        assert store.execute("PRAGMA user_version").fetchone() == (9999,)


def test_piped_progress_is_plain_lines(matrix, grid):
    run = matrix("run", matrix.write(grid))
    assert run.tasks("installed") == ["1.12.0", "1.13.0"]
    assert PASSING in run.stderr and FAILING in run.stderr
    assert "\x1b" not in run.stderr + run.stdout


def test_help_lists_each_command_under_a_job_and_run_needs_no_file_name(matrix, grid):
    jobs = re.findall(r"^(\w[^\n]*):\n((?:  \w.*\n)+)", matrix("--help").stdout, re.MULTILINE)
    listed = [[line.split()[0] for line in lines.splitlines()] for _, lines in jobs]
    assert [commands[0] for commands in listed] == ["doctor", "init", "compare", "cache"]
    assert [name for names in listed for name in names] == re.findall(
        r"^## (\w+)", matrix("manual", "--format", "markdown").stdout, re.MULTILINE
    )
    matrix.write(grid)
    assert matrix("run", "--json").by("id") == {PASSING: "pass", FAILING: "fail"}


def screen_of(matrix, *words):
    """The command's outcome, and all that it drew on a terminal."""
    reader, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 120, 0, 0))
    process = matrix.start(*words, stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    screen = b""
    with contextlib.suppress(OSError), open(reader, "rb", buffering=0) as output:
        while chunk := output.read(65536):
            screen += chunk
    return matrix.finish(process), screen


def test_a_terminal_shows_which_file_is_being_fetched_and_how_far(matrix, index):
    large = Extension(files={"ext/ballast": random.Random(0).randbytes(3_000_000)})
    index.publish(Torch(), large)
    content, pauses = large.wheel().content, [1]

    def pause_once_halfway(request):
        is_whole = request.method == "GET" and not request.headers["Range"]
        if (
            is_whole
            and request.path.endswith(large.wheel().filename)
            and "matrix" in request.headers["User-Agent"]
            and pauses
        ):
            return Response(200, content, sent=2_000_000, pause=pauses.pop())
        return None

    index.before = pause_once_halfway
    spec = {"torch": {"version": "1.12.0"}, "extensions": {"recipe": recipe(), "releases": "1.0"}}
    outcome, screen = screen_of(matrix, "run", matrix.write(spec), "--json")
    assert outcome.status == 0 and f"fetching {large.wheel().filename}: 2 MB of 3 MB".encode() in screen


def test_a_terminal_shows_what_is_running(matrix, grid):
    slow = recipe({"name": "slow", "code": "import time\ntime.sleep(1.5)"})
    file = matrix.write({**grid, "extensions": {"recipe": slow, "releases": "1.0"}})
    outcome, screen = screen_of(matrix, "run", file, "--json")
    assert outcome.by("id") == {PASSING: "pass", FAILING: "fail"}
    assert screen.count(PASSING.encode()) > 1, "it is named while it runs, not only when it ends"
    assert re.search(rb"\x1b\[\d*[AFJK]", screen), "lines are redrawn"
    assert b"\x1b[J" not in screen, "that would fill tmux's scrollback"
    assert re.search(rb"\d+ ?(/|of) ?\d+", screen), "counts are shown"
