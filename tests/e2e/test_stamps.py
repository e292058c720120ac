"""A release from shards: stamped wheels, and one index."""

import base64
import csv
import hashlib
import shutil
import subprocess
import zipfile

import pytest
import yaml
from support import ROOT
from support.product import INTERPRETER, UV, make_venv
from support.shapes import COPY, built, finished_tree, grid, passes, published, told
from support.standin import Extension, Torch, holds, recipe
from support.wheels import Wheel, write_files


def shards_merged(matrix, spec):
    """Runs two shards, each with a cache that is gone before they are merged."""
    for part in "12":
        run = matrix.run(spec, "--shard", f"{part}/2", "--state", f"shard-{part}", "--cache", "own-cache")
        assert passes(run), told(run)
        shutil.rmtree(matrix.folder / "own-cache")
    return matrix("merge", "shard-1", "shard-2")


def assert_record_holds(file):
    with zipfile.ZipFile(file) as wheel:
        (record,) = (name for name in wheel.namelist() if name.endswith("/RECORD"))
        assert record == "-".join(file.name.split("-")[:2]) + ".dist-info/RECORD"
        rows = list(csv.reader(wheel.read(record).decode().splitlines()))
        assert sorted(row[0] for row in rows) == sorted(wheel.namelist())
        for name, digest, size in rows:
            content = wheel.read(name)
            own = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
            assert name == record or (digest, int(size)) == (f"sha256={own}", len(content))


def test_two_shards_end_in_one_index_that_serves_each_torch(matrix, index, tmp_path):
    versions = ["1.9.0", "1.10.0"]
    index.publish(*map(Torch, versions))
    write_files(matrix.folder / "tree", Extension(requires=("torch>=1",)).tree())
    stamp = "__import__('importlib.metadata').metadata.version('ext') == '1.0+torch.' + torch.__version__"
    row = {"recipe": recipe(holds(stamp), build={"kind": "wheel", "stamp": True}), "path": "tree"}
    assert shards_merged(matrix, grid(row, torch={"version": versions})).status == 0
    manifest = matrix("export", "--index", "-o", "site", "--json").json
    assert manifest["warnings"] == []
    folder = matrix.folder / "site" / manifest["index"]
    for file in folder.glob("ext/*.whl"):
        assert_record_holds(file)
    subprocess.run([INTERPRETER, "-m", "venv", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    env = {**matrix.env, "PIP_INDEX_URL": index.default, "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    for installer in [python, "-m", "pip", "install"], [UV, "pip", "install", "--python", python]:
        for torch in versions:
            wanted = ["ext", f"torch=={torch}", "--extra-index-url", folder.as_uri()]
            subprocess.run([*installer, *wanted], check=True, env=env)
            code = f"import torch, ext\nassert ext.built_against == torch.__version__ == {torch!r}"
            subprocess.run([python, "-c", code], check=True)


@pytest.mark.real
@pytest.mark.slow("torch-2.7")
def test_two_shards_on_real_torch_end_in_one_index_for_pip_and_uv(real, tmp_path):
    versions = ["2.6.0", "2.7.1"]
    canary = yaml.safe_load((ROOT / "recipes/canary.yaml").read_text())
    canary["source"] = str(ROOT / "recipes/canary")
    canary["build"]["stamp"] = True
    torch = {"version": versions, "toolchain": "cpu"}
    spec = {
        "python": "3.12",
        "toolchains": {"cpu": {"cuda": False}},
        "torch": torch,
        "extensions": {"recipe": canary},
    }
    assert shards_merged(real, spec).status == 0
    site = real.folder / "site" / real("export", "--index", "-o", "site", "--json").json["index"]
    code = "\n".join(probe["code"] for probe in canary["probes"] if probe["name"] in ("tensor", "string"))
    for version in versions:
        python = make_venv(tmp_path / "env", f"torch=={version}", "pip", env=real.env, python="3.12")
        wanted = ["matrix-canary", f"torch=={version}", "--index-url", site.as_uri()]
        for installer in [python, "-m", "pip"], [UV, "pip"]:
            env = {**real.env, "VIRTUAL_ENV": str(tmp_path / "env")}
            subprocess.run([*installer, "install", *wanted], check=True, env=env)
            subprocess.run([python, "-c", code], check=True)
            assert [one.name for one in tmp_path.glob("env/lib/*/*/matrix_canary-*")] == [
                f"matrix_canary-1.0+torch.{version}.dist-info"
            ]
            subprocess.run([UV, "pip", "uninstall", "matrix-canary"], check=True, env=env)
        shutil.rmtree(tmp_path / "env")


def test_a_variants_index_has_only_the_wheel_that_is_stamped_for_it(matrix, index):
    index.publish(Torch(variant="cpu"), Torch(variant="rocm5"))
    files = {**Extension().wheel().files, "ext-1.0+own.data/data/note": ""}
    wheel = Wheel("ext", "1.0+own", files, tag=Extension().tag).save(matrix.folder / "tree")
    row = built(f"test {{torch}} = 1.12.0; cp {wheel.name} {{out}}", holds("True"))
    row["recipe"]["build"]["stamp"] = True
    run = matrix.run(grid(row, torch={"version": "1.12.0", "variants": ["cpu", "rocm5"]}))
    assert passes(run) and len(run.cells) == 4, told(run)
    for one in matrix("export", "--index", "-o", "site", "--json").json["indexes"]:
        version = "1.0+own.torch." + one["torch"].replace("+", ".")
        assert (
            one["wheels"] == [f"ext-{version}-{Extension().tag}.whl"] and f"ext=={version}" in one["install"]
        )
        assert_record_holds(matrix.folder / "site" / one["folder"] / "ext" / one["wheels"][0])


def test_an_export_that_lacks_a_shard_says_so_and_names_no_local_path(matrix, stocked, index):
    index.publish(Torch("1.13.0"))
    finished_tree(matrix.folder / "tree")
    spec = grid(built(COPY, holds("True")), torch={"version": ["1.12.0", "1.13.0"]})
    assert passes(matrix.run(spec, "--shard", "1/2", "--state", "shard-1"))
    assert matrix("merge", "shard-1").status == 3
    manifest = matrix("export", "-o", "dist", "--json").json
    assert "no verdict" in manifest["left_out"][0]["reason"] and "not complete" in manifest["warnings"][0]
    assert str(matrix.folder) not in (matrix.folder / "dist/manifest.json").read_text()


def test_a_stamp_needs_a_wheel(matrix, stocked):
    finished_tree(matrix.folder / "tree")
    row = built(COPY)
    row["recipe"]["build"]["stamp"] = True
    cell = matrix.run(grid(row)).cell()
    assert cell["state"] == "build-failed" and "no wheel" in cell["detail"]


def test_shards_carry_plain_files_and_export_fetches_what_is_published(matrix, stocked, index):
    index.publish(Torch("1.12.1"))
    finished_tree(matrix.folder / "tree")
    spec = grid(built(COPY, holds("True")), published(holds("True")), torch={"version": ["1.12.0", "1.12.1"]})
    assert shards_merged(matrix, spec).status == 0
    assert len(matrix("export", "-o", "dist", "--json").json["builds"]) == 3
    for file in matrix.folder.glob("shard-*/builds/*/files/ext/__init__.py"):
        file.write_text("changed")
    merged = matrix("merge", "shard-1", "shard-2", "--cache", "another")
    assert "no longer the build" in merged.stderr
    assert matrix("export", "-o", "changed", "--cache", "another").status == 3
