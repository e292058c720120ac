"""A bad file or command line gets exit status 2 and a message that says where and why."""

import pytest

GOOD = """\
name: test
python: 3.10
torch:
  - version: 1.12.0
    variants: [cpu]
extensions:
  - recipe: canary
    build-with: self
"""


# What is replaced, by what, the lines at fault, and what the message must hold.
# tests/unit/spec_test.cpp has the other mistakes.
MISTAKES = {
    "unknown top key": ("extensions:", "extentions:", [6], ["extentions", "extensions"]),
    "one id for two columns": ("[cpu]", "[cpu, cu113]\n    id: both", [4, 5, 6], ["id"]),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_with_its_line(matrix, index, mistake):
    old, new, lines, words = MISTAKES[mistake]
    run = matrix.run(GOOD.replace(old, new))
    assert (run.status, run.stdout, index.requests) == (2, "", [])
    assert any(f"matrix.yaml:{line}:" in run.stderr for line in lines)
    assert [word for word in words if word not in run.stderr] == []


def test_a_build_with_that_matches_no_column(matrix):
    run = matrix.run(GOOD.replace("self", "1.12.0+cu113"))
    assert run.status == 2
    assert "1.12.0+cu113" in run.stderr


@pytest.mark.parametrize(
    "args",
    [
        ["run", "absent.yaml"],
        ["run", "."],
        ["run", "matrix.yaml", "--no-such-option"],
        ["run", "matrix.yaml", "-j", "-1"],
        ["report", "--format", "pdf"],
        ["report"],
        ["no-such-command"],
    ],
    ids=" ".join,
)
def test_wrong_usage(matrix, args):
    matrix.write(GOOD)
    run = matrix(*args)
    assert (run.status, run.stdout) == (2, "")
    assert run.stderr


def test_without_a_file_the_folders_matrix_is_taken(matrix):
    missing = matrix("run")
    assert missing.status == 2 and "matrix.yaml" in missing.stderr
    matrix.write(GOOD.replace("self", "1.12.0+cu113"))
    assert "1.12.0+cu113" in matrix("run").stderr
