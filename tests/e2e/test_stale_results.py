"""What a build or a probe depends on outside the matrix, and a cache that has moved."""

import shutil

import pytest
from support.causes import cause_of, library
from support.layouts import READS_NUMEL, LaidOut, extension
from support.loopback import Response, Server
from support.product import make_venv
from support.shapes import COPY, built, finished_tree, grid, passes, published, told, with_dependencies
from support.standin import Extension, Torch, holds, recipe
from support.wheels import write_files


@pytest.mark.parametrize(
    "command",
    [["sh", "CI/build.sh", "{out}"], "sh 'CI/build.sh' {out}", "cd CI && sh build.sh {out} {source}/"],
    ids=["word", "quoted", "folder"],
)
def test_a_changed_build_script_outside_the_tree_is_run(matrix, stocked, tmp_path, command):
    finished_tree(matrix.folder / "tree")
    folder = write_files(tmp_path / "ci", {"build.sh": 'cp -r "$2"ext "$1"\n'})
    if isinstance(command, str):
        spec = grid(built(command.replace("CI", str(folder))))
    else:
        spec = grid(built([word.replace("CI", str(folder)) for word in command]))
    assert passes(matrix.run(spec))
    assert matrix.run(spec).cell()["cached"]
    (folder / "build.sh").write_text("exit 1\n")
    assert matrix.run(spec).cell()["state"] == "build-failed"


@pytest.mark.parametrize("way", ["command", "PYTHONPATH", "code", "editable"])
def test_a_changed_script_of_a_probe_is_run(matrix, stocked, tmp_path, way):
    script = write_files(tmp_path / "ci", {"check.py": "import ext\n"}) / "check.py"
    row = published({"command": ["python", script]})
    if way == "PYTHONPATH":
        row = published({"code": "import check"}, env={way: script.parent})
    if way == "code":
        row = published({"code": f"import runpy\nrunpy.run_path('{script}')"})
    spec = grid(row)
    if way == "editable":
        python = make_venv(tmp_path / "mine", Torch().wheel().save(tmp_path), env=matrix.env)
        write_files(next((tmp_path / "mine").glob("lib/*/site-packages")), {"ci.pth": f"{script.parent}\n"})
        spec = grid(published({"code": "import check"}), torch={"installed": python})
    assert passes(matrix.run(spec))
    assert matrix.run(spec).cell()["cached"]
    script.write_text("import ext\nassert False\n")
    assert f"{script} changed" in matrix("plan", matrix.write(spec)).stdout
    assert matrix.run(spec).cell()["state"] == "fail"


@pytest.mark.parametrize("place", ["package", "PYTHONPATH"])
@pytest.mark.parametrize("no_mount", ["", "1"], ids=["mounts", "no-mounts"])
def test_bytecode_that_an_import_hook_wrote_is_run_by_no_other_recipe(
    matrix, index, tmp_path, place, no_mount
):
    """The hook compiles without assertions, so its bytecode passes where the source fails."""
    source = "def twice(x):\n    assert x < 0\n    return 2 * x\n"
    index.publish(Torch(), *(Extension(version=one, files={"ext/ops.py": source}) for one in ("1.0", "2.0")))
    env = {"PYTHONPATH": write_files(tmp_path / "helpers", {"ops.py": source})}
    code = f"from {'ext.ops' if place == 'package' else 'ops'} import twice\ntwice(1)"
    hook = (
        "from importlib.machinery import SourceFileLoader as Loader\nown = Loader.source_to_code\n"
        "Loader.source_to_code = lambda self, data, path: own(self, data, path, _optimize=1)\n"
    )
    matrix.env["MATRIX_NO_MOUNT"] = no_mount
    assert passes(matrix.run(grid(published({"code": hook + code}, env=env))))
    run = matrix.run(grid(published({"code": code}, env=env, releases=["1.0", "2.0"])))
    assert [cell["state"] for cell in run.cells] == ["fail", "fail"], told(run)
    assert all("AssertionError" in cell["detail"] for cell in run.cells), told(run)


def test_a_file_that_a_command_only_writes_is_no_input(matrix, stocked, tmp_path):
    spec = grid(published({"command": f"date +%N >> {tmp_path}/log"}))
    assert passes(matrix.run(spec))
    assert matrix.run(spec).cell()["cached"]


def test_a_torch_that_no_longer_imports_is_found_out(matrix, index, tmp_path):
    needed = write_files(tmp_path, {"needed": ""}) / "needed"
    index.publish(Torch(init=f"open('{needed}').close()\n"), Extension())
    assert passes(matrix.run(grid(published())))
    needed.unlink()
    warm, cold = (matrix.run(grid(published()), *options) for options in ([], ["--cache", "cold"]))
    assert not passes(warm) and cause_of(warm.cell()) == cause_of(cold.cell()), told(warm)
    assert warm.probes() == cold.probes()


def test_an_edit_behind_a_link_is_built(matrix, stocked, tmp_path):
    shared = write_files(tmp_path / "shared", {"mark": "mark = 1\n"})
    (finished_tree(matrix.folder / "tree") / "mark").symlink_to(shared / "mark")
    spec = grid(built(f"cat mark >> ext/__init__.py; {COPY}", holds("ext.mark == 1")))
    assert passes(matrix.run(spec))
    write_files(shared, {"mark": "mark = 2\n"})
    assert matrix.run(spec).cell()["state"] == "fail"


def test_a_wheel_and_its_tests_are_kept(matrix, index):
    """uv, setuptools, ccache and pytest all leave files of their own outside the cache."""
    index.publish(Torch(), *with_dependencies("pytest"))
    test = "import socket\ndef test_a(tmp_path):\n    (tmp_path / 'file').touch()\n"
    test += "    with socket.create_server(('127.0.0.1', 0)) as own:\n"
    test += "        socket.create_connection(own.getsockname())\n"
    write_files(matrix.folder / "tree", {**Extension().tree(), "tests/test_ext.py": test})
    spec = grid({"recipe": recipe({"pytest": ["tests"]}, build={"kind": "wheel"}), "path": "tree"})
    assert passes(matrix.run(spec))
    run = matrix.run(spec)
    assert run.cell()["cached"] and not run.tasks("built"), matrix("plan", matrix.write(spec)).stdout


def test_what_came_from_a_server_is_asked_for_again(matrix, stocked):
    texts = [b"mark = 1\n"]
    with Server(lambda request: Response(200, texts[-1])) as server:
        fetch = f"__import__('urllib.request').request.urlopen('{server.url}').read().decode()"
        finished_tree(matrix.folder / "tree", {"fetch.py": f"print({fetch})"})
        spec = grid(
            built(f"python fetch.py >> ext/__init__.py; {COPY}", holds("ext.mark == 1"), id="build"),
            published(holds(f"'1' in {fetch}"), id="probe"),
        )
        run = matrix.run(spec)
        assert passes(run) and "builds this again, since it used the network" in run.stderr, told(run)
        texts.append(b"mark = 2\n")
        assert matrix.run(spec).by("extension") == {"build": "fail", "probe": "fail"}


def test_a_probe_that_traces_a_process_passes_and_is_not_kept(matrix, stocked):
    """A process can have only one tracer, and a debugger or LeakSanitizer wants to be it."""
    code = "import ctypes, os\nif not os.fork(): os._exit(ctypes.CDLL(None).ptrace(0, 0, 0, 0))\n"
    spec = grid(published({"code": code + "assert os.wait()[1] == 0"}))
    run = matrix.run(spec)
    assert passes(run), told(run)
    assert "it traces a process" in matrix("plan", matrix.write(spec)).stdout


@pytest.mark.skipif(not shutil.which("strace"), reason="NOT TESTED: strace is not installed")
def test_nothing_is_kept_where_children_cannot_be_traced(matrix, stocked):
    finished_tree(matrix.folder / "tree")
    spec = grid(built(COPY))
    matrix.prefix = [shutil.which("strace"), "-f", "--seccomp-bpf", "-e", "trace=acct", "-o", "/dev/null"]
    matrix.env["ASAN_OPTIONS"] = matrix.env.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
    for _ in range(2):
        run = matrix.run(spec)
        assert passes(run) and run.tasks("built") and not run.cell()["cached"], told(run)
    assert matrix("export", "-o", "dist").status == 0


def test_rebuild_builds_again_and_its_result_stays(matrix, stocked):
    """The build reads the clock, which is no file."""
    finished_tree(matrix.folder / "tree")
    spec = grid(built(f"date +%N > ext/time; {COPY}"))
    binaries = [matrix.run(spec).cell()["binary"]]
    assert "--rebuild" in matrix("plan", matrix.write(spec), "--rebuild").stdout
    for options, builds in (["--rebuild"], 1), ([], 0):
        run = matrix.run(spec, *options)
        assert passes(run) and len(run.tasks("built")) == builds, told(run)
        binaries.append(run.cell()["binary"])
    assert binaries[0] != binaries[1] == binaries[2]


@pytest.mark.parametrize("caching", ["max-age=600", "no-cache"])
def test_refresh_sees_a_wheel_that_was_replaced_on_a_find_links_page(matrix, index, caching):
    index.publish(Torch())
    wheels = [Extension().wheel()]

    def respond(request):
        wheel = wheels[-1]
        if request.path.endswith(".whl"):
            return Response(200, wheel.content)
        page = f'<a href="{wheel.filename}#sha256={wheel.sha256}">{wheel.filename}</a>'
        return Response(200, page.encode(), {"Content-Type": "text/html", "Cache-Control": caching})

    with Server(respond) as server:
        spec = grid(published(holds("ext.mark == 0"), **{"find-links": server.url + "/"}))
        assert passes(matrix.run(spec))
        wheels.append(Extension(mark=1).wheel())
        assert matrix.run(spec, "--refresh").cell()["state"] == "fail"


def verdicts(run):
    keys = "id", "state", "detail", "cause", "also", "warnings", "probes", "binary"
    return [{key: cell[key] for key in keys} for cell in run.cells]


@pytest.mark.parametrize("no_mount", ["", "1"], ids=["mounts", "no-mounts"])
def test_a_kept_cell_is_linked_to_the_same_verdict(matrix, index, tmp_path, no_mount):
    index.publish(Torch(), Torch("1.13.0"), Extension())
    # The search for a fix would leave records of both torches, which add to the next run's evidence.
    matrix.env |= {"MATRIX_NO_MOUNT": no_mount, "MATRIX_NO_SEARCH": "1"}
    spec = grid(published(), torch={"version": ["1.12.0", "1.13.0"]})
    cold = matrix.run(spec)
    assert [cause_of(cell) for cell in cold.cells] == [None, "torch-version"], told(cold)

    def assert_as_cold():
        run = matrix.run(spec)
        assert all(cell["cached"] for cell in run.cells), told(run)
        assert verdicts(run) == verdicts(cold)

    def environments():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/cells/*/env/pyvenv.cfg")}

    before = environments()
    assert_as_cold()
    assert len(before) == 2 and environments() == before
    for file in list(tmp_path.glob("cache/cells/*/env/lib/*/site-packages/ext/*.so")):
        file.unlink()
    assert_as_cold()
    shutil.rmtree(tmp_path / "cache/cells")
    assert_as_cold()
    matrix.env["MATRIX_CACHE"] = str(shutil.move(tmp_path / "cache", tmp_path / "restored"))
    assert_as_cold()


def test_a_new_torch_record_reaches_a_kept_cell(matrix, index):
    """Only the records show that the extension reads a member that has moved."""
    old, moved = LaidOut("7.1.0"), LaidOut("7.3.0", members="long numel_; long offset_;")
    index.publish(old, moved, extension(old, READS_NUMEL))
    spec = grid(published(), torch="7.3.0")
    assert passes(matrix.run(spec))
    assert matrix("torchdb", "add", "7.1.0", "7.3.0").status == 0
    warm = matrix.run(spec)
    assert warm.cell()["cached"] and "torch-layout" in warm.stdout, told(warm)
    fresh = matrix.run(spec, "--fresh").cell()
    assert all(warm.cell()[key] == fresh[key] for key in ("state", "cause", "warnings"))


def test_a_library_in_the_source_is_found_again_for_a_kept_cell(matrix, stocked):
    """The probes' copy of the source is gone when the binaries are linked."""
    helper = library("libhelper.so", 'extern "C" int help() { return 1; }')
    code = 'extern "C" int help();\nextern "C" int absent();\nint sum = help() + absent();'
    files = {
        "lib/libhelper.so": helper,
        "ext/ops.so": library("ops.so", code, needs={"libhelper.so": helper}),
    }
    finished_tree(matrix.folder / "tree", files)
    spec = grid(built(COPY, {"load": "*/ops.so"}, env={"LD_LIBRARY_PATH": "{source}/lib"}))
    cold, warm = matrix.run(spec), matrix.run(spec)
    assert cause_of(cold.cell()) == "own-symbol", told(cold)
    assert warm.cell()["cached"] and verdicts(warm) == verdicts(cold)


def test_a_moved_cache_keeps_its_builds_and_verdicts_and_serves_new_cells(matrix, index, tmp_path):
    index.publish(Torch(), Extension(version="1.0"), Extension(version="2.0"))
    finished_tree(matrix.folder / "tree")
    assert passes(matrix.run(grid(published(), built(COPY))))
    matrix.env["MATRIX_CACHE"] = str(shutil.move(tmp_path / "cache", tmp_path / "restored"))
    export = matrix("export", "-o", "dist")
    assert export.status == 0 and list((matrix.folder / "dist").rglob("_C.so")), export.stderr
    run = matrix.run(grid(published(releases=["1.0", "2.0"]), built(COPY)))
    assert passes(run), told(run)
    assert run.cell("ext==1.0")["cached"] and not run.tasks("built")
