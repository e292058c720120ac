"""Imports on paper, held to real imports of much-used packages in plain environments."""

import json
import subprocess

import pytest
from support.product import UV, make_venv

PACKAGES = {
    "transformers": "transformers",
    "lightning": "lightning",
    "torchmetrics": "torchmetrics",
    "peft": "peft",
    "sentence-transformers": "sentence_transformers",
    "open-clip-torch": "open_clip",
    "segmentation-models-pytorch": "segmentation_models_pytorch",
    "monai": "monai",
    "gpytorch": "gpytorch",
    "botorch": "botorch",
    "e3nn": "e3nn",
    "torchdiffeq": "torchdiffeq",
    "torchsde": "torchsde",
    "stable-baselines3": "stable_baselines3",
    "captum": "captum",
    "opacus": "opacus",
    "x-transformers": "x_transformers",
    "vector-quantize-pytorch": "vector_quantize_pytorch",
    "skorch": "skorch",
    "pytorch-ignite": "ignite",
    "torchinfo": "torchinfo",
    "lion-pytorch": "lion_pytorch",
    "mmengine": "mmengine",
    "torchio": "torchio",
    "lpips": "lpips",
    "spandrel": "spandrel",
    "pytorch-metric-learning": "pytorch_metric_learning",
    "auraloss": "auraloss",
    "torch-optimizer": "torch_optimizer",
    "torchtune": "torchtune",
}
# Prints the error of each import, each tried in a process of its own.
IMPORT_EACH = """
import json, os, sys, torch
errors = {}
for name in sys.argv[2:]:
    if os.fork() == 0:
        try:
            __import__(name)
        except BaseException as error:
            open(sys.argv[1], 'w').write(repr(error))
            os._exit(1)
        os._exit(0)
    errors[name] = open(sys.argv[1]).read() if os.wait()[1] else ''
open(sys.argv[1], 'w').write(json.dumps(errors))
"""


def import_errors(python, modules, folder):
    subprocess.run([python, "-c", IMPORT_EACH, folder / "errors", *modules], check=True, cwd=folder)
    return json.loads((folder / "errors").read_text())


@pytest.mark.parametrize(
    ("version", "pins"),
    [
        pytest.param(
            "3.10", "torch==1.13.1 torchvision==0.14.1 numpy==1.26.4", marks=pytest.mark.slow("torch-1.13")
        ),
        pytest.param("3.10", "torch==2.7.1 torchvision==0.22.1", marks=pytest.mark.slow("torch-2.7")),
        pytest.param("3.12", "torch==2.16.0 torchvision==0.29.2", marks=pytest.mark.slow("newest-torch")),
    ],
)
def test_no_package_that_imports_is_failed(real, tmp_path, version, pins):
    """The newest release of each package is installed beside each torch, whatever it declares."""
    (tmp_path / "pins.txt").write_text(pins.replace(" ", "\n"))
    python = make_venv(
        tmp_path / "env",
        *PACKAGES,
        *pins.split(),
        "--overrides",
        tmp_path / "pins.txt",
        env=real.env,
        python=version,
    )
    (tmp_path / "freeze.txt").write_bytes(
        subprocess.check_output([UV, "pip", "freeze", "-q", "--python", python])
    )
    errors = import_errors(python, PACKAGES.values(), tmp_path)
    outcome = real(
        "check", "-r", tmp_path / "freeze.txt", "--python", version, "--json", env={"MATRIX_NO_SEARCH": 1}
    )
    cells = {cell["extension"].split("==")[0]: cell for cell in outcome.cells}
    failed = {name for name in PACKAGES if cells[name]["state"] == "fail"}
    broken = {name for name in PACKAGES if errors[PACKAGES[name]]}
    # A package that the set lacks is a warning, since it may be installed in another way.
    lacking = {name for name in broken if "missing-module" in [one["id"] for one in cells[name]["warnings"]]}
    print(f"of {len(broken)} failing imports, {len(failed)} fail and {len(lacking - failed)} lack a package")
    assert {name: cells[name]["detail"] for name in failed - broken} == {}
    assert len(failed | lacking) * 2 >= len(broken)


@pytest.mark.slow("newest-torch")
@pytest.mark.parametrize("state", ["links", "fail"])
def test_torch_geometric_stops_importing_where_check_says(real, tmp_path, state):
    outcome = real(
        "check",
        "torch-geometric==2.8.1",
        "--torch",
        "all",
        "--python",
        "3.12",
        "--json",
        env={"MATRIX_NO_SEARCH": 1},
    )
    states = list(outcome.by("torch").items())
    edge = max(place for place, (_, one) in enumerate(states) if one == "links")
    torch, said = states[edge + (state == "fail")]
    python = make_venv(
        tmp_path / "env", "torch-geometric==2.8.1", f"torch=={torch}", env=real.env, python="3.12"
    )
    error = import_errors(python, ["torch_geometric"], tmp_path)["torch_geometric"]
    assert (said, "torch.jit" in error) == (state, state == "fail"), error
