"""Real torch builds, published wheels and real source builds."""

import hashlib
import io
import os
import re
import shutil
import subprocess
import tarfile
import urllib.parse
import urllib.request

import pytest
from support import ROOT, truth
from support.product import UV
from support.wheels import pure, write_files

pytestmark = pytest.mark.real
slow = pytest.mark.slow
needs_conda = pytest.mark.skipif(
    not any(map(shutil.which, ["micromamba", "mamba", "conda"])),
    reason="NOT RUN: it needs micromamba or conda",
)
# The default index has CUDA builds, for which a build would need their own old nvcc.
TOOLCHAINS = {
    "cpu": {"cuda": False},
    "short": {"cuda": False, "cxxflags": "-DCANARY_OWN_SYMBOL_MISSING"},
}


def column(version, **keys):
    return {"version": version, "requires": ["numpy<2"], "toolchain": "cpu", **keys}


def grid(columns, *rows):
    return {"python": truth.PYTHON, "torch": columns, "extensions": rows, "toolchains": TOOLCHAINS}


def verdicts(run):
    return {pair: state for pair, state in run.states.items() if state != "excluded"}


def test_quickstart(real):
    run = real.run(ROOT / "matrices/quickstart.yaml")
    assert run.by("extension") == {
        "functorch==0.1.1": "fail",
        "functorch==0.2.1": "pass",
        "functorch==0.2.0-unguarded": "fail",
    }
    assert "undefined symbol" in run.probe("import", "functorch==0.1.1")["detail"]
    assert run.probes("functorch==0.2.0-unguarded") == {
        "import": "pass",
        "vmap": "pass",
        "vmap-out-dims": "fail",
        "slogdet": "pass",
    }
    assert "RuntimeError" in run.probe("vmap-out-dims", "functorch==0.2.0-unguarded")["actual"]
    assert run.status == 0


@pytest.mark.skipif(
    any(re.match("UV_.*INDEX|UV_FIND_LINKS|UV_CONFIG_FILE|UV_EXCLUDE_NEWER", name) for name in os.environ),
    reason="NOT RUN: only the public index's answers are remembered, and uv is set to another",
)
def test_fresh_probes_again_and_only_refresh_asks_the_index_again(real):
    assert real("run", "quickstart", "--refresh").status == 0
    offline = {"MATRIX_UV": shutil.which("false")}
    again = real("run", "quickstart", "--fresh", "--json", env=offline)
    assert again.status == 0 and not any(cell["cached"] for cell in again.cells)
    assert real("run", "quickstart", "--refresh", env=offline).status == 3


@slow("torch-1.12")
def test_autograd_does_not_hold_up_the_end_of_a_probe(real):
    code = "import torch\ntorch.ones(1, requires_grad=True).sum().backward()"
    probes = [{"import": "functorch"}, *({"name": str(n), "code": code, "timeout": 6} for n in range(30))]
    rows = [{"recipe": {"name": "functorch", "probes": probes}, "releases": "0.1.1", "id": n} for n in "abcd"]
    assert real.run(grid([column("1.11.0")], *rows), "--fresh", "-j", "4").status == 0


@slow("torch-1.12")
def test_the_canary_builds_and_passes(real):
    run = real.run(grid([column("1.12.0")], {"recipe": "canary"}))
    assert run.states == {("canary@bundled~1.12.0", "1.12.0"): "pass"}
    assert list(run.probes().values()) == ["pass"] * 5 + ["not-run"]


@slow("newest-torch")
def test_the_canary_builds_against_the_newest_torch(real):
    run = real.run(grid([{"version": ">=2.6", "latest": 1, "toolchain": "cpu"}], {"recipe": "canary"}))
    assert run.cell()["state"] == "pass"


@slow("torch-1.12")
def test_the_canarys_switches(real):
    spec = grid(
        [column("1.12.0")],
        {"recipe": "canary", "id": "early", "env": {"CANARY_SKIP_TORCH_IMPORT": "1"}},
        {"recipe": "canary", "id": "quiet", "env": {"CANARY_SWALLOW_LOAD_ERROR": "1"}, "toolchain": "short"},
    )
    run = real.run(spec)
    assert run.by("extension") == {"early": "fail", "quiet": "fail"}
    assert "libc10.so" in run.probe("import", "early")["detail"]
    assert "factor" in str(run.cell("quiet"))


@slow("torch-1.13")
@needs_conda
def test_the_canary_from_git_built_six_ways_on_three_torches(real, git_server):
    repository = git_server.create("canary")
    commit = repository.commit(
        {path.name: path.read_bytes() for path in (ROOT / "recipes/canary").glob("*.*")}
    )
    text = (ROOT / "matrices/canary.yaml").read_text()
    run = real.run(text.replace("recipe: canary", f"recipe: canary, git: '{repository.url}', commits: main"))
    states = {(row.partition("~")[2], torch): state for (row, torch), state in run.states.items()}
    assert states == truth.states(truth.CANARY)
    assert {row["commit"] for row in run.rows.values()} == {commit}
    assert "crashed with" in run.probe("import", "canary@main~1.12.0", "1.13.1")["detail"]
    assert run.cell("canary@main~1.12.0", "1.13.1")["cause"]["id"] == "torch-layout"
    assert run.probes("canary@main~1.11.0", "1.12.0")["import"] == "pass"
    assert run.status == 0


def source_package(requirement, sha256):
    """Fetches a source package from the user's default index, and runs none of its code."""
    name, version = requirement.split("==")
    # Only pip can say which index the user has set, or which one is the default.
    usage = subprocess.check_output([UV.resolve().with_name("pip"), "download", "--help"], text=True)
    index = os.environ.get("UV_DEFAULT_INDEX") or re.search(r"\(default\s+(http\S+?)\)", usage)[1]
    page = f"{index.rstrip('/')}/{name}/"
    with urllib.request.urlopen(page) as response:
        link = re.search(rf'href="([^"#]*-{re.escape(version)}\.tar\.gz)', response.read().decode())[1]
    with urllib.request.urlopen(urllib.parse.urljoin(page, link)) as response:
        content = response.read()
    return files_of(content, sha256)


def debian_source(name, sha256, folder):
    """Fetches the upstream archive of a Debian 12 source package, with lists and sources of its own."""
    targets = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Codename: bookworm"]
    mirrors = shutil.which("apt-get") and subprocess.check_output(targets, text=True).split()
    if not mirrors:
        pytest.skip("NOT RUN: it needs apt, with the package lists of Debian 12")
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    write_files(folder, {"sources.list": f"deb-src [signed-by={keyring}] {mirrors[0]} bookworm main\n"})
    for part in ("lists/partial", "cache", "no-parts"):
        (folder / part).mkdir(parents=True)
    places = {
        "Etc::SourceList": "sources.list",
        "Etc::SourceParts": "no-parts",
        "State::Lists": "lists",
        "Cache": "cache",
    }
    settings = "".join(f'Dir::{key} "{folder / part}";\n' for key, part in places.items())
    # The system's hooks would refresh the system's caches.
    settings += "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n"
    apt = ["apt-get", "-qq", "-c", write_files(folder, {"apt.conf": settings}) / "apt.conf"]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "source", "--download-only", "--tar-only", name], cwd=folder, check=True)
    (archive,) = folder.glob("*.orig.tar.*")
    return files_of(archive.read_bytes(), sha256)


def files_of(content, sha256):
    """The files of a tar archive, without its top folder."""
    assert hashlib.sha256(content).hexdigest() == sha256
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        return {m.name.partition("/")[2]: archive.extractfile(m).read() for m in archive if m.isfile()}


def unoptimised(compiler):
    """torch-scatter's setup.py ends each command with -O3, which takes several times as long."""
    compiler.write_text(f'#!/bin/sh\nexec {shutil.which("g++")} "$@" -O0 -g0\n')
    compiler.chmod(0o755)
    return compiler


@slow("torch-1.13")
def test_torch_scatter_builds_from_a_commit_against_two_torches(real, repository):
    sha256 = "3a7124c2a033552febbdc72407f7d4d8cb6dce465720e84ab831512e81c1d208"
    commit = repository.commit(source_package("torch-scatter==2.1.0", sha256))
    versions = ["1.12.0", "1.13.1"]
    row = {"recipe": "torch_scatter", "git": repository.url, "commits": commit[:7], "build-with": versions}
    compiler = unoptimised(real.folder / "unoptimised")
    spec = grid([column(version) for version in versions], {**row, "toolchain": "quick"})
    run = real.run({**spec, "toolchains": {**TOOLCHAINS, "quick": {"cxx": compiler, "cuda": False}}})
    assert run.states == {
        (f"torch_scatter@{commit[:7]}~{builder}~quick", runner): "pass" if builder == runner else "fail"
        for builder in versions
        for runner in versions
    }


@slow("torch-1.13")
def test_torchvision_builds_from_a_commit_with_the_shipped_recipe(real, repository, tmp_path):
    sha256 = "ced67e1cf1f97e168cdf271851a4d0b6d382ab7936e7bcbb39aaa87239c324b6"
    commit = repository.commit(debian_source("pytorch-vision", sha256, tmp_path / "apt"), tag="v0.14.1")
    row = {"recipe": "torchvision", "git": repository.url, "commits": "v0.14.1", "build-with": "1.13.1"}
    run = real.run(grid([column("1.12.1"), column("1.13.1")], row))
    assert run.by("torch") == {"1.12.1": "fail", "1.13.1": "pass"}
    assert run.cell(column="1.12.1")["cause"]["id"] == "torch-version"
    assert list(run.probes(column="1.13.1").values()) == ["pass"] * 4
    assert {row["commit"] for row in run.rows.values()} == {commit}


@pytest.mark.truth
@pytest.mark.parametrize(
    "table", [pytest.param(name, marks=slow(group)) for name, group in truth.PUBLISHED.items()]
)
def test_published_wheels_do_what_they_do_in_a_plain_environment(real, table):
    truths = getattr(truth, table)
    assert verdicts(real.run(truth.published(truths))) == truth.states(truths)


@slow("torch-1.12")
@pytest.mark.truth
@needs_conda
def test_the_functorch_matrix(real, nowhere):
    run = real.run(truth.functorch_matrix(nowhere))
    reached = {pair: state for pair, state in verdicts(run).items() if state != "unavailable"}
    assert reached == truth.states(truth.TORCH_1)
    assert (len(run.rows), len(run.columns), run.status) == (11, 8, 3)

    row = "functorch==0.2.0-unguarded"
    assert "RuntimeError" in run.probe("vmap-out-dims", row, "1.12.0+cu102")["actual"]
    symbol = "_ZNSt19basic_ostringstreamIcSt11char_traitsIcESaIcEEC1Ev"
    assert symbol in run.probe("import", row, "1.12.0+cu102-old-host")["detail"]
    assert "1.12.0+cu102-old-host" in (real.folder / ".matrix/grid.html").read_text()


@slow("conda-torch")
@needs_conda
def test_a_conda_package_runs_on_conda_and_wheel_columns(real):
    columns = [{"conda": "pytorch=1.12.0=cpu*", "requires": ["numpy<2"]}, column("1.12.0")]
    run = real.run(grid(columns, {"recipe": "torchvision", "conda": "torchvision=0.13.0=cpu*"}))
    assert run.states == {
        ("torchvision==0.13.0+conda", "1.12.0+conda"): "pass",
        ("torchvision==0.13.0+conda", "1.12.0"): "fail",
    }


@slow("newest-torch")
def test_init_then_run_on_torch_scatters_source_gives_a_grid(real, tmp_path):
    sha256 = "69b3aa435f2424ac6a1bfb6ff702da6eb73b33ca0db38fb26989c74159258e47"
    write_files(real.folder, source_package("torch-scatter==2.1.2", sha256))
    real.env["PATH"] = f"{unoptimised(tmp_path / 'g++').parent}:{real.env['PATH']}"
    assert real("init").status == 0
    run = real("run", "matrix.yaml", "--json")
    assert (len(run.columns), list(run.states.values())) == (2, ["pass", "pass"])


@slow("torch-1.12")
def test_scripts_and_test_runs_on_real_torch(real, tmp_path):
    script = """
import sys, torch, torchtext
class Twice(torch.nn.Module):
    def forward(self, x):
        return 2 * x
def main():
    torch.save(Twice(), "twice.pt")
    assert torch.jit.script(torch.load("twice.pt"))(torch.ones(1)).item() == 2
    loader = torch.utils.data.DataLoader(range(2), num_workers=1, multiprocessing_context="spawn")
    assert list(loader) == [0, 1]
if __name__ == "__main__":
    sys.exit(main())
"""
    tests = """
import unittest
from torchtext.vocab import build_vocab_from_iterator
class Vocab(unittest.TestCase):
    def test_size(self):
        self.assertEqual(len(build_vocab_from_iterator([["a", "b"]])), 2)
    def test_wrong(self):
        self.assertEqual(build_vocab_from_iterator([["a"]])["a"], 1)
"""
    tree = write_files(tmp_path / "tree", {"test_vocab.py": tests, "torchtext/__init__.py": ""})
    probes = [
        {"name": "script", "code": script},
        {"name": "tests", "command": f"cd {tree}\npython -m unittest\necho done"},
    ]
    row = {"recipe": {"name": "torchtext", "package": "torchtext", "probes": probes}, "releases": "0.13.1"}
    run = real.run(grid([column("1.12.1")], row))
    assert run.probes() == {"import": "pass", "script": "pass", "tests": "fail"}
    assert run.cell()["cause"]["id"] == "test-failed"
    assert run.probe("tests")["failed_tests"] == ["test_vocab.Vocab.test_wrong"]
    assert run.cell()["cause"]["summary"].endswith("It says: AssertionError: 0 != 1")


@slow("conda-torch")
@needs_conda
@pytest.mark.parametrize("mounts", ["", "1"], ids=["mounts", "no-mounts"])
def test_a_write_to_the_standard_library_of_a_conda_column_stays_in_its_cell(real, mounts):
    def run(code):
        recipe = {"name": "tiny", "probes": [{"import": "tiny"}, {"code": f"import torch\n{code}"}]}
        row = {"recipe": recipe, "wheels": pure("tiny").save(real.folder)}
        column = {"conda": "pytorch=1.12.0=cpu*", "requires": ["numpy<2"]}
        spec = {"python": "3.10", "torch": column, "extensions": row}
        return real.run(spec, "--fresh", env={"MATRIX_NO_MOUNT": mounts}).cell()["state"]

    assert run("import colorsys, ssl\nopen(colorsys.__file__, 'a').write('spoilt = True\\n')") == "pass"
    assert run("import colorsys\nassert not hasattr(colorsys, 'spoilt')") == "pass"
