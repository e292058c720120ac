"""Measures `matrix check` against installing and importing torch.

    python3 benchmarks/check.py [--rounds N] [--python 3.10]

It downloads about 3 GB a round into temporary folders, from the default index. The 1,000 pairs are real torch
builds against real extensions, with their records in the user's own cache: making those takes minutes, once.
"""

import argparse
import json
import re
import statistics
import tempfile
from pathlib import Path

from measuring import BUILD, MATRIX, Measured, measure, megabytes_in, report

TORCH = "2.3.1"
EXTENSION = "fbgemm-gpu-cpu==0.7.0"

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
    return measure(MATRIX, *words, allowed=(0, 1))


def unseen_torch(python: str, interpreter: str, rounds: int) -> float:
    """Prints the figures of a first check, and returns the time of one `import torch`."""
    checks, failing, installs, imports = [], [], [], []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory(dir=BUILD) as name:
            folder = Path(name)
            checks.append(check(python, [EXTENSION], [TORCH], "--cache", folder / "cache"))
            assert [cell["state"] for cell in json.loads(checks[-1].stdout)["cells"]] == ["links"]
            # This pair lacks a symbol, so libtorch_cuda has to be searched too.
            failing.append(check(python, ["torchtext==0.13.0"], [TORCH], "--cache", folder / "whole"))
            kept = megabytes_in(folder / "whole")
            measure(BUILD / "uv", "venv", "--python", interpreter, folder / "env")
            target = ["--python", folder / "env/bin/python", "--cache-dir", folder / "uv"]
            installs.append(measure(BUILD / "uv", "pip", "install", *target, f"torch=={TORCH}"))
            # The first import writes the bytecode.
            imports += [measure(folder / "env/bin/python", "-c", "import torch") for _ in range(4)][1:]
    install = statistics.median(one.seconds for one in installs)
    first = statistics.median(one.seconds for one in checks)
    whole = statistics.median(one.seconds for one in failing)
    (fetched, size), *_ = re.findall(r"torch-\S+: fetched (\d+) MB of (\d+) MB", checks[-1].stderr)
    report(f"uv installs torch {TORCH} into an empty cache", install, "s")
    report("check, of a pair that links", first, "s")
    report("  times as fast", install / first, "", "at least 2")
    report("  share of the wheel fetched", int(fetched) / int(size), "", "under 0.25")
    report("check, of a pair that fails", whole, "s")
    report("  times as fast", install / whole, "", "at least 2")
    report("peak memory", max(one.megabytes for one in checks + failing), "MB", "under 300")
    report("kept on disk", kept, "MB", "under 20")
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
    one_import = unseen_torch(options.python, options.interpreter or options.python, options.rounds)
    many_pairs(options.python, one_import)


if __name__ == "__main__":
    main()
