"""A server's fault leaves no verdict and nothing in the cache, and is tried again where that can help."""

import time
from dataclasses import replace
from fnmatch import fnmatch

import pytest
from support.index import serve_file
from support.loopback import Response
from support.shapes import COPY, grid, published
from support.standin import Extension, Torch, recipe

AT_ONCE = {"Retry-After": "0"}
SILENCE = 4


def stall(_):
    time.sleep(SILENCE)
    return Response(200, b"late", sent=0)


def spoil(good):
    """Changes a byte of the first member, and nothing in the archive's directory."""
    return replace(good, body=good.body[:70] + bytes([good.body[70] ^ 1]) + good.body[71:])


# What becomes of a good response, the cell's state, and words of which its reason has one.
FAULTS = {
    "403": (lambda _: Response(403), "unavailable", ["403"]),
    "429": (lambda _: Response(429, headers=AT_ONCE), "unavailable", ["429"]),
    "500": (lambda _: Response(500, headers=AT_ONCE), "unavailable", ["500"]),
    "cut": (
        lambda good: replace(good, sent=len(good.body) // 2, headers={**good.headers, **AT_ONCE}),
        "unavailable",
        ["transfer closed", "end of file", "EOF", "stream ended"],
    ),
    "stall": (stall, "unavailable", ["too slow", "time", "does not answer"]),
    # libcurl averages a transfer's speed over several seconds.
    "stall-midway": (
        lambda good: replace(good, sent=len(good.body) // 2, pause=3 * SILENCE),
        "unavailable",
        ["too slow", "time", "does not answer"],
    ),
    "spoiled": (spoil, "error", ["hash", "corrupt", "CRC", "deflate"]),
}
SERVER_FAULTS = [name for name in FAULTS if name != "spoiled"]

# The column's wheel has a hash, so uv fetches it; matrix itself fetches a row's, and one without a hash.
WHEELS = {
    "column": ("*/torch-1.12.0-*.whl", "1.12.0"),
    "unhashed": ("*/torch-1.12.0%2Bcpu-*.whl", "1.12.0+cpu"),
    "row": ("*/ext-*.whl", "1.12.0"),
}


@pytest.fixture(autouse=True)
def packages(index):
    index.publish(Torch(), Torch(variant="cpu"), Extension(), hashed=False)


def disturb(index, pattern, fault, times=1000):
    """Applies the fault to whole downloads of the wheel. Returns the list of the requests that it met."""
    met = []

    def before(request):
        # uv asks for the rest of a download that broke off.
        whole = request.method == "GET" and request.headers.get("Range", "-").endswith("-")
        if len(met) == times or not whole or not fnmatch(request.path, pattern):
            return None
        met.append(request)
        path = request.path.replace("%2B", "+")
        return FAULTS[fault][0](serve_file(request, index.wheels[path].content))

    index.before = before
    return met


def patience(fault):
    return {"MATRIX_NETWORK_TIMEOUT": 1} if fault.startswith("stall") else {}


def assert_no_verdict(run, fault):
    _, state, words = FAULTS[fault]
    cell = run.cell()
    assert (run.status, cell["state"], cell["cause"]) == (3, state, None)
    assert any(word in cell["detail"] for word in words), cell["detail"]


def cases(quick):
    """Every wheel with every fault. Those that spend seconds on waiting are slow tests."""
    return [
        pytest.param(
            wheel, fault, marks=[] if f"{wheel} {fault}" in quick else [pytest.mark.slow("stand-in")]
        )
        for wheel in WHEELS
        for fault in FAULTS
    ]


@pytest.mark.parametrize(
    ("wheel", "fault"),
    cases(
        ["row 403", "row 429", "row 500", "row cut", "row spoiled", "unhashed spoiled"]
        + ["column 403", "column spoiled"]
    ),
)
def test_a_download_that_always_fails(matrix, index, wheel, fault):
    pattern, torch = WHEELS[wheel]
    spec = grid(published(), torch=torch)
    met = disturb(index, pattern, fault)
    assert_no_verdict(matrix.run(spec, env=patience(fault)), fault)
    assert len(met) == 1 if fault in ("403", "spoiled") else len(met) > 2
    index.before = lambda _: None
    assert matrix.run(spec).cell()["state"] == "pass"


@pytest.mark.parametrize(
    ("wheel", "fault"),
    [
        case
        for case in cases(["row cut", "row stall", "unhashed 429", "column cut"])
        if case.values[1] not in ("403", "spoiled")
    ],
)
def test_a_download_that_fails_twice_is_tried_again(matrix, index, wheel, fault):
    pattern, torch = WHEELS[wheel]
    met = disturb(index, pattern, fault, times=2)
    assert matrix.run(grid(published(), torch=torch), env=patience(fault)).cell()["state"] == "pass"
    assert len(met) == 2


@pytest.mark.parametrize("wheel", ["column", "row"])
def test_a_sound_wheel_with_the_wrong_hash_is_never_installed(matrix, index, tmp_path, wheel):
    ran = tmp_path / "ran"
    code = f"\nopen('{ran}', 'w').close()\n"
    other = Torch(init=code) if wheel == "column" else Extension(init=code)
    index.before = lambda request: (
        serve_file(request, other.wheel().content) if fnmatch(request.path, WHEELS[wheel][0]) else None
    )
    cell = matrix.run(grid(published())).cell()
    assert (cell["state"], "hash" in cell["detail"].lower(), ran.exists()) == ("error", True, False)
    index.before = lambda _: None
    assert (matrix.run(grid(published())).status, ran.exists()) == (0, False)


@pytest.mark.parametrize("status", [429, 500])
def test_a_failing_index_does_not_shrink_a_range(matrix, index, status):
    index.publish(Torch(variant="cu113"))
    index.fail("/whl/cu113/*", status)
    spec = {"torch": {"version": ">=1.12", "variants": ["cpu", "cu113"]}, "extensions": published()}
    run = matrix.run(spec, env={"UV_HTTP_RETRIES": 0})
    assert (run.status, run.by("torch")) == (3, {"1.12.0+cpu": "pass", "1.12.0+cu113": "unavailable"})
    assert str(status) in run.cell(column="1.12.0+cu113")["detail"]


def disturb_git(server, fault, times=1000):
    """Applies the fault to the request for a pack. Returns a matrix that needs one."""
    repository = server.create("ext")
    repository.commit(Extension().wheel().files)
    met = []

    def respond(request):
        good = server.backend(request)
        if request.method != "POST" or len(met) == times:
            return good
        met.append(request)
        return FAULTS[fault][0](good)

    server.respond = respond
    return grid({"recipe": recipe(build={"command": COPY}), "git": repository.url})


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(name, marks=[] if name in ("403", "stall") else pytest.mark.slow("stand-in"))
        for name in SERVER_FAULTS
    ],
)
def test_a_git_server_that_always_fails(matrix, git_server, fault):
    spec = disturb_git(git_server, fault)
    assert_no_verdict(matrix.run(spec, env=patience(fault)), fault)
    git_server.respond = git_server.backend
    assert matrix.run(spec).cell()["state"] == "pass"


@pytest.mark.parametrize("fault", ["429", "500", "cut"])
def test_a_git_server_that_fails_once_is_tried_again(matrix, git_server, fault):
    assert matrix.run(disturb_git(git_server, fault, times=1)).cell()["state"] == "pass"
