"""Rows from source packages, rows that depend on others, and one build for several Pythons."""

import io
import tarfile
import zipfile

import pytest
from support.gpus import cuda_torch
from support.product import make_venv
from support.shapes import COPY, built, finished_tree, grid, passes, told
from support.standin import Extension, Torch, holds, recipe, source
from support.wheels import as_bytes, pure, write_files

TWO = {"version": ["1.12.0", "1.13.0"]}


def sdist(extension):
    return tar_of(extension.tree(), f"{extension.name}-{extension.version}/")


def tar_of(files, top):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(top + name)
            member.mode = 0o755
            member.size = len(as_bytes(text))
            archive.addfile(member, io.BytesIO(as_bytes(text)))
    return buffer.getvalue()


def test_source_packages_from_the_index_and_from_files(matrix, index):
    index.publish(Torch(), Extension(mark=9))
    index.publish_source("ext", "1.0", sdist(Extension(mark=1)))
    write_files(
        matrix.folder, {"ext-2.0.tar.gz": sdist(Extension(version="2.0", mark=1)), "ext-3.0.tar.gz": "cut"}
    )
    spec = grid(
        {"recipe": recipe(holds("ext.mark == 1")), "sdists": ["1.0", "ext-2.0.tar.gz", "ext-3.0.tar.gz", "4"]}
    )
    run = matrix.run(spec)
    states = {"1.0": "pass", "2.0": "pass", "3.0": "error", "4": "unavailable"}
    assert run.by("extension") == {f"ext@{version}~1.12.0": state for version, state in states.items()}
    assert "ext-3.0.tar.gz cannot be unpacked" in run.cell("ext@3.0~1.12.0")["detail"]
    index.withdraw("/simple/ext/*")
    assert matrix.run(spec, "--lock", "1").cell("ext@1.0~1.12.0")["cached"]


def test_source_packages_of_one_version_from_two_places_are_kept_apart(matrix, stocked):
    rows = []
    for name, mark in ("upstream", 1), ("fork", 2):
        archive = tar_of(Extension(mark=mark).wheel().files, "ext-1.0/")
        links = write_files(matrix.folder / name, {"ext-1.0.tar.gz": archive})
        one = recipe(holds("ext.mark == 1"), build={"kind": "command", "command": COPY})
        rows.append({"recipe": one, "sdists": "1.0", "id": name, "find-links": links})
    assert matrix.run(grid(*rows)).by("extension") == {"upstream": "pass", "fork": "fail"}


def test_a_source_package_is_unpacked_as_pip_does(matrix, stocked):
    files = {**Extension().wheel().files, "configure": "#!/bin/sh\n"}
    tars = {f"ext-{number}.tar.gz": tar_of(files, top) for number, top in enumerate(["./ext-1/", "./", ""])}
    with zipfile.ZipFile(write_files(matrix.folder, tars) / "ext-3.zip", "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(f"ext-3/{name}")
            member.external_attr = (0o100755 if name == "configure" else 0o100644) << 16
            archive.writestr(member, content)
    build = {"kind": "command", "command": f"./configure\n{COPY}"}
    run = matrix.run(grid({"recipe": recipe(build=build), "sdists": [*tars, "ext-3.zip"]}))
    assert passes(run) and len(run.cells) == 4, told(run)


def dependent(matrix, base_build="sh build.sh base {out}"):
    write_files(matrix.folder / "base", Extension("base").tree())
    write_files(matrix.folder / "tree", Extension().tree())
    same = {"name": "same", "code": "import torch, base\nassert base.built_against == torch.__version__"}
    build = {"kind": "command", "command": "python -c 'import base' && sh build.sh ext {out}"}
    return grid(
        {"recipe": recipe(same, build=build), "path": "tree", "depends-on": "lower"},
        {
            "recipe": recipe(name="base", build={"kind": "command", "command": base_build}),
            "path": "base",
            "id": "lower",
        },
        torch=TWO,
    )


def test_a_row_gets_the_build_of_its_dependency_for_the_same_torch(matrix, index):
    index.publish(Torch(), Torch("1.13.0"))
    spec = dependent(matrix)
    assert matrix.plan(spec).status == 0
    run = matrix.run(spec, "--only", "ext@*")
    assert passes(run), told(run)
    assert run.tasks("built") == ["ext@tree~1.12.0", "ext@tree~1.13.0", "lower~1.12.0", "lower~1.13.0"]
    write_files(matrix.folder / "base", Extension("base", mark=1).cpp())
    assert matrix.run(spec, "--only", "ext@tree~1.12.0").tasks("built") == ["ext@tree~1.12.0", "lower~1.12.0"]


def test_a_dependency_that_does_not_build_is_no_fault_of_the_row(matrix, index):
    index.publish(Torch(), Torch("1.13.0"))
    cell = matrix.run(dependent(matrix, "false"), "--only", "ext@tree~1.12.0").cell()
    assert (cell["state"], cell["detail"]) == (
        "unavailable",
        "it depends on lower~1.12.0, which does not build",
    )


def test_a_published_dependency_is_taken_from_its_row_and_not_from_the_index(matrix, index):
    index.publish(Torch(), pure("helper"), Extension(requires=("base",)), Extension("base", "2.0"))
    index.publish(Extension("base", mark=1, requires=("helper",)))
    code = {"name": "code", "code": "import base, helper\nassert base.mark == 1"}
    rows = [
        {"recipe": recipe(code), "releases": "1.0", "depends-on": "base"},
        {"recipe": recipe(name="base"), "releases": "1.0"},
    ]
    assert passes(matrix.run(grid(*rows)))
    for change, said in (
        ({"depends-on": "ext"}, "circle"),
        ({"depends-on": "etx"}, "'ext'"),
        ({"releases": ["1.0", "2.0"]}, "fits both base==1.0 and base==2.0"),
    ):
        outcome = matrix.plan(grid(rows[0], {**rows[1], **change}))
        assert outcome.status == 2 and said in outcome.stderr and "matrix.yaml:" in outcome.stderr


@pytest.mark.parametrize("kind", ["wheel", "cmake"])
def test_a_project_without_device_code_needs_no_nvcc(matrix, index, tmp_path, kind):
    demanding = "find_package(Caffe2 REQUIRED)\n"
    files = {
        "torch/share/cmake/Torch/TorchConfig.cmake": demanding,
        "torch/lib/libtorch.so": Torch().libraries()["libc10.so"],
    }
    index.publish(cuda_torch("1.12.0", "11.3", "sm_80", files=files))
    tree = Extension().tree()
    tree["setup.py"] = "import shutil\nassert not shutil.which('nvcc')\n" + tree["setup.py"]
    write_files(matrix.folder / "tree", tree)
    tools = write_files(tmp_path / "bin", {"nvcc": "#!/bin/sh\necho 'release 13.0, V13.0.88'"})
    (tools / "nvcc").chmod(0o755)
    probes = {"probes": [{"name": "load", "load": "*.so"}]} if kind == "cmake" else {}
    row = {"recipe": {**recipe(build={"kind": kind}), **probes}, "path": "tree"}
    run = matrix.run(grid(row), env={"PATH": f"{tools}:{matrix.env['PATH']}"})
    assert passes(run), told(run)


def test_a_build_without_cuda_finds_no_toolkit(matrix, index, tmp_path):
    """torch falls back on a standard folder, whatever PATH and the variables say."""
    search = f"import os\nCUDA_HOME = os.environ.get('CUDA_HOME') or '{tmp_path}'\n"
    files = {"torch/utils/__init__.py": source("torch/utils.py"), "torch/utils/cpp_extension.py": search}
    index.publish(cuda_torch("1.12.0", "11.3", "sm_80", files=files))
    asks = "from torch.utils.cpp_extension import CUDA_HOME\nassert CUDA_HOME is None\n"
    finished_tree(matrix.folder / "tree", {"asks.py": asks})
    row = built(f'test -z "$CUDA_HOME"; python asks.py; {COPY}', toolchain="cpu")
    run = matrix.run(grid(row, toolchains={"cpu": {"cuda": False}}), env={"CUDA_HOME": tmp_path})
    assert passes(run), told(run)


def test_a_torch_that_uv_has_is_not_fetched_again(matrix, index, stocked, tmp_path):
    python = make_venv(tmp_path / "venv", "torch", env=matrix.env)
    assert passes(matrix.run(grid({"recipe": recipe(), "releases": "1.0"})))
    assert [name for name in index.downloads() if name.startswith("torch")] == [Torch().wheel().filename]
    (own,) = python.parents[1].glob("lib/*/*/torch/lib/libc10.so")
    found = list((tmp_path / "cache").rglob(own.name))
    assert found and not any(own.samefile(path) for path in found)


@pytest.mark.parametrize("named", [False, True], ids=["default-cache", "named-cache"])
def test_an_edit_in_the_users_environment_does_not_reach_the_column(matrix, index, tmp_path, named):
    """uv links the environment's files to its cache, so the edit changes the cache too."""
    index.publish(Torch(), pure("helper"), Extension(requires=("helper",)))
    if named:
        matrix.env["UV_CACHE_DIR"] = str(tmp_path / "uv-cache")
    make_venv(tmp_path / "mine", "torch", "helper", env={**matrix.env, "UV_LINK_MODE": "hardlink"})
    (site,) = (tmp_path / "mine").glob("lib/*/site-packages")
    for name in ("torch/__init__.py", "helper.py"):
        with (site / name).open("a") as file:
            file.write("\npatched = True\n")
    probe = holds("not any(hasattr(one, 'patched') for one in (torch, __import__('helper')))")
    run = matrix.run(grid({"recipe": recipe(probe), "releases": "1.0"}))
    assert passes(run), told(run)


def test_a_wheel_that_is_replaced_during_the_run_gives_no_verdict(matrix, stocked):
    """The build of the first row replaces the wheel of the second, which has been hashed by then."""
    wheel = Extension("base").wheel().save(matrix.folder / "wheels")
    other = Extension("base", mark=1).wheel().save(matrix.folder / "other")
    finished_tree(matrix.folder / "tree")
    upper = built(f"cp {other} {wheel}; {COPY}", **{"depends-on": "base"})
    run = matrix.run(grid(upper, {"recipe": recipe(name="base"), "wheels": wheel}), "--only", "ext*")
    assert run.cell()["state"] == "error", told(run)
