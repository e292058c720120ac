"""Measures `matrix compare` against importing torch, and against installing and importing the ecosystem.

    python3 benchmarks/compare.py [--rounds N] [--python 3.12] [--torches OLD NEW] [--packages NAME...]

It installs both torches and every package from the default index with an empty cache: up to 30 GB.
"""

import argparse
import re
import shutil
import statistics
import tempfile
from pathlib import Path

from measuring import BUILD, MATRIX, measure, report

ANY_STATUS = tuple(range(-64, 256))
ENTRY = re.compile(r"recipe: (?:\{name: )?([\w-]+)(?:.*import: \[?(?:torch, )?([\w.]+))?")


def ecosystem() -> dict[str, str]:
    """The module to import for each package of the shipped list."""
    text = (BUILD.parent / "matrices/ecosystem.yaml").read_text()
    found = {name: module or name.replace("-", "_") for name, module in ENTRY.findall(text)}
    return {name.replace("fbgemm_gpu", "fbgemm-gpu"): module for name, module in found.items()}


def median(rounds: int, *command: object) -> float:
    return statistics.median([measure(*command, allowed=(0, 1)).seconds for _ in range(rounds + 1)][1:])


def install_and_import(folder: Path, python: str, torch: str, packages: dict[str, str]) -> float:
    """One environment for the torch. Each package is added to it with that torch held, and is imported."""
    env, held = folder / "env", folder / "held.txt"
    held.write_text(f"torch=={torch}\n")
    install = [BUILD / "uv", "pip", "install", "--python", env, "--cache-dir", folder / "uv", "--no-build"]
    seconds = measure(BUILD / "uv", "venv", "--python", python, env).seconds
    seconds += measure(*install, "-r", held).seconds
    for name, module in packages.items():
        seconds += measure(
            *install, "--upgrade-package", name, "--override", held, name, allowed=ANY_STATUS
        ).seconds
        seconds += measure(env / "bin/python", "-c", f"import torch, {module}", allowed=ANY_STATUS).seconds
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures `matrix compare`.")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--python", default="3.12")
    parser.add_argument("--torches", nargs=2, default=["2.10.0", "2.16.0"])
    parser.add_argument("--packages", nargs="+", help="only these of the ecosystem")
    options = parser.parse_args()
    packages = {name: module for name, module in ecosystem().items() if name in (options.packages or [name])}
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder = Path(name)
        compare = [
            MATRIX,
            "compare",
            *options.torches,
            "--python",
            options.python,
            "--cache",
            folder / "cache",
        ]
        recorded = median(options.rounds, "env", "UV_OFFLINE=1", *compare)
        judged = measure(*compare, "--with", *packages, allowed=(0, 1, 3)).seconds
        installed = 0.0
        for torch in options.torches:
            shutil.rmtree(folder / "env", ignore_errors=True)
            installed += install_and_import(folder, options.python, torch, packages)
        imported = median(options.rounds, folder / "env/bin/python", "-c", "import torch")
    report("two recorded torches, compared", recorded, "s")
    report(f"  one import of torch {options.torches[1]}", imported, "s")
    report("  times as fast", imported / recorded, "", "at least 1")
    report(f"the newest release of {len(packages)} packages on both", judged, "s")
    report("  installing and importing them", installed, "s")
    report("  times as fast", installed / judged, "", "at least 10")


if __name__ == "__main__":
    main()
