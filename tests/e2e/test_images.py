"""`matrix check -r` on environments that cannot be run: folders, roots and images."""

import gzip
import json
import re
import shutil
import tarfile

import pytest
from support.causes import cause_of, causes, library, text_of
from support.gpus import cuda_torch, kernels
from support.images import LIBRARIES, SITE, Image, Link, installed, system, tar, unpack
from support.product import PYTHON, make_venv
from support.standin import Extension, Torch
from support.wheels import Wheel, write_files

OLD = Extension("old", against=Torch("1.11.0"))
SOUND = {"torch==1.12.0": "links", "ext==1.0": "links"}
BROKEN = {**SOUND, "old==1.0": "torch-version"}


@pytest.fixture
def check(matrix):
    def one(content, *args):
        """`content` is an Image, the bytes of an archive, or a path."""
        if isinstance(content, Image):
            content = tar(content.docker())
        if isinstance(content, bytes):
            content = write_files(matrix.folder, {"app.tar": content}) / "app.tar"
        return matrix("check", "-r", content, "--json", *args, env={"MATRIX_NO_SEARCH": 1})

    return one


def test_every_way_to_keep_an_image_gives_one_answer(check, matrix):
    files = {**system(), **installed(Torch(), Extension(), OLD)}
    image = Image(system(), installed(Torch(), Extension(), OLD))
    bundle = write_files(matrix.folder / "bundle", {"config.json": '{"process": {"env": ["PATH=/bin"]}}'})
    unpack(bundle / "rootfs", files)
    for content in (
        image,
        gzip.compress(tar(image.docker()), 1),
        tar(image.oci()),
        gzip.compress(tar(image.oci()), 1),
        write_files(matrix.folder / "layout", image.oci()),
        tar(files),
        bundle,
        bundle / "rootfs",
    ):
        outcome = check(content)
        assert (outcome.status, causes(outcome)) == (1, BROKEN)
        assert {cell["python"] for cell in outcome.cells} == {PYTHON}


def test_a_copied_environment_needs_no_python(check, matrix, index, tmp_path):
    index.publish(Torch(), Extension(), OLD)
    make_venv(tmp_path / "venv", "torch", "ext", "old", env=matrix.env)
    copy = shutil.copytree(tmp_path / "venv", tmp_path / "copy", ignore=shutil.ignore_patterns("bin"))
    shutil.rmtree(tmp_path / "venv")
    with tarfile.open(tmp_path / "copy.tar.gz", "w:gz") as archive:
        archive.add(copy, "copy")
    for path in (copy, tmp_path / "copy.tar.gz", copy / f"lib/python{PYTHON}/site-packages"):
        assert causes(check(path)) == BROKEN
    assert check(copy, "--python", "3.7").status == 2


def test_a_later_layer_removes_and_replaces(check):
    lower = {**system(), **installed(Torch(), Extension(against=Torch("1.11.0")), OLD)}
    whiteouts = {f"{SITE}/.wh.{name}": "" for name in ("old", "old-1.0.dist-info", "ext-1.0.dist-info")}
    # The opaque whiteout comes after the new files, and must not hide them.
    upper = {**whiteouts, **installed(Extension(version="2.0")), f"{SITE}/ext/.wh..wh..opq": ""}
    assert causes(check(Image(lower))) == {**BROKEN, "ext==1.0": "torch-version"}
    outcome = check(Image(lower, upper))
    assert (outcome.status, causes(outcome)) == (0, {"torch==1.12.0": "links", "ext==2.0": "links"})


def test_a_release_that_was_copied_over_another_is_the_one_judged(check):
    lower = {**system(), **installed(Torch(), Extension(version="3.0", against=Torch("1.11.0"), init="#\n"))}
    assert causes(check(Image(lower, installed(Extension())))) == SOUND


def test_links_resolve_inside_the_image_and_the_host_brings_nothing(check, tmp_path):
    helper = library("libhelper.so", "")
    on_host = write_files(tmp_path / "host", {"libhelper.so": helper})
    user = Extension(needs={"libhelper.so": helper}, flags=(f"-Wl,-rpath,{on_host}",))
    base = {**system(), **installed(Torch(), user)}
    stored = {"srv/real.so": helper}

    def state(layer, **variables):
        cell = check(Image(base, layer, **variables)).cell("ext==1.0")
        return cell["state"], cause_of(cell)

    assert state({}) == ("fail", "missing-library")
    assert state({"lib/libhelper.so": Link(str(on_host / "libhelper.so"))}) == ("fail", "missing-library")
    assert state({**stored, "lib/libhelper.so": Link("/srv/real.so")}) == ("links", None)
    assert state({**stored, "lib/libhelper.so": Link("../../../../srv/real.so")}) == ("links", None)
    assert state({**stored, "lib/libhelper.so": Link("srv/real.so", hard=True)}) == ("links", None)
    aside = {"srv/libhelper.so": helper}
    assert state(aside) == ("unknown", None)
    assert state(aside, LD_LIBRARY_PATH="/srv") == ("links", None)
    assert state({**aside, "etc/ld.so.conf.d/app.conf": "/srv\n"}) == ("links", None)

    root = unpack(tmp_path / "root", {**base, "usr/lib/libhelper.so": Link(str(on_host / "libhelper.so"))})
    assert cause_of(check(root).cell("ext==1.0")) == "missing-library"


def test_the_images_own_runtime_counts(check):
    packages = installed(Torch(), Extension())
    cell = check(Image(system(without=["libstdc++.so.6"]), packages)).cell("torch==1.12.0")
    assert cell["state"] == "fail" and "libstdc++.so.6" in cell["detail"]
    old = library("libstdc++.so.6", "", "-Wl,--default-symver")
    cell = check(Image(system(), packages, {f"{LIBRARIES}/libstdc++.so.6": old})).cell("torch==1.12.0")
    assert cell["state"] == "fail" and "GLIBCXX" in text_of(cell["cause"]) + cell["detail"]
    assert check(Image(system(), packages), "--glibc", "2.17").status == 2


def test_an_image_is_judged_for_a_gpu_and_a_driver(check):
    torch = cuda_torch("1.12.0", "12.4", "sm_80", "sm_90")
    image = Image(system(), installed(torch, Extension(code=kernels("sm_80"))))
    assert check(image, "--gpu", "a100", "--driver", "550").status == 0
    assert causes(check(image, "--gpu", "h100", "--driver", "550")) == {**SOUND, "ext==1.0": "gpu-arch"}
    assert causes(check(image, "--gpu", "a100", "--driver", "470"))["torch==1.12.0"] == "gpu-driver"


def test_several_gpus_get_a_table_of_packages(check, matrix):
    torch = cuda_torch("1.12.0", "12.4", "sm_80", "sm_90")
    outcome = check(
        Image(system(), installed(torch, Extension(code=kernels("sm_80")))), "--gpu", "a100", "h100"
    )
    write_files(matrix.folder, {"check.json": outcome.stdout})
    table = matrix("report", "check.json").stdout.partition("Packages by GPU")[2]
    assert re.search(r"A100 +H100.*\n  ext==1.0 +. yes +. no code", table, re.DOTALL)
    assert "no code" in matrix("report", "check.json", "--format", "html").stdout.partition('id="by-gpu"')[2]


def test_the_python_on_the_images_path_is_the_one_judged(check):
    other = f"srv/env/lib/python{PYTHON}/site-packages"
    files = {**system(), "srv/env/pyvenv.cfg": "home = /usr/bin\n", **installed(Torch(), Extension())}
    files.update(installed(Torch("1.11.0"), Extension(), site=other))
    broken = {"torch==1.11.0": "links", "ext==1.0": "torch-version"}
    assert causes(check(Image(files))) == SOUND
    assert causes(check(Image(files, PATH="/srv/env/bin"))) == broken
    assert causes(check(Image(files, PYTHONPATH=f"/{other}"))) == broken
    outcome = check(Image(files, PATH="/bin"))
    assert outcome.status == 2 and "/opt/venv" in outcome.stderr and "/srv/env" in outcome.stderr
    assert causes(check(Image(files, PATH="/bin"), "--python", "/srv/env")) == broken


def test_one_of_several_images_is_named_by_its_tag(check, matrix):
    base = {**system(), **installed(Torch(), Extension())}
    sound, broken = Image(base).oci("sound"), Image(base, installed(OLD)).oci("broken")
    both = [json.loads(one["index.json"])["manifests"][0] for one in (sound, broken)]
    write_files(matrix.folder / "all", {**sound, **broken, "index.json": json.dumps({"manifests": both})})
    assert (causes(check("all:sound")), causes(check("all:broken"))) == (SOUND, BROKEN)
    outcome = check("all")
    assert outcome.status == 2 and "sound, broken" in outcome.stderr


@pytest.mark.parametrize("damage", [{"torch/lib/libtorch_cpu.so": b"\x7fELF"}, {"torch/.wh.lib": ""}])
def test_a_torch_that_cannot_be_read_gives_no_verdict(check, index, damage):
    index.publish(Torch())
    upper = {f"{SITE}/{name}": content for name, content in damage.items()}
    outcome = check(Image(system(), installed(Torch(), Extension()), upper))
    assert (outcome.status, set(outcome.by("extension").values())) == (3, {"unknown"})


def test_a_damaged_archive_is_refused_even_after_the_sound_one(check):
    image = Image(system(), installed(Torch(), Extension()))
    whole = tar(image.docker())
    assert check(whole).status == 0
    middle = len(whole) // 2
    files = image.docker()
    del files[next(iter(files))]
    for words, content in [
        ("cut off", whole[:middle]),
        ("does not have its hash", whole[:middle] + b"damage" + whole[middle + 6 :]),
        ("damaged", gzip.compress(whole, 1)[:100_000]),
        ("is missing", tar(files)),
        ("not the JSON", tar({**image.docker(), "manifest.json": "[{"})),
        ("no form", tar({"notes.txt": "nothing"})),
    ]:
        outcome = check(content)
        assert outcome.status == 2 and words in outcome.stderr


def test_an_archive_past_a_limit_is_refused(check):
    def header(name, size):
        member = tarfile.TarInfo(name)
        member.size = size
        return member.tobuf() + bytes(4096)

    for image in (
        Image(header("data.bin", 200 * 10**9)),
        Image(header("libbig.so", 9 * 10**9)),
        Image(*[{"a": str(number)} for number in range(257)]),
    ):
        outcome = check(image)
        assert outcome.status == 2 and "past the limit" in outcome.stderr


def test_nothing_is_written_outside_the_cache_and_no_variable_is_shown(check, matrix, tmp_path):
    victim = write_files(tmp_path / "victim", {"libc.so.6": "mine"})
    hostile = {f"../../..{victim}/new.py": "", "out": Link(str(victim)), "out/libc.so.6": "theirs"}
    matrix.env["TMPDIR"] = str(tmp_path / "absent")
    outcome = check(Image(system(), hostile, installed(Torch(), Extension()), API_KEY="hunter2hunter2"))
    assert causes(outcome) == SOUND and "hunter2" not in outcome.stdout + outcome.stderr
    assert {path.name: path.read_text() for path in victim.iterdir()} == {"libc.so.6": "mine"}
    assert [path.name for path in matrix.folder.iterdir()] == ["app.tar"]
    kept = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert 0 < sum(path.stat().st_size for path in kept) < (matrix.folder / "app.tar").stat().st_size / 4


def test_the_python_of_an_image_is_followed_too(check):
    library = Wheel("library", "1.0", {"library.py": "import torch\ndef kept(): pass\n"}, ("torch",))
    users = [
        Wheel(f"wants_{name}", "1.0", {f"wants_{name}.py": f"from library import {name}\n"}, ("library",))
        for name in ("kept", "gone")
    ]
    assert causes(check(Image(system(), installed(Torch(), library, *users)))) == {
        "torch==1.12.0": "links",
        "library==1.0": "links",
        "wants-kept==1.0": "links",
        "wants-gone==1.0": "python-api",
    }
