"""Real sets, real environments, and real wheels for other machines."""

import re
import subprocess

import pytest
from support.causes import cause_of, ids, text_of, warning
from support.product import UV, make_venv
from support.wheels import Wheel, write_files

pytestmark = pytest.mark.real
slow = pytest.mark.slow


def pair(real, row, *words):
    return real("check", row, "--python", "3.12", "--json", "--torch", *words)


@slow("published-wheels")
def test_gpus_and_drivers(real):
    assert cause_of(pair(real, "torchvision==0.22.1", "2.7.1", "--gpu", "RTX 5090").cell()) == "gpu-arch"
    assert pair(real, "torchvision==0.22.1", "2.7.1", "--gpu", "h100").cell()["state"] == "links"
    assert cause_of(pair(real, "torchvision==0.29.1", "2.14.1", "--driver", "550").cell()) == "gpu-driver"
    assert pair(real, "torchvision==0.29.1", "2.14.1", "--driver", "580").cell()["state"] == "links"


@slow("published-wheels")
def test_aarch64(real):
    own, other = pair(real, "torchvision==0.22.1", "2.7.1", "2.10.0", "--platform", "linux-aarch64").cells
    assert (own["state"], cause_of(other)) == ("links", "torch-version")


@slow("published-wheels")
def test_windows(real):
    own, other = pair(real, "torchvision==0.21.0", "2.6.0", "2.7.1", "--platform", "windows-x86_64").cells
    assert (own["state"], own["warnings"], cause_of(other)) == ("links", [], "torch-version")
    assert "has torch::autograd::Node::tensor_post_acc_grad_hooks() const" in text_of(other["cause"])


@slow("published-wheels")
def test_a_windows_torch_that_lacks_a_dll_is_named(real):
    """torch 2.3.1 takes MKL from the wheels that it declares."""
    for vision, torch, lacks in (
        ("0.18.1", "2.3.1", False),
        ("0.19.0", "2.4.0", True),
        ("0.19.1", "2.4.1", False),
    ):
        cell = pair(real, f"torchvision=={vision}", torch, "--platform", "windows-x86_64").cell()
        said = [text_of(one) for one in cell["warnings"] if one["id"] == "torch-broken"]
        assert ["libomp140.x86_64.dll" in text for text in said] == [True] * lacks


def lock_of(real, *requirements):
    command = [UV, "pip", "compile", "-q", "-", "--python-version", "3.12", "--format", "pylock.toml"]
    text = "\n".join(requirements[1:] if requirements[0] == "--no-deps" else requirements)
    command += ["--no-deps"] * (requirements[0] == "--no-deps")
    return subprocess.run(command, input=text, check=True, capture_output=True, text=True).stdout


def check_lock(real, stack, planted):
    head, *entries = lock_of(real, stack).split("[[packages]]\n")
    entries = [entry for entry in entries if not entry.startswith(f'name = "{planted.partition("==")[0]}"')]
    entries += lock_of(real, "--no-deps", planted).split("[[packages]]\n")[1:] if planted else []
    write_files(real.folder, {"pylock.toml": "[[packages]]\n".join([head, *entries])})
    outcome = real("check", "-r", "pylock.toml", "--python", "3.12", "--json")
    return outcome, {cell["extension"]: cause_of(cell) for cell in outcome.cells if cell["state"] == "fail"}


@slow("published-wheels")
@pytest.mark.parametrize(
    ("stack", "planted", "failures"),
    [
        ("vllm==0.36.0", "", {}),
        ("vllm==0.36.0", "torchvision==0.25.0", {"torchvision==0.25.0": "torch-version"}),
        ("vllm==0.36.0", "nvidia-nccl-cu11==2.21.5", {"torch==2.14.0": "cuda-libraries"}),
        ("vllm==0.8.5", "", {}),
        ("vllm==0.8.5", "nvidia-nvjitlink-cu12==12.1.105", {"torch==2.6.0": "cuda-libraries"}),
    ],
)
def test_the_lock_of_a_serving_stack(real, stack, planted, failures):
    outcome, failing = check_lock(real, stack, planted)
    assert outcome.cell(stack)["state"] == "links" and failing == failures
    for row in failures:
        assert planted.partition("==")[2] in str(outcome.cell(row))


@slow("published-wheels")
def test_an_old_nvjitlink_that_has_every_symbol_is_a_warning(real):
    outcome, failing = check_lock(real, "vllm==0.36.0", "nvidia-nvjitlink==13.0.39")
    assert failing == {} and "nvjitlink==13.0.39" in warning(outcome.cell("torch==2.14.0"), "cuda-libraries")


@pytest.fixture
def environment(real, tmp_path):
    def make(version, *requirements, then=(), name="env"):
        python = make_venv(tmp_path / name, *requirements, env=real.env, python=version)
        if then:
            subprocess.run(
                [UV, "pip", "install", "-q", "--no-deps", "--python", python, *then], check=True, env=real.env
            )
        return python

    return make


def only_finding(real, python, env=None):
    (finding,) = real("doctor", python, "--json", env=env).json["findings"]
    return finding["id"], text_of(finding)


@slow("torch-2.7")
@pytest.mark.parametrize(
    "requirements",
    [
        pytest.param(
            ["3.10", "torch==1.12.1", "functorch==0.2.1", "torchtext==0.13.1", "numpy<2"],
            marks=slow("torch-1.12"),
        ),
        ["3.12", "torch==2.6.0", "torchvision==0.21.0", "torchrl==0.7.2"],
        ["3.12", "torch==2.7.1", "torchvision==0.22.1", "metatensor-torch==0.7.6"],
    ],
    ids=lambda requirements: requirements[1],
)
def test_doctor_is_silent_on_a_healthy_environment(real, environment, requirements):
    answer = real("doctor", environment(*requirements), "--json").json
    assert (answer["findings"], answer["warnings"]) == ([], [])


@slow("torch-2.7")
@pytest.mark.parametrize(
    ("torch", "planted"),
    [("2.6.0", "nvidia-nvjitlink-cu12==12.1.105"), ("2.7.1", "nvidia-nccl-cu11==2.21.5")],
)
def test_doctor_names_the_wheel_of_nvidias(real, environment, torch, planted):
    python = environment("3.12", f"torch=={torch}", then=[planted])
    cause, text = only_finding(real, python)
    assert cause == "cuda-libraries" and planted in text
    assert cause_of(pair(real, f"torchaudio=={torch}", python.parents[1]).cell()) == "cuda-libraries"


@slow("torch-1.12")
def test_doctor_names_a_foreign_libtorch(real, environment):
    (folder,) = environment("3.10", "torch==1.11.0", name="other").parents[1].glob("lib/*/*/torch/lib")
    cause, text = only_finding(real, environment("3.10", "torch==1.12.1"), {"LD_LIBRARY_PATH": folder})
    assert cause == "torch-broken" and f"{folder} off LD_LIBRARY_PATH" in text and "unresolved" not in text


@slow("torch-1.12")
def test_doctor_tries_numpy(real, environment):
    cause, text = only_finding(real, environment("3.10", "torch==1.12.1", "numpy==2.2.6"))
    assert cause == "numpy-abi" and "numpy<2" in text


def plant(python, name, code):
    """Installs a package that loads a library of this C++, and gives its wheel."""
    (torch,) = python.parents[1].glob("lib/*/*/torch")
    folder = write_files(python.parents[2] / name, {"ops.cpp": code})
    flags = ["-shared", "-fPIC", "-D_GLIBCXX_USE_CXX11_ABI=0", f"-I{torch}/include", f"-L{torch}/lib"]
    libraries = ["-Wl,--no-as-needed", "-lc10", "-ltorch_cpu"]
    subprocess.run(["g++", *flags, "ops.cpp", *libraries, "-o", "ops.so"], cwd=folder, check=True)
    init = "import torch\ntorch.ops.load_library(__path__[0] + '/ops.so')\n"
    files = {f"{name}/__init__.py": init, f"{name}/ops.so": (folder / "ops.so").read_bytes()}
    wheel = Wheel(name, "1.0", files, tag="py3-none-linux_x86_64").save(folder)
    subprocess.run([UV, "pip", "install", "-q", "--no-index", "--python", python, wheel], check=True)
    return wheel


@slow("torch-1.12")
def test_one_namespace_in_two_packages(real, environment):
    python = environment("3.10", "torch==1.12.1")
    code = '#include <torch/library.h>\nTORCH_LIBRARY(shared_ops, m) { m.def("f() -> ()"); }'
    wheels = [plant(python, name, code) for name in ("left", "right")]
    cause, text = only_finding(real, python)
    assert cause == "duplicate-registration" and "left 1.0 and right 1.0" in text
    write_files(real.folder, {"set.txt": "\n".join(map(str, ["torch==1.12.1", *wheels]))})
    outcome = real("check", "-r", "set.txt", "--python", "3.10", "--json")
    assert re.search("right.*shared_ops", warning(outcome.cell("left==1.0"), "duplicate-registration"))


@slow("torch-1.12")
@pytest.mark.parametrize(("size", "names"), [(65536, ["large"]), (900, ["left", "right"])])
def test_doctor_names_static_tls(real, environment, size, names):
    python = environment("3.10", "torch==1.12.1")
    code = f'static __thread char pad[{size}] __attribute__((tls_model("initial-exec")));\n'
    for name in names:
        plant(python, name, code + "char* touch() { return pad; }")
    cause, text = only_finding(real, python)
    assert cause == "static-tls" and all(word in text for word in [*names, str(size), "GLIBC_TUNABLES"])
    tuned = {"GLIBC_TUNABLES": "glibc.rtld.optional_static_tls=131072"}
    assert ids(real("doctor", python, "--json", env=tuned).json["findings"]) == []
