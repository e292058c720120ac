"""What a released `matrix` stored still opens, and what it offered is still there."""

import contextlib
import json
import re
import shutil
import sqlite3
from pathlib import Path
from urllib.parse import unquote

import pytest
from scenario import Project, helps, play, reads_numel, replacing, rewrite, yaml_keys
from support import ROOT
from support.causes import cause_of, text_of
from support.product import PYTHON, Outcome
from support.spread import essence
from support.standin import Extension
from support.wheels import PLATFORM

RELEASES = sorted(Path(__file__).parent.glob("v[0-9]*"))
# The keys of these objects are data, not fields.
MAPS = ("pins", "hashes", "modules", "preloaded")
# The first release had neither torch records nor rows from source packages.
from_v2_on = pytest.mark.parametrize("release", RELEASES[1:], ids=lambda folder: folder.name)


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def copy(matrix, release):
    """The recording as it is, in the working folder."""
    return shutil.copytree(release, matrix.folder, dirs_exist_ok=True)


@pytest.fixture
def project(copy, index, git_server):
    """The first night's index again, with the copy changed as if it had been recorded on this machine."""
    project = Project(index, git_server)
    made = json.loads((copy / "made.json").read_text())
    pairs = {**project.places(), made["platform"]: PLATFORM, made["commit"]: project.commit}
    pairs.update({form.format(made["python"]): form.format(PYTHON) for form in ("Python {}", "/{}", '"{}"')})

    # Another compiler gives the stand-in other bytes.
    lock = printed(copy, "run").json["lock"]
    for package in (package for pin in lock["pins"].values() for package in pin["packages"]):
        path = unquote(package["url"].split("/", 3)[3]).replace(made["platform"], PLATFORM)
        if path.startswith("whl/"):
            # The recording's index kept files under their package's page, and not beside it.
            folder, page, file = path.rsplit("/", 2)
            pairs[f"/{folder}/{page}/"] = f"/{folder}/"
            path = f"{folder}/{file}"
        wheel = index.wheels[f"/{path}"]
        pairs[package["sha256"] or lock["hashes"][package["url"]]] = wheel.sha256
        if package["stamp"]:
            pairs[f'"size":{package["size"]},'] = f'"size":{len(wheel.content)},'
            pairs[json.dumps(package["stamp"])] = json.dumps(f'{len(wheel.content)} "{wheel.sha256[:32]}"')
    replace = replacing(pairs)
    rewrite(copy, lambda text: PYTHON if text == made["python"] else replace(text))
    return project


def printed(folder, name):
    return Outcome(0, (folder / f"json/{name}.json").read_text(), "")


def stored(state, query):
    with contextlib.closing(sqlite3.connect(state / "matrix.db")) as database:
        return database.execute(query).fetchall()


def lost(old, new, path=""):
    """The paths of the values in `old` that `new` lacks or has otherwise. It may have further fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        parts = [(f"{path}.{key}", value, new.get(key, ...)) for key, value in old.items()]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        parts = [(f"{path}[{n}]", *pair) for n, pair in enumerate(zip(old, new))]
    elif path.endswith(".cause.fix") and isinstance(new, str):
        # Where the same binary passes is put in front when a run is read: of the fix, or of the evidence.
        return [] if new.endswith(old) else [path]
    elif path.endswith(".cause.evidence") and isinstance(new, list) and new[1:] == old:
        return [] if new[0].startswith("The same binary") else [path]
    else:
        return [] if old == new else [path]
    return [found for inner, before, after in parts for found in lost(before, after, inner)]


def fields(value, path=""):
    """Every path in a JSON value, alone and with the type of what it holds."""
    found = {path}
    if value is not None:
        found.add(f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}")
    if isinstance(value, dict):
        for key, child in value.items():
            found |= fields(child, f"{path}.{'*' if path.rpartition('.')[2] in MAPS else key}")
    elif isinstance(value, list):
        for child in value:
            found |= fields(child, f"{path}[]")
    return found


def offers(text):
    """The flags in a help text, the choices of each, and the positional arguments by their place."""
    found = set()
    for names, value in re.findall(r"^  (-\S+)(?: (\S+))?", text, re.MULTILINE):
        for name in names.split(","):
            found |= {name, *(f"{name} {choice}" for choice in value.split("|") if "|" in value)}
    positionals = text.partition("Positionals:\n")[2].partition("\n\n")[0]
    return found | {
        f"argument {n + 1}" for n, _ in enumerate(re.findall(r"^  \S", positionals, re.MULTILINE))
    }


def files_in(lock):
    return {
        unquote(one["url"].rpartition("/")[2]) for pin in lock["pins"].values() for one in pin["packages"]
    }


def test_every_stored_value_comes_back(matrix, copy):
    # From schema 2 on, a run has only the digest of its lock.
    in_place = stored(copy / "state", "PRAGMA user_version") == [(1,)]
    lock = "lock" if in_place else "(SELECT text FROM texts WHERE digest = lock)"
    runs = stored(copy / "state", f"SELECT id, info, {lock} FROM runs ORDER BY id")
    cells = stored(copy / "state", "SELECT run, cell, evidence FROM cells ORDER BY run, position")
    assert {json.loads(cell)["state"] for _, cell, _ in cells} >= {"pass", "fail", "build-failed"}

    for number, info, lock in runs:
        report = matrix("report", number, "--json", "--state", "state").json
        assert lost({"run": json.loads(info), "lock": json.loads(lock)}, report) == []
        own = [(json.loads(cell), evidence) for run, cell, evidence in cells if run == number]
        assert len(own) == len(report["cells"])
        for (cell, evidence), reported in zip(own, report["cells"]):
            # These two come from the runs before.
            del cell["history"], cell["change"]
            assert lost(cell, reported) == []
            shown = matrix("show", cell["id"], "--run", number, "--json", "--state", "state").json
            assert lost({**cell, "evidence": evidence and json.loads(evidence)}, shown) == []


def test_stored_runs_are_listed_compared_and_reported_as_they_were(matrix, copy):
    for name, words in [("runs", []), ("diff", [1, 2]), ("report", [2])]:
        assert lost(printed(copy, name).json, matrix(name, *words, "--json", "--state", "state").json) == []
    for form in ("text", "html", "junit", "markdown"):
        assert "cxx11-abi" in matrix("report", 2, "--format", form, "--state", "state").stdout


@pytest.mark.parametrize("name", ["run", "check"])
def test_saved_json_is_reported_whole(matrix, copy, name):
    saved = printed(copy, name).json
    again = matrix("report", f"json/{name}.json", "--json").json
    assert lost({key: saved[key] for key in ("run", "covers", "cells") if saved[key]}, again) == []


def test_a_lock_replays_its_own_files_though_there_are_newer_ones(matrix, copy, project, index):
    first = printed(copy, "run")
    project.publish_newer_everything()
    replay = matrix.run(Path("nightly.yaml"), "--lock", "state/locks/1.json")
    assert "lock had no answer" not in replay.stderr + replay.stdout
    assert (replay.status, replay.by("id")) == (0, first.by("id"))
    assert set(index.downloads()) == files_in(first.json["lock"])
    assert {row["commit"] for row in replay.rows.values()} == {"", project.commit}

    for lock in ("1", "json/plan.json"):
        plan = matrix.plan(Path("nightly.yaml"), "--lock", lock, "--state", "state")
        assert list(plan.by("id")) == list(first.by("id"))
    unlocked = files_in(matrix.plan(Path("nightly.yaml")).json["lock"])
    newer = {name.partition("-")[0] for name in unlocked - files_in(first.json["lock"])}
    assert newer >= {"torch", "ext", "base"}


@from_v2_on
def test_a_lock_answers_for_a_source_package_that_has_left_the_index(matrix, copy, project):
    recorded = printed(copy, "plan-source").json["lock"]
    assert "packed-1.0.tar.gz" in files_in(recorded)
    plan = matrix.plan(Path("source.yaml"), "--lock", "json/plan-source.json")
    assert "lock had no answer" not in plan.stderr + plan.stdout
    assert lost(recorded["pins"], plan.json["lock"]["pins"]) == []


def test_shards_merge(matrix, copy):
    evidence = {
        cell: json.loads(text)
        for shard in ("shard-1", "shard-2")
        for cell, text in stored(copy / shard, "SELECT id, evidence FROM cells WHERE NOT elsewhere")
        if text
    }
    merged = matrix("merge", "shard-2", "shard-1", "--json")
    old, new = json.loads(json.dumps([essence(printed(copy, "merge")), essence(merged)]))
    assert lost(old, new) == []
    assert lost(printed(copy, "merge").json["lock"], merged.json["lock"]) == []
    for cell in (cell for cell in merged.cells if cell["state"] != "excluded"):
        assert lost(evidence[cell["id"]], matrix("show", cell["id"], "--json").json["evidence"]) == []
        assert (matrix.folder / cell["log"]).is_relative_to(matrix.folder / ".matrix/logs")


def test_a_run_serves_as_a_baseline(matrix, copy, project):
    def changes(*words):
        run = matrix.run(Path("nightly.yaml"), *words)
        return run.status, {cell["torch"]: cell["change"] for cell in run.cells if cell["change"]}

    nightly = "1.12.0.dev20220602+cpu"
    project.break_the_nightly()
    # The second stored run has the broken nightly already, and the first does not.
    assert changes("--state", "state", "--baseline") == (0, {})
    assert changes("--state", "state", "--baseline", "1") == (1, {nightly: "regressed"})
    assert changes("--baseline", "json/run.json") == (1, {nightly: "regressed"})


@from_v2_on
@pytest.mark.parametrize("folder", ["torchdb", "torchdb-chain"])
def test_a_torch_record_opens_whole(matrix, copy, folder):
    shown = matrix("torchdb", "show", "7.*", "--json", env={"MATRIX_TORCHDB": copy / folder}).json["details"]
    recorded = printed(copy, "torchdb-show").json["details"]
    assert [details["layouts"]["c10::TensorImpl"]["offset numel_"] for details in recorded] == [8, 0]
    for details in recorded:
        del details["summary"]["source"]
    assert lost(recorded, shown) == []
    assert {Path(details["summary"]["source"]).parent for details in shown} == {copy / folder}


@from_v2_on
def test_a_torch_record_gives_verdicts_with_no_torch_at_hand(matrix, copy, index):
    made = json.loads((copy / "made.json").read_text())
    if made["platform"] != PLATFORM:
        pytest.skip(f"NOT RUN: the records are for {made['platform']}")
    wheels = [package.wheel().save(matrix.folder) for package in (reads_numel(), Extension("other"))]
    records = {"MATRIX_TORCHDB": copy / "torchdb", "MATRIX_NO_SEARCH": "1"}
    checked = matrix("check", *wheels, "--torch", "all", "--python", PYTHON, "--json", env=records)
    # The exports, the landmarks and the layouts each decide one of these.
    assert checked.cell("counts==1.0", "7.1.0")["state"] == "links"
    assert cause_of(checked.cell("other==1.0", "7.1.0")) == "torch-version"
    assert checked.rows["counts==1.0"]["needs"]["built-for"] == "7.1.0"
    moved = checked.cell("counts==1.0", "7.3.0")["cause"]
    assert moved["id"] == "torch-layout" and "numel_ is 8 in the binary and 0 here" in text_of(moved)
    assert index.requests == []


def test_no_command_or_flag_is_gone(matrix, release):
    def offered(texts):
        return {f"{command} {offer}" for command, text in texts.items() for offer in offers(text)}

    old = offered({path.stem: path.read_text() for path in release.glob("help/*.txt")})
    assert old >= {"run -j", "run --jobs", "report --format junit", "diff argument 2"}
    assert old - offered(helps(matrix)) == set()


def test_no_key_of_a_file_is_gone(release):
    old = set((release / "keys.txt").read_text().split())
    assert "matrix.extensions.recipe.build.variants.*.device-code" in old
    assert old - yaml_keys(ROOT / "schemas") == set()


def test_no_json_field_is_gone(matrix, index, git_server):
    now = play(matrix, Project(index, git_server))
    old = {
        field
        for release in RELEASES
        for path in release.glob("json/*.json")
        for field in fields(json.loads(path.read_text()), path.stem)
    }
    assert "show-torch-version.evidence.linkage.binaries[].missing[].owner: str" in old
    assert sorted(old.difference(*(fields(json.loads(text), name) for name, text in now.items()))) == []
