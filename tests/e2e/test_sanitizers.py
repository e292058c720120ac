"""The unit tests in the sanitizers' builds. The group `asan` also repeats the tests on the stand-in."""

import subprocess

import pytest
from support import ROOT


def program(group, path):
    return pytest.param(path, id=group, marks=pytest.mark.slow(group, reads=[path, "tests/unit"]))


@pytest.mark.parametrize(
    "path", [program("asan", "build-asan/unit_tests"), program("tsan", "build-tsan/threaded_tests")]
)
def test_the_unit_tests_pass(path):
    assert subprocess.run([ROOT / path, "--gtest_brief=1"], cwd=ROOT).returncode == 0
