"""The GPU code that is read from real libraries, against NVIDIA's and LLVM's own tools."""

import re
import subprocess
from collections import Counter, defaultdict

import pytest
from support.binaries import facts_of, output, unpacked

pytestmark = [pytest.mark.real, pytest.mark.slow("published-wheels", reads=["build/binary_answers"])]

# Each with a target that it is known to have.
WHEELS = {
    "torchvision==0.22.1": "compute_50",
    "torchvision==0.25.0": "sm_120",
    "torchaudio==2.10.0": "sm_100",
    "torchao==0.13.0": "sm_100a",
    "torchao==0.16.0": "compute_120",
    "xformers==0.0.35": "sm_90a",
    "bitsandbytes==0.50.2": "sm_89",
}
KERNEL = ".version 8.8\n.target sm_100f\n.address_size 64\n.visible .entry nothing() { ret; }\n"


@pytest.fixture(scope="module")
def toolkit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toolkit")
    return unpacked(folder, "nvidia-cuda-cuobjdump==13.5.76", "nvidia-cuda-nvcc==13.2.*") / "nvidia/cu13/bin"


def read_by_us(library):
    """How many images each target has, and the newest version of PTX."""
    facts, images = facts_of(library), Counter()
    for targets, count in facts["bundle"]:
        images.update(dict.fromkeys(targets.split(), int(count)))
    return images, facts["isa"][0][0]


def read_by_cuobjdump(toolkit, library):
    # It fails on a library without GPU code.
    text = subprocess.run([toolkit / "cuobjdump", "-all", library], capture_output=True, text=True).stdout
    found = re.findall(r"Fatbin (elf|ptx) code:\n=+\narch = sm_(\w+)\ncode version = \[(\d+),(\d+)\]", text)
    images = Counter(f"{'sm' if kind == 'elf' else 'compute'}_{arch}" for kind, arch, _, _ in found)
    versions = [(int(major), int(minor)) for kind, _, major, minor in found if kind == "ptx"]
    return images, ".".join(map(str, max(versions, default=())))


@pytest.mark.parametrize("wheel", WHEELS)
def test_cuda_code_is_what_cuobjdump_lists(toolkit, tmp_path, wheel):
    seen = Counter()
    for library in unpacked(tmp_path, wheel).rglob("*.so*"):
        # This cuobjdump gives up on some of the code that bitsandbytes has for older toolkits.
        if not library.name.startswith("libbitsandbytes") or "cuda13" in library.name:
            images, isa = read_by_us(library)
            assert (images, isa) == read_by_cuobjdump(toolkit, library), library
            seen += images
    assert WHEELS[wheel] in seen


def test_code_for_a_family(toolkit, tmp_path):
    (tmp_path / "k.ptx").write_text(KERNEL)
    (tmp_path / "k.s").write_text('.section .nv_fatbin, "a"\n.balign 8\n.incbin "k.fatbin"\n')
    images = ["--image3=kind=elf,sm=100f,file=k.cubin", "--image3=kind=ptx,sm=100f,file=k.ptx"]
    output(toolkit / "ptxas", "-arch=sm_100f", "k.ptx", "-o", "k.cubin", cwd=tmp_path)
    output(toolkit / "fatbinary", "--create=k.fatbin", "-64", *images, cwd=tmp_path)
    output("gcc", "-shared", "k.s", "-o", "k.so", cwd=tmp_path)
    expected = ({"sm_100f": 1, "compute_100f": 1}, "8.8")
    assert read_by_us(tmp_path / "k.so") == read_by_cuobjdump(toolkit, tmp_path / "k.so") == expected


# Their bundles are compressed in version 2 and in version 3.
@pytest.mark.parametrize("rocm", ["64", "72"])
def test_rocm_code_is_what_llvm_lists(tmp_path, rocm):
    library = unpacked(tmp_path, "bitsandbytes==0.50.2") / f"bitsandbytes/libbitsandbytes_rocm{rocm}.so"
    bundles = defaultdict(set)
    for number, target in re.findall(
        r"\.so\.(\d+)\.hip\S*?(gfx[\w-]+)", output("llvm-objdump-22", "--offloading", library)
    ):
        bundles[number].add(target)
    ours = {frozenset(targets.split()): int(count) for targets, count in facts_of(library)["bundle"]}
    assert ours and ours == Counter(map(frozenset, bundles.values()))
