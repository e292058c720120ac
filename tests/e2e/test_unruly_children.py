"""Builds and probes that misbehave cost their own cell and nothing else."""

import os
import signal
import sys

import pytest
from support.faults import built, survivors
from support.shapes import COPY, grid, published
from support.standin import Extension, Torch, holds

DEAF = "trap '' TERM HUP ALRM; sleep 300 & setsid sleep 300 & while :; do sleep 1; done"
DAEMONS = "sleep 300 & (setsid sh -c 'sleep 300 &' &)"


@pytest.fixture(autouse=True)
def packages(index):
    index.publish(Torch(), Extension())


def test_children_that_hang_and_ignore_signals_end_on_time_and_are_tried_again(matrix, tmp_path):
    deaf = (
        "import signal, time\nsignal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())\n"
        "time.sleep(300)"
    )
    spec = grid(
        built(matrix, DEAF, timeout=1, id="build"),
        published(
            {"name": "command", "command": DEAF, "timeout": 1},
            {"name": "code", "code": deaf, "timeout": 0.5},
            {"name": "stopped", "command": "kill -STOP $$", "timeout": 0.5},
            holds("True", "after"),
            id="probes",
        ),
    )
    run = matrix.run(spec)
    assert run.by("extension") == {"build": "build-failed", "probes": "fail"}
    assert run.probes("probes") == {
        "import": "pass",
        **dict.fromkeys(["command", "code", "stopped"], "fail"),
        "after": "pass",
    }
    assert run.cell("probes")["cause"]["id"] == "timeout"
    assert survivors(tmp_path) == []
    assert not any(cell["cached"] for cell in matrix.plan(spec).cells)


def test_an_import_that_hangs_deaf_to_signals_is_a_timeout(matrix, tmp_path):
    row = published(
        holds("True"),
        prelude="import signal, time\nsignal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())\n"
        "time.sleep(300)",
    )
    row["recipe"]["probes"] = [{"import": "ext", "timeout": 0.2}]
    cell = matrix.run(grid(row)).cell()
    assert (cell["state"], cell["cause"]["id"]) == ("fail", "timeout")
    assert survivors(tmp_path) == []


def test_grandchildren_that_hold_the_pipe_neither_delay_a_cell_nor_outlive_it(matrix, tmp_path):
    spec = grid(
        built(matrix, f"{DAEMONS}; {COPY}", id="build"),
        published({"command": DAEMONS}, id="probe"),
        published(prelude=f"import os; os.system({DAEMONS!r})", id="import"),
    )
    assert set(matrix.run(spec).states.values()) == {"pass"}
    assert survivors(tmp_path) == []


def test_children_get_none_of_our_standard_input(matrix):
    reads = 'test -z "$(cat)" && ! (: </dev/tty)'
    spec = grid(
        built(matrix, f"{reads} && {COPY}"), published({"command": reads}, holds("sys.stdin.read() == ''"))
    )
    reader, writer = os.pipe()
    with open(reader, "rb") as ours, open(writer, "wb", buffering=0) as typing:
        typing.write(b"typed ahead\n")
        assert matrix.finish(matrix.start("run", matrix.write(spec), stdin=ours)).status == 0
        assert ours.read1() == b"typed ahead\n"


def test_bytes_that_are_not_text_spoil_no_report(matrix):
    noise = r"printf 'x.cpp:1: error: caf\351 \377\376\000\033[2J\355\240\200 end\n'"
    raises = r"raise RuntimeError(b'caf\xe9 \x00 end'.decode(errors='surrogateescape'))"
    run = matrix.run(
        grid(
            built(matrix, f"{noise}; exit 1", id="build"),
            published({"command": f"{noise}; exit 1"}, {"code": raises}, id="probe"),
        )
    )
    assert run.by("extension") == {"build": "build-failed", "probe": "fail"}
    assert "RuntimeError: caf" in run.probe("code", "probe")["detail"]
    for form in ("text", "html", "json", "junit", "markdown"):
        assert matrix("report", "--format", form, "-o", "report").status in (0, 1)
        text = (matrix.folder / "report").read_bytes().decode()
        assert "caf" in text and "\0" not in text and "\x1b" not in text


def test_leaving_with_status_0_in_the_middle_of_a_probe_is_no_pass(matrix):
    leaves = "import os; os._exit(0)"
    probes = [
        {"name": "hard", "code": leaves},
        {"name": "expecting", "code": leaves, "raises": "IndexError"},
        {"name": "replaced", "code": "import os; os.execvp('true', ['true'])"},
    ]
    first = published(prelude="import ext\n" + leaves, id="first")
    soft = published(prelude="import ext\nraise SystemExit(0)", id="soft")
    run = matrix.run(grid(published(*probes, id="later"), first, soft))
    assert run.by("extension") == {"later": "fail", "first": "fail", "soft": "fail"}
    assert run.probes("later") == {"import": "pass", **{probe["name"]: "fail" for probe in probes}}


def test_an_import_that_ignores_sigchld_does_not_hide_how_probes_end(matrix):
    prelude = "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)"
    row = published({"name": "good", "command": "true"}, {"name": "bad", "command": "false"}, prelude=prelude)
    assert matrix.run(grid(row)).probes() == {"import": "pass", "good": "pass", "bad": "fail"}


def test_a_daemon_may_start_us_with_closed_streams_and_sigchld_ignored(matrix):
    def as_a_daemon():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        os.close(0)
        os.close(2)

    file = matrix.write(grid(built(matrix), published({"command": "cat"})))
    run = matrix.finish(matrix.start("run", file, "--json", preexec_fn=as_a_daemon))
    assert list(run.states.values()) == ["pass", "pass"]


def test_a_forbidden_warning_is_found_behind_megabytes_of_others(matrix):
    code = "import os\nos.write(2, b'harmless\\n' * 300_000)\nos.write(2, b'no batching rule\\n')"
    run = matrix.run(grid(published({"code": code, "forbid-warnings": "batching"})))
    assert "no batching rule" in run.probe("code")["detail"]


# Short lines, one endless line, and a password in every line.
FLOODS = ["yes", "cat /dev/zero", "yes http://user:password@127.0.0.1/" + "x" * 50]


@pytest.mark.parametrize(
    "size", [40_000_000, pytest.param(1_000_000_000, marks=pytest.mark.slow("stand-in"))]
)
@pytest.mark.parametrize("source", FLOODS, ids=["lines", "no-lines", "urls"])
def test_a_flood_of_output_fills_neither_memory_nor_the_disk(matrix, source, size):
    flood = f"echo 'x.cpp:1: error: first'; {source} | head -c {size}; echo; echo last words; exit 1"
    row = published({"command": flood, "timeout": 900}, id="probe")
    file = matrix.write(grid(built(matrix, flood, timeout=900, id="build"), row))
    # A child's peak counts what its parent held at the fork, so a small parent has to measure it.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:]);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    )
    matrix.prefix, matrix.timeout = [sys.executable, "-c", measure], 1800
    run = matrix("run", file, "--json")
    assert run.by("extension") == {"build": "build-failed", "probe": "fail"}
    assert "error: first" in run.cell("build")["detail"]
    for cell in run.cells:
        log = (matrix.folder / cell["log"]).read_bytes()
        assert len(log) < 34_000_000 and b"error: first" in log[:5000] and b"last words" in log[-500:]
    if "ASAN_OPTIONS" not in matrix.env:
        assert int(run.stderr.split()[-1]) * 1024 < 100_000_000
