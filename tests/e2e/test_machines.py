"""GPUs, drivers, glibc and platforms: the machine that a verdict is meant for."""

import pytest
from support.causes import cause_of, ids, text_of
from support.gpus import cuda_torch, kernels
from support.product import PYTHON, make_venv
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


def test_a_stated_glibc_and_platform(check):
    code = '#include <sys/random.h>\nextern "C" long planted() { return getrandom(nullptr, 0, 0); }'
    assert check(code, "--glibc", "2.28")["state"] == "links"
    assert cause_of(check(code, "--glibc", "2.17")) == "system-runtime"
    assert cause_of(check("", "--platform", "windows-x86_64")) == "platform"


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


def test_doctor_detects_the_machine(matrix, tmp_path):
    wheels = [side.wheel().save(tmp_path) for side in (TORCH, Extension(code=kernels("sm_80")))]
    python = make_venv(tmp_path / "venv", *wheels, env=matrix.env)
    tools = write_files(tmp_path / "bin", {"nvidia-smi": "#!/bin/sh\necho 'NVIDIA H200, 570.86.10, 9.0'\n"})
    (tools / "nvidia-smi").chmod(0o755)
    env = {"PATH": f"{tools}:{matrix.env['PATH']}"}
    answer = matrix("doctor", python, "--json", env=env).json
    assert ids(answer["findings"]) == ["gpu-arch"] and answer["machine"]["driver"] == "570.86.10"
    assert matrix("doctor", python, "--json", "--gpu", "a100", env=env).json["findings"] == []
