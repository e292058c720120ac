"""`pytest` probes: a project's own tests, each with its outcome."""

import xml.etree.ElementTree as ElementTree

import pytest
from support.causes import cause_of
from support.shapes import built, finished_tree, from_git, grid, with_dependencies
from support.standin import Extension, Torch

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

    def one(text, *args, probe=PROBE, mark=0, **keys):
        finished_tree(matrix.folder / "tree", {"tests/test_ext.py": text}, mark=mark)
        return matrix.run(grid(built("cp -r ext {out}", probe), **keys), *args)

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
