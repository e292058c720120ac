"""`matrix find`, and the fixes that it gives the other commands."""

import itertools
import random
import shlex
import subprocess
import time
from dataclasses import replace

import pytest
from packaging.requirements import Requirement
from support.causes import cause_of, library
from support.gpus import cuda_torch, kernels
from support.loopback import Response
from support.product import PYTHON, UV, make_venv
from support.shapes import grid, published
from support.standin import Extension, Torch
from support.wheels import PLATFORM, Wheel, pure, write_files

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


def test_the_line_works_and_says_what_was_passed_over(find, matrix, releases, tmp_path):
    outcome = find("ext")
    assert (outcome.status, outcome.json["install"]) == (0, ["torch==1.12.0", "ext==2.0"])
    assert not outcome.json["verified"] and set(outcome.by("extension").values()) == {"links"}
    (rejected,) = outcome.json["rejected"]
    assert (rejected["packages"], rejected["cause"]["id"]) == (["torch==1.13.0", "ext==2.0"], "torch-version")
    paste(matrix, outcome.json["command"], make_venv(tmp_path / "venv", env=matrix.env))
    text = matrix("find", "ext", "torch<1.12", "--python", PYTHON, "--installer", "pip").stdout
    assert "\n  pip install torch==1.11.0 ext==1.0\n" in text and "torch 1.11.0 with ext 2.0: " in text


def test_metadata_spares_the_binaries(find, index):
    index.publish(
        *TORCHES, *(Extension("ext", f"{n}.0", one, (f"torch=={one.name}",)) for n, one in enumerate(TORCHES))
    )
    outcome = find("ext", "torch==1.11.0")
    assert outcome.json["install"] == ["torch==1.11.0", "ext==0.0"]
    assert [
        line.split()[1].split("-")[1]
        for line in outcome.stderr.splitlines()
        if line.startswith("reading ext")
    ] == ["0.0"]


def test_a_dependency_is_steered_and_pinned(find, index, releases):
    index.publish(pure("app", requires=("ext",)), pure("ext", "0.1"))
    assert find("app", "torch<1.12").json["install"] == ["torch==1.11.0", "app==1.0", "ext==1.0"]
    # On the newest torch, uv would fall back on the release that has no binaries.
    assert find("app").json["install"] == ["torch==1.12.0", "app==1.0", "ext==2.0"]


def test_a_release_without_binaries_counts_only_where_that_is_said(find, index, releases):
    index.publish(pure("ext", "3.0"), pure("ext", "0.1"))
    assert find("ext").json["install"] == ["torch==1.12.0", "ext==2.0"]
    answer = find("ext", "torch>=1.13").json
    assert answer["install"] == ["torch==1.13.0", "ext==3.0"] and "no binaries" in answer["warnings"][0]
    assert "last resort" in answer["summary"] and "last resort" in answer["warnings"][0]
    assert find("ext<3", "torch>=1.13").json["install"] == ["torch==1.13.0", "ext==0.1"]


def test_two_wishes_that_conflict(find, index, releases):
    index.publish(Extension("late", "1.0", NEW), pure("plain"))
    outcome = find("ext", "plain", "late")
    assert (outcome.status, outcome.json["found"], outcome.json["conflict"]) == (1, False, ["ext", "late"])
    assert outcome.json["nearest"]["dropped"] == "late"
    assert outcome.json["nearest"]["install"] == ["torch==1.12.0", "ext==2.0", "plain==1.0"]
    answer = find("ext==1.0", "torch>=1.12").json
    assert (answer["conflict"], answer["nearest"]["dropped"]) == (["ext==1.0", "torch>=1.12"], "torch>=1.12")
    assert find("absent").json["conflict"] == ["absent"]


def test_a_source_package_gets_its_build_command(find, matrix, index):
    index.publish(cuda_torch("1.12.0", "11.6", "sm_80"))
    folder = write_files(matrix.folder / "links", {"ext-1.0.tar.gz": b"never opened"})
    outcome = find("ext", "-f", folder, "--gpu", "a100")
    first, second = outcome.json["command"].split(" && ")
    assert outcome.status == 3 and "torch==1.12.0" in first and "CUDA 11.6" in outcome.json["summary"]
    assert "TORCH_CUDA_ARCH_LIST=8.0" in second and "--no-build-isolation ext==1.0" in second


def test_a_variant_where_the_default_build_lacks_the_gpu(find, matrix, index, tmp_path):
    variant = Torch("1.13.0", "cu126", code=kernels("sm_70"))
    index.publish(cuda_torch("1.13.0", "13.0", "sm_80"), cuda_torch("1.12.0", "12.6", "sm_70"), variant)
    for version, torch, target in (
        ("1.0", MIDDLE, "sm_70"),
        ("2.0", NEW, "sm_80"),
        ("2.0+cu126", variant, "sm_70"),
    ):
        index.publish(Extension("ext", version, torch, code=kernels(target)))
    assert find("ext", "--gpu", "a100").json["install"] == ["torch==1.13.0", "ext==2.0"]
    answer = find("--gpu", "v100", "ext").json
    assert answer["install"] == ["torch==1.13.0+cu126", "ext==2.0+cu126"]
    paste(matrix, answer["command"], make_venv(tmp_path / "venv", env=matrix.env))
    index.fail("/whl/*", 503)
    answer = find("ext", "--gpu", "v100").json
    assert answer["install"] == ["torch==1.12.0", "ext==1.0"] and index.torch in answer["warnings"][0]


def test_a_page_with_a_build_for_each_torch_and_an_index_that_is_away(find, matrix, index, nowhere):
    index.publish(*TORCHES)
    for torch in TORCHES:
        Extension("ext", f"1.0+pt{torch.api}".replace("_", ""), torch).wheel().save(matrix.folder / "links")
    away = nowhere.replace("://", "://me:hunter2hunter2@")
    outcome = find("ext", "torch<1.13", "-f", "links", "--index", away)
    assert outcome.json["install"] == ["torch==1.12.0", "ext==1.0+pt112"]
    assert shlex.split(outcome.json["command"])[-2:] == ["--find-links", str(matrix.folder / "links")]
    assert nowhere.partition("://")[2] in outcome.json["warnings"][0] and "hunter2" not in outcome.stdout
    assert find("ext", "--index", away).status == 3
    assert find("ext", env={"UV_DEFAULT_INDEX": nowhere}).status == 3


def test_verify_goes_on_past_what_only_running_shows(find, index, releases):
    index.publish(Extension("ext", "3.0", NEW, init="import torch\nraise ImportError(torch.__version__)"))
    assert find("ext").json["install"] == ["torch==1.13.0", "ext==3.0"]
    answer = find("ext", "--verify").json
    assert (answer["install"], answer["verified"]) == (["torch==1.12.0", "ext==2.0"], True)
    assert answer["rejected"][0]["packages"] == ["torch==1.13.0", "ext==3.0"]


def test_verify_runs_a_shipped_recipes_probes(find, index):
    index.publish(MIDDLE, Extension("torchaudio"))
    outcome = find("torchaudio", "--verify")
    assert (outcome.status, outcome.json["found"]) == (1, False) and "torchaudio==1.0 fails" in outcome.stderr


def draw_releases(draw, torches, names, count):
    """{name: its releases, oldest first}. Some declare their torch, some wrongly, and some one another."""
    shelves = {}
    for name in names:
        homes = sorted(draw.choices(draw.sample(range(len(torches)), k=7), k=count))
        if draw.random() < 0.5:
            draw.shuffle(homes)
        shelves[name] = []
        for number, home in enumerate(homes):
            said = draw.choice([torches[home]] * 5 + torches[:1]).name
            requires = [draw.choice(["torch", f"torch=={said}", f"torch>={said}"])]
            if name != names[-1] and draw.random() < 0.4:
                requires.append(f"{names[-1]}{draw.choice('<>')}{draw.randrange(count)}")
            shelves[name].append(Extension(name, str(number), torches[home], tuple(requires)))
    return shelves


def by_trying_all(torches, shelves):
    for torch in reversed(torches):
        fitting = [[one for one in reversed(shelf) if one.against == torch] for shelf in shelves.values()]
        for chosen in itertools.product(*fitting):
            versions = {"torch": torch.version, **{one.name: one.version for one in chosen}}
            needs = [Requirement(text) for one in chosen for text in one.requires]
            if all(versions[need.name] in need.specifier for need in needs):
                return [f"{name}=={version}" for name, version in versions.items()]
    return []


TEN = [Torch(f"1.{minor}.0") for minor in range(4, 14)]


def quickly(extension):
    """Its wheel, with a library that all releases for that torch share, which spares the compiler."""
    files = {f"{extension.name}/_C.so": Extension(against=extension.against).library()}
    return Wheel(extension.name, extension.version, files, extension.requires, extension.tag)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow("stand-in")) for seed in range(1, 12))]
)
def test_the_answer_is_that_of_trying_every_set(find, index, seed):
    shelves = draw_releases(random.Random(seed), TEN, ["one", "two", "three"], 30)
    index.publish(*TEN, *(quickly(release) for shelf in shelves.values() for release in shelf))
    assert find(*shelves).json["install"] == by_trying_all(TEN, shelves)


@pytest.mark.slow("stand-in")
@pytest.mark.parametrize("declares", [True, False])
def test_ten_times_the_releases_cost_at_most_three_times_the_reads(find, index, declares):
    index.publish(*TEN)
    reads = {}
    for count in (30, 300):
        name = f"ext{count}"
        for number in range(count):
            torch = TEN[number * len(TEN) // count]
            index.publish(quickly(Extension(name, str(number), torch, (f"torch=={torch.name}",) * declares)))
        assert find(name, "torch==1.5.0").json["install"][1] == f"{name}=={count // 5 - 1}"
        reads[count] = len({r.path for r in index.requests if f"/{name}-" in r.path})
    print(reads)
    assert reads[300] <= 3 * reads[30]


def test_a_fix_keeps_the_torch_where_it_can(matrix, releases, tmp_path):
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==2.0", env=matrix.env)
    error = "ImportError: /a/ext/_C.so: undefined symbol: _ZN2at11twice_v1_12Ed"
    causes = [
        matrix("check", "ext==2.0", "--torch", "1.11.0", "--python", PYTHON, "--json").cell()["cause"],
        matrix.run(grid(published(releases="2.0"), torch="1.11.0")).cell()["cause"],
        matrix("explain", "--python", python, "--json", stdin=error).json["findings"][0],
        matrix("doctor", python, "--json").json["findings"][0],
    ]
    assert [cause["install"] for cause in causes] == [["ext==1.0"]] * 4
    assert all(cause["fix"].endswith(cause["command"]) for cause in causes)
    paste(matrix, causes[-1]["command"], python)


def test_two_causes_of_one_package_get_one_fix(matrix, index, releases, tmp_path):
    index.publish(Extension("ext", "3.0", Torch("1.13.0", cxx11_abi=True)))
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==3.0", env=matrix.env)
    findings = matrix("doctor", python, "--json").json["findings"]
    assert [(one["id"], one["install"]) for one in findings] == [
        ("cxx11-abi", ["ext==1.0"]),
        ("torch-version", ["ext==1.0"]),
    ]


def test_a_fix_is_no_pure_release_that_would_replace_the_torch(matrix, index, releases, tmp_path):
    index.publish(*(pure("ext", f"{major}.0", requires=["torch>=1.13"]) for major in (7, 8, 9)))
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==2.0", env=matrix.env)
    assert matrix("doctor", python, "--json").json["findings"][0]["install"] == ["ext==1.0"]


def test_a_fix_brings_no_dependency_that_would_replace_the_torch(matrix, index, releases, tmp_path):
    index.publish(pure("helper", "1.0", requires=["torch"]), pure("helper", "2.0", requires=["torch>=1.13"]))
    index.publish(Extension("ext", "1.1", OLD, requires=("helper",)))
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==2.0", env=matrix.env)
    (finding,) = matrix("doctor", python, "--json").json["findings"]
    assert finding["install"] == ["ext==1.1", "helper==1.0"]


def test_a_fix_changes_the_torch_or_says_that_nothing_helps(matrix, index, releases):
    index.publish(Extension("lost", "1.0", Torch("1.5.0")))
    outcome = matrix("check", "ext==1.0", "lost", "--torch", "1.13.0", "--python", PYTHON, "--json")
    assert outcome.cell("ext==1.0")["cause"]["install"] == ["torch==1.11.0", "ext==1.0"]
    cause = outcome.cell("lost==1.0")["cause"]
    assert "install" not in cause and cause["fix"].startswith(
        "No release of lost works with torch 1.13.0, or with any"
    )


def test_what_was_not_published_keeps_its_build_as_the_fix(matrix, releases):
    wheel = replace(Extension(against=OLD), version="9.0").wheel().save(matrix.folder)
    cell = matrix("check", wheel, "--torch", "1.12.0", "--python", PYTHON, "--json").cell()
    assert (
        cause_of(cell) == "torch-version"
        and "rebuild" in cell["cause"]["fix"]
        and "install" not in cell["cause"]
    )


def test_an_index_that_is_away_costs_the_fix_and_not_the_verdict(matrix, index, releases, tmp_path):
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==2.0", env=matrix.env)
    index.before = lambda request: Response(503)
    outcome = matrix("doctor", python, "--json")
    (finding,) = outcome.json["findings"]
    assert (
        finding["id"] == "torch-version" and "No release" not in finding["fix"] and "install" not in finding
    )
    assert "the default index was left out" in outcome.stderr


def test_a_slow_index_changes_no_fix(matrix, index, releases, tmp_path):
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==2.0", env=matrix.env)
    delays = iter([3])
    index.before = lambda request: time.sleep(next(delays, 0))
    outcome = matrix("doctor", python, "--json")
    (finding,) = outcome.json["findings"]
    assert (finding["id"], finding["install"]) == ("torch-version", ["ext==1.0"])
    assert "left out" not in outcome.stderr


def test_many_failures_cost_no_package_its_fix(matrix, index, releases):
    index.publish(*(Extension("ext", f"2.{n}", MIDDLE) for n in range(1, 14)))
    index.publish(Extension("last", "1.0", OLD), Extension("last", "2.0", MIDDLE))
    failing = [*(f"ext==2.{n}" for n in range(1, 14)), "last==2.0"]
    outcome = matrix("check", *failing, "--torch", "1.11.0", "--python", PYTHON, "--json")
    fixes = [cell["cause"].get("install") for cell in outcome.cells]
    assert fixes == [["ext==1.0"]] * 11 + [None] * 2 + [["last==1.0"]]
    assert "no other release was looked for in 2 more failing cells" in outcome.stderr


def test_trouble_in_the_search_for_a_fix_leaves_the_answer(matrix, index, tmp_path):
    cut = replace(OLD, files={"torch/lib/libtorch_cuda_linalg.so": OLD.libraries()["libc10.so"][:100]})
    index.publish(cut, Extension("ext", "1.0", OLD), Extension("ext", "2.0", MIDDLE))
    python = make_venv(tmp_path / "venv", "torch==1.11.0", "ext==2.0", env=matrix.env)
    doctor = matrix("doctor", python, "--json")
    assert (doctor.status, doctor.json["findings"][0]["id"]) == (1, "torch-version")
    run = matrix.run(grid(published(releases="2.0"), torch="1.11.0"))
    assert (run.status, cause_of(run.cell())) == (1, "torch-version")
    assert all("no other release of ext was looked for" in one.stderr for one in (doctor, run))


def test_a_fix_that_lowers_torch_lowers_numpy_too(matrix, index, tmp_path):
    index.publish(
        OLD, Torch("2.4.0"), Extension("ext", "1.0", OLD), pure("numpy", "1.26"), pure("numpy", "2.0")
    )
    python = make_venv(tmp_path / "venv", "torch==2.4.0", "ext", "numpy", env=matrix.env)
    findings = matrix("doctor", python, "--json").json["findings"]
    (finding,) = (one for one in findings if one["id"] == "torch-version")
    assert finding["install"] == ["torch==1.11.0", "ext==1.0", "numpy<2"]


def test_verify_does_not_call_a_set_working_that_it_could_not_import(find, index):
    # No machine has a driver of this version.
    index.publish(Torch(), Extension(needs={"libcuda.so.99": library("libcuda.so.99", "")}))
    outcome = find("ext", "--verify")
    assert (outcome.status, outcome.json["verified"]) == (3, False)
    assert outcome.json["install"] == ["torch==1.12.0", "ext==1.0"] and "works" not in outcome.json["summary"]
    assert any("ext==1.0: needs a GPU driver" in warning for warning in outcome.json["warnings"])


def test_an_unreadable_dependency_is_no_missing_library(find, matrix, index):
    helper = library("libhelper.so", "")
    supplier = Wheel("supplier", "1.0", {"supplier/libhelper.so": helper}, tag=f"py3-none-{PLATFORM}")
    keys = {
        "requires": ("supplier",),
        "needs": {"libhelper.so": helper},
        "flags": ("-Wl,-rpath,$ORIGIN/../supplier",),
    }
    index.publish(Torch(), supplier, Extension(**keys), Extension("old", against=OLD, **keys))
    index.fail("/simple/supplier/*.whl", 503)
    outcome = matrix("check", "ext", "old", "--torch", "1.12.0", "--python", PYTHON, "--json")
    cell = outcome.cell("ext==1.0")
    assert cell["compatibility"] == "not-judged" and "supplier could not be searched" in cell["detail"]
    assert cause_of(outcome.cell("old==1.0")) == "torch-version"
    answer = find("ext")
    assert (answer.status, answer.json["complete"]) == (3, False)
