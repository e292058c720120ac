"""`matrix bisect`, and rows that ask for the nightly of the day before their commit."""

import datetime
import re

import pytest
from support import truth
from support.git import ENVIRONMENT
from support.shapes import COPY
from support.standin import IMPORTS, Extension, Torch, recipe

BREAKS = "raise ValueError('broken')\n"


def night(day, base="1.12.0", **keys):
    """The nightly of that many days after 1 June 2022. The stand-in's symbols change with `base`."""
    date = datetime.date(2022, 6, 1) + datetime.timedelta(day)
    return Torch(f"{base}.dev{date:%Y%m%d}", "cpu", **keys)


def published(*columns):
    return {"torch": columns, "extensions": [{"recipe": recipe(), "releases": ["1.0"]}]}


def from_git(repository, *columns, commits=("main",), **keys):
    row = {"recipe": recipe(), "git": repository.url, "commits": commits, **keys}
    return {"torch": columns, "extensions": [row]}


def bisect(matrix, spec, good, bad, *args, row="ext"):
    return matrix("bisect", matrix.write(spec), "--extension", row, "--good", good, "--bad", bad, *args)


def answer(outcome):
    return outcome.status, outcome.json["last_good"], outcome.json["first_bad"]


def judgements(outcome):
    return {trial["name"]: trial["judgement"] for trial in outcome.json["tried"]}


@pytest.fixture
def commit_at(repository, monkeypatch):
    def commit(time, files):
        monkeypatch.setitem(ENVIRONMENT, "GIT_COMMITTER_DATE", time)
        return repository.commit(files)

    return commit


def test_finds_a_break_among_60_nightlies_with_gaps(matrix, index):
    days = [day for day in range(70) if day % 7 != 5]
    nights = [night(day, "1.12.0" if day < 40 else "1.13.0") for day in days]
    assert len(nights) == 60
    index.publish(Extension(), *nights)
    good, bad = night(39), night(41, "1.13.0")
    spec = published({"nightly": {"last": 1}})
    found = bisect(matrix, spec, "2022-06-01", "2022-08-09", "--json")
    assert answer(found) == (0, good.name, bad.name)
    assert len(found.json["tried"]) <= 9
    assert found.json["candidates"] == 60
    assert found.json["followed"] == "torch-version"
    assert found.json["torch_range"] == f"{good.commit}..{bad.commit}"

    # Neither of these dates has a nightly.
    text = bisect(matrix, spec, "2022-07-04", "2022-07-18")
    assert f"no nightly of 20220704; {night(32).name} stands in" in text.stderr
    assert f"First bad: {bad.name}" in text.stdout
    assert f"/compare/{good.commit}...{bad.commit}" in text.stdout


def test_steps_over_a_broken_release_and_searches_in_either_direction(matrix, index):
    broken = Torch("1.12.2", init=BREAKS)
    index.publish(Extension(), broken, *map(Torch, ["1.11.0", "1.12.0", "1.12.1", "1.13.0"]))
    spec = published({"version": "1.12.0"})
    forward = bisect(matrix, spec, "1.12.0", "1.13.0", "--json")
    assert answer(forward) == (3, "1.12.1", "1.13.0")
    assert forward.json["undecided"] == ["1.12.2"]
    assert answer(bisect(matrix, spec, "1.12.1", "1.11.0", "--json")) == (0, "1.12.0", "1.11.0")

    wrong = bisect(matrix, spec, "1.11.0", "1.13.0", "--json")
    assert answer(wrong) == (1, None, None)
    assert "The good end 1.11.0 is not good" in wrong.json["problem"]
    assert "The bad end 1.12.1 passes" in bisect(matrix, spec, "1.12.0", "1.12.1").stdout
    other = bisect(matrix, spec, "1.12.0", "1.13.0", "--cause", "crash")
    assert (other.status, "does not fail with crash" in other.stdout) == (1, True)


def test_the_first_failure_of_any_kind_is_named_before_the_followed_one(matrix, index):
    # The symbols change at 2.5.0, and the string ABI at 2.7.0.
    torches = [*map(Torch, ["2.4.0", "2.4.1", "2.5.0", "2.6.0"]), Torch("2.7.0", cxx11_abi=True)]
    index.publish(Extension(against=torches[0]), *torches)
    spec = published({"version": "2.4.0"})
    found = bisect(matrix, spec, "2.4.0", "2.7.0", "--json")
    assert answer(found) == (3, "2.4.1", "2.7.0")
    assert found.json["first_failing"] == "2.5.0"
    text = bisect(matrix, spec, "2.4.0", "2.7.0").stdout
    assert re.search(r"First failing: +2\.5\.0.*First bad: +2\.7\.0", text, re.DOTALL)
    assert bisect(matrix, spec, "2.4.0", "2.6.0", "--json").json["first_failing"] == "2.5.0"


def test_a_step_without_a_verdict_is_not_the_first_failing_one(matrix, index):
    index.publish(Extension(), Torch("1.12.0"), Torch("1.12.1"), Torch("1.13.0"))
    index.fail("*/torch-1.12.1-*", 403)
    found = bisect(matrix, published({"version": "1.12.0"}), "1.12.0", "1.13.0", "--json")
    assert (found.json["undecided"], found.json["first_failing"]) == (["1.12.1"], "1.13.0")


def test_a_row_keeps_its_baseline(matrix, index):
    efforts = {"1.12.0": 1, "1.12.1": 1, "1.12.2": 1000}
    index.publish(
        Extension(), *(Torch(name, init=f"effort = {effort}\n") for name, effort in efforts.items())
    )
    work = {
        "setup": "import torch",
        "benchmark": "sum(range(500 * torch.effort))",
        "max-ratio": 50,
        "repeat": 1,
    }
    row = {"recipe": recipe(work), "releases": "1.0", "baseline": "1.12.0"}
    found = bisect(matrix, {"torch": {"version": "1.12.0"}, "extensions": row}, "1.12.1", "1.12.2", "--json")
    assert answer(found) == (0, "1.12.1", "1.12.2")
    assert found.json["followed"] == "slowdown"


def test_a_row_keeps_its_baseline_among_commits(matrix, index, repository):
    index.publish(Torch(variant="cpu"), Torch(variant="cu113"))
    good, bad = (repository.commit(Extension(init=init).wheel().files) for init in (IMPORTS, BREAKS))
    work = {"benchmark": "pass", "max-ratio": 1000, "repeat": 1}
    keys = {"recipe": recipe(work, build={"command": COPY}), "baseline": "1.12.0+cpu"}
    spec = from_git(repository, {"version": "1.12.0", "variants": ["cpu", "cu113"]}, **keys)
    assert answer(bisect(matrix, spec, good, bad, "--torch", "1.12.0+cu113", "--json")) == (0, good, bad)


def test_searches_the_matrix_s_own_columns_where_no_index_orders_them(matrix, index):
    index.publish(Extension(), Torch(variant="cpu"), Torch(variant="cu113"), Torch(cxx11_abi=True))
    spec = published({"version": "1.12.0", "variants": ["cpu", "cu113"]}, {"version": "1.12.0", "id": "new"})
    assert answer(bisect(matrix, spec, "1.12.0+cpu", "new", "--json")) == (0, "1.12.0+cu113", "new")


def test_a_row_is_built_anew_on_each_torch_unless_its_builder_is_named(matrix, index, repository):
    index.publish(Torch("1.12.0"), Torch("1.13.0"))
    repository.commit(Extension().tree())
    spec = from_git(repository, {"version": "1.12.0"})
    assert "The bad end 1.13.0 passes" in bisect(matrix, spec, "1.12.0", "1.13.0", row="ext@main").stdout
    one_binary = bisect(matrix, spec, "1.12.0", "1.13.0", "--json", row="ext@main~1.12.0")
    assert answer(one_binary) == (0, "1.12.0", "1.13.0")


def test_finds_a_commit_past_one_that_does_not_build(matrix, index, repository):
    index.publish(Torch())
    sound, broken = Extension().tree(), Extension(init=BREAKS).tree()
    trees = [sound, sound, sound, {"build.sh": "exit 1"}, sound, broken, broken]
    commits = [repository.commit({**tree, "number": str(number)}) for number, tree in enumerate(trees)]
    spec = from_git(repository, {"version": "1.12.0"})
    found = bisect(matrix, spec, commits[0][:8], "main", "--torch", "1.12.0", "--json")
    assert answer(found) == (0, commits[4], commits[5])
    assert judgements(found)[commits[3]] == "skip"

    relative = bisect(matrix, spec, "HEAD~2", "main^", "--torch", "1.12.0", "--json")
    assert answer(relative) == (0, commits[4], commits[5])
    too_far = bisect(matrix, spec, "HEAD~40", "HEAD", "--torch", "1.12.0")
    assert too_far.status == 2 and "has no commit HEAD~40" in too_far.stderr

    unbuildable = bisect(matrix, spec, commits[0], commits[3], "--torch", "1.12.0", "--json")
    assert answer(unbuildable) == (0, commits[2], commits[3])


def test_walks_from_a_good_commit_on_a_merged_branch(matrix, index, repository):
    index.publish(Torch())
    base = repository.commit(Extension().tree())
    repository.git("checkout", "-q", "-b", "side")
    side = repository.commit({"side": ""})
    repository.git("checkout", "-q", "main")
    bad = repository.commit({"ext/__init__.py": BREAKS})
    spec = from_git(repository, {"version": "1.12.0"})
    repository.git("merge", "-q", "--no-edit", "side")
    merge = repository.git("rev-parse", "HEAD")
    assert answer(bisect(matrix, spec, side, merge, "--torch", "1.12.0", "--json")) == (0, side, merge)
    assert answer(bisect(matrix, spec, base, merge, "--torch", "1.12.0", "--json")) == (0, base, bad)


def test_a_tag_on_a_release_branch_starts_from_the_merge_base(matrix, index, repository):
    index.publish(Torch())
    base = repository.commit(Extension().wheel().files)
    repository.git("checkout", "-q", "-b", "release")
    repository.commit({"picked": ""}, tag="v1")
    repository.git("checkout", "-q", "main")
    bad = repository.commit({"ext/__init__.py": BREAKS})
    repository.git("checkout", "-q", "-b", "mended")
    repository.commit(Extension().wheel().files, tag="v2")
    repository.git("checkout", "-q", "--orphan", "apart")
    repository.commit({"apart": ""})
    repository.git("checkout", "-q", "main")
    repository.commit({"later": ""})
    spec = from_git(repository, {"version": "1.12.0"}, recipe=recipe(build={"command": COPY}))

    def between(good):
        return bisect(matrix, spec, good, "main", "--torch", "1.12.0", "--json")

    assert answer(between("v1")) == (0, base, bad)
    mended = between("v2")
    assert mended.status == 1 and f"--good v2 --bad {bad[:12]}" in mended.stderr
    apart = between("apart")
    assert apart.status == 2 and "no commit in common" in apart.stderr


@pytest.mark.parametrize(
    ("good", "bad", "row", "status", "message"),
    [
        ("1.12.0", "1.13.0", "ext==1", 2, "did you mean 'ext==1.0'"),
        ("2022-02-30", "2022-03-02", "ext", 2, "'2022-02-30' is no date"),
        ("main", "1.13.0", "ext", 2, "--torch"),
        ("2022-06-01", "1.13.0", "ext", 2, "two dates, two releases"),
        ("1.12.0", "1.12.0", "ext", 2, "the same build"),
        ("1.12.0", "1.14.0", "ext", 3, "no torch 1.14.0"),
        ("2022-06-01", "2022-06-09", "ext", 3, "no two nightlies"),
    ],
)
def test_refuses_a_question_that_has_no_answer(matrix, index, good, bad, row, status, message):
    index.publish(Torch())
    refused = bisect(matrix, published({"version": "1.12.0"}), good, bad, row=row)
    assert refused.status == status
    assert message in refused.stderr


def test_a_row_asks_for_the_night_before_its_commit(matrix, index, repository, commit_at):
    old, new, release = night(1), night(9, "1.13.0"), Torch("1.13.0")
    index.publish(night(0), old, night(4), new, night(10, "1.13.0"), release)
    # The first is of 5 June in UTC, and the nights of the 3rd and the 4th are missing.
    commit_at("2022-06-06T01:00:00+05:00", Extension().tree())
    repository.git("tag", "first")
    commit_at("2022-06-11T23:00:00Z", {"more": ""})
    keys = {"commits": ["first", "main"], "build-with": "night-before"}

    alone = matrix.run(from_git(repository, {"nightly": "night-before"}, **keys))
    paired = {(f"ext@first~{old.name}", old.name): "pass", (f"ext@main~{new.name}", new.name): "pass"}
    assert (alone.status, alone.states) == (0, paired)
    assert matrix.run(from_git(repository, {"version": "1.13.0"}, **keys)).states == {
        **paired,
        (f"ext@first~{old.name}", "1.13.0"): "fail",
        (f"ext@main~{new.name}", "1.13.0"): "pass",
    }

    commit_at("2022-06-12T08:00:00Z", {"ext/__init__.py": BREAKS})
    spec = from_git(repository, {"nightly": "night-before"}, **keys)
    found = bisect(matrix, spec, "first", "main", "--torch", "night-before", "--json")
    assert {trial["cell"]["torch"] for trial in found.json["tried"]} == {
        old.name,
        new.name,
        night(10, "1.13.0").name,
    }
    assert found.json["first_bad"] == repository.git("rev-parse", "main")


@pytest.mark.parametrize(("commit", "reason"), [("main", "nightly-until-20220630"), ("gone", "no tag")])
def test_a_night_before_that_cannot_be_had_gives_no_verdict(matrix, index, repository, commit, reason):
    index.publish(night(60))
    repository.commit(Extension().tree())
    keys = {"commits": [commit], "build-with": "night-before"}
    run = matrix.run(from_git(repository, {"nightly": "night-before"}, **keys))
    assert (run.status, run.cell()["state"]) == (3, "unavailable")
    assert reason in run.cell()["detail"]


@pytest.mark.real
@pytest.mark.slow("torch-2.3")
def test_finds_the_torch_at_which_torchtext_stops_loading(real):
    spec = {
        "python": truth.PYTHON,
        "torch": [{"version": "2.3.1", "requires": ["numpy<2"]}],
        "extensions": [{"recipe": "torchtext", "releases": ["0.18.0"]}],
    }
    found = bisect(real, spec, "2.3.1", "2.4.1", "--json", row="torchtext==0.18.0")
    assert answer(found) == (0, "2.3.1", "2.4.0")
    assert found.json["followed"] == "torch-version"
    assert found.json["torch_range"]
