"""The state folder over time: its size, dropping old runs, and folders that an older matrix wrote."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest
from support.shapes import grid, night, published
from support.standin import Extension, Torch

LOUD = {"name": "loud", "code": "for n in range(2000): print('line', n, 'of the output')\nassert False"}
NIGHTLY = grid(published(), torch={"nightly": {"last": 1}, "variants": "cpu"})


def disk_use(folder):
    """As du counts: blocks, and each file once."""
    return sum({(one := path.lstat()).st_ino: one.st_blocks * 512 for path in folder.rglob("*")}.values())


def kept(matrix, count):
    return [run["id"] for run in matrix("runs", "--keep", count, "--json").json["runs"]]


def test_an_unchanged_run_stores_nothing_again_and_outlives_the_first(matrix, stocked):
    state = matrix.folder / ".matrix"
    spec = grid(published(LOUD))
    matrix.run(spec)
    first = matrix("show", "ext*", "--json").json["evidence"]
    assert len(first["output"]) >= 8_000
    matrix.run(spec)
    two = disk_use(state)
    for _ in range(8):
        assert matrix.run(spec).cell()["cached"]
    assert disk_use(state) - two < 8 * 8_000
    assert (state / "locks/10.json").samefile(state / "locks/1.json")

    assert len(kept(matrix, 5000)) == 10
    assert kept(matrix, 1) == [10]
    assert disk_use(state) <= two
    assert [path.name for path in [*state.glob("logs/*"), *state.glob("locks/*")]] == ["10", "10.json"]
    shown = matrix("show", "ext*", "--json").json
    assert shown["evidence"] == first and "line 1999" in Path(shown["log"]).read_text()
    assert matrix.run(spec, "--lock", ".matrix/locks/10.json").cell()["cached"]


def test_dropped_runs_give_their_room_back(matrix, index):
    index.publish(Torch(), *(Extension(version=f"1.{minor}") for minor in range(4)))
    sizes = []
    for minor in range(4):
        matrix.run(grid(published(LOUD, releases=f"1.{minor}", id="ext")))
        sizes.append(disk_use(matrix.folder / ".matrix"))
    assert kept(matrix, 1) == [4]
    assert disk_use(matrix.folder / ".matrix") < sizes[1]


def test_runs_that_a_baseline_needs_are_kept(matrix, index):
    other = {**NIGHTLY, "name": "other"}
    index.publish(night(3), Extension())
    for spec in (other, other, NIGHTLY, NIGHTLY):
        matrix.run(spec)
    index.publish(night(2))
    index.fail("*.whl", 403)
    for _ in range(2):
        assert matrix.run(NIGHTLY).status == 3
    assert kept(matrix, 1) == [6, 4, 2]

    index.faults.clear()
    index.publish(night(1, cxx11_abi=True))
    assert matrix.run(NIGHTLY, "--baseline").cell()["change"] == "regressed"
    matrix.run(NIGHTLY, "--baseline", "4")
    assert kept(matrix, 0) == [8, 4, 2]
    matrix.run(NIGHTLY)
    assert kept(matrix, 1) == [9, 2]


def test_there_is_nothing_to_drop_where_nothing_ran(matrix):
    assert matrix("runs", "--keep", "1").status == 2
    assert list(matrix.folder.iterdir()) == []


def make_version_1(state):
    """Rewrites a state folder's database with the tables of matrix 0.1.0."""
    (state / "matrix.db").rename(state / "new.db")
    with contextlib.closing(sqlite3.connect(state / "matrix.db")) as old:
        old.execute("ATTACH ? AS new", [str(state / "new.db")])
        old.executescript("""
            PRAGMA main.journal_mode = WAL;
            CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, name, started, scope, info, lock);
            INSERT INTO runs
              SELECT id, name, started, scope, info, text FROM new.runs JOIN new.texts ON digest = lock;
            CREATE TABLE cells AS SELECT * FROM new.cells;
            PRAGMA main.user_version = 1;
        """)
    (state / "new.db").unlink()


@pytest.mark.parametrize("version, writable", [(1, True), (1, False), (2, False)])
def test_old_and_read_only_folders_serve_as_shards_and_baselines(matrix, index, request, version, writable):
    index.publish(Torch("1.12.0"), Torch("1.13.0"), Extension())
    spec = grid(published(), torch={"version": ">=1.12"})
    whole = matrix.run(spec, "--state", "given/whole")
    for shard in (1, 2):
        matrix.run(spec, "--shard", f"{shard}/2", "--state", f"given/{shard}")
    evidence = matrix("show", "*/1.13.0/*", "--json", "--state", "given/2").json["evidence"]
    given = matrix.folder / "given"
    if version == 1:
        for state in given.iterdir():
            make_version_1(state)
    before = {path: path.read_bytes() for path in given.rglob("matrix.db*")}
    if not writable:
        request.getfixturevalue("mounts").mount("--bind", "-o", "ro", given, given)

    merged = matrix("merge", "given/1", "given/2", "--baseline", "given/whole", "--json")
    assert (whole.status, merged.status, merged.states) == (1, 0, whole.states)
    assert matrix("show", "*/1.13.0/*", "--json").json["evidence"] == evidence
    assert {path: path.read_bytes() for path in given.rglob("matrix.db*")} == before

    shutil.copytree(given / "whole", matrix.folder / "own")
    assert matrix.run(spec, "--state", "own", "--baseline", "--lock", "1").status == 0
