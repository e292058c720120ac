"""Real source packages, from `init` to a pass, and rows that take real torch and real Pythons."""

import re
import shutil
import subprocess
import urllib.request

import pytest
import yaml
from support.causes import cause_of, ids, warning
from support.git import Repository
from support.product import UV
from support.shapes import passes, told
from support.wheels import write_files

pytestmark = [pytest.mark.real, pytest.mark.slow("torch-2.10")]


def source_package(folder, pin):
    command = [
        UV,
        "pip",
        "compile",
        "-q",
        "-",
        "--no-deps",
        "--python-version=3.12",
        "--no-binary",
        ":all:",
        "--format",
        "pylock.toml",
    ]
    lock = subprocess.run(command, input=pin, check=True, capture_output=True, text=True).stdout
    url = re.search(r'sdist = \{ url = "([^"]+)', lock)[1]
    return urllib.request.urlretrieve(url, folder / url.rpartition("/")[2])[0]


@pytest.mark.parametrize(
    ("pin", "has_tests"),
    [
        ("torchlpc==0.7.2", True),
        ("torchsort==0.1.10", True),
        ("torch-spline-conv==1.2.2", False),
        ("vesin-torch==0.7.0", True),
    ],
)
def test_from_a_source_package_to_a_pass_with_no_edit(real, pin, has_tests):
    assert real("init", source_package(real.folder, pin), "--torch", "2.10.0").status == 0
    run = real("run", "matrix.yaml", "--json")
    assert passes(run), told(run)
    assert ("tests" in run.probes()) == has_tests
    if has_tests:
        print("TESTS", pin, run.probe("tests")["actual"])
        assert "passed" in run.probe("tests")["tests"].values()


@pytest.mark.parametrize(
    "pin",
    [
        "torchdtw==0.4.2",
        "torchfx==0.8.0",
        "torch-dct==0.1.6",
        pytest.param("dbscan-torch==0.2.0", marks=pytest.mark.slow("torch-2.7")),
    ],
)
def test_from_an_unpacked_project_to_a_pass_with_no_edit(real, pin):
    subprocess.run(["tar", "-xf", source_package(real.folder, pin), "-C", real.folder], check=True)
    (project,) = (path for path in real.folder.glob("*-*") if path.is_dir())
    torch = "2.7.1" if pin.startswith("dbscan") else "2.10.0"
    assert real("init", project, "--torch", torch, "--python", "3.12", "-o", "matrix.yaml").status == 0
    real.timeout = 3600
    run = real("run", "--json")
    assert passes(run), told(run)


def test_a_planted_bug_is_a_tests_regression_and_bisect_finds_it(real, tmp_path):
    subprocess.run(["tar", "-xf", source_package(tmp_path, "torchsort==0.1.10"), "-C", tmp_path], check=True)
    repository = Repository(real.folder / "checkout")
    shutil.copytree(tmp_path / "torchsort-0.1.10", repository.path, dirs_exist_ok=True)
    commits = [repository.commit({"notes": "0"}), repository.commit({"notes": "1"})]
    assert real("init", "checkout", "--torch", "2.10.0", "-o", "matrix.yaml").status == 0
    assert passes(real("run", "matrix.yaml", "--json"))

    kernel = (repository.path / "torchsort/isotonic_cpu.cpp").read_text()
    assert kernel.count("val = 1.0 / (scalar_t) size;") == 1
    broken = kernel.replace("val = 1.0 / (scalar_t) size;", "val = 2.0 / (scalar_t) size;")
    commits += [repository.commit({"torchsort/isotonic_cpu.cpp": broken}), repository.commit({"notes": "2"})]
    run = real("run", "matrix.yaml", "--baseline", "--json")
    failed = run.probe("tests")["failed_tests"]
    assert (run.status, run.cell()["change"], cause_of(run.cell())) == (1, "regressed", "test-failed")
    assert failed and all("test_gradcheck" in name and "l2" in name for name in failed)
    assert failed[0] in real("diff").stdout
    words = ["--extension", "torchsort", "--torch", "2.10.0", "--good", commits[0], "--bad", commits[-1]]
    answer = real("bisect", "matrix.yaml", *words, "--json").json
    assert (answer["first_bad"], answer["tests"]) == (commits[2], failed)


SPARSE = """
python: "3.12"
toolchains: {cpu: {cuda: false, cxxflags: [-O0, -g0]}}
torch: {version: [2.6.0, 2.7.1], toolchain: cpu}
extensions:
  - {recipe: torch_scatter, sdists: [2.1.2], id: scatter}
  - sdists: [0.6.18]
    depends-on: [scatter]
    recipe:
      name: torch-sparse
      probes:
        - name: product
          code: |
            import torch, torch_sparse
            index, values = torch.tensor([[0, 1], [1, 0]]), torch.tensor([2.0, 3.0])
            assert torch_sparse.spmm(index, values, 2, 2, torch.ones(2, 1)).tolist() == [[2.0], [3.0]]
            matrix = torch_sparse.SparseTensor(row=index[0], col=index[1], value=values)
            assert (matrix @ torch.ones(2, 1)).tolist() == [[2.0], [3.0]]
            assert matrix.max(dim=1).tolist() == [2.0, 3.0]
"""


@pytest.mark.slow("torch-2.7")
def test_torch_sparse_on_torch_scatter(real):
    real.timeout = 3 * 3600
    run = real.run(yaml.safe_load(SPARSE))
    assert passes(run) and len(run.cells) == 4, told(run)


@pytest.mark.slow("stable-abi")
@pytest.mark.parametrize("torch", ["2.9.1", "2.10.0", "2.11.0", "2.14.1", "2.16.0"])
def test_one_stable_build_runs_on_later_torches_and_two_pythons(real, torch):
    columns = [{"version": torch}, *[{"version": "2.10.0", "python": "3.11"}] * (torch != "2.10.0")]
    row = {"recipe": "stable_canary", "build-with": "2.10.0/3.11"}
    run = real.run({"python": ["3.11", "3.12"], "torch": columns, "extensions": row})
    assert len({cell["binary"] for cell in run.cells}) == 1 and len(run.tasks("built")) <= 1
    outcomes = {(cell["torch"], cell["python"]): cause_of(cell) or cell["state"] for cell in run.cells}
    expected = "torch-version" if torch == "2.9.1" else "pass"
    assert outcomes == {("2.10.0", "3.11"): "pass", (torch, "3.11"): expected, (torch, "3.12"): expected}


MODULE = """#include <Python.h>
#include <c10/core/DeviceType.h>
static PyModuleDef_Slot slots[] = {SLOT {0, nullptr}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "threads", nullptr, 0, nullptr, slots};
PyMODINIT_FUNC PyInit_threads() { c10::isValidDeviceType(c10::kCPU); return PyModuleDef_Init(&definition); }
"""
BUILD = """torch=$(python -c 'import torch; print(torch.__path__[0])')
headers=$(python -c 'import sysconfig; print(sysconfig.get_paths()["include"])')
$CXX -std=c++17 -shared -fPIC -I"$torch/include" -I"$headers" m.cpp \\
  -L"$torch/lib" -lc10 -o {out}/threads.so"""


def test_a_free_threaded_python(real):
    rows = []
    for name, slot in ("plain", ""), ("free", "{Py_mod_gil, Py_MOD_GIL_NOT_USED},"):
        write_files(real.folder / name, {"m.cpp": MODULE.replace("SLOT", slot)})
        probes = [{"name": "import", "import": ["torch", "threads"]}]
        recipe = {"name": "threads", "build": {"kind": "command", "command": BUILD}, "probes": probes}
        rows.append({"recipe": recipe, "path": name, "id": name})
    run = real.run({"python": "3.13t", "torch": {"version": "2.10.0"}, "extensions": rows})
    assert passes(run), told(run)
    assert "GIL" in warning(run.cell("plain"), "python-abi") and "python-abi" not in ids(
        run.cell("free")["warnings"]
    )
