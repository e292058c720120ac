"""A conda channel on 127.0.0.1, with stand-ins as its packages."""

import bz2
import hashlib
import io
import json
import platform
import zipfile
from dataclasses import dataclass, field

from support.images import installed, tar
from support.index import serve_file
from support.loopback import Response, Server
from support.product import PYTHON
from support.wheels import as_bytes

SUBDIR = "linux-64" if platform.machine() == "x86_64" else f"linux-{platform.machine()}"


@dataclass
class CondaPackage:
    name: str
    version: str
    files: dict = field(default_factory=dict)
    depends: tuple = ()
    build: str = "h0_0"
    suffix: str = ".tar.bz2"

    @classmethod
    def of(cls, name, package, depends=(), **keys):
        """A package with the files of a stand-in."""
        wheel = package.wheel() if hasattr(package, "wheel") else package
        site = f"lib/python{PYTHON}/site-packages"
        files = {**installed(wheel, site=site), f"{site}/{wheel.stem}.dist-info/INSTALLER": "conda"}
        return cls(name, wheel.version, files, ("python", *depends), **keys)

    @property
    def filename(self):
        return f"{self.name}-{self.version}-{self.build}{self.suffix}"

    @property
    def record(self):
        keys = {"name": self.name, "version": self.version, "build": self.build, "depends": self.depends}
        return {**keys, "build_number": 0, "subdir": SUBDIR}

    @property
    def content(self):
        paths = [
            {
                "_path": name,
                "path_type": "hardlink",
                "size_in_bytes": len(as_bytes(content)),
                "sha256": hashlib.sha256(as_bytes(content)).hexdigest(),
            }
            for name, content in self.files.items()
        ]
        info = {
            "info/index.json": json.dumps(self.record),
            "info/paths.json": json.dumps({"paths": paths, "paths_version": 1}),
        }
        if self.suffix == ".tar.bz2":
            return bz2.compress(tar({**info, **self.files}), 1)
        # Python has no zstd, and the product tells a compression by its bytes.
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(zipfile.ZipInfo("pkg-x.tar.zst"), tar(self.files))
            archive.writestr(zipfile.ZipInfo("info-x.tar.zst"), tar(info))
        return buffer.getvalue()


def python_package():
    return CondaPackage("python", f"{PYTHON}.0", {f"lib/python{PYTHON}/os.py": ""}, build="h0_0_cpython")


class Channel(Server):
    """Serves the packages under /channel, with their repodata.json."""

    def __init__(self, *packages):
        self.contents = {package.filename: package.content for package in packages}
        self.packages = packages
        super().__init__(self.serve)
        self.address = f"{self.url}/channel"

    def url_of(self, package):
        return f"{self.address}/{SUBDIR}/{package.filename}"

    def sha256(self, package):
        return hashlib.sha256(self.contents[package.filename]).hexdigest()

    def serve(self, request):
        folder, _, name = request.path.rpartition("/")
        if name in self.contents:
            return serve_file(request, self.contents[name])
        if name != "repodata.json":
            return Response(404)
        records = {
            one.filename: {
                **one.record,
                "size": len(self.contents[one.filename]),
                "sha256": self.sha256(one),
                "md5": hashlib.md5(self.contents[one.filename]).hexdigest(),
            }
            for one in self.packages
            if folder.endswith(SUBDIR)
        }
        document = {"info": {"subdir": folder.rpartition("/")[2]}, "packages": records, "packages.conda": {}}
        return Response(200, json.dumps(document).encode())
