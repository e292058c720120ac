"""What wheels for torch 2.6 and later do, on Python 3.12 and x86-64, with FFmpeg 7 for torchcodec.

The outcomes were measured in plain environments. The causes are model-labelled, and any of a pair's is right.
"""

PYTHON = "3.12"
WORKS, DRIVER = "works", "needs-driver"
VERSION, STRINGS, LIBRARY = {"torch-version"}, {"cxx11-abi"}, {"missing-library"}
GUARD, LAYOUT = {"version-guard", "torch-version"}, {"torch-layout"}

TORCHES = ["2.6.0", "2.7.1", "2.10.0", "2.14.1"]
ROWS = {
    "metatensor-torch==0.7.6": [WORKS, WORKS, GUARD, GUARD],
    "torchcodec==0.5": [STRINGS, WORKS, VERSION, VERSION],
    "torchcodec==1.0.0": [VERSION, VERSION, VERSION, WORKS],
    "torchaudio==2.7.1": [STRINGS | VERSION, WORKS, VERSION, LIBRARY | VERSION],
    "torchaudio==2.10.0": [VERSION, VERSION, WORKS, LIBRARY],
    "torchvision==0.21.0": [WORKS, STRINGS, STRINGS | VERSION, LIBRARY | STRINGS | VERSION],
    "torchvision==0.29.1": [VERSION, VERSION, VERSION, WORKS],
    "fbgemm-gpu-cpu==1.2.0": [STRINGS | VERSION, WORKS, VERSION | LAYOUT, VERSION],
    "vesin-torch==0.3.7": [WORKS, WORKS, GUARD, GUARD],
    "sphericart-torch==2.0.4": [WORKS] * 4,
    "tensordict==0.8.3": [WORKS] * 4,
    "torchao==0.9.0": [WORKS, STRINGS, STRINGS | VERSION, LIBRARY | STRINGS | VERSION],
    "xformers==0.0.35": [VERSION, VERSION, WORKS, LIBRARY],
    "intel-extension-for-pytorch==2.6.0": [WORKS, *[GUARD | STRINGS] * 3],
    "sgl-kernel==0.1.9": [STRINGS, DRIVER, VERSION, LIBRARY | VERSION],
}
PAIRS = {(row, torch): truth for row, line in ROWS.items() for torch, truth in zip(TORCHES, line)}
PAIRS.update(
    {(row, "2.9.1"): VERSION for row in ("torchcodec==1.0.0", "torchaudio==2.10.0", "xformers==0.0.35")}
)

# Packages of unusual shapes, on Python 3.10 or, for torch 2.16.0, on 3.12: a dependency with a folder
# for each torch, wheels whose tags tie, a layout that moved, and another vendor's runtime.
UNUSUAL = {
    ("featomic-torch==0.7.6", "2.6.0"): WORKS,
    ("featomic-torch==0.7.6", "2.8.0"): WORKS,
    ("featomic-torch==0.7.6", "2.10.0"): WORKS,
    ("featomic-torch==0.7.6", "2.16.0"): GUARD,
    ("k2==1.23.4", "1.13.1"): WORKS,
    ("k2==1.23.4", "2.6.0"): GUARD | LIBRARY,
    ("torchfx==0.8.0", "2.6.0"): STRINGS | VERSION,
    ("torchfx==0.8.0", "2.10.0"): WORKS,
    ("torchfx==0.8.0", "2.16.0"): LAYOUT,
    ("torch-npu==2.8.0", "2.8.0"): DRIVER,
    ("torch-npu==2.8.0", "2.10.0"): DRIVER,
}

# What has to be installed beside them, other than NumPy.
REQUIRES = {
    "metatensor-torch==0.7.6": ["metatensor-core==0.1.14"],
    "torchvision==0.21.0": ["pillow"],
    "torchvision==0.29.1": ["pillow"],
    "tensordict==0.8.3": ["packaging", "cloudpickle", "orjson", "importlib-metadata", "zipp"],
    "intel-extension-for-pytorch==2.6.0": ["psutil", "packaging", "setuptools<81"],
}
