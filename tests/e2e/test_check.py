"""`matrix check`: static verdicts, from wheels that are read in part and only once."""

import random
import re
from dataclasses import replace
from urllib.parse import unquote

import pytest
from support.causes import calls, cause_of, ids, library, text_of, warning
from support.index import serve_file
from support.loopback import Response
from support.product import PYTHON
from support.standin import GCC7, Extension, Torch, recipe
from support.wheels import Wheel, write_files

CUDA = Torch(variant="cu113")
CUDA_LIBRARY = {"libtorch_cuda.so": CUDA.libraries()["libtorch_cuda.so"]}
USES_CUDA = Extension("gpu", code=calls("", "at::cuda::device_count()"), needs=CUDA_LIBRARY)
# As in a real wheel, most of the bytes are in libtorch_cuda.so, which an extension links, used or not.
LARGE = Torch(
    variant="cu113",
    files={
        "torch/lib/libtorch_cuda.so": CUDA_LIBRARY["libtorch_cuda.so"] + random.Random(0).randbytes(3_000_000)
    },
)


@pytest.fixture
def check(matrix):
    def save(side):
        if isinstance(side, (Torch, Extension)):
            side = side.wheel()
        return side.save(matrix.folder / side.sha256[:8]) if isinstance(side, Wheel) else side

    return lambda extensions, torches, *args: matrix(
        "check", "--json", *map(save, extensions), "--torch", *map(save, torches), *args
    )


def answers(outcome):
    return {(cell["extension"], cell["torch"]): cause_of(cell) or cell["state"] for cell in outcome.cells}


def fetched(index, wheel):
    """How many bytes of the wheel matrix itself has asked for."""
    total = 0
    for request in index.requests:
        ours = request.method == "GET" and request.headers["User-Agent"] == "torch-matrix"
        if ours and unquote(request.path).endswith(wheel.filename):
            first, last = map(int, re.findall(r"\d+", request.headers["Range"] or "0-0"))
            total += last - first + 1 if request.status == 206 else len(wheel.content)
    return total


def test_every_pair_gets_its_verdict_and_cause(check):
    extensions = [Extension(), Extension("keyed", against=Torch(pybind_abi=GCC7)), USES_CUDA]
    outcome = check(extensions, [Torch("1.11.0"), CUDA, Torch(variant="new", cxx11_abi=True)])
    assert answers(outcome) == {
        ("ext==1.0", "1.11.0"): "torch-version",
        ("ext==1.0", "1.12.0+cu113"): "links",
        ("ext==1.0", "1.12.0+new"): "cxx11-abi",
        ("keyed==1.0", "1.11.0"): "torch-version",
        ("keyed==1.0", "1.12.0+cu113"): "links",
        ("keyed==1.0", "1.12.0+new"): "cxx11-abi",
        ("gpu==1.0", "1.11.0"): "missing-library",
        ("gpu==1.0", "1.12.0+cu113"): "links",
        ("gpu==1.0", "1.12.0+new"): "missing-library",
    }
    assert GCC7 in warning(outcome.cell("keyed==1.0", "1.12.0+cu113"), "pybind11-abi")
    assert outcome.status == 1


def test_it_says_what_is_needed_and_what_was_not_checked(matrix, check):
    shim = 'extern "C" int aoti_torch_get_dim()'
    torch = Torch("2.9.0", code=shim + " { return 0; }")
    runtime = {"libcudart.so.12": library("libcudart.so.12", "")}
    stable = library("ops.so", calls(shim + ";", "aoti_torch_get_dim()"), against=torch, needs=runtime)
    outcome = check([Extension(), Wheel("stable", "1.0", {"stable/ops.so": stable})], [torch, Torch()])
    needs = outcome.rows["ext==1.0"]["needs"]
    assert needs["c++"].endswith("_GLIBCXX_USE_CXX11_ABI=0") and needs["pybind11"].endswith("_cxxabi1013__")
    assert needs["stable-abi"] == "no" and needs["glibc"].startswith("2.")
    assert outcome.rows["stable==1.0"]["needs"].items() >= {"stable-abi": "yes", "cuda": "12"}.items()
    assert ids(outcome.cell("stable==1.0", "1.12.0")["also"]) == ["torch-version"]
    text = matrix(
        "check", "-v", Extension().wheel().save(matrix.folder), "--torch", Torch().wheel().save(matrix.folder)
    )
    assert (
        "links" in text.stdout and "_GLIBCXX_USE_CXX11_ABI=0" in text.stdout and "Not checked" in text.stdout
    )
    assert text.status == 0


def test_the_binaries_tell_torchs_shims_from_an_extensions_own_functions(check):
    def defines(*names):
        return "".join(f'extern "C" void {name}() {{}}\n' for name in names)

    def wants(*names, code=""):
        declarations = "".join(f'extern "C" void {name}();' for name in names)
        return library(
            "ops.so", code + calls(declarations, ";".join(f"{name}()" for name in names)), against=Torch()
        )

    old = "aoti_torch_get_dim"
    many = [f"torch_{letter}" for letter in "abcdefghij"]
    shims = {
        "known": wants("torch_library_impl"),
        "newer": wants(old, "torch_not_yet_known"),
        "among_own": wants("torch_call_dispatcher", code=defines(*many)),
    }
    own = {
        "no_shims": wants("torch_mine_init"),
        "with_kin": wants(old, "torch_mine_init", code=defines("torch_mine_exit")),
        "mangled": wants(old, "torch_mine_init", code="void other() {}"),
    }
    wheels = [Wheel(name, "1.0", {f"{name}/ops.so": built}) for name, built in {**shims, **own}.items()]
    wheels[-1].files["mangled/part.so"] = library("part.so", "void torch_mine_init() {}")
    outcome = check(wheels, [Torch("2.9.0", code=defines(old)), Torch("2.10.0", code=defines(old, *many))])
    assert list(answers(outcome).values()) == ["torch-version"] * 6 + ["own-symbol"] * 6


def test_a_twin_is_found_among_many_libraries(check):
    wanted = "namespace mine { void moved(); void changed(int); void gone(); }\nvoid plain();"
    files = {
        "ext/ops.so": library(
            "ops.so", calls(wanted, "mine::moved(); mine::changed(1); mine::gone(); plain()"), against=Torch()
        ),
        "ext/part.so": library(
            "part.so", 'namespace mine { void moved() {} void changed() {} }\nextern "C" void plain() {}'
        ),
    }
    more = {f"ext/lib{number}.so": library("filler.so", "void filler() {}") for number in range(40)}
    few, many = check([Wheel("ext", "1.0", files), Wheel("ext", "2.0", {**files, **more})], [Torch()]).cells
    assert few["cause"] == many["cause"] and str(few["cause"]["evidence"]).count("part.so") == 4


def test_libraries_and_folders(check, tmp_path):
    site = write_files(tmp_path / "env/lib/python3.10/site-packages", Torch().wheel().files)
    tree = write_files(tmp_path / "tree", Extension(against=Torch("1.11.0")).wheel().files)
    torches = [tmp_path / "env", site, site / "torch", site / "torch/lib/libc10.so"]
    outcome = check([tree, tree / "ext/_C.so", Extension()], torches)
    assert list(answers(outcome).values()) == ["torch-version"] * 8 + ["links"] * 4


def test_what_it_cannot_know(check):
    needs_more = Extension("more", needs={"libsox.so": library("libsox.so", "")})
    corrupt = Wheel("corrupt", "1.0", {"corrupt/_C.so": Extension().library()[:5000]})
    outcome = check([Wheel("empty", "1.0", {}), needs_more, corrupt], [Torch()])
    assert set(outcome.states.values()) == {"unknown"}
    assert "libsox.so" in warning(outcome.cell("more==1.0"), "missing-library")
    assert "cut off" in outcome.cell("corrupt==1.0")["detail"]


def test_nothing_is_run(check, tmp_path):
    mark = tmp_path / "ran"
    code = f'#include <cstdio>\nconst bool ran = std::fopen("{mark}", "w") != nullptr;'
    outcome = check([Extension(code=code, init=f"open('{mark}', 'w')")], [Torch(init=f"open('{mark}', 'w')")])
    assert outcome.cell()["state"] == "links" and not mark.exists()


def test_a_remote_wheel_is_read_in_part_and_once(check, index):
    wheel = LARGE.wheel()
    index.publish(wheel, Extension(needs=CUDA_LIBRARY), USES_CUDA)
    assert answers(check(["ext"], ["1.12.0+cu113"])) == {("ext==1.0", "1.12.0+cu113"): "links"}
    assert 0 < fetched(index, wheel) < len(wheel.content) / 4
    index.requests.clear()
    assert check(["gpu==1.0"], ["torch==1.12.0+cu113"]).cell()["state"] == "links"
    assert fetched(index, wheel) > len(wheel.content) / 2
    index.requests.clear()
    assert set(check(["ext", "gpu"], ["1.12.0+cu113"]).states.values()) == {"links"}
    assert fetched(index, wheel) == 0


@pytest.mark.parametrize("status", [200, 501])
def test_a_server_that_refuses_ranges(check, index, status):
    wheel = Torch().wheel()

    def respond(request):
        if not request.headers["Range"]:
            return Response(200, wheel.content)
        return Response(status, wheel.content if status == 200 else b"")

    index.before = respond
    assert check([Extension()], [f"{index.pages.url}/{wheel.filename}"]).cell()["state"] == "links"
    assert [request.status for request in index.requests if request.method == "GET"].count(200) == 1


@pytest.mark.parametrize(
    ("fault", "times", "state"),
    [
        ("cut", 2, "links"),
        ("cut", 3, "unavailable"),
        ("whole", 1, "unavailable"),
        ("other", 1, "unavailable"),
    ],
)
def test_a_large_range_that_goes_wrong_while_it_is_read(check, index, fault, times, state):
    wheel, met = LARGE.wheel(), []

    def respond(request):
        good = serve_file(request, wheel.content)
        if good.status != 206 or len(good.body) < 2_000_000 or len(met) == times:
            return good
        met.append(request)
        return {
            "cut": replace(good, sent=len(good.body) // (1 + len(met))),
            "whole": Response(200, wheel.content),
            "other": serve_file(request, b"new" + wheel.content),
        }[fault]

    index.before = respond
    assert check([USES_CUDA], [f"{index.pages.url}/{wheel.filename}"]).cell()["state"] == state
    assert len(met) == times


def test_a_wheel_that_is_uploaded_again_is_read_again(check, index):
    index.publish(Torch(variant="cpu"), hashed=False)
    assert check([Extension()], ["1.12.0+cpu"]).cell()["state"] == "links"
    index.publish(Torch(variant="cpu", cxx11_abi=True), hashed=False)
    assert cause_of(check([Extension()], ["1.12.0+cpu"]).cell()) == "cxx11-abi"


def test_our_trouble_is_no_verdict_and_leaves_no_record(check, index):
    wheel = Torch().wheel()
    url = f"{index.pages.url}/{wheel.filename}"
    index.before = lambda request: (
        serve_file(request, wheel.content)
        if request.headers["Range"] in (None, "bytes=0-0")
        else Response(403)
    )
    outcome = check([Extension()], [url])
    assert (outcome.cell()["state"], outcome.status) == ("unavailable", 3)
    index.before = lambda request: serve_file(request, wheel.content)
    assert check([Extension()], [url]).cell()["state"] == "links"
    index.before = lambda request: None
    assert check([Extension()], ["9.9.9"]).cell()["state"] == "unavailable"


def test_a_damaged_record_is_made_again(check, tmp_path):
    first = check([Extension()], [Torch("1.11.0")])
    records = list((tmp_path / "cache").glob("*-records/*/record"))
    assert len(records) == 2
    for record in records:
        record.write_bytes(record.read_bytes()[:200])
    assert check([Extension()], [Torch("1.11.0")]).cells == first.cells


def test_records_name_the_builds_that_would_do(matrix, check):
    check([Extension()], [Torch(version) for version in ("1.11.0", "1.12.0", "1.12.1", "1.12.2")])
    later = Torch("1.13.0")
    assert "torch 1.12.0 to 1.12.2;" in check([Extension()], [later]).cell()["cause"]["fix"]
    row = {"recipe": recipe(), "wheels": [Extension().wheel().save(matrix.folder)]}
    run = matrix.run({"torch": [{"wheel": later.wheel().save(matrix.folder)}], "extensions": [row]})
    assert "Of 5 torch builds on record" in text_of(check([Extension()], [later]).cell()["cause"])
    # A run's cell is kept, so it does not depend on what other commands have read.
    assert cause_of(run.cell()) == "torch-version" and "on record" not in text_of(run.cell()["cause"])


def test_a_matrix_file(matrix, index, tmp_path):
    index.publish(
        Torch("1.11.0"), Torch(), Extension(), Extension(version="2.0", against=Torch(pybind_abi=GCC7))
    )
    tree = write_files(tmp_path / "tree", Extension().tree())
    spec = {
        "torch": [{"version": "1.11.0"}, {"version": "1.12.0"}],
        "extensions": [
            {"recipe": recipe(), "releases": ["1.0", "2.0"]},
            {"recipe": recipe(), "path": tree, "build-with": "1.12.0", "id": "source"},
        ],
        "exclude": [{"extension": "source", "torch": "1.11.0"}],
        "expect": [
            {"extension": "ext==*", "torch": "1.11.0", "cause": "torch-version", "reason": "too old"},
            {
                "extension": "ext==2.0",
                "torch": "1.12.0",
                "cause": "pybind11-abi",
                "reason": "only a probe sees it",
            },
        ],
    }
    outcome = matrix("check", matrix.write(spec), "--json")
    assert answers(outcome) == {
        ("ext==1.0", "1.11.0"): "torch-version",
        ("ext==1.0", "1.12.0"): "links",
        ("ext==2.0", "1.11.0"): "torch-version",
        ("ext==2.0", "1.12.0"): "links",
        ("source", "1.11.0"): "excluded",
        ("source", "1.12.0"): "unknown",
    }
    assert outcome.status == 3
    assert matrix("check", "matrix.yaml", "--only", "ext==*").status == 0
    (matrix.folder / "check.json").write_text(outcome.stdout)
    assert matrix("report", "check.json", "--json").cells == outcome.cells
    assert "links" in matrix("report", "check.json", "--format", "html").stdout
    assert not (matrix.folder / ".matrix").exists()


@pytest.mark.parametrize("place", ["row", "column", "recipe"])
def test_a_library_path_in_env_counts_as_it_does_for_a_run(matrix, index, tmp_path, place):
    runtime = {"libcudart.so.11.0": library("libcudart.so.11.0", "")}
    index.publish(Torch(variant="cu113"), Extension(needs=runtime))
    write_files(tmp_path / "toolkits/cu113", runtime)
    column, row = {"version": "1.12.0", "variants": "cu113"}, {"recipe": recipe(), "releases": "1.0"}
    spec = {"torch": column, "extensions": row}
    assert cause_of(matrix("check", matrix.write(spec), "--json").cell()) == "missing-library"

    entry = {"row": row, "column": column, "recipe": row["recipe"]}[place]
    entry["env"] = {"LD_LIBRARY_PATH": f"{tmp_path}/toolkits/{{variant}}"}
    assert matrix.run(spec).cell()["state"] == "pass"
    assert matrix("check", "matrix.yaml", "--json").cell()["state"] == "links"


@pytest.mark.parametrize(
    ("key", "path"), [("index", "{variant}/{python}"), ("find-links", "{variant}/{python}/ext/")]
)
def test_placeholders_in_a_rows_sources_are_expanded(matrix, index, key, path):
    index.publish(Torch(variant="cpu"))
    index.publish(Extension(version="1.0+cpu"), at=f"own/cpu/{PYTHON}")
    row = {"recipe": recipe(), "releases": "1.0", key: f"{index.pages.url}/own/{path}"}
    spec = {"torch": {"version": "1.12.0", "variants": "cpu"}, "extensions": row}
    assert matrix.run(spec).by("extension") == {"ext==1.0+cpu": "pass"}
    assert matrix("check", "matrix.yaml", "--json").by("extension") == {"ext==1.0+cpu": "links"}


def test_a_library_too_large_to_keep_in_memory(check, tmp_path):
    count = 520_000
    table = "".join(f".quad _ZN2at7f{n:06}Ev\n" for n in range(count))
    huge = library("huge.so", f'asm(R"(.data\n{table}.text)");', "-s", against=Torch())
    outcome = check([write_files(tmp_path, {"huge.so": huge}) / "huge.so"], [Torch()])
    assert outcome.status == 1
    assert cause_of(outcome.cell()) == "torch-version"
    assert "at::f" in text_of(outcome.cell()["cause"])


def test_bad_input_is_named(matrix, check, tmp_path):
    cut = "ext-1.0-py3-none-any.whl"
    write_files(tmp_path, {cut: Extension().wheel().content[:300], "text.so": "no", "empty/readme": ""})
    for name in (cut, "text.so", "empty", "absent.whl"):
        for outcome in check([tmp_path / name], [Torch()]), check([Extension()], [tmp_path / name]):
            assert outcome.status == 2 and name in outcome.stderr
    assert "is no torch" in check([Extension()], [Extension()]).stderr
    alone = matrix("check", tmp_path / cut)
    assert alone.status == 2 and "--torch" in alone.stderr
