"""Each way of giving uv a password serves our own downloads too."""

import base64
import subprocess
from urllib.parse import quote

import pytest
from support.loopback import Response
from support.product import UV
from support.shapes import grid, published, told
from support.wheels import write_files

PASSWORD = "Zq7xW@made/up-0123456789"
KEYRING = f"""#!/bin/sh
case "$*" in *"--mode creds"*) echo me ;; esac
echo '{PASSWORD}'
"""


def netrc(env, home, url):
    env["NETRC"] = (
        write_files(home, {"logins": f"machine 127.0.0.1 login me password {PASSWORD}\n"}) / "logins"
    )


def variables(name):
    return {f"UV_INDEX_{name}_USERNAME": "me", f"UV_INDEX_{name}_PASSWORD": PASSWORD}


def named_index(env, home, url):
    env.update(variables("OUR_MIRROR"), UV_DEFAULT_INDEX=f"our-mirror={url}")


def settings(env, home, text):
    del env["UV_DEFAULT_INDEX"]
    write_files(home, {".config/uv/uv.toml": text})


def named_in_settings(env, home, url):
    env.update(variables("OURS"))
    settings(env, home, f'[[index]]\nname = "ours"\nurl = "{url}"\ndefault = true\n')


def url_in_settings(env, home, url):
    login = url.replace("://", f"://me:{quote(PASSWORD, safe='')}@")
    settings(env, home, f'index-url = "{login}"\n')


def keyring(env, home, url):
    (write_files(home / "bin", {"keyring": KEYRING}) / "keyring").chmod(0o755)
    env["PATH"] += f":{home}/bin"
    env.update(UV_KEYRING_PROVIDER="subprocess", UV_DEFAULT_INDEX=url.replace("://", "://me@"))


def auth_login(env, home, url):
    subprocess.run(
        [UV, "auth", "login", url, "--username", "me", "--password", PASSWORD], env=env, check=True
    )


@pytest.mark.parametrize("way", [netrc, named_index, named_in_settings, url_in_settings, keyring, auth_login])
def test_a_private_index_serves_run_and_check(matrix, index, stocked, tmp_path, way):
    wanted = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
    refusal = Response(401, headers={"WWW-Authenticate": "Basic"})
    index.before = lambda request: None if request.headers["Authorization"] == wanted else refusal
    file = matrix.write(grid(published()))
    assert matrix("run", file).status == 3
    way(matrix.env, tmp_path / "home", index.default)
    for command, state in ("check", "links"), ("run", "pass"):
        run = matrix(command, file, "--json")
        assert run.cell()["state"] == state, told(run)
        assert "Zq7xW" not in run.stdout + run.stderr
    kept = [path for top in (matrix.folder, tmp_path / "cache") for path in top.rglob("*") if path.is_file()]
    assert [path for path in kept if b"Zq7xW" in path.read_bytes()] == []


def test_a_password_that_is_not_set_is_named(matrix, index, stocked):
    index.before = lambda request: Response(401, headers={"WWW-Authenticate": "Basic"})
    env = {"UV_DEFAULT_INDEX": f"ours={index.default}", "UV_INDEX_OURS_USERNAME": "me"}
    run = matrix.run(grid(published()), env=env)
    assert run.status == 3 and "UV_INDEX_OURS_PASSWORD is not set" in run.cell()["detail"]
