"""A pass is earned: the right files were loaded, whatever lies around."""

import pytest
from support.product import PYTHON
from support.standin import IMPORTS, SWALLOWS, Extension, Torch, compile_library, holds, recipe
from support.wheels import pure, write_files

NEWER = Torch("1.13.0")
IMPORT_ONLY = {"name": "ext", "probes": [{"name": "import", "import": "ext"}]}


def grid(recipe, releases="1.0", **column):
    return {"torch": {"version": "1.12.0", **column}, "extensions": {"recipe": recipe, "releases": releases}}


@pytest.mark.parametrize("place", ["user site", "PYTHONPATH", "current folder", "LD_LIBRARY_PATH"])
def test_a_decoy_changes_no_verdict(matrix, index, tmp_path, place):
    index.publish(Torch(), Extension(version="1.0"), Extension(version="2.0", against=NEWER))
    # With this pair in reach, the good row would fail and the bad one pass.
    decoys = {**NEWER.wheel().files, **Extension(against=NEWER).wheel().files}
    decoys["sitecustomize.py"] = "import os\nos._exit(9)"
    folder = {
        "user site": tmp_path / f"home/.local/lib/python{PYTHON}/site-packages",
        "current folder": matrix.folder,
    }.get(place, tmp_path / "decoys")
    write_files(folder, decoys)
    env = {"PYTHONPATH": {place: folder}, "LD_LIBRARY_PATH": {place: folder / "torch/lib"}}.get(place)
    command = {
        "name": "command",
        "command": ["python", "-c", "import ext; assert '1.12' in ext.built_against"],
    }
    run = matrix.run(grid(recipe(holds("torch.__version__ == '1.12.0'"), command), ["1.0", "2.0"]), env=env)
    assert run.by("extension") == {"ext==1.0": "pass", "ext==2.0": "fail"}
    assert "twice_v1_13" in run.probe("import", "ext==2.0")["detail"]


def test_the_callers_variables_do_not_reach_a_probe(matrix, index):
    index.publish(Torch(), Extension())
    env = {"DEPLOY_KEY": "secret", "MATRIX_GIT_TOKEN": "secret", "TORCH_SHOW_CPP_STACKTRACES": "1"}
    run = matrix.run(grid(recipe(holds(f"not set(os.environ) & {set(env)}"))), env=env)
    assert run.cell()["state"] == "pass"


@pytest.mark.parametrize("demand", ["torch==1.13.0", "middleman"])
def test_an_extension_that_demands_another_torch_does_not_get_it(matrix, index, demand):
    index.publish(Torch(), NEWER, pure("middleman", requires=["torch>=1.13"]))
    index.publish(Extension(requires=[demand]), Extension(version="2.0", against=NEWER, requires=[demand]))
    run = matrix.run(grid(recipe(holds("torch.__version__ == '1.12.0'")), ["1.0", "2.0"]))
    assert run.by("extension") == {"ext==1.0": "pass", "ext==2.0": "fail"}
    assert NEWER.wheel().filename not in index.downloads()


@pytest.mark.parametrize(("pins", "requires"), [(["helper==1.0"], []), (["helper"], ["helper<2"])])
def test_what_torch_or_the_column_pins_stays(matrix, index, pins, requires):
    index.publish(Torch(requires=pins), NEWER, pure("helper", "1.0"), pure("helper", "2.0"))
    index.publish(Extension(requires=["torch==1.13.0", "helper"]))
    probe = {"name": "helper", "code": "import helper\nassert helper.__version__ == '1.0'"}
    assert matrix.run(grid(recipe(probe), requires=requires)).cell()["state"] == "pass"


def test_a_package_that_torch_also_ships_is_replaced_whole_in_that_cell_only(matrix, index):
    torch = Torch(files={"ext/__init__.py": "", "ext/torchs_own.py": ""})
    index.publish(torch, Extension(), Extension(version="2.0", against=NEWER), Extension("other"))
    gone = holds("not os.path.exists(ext.__path__[0] + '/torchs_own.py')")
    spec = grid(recipe(gone), ["1.0", "2.0"])
    other = {"recipe": recipe({"name": "kept", "import": "ext.torchs_own"}, name="other"), "releases": "1.0"}
    run = matrix.run({**spec, "extensions": [spec["extensions"], other]}, "-j", 1)
    assert run.by("extension") == {"ext==1.0": "pass", "ext==2.0": "fail", "other==1.0": "pass"}


@pytest.mark.parametrize(
    "init",
    [
        SWALLOWS,
        "import torch\ntry:\n    torch.ops.load_library(__path__[0] + '/_C.so')\nexcept OSError:\n    pass",
    ],
    ids=["import", "load_library"],
)
def test_a_swallowed_load_error_fails(matrix, index, init):
    index.publish(Torch(), Extension(init=init), Extension(version="2.0", against=NEWER, init=init))
    run = matrix.run(grid(IMPORT_ONLY, ["1.0", "2.0"]))
    assert run.by("extension") == {"ext==1.0": "pass", "ext==2.0": "fail"}
    assert "twice" in str(run.cell("ext==2.0"))


def tries(library):
    """An extension that works, and also tries to load this library."""
    attempt = "try:\n    torch.ops.load_library(__path__[0] + '/libextra.so')\nexcept OSError:\n    pass"
    return Extension(init=IMPORTS + attempt, files={"ext/libextra.so": library})


def test_an_optional_library_may_fail_to_load(matrix, index):
    index.publish(Torch(), tries(Extension("extra", against=NEWER).library()))
    assert matrix.run(grid(IMPORT_ONLY)).cell()["state"] == "fail"
    assert matrix.run(grid({**IMPORT_ONLY, "optional": "*extra*"})).cell()["state"] == "pass"


def test_a_library_that_only_lacks_a_host_library_is_no_failure(matrix, index):
    codec = compile_library("libcodec.so.7", {"empty.cpp": ""})
    index.publish(
        Torch(), tries(compile_library("libextra.so", {"empty.cpp": ""}, needs={"libcodec.so.7": codec}))
    )
    assert matrix.run(grid(IMPORT_ONLY)).cell()["state"] == "pass"


def test_a_cell_that_never_loaded_the_rows_binary_is_no_pass(matrix, index):
    index.publish(Torch(), Extension(init="import torch"))
    run = matrix.run(grid(IMPORT_ONLY))
    assert (run.cell()["state"], run.status) == ("error", 3)


def test_a_search_path_into_the_build_environment_is_no_pass(matrix, index):
    """The library that the CPU build lacks is still on disk, where the CUDA build was installed."""
    index.publish(Torch(variant="cpu"), Torch(variant="cu113"))
    write_files(matrix.folder / "tree", Extension(code="long devices = at::cuda::device_count();").tree())
    script = """lib=$(python -c 'import torch; print(torch.utils.library_path)')
        LDFLAGS="-ltorch_cuda -Wl,-rpath,$lib" sh build.sh ext {out}"""
    row = {"recipe": recipe(build={"kind": "command", "command": script}), "path": "tree"}
    run = matrix.run(
        {
            "torch": {"version": "1.12.0", "variants": ["cpu", "cu113"]},
            "extensions": {**row, "build-with": "1.12.0+cu113"},
        }
    )
    assert run.by("torch") == {"1.12.0+cpu": "fail", "1.12.0+cu113": "pass"}


def test_a_file_that_a_probe_adds_stays_in_its_cell(matrix, index):
    index.publish(Torch(), Extension(version="1.0"), Extension(version="2.0"))
    probe = {"name": "add", "code": "import torch\nopen(torch.__path__[0] + '/litter', 'x').close()"}
    assert matrix.run(grid(recipe(probe), ["1.0", "2.0"]), "-j", 1).status == 0
