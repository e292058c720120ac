"""The folder that stands in for the user's caches while tests run, and how much disk it takes."""

import shutil
import subprocess
import tempfile
import threading
import time
from pathlib import Path

# Each variable by which `matrix`, uv, pip, ccache or conda would find the user's cache or torch records.
CACHES = {
    "MATRIX_CACHE": "matrix",
    "MATRIX_TORCHDB": "torchdb",
    "UV_CACHE_DIR": "uv",
    "PIP_CACHE_DIR": "pip",
    "CCACHE_DIR": "ccache",
    "MAMBA_ROOT_PREFIX": "mamba",
    "CONDA_PKGS_DIRS": "conda",
    "XDG_CACHE_HOME": "other",
}


def remove(folder):
    subprocess.run(["rm", "-rf", folder], stderr=subprocess.DEVNULL)
    if folder.exists():
        # Only root can empty the read-only folders of installed environments as they are.
        subprocess.run(["chmod", "-R", "u+rwX", folder], check=True)
        shutil.rmtree(folder)


class Scratch:
    """A temporary folder with the caches in `caches`, and all temporary files in `tmp`."""

    def __init__(self, folder):
        self.folder = folder
        self.caches = folder / "caches"
        self.tmp = folder / "tmp"

    @classmethod
    def create(cls):
        scratch = cls(Path(tempfile.mkdtemp(prefix="matrix-tests-")).resolve())
        # Some tests become another user.
        scratch.folder.chmod(0o755)
        scratch.tmp.mkdir()
        scratch.tmp.chmod(0o1777)
        return scratch

    def variables(self):
        caches = {name: str(self.caches / folder) for name, folder in CACHES.items()}
        return {**caches, "MAMBA_REGISTER_ENVS": "false", "CCACHE_REMOTE_STORAGE": ""}


class DiskMeter:
    """Measures a folder again and again until `stop`. Hard links to one file count once."""

    def __init__(self, folder):
        self.folder = folder
        self.peak = 0
        self.stopped = threading.Event()
        self.thread = threading.Thread(target=self.watch, daemon=True)
        self.thread.start()

    def measure(self):
        # du complains of files that vanish meanwhile, and still prints a sum unless it is interrupted.
        output = subprocess.run(["du", "-sxB1", self.folder], capture_output=True, text=True).stdout
        if output:
            self.peak = max(self.peak, int(output.split()[0]))

    def watch(self):
        pause = 0
        while not self.stopped.wait(pause):
            started = time.monotonic()
            self.measure()
            pause = min(15, max(2, 10 * (time.monotonic() - started)))

    def stop(self):
        """The most bytes that the folder was seen to hold."""
        self.stopped.set()
        self.thread.join()
        self.measure()
        return self.peak
