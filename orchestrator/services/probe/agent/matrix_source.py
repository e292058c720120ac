"""Keeps the installed row from importing what its build left behind in the source tree.

Tests may import their helpers from the source, but not a module that the wheel should have had. A user has no
source, so the row's own code may import nothing from it.
"""

from __future__ import annotations

import builtins
import importlib
import os
import re
import sys
from importlib.machinery import ModuleSpec
from typing import Any, Callable, Optional

# Tests are often kept inside a package, and are taken from where Python finds them first.
TESTS = re.compile(r"tests?|test_.*|.*_test|conftest")
IMPORTLIB = os.path.dirname(importlib.__file__)
PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "CMakeLists.txt")
AGENT_FOLDER = os.path.dirname(__file__)
Find = Callable[..., Optional[ModuleSpec]]


def _holds_code(folder: str, path: str) -> bool:
    """Whether the path is the folder or lies in it, apart from its tests."""
    if path != folder and not path.startswith(folder + os.sep):
        return False
    return not any(TESTS.fullmatch(part.partition(".")[0]) for part in path[len(folder) :].split(os.sep))


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


class SourceGuard:
    def __init__(self, source: str, roots: list[str]) -> None:
        self.source = os.path.realpath(source)
        self.roots = [root for root in roots if not TESTS.fullmatch(os.path.basename(root).partition(".")[0])]
        self.only_in_source: set[str] = set()

    def is_asked_by_row(self, name: str, by_name: bool = False) -> bool:
        """Whether the import under way is the row's own, and not of a module that its caller named."""
        frame: Any = sys._getframe()
        while frame is not None:
            file = frame.f_code.co_filename
            if not file.startswith(("<frozen importlib", IMPORTLIB, AGENT_FOLDER)):
                names = (text.partition(".")[0] for text in frame.f_code.co_consts if isinstance(text, str))
                return any(_holds_code(root, file) for root in self.roots) and (not by_name or name in names)
            by_name = by_name or frame.f_code.co_name == "import_module"
            frame = frame.f_back
        return False

    def was_left_out(self, spec: ModuleSpec) -> bool:
        """Whether a module that only the source has is part of the package, and no helper of its tests.

        It is if it has the name of an installed distribution, or lies with the row's modules in a folder
        such as src/.
        """
        if not spec.origin or not self.roots:
            return False
        infos = (name for name in os.listdir(os.path.dirname(self.roots[0])) if name.endswith(".dist-info"))
        if any(_normal(info.partition("-")[0]) == _normal(spec.name) for info in infos):
            return True
        folder = os.path.dirname(os.path.realpath(spec.origin))
        folder = os.path.dirname(folder) if spec.submodule_search_locations else folder
        if folder == self.source or not _holds_code(self.source, folder):
            return False
        beside = set(os.listdir(folder))
        return beside.isdisjoint(PROJECT_FILES) and any(
            os.path.basename(root) in beside for root in self.roots
        )

    def find_spec(self, find: Find, name: str, target: Any) -> ModuleSpec | None:
        """Finds a top-level module as `find` does, but for the row only outside the source."""
        entries = [entry for entry in sys.path if isinstance(entry, str)]
        outside = [entry for entry in entries if not _holds_code(self.source, os.path.abspath(entry))]
        if len(outside) == len(entries) or TESTS.fullmatch(name):
            return find(name, None, target)
        if self.is_asked_by_row(name):
            return find(name, outside, target)
        spec = find(name, None, target)
        if spec and not find(name, outside, target):
            if self.was_left_out(spec):
                return None
            if not self.only_in_source:
                self.guard_imported_modules()
            self.only_in_source.add(name)
        return spec

    def guard_imported_modules(self) -> None:
        """Python asks no finder for a module that a test has imported already."""
        import_statement, import_module = builtins.__import__, importlib.import_module

        def check(name: str, by_name: bool) -> None:
            top = name.partition(".")[0]
            if top in self.only_in_source and self.is_asked_by_row(top, by_name):
                raise ModuleNotFoundError(f"No module named {top!r}", name=top)

        def guarded_statement(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> Any:
            if level == 0:
                check(name, False)
            return import_statement(name, globals, locals, fromlist, level)

        def guarded_call(name: str, package: str | None = None) -> Any:
            check(name, True)
            return import_module(name, package)

        builtins.__import__ = guarded_statement
        importlib.import_module = guarded_call
