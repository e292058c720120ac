"""Causes on real torch: the measured tables, the shipped cases, `doctor` and `check`."""

import shutil
import subprocess

import pytest
from support import ROOT, evidence, truth
from support.causes import cause_of, ids, text_of, unresolved, warning
from support.environments import make_prefix, user_site
from support.product import UV

pytestmark = pytest.mark.real
slow = pytest.mark.slow
needs_conda = pytest.mark.skipif(
    not any(map(shutil.which, ["micromamba", "mamba", "conda"])),
    reason="NOT RUN: it needs micromamba or conda",
)
TORCH_1 = pytest.param("TORCH_1", marks=[slow("torch-1.12"), needs_conda])
TABLES = [TORCH_1, *(pytest.param(name, marks=slow(group)) for name, group in truth.PUBLISHED.items())]


def matrix_of(table, nowhere):
    return truth.functorch_matrix(nowhere) if table == "TORCH_1" else truth.published(getattr(truth, table))


def labels(cell):
    return [label for label in [cause_of(cell), *ids(cell["also"])] if label]


@pytest.mark.truth
@pytest.mark.parametrize("table", TABLES)
def test_run_finds_the_labelled_causes(real, nowhere, pytestconfig, table):
    run = real.run(matrix_of(table, nowhere))
    for pair, expected in getattr(truth, table).items():
        cell = run.cell(*pair)
        assert cell["state"] == expected.state, pair
        assert labels(cell) == [label for label in (expected.cause, expected.also) if label], pair
        assert expected.state != "pass" or "torch-layout" not in ids(cell["warnings"]), pair
        assert expected.missing in (None, unresolved(cell)), pair
        if pytestconfig.option.save_evidence:
            evidence.save(real, cell, expected)


@pytest.mark.truth
@pytest.mark.parametrize("table", TABLES)
def test_check_finds_what_is_in_the_binaries(real, nowhere, table):
    checked = real("check", real.write(matrix_of(table, nowhere)), "--json")
    for pair, expected in getattr(truth, table).items():
        cell = checked.cell(*pair)
        wanted = [label for label in (expected.cause, expected.also) if label not in (None, "version-guard")]
        if "torch-layout" in wanted:
            assert labels(cell) == ["torch-layout"], pair
        elif expected.state == "pass" or wanted == ["pybind11-abi"]:
            assert cell["state"] == "links", pair
            assert ("pybind11-abi" in ids(cell["warnings"])) == bool(wanted), pair
        else:
            assert labels(cell) == wanted, pair
            assert expected.missing in (None, unresolved(cell)), pair


@slow("published-wheels")
def test_check_reads_a_real_torch_by_range(real):
    """The database has no wheel for Python 3.9."""
    rows = ["functorch==0.1.1", "functorch==0.2.1"]
    checked = real("check", "--json", "--python", "3.9", *rows, "--torch", "1.12.0")
    assert checked.by("extension") == dict(zip(rows, ["fail", "links"]))
    assert (cause_of(checked.cell(rows[0])), unresolved(checked.cell(rows[0]))) == ("torch-version", 44)


def case(real, nowhere, name):
    """Runs a shipped case with its upstreams out of reach. Only their cells may lack a verdict."""
    text = (ROOT / f"matrices/case-{name}.yaml").read_text()
    run = real.run(text.replace("commits:", f"git: '{nowhere}/upstream', commits:"))
    assert run.status in (0, 3)
    return run, {(cell["extension"], cell["torch"]): cause_of(cell) for cell in run.cells if cell["cause"]}


@slow("torch-1.12")
def test_case_1a(real, nowhere):
    run, found = case(real, nowhere, "1a")
    assert found == {("functorch==0.2.0-unguarded", "1.12.0+cu102"): "pybind11-abi"}
    cell = run.cell(*next(iter(found)))
    assert "_cxxabi1013" in text_of(cell["cause"]) and "_cxxabi1011" in text_of(cell["cause"])
    # Case 1b, which this host hides.
    assert "GLIBCXX_3.4.26" in warning(cell, "borrowed-symbol")


@slow("torch-1.12")
@needs_conda
@pytest.mark.parametrize(
    ("name", "causes"),
    [
        ("1b", ["borrowed-symbol", "pybind11-abi"]),
        ("2", ["shadowed-install"]),
        ("3", ["cxx-stdlib", "own-symbol"]),
        ("4", ["cxx11-abi"]),
        pytest.param(
            "5", ["cxx11-abi", "cxx11-abi", "torch-version", "torch-version"], marks=slow("torch-2.3")
        ),
    ],
)
def test_the_other_cases(real, nowhere, name, causes):
    assert sorted(case(real, nowhere, name)[1].values()) == causes


@pytest.fixture
def environment(real, tmp_path):
    """Makes a Python installation with these releases, and gives its interpreter and an installer."""
    real.env["PYTHONUSERBASE"] = str(tmp_path / "user")
    # A run has found this Python, or fetched it.
    cell = real.run(truth.published({("functorch==0.2.1", "1.12.0"): truth.PASS})).cell()
    prefix = real("show", cell["id"], "--json").json["evidence"]["python"]["base_prefix"]
    base = f"{prefix}/bin/python{truth.PYTHON}"
    python, site = make_prefix(tmp_path / "prefix", base)

    def install(*packages, into=site):
        command = [UV, "pip", "install", "-q", "--no-build", "--python", python, "--target", into, *packages]
        subprocess.run(command, check=True, env=real.env)

    return python, install


@slow("torch-1.12")
def test_doctor_finds_the_user_site_copy_of_case_2(real, environment):
    python, install = environment
    install("torch==1.12.0", "numpy<2")
    install("--no-deps", "functorch==0.2.1")
    assert real("doctor", python).status == 0
    install("--no-deps", "functorch==0.1.1", into=user_site(python, real.env))
    findings = real("doctor", python, "--json").json["findings"]
    assert ids(findings) == ["shadowed-install", "torch-version"]
    assert "(functorch 0.1.1), from the user site" in text_of(findings[0])

    failed = subprocess.run(
        [python, "-c", "import functorch"], env=real.env, capture_output=True, text=True, check=False
    )
    explained = real("explain", "--python", python, "--json", stdin=failed.stderr)
    assert ids(explained.json["findings"]) == ["shadowed-install", "torch-version"]


@slow("torch-2.3")
@pytest.mark.parametrize(
    ("torch", "packages", "warns_of_pybind11"),
    [
        ("2.3.1", ["torchvision==0.18.1", "fbgemm-gpu-cpu==0.7.0"], False),
        pytest.param("2.6.0", ["torchaudio==2.6.0"], False, marks=slow("torch-2.7")),
        ("2.4.1", ["fbgemm-gpu-cpu==0.8.0"], False),
        ("2.3.1", ["torchtext==0.18.0"], True),
    ],
)
def test_doctor_has_no_finding_in_healthy_environments(real, environment, torch, packages, warns_of_pybind11):
    python, install = environment
    install(f"torch=={torch}", "numpy<2", *packages)
    outcome = real("doctor", python, "--json")
    assert (outcome.json["findings"], outcome.status) == ([], 0)
    examined = [line.partition(":")[0].replace("_", "-") for line in outcome.json["examined"]]
    assert {pin.replace("==", " ") for pin in packages} <= set(examined)
    assert examined[-1].endswith("together") or len(packages) == 1
    assert ("pybind11-abi" in ids(outcome.json["warnings"])) == warns_of_pybind11


@slow("torch-1.12")
def test_a_torch_from_before_numpy_2(real):
    probe = {"name": "to-numpy", "code": "import torch, functorch\ntorch.ones(1).numpy()"}
    recipe = {"name": "functorch", "probes": [{"name": "import", "import": "functorch"}, probe]}
    columns = [{"version": "1.12.0", "id": name, "requires": [name]} for name in ("numpy<2", "numpy==2.0.2")]
    run = real.run(
        {"python": truth.PYTHON, "torch": columns, "extensions": [{"recipe": recipe, "releases": "0.2.1"}]}
    )
    assert [cause_of(cell) for cell in run.cells] == [None, "numpy-abi"]
