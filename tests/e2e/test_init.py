"""`matrix init`, and the other things that a first five minutes depend on."""

import re
import subprocess
import sys
from dataclasses import replace

import pytest
import yaml
from support.product import actionlint
from support.standin import Extension, Torch
from support.wheels import pure, write_files


@pytest.fixture
def torches(index):
    index.publish(*(Torch(f"2.{minor}.0", "cpu") for minor in (4, 5, 6)), pure("ninja"))


def written(matrix, files, *args):
    write_files(matrix.folder, files)
    done = matrix("init", *args)
    assert done.status == 0 and "matrix run matrix.yaml" in done.stderr
    return yaml.safe_load((matrix.folder / "matrix.yaml").read_text())


def test_a_setuptools_project_runs_with_no_edit(matrix, torches):
    written(matrix, Extension().tree())
    run = matrix("run", "matrix.yaml", "--json")
    assert run.states == {(f"ext@work~{one}", one): "pass" for one in ("2.5.0+cpu", "2.6.0+cpu")}


def test_a_cmake_project_runs_with_no_edit(matrix, torches):
    tree = {name: text for name, text in Extension().tree().items() if name != "setup.py"}
    written(matrix, tree, "--torch", "2.4.0")
    assert matrix("run", "matrix.yaml", "--json").probes() == {"load": "pass"}


@pytest.mark.parametrize(
    "files, name, module",
    [
        (
            {"setup.py": "setup(\n ext_modules=[CppExtension(name='m_cpp')],\n name = \"My-Ops\")"},
            "My-Ops",
            "m_cpp",
        ),
        (
            {"setup.py": "setup()", "setup.cfg": "[metadata]\r\nname = b-c\r\n", "src/b_c/__init__.py": ""},
            "b-c",
            "b_c",
        ),
        ({"pyproject.toml": "[project]\nname='x'", "tests/__init__.py": "", "y/__init__.py": ""}, "x", "y"),
    ],
)
def test_it_finds_the_package_and_its_module(matrix, files, name, module):
    recipe = written(matrix, files)["extensions"][0]["recipe"]
    assert (recipe["name"], recipe["probes"][0]["import"]) == (name, ["torch", module])


def test_it_takes_requirements_from_pyproject(matrix, index):
    # Where PyTorch's index is blocked, no variant is proposed.
    index.fail("/whl/*", 403)
    text = """[build-system]\nrequires = ["torch", "a>=1,<2; os_name == 'posix'"]\n"""
    spec = written(
        matrix, {"pyproject.toml": text + '[project]\nname = "x"\ndependencies = ["torch >=2.1, <2.6"]'}
    )
    assert spec["torch"] == [{"version": ">=2.1,<2.6", "latest": 2}]
    assert spec["extensions"][0]["recipe"]["build"]["requires"] == ["a>=1,<2; os_name == 'posix'"]


def test_it_refuses_and_loses_nothing(matrix):
    assert "no setup.py" in matrix("init").stderr
    write_files(matrix.folder, {"pyproject.toml": "[project]\nname = \n"})
    assert "pyproject.toml:2" in matrix("init").stderr
    write_files(matrix.folder, {"pyproject.toml": "[project]", "matrix.yaml": "mine"})
    assert (matrix("init").status, (matrix.folder / "matrix.yaml").read_text()) == (2, "mine")
    assert matrix("init", "-o", "ci/other.yaml").status == 0
    assert "path: .." in (matrix.folder / "ci/other.yaml").read_text()


def test_every_command_has_help_with_an_example(matrix):
    assert re.fullmatch(r"matrix \d+\.\d+\.\d+\n", matrix("--version").stdout)
    commands = re.findall(r"^  (\w+)  ", matrix("--help").stdout, re.MULTILINE)
    assert len(commands) == 21
    for command in commands:
        assert re.search(rf"Example:\n.*matrix {command}", matrix(command, "--help").stdout)


def test_a_shipped_matrix_is_found_from_any_folder_unless_a_file_has_its_name(matrix):
    for name in ("quickstart", "matrices/quickstart.yaml"):
        assert matrix("plan", name, "--json").json["run"]["name"] == "quickstart"
    matrix.write("mine: 1", "matrices/quickstart.yaml")
    assert "mine" in matrix("plan", "matrices/quickstart.yaml").stderr


def test_it_finds_tests_and_what_they_need(matrix):
    setup = """setup(name="x", extras_require={"testing": ["pytest", # "no"
        "pytest-cov>=4", "oracle @ git+https://example.org/oracle"]})"""
    spec = written(matrix, {"setup.py": setup, "tests/test_a.py": "import scipy.sparse\n"})
    recipe = spec["extensions"][0]["recipe"]
    assert recipe["probes"][1] == {"name": "tests", "pytest": ["tests"], "without": ["oracle"]}
    assert recipe["requires"] == ["pytest-cov>=4", "scipy", "numpy", "setuptools"]


def test_it_takes_what_cibuildwheel_is_told(matrix):
    text = """[project]\nname = "x"\noptional-dependencies.check = ["mock"]
        [tool.cibuildwheel]
        build = "cp3{10,11}-* cp313-manylinux_x86_64"
        skip = "cp311-*"
        before-build = "pip install torch cython --index-url https://example.org"
        test-requires = "pytest einops"
        test-extras = ["check"]
        test-command = "pytest {project}/checks -k 'not slow'"
        linux.environment = {FORCE_CPU = "1", PATH = "$PATH:/opt"}"""
    spec = written(matrix, {"pyproject.toml": text})
    recipe = spec["extensions"][0]["recipe"]
    assert spec["python"] == [3.1, 3.13] and "[3.10, 3.13]" in (matrix.folder / "matrix.yaml").read_text()
    assert recipe["build"] == {"kind": "wheel", "requires": ["setuptools", "cython"], "env": {"FORCE_CPU": 1}}
    assert recipe["probes"][1]["pytest"] == ["checks", "-k", "not slow"]
    assert recipe["requires"] == ["einops", "mock", "numpy", "setuptools"]


@pytest.mark.parametrize(
    "command", ['pytest {project}/a\npython "{project}/b.py"', "SLOW=1 pytest {project}"]
)
def test_a_test_command_is_kept_whole(matrix, torches, command):
    settings = f"[project]\nname = 'ext'\n[tool.cibuildwheel]\ntest-command = '''\n{command}\n'''\n"
    recipe = written(matrix, {"pyproject.toml": settings, "setup.py": ""})["extensions"][0]["recipe"]
    assert recipe["probes"][-1]["command"] == command.replace("{project}", "{source}")


def test_the_name_of_a_file_is_no_expression_in_the_workflow(matrix, torches):
    write_files(matrix.folder, {"setup.py": ""})
    assert matrix("init", "--workflow", "-o", "${{ github.token }}.yaml").status == 0
    workflow = yaml.safe_load((matrix.folder / ".github/workflows/matrix.yml").read_text())
    assert workflow["env"]["MATRIX_FILE"] == "${{ '${{' }} github.token }}.yaml"


def test_it_proposes_cpu_variants_and_writes_a_workflow(matrix, index):
    index.publish(Torch("2.6.0", "cpu"))
    assert written(matrix, {"setup.py": ""})["torch"][0]["variants"] == ["cpu"]
    assert matrix("init", "--workflow", "-o", "ci/torch.yaml").status == 0
    workflow = matrix.folder / ".github/workflows/matrix.yml"
    assert yaml.safe_load(workflow.read_text())["env"]["MATRIX_FILE"] == "ci/torch.yaml"
    assert matrix("init", "--workflow", "-o", "other.yaml").status == 2
    subprocess.run([actionlint(), workflow], check=True)
    workflow.unlink()
    (matrix.folder / "matrix.yaml").write_text("# mine")
    assert "MATRIX_WHEEL" in matrix("init", "--workflow").stderr
    assert (matrix.folder / "matrix.yaml").read_text() == "# mine"
    assert yaml.safe_load(workflow.read_text())["env"]["MATRIX_FILE"] == "matrix.yaml"


@pytest.mark.parametrize("named_by", ["--torch", "the project"])
def test_a_torch_without_a_wheel_for_python3_gets_another_python(matrix, index, named_by):
    older = f"3.{sys.version_info.minor - 1}"
    wheel = Torch("1.12.1").wheel()
    index.publish(replace(wheel, tag=f"cp{older.replace('.', '')}-none-any"), Torch("2.4.0"))
    if named_by == "--torch":
        torches = written(matrix, Extension().tree(), "--torch", "1.12.1", "2.4.0")["torch"]
        assert "python" not in torches[1]
    else:
        project = "[project]\nname = 'ext'\ndependencies = ['torch<2']"
        torches = written(matrix, {"pyproject.toml": project, "ext/__init__.py": ""})["torch"]
    assert torches[0]["python"] == float(older)


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": "[project]\nname = 'x'\nrequires-python = '{}'"},
        {"setup.py": "setup(name='x', python_requires = '{}')"},
        {"setup.py": "", "setup.cfg": "[options]\npython_requires = {}\n"},
    ],
)
def test_it_takes_a_python_that_the_project_allows(matrix, files):
    newer = f"3.{sys.version_info.minor + 1}"
    write_files(matrix.folder, {name: text.format(f"=={newer}.*") for name, text in files.items()})
    assert f"python: [{newer}]" in matrix("init", "-o", "-").stdout
    refusal = matrix("init", "--python", "3.8")
    assert refusal.status == 2 and f"requires Python =={newer}.*" in refusal.stderr


def test_it_prefers_the_suite_proposes_a_repair_and_says_what_it_left_out(matrix, index):
    index.publish(pure("auditwheel", "6.5"), pure("patchelf"))
    text = """[project]\nname = "x"\n[build-system]\nrequires = ["scikit-build-core"]
        [dependency-groups]
        cli = ["typer", "rich"]
        dev = ["black", "pytest-benchmark", "scipy>=1"]
        [tool.cibuildwheel]
        build = "cp310-* cp312-*"
        before-all = "dnf install -y sox"
        test-command = "python -c 'import x'"
        repair-wheel-command = "auditwheel repair -w {dest_dir} {wheel} --exclude libsox.so" """
    write_files(matrix.folder, {"pyproject.toml": text, "tests/test_a.py": "import scipy\nimport typer\n"})
    done = matrix("init", "--python", "3.12", "-o", "-")
    spec = yaml.safe_load(done.stdout)
    recipe = spec["extensions"][0]["recipe"]
    assert spec["python"] == [3.12]
    assert [probe["name"] for probe in recipe["probes"]] == ["import", "smoke", "tests"]
    assert recipe["requires"] == ["pytest-benchmark", "scipy>=1", "typer", "rich", "numpy", "setuptools"]
    assert recipe["build"]["requires"] == ["scikit-build-core", "auditwheel", "patchelf"]
    assert recipe["build"]["repair"].endswith('--exclude "libsox.so"')
    assert done.stderr.splitlines() == [
        "left out cibuildwheel's before-all: dnf install -y sox",
        "left out cibuildwheel's Python 3.10",
    ]


def test_a_package_that_takes_numpy_for_granted_gets_it(matrix):
    spec = written(matrix, {"setup.py": "setup(name='x')", "x/__init__.py": "import numpy as np\n"})
    assert spec["extensions"][0]["recipe"]["requires"] == ["numpy"]


def test_a_workflow_for_a_matrix_that_is_there_needs_no_project(matrix):
    matrix.write({"torch": {"version": "1.12.0"}, "extensions": {"recipe": "canary"}})
    assert matrix("init", "--workflow").status == 0
    assert (matrix.folder / ".github/workflows/matrix.yml").exists()
