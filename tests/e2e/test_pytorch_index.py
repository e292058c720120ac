"""What is peculiar to PyTorch's index: its channels, its many wheels of one version, and its 403s."""

import os
import shlex
import shutil
import subprocess
from dataclasses import replace

import pytest
from support.gpus import cuda_torch, kernels
from support.product import PYTHON, make_venv
from support.shapes import grid, passes, published, told
from support.standin import Extension, Torch, holds
from support.wheels import PLATFORM, Wheel, pure, write_files

NIGHT = Torch("1.13.0.dev20220721", "cpu")
CPU = PLATFORM.removeprefix("linux_")
OTHER_CPU = "aarch64" if CPU == "x86_64" else "x86_64"


@pytest.fixture
def find(matrix):
    return lambda *words: matrix("find", *words, "--json", "--python", PYTHON, "--installer", "pip")


@pytest.mark.parametrize("torch", [Torch("7.0.0", "cpu"), NIGHT], ids=["release", "nightly"])
def test_torchdb_add_takes_the_wheel_of_each_python_and_processor(matrix, index, torch):
    tags = [f"cp{number}-cp{number}{threads}" for number in (340, 341, 342) for threads in ("", "t")]
    for tag in tags:
        for cpu in (CPU, OTHER_CPU):
            wheel = replace(torch, tag=f"{tag}-manylinux_2_28_{cpu}")
            index.publish(wheel, hashed=tag != "cp341-cp341")

    def added(*words):
        (record,) = matrix("torchdb", "add", torch.name, "--json", *words).json["records"]
        return [wheel["file"].removeprefix(f"torch-{torch.name}-") for wheel in record["wheels"]]

    assert added("--python", "3.40", "3.41") == [f"cp{n}-cp{n}-manylinux_2_28_{CPU}.whl" for n in (340, 341)]
    assert added("--python", "3.42", "--cpu", OTHER_CPU) == [f"cp342-cp342-manylinux_2_28_{OTHER_CPU}.whl"]


@pytest.mark.slow("packaging")
def test_a_free_threaded_column_gets_free_threaded_nightlies(matrix, index, tmp_path):
    conda = shutil.which("micromamba") or pytest.skip("NOT RUN: it needs micromamba")
    create = [
        conda,
        "create",
        "-qy",
        "-c",
        "conda-forge",
        "-p",
        tmp_path / "free",
        "python-freethreading=3.13",
    ]
    subprocess.run(create, check=True)
    matrix.env["PATH"] += f"{os.pathsep}{tmp_path}/free/bin"
    # The stand-in's own module is for the stable ABI, which a free-threaded Python lacks.
    torch = replace(NIGHT, files={"torch/__init__.py": "from .version import __version__\n"}).wheel()
    for tag in (f"cp313-{abi}-{PLATFORM}" for abi in ("cp313", "cp313t")):
        index.publish(replace(torch, tag=tag), replace(pure("helper", "1.0.dev1+cpu"), tag=tag))
    index.publish(pure("ext", requires=("helper",)))
    column = {"nightly": {"last": 1}, "variants": "cpu"}
    run = matrix.run(grid(published({"name": "helper", "import": "helper"}), torch=column, python="3.13t"))
    files = {
        one["url"].rpartition("/")[2] for pin in run.json["lock"]["pins"].values() for one in pin["packages"]
    }
    assert {name.split("-")[0] for name in files if "-cp313t-" in name} == {"torch", "helper"}, told(run)
    assert not any("-cp313-cp313-" in name for name in files)


def test_the_best_wheel_is_taken_though_only_a_worse_one_lacks_a_hash(matrix, index):
    own = f"cp{PYTHON.replace('.', '')}"
    index.publish(Torch(variant="cpu", tag=f"{own}-{own}-{PLATFORM}"), Extension())
    index.publish(Torch(variant="cpu", tag="py3-none-any", init="assert False"), hashed=False)
    assert passes(matrix.run(grid(published(), torch="1.12.0+cpu")))


def test_a_release_candidate_that_is_replaced_is_tested_again(matrix, index):
    index.publish(Extension(), Torch(variant="cpu", init="candidate = 0"))
    index.publish(pure("triton", "1"), pure("triton", "2"), at="whl/test")
    for number in (1, 2):
        candidate = Torch(variant="cpu", init=f"candidate = {number}", requires=(f"triton=={number}",))
        index.publish(candidate, at="whl/test/cpu")
        probe = holds(f"torch.candidate == int(__import__('triton').__version__) == {number}")
        run = matrix.run(grid(published(probe), torch={"version": "1.12.0", "channel": "test"}))
        assert run.by("torch") == {"1.12.0+cpu": "pass"}, told(run)


def test_a_columns_dependencies_come_from_the_channels_folder_and_from_copied_pages(matrix, index):
    index.publish(Torch(variant="cpu", requires=("triton", "nvidia-lib")), Extension())
    index.publish(pure("triton", "1.0"), at="whl")
    index.publish(Wheel("nvidia-lib", "1.0", {"origin.py": "name = 'default'"}))
    index.publish(Wheel("nvidia-lib", "1.0", {"origin.py": "name = 'nvidia'"}), at="nvidia")
    index.copy_page("nvidia-lib", to="whl/cpu", source="nvidia")
    probe = holds("__import__('triton') and __import__('origin').name == 'nvidia'")
    assert passes(matrix.run(grid(published(probe), torch="1.12.0+cpu")))


@pytest.fixture
def default_builds(index):
    """The newest default build has no code for a V100, and the one before it has."""
    index.publish(cuda_torch("1.13.0", "13.0", "sm_80"), cuda_torch("1.12.0", "12.6", "sm_70"))


@pytest.mark.parametrize("status", [403, 404])
def test_a_blocked_index_is_not_an_empty_one(find, index, default_builds, status):
    index.publish(Torch("1.13.0", "cu126", code=kernels("sm_70")))
    index.fail("/whl/*", status)
    answer = find("torch", "--gpu", "v100").json
    assert (answer["install"], answer["complete"]) == (["torch==1.12.0"], False)
    assert index.torch in answer["warnings"][0] and "newest" not in answer["summary"]
    assert find("torch>=1.13", "--gpu", "v100").status == 3


def test_a_variant_that_no_table_has_is_found_on_the_index(find, index, default_builds):
    index.publish(*(Torch("1.13.0", name, code=kernels("sm_70")) for name in ("cu126", "cu127", "cu199")))
    answer = find("torch", "--gpu", "v100").json
    # No CUDA from 13 on compiles for that GPU.
    assert (answer["install"], answer["complete"]) == (["torch==1.13.0+cu127"], True)


def test_a_wheel_with_a_namesake_on_the_default_index_is_installed_by_its_url(find, index, default_builds):
    variant = Torch("1.13.0", "cu126", code=kernels("sm_70"))
    own = Extension(against=variant, code=kernels("sm_70")).wheel()
    index.publish(
        variant, Extension(against=variant, code=kernels("sm_80"), tag=f"py3-none-manylinux1_{CPU}")
    )
    index.publish(own, at="whl/cu126")
    answer = find("ext", "--gpu", "v100").json
    by_url = f"ext @ {index.torch}/cu126/{own.filename}#sha256={own.sha256}"
    assert answer["install"] == ["torch==1.13.0+cu126", by_url] and by_url in shlex.split(answer["command"])


@pytest.fixture
def nightlies(index):
    """ext has a release for an older torch, and a nightly that pins the nightly torch."""
    nightly = Extension("ext", "2.0.dev20220722+cpu", NIGHT, (f"torch=={NIGHT.version}",))
    index.publish(Torch(), Extension(requires=("torch==1.12.0",)), NIGHT, nightly)
    return nightly.row


def test_find_gives_a_nightly_torch_nightly_extensions(find, index, nightlies):
    index.publish(pure("app", requires=("ext", "helper")), pure("helper"), pure("helper", "2.0rc1"))
    torch = f"torch=={NIGHT.name}"
    assert find("ext", torch).json["install"] == [torch, nightlies]
    assert find("app", torch).json["install"][:3] == [torch, "app==1.0", nightlies]


def test_doctor_keeps_a_nightly_torch(matrix, index, nightlies, tmp_path):
    wheels = [NIGHT.wheel().save(tmp_path), Extension().wheel().save(tmp_path)]
    python = make_venv(tmp_path / "venv", *wheels, env=matrix.env)
    (finding,) = matrix("doctor", python, "--json").json["findings"]
    assert finding["install"] == [nightlies]


def test_find_obeys_pre_in_a_file(find, matrix, index):
    index.publish(Torch(), Extension(), Extension(version="2.0rc1", requires=("helper",)))
    index.publish(pure("helper"), pure("helper", "2.0rc1"))
    write_files(matrix.folder, {"plain.txt": "ext\n", "pre.txt": "--pre\next\n"})
    assert find("-r", "plain.txt").json["install"] == ["torch==1.12.0", "ext==1.0"]
    assert find("-r", "pre.txt").json["install"] == ["torch==1.12.0", "ext==2.0rc1", "helper==2.0rc1"]
