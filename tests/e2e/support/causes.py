"""Reading causes out of cells and findings, and small libraries to plant beside an extension."""

import re

from support.standin import Torch, compile_library


def ids(causes):
    return [cause["id"] for cause in causes]


def cause_of(cell):
    return cell["cause"] and cell["cause"]["id"]


def causes(outcome):
    """{row: cause id, or the state where there is no cause}, for a grid of one column."""
    return {cell["extension"]: cause_of(cell) or cell["state"] for cell in outcome.cells}


def text_of(cause):
    return "\n".join([cause["summary"], *cause["evidence"], cause["fix"]])


def warning(holder, name):
    """The text of the one warning with this id, in a cell or in the answer of `doctor`."""
    (found,) = (warning for warning in holder["warnings"] if warning["id"] == name)
    return text_of(found)


def unresolved(cell):
    """How many symbols the cell's causes say are missing in all."""
    said = "\n".join(text_of(cause) for cause in [cell["cause"], *cell["also"]] if cause)
    (count,) = set(re.findall(r"^(\d+) symbols? unresolved", said, re.MULTILINE)) or {0}
    return int(count)


def library(name, code, *flags, against=None, needs=None):
    """The bytes of a library of this C++. With `against`, it is built against that torch."""
    files, needs = {"library.cpp": code}, dict(needs or {})
    if against:
        files = {"library.cpp": f"#include <torch/config.h>\n#include <torch/standin.h>\n{code}"}
        files.update(against.headers())
        needs.update({name: built for name, built in against.libraries().items() if "python" not in name})
    return compile_library(name, files, flags, needs)


def module(name, body="", *flags):
    """The bytes of a Python module that takes nothing from torch, and runs `body` as it is imported."""
    code = f"""#include <torch/config.h>
        #include <torch/binding.h>
        static PyModuleDef definition = {{PyModuleDef_HEAD_INIT, "{name}", PYBIND11_INTERNALS_ID, -1}};
        PyMODINIT_FUNC PyInit_{name}() {{ {body} return PyModule_Create(&definition); }}"""
    return compile_library(f"{name}.so", {"module.cpp": code, **Torch().headers()}, flags)


def calls(declaration, call):
    """C++ that needs a function which it only declares."""
    return f'{declaration}\nextern "C" void planted() {{ {call}; }}\n'
