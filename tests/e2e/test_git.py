"""Sources from git: refs, submodules, transports and credentials."""

import getpass
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack

import pytest
from support.git import GitServer
from support.loopback import Proxy, self_signed
from support.product import wait_for
from support.standin import Extension, Torch, recipe
from support.wheels import write_files

TOKEN = "t0ken-for-this-test"
# The repositories hold the library ready-made, since it is the checkout that is under test here.
COPY = {"kind": "command", "command": "cp -r ext {out}"}


def files(**modules):
    return {**Extension().wheel().files, **{f"ext/{name}.py": text for name, text in modules.items()}}


def grid(url, commits="main", *probes, build=COPY):
    row = {"recipe": recipe(*probes, build=build), "git": url, "commits": commits}
    return {"torch": {"version": "1.12.0"}, "extensions": row}


def everything_written(run, *folders):
    paths = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return b"".join([(run.stdout + run.stderr).encode(), *(path.read_bytes() for path in paths)])


@pytest.fixture(autouse=True)
def torch(index):
    index.publish(Torch())


def test_every_kind_of_ref_is_pinned_to_its_commit(matrix, git_server):
    repository = git_server.create("ext")
    commits = {"v1": repository.commit(files(which="'v1'"), tag="v1")}
    for length in (8, 40):
        commit = repository.commit(files(which=repr(length)))
        commits[commit[:length]] = commit
    repository.git("checkout", "-q", "-b", "fix/it")
    commits["fix/it"] = repository.commit(files(which="'branch'"))
    repository.git("checkout", "-q", "main")
    commits["light"] = repository.commit(files(which="'light'"))
    repository.git("tag", "light")
    repository.commit(files(which="'head'"))

    tell = {
        "name": "tell",
        "code": "import ext\nraise ValueError(open(ext.__path__[0] + '/which.py').read())",
    }
    run = matrix.run(grid(repository.url, list(commits), tell))
    assert [row["commit"] for row in run.rows.values()] == list(commits.values())
    for name, row in run.rows.items():
        assert repository.git("show", f"{row['commit']}:ext/which.py") in run.probe("tell", name)["detail"]


def test_a_branch_is_followed_and_a_full_id_needs_no_server_twice(matrix, git_server):
    repository = git_server.create("ext")
    first = repository.commit(files())
    assert matrix.run(grid(repository.url)).rows["ext@main~1.12.0"]["commit"] == first
    second = repository.commit(files(more=""))
    run = matrix.run(grid(repository.url))
    assert (run.rows["ext@main~1.12.0"]["commit"], run.tasks("built")) == (second, ["ext@main~1.12.0"])

    shutil.rmtree(repository.path)
    run = matrix.run(grid(repository.url, first))
    assert (run.status, run.tasks("built")) == (0, [])


def test_a_commit_on_no_branch_is_fetched_by_its_full_id(matrix, git_server):
    repository = git_server.create("ext")
    repository.git("config", "uploadpack.allowAnySHA1InWant", "true")
    repository.commit(files())
    pull_request = repository.commit(files(proposed=""))
    repository.git("update-ref", "refs/pull/1/head", pull_request)
    repository.git("reset", "-q", "--hard", "HEAD^")
    assert (
        matrix.run(grid(repository.url, pull_request, {"name": "new", "import": "ext.proposed"})).status == 0
    )


def test_a_local_repository_gives_its_commits_and_not_its_tree(matrix, repository):
    head = repository.commit(files())
    write_files(repository.path, {"ext/__init__.py": "raise SystemExit('uncommitted')"})
    inline = recipe(build={**COPY, "command": f"test $(git rev-parse HEAD) = {head} && cp -r ext {{out}}"})
    run = matrix.run(
        {"torch": {"version": "1.12.0"}, "extensions": {"recipe": {**inline, "git": "../repository"}}}
    )
    assert (run.cell()["state"], [row["commit"] for row in run.rows.values()]) == ("pass", [head])


def test_nested_submodules_come_at_their_recorded_commits(matrix, git_server):
    top, middle, leaf = map(git_server.create, ["ext", "middle", "leaf"])
    middle.add_submodule("leaf", "../leaf", leaf.commit({"value.py": "value = 'pinned'"}))
    leaf.commit({"value.py": "value = 'moved on'"})
    top.add_submodule("ext/middle", middle.url, middle.commit())
    top.commit(files())
    probe = {"name": "leaf", "code": "from ext.middle.leaf.value import value\nassert value == 'pinned'"}
    assert matrix.run(grid(top.url, "main", probe)).cell()["state"] == "pass"
    without = matrix.run(grid(top.url, "main", probe, build={**COPY, "submodules": False}))
    assert without.probes() == {"import": "pass", "leaf": "fail"}


def test_what_cannot_be_fetched_costs_only_its_own_row(matrix, git_server, nowhere):
    repository = git_server.create("ext")
    repository.commit(files(), tag="good")
    repository.add_submodule("lost", f"{nowhere}/lost", "1" * 40)
    repository.commit(tag="lost-submodule")
    spec = grid(repository.url, ["good", "no-such-ref", "lost-submodule"])
    others = [
        {**spec["extensions"], "git": url, "commits": "main"} for url in (nowhere, f"{git_server.url}/no")
    ]
    rows = [spec["extensions"], {**others[0], "id": "no-server"}, {**others[1], "id": "no-repository"}]
    run = matrix.run({**spec, "extensions": rows})
    lost = ["ext@no-such-ref~1.12.0", "ext@lost-submodule~1.12.0", "no-server", "no-repository"]
    assert run.by("extension") == {"ext@good~1.12.0": "pass", **dict.fromkeys(lost, "unavailable")}
    assert "no-such-ref" in run.cell(lost[0])["detail"]
    assert run.status == 3


@pytest.mark.parametrize("given", ["in the URL", "in the environment"])
def test_a_token_opens_the_repository_and_is_written_nowhere(matrix, git_server, tmp_path, given):
    git_server.token = TOKEN
    repository = git_server.create("ext")
    repository.add_submodule("inner", "../inner", git_server.create("inner").commit())
    repository.commit(files())
    url, env = repository.url, {"MATRIX_GIT_TOKEN": TOKEN, "MATRIX_GIT_HOST": "127.0.0.1"}
    if given == "in the URL":
        url, env = url.replace("//", f"//user:{TOKEN}@"), {}
    run = matrix.run(grid(url, ["main", "absent"]), env=env)
    assert run.by("extension") == {"ext@main~1.12.0": "pass", "ext@absent~1.12.0": "unavailable"}
    assert TOKEN.encode() not in everything_written(run, matrix.folder / ".matrix", tmp_path / "cache")


def test_a_token_goes_to_its_own_host_only_and_a_wrong_one_is_not_tried_forever(matrix, git_server):
    git_server.token = TOKEN
    repository = git_server.create("ext")
    repository.commit(files())
    elsewhere = {"GITHUB_TOKEN": TOKEN, "MATRIX_GIT_TOKEN": TOKEN, "MATRIX_GIT_HOST": "git.example.invalid"}
    assert matrix.run(grid(repository.url), env=elsewhere).cell()["state"] == "unavailable"
    assert git_server.credentials() == set()

    wrong = {"MATRIX_GIT_TOKEN": "wrong", "MATRIX_GIT_HOST": "127.0.0.1"}
    assert matrix.run(grid(repository.url), env=wrong).cell()["state"] == "unavailable"
    assert "wrong" in git_server.credentials()
    assert len(git_server.requests) < 12


def test_https_trusts_ssl_cert_file_and_goes_through_the_proxy(matrix, tmp_path):
    certificate = self_signed(tmp_path)
    with GitServer(tmp_path / "served", certificate=certificate) as server, Proxy(server) as proxy:
        repository = server.create("ext")
        repository.add_submodule("inner", "../inner", server.create("inner").commit())
        repository.commit(files())
        cell = matrix.run(grid(repository.url)).cell()
        assert (cell["state"], server.requests) == ("unavailable", [])
        assert "certificate" in cell["detail"]

        env = {"SSL_CERT_FILE": certificate, "https_proxy": proxy.url, "no_proxy": ""}
        assert matrix.run(grid(repository.url), env=env).cell()["state"] == "pass"
        assert len(proxy.requests) >= 2


@pytest.fixture
def ssh(tmp_path):
    """The port of a loopback sshd, and the socket of an agent with the one key that it accepts."""
    sshd = shutil.which("sshd", path=os.environ["PATH"] + ":/usr/sbin")
    if not sshd:
        pytest.skip("NOT RUN: it needs sshd (Debian: openssh-server)")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # as its service would; it does not start as root without
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-f", tmp_path / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = [
        f"ListenAddress 127.0.0.1:{port}",
        f"HostKey {tmp_path}/host",
        f"AuthorizedKeysFile {tmp_path}/user.pub",
        f"PidFile {tmp_path}/sshd.pid",
        "StrictModes no",
        "PasswordAuthentication no",
        "KbdInteractiveAuthentication no",
    ]
    (tmp_path / "sshd_config").write_text("\n".join(settings) + "\n")
    agent = tmp_path / "agent"
    with ExitStack() as stack:
        for command in ([sshd, "-D", "-e", "-f", tmp_path / "sshd_config"], ["ssh-agent", "-D", "-a", agent]):
            stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
        wait_for(lambda: agent.exists() and (tmp_path / "sshd.pid").exists())
        subprocess.run(
            ["ssh-add", tmp_path / "user"], env={**os.environ, "SSH_AUTH_SOCK": str(agent)}, check=True
        )
        host_key = (tmp_path / "host.pub").read_text()
        write_files(tmp_path / "home", {".ssh/known_hosts": f"[127.0.0.1]:{port} {host_key}"})
        yield port, agent


@pytest.mark.slow("stand-in")
def test_ssh_uses_the_agent(matrix, repository, ssh):
    port, agent = ssh
    repository.commit(files())
    spec = grid(f"ssh://{getpass.getuser()}@127.0.0.1:{port}{repository.path}")
    assert matrix.run(spec).cell()["state"] == "unavailable"
    assert matrix.run(spec, env={"SSH_AUTH_SOCK": agent}).cell()["state"] == "pass"
