"""Walks the README's transcript and each guide from an empty folder, on real torch.

With MATRIX_WRITE_GUIDES=1 it writes what the commands printed into the pages.
"""

import os
import re
import subprocess

import pytest
from support import ROOT
from support.product import BINARY, UV, make_venv
from support.wheels import write_files

# Each page's slow group. Together the pages would pass one group's limit on the disk.
PAGES = {
    "README.md": "published-wheels",
    "docs/guide-mend.md": "torch-2.8",
    "docs/guide-test.md": "torch-2.7",
    "docs/guide-nightly.md": "torch-2.7",
}
pytestmark = pytest.mark.real

FILE = re.compile(r"`([\w./]+)`:\n\n```(?:cpp|python|yaml)\n(.*?)```", re.DOTALL)
TRANSCRIPT = re.compile(r"(?<=```console\n).*?(?=```)", re.DOTALL)
END = "--- end of a command ---"
# Times, hashes of wheels, the host's glibc, and the newest torch.
UNSTEADY = r"\d{4}-\d\d-\d\d \d\d:\d\d|\b(\d+m)?[\d.]+s\b|sha256 \w+|glibc [\d.]+|(?<= to )2\.[\d.]+"


def commands_in(text):
    return [line[2:] for block in TRANSCRIPT.findall(text) for line in block.splitlines() if line[:2] == "$ "]


def steady(text):
    return re.sub(UNSTEADY, "", " ".join(text.split())).split()


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.slow(group, reads=[name])) for name, group in PAGES.items()]
)
def test_a_guide_prints_what_it_shows(real, tmp_path, name):
    page = (ROOT / name).read_text()
    folder = tmp_path / "twice"
    folder.mkdir()
    write_files(folder, dict(FILE.findall(page)))
    python = make_venv(tmp_path / "python", python="3.12")
    path = [BINARY.parent, UV.parent, python.parent, real.env["PATH"]]
    env = {**real.env, "PATH": ":".join(map(str, path))}
    env.update(MATRIX_NO_SEARCH="", COLUMNS="100")
    # Verdicts of earlier walks would be marked as cached.
    script = (
        'matrix() { if [ "$1" = run ]; then command matrix "$@" --fresh; else command matrix "$@"; fi; }\n'
    )
    script += "".join(f"{command}\necho {END}\n" for command in commands_in(page))
    said = subprocess.run(
        ["bash", "-c", script], cwd=folder, env=env, stdout=subprocess.PIPE, text=True
    ).stdout
    outputs = iter(said.replace(f"{folder}/", "").split(END + "\n"))

    def with_output(block):
        return "".join(f"{line}\n{next(outputs)}" for line in block[0].splitlines() if line[:2] == "$ ")

    walked = TRANSCRIPT.sub(with_output, page)
    if os.environ.get("MATRIX_WRITE_GUIDES"):
        (ROOT / name).write_text(walked)
    else:
        assert steady(walked) == steady(page)
