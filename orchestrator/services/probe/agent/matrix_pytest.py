"""matrix_pytest.py OUTCOMES MODULES ARGUMENT...: runs pytest, and writes each test's outcome as it comes.

MODULES are those that cannot be installed. They import, and a test that calls into one is skipped.
"""

from __future__ import annotations

import collections
import importlib.machinery
import json
import os
import re
import sys
import sysconfig
import types
from typing import Any, Iterable

TESTS_FAILED, USAGE_ERROR, NO_TESTS = 1, 4, 5
GPU_WORDS = re.compile(r"(?i)cuda|gpu|nvidia|rocm|nccl|(?<![a-z])(?:hip|xpu|accelerator)(?![a-z])")


class Absent(types.ModuleType):
    """A module that is not there, and anything that is taken from it."""

    def __getattr__(self, name: str) -> Absent:
        if name.startswith("_"):
            raise AttributeError(name)
        return Absent(f"{self.__name__}.{name}")

    def __call__(self, *_: Any, **__: Any) -> None:
        import pytest

        pytest.skip(f"{self.__name__.partition('.')[0]} is not installed", allow_module_level=True)


class AbsentFinder:
    """It is asked last, so a module that is installed after all wins."""

    def __init__(self, names: list[str]) -> None:
        self.names = names

    def find_spec(self, name: str, *_: Any) -> importlib.machinery.ModuleSpec | None:
        if name.partition(".")[0] not in self.names:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> Absent:
        return Absent(spec.name)

    def exec_module(self, module: Absent) -> None:
        """There is nothing to run."""


class Recorder:
    """A plugin of pytest's. It writes each step of a test at once, so a crash loses nothing."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.outcomes: dict[str, str] = {}
        self.folders = {os.environ.get("MATRIX_SOURCE", ""): "{source}", sys.prefix: "{prefix}"}

    def write(self, tests: Iterable[str], step: str) -> None:
        with open(self.path, "a", encoding="utf-8") as file:
            for test in tests:
                # A test's parameter may be a path, and these folders differ from run to run.
                for folder in filter(None, self.folders):
                    test = test.replace(folder, self.folders[folder])
                file.write(json.dumps([test, step]) + "\n")

    def pytest_configure(self, config: Any) -> None:
        if config.pluginmanager.hasplugin("xdist"):
            config.pluginmanager.register(WorkersRecorder(self))

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.write([report.nodeid], _outcome_of(report))

    def pytest_collection_finish(self, session: Any) -> None:
        self.write((item.nodeid for item in session.items), "not-run")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.write([nodeid], "started")

    def pytest_runtest_logreport(self, report: Any) -> None:
        decides = report.failed or report.skipped or (report.passed and report.when == "call")
        known = self.outcomes.get(report.nodeid)
        if decides and known != "failed" and not (known == "passed" and report.skipped):
            self.outcomes[report.nodeid] = _outcome_of(report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self.write([nodeid], self.outcomes.pop(nodeid, "not-run"))


class WorkersRecorder:
    """Under pytest-xdist, only the workers collect tests."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder

    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self.recorder.write(ids, "not-run")


def _outcome_of(report: Any) -> str:
    reason = report.longrepr[-1] if isinstance(report.longrepr, tuple) else ""
    for_gpu = (
        report.skipped and not hasattr(report, "wasxfail") and GPU_WORDS.search(f"{report.nodeid} {reason}")
    )
    return "no-gpu" if for_gpu else str(report.outcome)


def _last_steps(path: str) -> dict[str, str]:
    """Each test's last step. Where two tests have one name, the failure of either stands."""
    steps: dict[str, str] = {}
    if os.path.exists(path):
        with open(path, encoding="utf-8") as file:
            for test, step in (json.loads(line) for line in file if line.endswith("\n")):
                if test not in steps or (
                    steps[test] != "failed" and (step != "not-run" or steps[test] == "started")
                ):
                    steps[test] = step
    return steps


def add_outcomes(result: dict[str, Any], path: str, status: int, said: str) -> dict[str, str] | None:
    """Gives a probe's result its tests. Returns the obstacle, if pytest did not come to test anything."""
    steps = _last_steps(path)
    tests = {test: {"started": "failed", "no-gpu": "skipped"}.get(step, step) for test, step in steps.items()}
    counts, step_counts = collections.Counter(tests.values()), collections.Counter(steps.values())
    result.update(tests=tests, skipped_for_gpu=step_counts["no-gpu"])
    code = os.WEXITSTATUS(status) if os.WIFEXITED(status) else -1
    if counts["not-run"]:
        result["other_failure"] = f"{counts['not-run']} of its tests never ran"
    elif code not in (0, TESTS_FAILED) and not step_counts["started"]:
        result["other_failure"] = f"pytest failed outside its tests: {result['actual']}"
    if code == 0 and counts["failed"]:
        result.update(passed=False, actual="a test ended pytest with exit status 0")
    elif result["ending"] == "returned" and tests:
        result["actual"] = ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items()))
    if code == USAGE_ERROR and "while loading conftest" not in said:
        errors = [line.strip() for line in said.splitlines() if "error: " in line.lower()]
        return {"state": "error", "reason": f"{result['name']}: pytest: {''.join(errors[-1:])}"}
    if code == 0 and counts["not-run"] and not counts["failed"]:
        reason = f"pytest ended with status 0, and {result['other_failure']}"
        return {"state": "error", "reason": f"{result['name']}: {reason}"}
    if code in (0, NO_TESTS) and not counts["passed"] and not counts["failed"]:
        return {
            "state": "error",
            "reason": f"{result['name']}: pytest {'skipped every' if tests else 'found no'} test",
        }
    return None


def main(outcomes: str, absent: str, *arguments: str) -> int:
    # As under `python -m pytest`.
    sys.path[0] = os.getcwd()
    import pytest

    sys.meta_path.append(AbsentFinder(absent.split()))
    # These come after the project's `addopts`, so an -x there does not keep later tests from running.
    options = ["--continue-on-collection-errors", "--maxfail=0", "-o", f"cache_dir={outcomes}-cache"]
    if "--pyargs" in arguments:
        # pytest leaves the file out of a test's name if that lies outside its root.
        options.append("--rootdir=" + sysconfig.get_path("platlib"))
    return int(pytest.main([*options, *arguments], plugins=[Recorder(outcomes)]))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
