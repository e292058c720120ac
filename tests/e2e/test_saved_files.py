"""Files as people save them, paths as people name them, and files that are too large or damaged."""

import io
import struct
import zipfile

import pytest
from support.product import PYTHON
from support.shapes import COPY, grid, published
from support.standin import Extension, Torch, holds, recipe
from support.wheels import Wheel, pure, write_files

MATRIX = f"""\
# Prüfung
name: café
python: {PYTHON}
x-common: &common
  variants: cpu
torch:
  - <<: *common
    version: 2.10
  - <<: [*common]
    nightly: 2022-07-21
extensions:
  recipe: ext.yaml
  releases: 1.10
expect:
  torch: 1.13.*
  cause: torch-version
"""

RECIPE = """\
name: ext
env:
  NUMBER: 3.10
  WORD: no
probes:
  - command: |
      test "$NUMBER" = 3.10
      test "$WORD" = \\
        no
  - code: |
      assert len('''é
      ''') == 2
"""


def test_files_saved_on_windows_run(matrix, index):
    torch = Torch("2.10.0", "cpu")
    index.publish(torch, Torch("1.13.0.dev20220721", "cpu"), Extension(version="1.10", against=torch))
    for name, text in {"matrix.yaml": MATRIX, "ext.yaml": RECIPE}.items():
        write_files(matrix.folder, {name: text.replace("\n", "\r\n").encode("utf-8-sig")})
    run = matrix.run(matrix.folder / "matrix.yaml")
    assert (run.status, run.json["run"]["name"]) == (0, "café")
    assert run.by("id") == {
        f"ext==1.10/2.10+cpu/{PYTHON}": "pass",
        f"ext==1.10/1.13.0.dev20220721+cpu/{PYTHON}": "fail",
    }


def test_refs_that_look_like_numbers_stay_text(matrix, index, repository):
    index.publish(Torch())
    commits = {}
    for ref in ("1234e56", "0012345", "1.10", "2022-07-21"):
        commits[ref] = repository.commit(Extension().wheel().files, tag=ref)
    while not (commit := repository.commit())[:5].isdigit():
        pass
    commits[commit[:5]] = commit
    run = matrix.run(
        f"python: {PYTHON}\ntorch: {{version: 1.12.0}}\nextensions:\n"
        f"  recipe: {{name: ext, build: {{command: '{COPY}'}}}}\n"
        f"  git: {repository.url}\n  commits: [{', '.join(commits)}]\n"
    )
    assert run.status == 0
    assert {row["ref"]: row["commit"] for row in run.rows.values()} == commits


def test_every_path_may_hold_spaces_accents_and_shell_text(matrix, index, tmp_path):
    odd = tmp_path / "é t'é $(touch here); 100% #1, [a]"
    write_files(odd / "my tree", Extension().wheel().files)
    (odd / "tmp").mkdir()
    for package in (Torch().wheel(), Extension().wheel(), pure("helper")):
        package.save(odd / "my wheels")
    write_files(
        odd / "my index/other",
        {"index.html": f'<a href="{pure("other").save(odd / "my index/other").name}">other</a>'},
    )
    uses = recipe(holds("__import__('helper')"), requires="helper")
    spec = {
        "torch": {"wheel": f"my wheels/{Torch().wheel().filename}", "find-links": "my wheels"},
        "extensions": [
            {"recipe": {**uses, "build": {"command": COPY}}, "path": "my tree", "id": "$(touch here) 'a'"},
            {"recipe": uses, "wheels": f"my wheels/{Extension().wheel().filename}", "id": "b"},
            {"recipe": recipe(holds("__import__('other')"), requires="other"), "index": "my index"}
            | {"wheels": f"my wheels/{Extension().wheel().filename}", "id": "c"},
        ],
    }
    file = odd / matrix.write(spec, odd / "ma trix.yaml")
    run = matrix.run(file, "--cache", odd / "ca che", "--state", odd / "sta te", env={"TMPDIR": odd / "tmp"})
    assert (run.status, list(run.states.values())) == (0, ["pass"] * 3)
    assert list(tmp_path.rglob("here")) == []


def test_too_many_cells_are_refused_before_any_work(matrix, index):
    versions = [f"1.{minor}" for minor in range(400)]
    run = matrix.run(grid({"recipe": "canary", "releases": versions}, torch={"version": versions}))
    assert (run.status, index.requests) == (2, [])
    assert "matrix.yaml" in run.stderr and "100000 cells" in run.stderr


def claiming(size, content):
    """The wheel with members that its directory says are this large."""
    data = bytearray(content)
    at = -1
    while (at := data.find(b"PK\1\2", at + 1)) >= 0:
        struct.pack_into("<I", data, at + 24, size)
    return bytes(data)


def without_metadata():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("ext.py", "")
    return buffer.getvalue()


def test_a_damaged_or_hostile_wheel_is_an_error_that_names_it(matrix, index, tmp_path):
    index.publish(Torch())
    good = Extension().wheel()
    wheels = {
        "empty": (b"", "cut off"),
        "cut": (good.content[:-100], "cut off"),
        "page": (b"<html>Sign in</html>" * 9, "cut off or corrupt"),
        "spoiled": (good.content[:900] + b"\0" * 50 + good.content[950:], ""),
        "bare": (without_metadata(), "no METADATA"),
        "upward": (Wheel("ext", "1.0", {"../" * 7 + "escaped": ""}).content, "leave its folder"),
        "absolute": (Wheel("ext", "1.0", {f"{tmp_path}/escaped": ""}).content, "leave its folder"),
        "rooted": (Wheel("ext", "1.0", {"ext-1.0.data/purelib//escaped": ""}).content, "leave its folder"),
        "bomb": (
            claiming(4_000_000_000, Wheel("ext", "1.0", dict.fromkeys("abcdefg", "")).content),
            "32.0 GB",
        ),
    }
    rows = []
    for name, (content, _) in wheels.items():
        write_files(matrix.folder / name, {good.filename: content})
        rows.append({"recipe": recipe(), "wheels": f"{name}/{good.filename}", "id": name})
    run = matrix.run(grid(*rows))
    for name, (_, words) in wheels.items():
        cell = run.cell(name)
        assert (name, cell["state"]) == (name, "error")
        assert good.filename in cell["detail"] and words in cell["detail"], cell["detail"]
    assert list(tmp_path.rglob("escaped")) == []


@pytest.mark.parametrize("line", ["--no-index", "six\r--no-index"])
def test_a_wheels_requirement_cannot_be_an_option(matrix, index, line):
    index.publish(Torch())
    wheel = Extension(requires=(line,)).wheel().save(matrix.folder)
    cell = matrix.run(grid({"recipe": recipe(), "wheels": wheel})).cell()
    assert (cell["state"], "is not a requirement" in cell["detail"]) == ("error", True)


def test_a_cut_off_or_corrupt_library_fails_and_is_named(matrix, index):
    library = Extension().library()
    damaged = {
        "1.1": library[:40],
        "1.2": library[: len(library) // 3],
        "1.3": library[:32] + b"\xff" * 32 + library[64:],
        "1.4": b"version https://git-lfs.example/spec/v1\n" * 3,
    }
    index.publish(Torch(), *(Extension(version=v, files={"ext/_C.so": data}) for v, data in damaged.items()))
    run = matrix.run(grid(published(releases=list(damaged))))
    assert [cell["state"] for cell in run.cells] == ["fail"] * len(damaged)
    for cell in run.cells:
        assert "_C.so" in cell["detail"], cell["detail"]
        assert any(words in cell["detail"] for words in ("cannot be read as a library", "invalid ELF header"))
