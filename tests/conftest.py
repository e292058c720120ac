import contextlib
import fcntl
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


def fills_disk(item):
    return item.get_closest_marker("fills_disk") is not None


def pytest_collection_modifyitems(config, items):
    # Real projects compile for longest. Started last, they would keep one worker busy long after the others.
    # A test that empties the cache goes before them, while there is little to lose.
    items.sort(key=lambda item: (not fills_disk(item), item.path.name != "test_real_projects.py"))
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
def turn_at_the_disk(request, tmp_path_factory):
    """Workers share the user's cache, except while a test that fills the disk has it."""
    shared = tmp_path_factory.getbasetemp().parent
    with open(shared / "disk.lock", "w") as disk:
        # Without a queue, overlapping sharers could keep the one that needs it all waiting to the end.
        with open(shared / "queue.lock", "w") as queue:
            fcntl.flock(queue, fcntl.LOCK_EX)
            fcntl.flock(disk, fcntl.LOCK_EX if fills_disk(request.node) else fcntl.LOCK_SH)
        yield


@pytest.fixture
def real(request, tmp_path, nowhere, turn_at_the_disk):
    """The binary with the user's own default index and cache. PyTorch's index is unreachable."""
    env = {**os.environ, "MATRIX_TORCH_INDEX": f"{nowhere}/whl", "UV_PYTHON_DOWNLOADS": "never"}
    # Packages that a test makes up are not to be asked for there.
    env["MATRIX_NO_SEARCH"] = "1"
    # As in `isolated`, so that no fix depends on how busy the machine is.
    env["MATRIX_NETWORK_TIMEOUT"] = "60"
    real = Matrix(tmp_path / "real", env, timeout=3600)
    # The slow tests' torches come to more than many disks hold.
    needed, kept = (70e9, "1GB") if fills_disk(request.node) else (45e9, "15GB")
    if request.node.get_closest_marker("slow") and shutil.disk_usage(tmp_path).free < needed:
        assert real("cache", "--prune", kept).status == 0
    return real
