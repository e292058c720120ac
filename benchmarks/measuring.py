"""What the benchmarks share: timing a command, and printing a figure.

They measure build/matrix, or the binary that MATRIX_BINARY names, which needs uv beside it or on PATH.
"""

import os
import subprocess
import sys
import tempfile
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
MATRIX = Path(os.environ.get("MATRIX_BINARY", BUILD / "matrix")).resolve()


@dataclass
class Measured:
    seconds: float
    megabytes: float  # the peak of its largest process
    stdout: str
    stderr: str
    cpu_seconds: float  # of the command, and of all its children that were waited for


def measure(*command: object, allowed: tuple[int, ...] = (0,)) -> Measured:
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        env = {**os.environ, "UV_PYTHON_DOWNLOADS": "never"}
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=stdout, stderr=stderr, env=env)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        stdout.seek(0)
        stderr.seek(0)
        cpu_seconds = usage.ru_utime + usage.ru_stime
        result = Measured(seconds, usage.ru_maxrss / 1000, stdout.read(), stderr.read(), cpu_seconds)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in allowed:
        sys.exit(f"{command} ended with {process.returncode}:\n{result.stderr}{result.stdout[:2000]}")
    return result


def report(name: str, value: float, unit: str, target: str = "") -> None:
    print(f"{name:<52}{value:8.2f} {unit:<3} {target}", flush=True)


def install(python: str, *words: object) -> Measured:
    """uv's install into a new environment, with an empty cache."""
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder = Path(name)
        measure(BUILD / "uv", "venv", "--python", python, folder / "env")
        return measure(
            BUILD / "uv", "pip", "install", "--python", folder / "env", "--cache-dir", folder / "uv", *words
        )


def wheel(folder: Path, name: str, version: str, code: str) -> str:
    """Writes a wheel of one module into the folder."""
    path = folder / f"{name}-{version}-py3-none-any.whl"
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{name}/__init__.py", code)
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
    return str(path)
