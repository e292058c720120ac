"""Environments as users have them."""

import os
import shutil
import subprocess
from pathlib import Path


def ask(python, expression, env=None):
    command = [python, "-c", f"import os, site, sys; print({expression})"]
    return subprocess.run(command, check=True, capture_output=True, text=True, env=env).stdout.strip()


def make_prefix(folder, base):
    """A Python installation of its own, like conda's: unlike in a venv, the user site comes first.

    Returns its Python and its site-packages.
    """
    standard = Path(ask(base, "os.path.dirname(os.__file__)"))
    library = folder / "lib" / standard.name
    library.mkdir(parents=True)
    for entry in standard.iterdir():
        if entry.name not in ("site-packages", "EXTERNALLY-MANAGED"):
            (library / entry.name).symlink_to(entry)
    (folder / "bin").mkdir()
    python = Path(shutil.copy(os.path.realpath(base), folder / "bin/python"))
    site = Path(ask(python, "site.getsitepackages()[0]"))
    assert site.is_relative_to(folder)
    site.mkdir(parents=True)
    return python, site


def user_site(python, env):
    return Path(ask(python, "site.getusersitepackages()", {name: str(value) for name, value in env.items()}))


def snapshot(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}
