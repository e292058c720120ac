"""Random packages are imported on paper and by CPython. Whatever fails on paper must really fail."""

import json
import os
import random
import subprocess
import sys
import zipfile

import pytest
from support.random_python import OUTSIDE, RandomPackages
from support.standin import Torch
from support.wheels import Wheel, write_files

SEED = int(os.environ.get("MATRIX_TEST_SEED", "1"))
# Prints, for each package, under how many of the eight answers of `outside` it imports.
IMPORT_EACH = """
import json, os, sys, torch, outside
counts = {}
for name in sys.argv[1:]:
    counts[name] = 0
    for flags in range(8):
        if os.fork() == 0:
            os.environ['FLAGS'] = str(flags)
            try:
                __import__(name)
            except BaseException:
                os._exit(1)
            os._exit(0)
        counts[name] += os.wait()[1] == 0
print(json.dumps(counts))
"""


def compare(matrix, seed, count):
    chance, site = random.Random(seed), matrix.folder / "site"
    torch, wheels = Torch().wheel().save(matrix.folder), []
    zipfile.ZipFile(torch).extractall(site)
    write_files(site, {"outside.py": OUTSIDE})
    for number in range(count):
        packages = RandomPackages(chance, f"app{number}", f"lib{number}")
        for name in (packages.app, packages.lib):
            wheel = Wheel(name, "1.0", packages.files(name))
            write_files(site, wheel.files)
            wheels.append(wheel)
    matrix.env["MATRIX_NO_SEARCH"] = 1
    outcome = matrix(
        "check",
        *(wheel.save(matrix.folder) for wheel in wheels),
        "--torch",
        torch,
        "--python",
        "3.11",
        "--json",
    )
    cells = {cell["extension"].split("==")[0]: cell for cell in outcome.json["cells"]}
    imports = json.loads(subprocess.check_output([sys.executable, "-c", IMPORT_EACH, *cells], cwd=site))

    failed = {name for name, cell in cells.items() if cell["state"] == "fail"}
    assert {name: cells[name]["detail"] for name in failed if imports[name]} == {}, f"seed {seed}, in {site}"
    assert {cell["state"] for cell in cells.values()} == {"fail", "links"}
    # A reader that proved nothing would pass the first assertion too.
    assert len(failed) > sum(count == 0 for count in imports.values()) / 3


def test_what_fails_on_paper_fails_in_cpython(matrix):
    compare(matrix, SEED, 100)


@pytest.mark.slow("stand-in")
@pytest.mark.parametrize("batch", range(1, 21))
def test_what_fails_on_paper_fails_in_cpython_for_many_packages(matrix, batch):
    compare(matrix, f"{SEED} {batch}", 250)
