"""The torch database: the records that are shipped, and those that users add."""

import platform
import shutil
from pathlib import Path

import pytest
from support.causes import calls, cause_of, library, text_of
from support.layouts import LaidOut
from support.product import PYTHON
from support.standin import Extension, Torch
from support.wheels import PLATFORM, Wheel, write_files

OWN = Torch("7.0.0")


def own(matrix):
    return [record for record in matrix("torchdb", "--json").json["records"] if record["source"]]


def test_shipped_records_are_listed_and_shown(matrix):
    """tests/unit/torchdb_test.cpp checks what they hold."""
    records = matrix("torchdb", "--json").json["records"]
    assert [record["cpu"] for record in records if record["version"] == "2.8.0"] == ["x86_64", "aarch64"]
    details = matrix("torchdb", "show", "2.8.0", "2.9.1", "--cpu", "x86_64", "--json").json["details"]
    sizes = [(one["summary"]["version"], one["layouts"]["torch::CppFunction"]["size"]) for one in details]
    assert sizes == [("2.8.0", 96), ("2.9.1", 104)]


def wants(declaration, call):
    needs = {"libtorch_cpu.so": OWN.libraries()["libtorch_cpu.so"]}
    return Wheel("ext", "1.0", {"ext/ops.so": library("ops.so", calls(declaration, call), needs=needs)})


def test_all_releases_are_checked_with_no_index(matrix, index):
    wheel = wants('extern "C" int torch_library_impl();', "torch_library_impl()").save(matrix.folder)
    outcome = matrix("check", wheel, "--torch", "all", "--python", "3.12", "--json")
    states = outcome.by("torch")
    assert next(iter(states)) == "2.2.0" and (states["2.9.1"], states["2.10.0"]) == ("fail", "links")
    assert outcome.rows["ext==1.0"]["needs"]["oldest-torch"] == "2.10.0"
    assert outcome.cell(column="2.9.1")["cause"]["install"] == [f"torch=={list(states)[-1]}"]
    # The search for a fix looks for another release of the extension. Nobody is asked about torch.
    assert {request.path for request in index.requests} == {"/simple/ext/"}
    refused = matrix("check", wheel, "--torch", "all", "--python", "3.5")
    assert refused.status == 2 and "torchdb add" in refused.stderr


def test_a_release_of_the_public_index_is_not_even_resolved(matrix, index):
    wheel = wants("namespace c10 { void nothing(); }", "c10::nothing()").save(matrix.folder)
    command = ["check", wheel, "--torch", "2.7.1", "--python", "3.11", "--json"]
    # The user's own index may serve anything under that version.
    assert matrix(*command).cell()["state"] == "unavailable"
    del matrix.env["UV_DEFAULT_INDEX"]
    matrix.env["MATRIX_UV"] = shutil.which("false")
    assert cause_of(matrix(*command).cell()) == "torch-version"


def test_explain_names_the_releases_that_have_a_symbol(matrix):
    text = "undefined symbol: _ZNK3c1010TensorImpl16sym_sizes_customEv"
    first = matrix("explain", "--json", stdin=text).json["findings"][0]
    assert first["id"] == "torch-version" and "have the symbol: 1.12.0 to " in text_of(first)
    assert "have the symbol" not in matrix("explain", stdin="undefined symbol: _ZN3c107nothingEv").stdout


def test_an_added_torch_is_not_read_again_and_outlives_the_cache(matrix, index, tmp_path):
    index.publish(OWN)
    added = matrix("torchdb", "add", "7.0.0", "--json").json["records"]
    assert added == own(matrix) and added[0]["commit"] == OWN.commit
    assert b"127.0.0.1" not in Path(added[0]["source"]).read_bytes() and "127.0.0.1" not in str(added)
    assert "known already" in matrix("torchdb", "add", "7.0.0").stderr and len(own(matrix)) == 1
    shutil.rmtree(tmp_path / "cache")
    index.requests.clear()
    wheels = [Extension(against=OWN).wheel().save(tmp_path), Extension("old").wheel().save(tmp_path)]
    outcome = matrix("check", *wheels, "--torch", "7.0.0", "--json")
    assert outcome.by("extension") == {"ext==1.0": "links", "old==1.0": "fail"}
    assert not any(request.headers["User-Agent"] == "torch-matrix" for request in index.requests)
    assert matrix("check", wheels[0], "--torch", "all", "--json").by("torch")["7.0.0"] == "links"


def test_a_record_gives_the_verdicts_that_reading_gives(matrix, tmp_path):
    torches = [Torch("7.0.0", "cu113"), Torch("7.0.1", cxx11_abi=True), Torch("7.1.0", pybind_abi="_other")]
    paths = [torch.wheel().save(tmp_path) for torch in torches]
    wheels = [Extension(f"e{i}", against=one).wheel().save(tmp_path) for i, one in enumerate(torches)]
    before = matrix("check", *wheels, "--torch", *paths, "--json").cells
    assert matrix("torchdb", "add", *paths).status == 0
    after = matrix("check", *wheels, "--torch", *paths, "--json", "--cache", tmp_path / "empty")
    assert "reading torch" not in after.stderr
    assert [(c["state"], c["detail"], c["warnings"]) for c in after.cells] == [
        (c["state"], c["detail"], c["warnings"]) for c in before
    ]


def test_a_record_stands_only_for_the_bytes_that_were_read(matrix, index):
    tag = "cp{0}-cp{0}-" + PLATFORM
    index.publish(
        Torch("7.0.0", tag=tag.format("39")),
        Torch("7.0.0", tag=tag.format(PYTHON.replace(".", "")), cxx11_abi=True),
    )
    matrix("torchdb", "add", "7.0.0", "--python", "3.9", "3.8")
    assert [len(record["wheels"]) for record in own(matrix)] == [1]
    outcome = matrix(
        "check", Extension(against=OWN).wheel().save(matrix.folder), "--torch", "7.0.0", "--json"
    )
    assert cause_of(outcome.cell()) == "cxx11-abi"


def test_an_installed_torch_is_added_with_its_layouts(matrix, tmp_path):
    write_files(tmp_path / "site", LaidOut("7.1.0").wheel().files)
    assert matrix("torchdb", "add", tmp_path / "site/torch").status == 0
    (details,) = matrix("torchdb", "show", "7.1.0", "--json").json["details"]
    assert details["layouts"]["c10::TensorImpl"] == {"offset numel_": 8, "offset offset_": 0, "size": 16}
    assert "libtorch_cpu.so" in matrix("torchdb", "show", "7.1.0").stdout


def test_headers_that_do_not_compile(matrix, tmp_path):
    wheel = Torch("7.0.0", files={"torch/include/torch/library.h": "#error no"}).wheel().save(tmp_path)
    refused = matrix("torchdb", "add", wheel, "--into", "shipped")
    assert refused.status == 3 and "#error no" in refused.stderr and not (matrix.folder / "shipped").exists()
    added = matrix("torchdb", "add", wheel)
    assert added.status == 0 and "will have no layouts" in added.stderr


def test_records_that_are_added_into_a_folder_form_a_chain(matrix, tmp_path):
    wheels = [LaidOut(f"7.{minor}.0", function=8 * minor).wheel().save(tmp_path) for minor in (1, 2)]
    chained = matrix("torchdb", "add", *wheels, "--into", "chain", "--json").json["records"]
    assert len(matrix("torchdb", "show", "7.*", "--json", "--into", "chain").json["details"]) == 2
    first, second = (matrix.folder / record["source"] for record in chained)
    first.unlink()
    broken = matrix("torchdb", "--into", "chain")
    assert broken.status == 2 and f"{second.name} builds on one that is gone" in broken.stderr


def test_a_damaged_record_is_named(matrix, tmp_path):
    wheel = OWN.wheel().save(tmp_path)
    record = Path(matrix("torchdb", "add", wheel, "--json").json["records"][0]["source"])
    record.write_bytes(record.read_bytes()[:-9])
    for outcome in matrix("torchdb"), matrix("check", Extension().wheel().save(tmp_path), "--torch", wheel):
        assert outcome.status == 2 and str(record) in outcome.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["add"], 2, "name the torch"),
        (["add", "absent.whl"], 2, "there is no absent.whl"),
        (["add", "."], 2, "is no torch"),
        (["add", "9.9"], 3, "no wheel of 9.9"),
        (["add", "9.9", "--python", "three"], 2, "--python takes"),
        (["show", "9.9"], 2, "no record of torch 9.9"),
    ],
)
def test_what_cannot_be_added_or_shown(matrix, arguments, status, said):
    outcome = matrix("torchdb", *arguments)
    assert outcome.status == status and said in outcome.stderr


@pytest.mark.real
@pytest.mark.slow("published-wheels")
@pytest.mark.parametrize(
    ("version", "cpu"), [("1.12.1", "x86_64"), ("2.7.1", "aarch64"), ("2.14.1", "x86_64")]
)
def test_a_shipped_record_is_made_again_from_the_real_wheels(real, tmp_path, version, cpu):
    if cpu != platform.machine() and not shutil.which(f"{cpu}-linux-gnu-g++"):
        pytest.skip(f"NOT RUN: it needs {cpu}-linux-gnu-g++")
    where = ["--into", tmp_path / "again", "--cache", tmp_path / "cache"]
    pythons = ["3.10", "3.11", "3.12", "3.13"]
    added = real("torchdb", "add", version, "--cpu", cpu, "--python", *pythons, *where)
    assert added.status == 0
    real.env["MATRIX_TORCHDB"] = tmp_path / "none"
    again, shipped = (
        real("torchdb", "show", version, "--cpu", cpu, "--json", *more).json["details"]
        for more in (where, [])
    )
    again[0]["summary"]["source"] = ""
    # The names depend on the Python that imports torch, through `from typing import *`. A torch for another
    # processor cannot be imported, and its shipped record shares the names of this processor's.
    for count in ("python_modules", "python_names"):
        ratio = again[0].pop(count) / shipped[0].pop(count)
        assert abs(ratio - 1) < (0.002 if cpu == platform.machine() else 0.2)
    assert ("will lack the names" in added.stderr) == (cpu != platform.machine())
    assert again == shipped


def test_an_installed_torch_that_was_added_can_be_named(matrix, index, tmp_path):
    write_files(tmp_path / "site", OWN.wheel().files)
    (record,) = matrix("torchdb", "add", tmp_path / "site/torch", "--json").json["records"]
    shutil.rmtree(tmp_path / "site")
    wheel = Extension(against=OWN).wheel().save(tmp_path)
    assert matrix("check", wheel, "--torch", "7.0.0", "--json").cell()["state"] == "links"
    # Where an index has that version too, the record goes by its file.
    index.publish(Torch("7.0.0", cxx11_abi=True))
    assert cause_of(matrix("check", wheel, "--torch", "7.0.0", "--json").cell()) == "cxx11-abi"
    for name in record["source"], Path(record["source"]).stem:
        assert matrix("check", wheel, "--torch", name, "--json").cell()["state"] == "links"
