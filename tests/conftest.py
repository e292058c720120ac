import contextlib
import os
import shutil

import pytest
from support.faults import Mounts
from support.git import GitServer, Repository
from support.index import index_with_build_tools
from support.loopback import closed_port
from support.product import BINARY, Matrix, isolated
from support.standin import Extension, Torch


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the slow tests")


def pytest_sessionstart():
    if not BINARY.exists():
        raise pytest.UsageError(f"{BINARY} is not built; run the tests with ./dev test")


def pytest_collection_modifyitems(config, items):
    # These compile for longest. Started last, they would keep one worker busy long after the others.
    items.sort(key=lambda item: item.path.name != "test_real_projects.py")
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
    with contextlib.closing(index_with_build_tools()) as served:
        yield served


@pytest.fixture
def stocked(index):
    """Puts torch 1.12.0 and ext 1.0 on the default index."""
    index.publish(Torch(), Extension())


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
    return isolated(tmp_path, index, nowhere)


@pytest.fixture
def mounts(matrix):
    """Puts `matrix` into a mount namespace of its own."""
    with contextlib.closing(Mounts()) as private:
        matrix.prefix = [*private.enter, "env", "-C", matrix.folder]
        yield private


@pytest.fixture
def real(request, tmp_path, nowhere):
    """The binary with the user's own default index and cache. PyTorch's index is unreachable."""
    env = {**os.environ, "MATRIX_TORCH_INDEX": f"{nowhere}/whl", "UV_PYTHON_DOWNLOADS": "never"}
    # Packages that a test makes up are not to be asked for there.
    env["MATRIX_NO_SEARCH"] = "1"
    # As in `isolated`, so that no fix depends on how busy the machine is.
    env["MATRIX_NETWORK_TIMEOUT"] = "60"
    real = Matrix(tmp_path / "real", env, timeout=3600)
    # The slow tests' torches come to more than many disks hold.
    slow = request.node.get_closest_marker("slow")
    if slow and shutil.disk_usage(tmp_path).free < slow.kwargs.get("free_gb", 45) * 1e9:
        assert real("cache", "--prune", "15GB").status == 0
    return real
