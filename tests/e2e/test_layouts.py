"""`torch-layout`: binaries that link with a torch, and have another's layouts compiled in."""

import platform
from dataclasses import replace

import pytest
from support.causes import cause_of, ids, text_of, warning
from support.layouts import ASSERTS, READS_NUMEL, LaidOut, extension, registers
from support.product import make_venv
from support.shapes import grid, published
from support.standin import holds

OLD = LaidOut("7.1.0")
PATCHED = LaidOut("7.1.1")
SAME = LaidOut("7.2.0")
MOVED = LaidOut("7.3.0", members="long numel_; long offset_;")
REKEYED = LaidOut("7.4.0", keys="CPU, Meta, Autograd")
GROWN = LaidOut("7.5.0", function=24)
OTHER = LaidOut("7.6.0", stream="long device_; long id_;")
ALL = [OLD, PATCHED, SAME, MOVED, REKEYED, GROWN, OTHER]


@pytest.fixture
def known(matrix, index):
    def add(*torches):
        index.publish(*torches)
        assert matrix("torchdb", "add", *(torch.version for torch in torches)).status == 0

    return add


def check(matrix, package, torches):
    wheel = package.wheel().save(matrix.folder)
    return matrix("check", "--json", wheel, "--torch", *(torch.version for torch in torches))


def answers(outcome):
    """{torch: cause or warnings}, for the cells that have any."""
    found = {cell["torch"]: cause_of(cell) or ids(cell["warnings"]) for cell in outcome.cells}
    return {torch: answer for torch, answer in found.items() if answer}


@pytest.mark.parametrize(
    ("code", "expected", "said"),
    [
        (READS_NUMEL, {"7.3.0": "torch-layout"}, "TensorImpl::numel_ is 8 in the binary and 0 here"),
        (
            registers("Autograd"),
            {"7.4.0": "torch-layout"},
            "key Autograd, which it registers kernels for, is 4",
        ),
        (registers("CPU"), {}, ""),
        (ASSERTS + "torch::CppFunction made;", {"7.5.0": "torch-layout"}, "CppFunction is 16 in the binary"),
        (ASSERTS + "auto* stream = c10::Stream::current();", {"7.6.0": ["torch-layout"]}, "Stream::id_"),
    ],
    ids=["tensor", "moved-key", "steady-key", "constructor", "likely"],
)
def test_only_what_a_binary_uses_counts(matrix, known, code, expected, said):
    known(*ALL)
    outcome = check(matrix, extension(OLD, code), ALL)
    assert answers(outcome) == expected
    assert said in outcome.stdout
    assert outcome.rows["ext==1.0"]["needs"]["built-for"] == "7.1.0 to 7.1.1"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="NOT RUN: key numbers are read from x86-64 code")
def test_a_stripped_binary_shows_its_keys_in_its_code(matrix, known):
    known(OLD, REKEYED)
    assert answers(check(matrix, extension(OLD, registers("Autograd"), "-s"), [REKEYED])) == {
        "7.4.0": "torch-layout"
    }
    assert answers(check(matrix, extension(OLD, registers("CPU"), "-s"), [REKEYED])) == {}


def test_a_declared_requirement_alone_gives_a_warning(matrix, known):
    known(OLD, SAME, MOVED)
    code = 'extern "C" long numel(long n) { return c10::TensorImpl::make(n)->numel_; }'
    assert answers(check(matrix, extension(OLD, code), [MOVED])) == {}
    cell = check(matrix, extension(OLD, code, requires=("torch==7.1.0",)), [MOVED]).cell()
    assert cell["state"] == "links" and "That may matter" in warning(cell, "torch-layout")


def test_it_is_not_said_of_a_package_that_does_not_link(matrix, known):
    known(OLD, MOVED)
    lacking = replace(extension(OLD, READS_NUMEL), code="namespace c10 { int gone(); } int n = c10::gone();")
    cell = check(matrix, lacking, [MOVED]).cell()
    assert ids([cell["cause"], *cell["also"], *cell["warnings"]]) == ["torch-version"]


def test_a_record_says_nothing_of_another_commit(matrix, known, index):
    known(OLD, MOVED)
    other = LaidOut(
        "7.3.0", "mine", files={"torch/version.py": "__version__ = '7.3.0'\ngit_version = 'abc'\n"}
    )
    wheels = [side.wheel().save(matrix.folder) for side in (extension(OLD, READS_NUMEL), other)]
    assert answers(matrix("check", "--json", wheels[0], "--torch", wheels[1])) == {}


def test_run_names_it_for_a_wrong_number_and_a_crash_and_warns_on_a_pass(matrix, known, index):
    known(OLD, MOVED)
    index.publish(extension(OLD, READS_NUMEL))
    rows = [
        published(holds("ext.ops.numel(5) == 5"), id="wrong"),
        published(holds("ext.ops.numel(5) or os.abort()"), id="crashes"),
        published(id="lucky"),
    ]
    run = matrix.run(grid(*rows, torch={"version": ["7.1.0", "7.3.0"]}))
    for row in ("wrong", "crashes"):
        assert run.cell(row, "7.1.0")["state"] == "pass" and run.cell(row, "7.1.0")["warnings"] == []
        cell = run.cell(row, "7.3.0")
        assert ids([cell["cause"], *cell["also"]]) == ["torch-layout"]
        assert run.probe("holds", row, "7.3.0")["cause"] == "torch-layout"
        assert "built for torch 7.1.0" in text_of(cell["cause"])
    assert run.cell("lucky", "7.3.0")["state"] == "pass"
    assert "numel_" in warning(run.cell("lucky", "7.3.0"), "torch-layout")


def test_a_binary_that_dies_while_it_is_loaded(matrix, known, index):
    code = "static const long checked = numel(5) == 5 ? 0 : (__builtin_abort(), 1);"
    known(OLD, MOVED)
    index.publish(extension(OLD, READS_NUMEL + code))
    run = matrix.run(grid(published(), torch={"version": ["7.1.0", "7.3.0"]}))
    assert [cause_of(cell) or cell["state"] for cell in run.cells] == ["pass", "torch-layout"]


def test_a_crash_that_no_layout_explains_shows_the_innermost_frame(matrix, known, index):
    known(OLD, SAME)
    index.publish(extension(OLD, READS_NUMEL + "static const long dies = (__builtin_abort(), 1);"))
    cause = matrix.run(grid(published(), torch="7.2.0")).cell()["cause"]
    assert cause["id"] == "crash"
    assert "ext/__init__.py" in text_of(cause) and "matrix_agent" not in text_of(cause)


def test_a_new_record_is_not_hidden_by_a_cached_verdict(matrix, known, index):
    index.publish(OLD, MOVED, extension(OLD, READS_NUMEL))
    spec = grid(published(holds("ext.ops.numel(5) == 5")), torch="7.3.0")
    assert cause_of(matrix.run(spec).cell()) == "unknown"
    known(OLD, MOVED)
    assert cause_of(matrix.run(spec).cell()) == "torch-layout"


def test_doctor_finds_it(matrix, known, tmp_path):
    known(OLD, MOVED)
    for torch, findings in (OLD, []), (MOVED, ["torch-layout"]):
        wheels = [side.wheel().save(tmp_path) for side in (torch, extension(OLD, READS_NUMEL))]
        python = make_venv(tmp_path / torch.version, *wheels, env=matrix.env)
        assert ids(matrix("doctor", python, "--json").json["findings"]) == findings


def test_bisect_runs_the_static_answer_and_the_build_before_it(matrix, known, index):
    members = {False: OLD.members, True: MOVED.members}
    known(*(LaidOut(f"7.{minor}.0", members=members[minor >= 3]) for minor in range(1, 10)))
    index.publish(extension(OLD, READS_NUMEL))
    file = matrix.write(grid(published(holds("ext.ops.numel(5) == 5")), torch="7.1.0"))
    found = matrix("bisect", file, "--extension", "ext", "--good", "7.1.0", "--bad", "7.9.0", "--json").json
    assert [trial["name"] for trial in found["tried"]] == ["7.1.0", "7.9.0", "7.3.0", "7.2.0"]
    assert found["first_bad"] == "7.3.0" and not any(trial["checked"] for trial in found["tried"])
