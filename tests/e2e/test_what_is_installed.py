"""`check` and `find` judge the files that an installer would take, on the machine that is meant."""

import pytest
from support.causes import calls, causes, library
from support.product import PYTHON
from support.shapes import grid, passes, published, told
from support.standin import Extension, Torch, recipe
from support.wheels import Wheel, pure, source_archive, write_files

OLD, TORCH = Torch("1.11.0"), Torch("1.12.0")
NO_SEARCH = {"MATRIX_NO_SEARCH": 1}


@pytest.fixture
def check(matrix):
    def one(content, *args, **env):
        write_files(matrix.folder, {"requirements.txt": content})
        words = "check", "-r", "requirements.txt", "--python", PYTHON, "--json", *args
        return matrix(*words, env={**NO_SEARCH, **env})

    return one


def source_package(folder, name, version, marker):
    """A source package whose setup.py leaves a file behind if anything runs it."""
    content = source_archive(name, version, {"setup.py": f"open({str(marker)!r}, 'w')"})
    write_files(folder, {f"{name}-{version}.tar.gz": content})


def test_an_index_of_pips_settings_is_searched(check, index, tmp_path):
    index.publish(TORCH, Extension())
    index.publish(Extension(version="2.0", against=OLD), at="simple-own")
    url = f"{index.pages.url}/simple-own".replace("://", "://me:hunter2hunter2@")
    write_files(tmp_path / "home", {".config/pip/pip.conf": f"[global]\nextra-index-url =\n  {url}\n"})
    outcome = check("torch==1.12.0\next\n", PIP_CONFIG_FILE="")
    assert causes(outcome) == {"torch==1.12.0": "links", "ext==2.0": "torch-version"}
    assert "hunter2" not in outcome.stdout + outcome.stderr
    assert check("torch==1.12.0\next\n").status == 0
    pins = write_files(tmp_path, {"pins.txt": "ext<2"}) / "pins.txt"
    assert (
        causes(check("torch==1.12.0\next\n", PIP_CONFIG_FILE="", PIP_CONSTRAINT=pins))["ext==1.0"] == "links"
    )
    ruled_out = check("torch==1.12.0\next==2.0\n", PIP_CONFIG_FILE="", PIP_CONSTRAINT=pins).cell("ext==2.0")
    assert "the constraint ext<2 rules it out" in ruled_out["detail"]


def test_find_obeys_pips_constraints_and_says_what_its_command_lacks(matrix, index, tmp_path):
    index.publish(TORCH, Extension(), Extension(version="2.0"))
    env = {"PIP_CONSTRAINT": write_files(tmp_path, {"pins.txt": "ext<2"}) / "pins.txt"}
    url = index.default.replace("://", "://me:hunter2hunter2@")
    outcome = matrix("find", "ext", "--index", url, "--json", env=env)
    assert outcome.json["install"] == ["torch==1.12.0", "ext==1.0"] and "hunter2" not in outcome.stdout
    (login,) = outcome.json["warnings"]
    assert "leaves out the login" in login
    # pip would build ext, which has no source package.
    assert matrix("find", "ext", env={"PIP_NO_BINARY": "ext"}).status == 1


def test_pips_settings_count_for_a_requirement_on_the_command_line(matrix, index, tmp_path):
    index.publish(TORCH, *(Extension(version=version) for version in ("1.0", "2.0", "3.0rc1")))
    torch = TORCH.wheel().save(tmp_path)
    Extension(version="0.5").wheel().save(tmp_path / "wheelhouse")

    def check(requirement, **env):
        return matrix("check", requirement, "--torch", torch, "--json", env=env).by("extension")

    pins = write_files(tmp_path, {"pins.txt": "ext<2"}) / "pins.txt"
    assert check("ext", PIP_CONSTRAINT=pins) == {"ext==1.0": "links"}
    assert check("ext==2.0", PIP_CONSTRAINT=pins) == {"ext==2.0": "links"}
    assert check("ext", PIP_PRE="1") == {"ext==3.0rc1": "links"}
    assert check("ext", PIP_NO_BINARY="ext") == {"ext==2.0": "unknown"}
    del matrix.env["UV_DEFAULT_INDEX"]
    index.requests.clear()
    only_links = {
        "PIP_INDEX_URL": index.default,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": tmp_path / "wheelhouse",
    }
    assert check("ext", **only_links) == {"ext==0.5": "links"} and not index.requests


def test_find_looks_in_pips_folder_of_wheels(matrix, index, tmp_path):
    index.publish(TORCH)
    Extension().wheel().save(tmp_path / "wheelhouse")
    env = {"PIP_FIND_LINKS": f"{tmp_path}/absent {tmp_path}/wheelhouse"}
    assert matrix("find", "ext", "--json", env=env).json["install"] == ["torch==1.12.0", "ext==1.0"]


def test_an_older_wheel_does_not_stand_for_a_newer_source_package(matrix, check, index, tmp_path):
    index.publish(TORCH, Extension(), pure("app", requires=("ext",)), pure("capped", requires=("ext<2",)))
    source_package(matrix.folder / "links", "ext", "2.0", tmp_path / "ran")
    for line, state in {
        "ext": "unknown",
        "app": "unknown",
        "capped": "links",
        "ext<2": "links",
        "ext\n--prefer-binary": "links",
        "ext\n--only-binary :all:": "links",
    }.items():
        outcome = check(f"-f links\ntorch==1.12.0\n{line}\n")
        assert (outcome.cell("ext==1.0")["state"], outcome.status) == (state, 3 * (state == "unknown")), line
    env = {"PIP_FIND_LINKS": matrix.folder / "links"}
    alone = matrix("check", "ext", "--torch", "1.12.0", "--json", env=env)
    assert "an installer takes 2.0" in alone.json["run"]["warnings"][0]
    assert not (tmp_path / "ran").exists()


def test_a_wheel_that_no_binary_rules_out_is_not_judged(check, index):
    index.publish(TORCH, Extension(against=OLD))
    cell = check("--no-binary ext\ntorch==1.12.0\next==1.0\n").cell("ext==1.0")
    assert cell["state"] == "unknown" and "requirements.txt:1" in cell["detail"]


def test_find_keeps_the_extras_of_a_package_that_is_named_twice(matrix, index):
    index.publish(
        TORCH, Torch("1.13.0"), Extension(), pure("app", requires=("torch", "ext; extra == 'fast'"))
    )
    for words in ("app<2", "app[fast]"), ("app[fast]", "app<2"):
        assert matrix("find", *words, "--json").json["install"] == [
            "torch==1.12.0",
            "app[fast]==1.0",
            "ext==1.0",
        ]


def test_a_matrix_gives_a_row_its_dependency(matrix, index):
    def base(version, code):
        shared = library("libbase.so", code)
        return Extension("base", version, files={"base/libbase.so": shared}), shared

    (tested, shared), (newest, _) = base("1.0", "void shared() {}"), base("2.0", "void renamed() {}")
    user = Extension(
        requires=("base",),
        code=calls("void shared();", "shared()"),
        flags=("-Wl,-rpath,$ORIGIN/../base",),
        needs={"libbase.so": shared},
    )
    index.publish(TORCH, tested, newest, user)
    spec = grid(published(**{"depends-on": "base"}), {"recipe": recipe(name="base"), "releases": "1.0"})
    assert passes(matrix.run(spec))
    for only in [], ["--only", "ext*"]:
        outcome = matrix("check", "matrix.yaml", "--json", *only, env=NO_SEARCH)
        assert (outcome.status, outcome.cell("ext==1.0")["state"]) == (0, "links"), told(outcome)


@pytest.mark.usefixtures("mounts")
def test_this_hosts_toolkit_is_not_on_a_machine_that_is_named(matrix, check, index, tmp_path):
    runtime = {"libcudart.so.99": library("libcudart.so.99", "")}
    index.publish(TORCH, Extension(needs=runtime))
    toolkit = write_files(tmp_path / "toolkit", runtime)
    matrix.prefix = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        f'mount --bind {toolkit} /usr/local/lib && exec "$@"',
        "sh",
    ]
    assert check("torch==1.12.0\next\n").status == 0
    assert causes(check("torch==1.12.0\next\n", "--driver", "550"))["ext==1.0"] == "missing-library"


def test_of_wheels_that_tie_the_one_that_uv_takes_is_read(matrix, index):
    def tagged(tag, against):
        return Wheel("ext", "1.0", Extension(against=against).wheel().files, tag=f"{tag}-none-any")

    index.publish(TORCH, tagged("py3.7", OLD), tagged("py3.10", TORCH), tagged("py3.11", OLD))
    assert passes(matrix.run(grid(published())))
    assert matrix("check", "ext", "--torch", "1.12.0", "--json", env=NO_SEARCH).cell()["state"] == "links"


def test_torch_may_be_a_range_and_may_replace_those_of_a_matrix(matrix, index):
    index.publish(OLD, TORCH, Torch("1.13.0"), Extension())
    expected = {"1.12.0": "links", "1.13.0": "fail"}
    assert matrix("check", "ext", "--torch", ">=1.12", "--json", env=NO_SEARCH).by("torch") == expected
    write_files(
        matrix.folder,
        {"own.yaml": "torch: {version: 1.11.0}\nextensions: {recipe: {name: ext}, releases: '1.0'}"},
    )
    for torches in [">=1.12"], ["1.12.0", "torch==1.13.0"]:
        assert (
            matrix("check", "own.yaml", "--torch", *torches, "--json", env=NO_SEARCH).by("torch") == expected
        )
    refused = matrix("check", "torch==1.12.0", "--torch", "1.13.0")
    assert refused.status == 2 and "no extension" in refused.stderr
