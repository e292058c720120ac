"""`run`, `check`, `doctor`, `find` and the page give one verdict on each fault that files can show."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from support.causes import calls, cause_of, ids, library, module
from support.gpus import cuda_torch, kernels
from support.layouts import READS_NUMEL, LaidOut, extension
from support.product import PYTHON, make_venv
from support.standin import IMPORTS, Extension, Torch, compile_library, recipe
from support.wheels import write_files

# No machine has a driver of this version.
DRIVER = {"libcuda.so.99": library("libcuda.so.99", 'extern "C" void cuInit() {}')}
CALLS_DRIVER = 'extern "C" void cuInit();\nextern "C" void starts() { cuInit(); }\n'
MACHINE = {"gpu": "h100", "driver": "535"}
TORCH = cuda_torch("1.12.0", "12.2", "sm_90")
LENT = 'void lent() asm("_ZNSt6future4lentEv");'


def faults_of_packages():
    """{cause: an extension that has this fault beside TORCH}, and under None one that is sound."""
    future = {"m.cpp": 'extern "C" void future() {}', "versions": "GLIBC_2.999 { global: future; };"}
    newer_libm = compile_library("libm.so.6", future, ["-Wl,--version-script=versions"])
    # Bytes 18 and 19 of an ELF file name its processor, and 243 is RISC-V.
    own = Extension().library()
    foreign = own[:18] + (243).to_bytes(2, "little") + own[20:]
    return {
        None: Extension(),
        "platform": Extension(files={"{name}/_C.so": foreign}),
        "torch-version": Extension(against=Torch("1.11.0")),
        "cxx11-abi": Extension(against=Torch(cxx11_abi=True)),
        "cxx-stdlib": Extension(cxx="clang++", flags=("-stdlib=libc++",)),
        "borrowed-symbol": Extension(against=Torch(code=LENT + "void lent() {}"), code=calls(LENT, "lent()")),
        "system-runtime": Extension(
            code=calls('extern "C" void future();', "future()"), needs={"libm.so.6": newer_libm}
        ),
        "missing-library": Extension(needs={"libnvjpeg.so.99": library("libnvjpeg.so.99", "")}),
        "own-symbol": Extension(code=calls("namespace ours { void kernel(); }", "ours::kernel()")),
        "python-abi": Extension(
            init=IMPORTS + "from . import _old\n",
            files={"{name}/_old.cpython-36m-x86_64-linux-gnu.so": module("_old")},
        ),
        "cuda-libraries": Extension(
            code=calls('extern "C" void cufftLater();', "cufftLater()"),
            needs={
                "libcufft.so.99": library(
                    "libcufft.so.99", 'extern "C" void cufftLater() {}', "-Wl,--default-symver"
                )
            },
            flags=("-Wl,-rpath,$ORIGIN",),
            files={
                "{name}/libcufft.so.99": library(
                    "libcufft.so.99", 'extern "C" void cufftPlan() {}', "-Wl,--default-symver"
                )
            },
        ),
        "python-api": Extension(init=IMPORTS + "from torch.utils import gone\n"),
        "version-guard": Extension(init=IMPORTS + "assert torch.__version__.startswith('2.')\n"),
        "gpu-arch": Extension(code=kernels("sm_80")),
        "gpu-driver": Extension(code=kernels("compute_80", isa=(8, 5))),
    }


def fault_of_a_layout():
    built_for, torch = LaidOut("7.1.0"), LaidOut("7.3.0", members="long numel_; long offset_;")
    return (
        torch,
        {"torch-layout": extension(built_for, READS_NUMEL, name="torch_layout")},
        {"recorded": [built_for, torch]},
    )


def fault_of_torch():
    mixed = Torch(files={"torch/lib/libc10.so": Torch(cxx11_abi=True).libraries()["libc10.so"]})
    return mixed, {"torch-broken": Extension()}, {}


SCENES = {
    "packages": lambda: (TORCH, faults_of_packages(), {"machine": MACHINE}),
    "layout": fault_of_a_layout,
    "broken-torch": fault_of_torch,
    "cpu-torch": lambda: (Torch(), {"cpu-only": Extension()}, {"machine": MACHINE}),
}


def named(package, name, needs_driver):
    files = {path.format(name=name): content for path, content in package.files.items()}
    package = replace(package, name=name, files=files)
    if needs_driver:
        return replace(package, code=package.code + CALLS_DRIVER, needs={**package.needs, **DRIVER})
    return package


def recommended(visit, page, torch):
    """The packages that the page tells its reader to install on this torch."""
    tab = visit(f"{page.as_uri()}#torch={torch.version}/{PYTHON}")
    tab.wait("document.querySelector('#answer > *')")
    offered = tab.each("#answer input", "node.value.split('==')[0]")
    return set(offered + tab.texts("#answer .pass > p > b, #answer .links > p > b"))


@pytest.mark.parametrize("driver", ["not-needed", "present", "absent"])
@pytest.mark.parametrize("scene", SCENES)
def test_all_commands_agree(matrix, index, visit, tmp_path, scene, driver):
    torch, faults, settings = SCENES[scene]()
    if driver == "absent":
        # `run` learns of these from the import, which ends earlier for want of the driver.
        faults = {cause: one for cause, one in faults.items() if cause not in ("python-api", "version-guard")}
    # A package named `platform` would be hidden by Python's own module.
    names = {None: "sound", "platform": "other_platform"}
    wanted = {names.get(cause) or cause.replace("-", "_"): cause for cause in faults}
    packages = [named(faults[cause], name, driver != "not-needed") for name, cause in wanted.items()]
    index.publish(torch, *packages)
    for known in settings.get("recorded", ()):
        assert matrix("torchdb", "add", known.wheel().save(tmp_path)).status == 0
    machine = settings.get("machine", {})
    flags = [word for key, value in machine.items() for word in (f"--{key}", value)]
    variables = (
        {"LD_LIBRARY_PATH": str(write_files(tmp_path / "driver", DRIVER))} if driver == "present" else {}
    )
    # Only the verdicts are compared here, and test_find.py has the fixes.
    matrix.env["MATRIX_NO_SEARCH"] = "1"

    def row(name):
        probes = [{"name": "numel", "code": f"import {name}\nassert {name}.ops.numel(5) == 5"}] * (
            scene == "layout"
        )
        return {"recipe": recipe(*probes, name=name), "releases": "1.0", "env": variables}

    spec = {"torch": {"version": torch.version}, "extensions": [row(name) for name in wanted]}
    file = matrix.write({**spec, **({"machine": machine} if machine else {})})
    run = matrix("run", file, "--json")
    check = matrix("check", file, "--json")
    # Without its driver a sound package cannot be tried, and that is no verdict.
    untried = {name for name, cause in wanted.items() if not cause and driver == "absent"}
    for outcome, skipped in (run, untried), (check, set()):
        cells = {cell["extension"].partition("==")[0].replace("-", "_"): cell for cell in outcome.cells}
        assert {name: cause_of(cell) for name, cell in cells.items()} == wanted
        assert {name for name, cell in cells.items() if cell["compatibility"] == "not-judged"} == skipped
        usable = {name for name, cause in wanted.items() if not cause} - skipped
        assert {name for name, cell in cells.items() if cell["compatibility"] == "compatible"} == usable
        saved = write_files(tmp_path, {"saved.json": outcome.stdout}) / "saved.json"
        page = tmp_path / f"{outcome.json['run']['id']}.html"
        matrix("report", saved, "-o", page)
        assert recommended(visit, page, torch) == usable

    def by_doctor(package):
        python = make_venv(
            tmp_path / package.name, "--no-deps", f"torch=={torch.version}", package.row, env=matrix.env
        )
        found = ids(matrix("doctor", python, "--json", *flags, env=variables).json["findings"])
        return found[0] if found else None

    def by_find(package):
        answer = matrix(
            "find", package.name, f"torch=={torch.version}", "--python", PYTHON, "--json", *flags
        ).json
        return None if answer["found"] else answer["rejected"][0]["cause"]["id"]

    with ThreadPoolExecutor(2) as pool:
        assert dict(zip(wanted, pool.map(by_find, packages))) == wanted
        # `doctor` is about this machine, so for it the missing driver is the finding.
        here = {**wanted, **dict.fromkeys(untried, "missing-library")}
        assert dict(zip(wanted, pool.map(by_doctor, packages))) == here
