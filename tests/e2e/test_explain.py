"""`matrix explain`: where it takes an error from. tests/unit/explain_test.cpp has the errors themselves."""

import pytest
from support.causes import ids
from support.product import BINARY, Matrix, make_venv
from support.standin import Extension, Torch

SYMBOL = "_ZN3c105ErrorC2ENS_14SourceLocationENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"


@pytest.fixture
def explain(tmp_path):
    matrix = Matrix(tmp_path, {"HOME": tmp_path, "PATH": BINARY.parent}, timeout=30)
    return lambda text: matrix("explain", "--json", stdin=text).json["findings"]


def test_the_error_may_be_a_file_or_an_argument(tmp_path, explain):
    matrix = Matrix(tmp_path, {"HOME": tmp_path, "PATH": BINARY.parent}, timeout=30)
    text = f"ImportError: /a/e/_C.so: undefined symbol: {SYMBOL}"
    (tmp_path / "error.txt").write_text(text)
    assert explain(text)[0]["id"] == "cxx11-abi"
    for argument in ("error.txt", text):
        assert matrix("explain", argument, "--json").json["findings"] == explain(text)
    mistyped = matrix("explain", "eror.txt")
    assert mistyped.status == 2 and "there is no file eror.txt" in mistyped.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_error_is_found_in_the_middle_of_a_long_log(matrix, encoding):
    """The log is read in pieces of 2 MiB, and the error's line lies across the end of the first."""
    width = len("a".encode(encoding.replace("16", "16-le")))
    filler = ("x" * 1023 + "\n") * (2048 // width)
    error = f"\nImportError: /a/e/_C.so: undefined symbol: {SYMBOL}\n"
    (matrix.folder / "long.log").write_text(filler[:-40] + error + filler + filler, encoding=encoding)
    assert ids(matrix("explain", "long.log", "--json").json["findings"])[0] == "cxx11-abi"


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
