"""Measures planning, storing and reporting 1,000 cells and 10,000.

    python3 benchmarks/scale.py [--rounds N]

It needs no network. The torches are local wheels whose import fails, so every cell gets a verdict, a cause
and its evidence, and no time goes to probes.
"""

import argparse
import json
import re
import statistics
import tempfile
from pathlib import Path

from measuring import BUILD, MATRIX, Measured, measure, report, wheel

COLUMNS = 20


def one_night(folder: Path, cells: int) -> list[Measured]:
    """Each call adds a run to the same state, so later ones report a history too."""
    file, places = folder / f"{cells}.yaml", ["--state", folder / str(cells), "--cache", folder / "cache"]
    steps = [measure(MATRIX, "plan", file, *places)]
    steps.append(measure(MATRIX, "run", file, *places, allowed=(1,)))
    assert re.search(rf"\b{cells} (cells )?fail", steps[-1].stdout.replace(",", ""))
    for suffix in ("html", "json", "xml", "md"):
        steps.append(measure(MATRIX, "report", *places, "-o", folder / f"report.{suffix}"))
    return steps


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures how `matrix` grows with the grid.")
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    nights: dict[int, list[list[Measured]]] = {1000: [], 10000: []}
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder = Path(name)
        torches = [{"wheel": wheel(folder, "torch", f"2.{n}.0", "raise ImportError")} for n in range(COLUMNS)]
        for cells in nights:
            wheels = [wheel(folder, "ext", f"1.{n}", "") for n in range(cells // COLUMNS)]
            rows = {"recipe": {"name": "ext"}, "wheels": wheels}
            (folder / f"{cells}.yaml").write_text(json.dumps({"torch": torches, "extensions": rows}))
            one_night(folder, cells)
        for _ in range(rounds):
            for cells, measured in nights.items():
                measured.append(one_night(folder, cells))
    took = {
        n: statistics.median(sum(step.seconds for step in one) for one in all) for n, all in nights.items()
    }
    for cells, seconds in took.items():
        report(f"plan, run and four reports of {cells:,} cells", seconds, "s")
    report("  ratio", took[10000] / took[1000], "", "at most 12")
    report("peak memory", max(step.megabytes for one in nights[10000] for step in one), "MB", "under 200")


if __name__ == "__main__":
    main()
