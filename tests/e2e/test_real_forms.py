"""One sound and one broken set, as each real tool writes them, get the same verdicts in every form.

But for the last test, the packages are stand-ins on 127.0.0.1. A tool that tries another host meets a
proxy that refuses.
"""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from support.causes import causes
from support.channel import SUBDIR, Channel, CondaPackage, python_package
from support.images import SITE, installed, system, tar, unpack
from support.product import INTERPRETER, PYTHON, UV, make_venv
from support.standin import Extension, Torch
from support.wheels import PLATFORM, pure, write_files

pytestmark = pytest.mark.slow("other-tools")

TAG = f"py3-none-{PLATFORM.replace('linux', 'manylinux2014')}"
TORCH = Torch(tag=TAG)
# Only the binaries tell that ext 1.0 was built for another torch.
EXTENSIONS = {
    "2.0": Extension(version="2.0", requires=("torch",), tag=TAG),
    "1.0": Extension(against=Torch("1.11.0"), requires=("torch",), tag=TAG),
}
VERDICTS = {"2.0": (0, "links"), "1.0": (1, "torch-version")}
QUIET = {
    "PDM_CHECK_UPDATE": "false",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIPENV_DONT_USE_PYENV": "1",
    "POETRY_KEYRING_ENABLED": "false",
    "CONDA_NOTIFY_OUTDATED_CONDA": "false",
    "CONDA_NUMBER_CHANNEL_NOTICES": "0",
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Finds a tool on PATH, or installs it: those of conda's from conda-forge, the others with uv."""
    folder = tmp_path_factory.mktemp("tools")

    def find(name):
        if found := shutil.which(name, path=f"{os.environ['PATH']}:{folder / name / 'bin'}"):
            return found
        if name in ("poetry", "pdm", "pipenv", "pip"):
            # PDM 2.29 allows a hishel with which it does not start.
            make_venv(folder / name, name, *(["hishel<2"] if name == "pdm" else []))
        elif name in ("pixi", "conda-lock", "conda") and shutil.which("micromamba"):
            create = ["micromamba", "create", "-qy", "-p", folder / name, "--override-channels"]
            subprocess.run([*create, "-c", "conda-forge", name], check=True)
        else:
            pytest.skip(f"NOT RUN: it needs {name}")
        return folder / name / "bin" / name

    return find


class Workshop:
    """A folder in which tools write one of the two sets, and `matrix` judges what they wrote."""

    def __init__(self, matrix, index, channel, program, version):
        self.matrix, self.index, self.channel, self.program = matrix, index, channel, program
        self.version, self.folder = version, matrix.folder
        self.pins = ["torch==1.12.0", f"ext=={version}"]
        self.project = f"""[project]
            name = "mine"
            version = "1"
            requires-python = "=={PYTHON}.*"
            dependencies = {json.dumps(self.pins)}
            """

    def write(self, **files):
        write_files(self.folder, {name.replace("_", "."): text for name, text in files.items()})

    def run(self, tool, *words):
        path = UV if tool == "uv" else self.program(tool)
        env = {**self.matrix.env, **QUIET, "http_proxy": self.matrix.env["https_proxy"]}
        return subprocess.check_output([path, *map(str, words)], cwd=self.folder, env=env, text=True)

    def judge(self, path):
        env = {"MATRIX_NO_SEARCH": 1, "MATRIX_CONDA": shutil.which("micromamba") or "none"}
        outcome = self.matrix("check", "-r", path, "--json", env=env)
        status, cause = VERDICTS[self.version]
        expected = {"torch==1.12.0": "links", f"ext=={self.version}": cause}
        assert (outcome.status, causes(outcome)) == (status, expected), path

    def mend(self, lock):
        """Runs the command that the fix of a broken lock names. The lock must then link."""
        if self.version == "1.0":
            fix = self.matrix("check", "-r", lock, "--json").cell("ext==1.0")["cause"]["fix"]
            self.run(*shlex.split(fix.split("`")[1]))
            self.version = "2.0"
            self.judge(lock)

    def judge_output(self, tool, *words):
        self.write(output_txt=self.run(tool, *words))
        self.judge("output.txt")


@pytest.fixture(params=list(EXTENSIONS))
def shop(request, matrix, index, program):
    index.publish(TORCH, *EXTENSIONS.values(), pure("pip"))
    extensions = [CondaPackage.of("ext", one, ("pytorch",)) for one in EXTENSIONS.values()]
    others = [CondaPackage(name, "1.0") for name in ("pip", "ca-certificates")]
    with Channel(python_package(), CondaPackage.of("pytorch", TORCH), *extensions, *others) as channel:
        yield Workshop(matrix, index, channel, program, request.param)


def test_uv_and_pip(shop):
    shop.write(pyproject_toml=shop.project)
    shop.judge("pyproject.toml")
    shop.run("uv", "lock")
    shop.judge("uv.lock")
    shop.run("uv", "export", "-o", "pylock.toml")
    shop.judge("pylock.toml")
    python = make_venv(shop.folder / "venv", *shop.pins, env=shop.matrix.env)
    shop.judge("venv")
    for words in (["list"], ["freeze"], ["list", "--format", "json"]):
        shop.judge_output("uv", "pip", *words, "--python", python)
        shop.judge_output("pip", "--python", python, *words)
    shop.judge_output("pip", "--python", python, "list", "-v")


def test_poetry(shop):
    source = f'[[tool.poetry.source]]\nname = "own"\nurl = "{shop.index.default}"\npriority = "primary"\n'
    shop.write(pyproject_toml=f"{shop.project}\n[tool.poetry]\npackage-mode = false\n{source}")
    shop.run("poetry", "lock")
    shop.judge("poetry.lock")
    shop.judge("pyproject.toml")
    shop.mend("poetry.lock")


def test_pdm(shop):
    shop.write(
        pyproject_toml=f'{shop.project}\n[[tool.pdm.source]]\nname = "pypi"\nurl = "{shop.index.default}"'
    )
    shop.run("pdm", "use", "-f", make_venv(shop.folder / ".venv"))
    for strategy in ("no_static_urls", "static_urls"):
        shop.run("pdm", "lock", "--strategy", strategy)
        shop.judge("pdm.lock")
    shop.mend("pdm.lock")


def test_pipenv(shop):
    source = f'[[source]]\nname = "own"\nurl = "{shop.index.default}"\nverify_ssl = false\n'
    shop.write(Pipfile=f'{source}[packages]\ntorch = "==1.12.0"\next = "=={shop.version}"\n')
    shop.run("pipenv", "--python", INTERPRETER, "lock")
    shop.judge("Pipfile.lock")
    shop.mend("Pipfile.lock")


@pytest.mark.parametrize("table", ["", "[pypi-dependencies]"])
def test_pixi(shop, table):
    shop.write(
        map_json='{"pytorch": "torch"}',
        pixi_toml=f"""[workspace]
            channels = ["{shop.channel.address}"]
            platforms = ["{SUBDIR}"]
            conda-pypi-map = {{ "{shop.channel.address}" = "map.json" }}
            pypi-options = {{ index-url = "{shop.index.default}" }}
            [dependencies]
            pytorch = "==1.12.0"
            {table}
            ext = "=={shop.version}"
            """,
    )
    shop.run("pixi", "lock")
    shop.judge("pixi.lock")


def test_conda_lock(shop):
    shop.write(
        map_yaml="{}",
        environment_yml=f"channels: [{shop.channel.address}]\ndependencies: [pytorch, ext={shop.version}]\n",
    )
    shop.judge("environment.yml")
    lock = ["lock", "-p", SUBDIR, "--conda", shop.program("micromamba"), "-f", "environment.yml"]
    lock += ["--pypi_to_conda_lookup_file", (shop.folder / "map.yaml").as_uri()]
    shop.run("conda-lock", *lock)
    shop.judge("conda-lock.yml")
    shop.run("conda-lock", "render", "--kind", "explicit")
    shop.judge(f"conda-{SUBDIR}.lock")


@pytest.mark.parametrize("tool", ["conda", "micromamba"])
def test_conda_with_a_package_of_pips(shop, tool):
    # The tools print a channel by its name, which the alias turns into this server's address again.
    settings = f"channel_alias: {shop.channel.url}\nchannels: [channel]\n"
    write_files(Path(shop.matrix.env["HOME"]), {".condarc": settings})
    prefix = shop.folder / "env"
    place = ["-qy", "-p", prefix, "--override-channels", "-c", "channel"]
    shop.run(tool, "create", *place, "pytorch", "pip", "ca-certificates")
    pips = installed(EXTENSIONS[shop.version], site=f"lib/python{PYTHON}/site-packages")
    unpack(prefix, pips)
    shop.judge("env")
    if tool == "conda":
        shop.judge_output(tool, "list", "-p", prefix)
        shop.judge_output(tool, "list", "--json", "-p", prefix)
        shop.judge_output(tool, "env", "export", "-p", prefix)
    # An explicit list has no package of pip's, and micromamba would ask a pip that the stand-in lacks.
    shutil.rmtree(prefix)
    shop.run(tool, "create", *place, "pip", f"ext={shop.version}")
    shop.judge_output(tool, "list", "--explicit", "--no-pip", "-p", prefix)
    shop.judge_output(tool, "list", "--no-pip", "-p", prefix)


def test_images_of_umoci_and_skopeo(shop):
    """The lower layer has the other release of ext, and a package that the upper one removes."""
    (other,) = (one for version, one in EXTENSIONS.items() if version != shop.version)
    gone = Extension("gone", against=Torch("1.11.0"))
    shop.write(base_tar=tar({**system(), **installed(TORCH, other, gone)}))
    image = ["--image", "layout:app"]
    shop.run("umoci", "init", "--layout", "layout")
    shop.run("umoci", "new", *image)
    shop.run("umoci", "raw", "add-layer", *image, "base.tar")
    shop.run("umoci", "config", *image, "--config.env", "PATH=/opt/venv/bin")
    shop.run("umoci", "unpack", "--rootless", *image, "bundle")
    root = shop.folder / "bundle/rootfs"
    for path in [*root.glob(f"{SITE}/ext*"), *root.glob(f"{SITE}/gone*")]:
        shutil.rmtree(path)
    unpack(root, installed(EXTENSIONS[shop.version]))
    shop.run("umoci", "repack", *image, "bundle")
    copy = ["skopeo", "--insecure-policy", "copy", "-q", "oci:layout:app"]
    shop.run(*copy, "docker-archive:docker.tar:app:1")
    shop.run(*copy, "oci-archive:oci.tar")
    shop.run(*copy, "oci:zstd:app", "--dest-compress-format", "zstd")
    for path in ("layout", "docker.tar", "oci.tar", "zstd", "bundle", "bundle/rootfs"):
        shop.judge(path)


@pytest.mark.real
@pytest.mark.skipif(not shutil.which("micromamba"), reason="NOT RUN: it needs micromamba")
def test_explain_mends_condas_torch_with_pips_torchvision_from_collect_env(real, program, tmp_path):
    prefix = tmp_path / "env"
    create = ["micromamba", "create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge"]
    subprocess.run([*create, "python=3.11", "pytorch=2.5.1=cpu_generic*", "pip"], check=True)
    path = f"{prefix / 'bin'}:{Path(program('conda')).parent}:{os.environ['PATH']}"
    env = {**os.environ, **QUIET, "PATH": path, "CONDA_PREFIX": str(prefix), "MAMBA_ALWAYS_YES": "true"}

    def shell(command):
        return subprocess.run(command, shell=True, env=env, text=True, capture_output=True, check=False)

    assert shell("pip install --no-deps torchvision==0.20.1 pillow").returncode == 0
    assert shell("python -c 'import torchvision'").returncode != 0
    pasted = shell("python -m torch.utils.collect_env").stdout
    command = real("explain", "--json", stdin=pasted, env={"PATH": path, "MATRIX_NO_SEARCH": ""}).json[
        "command"
    ]
    assert command and shell(command).returncode == 0
    assert shell("python -c 'import torchvision'").returncode == 0
