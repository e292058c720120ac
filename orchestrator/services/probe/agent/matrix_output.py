"""Passes on what a probe's process prints, and reads it: failed tests, errors and forbidden warnings."""

from __future__ import annotations

import collections
import contextlib
import os
import re
import select
from typing import Any

import matrix_watch
from matrix_totals import Totals

TAIL_BYTES = 4000
TAIL_LINES = 100
LINE_BYTES = 1 << 16
MOST_TESTS = 10_000
MOST_ERRORS = 40

COLOURS = re.compile(r"\x1b\[[\d;]*m")
PYTEST_SUMMARY = re.compile(r"(?:FAILED|ERROR) (\S+\.\w+(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - .*)?")
PYTEST_HEADING = re.compile(r"_+ (?:ERROR (?:collecting|at \w+ of) )?([\w./]*[a-zA-Z][\w./]*(?:\[.*\])?) _+")
UNITTEST_HEADING = re.compile(r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\w+) \(([\w.]+)\)")
EXCEPTION = re.compile(r"[\w.]*(?:Error|Exception)(?::|$)")
# Each line that `take` learns from has one of these.
MARKS = (b"E", b"FAIL", b"_", b"frame #", b"C++", b" in ", b"skipped", b"!!")


def _steady(test: str) -> str:
    """A test's name without the folders that differ from run to run."""
    path, mark, rest = test.partition("::")
    outside = re.match(r"(?:\.\./|/|.*?[0-9a-f]{8}/)(?:.*?/)??(?:source|site-packages)/|(?:\.\./)+", path)
    return path[outside.end() if outside else 0 :] + mark + rest


class Output:
    """Made before a fork. The child calls `attach`, and the parent `follow`."""

    def __init__(self, forbidden: list[re.Pattern[str]]) -> None:
        self.forbidden = forbidden
        self.offending = ""
        # One pipe keeps the order of the two streams. Warnings need them apart.
        self.pipes = [os.pipe() for _ in range(2 if forbidden else 1)]
        self.lines: collections.deque[str] = collections.deque(maxlen=TAIL_LINES)
        self.tests: dict[str, None] = {}
        self.headings: dict[str, None] = {}
        self.errors: list[str] = []
        self.last_error = ""
        self.cpp_frames = False
        self.totals = Totals()

    def attach(self) -> None:
        os.dup2(self.pipes[0][1], 1)
        os.dup2(self.pipes[-1][1], 2)
        for pipe in self.pipes:
            os.close(pipe[0])
            os.close(pipe[1])

    def follow(self, child: int) -> None:
        """Reads until the child ends or closes its streams. What it left running is not waited for."""
        pending = {reader: b"" for reader, _ in self.pipes}
        for _, writer in self.pipes:
            os.close(writer)
        readers, ended = list(pending), False
        while readers and not ended:
            ended = os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None
            for reader in select.select(readers, [], [], 0 if ended else 0.05)[0]:
                data = os.read(reader, 1 << 20)
                if not data:
                    readers.remove(reader)
                with contextlib.suppress(OSError), open(2, "wb", closefd=False) as log:
                    log.write(data)
                text = pending[reader] + data
                # Going through a flood of short lines one by one would hold the child up.
                matters = self.forbidden or any(mark in text for mark in MARKS)
                *whole, rest = text.rsplit(b"\n", -1 if matters else TAIL_LINES + 1)
                pending[reader] = rest[:LINE_BYTES]
                for line in whole:
                    self.take(line, reader)
        for reader, rest in pending.items():
            if rest:
                self.take(rest, reader)
            os.close(reader)

    def take(self, data: bytes, reader: int) -> None:
        line = COLOURS.sub("", data[:LINE_BYTES].decode(errors="replace")).rstrip()
        # pytest prints its warnings among the names of the tests, on standard output.
        may_warn = self.forbidden and (reader == self.pipes[-1][0] or re.search(r"Warning: |\[W", line))
        if may_warn and not self.offending and any(pattern.search(line) for pattern in self.forbidden):
            self.offending = line.strip()
        if len(line) > TAIL_BYTES:
            return  # A part of it might end in a part of a secret, which would not be masked.
        self.lines.append(line)
        self.totals.take(line)
        if line.startswith(("FAIL", "ERROR", "UNEXPECTED", "_")):
            self.take_test(line)
        said = line[1:].strip() if line.startswith("E ") else line
        self.cpp_frames = self.cpp_frames or matrix_watch.CPP_FRAMES.match(said) is not None
        if line.startswith("E ") or (self.tests and EXCEPTION.match(line)):
            if len(self.errors) < MOST_ERRORS:
                self.errors.append(said)
        elif EXCEPTION.match(line):
            self.last_error = line

    def take_test(self, line: str) -> None:
        summary, unit = PYTEST_SUMMARY.fullmatch(line), UNITTEST_HEADING.match(line)
        heading = PYTEST_HEADING.fullmatch(line)
        if len(self.tests) + len(self.headings) >= 2 * MOST_TESTS:
            return
        if summary:
            self.tests[_steady(summary.group(1))] = None
        elif unit:
            method, place = unit.groups()
            self.tests[place if place.endswith("." + method) else f"{place}.{method}"] = None
        elif heading:
            self.headings[_steady(heading.group(1))] = None

    def failed_tests(self) -> list[str]:
        return list(self.tests or (self.headings if self.errors else ()))

    def tail(self) -> str:
        kept, size = [], 0
        for line in reversed(self.lines):
            size += len(line) + 1
            if size > TAIL_BYTES + 1:
                break
            kept.append(line + "\n")
        return "".join(reversed(kept))

    def raised(self) -> dict[str, Any] | None:
        """The errors of the failed tests, or else the last exception, as a RaisedException."""
        errors = self.errors or ([self.last_error] if self.last_error else [])
        if not errors:
            return None
        kinds = [line.partition(":")[0] for line in errors if EXCEPTION.match(line)]
        return {"type": "".join(kinds[:1]), "message": "\n".join(errors), "cpp_frames": self.cpp_frames}
