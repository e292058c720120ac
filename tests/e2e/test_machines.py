"""GPUs, drivers, glibc and platforms: the machine that a verdict is meant for."""

import shutil

import pytest
from support.causes import cause_of, ids, text_of
from support.gpus import cuda_torch, kernels, libcuda, rocm_torch
from support.product import PYTHON, make_venv
from support.programs import stand_in_programs
from support.shapes import grid, published
from support.standin import Extension, recipe
from support.wheels import write_files

TORCH = cuda_torch("1.12.0", "12.6", "sm_70", "sm_80", "sm_90", "sm_100", "sm_120")


@pytest.fixture
def check(matrix):
    def one(code, *args):
        row, column = (side.wheel().save(matrix.folder) for side in (Extension(code=code), TORCH))
        return matrix("check", "--json", "--python", PYTHON, row, "--torch", column, *args).cell()

    return one


def test_stated_gpus_and_a_driver_are_held_against_the_code_in_the_binaries(check):
    """tests/unit/evidence_test.cpp has the tables of targets, GPUs and drivers."""
    targets = ["compute_80", "compute_90a", "sm_80", "sm_90a", "sm_100f"]
    cell = check(kernels(*targets), "--gpu", "a100", "b200")
    assert (cell["state"], sorted(cell["gpu"]["code"])) == ("links", sorted(targets))
    cell = check(kernels(*targets), "--gpu", "a100", "p100")
    assert cause_of(cell) == "gpu-arch" and "torch 1.12.0 has no code for P100" in cell["cause"]["summary"]
    cell = check(kernels(*targets), "--gpu", "rtx5090", "--driver", "535")
    assert cause_of(cell) == "gpu-driver" and "PTX 8.5 needs driver 555" in text_of(cell["cause"])
    assert "Upgrade the driver to 570" in cell["cause"]["fix"]


def test_a_stated_glibc_and_platform(check):
    code = '#include <sys/random.h>\nextern "C" long planted() { return getrandom(nullptr, 0, 0); }'
    assert check(code, "--glibc", "2.28")["state"] == "links"
    assert cause_of(check(code, "--glibc", "2.17")) == "system-runtime"
    assert cause_of(check("", "--platform", "windows-x86_64")) == "platform"


def test_a_gpu_that_comes_only_with_arm_names_the_platform(check):
    assert cause_of(check(kernels("sm_90"), "--gpu", "gh200")) == "platform"
    cell = check(kernels("compute_80"), "--gpu", "h100")
    assert cell["state"] == "links" and not {"sm_87", "sm_110", "sm_121"} & set(cell["gpu"]["through_ptx"])


def test_a_machine_that_cannot_be(matrix):
    outcome = matrix("check", "ext", "--torch", "1.12.0", "--gpu", "h10O")
    assert outcome.status == 2 and "H100" in outcome.stderr


def test_a_release_that_forgot_an_architecture_fails_without_a_gpu(matrix, index):
    index.publish(TORCH, Extension(code=kernels("sm_80")))
    run = matrix.run(grid(published(), machine={"gpu": ["a100", "h100"]}))
    assert run.status == 1 and set(run.probes().values()) == {"pass"}
    assert cause_of(run.cell()) == "gpu-arch" and "H100" in run.cell()["cause"]["summary"]
    assert [gpu["architecture"] for gpu in run.json["run"]["machine"]["gpus"]] == ["sm_80", "sm_90"]
    for form in ("text", "html"):
        report = matrix("report", "--format", form).stdout
        assert "H100 (sm_90)" in report and "runs on sm_80" in report
    again = matrix.run(grid(published(), machine={"gpu": "a100"})).cell()
    assert (again["state"], again["cached"]) == ("pass", True)


def test_a_gpu_call_that_fails_is_named(matrix, index, stocked):
    code = "raise RuntimeError('CUDA error: no kernel image is available for execution on the device')"
    row = {"recipe": recipe({"name": "call", "code": code}), "releases": "1.0"}
    assert cause_of(matrix.run(grid(row)).cell()) == "gpu-arch"


@pytest.fixture
def smi(matrix, tmp_path):
    """Gives the machine an nvidia-smi that prints these lines."""
    if shutil.which("nvidia-smi"):
        pytest.skip("NOT RUN: this machine may have a GPU")

    def install(*lines, status=0):
        script = "".join(f"echo '{line}'\n" for line in lines) + f"exit {status}"
        matrix.env.update(stand_in_programs(tmp_path / "bin", {"nvidia-smi": script}, matrix.env))

    return install


@pytest.fixture
def amd(mounts, tmp_path):
    """Gives the machine a processor and AMD's GPUs of these versions, as the kernel lists them."""

    def install(*versions):
        nodes = {
            f"kfd/kfd/topology/nodes/{node}/properties": f"simd_count 4\ngfx_target_version {version}\n"
            for node, version in enumerate([0, *versions])
        }
        mounts.mount("--bind", write_files(tmp_path / "class", nodes), "/sys/class")

    return install


@pytest.fixture
def doctor(matrix, tmp_path):
    """Installs these packages, and gives a function that examines them."""

    def install(*packages):
        python = make_venv(
            tmp_path / "venv", *(one.wheel().save(tmp_path) for one in packages), env=matrix.env
        )
        return lambda *words, **env: matrix("doctor", python, "--json", *words, env=env).json

    return install


@pytest.fixture
def find(matrix):
    return lambda *words, **env: matrix("find", "--json", "--python", PYTHON, *words, env=env).json


def architectures(answer):
    return [gpu["architecture"] for gpu in answer["machine"]["gpus"]]


DISPLAY, CARD = "NVIDIA GeForce GTX 750, 580.65.06, 5.0", "NVIDIA GeForce RTX 5090, 580.65.06, 12.0"


def test_doctor_detects_the_machine(smi, doctor):
    smi("NVIDIA H200, 570.86.10, 9.0")
    examine = doctor(TORCH, Extension(code=kernels("sm_80")))
    answer = examine()
    assert ids(answer["findings"]) == ["gpu-arch"] and answer["machine"]["driver"] == "570.86.10"
    assert examine("--gpu", "a100")["findings"] == []


def test_a_processors_graphics_fail_no_torch_for_cuda(amd, doctor, find, index):
    amd(100306)
    answer = doctor(TORCH, Extension(code=kernels("sm_80")))()
    assert (architectures(answer), answer["findings"]) == (["gfx1036"], [])
    assert set(ids(answer["warnings"])) == {"gpu-arch"}
    index.publish(TORCH)
    assert find("torch")["install"] == ["torch==1.12.0"]
    assert not [request for request in index.requests if "rocm" in str(request)]


def test_a_rocm_torch_must_serve_the_card_that_rocm_offers(smi, amd, doctor):
    smi(DISPLAY)
    amd(100306, 100301, 110000)
    examine = doctor(rocm_torch("gfx1030", "gfx1100"))
    answer = examine()
    assert (architectures(answer), ids(answer["findings"])) == (["sm_50", "gfx1031", "gfx1100"], ["gpu-arch"])
    for variable in ({"ROCR_VISIBLE_DEVICES": "2"}, {"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}):
        answer = examine(**variable)
        assert (answer["findings"], answer["warnings"]) == ([], [])


def test_a_newer_libcuda_counts_only_where_cuda_starts_with_it(smi, doctor, tmp_path):
    examine = doctor(cuda_torch("1.12.0", "13.0", "sm_80"))
    smi("NVIDIA A100, 535.104.05, 8.0")
    answer = examine(LD_LIBRARY_PATH=str(libcuda(tmp_path / "good", "580.65.06", ("NVIDIA A100", 8, 0))))
    assert (answer["findings"], answer["machine"]["driver"]) == ([], "580.65.06")

    smi("NVIDIA GeForce RTX 3090, 535.104.05, 8.6")
    refusing = libcuda(tmp_path / "refusing", "580.65.06", error=804)
    unloadable = write_files(tmp_path / "unloadable", {"libcuda.so.580.65.06": ""})
    (unloadable / "libcuda.so.1").symlink_to("libcuda.so.580.65.06")
    for folder in (refusing, unloadable):
        answer = examine(LD_LIBRARY_PATH=str(folder))
        assert (set(ids(answer["findings"])), answer["machine"]["driver"]) == ({"gpu-driver"}, "535.104.05")
        assert (
            "error 804" in answer["findings"][-1]["summary"] and str(folder) in answer["findings"][-1]["fix"]
        )
