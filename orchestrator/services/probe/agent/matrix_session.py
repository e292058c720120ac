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
import matrix_watch
from matrix_probes import Record

AGENT = os.path.join(os.path.dirname(__file__), "matrix_agent.py")
# Time for a probe's own alarm to print where it hangs, before it is killed.
GRACE = 2.0
# No fault of a program raises these: they come from the OOM killer, a batch system or a shutdown.
FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)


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


def _wait(child: int, timeout: float) -> int:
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


class Session:
    def __init__(self, request_path: str) -> None:
        with open(request_path, encoding="utf-8") as file:
            self.request = json.load(file)
        self.request_path = request_path
        self.probes: list[Record] = self.request["probes"]
        self.told: set[str] = set()

    def tell(self, **message: Any) -> None:
        """Appends an AgentMessage of model/agent.hpp to the report."""
        with open(self.request["report"], "a", encoding="ascii") as report:
            report.write(json.dumps(matrix_facts.printable(message)) + "\n")

    def reported(self, probe: Record) -> Record | None:
        with open(self.request["report"], encoding="ascii") as report:
            results = [json.loads(line).get("probe") for line in report if line.endswith("\n")]
        return next(
            (result for result in reversed(results) if result and result["name"] == probe["name"]), None
        )

    def perform(self, probe: Record, prelude: str = "") -> bool:
        """Runs the probe here, and reports it with all that is loaded by then."""
        _set_alarm(probe["timeout"])
        try:
            result = matrix_probes.run(probe, prelude, self.request["binaries"])
        except matrix_probes.BadProbe as fault:
            self.tell(obstacle={"state": "error", "reason": str(fault)})
            return False
        loaded = [path for path in matrix_facts.mapped_libraries() if path not in self.told]
        self.told.update(loaded)
        names = ["torch", *(probe["targets"] if probe["kind"] == "import" else [])]
        modules = {name: os.path.realpath(file) for name, file in zip(names, map(_origin, names)) if file}
        self.tell(probe=result, loaded=loaded, modules=modules)
        return bool(result.get("passed"))

    def supervise(self, probe: Record, body: Callable[[], Any], grace: float) -> None:
        """Runs `body` in a fork, and reports for it if it does not end well."""
        _flush()
        started = time.monotonic()
        child = os.fork()
        if child == 0:
            os.setpgid(0, 0)
            body()
            # The interpreter winds down as usual: a crash in a library's destructor must show.
            sys.exit(0)
        status = _wait(child, probe["timeout"] + grace)
        earlier = self.reported(probe)
        if earlier and (status == 0 or not earlier.get("passed")):
            return
        when = ", as the interpreter ended" if earlier else ""
        number = os.WTERMSIG(status) if os.WIFSIGNALED(status) else 0
        if probe["kind"] == "command" and not number and os.WEXITSTATUS(status) - 128 in FROM_OUTSIDE:
            number = os.WEXITSTATUS(status) - 128  # as a shell reports its child's end
        if number == signal.SIGALRM:
            result = matrix_probes.blank_result(
                probe, "timed-out", f"no end within {probe['timeout']:g}s{when}"
            )
        elif number in FROM_OUTSIDE:
            actual = f"killed by {signal.Signals(number).name}, as when memory runs out"
            result = matrix_probes.blank_result(probe, "killed", actual)
        elif number:
            name = signal.Signals(number).name if number < signal.SIGRTMIN else f"signal {number}"
            result = {
                **matrix_probes.blank_result(probe, "crashed", f"crashed with {name}{when}"),
                "signal": number,
            }
        elif probe["kind"] == "command":
            result = matrix_probes.blank_result(probe, "returned", f"exit status {os.WEXITSTATUS(status)}")
            result["passed"] = status == 0
        else:
            actual = f"left the interpreter with exit status {os.WEXITSTATUS(status)}{when}"
            result = matrix_probes.blank_result(probe, "exited", actual)
        self.tell(probe={**result, "seconds": round(time.monotonic() - started, 3)})

    def execute(self, words: list[str]) -> None:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        try:
            os.execvp(words[0], words)
        except OSError as error:
            self.tell(obstacle={"state": "unavailable", "reason": f"cannot run {words[0]}: {error.strerror}"})
            os._exit(127)

    def run_command(self, probe: Record) -> None:
        if probe["gpu"] and not matrix_probes.has_gpu():
            self.tell(probe=matrix_probes.blank_result(probe, "no-gpu"))
        else:
            # Its Python would not take care to leave only whole bytecode in the environment.
            os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
            self.execute(probe["targets"] or ["/bin/sh", "-c", probe["code"]])

    def run_apart(self, index: int, can_fork: bool) -> None:
        probe = self.probes[index]
        print(f"--- {probe['name']}", file=sys.stderr)
        if probe["kind"] == "command":
            self.supervise(probe, lambda: self.run_command(probe), 0)
        elif can_fork:
            self.supervise(probe, lambda: self.perform(probe), GRACE)
        else:
            words = [sys.executable, AGENT, "probes", self.request_path, str(index)]
            self.supervise(probe, lambda: self.execute(words), GRACE + self.probes[0]["timeout"])

    def run(self, only: int | None) -> None:
        faulthandler.enable(file=2)
        matrix_watch.watch_loads(lambda path, error: self.tell(failed_loads=[{"path": path, "error": error}]))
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
            # Collections in the forks would copy every page of the interpreter.
            gc.freeze()
            can_fork = _can_fork()
            for index in range(1, len(self.probes)):
                self.run_apart(index, can_fork)
        self.tell(done=True)
        if not loaded:
            leave()
        _set_alarm(first["timeout"])
