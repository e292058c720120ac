"""Which of a package's binaries stand in its way, and where they get their libraries from."""

import pytest
from support.causes import calls, cause_of, ids, library, module, text_of, warning
from support.product import PYTHON, make_venv
from support.shapes import grid, published
from support.standin import IMPORTS, Extension, Torch, holds
from support.wheels import PLATFORM, Wheel

TORCH = Torch()
USES_TORCH = calls("", "c10::maybe_wrap_dim(0, 1)")


def ops(against=TORCH, name="ops.so", code="", **needs):
    """A library that works on the minor version of that torch alone."""
    code += calls("", 'at::STANDIN_JOIN(twice_v, STANDIN_API)(c10::device_index("cpu"))')
    return library(name, code, against=against, needs=needs)


def needing(*names):
    return {name: library(name, "") for name in names}


@pytest.fixture
def check(matrix):
    def one(package, torch=TORCH, *args):
        wheels = [
            (side if isinstance(side, Wheel) else side.wheel()).save(matrix.folder)
            for side in (package, torch)
        ]
        return matrix("check", "--json", "--python", PYTHON, wheels[0], "--torch", wheels[1], *args).cell()

    return one


def test_a_python_tag_counts_only_on_a_module_that_is_meant(check):
    old = "ext/_old.cpython-36-x86_64-linux-gnu.so"
    assert check(Extension(files={old: ops()}))["state"] == "links"
    assert cause_of(check(Wheel("ext", "1", {old: module("_old")}))) == "python-abi"
    assert (
        check(Wheel("ext", "1", {old: module("_old"), "ext/new.abi3.so": module("new")}))["state"] == "links"
    )


def test_its_own_libpython_is_no_other_python(check):
    assert check(Extension(needs=needing(f"libpython{PYTHON}.so.1.0")))["state"] == "links"
    assert "python-abi" in str(check(Extension(needs=needing("libpython3.1.so.1.0"))))


def test_the_driver_is_taken_to_be_there(check):
    driver = {"libcuda.so.1": library("libcuda.so.1", 'extern "C" void cuInit() {}')}
    package = Extension(code=calls('extern "C" void cuInit();', "cuInit()"), needs=driver)
    cell = check(package)
    assert cell["state"] == "links" and "libcuda.so.1" in warning(cell, "missing-library")
    assert cause_of(check(package, Torch("1.13.0"))) == "torch-version"


def test_a_declared_dependency_brings_a_library(check, index):
    core = library("libcore.so", "void core() {}")
    tag = f"py3-none-{PLATFORM}"
    index.publish(
        Wheel("core", "1", {"core/lib/libcore.so": core}, tag=tag), Wheel("plain", "1", {"plain.py": ""})
    )
    index.publish(Wheel("core", "2", {"core/lib/libcore.so": library("libcore.so", "")}, tag=tag))

    def needs(*requires):
        return check(
            Extension(code=calls("void core();", "core()"), needs={"libcore.so": core}, requires=requires)
        )

    assert needs("plain", "core<2")["state"] == "links"
    assert needs("core")["state"] == "fail"
    for requires in [], ["plain"], ["absent"], ["core<2; extra == 'more'"]:
        assert needs(*requires)["state"] == "unknown", requires


@pytest.mark.parametrize(
    "path",
    [
        "torch-{}.{}/lib/ops.so",
        "lib/torch{}{}-cxx11-cu118/ops.so",
        "libops_pytorch_{}.{}.1.so",
        "ops_pt{}{}.so",
    ],
)
def test_one_library_for_each_torch(check, path):
    torches = {(1, 11): Torch("1.11.0", cxx11_abi=True), (1, 12): TORCH}
    wheel = Wheel("ext", "1", {f"ext/{path.format(*minor)}": ops(one) for minor, one in torches.items()})
    for torch in torches.values():
        cell = check(wheel, torch)
        assert (cell["state"], cell["warnings"]) == ("links", [])
    cell = check(wheel, Torch("1.13.0", cxx11_abi=True))
    assert ids([cell["cause"], *cell["also"]]) == ["torch-version"]
    assert "torch 1.11 and 1.12" in text_of(cell["cause"])
    assert cause_of(check(wheel, Torch(cxx11_abi=True))) == "cxx11-abi"


def test_one_library_for_each_patch_release(check):
    wheel = Wheel("ext", "1", {f"ext/libops_torch_1.12.{patch}.so": ops() for patch in (0, 1)})
    assert check(wheel, Torch("1.12.1"))["state"] == "links"
    assert "torch 1.12.0 and 1.12.1" in text_of(check(wheel, Torch("1.12.2"))["cause"])


def test_a_width_in_a_name_is_no_version(check):
    wheel = Wheel("ext", "1", {f"ext/ops_torch_{bits}.so": ops() for bits in (16, 32)})
    assert check(wheel)["state"] == "links"


def test_a_package_that_falls_back_on_another_copy_is_believed(matrix, index, tmp_path):
    copy = library("ops.so", USES_TORCH, against=TORCH)
    files = {f"ext/torch-1.{minor}/ops.so": copy for minor in (9, 10)}
    init = IMPORTS + "import ctypes\nctypes.CDLL(__path__[0] + '/torch-1.9/ops.so')\n"
    index.publish(TORCH, Extension(files=files, init=init))
    assert matrix.run(grid(published(holds("True")))).cell()["state"] == "pass"
    python = make_venv(tmp_path / "env", "torch", "ext", env=matrix.env)
    assert matrix("doctor", python).status == 0


def test_a_gpu_helper_that_nothing_links_is_loaded_on_demand(check):
    helper = ops(name="libstream.so", **needing("libnvrtc.so.12"))
    cell = check(Extension(files={"ext/libstream.so": helper}))
    assert cell["state"] == "links" and "libnvrtc.so.12" in warning(cell, "missing-library")
    linked = Extension(files={"ext/libstream.so": helper}, needs={"libstream.so": helper})
    assert cause_of(check(linked)) == "missing-library"
    assert cause_of(check(Wheel("ext", "1", {"ext/libstream.so": helper}))) == "missing-library"


def test_a_library_sees_what_its_parent_links(check):
    part = library(
        "libpart.so", calls("namespace c10 { long maybe_wrap_dim(long, long); }", "c10::maybe_wrap_dim(0, 1)")
    )
    assert check(Extension(files={"ext/libpart.so": part}, needs={"libpart.so": part}))["state"] == "links"
    assert check(Extension(files={"ext/libpart.so": part}))["state"] == "unknown"


def test_what_is_proven_comes_before_what_the_host_may_bring(check):
    files = {f"ext/decoder{n}.so": ops(**needing(f"libmovie.so.{n}")) for n in (4, 5)}
    assert check(Wheel("ext", "1", files))["state"] == "unknown"
    cell = check(Wheel("ext", "1", files), Torch("1.13.0"))
    assert ids([cell["cause"], *cell["also"]]) == ["torch-version", "missing-library"]


def test_an_environment_gives_the_python(matrix, index, tmp_path):
    index.publish(TORCH, Extension(tag=f"cp{PYTHON.replace('.', '')}-none-{PLATFORM}"))
    python = make_venv(tmp_path / "env", "torch", env=matrix.env)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "bin/python3").chmod(0o755)
    path = f"{tmp_path}/bin:{matrix.env['PATH']}"
    cell = matrix("check", "ext", "--torch", python.parents[1], "--json", env={"PATH": path}).cell()
    assert (cell["state"], cell["python"]) == ("links", PYTHON)


@pytest.mark.parametrize("names", [("_conv2d", "_conv3d"), ("ops16", "ops32"), ("ops_cpu", "ops_cuda")])
def test_a_like_name_does_not_excuse_a_library_that_lacks_a_symbol(check, names):
    sound, broken = (f"ext/{name}.so" for name in names)
    cell = check(Extension(files={sound: ops(), broken: ops(Torch("1.11.0"))}))
    assert cell["state"] == "unknown" and broken in warning(cell, "torch-version")


def test_a_dependency_with_a_copy_for_each_torch_gives_the_one_for_this_torch(check, index):
    def core(torch):
        return library("libcore.so", "void core() {}" if torch is TORCH else "")

    copies = {f"core/torch-{torch.version[:4]}/libcore.so": core(torch) for torch in (Torch("1.11.0"), TORCH)}
    index.publish(Wheel("core", "1", copies, tag=f"py3-none-{PLATFORM}"))
    needs = {"libcore.so": core(TORCH)}
    assert (
        check(Extension(code=calls("void core();", "core()"), needs=needs, requires=("core",)))["state"]
        == "links"
    )


def test_a_package_that_is_nothing_without_a_vendors_runtime_is_judged_by_its_module(check):
    """The profiler takes a symbol from the runtime that its parent loads."""
    profiler = ops(
        name="libprofiler.so", code='extern "C" void vendor_log();\nvoid log_it() { vendor_log(); }\n'
    )
    needs = {**needing("libvendor.so"), "libprofiler.so": profiler}
    package = Extension(files={"ext/libprofiler.so": profiler}, needs=needs)
    cell = check(package)
    assert (cell["state"], ids(cell["warnings"])) == ("unknown", ["missing-library"])
    assert cause_of(check(package, Torch("1.13.0"))) == "torch-version"
