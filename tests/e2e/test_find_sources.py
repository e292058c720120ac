"""`matrix find` on packages that have no wheel. It reads them, and only `--verify` runs them."""

import pytest
from support.gpus import cuda_torch
from support.product import make_venv
from support.searches import MIDDLE, NEW, paste
from support.standin import Extension
from support.wheels import pure, source_archive


@pytest.fixture
def ran(tmp_path):
    """The file that a setup.py of `publish` leaves behind."""
    return tmp_path / "ran"


@pytest.fixture
def publish(index, ran):
    def one(name, version, requires=(), listed=True, files=None):
        script = f"open({str(ran)!r}, 'w')\nimport setuptools\n"
        script += f"setuptools.setup(name={name!r}, version={version!r}, py_modules=[{name!r}], "
        script += f"install_requires={list(requires)!r})\n"
        own = {"setup.py": script, f"{name}.py": "", **(files or {})}
        if listed:
            own |= {f"{name}.egg-info/SOURCES.txt": "", f"{name}.egg-info/requires.txt": "\n".join(requires)}
        index.publish_source(name, version, source_archive(name, version, own))

    return one


def test_a_pure_source_package_is_a_release_like_any_other(
    find, matrix, index, releases, publish, ran, tmp_path
):
    index.publish(pure("app", "1.0"), pure("app", "2.0", ("helper==2.*",)), pure("helper", "0.1.dev1"))
    publish("helper", "2.0", ["ext"])
    publish("helper", "3.0")
    outcome = find("app")
    assert (outcome.status, outcome.json["install"]) == (
        0,
        ["torch==1.12.0", "app==2.0", "ext==2.0", "helper==2.0"],
    )
    assert "compiler" not in outcome.stdout
    assert find("helper").json["install"] == ["torch==1.13.0", "helper==3.0"] and not ran.exists()
    paste(matrix, outcome.json["command"], make_venv(tmp_path / "venv", env=matrix.env))


def test_a_build_backend_of_the_packages_own_is_not_run(find, index, ran):
    files = {
        "pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'own'\nbackend-path = ['.']\n",
        "own.py": f"open({str(ran)!r}, 'w')",
    }
    index.publish(NEW)
    index.publish_source("app", "1.0", source_archive("app", "1.0", files))
    assert find("app").status == 3 and not ran.exists()


def test_requirements_that_only_running_shows_are_left_to_verify(find, index, publish, ran):
    index.publish(NEW, pure("helper"))
    publish("app", "1.0", ["helper"], listed=False, files={"app.py": "import helper"})
    outcome = find("app")
    assert (outcome.status, outcome.json["install"]) == (3, ["torch==1.13.0", "app==1.0"])
    assert "cannot be read without running" in outcome.json["warnings"][0] and not ran.exists()
    outcome = find("app", "--verify")
    assert (outcome.status, outcome.json["verified"]) == (0, True)
    assert any("import app" in line for line in outcome.json["ran"])


def test_a_native_source_package_is_told_what_it_takes(find, index, publish):
    index.publish(cuda_torch("1.12.0", "11.6", "sm_80"), pure("psutil"))
    script = "from torch.utils.cpp_extension import CUDAExtension\nsetup(setup_requires=['psutil'])"
    publish("ext", "1.0", ["torch"], files={"setup.py": script, "kernel.cu": ""})
    outcome = find("ext")
    tools, build = outcome.json["command"].split(" && ")
    assert outcome.status == 3 and "C++14 compiler" in outcome.json["summary"]
    assert "CUDA 11.6's nvcc" in outcome.json["summary"]
    assert "torch==1.12.0" in tools and "psutil" in tools and "--no-build-isolation ext==1.0" in build


def test_verify_builds_a_native_source_package(find, matrix, index, tmp_path):
    index.publish(MIDDLE, pure("ninja"))
    files = {**Extension().tree(), "ext.egg-info/SOURCES.txt": ""}
    index.publish_source("ext", "1.0", source_archive("ext", "1.0", files))
    outcome = find("ext", "--verify")
    assert (outcome.status, outcome.json["verified"]) == (0, True)


def test_no_binary_takes_the_source(find, matrix, index, publish, tmp_path):
    index.publish(NEW, pure("app", "2.0"))
    publish("app", "1.0")
    answer = find("app", env={"PIP_NO_BINARY": "app"}).json
    assert answer["install"] == ["torch==1.13.0", "app==1.0"] and "--no-binary app" in answer["command"]
    publish("app", "3.0")
    for variable, value in ("PIP_ONLY_BINARY", ":all:"), ("PIP_PREFER_BINARY", "1"):
        assert find("app", env={variable: value}).json["install"] == ["torch==1.13.0", "app==2.0"]


def test_an_old_source_package_does_not_come_before_the_newest_last_resort(find, index, releases, publish):
    for version in ("0.1", "0.2", "0.3"):
        publish("ext", version)
    index.publish(pure("ext", "3.0"))
    outcome = find("ext", "torch>=1.13")
    assert outcome.json["install"] == ["torch==1.13.0", "ext==3.0"]
    assert "ext 0.3" in outcome.stderr and "ext 0.2" not in outcome.stderr


def test_a_release_without_a_wheel_hides_no_older_one_that_has_binaries(find, index, releases, publish):
    publish("ext", "1.5")
    assert find("ext", "torch==1.11.0").json["install"] == ["torch==1.11.0", "ext==1.0"]
