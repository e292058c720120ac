"""seeds.py FOLDER: writes each fuzzer's first inputs into a folder of its name."""

import json
import random
import re
import sys
from pathlib import Path

from support import ROOT
from support.channel import CondaPackage
from support.images import SITE, Image, Link, installed, tar
from support.random_python import RandomPackages
from support.standin import Extension, Torch
from support.wheels import Wheel, write_files

EVERY_KEY = """\
x-common: &common {requires: ["numpy<2", dist/a-1-py3-none-any.whl], env: {A: 1, B: }}
python: [3.9, 3.10]
torch:
  - {<<: *common, version: ">=2.8,!=2.9.*", latest: 3, variants: cpu, index: "http://u:p@127.0.0.1/{variant}"}
  - {nightly: [2022-07-21, 20220722], find-links: ~/wheels}
  - {nightly: {from: 2022-07-01, to: 2022-07-09, last: 2}, runtime: libstdcxx-ng=8.5.0}
  - {conda: "pytorch=1.12.0=cpu*", channels: ./channel, id: conda}
  - {wheel: torch-1.12.0a0+git1-cp39-cp39-linux_x86_64.whl, toolchain: other}
  - {installed: /env/bin/python}
toolchains:
  other: {cxx: bin/clang++, cxxflags: -O0 -g}
extensions:
  - {recipe: canary, commits: [1234e56, v1], git: "git@host:x", build-with: self}
  - {recipe: functorch, releases: 1!0.2.1rc1.post2.dev3+cpu}
  - wheels: a-1-cp39-abi3-any.whl
    recipe:
      name: a
      build: {kind: command, command: [sh, "{out}"], folder: x, timeout: 1.5, submodules: no}
      probes:
        - {name: b, code: "1", raises: {type: E, match: m, cpp-frames: yes}, gpu: true}
        - {ops: "a::b", forbid-warnings: w}
        - {load: "*.so"}
        - command: |
            true
exclude: {torch: "2.*"}
expect: [{extension: a, cause: crash, reason: r}]
"""

ERRORS = [
    "ImportError: /x/site-packages/ext/_C.so: undefined symbol: _ZNK3c1010TensorImpl16sym_sizes_customEv",
    "OSError: /x/libops.so: undefined symbol: _ZNK5torch8autograd4Node4nameB5cxx11Ev, version X_1",
    "ImportError: _C.so: undefined symbol: _ZNK3c104Type3subERKNSt3__110shared_ptrIS0_EE",
    "ImportError: _C.so: undefined symbol: _ZNSt19basic_ostringstreamIcSt11char_traitsIcESaIcEEC1Ev",
    "ImportError: /x/_C.cpython-39-x86_64-linux-gnu.so: undefined symbol: _PyGen_Send",
    "ImportError: libcudart.so.11.0: cannot open shared object file: No such file or directory",
    "ImportError: /lib/libstdc++.so.6: version `GLIBCXX_3.4.29' not found (required by /x/_C.so)",
    "ImportError: libtorch_cpu.so: cannot enable executable stack as shared object requires",
    "AttributeError: '_OpNamespace' 'ext' object has no attribute 'twice'",
    'File "/home/u/.local/lib/python3.9/site-packages/ext/__init__.py", line 1\n'
    "RuntimeError: operator ext::twice does not exist",
    "RuntimeError: Dimension out of range\nException raised from wrap at x.cpp:1 (most recent call first):\n"
    "frame #0: c10::Error::Error() + 0x42 (0x7f in /x/torch/lib/libc10.so)",
    "A module that was compiled using NumPy 1.x cannot be run in\nNumPy 2.0.1",
    "Only a single TORCH_LIBRARY can be used to register the namespace ext\nSegmentation fault",
    "cannot fetch https://user:password@127.0.0.1/t/token/x?sig=1&a=2",
]


def torch_record():
    """The header and the body of a record with one library, as the fuzzer splits them."""

    def text(*items):
        return b"".join(bytes([len(item)]) + item for item in items)

    header = b"\0" + text(b"2.0.0", b"x86_64", b"c", b"", b"", b"1", b"") + b"\0\0" + text(b"t.whl", b"hash")
    names = [b"_ZN3c101fEv", b"a.h:1", b"c10::T", b"c10::T\tsize\t8"]
    pool = text(b"\0\0\0\0", b"".join(b"\0" + text(name) for name in names), b"nameless")
    sets = b"\3" + text(b"exports", b"\0\0", b"layouts", b"\2\1", b"landmarks", b"\1\0")
    library = (
        b"\0\2\0" + text(b"x86-64", b"libc10.so", b"") + b"\0\0\0\0\2" + text(b"libc.so.6", b"GLIBC_2.2")
    )
    return (
        header
        + pool
        + sets
        + b"\1"
        + text(b"torch/lib/libc10.so")
        + b"\0"
        + text(library)
        + bytes([len(header)])
    )


def set_files():
    """The texts in the unit tests' table of forms."""
    source = (ROOT / "tests/unit/set_forms_test.cpp").read_text()
    short = [text.replace("\\n", "\n") for text in re.findall(r'"([^"\n]*\\n[^"\n]*)"', source)]
    return [*re.findall(r'R"\((.*?)\)"', source, re.DOTALL), *short]


def archives():
    """Small images, roots and conda packages. The first has no hashes, so changes reach its layers."""
    files = {
        **installed(Wheel("torch", "1", {"torch/lib/libc10.so": Torch().libraries()["libc10.so"]})),
        "opt/venv/pyvenv.cfg": "home = /usr/bin",
        "etc/ld.so.conf": "include ld.so.conf.d/*\n/lib",
        "lib": Link("usr/lib"),
        f"{SITE}/a.pth": "../src",
        f"{SITE}/b.py": Link(f"{SITE}/a.pth", hard=True),
    }
    upper = {f"{SITE}/.wh.b.py": "", "opt/.wh..wh..opq": "", "lib/a.py": ""}
    manifest = json.dumps([{"Config": "c", "Layers": ["1", "2"]}])
    unhashed = {"manifest.json": manifest, "c": '{"os": "linux"}', "1": tar(files), "2": tar(upper)}
    package = CondaPackage("a", "1", {"site-packages/a.py": ""}, ("pytorch",), suffix=".conda")
    info = {"info/index.json": '{"depends": ["pytorch"]}', "info/files": "site-packages/a.py"}
    return [tar(unhashed), tar(files), tar(Image(upper).oci()), tar(info), package.content]


def seeds():
    extension = Extension(requires=("torch (>=1.12)", "six; extra == 'x'"))
    spread = Wheel("a", "1", {"a-1.data/platlib/a.py": "", "a-1.data/data/lib/a.so": ""})
    unpacked = b"\0".join(
        [b"a-1.dist-info/METADATA", extension.wheel().metadata, b"a-1.data/purelib/a/b.py", b"", b"a/c", b""]
    )
    inline = [
        "torch: {version: 1.12.0}\nextensions:\n- commits: v1\n  git: .\n  recipe:\n    "
        + path.read_text().replace("\n", "\n    ")
        for path in sorted(ROOT.glob("recipes/*.yaml"))
    ]
    as_json = json.dumps({"torch": [{"version": 2.1}], "extensions": [{"recipe": "canary"}]})
    matrices = [path.read_text() for path in sorted(ROOT.glob("matrices/*.yaml"))]
    pasted = json.loads((ROOT / "tests/unit/pasted_errors.json").read_text())
    return {
        "matrix_file": [EVERY_KEY, as_json, *inline, *matrices],
        "wheel": [spread.content, extension.wheel().content, unpacked],
        "elf": [extension.library(), *Torch().libraries().values()],
        "pasted_error": [*ERRORS, *(case["text"] for case in pasted["cases"])],
        "set_file": set_files(),
        "image": archives(),
        "python_import": [
            text
            for seed in range(10)
            for text in RandomPackages(random.Random(seed), "app", "torch").files("app").values()
        ],
        "torch_record": [torch_record()],
    }


if __name__ == "__main__":
    for reader, inputs in seeds().items():
        write_files(Path(sys.argv[1], reader), {f"seed-{i}": content for i, content in enumerate(inputs)})
