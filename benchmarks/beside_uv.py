"""Installs what `matrix find` gives and what plain uv takes for 30 requests, and runs an operation in each.

    python3 benchmarks/beside_uv.py [PATTERN...]

It uses your own caches of matrix and uv, and needs a Python 3.10 and a Python 3.12. The requests share a few
torches, which take about 30 GB.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from measuring import BUILD, MATRIX

OPERATIONS = {
    "accelerate": "from accelerate import Accelerator; Accelerator().prepare(torch.nn.Linear(2, 2))",
    "captum": "from captum.attr import Saliency; Saliency(torch.nn.Linear(32, 2)).attribute(x[0, 0], 0)",
    "diffusers": "from diffusers import AutoencoderKL; AutoencoderKL()(x)",
    "e3nn": "from e3nn import o3; o3.spherical_harmonics(2, torch.ones(2, 3), True)",
    "fbgemm-gpu-cpu": "import fbgemm_gpu; torch.ops.fbgemm.asynchronous_complete_cumsum(torch.arange(3))",
    "gpytorch": "import gpytorch; gpytorch.kernels.RBFKernel()(x[0, 0]).to_dense()",
    "kornia": "import kornia; kornia.color.rgb_to_grayscale(x)",
    "lightning": "import lightning; lightning.Fabric(accelerator='cpu').setup(torch.nn.Linear(2, 2))",
    "monai": "from monai.networks.nets import UNet; UNet(2, 3, 1, (4, 8), (2,))(x)",
    "opacus": "import opacus; opacus.GradSampleModule(torch.nn.Linear(32, 2))(x).sum().backward()",
    "open-clip-torch": "import open_clip; open_clip.tokenize(['a'])",
    "peft": "import peft; peft.get_peft_model(torch.nn.Sequential(torch.nn.Linear(2, 2)), "
    "peft.LoraConfig(target_modules=['0']))",
    "pyro-ppl": "import pyro; pyro.sample('a', pyro.distributions.Normal(0., 1.))",
    "pytorch-lightning": "import pytorch_lightning; pytorch_lightning.Trainer(logger=False)",
    "sentence-transformers": "from sentence_transformers import util; util.cos_sim(x[0, 0], x[0, 0])",
    "speechbrain": "from speechbrain.lobes.features import Fbank; Fbank()(torch.rand(1, 1600))",
    "tensordict": "from tensordict import TensorDict; TensorDict({'a': x}, [1]).sum()",
    "timm": "import timm; timm.create_model('resnet18').eval()(x)",
    "torch-audiomentations": "from torch_audiomentations import Gain; Gain()(x[0], 16000)",
    "torchao": "from torchao.quantization import quantize_",
    "torchaudio": "import torchaudio; torchaudio.functional.lfilter(x[0, 0], torch.ones(2), torch.ones(2))",
    "torchdata": "import torchdata.stateful_dataloader as data; list(data.StatefulDataLoader([1]))",
    "torchmetrics": "import torchmetrics; torchmetrics.MeanSquaredError()(x, x)",
    "torchrl": "from torchrl._torchrl import SumSegmentTreeFp32; SumSegmentTreeFp32(4).query(0, 4)",
    "torchtext": "from torchtext.vocab import build_vocab_from_iterator as build; build([['a']])(['a'])",
    "torchtune": "from torchtune.modules import RMSNorm; RMSNorm(32)(x)",
    "torchvision": "import torchvision; torchvision.ops.nms(torch.arange(4.)[None], torch.ones(1), .5)",
    "transformers": "from transformers import BertConfig, BertModel; "
    "BertModel(BertConfig(hidden_size=12))(torch.ones(1, 2).long())",
}
REQUESTS = [
    "timm",
    "kornia torchmetrics",
    "pytorch-lightning",
    "accelerate transformers",
    "diffusers torch",
    "sentence-transformers",
    "peft",
    "monai",
    "speechbrain",
    "torchdata",
    "torchao torch",
    "torchtune torchao torch",
    "torch-audiomentations",
    "e3nn",
    "opacus",
    "captum gpytorch pyro-ppl",
    "open-clip-torch torch==2.7.1",
    "tensordict torchrl torch==2.7.1",
    "torchaudio torchvision torch==2.7.1",
    "torchao torch==2.7.1",
    "diffusers transformers torch==2.7.1",
    "fbgemm-gpu-cpu torchmetrics torch==2.7.1",
    "peft torch==2.7.1",
    "torchtext torch==1.13.1",
    "timm torch==1.13.1",
    "lightning torch==1.13.1",
    "kornia torch==1.13.1",
    "diffusers torch==1.13.1",
    "accelerate transformers torch==1.13.1",
    "monai torch==1.13.1",
]


@dataclass
class Trial:
    failure: str  # the last line of the error; empty if all worked
    pins: set[str]


def last_line(done: subprocess.CompletedProcess[str]) -> str:
    return (
        "" if done.returncode == 0 else (done.stderr.strip() or str(done.returncode)).splitlines()[-1][:160]
    )


def install_and_run(command: str, python: str, names: list[str], scratch: Path) -> Trial:
    """Each environment has the same path, so that they share the bytecode of the files that they share."""
    folder = scratch / "env"
    env = {**os.environ, "VIRTUAL_ENV": str(folder), "PATH": f"{BUILD}:{os.environ['PATH']}"}
    env["PYTHONPYCACHEPREFIX"] = str(scratch / "bytecode")

    def shell(line: str, text: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            line, shell=True, env=env, input=text, capture_output=True, text=True, cwd=scratch
        )

    done = shell(f"uv venv -q --clear --python {python} env && {command}")
    code = ["import torch", "x = torch.rand(1, 3, 32, 32)", *(OPERATIONS[name] for name in names)]
    failure = last_line(done) or last_line(shell("env/bin/python", "\n".join(code)))
    return Trial(failure, set(shell("uv pip freeze").stdout.split()))


def compare(request: str, scratch: Path) -> tuple[bool, bool, bool]:
    """Whether uv's set works, whether that of `find` does, and whether the named releases agree."""
    python = "3.10" if "torch==1." in request else "3.12"
    names = [word for word in request.split() if word in OPERATIONS]
    words = ["find", *request.split(), "--python", python, "--installer", "uv", "--json"]
    answer = json.loads(subprocess.run([MATRIX, *words], capture_output=True, text=True).stdout)
    plain = install_and_run(f"uv pip install {request}", python, names, scratch)
    same = plain.pins == set(answer["packages"])
    if not answer["found"]:
        found = Trial(answer["summary"], set())
    else:
        found = plain if same else install_and_run(answer["command"], python, names, scratch)
    print(request, f"  uv:   {plain.failure or 'works'}", sep="\n")
    print(
        f"  find: {found.failure or 'works'}: {'the same' if same else ' '.join(answer['install'])}",
        flush=True,
    )
    differing = {pin.partition("==")[0] for pin in plain.pins ^ set(answer["packages"])}
    return not plain.failure, not found.failure, not differing & {"torch", *names}


def main() -> None:
    patterns = sys.argv[1:] or ["*"]
    chosen = [one for one in REQUESTS if any(fnmatch(one, pattern) for pattern in patterns)]
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        results = [compare(one, Path(scratch)) for one in chosen]
    kept = [works and same for with_uv, works, same in results if with_uv]
    mended = [works for with_uv, works, _ in results if not with_uv]
    print(f"Where uv works, find has the same releases: {sum(kept)} of {len(kept)}")
    print(f"Where uv fails, find works: {sum(mended)} of {len(mended)}")


if __name__ == "__main__":
    main()
