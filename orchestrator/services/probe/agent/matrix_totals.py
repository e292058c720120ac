"""Reads the totals that pytest and unittest print, to tell whether a command ran all of its tests."""

from __future__ import annotations

import re

from matrix_pytest import GPU_WORDS

PYTEST_TOTALS = re.compile(r"=* ?(no tests ran|\d+ [a-z]+(?:, \d+ [a-z ]+)*) in \d+\.\d+ ?s.*")
UNITTEST_COUNT = re.compile(r"Ran (\d+) tests? in \d+\.\d+s")
UNITTEST_SKIPS = re.compile(r"OK \(skipped=(\d+)")
PYTEST_STOP = re.compile(r"!+ .*(?:stopping after|Interrupt|Exit: ).* !+")
RUNNER = re.compile(r"(?<![\w/.-])(?:py\.?test|unittest)(?![\w/.-])")
FAIL_FAST = re.compile(r"unittest\b.* (?:-[a-z]*f[a-z]*|--failfast)\b")
# These words end a block of the shell or install something. They test nothing.
NO_TEST = re.compile(r"(?:#|(?:fi|done|esac|exit|[)}])(?:\s|$))|.*\binstall\b")


class Totals:
    """The sum over all the suites that one command ran."""

    def __init__(self) -> None:
        self.suites = 0
        self.executed = 0
        self.failed = 0
        self.skipped_for_gpu = 0
        self.stopped = False
        self.last_count = 0

    def take(self, line: str) -> None:
        totals, count, skips = (
            PYTEST_TOTALS.fullmatch(line),
            UNITTEST_COUNT.match(line),
            UNITTEST_SKIPS.match(line),
        )
        if totals:
            numbers = {word: int(number) for number, word in re.findall(r"(\d+) (\w+)", totals.group(1))}
            executed = sum(numbers.get(word, 0) for word in ("passed", "failed", "xfailed", "xpassed"))
            if executed or not numbers or numbers.keys() & {"skipped", "deselected", "error", "errors"}:
                self.suites += 1
                self.executed += executed
                self.failed += numbers.get("failed", 0)
        elif count:
            self.suites += 1
            self.executed += int(count.group(1))
            self.last_count = int(count.group(1))
        elif skips:
            self.executed -= min(int(skips.group(1)), self.last_count)
        elif PYTEST_STOP.fullmatch(line):
            self.stopped = True
        elif ("SKIPPED" in line or "... skipped " in line) and GPU_WORDS.search(line):
            self.skipped_for_gpu += 1

    def hides_failures(self, script: str) -> bool:
        """Whether a command that passed lost the status of its own tests, as in `pytest | tee log`."""
        return 0 < self.suites <= len(RUNNER.findall(script)) and not re.search(
            r"\|\||(?:^|\s)(?:!|if|set \+e)\s", script
        )

    def other_failure(self, script: str, named: int, status: int) -> str:
        """What the `named` failed tests leave unexplained of a command that ended with this exit status."""
        if self.stopped or FAIL_FAST.search(script):
            return "its tests stopped early"
        if self.failed > named:
            return f"{self.failed} tests failed, and only {named} are named"
        # The shell stops at the first command that fails. Each suite before that one has printed its totals.
        commands = [one.strip() for one in re.split(r"\n|&&|;", script.replace("\\\n", " "))]
        commands = [one for one in commands if one and not NO_TEST.match(one)]
        runners = [place for place, one in enumerate(commands) if RUNNER.search(one)]
        if 0 < self.suites <= len(runners) and runners[self.suites - 1] < len(commands) - 1:
            return "the commands after its failed tests never ran"
        # make and its kind pass a failure on as status 2.
        return "" if status <= 2 else f"it ended with exit status {status}"
