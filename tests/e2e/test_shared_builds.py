"""The builds of one matrix compile each distinct file once, and make a pure wheel once."""

import shutil
import subprocess

import pytest
from support.ccache import compiled
from support.shapes import built, grid, passes, told
from support.standin import Extension, Torch, holds, recipe
from support.wheels import write_files

PART = '#include <shared.h>\nextern "C" const char* part() { return __FILE__ " " SHARED; }\n'
HEADER = {"torch/include/shared.h": '#define SHARED shared_file\n#define shared_file "one"\nint shared;\n'}
# As torch's own build does, this compiles in a folder that is named after the Python, with absolute paths.
COMPILE = """include=$(python -c 'import torch; print(torch.utils.include_path)')
temp={source}/build/temp.linux-cpython-$(echo {python} | tr -d .)
mkdir -p $temp; cd $temp
"$CXX" -g $WARNINGS -MMD -MF $temp/part.d -fPIC -I"$include" -c {source}/part.cpp -o $temp/part.o
for file in $(sed 's/.*://; s/\\\\$//' part.d); do test -f $file; done
cd {source}; cp -r ext {out}; cp $temp/part.o {out}/ext/
"""


def two_variants(index, other=HEADER):
    index.publish(Torch(variant="cpu", files=HEADER), Torch(variant="rocm5", files=other))
    return {"version": "1.12.0", "variants": ["cpu", "rocm5"]}


def own_cells(script=COMPILE, **keys):
    return built(script, holds("True"), **{"build-with": "self"}, **keys)


def tree_with_part(matrix, part=PART):
    return write_files(matrix.folder / "tree", {**Extension().wheel().files, "part.cpp": part})


def test_builds_that_run_at_once_compile_a_file_once_into_the_bytes_of_a_cold_build(matrix, index, tmp_path):
    torch = two_variants(index)
    # The templates take long enough for the two builds to meet.
    tree_with_part(matrix, PART + "#include <regex>\nstd::regex slow(SHARED);\n")
    run = matrix.run(grid(own_cells(), torch=torch), "-j", "2")
    assert passes(run) and len(run.tasks("built")) == 2, told(run)
    assert compiled(matrix) == (1, 1)
    cold = {"MATRIX_CACHE": tmp_path / "another cache", "CCACHE_DIR": tmp_path / "another-ccache"}
    quoted = COMPILE.replace("$temp", '"$temp"').replace("for file", "# for file")
    alone = matrix.run(grid(own_cells(quoted), torch=torch), "--only", "*+rocm5/*", env=cold)
    assert {cell["binary"] for cell in run.cells} == {alone.cell()["binary"]}, told(alone)


def test_a_torch_with_another_header_gets_its_own_object(matrix, index):
    torch = two_variants(index, {name: text.replace("one", "two") for name, text in HEADER.items()})
    tree_with_part(matrix)
    run = matrix.run(grid(own_cells(), torch=torch))
    assert passes(run) and compiled(matrix) == (2, 0), told(run)
    assert len({cell["binary"] for cell in run.cells}) == 2


@pytest.fixture
def two_pythons(matrix):
    pythons = {
        version: subprocess.run(
            [shutil.which("uv") or matrix.binary.parent / "uv", "python", "find", version],
            capture_output=True,
            text=True,
        ).stdout.strip()
        for version in ("3.10", "3.12")
    }
    if not all(pythons.values()):
        pytest.skip("NOT TESTED: it needs Python 3.10 and 3.12")
    for path in pythons.values():
        matrix.env["PATH"] = path.rpartition("/")[0] + ":" + matrix.env["PATH"]
    return list(pythons)


@pytest.mark.slow("stand-in")
def test_two_pythons_share_a_file_without_python_h(matrix, index, two_pythons):
    index.publish(Torch(files=HEADER))
    tree_with_part(matrix)
    warnings = "[ {python} = 3.10 ] && WARNINGS=-Wno-unused-result || WARNINGS=\n"
    run = matrix.run(grid(own_cells(warnings + COMPILE), python=two_pythons))
    assert passes(run) and compiled(matrix) == (1, 1), told(run)


def test_a_warning_that_is_an_error_is_not_passed_over(matrix, stocked, index):
    index.publish(Torch(files=HEADER))
    tree_with_part(matrix, PART + "bool less(int a, unsigned b) { return a < b; }\n")
    states = []
    for flags in ("-Werror", "-Werror -Wsign-compare"):
        run = matrix.run(grid(own_cells(f"WARNINGS='{flags}'\n{COMPILE}")))
        states.append(run.cell()["state"])
    assert states == ["pass", "build-failed"]
    assert "part.cpp:3" in run.cell()["detail"] and "/proc/" not in told(run)


def test_code_that_cuts_its_folder_off_a_files_name_keeps_its_paths(matrix, stocked):
    part = 'extern "C" const char* part() { return &__FILE__[FOLDER_LENGTH]; }\n'
    write_files(matrix.folder / "tree", {**Extension().tree(), "part.cpp": part})
    script = """"$CXX" -fPIC -DFOLDER_LENGTH=$((${#PWD} + 1)) -c "$PWD/part.cpp" -o part.o
        LDFLAGS=part.o sh build.sh ext {out}"""
    code = "import ctypes, ext\npart = ctypes.CDLL(ext._C.__file__).part\npart.restype = ctypes.c_char_p\n"
    run = matrix.run(grid(built(script, {"name": "name", "code": code + "assert part() == b'part.cpp'"})))
    assert passes(run), told(run)


def pure_row(matrix, before=""):
    setup = f"{before}\nfrom setuptools import setup\nsetup(name='ext', version='1.0', packages=['ext'])\n"
    write_files(matrix.folder / "tree", {"setup.py": setup, "ext/__init__.py": "import torch\n"})
    return {"recipe": recipe(holds("True"), build={"kind": "wheel"}), "path": "tree"}


def test_a_pure_wheel_is_built_once_for_all_torches(matrix, index, tmp_path):
    index.publish(Torch(), Torch("1.13.0"))
    spec = grid(pure_row(matrix), torch={"version": ["1.12.0", "1.13.0"]})
    run = matrix.run(spec, "-j", "2")
    assert passes(run) and len(run.tasks("built")) == 1, told(run)
    assert not matrix.run(spec).tasks("built")
    again = matrix.run(spec, "--rebuild")
    assert len(again.tasks("built")) == 1
    assert len({cell["binary"] for cell in run.cells + again.cells}) == 1


@pytest.mark.parametrize(
    "version",
    ["__import__('torch').__version__", "__import__('importlib.metadata').metadata.version('torch')"],
    ids=["import", "metadata"],
)
def test_a_pure_wheel_whose_build_asks_for_torch_is_built_for_each(matrix, index, version):
    index.publish(Torch(), Torch("1.13.0"))
    row = pure_row(matrix, f"open('ext/__init__.py', 'w').write('built_for = %r' % {version})")
    row["recipe"] = recipe(holds("ext.built_for == torch.__version__"), build={"kind": "wheel"})
    run = matrix.run(grid(row, torch={"version": ["1.12.0", "1.13.0"]}))
    assert passes(run) and len(run.tasks("built")) == 2, told(run)


@pytest.mark.slow("stand-in")
@pytest.mark.parametrize(
    ("before", "builds"), [("", 1), ("import sys; sys.path.insert(0, '.'); import tools.generate", 2)]
)
def test_pythons_share_a_pure_wheel_unless_its_build_imports_code_that_asks_for_python(
    matrix, index, two_pythons, before, builds
):
    index.publish(Torch())
    asks = "import sys\nminor = sys.version_info.minor\n"
    write_files(matrix.folder / "tree", {"tools/generate.py": asks, "ext/at_run_time.py": asks})
    run = matrix.run(grid(pure_row(matrix, before), python=two_pythons))
    assert passes(run) and len(run.tasks("built")) == builds, told(run)
