"""What the shipped recipes ask of their projects, played by stand-ins."""

import pytest
from support.shapes import grid
from support.standin import Extension, Torch
from support.wheels import Wheel, pure, write_files

# Like FBGEMM's, it takes its own options and hands the others to setuptools.
# It also splits its version, and runs patchelf.
SETUP = """import argparse, subprocess, sys, setuptools, setuptools_git_versioning
setuptools_git_versioning.version_from_git().split("+")
subprocess.run([sys.prefix + "/bin/patchelf"], check=True)
parser = argparse.ArgumentParser()
for option in [{options}]:
    parser.add_argument(option, nargs="?", const="cpu", required=True, choices=["cpu", "release"])
_, sys.argv[1:] = parser.parse_known_args()
setuptools.setup(name="fbgemm_gpu", version="1", packages=["fbgemm_gpu"], package_data={{"": ["*.so"]}})
"""


def test_fbgemm_is_found_under_its_name_on_each_index(matrix, index):
    index.publish(Torch(variant="cpu"), pure("numpy"))
    for name, version in [("fbgemm_gpu_cpu", "0.7.0"), ("fbgemm_gpu", "0.8.0+cpu")]:
        wheel = Extension("fbgemm_gpu", version).wheel()
        wheel.name = name
        index.publish(wheel)
    row = {"recipe": "fbgemm_gpu", "releases": ">=0.7"}
    run = matrix.run(grid(row, {**row, "variants": "cpu"}, torch={"version": "1.12.0", "variants": "cpu"}))
    assert {name: run.probes(name)["import"] for name in run.rows} == dict.fromkeys(
        ["fbgemm_gpu==0.7.0", "fbgemm_gpu==0.8.0+cpu"], "pass"
    )


@pytest.mark.parametrize(
    "options",
    [
        '"--cpu_only"',
        '"--package_variant"',
        '"--package_variant", "--package_channel"',
        '"--build-variant", "--package_channel"',
    ],
)
def test_fbgemm_is_given_the_options_that_its_commit_takes(matrix, index, options):
    tools = ["numpy", "cmake", "ninja", "scikit_build", "jinja2", "tabulate"]
    for version, value in [("2.1.0", "'1'"), ("3.2.2", "object()")]:
        module = {"setuptools_git_versioning.py": f"def version_from_git(): return {value}\n"}
        index.publish(Wheel("setuptools_git_versioning", version, module))
    script = {"patchelf-1.0.dist-info/entry_points.txt": "[console_scripts]\npatchelf = sys:exit\n"}
    index.publish(Wheel("patchelf", "1.0", script))
    index.publish(Torch(), *map(pure, tools))
    files = {**Extension("fbgemm_gpu").wheel().files, "setup.py": SETUP.format(options=options)}
    write_files(matrix.folder / "tree/fbgemm_gpu", files)
    run = matrix.run(grid({"recipe": "fbgemm_gpu", "path": "tree"}))
    assert run.probes().get("import") == "pass", run.cell()["detail"]
