"""Small random packages whose imports meet names that may be missing, behind every kind of guard."""

import textwrap

# What no static reader can know: a module outside the set, whose answers the test chooses.
OUTSIDE = """import os
def flag(number): return bool(int(os.environ['FLAGS']) >> number & 1)
def call(function): return function()
def same(value): return value
def risky(number):
    if flag(number): raise ImportError
class quiet:
    def __enter__(self): pass
    def __exit__(self, *error): return flag(2)
"""
HEADER = "import importlib, sys, torch, outside\nfrom typing import TYPE_CHECKING\nA = B = True\nitems = []\n"
MODULES = ("a", "b", "c")

LAZY_FUNCTION = """_homes = {homes}
def __getattr__(name):
    if name in _homes:
        return getattr(importlib.import_module('.' + _homes[name], __name__), name)
    raise AttributeError(name)
"""
LAZY_CLASS = """import types
class Lazy(types.ModuleType):
    def __init__(self, name, homes):
        super().__init__(name)
        self.homes, self.__path__ = homes, __path__
    def __getattr__(self, name):
        if name not in self.homes:
            raise AttributeError(name)
        return getattr(importlib.import_module(self.__name__ + '.' + self.homes[name]), name)
sys.modules[__name__] = Lazy(__name__, {homes})
"""


class RandomPackages:
    """Draws a package `app` and a package `lib` that it imports."""

    def __init__(self, chance, app, lib):
        self.chance, self.app, self.lib = chance, app, lib
        self.functions = 0

    def pick(self, *choices):
        return self.chance.choice(choices)

    def test(self):
        return self.pick(
            "A",
            "B",
            "not A",
            "items",
            "1 in items",
            "TYPE_CHECKING",
            "__name__ == '__main__'",
            f"outside.flag({self.chance.randrange(3)})",
            f"outside.flag({self.chance.randrange(3)}) and B",
            "A or outside.flag(0)",
            "hasattr(torch, 'gone')",
            "not hasattr(torch, 'gone')",
            "getattr(torch, 'gone', None) is None",
            "torch.__version__.startswith('1.')",
            "int(torch.__version__.split('.')[1]) >= 13",
            "sys.version_info < (3, 0)",
        )

    def simple(self, package, exits):
        module, name = self.pick(*MODULES), self.pick("x", "y")
        return self.pick(
            "torch.gone",
            "from torch import gone",
            "import torch.gone",
            "import torch.version",
            "x = 1",
            "y = 2",
            "pass",
            "A = False",
            "B = not B",
            "A = outside.flag(1)",
            "items.append(1)",
            "outside.same(items).append(1)",
            "torch.gone = 1",
            "setattr(torch, 'gone', 1)",
            "outside.same(torch).gone = 1",
            "sys.modules['torch.gone'] = torch",
            "outside.risky(0)",
            "assert torch.__version__ >= '2'",
            self.pick("raise ImportError", "pass"),
            f"import {package}.{module}",
            f"from . import {module}",
            f"from .{module} import {name}",
            f"from {self.lib} import {name}",
            f"import {self.lib}; {self.lib}.{name}",
            f"from {self.lib}.{module} import {name}",
            f"importlib.import_module('{self.lib}.{self.pick('a', 'z')}')",
            *exits,
            *exits,
        )

    def block(self, package, depth, exits=()):
        text = "\n".join(self.statement(package, depth, exits) for _ in range(self.chance.randint(1, 2)))
        return textwrap.indent(text, "    ")

    def statement(self, package, depth, exits=()):
        if depth == 0 or self.chance.random() < 0.35:
            return self.simple(package, exits)

        def body(more=exits):
            return self.block(package, depth - 1, more)

        errors = ("ImportError", "AttributeError", "Exception", "(KeyError, ModuleNotFoundError)")
        kind = self.chance.randrange(8)
        if kind < 3:
            other = self.pick("", f"\nelse:\n{body()}", f"\nelif {self.test()}:\n{body()}")
            return f"if {self.test()}:\n{body()}{other}"
        if kind < 5:
            end = self.pick("", f"\nelse:\n{body()}", f"\nfinally:\n{body()}")
            return f"try:\n{body()}\nexcept {self.pick(*errors)}:\n{body((*exits, 'raise'))}{end}"
        if kind == 5:
            values = self.pick("(1, 2)", "()", "list(items)", "range(outside.flag(1))")
            return self.pick(
                f"for _ in {values}:\n{body((*exits, 'break', 'continue'))}",
                f"with outside.quiet():\n{body()}",
            )
        self.functions += 1
        name = f"f{self.functions}"
        start = self.pick("global A, B", "A = B = False")
        use = self.pick(f"{name}()", f"A = {name}()", f"outside.call({name})", "pass")
        decorator = self.pick("", "", "@outside.same\n")
        return f"{decorator}def {name}():\n    {start}\n{body(('return True', 'return'))}\n{use}"

    def module(self, package, size):
        lines = [self.statement(package, 2) for _ in range(self.chance.randint(0, size))]
        lines += [f"{name} = 0" for name in "xy" if self.chance.random() < 0.8]
        if self.chance.random() < 0.3:
            lines.insert(
                self.chance.randint(0, len(lines)),
                f"from {self.pick(package, self.lib)}.{self.pick(*MODULES)} import *",
            )
        return HEADER + "\n".join(lines) + "\n"

    def files(self, package):
        files = {f"{package}/{name}.py": self.module(package, 1) for name in MODULES}
        top = self.module(package, 4 if package == self.app else 1)
        if package == self.lib and self.chance.random() < 0.4:
            homes = {name: self.pick(*MODULES) for name in "xy" if self.chance.random() < 0.8}
            top = HEADER + self.pick(LAZY_FUNCTION, LAZY_CLASS).format(homes=homes)
        return {**files, f"{package}/__init__.py": top}
