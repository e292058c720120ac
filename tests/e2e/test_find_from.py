"""`matrix find --from`, and the files that `-o` writes."""

import pytest
from support.gpus import cuda_torch
from support.product import PYTHON, make_venv
from support.searches import MIDDLE, NEW, OLD, TORCHES, paste
from support.standin import Extension, Torch
from support.wheels import PLATFORM, Wheel, pure, write_files


@pytest.fixture
def start(matrix, index, releases):
    """A listing for the oldest torch. vision has a release for each torch, and plain a newer one."""
    index.publish(
        *(Extension("vision", f"{n}.0", one, (f"torch=={one.name}",)) for n, one in enumerate(TORCHES, 1))
    )
    index.publish(pure("plain", "1.0"), pure("plain", "2.0"))
    write_files(matrix.folder, {"old.txt": "torch==1.11.0\next==1.0\nplain==1.0\n"})
    return "--from", "old.txt"


def changes(outcome):
    assert all(one["why"] for one in outcome.json["changes"])
    return {one["package"]: (one["from"], one["to"]) for one in outcome.json["changes"]}


def test_one_more_package_moves_nothing(find, index, start):
    outcome = find("vision", *start)
    assert (outcome.status, changes(outcome)) == (0, {"vision": ("", "1.0")})
    assert outcome.json["packages"] == ["ext==1.0", "plain==1.0", "torch==1.11.0", "vision==1.0"]
    assert "torch==1.13.0" in outcome.json["held_back"][0]["why"]


def test_a_sound_set_gets_no_line_to_paste(find, start):
    outcome = find(*start)
    assert (outcome.status, changes(outcome), outcome.json["command"]) == (0, {}, "")
    assert outcome.json["summary"].startswith("Nothing has to change")


def test_what_must_move_does_and_says_why(find, index, start):
    index.publish(pure("app", "1.0"), pure("app", "2.0", ("plain>=2",)))
    assert changes(find("app", *start)) == {"app": ("", "1.0")}
    outcome = find("app>=2", *start)
    assert changes(outcome) == {"app": ("", "2.0"), "plain": ("1.0", "2.0")}
    assert outcome.json["changes"][1]["why"] == "app 2.0 requires plain>=2"
    assert changes(find("torch>=1.10", "plain", *start)) == {}


def test_torch_moves_for_the_broken_package_and_the_rest_for_their_old_pins(find, matrix, start):
    write_files(matrix.folder, {"old.txt": "torch==1.13.0\next==2.0\nvision==3.0\n"})
    why = {one["package"]: one["why"] for one in find(*start).json["changes"]}
    assert why["torch"].startswith("torch 1.13.0 with ext 2.0: ")
    assert why["vision"] == "vision 3.0 requires torch==1.13.0"


@pytest.mark.parametrize("name", ["pylock.toml", "new.txt"])
def test_torch_goes_as_far_as_the_rest_can_follow_and_the_file_installs(find, matrix, start, tmp_path, name):
    outcome = find("torch", *start, "-o", name)
    assert changes(outcome) == {"torch": ("1.11.0", "1.12.0"), "ext": ("1.0", "2.0")}
    (blocked,) = outcome.json["held_back"]
    assert (blocked["package"], blocked["newest"]) == ("torch", "1.13.0") and "ext" in blocked["why"]
    paste(matrix, f"uv pip install -r {matrix.folder / name}", make_venv(tmp_path / "venv", env=matrix.env))
    again = find("--from", name)
    assert (again.status, changes(again), again.json["packages"]) == (0, {}, outcome.json["packages"])


def test_a_broken_environment_is_mended_in_place(matrix, releases, tmp_path):
    own = pure("mine").save(tmp_path)
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==2.0", own, env=matrix.env)
    outcome = matrix("find", "--from", tmp_path / "venv", "--json")
    assert (outcome.status, changes(outcome)) == (0, {"ext": ("2.0", "1.0")})
    assert "mine==1.0" in outcome.json["packages"] and str(python) in outcome.json["command"]
    paste(matrix, outcome.json["command"], python)


def test_what_only_the_old_torch_needed_goes_and_lost_gpus_are_named(find, matrix, index):
    index.publish(Wheel("runtime", "1.0", {"runtime.py": ""}, tag=f"py3-none-{PLATFORM}"))
    index.publish(cuda_torch("1.12.0", "12.6", "sm_70", "sm_80", requires=("runtime==1.0",)))
    index.publish(cuda_torch("1.13.0", "13.0", "sm_80"))
    write_files(matrix.folder, {"old.txt": "torch==1.12.0\nruntime==1.0\n"})
    outcome = find("torch", "--from", "old.txt")
    assert changes(outcome) == {"torch": ("1.12.0", "1.13.0"), "runtime": ("1.0", "")}
    assert outcome.json["packages"] == ["torch==1.13.0"]
    gpus, driver = outcome.json["lost"]
    assert "sm_70" in gpus and "sm_80" not in gpus and "driver 580" in driver


def test_an_upgrade_stays_with_its_variant(find, matrix, index):
    index.publish(Torch("1.11.0", "cpu"), Torch("1.12.0", "cpu"), OLD, MIDDLE, NEW)
    write_files(matrix.folder, {"old.txt": "torch==1.11.0+cpu\n"})
    assert changes(find("torch", "--from", "old.txt")) == {"torch": ("1.11.0+cpu", "1.12.0+cpu")}


def test_no_set_and_a_file_of_another_format_write_nothing(find, matrix, start):
    outcome = find("torch>=1.13", *start, "-o", "new.txt")
    assert outcome.status == 1 and not (matrix.folder / "new.txt").exists()
    outcome = matrix("find", "ext", "--python", PYTHON, "-o", "uv.lock")
    assert outcome.status == 2 and not (matrix.folder / "uv.lock").exists()


def test_a_project_is_a_request(find, matrix, releases):
    write_files(
        matrix.folder,
        {"pyproject.toml": "[project]\nname = 'mine'\nversion = '1'\ndependencies = ['ext<2']\n"},
    )
    assert find("-r", "pyproject.toml").json["install"] == ["torch==1.11.0", "ext==1.0"]
