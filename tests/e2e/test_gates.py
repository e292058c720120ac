"""Gates: --fail-on, a stated libstdc++, a baseline, and what `check` tells an author."""

import pytest
from support.causes import calls, cause_of, ids
from support.product import PYTHON, make_venv
from support.shapes import grid, published
from support.standin import GCC7, Extension, Torch, holds

# libstdc++ has these from GLIBCXX_3.4.26, which every host has, and from 3.4.35, which few have.
SINCE_26 = "_ZNSt19basic_ostringstreamIcSt11char_traitsIcESaIcEEC1Ev"
SINCE_35 = "_ZGIW3std"


def check(matrix, *words):
    return matrix("check", "--json", "--python", PYTHON, *words)


def test_fail_on_counts_a_warning_in_check_run_doctor_and_a_file(matrix, index, tmp_path):
    index.publish(Torch(pybind_abi=GCC7), Extension())
    spec = grid(published(holds("True")))
    python = make_venv(tmp_path / "env", "torch", "ext", env=matrix.env)
    for words in (
        ["check", "ext", "--torch", "1.12.0", "--python", PYTHON],
        ["run", matrix.write(spec)],
        ["doctor", python],
    ):
        assert matrix(*words, "--fail-on", "gpu-arch").status == 0, words
        outcome = matrix(*words, "--json", "--fail-on", "gpu-arch,pybind11-abi")
        found = outcome.json["findings"][0] if words[0] == "doctor" else outcome.cell()["cause"]
        assert (outcome.status, found["id"]) == (1, "pybind11-abi"), words
        assert "PYBIND11_" in found["fix"]
    strict = {**spec, "fail-on": "warnings"}
    assert matrix.run(strict).status == matrix("check", matrix.write(strict)).status == 1
    assert matrix.run({**strict, "expect": [{"cause": "pybind11-abi", "extension": "*"}]}).status == 0
    typo = matrix.run({**spec, "fail-on": ["pybind11-api"]})
    assert typo.status == 2 and "matrix.yaml:" in typo.stderr and "'pybind11-abi'" in typo.stderr


@pytest.mark.parametrize(("symbol", "lacking", "having"), [(SINCE_26, 25, 26), (SINCE_35, 34, 35)])
def test_a_borrowed_symbol_fails_where_the_stated_libstdcxx_lacks_it(matrix, index, symbol, lacking, having):
    declaration = f'void lent() asm("{symbol}");'
    lender = Torch(variant="cpu", code=declaration + "void lent() {}")
    index.publish(lender, Torch(), Extension(against=lender, code=calls(declaration, "lent()")))
    words = ["ext", "--torch", "1.12.0", "1.12.0+cpu", "--glibcxx"]
    old = check(matrix, *words, f"3.4.{lacking}")
    assert old.status == 1 and old.by("torch") == {"1.12.0": "fail", "1.12.0+cpu": "links"}
    assert cause_of(old.cell(column="1.12.0")) == "borrowed-symbol"
    new = check(matrix, *words, f"3.4.{having}")
    assert new.status == 0 and "borrowed-symbol" in ids(new.cell(column="1.12.0")["warnings"])


def test_a_symbol_version_is_held_to_the_libstdcxx_of_a_file(matrix, index):
    index.publish(Torch(), Extension(code=calls(f'void late() asm("{SINCE_26}");', "late()")))
    assert matrix.run(grid(published(), machine={"glibcxx": "3.4.26"})).status == 0
    old = matrix.run(grid(published(), machine={"glibcxx": "3.4.25"}))
    assert cause_of(old.cell()) == "system-runtime" and "GLIBCXX_3.4.26" in old.cell()["detail"]
    assert check(matrix, "ext", "--torch", "1.12.0", "--glibcxx", "6.0.25").status == 2


def test_a_baseline_fails_only_what_is_newly_broken_whatever_versions_moved(matrix, index):
    older = Torch("1.11.0")
    index.publish(Torch(), Torch("1.12.1"), Extension("extra", against=older))
    index.publish(*(Extension("known", version, older) for version in ("1.0", "2.0")))
    index.publish(Extension(), Extension(version="2.0"), Extension(version="3.0", against=older))

    def judged(pins, *words):
        return check(matrix, "-r", matrix.write("\n".join(pins.split()), "set.txt"), *words)

    matrix.write(judged("torch==1.12.0 known==1.0 ext==1.0").stdout, "main.json")
    moved = judged("torch==1.12.1 known==2.0 ext==2.0", "--baseline", "main.json")
    assert moved.status == 0 and moved.cell("known==2.0")["state"] == "fail"
    assert {cell["change"] for cell in moved.cells} == {""}
    broken = judged("torch==1.12.1 known==2.0 ext==3.0 extra", "--baseline", "main.json")
    changes = {cell["extension"]: cell["change"] for cell in broken.cells if cell["unexpected"]}
    assert broken.status == 1 and changes == {"ext==3.0": "regressed", "extra==1.0": "new"}
    assert judged("torch==1.12.0", "--baseline", "set.txt").status == 2


def test_an_author_learns_the_fewest_builds_and_what_is_outside_the_stable_abi(matrix, index):
    new = Torch("1.13.0")
    index.publish(Torch(), Torch("1.12.1"), new, Torch("1.14.0"))
    builds = [Extension(version="1.0+a"), Extension(version="1.0+b"), Extension(version="1.0+c", against=new)]
    words = [*(one.wheel().save(matrix.folder) for one in builds), "--torch", ">=1.12"]
    outcome = check(matrix, *words)
    [cover] = outcome.json["covers"]
    assert [(one["row"], one["columns"]) for one in cover["builds"]] == [
        ("ext==1.0+a", ["1.12.0", "1.12.1"]),
        ("ext==1.0+c", ["1.13.0"]),
    ]
    assert cover["uncovered"] == ["1.14.0"]
    [use] = outcome.rows["ext==1.0+a"]["unstable"]
    assert use["binary"] == "ext/_C.so" and any(name.startswith("c10::") for name in use["symbols"])
    said = matrix("check", "--verbose", "--python", PYTHON, *words).stdout
    assert "from outside the stable ABI" in said and "none links on 1.14.0" in said
