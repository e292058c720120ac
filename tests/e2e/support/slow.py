"""`./dev test --slow [GROUP...] [PYTEST ARGUMENTS]`: runs each group in a pytest of its own."""

import os
import signal
import subprocess
import sys
import time
from itertools import takewhile
from pathlib import Path

from pytest import ExitCode

from support.groups import GROUPS


def run_group(name, arguments):
    """The exit status of the group's pytest, or that of a failed test if the group's build fails."""
    group, env = GROUPS[name], dict(os.environ)
    # As a word of its own, a name that is also a folder would hide conftest.py from pytest.
    command = [sys.executable, "-m", "pytest", f"--group={name}", *arguments]
    if group.cache_per_test:
        command += ["-n", "0"]
    if group.own_build:
        listing = subprocess.run([*command, "--collect-only"], stdout=subprocess.DEVNULL)
        if listing.returncode == ExitCode.NO_TESTS_COLLECTED:
            return listing.returncode
        if subprocess.run(["./dev", "build", name]).returncode != 0:
            return ExitCode.TESTS_FAILED
    if name == "asan":
        env["MATRIX_BINARY"] = "build-asan/matrix"
    return subprocess.run(command, env=env).returncode


def main(words):
    names = list(takewhile(lambda word: word[0] != "-" and not Path(word.split("::")[0]).is_file(), words))
    if unknown := [name for name in names if name not in GROUPS]:
        print(f"There is no group {unknown[0]}. The groups, and what they need:", file=sys.stderr)
        print(*(f"  {name:18}{group.needs}" for name, group in GROUPS.items()), sep="\n", file=sys.stderr)
        return 2

    # Ctrl-C reaches pytest too, which must have time to remove the group's cache.
    interrupts = []
    signal.signal(signal.SIGINT, lambda *_: interrupts.append(True))
    lines, failed = [], False
    for name in names or GROUPS:
        print(f"\nGroup {name}, which needs {GROUPS[name].needs}", flush=True)
        disk, started = Path("build/slow", name, "disk"), time.monotonic()
        disk.unlink(missing_ok=True)
        status = run_group(name, words[len(names) :])
        if interrupts:
            return 130
        if status != ExitCode.NO_TESTS_COLLECTED:
            failed |= status != ExitCode.OK
            outcome = "passed" if status == ExitCode.OK else "FAILED"
            minutes = (time.monotonic() - started) / 60
            lines.append(
                f"{name:18}{outcome}  {minutes:5.1f} min  {disk.read_text() if disk.exists() else ''}"
            )
    print("", *lines or ["No slow test was selected."], sep="\n")
    return 1 if failed or not lines else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
