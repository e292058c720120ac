"""What the tests of faults share: private mounts, and a search for left-over processes."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest

from support.shapes import COPY
from support.standin import Extension, recipe
from support.wheels import write_files


class Mounts:
    """A mount namespace that only commands started behind `enter` can see."""

    def __init__(self):
        user = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
        self.holder = subprocess.Popen(
            ["unshare", *user, "--mount", "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        with contextlib.suppress(BrokenPipeError):
            self.holder.stdin.write(b"!")
        if not self.holder.stdout.read(1):
            self.close()
            pytest.skip("NOT TESTED: this machine allows no private mount namespace")
        self.enter = [shutil.which("nsenter"), f"--target={self.holder.pid}", "--mount"]
        self.enter += ["--user", "--preserve-credentials"] if user else []

    def close(self):
        self.holder.communicate()

    def mount(self, *args):
        subprocess.run([*self.enter, "mount", "--no-mtab", *args], check=True)

    def tmpfs(self, folder, options):
        folder.mkdir(parents=True, exist_ok=True)
        self.mount("-t", "tmpfs", "-o", options, "tmpfs", folder)

    def remount(self, folder, options):
        self.mount("--options-mode=ignore", "-o", f"remount,{options}", folder)


def survivors(folder):
    """The command lines of the processes that run in `folder` or name it."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            words = (process / "cmdline").read_bytes().replace(b"\0", b" ").decode(errors="replace")
            if f"{folder}/" in f"{os.readlink(process / 'cwd')}/ {words}":
                found.append(words)
    return found


def is_sound(state):
    with contextlib.closing(sqlite3.connect(state / "matrix.db")) as database:
        return database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def built(matrix, command=COPY, timeout=120, **keys):
    """A row that this shell command builds, from a tree that holds the finished package."""
    write_files(matrix.folder / "tree", Extension().wheel().files)
    return {"recipe": recipe(build={"command": command, "timeout": timeout}), "path": "tree", **keys}


def outcomes(run):
    """What must be the same however a run was disturbed."""
    return {
        cell["id"]: (
            cell["state"],
            cell["cause"] and cell["cause"]["id"],
            [(probe["name"], probe["state"]) for probe in cell["probes"]],
        )
        for cell in run.cells
    }
