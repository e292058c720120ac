"""`matrix compare`: how builds of torch differ for an extension, and which packages that breaks."""

import pytest
from support.gpus import cuda_torch
from support.layouts import READS_NUMEL, LaidOut, extension
from support.product import PYTHON
from support.shapes import night
from support.standin import GCC7, Extension, Torch
from support.wheels import Wheel, write_files

# libstdc++ has the first from GLIBCXX_3.4.26, and never had the second.
LATE = "_ZNSt19basic_ostringstreamIcSt11char_traitsIcESaIcEEC1Ev"
NEVER = "_ZNSt6future4lentEv"
OLD, NEW = Torch(init="gone = stays = 1\n"), Torch("1.13.0", init="stays = 1\n")


def leaking(symbol):
    return f'void leaked() asm("{symbol}"); void leaked() {{}}'


def compare(matrix, *words):
    return matrix("compare", "--json", "--python", PYTHON, *words)


def differences(outcome, **wanted):
    return [one for one in outcome.json["differences"] if wanted.items() <= one.items()]


def causes(outcome, **wanted):
    return {one["cause"] for one in differences(outcome, **wanted)}


def listed(outcome, key="broken"):
    return [(one["extension"], one["cause"], one["declared"]) for one in outcome.json[key]]


def python_package(name, code, version="1.0", requires=("torch",)):
    return Wheel(name, version, {f"{name}/__init__.py": code}, requires)


@pytest.mark.parametrize("symbol", [LATE, NEVER])
def test_the_variants_of_the_founding_report_cannot_share_an_extension(matrix, index, symbol):
    index.publish(Torch(variant="cpu", code=leaking(symbol)), Torch(variant="cu102", pybind_abi=GCC7))
    for first, later in ("cpu", "cu102"), ("cu102", "cpu"):
        outcome = compare(matrix, f"1.12.0+{first}", f"1.12.0+{later}")
        assert outcome.status == 1
        assert {"pybind11-abi", "borrowed-symbol"} <= causes(outcome, torch=f"1.12.0+{later}")
        [leak] = differences(outcome, cause="borrowed-symbol")
        assert symbol in leak["details"][0] and leak["affects_cpu"] == (first == "cpu")
    assert all(torch["compiler"].startswith("GCC ") for torch in outcome.json["torches"])


def test_variants_that_can_share_an_extension_are_no_failure(matrix, index):
    for_gpu = "namespace at { namespace cuda { void stream() {} } }"
    inline = "namespace at { template <class T> T same(T it) { return it; } int (*kept)(int) = same<int>; }"
    index.publish(
        Torch(variant="cpu", code="namespace at { int (*kept)(int); }"),
        Torch(variant="cu113", code=for_gpu + inline),
    )
    assert compare(matrix, "1.12.0+cpu", "1.12.0+cu113").status == 0
    outcome = compare(matrix, "1.12.0+cu113", "1.12.0+cpu")
    assert outcome.status == 0 and causes(outcome) == {"cpu-only", "missing-library", "torch-version"}
    assert differences(outcome, cause="torch-version")[0]["details"] == ["at::cuda::stream()"]


def test_the_string_abi_is_not_taken_for_symbols_that_are_gone(matrix):
    code = "\n#include <string>\nnamespace at { std::string label() { return {}; } }"
    wheels = [
        Torch(variant=f"v{abi}", cxx11_abi=abi, code=code).wheel().save(matrix.folder) for abi in (0, 1)
    ]
    outcome = compare(matrix, *wheels)
    assert outcome.status == 1 and causes(outcome, affects_cpu=True) == {"cxx11-abi"}
    assert "at::label()" in differences(outcome, cause="cxx11-abi")[0]["details"]


def test_lost_gpus_and_drivers_are_named_and_count_for_a_stated_machine(matrix, index):
    index.publish(cuda_torch("1.12.0", "12.6", "sm_70", "sm_80"), cuda_torch("1.12.1", "13.0", "sm_80"))
    outcome = compare(matrix, "1.12.0", "1.12.1")
    assert outcome.status == 0 and causes(outcome) == {"gpu-arch", "gpu-driver"}
    assert differences(outcome, cause="gpu-arch")[0]["details"] == ["V100 (sm_70)", "T4 (sm_75)"]
    on_v100 = compare(matrix, "1.12.0", "1.12.1", "--gpu", "v100")
    assert on_v100.status == 1 and listed(on_v100) == [("torch", "gpu-arch", True)]


def test_only_what_linked_before_is_broken_and_declared_packages_come_first(matrix, index):
    index.publish(OLD, NEW, Extension("pinned", requires=("torch==1.12.0",)), Extension("open"))
    index.publish(Extension("never", against=Torch("1.11.0")), Extension("early", against=NEW))
    index.publish(python_package("fine", "from torch import stays"))
    index.publish(python_package("renamed", "from torch import gone"))
    outcome = compare(
        matrix, "1.12.0", "1.13.0", "--with", "pinned", "open", "never", "early", "fine", "renamed"
    )
    assert outcome.status == 1
    assert listed(outcome) == [
        ("open==1.0", "torch-version", True),
        ("renamed==1.0", "python-api", True),
        ("pinned==1.0", "torch-version", False),
    ]
    changes = [one["change"] for one in outcome.json["broken"]]
    assert changes[0] == changes[2] and changes[1] == "torch.gone is gone"
    assert outcome.json["already_failing"] == ["never==1.0", "early==1.0"]
    assert outcome.json["unbroken"] == ["fine==1.0"]
    assert differences(outcome, cause="python-api")[0]["details"] == ["torch.gone"]
    assert compare(matrix, "1.12.0", "1.13.0", "--with", "never", "fine").status == 0


def test_names_that_only_an_import_shows_are_not_gone_from_a_torch_that_was_only_read(matrix, index):
    fills = "import sys, types\nops = sys.modules['torch.ops'] = types.ModuleType('torch.ops')\n"
    fills += "from . import cuda\nvars(cuda).update({'Float' + 'Tensor': int})\n"
    index.publish(*(Torch(one, init=fills, files={"torch/cuda.py": ""}) for one in ("7.1.0", "7.1.1")))
    assert matrix("torchdb", "add", "7.1.0").status == 0
    write_files(matrix.folder, {"train.py": "import torch.ops\nfrom torch.cuda import FloatTensor\n"})
    outcome = compare(matrix, "7.1.0", "7.1.1", "--code", "train.py")
    assert (outcome.status, causes(outcome)) == (0, set())


def test_dependencies_are_resolved_and_linked_for_each_torch(matrix, index):
    index.publish(OLD, NEW, Extension("stuck"))
    for version, torch in ("1.0", OLD), ("2.0", NEW):
        index.publish(Extension("follows", version, torch, (f"torch=={torch.version}",)))
    for name in "follows", "stuck":
        index.publish(python_package(f"on_{name}", f"import {name}", requires=("torch", name)))
    assert compare(matrix, "1.12.0", "1.13.0", "--with", "on_follows").status == 0
    outcome = compare(matrix, "1.12.0", "1.13.0", "--with", "on_stuck")
    assert outcome.status == 1 and listed(outcome) == [("stuck==1.0", "torch-version", True)]
    assert "stuck==1.0" in outcome.json["warned"][0]["change"] and outcome.json["unbroken"] == []


def test_a_new_warning_breaks_a_package_only_under_fail_on(matrix, index):
    index.publish(Torch(variant="cpu"), Torch(variant="cu102", pybind_abi=GCC7), Extension())
    words = ["1.12.0+cpu", "1.12.0+cu102", "--with", "ext"]
    outcome = compare(matrix, *words)
    assert outcome.status == 0 and listed(outcome, "warned") == [("ext==1.0", "pybind11-abi", True)]
    strict = compare(matrix, *words, "--fail-on", "warnings")
    assert strict.status == 1 and listed(strict) == [("ext==1.0", "pybind11-abi", True)]


def test_a_set_an_import_and_own_code_are_judged_too(matrix, index):
    index.publish(OLD, NEW, Extension())
    write_files(
        matrix.folder, {"set.txt": "torch==1.12.0\next\n", "src/train.py": "from torch import gone\n"}
    )
    for words, expected in (
        (["-r", "set.txt"], [("ext==1.0", "torch-version", True)]),
        (["--code", "src"], [("src", "python-api", True)]),
        (["--import", "from torch import gone"], [("torch", "python-api", True)]),
        (["--import", "from torch import stays"], []),
    ):
        outcome = compare(matrix, "1.12.0", "1.13.0", *words)
        assert (outcome.status, listed(outcome)) == (len(expected), expected), words


def test_a_matrix_file_gives_the_releases_that_allow_the_first_torch(matrix, index):
    index.publish(OLD, NEW, Extension(), Extension(version="2.0", against=NEW, requires=("torch>=1.13",)))
    spec = {"torch": {"version": "9.9"}, "extensions": {"recipe": {"name": "ext"}, "releases": ">=1"}}
    outcome = compare(matrix, "1.12.0", "1.13.0", "--with", matrix.write(spec))
    assert listed(outcome) == [("ext==1.0", "torch-version", True)]
    assert outcome.json["left_out"] == ["ext==2.0"]


def test_the_layouts_of_a_candidate_are_compiled_and_break_a_package_that_links(matrix, index):
    old, moved = LaidOut("7.1.0"), LaidOut("7.3.0", "cpu", members="long numel_; long offset_;")
    index.publish(old, extension(old, READS_NUMEL))
    index.publish(moved, at="whl/test/cpu")
    assert matrix("torchdb", "add", "7.1.0").status == 0
    outcome = compare(matrix, "7.1.0", "test:latest", "--with", "ext")
    assert listed(outcome) == [("ext==1.0", "torch-layout", True)]
    [layouts] = differences(outcome, cause="torch-layout", torch="7.3.0+cpu")
    assert "the offset of c10::TensorImpl::numel_ was 8 and is 0" in layouts["details"]


def test_a_nightly_is_named_by_its_version_or_as_the_latest(matrix, index):
    older, newest = night(2), night(1)
    index.publish(OLD, older, newest)
    outcome = compare(matrix, "1.12.0", older.name, "nightly:latest")
    assert [torch["name"] for torch in outcome.json["torches"]] == ["1.12.0", older.name, newest.name]


def test_what_was_not_judged_never_gives_status_0(matrix, index):
    index.publish(Torch(), Torch("1.12.1"), Extension())
    assert compare(matrix, "1.12.0", "1.12.1", "--with", "ext").status == 0
    for words in (
        ["1.12.0", "1.12.1", "1.12.2"],
        ["1.12.2", "1.12.0"],
        ["1.12.0", "test:latest"],
        ["1.12.0", "1.12.1", "--with", "ext", "absent"],
    ):
        outcome = compare(matrix, *words)
        assert (outcome.status, outcome.json["broken"]) == (3, []) and outcome.json["not_judged"], words
    for words in [], ["1.12.0"], ["1.12.0", "nightly:1.12.0"], ["1.12.0", "1.12.1", "--fail-on", "pybind"]:
        assert compare(matrix, *words).status == 2, words


def test_the_reports_lead_with_the_answer_and_keep_names_as_text(matrix, index, visit):
    markup = "<img src=x onerror=alert(1)>"
    lost = f'void gone() asm("\\"_ZN2at{len(markup)}{markup}Ev\\"");'
    index.publish(Torch(code=lost + "void gone() {}"), NEW, Extension())
    words = ["compare", "1.12.0", "1.13.0", "--python", PYTHON, "--with", "ext"]
    answer = "torch 1.13.0 breaks ext==1.0, which links on 1.12.0"
    assert matrix(*words).stdout.startswith(answer)
    markdown = matrix(*words, "--format", "markdown").stdout
    assert f"**{answer}" in markdown and "&lt;img" in markdown and "<img" not in markdown
    assert matrix(*words, "-o", "page.html").status == 1
    tab = visit(matrix.folder / "page.html", width=360)
    assert tab.text("h1").startswith(answer) and tab.text(".affected summary b") == "ext==1.0"
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth && !document.images.length")
    assert markup in tab.evaluate("document.body.textContent")
