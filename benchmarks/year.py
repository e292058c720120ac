"""Runs the real grid of grid.py for a year of nights in which nothing changes, and weighs the state folder.

    python3 benchmarks/year.py [--nights N]

It needs Python 3.10, and about 5 GB from the default index.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

from grid import CELLS, matrix_file
from measuring import BUILD, measure, report


def disk_use(path: Path) -> float:
    """In megabytes of blocks, with each hard-linked file counted once."""
    return int(measure("du", "-s", "--block-size=1", path).stdout.split()[0]) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--matrix", type=Path, default=BUILD / "matrix", help="the binary")
    parser.add_argument("--downloads", type=Path, default=BUILD / "benchmark-downloads", help="uv's cache")
    options = parser.parse_args()
    os.environ["UV_CACHE_DIR"] = str(options.downloads.resolve())
    with tempfile.TemporaryDirectory(dir=options.downloads.parent) as name:
        folder = Path(name)
        state = folder / "state"
        (folder / "matrix.yaml").write_text(matrix_file())
        run = [options.matrix, "run", folder / "matrix.yaml", "--json", "--state", state]
        for night in range(options.nights):
            cells = json.loads(measure(*run, "--cache", folder / "cache", allowed=(1,)).stdout)["cells"]
            assert len(cells) == len(CELLS) and {cell["state"] for cell in cells} == {"pass", "fail"}
            if night == 0:
                report("the first run", disk_use(state), "MB")
        report(f"{options.nights} runs of {len(CELLS)} cells", disk_use(state), "MB", "under 10")
        for part in ("matrix.db", "logs", "locks"):
            report(f"  {part}", disk_use(state / part), "MB")
        measure(options.matrix, "runs", "--keep", 30, "--state", state)
        report("after --keep 30", disk_use(state), "MB")


if __name__ == "__main__":
    main()
