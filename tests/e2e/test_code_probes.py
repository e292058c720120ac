"""A `code` probe has the verdict of `python file.py`."""

import subprocess

import pytest
from support.product import INTERPRETER
from support.scripts import ENDINGS, PARTS, THREAD
from support.shapes import grid, passes, published, told
from support.standin import IMPORTS, Extension, Torch, holds

SCRIPTS = {
    **PARTS,
    **ENDINGS,
    "postponed": "from __future__ import annotations\n" + PARTS["dataclass"].replace('"', ""),
    "fork_to_the_end": "import os\nif os.fork(): assert os.wait()[1] == 0",
}
VERDICTS = {name: "fail" if name.startswith("bad_") else "pass" for name in SCRIPTS}


def test_python_itself_gives_these_verdicts(tmp_path):
    for name, code in SCRIPTS.items():
        (tmp_path / "script.py").write_text(code)
        done = subprocess.run([INTERPRETER, tmp_path / "script.py"], capture_output=True)
        assert ("fail" if done.returncode else "pass") == VERDICTS[name], (name, done.stderr)


@pytest.mark.parametrize("threads", ["", THREAD], ids=["forked", "started anew"])
def test_a_code_probe_behaves_as_a_script(matrix, index, threads):
    # torch imports multiprocessing, which takes note of the main module.
    index.publish(Torch(), Extension(init=f"{IMPORTS}import multiprocessing\n{threads}"))
    run = matrix.run(grid(published(*({"name": n, "code": c, "timeout": 30} for n, c in SCRIPTS.items()))))
    assert run.probes() == {"import": "pass", **VERDICTS}
    failed = run.probe("bad_unittest")
    assert (failed["cause"], failed["failed_tests"]) == ("test-failed", ["__main__.Test.test_sum"])


def test_a_package_that_leaves_early_is_no_pass(matrix, index):
    index.publish(Torch(), Extension(files={"ext/leaves.py": "import sys\nsys.exit(0)"}))
    probes = [
        {"name": "early", "code": "import ext.leaves\nassert False"},
        {"name": "not_raised", "code": "raise SystemExit", "raises": "IndexError"},
        {"name": "asked_for", "code": "raise SystemExit", "raises": "SystemExit"},
    ]
    run = matrix.run(grid(published(*probes)))
    assert run.probes() == {"import": "pass", "early": "fail", "not_raised": "fail", "asked_for": "pass"}


def test_a_benchmarks_setup_is_a_script_too(matrix, stocked):
    probe = {
        "name": "timed",
        "setup": PARTS["getsource"] + PARTS["pickle"],
        "benchmark": "pickle.dumps(Net())",
    }
    run = matrix.run(grid(published(probe)))
    assert passes(run), told(run)


def test_a_temporary_folder_of_the_import_is_there_for_every_probe(matrix, index):
    index.publish(
        Torch(), Extension(init=f"{IMPORTS}import tempfile\nfolder = tempfile.TemporaryDirectory()")
    )
    run = matrix.run(grid(published(*(holds("os.path.isdir(ext.folder.name)", name) for name in "ab"))))
    assert passes(run), told(run)


def test_a_probes_own_error_is_no_guard_of_the_package(matrix, stocked):
    run = matrix.run(grid(published({"name": "mine", "code": "raise RuntimeError('torch 1.12.0 is wrong')"})))
    assert run.cell()["cause"]["id"] == "unknown"
    assert 'File "<probe mine>", line 1' in run.cell()["excerpt"]
