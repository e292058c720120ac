"""Stand-ins with GPU code: fat binaries that have the real headers, and nothing in them."""

from struct import pack

from support.causes import library
from support.standin import Torch
from support.wheels import PLATFORM, Wheel, write_files

SUFFIXES = {"a": 0x100000, "f": 0x200000}


def kernels(*targets, isa=(8, 5)):
    """C++ that holds one fat binary with these targets, such as sm_90a and compute_80."""
    images = b""
    for target in targets:
        kind, number = target.split("_")
        fields = (isa[1], isa[0], int(number.rstrip("af")), 0, SUFFIXES.get(number[-1], 0))
        images += pack("<HHIQQHHIQQ8x", 2 if kind == "sm" else 1, 1, 48, 8, 0, *fields)
    data = ",".join(map(str, pack("<IHHQ", 0xBA55ED50, 1, 16, len(images)) + images))
    return f'asm(".pushsection .nv_fatbin, \\"a\\"\\n.balign 8\\n.byte {data}\\n.popsection");\n'


def cuda_torch(version, cuda, *targets, **keys):
    """Like a torch of the default index, it has CUDA and no local version."""
    said = f"__version__ = {version!r}\ncuda = {cuda!r}\nhip = None\ngit_version = ''\n"
    return Torch(
        version, code=kernels(*targets), files={"torch/version.py": said, **keys.pop("files", {})}, **keys
    )


def rocm_torch(*targets):
    """torch 1.12.0 for ROCm, with one offload bundle for these targets."""
    bundle = b"__CLANG_OFFLOAD_BUNDLE__" + pack("<Q", len(targets))
    for name in (f"hipv4-amdgcn-amd-amdhsa--{target}".encode() for target in targets):
        bundle += pack("<QQQ", 1000, 24, len(name)) + name
    data = ",".join(map(str, bundle.ljust(1024, b"\0")))
    code = f'asm(".pushsection .hip_fatbin, \\"a\\"\\n.balign 8\\n.byte {data}\\n.popsection");\n'
    return Torch("1.12.0", "rocm6.4", code=code)


def libcuda(folder, version, *gpus, error=0):
    """Writes a driver's library whose `cuInit` returns `error`, with GPUs of these (name, major, minor)."""
    rows = "".join(f'{{"{name}", {major}, {minor}}},' for name, major, minor in gpus)
    code = f"""#include <string.h>
        static const struct {{ const char* name; int major, minor; }} gpus[] = {{{rows} {{"", 0, 0}}}};
        extern "C" {{
        int cuInit(unsigned) {{ return {error}; }}
        int cuDeviceGetCount(int* count) {{ *count = {len(gpus)}; return 0; }}
        int cuDeviceGet(int* device, int ordinal) {{ *device = ordinal; return 0; }}
        int cuDeviceGetName(char* name, int, int device) {{ strcpy(name, gpus[device].name); return 0; }}
        int cuDeviceGetAttribute(int* value, int which, int device) {{
          *value = which == 75 ? gpus[device].major : gpus[device].minor;
          return which != 75 && which != 76;
        }}
        }}"""
    write_files(folder, {f"libcuda.so.{version}": library("libcuda.so.1", code)})
    (folder / "libcuda.so.1").symlink_to(f"libcuda.so.{version}")
    return folder


def nvidia(name, version, path, code, needs=None, requires=()):
    """A wheel of one library of the CUDA toolkit."""
    built = library(
        path.rpartition("/")[2], code, "-Wl,--default-symver,-rpath,$ORIGIN/../../nvjitlink/lib", needs=needs
    )
    return Wheel(name, version, {path: built}, requires, f"py3-none-{PLATFORM}")
