"""Records what a released `matrix` stores and prints, for test_released.py.

PYTHONPATH=tests/e2e .tools/venv/bin/python tests/compat/record.py build/matrix tests/compat/v3
"""

import argparse
import contextlib
import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from scenario import Project, helps, play, replacing, rewrite, yaml_keys
from support import ROOT
from support.git import GitServer
from support.index import index_with_build_tools
from support.loopback import closed_port
from support.product import PYTHON, isolated
from support.wheels import PLATFORM, write_files


def record(binary, schemas, into, stack):
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
    index = stack.enter_context(contextlib.closing(index_with_build_tools()))
    project = Project(index, stack.enter_context(GitServer(scratch / "served")))
    matrix = isolated(scratch, index, stack.enter_context(closed_port()))
    matrix.binary = binary
    printed = play(matrix, project)

    into.mkdir()
    left_out = shutil.ignore_patterns("*.html", "bisect", ".gitignore")
    for name in ("state", "shard-1", "shard-2", "torchdb", "torchdb-chain"):
        shutil.copytree(matrix.folder / name, into / name, ignore=left_out)
    for name in ("nightly.yaml", "source.yaml"):
        shutil.copy(matrix.folder / name, into)
    made = {"python": PYTHON, "platform": PLATFORM, "commit": project.commit}
    write_files(
        into,
        {
            **{f"json/{name}.json": text for name, text in printed.items()},
            **{f"help/{name}.txt": text for name, text in helps(matrix).items()},
            "keys.txt": "".join(f"{key}\n" for key in sorted(yaml_keys(schemas))),
            "made.json": json.dumps(made) + "\n",
        },
    )

    neutral = {here: name for name, here in project.places().items()}
    neutral.update({str(scratch): "/recorded", str(binary.parent): "/opt/matrix"})
    if sys.base_prefix != "/usr":
        neutral[sys.base_prefix] = "/opt/python"
    replace = replacing(neutral)

    def anonymous(text):
        text = re.sub(r"/tmp/matrix-\w+", "/recorded/scratch", replace(text))
        return re.sub(r'("host": ?")[^"]*', r"\1recorder", text)

    rewrite(into, anonymous)


def main():
    parser = argparse.ArgumentParser(description="Records what a released `matrix` stores and prints.")
    parser.add_argument("binary", type=Path, help="with uv beside it")
    parser.add_argument("folder", type=Path, help="a new folder")
    parser.add_argument("--schemas", type=Path, default=ROOT / "schemas", help="those of that release")
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        record(options.binary.resolve(), options.schemas, options.folder, stack)


if __name__ == "__main__":
    main()
