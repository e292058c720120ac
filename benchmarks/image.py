"""Measures `check -r` of an image with a CUDA torch against unpacking that image.

    python3 benchmarks/image.py [--rounds N] [--python 3.12] [--keep FOLDER]

The image has this machine's C and C++ runtime in one layer, and torch and torchvision from the default index
in another. It is tried as `docker save` writes it, with plain layers, and as a registry keeps it, with gzip.
That takes about 20 GB of disk. With --keep, the images stay in FOLDER for the next time.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import threading
from pathlib import Path

from measuring import BUILD, MATRIX, Measured, measure, report

PACKAGES = ["torch==2.7.1", "torchvision==0.22.1"]


def copy_runtime(root: Path) -> None:
    path = subprocess.check_output(["g++", "-print-file-name=libstdc++.so.6"], text=True).strip()
    needed = re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", path], text=True))
    folder = Path(path).resolve().parent
    more = ["libdl.so.2", "librt.so.1", "libpthread.so.0", "libutil.so.1", "libz.so.1"]
    (root / "usr/lib").mkdir(parents=True)
    for library in [path, *needed, *(folder / name for name in more)]:
        shutil.copy(library, root / "usr/lib")


def hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_image(folder: Path, layers: list[Path], plain_hashes: list[str]) -> None:
    """Moves the layers into an image's folder, under their hashes, so that `check` has those to verify."""
    (folder / "blobs/sha256").mkdir(parents=True)
    names = [f"blobs/sha256/{hash_of(layer)}" for layer in layers]
    for layer, name in zip(layers, names, strict=True):
        layer.rename(folder / name)
    rootfs = {"type": "layers", "diff_ids": [f"sha256:{one}" for one in plain_hashes]}
    config = {"os": "linux", "config": {"Env": ["PATH=/opt/env/bin"]}, "rootfs": rootfs}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "manifest.json").write_text(json.dumps([{"Config": "config.json", "Layers": names}]))
    (folder / "repositories").write_text("{}")


def make_images(folder: Path, python: str) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as name:
        work = Path(name)
        copy_runtime(work / "system")
        measure(BUILD / "uv", "venv", "--python", python, work / "packages/opt/env")
        measure(BUILD / "uv", "pip", "install", "--python", work / "packages/opt/env", *PACKAGES)
        layers = [work / "system.tar", work / "packages.tar"]
        for layer in layers:
            measure("tar", "-cf", layer, "-C", layer.with_suffix(""), ".")
            measure("gzip", "-1", "--keep", layer)
        hashes = [hash_of(layer) for layer in layers]
        write_image(folder / "plain", layers, hashes)
        write_image(folder / "gzip", [layer.with_suffix(".tar.gz") for layer in layers], hashes)


def unpack(image: Path) -> float:
    """The least that any tool must do: tar on each layer, with no hash checked."""
    layers = json.loads((image / "manifest.json").read_text())[0]["Layers"]
    with tempfile.TemporaryDirectory(dir=image.parent) as root:
        return sum(measure("tar", "-xf", image / layer, "-C", root).seconds for layer in layers)


def megabytes_in(folder: str) -> float:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                total += os.lstat(Path(parent, name)).st_size
            except FileNotFoundError:
                continue
    return total / 1e6


def check(image: Path) -> tuple[Measured, Measured, float]:
    """From an empty cache and then again, and the most that the cache held."""
    with tempfile.TemporaryDirectory(dir=image.parent) as cache:
        sizes, ended = [0.0], threading.Event()

        def watch() -> None:
            while not ended.wait(0.2):
                sizes.append(megabytes_in(cache))

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        command = [MATRIX, "check", "-r", image, "--gpu", "h100", "--driver", "550", "--cache", cache]
        first = measure(*command)
        ended.set()
        watcher.join()
        return first, measure(*command), max(sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures `matrix check -r` of an image.")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--python", default="3.12")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder = options.keep or Path(name)
        folder.mkdir(exist_ok=True)
        if not (folder / "gzip").exists():
            make_images(folder, options.python)
        for image in (folder / "plain", folder / "gzip"):
            rounds = [(unpack(image), *check(image)) for _ in range(options.rounds)]
            unpacking = statistics.median(one[0] for one in rounds)
            checking = statistics.median(one[1].seconds for one in rounds)
            report(f"check of {megabytes_in(str(image)):.0f} MB of {image.name} layers", checking, "s")
            report("  tar unpacks them", unpacking, "s")
            report("  times as long", checking / unpacking, "", "at most 1.5")
            report("  asked again", statistics.median(one[2].seconds for one in rounds), "s")
            report("  peak memory", max(one[1].megabytes for one in rounds), "MB", "under 500")
            report("  peak on the disk", max(one[3] for one in rounds), "MB")


if __name__ == "__main__":
    main()
