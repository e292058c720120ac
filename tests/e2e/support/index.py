"""A loopback package index that behaves as PyTorch's does under /whl, and as a plain one under /simple."""

import hashlib
import math
import re
from dataclasses import dataclass
from fnmatch import fnmatch
from urllib.parse import quote, unquote

from support.loopback import Response, Server
from support.wheels import Wheel


@dataclass
class Fault:
    pattern: str
    status: int
    times: float


class Index:
    """Under /whl, what is missing answers 403, links spell + as %2B, have no hash and lead to a second server."""

    def __init__(self):
        self.wheels = {}
        self.faults = []
        self.before = lambda request: None  # a hook: may wait, or return a Response to send instead
        self.pages = Server(self.respond)
        self.storage = Server(self.respond)
        self.storage.requests = self.requests = self.pages.requests
        self.default = f"{self.pages.url}/simple"
        self.torch = f"{self.pages.url}/whl"

    def close(self):
        self.pages.close()
        self.storage.close()

    def publish(self, *packages, at=None):
        """Uploads Wheels, Torches and Extensions; a file of the same name is replaced.

        Without `at` (such as "whl/cpu"), the version decides: 1.0+cpu goes to whl/cpu, 1.0.dev20220721+cpu to
        whl/nightly/cpu and 1.0 to the default index.
        """
        for package in packages:
            wheel = package if isinstance(package, Wheel) else package.wheel()
            variant = wheel.version.partition("+")[2].replace(".cxx11.", "-cxx11-")
            channel = "whl/nightly" if ".dev" in wheel.version else "whl"
            folder = at or (f"{channel}/{variant}" if variant else "simple")
            self.wheels[f"/{folder}/{wheel.project}/{wheel.filename}"] = wheel

    def withdraw(self, pattern):
        self.wheels = {path: wheel for path, wheel in self.wheels.items() if not fnmatch(path, pattern)}

    def fail(self, pattern, status=500, times=math.inf):
        """Answers the next requests whose path matches with this status."""
        self.faults.append(Fault(pattern, status, times))

    def downloads(self):
        """The names of the wheels that were fetched whole, once for each time."""
        return [
            unquote(request.path).rpartition("/")[2]
            for request in self.requests
            if (request.method, request.status) == ("GET", 200) and request.path.endswith(".whl")
        ]

    def respond(self, request):
        if response := self.before(request):
            return response
        missing = Response(404 if request.path.startswith("/simple") else 403)
        # The real one is an object store, where a literal + stands for a space.
        path = unquote(request.path.replace("+", " "))
        for fault in self.faults:
            if fault.times > 0 and fnmatch(path, fault.pattern):
                fault.times -= 1
                return Response(fault.status)
        if path.endswith("/"):
            return self.page(path) or missing
        wheel = self.wheels.get(path.removesuffix(".metadata"))
        if not wheel:
            return missing
        return serve_file(request, wheel.metadata if path.endswith(".metadata") else wheel.content)

    def page(self, folder):
        links = []
        for path, wheel in self.wheels.items():
            if path != folder + wheel.filename:
                continue
            if folder.startswith("/simple"):
                attributes = f'href="{quote(path)}#sha256={wheel.sha256}"'
            else:
                digest = hashlib.sha256(wheel.metadata).hexdigest()
                attributes = f'href="{self.storage.url}{quote(path)}" data-core-metadata="sha256={digest}"'
            links.append(f"<a {attributes}>{wheel.filename}</a><br/>\n")
        body = f"<!DOCTYPE html>\n<html><body>\n{''.join(links)}</body></html>\n".encode()
        headers = {"Content-Type": "text/html", "Cache-Control": "no-cache"}
        return Response(200, body, headers) if links else None


def serve_file(request, content):
    headers = {"Accept-Ranges": "bytes", "ETag": f'"{hashlib.sha256(content).hexdigest()[:32]}"'}
    if request.headers["If-None-Match"] == headers["ETag"]:
        return Response(304, headers=headers)
    wanted = re.fullmatch(r"bytes=(\d*)-(\d*)", request.headers["Range"] or "")
    if not wanted:
        return Response(200, content, headers)
    first, last = wanted.groups()
    start = int(first) if first else max(0, len(content) - int(last))
    end = min(len(content), int(last) + 1) if first and last else len(content)
    headers["Content-Range"] = f"bytes {start}-{end - 1}/{len(content)}"
    return Response(206, content[start:end], headers)
