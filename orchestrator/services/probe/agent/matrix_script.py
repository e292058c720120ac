"""Runs a probe's Python as `python file.py` would, in an interpreter that has loaded the extension."""

from __future__ import annotations

import builtins
import os
import sys
import traceback
import weakref
from importlib.machinery import SourceFileLoader
from typing import Any

NAME = "probe_script.py"


def save(source: str, folder: str) -> str:
    os.makedirs(folder, exist_ok=True)
    path = os.path.join(folder, NAME)
    with open(path, "w", encoding="utf-8") as file:
        file.write(source)
    return path


def become_main(path: str) -> dict[str, Any]:
    """Empties `__main__` for the script, and returns its globals. The module stays, since others hold it."""
    scope = vars(sys.modules["__main__"])
    scope.clear()
    scope.update(dict.fromkeys(["__doc__", "__package__", "__spec__", "__cached__"]))
    scope.update(__name__="__main__", __file__=path, __builtins__=builtins, __annotations__={})
    scope["__loader__"] = SourceFileLoader("__main__", path)
    sys.argv[:] = [path]
    sys.path.insert(0, os.path.dirname(path))
    return scope


def ends_well(leaving: SystemExit) -> bool:
    """Whether the script chose to end with status 0. A module that exits as it is imported cuts it short."""
    frames = [frame for frame, _ in traceback.walk_tb(leaving.__traceback__)]
    importing = any(
        frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__"
        for frame in frames
    )
    return not importing and (leaving.code is None or (isinstance(leaving.code, int) and leaving.code == 0))


def spare_inherited() -> None:
    """Keeps a fork from clearing away, at its end, the temporary folders that later probes need too."""
    for finalizer in list(getattr(weakref.finalize, "_registry", ())):
        finalizer.atexit = False
