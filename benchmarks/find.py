"""Measures `matrix find`, and `check` with its fix, with default settings and from empty caches.

    python3 benchmarks/find.py [--rounds N] [--python 3.12] [PART...]

The parts are `speed`, which downloads about 6 GB a round for uv's side, `reading`, which downloads one wheel
of vLLM, and `scale`, which needs no network.
"""

import argparse
import json
import re
import statistics
import tempfile
import zipfile
from pathlib import Path

from measuring import BUILD, MATRIX, Measured, install, measure, report, wheel

PACKAGES = 2000


def cold(*words: object) -> Measured:
    with tempfile.TemporaryDirectory(dir=BUILD) as cache:
        return measure(MATRIX, *words, "--json", "--cache", cache, allowed=(0, 1, 3))


def beside_uv(name: str, aim: int, rounds: list[tuple[Measured, Measured]]) -> None:
    ours, uvs = (statistics.median(one.seconds for one in runs) for runs in zip(*rounds))
    report(name, ours, "s")
    report("  uv installs the answer", uvs, "s")
    report("  times as fast", uvs / ours, "", f"at least {aim}")


def speed(python: str, rounds: int) -> None:
    finds, checks = [], []
    for _ in range(rounds):
        found = cold("find", "torchvision", "torchaudio", "--python", python)
        finds.append((found, install(python, *json.loads(found.stdout)["install"])))
        checked = cold("check", "torchvision==0.21.0", "--torch", "2.7.1", "--python", python)
        (cell,) = json.loads(checked.stdout)["cells"]
        checks.append((checked, install(python, "torch==2.7.1", *cell["cause"]["install"])))
    beside_uv("find torchvision torchaudio", 10, finds)
    beside_uv("check of a failing pair, with its fix", 20, checks)


def reading(python: str, _: int) -> None:
    for request, name, aim in [
        ("vllm", "vllm", 1),
        ("vllm==0.8.5 transformers==4.46.3", r"\w+", 0),
        ("torchvision torch==2.7.1 --platform windows-x86_64", "torch", 1),
    ]:
        found = cold("find", *request.split(), "--python", python)
        wheels = set(re.findall(rf"^reading ({name}-\S+)", found.stderr, re.MULTILINE))
        report(f"find {request}", found.seconds, "s")
        report(f"  wheels read of {name if name.isalpha() else 'any package'}", len(wheels), "", f"{aim}")


def scale(_: str, rounds: int) -> None:
    """The packages lie in a folder, beside a torch that is only its name and one library."""
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder = Path(name)
        names = [f"matrix_scale_{n}" for n in range(PACKAGES)]
        for one in names:
            wheel(folder, one, "1.0", "")
        (folder / "set.txt").write_text("\n".join(["--no-index", f"-f {folder}", "torch", *names]))
        library = folder / "libc10.so"
        measure("g++", "-shared", "-x", "c++", "/dev/null", "-o", library)
        with zipfile.ZipFile(wheel(folder, "torch", "2.0", ""), "a") as torch:
            torch.write(library, "torch/lib/libc10.so")
        runs = {
            one: [cold(one, "-r", folder / "set.txt") for _ in range(rounds)] for one in ("check", "find")
        }
    assert len(json.loads(runs["find"][0].stdout)["packages"]) == PACKAGES + 1
    times = {
        command: statistics.median(one.seconds for one in measured) for command, measured in runs.items()
    }
    for command, seconds in times.items():
        report(f"{command} -r of {PACKAGES:,} packages", seconds, "s")
    report("  ratio", times["find"] / times["check"], "", "at most 2")


def main() -> None:
    parts = {part.__name__: part for part in (speed, reading, scale)}
    parser = argparse.ArgumentParser(description="Measures `matrix find` and the search for a fix.")
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--python", default="3.12")
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.python, options.rounds)


if __name__ == "__main__":
    main()
