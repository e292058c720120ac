"""`path:` rows: what a build sees of a checkout, and what is no part of it."""

import os

import pytest
from support.git import Repository
from support.shapes import COPY, built, finished_tree, grid, passes, told
from support.standin import Extension, Torch, holds
from support.wheels import write_files

# What version scripts ask. The first does not look at the files' contents.
ASKS = "git diff-index --quiet HEAD && echo unchanged; git describe --dirty --always; git rev-list HEAD"


@pytest.fixture
def checkout(matrix, stocked):
    repository = Repository(matrix.folder)
    repository.commit({**Extension().wheel().files, ".gitignore": ".matrix\n"})
    return repository


@pytest.fixture
def answers(matrix, tmp_path):
    """Runs a row whose build runs a script, and gives what that printed; None if nothing was built."""

    def run(script, path=".", **keys):
        file = tmp_path / "answers"
        file.unlink(missing_ok=True)
        done = matrix.run(grid(built(f"{{ {script}; }} > {file}\n{COPY}", path=path), **keys))
        assert passes(done), told(done)
        return file.read_text().split() if file.exists() else None

    return run


@pytest.mark.parametrize(
    "ending", ["> night-$N.txt 2>&1", "2>&1 | cat | tee out/night-$N.txt", "2> tracked.txt > night-$N.json"]
)
def test_output_in_the_checkout_neither_fails_a_run_nor_builds_again(matrix, index, checkout, ending):
    index.publish(Torch("1.12.1"))
    checkout.commit({"tracked.txt": "", "out/README": ""})
    spec = grid(built(COPY, path="."), torch={"version": ["1.12.0", "1.12.1"]})
    matrix.prefix = ["bash", "-o", "pipefail", "-c", f'"$@" {ending}', "bash"]
    for night in (1, 2):
        status = matrix.run(spec, env={"N": night}).status
        log = max(matrix.folder.rglob("*.txt"), key=lambda path: path.stat().st_mtime).read_text()
        assert status == 0 and log.count("\nbuilt ") == (2 if night == 1 else 0), log


def test_a_log_of_an_unseen_writer_is_no_source_but_a_fixture_is(matrix, checkout, answers):
    checkout.commit({"expected.log": ""})
    write_files(matrix.folder, {"run.log": "1", "logs/1.log": "", "tests/sample.log": ""})
    script = "find * -name '*.log' | sort"
    assert answers(script) == ["expected.log", "tests/sample.log"]
    write_files(matrix.folder, {"run.log": "2", "logs/2.log": "", "slurm-7.out": ""})
    assert answers(script) is None


def test_another_matrix_file_is_no_source_but_other_yaml_is(matrix, checkout, answers):
    nightly = "torch: [{version: '%s'}]\nextensions: [{recipe: canary}]\n"
    write_files(matrix.folder, {"nightly.yaml": nightly % "1.12.0", "settings.yaml": "torch: yes\n"})
    assert answers("ls *.yaml") == ["settings.yaml"]
    write_files(matrix.folder, {"nightly.yaml": nightly % "1.12.1"})
    assert answers("ls *.yaml") is None


def test_a_source_under_the_name_of_an_old_log_is_a_source(matrix, stocked):
    finished_tree(matrix.folder)
    spec = matrix.write(grid(built(COPY, holds("open(ext.__path__[0] + '/data')"), path=".")))
    with open(matrix.folder / "ext/data", "w") as log:
        assert matrix.finish(matrix.start("run", spec, stdout=log)).status == 1
    write_files(matrix.folder, {"new": ""}).joinpath("new").replace(matrix.folder / "ext/data")
    assert matrix("run", spec).status == 0


def test_a_source_that_changes_during_the_run_gives_no_verdict(matrix, index):
    index.publish(Torch("1.12.0"), Torch("1.12.1"))
    tree = finished_tree(matrix.folder / "tree")
    spec = grid(built(f"echo '# more' >> {tree}/ext/__init__.py\n{COPY}"), torch={"version": ">=1.12"})
    run = matrix.run(spec, "-j", "1")
    assert run.status == 3 and "changed during the run" in told(run)


def test_what_a_link_out_of_the_tree_leads_to_is_source(matrix, checkout, answers):
    """In a monorepo the package links to sources beside it, which have neighbours of their own."""
    files = {
        "csrc/part": "1",
        "csrc/old.o": "",
        "common/types": "2",
        "VERSION": "3",
        ".gitignore": "*.o\n.matrix\n",
    }
    tree = finished_tree(write_files(matrix.folder, files) / "python")
    for name in ("csrc", "VERSION"):
        (tree / name).symlink_to(f"../{name}")
    script = "ls csrc/; cat csrc/part csrc/../common/types VERSION; echo built > csrc/part"
    assert answers(script, "python") == ["part", "123"]
    assert answers(script, "python") is None
    for name, expected in ("csrc/part", "423"), ("common/types", "443"):
        write_files(matrix.folder, {name: "4"})
        assert answers(script, "python") == ["part", expected]


def test_a_source_that_becomes_newer_than_its_object_builds_again(matrix, stocked, answers):
    tree = finished_tree(matrix.folder / "tree", {"part.c": "", "part.o": ""})
    script = "if [ part.c -nt part.o ]; then echo compiles; fi"
    os.utime(tree / "part.c", (0, 1000))
    os.utime(tree / "part.o", (0, 2000))
    assert answers(script, "tree") == []
    (tree / "part.c").touch()
    assert answers(script, "tree") == ["compiles"]


def test_a_clean_checkout_is_clean_in_its_build_and_a_new_tag_builds_again(matrix, checkout, answers):
    assert answers(ASKS)[0] == "unchanged"
    checkout.commit(tag="v1.0")
    assert "matrix.yaml" in checkout.git("ls-files")
    assert answers(ASKS)[:2] == ["unchanged", "v1.0"]
    assert answers(ASKS, name="edited") is None
    checkout.git("tag", "-d", "v1.0")
    checkout.git("tag", "-a", "-m", "v2.0", "v2.0")
    assert answers(ASKS, name="edited")[:2] == ["unchanged", "v2.0"]
    write_files(matrix.folder, {"new.cpp": ""})
    assert answers(ASKS)[:2] == ["unchanged", "v2.0"]
    checkout.git("add", "new.cpp")
    assert answers(ASKS)[0] == "v2.0-dirty"


@pytest.mark.parametrize("way", ["shallow", "sparse", "linked"])
def test_each_kind_of_checkout_has_its_history_in_its_build(matrix, stocked, repository, answers, way):
    repository.git("config", "uploadpack.allowFilter", "true")
    first = repository.commit({**Extension().wheel().files, "docs/page": ""}, tag="v1")
    second = repository.commit({"more": "1"}, tag="v2")
    tree = matrix.folder / "tree"
    if way == "linked":
        repository.git("worktree", "add", "-q", tree)
    else:
        options = ["--depth=1"] if way == "shallow" else ["--filter=blob:none", "--sparse"]
        repository.git("clone", "-q", *options, repository.path.as_uri(), tree)
    if way == "sparse":
        repository.git("-C", tree, "sparse-checkout", "add", "ext")
    assert answers(ASKS, "tree") == ["unchanged", "v2", second, *[first] * (way != "shallow")]


def test_submodules_are_repositories_in_the_build(matrix, checkout, git_server, answers):
    middle, leaf = map(git_server.create, ["middle", "leaf"])
    inner = leaf.commit({"value": "pinned"})
    middle.add_submodule("leaf", "../leaf", inner)
    checkout.git("remote", "add", "origin", f"{git_server.url}/ext")
    checkout.add_submodule("third/middle", "../middle", middle.commit())
    checkout.add_submodule("third/unfilled", "../leaf", inner)
    checkout.commit(tag="v1")
    checkout.git("submodule", "update", "-q", "--init", "--recursive", "third/middle")
    write_files(matrix.folder, {"vendored/.git": "gitdir: ../lost"})
    script = (
        "git describe --dirty; git submodule update -q --init --recursive; cat third/unfilled/value; echo"
    )
    script += "; git -C third/middle/leaf describe --always --tags"
    assert answers(script) == ["v1", "pinned", inner[:7]]
    checkout.git("-C", "third/middle/leaf", "tag", "leaf-1")
    assert answers(script) == ["v1", "pinned", "leaf-1"]


def test_uncommitted_changes_are_never_passed_off_as_the_commit(matrix, checkout):
    spec = grid(built(COPY, path="."))
    assert not matrix.run(spec).json["run"]["rows"][0]["uncommitted"]
    assert "uncommitted" not in matrix("export", "-o", "site").stderr
    assert matrix.run(spec).cell()["cached"], "the export is no source"
    write_files(matrix.folder, {"ext/untracked.py": ""})
    assert matrix.run(spec).json["run"]["rows"][0]["uncommitted"]
    (matrix.folder / "ext/untracked.py").unlink()
    with (matrix.folder / "ext/__init__.py").open("a") as file:
        file.write("\nEDITED = True\n")
    assert matrix.run(spec).json["run"]["rows"][0]["uncommitted"]
    assert ", with uncommitted changes" in matrix("show", "*").stdout
    assert "was built with uncommitted changes" in matrix("export", "-o", "other").stderr


def test_git_ignores_the_state_folder_but_no_folder_of_the_users(matrix, stocked):
    repository = Repository(matrix.folder)
    repository.commit(Extension().wheel().files)
    spec = grid(built(COPY, path="."))
    assert passes(matrix.run(spec)) and passes(matrix.run(spec, "--state", "mine"))
    untracked = repository.git("status", "--porcelain")
    assert ".matrix" not in untracked and "mine/" in untracked


def test_a_failure_that_began_in_edits_is_dated_bisected_and_replayed_truly(matrix, checkout):
    spec = grid(built(f"test ! -e broken\n{COPY}", path="."))
    first = matrix.run(spec)
    assert passes(first), told(first)
    (good,) = (row["commit"] for row in first.rows.values())
    write_files(matrix.folder, {"broken": ""})
    assert matrix.run(spec).cell()["failing_since"]["commit"] == ""
    checkout.commit({"broken": ""})
    third = matrix.run(spec)
    (bad,) = (row["commit"] for row in third.rows.values())
    assert third.cell()["bisect"][0].endswith(f"--good {good[:12]} --bad {bad[:12]}")

    (matrix.folder / "broken").unlink()
    assert f"run 3 tested ext at {bad[:12]}" in matrix.run(spec, "--lock", "3").stderr
    write_files(matrix.folder, {"broken": ""})
    again = matrix.run(spec, "--lock", "3").cell()
    assert (again["failing_since"]["run"], again["last_pass"]["run"]) == (2, 1)
