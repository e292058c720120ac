"""One fault at any request to an index: the answer is right or has status 3, and nothing wrong is kept."""

import itertools
import os
import random
import shutil
import time
from collections import Counter
from dataclasses import replace
from urllib.parse import unquote

import pytest
from support.index import serve_file
from support.loopback import Response
from support.product import PYTHON
from support.shapes import grid, published, told
from support.standin import Extension, Torch, holds
from support.wheels import pure, write_files

SEED = int(os.environ.get("MATRIX_TEST_SEED", "1"))
NIGHTLY = "1.12.0.dev20220721+cpu"
LOGIN_PAGE = Response(
    200,
    b'<html><body><a href="/login">Sign in</a></body></html>',
    {"Content-Type": "text/html", "Cache-Control": "max-age=600"},
)
# Too large to be downloaded whole for a look at it.
BALLAST = {"torch/ballast": random.Random(0).randbytes(1_100_000)}


@pytest.fixture(autouse=True)
def packages(matrix, index):
    """Whatever uv falls back on when it misses a page, an older release or another index, fails."""
    matrix.env["MATRIX_NO_SEARCH"] = 1
    index.publish(
        Torch("1.11.0", "cpu"),
        Torch("1.12.0", "cpu", requires=("triton",), files=BALLAST),
        Torch(NIGHTLY.removesuffix("+cpu"), "cpu"),
        Torch("1.11.0"),
        Extension("ext", "1.0", Torch("1.11.0")),
        Extension("ext", "2.0", requires=("helper",)),
        pure("helper", "1.0"),
        pure("helper", "2.0", requires=("base",)),
        pure("base"),
    )
    index.publish(pure("triton"), at="whl")


def verdicts(outcome):
    return outcome.status, outcome.by("id")


def check(matrix, _):
    return verdicts(matrix("check", "ext", "--torch", "1.12.0+cpu", NIGHTLY, "--python", PYTHON, "--json"))


def check_set(matrix, index):
    write_files(matrix.folder, {"r.txt": f"--extra-index-url {index.torch}/cpu\ntorch\next\n"})
    outcome = matrix("check", "-r", "r.txt", "--python", PYTHON, "--json")
    return verdicts(outcome) if outcome.stdout else (outcome.status, {})


def run(matrix, _):
    probe = holds("__import__('triton') and __import__('helper').__version__ == '2.0' and __import__('base')")
    column = {"version": ">=1.11", "latest": 1, "variants": "cpu"}
    return verdicts(matrix.run(grid(published(probe, releases=">=1", latest=1), torch=column)))


def run_nightly(matrix, _):
    column = {"nightly": {"last": 1}, "variants": "cpu"}
    row = {"recipe": published()["recipe"], "wheels": Extension().wheel().save(matrix.folder)}
    return verdicts(matrix.run(grid(row, torch=column)))


def torchdb_add(matrix, _):
    status = matrix("torchdb", "add", "1.12.0+cpu", NIGHTLY, "--into", "records").status
    listed = matrix("torchdb", "--into", "records", "--json").json["records"]
    return status, {record["version"]: str({**record, "source": ""}) for record in listed}


COMMANDS = [check, check_set, run, run_nightly, torchdb_add]


def other_bytes(index, request, _):
    """Another package's page, metadata without requirements, or a sound wheel that gives another verdict."""
    path = unquote(request.path)
    wheel = index.wheels.get(path.removesuffix(".metadata"))
    if not wheel:
        return index.page("/simple/wheel/")
    if path.endswith(".metadata"):
        content = replace(wheel, requires=()).metadata
    else:
        other = {"torch": Torch(cxx11_abi=True, files=BALLAST), "ext": Extension(against=Torch("1.13.0"))}
        files = other[wheel.name].wheel().files if wheel.name in other else {}
        content = replace(wheel, files=files, requires=()).content
    response = serve_file(request, content)
    return replace(response, headers={**response.headers, "Cache-Control": "max-age=365000000, immutable"})


def stall(*_):
    time.sleep(3)
    return Response(200, b"late", sent=0)


FAULTS = {
    "403": lambda *_: Response(403),
    "404": lambda *_: Response(404),
    "500": lambda *_: Response(500, headers={"Retry-After": "0"}),
    "another page": lambda *_: LOGIN_PAGE,
    "stall": stall,
    "cut": lambda _, __, good: replace(
        good, sent=len(good.body) // 2, headers={**good.headers, "Retry-After": "0"}
    ),
    "other bytes": other_bytes,
}


class Trials:
    """Runs a command from nothing, first with no fault, to learn the right answer and the requests."""

    def __init__(self, matrix, index, command):
        self.matrix, self.index, self.command = matrix, index, command
        self.right = command(matrix, index)
        assert self.right[0] == 0 and self.right[1]
        # Requests overlap, so each goes by its path and its turn among those for that path.
        counts = Counter(request.path for request in index.requests)
        self.requests = [(path, turn) for path, count in sorted(counts.items()) for turn in range(count)]

    def flaw(self, fault, path, turn):
        """What goes wrong with this fault at this request; None if nothing does."""
        matrix, index = self.matrix, self.index
        for folder in (matrix.env["MATRIX_CACHE"], matrix.folder / ".matrix", matrix.folder / "records"):
            shutil.rmtree(folder, ignore_errors=True)
        turns = itertools.count()

        def before(request):
            if request.path == path and next(turns) == turn:
                return FAULTS[fault](index, request, index.serve(request))
            return None

        index.before = before
        if fault == "stall":
            matrix.env["MATRIX_NETWORK_TIMEOUT"] = 1
        answer = status, parts = self.command(matrix, index)
        matrix.env.pop("MATRIX_NETWORK_TIMEOUT", None)
        index.before = lambda _: None
        gaps = {name for name, part in parts.items() if part in ("unavailable", "error")}
        holds_back = status == 3 and all(
            self.right[1].get(name) == parts[name] for name in parts.keys() - gaps
        )
        if answer != self.right and not holds_back:
            return f"{fault} at {path} #{turn} gave {answer}"
        if (later := self.command(matrix, index)) != self.right:
            return f"after {fault} at {path} #{turn}, a clean run gave {later}"
        return None


@pytest.mark.parametrize("command", COMMANDS)
def test_a_sample_of_faults(matrix, index, command):
    trials = Trials(matrix, index, command)
    chance = random.Random(f"{SEED} {command.__name__}")
    for fault in chance.sample(sorted(FAULTS.keys() - {"stall"}), 2):
        assert trials.flaw(fault, *chance.choice(trials.requests)) is None


@pytest.mark.slow("stand-in")
@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("fault", FAULTS)
def test_every_fault_at_every_request(matrix, index, command, fault):
    trials = Trials(matrix, index, command)
    assert [flaw for request in trials.requests if (flaw := trials.flaw(fault, *request))] == []


def test_a_wrong_page_that_uv_has_cached_is_passed_by(matrix, index):
    """The right page of a nightly forbids caching, so it never takes the wrong one's place."""
    assert Trials(matrix, index, run_nightly).flaw("another page", "/whl/nightly/cpu/torch/", 0) is None


def find(matrix, *words):
    return matrix("find", *words, "--python", PYTHON, "--json")


@pytest.mark.parametrize(
    "fault", [403, *(pytest.param(n, marks=pytest.mark.slow("stand-in")) for n in (404, 200))]
)
def test_one_bad_page_does_not_change_what_find_gives(matrix, index, fault):
    index.publish(Torch())
    right = find(matrix, "ext").json["install"]
    assert right == ["torch==1.12.0", "ext==2.0"]
    for turn in range(sum(request.path == "/simple/torch/" for request in index.requests)):
        turns = itertools.count()
        index.before = lambda request, turns=turns, turn=turn: (
            request.path == "/simple/torch/"
            and next(turns) == turn
            and Response(fault, headers={"Content-Type": "text/html"})
        )
        answer = find(matrix, "ext").json
        assert answer["install"] == right or not answer["complete"]


def find_set(matrix, _):
    """An answer with status 3 may be any, so it has no parts to compare."""
    outcome = find(matrix, "ext", "torch")
    return outcome.status, {"install": outcome.json["install"]} if outcome.status != 3 else {}


@pytest.mark.slow("stand-in")
@pytest.mark.parametrize("fault", sorted(FAULTS.keys() - {"other bytes"}))
def test_one_fault_at_each_request_of_find(matrix, index, fault):
    """uv's first set fails, so the search has to go on."""
    index.publish(Torch(), Torch("1.13.0"))
    trials = Trials(matrix, index, find_set)
    assert [flaw for request in trials.requests if (flaw := trials.flaw(fault, *request))] == []


def test_a_set_is_not_called_the_newest_where_a_newer_was_not_read(matrix, index):
    index.publish(Torch())
    index.fail("*/torch-1.12.0-*", 404)
    answer = find(matrix, "ext").json
    assert (answer["install"], answer["complete"]) == (["torch==1.11.0", "ext==1.0"], False)
    assert "newest" not in answer["summary"]


@pytest.mark.parametrize("pattern", ["/simple/*", "/simple/ext/"])
@pytest.mark.parametrize("status", [403, 200])
def test_a_refusal_or_another_page_is_not_an_absent_package(matrix, index, pattern, status):
    index.fail(pattern, status)
    outcome = find(matrix, "ext==2.0")
    assert (outcome.status, "not reachable" in outcome.json["summary"]) == (3, True)


def test_an_extra_index_that_refuses_everything_is_not_passed_over(matrix, index):
    index.publish(Extension("ext", "3.0"), at="private")
    lines = f"--extra-index-url {index.pages.url}/private\ntorch==1.11.0\next\n"
    write_files(matrix.folder, {"r.txt": lines})
    # This index answers 403 for torch, as object stores do for what they lack.
    outcome = matrix("check", "-r", "r.txt", "--json")
    assert (outcome.status, outcome.cell("ext==3.0")["state"]) == (1, "fail"), told(outcome)
    index.fail("/private/*", 403)
    outcome = matrix("check", "-r", "r.txt", "--json")
    assert (outcome.status, "/private" in outcome.stderr) == (3, True), told(outcome)


def test_a_login_page_is_not_an_empty_page_of_links(matrix, index):
    write_files(matrix.folder, {"r.txt": f"-f {index.pages.url}/links/ext/\ntorch==1.11.0\next==1.0\n"})
    index.before = lambda request: request.path == "/links/ext/" and LOGIN_PAGE
    assert matrix("check", "-r", "r.txt").status == 0
    index.before = lambda request: request.path.startswith("/links/") and LOGIN_PAGE
    outcome = matrix("check", "-r", "r.txt")
    assert (outcome.status, "/links/ext/ lists no file" in outcome.stderr) == (3, True)


def test_an_offline_uv_is_not_asked_to_refresh(matrix, index):
    assert check_set(matrix, index)[0] == 0
    matrix.env["UV_OFFLINE"] = 1
    assert check_set(matrix, index)[0] == 0


def pylock(index, *packages):
    text = "lock-version = '1.0'\ncreated-by = 'test'\n"
    for wheel in (package.wheel() for package in packages):
        url = f"{index.default}/{wheel.project}/{wheel.filename}"
        text += f"[[packages]]\nname = '{wheel.name}'\nversion = '{wheel.version}'\n"
        text += f"wheels = [{{url = '{url}', hashes = {{sha256 = '{wheel.sha256}'}}}}]\n"
    return text


def test_a_wheel_that_is_not_the_locked_one_gives_no_verdict(matrix, index):
    broken = Extension("ext", "2.0", Torch("1.11.0"))
    index.publish(Torch())
    write_files(matrix.folder, {"pylock.toml": pylock(index, Torch(), broken)})
    outcome = matrix("check", "-r", "pylock.toml", "--json")
    assert (outcome.status, "not the promised" in outcome.cell("ext==2.0")["detail"]) == (3, True)
    files = broken.wheel().save(matrix.folder), "--torch", Torch().wheel().save(matrix.folder)
    assert matrix("check", *files, "--json").cell()["state"] == "fail"


def test_what_was_read_in_part_is_not_kept_under_the_locks_hash(matrix, index):
    locked, served = Torch(files=BALLAST, cxx11_abi=True), Torch(files=BALLAST)
    index.publish(served, Extension())
    write_files(matrix.folder, {"pylock.toml": pylock(index, locked, Extension())})
    matrix("check", "-r", "pylock.toml")
    files = Extension().wheel().save(matrix.folder), "--torch", locked.wheel().save(matrix.folder)
    assert matrix("check", *files, "--json").cell()["state"] == "fail"
    index.publish(locked)
    assert matrix("check", "-r", "pylock.toml", "--json").cell("ext==1.0")["state"] == "fail"
