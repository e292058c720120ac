"""Wheels made in memory."""

import base64
import hashlib
import importlib.metadata
import io
import platform
import re
import zipfile
from dataclasses import dataclass
from functools import cache, cached_property

PLATFORM = f"linux_{platform.machine()}"


def write_files(folder, files):
    """Writes a mapping of relative paths to text or bytes, and returns the folder."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(content))
    return folder


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


@dataclass
class Wheel:
    """A valid wheel of these files. The same fields always give the same bytes."""

    name: str
    version: str
    files: dict
    requires: tuple = ()
    tag: str = "py3-none-any"

    @property
    def project(self):
        return re.sub(r"[-_.]+", "-", self.name).lower()

    @property
    def stem(self):
        return f"{self.project.replace('-', '_')}-{self.version}"

    @property
    def filename(self):
        return f"{self.stem}-{self.tag}.whl"

    @property
    def metadata(self):
        lines = ["Metadata-Version: 2.1", f"Name: {self.name}", f"Version: {self.version}"]
        lines += [f"Requires-Dist: {requirement}" for requirement in self.requires]
        return ("\n".join(lines) + "\n").encode()

    @cached_property
    def content(self):
        info = f"{self.stem}.dist-info"
        files = {name: as_bytes(content) for name, content in self.files.items()}
        files[f"{info}/METADATA"] = self.metadata
        files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {self.tag}\n".encode()
        record = []
        for name, content in files.items():
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
            record.append(f'"{name}",sha256={digest},{len(content)}\n')
        files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in files.items():
                member = zipfile.ZipInfo(name)
                member.external_attr = 0o100644 << 16
                archive.writestr(member, content, zipfile.ZIP_DEFLATED, compresslevel=1)
        return buffer.getvalue()

    @property
    def sha256(self):
        return hashlib.sha256(self.content).hexdigest()

    def save(self, folder):
        return write_files(folder, {self.filename: self.content}) / self.filename


def pure(name, version="1.0", requires=()):
    """A package of one module that knows its version."""
    return Wheel(name, version, {f"{name}.py": f"__version__ = {version!r}\n"}, requires)


@cache
def repacked(name):
    """A package of the tests' own environment, as a wheel again."""
    installed = importlib.metadata.distribution(name)
    files = {
        str(path): path.read_binary()
        for path in installed.files
        if path.suffix != ".pyc"
        and path.parts[0] != ".."
        and (not path.parts[0].endswith(".dist-info") or path.name == "entry_points.txt")
    }
    requires = tuple(line for line in installed.requires or () if "extra ==" not in line)
    return Wheel(name, installed.version, files, requires)
