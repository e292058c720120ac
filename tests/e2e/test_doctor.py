"""`matrix doctor`: what is broken in an environment that matrix did not make."""

import io
import os
import zipfile

import pytest
from support.causes import ids, library, text_of, warning
from support.environments import make_prefix, snapshot, user_site
from support.product import INTERPRETER, make_venv
from support.standin import GCC7, IMPORTS, SWALLOWS, Extension, Torch
from support.wheels import Wheel, pure, write_files

OLDER = Torch("1.11.0")
OPERATOR = "double planted() { return at::STANDIN_JOIN(twice_v, STANDIN_API)(1); }"


def unpack(folder, *packages):
    for package in packages:
        wheel = package if isinstance(package, Wheel) else package.wheel()
        zipfile.ZipFile(io.BytesIO(wheel.content)).extractall(folder)
    return folder


@pytest.fixture
def prefix(tmp_path):
    return make_prefix(tmp_path / "prefix", INTERPRETER)


@pytest.fixture
def site(prefix):
    return unpack(prefix[1], Torch())


@pytest.fixture
def doctor(matrix, prefix):
    return lambda *args, **env: matrix("doctor", prefix[0], "--json", *args, env=env)


def findings(outcome):
    assert outcome.status == (1 if outcome.json["findings"] else 0)
    return ids(outcome.json["findings"])


def test_a_healthy_environment_is_listed_and_left_alone(matrix, prefix, site, tmp_path):
    unpack(site, Extension(), pure("plain"))
    before = snapshot(tmp_path / "prefix")
    outcome = matrix("doctor", env={"PATH": f"{prefix[0].parent}{os.pathsep}{matrix.env['PATH']}"})
    assert outcome.status == 0
    assert "ext 1.0" in outcome.stdout and "torch 1.12.0" in outcome.stdout and "plain" not in outcome.stdout
    assert "not yet a pass" in " ".join(outcome.stdout.split())
    assert snapshot(tmp_path / "prefix") == before


def test_finds_every_broken_extension(doctor, site):
    late = {"late/__init__.py": "", "late/ops.so": library("ops.so", OPERATOR, against=OLDER)}
    unpack(
        site,
        Extension("good"),
        Extension("hidden", against=OLDER, init=SWALLOWS),
        Extension("strings", against=Torch(cxx11_abi=True)),
        Extension("eager", init="from ._C import *\n"),
        Extension("keyed", against=Torch(pybind_abi=GCC7)),
        Wheel("late", "1.0", late),
    )
    outcome = doctor()
    assert outcome.status == 1
    assert {finding["summary"].split()[0]: finding["id"] for finding in outcome.json["findings"]} == {
        "hidden": "torch-version",
        "strings": "cxx11-abi",
        "eager": "import-order",
        "late": "torch-version",
    }
    assert "keyed/_C.so" in warning(outcome.json, "pybind11-abi")


def test_one_sound_alternative_is_enough(doctor, site):
    def shipping(*torches):
        files = {
            f"ext/ops_{n}.so": library("ops.so", OPERATOR, against=torch) for n, torch in enumerate(torches)
        }
        tries = "import glob\nfor path in sorted(glob.glob(__path__[0] + '/ops_*')):\n"
        tries += "    try:\n        torch.ops.load_library(path)\n    except OSError:\n        pass\n"
        return Extension(files=files, init=IMPORTS + tries)

    unpack(site, shipping(OLDER, Torch()))
    assert findings(doctor()) == []
    unpack(site, shipping(OLDER, Torch("1.13.0")))
    assert findings(doctor()) == ["torch-version"]


def test_a_package_inside_anothers_folder_is_imported_by_its_own_name(doctor, site):
    core = library("libcore.so", "void core() {}")
    loads = "import ctypes, torch\nctypes.CDLL(__path__[0] + '/{}')\n"

    def guest(against):
        ops = library(
            "ops.so",
            f"void core();\nvoid use() {{ core(); }}\n{OPERATOR}",
            against=against,
            needs={"libcore.so": core},
        )
        init = "import helper\n" + loads.format("ops.so")
        return Wheel("host-torch", "1.0", {"host/torch/__init__.py": init, "host/torch/ops.so": ops})

    helper = Wheel(
        "helper", "1.0", {"helper/__init__.py": loads.format("libcore.so"), "helper/libcore.so": core}
    )
    others = (
        Wheel("host", "1.0", {"host/__init__.py": ""}),
        Wheel("host-utils", "1.0", {"host/utils/__init__.py": ""}),
    )
    unpack(site, helper, *others, guest(Torch()))
    outcome = doctor()
    assert findings(outcome) == [] and "host.torch" in str(outcome.json["examined"])
    unpack(site, guest(OLDER))
    assert doctor().json["findings"][0]["summary"].startswith("host-torch 1.0: ")


def test_a_plugin_that_breaks_the_import_of_torch_is_named(doctor, site):
    autoload = "import os\nif os.environ.get('TORCH_DEVICE_BACKEND_AUTOLOAD') != '0':\n    import ext\n"
    with (site / "torch/__init__.py").open("a") as init:
        init.write(autoload)
    entry = {"ext-1.0.dist-info/entry_points.txt": "[torch.backends]\next = ext:load\n"}
    unpack(site, Extension(needs={"libvendor.so": library("libvendor.so", "")}, files=entry))
    outcome = doctor()
    assert findings(outcome) == ["missing-library"]
    assert "`import torch` fails too" in outcome.json["findings"][0]["summary"]
    unpack(site, Extension(files=entry))
    with (site / "torch/__init__.py").open("a") as init:
        init.write("    ext.load()\n")
    outcome = doctor()
    assert findings(outcome) == ["torch-broken"] and "ext 1.0" in outcome.json["findings"][0]["summary"]


def test_the_user_site_hides_a_copy(matrix, doctor, prefix, site):
    unpack(site, Extension())
    hiding = unpack(user_site(prefix[0], matrix.env), Extension(version="2.0", against=Torch("1.13.0")))
    outcome = doctor()
    assert findings(outcome) == ["shadowed-install", "torch-version"]
    assert f"{hiding}/ext (ext 2.0), from the user site" in text_of(outcome.json["findings"][0])
    assert findings(doctor(PYTHONNOUSERSITE=1)) == []


def test_the_owners_variables_count(doctor, site, tmp_path):
    helper = library("libhelper.so", "")
    unpack(site, Extension(needs={"libhelper.so": helper}))
    libraries = write_files(tmp_path / "libraries", {"libhelper.so": helper})
    assert findings(doctor()) == ["missing-library"]
    assert findings(doctor(LD_LIBRARY_PATH=libraries)) == []
    stale = unpack(tmp_path / "stale", OLDER)
    assert findings(doctor(LD_LIBRARY_PATH=libraries, PYTHONPATH=stale)) == [
        "shadowed-install",
        "torch-version",
    ]


def test_a_doubled_install(doctor, site):
    unpack(site, Extension(version="1.0"), Extension(version="2.0"))
    outcome = doctor()
    assert findings(outcome) == ["shadowed-install"]
    assert "ext 1.0 and ext 2.0" in outcome.json["findings"][0]["summary"]


def test_an_editable_install(doctor, site, tmp_path):
    tree = write_files(tmp_path / "tree", Extension(against=OLDER).wheel().files)
    write_files(site, {"easy-install.pth": f"{tree}\n"})
    assert findings(doctor()) == ["torch-version"]


def test_a_library_from_outside(doctor, site, tmp_path):
    stale = Torch(cxx11_abi=True)
    other = unpack(tmp_path / "other", stale) / "torch/lib"
    code = 'long planted() { return c10::device_index("cuda"); }'
    files = {"bad.so": library("bad.so", code, f"-Wl,-rpath,{other}", against=stale)}
    write_files(tmp_path, {**files, "good.so": library("good.so", code, against=Torch()), "text.so": "no"})
    outcome = doctor("--library", tmp_path / "bad.so")
    assert findings(outcome) == ["cxx11-abi"]
    assert f"another torch, at {other}" in text_of(outcome.json["findings"][0])
    assert findings(doctor("--library", tmp_path / "good.so")) == []
    for bad in ("text.so", "absent.so"):
        refused = doctor("--library", tmp_path / bad)
        assert refused.status == 2 and bad in refused.stderr


def test_a_broken_or_absent_torch(doctor, prefix):
    unpack(prefix[1], Extension())
    assert "not installed" in text_of(doctor().json["findings"][0])
    unpack(prefix[1], Torch())
    (prefix[1] / "torch/lib/libc10.so").unlink()
    outcome = doctor()
    assert findings(outcome) == ["torch-broken"]
    assert "needs libc10.so" in text_of(outcome.json["findings"][0])


def test_a_file_that_is_cut_off(doctor, site):
    unpack(site, Extension(requires=("torch",)))
    (site / "ext/_C.so").write_bytes(Extension().library()[:40])
    assert "_C.so cannot be read" in text_of(doctor().json["findings"][0])


def test_no_python_is_wrong_usage(matrix):
    for python in ("/nonexistent/python", "/bin/true"):
        outcome = matrix("doctor", python)
        assert outcome.status == 2 and python in outcome.stderr


@pytest.mark.parametrize(("others", "status"), [((), 3), (("old",), 1)])
def test_an_import_that_is_killed_costs_only_its_own_verdict(matrix, tmp_path, others, status):
    killed = Extension("killed", init="import os\nos.kill(os.getpid(), 9)\n")
    packages = [Torch(), killed, *(Extension(name, against=Torch("1.11.0")) for name in others)]
    python = make_venv(tmp_path / "venv", *(one.wheel().save(tmp_path) for one in packages), env=matrix.env)
    outcome = matrix("doctor", python, "--json")
    assert (outcome.status, [one["id"] for one in outcome.json["findings"]]) == (
        status,
        ["torch-version"] * len(others),
    )
    assert [line.partition(":")[0] for line in outcome.json["not_judged"]] == ["killed 1.0"]
    assert "no verdict: killed 1.0" in matrix("doctor", python).stdout
