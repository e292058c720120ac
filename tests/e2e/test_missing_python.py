"""A command that only reads files resolves for a Python that is not installed, and does not install it."""

import dataclasses
import re

import pytest
from support.product import UV
from support.shapes import grid, published, told
from support.standin import Extension, Torch
from support.wheels import PLATFORM, pure, write_files

# No machine has this Python.
ABSENT = "3.40"


def for_absent(package):
    """The package's wheel, tagged for that Python."""
    wheel = package.wheel()
    files = {re.sub(r"cpython-3\d+", "cpython-340", name): data for name, data in wheel.files.items()}
    return dataclasses.replace(wheel, files=files, tag=f"cp340-cp340-{PLATFORM}")


@pytest.fixture
def installs(matrix, index, tmp_path):
    """Gives a list of the attempts to install a Python, through uv or conda. Each attempt fails."""
    refuse = f'{{ echo "$*" >> {tmp_path}/installs; exit 1; }}'
    scripts = {"uv": f'[ "$1" != python ] || {refuse}\nexec {UV} "$@"', "conda": refuse}
    write_files(
        tmp_path, {"installs": "", **{name: f"#!/bin/sh\n{text}\n" for name, text in scripts.items()}}
    )
    for name in scripts:
        (tmp_path / name).chmod(0o755)
        matrix.env[f"MATRIX_{name.upper()}"] = tmp_path / name
    del matrix.env["UV_PYTHON_DOWNLOADS"]
    index.publish(*map(for_absent, [Torch(), Torch("1.12.0", "cpu"), Extension()]), hashed=False)
    return lambda: (tmp_path / "installs").read_text().splitlines()


@pytest.mark.parametrize("torch", ["1.12.0", "1.12.0+cpu"], ids=["with hashes", "without hashes"])
def test_check_installs_no_python(matrix, installs, torch):
    run = matrix("check", "ext==1.0", "--torch", torch, "--python", ABSENT, "--json")
    assert (run.by("python"), installs()) == ({ABSENT: "links"}, []), told(run)


def test_check_of_a_matrix_with_a_range_installs_no_python(matrix, installs):
    run = matrix("check", matrix.write(grid(published(releases=">=1"), python=ABSENT)), "--json")
    assert (run.by("id"), installs()) == ({f"ext==1.0/1.12.0/{ABSENT}": "links"}, []), told(run)


def test_markers_see_the_newest_release_of_that_python(matrix, index, installs):
    index.publish(
        pure("app", requires=("ext; python_full_version >= '3.40.1'", "gone; python_version < '3.40'"))
    )
    write_files(matrix.folder, {"requirements.txt": "torch==1.12.0\napp\n"})
    run = matrix("check", "-r", "requirements.txt", "--python", ABSENT, "--json")
    assert (run.status, run.cell("ext==1.0")["state"], installs()) == (0, "links", [])


def test_find_installs_a_python_only_to_verify(matrix, installs):
    found = matrix("find", "ext", "--python", ABSENT)
    assert (found.status, installs()) == (0, [])
    assert "ext==1.0" in found.stdout
    assert matrix("find", "ext", "--python", ABSENT, "--verify").status == 3
    assert f"python install --no-bin {ABSENT}" in installs()


def test_torchdb_add_installs_no_python(matrix, index, installs):
    added = matrix("torchdb", "add", "1.12.0+cpu", "--python", ABSENT)
    assert (added.status, installs()) == (0, [])
    assert any("cp340" in request.path for request in index.requests)


def test_a_free_threaded_python_has_to_be_installed_by_the_user(matrix, installs):
    cell = matrix("check", "ext==1.0", "--torch", "1.12.0", "--python", f"{ABSENT}t", "--json").cell()
    assert (cell["state"], installs()) == ("unavailable", [])
    assert f"`uv python install {ABSENT}t` would supply it" in cell["detail"]
