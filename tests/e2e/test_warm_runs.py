"""After any edits in or around a project, a warm run gives the verdict and the bytes of a cold one."""

import os
import random
import shutil
from pathlib import Path

import pytest
from support.shapes import COPY, built, finished_tree, grid, told
from support.wheels import write_files

SEQUENCES_AT_ONCE = 10
ROUNDS = 3

# The build searches these folders in this order. The tree links to `near` by a relative path, and to `far`
# by an absolute one. The last folder is never edited, so that most builds succeed.
FOLDERS = ["tree/own", "outside", "near", "far"]
BUILD = """search="-Iown -IROOT/outside -Inear -Ifar -Ilast"
"$CC" $search -Wa,$(echo $search | tr ' ' ,) -c part.c -o ext/part.o
cat own/*.txt ROOT/outside/*.txt near/*.txt far/*.txt > ext/texts 2>/dev/null || true
"""
SOURCE = """#include <value.h>
#if __has_include(<extra.h>)
#include <extra.h>
#endif
int value = VALUE;
"""
EMBEDDINGS = ["", 'asm(".incbin \\"blob.bin\\"");\n', 'asm(".include \\"code.inc\\"");\n']
# Each file's text, with N for a digit. The build reads the first six, and the probe the next two.
TEXTS = {
    "value.h": "#define VALUE N\n",
    "extra.h": "int extra = N;\n",
    "blob.bin": "N",
    "code.inc": ".byte N\n",
    "a.txt": "N",
    "b.txt": "N",
    "check.py": "seen += b'N'\n",
    "data": "N",
    "unread": "N",
}
# Its exception shows all that it read, and the kind of the exception decides the verdict.
PROBE = """import os, zlib, ext
seen = b"".join(open(f"{ext.__path__[0]}/{name}", "rb").read() for name in ("part.o", "texts"))
if os.path.exists("ROOT/outside/check.py"):
    exec(open("ROOT/outside/check.py").read())
seen += os.popen("cat ROOT/*/data 2>/dev/null").read().encode()
raise (KeyError if zlib.crc32(seen) % 2 else IndexError)(zlib.crc32(seen))
"""


class Project:
    """A source tree, the folders around it, and the edits that one seed draws."""

    def __init__(self, parent, seed):
        self.root = parent / str(seed)
        self.random = random.Random(seed)
        self.edits = []
        self.earlier = []
        last = {f"last/{name}": text.replace("N", "0") for name, text in TEXTS.items()}
        tree = finished_tree(self.root / "tree", last)
        write_files(self.root, {f"{folder}/unread": "" for folder in FOLDERS})
        (tree / "near").symlink_to("../near")
        (tree / "far").symlink_to(self.root / "far")
        self.embed()
        for _ in range(8):
            self.add()
        probe = {
            "name": "reads",
            "code": PROBE.replace("ROOT", str(self.root)),
            "raises": {"type": "KeyError"},
        }
        self.row = built(BUILD.replace("ROOT", str(self.root)) + COPY, probe, path=tree, id=str(seed))

    def files(self):
        return sorted(path for folder in FOLDERS for path in (self.root / folder).iterdir())

    def replace(self, path, content):
        """Puts text, a link to a path, or nothing in the place of a file, and remembers what was there."""
        before = path.readlink() if path.is_symlink() else path.read_text() if path.exists() else None
        self.earlier.append((path, before))
        self.edits.append(f"{path.relative_to(self.root)} = {content!r}")
        if path.is_symlink() or not isinstance(content, str):
            path.unlink(missing_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        elif content:
            path.symlink_to(content)

    def write(self, path):
        self.replace(path, TEXTS[path.name].replace("N", str(self.random.randrange(1, 10))))

    def add(self):
        self.write(self.root / self.random.choice(FOLDERS) / self.random.choice(list(TEXTS)))

    def hide(self):
        self.write(self.root / self.random.choice(FOLDERS[:2]) / self.random.choice(self.files()).name)

    def change(self):
        """The file keeps its time, and mostly its size."""
        path = self.random.choice(self.files())
        before = path.lstat()
        self.write(path)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def remove(self):
        self.replace(self.random.choice(self.files()), None)

    def link(self):
        target = self.random.choice([path for path in self.files() if not path.is_symlink()])
        path = self.root / self.random.choice(FOLDERS) / target.name
        if path != target:
            relative = Path(os.path.relpath(target, path.parent))
            self.replace(path, self.random.choice([target, relative]))

    def embed(self):
        self.replace(self.root / "tree/part.c", SOURCE + self.random.choice(EMBEDDINGS))

    def revert(self):
        self.replace(*self.random.choice(self.earlier[-3:]))

    def edit(self):
        kinds = [
            self.add,
            self.hide,
            self.change,
            self.change,
            self.remove,
            self.link,
            self.embed,
            self.revert,
        ]
        self.edits.append("run")
        for kind in self.random.choices(kinds, k=self.random.randint(1, 3)):
            kind()


def outcome(cell):
    return cell["state"], cell["binary"], [probe["actual"] for probe in cell["probes"]]


def assert_warm_runs_equal_cold_ones(matrix, tmp_path, first_seed):
    """The sequences are the rows of one matrix, so that they share each run's start."""
    first_seed += 1000 * int(os.environ.get("MATRIX_TEST_SEED", 0))
    projects = [Project(tmp_path / "projects", first_seed + n) for n in range(SEQUENCES_AT_ONCE)]
    spec = grid(*(project.row for project in projects))
    matrix.env["MATRIX_NO_SEARCH"] = "1"
    runs = [matrix.run(spec)]
    for _ in range(ROUNDS):
        for project in projects:
            project.edit()
        runs.append(matrix.run(spec))
        # Of the cold cache, only the installed torch is left.
        for kind in ("builds", "cells", "verdicts", "notes"):
            shutil.rmtree(tmp_path / "cold" / kind, ignore_errors=True)
        cold = matrix.run(spec, "--cache", tmp_path / "cold", env={"CCACHE_DISABLE": "1"})
        assert cold.status in (0, 1) and not any(cell["cached"] for cell in cold.cells), told(cold)
        for project in projects:
            name = project.row["id"]
            assert outcome(runs[-1].cell(name)) == outcome(cold.cell(name)), (name, project.edits)
    assert {"pass", "fail"} <= {cell["state"] for run in runs for cell in run.cells}
    again = matrix.run(spec)
    assert all(cell["cached"] or cell["state"] == "build-failed" for cell in again.cells), told(again)


def test_a_warm_run_equals_a_cold_one(matrix, stocked, tmp_path):
    assert_warm_runs_equal_cold_ones(matrix, tmp_path, 0)


@pytest.mark.slow("stand-in")
@pytest.mark.parametrize("first_seed", range(10, 310, SEQUENCES_AT_ONCE))
def test_a_warm_run_equals_a_cold_one_in_300_sequences(matrix, stocked, tmp_path, first_seed):
    assert_warm_runs_equal_cold_ones(matrix, tmp_path, first_seed)
