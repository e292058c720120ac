"""`pytest` probes: a project's own tests, each with its outcome."""

import xml.etree.ElementTree as ElementTree
from dataclasses import replace

import pytest
from support.causes import cause_of
from support.gpus import kernels
from support.shapes import COPY, built, finished_tree, from_git, grid, told, with_dependencies
from support.standin import Extension, Torch
from support.wheels import write_files

TESTS = """import os, pytest, ext

def test_installed():
    assert "site-packages" in ext.__file__

def test_mark():
    assert ext.mark != 2

def test_other():
    assert ext.mark == 0

@pytest.mark.skip
def test_later(): ...
"""
NAMES = {name: f"tests/test_ext.py::test_{name}" for name in ("installed", "mark", "other", "later")}
PROBE = {"name": "tests", "pytest": ["tests"]}


@pytest.fixture
def run_tests(matrix, index):
    index.publish(Torch(), *with_dependencies("pytest"))

    def one(text, *args, probe=PROBE, mark=0, files=None, code="", env=None, **keys):
        finished_tree(
            matrix.folder / "tree", {"tests/test_ext.py": text, **(files or {})}, mark=mark, code=code
        )
        probes = probe if isinstance(probe, list) else [probe]
        needs = {"requires": "pytest"} if any("command" in one for one in probes) else {}
        return matrix.run(grid(built(COPY, *probes, **needs), **keys), *args, env=env)

    return one


def test_each_outcome_is_kept_and_a_new_failure_is_named(matrix, run_tests):
    probe = run_tests(TESTS).probe("tests")
    assert (probe["state"], probe["actual"]) == ("pass", "3 passed, 1 skipped")
    assert probe["tests"] == {**dict.fromkeys(NAMES.values(), "passed"), NAMES["later"]: "skipped"}

    run = run_tests(TESTS, mark=1)
    assert cause_of(run.cell()) == "test-failed" and run.probe("tests")["failed_tests"] == [NAMES["other"]]
    assert NAMES["other"] in matrix("diff").stdout
    for words in ["diff"], ["run", "matrix.yaml"]:
        assert "It says: assert 1 == 0" in " ".join(matrix(*words).stdout.split())
    assert run_tests(TESTS, "--baseline", mark=1).status == 0
    assert run_tests(TESTS, "--baseline", mark=2).status == 1
    assert f"the test {NAMES['mark']} fails" in matrix("diff").stdout

    report = ElementTree.fromstring(matrix("report", "--format", "junit").stdout)
    endings = {
        case.get("name").rpartition("_")[2]: [one.tag for one in case] for case in report.iter("testcase")
    }
    assert (endings["installed"], endings["mark"], endings["later"]) == ([], ["failure"], ["skipped"])
    assert (report.get("tests"), report.get("failures")) == ("5", "3")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("def test_a(): assert 1 == 2\ndef test_b(): raise KeyError(3)", "The first says: assert 1 == 2"),
        ("def test_a(): raise ValueError('too wide')", "It says: ValueError: too wide"),
        ("def test_a(): raise AssertionError('\\nnot equal')", "It says: AssertionError: not equal"),
        ("import pytest\ndef test_a(): pytest.fail('never')", "It says: Failed: never"),
        ("def test_a(:", "It says: SyntaxError: "),
    ],
)
def test_the_summary_quotes_the_first_error(run_tests, text, said):
    assert said in run_tests(text).cell()["cause"]["summary"]


def test_a_test_that_kills_pytest_is_named(run_tests):
    for ending, cause in ("os.abort()", "crash"), ("os._exit(0)", "test-failed"):
        run = run_tests(f"import os\ndef test_first(): ...\ndef test_end(): {ending}\n")
        assert cause_of(run.cell()) == cause
        assert run.probe("tests")["failed_tests"] == ["tests/test_ext.py::test_end"]


@pytest.mark.parametrize(
    ("text", "arguments", "said"),
    [
        ("", [], "found no test"),
        (TESTS, ["-k", "later"], "skipped every test"),
        (TESTS, ["--colour"], "unrecognized arguments"),
    ],
    ids=["none", "skipped", "usage"],
)
def test_testing_nothing_is_no_pass(run_tests, text, arguments, said):
    run = run_tests(text, probe={"name": "tests", "pytest": arguments})
    assert run.status == 3 and said in run.cell()["detail"]


def test_a_module_that_cannot_be_installed_costs_only_the_tests_that_call_it(run_tests):
    text = "from oracle.ops import twice\ndef test_own(): ...\ndef test_same(): assert twice(2) == 4\n"
    assert run_tests(text).probe("tests")["failed_tests"] == ["tests/test_ext.py"]
    assert (
        run_tests(text, probe={**PROBE, "without": "oracle"}).probe("tests")["actual"]
        == "1 passed, 1 skipped"
    )


def pytest_probes(*names):
    return [{"name": name, "pytest": [f"tests/test_{name}.py"]} for name in names]


def command(name, script):
    return {"name": name, "command": "cd {source} && " + script}


KNOWN = "def test_known(): assert False\n"


@pytest.mark.parametrize(
    ("text", "probe", "said"),
    [
        (
            "import os\ndef test_known(): os.abort()\ndef test_new(): assert False",
            PROBE,
            "1 of its tests never ran",
        ),
        (KNOWN + "import atexit, os\ndef test_new(): atexit.register(os.abort)", PROBE, "SIGABRT"),
        (KNOWN + "def test_new(): ...", command("tests", "pytest -x tests"), "stopped early"),
        (KNOWN, command("tests", "pytest tests\npython more.py"), "never ran"),
    ],
    ids=["crash", "crash-at-exit", "stop", "next-line"],
)
def test_a_known_failure_covers_nothing_but_itself(run_tests, text, probe, said):
    run = run_tests(text, probe=probe, expect=[{"tests": "*::test_known", "reason": "known"}])
    assert run.status == 1 and said in run.probe("tests")["other_failure"], told(run)


def test_a_known_failure_is_expected_once_all_other_tests_have_run(run_tests):
    files = {
        "pytest.ini": "[pytest]\naddopts = -x\n",
        "tests/test_last.py": "import os\ndef test_known(): os.abort()",
    }
    probes = [
        *pytest_probes("ext", "last"),
        command("script", "echo start\npytest --maxfail=0 tests/test_ext.py"),
    ]
    expect = [{"tests": "*::test_known", "reason": "known"}]
    run = run_tests(KNOWN + "def test_new(): ...", probe=probes, files=files, expect=expect)
    assert run.status == 0 and run.probe("ext")["actual"].endswith("1 failed, 1 passed"), told(run)


@pytest.mark.parametrize(
    ("text", "probe", "said"),
    [
        (
            "import pytest\ndef test_a(): ...\ndef test_b(): pytest.exit('', 0)\ndef test_c(): ...",
            PROBE,
            "never ran",
        ),
        (TESTS, {"name": "tests", "pytest": ["--setup-only"]}, "never ran"),
        (TESTS, command("tests", "pytest -k later"), "skipped every one"),
        (KNOWN, command("tests", "pytest | tee log"), "test_known failed"),
    ],
    ids=["exit", "setup-only", "command", "pipe"],
)
def test_status_0_is_no_pass_unless_the_tests_ran_and_passed(run_tests, text, probe, said):
    run = run_tests(text, probe=probe)
    assert run.status != 0 and said in run.cell()["detail"], told(run)


def test_tests_that_passed_and_no_longer_run_are_a_change(matrix, run_tests):
    text = "import pytest\npytest.importorskip('ext.ops')\ndef test_op(): ...\n"
    files = {"tests/test_ops.py": text}
    assert (
        run_tests("def test_a(): ...", files={**files, "ext/ops.py": ""}).probe("tests")["actual"]
        == "2 passed"
    )
    (matrix.folder / "tree/ext/ops.py").unlink()
    assert run_tests("def test_a(): ...", files=files).cell()["change"] == "fewer-tests"
    assert "1 test no longer run: tests/test_ops.py::test_op" in matrix("diff").stdout
    assert matrix("diff", "1", "2", "--json").json["changes"][0]["no_longer_run"] == [
        "tests/test_ops.py::test_op"
    ]


def test_the_installed_package_imports_nothing_from_the_source(run_tests):
    files = {
        "ext/ops.py": "from ext_kernels import twice\n",
        "ext/lazy.py": "import importlib\ndef own(): importlib.import_module('ext_kernels')\n"
        "def load(name): return importlib.import_module(name)",
        "ext_kernels.py": "def twice(x): return 2 * x\n",
        "tests/test_first.py": "import ext_kernels\ndef test_a(): import ext.ops",
        "tests/test_lazy.py": "import ext.lazy\ndef test_a(): ext.lazy.own()",
        "tests/test_helper.py": "import ext.lazy, ext_kernels\ndef test_a(): ext.lazy.load('ext_kernels')",
    }
    probes = [
        *pytest_probes("ext", "first", "lazy", "helper"),
        command("script", "env -i $(which python) -c 'import ext.ops'"),
    ]
    run = run_tests("from ext.ops import twice\ndef test_a(): ...", probe=probes, files=files)
    failed = [name for name, state in run.probes().items() if state == "fail"]
    assert failed == ["ext", "first", "lazy", "script"], told(run)
    assert cause_of(run.cell()) == "missing-module" and "left it out" in run.cell()["cause"]["fix"]


def test_a_test_finds_no_module_that_the_wheel_should_have_had(run_tests):
    files = {
        "pytest.ini": "[pytest]\npythonpath = src",
        "src/ext/__init__.py": "",
        "src/ext_ops/__init__.py": "",
        "helper.py": "",
        "tests/test_beside.py": "def test_a(): import ext_ops",
        "tests/test_helper.py": "def test_a(): import helper",
    }
    run = run_tests("", probe=pytest_probes("beside", "helper"), files=files)
    assert run.probes() == {"import": "pass", "beside": "fail", "helper": "pass"}
    assert cause_of(run.cell()) == "missing-module"


def test_a_wheel_without_the_module_of_its_own_name_fails_its_tests(matrix, index):
    index.publish(Torch(), *with_dependencies("pytest"))
    tree = {"my_ops.py": "", "tests/test_ops.py": "def test_a(): import my_ops"}
    wheel = replace(Extension().wheel(), name="my_ops").save(write_files(matrix.folder / "tree", tree))
    run = matrix.run(grid(built(f"cp {wheel.name} {{out}}", PROBE)))
    assert cause_of(run.cell()) == "missing-module", told(run)


def test_nothing_outside_the_source_chooses_or_names_the_tests(matrix, run_tests, tmp_path):
    del matrix.env["MATRIX_CACHE"]
    settings = {"pytest.ini": "[pytest]\naddopts = -k 'not scatter'\n", "conftest.py": "raise SystemExit(9)"}
    write_files(tmp_path / "home", settings)
    text = "import pytest\ndef test_scatter(): assert False\n"
    text += "@pytest.mark.parametrize('f', [__file__], ids=str)\ndef test_a(f): ..."
    files = {
        "ext/test_cpu.py": "def test_scatter(): assert False",
        "ext/test_half.py": "def test_scatter(): ...",
    }
    probes = [PROBE, {"name": "installed", "pytest": ["--pyargs", "ext.test_cpu", "ext.test_half"]}]
    probes += [{"name": "script", "command": "pytest {source}/tests"}]
    run = run_tests(text, probe=probes, files=files, env={"SONAR_PROJECT_KEY": "scatter"})
    assert run.probe("tests")["tests"] == {
        "tests/test_ext.py::test_scatter": "failed",
        "tests/test_ext.py::test_a[{source}/tests/test_ext.py]": "passed",
    }
    assert run.probe("installed")["tests"] == {
        "ext/test_cpu.py::test_scatter": "failed",
        "ext/test_half.py::test_scatter": "passed",
    }
    assert run.probe("script")["failed_tests"] == ["tests/test_ext.py::test_scatter"]


@pytest.mark.slow("stand-in")
def test_a_suite_with_18_mb_of_names_passes(run_tests):
    text = "import pytest\n@pytest.mark.parametrize('n', range(200), ids='{:090000}'.format)\n"
    text += "def test_a(n): ..."
    assert run_tests(text).probe("tests")["actual"] == "200 passed"


@pytest.mark.parametrize(
    ("reason", "code", "partial"),
    [("needs CUDA", "", True), ("", kernels("sm_80"), True), ("needs scipy", "", False)],
    ids=["skipped", "kernels", "other-skip"],
)
def test_a_suite_whose_kernels_never_ran_is_a_partial_pass(matrix, run_tests, reason, code, partial):
    run = run_tests(f"import pytest\ndef test_a(): ...\ndef test_b(): pytest.skip({reason!r})", code=code)
    assert (run.cell()["state"], run.cell()["partial"]) == ("pass", partial)
    assert ("without its GPU" in matrix("export", "-o", "dist").stdout) == partial


def test_no_line_of_a_test_is_a_command_to_the_ci_runner(matrix, run_tests):
    text = (
        "def test_a(): print('::error::planted\\n  ::stop-commands::x\\n##vso[task.complete]'); assert False"
    )
    run_tests(text)
    shown = matrix("show", "ext*").stdout
    assert "::error::planted" in shown and "##vso[" not in shown
    assert [line for line in shown.splitlines() if line.lstrip().startswith("::")] == []


def test_bisect_follows_the_test_that_broke_among_others_that_fail(matrix, index, repository):
    index.publish(Torch(), *with_dependencies("pytest"))
    commits = [
        repository.commit(
            {**Extension(mark=mark).wheel().files, "tests/test_ext.py": TESTS, "n": str(number)}
        )
        for number, mark in enumerate([1, 1, 2, 2])
    ]
    file = matrix.write(grid(from_git(repository, commits[-1], PROBE)))
    words = ["--extension", "ext", "--torch", "1.12.0", "--good", commits[0], "--bad", commits[-1], "--json"]
    answer = matrix("bisect", file, *words).json
    assert (answer["first_bad"], answer["tests"]) == (commits[2], [NAMES["mark"]])
    assert "No test that matches" in matrix("bisect", file, *words, "--test", "*installed").json["problem"]
