"""Each way of naming a torch."""

import os
import subprocess
from pathlib import Path

import pytest
from support.product import PYTHON, make_venv
from support.standin import Extension, Torch, holds, recipe
from support.wheels import PLATFORM, pure

# Fails with the version of the torch that it ran on, so that a test can tell which one that was.
WHICH = {"name": "which", "code": "import torch\nraise ValueError(f'<{torch.__version__}>')"}


def grid(*columns, probes=()):
    return {"torch": columns, "extensions": [{"recipe": recipe(*probes), "releases": "1.0"}]}


def nightly(day, version="1.12.0"):
    return Torch(f"{version}.dev202207{day}", "cpu")


def snapshot(folder):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in folder.rglob("*")}


@pytest.fixture(autouse=True)
def extension(index):
    index.publish(Extension())


def test_each_variant_runs_on_its_own_build(matrix, index):
    variants = ["cpu", "cu102", "cu113", "cu116", "cpu-cxx11-abi"]
    index.publish(Torch(), *(Torch(variant=variant) for variant in variants))
    run = matrix.run(grid({"version": "1.12.0", "variants": variants}, {"version": "1.12.0"}, probes=[WHICH]))
    names = ["1.12.0+cpu", "1.12.0+cu102", "1.12.0+cu113", "1.12.0+cu116", "1.12.0+cpu.cxx11.abi", "1.12.0"]
    assert len(run.columns) == len(names)
    for column, name in zip(run.columns, names):
        assert column.replace("-", ".") == name
        assert f"<{name}>" in run.probe("which", column=column)["detail"]
    info = run.columns["1.12.0+cu113"]
    assert (info["version"], info["variant"], info["commit"]) == ("1.12.0", "cu113", Torch().commit)


def test_a_variant_that_was_never_published_is_not_replaced_by_another(matrix, index):
    index.publish(Torch(), Torch(variant="cpu"), Torch("1.12.1", "cu116"))
    run = matrix.run(grid({"version": "1.12.0", "variants": ["cpu", "cu116", "cu999"]}))
    assert run.by("torch") == {
        "1.12.0+cpu": "pass",
        "1.12.0+cu116": "unavailable",
        "1.12.0+cu999": "unavailable",
    }
    assert "not published" in run.cell(column="1.12.0+cu116")["detail"]
    assert run.status == 3


def test_a_range_gives_a_column_for_each_version_in_order(matrix, index):
    index.publish(*map(Torch, ["1.8.0", "1.9.0", "1.10.0", "1.12.0", "1.12.1", "2.0.0"]))
    assert list(matrix.plan(grid({"version": ">=1.9,<2"})).columns) == ["1.9.0", "1.10.0", "1.12.0", "1.12.1"]
    run = matrix.run(grid({"version": ">=1.9,<2", "latest": 3}))
    assert run.by("torch") == {"1.10.0": "fail", "1.12.0": "pass", "1.12.1": "pass"}


def test_what_a_range_never_published_is_no_missing_verdict(matrix, index):
    index.publish(Torch("1.12.0", "cpu"), Torch("1.12.1", "cpu"), Torch("1.12.1", "cu116"))
    run = matrix.run(grid({"version": ">=1.12", "variants": ["cpu", "cu116"]}))
    ran = {column: state for column, state in run.by("torch").items() if state != "excluded"}
    assert ran == {"1.12.0+cpu": "pass", "1.12.1+cpu": "pass", "1.12.1+cu116": "pass"}
    assert run.status == 0


def test_nightlies_by_date(matrix, index):
    index.publish(nightly(20), nightly(21), nightly(23, "1.13.0"))
    run = matrix.run(grid({"nightly": ["2022-07-21", "2022-07-22", "2022-07-23"], "variants": "cpu"}))
    assert run.by("torch") == {
        "1.12.0.dev20220721+cpu": "pass",
        "dev20220722+cpu": "unavailable",
        "1.13.0.dev20220723+cpu": "fail",
    }


@pytest.mark.parametrize(
    ("nights", "days"), [({"from": "2022-07-19", "to": "2022-07-22"}, [19, 21, 22]), ({"last": 2}, [22, 24])]
)
def test_nightly_ranges_step_over_missing_nights(matrix, index, nights, days):
    index.publish(*map(nightly, [18, 19, 21, 22, 24]))
    run = matrix.run(grid({"nightly": nights, "variants": "cpu"}))
    ran = {column: state for column, state in run.by("torch").items() if state != "excluded"}
    assert ran == {nightly(day).name: "pass" for day in days}
    assert run.status == 0


def test_a_local_wheel_is_found_from_the_matrix_file(matrix):
    wheel = Torch("1.12.0a0").wheel().save(matrix.folder / "project/dist")
    file = matrix.write(grid({"wheel": f"dist/{wheel.name}"}, probes=[WHICH]), "project/matrix.yaml")
    run = matrix("run", file, "--json")
    assert "<1.12.0a0>" in run.probe("which", column="1.12.0a0")["detail"]


def test_an_existing_installation_is_used_and_left_as_it_was(matrix, tmp_path):
    wheels = [Torch().wheel().save(tmp_path), pure("neighbour").save(tmp_path)]
    python = make_venv(tmp_path / "mine", *wheels, env=matrix.env)
    before = snapshot(tmp_path / "mine")
    probe = {"name": "neighbour", "import": "neighbour"}
    run = matrix.run(grid({"installed": python, "id": "source"}, probes=[probe]))
    assert run.by("torch") == {"source": "pass"}
    assert snapshot(tmp_path / "mine") == before


def test_a_columns_requires_and_env_reach_only_its_own_cells(matrix, index):
    index.publish(Torch(variant="cpu", requires=["helper"]), pure("helper", "1.0"), pure("helper", "2.0"))
    column = {"version": "1.12.0", "variants": "cpu"}
    pinned = {**column, "id": "pinned", "requires": "helper<2", "env": {"FLAVOUR": "{variant} on {python}"}}
    probes = [
        {"name": "old", "code": "import helper\nassert helper.__version__ == '1.0'"},
        holds(f"os.environ['FLAVOUR'] == 'cpu on {PYTHON}'", "env"),
    ]
    run = matrix.run(grid(column, pinned, probes=probes))
    assert run.probes(column="pinned") == {"import": "pass", "old": "pass", "env": "pass"}
    assert run.probes(column="1.12.0+cpu") == {"import": "pass", "old": "fail", "env": "fail"}


def test_a_column_names_its_own_index_or_folder(matrix, index):
    index.publish(Torch(variant="cu113"), at="whl/test/cu113")
    Torch("1.12.1").wheel().save(matrix.folder / "wheels")
    run = matrix.run(
        grid(
            {"version": "1.12.0", "variants": "cu113", "index": index.torch + "/test/{variant}"},
            {"version": "1.12.1", "find-links": "wheels"},
        )
    )
    assert run.by("torch") == {"1.12.0+cu113": "pass", "1.12.1": "pass"}


@pytest.mark.parametrize("folder", ["cpu-extras", "cpu/extras"])
def test_a_folder_named_like_the_variant_does_not_hide_its_index(matrix, index, folder):
    index.publish(Torch(variant="cpu"))
    pure("helper").save(matrix.folder / folder)
    column = {"version": "1.12.0", "variants": "cpu", "find-links": folder, "requires": "helper"}
    assert matrix.run(grid(column)).by("torch") == {"1.12.0+cpu": "pass"}


def test_a_passing_server_error_is_tried_again(matrix, index):
    index.publish(Torch(variant="cpu"))
    index.fail("/whl/cpu/torch/", times=1)
    index.fail("/whl/cpu/torch-*.whl", times=1)
    assert matrix.run(grid({"version": "1.12.0", "variants": "cpu"})).cell()["state"] == "pass"
    assert [request.status for request in index.requests].count(500) == 2


def test_an_unreachable_index_costs_only_its_own_cells(matrix, index, nowhere):
    index.publish(Torch(), Torch(variant="cu113"))
    index.fail("/whl/cu113/torch-*.whl", status=403)
    run = matrix.run(
        grid(
            {"version": "1.12.0"},
            {"version": "1.12.0", "variants": "cpu", "index": nowhere + "/{variant}"},
            {"version": "1.12.0", "variants": "cu113"},
        )
    )
    assert run.by("torch") == {"1.12.0": "pass", "1.12.0+cpu": "unavailable", "1.12.0+cu113": "unavailable"}
    assert "not reachable" in run.cell(column="1.12.0+cpu")["detail"]
    assert run.status == 3

    index.faults.clear()
    assert matrix.run(grid({"version": "1.12.0", "variants": "cu113"})).cell()["state"] == "pass"


def test_a_column_is_installed_once_for_all_rows_and_runs(matrix, index):
    index.publish(Torch(variant="cpu"), Extension(version="2.0"))
    spec = grid({"version": "1.12.0", "variants": "cpu"})
    spec["extensions"][0]["releases"] = ["1.0", "2.0"]
    assert matrix.run(spec).tasks("installed") == ["1.12.0+cpu"]
    again = matrix.run(spec)
    assert (again.status, again.tasks("installed")) == (0, [])


def test_a_wheel_without_a_hash_on_its_index_is_downloaded_once(matrix, index):
    wheel = Torch(variant="cpu").wheel()
    machine = PLATFORM.removeprefix("linux_")
    others = [
        f"py3-none-{one}" for one in ("win_amd64", f"musllinux_1_2_{machine}", f"manylinux_2_99_{machine}")
    ]
    others += [f"cp399-cp399-{PLATFORM}", "py3-none-linux_s390x"]
    index.publish(
        wheel, *(Torch(variant="cpu", tag=tag, init="assert False") for tag in others), hashed=False
    )
    spec = grid({"version": "1.12.0", "variants": "cpu"})
    matrix.plan(spec)
    assert index.downloads() == []
    assert [matrix.run(spec).status for _ in range(2)] == [0, 0]
    assert index.downloads().count(wheel.filename) == 1


def test_a_torch_that_does_not_import_is_no_pass(matrix, index):
    index.publish(Torch(init="raise OSError('libmkl.so: cannot open shared object file')"))
    cell = matrix.run(grid({"version": "1.12.0"})).cell()
    assert cell["state"] == "fail"
    assert "libmkl.so" in str(cell)


def test_a_missing_python_says_how_to_get_it(matrix, index):
    index.publish(Torch())
    run = matrix.run({**grid({"version": "1.12.0"}), "python": [PYTHON, "3.99"]})
    assert run.by("python") == {PYTHON: "pass", "3.99": "unavailable"}
    assert "install 3.99" in next(cell["detail"] for cell in run.cells if cell["python"] == "3.99")


@pytest.fixture
def oldest_python(matrix):
    """The oldest other Python that pyenv has, put within the binary's reach."""
    root = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for minor in range(7, 20):
        if f"3.{minor}" != PYTHON and list(root.glob(f"versions/3.{minor}.*/bin/python")):
            matrix.env["PYENV_ROOT"] = str(root)
            return f"3.{minor}"
    pytest.skip("NOT RUN: it needs a second Python, installed with pyenv")


def test_each_python_gets_its_own_cell(matrix, index, oldest_python):
    index.publish(Torch(), Torch("1.12.1", tag=f"cp{PYTHON.replace('.', '')}-none-{PLATFORM}"))
    probe = holds("'%d.%d' % sys.version_info[:2] == os.environ['WANTED']")
    columns = [{"version": version, "env": {"WANTED": "{python}"}} for version in ("1.12.0", "1.12.1")]
    run = matrix.run({**grid(*columns, probes=[probe]), "python": [oldest_python, PYTHON]})
    assert run.by("id") == {
        f"ext==1.0/1.12.0/{oldest_python}": "pass",
        f"ext==1.0/1.12.0/{PYTHON}": "pass",
        f"ext==1.0/1.12.1/{oldest_python}": "unavailable",
        f"ext==1.0/1.12.1/{PYTHON}": "pass",
    }


def test_a_conda_column_without_conda_names_the_program(matrix):
    if (
        subprocess.run(["sh", "-c", "command -v micromamba || command -v conda"], env=matrix.env).returncode
        == 0
    ):
        pytest.skip("NOT RUN: conda is installed beside the compiler")
    cell = matrix.run(grid({"conda": "pytorch=1.12.0=cpu*"})).cell()
    assert cell["state"] == "unavailable"
    assert "micromamba" in cell["detail"]
