"""`matrix find`."""

import itertools
import random
import re
import shlex
import subprocess

import pytest
from packaging.requirements import Requirement
from support.causes import cause_of, library
from support.gpus import cuda_torch, kernels
from support.product import PYTHON, UV, make_venv
from support.searches import MIDDLE, NEW, OLD, TORCHES, paste
from support.standin import Extension, Torch
from support.wheels import PLATFORM, Wheel, pure, write_files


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
    """The best set where torch is named first."""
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


@pytest.mark.slow("stand-in")
@pytest.mark.parametrize("seed", range(6))
def test_the_answer_is_that_of_trying_every_set(find, index, seed):
    """With uv itself. tests/unit/set_search_test.cpp has hundreds of draws on tables."""
    shelves = draw_releases(random.Random(seed), TEN, ["one", "two", "three"], 30)
    index.publish(*TEN, *(quickly(release) for shelf in shelves.values() for release in shelf))
    assert find("torch", *shelves).json["install"] == by_trying_all(TEN, shelves)


def test_a_late_backport_hides_no_set(find, index):
    index.publish(OLD, MIDDLE)
    for number in range(1, 35):
        torch = OLD if number == 34 else MIDDLE
        index.publish(quickly(Extension("ext", f"1.{number}", torch, (f"torch=={torch.name}",))))
    assert find("ext", "torch==1.12.0").json["install"] == ["torch==1.12.0", "ext==1.33"]


def read_wheels(outcome):
    """The releases whose binaries were read, such as "ext-1.0"."""
    return sorted(set(re.findall(r"^reading (\w+-[\d.]+)-", outcome.stderr, re.MULTILINE)))


def test_what_is_named_comes_first_and_each_step_back_has_its_reason(find, index):
    index.publish(
        *TORCHES, Extension("ext", "1.0", NEW, ("torch",)), Extension("ext", "2.0", MIDDLE, ("torch",))
    )
    index.publish(pure("app", "1.0"), pure("app", "2.0", ("torch>=1.13",)), pure("app", "3.0rc1"))
    for words, install, held_back, why in [
        (["ext"], "torch==1.12.0 ext==2.0", None, ""),
        (["torch", "ext"], "torch==1.13.0 ext==1.0", "ext", "torch 1.13.0 with ext 2.0: It was built"),
        (["ext", "app"], "torch==1.12.0 ext==2.0 app==1.0", "app", ""),
        (["app", "ext"], "torch==1.13.0 app==2.0 ext==1.0", "ext", "torch 1.13.0 with ext 2.0"),
        (["app", "torch<1.13"], "torch==1.12.0 app==1.0", "app", "depends on torch>=1.13"),
    ]:
        answer = find(*words).json
        assert answer["install"] == install.split()
        assert [(one["package"], one["newest"]) for one in answer["held_back"]] == [
            (held_back, "2.0")
        ] * bool(held_back)
        assert all(why in one["why"] and one["why"] for one in answer["held_back"])


def test_only_what_uv_would_install_is_read(find, index, releases):
    index.publish(
        Extension("pinned", "1.0", NEW, ("torch==1.13.0",)), Extension("lost", "1.0", Torch("1.5.0"))
    )
    outcome = find("pinned", "torch==1.12.0")
    assert (outcome.status, outcome.json["conflict"], read_wheels(outcome)) == (
        1,
        ["pinned", "torch==1.12.0"],
        [],
    )
    assert outcome.json["summary"].endswith("unsatisfiable.")
    outcome = find("lost", "torch==1.12.0")
    assert (outcome.status, read_wheels(outcome)) == (1, ["lost-1.0", "torch-1.12.0"])
    assert read_wheels(find("ext", "torch<1.13")) == ["ext-2.0"]


def test_no_pre_release_is_taken_where_no_release_works(find, index):
    index.publish(NEW, Extension("ext", "1.0", OLD), Extension("ext", "2.0.dev1", NEW))
    assert find("ext").status == 1
    assert find("ext>=2.0.dev0").json["install"] == ["torch==1.13.0", "ext==2.0.dev1"]


def test_an_extra_says_which_torch_a_package_can_use(find, index):
    index.publish(
        *TORCHES, *(pure("app", f"{n}.0", (f"torch>=1.1{n}; extra == 'torch'",)) for n in (1, 2, 3))
    )
    assert find("app").json["install"] == ["torch==1.13.0", "app==3.0"]
    answer = find("app", "torch==1.11.0").json
    assert answer["install"] == ["torch==1.11.0", "app==1.0"] and "1.13" in answer["held_back"][0]["why"]


def test_the_package_that_lacks_a_name_gives_way_and_is_blamed(find, index):
    def app(version, code):
        return Wheel("app", version, {"app.py": f"import torch, helper\n{code}"}, ("torch", "helper"))

    helpers = [
        Wheel("helper", f"{n}.0", {"helper.py": f"import torch\nname{n} = 1"}, ("torch",)) for n in (1, 2)
    ]
    index.publish(*TORCHES, *helpers, app("1.0", "helper.name1"), app("2.0", "eval('helper.name1')"))
    for words in ["app==1.0"], ["app==2.0", "--verify"]:
        answer = find(*words).json
        assert answer["install"] == ["torch==1.13.0", words[0], "helper==1.0"]
        assert [one["packages"][1:] for one in answer["rejected"]] == [[words[0], "helper==2.0"]]


def test_a_common_package_that_is_imported_and_not_declared_is_added(find, index):
    index.publish(NEW, pure("six"), Wheel("app", "1.0", {"app.py": "import torch, six"}, ("torch",)))
    assert find("app").json["install"] == ["torch==1.13.0", "app==1.0", "six==1.0"]


def test_a_pin_is_overridden_only_as_a_last_resort(find, matrix, index, tmp_path):
    index.publish(
        cuda_torch("1.12.0", "11.6", "sm_70"), cuda_torch("1.13.0", "12.8", "sm_120"), pure("plain")
    )
    index.publish(
        *(Extension("ext", f"{n}.0", one, (f"torch=={one.name}",)) for n, one in ((1, MIDDLE), (2, NEW)))
    )
    index.publish(pure("app", requires=("torch==1.12.0", "ext==1.0", "plain")))
    outcome = find("app", "--gpu", "RTX 5080")
    assert (outcome.status, outcome.json["found"]) == (1, False) and "last resort" in outcome.json["summary"]
    assert outcome.json["nearest"]["install"] == ["torch==1.13.0", "ext==2.0", "plain==1.0", "app==1.0"]
    python = make_venv(tmp_path / "venv", env=matrix.env)
    paste(matrix, outcome.json["nearest"]["command"], python)
    subprocess.run([python, "-c", "import app, plain"], check=True)


@pytest.mark.parametrize("variable", ["UV_NO_CONFIG", "UV_CONFIG_FILE"])
def test_uvs_own_settings_do_not_hide_what_it_is_told(find, matrix, releases, variable):
    settings = (
        write_files(matrix.folder, {"settings.toml": "[pip]\nno-strip-extras = false\n"}) / "settings.toml"
    )
    outcome = find("ext", env={variable: settings if variable == "UV_CONFIG_FILE" else "1"})
    assert outcome.json["install"] == ["torch==1.12.0", "ext==2.0"]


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


def test_a_module_that_nothing_brings_leaves_the_set_in_doubt(find, index):
    index.publish(NEW, Wheel("app", "1.0", {"app.py": "import torch\nimport unheard_of\n"}, ["torch"]))
    outcome = find("app")
    assert outcome.status == 3 and "imports unheard_of" in outcome.json["warnings"][0]


def test_a_module_that_its_provider_has_dropped_moves_that_provider(find, matrix, index, tmp_path):
    app = Wheel("app", "1.0", {"app.py": "import torch\nimport pkg_resources\n"}, ["torch", "setuptools"])
    old = Wheel("setuptools", "80.99", {"setuptools.py": "", "pkg_resources.py": ""})
    index.publish(NEW, app, old, pure("setuptools", "999.0"))
    python = make_venv(tmp_path / "env", "app", env=matrix.env)
    assert "setuptools==80.99" in find("--from", tmp_path / "env").json["install"]
    error = subprocess.run([python, "-c", "import app"], capture_output=True, text=True).stderr
    assert "setuptools<81" in matrix("explain", error).stdout
    plan = matrix("doctor", python, "--json").json["install"]
    subprocess.run([UV, "pip", "install", "--python", python, *plan], check=True, env=matrix.env)
    subprocess.run([python, "-c", "import app"], check=True)
