"""An index's answer is remembered for ten minutes, but never across a change of uv's settings."""

import contextlib

import pytest
from support.index import Index
from support.product import UV
from support.standin import Extension, Torch
from support.wheels import write_files


def check(matrix):
    """The state of ext 1.0, which uv has to find, on a torch that is given as a file."""
    torch = Torch().wheel().save(matrix.folder)
    return matrix("check", "ext==1.0", "--torch", torch, "--json").cell()["state"]


def user_file(env, folder, url):
    write_files(folder / "home", {".config/uv/uv.toml": f'index-url = "{url}"\n'})


def system_file(env, folder, url):
    text = f'[[index]]\nurl = "{url}"\ndefault = true\n'
    env["XDG_CONFIG_DIRS"] = write_files(folder / "xdg", {"uv/uv.toml": text})


def named_file(env, folder, url):
    env["UV_CONFIG_FILE"] = write_files(folder, {"ours.toml": f'[pip]\nindex-url = "{url}"\n'}) / "ours.toml"


def relative_file(env, folder, url):
    write_files(folder / "work", {"ours.toml": f'index-url = "{url}"\n'})
    env["UV_CONFIG_FILE"] = "ours.toml"


def variable(env, folder, url):
    env["UV_DEFAULT_INDEX"] = url


@pytest.mark.parametrize("choose", [user_file, system_file, named_file, relative_file, variable])
def test_another_index_is_asked_anew(matrix, index, tmp_path, choose):
    del matrix.env["UV_DEFAULT_INDEX"]
    index.publish(Extension())
    choose(matrix.env, tmp_path, index.default)
    assert check(matrix) == "links"
    with contextlib.closing(Index()) as empty:
        choose(matrix.env, tmp_path, empty.default)
        assert check(matrix) == "unavailable"


@pytest.fixture
def uv_calls(matrix, index, tmp_path):
    """Makes `index` uv's own default, of which matrix sees no setting. Gives a count of uv's calls."""
    script = f'#!/bin/sh\necho >> {tmp_path}/calls\nUV_DEFAULT_INDEX={index.default} exec {UV} "$@"\n'
    write_files(tmp_path, {"uv": script, "calls": ""})
    (tmp_path / "uv").chmod(0o755)
    del matrix.env["UV_DEFAULT_INDEX"]
    matrix.env["MATRIX_UV"] = tmp_path / "uv"
    index.publish(Extension())
    return lambda: len((tmp_path / "calls").read_text())


def test_the_public_index_is_asked_once_while_the_settings_stay(matrix, uv_calls, tmp_path):
    write_files(tmp_path / "home", {".config/uv/uv.toml": 'link-mode = "copy"\n'})
    assert (check(matrix), uv_calls()) == ("links", 1)
    assert (check(matrix), uv_calls()) == ("links", 1)
    write_files(tmp_path / "home", {".config/uv/uv.toml": 'link-mode = "hardlink"\n'})
    assert (check(matrix), uv_calls()) == ("links", 2)


@pytest.mark.parametrize(
    "text", ['exclude-newer = "2001-01-01"', 'override-dependencies = ["ext==2"]', "[pip]\nno-index = true"]
)
def test_a_setting_that_names_no_index_counts_too(matrix, uv_calls, tmp_path, text):
    assert check(matrix) == "links"
    write_files(tmp_path / "home", {".config/uv/uv.toml": text})
    assert check(matrix) == "unavailable"


def test_a_projects_settings_do_not_reach_uv(matrix, index, stocked):
    write_files(matrix.folder, {"uv.toml": "no-index = true", "pyproject.toml": "[tool.uv]\nno-index = true"})
    assert check(matrix) == "links"
