"""Scratch git repositories, and a smart-HTTP server for them."""

import base64
import os
import subprocess

from support.loopback import Response, Server
from support.wheels import write_files

ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
    # With a fixed date, the same files make the same commit, so a cached build of it stays good.
    **{f"GIT_{role}_DATE": "2022-07-01T12:00:00Z" for role in ("AUTHOR", "COMMITTER")},
}


class Repository:
    """A new repository on branch main."""

    def __init__(self, path, url=None):
        self.path = path
        self.url = url or str(path)
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *args):
        return subprocess.check_output(["git", *args], cwd=self.path, env=ENVIRONMENT, text=True).strip()

    def commit(self, files=None, tag=None):
        """Commits these files and whatever else is in the tree. Returns the full id."""
        write_files(self.path, files or {})
        self.git("add", "--all")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        if tag:
            self.git("tag", "-a", "-m", tag, tag)
        return self.git("rev-parse", "HEAD")

    def add_submodule(self, path, url, commit):
        """Stages a submodule, without fetching it."""
        (self.path / path).mkdir(parents=True)
        self.git("config", "-f", ".gitmodules", f"submodule.{path}.path", path)
        self.git("config", "-f", ".gitmodules", f"submodule.{path}.url", url)
        self.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")


class GitServer(Server):
    """Serves what `create` makes through `git http-backend`; with a token, only to its bearer."""

    def __init__(self, root, token=None, certificate=None):
        self.root = root
        self.token = token
        super().__init__(self.backend, certificate)

    def create(self, name):
        return Repository(self.root / name, f"{self.url}/{name}")

    def credentials(self):
        """Every user name, password and token that was sent."""
        return {part for request in self.requests for part in credentials(request)}

    def backend(self, request):
        if self.token and self.token not in credentials(request):
            return Response(401, headers={"WWW-Authenticate": 'Basic realm="git"'})
        path, _, query = request.path.partition("?")
        variables = {
            **ENVIRONMENT,
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": request.headers["Content-Type"] or "",
            "HTTP_CONTENT_ENCODING": request.headers["Content-Encoding"] or "",
        }
        done = subprocess.run(["git", "http-backend"], input=request.body, env=variables, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Response(int(headers.pop("Status", "200")[:3]), body, headers)


def credentials(request):
    scheme, _, value = (request.headers["Authorization"] or "").partition(" ")
    if scheme == "Basic":
        return base64.b64decode(value).decode().split(":", 1)
    return [value] if value else []
