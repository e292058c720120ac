"""Keeps the programs that a probe starts inside its cell."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import site

from matrix_probes import Record

# The host's copies of these programs would run on the host's Python.
# Version managers hide that behind shell scripts.
PYTHON_PROGRAMS = re.compile(r"(i?python|pip|coverage)[\d.]*|py\.?test(-[\d.]+)?|nosetests|tox|nox|torchrun")
REFUSAL = "is not installed in the cell; add its package to `requires`"


def _runs_on_other_python(path: str) -> bool:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        # Installers write the second form where the interpreter's path is long.
        return re.match(rb"#!( *|/bin/sh\n\'\'\'exec' ['\"]?)/\S*/python", file.read(1000)) is not None
    return False


def _foreign_programs(probes: list[Record], own: str, folders: list[str]) -> set[str]:
    names: set[str] = set()
    for folder in folders:
        with contextlib.suppress(OSError):
            names.update(filter(PYTHON_PROGRAMS.fullmatch, os.listdir(folder)))
    scripts = [" ".join([*probe["targets"], probe["code"]]) for probe in probes if probe["kind"] == "command"]
    for word in set(re.findall(r"[\w.+-]+", " ".join(scripts))):
        path = shutil.which(word)
        if path and _runs_on_other_python(path):
            names.add(word)
    return {name for name in names if not os.path.exists(os.path.join(own, name))}


def _keep_variables() -> None:
    """Gives matrix_hook its variables also in a Python that is started with an empty environment."""
    names = ("MATRIX_AGENT", "MATRIX_REQUEST", "MATRIX_SOURCE")
    variables = {name: os.environ[name] for name in names if name in os.environ}
    folder = site.getsitepackages()[0]
    # Only a cell has the hook. The new file is read before the hook's, and does not outlive the cell.
    if not os.path.exists(os.path.join(folder, "matrix-probes.pth")):
        return
    with open(os.path.join(folder, "matrix-environ.pth"), "w", encoding="ascii") as file:
        file.write(f"import os; os.environ.update({variables!a})\n")


def confine(request: Record, request_path: str) -> None:
    """Puts a refusal in place of each Python program of the host's, and turns matrix_hook on."""
    own, *folders = os.environ.get("PATH", "").split(os.pathsep)
    refusals = os.path.join(os.path.dirname(request["report"]), "programs")
    os.mkdir(refusals)
    script = os.path.join(refusals, ".refuse")
    with open(script, "w", encoding="ascii") as file:
        file.write(f"#!/bin/sh\necho \"${{0##*/}}\" '{REFUSAL}' >&2\nexit 127\n")
    os.chmod(script, 0o755)
    for name in _foreign_programs(request["probes"], own, folders):
        os.symlink(script, os.path.join(refusals, name))
    os.environ["PATH"] = os.pathsep.join([own, refusals, *folders])
    os.environ["MATRIX_AGENT"] = os.path.dirname(__file__)
    os.environ["MATRIX_REQUEST"] = request_path
    _keep_variables()


def absent_program(output: str, status: int) -> str:
    """Why a command that failed could not be run at all, if that is so."""
    refused = re.search(r"[\w.+-]+ " + re.escape(REFUSAL), output)
    if refused:
        return refused.group()
    missing = re.search(r"(?m)^\S*sh: (?:(?:line )?\d+: )?([^/\s]+): (?:command )?not found\n\Z", output)
    return f"cannot run {missing.group(1)}: it is not installed" if missing and status == 127 else ""
