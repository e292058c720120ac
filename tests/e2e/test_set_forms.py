"""`matrix check -r` on projects, other tools' locks, conda's lists and pasted listings."""

import json
import shutil

import pytest
from support.causes import causes, library
from support.channel import SUBDIR, Channel, CondaPackage, python_package
from support.gpus import cuda_torch
from support.product import PYTHON
from support.standin import Extension, Torch
from support.wheels import pure, source_package, write_files

OLD = Extension("old", against=Torch("1.11.0"))
SOUND = {"torch==1.12.0": "links", "ext==1.0": "links"}
BROKEN = {**SOUND, "old==1.0": "torch-version"}
APP = {"app==1.0": "links"}
PROJECT = "[project]\nname = 'mine'\nversion = '1'\n"
PIP_LIST = "Package Version\n------- -------\next     1.0\nold     1.0\npip     1.0\ntorch   1.12.0\n"
needs_conda = pytest.mark.skipif(not shutil.which("micromamba"), reason="NOT RUN: it needs micromamba")


@pytest.fixture
def check(matrix, index):
    index.publish(
        Torch(), Torch("1.11.0"), Extension(), OLD, pure("app", requires=("ext", "torch")), pure("pip")
    )

    def one(content, *args, name="set.txt"):
        write_files(matrix.folder, {name: content})
        env = {"MATRIX_NO_SEARCH": 1, "MATRIX_CONDA": shutil.which("micromamba") or "none"}
        return matrix("check", "-r", name, "--json", *args, env=env)

    return one


def test_a_project_with_its_extras_and_groups(check):
    text = f"""{PROJECT}dependencies = ['app']
        optional-dependencies = {{ legacy = ['old'], all = ['mine[legacy]'], early = ['torch<1.12'] }}
        [dependency-groups]
        more = [{{ include-group = 'base' }}]
        base = ['old']
        [tool.uv]
        conflicts = [[{{ extra = 'all' }}, {{ extra = 'early' }}]]"""
    assert causes(check(text, name="pyproject.toml")) == SOUND | APP
    for extra in ("all", "more"):
        assert causes(check(text, "--extra", extra, name="PyProject.TOML")) == BROKEN | APP
    outcome = check(text, "--extra", "all", "--extra", "early")
    assert outcome.status == 2 and "all and early conflict" in outcome.stderr
    outcome = check(text, "--extra", "other")
    assert outcome.status == 2 and "'other'" in outcome.stderr and "legacy" in outcome.stderr


def test_a_package_comes_only_from_the_index_that_its_source_names(check, index, matrix):
    index.publish(Torch("1.11.0", "cpu"), Extension(version="2.0"), at="simple-own")
    matrix.env |= {"UV_INDEX_OWN_USERNAME": "me", "UV_INDEX_OWN_PASSWORD": "hunter2hunter2"}
    outcome = check(f"""{PROJECT}dependencies = ['torch', 'ext']
        [tool.uv.sources]
        torch = [{{ index = 'own', marker = "sys_platform == 'linux'" }}]
        [[tool.uv.index]]
        name = 'own'
        url = '{index.pages.url}/simple-own'
        explicit = true""")
    assert causes(outcome) == {"torch==1.11.0+cpu": "links", "ext==1.0": "torch-version"}
    assert "hunter2" not in outcome.stdout + outcome.stderr


def test_a_listing_as_people_paste_it(check, matrix):
    fenced = f"My packages:\n\n```console\n(env) me@box:~/app$ pip list\n{PIP_LIST}```\nThanks!\n"
    for text in (PIP_LIST, fenced, fenced.replace("\n", "\r\n").encode("utf-16")):
        assert causes(check(text)) == BROKEN
    assert causes(matrix("check", "-r", "-", "--json", stdin=PIP_LIST, env={"MATRIX_NO_SEARCH": 1})) == BROKEN


@pytest.mark.parametrize(
    "text",
    [
        "[pip3] ext==1.0\n[pip3] old==1.0\n[pip3] torch==1.12.0\n[conda] Could not collect\n",
        "Name: ext\nVersion: 1.0\n---\nName: old\nVersion: 1.0\n---\nName: torch\nVersion: 1.12.0\n",
        "ext  1.0  A new one\nold  (!) 1.0  One of long ago\ntorch  1.12.0  Tensors and much more\n",
    ],
    ids=["end of collect_env", "pip show", "poetry show"],
)
def test_other_listings_that_reports_carry(check, text):
    assert causes(check(text)) == BROKEN


@pytest.mark.parametrize(("numpy", "verdict"), [("1.26", "links"), ("2.0", "numpy-abi")])
def test_an_old_torch_fails_beside_numpy_2_as_it_does_for_doctor(check, index, matrix, numpy, verdict):
    index.publish(pure("numpy", "1.26"), pure("numpy", "2.0"))
    assert causes(check(f"torch==1.12.0\nnumpy=={numpy}\n")) == {"torch==1.12.0": verdict}
    changes = matrix("find", "--from", "set.txt", "--json").json["changes"]
    assert ["needs numpy<2" in one["why"] for one in changes] == [True] * (numpy == "2.0")


def test_a_listing_gets_no_package_that_it_does_not_have(check, index):
    index.publish(pure("needy", requires=("old",)))
    assert causes(check("Package Version\next 1.0\nneedy 1.0\ntorch 1.12.0\n")) == SOUND


def test_collect_env_gives_the_machine(check, index):
    index.publish(cuda_torch("1.12.1", "12.4", "sm_80"))
    text = f"""PyTorch version: 1.12.1+cu124
        CUDA used to build PyTorch: 12.4
        Libc version: glibc-2.39
        Python version: {PYTHON}.3 (64-bit runtime)
        GPU models and configuration:
        GPU 0: NVIDIA GeForce RTX 5090
        Nvidia driver version: 580.82.07
        [pip3] torch==1.12.1
        [conda] Could not collect"""
    outcome = check(text)
    assert causes(outcome) == {"torch==1.12.1": "gpu-arch"}
    machine = outcome.json["run"]["machine"]
    assert (machine["glibc"], machine["driver"]) == ("2.39", "580.82.07")
    assert check(text, "--gpu", "a100").status == 0
    outcome = check(text.replace("PyTorch: 12.4", "PyTorch: 11.8"))
    assert outcome.status == 3 and "CUDA 11.8" in outcome.stderr


@pytest.mark.parametrize(
    "text",
    [
        "app==1.0\next==1.0\ntorch @ file:///home/conda/feedstock_root/pytorch_1/work\n",
        "app==1.0\n# Editable install with no version control (torch==1.12.0a0)\n-e /src/fork\n",
        "app==1.0\ntorch @ git+http://127.0.0.1:9/fork\n",
        "Package Version Editable project location\napp 1.0\ntorch 1.12.0 /src/fork\n",
        "Package Version\napp 1.0\ntorch 1.12.0.post2\n",
        "Package Version\npip 1.0\ntorch 1.13.0\n",
    ],
)
def test_no_other_torch_is_judged_in_place_of_one_that_cannot_be_read(check, index, text):
    index.publish(Torch("1.13.0", requires=("nvidia-cublas-cu12",)))
    outcome = check(text)
    assert (outcome.status, outcome.stdout) == (3, "") and "torch" in outcome.stderr


def test_a_package_that_goes_unjudged_gets_no_stand_in_and_no_status_0(check, index):
    outcome = check("torch==1.12.0\napp\next @ file:///croot/ext_1/work\n")
    assert (outcome.status, causes(outcome)) == (3, {"torch==1.12.0": "links", "ext": "unknown"} | APP)
    kernel = {
        "fast-1.0/setup.py": "import torch.utils.cpp_extension\nCUDAExtension('a.cu')",
        "fast-1.0/a.cu": "#include <torch/extension.h>",
    }
    index.publish_source("fast", "1.0", source_package(kernel))
    index.publish_source("plain", "1.0", source_package({"plain-1.0/setup.py": "import setuptools"}))
    outcome = check("torch==1.12.0\nfast==1.0\nplain\n")
    assert (outcome.status, causes(outcome)) == (3, {"torch==1.12.0": "links", "fast==1.0": "unknown"})
    assert check("torch==1.12.0\nplain\n").status == 0


def test_a_project_without_compiled_code_stands_for_its_requirements(check, matrix):
    write_files(matrix.folder, {"pyproject.toml": f"{PROJECT}dependencies = ['app', 'old']"})
    assert causes(check("-e .\n")) == BROKEN | APP
    write_files(matrix.folder, {"csrc/ops.cpp": ""})
    assert causes(check("torch\n-e .\n")) == {"torch==1.12.0": "links", "mine": "unknown"}


def test_a_wheel_of_another_hash_is_not_the_locked_one(check, index):
    entries = {"torch": {"version": "==1.12.0"}, "ext": {"version": "==1.0", "hashes": ["sha256:00"]}}
    lock = {"_meta": {"sources": [{"name": "pypi", "url": index.default}]}, "default": entries}
    assert causes(check(json.dumps(lock, indent=4))) == {**SOUND, "ext==1.0": "unavailable"}


@pytest.mark.parametrize(
    "content", ["Dear all,\nit does not work, alas.\n", "a: 1\nb: [2]\n", b"\x89PNG\0\0"]
)
def test_a_file_of_no_known_form_gets_the_list_of_forms(check, content):
    outcome = check(content)
    assert outcome.status == 2 and "set.txt" in outcome.stderr and "pixi.lock" in outcome.stderr


@pytest.fixture
def channel():
    """conda's torch has the new string ABI, unlike pip's `ext`. `vision` needs a library of conda's."""
    torch, codec = Torch(cxx11_abi=True), library("libcodec.so", "")
    vision = Extension(
        "vision", against=torch, needs={"libcodec.so": codec}, flags=("-Wl,-rpath,$ORIGIN/../../..",)
    )
    with Channel(
        python_package(),
        CondaPackage.of("pytorch", torch),
        CondaPackage.of("vision", vision, ("pytorch", "codec")),
        CondaPackage("codec", "1.0", {"lib/libcodec.so": codec}),
        CondaPackage.of("other", pure("other"), suffix=".conda"),
        CondaPackage.of("pip", pure("pip")),
    ) as served:
        yield served


MIXED = {"torch==1.12.0": "links", "vision==1.0": "links", "ext==1.0": "cxx11-abi"}


def test_condas_packages_and_pips_are_judged_together_without_conda(check, channel, index, matrix):
    wheel = Extension().wheel().save(matrix.folder)
    urls = [f"{channel.url_of(one)}#{channel.sha256(one)}" for one in channel.packages]
    explicit = "\n".join(["@EXPLICIT", *urls, f"# pip ext @ {wheel.as_uri()}"])
    assert causes(check(explicit)) == MIXED
    lock = f"version: 6\nenvironments:\n  default:\n    packages:\n      {SUBDIR}:\n"
    entries = [f"- conda: {channel.url_of(one)}\n" for one in channel.packages] + [
        f"- pypi: ./{wheel.name}\n"
    ]
    lock += (
        "".join(f"      {entry}" for entry in entries) + "packages:\n" + "".join(entries) + "  name: ext\n"
    )
    assert causes(check(lock, name="pixi.lock")) == MIXED

    outcome = check(explicit.replace(channel.sha256(channel.packages[1]), "0" * 64))
    assert (outcome.status, set(outcome.by("extension").values())) == (3, {"error"})
    outcome = check(explicit.replace("vision-1.0", "vision-2.0"))
    assert causes(outcome)["vision==2.0"] == "unavailable"


@needs_conda
def test_pip_keeps_condas_torch_unless_a_wheel_needs_another(check, channel, index):
    index.publish(Extension("early", against=Torch("1.11.0"), requires=("torch==1.11.0",)))
    text = f"channels: [{channel.address}]\ndependencies:\n  - vision\n  - pip:\n    - "
    assert causes(check(text + "app", name="environment.yml")) == MIXED | APP
    assert causes(check(text + "early", name="environment.yml")) == {
        "torch==1.11.0": "links",
        "early==1.0": "links",
        "vision==1.0": "cxx11-abi",
    }


@needs_conda
def test_beside_condas_torch_the_fix_is_condas_own_build(channel, index, matrix):
    index.publish(Extension("vision"))
    text = f"channels: [{channel.address}]\ndependencies:\n  - pytorch\n  - pip:\n    - vision\n"
    write_files(matrix.folder, {"environment.yml": text})
    env = {"MATRIX_CONDA": shutil.which("micromamba")}
    cause = matrix("check", "-r", "environment.yml", "--json", env=env).cell("vision==1.0")["cause"]
    assert cause["install"][0] == "vision=1.0" and "micromamba install" in cause["command"]


@pytest.mark.parametrize("line", ["old 1.0", "old app"])
def test_a_mistyped_first_requirement_is_not_taken_for_a_title(check, line):
    outcome = check(f"{line}\ntorch\napp\n", name="requirements.txt")
    assert outcome.status == 2 and "requirements.txt:1" in outcome.stderr
