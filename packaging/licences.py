"""Puts the licence of all that a wheel bundles into its unpacked folder.

python licences.py CONDA_PREFIX UNPACKED_WHEEL
"""

import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any

# These leave no file of their own in the wheel.
COMPILED_IN = {"libboost-headers", "cli11", "nlohmann_json", "tomlplusplus", "yaml-cpp-static", "libstdcxx"}
MUSTACHE = Path("/usr/share/doc/libkainjow-mustache-dev/copyright")
PUBLIC_DOMAIN = "blessing"  # SPDX's name for SQLite's dedication, which comes with no file.
HEADING = """This wheel holds these libraries, as conda-forge built them. Each one's recipe, which names
its source, is in the package of that name, version and build. Those in torch_matrix.libs may be replaced.

"""

Package = dict[str, Any]


def owner(library: Path, packages: list[Package]) -> Package:
    """auditwheel has put a hash into the library's name."""
    path = "lib/" + re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)
    (package,) = (one for one in packages if path in one["files"])
    return package


def copy_licences(package: Package, prefix: Path, folder: Path) -> None:
    shipped = Path(package["extracted_package_dir"], "info/licenses")
    installed = [prefix / name for name in package["files"] if name.startswith("share/licenses/")]
    if shipped.is_dir():
        shutil.copytree(shipped, folder)
    elif installed:
        folder.mkdir()
        for file in installed:
            shutil.copy(file, folder)
    elif package["license"] != PUBLIC_DOMAIN:
        sys.exit(f"{package['name']} comes with no licence")


def main(prefix: Path, wheel: Path) -> None:
    packages = [json.loads(file.read_text()) for file in prefix.glob("conda-meta/*.json")]
    by_name = {package["name"]: package for package in packages}
    bundled = {owner(library, packages)["name"] for library in wheel.glob("*.libs/*")}
    (info,) = wheel.glob("*.dist-info")
    folder = info / "licenses"
    (folder / "mustache").mkdir(parents=True)
    shutil.copy(MUSTACHE, folder / "mustache")
    lines = [
        "mustache (Debian's libkainjow-mustache-dev): BSL-1.0\n",
        "tree-sitter and tree-sitter-python: MIT\n",
    ]
    for name in bundled | COMPILED_IN:
        copy_licences(by_name[name], prefix, folder / name)
        lines.append("{name} {version} {build}: {license}\n".format(**by_name[name]))
    (folder / "BUNDLED.txt").write_text(HEADING + "".join(sorted(lines)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
