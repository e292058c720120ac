"""The fixes that `check`, `run` and `doctor` search for, and `doctor`'s plan."""

import contextlib
import json
import os
import pty
import shutil
import subprocess
import threading
import time
from dataclasses import replace

import pytest
from support.causes import cause_of, ids, library
from support.channel import Channel, CondaPackage, python_package
from support.environments import make_prefix
from support.loopback import Response
from support.product import INTERPRETER, PYTHON, UV, make_venv
from support.searches import MIDDLE, NEW, OLD, paste
from support.shapes import grid, published
from support.standin import IMPORTS, Extension, Torch
from support.wheels import Wheel, pure, write_files


def test_a_fix_keeps_the_torch_where_it_can(matrix, releases, tmp_path):
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==2.0", env=matrix.env)
    error = "ImportError: /a/ext/_C.so: undefined symbol: _ZN2at11twice_v1_12Ed"
    causes = [
        matrix("check", "ext==2.0", "--torch", "1.11.0", "--python", PYTHON, "--json").cell()["cause"],
        matrix.run(grid(published(releases="2.0"), torch="1.11.0")).cell()["cause"],
        matrix("explain", "--python", python, "--json", stdin=error).json["findings"][0],
        matrix("doctor", python, "--json").json["findings"][0],
    ]
    assert [cause["install"] for cause in causes] == [["ext==1.0"]] * 4
    assert all(cause["fix"].endswith(cause["command"]) for cause in causes)
    paste(matrix, causes[-1]["command"], python)


def test_two_causes_of_one_package_get_one_fix(matrix, index, releases, tmp_path):
    index.publish(Extension("ext", "3.0", Torch("1.13.0", cxx11_abi=True)))
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==3.0", env=matrix.env)
    findings = matrix("doctor", python, "--json").json["findings"]
    assert [(one["id"], one["install"]) for one in findings] == [
        ("cxx11-abi", ["ext==1.0"]),
        ("torch-version", ["ext==1.0"]),
    ]


def test_a_fix_is_no_pure_release_that_would_replace_the_torch(matrix, index, releases, tmp_path):
    index.publish(*(pure("ext", f"{major}.0", requires=["torch>=1.13"]) for major in (7, 8, 9)))
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==2.0", env=matrix.env)
    assert matrix("doctor", python, "--json").json["findings"][0]["install"] == ["ext==1.0"]


def test_a_fix_brings_no_dependency_that_would_replace_the_torch(matrix, index, releases, tmp_path):
    index.publish(pure("helper", "1.0", requires=["torch"]), pure("helper", "2.0", requires=["torch>=1.13"]))
    index.publish(Extension("ext", "1.1", OLD, requires=("helper",)))
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==2.0", env=matrix.env)
    (finding,) = matrix("doctor", python, "--json").json["findings"]
    assert finding["install"] == ["ext==1.1", "helper==1.0"]


def test_a_fix_changes_the_torch_or_says_that_nothing_helps(matrix, index, releases):
    index.publish(Extension("lost", "1.0", Torch("1.5.0")))
    outcome = matrix("check", "ext==1.0", "lost", "--torch", "1.13.0", "--python", PYTHON, "--json")
    assert outcome.cell("ext==1.0")["cause"]["install"] == ["torch==1.11.0", "ext==1.0"]
    cause = outcome.cell("lost==1.0")["cause"]
    assert "install" not in cause and cause["fix"].startswith(
        "No release of lost works with torch 1.13.0, or with any"
    )


def test_what_was_not_published_keeps_its_build_as_the_fix(matrix, releases):
    wheel = replace(Extension(against=OLD), version="9.0").wheel().save(matrix.folder)
    cell = matrix("check", wheel, "--torch", "1.12.0", "--python", PYTHON, "--json").cell()
    assert (
        cause_of(cell) == "torch-version"
        and "rebuild" in cell["cause"]["fix"]
        and "install" not in cell["cause"]
    )


def test_an_index_that_is_away_costs_the_fix_and_not_the_verdict(matrix, index, releases, tmp_path):
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==2.0", env=matrix.env)
    index.before = lambda request: Response(503)
    outcome = matrix("doctor", python, "--json")
    (finding,) = outcome.json["findings"]
    assert (
        finding["id"] == "torch-version" and "No release" not in finding["fix"] and "install" not in finding
    )
    assert "the default index was left out" in outcome.stderr


def test_a_slow_index_changes_no_fix(matrix, index, releases, tmp_path):
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==2.0", env=matrix.env)
    delays = iter([3])
    index.before = lambda request: time.sleep(next(delays, 0))
    outcome = matrix("doctor", python, "--json")
    (finding,) = outcome.json["findings"]
    assert (finding["id"], finding["install"]) == ("torch-version", ["ext==1.0"])
    assert "left out" not in outcome.stderr


def test_many_failures_cost_no_package_its_fix(matrix, index, releases):
    index.publish(*(Extension("ext", f"2.{n}", MIDDLE) for n in range(1, 14)))
    index.publish(Extension("last", "1.0", OLD), Extension("last", "2.0", MIDDLE))
    failing = [*(f"ext==2.{n}" for n in range(1, 14)), "last==2.0"]
    outcome = matrix("check", *failing, "--torch", "1.11.0", "--python", PYTHON, "--json")
    fixes = [cell["cause"].get("install") for cell in outcome.cells]
    assert fixes == [["ext==1.0"]] * 11 + [None] * 2 + [["last==1.0"]]
    assert "no other release was looked for in 2 more failing cells" in outcome.stderr


def test_trouble_in_the_search_for_a_fix_leaves_the_answer(matrix, index, tmp_path):
    cut = replace(OLD, files={"torch/lib/libtorch_cuda_linalg.so": OLD.libraries()["libc10.so"][:100]})
    index.publish(cut, Extension("ext", "1.0", OLD), Extension("ext", "2.0", MIDDLE))
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==2.0", env=matrix.env)
    doctor = matrix("doctor", python, "--json")
    assert (doctor.status, doctor.json["findings"][0]["id"]) == (1, "torch-version")
    run = matrix.run(grid(published(releases="2.0"), torch="1.11.0"))
    assert (run.status, cause_of(run.cell())) == (1, "torch-version")
    assert all("no other release of ext was looked for" in one.stderr for one in (doctor, run))


def test_a_fix_that_lowers_torch_lowers_numpy_too(matrix, index, tmp_path):
    index.publish(
        OLD, Torch("2.4.0"), Extension("ext", "1.0", OLD), pure("numpy", "1.26"), pure("numpy", "2.0")
    )
    python = make_venv(tmp_path / "venv", "torch==2.4.0", "ext", "numpy", env=matrix.env)
    findings = matrix("doctor", python, "--json").json["findings"]
    (finding,) = (one for one in findings if one["id"] == "torch-version")
    assert finding["install"] == ["torch==1.11.0", "ext==1.0", "numpy<2"]


def test_all_findings_get_one_plan(matrix, index, releases, tmp_path):
    """vision alone could follow this torch, but ext has no release for it."""
    index.publish(
        *(Extension("vision", f"{n}.0", one, ("torch",)) for n, one in enumerate([OLD, MIDDLE, NEW], 1))
    )
    pins = "torch==1.13.0", "ext==2.0", "vision==1.0"
    python = make_venv(tmp_path / "venv", *pins, env=matrix.env)
    answer = matrix("doctor", python, "--json").json
    assert len(answer["findings"]) == 2 and {one["command"] for one in answer["findings"]} == {
        answer["command"]
    }
    assert answer["install"] in (
        ["torch==1.12.0", "ext==2.0", "vision==2.0"],
        ["torch==1.11.0", "ext==1.0", "vision==1.0"],
    )
    assert matrix("doctor", python).stdout.rstrip().endswith(answer["command"])
    write_files(matrix.folder, {"set.txt": "\n".join(pins)})
    cells = matrix("check", "-r", "set.txt", "--python", PYTHON, "--json").cells
    assert [cell["cause"]["install"] for cell in cells[1:]] == [answer["install"]] * 2
    paste(matrix, answer["command"], python)
    assert matrix("doctor", python).status == 0


def test_a_package_that_nothing_mends_costs_no_other_its_fix(matrix, index, releases, tmp_path):
    index.publish(Extension("lost", "1.0", Torch("1.5.0")))
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==2.0", "lost", env=matrix.env)
    answer = matrix("doctor", python, "--json").json
    assert answer["install"] == ["ext==1.0"] and answer["findings"][1]["fix"].startswith("No release of lost")


def test_the_plan_gives_torch_what_it_requires_in_an_environment_without_pip(matrix, index, tmp_path):
    torch = Torch(requires=("helper>=2",), init="from helper import new")
    index.publish(torch, pure("helper"), Wheel("helper", "2.0", {"helper.py": "new = 1"}))
    index.publish(Extension("ext", "1.0"), Extension("ext", "2.0", NEW))
    python = make_venv(tmp_path / "venv", "--no-deps", "torch", "ext", "helper==1.0", env=matrix.env)
    path = ":".join(one for one in matrix.env["PATH"].split(":") if not shutil.which("uv", path=one))
    answer = matrix("doctor", python, "--json", env={"PATH": path}).json
    assert (
        answer["install"] == ["ext==1.0", "helper>=2"]
        and "cannot import name 'new'" in answer["findings"][0]["summary"]
    )
    subprocess.run(answer["command"], shell=True, check=True, env={**matrix.env, "PATH": path})
    assert matrix("doctor", python).status == 0


@pytest.mark.skipif(not shutil.which("micromamba"), reason="NOT RUN: it needs micromamba")
def test_condas_torch_gets_condas_extension(matrix, index, tmp_path):
    torch = Torch(cxx11_abi=True)
    own = CondaPackage.of("pytorch", torch)
    index.publish(Torch(), Extension())
    with Channel(
        python_package(),
        CondaPackage("pip", "1.0"),
        own,
        CondaPackage.of("ext", Extension(against=torch), ("pytorch",)),
    ) as channel:
        python, site = make_prefix(tmp_path / "prefix", INTERPRETER)
        record = json.dumps({"name": "pytorch", "url": channel.url_of(own)})
        write_files(tmp_path / "prefix", {"conda-meta/pytorch-1.12.0-h0_0.json": record})
        write_files(
            site, {path.partition("site-packages/")[2]: content for path, content in own.files.items()}
        )
        subprocess.run(
            [UV, "pip", "install", "--python", python, "--no-deps", "ext"], check=True, env=matrix.env
        )
        path = f"{os.path.dirname(shutil.which('micromamba'))}:{matrix.env['PATH']}"
        answer = matrix("doctor", python, "--json", env={"PATH": path}).json
    removal, install = answer["command"].split(" && ")
    assert answer["install"] == ["ext=1.0", "pytorch=1.12.0=h0_0"] and removal.endswith(" ext")
    assert install.startswith(f"micromamba install -y -p {tmp_path}/prefix -c {channel.address} ")


def test_advice_names_an_installer_that_the_environment_has(matrix, tmp_path):
    wheels = [one.wheel().save(tmp_path) for one in (Torch(), Extension(against=OLD))]
    python = make_venv(tmp_path / "venv", *wheels, env=matrix.env)
    (finding,) = matrix("doctor", python, "--json").json["findings"]
    assert f"uv pip install --python {python} --no-deps" in finding["fix"]


def test_ffmpeg_is_named_with_the_majors_that_will_do(matrix, tmp_path):
    cores = {
        f"ext/libcore{major}.so": library(f"libcore{major}.so", "", needs={name: library(name, "")})
        for major, name in ((1, "libavutil.so.97"), (2, "libavutil.so.98"))
    }
    broken = Extension(needs={"libavutil.so.97": library("libavutil.so.97", "")}, files=cores)
    wheels = [one.wheel().save(tmp_path) for one in (Torch(), broken)]
    (finding,) = matrix("doctor", make_venv(tmp_path / "venv", *wheels, env=matrix.env), "--json").json[
        "findings"
    ]
    assert "FFmpeg 45 or 46" in finding["fix"]


def test_a_library_that_another_torch_compiled_at_run_time_is_a_warning(matrix, tmp_path):
    python = make_venv(tmp_path / "venv", Torch().wheel().save(tmp_path), env=matrix.env)
    built = {"stale/stale.so": Extension(against=OLD).library(), "fresh/fresh.so": Extension().library()}
    outcome = matrix(
        "doctor", python, "--json", env={"TORCH_EXTENSIONS_DIR": write_files(tmp_path / "builds", built)}
    )
    assert (outcome.status, ids(outcome.json["warnings"])) == (0, ["torch-version"])
    assert f"Delete the folder {tmp_path}/builds/stale," in outcome.json["warnings"][0]["fix"]


@pytest.mark.slow("stand-in")
def test_past_its_budget_the_fix_is_the_find_to_run(matrix, index, releases):
    files = {"ext/_C.so": Extension(against=MIDDLE).library()}
    index.publish(*(Wheel("ext", f"2.{n}", files, (), Extension().tag) for n in range(1, 45)))
    cause = matrix("check", "ext==2.0", "--torch", "1.11.0", "--python", PYTHON, "--json").cell()["cause"]
    assert cause["command"] == f"matrix find ext torch==1.11.0 --python {PYTHON}" and not cause.get("install")
    assert "ext==1.0" in matrix(*cause["command"].split()[1:]).stdout


@pytest.mark.parametrize("command", ["check", "run", "doctor"])
def test_a_terminal_gets_the_verdict_before_the_search_for_its_fix(
    matrix, index, releases, tmp_path, command
):
    words = {
        "check": lambda: ["ext==2.0", "--torch", "1.11.0", "--python", PYTHON],
        "run": lambda: [matrix.write(grid(published(releases="2.0"), torch="1.11.0"))],
        "doctor": lambda: [make_venv(tmp_path / "venv", "torch==1.11.0", "ext==2.0", env=matrix.env)],
    }[command]()
    shown, waited = threading.Event(), []
    index.before = lambda request: waited.append(shown.wait(30)) if "ext-1.0" in request.path else None
    reader, terminal = pty.openpty()
    process = matrix.start(command, *words, stdout=terminal, env={"NO_COLOR": "1"})
    os.close(terminal)
    screen = b""
    with contextlib.suppress(OSError), open(reader, "rb", buffering=0) as output:
        while chunk := output.read(65536):
            screen += chunk
            if b"It was built against another torch" in screen:
                shown.set()
    assert matrix.finish(process).status == 1 and waited and all(waited)
    assert (
        screen.count(b"ext==1.0") == 1
        and screen.count(b"It was built against") == 1
        and b"rebuild" not in screen
    )


def test_cells_that_share_a_cause_each_show_their_fix(matrix, index, releases):
    index.publish(Extension("other", "1.0", OLD), Extension("other", "2.0", MIDDLE))
    text = matrix("check", "ext==2.0", "other==2.0", "--torch", "1.11.0", "--python", PYTHON).stdout
    assert "install ext==1.0\n" in text and "install other==1.0\n" in text


def test_the_search_for_a_fix_changes_no_cached_cell(matrix, releases):
    spec = grid(published(releases="1.0"), torch="1.13.0")
    first, again = matrix.run(spec).cell(), matrix.run(spec).cell()
    assert again["cached"] and again["cause"] == first["cause"] and first["cause"]["install"]


def test_the_fix_of_a_lock_mends_the_lock(matrix, releases):
    project = f"[project]\nname = 'mine'\nversion = '1'\nrequires-python = '=={PYTHON}.*'\n"
    write_files(matrix.folder, {"pyproject.toml": f"{project}dependencies = ['torch==1.11.0', 'ext==2.0']"})
    subprocess.run([UV, "-q", "lock"], check=True, cwd=matrix.folder, env=matrix.env)
    cause = matrix("check", "-r", "uv.lock", "--json").cell("ext==2.0")["cause"]
    assert "`uv add ext==1.0`" in cause["fix"] and cause["fix"].endswith(cause["command"])
    subprocess.run([UV, "-q", "add", "ext==1.0"], check=True, cwd=matrix.folder, env=matrix.env)
    assert matrix("check", "-r", "uv.lock").status == 0


def test_a_plan_that_brings_an_absent_module_counts_as_mending_it(matrix, index, tmp_path):
    index.publish(OLD, Extension("ext", "1.0", OLD, init=IMPORTS + "import numpy\n"), pure("numpy", "1.26"))
    python = make_venv(tmp_path / "venv", "torch", "ext", env=matrix.env)
    answer = matrix("doctor", python, "--json").json
    assert [(one["id"], one["command"]) for one in answer["findings"]] == [
        ("missing-module", answer["command"])
    ]
    assert "\nThe plan:\n" in matrix("doctor", python).stdout
    paste(matrix, answer["command"], python)
