"""Taking away the bytes that were tested, and the fewest of them."""

import hashlib
import subprocess

import pytest
from support import ROOT
from support.git import Repository
from support.product import make_venv
from support.shapes import COPY, built, passes
from support.standin import GCC7, Extension, Torch, recipe
from support.wheels import write_files

TORCHES = [Torch(variant="cpu"), Torch(variant="cu102", pybind_abi=GCC7), Torch(variant="cu113")]


def grid(matrix, index, variants, kind="wheel"):
    index.publish(*TORCHES, Torch("1.13.0", "cpu"))
    write_files(matrix.folder / "tree", Extension().tree())
    inline = recipe(build={"kind": kind}) if kind == "wheel" else recipe()
    return {
        "torch": [{"version": "1.12.0", "variants": variants}],
        "extensions": {"recipe": inline, "path": "tree", "build-with": "1.12.*"},
    }


def check_sums(folder):
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=folder, check=True)


def test_an_exported_wheel_has_the_probed_hash_and_works_by_hand(matrix, index, tmp_path):
    run = matrix.run(grid(matrix, index, ["cpu", "cu102"]))
    builds = {one["row"]: one for one in matrix("export", "-o", "dist", "--json").json["builds"]}
    check_sums(matrix.folder / "dist")
    build = builds["ext@tree~1.12.0+cu102"]
    assert (len(builds), build["passed"], build["failed"]) == (2, ["1.12.0+cu102"], ["1.12.0+cpu"])
    wheel = matrix.folder / "dist" / build["files"][0]["path"]
    assert hashlib.sha256(wheel.read_bytes()).hexdigest() == run.cell(build["row"], "1.12.0+cu102")["binary"]
    python = make_venv(tmp_path / "env", TORCHES[1].wheel().save(tmp_path), wheel, env=matrix.env)
    subprocess.run([python, "-c", "import ext, torch; assert torch.ops.ext.twice(2) == 4"], check=True)

    assert matrix("export", "-o", "dist").status == 2
    assert matrix("export", "-o", "none", "--passed-everywhere").status == 1
    assert not (matrix.folder / "none").exists()


def test_bytes_that_are_gone_are_not_built_anew(matrix, index):
    matrix.run(grid(matrix, index, "cpu", "command"))
    assert matrix("export", "-o", "files", "--passed-everywhere").status == 0
    check_sums(matrix.folder / "files")
    matrix("cache", "--prune", "0")
    assert matrix("export", "-o", "dist").status == 3
    assert not (matrix.folder / "dist").exists()


def test_the_report_names_the_fewest_builds_and_what_none_covers(matrix, index):
    spec = grid(matrix, index, ["cpu", "cu102", "cu113"], "command")
    spec["torch"].append({"version": "1.13.0", "variants": "cpu"})
    (cover,) = matrix.run(spec).json["covers"]
    assert [build["columns"] for build in cover["builds"]] == [
        ["1.12.0+cpu", "1.12.0+cu113"],
        ["1.12.0+cu102"],
    ]
    assert cover["uncovered"] == ["1.13.0+cpu"]
    for form in ("text", "markdown", "html"):
        text = matrix("report", "--format", form).stdout
        assert "2 builds cover 3 of 4 columns" in text and "none passes" in text


@pytest.mark.slow("torch-1.12")
@pytest.mark.real
def test_a_real_wheel_is_repaired_tested_exported_and_installed(real, tmp_path):
    build = {
        "requires": ["setuptools", "wheel", "auditwheel", "patchelf"],
        "repair": "auditwheel repair --exclude 'libtorch*' --exclude 'libc10*' -w {out} {wheel}",
    }
    inline = {"name": "canary", "package": "matrix-canary", "build": build, "probes": {"import": "canary"}}
    spec = {
        "python": "3.10",
        "torch": {"version": "1.12.0", "requires": "numpy<2"},
        "extensions": {"recipe": inline, "path": ROOT / "recipes/canary"},
    }
    cell = real.run(spec).cell()
    assert real("export", "-o", "dist", "--passed-everywhere").status == 0
    (wheel,) = real.folder.glob("dist/**/*manylinux*.whl")
    assert hashlib.sha256(wheel.read_bytes()).hexdigest() == cell["binary"]
    base = real("shell", cell["id"], "--", "sh", "-c", 'readlink -f "$(command -v python)"').stdout.strip()
    python = make_venv(tmp_path / "env", "torch==1.12.0", "numpy<2", wheel, python=base)
    subprocess.run([python, "-c", "import canary; assert canary.device_index('cuda:3') == 3"], check=True)


def test_a_source_file_that_git_lacks_is_an_uncommitted_change(matrix, stocked):
    repository = Repository(matrix.folder / "tree")
    repository.commit({**Extension().wheel().files, ".gitignore": "ignored.py"})
    for name, is_uncommitted in ("ignored.py", False), ("extra.py", True):
        write_files(repository.path / "ext", {name: ""})
        assert passes(matrix.run({"torch": {"version": "1.12.0"}, "extensions": built(COPY)}))
        manifest = matrix("export", "-o", name, "--json").json
        assert manifest["builds"][0]["origin"]["uncommitted"] == bool(manifest["warnings"]) == is_uncommitted
