"""Measures imports on paper against a real import, and as the number of files grows.

    python3 benchmarks/imports.py [--rounds N] [--python 3.12]

It installs one torch, about 3 GB, from the default index.
"""

import argparse
import statistics
import tempfile
import zipfile
from pathlib import Path

from measuring import BUILD, MATRIX, measure, report

PACKAGE, MODULE, TORCH = "torch-geometric==2.8.1", "torch_geometric", "2.7.1"
LAYER = """
class Layer{number}(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(x) if x.dim() > {number} else torch.nn.functional.gelu(x)
"""


def median(rounds: int, *command: object) -> float:
    """The time of a command that has run before."""
    return statistics.median([measure(*command, allowed=(0, 1)).seconds for _ in range(rounds + 1)][1:])


def generated(folder: Path, count: int) -> Path:
    """A wheel whose import reaches this many files."""
    wheel = folder / f"made-{count}-py3-none-any.whl"
    source = "import torch\n" + "".join(LAYER.format(number=number) for number in range(20))
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"made-{count}.dist-info/METADATA", f"Name: made\nVersion: {count}\n")
        archive.writestr("made/__init__.py", "".join(f"from .m{n} import Layer0\n" for n in range(count)))
        for number in range(count):
            archive.writestr(f"made/m{number}.py", source)
    return wheel


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures the Python half of `matrix check`.")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--python", default="3.12")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder = Path(name)
        check = [MATRIX, "check", "--json", "--python", options.python, "--cache", folder / "cache"]
        paper = median(options.rounds, *check, PACKAGE, "--torch", "all")
        measure(BUILD / "uv", "venv", "--python", options.python, folder / "env")
        measure(BUILD / "uv", "pip", "install", "--python", folder / "env", PACKAGE, f"torch=={TORCH}")
        real = median(options.rounds, folder / "env/bin/python", "-c", f"import {MODULE}")
        few, many = (
            median(options.rounds, *check, generated(folder, count), "--torch", TORCH)
            for count in (500, 5000)
        )
    report(f"{PACKAGE} on every torch, asked again", paper, "s")
    report(f"  one real import, on torch {TORCH}", real, "s")
    report("  times as fast", real / paper, "", "at least 1")
    report("a package of 500 files", few, "s")
    report("  of 5,000 files", many, "s")
    report("  times as long", many / few, "", "at most 12")


if __name__ == "__main__":
    main()
