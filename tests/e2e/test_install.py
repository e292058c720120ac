"""Installing as users do: from the wheel on a bare system, and by pip or CMake from the source."""

import os
import re
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest
import yaml
from support import ROOT
from support.faults import Mounts
from support.git import Repository
from support.product import UV

NOBODY = 65534
DEBIAN_CERTIFICATES = "etc/ssl/certs/ca-certificates.crt"
CERTIFICATES = os.environ.get("SSL_CERT_FILE", f"/{DEBIAN_CERTIFICATES}")
# These tests build from the source, and do not run build/matrix.
slow = pytest.mark.slow(
    "packaging",
    reads=[
        "packaging",
        "cmake",
        "CMakeLists.txt",
        "pyproject.toml",
        "dev",
        "docs/install.md",
        "README.md",
        "action.yml",
    ],
)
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


def conda(prefix, *packages):
    sh(
        "micromamba",
        "create",
        "-qy",
        "--copy",
        "-p",
        prefix,
        "--override-channels",
        "-cconda-forge",
        *packages,
    )
    return prefix


def give_python(prefix, *more):
    """Python 3.10 where any user can run it, and a home for that user with the way to the network."""
    conda(prefix / "python", "python=3.10", *more)
    home = prefix / "home"
    home.mkdir()
    os.chown(home, NOBODY, NOBODY)
    env = {k: v for k, v in os.environ.items() if re.search("_proxy$|^(PIP|UV)_.*INDEX", k, re.IGNORECASE)}
    return {
        **env,
        "HOME": str(home),
        "PATH": f"{prefix}/python/bin:/usr/sbin:/usr/bin",
        "PIP_CERT": str(shutil.copy(CERTIFICATES, home / "ca.crt")),
    }


def checkout_files():
    names = sh("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0")
    return [name for name in names if (ROOT / name).is_file()]


def assert_quickstart(output):
    assert "1 of 3 cells passes and 2 fail as expected" in output


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    # Each worker comes here, and they share the build folder.
    sh("flock", ROOT / "dev", ROOT / "dev", "wheel", folder)
    (made,) = folder.glob("*.whl")
    return made


@slow
@needs_conda
def test_the_wheel_keeps_its_tag_and_carries_its_licences(wheel):
    assert wheel.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")
    assert "glibc 2.28" in (ROOT / "docs/install.md").read_text()
    shown = " ".join(sh(ROOT / ".tools/venv/bin/auditwheel", "show", wheel).split())
    assert int(re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)', shown)[1]) <= 28
    names = "\n".join(zipfile.ZipFile(wheel).namelist())
    bundled = {"libgit2": "libgit2", "libdw": "elfutils", "libssl": "openssl", "libutf8proc": "libutf8proc"}
    for library, package in (bundled | {"libarchive": "libarchive"}).items():
        assert f".libs/{library}-" in names and f".dist-info/licenses/{package}/" in names
    assert ".dist-info/licenses/cli11/" in names and "share/man/man1/matrix.1" in names
    with zipfile.ZipFile(wheel) as files:
        program = max(files.infolist(), key=lambda file: file.file_size)
        assert program.filename.endswith("/matrix")
        sections = sh("readelf", "-SW", files.extract(program, wheel.parent / "open"))
    assert ".dynsym" in sections and ".symtab" not in sections and ".debug_" not in sections


def red_hat_8(system, tools):
    """Its glibc, from conda-forge's sysroot, and a C++ runtime that is no newer than its own."""
    old = conda(system.with_name("old"), "sysroot_linux-64=2.28", "libstdcxx-ng<9", "libgcc-ng<9")
    shutil.copytree(old / "x86_64-conda-linux-gnu/sysroot", system, symlinks=True)
    for library in (old / "lib/libstdc++.so.6", old / "lib/libgcc_s.so.1", tools / "lib/libz.so.1"):
        shutil.copy(library, system / "lib64")
    (system / "bin").mkdir()
    (system / "bin/sh").symlink_to(tools / "bin/bash")
    (system / "tmp").mkdir()
    (system / "tmp").chmod(0o1777)
    return "etc/pki/tls/certs/ca-bundle.crt"


def debian_13(system, _):
    mirror = sh("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()[0]
    sh("debootstrap", "--variant=minbase", "trixie", system, mirror)
    return DEBIAN_CERTIFICATES


@slow
@pytest.mark.real
@needs_root
@needs_conda
@pytest.mark.parametrize(("make", "glibc"), [(red_hat_8, "2.28"), (debian_13, "2.41")])
def test_the_wheel_works_for_a_plain_user_of_a_bare_system(open_folder, wheel, nowhere, make, glibc):
    system, prefix = open_folder / "system", open_folder / "opt"
    env = {**give_python(prefix, "bash"), "MATRIX_TORCH_INDEX": nowhere}
    bundle = system / make(system, prefix / "python")
    bundle.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(CERTIFICATES, bundle)
    for name in ("hosts", "resolv.conf"):
        shutil.copy(f"/etc/{name}", system / "etc")
    assert not [*system.rglob("libgit2*"), *system.rglob("libcurl*"), *system.glob("usr/bin/g++")]
    mounts = Mounts()

    def as_user(script):
        chroot = [shutil.which("chroot"), f"--userspec={NOBODY}:{NOBODY}", system]
        return sh(*mounts.enter, *chroot, "/bin/sh", "-c", f"cd; {script}", env=env)

    try:
        for folder in (prefix, Path("/proc"), Path("/dev")):
            (system / folder.relative_to("/")).mkdir(parents=True, exist_ok=True)
            mounts.mount("--rbind", folder, system / folder.relative_to("/"))
        assert as_user("getconf GNU_LIBC_VERSION") == f"glibc {glibc}\n"
        as_user(f"python3 -m venv tool && tool/bin/pip install -q {shutil.copy(wheel, prefix)}")
        output = as_user("tool/bin/matrix run quickstart")
        assert_quickstart(output)
        assert ("glibc.rtld.execstack" in output) == (glibc == "2.41")
        assert "torch==1.12.1 functorch==0.2.1" in as_user("tool/bin/matrix find functorch torch==1.12.1")
        assert "cxx11-abi" in as_user("tool/bin/matrix compare 2.6.0 2.7.0; test $? = 1")
        as_user("tool/bin/pip install -q --no-deps torch==1.12.1 typing-extensions functorch==0.1.1")
        doctor = "tool/bin/matrix doctor tool; echo status $?"
        if glibc == "2.41":
            # There, torch 1.12 itself does not load, and that comes first.
            assert "executable stack" in as_user(doctor)
            doctor = f"GLIBC_TUNABLES=glibc.rtld.execstack=2 {doctor}"
        said = as_user(doctor)
        assert "torch-version" in said and "functorch==0.2.1" in said and said.endswith("status 1\n")
    finally:
        mounts.close()


@slow
@pytest.mark.real
@needs_root
@needs_conda
def test_the_readmes_commands_and_the_action_work_on_a_bare_debian_13(open_folder, nowhere):
    system, prefix = open_folder / "system", open_folder / "opt"
    debian_13(system, None)
    sh("cp", "--parents", "-t", system, "/etc/hosts", "/etc/resolv.conf")
    (system / "matrix").mkdir()
    sh("cp", "--parents", "-t", system / "matrix", *checkout_files(), cwd=ROOT)
    # uv would download the quickstart's Python from GitHub, which no test contacts.
    env = {
        **give_python(prefix),
        "HOME": "/root",
        "PATH": "/usr/local/bin:/usr/sbin:/usr/bin",
        "LANG": "C.UTF-8",
    }
    env |= {"SSL_CERT_FILE": env["PIP_CERT"], "UV_PYTHON_DOWNLOADS": "never", "MATRIX_TORCH_INDEX": nowhere}
    (system / "usr/local/bin/python3.10").symlink_to(prefix / "python/bin/python3.10")
    # The quick tests enter mount namespaces, which would lead out of a mere chroot.
    inside = [
        shutil.which("bwrap"),
        "--bind",
        system,
        "/",
        "--bind",
        prefix,
        prefix,
        "--dev-bind",
        "/dev",
        "/dev",
    ]
    inside += ["--ro-bind", "/sys", "/sys", "--proc", "/proc", "--unshare-pid", "--die-with-parent"]
    # Installing packages applies their sysctl files, which must not reach this machine's kernel.
    inside += ["--ro-bind", "/proc/sys", "/proc/sys"]
    inside += ["--cap-add", "ALL", "--chdir", "/matrix", "bash", "-ec"]

    def run(script):
        done = subprocess.run([*inside, script], env=env, stdout=subprocess.PIPE, text=True)
        print(done.stdout)
        assert done.returncode == 0
        return done.stdout

    quickstart, tests = re.findall(r"^\./dev .*", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert_quickstart(run(quickstart))
    assert (system / "matrix/.matrix/grid.html").exists()
    assert " passed" in run(tests)

    env |= {"WHEEL": "", "GITHUB_ACTION_PATH": "/matrix", "RUNNER_TEMP": "/tmp", "GITHUB_PATH": "/tmp/path"}
    run(yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][0]["run"])
    assert_quickstart(run('cd; "$(cat /tmp/path)/matrix" run quickstart'))


@slow
@pytest.mark.real
@needs_root
@needs_conda
def test_pip_installs_from_a_git_url_and_the_checkout_may_go(open_folder):
    env = give_python(open_folder)
    env["SSL_CERT_FILE"] = env["PIP_CERT"]
    checkout = Repository(open_folder / "home/checkout")
    checkout.commit({name: (ROOT / name).read_bytes() for name in checkout_files()})
    sh("chown", "-R", f"{NOBODY}:{NOBODY}", checkout.path)
    script = f"""cd; python3 -m venv tool && tool/bin/pip install -q git+file://{checkout.path} &&
        rm -rf checkout && tool/bin/matrix run matrices/quickstart.yaml &&
        tool/bin/matrix find functorch torch==1.12.1 && ! tool/bin/matrix compare 2.6.0 2.7.0"""
    said = sh("sh", "-c", script, env=env, user=NOBODY, group=NOBODY, extra_groups=[], cwd="/")
    assert_quickstart(said)
    assert "torch==1.12.1 functorch==0.2.1" in said and "cxx11-abi" in said


def test_cmake_installs_a_binary_that_stands_alone(matrix, tmp_path):
    sh("cmake", "--install", ROOT / "build", "--prefix", tmp_path / "prefix")
    assert (tmp_path / "prefix/share/matrix/schemas/matrix.json").exists()
    assert (tmp_path / "prefix/share/man/man1/matrix.1").read_text() == matrix("manual").stdout
    matrix.binary = tmp_path / "prefix/bin/matrix"
    assert len(matrix("plan", "quickstart", "--json", env={"MATRIX_UV": UV}).cells) == 3
