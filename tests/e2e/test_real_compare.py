"""`matrix compare` and the gates of `check` on real builds of torch."""

import shutil
import subprocess

import pytest
from support.causes import cause_of
from support.product import UV
from support.standin import GCC7, GCC9, compile_library

pytestmark = pytest.mark.real
slow = pytest.mark.slow
LEAKED = "_ZNSt19basic_ostringstreamIcSt11char_traitsIcESaIcEEC1Ev"


def compare(real, *words):
    return real("compare", "--json", *words)


def causes(outcome):
    return {one["cause"] for one in outcome.json["differences"]}


@slow("published-wheels")
def test_recorded_releases_differ_in_their_string_abi_and_their_compiler(real):
    outcome = compare(real, "2.6.0", "2.7.0")
    assert outcome.status == 1 and {"cxx11-abi", "pybind11-abi", "system-runtime"} <= causes(outcome)
    facts = [(one["compiler"], one["string_abi"], one["glibc"]) for one in outcome.json["torches"]]
    assert facts == [("GCC 9.3.1", "0", "2.17"), ("GCC 11.2.1", "1", "2.28")]


@slow("published-wheels")
def test_the_founding_faults_fail_the_gates(real):
    words = ["check", "--json", "functorch==0.2.0", "--torch", "1.12.0", "--python", "3.10"]
    assert cause_of(real(*words, "--fail-on", "pybind11-abi").cell()) == "pybind11-abi"
    assert cause_of(real(*words, "--glibcxx", "3.4.25").cell()) == "borrowed-symbol"
    assert real(*words, "--glibcxx", "3.4.26").status == 0


@slow("published-wheels")
def test_the_ecosystem_breaks_between_minor_releases_and_not_between_patches(real):
    outcome = compare(real, "2.10.0", "2.16.0", "--with", "ecosystem")
    broken = {one["extension"]: (one["cause"], one["declared"]) for one in outcome.json["broken"]}
    assert broken["torchvision==0.25.0"] == ("torch-version", False)
    assert broken["torch-geometric==2.8.1"] == ("python-api", True)
    assert "torchtext==0.18.0" in outcome.json["already_failing"]
    patch = compare(real, "2.9.0", "2.9.1", "--with", "ecosystem")
    assert patch.json["broken"] == [] and "torchvision==0.24.0" in patch.json["unbroken"]


@slow("torch-1.12")
def test_a_copy_with_the_key_and_the_leak_of_the_other_variants_shows_both_faults(real, tmp_path):
    install = [UV, "pip", "install", "--no-deps", "--python-version", "3.10", "--target", tmp_path / "site"]
    subprocess.run([*install, "torch==1.12.0"], env=real.env, check=True)
    torch = tmp_path / "site/torch"
    assert compare(real, "1.12.0", torch, "--python", "3.10").status == 0
    # The installed files may be links into uv's cache, so each is replaced and not written to.
    library = torch / "lib/libtorch_python.so"
    content = library.read_bytes().replace(GCC7.encode(), GCC9.encode())
    library.unlink()
    library.write_bytes(content)
    code = {"leak.cpp": f'void leaked() asm("{LEAKED}"); void leaked() {{}}'}
    (torch / "lib/libtorch.so").unlink()
    (torch / "lib/libtorch.so").write_bytes(compile_library("libtorch.so", code))
    for pair in ("1.12.0", torch), (torch, "1.12.0"):
        outcome = compare(real, *pair, "--python", "3.10")
        assert (outcome.status, causes(outcome)) == (1, {"pybind11-abi", "borrowed-symbol"})


@slow("conda-torch")
@pytest.mark.skipif(not shutil.which("micromamba"), reason="NOT RUN: it needs micromamba")
def test_conda_forge_builds_with_the_other_string_abi(real):
    outcome = compare(real, "1.12.0", "conda:pytorch=1.12.0=cpu*", "--python", "3.10")
    assert outcome.status == 1 and "cxx11-abi" in causes(outcome) and not outcome.json["not_judged"]
