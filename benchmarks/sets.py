"""Measures `check -r` against uv's install of the same packages, both from empty caches.

    python3 benchmarks/sets.py [--rounds N] [--python 3.12]

It downloads about 4 GB a round into temporary folders, from the default index.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from measuring import BUILD, MATRIX, Measured, install, measure, report

SERVING_STACK = "vllm==0.36.0"


def twice(python: str, *words: object) -> tuple[Measured, Measured]:
    """From an empty cache, and then again."""
    with tempfile.TemporaryDirectory(dir=BUILD) as cache:
        command = [MATRIX, *words, "--json", "--python", python, "--cache", cache]
        return measure(*command, allowed=(0, 3)), measure(*command, allowed=(0, 3))


def compare(name: str, rounds: list[tuple[Measured, Measured, Measured]]) -> None:
    first, again, installed = (statistics.median(one.seconds for one in runs) for runs in zip(*rounds))
    report(name, first, "s")
    report("  uv installs it", installed, "s")
    report("  times as fast", installed / first, "", "at least 5")
    report("  asked again", again, "s")
    report("  peak memory", max(one.megabytes for one, _, _ in rounds), "MB")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures `matrix check -r`.")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--python", default="3.12")
    options = parser.parse_args()
    checks = []
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        wanted, lock = Path(name, "wanted.txt"), Path(name, "pylock.toml")
        wanted.write_text(SERVING_STACK)
        measure(BUILD / "uv", "pip", "compile", wanted, "--python-version", options.python, "-o", lock)
        for _ in range(options.rounds):
            checks.append((*twice(options.python, "check", "-r", lock), install(options.python, "-r", lock)))
    compare(f"check of the lock of {SERVING_STACK}", checks)


if __name__ == "__main__":
    main()
