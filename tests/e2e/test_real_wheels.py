"""Wheels for torch 2.6 and later, and binaries that link and still fail, on real torch."""

import subprocess

import pytest
from support import todays_wheels as today
from support.causes import cause_of, ids, text_of
from support.product import UV
from support.wheels import write_files

pytestmark = pytest.mark.real
slow = pytest.mark.slow

JAGGED = "torch.ops.fbgemm.jagged_2d_to_dense(torch.ones(3, 2), torch.tensor([0, 1, 3]), 2)"
NMS = "torchvision.ops.nms(torch.tensor([[0., 0, 1, 1]]), torch.ones(1), .5)"
# The package, its module, a call, its own torch, the next, and what moved.
STILL_FAILS = [
    ("fbgemm-gpu-cpu==0.6.0", "fbgemm_gpu", JAGGED, "2.2.2", "2.3.1", "dispatch key"),
    ("fbgemm-gpu-cpu==1.2.0", "fbgemm_gpu", JAGGED, "2.7.1", "2.8.0", "dispatch key"),
    ("torchvision==0.23.0", "torchvision", NMS, "2.8.0", "2.9.1", "CppFunction"),
]
GROUP_WITH = {"2.3.1": "torch-2.3", "2.8.0": "torch-2.8", "2.9.1": "torch-2.9"}


def assert_only_the_second_fails(outcome, sound, moved):
    own, other = outcome.cells
    assert own["state"] == sound and "torch-layout" not in ids(own["warnings"])
    assert cause_of(other) == "torch-layout" and moved in text_of(other["cause"])


@slow("published-wheels")
@pytest.mark.truth
@pytest.mark.parametrize("case", STILL_FAILS, ids=lambda case: case[0])
def test_check_sees_a_layout_that_moved(real, case):
    row, _, _, own, other, moved = case
    assert_only_the_second_fails(
        real("check", row, "--torch", own, other, "--python", "3.10", "--json"), "links", moved
    )


@pytest.mark.truth
@pytest.mark.parametrize(
    "case", [pytest.param(case, id=case[0], marks=slow(GROUP_WITH[case[4]])) for case in STILL_FAILS]
)
def test_run_names_a_layout_that_moved(real, case):
    row, name, call, own, other, moved = case
    package, version = row.split("==")
    probes = [{"name": "import", "import": name}, {"name": "call", "code": f"import torch, {name}\n{call}"}]
    spec = {
        "python": "3.10",
        "torch": {"version": [own, other], "requires": ["numpy<2"]},
        "extensions": {"recipe": {"name": name, "package": package, "probes": probes}, "releases": version},
    }
    assert_only_the_second_fails(real.run(spec), "pass", moved)


OPERATOR = """#include <ATen/core/Tensor.h>
#include <torch/library.h>
int64_t count(const at::Tensor& tensor) { return tensor.numel(); }
TORCH_LIBRARY(counter, m) { m.def("count", count); }
"""
BUILD = """torch=$(python -c 'import os, torch; print(os.path.dirname(torch.__file__))')
mkdir "$1/counter"
g++ -std=c++20 -O2 -shared -fPIC -I"$torch/include" count.cpp \\
  -L"$torch/lib" -ltorch_cpu -lc10 -o "$1/counter/ops.so"
echo 'import torch; torch.ops.load_library(__path__[0] + "/ops.so")' > "$1/counter/__init__.py"
"""


def run_and_check(real, folder, source, condition):
    """Builds the operator for one torch, and tries it there and on the next, whose tensors differ."""
    script = BUILD + f'cp -r "$1/counter" {folder}\n'
    tree = write_files(folder / "tree", {"count.cpp": source, "build.sh": script})
    code = f"import torch, counter\nresult = torch.ops.counter.count(torch.ones(3, 5))\nassert {condition}"
    recipe = {
        "name": "counter",
        "build": {"kind": "command", "command": ["sh", "build.sh", "{out}"]},
        "probes": [{"name": "import", "import": "counter"}, {"name": "count", "code": code}],
    }
    torches = ["2.12.1", "2.13.0"]
    row = {"recipe": recipe, "path": tree, "build-with": torches[0]}
    run = real.run({"python": "3.10", "torch": {"version": torches}, "extensions": row})
    return run, real("check", folder / "counter", "--torch", *torches, "--python", "3.10", "--json")


@slow("torch-2.13")
@pytest.mark.truth
def test_an_operator_that_reads_numel(real, tmp_path):
    run, checked = run_and_check(real, tmp_path, OPERATOR, "result == 15")
    assert_only_the_second_fails(run, "pass", "TensorImpl::numel_")
    assert_only_the_second_fails(checked, "links", "TensorImpl::numel_")


@slow("torch-2.13")
@pytest.mark.truth
def test_an_operator_that_only_passes_tensors_on(real, tmp_path):
    source = OPERATOR.replace("int64_t count", "at::Tensor count").replace("numel()", "add(tensor)")
    run, checked = run_and_check(real, tmp_path, source, "result.sum() == 30")
    assert [cell["state"] for cell in run.cells + checked.cells] == ["pass", "pass", "links", "links"]


@slow("published-wheels")
@pytest.mark.truth
def test_check_is_right_on_every_pair(real):
    checked = real(
        "check", *today.ROWS, "--torch", *today.TORCHES, "2.9.1", "--python", today.PYTHON, "--json"
    )
    wrong = {}
    for (row, torch), truth in today.PAIRS.items():
        cell = checked.cell(row, torch)
        if truth in (today.WORKS, today.DRIVER):
            states = {"links", "unknown"} if row.startswith("torchcodec") else {"links"}
            right = cell["state"] in states and "torch-layout" not in ids(cell["warnings"])
        else:
            right = cause_of(cell) in truth
        if not right:
            wrong[row, torch] = cell["state"], cause_of(cell), cell["detail"]
    assert wrong == {}


@pytest.mark.truth
@pytest.mark.parametrize(
    "torch",
    [pytest.param("2.7.1", marks=slow("torch-2.7")), pytest.param("2.10.0", marks=slow("torch-2.10"))],
)
def test_doctor_agrees_in_plain_environments(real, tmp_path, torch):
    python = tmp_path / "env/bin/python"

    def uv(*words):
        subprocess.run([UV, "-q", *words], check=True, env=real.env)

    uv("venv", "--python", today.PYTHON, tmp_path / "env")
    uv("pip", "install", "--no-build", "--python", python, f"torch=={torch}", "numpy")
    wrong = {}
    for row in today.ROWS:
        truth = today.PAIRS[row, torch]
        # Those would be findings here, and rightly: this machine has no FFmpeg 7 and no driver.
        if row.startswith(("torchcodec", "sgl-kernel")):
            continue
        uv("pip", "install", "--no-build", "--no-deps", "--python", python, row, *today.REQUIRES.get(row, []))
        findings = ids(real("doctor", python, "--json").json["findings"])
        uv("pip", "uninstall", "--python", python, row.partition("==")[0])
        if not (findings == [] if truth == today.WORKS else findings and findings[0] in truth):
            wrong[row] = findings
    assert wrong == {}


@slow("published-wheels")
@pytest.mark.truth
@pytest.mark.parametrize("pair", today.UNUSUAL, ids="/".join)
def test_check_is_right_on_unusual_packages(real, pair):
    (row, torch), truth = pair, today.UNUSUAL[pair]
    python = "3.12" if torch == "2.16.0" else "3.10"
    cell = real(
        "check", row, "--torch", torch, "--python", python, "--json", env={"MATRIX_NO_SEARCH": 1}
    ).cell()
    if truth == today.WORKS:
        assert cell["state"] == "links"
    elif truth == today.DRIVER:
        assert cause_of(cell) == "torch-version" or ids(cell["warnings"])[0] == "missing-library"
        assert cell["state"] != "links" and (torch != "2.8.0" or cell["state"] == "unknown")
    else:
        assert cause_of(cell) in truth


@slow("torch-2.8")
@pytest.mark.truth
@pytest.mark.parametrize(
    ("row", "expected"), [("featomic-torch==0.7.6", []), ("torch-npu==2.8.0", ["missing-library"])]
)
def test_doctor_is_right_on_unusual_packages(real, tmp_path, row, expected):
    python = tmp_path / "env/bin/python"
    subprocess.run([UV, "-q", "venv", "--python", "3.10", tmp_path / "env"], check=True, env=real.env)
    # torch-npu asks for a CPU build of torch, which only PyTorch's index has.
    (tmp_path / "overrides.txt").write_text("torch==2.8.0")
    install = [
        UV,
        "-q",
        "pip",
        "install",
        "--no-build",
        "--python",
        python,
        f"--overrides={tmp_path}/overrides.txt",
        "torch==2.8.0",
        "numpy",
        "pyyaml",
        row,
    ]
    subprocess.run(install, check=True, env=real.env)
    assert ids(real("doctor", python, "--json").json["findings"]) == expected
