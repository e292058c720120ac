"""Passwords and tokens do their job, and appear in nothing that matrix prints or keeps."""

import base64
from urllib.parse import quote

import pytest
from support.faults import built
from support.index import serve_file
from support.loopback import Response, Server
from support.product import PYTHON
from support.shapes import grid, night, published
from support.standin import Extension, Torch, holds, recipe
from support.wheels import Wheel, pure, write_files

# Each starts with the same letters, so that a search also finds one that was cut short.
MARK = "Zq7xW"


def secret(name):
    return f"{MARK}{name}-0123456789"


def assert_kept_secret(matrix, tmp_path, file, *earlier):
    commands = [["report", "--format", form] for form in ("text", "html", "json", "junit", "markdown")]
    commands += [["plan", file], ["plan", file, "--json"]]
    for cell in earlier[0].cells:
        commands += [["show", cell["id"]], ["show", cell["id"], "--json"]]
    for run in [*earlier, *(matrix(*command) for command in commands)]:
        assert run.stdout and MARK not in run.stdout + run.stderr
    kept = [path for path in tmp_path.rglob("*") if path.is_file() and not path.is_symlink()]
    assert matrix.folder / ".matrix/matrix.db" in kept
    assert [path for path in kept if MARK.encode() in path.read_bytes()] == [matrix.folder / file]


def test_an_index_password_reaches_its_server_and_nothing_else(matrix, index, tmp_path):
    password = secret("@index")
    wanted = "Basic " + base64.b64encode(f"me:{password}".encode()).decode()
    index.publish(Torch(), Extension(requires=("helper",)), pure("helper"))
    index.before = lambda request: (
        None
        if request.headers["Authorization"] == wanted
        else Response(401, headers={"WWW-Authenticate": "Basic"})
    )
    url = index.default.replace("://", f"://me:{quote(password)}@")
    matrix.env["UV_DEFAULT_INDEX"] = url
    spec = grid(
        published(holds("__import__('helper')"), index=url, id="good"),
        published(releases="9.9", index=url, id="missing"),
        built(matrix, f"env; echo error: {password}; exit 1", id="tells"),
    )
    run = matrix.run(spec)
    assert run.by("extension") == {"good": "pass", "missing": "unavailable", "tells": "build-failed"}
    assert_kept_secret(matrix, tmp_path, "matrix.yaml", run, matrix.run(spec))


def test_what_children_print_or_raise_is_masked(matrix, index, tmp_path):
    index.publish(Torch(), Extension())
    env = {
        "HF_TOKEN": secret("plain"),
        "PGPASSWORD": secret("joined"),
        "API_KEY": secret("'quo\"te\\"),
        "AWS_SECRET_ACCESS_KEY": "/" + secret("slash"),
        "SIGNING_KEY": f"{secret('line1')}\n{secret('line2')}",
        "MIRROR": f"https://{secret('user')}@127.0.0.1/x?token={secret('query')}",
        "CACHE_KEY": "1.12.0/",
    }
    tells = (
        "import os, sys\n"
        "for shift in range(16): print('x' * (65531 + shift), end=os.environ['HF_TOKEN'])\n"
        "for letter in os.environ['HF_TOKEN']: print(letter, end='', flush=True)\n"
        f"raise RuntimeError('x' * 376 + ' '.join(os.environ[name] for name in {list(env)}))"
    )
    spec = grid(
        published({"command": "env"}, {"code": tells}, env=env, id="probe"),
        built(matrix, 'env; echo "x.cpp:1: error: $HF_TOKEN"; exit 1', env=env, id="build"),
    )
    run = matrix.run(spec)
    assert run.by("id") == {
        f"{cell['extension']}/1.12.0/{cell['python']}": cell["state"] for cell in run.cells
    }
    assert run.by("extension") == {"probe": "fail", "build": "build-failed"}
    assert "error: ***" in run.cell("build")["detail"]
    assert_kept_secret(matrix, tmp_path, "matrix.yaml", run, matrix.run(spec))


def test_a_quoted_error_is_masked_before_it_is_cut(matrix, index, tmp_path):
    index.publish(Torch(), Extension())
    probe = {"name": "tests", "command": 'echo "ValueError: $HF_TOKEN"; exit 1'}
    run = matrix.run(grid(published(probe, env={"HF_TOKEN": secret("long" * 200)})))
    assert "It says: ValueError: " in run.cell()["cause"]["summary"]
    assert_kept_secret(matrix, tmp_path, "matrix.yaml", run)


def test_each_usual_name_for_a_secret_is_masked(matrix, stocked, tmp_path):
    names = ["HF_TOKEN2", "MINIO_ACCESSKEY", "DEPLOY_SECRETS", "secretKey", "DB_PWD", "GOOGLE_CREDENTIALS"]
    names += ["NPM_AUTH", "apiToken", "GPG_PASSPHRASE", "SESSION_COOKIE"]
    env = {name: secret(number) for number, name in enumerate(names)}
    run = matrix.run(grid(published({"command": "env; exit 1"}, env=env)))
    assert run.cell()["state"] == "fail"
    assert_kept_secret(matrix, tmp_path, "matrix.yaml", run)


def test_a_common_word_in_a_key_does_not_spoil_the_lock(matrix, index):
    old = night(1)
    index.publish(old, Extension())
    spec = grid(published(), torch={"nightly": {"last": 1}, "variants": "cpu"})
    assert matrix.run(spec, env={"CHANNEL_KEY": "nightly"}).status == 0
    index.publish(night(0))
    assert matrix.run(spec, "--lock", "1", "--cache", "other").by("torch") == {old.name: "pass"}


def test_the_urls_in_errors_are_masked(matrix, index, nowhere, tmp_path):
    index.publish(Torch(), Extension())
    matrix.env["UV_HTTP_RETRIES"] = 0
    login = nowhere.replace("://", f"://me:{secret('url')}@")
    row = {"recipe": published()["recipe"]}
    run = matrix.run(
        grid(
            published(index=login, id="index"),
            published(id="links", releases="2.0", **{"find-links": f"{nowhere}/?token={secret('links')}"}),
            published(id="requires", requires=f"helper @ {login}/helper-1-py3-none-any.whl"),
            {**row, "git": f"{login}/ext", "id": "git"},
            {**row, "git": nowhere.replace("://", f"://{secret('token')}@") + "/other", "id": "token"},
        )
    )
    assert set(run.states.values()) == {"unavailable"}
    assert_kept_secret(matrix, tmp_path, "matrix.yaml", run)


def test_the_token_of_ccaches_remote_storage_is_masked(matrix, stocked, nowhere, tmp_path):
    env = {"CCACHE_REMOTE_STORAGE": f"{nowhere}/cache|bearer-token={secret('ccache')}"}
    run = matrix.run(grid(built(matrix, "env; exit 1")), env=env)
    files = [path for path in (matrix.folder / ".matrix").rglob("*") if path.is_file()]
    assert any(b"bearer-token=***" in path.read_bytes() for path in files)
    assert MARK not in run.stdout and [path for path in files if MARK.encode() in path.read_bytes()] == []


def test_an_error_of_find_has_no_token(matrix, nowhere):
    (matrix.folder / "requirements.txt").write_text(f"ext @ {nowhere}/${{REPO_TOKEN}}/ext-1.0.tar.gz\n")
    outcome = matrix("find", "-r", "requirements.txt", env={"REPO_TOKEN": secret("folder")})
    assert outcome.status == 2 and "ext-1.0.tar.gz" in outcome.stderr and MARK not in outcome.stderr


def test_masking_leaves_the_names_in_an_install_line(matrix, index):
    index.publish(Torch(), Extension("scatter"))
    outcome = matrix(
        "find", "scatter", "--python", PYTHON, "--installer", "uv", env={"SONAR_PROJECT_KEY": "scatter"}
    )
    assert "uv pip install torch==1.12.0 scatter==1.0" in outcome.stdout and "***" not in outcome.stdout


@pytest.mark.parametrize("command", ["find", "check"])
def test_a_line_is_quoted_with_the_name_of_its_variable(matrix, stocked, nowhere, command):
    for line in f"other @ {nowhere}/${{DEPLOY}}/other-1.0.tar.gz", "other ${DEPLOY}":
        write_files(matrix.folder, {"requirements.txt": line + "\ntorch\n" * (command == "check")})
        outcome = matrix(command, "-r", "requirements.txt", "--python", PYTHON, env={"DEPLOY": MARK})
        assert "${DEPLOY}" in outcome.stdout + outcome.stderr and MARK not in outcome.stdout + outcome.stderr


def test_masking_leaves_an_install_line_that_runs(matrix, index):
    index.publish(Torch(), Extension("scatter"))
    server, _, folder = index.default.rstrip("/").rpartition("/")
    write_files(matrix.folder, {"requirements.txt": f"--index-url {server}/${{PLACE}}\nscatter\n"})
    words = ["find", "-r", "requirements.txt", "--python", PYTHON, "--installer", "uv"]
    env = {"SONAR_PROJECT_KEY": "scatter", "PLACE": folder}
    line = f"uv pip install torch==1.12.0 scatter==1.0 --index-url {server}/${{PLACE}}"
    assert matrix(*words, "--json", env=env).json["command"] == line
    assert line in matrix(*words, env=env).stdout


class Tenants(Server):
    """Gives each of two tokens other bytes under the same names, and nothing to anyone else."""

    def __init__(self):
        self.wheels = {
            secret(name): [
                Extension(mark=mark).wheel(),
                Wheel("helper", "1.0", {"helper.py": f"mark = {mark}"}),
            ]
            for mark, name in enumerate(["alpha", "beta"])
        }
        super().__init__(self.serve)

    def serve(self, request):
        path, mark, query = request.path.partition("?")
        for wheel in next((own for token, own in self.wheels.items() if token in request.path), ()):
            if path.endswith(wheel.filename):
                return serve_file(request, wheel.content)
            if path.endswith(f"/{wheel.name}/"):
                page = f'<a href="{wheel.filename}{mark}{query}">{wheel.filename}</a>'
                return Response(200, page.encode(), {"Content-Type": "text/html"})
        return Response(404)


@pytest.fixture(
    params=[
        ("index", "{url}/t/{token}/simple", "ext"),
        ("find-links", "{url}/ext/?token={token}", "ext"),
        ("requires", "helper @ {url}/t/{token}/helper-1.0-py3-none-any.whl", "helper"),
    ],
    ids=lambda way: way[0],
)
def two_tokens(request, index):
    """Two rows that differ only in a token. Each passes only with its own token's bytes."""
    key, address, module = request.param
    index.publish(Torch(), *([Extension()] if module == "helper" else []))
    with Tenants() as server:
        yield grid(
            *(
                published(
                    holds(f"__import__('{module}').mark == {mark}"),
                    id=f"row-{mark}",
                    **{key: address.format(url=server.url, token=token)},
                )
                for mark, token in enumerate(server.wheels)
            )
        )


def test_addresses_that_differ_only_in_a_token_get_their_own_files(matrix, two_tokens):
    assert matrix.run(two_tokens).by("extension") == {"row-0": "pass", "row-1": "pass"}


def test_a_lock_without_tokens_replays_each_tokens_files(matrix, two_tokens):
    first = matrix.run(two_tokens)
    assert MARK not in first.stdout + (matrix.folder / ".matrix/locks/1.json").read_text()
    replay = matrix.run(two_tokens, "--lock", ".matrix/locks/1.json", "--cache", "empty")
    assert replay.by("extension") == {"row-0": "pass", "row-1": "pass"}
    assert replay.json["run"]["warnings"] == []


@pytest.fixture
def named_like_a_secret(matrix, index):
    """A matrix whose package and column have the names that two variables of a CI job hold."""
    index.publish(Torch(), Extension("widgets"))
    matrix.env.update(SONAR_PROJECT_KEY="widgets", DEPLOY_KEY="production")
    row = {"recipe": recipe(name="widgets"), "releases": "1.0"}
    return matrix.write({"torch": {"version": "1.12.0", "id": "production"}, "extensions": row})


@pytest.mark.parametrize("command", ["run", "plan", "check"])
def test_a_declared_name_is_never_masked(matrix, named_like_a_secret, command):
    outcome = matrix(command, named_like_a_secret, "--json")
    assert list(outcome.by("id")) == [f"widgets==1.0/production/{PYTHON}"]
    assert (list(outcome.rows), list(outcome.columns)) == (["widgets==1.0"], ["production"])
    assert "widgets==1.0" in matrix(command, named_like_a_secret).stdout


def test_a_cell_named_like_a_secret_is_found_and_replayed(matrix, named_like_a_secret):
    assert matrix("run", named_like_a_secret).status == 0
    replay = matrix("run", named_like_a_secret, "--json", "--lock", "1", "--cache", "empty")
    assert (replay.cell()["state"], replay.json["run"]["warnings"]) == ("pass", [])
    assert matrix("show", f"widgets==1.0/production/{PYTHON}", "--run", "1").status == 0


def test_a_variable_that_is_not_set_is_named(matrix, index, stocked):
    login = index.default.replace("://", "://me:${DEPLOY}@")
    write_files(matrix.folder, {"login.txt": f"ext\n--extra-index-url {login}\n"})
    for command in "check", "find":
        refused = matrix(command, "-r", "login.txt")
        assert refused.status == 2 and "login.txt:2: the variable DEPLOY is not set" in refused.stderr
    write_files(matrix.folder, {"source.txt": f"torch\next\ntool @ git+{login}/tool.git\n"})
    assert matrix("check", "-r", "source.txt", "--json").cell("ext==1.0")["state"] == "links"
