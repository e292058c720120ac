"""A failure that is known or expected hides no other."""

import contextlib
import json
import sqlite3

from support.causes import calls, ids, library
from support.shapes import grid, night, published, told
from support.standin import GCC7, Extension, Torch, holds

NIGHTLY = {"nightly": {"last": 1}, "variants": "cpu"}
KNOWN = holds("False", "known")
CRASH = "import ctypes\nctypes.string_at(0)"


def when_worse(name, code, otherwise="pass"):
    return {
        "name": name,
        "code": f"import torch\nexec({code!r} if hasattr(torch, 'worse') else {otherwise!r})",
    }


def test_baseline_and_diff_see_a_new_failure_in_a_failing_cell(matrix, index):
    spec = grid(
        published(when_worse("known", "{}[0]", "assert False"), id="other_exception"),
        published(when_worse("known", "assert False, 2", "assert False, 1"), id="other_message"),
        torch=NIGHTLY,
    )
    index.publish(night(1), Extension())
    (matrix.folder / "known.json").write_text(matrix.run(spec).stdout)
    assert matrix.run(spec, "--baseline").status == 0
    index.publish(night(0, init="worse = True\n"))
    for baseline in ([], ["1"], ["known.json"]):
        run = matrix.run(spec, "--baseline", *baseline)
        assert run.status == 1, told(run)
        changed = {cell["extension"]: cell["change"] for cell in run.cells if cell["change"]}
        assert changed == {"other_exception": "cause-changed"}
    diff = matrix("diff", "2", "3", "--json")
    assert diff.status == 1
    assert {change["after"]["extension"]: change["new_failures"] for change in diff.json["changes"]} == {
        "other_exception": ["the probe known ends in KeyError, not AssertionError"],
    }
    assert "new: the probe known ends in KeyError" in matrix("diff", "2", "3").stdout
    assert matrix.run(spec, "--baseline").status == 0


def test_baseline_sees_a_new_fault_behind_a_guard(matrix, index):
    guard = "import torch\nraise RuntimeError(f'not for torch {torch.__version__}')"
    index.publish(night(1), Extension(init=guard))
    spec = grid(published(), torch=NIGHTLY, expect={"cause": "version-guard"})
    assert matrix.run(spec).status == 0
    index.publish(night(0, cxx11_abi=True))
    run = matrix.run(spec)
    assert (run.status, ids(run.cell()["also"]), run.cell()["change"]) == (0, ["cxx11-abi"], "cause-changed")


def test_a_run_that_names_no_probes_causes_raises_no_false_alarm(matrix, index):
    """Such runs call every failed command `unknown`, and know only its exit status."""
    index.publish(night(1), Extension())
    unit = "echo 'FAIL: test_sum (tests.Sums)'; exit 1"
    probes = [{"name": "tests", "command": unit}, {"name": "dies", "command": "exit 139"}, KNOWN]
    spec = grid(published(*probes, when_worse("second", "assert False")), torch=NIGHTLY)
    cell = matrix.run(spec).cell()
    assert ids([cell["cause"], *cell["also"]]) == ["crash", "test-failed", "unknown"]
    cell.update(cause={**cell["cause"], "id": "unknown"}, also=[])
    for probe in cell["probes"]:
        del probe["cause"], probe["failed_tests"]
        probe["actual"] = probe["actual"].rpartition("; ")[2]
    with contextlib.closing(sqlite3.connect(*(matrix.folder / ".matrix").glob("*.db"))) as database, database:
        database.execute("UPDATE cells SET cause = 'unknown', cell = ?", [json.dumps(cell)])
    assert matrix.run(spec, "--baseline", "1").status == 0
    index.publish(night(0, init="worse = True\n"))
    assert matrix.run(spec, "--baseline", "1").status == 1


def also_probing(name, code):
    row = published(id=name)
    row["recipe"]["probes"].append({"name": "other", "code": code})
    return row


def test_an_expected_cause_covers_only_the_probes_that_fail_of_it(matrix, index):
    index.publish(Torch(pybind_abi=GCC7), Extension())
    others = {
        "alone": "pass",
        "alike": "import ext; ext.wrap_dim(9, 3)",
        "crashes": CRASH,
        "asserts": "assert 0",
    }
    expect = [{"torch": "*", "cause": "pybind11-abi", "reason": "known"}]
    run = matrix.run(grid(*(also_probing(*other) for other in others.items()), expect=expect))
    assert [cell["extension"] for cell in run.cells if cell["unexpected"]] == ["crashes", "asserts"]
    assert run.status == 1
    assert {cell["reason"] for cell in run.cells} == {"known"}
    assert [ids(cell["also"]) for cell in run.cells] == [[], [], ["crash"], ["unknown"]]


def test_a_library_that_does_not_load_explains_only_the_probes_that_need_it(matrix, index):
    broken = library("late.so", calls("void gone();", "gone()"), "-Wl,-z,now", against=Torch())
    hides = "import torch\ntry:\n    torch.ops.load_library(__path__[0] + '/late.so')\nexcept OSError: pass\n"
    files = {"ext/late.so": broken}
    index.publish(Torch(), Extension(files=files), Extension(version="2.0", files=files, init=hides))
    rows = [published({"name": "late", "load": "late.so"}, KNOWN), published(releases="2.0")]
    run = matrix.run(grid(*rows, expect={"cause": "own-symbol"}))
    assert [probe["cause"] for probe in run.cell("ext==1.0")["probes"]] == ["", "own-symbol", "unknown"]
    assert [cell["expected"] for cell in run.cells] == [False, True]
