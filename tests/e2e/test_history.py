"""Night after night: what changed, and running a night again."""

import datetime
import json
import shlex

import pytest
from support.shapes import from_git
from support.standin import Extension, Torch, holds, recipe

NIGHTLY = {
    "torch": {"nightly": {"last": 1}, "variants": "cpu"},
    "extensions": {"recipe": recipe(), "releases": "1.0"},
}
BROKEN = {"cxx11_abi": True}


def night(days_ago, **keys):
    day = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(days=days_ago)
    return Torch(f"1.12.0.dev{day:%Y%m%d}", "cpu", **keys)


@pytest.fixture(autouse=True)
def extension(index):
    index.publish(Extension())


def changes(diff):
    return [(one["change"], one["cause"] and one["cause"]["id"]) for one in diff.json["changes"]]


def test_a_good_a_broken_and_a_mended_night(matrix, index):
    good, broken, still, mended = night(3), night(2, **BROKEN), night(1, **BROKEN), night(0)
    index.publish(good)
    assert matrix.run(NIGHTLY, "--baseline").status == 0

    index.publish(broken)
    run = matrix.run(NIGHTLY, "--baseline")
    assert (run.status, run.cell()["change"]) == (1, "regressed")
    diff = matrix("diff", "1", "2", "--json")
    assert (diff.status, changes(diff)) == (1, [("regressed", "cxx11-abi")])
    (change,) = diff.json["changes"]
    assert (change["before"]["torch"], change["after"]["torch"]) == (good.name, broken.name)
    for text in (matrix("diff").stdout, matrix("diff", "--format", "markdown").stdout):
        assert all(part in text for part in ("regressed", "cxx11-abi", good.commit[:7], broken.commit[:7]))

    index.publish(still)
    run = matrix.run(NIGHTLY, "--baseline")
    assert (run.status, run.cell()["state"], run.cell()["change"]) == (0, "fail", "")
    assert matrix.run(NIGHTLY).status == 1
    assert matrix.run(NIGHTLY, "--baseline", "1").status == 1

    index.publish(mended)
    run = matrix("run", "matrix.yaml", "--baseline")
    assert run.status == 0 and "fixed" in run.stdout
    assert changes(matrix("diff", "--json")) == [("fixed", None)]

    run = matrix.run(NIGHTLY, "--baseline")
    assert (run.status, changes(matrix("diff", "--json"))) == (0, [])
    assert [past["state"] for past in run.cell()["history"]] == ["pass", *["fail"] * 4, "pass"]
    runs = matrix("runs", "--json").json["runs"]
    assert [(one["id"], one["states"]) for one in runs[-2:]] == [(2, {"fail": 1}), (1, {"pass": 1})]
    assert len(matrix("runs", "-n", "2", "--json").json["runs"]) == 2


def test_the_commands_of_a_report_work_after_later_nights(matrix, index):
    good, broken = night(2), night(1, **BROKEN)
    for torch in good, broken, night(0):
        index.publish(torch)
        matrix.run(NIGHTLY, "--state", "my state")
    report = matrix("report", "2", "--state", "my state", "--format", "markdown").stdout
    bisect, again = [shlex.split(line)[1:] for line in report.splitlines() if line.startswith("    matrix")]
    assert matrix(*bisect, "--json").json["first_bad"] == broken.name
    cell = matrix(*again, "--json").cell()
    assert (cell["torch"], cell["state"]) == (broken.name, "fail")
    assert (cell["failing_since"]["run"], cell["last_pass"]["torch"]) == (2, good.name)


@pytest.mark.slow("stand-in")
def test_a_line_that_searches_commits_works_after_its_nightly_is_replaced(matrix, index, repository):
    tree = Extension().wheel().files
    spec = {**NIGHTLY, "extensions": from_git(repository, "main", holds("not hasattr(ext, 'broken')"))}
    index.publish(night(1))
    repository.commit(tree)
    matrix.run(spec)
    bad = repository.commit({"ext/__init__.py": tree["ext/__init__.py"] + "broken = 1\n"})
    (line,) = matrix.run(spec).cell()["bisect"]
    index.publish(night(0))
    assert matrix(*shlex.split(line)[1:], "--json").json["first_bad"] == bad


def test_a_baseline_may_be_a_file_but_not_a_plan(matrix, index):
    index.publish(night(0, **BROKEN))
    (matrix.folder / "known.json").write_text(matrix.run(NIGHTLY).stdout)
    assert matrix.run(NIGHTLY, "--state", "other", "--baseline", "known.json").status == 0
    (matrix.folder / "plan.json").write_text(matrix.plan(NIGHTLY).stdout)
    (matrix.folder / "cut.json").write_text("{")
    for name in ("plan.json", "cut.json", "absent.json", "99"):
        refused = matrix.run(NIGHTLY, "--baseline", name)
        assert refused.status == 2 and name in refused.stderr


def test_a_stale_nightly_is_called_stale(matrix, index):
    index.publish(night(9))
    (warning,) = matrix.run(NIGHTLY).json["run"]["warnings"]
    assert "stale" in warning and "9 days" in warning


def test_a_lock_replays_a_nightly_that_has_left_the_index(matrix, index):
    old, new = night(1, **BROKEN), night(0)
    index.publish(old)
    first = matrix.run(NIGHTLY)
    assert old.wheel().sha256 in first.json["lock"]["hashes"].values()
    index.withdraw("*/torch-*")
    index.publish(new)
    assert matrix("cache", "--prune", "0").status == 0

    for lock in ("1", ".matrix/locks/1.json"):
        again = matrix.run(NIGHTLY, "--lock", lock)
        assert again.states == first.states == {("ext==1.0", old.name): "fail"}
    assert matrix.run(NIGHTLY).by("torch") == {new.name: "pass"}
    assert changes(matrix("diff", "--json")) == [("fixed", None)]

    for file in (matrix.folder / ".matrix/locks").iterdir():
        file.unlink()
    matrix("cache", "--prune", "0")
    lost = matrix.run(NIGHTLY, "--lock", "1")
    assert (lost.status, lost.by("torch")) == (3, {old.name: "unavailable"})


def test_a_lock_refuses_other_bytes_under_the_same_name(matrix, index):
    index.publish(night(0))
    matrix.run(NIGHTLY)
    index.publish(night(0, init="changed = True\n"))
    replay = matrix.run(NIGHTLY, "--lock", "1", "--cache", "elsewhere")
    assert replay.cell()["state"] == "unavailable" and "lock" in replay.cell()["detail"]


def test_a_lock_holds_a_branch_at_its_commit(matrix, index, repository):
    index.publish(Torch())
    inline = recipe(holds("ext.mark == 0"), git=repository.url)
    spec = {"torch": {"version": "1.12.0"}, "extensions": {"recipe": inline, "commits": "main"}}
    commit = repository.commit(Extension().tree())
    (matrix.folder / "plan.json").write_text(matrix.plan(spec).stdout)
    repository.commit(Extension(mark=1).tree())
    run = matrix.run(spec, "--lock", "plan.json")
    assert (run.status, [row["commit"] for row in run.rows.values()]) == (0, [commit])


def test_a_shell_is_the_cells_environment_and_changes_nothing(matrix, index):
    old = night(1)
    index.publish(old)
    cell = matrix.run(NIGHTLY).cell()["id"]
    index.publish(night(0))
    code = "import ext, json, torch; print(json.dumps([torch.__version__, ext.__file__]))"
    version, file = json.loads(matrix("shell", cell, "--", "python", "-c", code).stdout)
    assert version == old.name and file.endswith("ext/__init__.py")
    typed = 'rm -r "$VIRTUAL_ENV"/lib/*/site-packages/ext && exit 7\n'
    assert matrix("shell", "ext*", stdin=typed).status == 7
    assert matrix.run(NIGHTLY, "--lock", "1", "--fresh").status == 0


def test_retries_mark_a_flaky_cell(matrix, index, tmp_path):
    index.publish(Torch())
    count = tmp_path / "tries"
    code = f"open({str(count)!r}, 'a').write('x')\nassert len(open({str(count)!r}).read()) % 2 == 0"
    rows = [
        {"recipe": recipe({"name": "sometimes", "code": code}), "releases": "1.0", "id": "flaky"},
        {"recipe": recipe(holds("False")), "releases": "1.0", "id": "broken"},
    ]
    for _ in range(2):
        run = matrix.run({"torch": {"version": "1.12.0"}, "extensions": rows}, "--retries", "2")
        marks = {cell["extension"]: (cell["state"], cell["flaky"]) for cell in run.cells}
        assert marks == {"flaky": ("pass", True), "broken": ("fail", False)}
    assert count.read_text() == "xxxx"


@pytest.mark.real
def test_a_real_run_is_replayed_compared_and_entered(real):
    first = real("run", "quickstart", "--json")
    again = real("run", "quickstart", "--json", "--lock", "1", "--baseline", "1")
    assert (again.status, again.states, again.json["run"]["warnings"]) == (0, first.states, [])
    failing = again.cell("functorch==0.1.1")
    assert (failing["failing_since"]["run"], failing["last_pass"], failing["declared"]) == (1, None, False)
    entered = real("shell", "functorch==0.1.1/*", "--", "python", "-c", "import functorch")
    assert entered.status == 1 and "undefined symbol" in entered.stderr
