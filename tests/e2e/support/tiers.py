"""The pytest plugin that chooses which tier runs, and gives it caches of its own. See docs/testing.md."""

import fcntl
import os
import tempfile
from pathlib import Path

import pytest

from support.groups import DISK_LIMIT_GB, GROUPS
from support.passes import note_of
from support.scratch import DiskMeter, Scratch, remove

QUICK_LIST = "tests/quick.txt"
PASSED_EARLIER = "passed earlier"
# How workers learn where the scratch folder is.
SCRATCH_VARIABLE = "MATRIX_TEST_SCRATCH"
NOTE = pytest.StashKey()
PASSING = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="every test that is not slow")
    parser.addoption("--group", choices=GROUPS, help="one group of slow tests, as ./dev test --slow runs it")
    parser.addoption("--disk-limit", type=float, default=DISK_LIMIT_GB, help="the GB that a group may use")
    parser.addoption(
        "--save-evidence", action="store_true", help="write the tables' evidence to tests/unit/evidence"
    )


def is_worker(config):
    return hasattr(config, "workerinput")


def names_tests(config):
    return config.args_source == config.ArgsSource.ARGS or bool(
        config.option.keyword or config.option.markexpr
    )


def group_folder(config):
    return config.rootpath / "build/slow" / config.option.group


class GroupRun:
    """Holds one group to its limit of disk, and keeps a second run of the group out meanwhile."""

    def __init__(self, config, scratch):
        self.config = config
        folder = group_folder(config)
        folder.mkdir(parents=True, exist_ok=True)
        self.lock = (folder / "scratch").open("a+")
        config.add_cleanup(self.lock.close)
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise pytest.UsageError(f"the group {config.option.group} is running already") from None
        # A run that was killed could not remove its scratch folder, which the locked file still names.
        self.lock.seek(0)
        if left := self.lock.read():
            remove(Path(left))
        self.lock.truncate(0)
        print(scratch.folder, end="", file=self.lock, flush=True)
        self.meter = DiskMeter(scratch.folder)
        self.summary = ""

    def pytest_sessionfinish(self, session):
        peak, limit = self.meter.stop() / 1e9, self.config.option.disk_limit
        self.summary = f"peak disk use {peak:.1f} GB of {limit:g} GB"
        if peak > limit:
            self.summary += ": TOO MUCH"
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
            # Otherwise a second start would run nothing, and succeed.
            remove(group_folder(self.config) / "passed")

    def pytest_terminal_summary(self, terminalreporter):
        terminalreporter.write_line(f"{self.config.option.group}: {self.summary}")
        (group_folder(self.config) / "disk").write_text(self.summary)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    config.addinivalue_line("markers", "slow(group, reads=[]): runs with ./dev test --slow, in this group")
    config.addinivalue_line("markers", "real: uses the user's default index, and so the network")
    if is_worker(config):
        return
    scratch = Scratch.create()
    config.add_cleanup(lambda: remove(scratch.folder))
    os.environ.update(scratch.variables(), **{SCRATCH_VARIABLE: str(scratch.folder)})
    if config.option.group and not config.option.collectonly:
        # Temporary files count towards the group's disk use too.
        os.environ["TMPDIR"] = tempfile.tempdir = str(scratch.tmp)
        config.pluginmanager.register(GroupRun(config, scratch))


def group_of(item):
    """The name of a slow test's group, or None for any other test."""
    # One case of a test may be in another group than the rest.
    own = [mark for mark in item.callspec.marks if mark.name == "slow"] if hasattr(item, "callspec") else []
    mark = own[0] if own else item.get_closest_marker("slow")
    if mark and (len(mark.args) != 1 or mark.args[0] not in GROUPS):
        raise pytest.UsageError(f"{item.nodeid}: slow(...) must name one of the groups {', '.join(GROUPS)}")
    return mark and mark.args[0]


def needs_network(item):
    return bool(item.get_closest_marker("real")) or "real" in item.fixturenames


def runs_in(group, item):
    """Whether a group runs the test. `asan` repeats all that need neither the network nor much time."""
    return group_of(item) == group or (group == "asan" and not group_of(item) and not needs_network(item))


def quick_tests(config, items):
    """The tests that QUICK_LIST names. A line without parameters stands for all that are not slow."""
    lines = (config.rootpath / QUICK_LIST).read_text().splitlines()
    quick = set()
    for name in (line for line in lines if line and not line.startswith("#")):
        named = [item for item in items if f"tests/{name}" in (item.nodeid, item.nodeid.partition("[")[0])]
        named = [item for item in named if not group_of(item)]
        if not named or any(map(needs_network, named)):
            raise pytest.UsageError(f"{QUICK_LIST}: {name} is gone, is slow or needs the network")
        quick.update(named)
    return quick


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    slow = {item for item in items if group_of(item)}
    # The list can be checked only against the whole suite.
    quick = None if names_tests(config) else quick_tests(config, items)
    yield  # -k and -m choose here.

    if group := config.option.group:
        chosen = [item for item in items if runs_in(group, item)]
        for item in chosen:
            item.stash[NOTE] = note_of(item, group_folder(config) / "passed")
            if item.stash[NOTE].exists() and not config.option.save_evidence:
                item.add_marker(pytest.mark.skip(reason=PASSED_EARLIER))
    elif names_tests(config):
        chosen = list(items)
        # Slow tests run where they are all that was named, and not as part of a file of quicker ones.
        for item in () if slow.issuperset(items) else slow.intersection(items):
            item.add_marker(pytest.mark.skip(reason=f"SLOW, NOT RUN: ./dev test --slow {group_of(item)}"))
    else:
        chosen = [item for item in items if (item not in slow if config.option.all else item in quick)]
    config.hook.pytest_deselected(items=list(set(items).difference(chosen)))
    items[:] = chosen


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Notes a pass as soon as the test's set-up, call and teardown have all passed."""
    report = yield
    item.stash[PASSING] = item.stash.get(PASSING, True) and report.passed
    if report.when == "teardown" and item.stash[PASSING] and NOTE in item.stash:
        item.stash[NOTE].parent.mkdir(parents=True, exist_ok=True)
        item.stash[NOTE].write_text(f"{item.nodeid}\n")
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report):
    if report.skipped and report.longrepr[2].endswith(PASSED_EARLIER):
        return PASSED_EARLIER, "-", PASSED_EARLIER.upper()
    return None


def pytest_terminal_summary(config, terminalreporter):
    if not config.option.group and not names_tests(config):
        others = "--slow" if config.option.all else "--all and --slow"
        terminalreporter.write_line(f"NOT RUN: the further tests of ./dev test {others}")


@pytest.fixture(autouse=True)
def empty_caches_afterwards(request):
    """Also removes the test's own folder, whose environments would keep the caches' files on the disk."""
    group = request.config.option.group
    if not (group and GROUPS[group].cache_per_test):
        yield
        return
    own = request.getfixturevalue("tmp_path")
    yield
    remove(own)
    remove(Scratch(Path(os.environ[SCRATCH_VARIABLE])).caches)
