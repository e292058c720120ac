"""Which slow tests have passed with this very binary and these very files."""

import hashlib
import os
from functools import cache

from support.product import BINARY

# Any test may read these folders.
SHARED = ("tests/conftest.py", "tests/e2e", "tests/compat", "matrices", "recipes")


@cache
def hash_of(path):
    """The hash of a file, or of a folder's files other than test modules and bytecode."""
    digest = hashlib.sha256()
    if path.is_file():
        digest.update(path.read_bytes())
    for child in sorted(path.iterdir()) if path.is_dir() else ():
        if child.name != "__pycache__" and not child.match("test_*.py"):
            digest.update(f"{child.name} {hash_of(child)}\n".encode())
    return digest.hexdigest()


def note_of(item, folder):
    """The file in `folder` whose presence says that the test has passed."""
    root = item.config.rootpath
    reads = [name for mark in item.iter_markers("slow") for name in mark.kwargs.get("reads", ())]
    paths = [BINARY, item.path, *(root / name for name in [*SHARED, *reads])]
    key = [item.nodeid, os.environ.get("MATRIX_TEST_SEED"), *map(hash_of, paths)]
    return folder / hashlib.sha256(repr(key).encode()).hexdigest()
