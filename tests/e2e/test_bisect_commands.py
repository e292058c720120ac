"""The `matrix bisect` commands that `diff` prints are run as they stand, and find the break."""

import shlex

from support.shapes import from_git, grid, night, published
from support.standin import Extension, Torch

NIGHTLY = {"nightly": {"last": 1}, "variants": "cpu"}
BREAKS = "raise ValueError('broken')\n"


def offered(matrix):
    commands = [one for change in matrix("diff", "--json").json["changes"] for one in change["bisect"]]
    for form in [], ["--format", "markdown"]:
        lines = [line.strip() for line in matrix("diff", *form).stdout.splitlines()]
        assert [line for line in lines if line.startswith("matrix bisect")] == commands
    return commands


def first_bad(matrix, command):
    return matrix(*shlex.split(command)[1:], "--json").json["first_bad"]


def test_among_the_nightlies_between_two_runs(matrix, index):
    spec = grid(published(), torch=NIGHTLY)
    index.publish(Extension(), night(4))
    matrix.run(spec)
    broken = night(2, cxx11_abi=True)
    index.publish(night(3), broken, night(1, cxx11_abi=True))
    matrix.run(spec)
    assert [first_bad(matrix, command) for command in offered(matrix)] == [broken.name]

    index.publish(night(0))
    assert matrix.run(spec).cell()["change"] == "fixed"
    assert offered(matrix) == []


def test_up_to_a_release_that_is_new_in_the_matrix(matrix, index):
    index.publish(Extension(), *map(Torch, ["1.12.0", "1.12.1", "1.13.0", "1.14.0"]))
    matrix.run(grid(published(), torch={"version": "1.12.0"}))
    matrix("run", matrix.write(grid(published(), torch={"version": ["1.12.0", "1.14.0"]}), "my matrix.yaml"))
    assert [first_bad(matrix, command) for command in offered(matrix)] == ["1.13.0"]


def test_among_commits_and_among_torches_if_both_have_moved(matrix, index, repository):
    spec = grid(from_git(repository, "main"), torch=NIGHTLY)
    index.publish(night(2))
    repository.commit(Extension().wheel().files)
    matrix.run(spec)
    repository.commit({"notes": "1"})
    broken = repository.commit({"ext/__init__.py": BREAKS})
    repository.commit({"notes": "2"})
    index.publish(night(1))
    matrix.run(spec)
    assert [first_bad(matrix, command) or None for command in offered(matrix)] == [broken, None]

    repository.commit(Extension().wheel().files)
    assert matrix.run(spec).cell()["change"] == "fixed"
    repository.commit({"notes": "3"})
    torch = night(0, cxx11_abi=True)
    index.publish(torch)
    matrix.run(spec)
    assert [first_bad(matrix, command) or None for command in offered(matrix)] == [None, torch.name]
