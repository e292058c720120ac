"""Drawn probes on drawn rows have the same outcome through `matrix` and in a plain virtual environment."""

import collections
import os
import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.product import make_venv
from support.scripts import ENDINGS, PARTS, THREAD
from support.shapes import FALLS_BACK, built, grid, with_dependencies
from support.standin import GCC7, IMPORTS, Extension, Torch
from support.wheels import write_files

SEED = int(os.environ.get("MATRIX_TEST_SEED", "1"))
ROWS = {
    "sound": Extension(mark=42),
    "wrong": Extension(mark=0),
    "falls_back": Extension(mark=0, init=FALLS_BACK + "from ._C import *\n"),
    "threaded": Extension(mark=42, init=IMPORTS + THREAD),
    "other_key": Extension(mark=42, against=Torch(pybind_abi=GCC7)),
    "other_torch": Extension(mark=42, against=Torch("1.13.0")),
}
# The source's own package would pass these on every row.
TESTS = {
    "tests/test_ext.py": "import ext, unittest\nclass Test(unittest.TestCase):\n"
    "    def test_mark(self): self.assertEqual(ext.mark, 42)\n",
    "tests/__init__.py": "",
    "check.py": "import ext\nassert ext.mark == 42\n",
}
CODE = {
    **PARTS,
    "mark": "assert ext.mark == 42\n",
    "operator": "import torch\nassert torch.ops.ext.twice(2) == 4\n",
    "exception": "try: ext.wrap_dim(3, 3)\nexcept IndexError: pass\n",
    "bad_crash": "import ctypes\nctypes.string_at(0)\n",
}
LINES = {
    "echo": "echo done",
    "handled": "false || true",
    "script": "python {source}/check.py",
    "module": "PYTHONPATH={source} python -m check",
    "unittest": "cd {source} && python -m unittest -q",
    "pytest": "cd {source} && python -m pytest -q -p no:cacheprovider tests",
    "program": "pytest -q -p no:cacheprovider {source}/tests",
    "bad_false": "false",
    "bad_crash": "python -c 'import ctypes; ctypes.string_at(0)'",
}


def pick(chance, shapes, least, most):
    """Shapes that always fail are rarer, so that about half of the probes pass."""
    weights = [1 if name.startswith("bad_") else 3 for name in shapes]
    return dict.fromkeys(chance.choices(list(shapes.values()), weights, k=chance.randint(least, most)))


def draw(chance, name):
    if chance.random() < 0.6:
        return {
            "name": name,
            "code": "".join(["import ext\n", *pick(chance, CODE, 1, 3), *pick(chance, ENDINGS, 0, 1)]),
        }
    return {"name": name, "command": "\n".join(pick(chance, LINES, 1, 3))}


class Plain:
    """A new virtual environment with the row, and the project's tests without its package beside them."""

    def __init__(self, folder, wheels, env):
        self.folder = folder
        python = make_venv(folder / "venv", *(wheel.save(folder) for wheel in wheels), env=env)
        self.env = {**env, "PATH": f"{python.parent}:{env['PATH']}"}
        self.source = write_files(folder / "source", TESTS)
        self.imports = self.passes({"name": "import", "code": "import ext"})

    def passes(self, probe):
        work = write_files(self.folder / probe["name"], {"file.py": probe.get("code", "")})
        script = probe.get("command", f"exec python {work}/file.py").replace("{source}", str(self.source))
        done = subprocess.run(
            [shutil.which("sh"), "-ec", script], cwd=work, env=self.env, capture_output=True
        )
        return done.returncode == 0

    def outcome(self, probe):
        return ("pass" if self.passes(probe) else "fail") if self.imports else "not-run"


@pytest.mark.parametrize("draws", [50, pytest.param(1000, marks=pytest.mark.slow("stand-in"))])
def test_the_outcome_is_that_of_a_plain_environment(matrix, index, tmp_path, draws):
    chance = random.Random(SEED)
    drawn = collections.defaultdict(list)
    for number in range(draws):
        (row,) = chance.choices(list(ROWS), [1 if row == "other_torch" else 4 for row in ROWS])
        drawn[row].append(draw(chance, f"draw{number}"))
    wheels = [Torch().wheel(), *with_dependencies("pytest")]
    index.publish(*wheels)
    rows = []
    for row, probes in drawn.items():
        product = {f"product/{name}": content for name, content in ROWS[row].wheel().files.items()}
        write_files(matrix.folder / row, {**TESTS, **product, "ext/__init__.py": FALLS_BACK})
        rows.append(built("cp -r product/ext {out}", *probes, path=row, id=row, requires="pytest"))
    matrix.timeout = 10 * draws

    with ThreadPoolExecutor(1) as background:
        running = background.submit(matrix.run, grid(*rows))
        plain = {row: Plain(tmp_path / row, [*wheels, ROWS[row].wheel()], matrix.env) for row in drawn}
        wanted = {row: {one["name"]: plain[row].outcome(one) for one in drawn[row]} for row in drawn}
        run = running.result()

    for row, cell in zip(drawn, run.cells):
        found = run.probes(cell["extension"])
        assert (found["import"] == "pass") == plain[row].imports
        assert [(row, one) for one in drawn[row] if found[one["name"]] != wanted[row][one["name"]]] == []
        assert cell["state"] == ("pass" if set(wanted[row].values()) == {"pass"} else "fail")
    counts = collections.Counter(outcome for outcomes in wanted.values() for outcome in outcomes.values())
    assert len(run.cells) == len(drawn) and min(counts["pass"], counts["fail"]) > draws / 5, counts
