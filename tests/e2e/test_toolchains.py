"""Release builds: conda compilers, wrappers, CUDA and repair."""

import hashlib
import json
import re
import shutil
import subprocess
import tarfile
import zipfile

import pytest
from support.faults import survivors
from support.standin import Extension, Torch, holds, recipe
from support.wheels import Wheel, write_files

CPU, CU130 = Torch(variant="cpu"), Torch(variant="cu130")
BUILD = "sh build.sh ext {out}"
needs_conda = pytest.mark.skipif(not shutil.which("micromamba"), reason="NOT RUN: it needs micromamba")


def host_nvcc():
    program = shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")
    return (
        program if program and "release 13." in subprocess.check_output([program, "-V"], text=True) else None
    )


@pytest.fixture
def tree(matrix, index):
    index.publish(CPU, CU130)
    return write_files(matrix.folder / "tree", Extension().tree())


def grid(build, *probes, variants="cpu", **toolchain):
    return {
        "torch": {"version": "1.12.0", "variants": variants, "toolchain": "own"},
        "toolchains": {"own": toolchain},
        "extensions": {"recipe": recipe(*probes, build=build), "path": "tree", "build-with": "self"},
    }


def nvcc_of(folder, version):
    """A toolkit whose nvcc can say its version, and no more."""
    script = f"#!/bin/sh\necho 'Cuda compilation tools, release {version}, V{version}.88'\n"
    (write_files(folder, {"bin/nvcc": script}) / "bin/nvcc").chmod(0o755)
    return {"CUDA_HOME": folder}


@pytest.fixture
def bubblewrap():
    """A wrapper that shows the system, and of all else only what a build asks for."""
    words = [
        "bwrap",
        "--ro-bind",
        "/usr",
        "/usr",
        "--ro-bind",
        "/etc",
        "/etc",
        "--dev",
        "/dev",
        "--dir",
        "/inside",
    ]
    for name in ("bin", "lib", "lib64"):
        words += ["--symlink", f"usr/{name}", f"/{name}"]
    words += ["--tmpfs", "/tmp", "--clearenv", "--new-session", "--setenv", "PATH", "/usr/bin"]
    if subprocess.run([*words, "true"]).returncode != 0:
        pytest.skip("NOT RUN: this machine does not let bubblewrap make a namespace")
    return [*words, ["--bind", "{path}", "{path}"]]


def test_a_build_runs_inside_its_wrapper(matrix, tree, bubblewrap):
    build = {"command": f"test -d /inside; test ! -e {tree}; {BUILD}"}
    run = matrix.run(grid(build, holds("ext.mark == 4"), wrapper=bubblewrap, cxxflags="-DMARK=4"))
    assert run.cell()["state"] == "pass"
    assert matrix.run(grid(build)).cell()["state"] == "build-failed"


def test_a_timeout_ends_what_runs_inside_the_wrapper(matrix, tree, bubblewrap, tmp_path):
    build = {"command": "trap '' TERM; echo under way; setsid sleep 600 & sleep 600", "timeout": 3}
    cell = matrix.run(grid(build, wrapper=bubblewrap)).cell()
    assert cell["state"] == "build-failed" and "did not end" in cell["detail"]
    assert "under way" in (matrix.folder / cell["log"]).read_text()
    assert survivors(tmp_path) == []


@pytest.mark.parametrize("wrapper", [["no-such-wrapper"], ["false"], ["true"]])
def test_a_wrapper_that_does_not_work_is_not_the_extensions_fault(matrix, tree, wrapper):
    cell = matrix.run(grid({"command": BUILD}, wrapper=wrapper)).cell()
    assert cell["state"] == "unavailable" and wrapper[0] in cell["detail"]


def test_a_missing_or_mismatched_nvcc_says_which_is_needed(matrix, tree, tmp_path):
    build = {"command": BUILD, "variants": {"cuda": {"device-code": "_C.so"}}}
    for env, found in [
        ({"CUDA_HOME": tmp_path}, "there is none"),
        (nvcc_of(tmp_path / "old", "11.8"), "11.8"),
    ]:
        run = matrix.run(grid(build, variants=["cpu", "cu130"], env=env))
        assert run.by("torch") == {CPU.name: "pass", CU130.name: "unavailable"}
        assert all(part in run.cell(column=CU130.name)["detail"] for part in ("needs nvcc 13.0", found))
        assert "toolchains: {cuda: {conda: [gxx=13, cuda-toolkit=13.0]}}" in run.stderr
        assert CU130.name not in run.tasks("installed")
    assert matrix.run(grid(build, variants="cu130", cuda=False)).status == 0


@pytest.mark.parametrize(
    "promise, complaint",
    [({"device-code": "_C.so"}, "no device code"), ({"produces": "_cuda.so"}, "no _cuda.so")],
)
def test_a_build_that_silently_leaves_cuda_out_has_failed(matrix, tree, tmp_path, promise, complaint):
    build = {"command": BUILD, "variants": {"cuda": promise}}
    run = matrix.run(grid(build, variants=["cpu", "cu130"], env=nvcc_of(tmp_path / "cuda", "13.0")))
    assert run.by("torch") == {CPU.name: "pass", CU130.name: "build-failed"}
    assert complaint in run.cell(column=CU130.name)["detail"]


def test_another_nvcc_builds_again_and_is_reported(matrix, tree, tmp_path):
    for version in ("13.0", "13.1"):
        run = matrix.run(grid({"command": BUILD}, variants="cu130", env=nvcc_of(tmp_path / "cuda", version)))
        assert (len(run.tasks("built")), [row["nvcc"] for row in run.rows.values()]) == (1, [f"{version}.88"])


def test_cmake_without_what_a_cuda_torch_asks_for_is_told_to_take_a_cpu_torch(matrix, index, tree, tmp_path):
    """The messages are those of torch 1.12.0's Caffe2Config.cmake."""
    config = "torch/share/cmake/Torch/TorchConfig.cmake"
    for lacks, toolchain in [
        ("CUDA", {"cuda": False}),
        ("cuDNN", {"env": nvcc_of(tmp_path / "cuda", "13.0")}),
    ]:
        stop = f'message(FATAL_ERROR "Your installed Caffe2 version uses {lacks} but I cannot find")'
        index.publish(Torch(variant="cu130", files={config: stop}))
        cell = matrix.run(grid({"kind": "cmake"}, variants="cu130", **toolchain)).cell()
        assert cell["state"] == "unavailable" and "variants: [cpu]" in cell["detail"], cell["detail"]
        assert ("cuDNN" in cell["detail"]) == (lacks == "cuDNN")


def test_the_default_architectures_have_this_machines_gpus(matrix, tree, tmp_path):
    smi = write_files(tmp_path / "driver", {"nvidia-smi": ""}) / "nvidia-smi"
    smi.chmod(0o755)
    matrix.env["PATH"] = f"{smi.parent}:{matrix.env['PATH']}"
    Extension(against=CU130).wheel().save(tree)
    seen = tmp_path / "seen"

    def asked(answer, floor=None, names_kernels=True, **env):
        """The list of the build, which is made only if no cached one serves."""
        smi.write_text(f'#!/bin/sh\n[ "$1" = --query-gpu=compute_cap ] && {answer}\n')
        seen.write_text("cached")
        build = {"command": f'printf %s "$TORCH_CUDA_ARCH_LIST" > {seen}; cp *.whl {{out}}'}
        build |= {"min-gpu-arch": floor} if floor else {"device-code": "_C.so"} if names_kernels else {}
        matrix.run(grid(build, variants="cu130", env=nvcc_of(tmp_path / "cuda", "13.0") | env))
        return seen.read_text()

    assert asked("printf '12.0\\n8.6\\n8.6\\n'") == "7.5+PTX;8.6;12.0"
    assert asked("echo No devices were found; exit 6") == "7.5+PTX"
    assert asked("exit 6", names_kernels=False) == "7.5+PTX"
    assert asked("echo 8.9", "8.0") == "8.0+PTX;8.9"
    assert asked("echo 8.9", "8.0") == "cached"
    assert asked("echo 9.0", "8.0") == "8.0+PTX;9.0"
    assert asked("echo 9.0", "8.0", TORCH_CUDA_ARCH_LIST="8.6") == "8.6"
    assert matrix.run(grid({"min-gpu-arch": "volta"})).status == 2


@needs_conda
def test_conda_is_given_the_named_channels_alone(matrix, tree, tmp_path):
    """Miniconda refuses any command that would use its default channels, until their terms are accepted."""
    record = {
        "name": "tool",
        "version": "1",
        "build": "0",
        "build_number": 0,
        "depends": [],
        "subdir": "noarch",
    }
    files = {"info/index.json": json.dumps(record), "info/files": "share/tool\n", "share/tool": ""}
    (tmp_path / "channel/noarch").mkdir(parents=True)
    with tarfile.open(package := tmp_path / "channel/noarch/tool-1-0.tar.bz2", "w:bz2") as archive:
        for name in files:
            archive.add(write_files(tmp_path / "tool", files) / name, name)
    record |= {"sha256": hashlib.sha256(package.read_bytes()).hexdigest(), "size": package.stat().st_size}
    write_files(package.parent, {"repodata.json": json.dumps({"packages": {package.name: record}})})
    script = f"""#!/bin/sh
case "$CONDA_PLUGINS_AUTO_ACCEPT_TOS $*" in "no "*" --override-channels --channel file:"*) ;;
*) exit 1 ;; esac
exec {shutil.which("micromamba")} "$@"
"""
    conda = write_files(tmp_path, {"conda": script}) / "conda"
    conda.chmod(0o755)
    build = {"command": f'test -e "$CONDA_PREFIX/share/tool"; {BUILD}'}
    spec = grid(build, conda="tool", channels=(tmp_path / "channel").as_uri())
    cell = matrix.run(spec, env={"MATRIX_CONDA": conda, "CONDA_PLUGINS_AUTO_ACCEPT_TOS": "no"}).cell()
    assert cell["state"] == "pass", cell["detail"]


def test_the_repaired_wheel_is_the_one_tested(matrix, tree):
    Extension().wheel().save(tree / "plain")
    repaired = Extension(mark=9).wheel()
    repaired.save(tree / "repaired")
    build = {"command": "cp plain/*.whl {out}", "repair": "test -f {wheel}; cp repaired/*.whl {out}"}
    cell = matrix.run(grid(build, holds("ext.mark == 9"))).cell()
    assert (cell["state"], cell["binary"]) == ("pass", repaired.sha256)
    Wheel("ext", "1.0", {"ext/__init__.py": ""}).save(tree / "empty")
    for repair in ("true", "false", "cp empty/*.whl {out}"):
        cell = matrix.run(grid({**build, "repair": repair, "produces": "_C.so"})).cell()
        assert cell["state"] == "build-failed" and "the repair" in cell["detail"]


def exported_library(real, row):
    """Unpacks the canary's library from what `export` gives for the row."""
    (build,) = real("export", "--only", row, "-o", row, "--json").json["builds"]
    with zipfile.ZipFile(real.folder / row / build["files"][0]["path"]) as wheel:
        return wheel.extract(
            next(name for name in wheel.namelist() if name.startswith("_canary")), real.folder / row
        )


@pytest.mark.slow("conda-torch")
@pytest.mark.real
@needs_conda
def test_one_matrix_builds_with_a_conda_gcc_and_the_hosts(real, bubblewrap):
    toolchains = {"conda": {"conda": "gxx=11.4"}, "host": {}, "wrapped": {"wrapper": bubblewrap}}
    spec = {
        "python": "3.10",
        "torch": {"version": "1.12.0", "requires": "numpy<2"},
        "toolchains": {name: {**keys, "cuda": False} for name, keys in toolchains.items()},
        "extensions": [{"recipe": "canary", "id": name, "toolchain": name} for name in toolchains],
    }
    run = real.run(spec)
    assert run.by("extension") == dict.fromkeys(toolchains, "pass")
    host = subprocess.check_output(["g++", "-dumpfullversion"], text=True).strip()
    for row, used, unused in [("conda", "11.4.0", host), ("host", host, "11.4.0")]:
        comment = subprocess.check_output(
            ["readelf", "-p", ".comment", exported_library(real, row)], text=True
        )
        assert used in comment and unused not in comment and used in run.rows[row]["compiler"]


@pytest.mark.slow("torch-2.13")
@pytest.mark.real
@needs_conda
@pytest.mark.skipif(not host_nvcc(), reason="NOT RUN: it needs nvcc 13")
def test_the_canary_holds_cuda_and_needs_it(real):
    columns = [{"version": "2.13.0", "id": "cuda"}, {"conda": "pytorch=2.13.0=cpu_generic*", "id": "cpu"}]
    row = {"recipe": "canary", "id": "canary", "build-with": "cuda"}
    hollow = {**row, "id": "hollow", "env": {"CANARY_CUDA": "0"}}
    run = real.run({"python": "3.11", "torch": columns, "extensions": [row, hollow]})
    there = run.cell("canary", "cuda")
    assert there["state"] == "pass" and there["partial"] == (
        run.probes("canary", "cuda")["kernel"] == "not-run"
    )
    assert there["partial"] == (not shutil.which("nvidia-smi") or subprocess.call(["nvidia-smi", "-L"]) != 0)
    assert run.cell("canary", "cpu")["cause"]["id"] == "missing-library"
    assert run.cell("hollow", "cuda")["state"] == "build-failed"
    images = subprocess.check_output(["readelf", "-p", ".nv_fatbin", exported_library(real, "canary")])
    assert re.search(rb"\.text\.\w+twice_each", images)
