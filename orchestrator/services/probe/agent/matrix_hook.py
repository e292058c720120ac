"""Runs at the start of each Python that a probe starts in its cell, by way of a .pth file.

Whatever comes first on `sys.path`, such as the source tree in which tests are run, the row's modules are the
installed ones. Loads are watched as they are in the agent.
"""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, Sequence

import matrix_watch
from matrix_source import TESTS, SourceGuard

installed = False


def packages_of(roots: list[str]) -> dict[str, str]:
    """The row's top-level modules, each with the folder in which it is installed."""
    folders = {os.path.basename(root).partition(".")[0]: os.path.dirname(root) for root in roots}
    return {name: folder for name, folder in folders.items() if not TESTS.fullmatch(name) and name != "torch"}


def pin(packages: dict[str, str], guard: SourceGuard | None) -> None:
    """It is the finder itself that changes, since pytest puts one of its own before all others."""
    find = PathFinder.find_spec

    def find_spec(
        _: Any, name: str, path: Sequence[str] | None = None, target: Any = None
    ) -> ModuleSpec | None:
        *parents, last = name.split(".")
        spec = None
        if path is None and name in packages:
            spec = find(name, [packages[name]], target)
        elif path is None and guard:
            return guard.find_spec(find, name, target)
        elif parents and parents[0] in packages and TESTS.fullmatch(last):
            spec = find(name, [os.path.join(os.path.abspath(entry), *parents) for entry in sys.path], target)
        if spec and spec.submodule_search_locations is not None:
            # A namespace package would look along sys.path again.
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        return spec or find(name, path, target)

    PathFinder.find_spec = classmethod(find_spec)  # type: ignore[method-assign, assignment]


def install(request_path: str, source: str) -> None:
    global installed
    if installed:
        return
    installed = True
    try:
        with open(request_path, encoding="utf-8") as text:
            request = json.load(text)
    except OSError:
        return
    packages = packages_of(request["roots"])

    def tell(**message: Any) -> None:
        with contextlib.suppress(OSError):
            matrix_watch.tell(request["report"], message)

    def note_start(path: str) -> None:
        if path in request["binaries"]:
            tell(entered=[path])

    def note_load(path: str) -> None:
        if path in request["binaries"]:
            tell(loaded=[path])

    def check_origins() -> None:
        """A module can still be loaded by its path."""
        for name, folder in packages.items():
            file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
            there = os.path.join(folder, name)
            if not isinstance(file, str) or not (os.path.isdir(there) or os.path.isfile(there + ".py")):
                continue
            if not os.path.realpath(file).startswith(os.path.realpath(folder) + os.sep):
                reason = f"a probe imported {name} from {file}, so the installed one was not tested"
                tell(obstacle={"state": "error", "reason": reason})

    pin(packages, SourceGuard(source, request["roots"]) if source else None)
    matrix_watch.watch_loads(note_start, lambda load: tell(failed_loads=[load]), note_load)
    atexit.register(check_origins)
