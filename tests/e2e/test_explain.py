"""`matrix explain`: what a pasted error proves, and what it leaves open."""

import json
import textwrap
from pathlib import Path

import pytest
from support.causes import ids, text_of
from support.product import BINARY, Matrix, make_venv
from support.standin import Extension, Torch

CASES = json.loads((Path(__file__).parents[1] / "unit/pasted_errors.json").read_text())["cases"]
SYMBOL = "_ZN3c105ErrorC2ENS_14SourceLocationENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"


@pytest.fixture
def explain(tmp_path):
    matrix = Matrix(tmp_path, {"HOME": tmp_path, "PATH": BINARY.parent}, timeout=30)
    return lambda text: matrix("explain", "--json", stdin=text).json["findings"]


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_pasted_errors(explain, case):
    found = ids(explain(case["text"]))
    assert case["first"] in (None, found[0])
    assert set(case["among"]) <= set(found)
    assert not set(case["never"]) & set(found)


def test_the_error_may_be_a_file_or_an_argument(tmp_path, explain):
    matrix = Matrix(tmp_path, {"HOME": tmp_path, "PATH": BINARY.parent}, timeout=30)
    text = f"ImportError: /a/e/_C.so: undefined symbol: {SYMBOL}"
    (tmp_path / "error.txt").write_text(text)
    for argument in ("error.txt", text):
        assert matrix("explain", argument, "--json").json["findings"] == explain(text)
    mistyped = matrix("explain", "eror.txt")
    assert mistyped.status == 2 and "there is no file eror.txt" in mistyped.stderr


def test_says_what_is_proven_and_what_is_open(explain):
    first, *rest = explain(
        "/home/a/.local/lib/python3.9/site-packages/e/_C.so: undefined symbol: _ZN2at3addEl"
    )
    assert "The text proves: " in text_of(first) and "at::add(long)" in text_of(first)
    assert "It leaves open: torch-version and shadowed-install" in text_of(first)
    assert "user site" in rest[0]["summary"]
    frames = next(case["text"] for case in CASES if case["first"] == "pybind11-abi")
    assert "TORCH_SHOW_CPP_STACKTRACES" in text_of(explain(frames)[0])
    assert "matrix doctor" in explain("RuntimeError: operator torchvision::nms does not exist")[0]["fix"]


def test_joins_a_symbol_that_was_wrapped(explain):
    (first, *_) = explain(f"OSError: /a b/x.so: undefined symbol: {SYMBOL[:30]}\n{SYMBOL[30:]}\nDone\n")
    assert first["id"] == "cxx11-abi"
    assert "/a b/x.so wants c10::Error::Error(c10::SourceLocation, std::__cxx11::string)" in text_of(first)


SITE = "/opt/env/lib/python3.10/site-packages"
ERRORS = [
    f"ImportError: {SITE}/ext/_C.cpython-310-x86_64-linux-gnu.so: undefined symbol: {SYMBOL}",
    f"OSError: {SITE}/ext/ops.so: undefined symbol: aoti_torch_get_current_device_index",
    f"ImportError: /lib/libstdc++.so.6: version `GLIBCXX_3.4.29' not found (required by {SITE}/ext/_C.so)",
    "ImportError: libtorch_cuda_cu.so: cannot open shared object file: No such file or directory",
]
PREFIXES = ["", "2026-01-05T03:04:{:02}.1234567Z ", "E   ", "#12 1{:02}.5 \x1b[31m[rank0]:\x1b[0m "]


def cut(text, width):
    return [text[start : start + width] for start in range(0, len(text), width)]


@pytest.mark.parametrize("error", ERRORS, ids=["mangled", "c", "version", "library"])
def test_a_wrapped_and_prefixed_error_gets_the_plain_answer(explain, error):
    plain = explain(error)
    for turn, width in enumerate([*range(33, 100, 3), 100, 120]):
        for wrapped in (cut(error, width), textwrap.wrap(error, width + 60, break_on_hyphens=False)):
            lines = ["Traceback (most recent call last):", "    import ext", *wrapped, "Done"]
            prefix = PREFIXES[turn % len(PREFIXES)]
            text = "\r\n".join(prefix.format(second) + line for second, line in enumerate(lines))
            assert explain(text) == plain, text


def test_lines_that_only_look_wrapped_stay_apart(explain):
    for error in ERRORS:
        assert explain("".join(f"[rank{rank}]: {error}\n" for rank in range(3))) == explain(error)
    assert explain(f"{ERRORS[1]}\n{ERRORS[1].replace('ops', 'abc')}") == explain(ERRORS[1])


def test_other_messages_may_be_wrapped_too(explain):
    error = "RuntimeError: Only a single TORCH_LIBRARY can be used to register the namespace ext"
    for lines in (cut(error, 35), textwrap.wrap(error, 45)):
        assert explain("".join(f"03:04:05 {line}\n" for line in lines))[0]["id"] == "duplicate-registration"


def test_a_stable_abi_function_is_torchs_and_a_name_like_it_may_be(explain):
    assert explain("/a/ops.so: undefined symbol: torch_library_impl")[0]["id"] == "torch-version"
    assert ids(explain("/a/ops.so: undefined symbol: torch_mine_init")) == ["own-symbol", "torch-version"]


@pytest.mark.parametrize(
    "text",
    [
        "undefined symbol:",
        "' not found (required by ",
        "cannot open shared object file",
        "a: fatal error: ' file not found",
        "undefined symbol: _ZN" + "9" * 5000,
    ],
    ids=range(5),
)
def test_fragments_get_an_answer(explain, text):
    assert explain(text)


def test_nothing_pasted_is_wrong_usage(matrix):
    outcome = matrix("explain", stdin=" \n")
    assert outcome.status == 2 and "standard input" in outcome.stderr


@pytest.mark.parametrize(
    ("torch", "cause"),
    [(Torch(cxx11_abi=True), "cxx11-abi"), (Torch("1.13.0"), "torch-version")],
    ids=["abi", "version"],
)
def test_the_environment_settles_it(matrix, tmp_path, torch, cause):
    wheels = [package.wheel().save(tmp_path) for package in (torch, Extension())]
    python = make_venv(tmp_path / "venv", *wheels, env=matrix.env)
    echo = "AttributeError: '_OpNamespace' 'ext' object has no attribute 'twice'"
    assert len(matrix("explain", "--json", stdin=echo).json["findings"]) == 3
    assert ids(matrix("explain", "--json", "--python", python, stdin=echo).json["findings"]) == [cause]
