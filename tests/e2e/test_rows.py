"""Rows that are taken as they are: releases, nightlies and local wheels."""

import pytest
from support.standin import Extension, Torch, holds, recipe
from support.wheels import PLATFORM, pure


def grid(*rows, torch=("1.12.0",)):
    return {
        "torch": [{"version": version} for version in torch],
        "extensions": [{"recipe": recipe(), **row} for row in rows],
    }


@pytest.fixture(autouse=True)
def torch(index):
    index.publish(Torch())


def test_each_release_runs_on_every_column(matrix, index):
    newer = Torch("1.13.0")
    old, new = Extension(version="1.0"), Extension(version="2.0", against=newer)
    index.publish(newer, old, new)
    run = matrix.run(grid({"releases": ["1.0", "2.0"]}, torch=["1.12.0", "1.13.0"]))
    assert run.states == {
        ("ext==1.0", "1.12.0"): "pass",
        ("ext==1.0", "1.13.0"): "fail",
        ("ext==2.0", "1.12.0"): "fail",
        ("ext==2.0", "1.13.0"): "pass",
    }
    assert run.status == 1
    assert "twice_v1_12" in run.probe("import", "ext==1.0", "1.13.0")["detail"]
    assert {cell["binary"] for cell in run.cells if cell["extension"] == old.row} == {old.wheel().sha256}


def test_a_release_that_is_missing_or_unreachable_is_unavailable(matrix, index, nowhere):
    index.publish(Extension())
    run = matrix.run(grid({"releases": ["1.0", "7.0"]}, {"releases": "8.0", "index": nowhere}))
    assert run.by("extension") == {"ext==1.0": "pass", "ext==7.0": "unavailable", "ext==8.0": "unavailable"}
    assert "not published" in run.cell("ext==7.0")["detail"]
    assert "not reachable" in run.cell("ext==8.0")["detail"]
    assert run.status == 3


def test_variants_and_nightlies_of_an_extension(matrix, index):
    versions = ["1.0+cpu", "1.0+cu113", "1.1.dev20220721+cpu", "1.1.dev20220722+cpu"]
    published = [Extension(version=version) for version in versions]
    index.publish(*published)
    run = matrix.run(
        grid({"releases": "1.0", "variants": ["cpu", "cu113"]}, {"nightly": "2022-07-21", "variants": "cpu"})
    )
    assert run.status == 0
    assert {c["extension"]: c["binary"] for c in run.cells} == {
        e.row: e.wheel().sha256 for e in published[:3]
    }


def test_a_local_wheel_is_read_anew_when_it_changes(matrix):
    wheel = Extension().wheel().save(matrix.folder / "dist")
    spec = grid({"wheels": f"dist/{wheel.name}"})
    assert matrix.run(spec).by("extension") == {"ext==1.0": "pass"}
    Extension(against=Torch("1.13.0")).wheel().save(wheel.parent)
    assert matrix.run(spec).by("extension") == {"ext==1.0": "fail"}


def foreign_wheels(folder):
    """Wheels of ext 1.0 for other machines, which would fail here."""
    other = "aarch64" if PLATFORM.endswith("x86_64") else "x86_64"
    tags = [
        f"py3-none-{platform}" for platform in (f"manylinux2014_{other}", "win_amd64", "macosx_11_0_arm64")
    ]
    return [Extension(tag=tag, against=Torch("1.13.0")).wheel().save(folder) for tag in tags]


@pytest.mark.parametrize(("command", "state"), [("run", "pass"), ("check", "links")])
def test_of_one_versions_wheels_the_one_for_this_machine_is_taken(matrix, command, state):
    first, *others = foreign_wheels(matrix.folder)
    wheels = [first, Extension().wheel().save(matrix.folder), *others]
    outcome = matrix(command, matrix.write(grid({"wheels": wheels})), "--json")
    assert outcome.by("extension") == {"ext==1.0": state}


def test_a_wheel_for_another_machine_alone_is_unavailable(matrix):
    wheel = foreign_wheels(matrix.folder)[0]
    run = matrix.run(grid({"wheels": wheel}))
    assert (run.status, run.cell()["state"]) == (3, "unavailable")
    assert wheel.name in run.cell()["detail"]


def test_a_folder_named_like_a_rows_variant_does_not_hide_its_index(matrix, index):
    index.publish(Extension(version="1.0+cpu"))
    pure("helper").save(matrix.folder / "cpu-extras")
    row = {"releases": "1.0", "variants": "cpu", "find-links": "cpu-extras", "requires": "helper"}
    assert matrix.run(grid(row)).by("extension") == {"ext==1.0+cpu": "pass"}


def test_a_damaged_wheel_gets_no_verdict(matrix):
    wheel = Extension().wheel().save(matrix.folder)
    wheel.write_bytes(wheel.read_bytes()[:1000])
    run = matrix.run(grid({"wheels": wheel.name}))
    assert run.cell()["state"] in ("error", "unavailable")
    assert run.status == 3


def test_requirements_of_the_package_the_recipe_and_the_row_are_installed(matrix, index):
    index.publish(Extension(requires=["declared"]), *map(pure, ["declared", "of_recipe", "of_row"]))
    probes = [{"name": name, "import": name} for name in ("declared", "of_recipe", "of_row")]
    row = {"recipe": recipe(*probes, requires="of_recipe"), "releases": "1.0"}
    run = matrix.run(grid({**row, "requires": "of_row", "id": "with"}, {**row, "id": "without"}))
    assert run.cell("with")["state"] == "pass"
    assert run.probes("without") == {
        "import": "pass",
        "declared": "pass",
        "of_recipe": "pass",
        "of_row": "fail",
    }


def test_a_rows_env_beats_its_columns_and_its_recipes(matrix, index):
    index.publish(Extension())
    probe = holds("[os.environ[name] for name in 'ABC'] == ['recipe', 'column', 'row $HOME; `x`']")
    row = {"recipe": recipe(probe, env={"A": "recipe", "C": "recipe"}), "env": {"C": "row $HOME; `x`"}}
    spec = grid({**row, "releases": "1.0"})
    spec["torch"][0]["env"] = {"B": "column", "C": "column"}
    assert matrix.run(spec).cell()["state"] == "pass"


def test_torch_is_not_imported_first_unless_the_prelude_does_it(matrix, index):
    index.publish(Extension(init="from ._C import *"))
    run = matrix.run(grid({"releases": "1.0"}, {"releases": "1.0", "id": "after", "prelude": "import torch"}))
    assert run.by("extension") == {"ext==1.0": "fail", "after": "pass"}


def test_a_recipe_in_a_file_of_its_own(matrix, index):
    index.publish(Extension())
    matrix.write("name: mine\npackage: ext\n", "project/recipes/mine.yaml")
    file = matrix.write(grid({"recipe": "recipes/mine.yaml", "releases": "1.0"}), "project/matrix.yaml")
    run = matrix("run", file, "--json")
    assert run.by("extension") == {"mine==1.0": "pass"}
    assert list(run.probes().values()) == ["pass"]
