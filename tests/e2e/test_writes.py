"""Nothing that a probe or a build writes into its environment outlives it, with or without mounts."""

import hashlib
import json
import os
import shutil
import subprocess

import pytest
from support import truth
from support.product import make_venv
from support.shapes import COPY, IS_MOUNTED, built, finished_tree, grid, passes, published, told
from support.standin import Extension, Torch, holds
from support.wheels import pure, write_files

NO_NAMESPACES = 'echo 0 > /proc/sys/user/max_user_namespaces && exec setpriv --bounding-set=-sys_admin "$@"'
# Each way is the command that `matrix` is started behind.
RIGHTS = {
    "mounts": [],
    "mounts-in-a-user-namespace": ["unshare", "-Ur", "setpriv", "--bounding-set=-sys_admin"],
    "no-mounts": ["unshare", "-Ur", "sh", "-c", NO_NAMESPACES, "sh"],
}

# The interpreter is the one file of an environment that is only a link to the host's.
EVERY_FILE = """
import os, sys
def every_file():
    for folder, _, names in os.walk(sys.prefix, followlinks=True):
        for path in (os.path.join(folder, name) for name in names):
            if "/lib64/" not in path and not os.path.samefile(path, sys.executable):
                yield path
SPOILT = b"\\n# spoi" + b"lt\\n"
"""
SPOIL = f"""{EVERY_FILE}
paths = list(every_file())
assert sum("/torch/" in path for path in paths) > 8
for path in paths:
    with open(path, "ab") as file:
        file.write(SPOILT)
    open(path + ".litter", "w").close()
"""
UNSPOILT = f"""{EVERY_FILE}
assert not [path for path in every_file() if path.endswith(".litter") or SPOILT in open(path, "rb").read()]
"""
PATCH = {"name": "patch", "code": "import torch\nopen(torch.__file__, 'a').write('patched = True\\n')"}


def hashes(*folders):
    return {
        path: (hashlib.sha256(path.read_bytes()).digest(), path.stat().st_mode)
        for folder in folders
        for path in folder.rglob("*")
        if path.is_file()
    }


def limit(matrix, way):
    prefix = RIGHTS[way] and [shutil.which("unshare"), *RIGHTS[way][1:]]
    if subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("NOT TESTED: this machine allows no user namespace, in which rights could be dropped")
    matrix.prefix = prefix


@pytest.fixture(params=RIGHTS)
def rights(request, matrix):
    limit(matrix, request.param)
    return request.param


@pytest.fixture
def users_files(matrix, index, tmp_path):
    """A virtual environment of hard links into a uv cache that `matrix` reads. Neither may change."""
    index.publish(
        Torch(), pure("helper"), *(Extension(version=f"{n}.0", requires=("helper",)) for n in (1, 2))
    )
    matrix.env["UV_CACHE_DIR"] = str(tmp_path / "uv-cache")
    make_venv(tmp_path / "mine", "torch", "ext==1.0", env={**matrix.env, "UV_LINK_MODE": "hardlink"})
    write_files(tmp_path / "mine", {"include/mine.h": "// mine\n", "lib/mine.txt": "", "bin/mine": "data"})
    folders = [tmp_path / "mine", *(tmp_path / "uv-cache").glob("archive-*/*")]
    before = hashes(*folders)
    assert any(path.stat().st_nlink > 1 for path in before)
    yield tmp_path / "mine"
    assert hashes(*folders) == before


def test_mounts_are_used_where_they_are_allowed(matrix, stocked, rights):
    run = matrix.run(grid(published(holds(IS_MOUNTED))))
    if rights != "no-mounts" and not passes(run):
        pytest.skip("NOT TESTED: this machine allows no overlay mount, so only copies are tested")
    assert passes(run) == (rights != "no-mounts")
    assert passes(matrix.run(grid(published(holds(f"not {IS_MOUNTED}"))), env={"MATRIX_NO_MOUNT": "1"}))


@pytest.mark.parametrize("column", ["published", "installed"])
def test_a_probe_and_a_build_write_to_every_file(matrix, users_files, rights, column):
    torch = {"installed": users_files / "bin/python"} if column == "installed" else "1.12.0"
    finished_tree(matrix.folder / "tree", {"spoil.py": SPOIL, "unspoilt.py": UNSPOILT})
    spoilers = [published({"code": SPOIL}, id="probe"), built(f"python spoil.py\n{COPY}", id="build")]
    run = matrix.run(grid(*spoilers, torch=torch))
    assert passes(run), told(run)
    witnesses = [
        published({"code": UNSPOILT}, releases=["1.0", "2.0"]),
        built(f"python unspoilt.py\n{COPY}", {"code": UNSPOILT}),
    ]
    run = matrix.run(grid(*witnesses, torch=torch))
    assert passes(run), told(run)


def test_a_cell_that_runs_meanwhile_keeps_no_verdict_that_a_write_touched(
    matrix, users_files, rights, tmp_path
):
    signals = f"""
import os, time
def tell(name): open({str(tmp_path)!r} + "/" + name, "w").close()
def wait(name):
    while not os.path.exists({str(tmp_path)!r} + "/" + name): time.sleep(0.02)
"""
    spoiler = f"{signals}wait('started')\n{SPOIL}\ntell('written')\nwait('read')"
    witness = (
        f"{signals}tell('started')\nwait('written')\ntry:\n    exec({UNSPOILT!r})\nfinally:\n    tell('read')"
    )
    rows = [
        published({"code": code, "timeout": 60}, id=name) for name, code in [("a", spoiler), ("b", witness)]
    ]
    for _ in range(2):
        run = matrix.run(grid(*rows), "-j", "2")
        assert passes(run), told(run)


def test_a_later_probe_of_the_same_cell_sees_the_write(matrix, stocked, rights):
    sees = {"name": "sees", "command": "python -c 'import torch; assert torch.patched'"}
    assert passes(matrix.run(grid(published(PATCH, sees))))


def test_a_write_that_puts_the_time_back_is_no_less_gone(matrix, stocked, rights):
    code = """
import os, torch
before = os.stat(torch.version.__file__)
text = open(torch.version.__file__).read().replace("hip = None", "hip = 1234")
open(torch.version.__file__, "r+").write(text)
os.utime(torch.version.__file__, ns=(before.st_atime_ns, before.st_mtime_ns))
"""
    assert passes(matrix.run(grid(published({"code": code}))))
    assert passes(matrix.run(grid(published(holds("'1234' not in open(torch.version.__file__).read()")))))


@pytest.mark.parametrize("no_mount", ["", "1"], ids=["mounts", "no-mounts"])
def test_a_write_to_an_editable_package_stays_in_its_cell(matrix, index, tmp_path, no_mount):
    """torch is reached by a line of a .pth file, and `toolbox` by a finder, as setuptools installs one."""
    index.publish(Extension())
    python = make_venv(tmp_path / "mine", env=matrix.env)
    torch = write_files(tmp_path / "pytorch", Torch().wheel().files)
    toolbox = write_files(tmp_path / "checkout", {"src/toolbox.py": "value = 1\n"})
    origin = {"url": toolbox.as_uri(), "dir_info": {"editable": True}}
    references = {
        "torch.pth": f"{torch}\n",
        "torch-1.12.0.dist-info/METADATA": Torch().wheel().metadata,
        "__editable__.toolbox.pth": "import __editable___toolbox_finder\n",
        "__editable___toolbox_finder.py": f"import sys\nsys.path.append('{toolbox}/src')\n",
        "toolbox-1.0.dist-info/METADATA": pure("toolbox").metadata,
        "toolbox-1.0.dist-info/direct_url.json": json.dumps(origin),
    }
    write_files(next((tmp_path / "mine").glob("lib/*/site-packages")), references)
    before = hashes(torch, toolbox)
    write = "import NAME as module\nopen(module.__file__, 'a').write('patched = 1')"
    rows = [
        published(
            {"name": "write", "code": write.replace("NAME", name)},
            {"name": "read", "command": ["python", "-c", f"from {name} import patched"]},
            id=name,
        )
        for name in ("toolbox", "torch.utils")
    ]
    matrix.env["MATRIX_NO_MOUNT"] = no_mount
    run = matrix.run(grid(*rows, torch={"installed": python}))
    assert passes(run), told(run)
    assert matrix("shell", "toolbox*", "--", "python", "-c", write.replace("NAME", "toolbox")).status == 0
    assert hashes(torch, toolbox) == before


def test_an_installation_of_symbolic_links_is_copied(matrix, index, tmp_path):
    index.publish(Extension())
    python = make_venv(tmp_path / "mine", Torch().wheel().save(tmp_path), env=matrix.env)
    helper = write_files(tmp_path / "store", {"helper.py": "value = 1\n"}) / "helper.py"
    next((tmp_path / "mine").glob("lib/*/site-packages")).joinpath("helper.py").symlink_to(helper)
    code = "import helper\nopen(helper.__file__, 'w').close()\nassert helper.value == 1"
    spec = grid(published({"code": code}), torch={"installed": python})
    assert passes(matrix.run(spec)) and helper.read_text() == "value = 1\n"
    helper.write_text("value = 2\n")
    assert matrix.run(spec).cell()["state"] == "fail"


@pytest.mark.parametrize(
    "step",
    [
        "os.rename(own + '/kernels', own + '/old')",
        "os.replace('new', own + '/new')",
        "os.link(ext.__file__, 'link')",
    ],
    ids=["folder", "into-the-package", "hard-link"],
)
def test_a_rename_that_a_mount_would_refuse_works(matrix, index, step):
    index.publish(Torch(), Extension(files={"ext/kernels/a.txt": ""}))
    code = f"import os, ext\nown = ext.__path__[0]\nopen('new', 'w').close()\n{step}"
    run = matrix.run(grid(published({"code": code})))
    assert passes(run), told(run)


def test_a_build_shares_no_file_with_the_user(matrix, stocked, tmp_path):
    mine = write_files(tmp_path, {"data": "tested"}) / "data"
    finished_tree(matrix.folder / "tree")
    assert passes(matrix.run(grid(built(f"{COPY}; ln {mine} {{out}}/ext"))))
    mine.write_text("edited")
    assert matrix("export", "-o", "dist").status == 0
    assert [file.read_text() for file in (matrix.folder / "dist").rglob("data")] == ["tested"]


def test_what_is_done_in_a_shell_goes_on_exit(matrix, users_files, rights):
    spec = grid(published({"code": UNSPOILT}))
    assert passes(matrix.run(spec))
    assert matrix("shell", "ext*", "--", "python", "-c", SPOIL).status == 0
    assert passes(matrix.run(spec, "--fresh"))


def test_pip_in_a_shell_installs_into_the_cell(matrix, index, stocked, tmp_path):
    index.publish(pure("helper"))
    host = write_files(tmp_path / "host", {"pip": "#!/bin/sh\necho the pip of the host\n"})
    (host / "pip").chmod(0o755)
    matrix.env["PATH"] = f"{host}{os.pathsep}{matrix.env['PATH']}"
    assert passes(matrix.run(grid(published())))
    shell = matrix("shell", "ext*", stdin="pip install helper && python -c 'import helper; print(helper)'\n")
    assert "site-packages/helper.py" in shell.stdout and "the pip of the host" not in shell.stdout
    assert matrix("shell", "ext*", "--", "python", "-c", "import helper").status == 1


@pytest.mark.slow("torch-1.12")
@pytest.mark.real
@pytest.mark.parametrize("way", ["mounts", "no-mounts"])
def test_an_edit_of_real_torch_stays_in_its_cell(real, way):
    limit(real, way)
    unpatched = {"code": "import torch\nassert not hasattr(torch, 'patched')"}
    for probe in (PATCH, unpatched):
        row = {
            "recipe": {"name": "functorch", "probes": [{"import": "functorch"}, probe]},
            "releases": "0.2.1",
        }
        run = real.run(grid(row, torch="1.12.1", python=truth.PYTHON), "--fresh")
        assert passes(run), told(run)


def test_an_edited_module_is_never_run_from_old_bytecode(matrix, stocked):
    """The edits keep the file's size, and may fall into one second, which is all that Python goes by."""
    for number in range(3):
        finished_tree(matrix.folder / "tree", {"ext/edited.py": f"NUMBER = {number}"})
        code = f"import ext.edited\nassert ext.edited.NUMBER == {number}"
        run = matrix.run(grid(built(COPY, {"name": "it", "code": code})))
        assert passes(run), told(run)
