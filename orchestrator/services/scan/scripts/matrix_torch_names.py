"""Imports torch, and writes a line "MODULE ENTRY" for each name that its loaded modules have.

The file to write is the one argument. python/module_names.hpp says what the entries mean.
"""

from __future__ import annotations

import importlib
import pkgutil
import sys
import types
import warnings
from collections.abc import Iterator
from typing import Any

NO_SUCH_NAME = "matrix_has_no_such_name"


def answers(module: Any, name: str) -> bool:
    """Whether asking for the name ends in any other way than AttributeError."""
    try:
        getattr(module, name)
    except AttributeError:
        return False
    except Exception:
        return True
    return True


def loaded_modules() -> dict[str, Any]:
    return {name: module for name, module in sys.modules.items() if name.split(".")[0] == "torch"}


def words_in(value: Any, depth: int = 3) -> Iterator[str]:
    """The texts in a container, or among a function's constants and the variables that it closes over."""
    parts: list[Any] = []
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, set, frozenset, list, tuple)):
        parts = list(value)
    elif isinstance(value, types.FunctionType):
        parts = [*value.__code__.co_consts, *(cell.cell_contents for cell in value.__closure__ or ())]
    for part in parts if depth else ():
        yield from words_in(part, depth - 1)


def lazy_names(module: Any) -> set[str]:
    """The names that only the module's `__getattr__` gives. Its submodules are known from the files."""
    own = vars(module)
    candidates = {word for value in [own["__getattr__"], *own.values()] for word in words_in(value)}
    for other in loaded_modules().values():
        candidates.update(getattr(other, "__dict__", ()))
    folders = own.get("__path__", [])
    submodules = {found.name for found in pkgutil.iter_modules(folders)}
    candidates -= {*own, *submodules}
    return {word for word in candidates if word.isidentifier() and answers(module, word)}


def entries(name: str, module: Any, names_by_id: dict[int, str]) -> Iterator[str]:
    yield "+"
    if not isinstance(module, types.ModuleType) or hasattr(type(module), "__getattr__"):
        yield "*"
        return
    own = dict(vars(module))
    if not str(own.get("__file__")).endswith(".py"):
        yield "!"
    for word, value in own.items():
        target = names_by_id.get(id(value))
        yield word if target is None else f"{word}={'' if target == f'{name}.{word}' else target}"
    yield from set(dir(type(module))) - set(dir(types.ModuleType)) - set(own)
    if "__getattr__" in own:
        yield from ["*"] if answers(module, NO_SUCH_NAME) else lazy_names(module)


def main(path: str) -> None:
    warnings.simplefilter("ignore")
    torch = importlib.import_module("torch")
    modules = loaded_modules()
    names_by_id = {id(module): name for name, module in reversed(list(modules.items()))}
    with open(path, "w", encoding="utf-8") as file:
        file.write(f"torch @{torch.__version__}\n")
        for name, module in modules.items():
            file.writelines(f"{name} {entry}\n" for entry in entries(name, module, names_by_id))


if __name__ == "__main__":
    main(sys.argv[1])
