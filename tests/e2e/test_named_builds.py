"""What ran is what the cell's name says, and no variant goes untested in silence."""

import pytest
from support.product import PYTHON
from support.shapes import COPY, built, finished_tree, grid, night, passes, published, text_of, told
from support.standin import Extension, Torch, holds
from support.wheels import Wheel, pure


def relabelled(torch, name="torch", version="1.12.0"):
    wheel = torch.wheel()
    return Wheel(name, version, wheel.files, tag=wheel.tag)


@pytest.mark.parametrize("status", [403, 404, 200])
def test_a_variant_whose_index_lists_nothing_has_no_verdict(matrix, index, status):
    index.publish(Torch(variant="cpu"), Torch(variant="cu113"), Extension())
    index.fail("/whl/cu113/*", status=status)
    run = matrix.run(grid(published(), torch={"version": ">=1.12", "variants": ["cpu", "cu113"]}))
    assert sorted(run.states.values()) == ["pass", "unavailable"] and run.status == 3, told(run)


def test_a_variant_that_lags_gets_its_own_newest_night(matrix, index):
    index.publish(night(0), night(1), night(1, "cu113"), Extension())
    run = matrix.run(grid(published(), torch={"nightly": {"last": 1}, "variants": ["cpu", "cu113"]}))
    assert run.by("torch") == {night(0).name: "pass", night(1, "cu113").name: "pass"}


def test_a_version_that_one_variant_skipped_is_no_missing_verdict(matrix, index):
    index.publish(Torch("1.12.0", "cpu"), Torch("1.12.1", "cpu"), Torch("1.12.1", "cu116"), Extension())
    run = matrix.run(grid(published(), torch={"version": ">=1.12", "variants": ["cpu", "cu116"]}))
    assert run.status == 0


def test_links_that_lack_torch_do_not_give_a_variant_the_default_build(matrix, index):
    index.publish(relabelled(Torch(variant="cu102")), Torch(variant="cpu"), Torch(variant="cu113"))
    for variant in ("cpu", "cu113"):
        Extension().wheel().save(matrix.folder / f"wheels/torch-1.12.0+{variant}")
    column = {
        "version": "1.12.0",
        "variants": ["cpu", "cu113"],
        "find-links": "wheels/torch-1.12.0+{variant}",
    }
    index.publish(Extension())
    run = matrix.run(grid(published(holds("torch.version.cuda != '10.2'")), torch=column))
    assert passes(run), told(run)


@pytest.mark.parametrize(
    "inside", [Torch(variant="cu102"), Torch("1.12.1", "cpu")], ids=["variant", "version"]
)
def test_a_wheel_that_holds_another_torch_than_its_name_gives_no_verdict(matrix, index, inside):
    index.publish(relabelled(inside, version="1.12.0+cpu"), Extension())
    run = matrix.run(grid(published(), torch={"version": "1.12.0", "variants": "cpu"}))
    assert run.status == 3 and inside.name in run.cell()["detail"], told(run)


def test_a_column_says_which_build_find_links_gave_it(matrix, stocked):
    Torch("1.12.0", "cu113").wheel().save(matrix.folder / "links")
    run = matrix.run(grid(published(), torch={"version": "1.12.0", "find-links": "links"}))
    assert "1.12.0+cu113" in text_of(run.json["run"]["warnings"])


@pytest.mark.parametrize("way", ["dependency", "row"])
def test_a_package_that_ships_torch_does_not_replace_the_columns(matrix, index, way):
    other = Torch("1.13.0")
    keys = {"requires": ("torch-fork",)} if way == "dependency" else {"files": other.wheel().files}
    index.publish(Torch(), Extension(against=other, **keys), relabelled(other, "torch-fork", "1.13.0"))
    run = matrix.run(grid(published()))
    assert run.status == 3 and "replaces its torch" in run.cell()["detail"], told(run)


def test_a_rows_own_sources_do_not_replace_torch(matrix, index):
    packages = [Torch("1.12.1"), Torch("1.12.0", "cu113"), Extension(requires=("torch>=1.12.1",))]
    index.publish(Torch())
    index.publish(*packages, at="whl/theirs")
    for package in packages:
        package.wheel().save(matrix.folder / "links")
    source = {"find-links": "links", "index": f"{index.torch}/theirs"}
    assert passes(matrix.run(grid(published(holds("torch.__version__ == '1.12.0'"), **source))))


def test_a_wheel_with_a_torch_tag_in_its_local_version_is_found(matrix, index):
    index.publish(Torch(variant="cu113"))
    Extension(version="1.0+pt112cu113").wheel().save(matrix.folder / "links/torch-1.12.0+cu113")
    row = published(**{"find-links": "links/torch-1.12.0+{variant}"})
    assert passes(matrix.run(grid(row, torch={"version": "1.12.0", "variants": "cu113"})))


@pytest.mark.parametrize(("command", "good"), [("run", "pass"), ("check", "links")])
def test_a_page_for_each_torch_gives_each_column_its_own_wheel(matrix, index, command, good):
    for torch in (Torch("1.12.0", "cpu"), Torch("1.13.0", "cpu")):
        index.publish(torch)
        wheel = Extension(version=f"1.0+pt{torch.api.replace('_', '')}cpu", against=torch).wheel()
        wheel.save(matrix.folder / f"links/torch-{torch.name}")
    row = published(**{"find-links": "links/torch-{torch}+{variant}"})
    run = matrix(command, matrix.write(grid(row, torch={"version": ">=1.12", "variants": "cpu"})), "--json")
    assert {name: state for name, state in run.by("id").items() if state != "excluded"} == {
        f"ext==1.0+cpu~{version}/{version}+cpu/{PYTHON}": good for version in ("1.12.0", "1.13.0")
    }


def test_old_copies_on_pytorchs_index_do_not_hide_newer_requirements(matrix, index):
    index.publish(Torch(variant="cpu"), pure("tool", "2.0"), pure("family", "1.0"), pure("family", "1.0+cpu"))
    index.publish(pure("tool", "1.0"), at="whl/cpu")
    check = "import tool, family; assert (tool.__version__, family.__version__) == ('2.0', '1.0+cpu')"
    finished_tree(matrix.folder / "tree", {"check.py": check})
    row = built(f"python check.py\n{COPY}", {"code": check}, requires=["tool", "family"])
    row["recipe"]["build"]["requires"] = ["tool", "family"]
    run = matrix.run(grid(row, torch={"version": "1.12.0", "variants": "cpu"}))
    assert passes(run), told(run)
