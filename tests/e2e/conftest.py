import contextlib
import os
import shutil
from pathlib import Path

import pytest
from support.faults import Mounts
from support.git import GitServer, Repository
from support.index import Index
from support.loopback import closed_port
from support.product import BINARY, INTERPRETER, Matrix
from support.wheels import repacked


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the slow tests")


def pytest_sessionstart():
    if not BINARY.exists():
        raise pytest.UsageError(f"{BINARY} is not built; run the tests with ./dev test")


def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("slow") and not config.getoption("--full"):
            item.add_marker(pytest.mark.skip(reason="SLOW, NOT RUN: add --full"))


@pytest.fixture
def nowhere():
    """A loopback URL that refuses connections."""
    with closed_port() as url:
        yield url


@pytest.fixture
def index():
    """An index with nothing but setuptools and wheel on it."""
    with contextlib.closing(Index()) as served:
        served.publish(*map(repacked, ["setuptools", "wheel", "packaging"]))
        # Builds against an old torch ask for an old setuptools; the stand-in works with any.
        served.publish(repacked("setuptools", "69.0"))
        yield served


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository")


@pytest.fixture
def git_server(tmp_path):
    with GitServer(tmp_path / "served") as server:
        yield server


@pytest.fixture
def matrix(tmp_path, index, nowhere):
    """The binary with an empty home and cache. Both indexes are `index`, and HTTPS leads nowhere."""
    (tmp_path / "home").mkdir()
    # Only these folders, so that a conda elsewhere on PATH is not found.
    programs = [INTERPRETER, *(Path(shutil.which(name)) for name in ("g++", "git", "cmake", "sh"))]
    env = {
        **{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")},
        "PATH": os.pathsep.join(dict.fromkeys(str(program.parent) for program in programs)),
        "HOME": str(tmp_path / "home"),
        "LANG": "C.UTF-8",
        "MATRIX_CACHE": str(tmp_path / "cache"),
        "MATRIX_TORCH_INDEX": index.torch,
        "UV_DEFAULT_INDEX": index.default,
        "UV_PYTHON_DOWNLOADS": "never",
        "https_proxy": nowhere,
        "no_proxy": "127.0.0.1",
    }
    return Matrix(tmp_path / "work", env, timeout=180)


@pytest.fixture
def mounts(matrix):
    """Puts `matrix` into a mount namespace of its own."""
    with contextlib.closing(Mounts()) as private:
        matrix.prefix = [*private.enter, "env", "-C", matrix.folder]
        yield private


@pytest.fixture
def real(tmp_path, nowhere):
    """The binary with the user's own default index and cache. PyTorch's index is unreachable."""
    env = {**os.environ, "MATRIX_TORCH_INDEX": f"{nowhere}/whl", "UV_PYTHON_DOWNLOADS": "never"}
    return Matrix(tmp_path / "real", env, timeout=3600)
