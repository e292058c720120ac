"""What is done again, what is not, and what it costs on the disk."""

import copy
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from support.faults import built
from support.product import BINARY, UV, make_venv, wait_for
from support.shapes import COPY, grid, published
from support.standin import Extension, Torch, holds, recipe
from support.wheels import pure, write_files

COMPILER = '#!/bin/sh\nexec g++ "$@"\n'


def work(run):
    """How many columns were installed, rows built and cells probed."""
    assert run.status == 0
    probed = sum(not cell["cached"] for cell in run.cells)
    return len(run.tasks("installed")), len(run.tasks("built")), probed


def test_each_input_of_a_key_has_the_work_redone(matrix, index, git_server):
    index.publish(Torch(variant="cpu", requires=["helper"]), pure("helper"), pure("tool"), pure("extra"))
    inner, outer = git_server.create("inner"), git_server.create("outer")
    outer.add_submodule("inner", inner.url, inner.commit({"file": "1"}))
    outer.commit(Extension().tree())
    compiler = write_files(matrix.folder, {"cxx": COMPILER}) / "cxx"
    compiler.chmod(0o755)
    inline = recipe(holds("True"), git=outer.url, requires=["extra"])
    inline["build"]["requires"] = ["tool"]
    column, toolchain = {"version": "1.12.0", "variants": "cpu"}, {"cxx": "./cxx"}
    row = {"recipe": inline, "commits": "main", "toolchain": "own"}
    spec = {"torch": column, "extensions": row, "toolchains": {"own": toolchain}}

    def move_submodule():
        outer.git("update-index", "--cacheinfo", f"160000,{inner.commit({'file': '2'})},inner")
        outer.commit()

    everything, build, probe = (1, 1, 1), (0, 1, 1), (0, 0, 1)
    # A build that gives the same bytes as before keeps its verdict.
    same_bytes = (0, 1, 0)
    changes = [
        ("commit", lambda: outer.commit(Extension(mark=1).tree()), build, "source"),
        ("submodule", move_submodule, same_bytes, "source"),
        (
            "torch's bytes",
            lambda: index.publish(Torch(variant="cpu", requires=["helper"], init="x = 1")),
            everything,
            None,
        ),
        ("torch's dependency", lambda: index.publish(pure("helper", "2.0")), everything, None),
        ("build requirement", lambda: index.publish(pure("tool", "2.0")), same_bytes, "build requirements"),
        ("run requirement", lambda: index.publish(pure("extra", "2.0")), probe, "requirements"),
        ("compiler", lambda: compiler.write_text(COMPILER + "# another\n"), same_bytes, "compiler"),
        ("flags", lambda: toolchain.update(cxxflags="-DMARK=2"), build, "flags"),
        ("build env", lambda: toolchain.update(env={"A": "1"}), same_bytes, "env"),
        ("row env", lambda: row.update(env={"B": "1"}), build, "env"),
        ("column env", lambda: column.update(env={"C": "1"}), build, "env"),
        ("recipe", lambda: inline["build"]["command"].append("unused"), same_bytes, "recipe"),
        ("probes", lambda: inline["probes"].append(holds("1", "more")), probe, "probes"),
        ("prelude", lambda: row.update(prelude="pass"), probe, "prelude"),
    ]
    assert [work(matrix.run(spec)) for _ in range(2)] == [everything, (0, 0, 0)]
    for name, change, expected, reason in changes:
        change()
        said = f"{reason} changed" if reason else "its torch is new"
        assert said in matrix("plan", matrix.write(spec)).stdout, name
        assert work(matrix.run(spec)) == expected, name
    assert work(matrix.run(spec)) == (0, 0, 0)
    assert work(matrix.run(spec, "--fresh")) == probe


@pytest.mark.parametrize(
    ("place", "url"), [("row", "http://127.0.0.1/data?key={}"), ("column", "http://127.0.0.1/t/{}/data")]
)
def test_a_cell_is_probed_again_when_only_a_masked_part_of_its_env_changes(matrix, index, place, url):
    index.publish(Torch(), Extension())
    entries = {"column": {"version": "1.12.0"}, "row": published(holds("'alpha' in os.environ['DATA']"))}
    states = []
    for word in ("alpha", "beta"):
        entries[place]["env"] = {"DATA": url.format(word)}
        states.append(matrix.run({"torch": entries["column"], "extensions": entries["row"]}).cell()["state"])
    assert states == ["pass", "fail"]


def test_a_row_is_built_again_when_only_a_masked_part_of_its_env_changes(matrix, index):
    index.publish(Torch())
    row = built(matrix, f'echo "$DATA" | grep -q alpha && {COPY}')
    states = []
    for word in ("alpha", "beta"):
        row["recipe"]["build"]["env"] = {"DATA": f"http://127.0.0.1/data?key={word}"}
        states.append(matrix.run(grid(row)).cell()["state"])
    assert states == ["pass", "build-failed"]


def test_another_python_has_the_work_redone(matrix, index, tmp_path):
    index.publish(Torch(), Extension())
    spec = {"torch": {"version": "1.12.0"}, "extensions": {"recipe": recipe(), "releases": "1.0"}}
    assert work(matrix.run(spec)) == (1, 0, 1)
    base = Path(matrix.env["PATH"].split(":")[0]).parent
    (tmp_path / "other/bin").mkdir(parents=True)
    (tmp_path / "other/lib").symlink_to(base / "lib")
    (tmp_path / "other/include").symlink_to(base / "include")
    for program in (base / "bin").glob("python3.*[0-9]"):
        shutil.copy(program, tmp_path / "other/bin")
    assert work(matrix.run(spec, env={"PATH": f"{tmp_path}/other/bin:{matrix.env['PATH']}"})) == (1, 0, 1)


def test_an_installed_column_counts_by_its_content(matrix, index, tmp_path):
    index.publish(Extension())
    python = make_venv(tmp_path / "env", Torch().wheel().save(tmp_path), env=matrix.env)
    spec = {"torch": {"installed": python}, "extensions": {"recipe": recipe(), "releases": "1.0"}}
    assert [work(matrix.run(spec))[2] for _ in range(2)] == [1, 0]
    (next(tmp_path.glob("env/lib/*/site-packages/torch")) / "more.py").write_text("")
    assert work(matrix.run(spec))[2] == 1


def test_the_hosts_libraries_its_gpu_and_the_agent_count(matrix, index, mounts, tmp_path):
    index.publish(Torch(), Extension())
    spec = {"torch": {"version": "1.12.0"}, "extensions": {"recipe": recipe(), "releases": "1.0"}}
    assert work(matrix.run(spec)) == (1, 0, 1)
    for name in ("libstdc++.so.6", "libc.so.6"):
        library = Path(
            subprocess.check_output(["g++", f"-print-file-name={name}"], text=True).strip()
        ).resolve()
        (tmp_path / name).write_bytes(library.read_bytes() + b"\0")
        (tmp_path / name).chmod(0o755)
        mounts.mount("--bind", tmp_path / name, library)
        assert work(matrix.run(spec)) == (0, 0, 1), name

    mounts.mount(
        "--bind", write_files(tmp_path / "driver", {"nvidia/version": "NVRM 580.65"}), "/proc/driver"
    )
    assert work(matrix.run(spec)) == (0, 0, 1)

    matrix.binary = Path(shutil.copy(BINARY, tmp_path))
    matrix.env["MATRIX_UV"] = UV
    assert work(matrix.run(spec)) == (0, 0, 0)
    matrix.binary.write_bytes(
        BINARY.read_bytes().replace(b"describe the interpreter", b"describe the Interpreter")
    )
    assert work(matrix.run(spec)) == (0, 0, 1)


def test_a_new_column_costs_that_column_alone(matrix, index):
    index.publish(Torch("1.12.0"), Torch("1.12.1"), Extension(), Extension(version="2.0"))
    spec = {"torch": [{"version": "1.12.0"}], "extensions": {"recipe": recipe(), "releases": ["1.0", "2.0"]}}
    matrix.run(spec)
    wider = {**copy.deepcopy(spec), "name": "another"}
    wider["torch"].append({"version": "1.12.1"})
    index.requests.clear()
    assert work(matrix.run(wider, "--state", "elsewhere")) == (1, 0, 2)
    assert index.downloads() == [Torch("1.12.1").wheel().filename]


def test_cells_have_torchs_headers_and_no_row_adds_to_anothers(matrix, index):
    index.publish(Torch(), Extension(), Extension(version="2.0", files={"torch/include/ext.h": ""}))
    headers = "__import__('os').listdir(torch.__path__[0] + '/include')"
    rows = [
        {
            "recipe": recipe(holds(f"'torch' in {headers} and ('ext.h' in {headers}) == {own}")),
            "releases": v,
        }
        for v, own in [("2.0", True), ("1.0", False)]
    ]
    assert work(matrix.run({"torch": {"version": "1.12.0"}, "extensions": rows}, "-j", "1")) == (1, 0, 2)


def test_a_late_twin_is_not_taken_for_the_verdict_of_an_earlier_run(matrix, index):
    index.publish(Torch(), Extension())
    wheel = Extension().wheel().save(matrix.folder)
    index.before = lambda request: time.sleep(2) if request.path.endswith(wheel.name) else None
    rows = [{"recipe": recipe(), "wheels": wheel, "id": "early"}, {"recipe": recipe(), "releases": "1.0"}]
    spec = {"torch": {"version": "1.12.0"}, "extensions": rows}
    assert [work(matrix.run(spec))[2] for _ in range(2)] == [2, 0]


def test_pruning_fits_the_limit_and_spares_a_running_job(matrix, index):
    ballast = {"torch/ballast": os.urandom(3_000_000)}
    index.publish(Torch("1.12.0", files=ballast), Torch("1.12.1", files=ballast), Extension())
    hold, reached = matrix.folder / "hold", matrix.folder / "reached"
    code = (
        f"import os, time\nopen({str(reached)!r}, 'w')\nwhile os.path.exists({str(hold)!r}): time.sleep(0.05)"
    )
    row = {"recipe": recipe({"name": "waits", "code": code}, holds("torch.utils")), "releases": "1.0"}
    matrix.run({"torch": {"version": "1.12.0"}, "extensions": row})
    reached.unlink()
    hold.touch()
    job = matrix.start("run", matrix.write({"torch": {"version": "1.12.1"}, "extensions": row}), "--json")
    wait_for(reached.exists)
    assert matrix("cache", "--json").json["bytes"] > 6_000_000
    pruned = matrix("cache", "--prune", "0", "--json").json
    assert 3_000_000 < pruned["bytes"] < 6_000_000 and pruned["spared"] > 0
    hold.unlink()
    assert matrix.finish(job).status == 0
    assert matrix("cache", "--prune", "2MB", "--json").json["bytes"] <= 2_000_000
    assert matrix("cache", "--prune", "plenty").status == 2


def test_no_file_of_the_users_is_deleted_from_the_cache_or_the_state(matrix, stocked, tmp_path):
    hashed = "0123456789abcdef01234567"
    names = ["scratch/experiment-7/weights.pt", f"scratch/{hashed[:16]}/x", f"scratch/{hashed[:16]}.lock"]
    names += [f"objects/{hashed}", f"wheels/{hashed}/data", f"notes/{hashed}", f"cells/{hashed}/.complete"]
    names += ["uv/CACHEDIR.TAG", "uv/notes.txt", "conda/pkgs/mine", "conda/pkgs.lock", "logs/1/train.log"]
    project = write_files(tmp_path / "project", dict.fromkeys(names, "weeks of work"))
    (project / "scratch").rename(tmp_path / "other-disk")
    (project / "scratch").symlink_to(tmp_path / "other-disk")
    places = ["--cache", project, "--state", project]
    for _ in range(2):
        assert matrix.run(grid(published()), *places).status == 0
    assert matrix("runs", "--keep", "1", *places).status == 0
    assert matrix("cache", "--prune", "0", "--json", *places).json["freed"] > 0
    assert [name for name in names if not (project / name).exists()] == []
    assert [file.name for file in (project / "logs/1").iterdir()] == ["train.log"]


def test_a_moved_state_folder_still_spares_its_nightlies(matrix, index):
    spec = grid(published(), torch={"nightly": {"last": 1}, "variants": "cpu"})
    index.publish(Torch("1.12.0.dev20220602", "cpu"), Extension())
    assert matrix.run(spec).status == 0
    index.withdraw("/whl/*")
    index.publish(Torch("1.12.0.dev20220601", "cpu"))
    matrix.folder = matrix.folder.rename(matrix.folder.with_name("renamed"))
    assert matrix.run(spec).status == 0
    assert matrix("cache", "--prune", "0").status == 0
    assert matrix.run(spec, "--lock", "1").cell()["state"] == "pass"
