"""Each kind of file that users save is read as PowerShell writes it: UTF-16 with CRLF."""

from support.shapes import grid, published
from support.wheels import write_files

LOG = """Traceback (most recent call last):
ImportError: /env/ext/_C.so: undefined symbol: _ZN3c105Error4whatEv
"""


def save(matrix, name, text):
    return write_files(matrix.folder, {name: text.replace("\n", "\r\n").encode("utf-16")}) / name


def test_a_log_is_explained_from_a_file_and_from_a_pipe(matrix):
    plain = matrix("explain", "--json", stdin=LOG)
    assert plain.status == 1
    log = save(matrix, "error.log", LOG)
    assert matrix("explain", log, "--json").json == plain.json
    with log.open("rb") as stream:
        assert matrix.finish(matrix.start("explain", "--json", stdin=stream)).json == plain.json


def test_saved_json_is_a_lock(matrix, index, stocked):
    spec = grid(published())
    plan = matrix.plan(spec)
    index.requests.clear()
    again = matrix.plan(spec, "--lock", save(matrix, "plan.json", plan.stdout))
    assert (again.status, again.by("id"), index.requests) == (0, plan.by("id"), [])


def test_a_requirements_file_includes_another(matrix, stocked):
    save(matrix, "base.txt", "torch==1.12.0\n")
    run = matrix("check", "-r", save(matrix, "requirements.txt", "-r base.txt\next==1.0\n"), "--json")
    assert run.cell("ext==1.0")["state"] == "links"
