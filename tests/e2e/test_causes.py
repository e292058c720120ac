"""Each cause, from a compiled fixture that has the fault, beside a near miss that does not.

Where the binaries show the cause, the fixtures go to `check` and `doctor` too, through `agreed`.
"""

from dataclasses import replace

from support.agreement import Said, disagreements
from support.causes import calls, cause_of, causes, ids, library, module, text_of, unresolved, warning
from support.product import make_venv
from support.standin import GCC7, IMPORTS, SWALLOWS, Extension, Torch, compile_library, recipe
from support.wheels import pure, write_files

ORIGIN = "-Wl,-rpath,$ORIGIN"
ONLY_IMPORT = {"recipe": {**recipe(), "probes": [{"name": "import", "import": "ext"}]}}
# Where a command cannot see what `run` sees, and what it says instead.
LIMITS = {
    # `check` runs none of the package's Python, which may first import torch, or load a library of its own.
    ("check", "torch-not-first"): Said(),
    ("check", "no-rpath"): Said(),
    # Nor does it know whether a function that is bound lazily gets called, so the cell is `unknown`.
    ("check", "not-called"): Said(causes=("own-symbol",)),
    # It has no interpreter whose exports it could read.
    ("check", "python-symbol"): Said(),
    # `doctor` imports and calls nothing, so a function that is bound lazily is not missed yet.
    ("doctor", "called"): Said(warnings=("own-symbol",)),
}


def probing(code, **keys):
    return {"recipe": recipe({"name": "code", "code": f"import ext\n{code}", **keys})}


def lay_out(matrix, rows, columns):
    """A matrix of rows, each an Extension or one with the keys of its entry, on named stand-ins."""
    torches = [
        {"wheel": torch.wheel().save(matrix.folder / "columns" / name), "id": name}
        for name, torch in (columns or {"torch": Torch()}).items()
    ]
    entries = []
    for name, row in rows.items():
        extension, keys = row if isinstance(row, tuple) else (row, {})
        wheel = extension.wheel().save(matrix.folder / "rows" / name)
        entries.append({"recipe": recipe(), "wheels": [wheel], "id": name, **keys})
    return {"torch": torches, "extensions": entries}


def grid(matrix, rows, columns=None):
    return matrix.run(lay_out(matrix, rows, columns))


def agreed(matrix, rows, columns=None):
    """As `grid`, but `check` on the same file, and `doctor` on each pair, must say what `run` says."""
    spec = lay_out(matrix, rows, columns)
    run = matrix.run(spec)
    found = disagreements(matrix, spec, run, LIMITS)
    assert not found, "\n".join(found)
    return run


def with_sibling(code, sibling, **keys):
    """An extension that links, and ships, libhelper.so."""
    keys = {"flags": (ORIGIN,), **keys}
    return Extension(code=code, needs={"libhelper.so": sibling}, files={"ext/libhelper.so": sibling}, **keys)


def test_torch_version(matrix):
    # The extension exports the inline member itself, which must not make the class its own.
    new_class = "namespace c10 { struct Later { void mine() {} void theirs(); }; }"
    rows = {
        "older": Extension(against=Torch("1.11.0"), requires=("torch==1.11.0",)),
        "swallowed": Extension(against=Torch("1.11.0"), init=SWALLOWS),
        "parameters": Extension(
            code=calls(
                "namespace c10 { long maybe_wrap_dim(long, long, bool); }", "c10::maybe_wrap_dim(1, 2, true)"
            )
        ),
        "new-class": Extension(code=calls(new_class, "c10::Later().mine(); c10::Later().theirs()")),
        "patch-release": Extension(against=Torch("1.12.1"), requires=("torch>=1.12.1",)),
    }
    run = agreed(matrix, rows, {"1.11": Torch("1.11.0"), "1.12": Torch()})
    found = {row: cause_of(run.cell(row, "1.12")) for row in rows}
    assert found == {**dict.fromkeys(rows, "torch-version"), "patch-release": None}
    older = run.cell("older", "1.12")["cause"]
    assert "at::twice_v1_11(double): not in libtorch_cpu.so" in text_of(older)
    assert "passes on 1.11." in older["fix"] and "torch==1.11.0" in older["fix"]
    assert "libc10.so has c10::maybe_wrap_dim(long, long)" in text_of(run.cell("parameters", "1.12")["cause"])
    assert unresolved(run.cell("parameters", "1.11")) == 2
    assert "torch>=1.12.1" in warning(run.cell("patch-release", "1.12"), "torch-version")


def test_string_abi_and_standard_library(matrix):
    new = Torch(cxx11_abi=True)
    greet = "#include <string>\nnamespace helper { long greet(const std::string& name)"
    rows = {
        "old": Extension(),
        "new": Extension(against=new),
        "new-and-older": Extension(against=replace(new, version="1.11.0")),
        "sibling": with_sibling(
            calls(greet + "; }", 'helper::greet("")'), library("libhelper.so", greet + " { return 1; } }")
        ),
        "no-string-crosses": with_sibling(
            calls('extern "C" long size();', "size()"),
            library(
                "libhelper.so",
                '#include <string>\nextern "C" long size() { return std::string("a").size(); }',
            ),
        ),
        "libc++": Extension(cxx="clang++", flags=("-stdlib=libc++",)),
        "clang": Extension(cxx="clang++"),
    }
    run = agreed(matrix, rows, {"old": Torch(), "new": new})
    assert {row: cause_of(run.cell(row, "old")) for row in rows} == {
        **dict.fromkeys(["old", "no-string-crosses", "clang"]),
        **dict.fromkeys(["new", "new-and-older", "sibling"], "cxx11-abi"),
        "libc++": "cxx-stdlib",
    }
    assert "-D_GLIBCXX_USE_CXX11_ABI=0" in run.cell("new", "old")["cause"]["fix"]
    assert "-D_GLIBCXX_USE_CXX11_ABI=1" in run.cell("old", "new")["cause"]["fix"]
    assert ids(run.cell("new-and-older", "old")["also"]) == ["torch-version"]
    assert run.cell("new", "old")["also"] == run.cell("libc++", "old")["also"] == []
    assert "libhelper.so has helper::greet(std::__cxx11::string const&)" in text_of(
        run.cell("sibling", "old")["cause"]
    )


def test_pybind11_key(matrix):
    other = Extension(against=Torch(pybind_abi=GCC7))
    apart = module("_apart", "", f'-DPYBIND11_BUILD_ABI="{GCC7}"')
    frames = (
        "raise RuntimeError('x\\nException raised from f at a.cpp:1 (most recent call first):\\nframe #0: f')"
    )
    run = agreed(
        matrix,
        {
            "other-key": other,
            "not-provoked": (other, ONLY_IMPORT),
            "nothing-crosses": Extension(
                init=IMPORTS + "from . import _apart\n", files={"ext/_apart.so": apart}
            ),
            "frames-alone": (Extension(), probing(frames)),
        },
    )
    assert causes(run) == {
        "other-key": "pybind11-abi",
        "not-provoked": "pass",
        "nothing-crosses": "pass",
        "frames-alone": "unknown",
    }
    assert "_cxxabi1011__" in warning(run.cell("not-provoked"), "pybind11-abi")
    assert "pybind11-abi" not in ids(run.cell("nothing-crosses")["warnings"])


def test_borrowed_symbol(matrix):
    # libstdc++ has the second from GLIBCXX_3.4.30, and never had the first.
    lent = 'void lent() asm("_ZNSt6future4lentEv"); void late() asm("_ZSt21__glibcxx_assert_failPKciS0_S0_");'
    lender = Torch(code=lent + "void lent() {} void late() {}")
    rows = {
        "only-torch-has-it": Extension(against=lender, code=calls(lent, "lent()")),
        "the-host-hides-it": Extension(against=lender, code=calls(lent, "late()")),
        "from-libstdc++": Extension(code=calls(lent, "late()")),
    }
    run = agreed(matrix, rows, {"lender": lender, "plain": Torch()})
    failing = {
        (cell["extension"], cell["torch"]): cause_of(cell) for cell in run.cells if cell["state"] != "pass"
    }
    assert failing == {("only-torch-has-it", "plain"): "borrowed-symbol"}
    assert "only torch's libtorch_cpu.so" in warning(
        run.cell("only-torch-has-it", "lender"), "borrowed-symbol"
    )
    assert "GLIBCXX_3.4.30" in warning(run.cell("the-host-hides-it", "plain"), "borrowed-symbol")
    assert "borrowed-symbol" not in ids(run.cell("from-libstdc++", "plain")["warnings"])
    assert "GLIBCXX_3.4.30" in warning(run.cell("from-libstdc++", "plain"), "system-runtime")


def versioned(name, version):
    files = {"library.cpp": 'extern "C" void future() {}', "versions": f"{version} {{ global: future; }};"}
    return compile_library(name, files, ["-Wl,--version-script=versions"])


def test_system_runtime(matrix):
    future = calls('extern "C" void future();', "future()")
    run = agreed(
        matrix,
        {
            "newer-glibc": Extension(code=future, needs={"libm.so.6": versioned("libm.so.6", "GLIBC_2.999")}),
            "version-is-there": with_sibling(future, versioned("libhelper.so", "HELPER_2")),
            "other-library-too-old": replace(
                with_sibling(future, versioned("libhelper.so", "HELPER_2")),
                files={"ext/libhelper.so": versioned("libhelper.so", "HELPER_1")},
            ),
        },
    )
    assert causes(run) == {
        "newer-glibc": "system-runtime",
        "version-is-there": "pass",
        "other-library-too-old": "missing-library",
    }
    assert "needs GLIBC_2.999" in text_of(run.cell("newer-glibc")["cause"])


def test_missing_library_and_import_order(matrix):
    cuda = Torch(variant="cu113")
    helper = library("libhelper.so", "")
    feature = library("libfeature.so", "", against=Torch(), needs={"libhelper.so": helper})
    tries = (
        "import ctypes\ntry:\n    ctypes.CDLL(__path__[0] + '/libfeature.so')\nexcept OSError:\n    pass\n"
    )
    first = "from ._C import *\n"
    run = agreed(
        matrix,
        {
            "cuda": Extension(
                code=calls("", "at::cuda::device_count()"),
                needs={"libtorch_cuda.so": cuda.libraries()["libtorch_cuda.so"]},
            ),
            "not-shipped": Extension(needs={"libhelper.so": helper}),
            "no-rpath": with_sibling("", helper, flags=()),
            "feature": Extension(init=IMPORTS + tries, files={"ext/libfeature.so": feature}),
            "torch-not-first": Extension(init=first),
            "finds-torch-itself": (
                Extension(init=first, flags=("-Wl,-rpath,$ORIGIN/../torch/lib",)),
                ONLY_IMPORT,
            ),
        },
    )
    assert causes(run) == {
        **dict.fromkeys(["cuda", "not-shipped", "no-rpath"], "missing-library"),
        **dict.fromkeys(["feature", "finds-torch-itself"], "pass"),
        "torch-not-first": "import-order",
    }
    assert "no CUDA" in run.cell("cuda")["cause"]["fix"]
    assert run.cell("cuda")["also"] == []
    assert "$ORIGIN" in run.cell("no-rpath")["cause"]["fix"]
    assert "libhelper.so" in warning(run.cell("feature"), "missing-library")


def test_a_swallowed_load_fails_over_any_gpu_library(matrix):
    absent = ["libcublas.so.11", "libnvjpeg.so.11", "libnppc.so.11", "libcufile.so.0", "librocblas.so.0"]
    tries = "import ctypes\ntry:\n    ctypes.CDLL(__path__[0] + '/image.so')\nexcept OSError:\n    pass\n"
    extensions = []
    for needed in absent:
        name = needed.partition(".")[0]
        image = library("image.so", "", against=Torch(), needs={needed: library(needed, "")})
        extensions.append(Extension(name, init=IMPORTS + tries, files={f"{name}/image.so": image}))
    wheels = [package.wheel().save(matrix.folder) for package in [Torch(), *extensions]]
    expected = {extension.name: "missing-library" for extension in extensions}

    doctor = matrix("doctor", make_venv(matrix.folder / "env", *wheels, env=matrix.env), "--json")
    assert {one["summary"].split()[0]: one["id"] for one in doctor.json["findings"]} == expected
    rows = [
        {"recipe": recipe(name=name), "wheels": wheel, "id": name}
        for name, wheel in zip(expected, wheels[1:])
    ]
    assert causes(matrix.run({"torch": {"wheel": wheels[0]}, "extensions": rows})) == expected


def test_own_symbol(matrix):
    kernel = "namespace ext { void kernel(); }"
    lazily = "import os, sys, torch\nsys.setdlopenflags(os.RTLD_LAZY)\nfrom ._C import *\n"
    lazy = Extension(code=calls(kernel, "ext::kernel()"), init=lazily, flags=("-Wl,-z,lazy",))
    defined = library("libhelper.so", "namespace ext { void kernel() {} }")
    rows = {
        "left-out": Extension(code=calls(kernel, "ext::kernel()")),
        "torch-in-parameters": Extension(code=calls("void quantize(c10::Error*);", "quantize(nullptr)")),
        "in-a-torch-namespace": Extension(
            code=calls("namespace at::ours { void one() {} void two(); }", "at::ours::two()")
        ),
        "not-linked": Extension(code=calls(kernel, "ext::kernel()"), files={"ext/libhelper.so": defined}),
        "extern-c": with_sibling(
            calls("void plain();", "plain()"), library("libhelper.so", 'extern "C" void plain() {}')
        ),
        "called": (lazy, probing("import ctypes\nctypes.CDLL(ext._C.__file__).planted()")),
        "linked": with_sibling(calls(kernel, "ext::kernel()"), defined),
        "weak": Extension(code=calls("[[gnu::weak]] void perhaps();", "if (perhaps) perhaps()")),
        "not-called": lazy,
    }
    run = agreed(matrix, rows)
    passing = dict.fromkeys(["linked", "weak", "not-called"], "pass")
    assert causes(run) == {**dict.fromkeys(rows, "own-symbol"), **passing}
    assert "against libhelper.so" in run.cell("not-linked")["cause"]["fix"]
    assert 'extern "C"' in text_of(run.cell("extern-c")["cause"])
    assert "not called yet" in warning(run.cell("not-called"), "own-symbol")
    assert "own-symbol" not in ids(run.cell("weak")["warnings"])


def test_check_proves_nothing_of_a_function_that_may_be_bound_lazily(matrix):
    function, variable = calls("void kernel();", "kernel()"), calls("extern int factor;", "++factor")
    lazily = "import os, sys, torch\nsys.setdlopenflags(os.RTLD_LAZY)\nfrom ._C import *\n"
    lazy = Extension(code=function, init=lazily, flags=("-Wl,-z,lazy",))
    rows = {
        "lazy": lazy,
        "comment": replace(lazy, init="# no RTLD_LAZY\n" + IMPORTS),
        "bound-now": replace(lazy, flags=("-Wl,-z,now",)),
        "variable": replace(lazy, code=variable),
    }
    spec = lay_out(matrix, rows, None)
    checked = matrix("check", matrix.write(spec), "--json")
    assert checked.by("extension") == {**dict.fromkeys(rows, "fail"), "lazy": "unknown"}
    folder = write_files(matrix.folder / "unpacked", lazy.wheel().files)
    cell = matrix("check", folder, "--torch", spec["torch"][0]["wheel"], "--json").cell()
    assert cell["state"] == "unknown" and "RTLD_LAZY" in cell["detail"]


def test_python_abi(matrix):
    old = {"ext/_old.cpython-36m-x86_64-linux-gnu.so": module("_old")}
    importing = IMPORTS + "from . import _old\n"
    run = agreed(
        matrix,
        {
            "python-symbol": Extension(code=calls('extern "C" void _PyLong_Gone();', "_PyLong_Gone()")),
            "tag": Extension(init=importing, files=old),
            "both-tags": Extension(init=importing, files={**old, "ext/_old.so": module("_old")}),
        },
    )
    assert causes(run) == {"python-symbol": "python-abi", "tag": "python-abi", "both-tags": "pass"}


def test_numpy_abi(matrix, index):
    index.publish(pure("numpy", "2.0.0"))
    importing = IMPORTS + "from . import _old\n"
    complaint = 'PySys_WriteStderr("A module that was compiled using NumPy 1.x cannot be run in\\n");'
    refusal = 'return PyErr_Format(PyExc_ImportError, "numpy.core.multiarray failed to import");'

    def with_numpy(body):
        return Extension(init=importing, files={"ext/_old.so": module("_old", body)}, requires=("numpy",))

    run = grid(
        matrix,
        {
            "numpy": with_numpy(complaint + refusal),
            "complains-only": (with_numpy(complaint), probing("assert False")),
        },
    )
    assert causes(run) == {"numpy": "numpy-abi", "complains-only": "unknown"}
    assert "numpy<2" in run.cell("numpy")["cause"]["fix"]


def test_a_passing_cell_warns_of_a_numpy_that_its_torch_cannot_use(matrix, index):
    index.publish(pure("numpy", "1.26.4"), pure("numpy", "2.0.0"))
    run = grid(matrix, {"two": Extension(requires=("numpy",)), "one": Extension(requires=("numpy<2",))})
    assert causes(run) == {"two": "pass", "one": "pass"}
    assert "requires: ['numpy<2']" in warning(run.cell("two"), "numpy-abi")
    assert "numpy-abi" not in ids(run.cell("one")["warnings"])


def test_missing_module(matrix, index):
    index.publish(pure("helper"))
    needs = IMPORTS + "import helper\n"
    rows = {
        "undeclared": Extension(init=needs),
        "declared": Extension(init=needs, requires=("helper",)),
        "optional": Extension(init=IMPORTS + "try:\n    import helper\nexcept ImportError:\n    pass\n"),
    }
    run = grid(matrix, rows)
    assert causes(run) == {"undeclared": "missing-module", "declared": "pass", "optional": "pass"}
    assert "It needs helper" in text_of(run.cell("undeclared")["cause"])


def test_shadowed_install(matrix, tmp_path):
    stale = write_files(tmp_path / "stale", Extension(against=Torch("1.11.0")).wheel().files)
    working = write_files(tmp_path / "working", Extension(mark=1).wheel().files)
    run = grid(
        matrix,
        {
            "stale-first": (Extension(), {"prelude": f"import sys; sys.path.insert(0, '{stale}')"}),
            "working-first": (Extension(), {"prelude": f"import sys; sys.path.insert(0, '{working}')"}),
            "stale-last": (Extension(), {"prelude": f"import sys; sys.path.append('{stale}')"}),
        },
    )
    assert causes(run) == {
        "stale-first": "shadowed-install",
        "working-first": "shadowed-install",
        "stale-last": "pass",
    }
    assert str(stale) in text_of(run.cell("stale-first")["cause"])


def test_torch_broken(matrix):
    mixed = Torch(files={"torch/lib/libc10.so": Torch(cxx11_abi=True).libraries()["libc10.so"]})
    noisy = Torch(init="\nimport warnings\nwarnings.warn('undefined symbol: harmless')\n")
    run = agreed(matrix, {"ext": Extension()}, {"mixed": mixed, "noisy": noisy})
    assert run.cell("ext", "noisy")["state"] == "pass"
    broken = run.cell("ext", "mixed")
    assert (cause_of(broken), broken["also"]) == ("torch-broken", [])
    assert "libc10.so has c10::Error::Error(std::__cxx11::string const&)" in text_of(broken["cause"])


def test_version_guard(matrix):
    def guarded(test, message):
        return f"import torch\nif torch.__version__ {test}:\n    raise RuntimeError({message!r})\n{IMPORTS}"

    guard = guarded("!= '1.11.0'", "This needs another PyTorch")
    blames = SWALLOWS.replace("print(error)", "raise RuntimeError(f'not for torch {torch.__version__}')")
    run = grid(
        matrix,
        {
            "needless": Extension(init=guard),
            "older": Extension(init=guard, against=Torch("1.11.0")),
            "other-key": Extension(init=guard, against=Torch(pybind_abi=GCC7)),
            "other-reason": Extension(init=guarded("!= ''", "No licence file")),
            "after-a-failed-load": Extension(init=blames, against=Torch("1.11.0")),
        },
    )
    assert {cell["extension"]: [cause_of(cell), *ids(cell["also"])] for cell in run.cells} == {
        "needless": ["version-guard"],
        "older": ["version-guard", "torch-version"],
        "other-key": ["version-guard", "pybind11-abi"],
        "other-reason": ["unknown"],
        "after-a-failed-load": ["torch-version"],
    }


def test_duplicate_registration_crash_and_timeout(matrix):
    def registering(name):
        same = "double same(double value) { return value; }"
        return Extension(code=f'{same}\nconst bool again = torch::register_operator("{name}", same);')

    faulty = Extension(code=calls("#include <csignal>", "raise(SIGSEGV)"))
    waiting = Extension(code=calls("#include <unistd.h>", "sleep(60)"))
    plant = "import ctypes\nctypes.CDLL(ext._C.__file__).planted()"
    run = grid(
        matrix,
        {
            "twice": registering("ext::twice"),
            "other-name": registering("ext::other"),
            "segfault": (faulty, probing(plant)),
            "exits": (faulty, probing("import os\nos._exit(11)")),
            "hangs": (waiting, probing(plant, timeout=1)),
            "raises-timeout": (waiting, probing("raise TimeoutError")),
        },
    )
    assert causes(run) == {
        "twice": "duplicate-registration",
        "other-name": "pass",
        "segfault": "crash",
        "exits": "unknown",
        "hangs": "timeout",
        "raises-timeout": "unknown",
    }
    assert run.cell("twice")["also"] == []


def test_build(matrix):
    sources = {
        "standard": "#error C++17 or later compatible compiler is required to use PyTorch.",
        "header": "#include <THC/THC.h>",
        "api": "long gone() { return at::removed(); }",
        "typo": "int broken(",
        "warning": '#warning "error: only a warning"',
    }
    entries = [
        {
            "recipe": recipe(),
            "id": name,
            "path": write_files(matrix.folder / name, Extension(code=code).tree()),
        }
        for name, code in sources.items()
    ]
    run = matrix.run({"torch": [{"wheel": Torch().wheel().save(matrix.folder)}], "extensions": entries})
    assert causes(run) == {**dict.fromkeys(sources, "build"), "warning": "pass"}
    assert "-std=c++17" in run.cell("standard")["cause"]["fix"]
    assert "no THC/THC.h" in run.cell("header")["cause"]["summary"]
    assert "torch's C++ API" in run.cell("api")["cause"]["summary"]
    assert run.cell("typo")["cause"]["summary"] == "The build failed."
    assert "error" in text_of(run.cell("typo")["cause"])
