"""`command` probes: the cell's programs, the installed row, every line, and the tests that fail."""

import sys

import pytest
from support.causes import calls, ids, library, text_of
from support.shapes import COPY, FALLS_BACK, built, grid, published, told, with_dependencies
from support.standin import GCC7, Extension, Torch
from support.wheels import write_files

ANSWER = "import ext\ndef test_the_answer():\n    assert ext.mark == {}\n"
PYTEST = "python -m pytest -q -p no:cacheprovider"


def commands(**texts):
    return [
        {"name": name, **(text if isinstance(text, dict) else {"command": text})}
        for name, text in texts.items()
    ]


@pytest.fixture
def project(matrix, index):
    """Runs probes on a row whose binary answers 0, built from a tree whose Python alone answers 42."""
    index.publish(Torch(), *with_dependencies("pytest"))

    def run(files, probes):
        files = {"ext/__init__.py": FALLS_BACK, "prebuilt.so": Extension().library(), **files}
        write_files(matrix.folder / "tree", files)
        build = f"{COPY}\ncp prebuilt.so {{out}}/ext/_C.so\nrm -rf {{out}}/ext/tests"
        return matrix.run(grid(built(build, *probes, requires="pytest")))

    return run


@pytest.mark.parametrize(("mark", "state"), [(0, "pass"), (42, "fail")], ids=["installed", "source"])
def test_tests_see_the_installed_row_by_every_route(project, matrix, mark, state):
    test = ANSWER.format(mark)
    files = {
        **dict.fromkeys(["tests/test_ext.py", "package/test_ext.py", "ext/tests/test_inside.py"], test),
        **dict.fromkeys(["package/__init__.py", "ext/tests/__init__.py"], ""),
        "check.py": test + "test_the_answer()",
    }
    child = (
        f"import subprocess\nsubprocess.run(['python', 'check.py'], cwd='{matrix.folder}/tree', check=True)"
    )
    probes = commands(
        folder=f"cd {{source}} && {PYTEST} tests",
        root_of_a_package=["pytest", "-q", "{source}/package"],
        inside_the_package="cd {source} && pytest -q ext/tests",
        script="python {source}/check.py",
        variable="PYTHONPATH={source} python -m check",
        the_users_tree=f"cd {matrix.folder}/tree && python -c 'import check'",
        empty_environment='cd {source} && env -i PATH="$PATH" python check.py',
        child_of_code={"code": child},
    )
    run = project(files, probes)
    assert run.probes() == {"import": "pass", **{probe["name"]: state for probe in probes}}
    assert run.status == (state == "fail")


def test_a_source_copy_that_is_loaded_by_its_path_is_no_pass(project):
    load = "import sys, importlib.util as u\nspec = u.spec_from_file_location('ext', 'ext/__init__.py')\n"
    load += "sys.modules['ext'] = u.module_from_spec(spec)\nspec.loader.exec_module(sys.modules['ext'])\n"
    run = project({"check.py": load}, commands(tests="cd {source} && python check.py"))
    assert run.status == 3 and "source/ext/__init__.py" in run.cell()["detail"], told(run)


def test_failing_tests_are_named(project):
    cases = "import pytest\n@pytest.mark.parametrize('text', ['', 'a - b'])\n"
    cases += "def test_empty(text): assert not text\n"
    unit = "import unittest\nclass Sums(unittest.TestCase):\n    def test_sum(self): self.assertEqual(2, 3)\n"
    files = {"tests/test_ext.py": ANSWER.format(42) + cases, "unit/test_sums.py": unit}
    probes = commands(
        tests=f"{PYTEST} --color=yes {{source}}/tests",
        no_summary=f"{PYTEST} -rN {{source}}/tests",
        unit="python -m unittest discover {source}/unit",
        no_tests="echo out of luck; exit 4",
    )
    run = project(files, probes)
    names = ["test_the_answer", "test_empty[a - b]"]
    assert {probe["name"]: probe["failed_tests"] for probe in run.cell()["probes"][1:]} == {
        "tests": [f"tests/test_ext.py::{name}" for name in names],
        "no_summary": names,
        "unit": ["test_sums.Sums.test_sum"],
        "no_tests": [],
    }
    assert {probe["cause"] for probe in run.cell()["probes"][1:]} == {"test-failed"}
    cause = run.cell()["cause"]
    assert (cause["id"], run.cell()["also"]) == ("test-failed", [])
    assert "test_the_answer" in cause["summary"] and "test_the_answer" in run.cell()["detail"]
    assert "assert 0 == 42" in text_of(cause)


def test_a_cause_in_the_binaries_comes_before_the_tests(matrix, index):
    broken = library(
        "late.so", calls("namespace at { void gone(); }", "at::gone()"), "-Wl,-z,now", against=Torch()
    )
    files = {"ext/late.so": broken, "ext/wraps.py": "import ext\ndef test_it(): ext.wrap_dim(3, 3)"}
    index.publish(Torch(pybind_abi=GCC7), Extension(files=files), *with_dependencies("pytest"))
    load = "import ctypes, ext; ctypes.CDLL(ext.__path__[0] + '/late.so')"
    rows = {
        "torch-version": ["python", "-c", load],
        "torch-version, hidden": ["python", "-c", f"try: {load}\nexcept OSError: pass"],
        "torch-version, unwatched": f'env -u MATRIX_AGENT python -c "{load}"',
        "pybind11-abi": f"{PYTEST} {{out}}/ext/wraps.py",
        "crash": "python -c 'import ctypes; ctypes.string_at(0)'\necho done",
    }
    listed = [
        published(*commands(tests=text), id=f"row{n}", requires="pytest")
        for n, text in enumerate(rows.values())
    ]
    run = matrix.run(grid(*listed))
    found = [ids([cell["cause"], *cell["also"]]) for cell in run.cells]
    assert found == [[name.partition(",")[0]] for name in rows]


def test_every_line_counts(matrix, stocked):
    probes = commands(
        first="python -c 'import ext; assert ext.mark == 42'\necho done\n",
        same_line="false; true",
        handled="false || true\nif false; then exit 1; fi\npython -c 'import ext'\n",
        left_running="sleep 600 &\necho started",
    )
    run = matrix.run(grid(published(*probes)))
    assert run.probes() == {
        "import": "pass",
        "first": "fail",
        "same_line": "fail",
        "handled": "pass",
        "left_running": "pass",
    }


def test_a_command_obeys_forbid_warnings(project):
    warns = "import warnings\ndef test_fallback(): warnings.warn('a slow path', DeprecationWarning)\n"
    texts = {
        "python": (["python", "-c", "import warnings; warnings.warn('a fallback')"], "fallback"),
        "hidden_by_default": ("cd {source} && python -c 'import test_it; test_it.test_fallback()'", "slow"),
        "pytest": (f"{PYTEST} {{source}}/test_it.py", "slow path"),
        "printed": ("echo '[W ops.cpp:1] a fallback' >&2; seq 9999 >&2", "fallback"),
        "only_a_name": (f"{PYTEST} -vv {{source}}/test_it.py", "fallback"),
    }
    probes = [
        {"name": name, "command": text, "forbid-warnings": word} for name, (text, word) in texts.items()
    ]
    run = project({"test_it.py": warns}, probes)
    assert [name for name, state in run.probes().items() if state == "pass"] == ["import", "only_a_name"]
    assert "a slow path" in run.probe("pytest")["detail"]


def test_the_hosts_python_programs_do_not_stand_in_for_the_cells(matrix, stocked, tmp_path):
    host = {"pytest": "#!/bin/sh\n", "runner": f"#!{sys.executable}\n", "tool": "#!/bin/sh\n"}
    for name in host:
        (write_files(tmp_path / "host", host) / name).chmod(0o755)
    matrix.env["PATH"] = f"{tmp_path}/host:{matrix.env['PATH']}"
    texts = {
        "words": ["pytest"],
        "nested": "sh -c 'py''test' || exit 2",
        "named": "runner",
        "absent": "no-such-program",
        "plain": "tool",
    }
    run = matrix.run(grid(*(published(*commands(tests=text), id=name) for name, text in texts.items())))
    assert run.by("extension") == {**dict.fromkeys(texts, "unavailable"), "plain": "pass"}
    assert "pytest is not installed in the cell" in run.cell("nested")["detail"]
