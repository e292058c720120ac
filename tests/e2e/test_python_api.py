"""Every command judges a package's Python: the names that it takes from torch and from other packages."""

import random
from pathlib import Path

import pytest
from support.causes import ids
from support.product import PYTHON, make_venv
from support.shapes import told
from support.standin import IMPORTS, Extension, Torch, recipe
from support.wheels import Wheel, source_package, write_files

OLD = Torch("1.12.0", files={"torch/jit.py": "def script(f): return f\n"}, init="from . import jit\n")
NEW = Torch("1.12.1", files={"torch/jit.py": ""}, init="from . import jit\n")
SCRIPTS = {
    "app/__init__.py": "from . import layers\n",
    "app/layers.py": "import torch\n\n@torch.jit.script\ndef f(): pass\n",
}
APP = Wheel("app", "1.0", SCRIPTS)
USER = Wheel("user", "1.0", {"user.py": "import app\n"}, ("app", "torch"))


@pytest.fixture(autouse=True)
def packages(index):
    index.publish(OLD, NEW, APP, USER)


@pytest.fixture
def recorded(matrix):
    assert matrix("torchdb", "add", *(torch.wheel().save(matrix.folder) for torch in (OLD, NEW))).status == 0


def check(matrix, *words):
    return matrix("check", *words, "--python", PYTHON, "--json", env={"MATRIX_NO_SEARCH": 1})


def check_set(matrix, *lines, words=()):
    write_files(matrix.folder, {"r.txt": "\n".join(lines)})
    return check(matrix, "-r", "r.txt", *words)


def test_check_names_both_sides_and_the_releases_that_have_the_name(matrix, recorded):
    outcome = check(matrix, "app", "--torch", "1.12.0", "1.12.1")
    assert (outcome.status, outcome.by("torch")) == (1, {"1.12.0": "links", "1.12.1": "fail"})
    cause = outcome.cell(column="1.12.1")["cause"]
    assert cause["id"] == "python-api"
    assert (
        "app/layers.py:3 uses torch.jit.script, which torch 1.12.1 does not have; torch 1.11.0 to"
        in cause["summary"]
    )
    assert cause["evidence"] == ["It is reached through app/__init__.py:1 -> app/layers.py:3"]


def test_a_record_has_the_names_that_only_an_import_shows(matrix):
    torch = Torch(init="globals()['made' + '_up'] = 1\n").wheel().save(matrix.folder)
    wheels = [
        Wheel(name, "1", {f"{name}.py": f"from torch import {name}"}).save(matrix.folder)
        for name in ("made_up", "gone")
    ]
    assert set(check(matrix, *wheels, "--torch", torch).by("extension").values()) == {"links"}
    assert matrix("torchdb", "add", torch).status == 0
    assert check(matrix, *wheels, "--torch", torch).by("extension") == {
        "made-up==1": "links",
        "gone==1": "fail",
    }


def test_a_record_from_before_gives_no_python_verdict(matrix, recorded):
    for file in (matrix.folder.parent / "home/.local/share/matrix/torchdb").iterdir():
        data = file.read_bytes()
        # The names and the compiler are the last two zstd frames, each after its length.
        for _ in range(2):
            end = data.rindex(b"\x28\xb5\x2f\xfd")
            data = data[: end - (1 if len(data) - end < 128 else 2)]
        file.write_bytes(data)
    outcome = check(matrix, "app", Extension().wheel().save(matrix.folder), "--torch", "1.12.1")
    assert outcome.by("extension") == {"app==1.0": "unknown", "ext==1.0": "links"}
    assert "no Python names" in outcome.cell("app==1.0")["detail"]


def test_a_fault_in_a_dependency_fails_the_importer_too(matrix, index):
    index.publish(Wheel("plain", "1.0", {"plain.py": ""}))
    outcome = check_set(matrix, "torch==1.12.1", "user", "plain")
    assert outcome.by("extension") == {"torch==1.12.1": "links", "app==1.0": "fail", "user==1.0": "fail"}
    assert "in its dependency app 1.0" in outcome.cell("user==1.0")["detail"]
    assert check(matrix, "user", "--torch", "1.12.0", "1.12.1").by("torch") == {
        "1.12.0": "links",
        "1.12.1": "fail",
    }


def test_any_package_may_lack_the_name(matrix, index):
    index.publish(Wheel("lib", "1.0", {"lib.py": "old = 1"}), Wheel("lib", "2.0", {"lib.py": "new = 1"}))
    index.publish(Wheel("tool", "1.0", {"tool.py": "import torch\nfrom lib import old"}, ("lib",)))
    assert check_set(matrix, "torch", "tool", "lib==1.0").status == 0
    assert (
        "lib.old, which lib 2.0 does not have"
        in check_set(matrix, "torch", "tool").cell("tool==1.0")["detail"]
    )
    assert "lib==1.0" in matrix("find", "tool", "torch", "--python", PYTHON, "--json").json["install"]


def test_a_large_wheel_is_read_only_where_the_import_leads(matrix, index):
    noise = random.Random(0)
    unused = {f"big/unused{n}.py": f"# {noise.randbytes(300_000).hex()}" for n in range(12)}
    big = Wheel("big", "1.0", {"big/__init__.py": "import torch\ntorch.jit.script", **unused}, ("torch",))
    index.publish(big)
    assert check_set(matrix, "torch==1.12.1", "big").cell("big==1.0")["state"] == "fail"
    kept = sum(file.stat().st_size for file in Path(matrix.env["MATRIX_CACHE"], "wheel-python").rglob("text"))
    assert kept < sum(map(len, unused.values())) / 3


def test_a_source_package_is_read_and_never_run(matrix, index, tmp_path):
    def publish(name, files):
        own = {
            "PKG-INFO": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
            "setup.py": f"open({str(tmp_path / 'ran')!r}, 'w')",
        }
        index.publish_source(
            name,
            "1.0",
            source_package({f"{name}-1.0/{path}": text for path, text in {**own, **files}.items()}),
        )

    publish(
        "pure", {"src/pure/__init__.py": "import torch\nfrom .generated import version\ntorch.jit.script"}
    )
    publish(
        "native",
        {
            "native/__init__.py": "import torch\ntorch.jit.script",
            "csrc/op.cpp": "#include <torch/extension.h>",
        },
    )
    for torch, states in (("1.12.0", ("links", "unknown")), ("1.12.1", ("fail", "fail"))):
        for outcome in (
            check(matrix, "pure", "native", "--torch", torch),
            check_set(matrix, f"torch=={torch}", "pure", "native"),
        ):
            assert (outcome.cell("pure==1.0")["state"], outcome.cell("native==1.0")["state"]) == states, told(
                outcome
            )
    assert "csrc/op.cpp" in check(matrix, "native", "--torch", "1.12.0").cell()["detail"]
    assert not (tmp_path / "ran").exists()


def test_a_bound_under_an_extra_is_a_warning(matrix, index):
    requires = ("torch>=1.12.1; extra == 'torch'", "app<1; extra == 'dev'", "absent<1; extra == 'more'")
    index.publish(Wheel("tool", "1.0", {"tool.py": ""}, requires))
    assert check_set(matrix, "torch==1.12.1", "tool").cell("tool==1.0")["warnings"] == []
    outcome = check_set(matrix, "torch==1.12.0", "tool", "app")
    (warning,) = outcome.cell("tool==1.0")["warnings"]
    assert outcome.status == 0 and "torch>=1.12.1 under its extra 'torch'" in warning["summary"]


def test_import_takes_the_place_of_the_top_import(matrix, index):
    index.publish(Wheel("app", "2.0", {**SCRIPTS, "app/__init__.py": ""}))
    assert check_set(matrix, "torch", "app").status == 0
    for statement in (
        "app.layers",
        "from app.layers import f",
        "from app import gone",
        "from torch.jit import script",
        "absent",
    ):
        assert check_set(matrix, "torch", "app", words=("--import", statement)).status == 1, statement
    assert check(matrix, "app", "--torch", "1.12.1", "--import", "app.layers").status == 1
    assert (
        "torch==1.12.0"
        in matrix("find", "app==2.0", "--import", "app.layers", "--python", PYTHON, "--json").json["install"]
    )
    outcome = check(matrix, "app", "--torch", "1.12.1", "--import", "print(1)")
    assert outcome.status == 2 and "print(1)" in outcome.stderr


def test_the_users_own_code_is_one_more_package(matrix):
    files = {
        "mine/train.py": "import torch\n\ndef step(f):\n    return torch.jit.script(f)\n",
        "mine/.venv/a.py": "import torch.gone",
    }
    write_files(matrix.folder, {**files, "mine/odd.py": "def broken(:"})
    outcome = check(matrix, "--code", "mine", "--torch", "1.12.0", "1.12.1")
    assert outcome.status == 0 and outcome.cell(column="1.12.0")["warnings"] == []
    assert "train.py:4 uses torch.jit.script" in outcome.cell(column="1.12.1")["warnings"][0]["summary"]
    assert "odd.py: it cannot be parsed" in " ".join(outcome.json["run"]["not_checked"])
    write_files(matrix.folder, {"mine/top.py": "import app"})
    assert check_set(matrix, "torch", "app", words=("--code", "mine")).cell("mine")["state"] == "fail"
    assert check(matrix, "--code", "nowhere", "--torch", "1.12.0").status == 2


def test_doctor_confirms_by_importing(matrix, tmp_path):
    hidden = Wheel("hidden", "1.0", {"hidden.py": "import torch\neval('torch.jit.script')"})
    patched = Wheel(
        "patched",
        "1.0",
        {"patched.py": "import torch\neval('vars(torch.jit).update(script=1)')\ntorch.jit.script"},
    )
    python = make_venv(
        tmp_path / "env", *(wheel.save(tmp_path) for wheel in (NEW.wheel(), APP, hidden, patched)), env=None
    )
    findings = matrix("doctor", python, "--json").json["findings"]
    assert {(one["summary"].split(":")[0], one["id"]) for one in findings} == {
        ("app 1.0", "python-api"),
        ("hidden 1.0", "python-api"),
    }
    write_files(matrix.folder, {"mine.py": "import torch\nopen('ran', 'w')\ndef f(): torch.jit.script"})
    answer = matrix("doctor", python, "--import", "patched", "--code", "mine.py", "--json").json
    assert answer["findings"] == [] and "mine.py:3" in answer["warnings"][0]["summary"]
    assert not (matrix.folder / "ran").exists()


def test_run_names_the_cause(matrix, index, recorded):
    index.publish(Extension(init=IMPORTS + "torch.jit.script\n"))
    spec = {
        "torch": {"version": ["1.12.0", "1.12.1"]},
        "extensions": [{"recipe": recipe(), "releases": "1.0"}],
    }
    cause = matrix.run(spec).cell(column="1.12.1")["cause"]
    assert cause["id"] == "python-api" and "ext/__init__.py:3 uses torch.jit.script" in cause["summary"]
    assert "torch==1.12.0" in cause["install"]


@pytest.mark.parametrize(
    ("error", "cause", "said"),
    [
        ("ModuleNotFoundError: No module named 'torch._six'", "python-api", "1.11.0 to 1.13.1"),
        ("AttributeError: module 'torch' has no attribute 'float8_e4m3fn'", "python-api", "2.1.0 to"),
        (
            "ModuleNotFoundError: No module named 'torchvision.transforms.functional_tensor'",
            "python-api",
            "of torchvision",
        ),
        ("AttributeError: module 'json' has no attribute 'parse'", "unknown", ""),
    ],
)
def test_explain_says_which_releases_have_the_name(matrix, error, cause, said):
    finding = matrix("explain", error, "--json").json["findings"][0]
    assert finding["id"] == cause and said in finding["summary"]


def test_a_package_that_nothing_brings_is_named_and_a_fix_keeps_it(matrix, index):
    index.publish(Wheel("lib", "1.0", {"lib.py": "old = 1"}), Wheel("lib", "2.0", {"lib.py": "new = 1"}))
    index.publish(Wheel("tool", "1.0", {"tool.py": "import torch\nfrom lib import old"}))
    (warning,) = check(matrix, "tool", "--torch", "1.12.1").cell()["warnings"]
    assert warning["id"] == "missing-module" and "tool.py:2 imports lib" in warning["summary"]
    outcome = matrix("check", "tool", "lib==2.0", "--torch", "1.12.1", "--python", PYTHON, "--json")
    assert "lib==1.0" in outcome.cell("tool==1.0")["cause"]["install"]


def test_a_package_that_a_pth_file_brings_is_not_absent(matrix, index):
    index.publish(Wheel("kit", "1.0", {"kit.pth": "kit/packages", "kit/packages/deep/__init__.py": ""}))
    guarded = "import torch\ntry:\n    import deep\nexcept ImportError:\n    torch.jit.script"
    index.publish(Wheel("tool", "1.0", {"tool.py": guarded}, ("kit",)))
    assert check_set(matrix, "torch==1.12.1", "tool").cell("tool==1.0")["state"] == "links"


@pytest.mark.parametrize(
    ("having", "limit", "answer"),
    [(range(3, 8), "lib", "lib==7"), (range(4, 31), "lib", "lib==30"), (range(4, 31), "lib<4", None)],
)
def test_the_last_release_with_a_name_is_found_from_a_few(matrix, index, having, limit, answer):
    for n in range(1, 31):
        lib = Wheel("lib", str(n), {"lib.py": "name = 1" if n in having else ""})
        index.publish(lib)
        index.uploaded[lib.filename] = f"2024-01-{n:02}"
    tool = Wheel("tool", "1.0", {"tool.py": "import torch\nfrom lib import name"}, ("lib", "torch"))
    index.publish(tool)
    index.uploaded[tool.filename] = "2024-01-05"
    found = matrix("find", "tool", limit, "torch==1.12.1", "--python", PYTHON, "--json").json
    assert answer in found["packages"] if answer else not found["found"]
    read = {one.path for one in index.requests if "/lib-" in one.path and one.path.endswith(".whl")}
    assert len(read) <= 8


@pytest.mark.parametrize(
    "frame",
    [
        "File ~/env/site-packages/kit/nets.py:12\n     11 import torch\n---> 12 from torch._six import inf",
        "/env/dist-packages/kit/nets.py in <module>\n     11\n---> 12 from torch._six import inf",
    ],
)
def test_explain_finds_the_place_in_a_notebooks_traceback(matrix, frame):
    error = f"----> 1 import kit\n\n{frame}\n\nModuleNotFoundError: No module named 'torch._six'"
    finding = matrix("explain", error, "--json").json["findings"][0]
    assert any(line.endswith("kit/nets.py:12") for line in finding["evidence"])


def test_find_prefers_a_torch_that_has_a_name_which_may_be_reached(matrix, index, recorded):
    code = "import random, torch\nif random.random() < 2:\n    torch.jit.script"
    index.publish(Wheel("tool", "1.0", {"tool.py": ""}), Wheel("tool", "2.0", {"tool.py": code}, ("torch",)))
    assert matrix("find", "tool", "--python", PYTHON, "--json").json["install"] == [
        "torch==1.12.0",
        "tool==2.0",
    ]
    pinned = matrix("find", "tool", "torch==1.12.1", "--python", PYTHON, "--json").json
    assert "tool==2.0" in pinned["install"] and "torch.jit.script" in pinned["warnings"][0]


@pytest.mark.parametrize("others", [(), ("app",)])
def test_a_requirement_by_url_may_bring_a_module_to_its_own_release_alone(matrix, index, nowhere, others):
    files = {"lib.py": "import torch, helper\n"}
    index.publish(
        Wheel("lib", "1.0", files, others), Wheel("lib", "2.0", files, (*others, f"helper @ git+{nowhere}/h"))
    )
    outcome = check(matrix, "lib==1.0", "lib==2.0", "--torch", "1.12.0")
    lacks = {cell["extension"]: "missing-module" in ids(cell["warnings"]) for cell in outcome.cells}
    assert lacks == {"lib==1.0": True, "lib==2.0": False}


def test_doctor_only_warns_of_an_absent_module_in_a_dependency_that_nothing_imports(matrix, index, tmp_path):
    index.publish(Wheel("adapter", "1.0", {"adapter.py": "import torch, atoms\n"}))
    for version, code in ("1.0", "import torch\n"), ("2.0", "import torch, adapter\n"):
        index.publish(Wheel("kit", version, {"kit.py": code}, ("adapter",)))

    def doctor(package, *words):
        python = make_venv(tmp_path / package / str(len(words)), "torch==1.12.0", package, env=matrix.env)
        outcome = matrix("doctor", python, *words, "--json")
        return (
            outcome.status,
            ids(outcome.json["findings"]),
            "missing-module" in ids(outcome.json["warnings"]),
        )

    assert doctor("kit==1.0") == (0, [], True)
    assert doctor("kit==2.0") == (1, ["missing-module"], True)
    assert doctor("adapter") == doctor("kit==1.0", "--import", "adapter") == (1, ["missing-module"], False)
