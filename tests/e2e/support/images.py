"""Container images made in memory, with this machine's C and C++ runtime as their system."""

import gzip
import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from support.product import PYTHON
from support.wheels import as_bytes, write_files

LIBRARIES = f"usr/lib/{platform.machine()}-linux-gnu"
SITE = f"opt/venv/lib/python{PYTHON}/site-packages"


@dataclass
class Link:
    target: str
    hard: bool = False


@cache
def runtime():
    """{name: bytes} of libstdc++ and all that it needs."""
    path = subprocess.check_output(["g++", "-print-file-name=libstdc++.so.6"], text=True).strip()
    needed = re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", path], text=True))
    return {Path(one).name: Path(one).read_bytes() for one in [path, *needed]}


def system(without=()):
    """The files of a small system with an empty virtual environment."""
    return {
        **{f"{LIBRARIES}/{name}": content for name, content in runtime().items() if name not in without},
        "lib": Link("usr/lib"),
        "etc/ld.so.conf": "include /etc/ld.so.conf.d/*.conf\n",
        "opt/venv/pyvenv.cfg": "home = /usr/bin\n",
    }


def installed(*packages, site=SITE):
    """The files that these stand-ins or wheels put into `site`."""
    files = {}
    for package in packages:
        wheel = package.wheel() if hasattr(package, "wheel") else package
        archive = zipfile.ZipFile(io.BytesIO(wheel.content))
        files.update({f"{site}/{name}": archive.read(name) for name in archive.namelist()})
    return files


def tar(files):
    """An archive of a mapping from paths to text, bytes or a Link, in that order."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, Link):
                member.type = tarfile.LNKTYPE if content.hard else tarfile.SYMTYPE
                member.linkname = content.target
                archive.addfile(member)
            else:
                member.size = len(as_bytes(content))
                archive.addfile(member, io.BytesIO(as_bytes(content)))
    return buffer.getvalue()


def unpack(folder, files):
    """Writes the mapping that `tar` takes into a folder."""
    write_files(folder, {name: one for name, one in files.items() if not isinstance(one, Link)})
    for name, link in files.items():
        if isinstance(link, Link):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(link.target)
    return folder


def digest(content):
    return hashlib.sha256(as_bytes(content)).hexdigest()


class Image:
    """An image of these layers, each a mapping as `tar` takes it or an archive's bytes."""

    def __init__(self, *layers, **variables):
        self.layers = [layer if isinstance(layer, bytes) else tar(layer) for layer in layers]
        variables = {"PATH": "/opt/venv/bin:/usr/bin", **variables}
        self.config = json.dumps(
            {
                "os": "linux",
                "config": {"Env": [f"{name}={value}" for name, value in variables.items()], "Cmd": None},
                "rootfs": {"diff_ids": [f"sha256:{digest(layer)}" for layer in self.layers]},
            }
        )

    def docker(self):
        """The files of `docker save` before version 25."""
        layers = {f"{digest(str(i))}/layer.tar": layer for i, layer in enumerate(self.layers)}
        config = f"{digest(self.config)}.json"
        manifest = [{"Config": config, "RepoTags": ["app:1"], "Layers": list(layers)}]
        return {**layers, config: self.config, "manifest.json": json.dumps(manifest)}

    def oci(self, tag="1"):
        """The files of an OCI layout, with compressed layers."""
        files = {}

        def blob(content):
            files[f"blobs/sha256/{digest(content)}"] = content
            return {"digest": f"sha256:{digest(content)}", "size": len(content)}

        layers = [blob(gzip.compress(layer, 1, mtime=0)) for layer in self.layers]
        manifest = blob(json.dumps({"config": blob(self.config), "layers": layers}))
        manifest["annotations"] = {"org.opencontainers.image.ref.name": tag}
        return {**files, "index.json": json.dumps({"manifests": [manifest]}), "oci-layout": "{}"}
