"""Runs a cell's probes so that a crash or a hang costs one probe.

The first probe loads the extension in this interpreter. Each further one runs in a fork of it, or, where a
fork is not safe, in a new interpreter.
"""

from __future__ import annotations

import contextlib
import faulthandler
import gc
import importlib.machinery
import json
import os
import signal
import sys
import time
from typing import Any, Callable

import matrix_facts
import matrix_probes
import matrix_programs
import matrix_pytest
import matrix_script
import matrix_watch
from matrix_output import Output
from matrix_probes import Record

AGENT = os.path.join(os.path.dirname(__file__), "matrix_agent.py")
# Time for a probe's own alarm to print where it hangs, before it is killed.
GRACE = 2.0
# No fault of a program raises these: they come from the OOM killer, a batch system or a shutdown.
FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)
FAULTS = (signal.SIGSEGV, signal.SIGABRT, signal.SIGILL, signal.SIGBUS, signal.SIGFPE)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()


def leave() -> None:
    """Ends at once, where no verdict depends on how the interpreter winds down. That takes torch a while."""
    _flush()
    os._exit(0)


def _origin(name: str) -> str:
    """The module's file; after a failed import, that of the package which Python had found for it."""
    file = getattr(sys.modules.get(name), "__file__", None)
    if file is None and name != "torch":
        found = importlib.machinery.PathFinder.find_spec(name.partition(".")[0])
        file = found and found.origin
    return file if isinstance(file, str) and os.path.isfile(file) else ""


def _can_fork() -> bool:
    """A fork hangs on a thread pool that its parent has started. BLAS pools stop themselves at a fork."""
    if len(os.listdir("/proc/self/task")) > 1:
        child = os.fork()
        if child == 0:
            os._exit(0)
        os.waitpid(child, 0)
    return len(os.listdir("/proc/self/task")) == 1


def _wait(child: int, timeout: float, output: Output) -> int:
    """The child's wait status, that of SIGALRM if its time ran out. Its whole group is then killed."""
    expired = []

    def kill_group(*_: Any) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)

    def expire(*_: Any) -> None:
        expired.append(True)
        kill_group()

    before = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, timeout)
    output.follow(child)
    _, status = os.waitpid(child, 0)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before or signal.SIG_DFL)
    kill_group()
    return signal.SIGALRM if expired else status


def _set_alarm(timeout: float) -> None:
    """Makes this process print its stack and die when the time is up, even inside C++."""
    faulthandler.unregister(signal.SIGALRM)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    faulthandler.register(signal.SIGALRM, file=2, chain=True)
    signal.setitimer(signal.ITIMER_REAL, timeout)


def _judge_end(probe: Record, status: int, when: str) -> Record:
    """The result of a probe that has only its wait status to show."""
    number = os.WTERMSIG(status) if os.WIFSIGNALED(status) else 0
    exit_status = f"exit status {os.WEXITSTATUS(status)}"
    if probe["kind"] == "command" and not number and os.WEXITSTATUS(status) - 128 in FROM_OUTSIDE + FAULTS:
        number, when = os.WEXITSTATUS(status) - 128, f"; {exit_status}"  # as a shell reports its child's end
    if number == signal.SIGALRM:
        return matrix_probes.blank_result(probe, "timed-out", f"no end within {probe['timeout']:g}s{when}")
    if number in FROM_OUTSIDE:
        actual = f"killed by {signal.Signals(number).name}, as when memory runs out"
        return matrix_probes.blank_result(probe, "killed", actual)
    if number:
        name = signal.Signals(number).name if number < signal.SIGRTMIN else f"signal {number}"
        return {
            **matrix_probes.blank_result(probe, "crashed", f"crashed with {name}{when}"),
            "signal": number,
        }
    if probe["kind"] == "command":
        return {**matrix_probes.blank_result(probe, "returned", exit_status), "passed": status == 0}
    return matrix_probes.blank_result(probe, "exited", f"left the interpreter with {exit_status}{when}")


def _add_output(result: Record, output: Output) -> None:
    """Adds what a failed probe printed."""
    outcomes = result.get("tests", {})
    tests = [name for name in outcomes if outcomes[name] == "failed"] if outcomes else output.failed_tests()
    result.update(output=output.tail(), failed_tests=tests)
    if result["kind"] == "command" and result["ending"] == "returned":
        result["raised"] = output.raised()
        if tests:
            more = f" and {len(tests) - 3} more" if len(tests) > 3 else ""
            result["actual"] = f"{', '.join(tests[:3])}{more} failed; {result['actual']}"


def _add_totals(result: Record, probe: Record, output: Output, status: int) -> Record | None:
    """Adds what a command printed of its tests. Returns the obstacle, if it passed without running one."""
    totals, named = output.totals, len(output.failed_tests())
    result["skipped_for_gpu"] = totals.skipped_for_gpu
    if result.get("passed") and totals.suites and not totals.executed:
        return {
            "state": "error",
            "reason": f"{probe['name']}: the command found no test, or skipped every one",
        }
    script = " ".join([*probe["targets"], probe["code"]])
    if result.get("passed") and named and totals.hides_failures(script):
        result.update(passed=False, actual="the shell hid that with exit status 0")
    if not result.get("passed") and named:
        returned = result["ending"] == "returned"
        failure = (
            totals.other_failure(script, named, os.WEXITSTATUS(status)) if returned else result["actual"]
        )
        result["other_failure"] = failure
    return None


class Session:
    def __init__(self, request_path: str) -> None:
        with open(request_path, encoding="utf-8") as file:
            self.request = json.load(file)
        self.request_path = request_path
        self.probes: list[Record] = self.request["probes"]
        self.told: set[str] = set()
        self.refused: set[str] = set()

    def tell(self, **message: Any) -> None:
        matrix_watch.tell(self.request["report"], message)

    def note_start(self, path: str) -> None:
        if path in self.request["binaries"]:
            self.tell(entered=[path])

    def note_refusal(self, load: dict[str, str]) -> None:
        self.refused.add(load["path"])
        self.tell(failed_loads=[load])

    def messages(self, start: int) -> list[Record]:
        """The report's messages from this offset on."""
        with open(self.request["report"], "rb") as report:
            report.seek(start)
            return [json.loads(line) for line in report if line.endswith(b"\n")]

    def outcomes_of(self, probe: Record) -> str:
        return os.path.join(os.path.dirname(self.request["report"]), f"tests-{self.probes.index(probe)}")

    def perform(self, probe: Record, prelude: str = "") -> bool:
        """Runs the probe here, and reports it with all that is loaded by then."""
        _set_alarm(probe["timeout"])
        folder = os.path.join(os.path.dirname(self.request["report"]), f"probe-{self.probes.index(probe)}")
        try:
            result = matrix_probes.run(probe, prelude, self.request["binaries"], folder)
        except matrix_probes.BadProbe as fault:
            self.tell(obstacle={"state": "error", "reason": str(fault)})
            return False
        loaded = [path for path in matrix_facts.mapped_libraries() if path not in self.told]
        self.told.update(loaded)
        names = ["torch", *(probe["targets"] if probe["kind"] == "import" else [])]
        modules = {name: os.path.realpath(file) for name, file in zip(names, map(_origin, names)) if file}
        self.tell(probe={**result, "refused": sorted(self.refused)}, loaded=loaded, modules=modules)
        return bool(result.get("passed"))

    def supervise(self, probe: Record, body: Callable[[], Any], grace: float) -> None:
        """Runs `body` in a fork, and reports for it if it does not end well."""
        _flush()
        started = time.monotonic()
        start = os.path.getsize(self.request["report"])
        output = Output(matrix_probes.forbidden_warnings(probe) if probe["kind"] == "command" else [])
        child = os.fork()
        if child == 0:
            os.setpgid(0, 0)
            output.attach()
            matrix_script.spare_inherited()
            body()
            if probe["kind"] == "ops":
                leave()  # It ran nothing of the extension's, so it would end as the first probe does.
            # The interpreter winds down as usual: a crash in a library's destructor must show.
            sys.exit(0)
        status = _wait(child, probe["timeout"] + grace, output)
        messages = self.messages(start)
        results = [one["probe"] for one in messages if one.get("probe", {}).get("name") == probe["name"]]
        result = results[-1] if results else {}
        if not result or (status != 0 and result.get("passed")):
            result = _judge_end(probe, status, ", as the interpreter ended" if result else "")
            result["seconds"] = round(time.monotonic() - started, 3)
        if probe["kind"] == "command" and result["ending"] != "no-gpu":
            if probe["pytest"] or output.totals.suites:
                result["without_gpu"] = any(one.get("without_gpu") for one in messages)
            if probe["pytest"]:
                obstacle = matrix_pytest.add_outcomes(result, self.outcomes_of(probe), status, output.tail())
            else:
                obstacle = _add_totals(result, probe, output, status)
            if obstacle:
                self.tell(obstacle=obstacle)
        if not result.get("passed") and result["ending"] != "no-gpu":
            _add_output(result, output)
            if output.offending and not result.get("other_failure"):
                result["other_failure"] = "a forbidden warning: " + output.offending[:2000]
            absent = matrix_programs.absent_program(output.tail(), os.WEXITSTATUS(status))
            if absent:
                self.tell(obstacle={"state": "unavailable", "reason": f"{probe['name']}: {absent}"})
        elif output.offending:
            result.update(passed=False, actual="a forbidden warning: " + output.offending[:2000])
        result["refused"] = sorted({load["path"] for one in messages for load in one.get("failed_loads", ())})
        self.tell(probe=result)

    def execute(self, words: list[str]) -> None:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        try:
            os.execvp(words[0], words)
        except OSError as error:
            self.tell(obstacle={"state": "unavailable", "reason": f"cannot run {words[0]}: {error.strerror}"})
            os._exit(127)

    def run_command(self, probe: Record) -> None:
        has_gpu = False
        with contextlib.suppress(Exception):
            has_gpu = matrix_probes.has_gpu()
        self.tell(without_gpu=not has_gpu)
        if probe["gpu"] and not has_gpu:
            self.tell(probe=matrix_probes.blank_result(probe, "no-gpu"))
        else:
            # Its Python would not take care to leave only whole bytecode in the environment.
            os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
            if probe["forbid_warnings"]:
                os.environ.setdefault("PYTHONWARNINGS", "default")
            if probe["pytest"]:
                if "--pyargs" not in probe["targets"]:
                    os.chdir(os.environ.get("MATRIX_PROJECT", "."))
                own = [matrix_pytest.__file__, self.outcomes_of(probe), " ".join(probe["without"])]
                self.execute([sys.executable, *own, *probe["targets"]])
            self.execute(probe["targets"] or ["/bin/sh", "-ec", probe["code"], "sh"])

    def run_apart(self, index: int, can_fork: bool) -> None:
        probe = self.probes[index]
        print(f"--- {probe['name']}", file=sys.stderr)
        if probe["kind"] == "command":
            self.supervise(probe, lambda: self.run_command(probe), 0)
        elif can_fork:
            self.supervise(probe, lambda: self.perform(probe), GRACE)
        else:
            words = [sys.executable, "-u", AGENT, "probes", self.request_path, str(index)]
            self.supervise(probe, lambda: self.execute(words), GRACE + self.probes[0]["timeout"])

    def run(self, only: int | None) -> None:
        faulthandler.enable(file=2)
        matrix_watch.watch_loads(self.note_start, self.note_refusal)
        matrix_watch.watch_gil(lambda path: self.tell(gil_takers=[path]))
        first = self.probes[0]
        if only is None:
            print(f"--- {first['name']}", file=sys.stderr)
        loaded = self.perform(first, self.request["prelude"])
        if only is not None:
            if loaded:
                self.perform(self.probes[only])
            return
        if loaded and len(self.probes) > 1:
            signal.setitimer(signal.ITIMER_REAL, 0)
            # An import may have asked for children to be reaped behind our back.
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            if any(probe["kind"] in ("code", "command") for probe in self.probes):
                matrix_programs.confine(self.request, self.request_path)
            # Collections in the forks would copy every page of the interpreter.
            gc.freeze()
            can_fork = _can_fork()
            for index in range(1, len(self.probes)):
                try:
                    self.run_apart(index, can_fork)
                except matrix_probes.BadProbe as fault:
                    self.tell(obstacle={"state": "error", "reason": str(fault)})
        self.tell(done=True)
        if not loaded:
            leave()
        _set_alarm(first["timeout"])
