"""A stand-in torch and extensions of it: real wheels of really compiled libraries, a few kilobytes each."""

import hashlib
import json
import os
import re
import subprocess
import sysconfig
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from support import ROOT
from support.wheels import PLATFORM, Wheel, as_bytes, write_files

SOURCES = ROOT / "tests/e2e/standin"
COMPILED = ROOT / "build/standin"
PYTHON_HEADERS = sysconfig.get_paths()["include"]
GCC7, GCC9 = "_cxxabi1011", "_cxxabi1013"


def source(name):
    return (SOURCES / name).read_text()


def compile_library(name, files, flags=(), needs=None, cxx="g++"):
    """The bytes of shared library `name`, from the .cpp among `files`, linked to `needs` (name to bytes).

    Results are kept by a hash of all inputs, for other tests and later runs.
    """
    needs = needs or {}
    command = [cxx, "-shared", "-fPIC", "-I.", f"-I{PYTHON_HEADERS}", f"-Wl,-soname,{name}", "-o", name]
    command += [file for file in files if file.endswith(".cpp")]
    command += [
        "-L.",
        "-Wl,--no-as-needed",
        *(f"-l:{library}" for library in needs),
        "-Wl,--as-needed",
        *flags,
    ]
    inputs = {**files, **needs}
    key = repr([command, [(file, hashlib.sha256(as_bytes(text)).digest()) for file, text in inputs.items()]])
    kept = COMPILED / hashlib.sha256(key.encode()).hexdigest()
    if not kept.exists():
        COMPILED.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=COMPILED) as folder:
            subprocess.run(command, cwd=write_files(Path(folder), inputs), check=True)
            os.replace(Path(folder, name), kept)
    return kept.read_bytes()


@dataclass
class Torch:
    """One build of the stand-in. An extension of it loads on builds with the same minor version and string
    ABI; torch's exceptions keep their type in it only where `pybind_abi` is the same too.
    """

    version: str = "1.12.0"
    variant: str = ""  # "cu113" adds libtorch_cuda.so
    pybind_abi: str = GCC9
    cxx11_abi: bool = False
    requires: tuple = ()
    tag: str = f"py3-none-{PLATFORM}"
    code: str = ""  # C++ to add to libtorch_cpu.so
    init: str = ""  # Python to add to torch/__init__.py
    files: dict = field(default_factory=dict)  # added to the wheel, or replacing its own

    @property
    def name(self):
        """Its version with the variant, which is also its column's name."""
        return f"{self.version}+{self.variant.replace('-', '.')}" if self.variant else self.version

    @property
    def cuda(self):
        match = re.fullmatch(r"cu(\d+)(\d)", self.variant)
        return match and ".".join(match.groups())

    @property
    def commit(self):
        return hashlib.sha1(self.version.encode()).hexdigest()

    @property
    def api(self):
        return "_".join(self.version.split(".")[:2])

    def headers(self):
        settings = {
            "_GLIBCXX_USE_CXX11_ABI": int(self.cxx11_abi),
            "PYBIND11_BUILD_ABI": f'"{self.pybind_abi}"',
            "STANDIN_API": self.api,
            "TORCH_VERSION": f'"{self.name}"',
        }
        return {
            "torch/config.h": "".join(f"#ifndef {k}\n#define {k} {v}\n#endif\n" for k, v in settings.items()),
            "torch/standin.h": source("torch/standin.h"),
            "torch/binding.h": source("torch/binding.h"),
        }

    def libraries(self):
        """The contents of torch/lib."""
        built = {}

        def add(name, *flags, code=""):
            files = {header: source(f"torch/{header}") for header in ("standin.h", "binding.h")}
            files["library.cpp"] = source(f"torch/{name}.cpp") + code
            flags = [f"-D_GLIBCXX_USE_CXX11_ABI={int(self.cxx11_abi)}", "-Wl,-rpath,$ORIGIN", *flags]
            built[f"lib{name}.so"] = compile_library(f"lib{name}.so", files, flags, built)

        add("c10")
        add("torch_cpu", f"-DSTANDIN_API={self.api}", code=self.code)
        if self.cuda:
            add("torch_cuda")
        add("torch_python", f'-DPYBIND11_BUILD_ABI="{self.pybind_abi}"')
        return built

    def wheel(self):
        libraries = self.libraries()
        stub = {"stub.cpp": source("torch/stub.cpp")}
        version = {"__version__": self.name, "cuda": self.cuda, "hip": None, "git_version": self.commit}
        files = {
            "torch/__init__.py": source("torch/package.py") + self.init,
            "torch/utils.py": source("torch/utils.py"),
            "torch/version.py": "".join(f"{key} = {value!r}\n" for key, value in version.items()),
            "torch/_C.abi3.so": compile_library("_C.abi3.so", stub, ["-Wl,-rpath,$ORIGIN/lib"], libraries),
            "torch/share/cmake/Torch/TorchConfig.cmake": source("torch/TorchConfig.cmake"),
            **{f"torch/lib/{name}": content for name, content in libraries.items()},
            **{f"torch/include/{name}": text for name, text in self.headers().items()},
            **self.files,
        }
        return Wheel("torch", self.name, files, self.requires, self.tag)


IMPORTS = "import torch\nfrom ._C import *\n"
SWALLOWS = "import torch\ntry:\n    from ._C import *\nexcept ImportError as error:\n    print(error)\n"


@dataclass
class Extension:
    """An extension of the stand-in, as a wheel built `against` a torch or as a source tree.

    It has the operator `NAME::twice`, the functions `wrap_dim` and `device_index`, and the constants `mark`,
    `built_against` and `compiler`.
    """

    name: str = "ext"
    version: str = "1.0"
    against: Torch = field(default_factory=Torch)
    requires: tuple = ()
    tag: str = f"py3-none-{PLATFORM}"
    mark: int = 0
    init: str = IMPORTS  # its __init__.py
    code: str = ""  # C++ to add to its library
    files: dict = field(default_factory=dict)  # added to the wheel or the tree
    cxx: str = "g++"  # these three apply to the wheel only
    flags: tuple = ()
    needs: dict = field(default_factory=dict)  # further libraries to link to, name to bytes

    @property
    def row(self):
        return f"{self.name}=={self.version}"

    def cpp(self):
        settings = (
            f'#define NAME "{self.name}"\n#ifndef MARK\n#define MARK {self.mark}\n#endif\n{self.code}\n'
        )
        return {"extension.cpp": source("extension/extension.cpp"), "settings.h": settings}

    def library(self):
        """Like one from cpp_extension, it has no RPATH, so it loads only after `import torch`."""
        torch = self.against.libraries()
        needs = {name: torch[name] for name in ("libtorch_cpu.so", "libc10.so")}
        files = {**self.cpp(), **self.against.headers()}
        return compile_library("_C.so", files, self.flags, {**needs, **self.needs}, self.cxx)

    def wheel(self):
        files = {f"{self.name}/__init__.py": self.init, f"{self.name}/_C.so": self.library(), **self.files}
        return Wheel(self.name, self.version, files, self.requires, self.tag)

    def tree(self):
        """Its source, which builds with setup.py, with CMake (operators only) or with build.sh."""
        project = {"name": self.name, "version": self.version, "install_requires": list(self.requires)}
        return {
            **{name: source(f"extension/{name}") for name in ("setup.py", "CMakeLists.txt", "build.sh")},
            **self.cpp(),
            "project.json": json.dumps(project),
            f"{self.name}/__init__.py": self.init,
            **self.files,
        }


def recipe(*probes, name="ext", **keys):
    """An Extension's recipe: an import, then these probes or the usual three. It builds with build.sh."""
    usual = [
        {"name": "operators", "ops": [f"{name}::twice"]},
        {"name": "call", "code": f"import torch, {name}\nassert torch.ops.{name}.twice(2) == 4"},
        {
            "name": "exception",
            "code": f"import {name}\n{name}.wrap_dim(3, 3)",
            "raises": {"type": "IndexError", "match": "Dimension out of range"},
        },
    ]
    return {
        "name": name,
        "package": name,
        "build": {"kind": "command", "command": ["sh", "build.sh", name, "{out}"]},
        "probes": [{"name": "import", "import": name}, *(probes or usual)],
        **keys,
    }


def holds(condition, name="holds"):
    """A probe that asserts a Python expression, with os, sys, torch and ext imported."""
    return {"name": name, "code": f"import os, sys, torch, ext\nassert {condition}"}
