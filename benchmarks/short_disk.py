"""Measures four CUDA torches on a short disk against the same run on a large one, each from a cold cache.

    python3 benchmarks/short_disk.py FOLDER

FOLDER lies on a file system of its own with about 14 GB, as a hosted runner has. Neither run may mount. The
short disk's run is held to its plan, and is then repeated with only its builds and verdicts restored.
"""

import json
import os
import shutil
import sys
import tempfile
import threading
from pathlib import Path

from measuring import BUILD, MATRIX, Measured, measure, report

SPEC = {
    "python": "3.12",
    "torch": {"version": ["2.6.0", "2.8.0", "2.10.0", "2.16.0"]},
    "extensions": {"recipe": "torchvision", "releases": ["0.21.0", "0.23.0"]},
}
GB = 1e9


def received() -> int:
    """The bytes that this machine has received over its network."""
    cards = Path("/sys/class/net").glob("*/statistics/rx_bytes")
    return sum(int(card.read_text()) for card in cards if card.parts[-3] != "lo")


def with_peak(folder: Path, command: list[object]) -> tuple[Measured, int]:
    """Runs the command, and gives the most that it added to the folder's file system."""
    sizes, done = [shutil.disk_usage(folder).used], threading.Event()

    def watch() -> None:
        while not done.wait(0.2):
            sizes.append(shutil.disk_usage(folder).used)

    threading.Thread(target=watch, daemon=True).start()
    result = measure(*command, allowed=(1,))
    done.set()
    return result, max(sizes) - sizes[0]


def grid_of(run: Measured) -> list[tuple[str, str, str]]:
    cells = json.loads(run.stdout)["cells"]
    return [(cell["id"], cell["state"], (cell.get("cause") or {}).get("id", "")) for cell in cells]


def main(short: Path, large: Path) -> None:
    # The search for a fix would add downloads that no plan knows of.
    os.environ.update(MATRIX_NO_MOUNT="1", MATRIX_NO_SEARCH="1", UV_CACHE_DIR=str(large / "no-uv-cache"))
    (large / "matrix.yaml").write_text(json.dumps(SPEC))

    def command(verb: str, cache: Path) -> list[object]:
        return [MATRIX, verb, large / "matrix.yaml", "--json", "--cache", cache, "--state", large / "state"]

    plan = json.loads(measure(*command("plan", short / "cache")).stdout)["disk"]
    before = received()
    tight, peak = with_peak(short, command("run", short / "cache"))
    downloaded = received() - before
    shutil.copytree(short / "cache/verdicts", large / "restored/verdicts")
    before = received()
    second = measure(*command("run", large / "restored"), allowed=(1,))
    downloaded_again = received() - before
    roomy = measure(*command("run", large / "cache"), allowed=(1,))
    if not grid_of(tight) == grid_of(roomy) == grid_of(second):
        sys.exit(f"the grids differ: {grid_of(tight)}, {grid_of(roomy)} and {grid_of(second)}")
    print(*grid_of(tight), sep="\n")
    report("the short disk", tight.seconds, "s")
    report(
        f"  times that of a large one ({roomy.seconds:.0f})", tight.seconds / roomy.seconds, "", "at most 1.2"
    )
    for what, measured, planned in ("download", downloaded, plan["download"]), ("peak", peak, plan["peak"]):
        report(what, measured / GB, "GB")
        report(f"  times the plan's ({planned / GB:.1f})", measured / planned, "", "0.9 to 1.1")
    report("a second night", second.seconds, "s")
    report("  download", downloaded_again / 1e6, "MB", "no torch")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=sys.argv[1]) as small, tempfile.TemporaryDirectory(dir=BUILD) as big:
        main(Path(small), Path(big))
