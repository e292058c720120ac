"""Measures `matrix check` against installing and importing torch.

    python3 benchmarks/check.py [--rounds N] [--python 3.10]

It downloads about 4 GB a round into temporary folders, from the default index. The 1,000 pairs are real torch
builds against real extensions, whose records are kept in the user's own cache.
"""

import argparse
import json
import re
import statistics
import tempfile
from pathlib import Path

from measuring import BUILD, MATRIX, Measured, measure, report

TORCH = "2.3.1"
LINKING, FAILING, LARGE = "fbgemm-gpu-cpu==0.7.0", "torchtext==0.13.0", "torchvision==0.23.0"
UNRECORDED_PYTHON = "3.9"

TORCHES = ["1.11.0", "1.12.0", "1.12.1", "1.13.0", "1.13.1", "2.0.0", "2.0.1", "2.1.0", "2.1.1", "2.1.2"]
TORCHES += ["2.2.0", "2.2.1", "2.2.2", "2.3.0", "2.3.1", "2.4.0", "2.4.1", "2.5.0", "2.5.1", "2.6.0"]
RELEASES = {
    "torchvision": "0.12.0 0.13.0 0.13.1 0.14.0 0.14.1 0.15.1 0.15.2 0.16.0 0.16.1 0.16.2 0.17.0 0.17.1 "
    "0.17.2 0.18.0 0.18.1 0.19.0 0.19.1 0.20.0 0.20.1 0.21.0",
    "torchaudio": "0.11.0 0.12.1 0.13.1 2.0.2 2.1.2 2.2.2 2.3.1 2.4.1 2.5.1 2.6.0",
    "torchtext": "0.12.0 0.13.0 0.13.1 0.14.0 0.14.1 0.15.1 0.15.2 0.16.0 0.16.1 0.16.2 0.17.0 0.17.1 "
    "0.17.2 0.18.0",
    "functorch": "0.1.1 0.2.0 0.2.1",
    "fbgemm-gpu-cpu": "0.6.0 0.7.0 0.8.0",
}


def check(python: str, extensions: list[str], torches: list[str], *options: object) -> Measured:
    words = ["check", "--json", "--python", python, *options, *extensions, "--torch", *torches]
    # One pair has the default settings. Of a thousand, only the verdicts are timed.
    settings = ["MATRIX_NO_SEARCH=1"] if len(extensions) * len(torches) > 1 or "all" in torches else []
    return measure("env", *settings, MATRIX, *words, allowed=(0, 1))


def first_check(python: str, extension: str, torch: str, state: str) -> Measured:
    with tempfile.TemporaryDirectory(dir=BUILD) as cache:
        checked = check(python, [extension], [torch], "--cache", cache)
    assert state in [cell["state"] for cell in json.loads(checked.stdout)["cells"]]
    assert ("reading torch-" in checked.stderr) == (python == UNRECORDED_PYTHON)
    return checked


def empty_cache(python: str, interpreter: str, rounds: int) -> float:
    """Prints the figures of first checks, and returns the time of one `import torch`."""
    cases = {
        "a known torch, a pair that links": (python, LINKING, TORCH, "links"),
        "a known torch, a pair that fails": (python, FAILING, TORCH, "fail"),
        f"{LARGE} against all releases": (python, LARGE, "all", "links"),
        "another torch, a pair that links": (UNRECORDED_PYTHON, LINKING, TORCH, "links"),
        "another torch, a pair that fails": (UNRECORDED_PYTHON, FAILING, TORCH, "fail"),
    }
    checks: dict[str, list[Measured]] = {name: [] for name in cases}
    installs, imports = [], []
    for _ in range(rounds):
        for name, case in cases.items():
            checks[name].append(first_check(*case))
        with tempfile.TemporaryDirectory(dir=BUILD) as name:
            folder = Path(name)
            measure(BUILD / "uv", "venv", "--python", interpreter, folder / "env")
            target = ["--python", folder / "env/bin/python", "--cache-dir", folder / "uv"]
            installs.append(measure(BUILD / "uv", "pip", "install", *target, f"torch=={TORCH}"))
            # The first import writes the bytecode.
            imports += [measure(folder / "env/bin/python", "-c", "import torch") for _ in range(4)][1:]
    install = statistics.median(one.seconds for one in installs)
    report(f"uv installs torch {TORCH} into an empty cache", install, "s")
    for name, runs in checks.items():
        seconds = statistics.median(one.seconds for one in runs)
        report(name, seconds, "s")
        report("  times as fast", install / seconds, "")
        report("  peak memory", max(one.megabytes for one in runs), "MB")
        for fetched, size in re.findall(r"torch-\S+: fetched (\d+) MB of (\d+) MB", runs[-1].stderr):
            report("  share of torch's wheel fetched", int(fetched) / int(size), "")
    return statistics.median(one.seconds for one in imports)


def many_pairs(python: str, one_import: float) -> None:
    extensions = [f"{name}=={version}" for name, versions in RELEASES.items() for version in versions.split()]
    cells = json.loads(check(python, extensions, TORCHES).stdout)["cells"]
    assert len(cells) == 1000 and {cell["state"] for cell in cells} <= {"links", "fail"}
    runs = [check(python, extensions, TORCHES) for _ in range(6)][1:]
    seconds = statistics.median(one.seconds for one in runs)
    report("import torch", one_import, "s")
    report(
        f"1,000 pairs with records at hand, {sum(c['state'] == 'fail' for c in cells)} failing", seconds, "s"
    )
    report("  times one import", seconds / one_import, "", "at most 1")
    report("  peak memory", max(one.megabytes for one in runs), "MB")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures `matrix check`.")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--python", default="3.10", help="the version that the wheels are for")
    parser.add_argument("--interpreter", help="such a Python for uv to install into, if uv finds none")
    options = parser.parse_args()
    one_import = empty_cache(options.python, options.interpreter or options.python, options.rounds)
    many_pairs(options.python, one_import)


if __name__ == "__main__":
    main()
