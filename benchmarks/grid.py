"""Runs one real grid through matrix and through tox, taking turns, and checks that the verdicts agree.

    python3 benchmarks/grid.py --interpreter /path/to/python3.10 [--rounds N]

Each has a download cache, which an untimed round fills with about 5 GB from the default index.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import BUILD, MATRIX, measure, report
from tox_probes import PROBES

TORCHES = ["1.11.0", "1.12.0", "1.12.1", "1.13.1"]
EXTENSIONS = ["functorch==0.1.1", "functorch==0.2.1", "torchtext==0.12.0", "torchtext==0.13.1"]
CELLS = [(extension, torch) for extension in EXTENSIONS for torch in TORCHES]
CORES = len(os.sched_getaffinity(0))
Verdicts = dict[tuple[str, str], bool]


def matrix_file() -> str:
    rows = []
    for extension in EXTENSIONS:
        name, version = extension.split("==")
        probes: list[dict[str, str]] = [{"import": name}]
        for number, (code, raises) in enumerate(PROBES[name][1:]):
            probes.append({"name": str(number), "code": code, **({"raises": raises} if raises else {})})
        rows.append({"recipe": {"name": name, "probes": probes}, "releases": version})
    return json.dumps(
        {"python": "3.10", "torch": {"version": TORCHES, "requires": "numpy<2"}, "extensions": rows}
    )


def tox_file(interpreter: str, uv: Path, ways: list[str]) -> str:
    text = f"[tox]\nenv_list = {', '.join(f'c{n}' for n in range(len(CELLS)))}\nno_package = true\n"
    for number, (extension, torch) in enumerate(CELLS):
        name = extension.split("==")[0]
        text += f"[testenv:c{number}]\nbase_python = {interpreter}\n"
        text += "ignore_errors = true\nallowlist_externals = *\n"
        needs = [f"torch=={torch}", "numpy<2", *(["tqdm", "requests"] if name == "torchtext" else [])]
        text += "deps =\n" + "".join(f"  {need}\n" for need in needs)
        # With its dependencies it would replace the torch.
        text += f"commands_pre = {uv} pip install -q --no-deps {extension}\ncommands =\n"
        text += "".join(
            f"  python {Path(__file__).resolve().with_name('tox_probes.py')} {name} {way}\n" for way in ways
        )
    return text


class Contest:
    def __init__(self, folder: Path, interpreter: str) -> None:
        self.folder = folder
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.agreed: Verdicts = {}
        measure(BUILD / "uv", "venv", "--python", sys.executable, folder / "tox")
        measure(BUILD / "uv", "pip", "install", "--python", folder / "tox/bin/python", "tox", "tox-uv")
        (folder / "matrix.yaml").write_text(matrix_file())
        for name, ways in [("plain", ["0", "1", "2", "3"]), ("forking", ["forked"])]:
            (folder / f"{name}.ini").write_text(tox_file(interpreter, folder / "tox/bin/uv", ways))

    def note(self, label: str, seconds: float, verdicts: Verdicts) -> None:
        self.agreed = self.agreed or verdicts
        if verdicts != self.agreed or len(verdicts) != len(CELLS):
            sys.exit(f"{label} disagrees:\n{verdicts}\n{self.agreed}")
        self.seconds[label].append(seconds)
        print(f"  {label}: {seconds:.2f} s", file=sys.stderr)

    def matrix(self, label: str, *options: str) -> None:
        places = ["--cache", self.folder / "cache", "--state", self.folder / "state"]
        # From a uv cache of the user's, matrix would copy torch in each round, where it links from its own.
        alone = ["env", f"UV_CACHE_DIR={self.folder}/empty"]
        done = measure(
            *alone, MATRIX, "run", self.folder / "matrix.yaml", "--json", *places, *options, allowed=(1,)
        )
        cells = json.loads(done.stdout)["cells"]
        assert {cell["state"] for cell in cells} == {"pass", "fail"}
        self.note(label, done.seconds, {(c["extension"], c["torch"]): c["state"] == "pass" for c in cells})

    def tox(self, label: str, way: str) -> None:
        places = ["-c", self.folder / f"{way}.ini", "--workdir", self.folder / way]
        done = measure(self.folder / "tox/bin/tox", "p", "-p", CORES, *places, allowed=(1, 255))
        found = re.findall(r"^  c(\d+): (OK|FAIL)", done.stdout, re.MULTILINE)
        self.note(label, done.seconds, {CELLS[int(number)]: word == "OK" for number, word in found})

    def floor(self) -> None:
        start = time.perf_counter()
        with ThreadPoolExecutor(CORES) as pool:
            pythons = [self.folder / f"plain/c{number}/bin/python" for number in range(len(CELLS))]
            list(pool.map(lambda python: measure(python, "-c", "import torch"), pythons))
        self.seconds["one import a cell"].append(time.perf_counter() - start)

    def forget(self, *folders: Path) -> None:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
        os.sync()

    def round(self) -> None:
        self.forget(*(path for path in self.folder.glob("cache/*") if path.name not in ("wheels", "uv")))
        self.matrix("matrix, new environments")
        self.matrix("matrix, probes again", "--fresh")
        self.matrix("matrix, nothing changed")
        for way in ("plain", "forking"):
            self.forget(self.folder / way)
            self.tox(f"{way} tox, new environments", way)
            self.tox(f"{way} tox, probes again", way)
        self.floor()

    def largest_cell(self) -> float:
        """Megabytes that a cell holds alone: folders, and files of one link."""
        sizes = []
        for cell in self.folder.glob("cache/cells/*/"):
            stats = [(path.is_dir(), path.lstat()) for path in cell.rglob("*")]
            sizes.append(sum(stat.st_blocks for is_dir, stat in stats if is_dir or stat.st_nlink == 1))
        return max(sizes) * 512 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures `matrix run` against tox.")
    parser.add_argument("--interpreter", default="python3.10", help="a Python 3.10, for tox")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--downloads", type=Path, default=BUILD / "benchmark-downloads", help="uv's cache")
    options = parser.parse_args()
    os.environ["UV_CACHE_DIR"] = str(options.downloads.resolve())
    with tempfile.TemporaryDirectory(dir=options.downloads.parent) as name:
        contest = Contest(Path(name), options.interpreter)
        contest.matrix("warming")
        contest.tox("warming", "forking")
        del contest.seconds["warming"]
        for _ in range(options.rounds):
            contest.round()
        largest = contest.largest_cell()
    took = {label: statistics.median(times) for label, times in contest.seconds.items()}
    print(f"{len(CELLS)} cells, {sum(contest.agreed.values())} passing, on {CORES} cores; all verdicts agree")
    for label, seconds in took.items():
        report(label, seconds, "s")
    for slow, fast, target in [
        ("plain tox, new environments", "new environments", "at least 3"),
        ("forking tox, new environments", "new environments", "over 1"),
        ("plain tox, probes again", "probes again", "at least 3"),
        ("forking tox, probes again", "probes again", ""),
        ("plain tox, probes again", "nothing changed", "at least 100"),
    ]:
        report(
            f"{fast}: times as fast as {slow.split(',')[0]}", took[slow] / took[f"matrix, {fast}"], "", target
        )
    report(
        "probes again: times the floor",
        took["matrix, probes again"] / took["one import a cell"],
        "",
        "at most 1.3",
    )
    report("disk of the largest cell, beyond shared files", largest, "MB", "at most 10")


if __name__ == "__main__":
    main()
