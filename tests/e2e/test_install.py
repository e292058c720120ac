"""Installing as users do: from the wheel on a bare system, and by pip or CMake from the source."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import ROOT
from support.faults import Mounts
from support.git import Repository
from support.product import UV

NOBODY = 65534
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="NOT RUN: only root can become another user")
needs_conda = pytest.mark.skipif(not shutil.which("micromamba"), reason="NOT RUN: it needs micromamba")


def sh(*words, **options):
    return subprocess.run(
        list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


@pytest.fixture
def open_folder():
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


def give_python(prefix):
    """Python 3.10 where any user can run it, and a home for that user with the way to the network."""
    sh(
        "micromamba",
        "create",
        "-qy",
        "--copy",
        "-p",
        prefix / "python",
        "--override-channels",
        "-c",
        "conda-forge",
        "python=3.10",
    )
    home = prefix / "home"
    home.mkdir()
    os.chown(home, NOBODY, NOBODY)
    env = {k: v for k, v in os.environ.items() if re.search("_proxy$|^(PIP|UV)_.*INDEX", k, re.IGNORECASE)}
    bundle = shutil.copy(
        os.environ.get("SSL_CERT_FILE", "/etc/ssl/certs/ca-certificates.crt"), home / "ca.crt"
    )
    return {
        **env,
        "HOME": str(home),
        "PATH": f"{prefix}/python/bin:/usr/sbin:/usr/bin",
        "SSL_CERT_FILE": str(bundle),
        "PIP_CERT": str(bundle),
    }


def assert_quickstart(output):
    assert "1 of 3 cells passes and 2 fail as expected" in output


@pytest.mark.slow
@pytest.mark.real
@needs_root
@needs_conda
@pytest.mark.parametrize(("release", "refuses_stack"), [("bookworm", False), ("trixie", True)])
def test_the_wheel_runs_the_quickstart_on_a_bare_debian(open_folder, release, refuses_stack):
    sh(ROOT / "dev", "wheel", open_folder)
    (wheel,) = open_folder.glob("torch_matrix-*-py3-none-*manylinux*.whl")
    glibc = re.search(r"manylinux_(\d+)_(\d+)", wheel.name).expand(r"glibc \1.\2")
    assert glibc in (ROOT / "docs/install.md").read_text()

    system = open_folder / "debian"
    mirror = sh("apt-get", "indextargets", "--format", "$(REPO_URI)", "Codename: bookworm").split()[0]
    sh("debootstrap", "--variant=minbase", release, system, mirror)
    assert not [
        *system.glob("usr/lib/*/libgit2*"),
        *system.glob("usr/lib/*/libcurl*"),
        *system.glob("usr/bin/g++"),
    ]
    shutil.copy("/etc/hosts", system / "etc")
    prefix = open_folder / "opt"
    env = give_python(prefix)
    wheel = shutil.copy(wheel, prefix)
    mounts = Mounts()
    try:
        for folder in (prefix, Path("/proc"), Path("/dev")):
            (system / folder.relative_to("/")).mkdir(parents=True, exist_ok=True)
            mounts.mount("--rbind", folder, system / folder.relative_to("/"))
        script = (
            f"cd; python3 -m venv tool && tool/bin/pip install -q {wheel} && tool/bin/matrix run quickstart"
        )
        output = sh(
            *mounts.enter, "chroot", f"--userspec={NOBODY}:{NOBODY}", system, "sh", "-c", script, env=env
        )
        assert_quickstart(output)
        assert ("glibc.rtld.execstack" in output) == refuses_stack
    finally:
        mounts.close()


@pytest.mark.slow
@pytest.mark.real
@needs_root
@needs_conda
def test_pip_installs_from_a_git_url_and_the_checkout_may_go(open_folder):
    env = give_python(open_folder)
    names = sh("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0")
    checkout = Repository(open_folder / "home/checkout")
    checkout.commit({name: (ROOT / name).read_bytes() for name in names if (ROOT / name).is_file()})
    sh("chown", "-R", f"{NOBODY}:{NOBODY}", checkout.path)
    script = f"""cd; python3 -m venv tool && tool/bin/pip install -q git+file://{checkout.path} &&
        rm -rf checkout && tool/bin/matrix run matrices/quickstart.yaml"""
    assert_quickstart(sh("sh", "-c", script, env=env, user=NOBODY, group=NOBODY, extra_groups=[], cwd="/"))


def test_cmake_installs_a_binary_that_stands_alone(matrix, tmp_path):
    sh("cmake", "--install", ROOT / "build", "--prefix", tmp_path / "prefix")
    assert (tmp_path / "prefix/share/matrix/schemas/matrix.json").exists()
    matrix.binary = tmp_path / "prefix/bin/matrix"
    assert len(matrix("plan", "quickstart", "--json", env={"MATRIX_UV": UV}).cells) == 3
