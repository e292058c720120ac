"""Repositories that change between runs: references that are renamed, deleted or added."""

import pytest
from support.shapes import COPY, from_git, grid, passes, told
from support.standin import Extension, holds

DESCRIBES = COPY + """\necho "version = '$(git describe)'" >> {out}/ext/__init__.py"""


@pytest.fixture
def upstream(stocked, git_server):
    repository = git_server.create("ext")
    repository.commit(Extension().wheel().files, tag="v1")
    return repository


def test_a_reference_may_become_a_folder_and_back(matrix, upstream):
    for name in ("fix", "fix/x", "fix"):
        refs = [f"refs/{kind}/{name}" for kind in ("heads", "tags", "review")]
        for ref in refs:
            upstream.git("update-ref", ref, "HEAD")
        run = matrix.run(grid(from_git(upstream, ["main", name, refs[-1]])))
        assert passes(run), told(run)
        for ref in refs:
            upstream.git("update-ref", "-d", ref)


def test_a_reference_that_was_deleted_is_unavailable(matrix, upstream):
    refs = ["refs/pull/1/merge", "refs/heads/fix", "refs/tags/rc"]
    for ref in refs:
        upstream.git("update-ref", ref, "HEAD")
    spec = grid(from_git(upstream, [*refs, "fix", "rc"]))
    assert passes(matrix.run(spec))
    for ref in refs:
        upstream.git("update-ref", "-d", ref)
    run = matrix.run(spec)
    assert (run.status, set(run.states.values())) == (3, {"unavailable"}), told(run)


def test_a_branch_or_a_tag_that_is_made_again_is_followed(matrix, upstream):
    first = upstream.git("rev-parse", "HEAD")
    for commit in (upstream.commit({"more": "1"}), first):
        upstream.git("branch", "--force", "fix", commit)
        upstream.git("tag", "--force", "rc", commit)
        run = matrix.run(grid(from_git(upstream, ["fix", "rc"])))
        assert passes(run) and [row["commit"] for row in run.rows.values()] == [commit, commit]


@pytest.mark.parametrize("planned_elsewhere", [False, True])
def test_a_tag_on_a_commit_that_was_built_before_reaches_its_version(matrix, upstream, planned_elsewhere):
    upstream.commit({"more": "1"})
    assert passes(matrix.run(grid(from_git(upstream, "main", command=DESCRIBES))))
    upstream.git("tag", "-a", "-m", "v2", "v2")
    spec = grid(from_git(upstream, "v2", holds("ext.version == 'v2'"), command=DESCRIBES))
    if planned_elsewhere:
        (matrix.folder / "plan.json").write_text(matrix.plan(spec, "--cache", "elsewhere").stdout)
    run = matrix.run(spec, *["--lock", "plan.json"] * planned_elsewhere)
    assert passes(run), told(run)


def test_a_commit_that_is_named_by_its_id_gets_a_later_tag(matrix, upstream):
    commit = upstream.commit({"more": "1"})
    spec = grid(from_git(upstream, commit, holds("ext.version == 'v2'"), command=DESCRIBES))
    assert matrix.run(spec).status == 1
    upstream.git("tag", "-a", "-m", "v2", "v2")
    assert passes(matrix.run(spec))


def test_a_pull_request_has_the_tags_before_it_and_a_later_tag_builds_nothing(matrix, upstream):
    upstream.git("update-ref", "refs/pull/1/head", upstream.commit({"more": "1"}))
    spec = grid(
        from_git(upstream, "refs/pull/1/head", holds("ext.version[:5] == 'v1-1-'"), command=DESCRIBES)
    )
    assert passes(matrix.run(spec))
    upstream.commit({"more": "2"}, tag="v2")
    run = matrix.run(spec)
    assert passes(run) and run.tasks("built") == []


def test_commits_of_a_shallow_clone_say_what_to_do(matrix, upstream):
    upstream.commit({"more": "1"})
    upstream.git("clone", "-q", "--depth", "1", upstream.path.as_uri(), matrix.folder / "shallow")
    cell = matrix.run(grid({**from_git(upstream, "main"), "git": "./shallow"})).cell()
    assert cell["state"] == "unavailable" and "--unshallow" in cell["detail"]
