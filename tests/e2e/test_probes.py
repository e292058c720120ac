"""Each kind of probe, and each way in which one can end."""

import shutil

import pytest
from support.standin import IMPORTS, Extension, Torch, recipe


@pytest.fixture
def probe(matrix, index):
    """Runs one cell: an import, then each keyword as a probe of that name. A string is a `code` probe."""

    def run(*args, extension=None, first=True, **probes):
        index.publish(Torch(), extension or Extension())
        listed = [{"name": name, **({"code": p} if isinstance(p, str) else p)} for name, p in probes.items()]
        inline = recipe(*listed) if first else recipe(probes=listed)
        spec = {"torch": {"version": "1.12.0"}, "extensions": {"recipe": inline, "releases": "1.0"}}
        return matrix.run(spec, *args)

    return run


def assert_names_tell_states(run):
    """Probes named good_* pass and the ones named bad_* fail."""
    states = run.probes()
    assert len(states) > 1
    assert states == {name: "fail" if name.startswith("bad_") else "pass" for name in states}


def test_import_and_ops(probe):
    run = probe(
        good_modules={"import": ["ext._C", "torch.version"]},
        bad_module={"import": ["ext", "ext.absent"]},
        good_ops={"ops": ["ext::twice"]},
        bad_ops={"ops": ["ext::twice", "ext::thrice"]},
    )
    assert_names_tell_states(run)
    assert "ext.absent" in run.probe("bad_module")["detail"]
    assert "ext::thrice" in run.probe("bad_ops")["detail"]
    assert (run.cell()["state"], run.status) == ("fail", 1)


def test_load_registers_a_librarys_operators(probe):
    extension = Extension(init="raise SystemExit('not to be imported')")
    run = probe(extension=extension, first=False, load={"load": "*_C.so"}, ops={"ops": "ext::twice"})
    assert run.probes() == {"load": "pass", "ops": "pass"}
    assert run.status == 0


def test_load_of_a_library_that_the_row_lacks_is_no_pass(probe):
    run = probe(first=False, load={"load": "libabsent*.so"})
    assert run.cell()["state"] != "pass"
    assert "libabsent" in run.cell()["detail"]


def test_an_import_is_put_before_a_first_probe_that_loads_nothing(probe):
    run = probe(first=False, ops={"ops": "ext::twice"})
    assert list(run.probes().values()) == ["pass", "pass"]


def test_nothing_runs_after_a_failed_import(probe):
    run = probe(extension=Extension(against=Torch("1.13.0")), later="pass")
    assert run.probes() == {"import": "fail", "later": "not-run"}


def test_raises_wants_the_exact_type_the_message_and_no_cpp_frames(probe):
    def raises(code, type, **keys):
        return {"code": code, "raises": {"type": type, **keys}}

    out_of_range = "import ext\next.wrap_dim(3, 3)"
    stack = "Exception raised from f at a.cpp:1 (most recent call first):\\nframe #0: f + 0x42 (0x1 in a.so)"
    frames = f"raise RuntimeError('no\\n{stack}')"
    run = probe(
        good_type=raises(out_of_range, "IndexError", match=r"range of \[-3, 2\]"),
        good_qualified=raises("import json\njson.loads('')", "json.decoder.JSONDecodeError"),
        good_frames=raises(frames, "RuntimeError", **{"cpp-frames": True}),
        bad_base_class=raises(out_of_range, "LookupError"),
        bad_message=raises(out_of_range, "IndexError", match="something else"),
        bad_frames=raises(frames, "RuntimeError"),
        bad_nothing_raised=raises("pass", "IndexError"),
        bad_unasked=out_of_range,
        bad_syntax="def",
    )
    assert_names_tell_states(run)
    assert "LookupError" in run.probe("bad_base_class")["expected"]
    assert "IndexError" in run.probe("bad_base_class")["actual"]


def test_only_matching_warnings_are_forbidden(probe):
    warn = "import warnings\nwarnings.warn('no batching rule for slogdet', DeprecationWarning)"
    run = probe(
        good_any=warn,
        good_other={"code": warn, "forbid-warnings": "performance"},
        bad_match={"code": warn, "forbid-warnings": ["performance", r"batching\s+rule"]},
    )
    assert_names_tell_states(run)
    assert "slogdet" in run.probe("bad_match")["detail"]


def test_commands_run_with_the_cells_python(probe):
    run = probe(
        good_words={"command": ["python", "-c", "import ext, sys; assert sys.argv[1] == '$a; b'", "$a; b"]},
        good_shell={"command": "python -c 'import ext; print(ext.built_against)' | grep -x 1.12.0"},
        bad_status={"command": "exit 11"},
        bad_signal={"command": ["python", "-c", "import ctypes; ctypes.string_at(0)"]},
    )
    assert_names_tell_states(run)
    assert "SEGV" not in run.probe("bad_status")["detail"]
    assert "SEGV" in run.probe("bad_signal")["detail"]


@pytest.mark.parametrize(
    "threads", ["", "threading.Thread(target=time.sleep, args=[99], daemon=True).start()"]
)
def test_a_crash_an_exit_or_a_hang_costs_one_probe(probe, threads):
    """An interpreter with threads cannot be forked, so its probes take another path."""
    run = probe(
        extension=Extension(init=f"{IMPORTS}import threading, time\n{threads}"),
        bad_crash="import ctypes\nctypes.string_at(0)",
        bad_exit="import os\nos._exit(0)",
        bad_hang={"code": "import time\ntime.sleep(600)", "timeout": 1},
        good_leaves_a_trace="import ext\next.trace = True",
        good_sees_no_trace="import ext\nassert not hasattr(ext, 'trace')",
        good_noise="import os\nos.write(1, b'{\\xff\\0' * 100000)",
    )
    assert_names_tell_states(run)
    assert "SEGV" in run.probe("bad_crash")["detail"]
    assert "within 1" in run.probe("bad_hang")["detail"]


@pytest.mark.parametrize("attribute", ["constructor", "destructor"])
def test_a_crash_while_the_library_loads_or_unloads_fails(probe, attribute):
    code = f"#include <csignal>\n__attribute__(({attribute})) static void crash() {{ std::raise(SIGSEGV); }}"
    cell = probe(extension=Extension(code=code), later="pass").cell()
    assert cell["state"] == "fail"
    assert "SEGV" in str(cell)


def test_a_probe_that_is_killed_from_outside_is_our_trouble(probe):
    run = probe(killed="import os, signal\nos.kill(os.getpid(), signal.SIGKILL)")
    assert (run.cell()["state"], run.status) == ("error", 3)


@pytest.mark.skipif(shutil.which("nvidia-smi") is not None, reason="NOT RUN: this machine may have a GPU")
def test_without_a_gpu_the_pass_is_partial(probe):
    on_gpu = {"code": "raise SystemExit('ran')", "gpu": True}
    run = probe(on_gpu=on_gpu)
    assert run.probes() == {"import": "pass", "on_gpu": "not-run"}
    assert (run.cell()["state"], run.cell()["partial"], run.status) == ("pass", True, 0)
    strict = probe("--require-gpu", on_gpu=on_gpu)
    assert (strict.cell()["state"], strict.status) == ("unavailable", 3)
