"""A fault of this machine is an `error` with its reason, and leaves nothing that spoils the next run."""

import shutil
import sys

import pytest
from support.faults import built, is_sound
from support.shapes import COPY, grid, published
from support.standin import Extension, Torch, holds, recipe


@pytest.fixture(autouse=True)
def packages(index):
    index.publish(Torch(), Extension())


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def fault(tmp_path):
    """A file: the tests' children misbehave while it exists, with no change to any cache key."""
    (tmp_path / "fault").touch()
    return tmp_path / "fault"


def assert_errors(run, *reasons):
    assert run.status == 3
    for cell in run.cells:
        assert (cell["id"], cell["state"], cell["cause"]) == (cell["id"], "error", None)
        assert any(reason in cell["detail"] for reason in reasons), cell["detail"]


def assert_recovers(matrix, spec):
    run = matrix.run(spec)
    assert {(cell["state"], cell["cached"]) for cell in run.cells} == {("pass", False)}


def sweep(option, quick, every):
    slow = [
        pytest.param(f"{option}={size}", marks=pytest.mark.slow("stand-in"))
        for size in every
        if size not in quick
    ]
    return [*(f"{option}={size}" for size in quick), *slow]


@pytest.mark.parametrize(
    "limit",
    [
        *sweep("size", [8192, 262_144, 401_408, 655_360], range(8192, 1_200_000, 32_768)),
        *sweep("nr_inodes", [150], range(4, 420, 13)),
    ],
)
def test_the_cache_fills_at_any_step(matrix, mounts, cache, repository, limit):
    repository.commit(Extension().wheel().files)
    spec = grid({"recipe": recipe(build={"command": COPY}), "git": repository.url}, published())
    mounts.tmpfs(cache, limit)
    run = matrix.run(spec)
    for cell in run.cells:
        assert cell["state"] == "pass" or (cell["state"], "No space left" in cell["detail"]) == (
            "error",
            True,
        )
    assert run.status == (0 if set(run.states.values()) == {"pass"} else 3)
    mounts.remount(cache, "size=100m,nr_inodes=100k")
    assert matrix.run(spec).status == 0


def test_bytecode_that_was_cut_short_is_not_kept(matrix, index):
    # A limit on file size gives the same short write as a full disk.
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))\nimport ext.large"
    index.publish(Extension(version="2.0", files={"ext/large.py": f"text = '{'x' * 90_000}'"}))
    probes = {"name": "cut", "code": limit}, {"name": "again", "code": "import ext.large"}
    run = matrix.run(grid(published(*probes, releases="2.0")))
    assert run.probes()["again"] == "pass"


def test_a_full_disk_is_noticed_whether_or_not_the_child_says_so(matrix, mounts, tmp_path, fault):
    small = tmp_path / "small"
    mounts.tmpfs(small, "size=1m")
    matrix.env["TMPDIR"] = small
    fills = f"test ! -e {fault} || head -c 2000000 /dev/zero >{small}/big"
    says = f"{fills} || {{ rm {small}/big; exit 1; }}"
    code = f"import os\nif os.path.exists('{fault}'): open('/dev/full', 'wb', 0).write(b'x')"
    spec = grid(
        built(matrix, f"{says}; {COPY}", id="build"),
        published({"command": says}, id="command"),
        published({"code": code}, id="code"),
        published({"command": f"{fills} 2>/dev/null"}, id="silent"),
    )
    assert_errors(matrix.run(spec, "--only", "[bc]*", "-j", 1), "No space left")
    assert_errors(matrix.run(spec, "--only", "silent"), "No space left")
    fault.unlink()
    mounts.remount(small, "size=10m")
    assert_recovers(matrix, spec)


@pytest.mark.parametrize("size", ["4k", "40k", "100k"])
def test_a_full_disk_under_the_results_is_no_verdict(matrix, mounts, size):
    mounts.tmpfs(matrix.folder / ".matrix", f"size={size}")
    spec = grid(published())
    run = matrix.run(spec)
    assert run.status == 3
    assert any(words in run.stderr for words in ("No space left", "disk is full", "disk I/O error"))
    mounts.remount(matrix.folder / ".matrix", "size=10m")
    assert matrix.run(spec).status == 0


def test_a_read_only_cache(matrix, mounts, cache):
    spec = grid(built(matrix), published())
    mounts.tmpfs(cache, "ro")
    assert_errors(matrix.run(spec), "Read-only file system")
    mounts.remount(cache, "rw")
    assert_recovers(matrix, spec)
    mounts.remount(cache, "ro")
    assert_errors(matrix.run(spec, "--fresh"), "Read-only file system")


@pytest.mark.parametrize("step", ["build", "probe", "import"])
def test_the_cache_is_deleted_during_a_run(matrix, cache, fault, step):
    deletes = f"test ! -e {fault} || rm -rf {cache}"
    rows = {
        "build": built(matrix, f"{deletes}; {COPY}"),
        "probe": published({"command": deletes}, {"command": "python -c 'import ext'", "name": "after"}),
        "import": published(prelude=f"import os; os.system('{deletes}')"),
    }
    assert_errors(matrix.run(grid(rows[step])), "cache was deleted")
    fault.unlink()
    assert_recovers(matrix, grid(rows[step]))


@pytest.mark.parametrize("lost", ["columns/*/env/**/libc10.so", "*/*/env/**/ext/_C.so", "builds/**/_C.so"])
def test_a_cache_that_lost_single_files_blames_no_one_and_mends_itself(matrix, cache, lost):
    spec = grid(built(matrix))
    assert matrix.run(spec).status == 0
    next(cache.glob(lost)).unlink()
    # A cell's own environment is made again at once, from a column and a build that are whole.
    if not lost.startswith("*"):
        shutil.rmtree(next(cache.glob("*/*/env/**/ext/_C.so")).parents[5])
        assert_errors(matrix.run(spec, "--fresh"), "cache was deleted")
    assert matrix.run(spec, "--fresh").status == 0


def test_losing_the_cache_between_runs_costs_only_time(matrix, cache):
    spec = grid(built(matrix), published())
    assert matrix.run(spec).status == 0
    shutil.rmtree(cache)
    assert matrix("report").stdout.count("pass") > 0
    assert_recovers(matrix, spec)


def test_a_process_killed_at_any_depth_is_our_trouble(matrix, tmp_path, fault):
    victim = tmp_path / "victim"
    victim.write_text(f"#!/bin/sh\ntest ! -e {fault} || kill -${{1:-KILL}} $$\n")
    victim.chmod(0o755)
    (tmp_path / "Makefile").write_text(f"all:\n\t@{victim}\n")
    calls = f"import subprocess; subprocess.run('{victim}', check=True)"
    builds = {
        "shell": victim,
        "bash": f"bash -c '{victim} || exit 1'",
        "make": f"make -f {tmp_path}/Makefile",
        "python": f'{sys.executable} -c "{calls}"',
    }
    dies = f"import os\nif os.path.exists('{fault}'): os.kill(os.getpid(), {{}})".format
    spec = grid(
        *(built(matrix, f"{command}; {COPY}", id=f"build-{name}") for name, command in builds.items()),
        published({"command": f"{victim}; exit $?"}, id="command"),
        published({"command": f"{victim} TERM; exit $?"}, id="command-terminated"),
        published({"code": calls}, id="subprocess"),
        published({"code": dies(9)}, id="code"),
        published({"code": dies(15)}, id="code-terminated"),
        published(prelude=dies(9), id="import"),
        published({"code": f"import os\nif os.path.exists('{fault}'): bytearray(1 << 62)"}, id="allocation"),
    )
    assert_errors(matrix.run(spec), "SIGKILL", "SIGTERM", "Killed", "MemoryError")
    fault.unlink()
    assert_recovers(matrix, spec)


@pytest.mark.parametrize("how", ["os.kill(os.getpid(), 9)", "bytearray(1 << 62)"])
def test_a_torch_whose_import_runs_out_of_memory_is_not_broken(matrix, index, fault, how):
    index.publish(Torch(init=f"\nif os.path.exists('{fault}'): {how}\n"))
    assert_errors(matrix.run(grid(published())), "SIGKILL", "MemoryError")
    fault.unlink()
    assert_recovers(matrix, grid(published()))


def test_a_kill_that_only_the_kernel_tells_of(matrix, mounts, tmp_path, fault):
    counter = tmp_path / "vmstat"
    counter.write_text("oom_kill 0\n")
    mounts.mount("--bind", counter, "/proc/vmstat")
    mounts.mount("-t", "tmpfs", "tmpfs", "/sys/fs/cgroup")
    loses_a_child = f"test ! -e {fault} || {{ echo oom_kill $(date +%s%N) >{counter}; exit 1; }}"
    spec = grid(built(matrix, f"{loses_a_child}; {COPY}"), published({"command": loses_a_child}))
    assert_errors(matrix.run(spec, "-j", 1), "memory ran out")
    fault.unlink()
    assert_recovers(matrix, spec)


def test_a_real_failure_is_still_one(matrix):
    spec = grid(built(matrix, "echo Killed it; exit 9", id="build"), published(holds("False"), id="probe"))
    assert matrix.run(spec).by("extension") == {"build": "build-failed", "probe": "fail"}
    assert is_sound(matrix.folder / ".matrix")


def test_a_damaged_database_is_named_and_left_as_it_is(matrix):
    database = matrix.folder / ".matrix/matrix.db"
    database.parent.mkdir()
    database.write_bytes(b"not a database" * 100)
    for run in (matrix.run(grid(published())), matrix("report")):
        assert run.status == 2 and "matrix.db" in run.stderr
    assert database.read_bytes() == b"not a database" * 100
