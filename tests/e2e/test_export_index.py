"""`matrix export --index`."""

import contextlib
import functools
import http.server
import subprocess
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from support.product import INTERPRETER, PYTHON, UV, make_venv
from support.shapes import grid, passes, told
from support.standin import Extension, Torch, recipe
from support.wheels import pure, write_files


@contextlib.contextmanager
def serving(folder):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_pip_and_uv_install_what_passed_on_their_torch(matrix, index, tmp_path):
    # The default index has the same version, for another torch.
    index.publish(Torch(), Torch("1.13.0"), pure("helper"), Extension(against=Torch("1.11.0")))
    write_files(matrix.folder / "tree", Extension(requires=("torch>=1.12", "helper")).tree())
    row = {"recipe": recipe(build={"kind": "wheel"}), "path": "tree"}
    assert passes(matrix.run(grid(row, torch={"version": ["1.12.0", "1.13.0"]})))
    with serving(matrix.folder / "site") as url:
        manifest = matrix("export", "--index", "-o", "site", "--url", url, "--json").json
        lines = {one["torch"]: one["install"] for one in manifest["indexes"]}
        subprocess.run([INTERPRETER, "-m", "venv", tmp_path / "pip"], check=True)
        make_venv(tmp_path / "uv", env=matrix.env)
        # The last finds the other torch's wheel installed, under the same version.
        for torch, name in ("1.12.0", "pip"), ("1.13.0", "uv"), ("1.12.0", "uv"):
            folder, installer = tmp_path / name, {"pip": "pip", "uv": f"{UV} pip"}[name]
            env = {**matrix.env, "VIRTUAL_ENV": str(folder), "PIP_INDEX_URL": index.default}
            env.update(PATH=f"{folder}/bin:{env['PATH']}", PIP_DISABLE_PIP_VERSION_CHECK="1")
            subprocess.run(
                lines[torch].replace("pip install", f"{installer} install"), shell=True, check=True, env=env
            )
            probes = "\n".join(
                probe["code"] for probe in recipe()["probes"] if "code" in probe and "raises" not in probe
            )
            code = f"{probes}\nimport helper\nassert ext.built_against == torch.__version__ == {torch!r}"
            subprocess.run([folder / "bin/python", "-c", code], check=True)
    (metadata,) = matrix.folder.glob("site/index/1.12.0/ext/*.whl.metadata")
    assert "Requires-Dist: helper" in metadata.read_text()
    assert "ext@tree~1.12.0 declares torch>=1.12, and passed only on 1.12.0" in manifest["warnings"][0]


def wheel_row(matrix, extension, **keys):
    wheel = extension.wheel().save(matrix.folder / "wheels")
    return {"recipe": recipe(name=extension.name), "wheels": [wheel], **keys}


def installed_by(matrix, line, folder):
    """Pastes an install line into a new environment, and returns the pins of what that then holds."""
    make_venv(folder, env=matrix.env)
    env = {**matrix.env, "VIRTUAL_ENV": str(folder)}
    subprocess.run(line.replace("pip install", f"{UV} pip install"), shell=True, check=True, env=env)
    return set(subprocess.check_output([UV, "pip", "freeze"], env=env, text=True).split())


def test_the_install_line_gives_the_environment_that_passed(matrix, index, tmp_path):
    """Newer releases appear after the run, one would replace torch, and the wheel declares another torch."""
    index.publish(Torch(variant="cpu"), Torch("1.13.0"), pure("vision", "1.0", ["torch==1.12.0"]))
    index.publish(pure("column", "1.0"), pure("column", "2.0"), pure("undeclared", "1.0"))
    row = wheel_row(matrix, Extension(requires=("vision", "torch==1.13.0")), requires="undeclared")
    run = matrix.run(grid(row, torch={"version": "1.12.0", "variants": "cpu", "requires": "column<2"}))
    assert passes(run), told(run)
    index.publish(pure("vision", "2.0", ["torch==1.13.0"]), pure("column", "1.5"), pure("undeclared", "2.0"))
    line = "UV_DEFAULT_INDEX= " + run.columns["1.12.0+cpu"]["install"]
    assert installed_by(matrix, line, tmp_path / "column") == {"torch==1.12.0+cpu", "column==1.5"}
    (one,) = matrix("export", "--index", "-o", "site", "--json").json["indexes"]
    assert installed_by(matrix, one["install"], tmp_path / "all") == {
        *("torch==1.12.0+cpu", "ext==1.0", "vision==1.0", "column==1.0", "undeclared==1.0")
    }


def test_the_install_line_leaves_out_what_only_pytest_needs(matrix, index, tmp_path):
    index.publish(
        Torch(), pure("pytest", requires=("pluggy", "shared")), pure("pytest_x", requires=("pytest",))
    )
    index.publish(
        pure("pluggy"), pure("shared"), pure("vision", requires=("shared", "pluggy; extra == 'test'"))
    )
    row = wheel_row(matrix, Extension(requires=("vision",)), requires=["pytest", "pytest-x"])
    assert passes(matrix.run(grid(row)))
    (one,) = matrix("export", "--index", "-o", "site", "--json").json["indexes"]
    assert installed_by(matrix, one["install"], tmp_path / "all") == {
        *("torch==1.12.0", "ext==1.0", "vision==1.0", "shared==1.0")
    }


def test_an_index_has_the_rows_that_its_wheels_were_tested_with(matrix, index, tmp_path):
    index.publish(Torch(), Extension("base", version="2.0"))
    upper = Extension(requires=("base", "torch==1.12.*"), init="import torch, base\nfrom ._C import *\n")
    rows = wheel_row(matrix, upper, **{"depends-on": "base"}), wheel_row(matrix, Extension("base"))
    assert passes(matrix.run(grid(*rows)))
    (one,) = matrix("export", "--index", "-o", "site", "--only", "ext*", "--json").json["indexes"]
    assert installed_by(matrix, one["install"], tmp_path / "venv") == {
        "torch==1.12.0",
        "ext==1.0",
        "base==1.0",
    }
    assert "which is not exported" in matrix("export", "-o", "dist", "--only", "ext*").stderr


def test_a_wheel_is_not_served_to_a_python_on_which_it_failed(matrix, stocked):
    others = sorted(
        {*Path.home().glob(".pyenv/versions/*/bin/python3.1?"), *Path("/usr/bin").glob("python3.1?")}
    )
    other = next((path for path in others if path.name != f"python{PYTHON}"), None)
    if other is None:
        pytest.skip("NOT RUN: it needs a second Python")
    version = other.name.removeprefix("python")
    matrix.env["PATH"] += f":{other.parent}"
    init = f"import sys, torch\nassert sys.version.startswith('{PYTHON}.')\nfrom ._C import *\n"
    row = wheel_row(matrix, Extension(init=init))
    assert matrix.run(grid(row, python=[PYTHON, version])).by("python") == {PYTHON: "pass", version: "fail"}
    assert f"allows Python {version}" in matrix("export", "--index", "-o", "site").stderr
    page = (matrix.folder / "site/index/1.12.0/ext/index.html").read_text()
    assert f'data-requires-python="!={version}.*"' in page


def export(matrix, *extensions):
    rows = [
        {"recipe": recipe(), "id": f"row{n}", "wheels": [one.wheel().save(matrix.folder / str(n))]}
        for n, one in enumerate(extensions)
    ]
    assert passes(matrix.run(grid(*rows)))
    return matrix("export", "--index", "-o", "site", "--json")


def test_two_different_files_of_one_name_are_refused(matrix, stocked):
    outcome = export(matrix, Extension(), Extension(mark=1))
    assert outcome.status == 2 and "row0 and row1" in outcome.stderr and not (matrix.folder / "site").exists()
    assert matrix("export", "--index", "-o", "site", "--only", "row1").status == 0


@pytest.mark.parametrize(
    ("platform", "said"),
    [("manylinux_2_28_x86_64", None), ("manylinux2014_x86_64", "glibc 2.25"), ("any", "alone")],
)
def test_a_tag_that_promises_too_much(matrix, stocked, platform, said):
    code = '#include <sys/random.h>\nextern "C" long planted() { return getrandom(nullptr, 0, 0); }'
    extension = replace(Extension(code=code, requires=("torch==1.12.*",)), tag=f"py3-none-{platform}")
    warnings = export(matrix, extension).json["warnings"]
    assert [said in warning for warning in warnings] == ([True] if said else [])
