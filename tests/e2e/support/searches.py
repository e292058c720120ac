"""What the tests of `find` and of fixes share. tests/conftest.py offers the fixtures."""

import subprocess

import pytest

from support.product import PYTHON, UV
from support.standin import Extension, Torch

TORCHES = [Torch(f"1.{minor}.0") for minor in (11, 12, 13)]
OLD, MIDDLE, NEW = TORCHES


@pytest.fixture
def find(matrix):
    return lambda *words, **keys: matrix(
        "find", "--json", "--python", PYTHON, "--installer", "uv", *words, **keys
    )


@pytest.fixture
def releases(index):
    """Three torches, and releases of ext for the older two that declare any."""
    index.publish(*TORCHES)
    index.publish(Extension("ext", "1.0", OLD, ("torch",)), Extension("ext", "2.0", MIDDLE, ("torch",)))


def paste(matrix, command, python, module="ext"):
    """Runs the line in an environment, and then an operator there."""
    env = {**matrix.env, "VIRTUAL_ENV": str(python.parents[1]), "PATH": f"{UV.parent}:{matrix.env['PATH']}"}
    subprocess.run(command, shell=True, check=True, env=env)
    subprocess.run(
        [python, "-c", f"import torch, {module}; assert torch.ops.{module}.twice(2) == 4"], check=True
    )
