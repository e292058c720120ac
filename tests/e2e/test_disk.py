"""A run fits its disk, a known verdict installs nothing, and `plan` says what both cost."""

import os
import random
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest
from support.shapes import COPY, built, finished_tree, grid, night, passes, published, told
from support.standin import Extension, Torch, holds
from support.wheels import Wheel

MB = 1_000_000
VERSIONS = ["1.12.0", "1.12.1", "1.12.2"]


def ballast(seed, size):
    """Bytes that pack to half of their size."""
    return random.Random(seed).randbytes(size // 2).hex()


def large_torches(index):
    """Three torches of 20 MB each, of which the first and the last share 10 MB."""
    libraries = [Wheel("nvidia-cublas", v, {"nvidia/libcublas.bin": ballast(v, 10 * MB)}) for v in ("1", "2")]
    index.publish(Extension(), *libraries)
    for version, library in zip(VERSIONS, "121"):
        files = {"torch/lib/ballast.bin": ballast(version, 10 * MB)}
        index.publish(Torch(version, requires=[f"nvidia-cublas=={library}"], files=files))
    return grid(published(holds("True")), torch={"version": VERSIONS})


def used(folder):
    words = subprocess.run(["du", "-sB1", folder], capture_output=True, text=True).stdout.split()
    return int(words[0]) if words else 0


@contextmanager
def watching(folder):
    """Gives a list that gains the folder's size, again and again."""
    sizes, done = [], threading.Event()

    def watch():
        while not done.wait(0.1):
            # One walk counts a file twice if it moves meanwhile, or counts it and its successor.
            sizes.append(min(used(folder), used(folder)))

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield sizes
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize("mounts_allowed", [True, False], ids=["mounts", "no-mounts"])
def test_a_short_disk_holds_one_torch_at_a_time_as_planned(matrix, index, tmp_path, mounts_allowed):
    spec = large_torches(index)
    matrix.env["MATRIX_NO_MOUNT"] = "" if mounts_allowed else "1"
    plan = matrix.plan(spec, "--disk", "27MB").json["disk"]
    assert plan["short"] and not index.downloads()
    with watching(tmp_path / "cache") as sizes:
        run = matrix.run(spec, "--disk", "27MB")
    assert passes(run) and len(run.cells) == 3, told(run)
    assert 0.9 * plan["peak"] < max(sizes) < min(1.1 * plan["peak"], 27 * MB)
    assert used(tmp_path / "cache") < 5 * MB
    # The two torches that share a wheel ran one after the other.
    sizes = {wheel.filename: len(wheel.content) for wheel in index.wheels.values()}
    assert len(index.downloads()) == len(set(index.downloads()))
    assert plan["download"] == sum(sizes[name] for name in index.downloads())


def test_with_room_all_stays_and_a_shared_wheel_counts_once(matrix, index, tmp_path):
    spec = large_torches(index)
    plan = matrix.plan(spec).json["disk"]
    assert passes(matrix.run(spec)) and not plan["short"]
    assert 50 * MB < plan["peak"] == pytest.approx(used(tmp_path / "cache"), rel=0.1)
    assert matrix.plan(spec, "--fresh").json["disk"]["download"] == 0


def test_columns_that_are_installed_at_once_fetch_and_store_a_shared_wheel_once(matrix, index, tmp_path):
    library = Wheel("nvidia-cublas", "1", {"nvidia/libcublas.bin": ballast(1, MB)}, tag=Torch().tag)
    index.publish(Extension(), library, *(Torch(version, requires=["nvidia-cublas"]) for version in VERSIONS))

    def as_a_slow_mirror_that_allows_no_caching(request):
        response = index.serve(request)
        if request.path.endswith(library.filename):
            response.headers.pop("ETag")
            time.sleep(0.3)
        return response

    index.before = as_a_slow_mirror_that_allows_no_caching
    assert passes(matrix.run(grid(published(holds("True")), torch={"version": VERSIONS})))
    copies = list(tmp_path.glob("cache/columns/*/env/lib/*/*/nvidia/libcublas.bin"))
    assert (len(copies), len({copy.stat().st_ino for copy in copies})) == (3, 1)
    assert index.downloads().count(library.filename) == 1


def test_what_cannot_fit_is_refused_before_any_download(matrix, index):
    spec = large_torches(index)
    run = matrix.run(spec, "--disk", "15MB")
    assert run.status == 3 and {cell["state"] for cell in run.cells} == {"error"}
    assert all("needs 2" in cell["detail"] and "--disk allows 15" in cell["detail"] for cell in run.cells)
    assert not [name for name in index.downloads() if not name.startswith("ext-")]
    assert matrix.run(spec, "--disk", "much").status == 2
    finished_tree(matrix.folder / "tree")
    planned = matrix("plan", matrix.write({**spec, "extensions": [built(COPY)]}), "--disk", "15MB").stdout
    assert "3 error" in planned and "\nbuild " not in planned


def test_a_small_disk_is_noticed_and_earlier_environments_make_room(matrix, index, mounts, tmp_path):
    spec = large_torches(index)
    mounts.tmpfs(tmp_path / "cache", "size=36m")
    assert passes(matrix.run(spec, "--only", "1.12.1"))
    run = matrix.run(spec)
    assert passes(run) and run.tasks("installed") == ["1.12.0", "1.12.2"], told(run)


@pytest.mark.slow("stand-in")
def test_builds_that_run_on_every_torch_fit_a_short_disk(matrix, index):
    spec = large_torches(index)
    finished_tree(matrix.folder / "tree")
    spec["extensions"] = [built(COPY, holds("True"), **{"build-with": "*"})]
    run = matrix.run(spec, "--disk", "27MB")
    assert passes(run) and len(run.cells) == 9 and len(run.tasks("built")) == 3, told(run)


@pytest.mark.parametrize(
    "write",
    ["open(path, 'r+b').write(b'x')", "os.chmod(path, 0o600)", "os.truncate(path, 1)"],
    ids=["write", "chmod", "truncate"],
)
def test_without_mounts_a_write_to_a_large_file_stays_in_its_cell(matrix, index, write):
    index.publish(Torch(files={"torch/ballast.bin": "ab" * MB}), Extension())
    matrix.env["MATRIX_NO_MOUNT"] = "1"
    opening = "import os, torch\npath = torch.__path__[0] + '/ballast.bin'\n"
    check = f"assert open(path).read() == 'ab' * {MB} and os.stat(path).st_mode & 0o044\n"
    for code in (check + write, check):
        run = matrix.run(grid(published({"name": "ballast", "code": opening + code})))
        assert passes(run), told(run)


def test_without_mounts_a_row_that_overwrites_a_large_file_leaves_the_columns(matrix, index):
    library = Wheel("library", "1", {"shared/ballast.bin": "ab" * MB})
    index.publish(Torch(requires=["library"]), library, Extension())
    index.publish(Extension(version="2.0", files={"shared/ballast.bin": "other"}))
    matrix.env["MATRIX_NO_MOUNT"] = "1"
    for release, start in ("2.0", "other"), ("1.0", "ababa"):
        probe = holds(f"open(torch.__path__[0] + '/../shared/ballast.bin').read(5) == {start!r}")
        run = matrix.run(grid(published(probe, releases=release)))
        assert passes(run), told(run)


def restored(tmp_path):
    """A new cache with only the builds and the verdicts of the first."""
    for kind in ("builds", "verdicts"):
        if (tmp_path / "cache" / kind).exists():
            shutil.copytree(tmp_path / "cache" / kind, tmp_path / "restored" / kind)
    return {"MATRIX_CACHE": tmp_path / "restored"}


def test_known_verdicts_install_nothing_and_a_new_cell_only_its_torch(matrix, index, tmp_path):
    tonight = night(0)
    index.publish(Torch(), Torch("1.13.0"), tonight, Extension(), Wheel("helper", "1", {"helper.py": ""}))
    finished_tree(matrix.folder / "tree")
    rows = published(holds("True"), requires=["helper"]), built(COPY, holds("True"))
    spec = grid(*rows, torch=[{"version": ["1.12.0", "1.13.0"]}, {"nightly": {"last": 1}, "variants": "cpu"}])
    first = matrix.run(spec)
    assert {cell["state"] for cell in first.cells} == {"pass", "fail"}
    env = restored(tmp_path)
    index.requests.clear()
    assert matrix.plan(spec, env=env).json["disk"]["download"] == len(Extension().wheel().content)
    second = matrix.run(spec, env=env)
    assert all(cell["cached"] for cell in second.cells), told(second)
    assert [cell["cause"] for cell in second.cells] == [cell["cause"] for cell in first.cells]
    assert second.by("id") == first.by("id") and second.columns == first.columns
    assert not [name for name in index.downloads() if name.startswith("torch")]
    assert matrix("export", "-o", "dist", env=env).status == 0
    third = matrix.run(spec, "--fresh", "--only", "*/1.12.0/*", env=env)
    assert passes(third) and third.tasks("installed") == ["1.12.0"], told(third)


def test_a_verdict_is_not_recalled_once_a_file_that_it_read_has_changed(matrix, stocked, tmp_path):
    (tmp_path / "data").write_text("good")
    spec = grid(published(holds(f"open({str(tmp_path / 'data')!r}).read() == 'good'")))
    assert passes(matrix.run(spec))
    (tmp_path / "data").write_text("bad")
    assert matrix.run(spec, env=restored(tmp_path)).cell()["state"] == "fail"


def test_the_two_nightlies_of_a_break_are_kept_first(matrix, index, tmp_path):
    index.publish(Extension())
    spec = grid(published(holds("not torch.broken")), torch={"nightly": {"last": 1}, "variants": "cpu"})
    nights = []
    for ago, broken in (3, False), (2, False), (1, True), (0, True):
        nights.append(night(ago, init=f"broken = {broken}", files={"torch/ballast": os.urandom(MB)}))
        index.publish(nights[-1])
        assert matrix.run(spec).status == int(broken)
    for budget, kept in ("3.5MB", nights[1:]), ("2.5MB", nights[1:3]):
        assert matrix("cache", "--prune", "0", "--nightlies", budget).status == 0
        left = sorted(file.name for file in tmp_path.glob("cache/wheels/*/torch-*.whl"))
        assert left == [one.wheel().filename for one in kept]
