"""`matrix check -r`: whole sets, from requirements files and locks."""

import subprocess

import pytest
from support.causes import cause_of, causes, library, text_of, warning
from support.gpus import cuda_torch, nvidia
from support.product import PYTHON, UV, make_venv
from support.standin import Extension, Torch
from support.wheels import PLATFORM, Wheel, pure, write_files

OLD = Extension("old", against=Torch("1.11.0"))
ANSWER = {"torch==1.12.0": "links", "ext==1.0": "links", "old==1.0": "torch-version"}
CLEAN = "torch==1.12.0\napp\nold\n"


@pytest.fixture
def check(matrix, index):
    unrelated = Wheel("fast", "1.0", {"fast/c.so": library("c.so", "")}, tag=f"py3-none-{PLATFORM}")
    index.publish(
        Torch(), Torch("1.11.0"), Extension(), OLD, unrelated, pure("app", requires=("ext", "fast"))
    )

    def one(content, *args, name="requirements.txt"):
        if content is not None:
            write_files(matrix.folder, {name: content})
        return matrix("check", "-r", name, "--python", PYTHON, "--json", *args, env={"MATRIX_NO_SEARCH": 1})

    return one


def test_absent_pins_do_not_each_cost_a_whole_resolution(check, index):
    index.publish(*(pure(f"toy{number}") for number in range(40)))
    text = "torch==1.12.0\n" + "".join(f"toy{number}==1.0\n" for number in range(40))
    check(text)
    sound = len(index.requests)
    outcome = check(text + "".join(f"own{number}==1.0\n" for number in range(20)))
    assert [cell["state"] for cell in outcome.cells].count("unavailable") == 20
    assert len(index.requests) - sound <= 3 * sound


def test_each_package_with_a_binary_of_torchs_gets_a_cell(check, index):
    outcome = check(CLEAN)
    assert (outcome.status, causes(outcome)) == (1, ANSWER)
    assert causes(check(CLEAN, "--torch", "1.11.0")) == {
        "torch==1.11.0": "links",
        "ext==1.0": "torch-version",
        "old==1.0": "links",
    }


def test_included_files_and_markers_count(check, matrix):
    write_files(
        matrix.folder, {"more/base.txt": "app\n-r old.txt", "more/old.txt": "old", "more/pins.txt": "torch<2"}
    )
    content = "-r more/base.txt\n--constraint=more/pins.txt\ntorch\nabsent; python_version < '3'"
    assert causes(check(content)) == ANSWER


def test_lines_that_cannot_be_judged_are_named(check):
    outcome = check(f"{CLEAN}-e .\nmine @ git+https://example.org/mine\nabsent==1\nfast --hash=sha256:00\n")
    assert causes(outcome) == {
        **ANSWER,
        "absent==1": "unavailable",
        "requirements.txt:4": "unknown",
        "mine": "unknown",
    }
    assert "requirements.txt:5" in outcome.cell("mine")["detail"]
    assert "requirements.txt:6" in outcome.cell("absent==1")["detail"]
    places = sorted(text.partition(": ")[0] for text in outcome.json["run"]["warnings"])
    assert places == ["requirements.txt:7"]


@pytest.mark.parametrize("line", ["torch=1.12", "[gpu/cuda]"])
def test_a_bad_line_is_refused_by_its_number(check, line):
    outcome = check(f"app\n{line}\n")
    assert outcome.status == 2 and "requirements.txt:2" in outcome.stderr


def test_index_lines_count_and_their_passwords_stay_secret(check, index):
    index.publish(Extension("extra"), at="simple-extra")
    url = f"{index.pages.url}/simple-extra".replace("://", "://me:hunter2hunter2@")
    outcome = check(f"--extra-index-url {url}\n{CLEAN}extra\n")
    assert causes(outcome) == {**ANSWER, "extra==1.0": "links"}
    assert "hunter2" not in outcome.stdout + outcome.stderr


def test_locks(check, matrix):
    project = f"[project]\nname = 'mine'\nversion = '1'\nrequires-python = '=={PYTHON}.*'\n"
    write_files(matrix.folder, {"pyproject.toml": f"{project}dependencies = {CLEAN.split()}"})
    for words in (["lock"], ["pip", "compile", "pyproject.toml", "-o", "pylock.toml"]):
        subprocess.run([UV, "-q", *words], check=True, cwd=matrix.folder, env=matrix.env)
    for name in ("uv.lock", "pylock.toml"):
        assert causes(check(None, name=name)) == ANSWER
    outcome = check("lock-version = '1.0'\n[[packages]\n", name="pylock.toml")
    assert outcome.status == 2 and "pylock.toml:2" in outcome.stderr


def test_two_wheels_that_own_one_path(check, index):
    index.publish(Wheel("twin", "1.0", {"ext/_C.so": library("_C.so", "")}))
    assert "twin==1.0" in warning(check(f"{CLEAN}twin").cell("ext==1.0"), "shadowed-install")


@pytest.fixture
def toolkit(index):
    """A torch that needs cuSPARSE, which needs a symbol that nvJitLink has from 12.4 on."""
    path = "nvidia/nvjitlink/lib/libnvJitLink.so.12"
    old = nvidia("nvidia-nvjitlink-cu12", "12.1", path, "")
    new = nvidia("nvidia-nvjitlink-cu12", "12.4", path, 'extern "C" void __nvJitLinkAdd_12_4() {}')
    code = 'extern "C" void __nvJitLinkAdd_12_4();\nauto bound_at_load = &__nvJitLinkAdd_12_4;'
    sparse_path = "nvidia/cusparse/lib/libcusparse.so.12"
    sparse = nvidia(
        "nvidia-cusparse-cu12",
        "12.3",
        sparse_path,
        code,
        {"libnvJitLink.so.12": new.files[path]},
        (new.name,),
    )
    needs = {"libcusparse.so.12": sparse.files[sparse_path]}
    cuda = library("libtorch_cuda.so", "", "-Wl,-rpath,$ORIGIN/../../nvidia/cusparse/lib", needs=needs)
    torch = cuda_torch(
        "1.12.1",
        "12.4",
        "sm_80",
        requires=("nvidia-cusparse-cu12==12.3", "nvidia-nvjitlink-cu12==12.4"),
        files={"torch/lib/libtorch_cuda.so": cuda},
        init="ctypes.CDLL(__path__[0] + '/lib/libtorch_cuda.so')\n",
    )
    index.publish(old, new, sparse, torch, nvidia("nvidia-nvjitlink-cu11", "11.8", path, "int older;"))


@pytest.mark.parametrize("planted", ["nvidia-nvjitlink-cu12==12.1", "nvidia-nvjitlink-cu11==11.8"])
def test_a_cuda_library_that_is_too_old_is_named(check, matrix, toolkit, tmp_path, planted):
    cell = check("torch==1.12.1").cell()
    assert (cell["state"], cell["warnings"]) == ("links", [])
    cell = check(f"torch==1.12.1\n{planted}").cell()
    assert cause_of(cell) == "cuda-libraries" and planted in cell["cause"]["summary"]

    python = make_venv(tmp_path / "venv", "torch==1.12.1", env=matrix.env)
    assert matrix("doctor", python, "--json").status == 0
    subprocess.run([UV, "pip", "install", "-q", "--python", python, planted], check=True, env=matrix.env)
    (finding,) = matrix("doctor", python, "--json").json["findings"]
    assert finding["id"] == "cuda-libraries" and planted in text_of(finding)


def test_a_missing_cuda_wheel_is_named_also_where_the_host_stands_in(matrix, index, tmp_path):
    path = "nvidia/cusparselt/lib/libcusparseLt.so.0"
    light = nvidia("nvidia-cusparselt-cu12", "0.6", path, "")
    sparse = nvidia("nvidia-cusparse-cu12", "12.3", "nvidia/cusparse/lib/libcusparse.so.12", "")
    needs = {"libcusparseLt.so.0": light.files[path]}
    cuda = library("libtorch_cuda.so", "", "-Wl,-rpath,$ORIGIN/../../nvidia/cusparselt/lib", needs=needs)
    torch = cuda_torch(
        "1.12.1",
        "12.4",
        "sm_80",
        requires=("nvidia-cusparse-cu12==12.3", "nvidia-cusparselt-cu12==0.6"),
        files={"torch/lib/libtorch_cuda.so": cuda},
        init="ctypes.CDLL(__path__[0] + '/lib/libtorch_cuda.so')\n",
    )
    index.publish(light, sparse, torch)
    python = make_venv(tmp_path / "venv", "torch==1.12.1", env=matrix.env)
    subprocess.run([UV, "pip", "uninstall", "-q", "--python", python, light.name], check=True, env=matrix.env)
    assert matrix("doctor", python, "--json").json["install"] == ["nvidia-cusparselt-cu12==0.6"]

    host = write_files(tmp_path / "host", needs)
    warnings = matrix("doctor", python, "--json", env={"LD_LIBRARY_PATH": host}).json["warnings"]
    assert any(one["id"] == "cuda-libraries" and str(host) in one["summary"] for one in warnings)


def test_one_unreadable_library_costs_only_the_cells_that_need_it(check, index):
    helper = library("libhelper.so", "")
    supplier = Wheel("supplier", "1.0", {"supplier/libhelper.so": helper[:100]}, tag=f"py3-none-{PLATFORM}")
    user = Extension("user", needs={"libhelper.so": helper}, flags=("-Wl,-rpath,$ORIGIN/../supplier",))
    index.publish(supplier, user)
    assert causes(check(CLEAN + "supplier\nuser\n")) == {
        **ANSWER,
        "supplier==1.0": "error",
        "user==1.0": "error",
    }


def test_all_releases_allows_the_prereleases_of_one_package(matrix, index):
    index.publish(
        Torch(), *(Extension(name, version) for name in ("early", "late") for version in ("1.0", "2.0rc1"))
    )
    write_files(matrix.folder, {"r.txt": "--all-releases early\ntorch\nearly\nlate\n"})
    words = ["-r", "r.txt", "--python", PYTHON, "--json"]
    assert {"early==2.0rc1", "late==1.0"} < set(matrix("check", *words).by("extension"))
    assert {"early==2.0rc1", "late==1.0"} < set(matrix("find", *words).json["install"])
