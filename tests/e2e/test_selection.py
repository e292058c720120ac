"""`exclude`, `expect`, `--only`, and the exit status that follows from them."""

import pytest
from support.standin import Extension, Torch, recipe

OLD, NEW = Torch("1.12.0"), Torch("1.13.0")


@pytest.fixture
def grid(index):
    """Two rows and two columns, of which the diagonal passes."""
    index.publish(OLD, NEW, Extension(version="1.0", against=OLD), Extension(version="2.0", against=NEW))
    return {
        "torch": [{"version": "1.12.0"}, {"version": "1.13.0"}],
        "extensions": {"recipe": recipe(), "releases": ["1.0", "2.0"]},
    }


OFF_DIAGONAL = [{"extension": "ext==1.*", "torch": "1.13.*"}, {"extension": "*==2.0", "torch": "1.12.0"}]


def test_excluded_cells_are_shown_but_not_run(matrix, grid):
    run = matrix.run({**grid, "exclude": [*OFF_DIAGONAL, {"python": "2.*"}]})
    assert [cell["state"] for cell in run.cells] == ["pass", "excluded", "excluded", "pass"]
    assert run.status == 0
    assert run.stderr.count("matches no cell") == 1


def test_an_excluded_column_is_not_downloaded(matrix, grid, index):
    run = matrix.run({**grid, "exclude": {"torch": "1.13.0"}})
    assert run.cell("ext==2.0", "1.13.0")["state"] == "excluded"
    assert OLD.wheel().filename in index.downloads()
    assert NEW.wheel().filename not in index.downloads()


def test_expected_failures_exit_zero(matrix, grid):
    run = matrix.run({**grid, "expect": [{**entry, "reason": "too far apart"} for entry in OFF_DIAGONAL]})
    assert run.status == 0
    cell = run.cell("ext==1.0", "1.13.0")
    assert (cell["state"], cell["expected"], cell["reason"]) == ("fail", True, "too far apart")


def test_an_expected_failure_that_did_not_run_is_only_a_missing_verdict(matrix, grid, index):
    index.withdraw("*/torch-1.13.0*")
    assert matrix.run({**grid, "expect": OFF_DIAGONAL}).status == 3
    assert matrix.run(grid).status == 1


def test_only_builds_what_its_cells_need(matrix, index, git_server):
    index.publish(OLD, NEW, Torch("1.12.1"))
    repository = git_server.create("ext")
    repository.commit(Extension().tree())
    spec = {
        "torch": [{"version": version} for version in ("1.12.0", "1.12.1", "1.13.0")],
        "extensions": {"recipe": recipe(git=repository.url), "commits": "main", "build-with": "*"},
    }
    run = matrix.run(spec, "--only", "ext@main~1.12.0/1.12.1/*", "--only=absent")
    assert run.states == {("ext@main~1.12.0", "1.12.1"): "pass"}
    assert (run.tasks("installed"), run.tasks("built")) == (["1.12.0", "1.12.1"], ["ext@main~1.12.0"])
    assert "--only absent matches no cell" in run.stderr


def test_only_that_selects_nothing_is_no_success(matrix, grid):
    run = matrix.run(grid, "--only", "no-such-*")
    assert run.status != 0
    assert "no-such-*" in run.stderr
