"""`matrix find` and its fixes on real packages. Each line that it prints is run in a plain environment."""

import re
import shutil
import subprocess

import pytest
from support import todays_wheels as today
from support.product import UV, make_venv

pytestmark = pytest.mark.real
slow = pytest.mark.slow

# What loads each package's binaries and calls into them, as far as that goes without a GPU.
CALLS = {
    "torchtext": """from torchtext.vocab import build_vocab_from_iterator
assert build_vocab_from_iterator([["a"]])(["a"]) == [0]""",
    "torchvision": """import torchvision
torchvision.ops.nms(torch.tensor([[0., 0, 1, 1]]), torch.ones(1), .5)""",
    "torchaudio": """import torchaudio
assert torchaudio._extension._IS_TORCHAUDIO_EXT_AVAILABLE
torchaudio.functional.lfilter(torch.ones(9), torch.tensor([1., .1]), torch.ones(2))""",
    "fbgemm-gpu-cpu": """import fbgemm_gpu
torch.ops.fbgemm.jagged_2d_to_dense(torch.ones(3, 2), torch.tensor([0, 1, 3]), 2)""",
    "xformers": """from xformers import _cpp_lib
assert _cpp_lib._cpp_library_load_exception is None and _cpp_lib._build_metadata""",
    "torchrl": """from torchrl._torchrl import SumSegmentTreeFp32
tree = SumSegmentTreeFp32(4)
tree[1] = 2.
assert tree.query(0, 4) == 2""",
    "torchao": """import glob, torchao
torch.ops.load_library(sorted(glob.glob(torchao.__path__[0] + "/_C*.so"))[0])""",
    "torchdata": "import torchdata._torchdata",
    "metatensor-torch": """import metatensor.torch
metatensor.torch.Labels(["a"], torch.tensor([[0], [1]]))""",
    "vesin-torch": """import importlib.util
vesin = importlib.import_module("vesin_torch" if importlib.util.find_spec("vesin_torch") else "vesin.torch")
vesin.NeighborList(1., True).compute(torch.eye(3).double(), torch.eye(3).double(), True, "ij")""",
    "sphericart-torch": """import sphericart.torch
sphericart.torch.SphericalHarmonics(2).compute(torch.ones(2, 3))""",
    "intel-extension-for-pytorch": """import intel_extension_for_pytorch
intel_extension_for_pytorch.optimize(torch.nn.Linear(2, 2).eval())""",
}
REQUESTS = [
    "torchtext",
    "fbgemm-gpu-cpu torch==2.7.1",
    "torchvision --gpu v100",
    "torchvision torchaudio xformers",
    "torchvision torchaudio",
    "torchaudio torch==2.10.0",
    "torchaudio --driver 550",
    "fbgemm-gpu-cpu",
    "torchtext torchvision",
    "torchrl torch==2.7.1",
    "vesin-torch<0.4",
    "metatensor-torch sphericart-torch",
    "intel-extension-for-pytorch",
]


class Plain:
    """Plain environments, one at a time."""

    def __init__(self, real, folder):
        self.folder = folder / "env"
        self.env = {**real.env, "VIRTUAL_ENV": str(self.folder)}
        self.env["PATH"] = f"{UV.parent}:{self.env['PATH']}"

    def works(self, commands, names, python=today.PYTHON):
        """What is wrong after these commands in a new environment; nothing if each package works."""
        shutil.rmtree(self.folder, ignore_errors=True)
        interpreter = make_venv(self.folder, env=self.env, python=python)
        for command in commands:
            subprocess.run(command, shell=True, check=True, env=self.env, capture_output=True)
        code = "\n".join(["import torch", *(CALLS[name] for name in names)])
        done = subprocess.run([interpreter, "-c", code], capture_output=True, text=True)
        return "" if done.returncode == 0 else f"status {done.returncode}: {done.stderr[-600:]}"


def names_in(request):
    return [name for word in request.split() if (name := word.partition("<")[0]) in CALLS]


@slow("published-wheels")
def test_the_last_torchtext(real):
    answer = real("find", "torchtext", "--python", "3.12", "--json").json
    assert answer["install"] == ["torch==2.3.1", "torchtext==0.18.0"]


@slow("published-wheels")
@pytest.mark.parametrize(("torch", "release"), [("2.7.1", "0.5"), ("2.8.0", "0.7.0")])
def test_the_date_decides_between_torches_that_binaries_cannot_tell_apart(real, torch, release):
    """0.7.0 links with both. On 2.7.1 its kernels go under the wrong key, and it opens no video."""
    answer = real("find", "torchcodec", f"torch=={torch}", "--python", "3.11", "--json").json
    assert f"torchcodec=={release}" in answer["install"]


@slow("published-wheels")
def test_a_stray_module_for_another_python_fails_no_abi3_wheel(real):
    outcome = real("check", "torchao==0.13.0", "--torch", "2.8.0", "--python", "3.11", "--json")
    assert outcome.cell()["state"] == "links"


@slow("find-commands")
@pytest.mark.parametrize("wish", REQUESTS)
def test_the_printed_line_works(real, tmp_path, wish):
    answer = real("find", *wish.split(), "--python", today.PYTHON, "--installer", "uv", "--json").json
    plain = Plain(real, tmp_path)
    assert plain.works([answer["command"]], names_in(wish)) == ""


@slow("published-wheels")
@pytest.mark.parametrize(
    ("wish", "pin"),
    [
        ("deepspeed", r"deepspeed==0\.[1-9]\d\.\d+"),
        ("hydra-core lightning torch==2.7.1", r"hydra-core==1\.3\..*"),
        ("openai-whisper torchaudio", r"torch==2\.[1-9]\d\..*"),
        ("torchtext<0.13.1 torch==1.12.1", r"torchtext==0\.6\.0"),
    ],
)
def test_source_packages_and_last_resorts_are_releases_like_any_other(real, wish, pin):
    answer = real("find", *wish.split(), "--python", "3.10", "--json").json
    assert any(re.fullmatch(pin, one) for one in answer["install"])


@slow("find-commands")
def test_a_real_lock_moves_to_a_newer_torch_and_installs(real, tmp_path):
    wanted = "torch==2.7.1 torchvision torchaudio timm kornia torchmetrics einops tqdm pyyaml requests"
    old, new = tmp_path / "pylock.old.toml", tmp_path / "pylock.toml"
    words = [
        UV,
        "pip",
        "compile",
        "-",
        "--python-version",
        today.PYTHON,
        "--exclude-newer",
        "2025-07-01",
        "-o",
        old,
    ]
    subprocess.run(words, input="\n".join(wanted.split()), text=True, check=True, env=real.env)
    answer = real("find", "torch", "--from", old, "--python", today.PYTHON, "-o", new, "--json").json
    changed = {one["package"] for one in answer["changes"]}
    assert {"torch", "torchvision"} <= changed and not changed & {"einops", "tqdm", "pyyaml", "requests"}
    commands = [f"uv pip install -r {new}", "$VIRTUAL_ENV/bin/python -c 'import timm, kornia, torchmetrics'"]
    assert Plain(real, tmp_path).works(commands, ["torchvision", "torchaudio"]) == ""


@slow("torch-2.7")
def test_verify_runs_the_recipe(real):
    outcome = real("find", "torchvision", "torch==2.7.1", "--python", today.PYTHON, "--verify", "--json")
    assert outcome.json["verified"] and outcome.probes("torchvision==0.22.1")["nms"] == "pass"


def fix_of(real, row, torch, **env):
    env = {"MATRIX_NO_SEARCH": "", **env}
    return real("check", row, "--torch", torch, "--python", today.PYTHON, "--json", env=env).cell()["cause"]


@slow("published-wheels")
def test_the_database_stands_in_for_the_index(real):
    assert fix_of(real, "torchvision==0.21.0", "2.7.1")["install"] == ["torchvision==0.22.1"]
    assert fix_of(real, "torchvision==0.21.0", "2.7.1", MATRIX_NO_SEARCH="1")["install"] == ["torch==2.6.0"]


@slow("published-wheels")
@pytest.mark.parametrize(("row", "torch"), today.PAIRS)
def test_only_a_failing_pair_gets_a_command_or_a_plain_no(real, row, torch):
    cause = fix_of(real, row, torch)
    if today.PAIRS[row, torch] in (today.WORKS, today.DRIVER):
        assert cause is None
    else:
        print("FIX", row, torch, cause["fix"])
        # Wheels of hundreds of megabytes take a search past the budget of a fix.
        is_referred = f"matrix find {row.partition('==')[0]} torch=={torch}" in cause["fix"]
        assert "install" in cause or cause["fix"].startswith("No release of") or is_referred, cause


@slow("fix-commands")
@pytest.mark.parametrize(
    ("row", "torch"),
    [
        ("torchvision==0.21.0", "2.7.1"),
        ("torchvision==0.29.1", "2.10.0"),
        ("torchaudio==2.7.1", "2.6.0"),
        ("torchaudio==2.10.0", "2.14.1"),
        ("fbgemm-gpu-cpu==1.2.0", "2.10.0"),
        ("vesin-torch==0.3.7", "2.10.0"),
        ("metatensor-torch==0.7.6", "2.14.1"),
        ("torchao==0.9.0", "2.7.1"),
        ("xformers==0.0.35", "2.7.1"),
        ("xformers==0.0.35", "2.14.1"),
        ("intel-extension-for-pytorch==2.6.0", "2.10.0"),
    ],
)
def test_the_fix_mends_the_environment(real, tmp_path, row, torch):
    command = fix_of(real, row, torch)["command"].removeprefix("uv ")
    broken = [f"uv pip install torch=={torch} numpy 'setuptools<81'", f"uv pip install --no-deps {row}"]
    assert Plain(real, tmp_path).works([*broken, f"uv {command}"], [row.partition("==")[0]]) == ""
