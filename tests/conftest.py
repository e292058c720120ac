import contextlib
import os
import tempfile
from pathlib import Path

import pytest
from support.browser import Browser, Tab
from support.faults import Mounts
from support.git import GitServer, Repository
from support.index import index_with_build_tools
from support.loopback import closed_port
from support.product import BINARY, Matrix, isolated
from support.standin import Extension, Torch

pytest_plugins = ["support.tiers", "support.searches"]


def pytest_sessionstart():
    if not BINARY.exists():
        raise pytest.UsageError(f"{BINARY} is not built; run the tests with ./dev test")


def pytest_collection_modifyitems(items):
    # Real torch is downloaded and real projects are compiled. Started last, they would keep one worker busy
    # long after the others.
    items.sort(key=lambda item: (item.path.name != "test_real_projects.py", "real" not in item.fixturenames))


@pytest.fixture(scope="session", autouse=True)
def sanitizer_reports(pytestconfig):
    """The folder in which sanitizers leave their reports in the group `asan`; None in any other run."""
    if pytestconfig.option.group != "asan":
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        # Some tests become another user.
        os.chmod(folder, 0o777)
        os.environ["ASAN_OPTIONS"] = f"log_path={folder}/asan"
        os.environ["UBSAN_OPTIONS"] = f"log_path={folder}/ubsan:print_stacktrace=1:exitcode=99"
        yield Path(folder)


@pytest.fixture(autouse=True)
def no_sanitizer_report(sanitizer_reports):
    """A test that expects the binary to fail would not itself notice that a sanitizer ended it."""
    yield
    text = ""
    for report in list(sanitizer_reports.iterdir()) if sanitizer_reports else ():
        text += report.read_text(errors="replace")
        report.unlink()
    if text:
        pytest.fail(text, pytrace=False)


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
def real(tmp_path, nowhere):
    """The binary with the user's default index and this run's own cache. PyTorch's index is unreachable."""
    env = {**os.environ, "MATRIX_TORCH_INDEX": f"{nowhere}/whl", "UV_PYTHON_DOWNLOADS": "never"}
    # Packages that a test makes up are not to be asked for there.
    env["MATRIX_NO_SEARCH"] = "1"
    return Matrix(tmp_path / "real", env, timeout=3600)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with contextlib.closing(Browser(tmp_path_factory.mktemp("chromium"))) as started:
        yield started


@pytest.fixture
def visit(browser):
    """Opens a file or an address. The console must stay empty, and nothing else may be fetched."""
    tabs = []

    def open_tab(page, **settings):
        url = page.as_uri() if isinstance(page, Path) else page
        tabs.append((Tab(browser, url, **settings), url.partition("#")[0]))
        return tabs[-1][0]

    yield open_tab
    for tab, url in tabs:
        assert (tab.errors(), tab.requested()) == ([], [url])
        tab.close()
