"""The cache and the state folder may hold the user's files, under any names. No command harms one."""

import os
import random

import pytest
from support.shapes import COPY, built, finished_tree, grid, passes, published, told
from support.wheels import write_files

SEED = int(os.environ.get("MATRIX_TEST_SEED", "0"))
# SQLite owns these names beside its database.
DATABASE = "matrix.db"
ENDINGS = ["", "", "", ".lock", ".made-by-matrix", ".matrix-note", ".part", "-2", ".bak"]
CHILDREN = ["weights.pt", ".complete", ".keep", "CACHEDIR.TAG", "cell-mine-abcdef.log", "1.json", "pkgs/mine"]


def our_names(root):
    """The paths that matrix uses in a folder, down to its entries, and some that come and go."""
    found = {
        path.relative_to(root).as_posix()
        for pattern in ("*", "*/*", "logs/*/*")
        for path in root.glob(pattern)
    }
    found |= {
        "scratch/0123456789abcdef",
        "conda/pkgs",
        "uv/wheels-v5",
        "slurm/old",
        "logs/2/x",
        "locks/2.json",
    }
    return sorted(name for name in found if not name.startswith(DATABASE))


def look_alike(draw, name):
    changed = "".join(draw.choice("0123456789abcdef") if letter.isdigit() else letter for letter in name)
    return draw.choice([name, name, changed]) + draw.choice(ENDINGS)


class UsersFiles:
    """Plants files, folders and links wherever there is room, and knows what each must still be."""

    def __init__(self, root, elsewhere, draw):
        self.root, self.elsewhere, self.draw = root, elsewhere, draw
        self.files, self.links = {}, {}

    def has_room(self, path):
        """A folder with a mark of its own is matrix's as a whole."""
        inner = path.parents[: len(path.relative_to(self.root).parts) - 1]
        marks = [folder.with_name(folder.name + ".made-by-matrix") for folder in inner]
        is_ours = any(mark.is_file() and mark not in self.files for mark in marks)
        return (
            not is_ours
            and not os.path.lexists(path)
            and all(one.is_dir() or not os.path.lexists(one) for one in inner)
        )

    def plant(self, names):
        for name in names:
            path = self.root / look_alike(self.draw, name)
            form = self.draw.choice(["file", "folder", "link"])
            # A run that cannot make its folders or open its locks stops, and so would test nothing.
            if path.parent == self.root and path.suffix == ".lock":
                form = "file"
            elif path.parent == self.root and "." not in path.name and form == "file":
                form = "folder"
            if not self.has_room(path):
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            if form == "link":
                self.links[path] = self.elsewhere / str(len(self.links))
                self.links[path].mkdir(parents=True)
                path.symlink_to(self.links[path])
            for file in [path] if form == "file" else [path / one for one in self.draw.sample(CHILDREN, 3)]:
                self.files[file] = f"weeks of work in {file}"
                write_files(file.parent, {file.name: self.files[file]})

    def harmed(self):
        lost = [path for path, text in self.files.items() if not path.is_file() or path.read_text() != text]
        return lost + [
            path for path, target in self.links.items() if not path.is_symlink() or path.resolve() != target
        ]


def assert_no_command_harms_a_file(matrix, tmp_path, seed):
    finished_tree(matrix.folder / "tree")
    spec = grid(published(), built(COPY))
    draw = random.Random(seed)
    root = tmp_path / "project"
    places = ["--cache", root, "--state", root]
    # Keys hold the cache's path, so a first run there shows the very names that the next will want.
    assert passes(matrix.run(spec, *places))
    names = our_names(root)
    root.rename(tmp_path / "first")
    theirs = UsersFiles(root, tmp_path / "other-disk", draw)
    theirs.plant(names)
    commands = [["run", "matrix.yaml", "--json"], ["cache", "--prune", "0"], ["runs", "--keep", "0"]]
    commands = commands[:1] + draw.sample([*commands, ["merge", root]], 4) + commands[1:]
    for words in commands:
        outcome = matrix(*words, *places)
        assert words[0] == "merge" or outcome.status == 0, told(outcome)
        assert theirs.harmed() == [], f"seed {seed}, after {words}"
        theirs.plant(draw.sample(names, 20) + our_names(root)[:: draw.randrange(3, 9)])
    assert len(theirs.files) > 100
    assert matrix("cache", "--prune", "0", "--json", *places).json["bytes"] < 50_000
    assert theirs.harmed() == []


def test_no_command_harms_a_file_of_the_users(matrix, stocked, tmp_path):
    assert_no_command_harms_a_file(matrix, tmp_path, SEED)


@pytest.mark.slow("stand-in")
@pytest.mark.parametrize("offset", range(1, 31))
def test_no_command_harms_a_file_of_the_users_on_further_draws(matrix, stocked, tmp_path, offset):
    assert_no_command_harms_a_file(matrix, tmp_path, SEED + offset)


@pytest.mark.parametrize("no_mount", ["", "1"])
def test_the_folders_of_the_cache_may_be_links_to_another_disk(matrix, stocked, tmp_path, no_mount):
    (tmp_path / "cache").mkdir(exist_ok=True)
    for name in "columns", "cells", "spares", "scratch":
        (tmp_path / "other-disk" / name).mkdir(parents=True)
        (tmp_path / "cache" / name).symlink_to(tmp_path / "other-disk" / name)
    run = matrix.run(grid(published()), env={"MATRIX_NO_MOUNT": no_mount})
    assert passes(run), told(run)


def test_pruning_clears_a_folder_of_downloads_that_a_file_of_the_users_has_displaced(
    matrix, stocked, tmp_path
):
    assert passes(matrix.run(grid(published())))
    theirs = tmp_path / "cache/uv/matrix-downloads.lock"
    theirs.write_text("weeks of work")
    assert matrix("cache", "--prune", "0", "--json").json["bytes"] < 50_000
    assert theirs.read_text() == "weeks of work"
