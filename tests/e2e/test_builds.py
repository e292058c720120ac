"""Rows that are built: where, how, how often, and what a failure says."""

import shutil
from pathlib import Path

import pytest
from support import shapes
from support.standin import GCC7, Extension, Torch, holds, recipe
from support.wheels import pure, write_files

CPU, CU102, CU113 = Torch(variant="cpu"), Torch(variant="cu102", pybind_abi=GCC7), Torch(variant="cu113")


@pytest.fixture
def tree(matrix, index):
    index.publish(CPU, CU102, CU113)
    return write_files(matrix.folder / "tree", Extension().tree())


def grid(inline=None, variants="cpu", toolchains=None, **row):
    return {
        "torch": [{"version": "1.12.0", "variants": variants}],
        "toolchains": toolchains or {},
        "extensions": [{"recipe": inline or recipe(), "path": "tree", **row}],
    }


def test_a_plain_matrix_of_variants_finds_the_wrong_exception(matrix, index, git_server):
    variants = [CPU, CU102, CU113, Torch(variant="cu116")]
    later = Torch("1.13.0.dev20220721", "cpu")
    index.publish(*variants, later)
    repository = git_server.create("ext")
    repository.commit(Extension().tree(), tag="v1")
    run = matrix.run(
        {
            "torch": [
                {"version": "1.12.0", "variants": [torch.variant for torch in variants]},
                {"nightly": "2022-07-21", "variants": "cpu"},
            ],
            "extensions": {"recipe": recipe(git=repository.url), "commits": "v1"},
        }
    )
    expected = {
        (f"ext@v1~{builder.name}", runner.name): "pass" if builder.pybind_abi == runner.pybind_abi else "fail"
        for builder in variants
        for runner in variants
    }
    assert run.states == {**expected, (f"ext@v1~{later.name}", later.name): "pass"}
    assert run.status == 1
    assert run.tasks("built") == sorted(run.rows)
    pair = "ext@v1~1.12.0+cu102", "1.12.0+cpu"
    assert run.probes(*pair) == {"import": "pass", "operators": "pass", "call": "pass", "exception": "fail"}
    assert "RuntimeError" in run.probe("exception", *pair)["actual"]


def test_one_build_serves_every_column_and_the_next_run(matrix, index, tree, tmp_path):
    index.publish(Torch("1.13.0", "cpu"))
    count = tmp_path / "builds"
    build = {"kind": "command", "command": f"echo built >> {count}; sh build.sh ext {{out}}"}
    inline = recipe(holds("ext.built_against == '1.12.0+cu113'"), build=build)
    spec = grid(inline, ["cpu", "cu113"], **{"build-with": "*+cu113"})
    spec["torch"].append({"version": "1.13.0", "variants": "cpu"})
    for built in (["ext@tree~1.12.0+cu113"], []):
        run = matrix.run(spec)
        assert run.by("torch") == {"1.12.0+cpu": "pass", "1.12.0+cu113": "pass", "1.13.0+cpu": "fail"}
        assert len({cell["binary"] for cell in run.cells}) == 1
        assert (run.tasks("built"), count.read_text()) == (built, "built\n")


def test_build_with_self_is_the_diagonal(matrix, tree):
    run = matrix.run(grid(variants=["cpu", "cu102"], **{"build-with": "self"}))
    assert run.states == {(f"ext@tree~{torch.name}", torch.name): "pass" for torch in (CPU, CU102)}


def test_a_working_tree_is_built_as_it_stands_and_left_alone(matrix, tree):
    spec = grid(recipe(holds("ext.mark == 2"), build={"kind": "wheel"}))
    before = sorted(tree.rglob("*"))
    assert matrix.run(spec).probes() == {"import": "pass", "holds": "fail"}
    assert sorted(tree.rglob("*")) == before
    write_files(tree, Extension(mark=2).tree())
    assert matrix.run(spec).cell()["state"] == "pass"


def test_a_wheel_build_gets_its_folder_requirements_arguments_and_env(matrix, index, tree):
    index.publish(pure("generator"))
    checks = """import os, sys, generator
sys.argv.remove("--flavour=cpu")
assert os.environ["WANTED"] == "yes"
"""
    files = Extension().tree()
    write_files(tree / "inner", {**files, "setup.py": checks + files["setup.py"]})
    (tree / "setup.py").unlink()
    build = {
        "kind": "wheel",
        "folder": "inner",
        "requires": ["setuptools", "generator"],
        "args": "--flavour={variant}",
        "env": {"WANTED": "yes"},
    }
    not_at_run_time = {"name": "lean", "code": "import generator", "raises": {"type": "ModuleNotFoundError"}}
    assert matrix.run(grid(recipe(not_at_run_time, build=build))).cell()["state"] == "pass"


def test_a_build_requirement_cannot_bring_another_torch(matrix, index, tree):
    index.publish(Torch("1.13.0"), pure("generator", requires=["torch>=1.13"]))
    build = {**recipe()["build"], "requires": "generator"}
    run = matrix.run(grid(recipe(holds("ext.built_against == '1.12.0+cpu'"), build=build)))
    assert run.cell()["state"] == "pass"


def test_another_build_backend_gets_config_settings(matrix, tree):
    wheel = Extension(against=CPU).wheel().save(tree)
    backend = f"""import shutil
def build_wheel(folder, config_settings=None, metadata_directory=None):
    assert config_settings == dict(mode="fast")
    shutil.copy("{wheel.name}", folder)
    return "{wheel.name}"
"""
    project = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["tools"]\n'
    write_files(tree, {"tools/backend.py": backend, "pyproject.toml": project})
    (tree / "setup.py").unlink()
    assert matrix.run(grid(recipe(build={"kind": "wheel", "args": "mode=fast"}))).cell()["state"] == "pass"


@pytest.mark.parametrize("install", ["ON", "OFF"])
def test_a_cmake_library_is_loaded_into_each_torch(matrix, index, tree, install):
    index.publish(Torch("1.13.0", "cpu"))
    probes = [{"name": "load", "load": "*liboperators.so"}, {"name": "ops", "ops": "ext::twice"}]
    inline = {
        "name": "ext",
        "build": {"kind": "cmake", "args": f"-DWITH_INSTALL={install}"},
        "probes": probes,
    }
    spec = grid(inline, ["cpu", "cu113"], **{"build-with": "1.12.0+cpu"})
    spec["torch"].append({"version": "1.13.0", "variants": "cpu"})
    assert matrix.run(spec).by("torch") == {
        "1.12.0+cpu": "pass",
        "1.12.0+cu113": "pass",
        "1.13.0+cpu": "fail",
    }


def test_a_command_may_leave_a_wheel_and_paths_stay_whole(matrix, tree, tmp_path):
    wheel = Extension(against=CPU).wheel()
    wheel.save(tree)
    inline = recipe(build={"kind": "command", "command": "cp {source}/*.whl {out}"})
    run = matrix.run(grid(inline), "--cache", tmp_path / "it's a $cache", "--state", tmp_path / "the state")
    assert (run.cell()["state"], run.cell()["binary"]) == ("pass", wheel.sha256)


def test_a_command_probe_runs_the_projects_own_tests(matrix, tree):
    write_files(tree, {"tests/check.py": "import ext\nassert ext.device_index('cuda:3') == 3"})
    run = matrix.run(grid(recipe({"name": "own", "command": ["python", "{source}/tests/check.py"]})))
    assert run.probes() == {"import": "pass", "own": "pass"}


@pytest.mark.parametrize("kind", ["wheel", "command"])
def test_a_toolchain_picks_the_compiler_and_its_flags(matrix, tree, kind):
    if not shutil.which("clang++", path=matrix.env["PATH"]):
        pytest.skip("NOT RUN: it needs clang++")
    toolchains = {"clang": {"cxx": "clang++", "cxxflags": "-DMARK=7"}, "new": {"cxxflags": "-DMARK=8"}}
    build = {"kind": "wheel"} if kind == "wheel" else recipe()["build"]
    inline = recipe(holds("'Clang' in ext.compiler and ext.mark == 7"), build=build)
    spec = grid(inline, toolchains=toolchains, toolchain="clang")
    spec["torch"][0]["toolchain"] = "new"
    run = matrix.run(spec)
    assert run.by("extension") == {"ext@tree~1.12.0+cpu~clang": "pass"}
    assert "clang" in run.rows["ext@tree~1.12.0+cpu~clang"]["compiler"]


def test_a_columns_toolchain_is_the_default_and_a_change_to_it_builds_again(matrix, tree):
    for mark, state in [(7, "pass"), (8, "fail")]:
        spec = grid(recipe(holds("ext.mark == 7")), toolchains={"own": {"cxxflags": f"-DMARK={mark}"}})
        spec["torch"][0]["toolchain"] = "own"
        assert matrix.run(spec).cell()["state"] == state


def test_a_missing_compiler_is_not_the_extensions_fault(matrix, tree):
    run = matrix.run(grid(toolchains={"odd": {"cxx": "g++-99"}}, toolchain="odd"))
    assert (run.cell()["state"], run.status) == ("unavailable", 3)
    assert "g++-99" in run.cell()["detail"]


def test_the_text_of_a_script_is_not_taken_for_its_output(matrix, tree):
    script = (
        "true\n# Network is unreachable\n# old.cpp:1:1: error: never printed\necho '$ the last words'\nfalse"
    )
    cell = matrix.run(grid(recipe(build={"kind": "command", "command": script}))).cell()
    assert cell["state"] == "build-failed" and "the last words" in cell["detail"], cell["detail"]


def test_a_failed_build_shows_its_first_error_and_its_log(matrix, tree):
    write_files(tree, Extension(code="#warning harmless\nint a = first_fault;\nint b = second_fault;").tree())
    run = matrix.run(grid(recipe(build={"kind": "wheel"}), ["cpu", "cu113"], **{"build-with": "1.12.0+cpu"}))
    assert run.by("torch") == {"1.12.0+cpu": "build-failed", "1.12.0+cu113": "build-failed"}
    assert run.status == 1
    cell = run.cell(column="1.12.0+cu113")
    assert "first_fault" in cell["detail"] and "first_fault" in run.stderr
    assert "second_fault" in Path(matrix.folder, cell["log"]).read_text()
    assert Path(cell["log"]).name in run.stderr


@pytest.mark.parametrize(
    ("build", "said"), [({"command": "sleep 600", "timeout": 1}, "within 1"), ({"command": "true"}, "left")]
)
def test_a_build_that_hangs_or_leaves_nothing_has_failed(matrix, tree, build, said):
    cell = matrix.run(grid(recipe(build={"kind": "command", **build}))).cell()
    assert cell["state"] == "build-failed"
    assert said in cell["detail"]


def test_a_build_whose_torch_is_unavailable_has_no_verdict_anywhere(matrix, tree):
    run = matrix.run(grid(variants=["cpu", "cu999"], **{"build-with": "1.12.0+cu999"}))
    assert run.by("torch") == {"1.12.0+cpu": "unavailable", "1.12.0+cu999": "unavailable"}


def test_a_machine_without_make_fails_no_build(matrix, index):
    index.publish(Torch())
    write_files(
        matrix.folder / "tree", {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.18)\nproject(ext NONE)"}
    )
    command = [
        "cmake",
        "-B",
        "b",
        "-DCMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH=OFF",
        "-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF",
    ]
    cell = matrix.run(shapes.grid(shapes.built(command))).cell()
    assert cell["state"] == "unavailable" and "make" in cell["detail"]
