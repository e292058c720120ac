"""`matrix issue` against the stand-in of GitHub. test_nights.py runs it from the workflows."""

import json

import pytest
from support.github import BOT, TOKEN, GitHub, refusal
from support.loopback import Response, Server


@pytest.fixture
def github(matrix):
    with GitHub() as server:
        matrix.env.update(server.env, GITHUB_TOKEN=TOKEN)
        yield server


def tell(matrix, state, *words, day=1, rows=("ext",), env=None, **info):
    """Gives `matrix issue` the JSON of a run whose cells have this state."""
    cells = [
        {"id": f"{row}/1/3", "extension": row, "torch": "1", "state": state, "unexpected": state == "fail"}
        for row in rows
    ]
    time = f"2024-05-{day:02}T00:00:00Z"
    run = {"id": day, "name": "test", "started": time, "resolved": time, "finished": time, **info}
    done = matrix(
        "issue",
        matrix.write(json.dumps({"schema": 1, "run": run, "cells": cells}), "run.json"),
        *words,
        env=env,
    )
    assert TOKEN not in done.stdout + done.stderr
    return done


def action(matrix, state, *words, **keys):
    return tell(matrix, state, "--json", *words, **keys).json["action"]


def test_one_issue_is_opened_kept_closed_and_opened_again(matrix, github):
    states = ["pass", "unavailable", "fail", "fail", "unavailable", "pass", "pass", "fail"]
    actions = [action(matrix, state, day=day) for day, state in enumerate(states, 1)]
    assert actions == ["none", "none", "opened", "updated", "noted", "closed", "none", "reopened"]
    (issue,) = github.issues
    assert (issue["state"], len(issue["comments"])) == ("open", 2)


def test_an_old_night_and_a_part_of_the_matrix_close_nothing(matrix, github):
    action(matrix, "fail", day=5)
    assert action(matrix, "pass", day=4) == "none"
    assert action(matrix, "pass", day=6, finished="") == "noted"
    assert action(matrix, "pass", "--name", "test 2", day=7) == "none"
    for part in {"only": ["a*"]}, {"replay": True}, {"shard": {"index": 1, "count": 2, "plan": ""}}:
        assert tell(matrix, "pass", day=8, **part).status == 2
    assert github.issues[0]["state"] == "open"


def test_it_finds_its_issue_among_copies_and_on_a_later_page(matrix, github):
    action(matrix, "fail")
    (own,) = github.issues
    own["body"] = own["body"].replace("\n", "\r\n")
    github.add_issue("a copy", own["body"], "someone")
    github.add_issue("a pull request", own["body"], pull_request={})
    for number in range(150):
        github.add_issue(f"another workflow's {number}")
    assert tell(matrix, "pass", "--json", day=2).json == {"action": "closed", "issue": 1}
    assert [issue["number"] for issue in github.issues if issue["state"] == "closed"] == [1]


def test_a_huge_report_fits(matrix, github):
    assert (
        action(matrix, "fail", rows=[f"{'é' * 300}{number}" for number in range(500)], name="é" * 300)
        == "opened"
    )
    assert "Cut short" in github.issues[0]["body"]
    assert action(matrix, "pass", day=2, name="é" * 300) == "closed"


def test_any_text_can_take_the_place_of_a_run(matrix, github):
    matrix.write(f"It says @octocat, `@code` and {TOKEN}.\n\n    @indented", "report.md")
    words = ["issue", "--name", "mine", "--title", "- it broke", "--body", "report.md"]
    assert matrix(*words).status == 2
    assert matrix(*words, "--status", "1").stdout == "opened issue #1\n"
    assert github.issues[0]["title"] == "mine: - it broke"
    assert github.issues[0]["body"].endswith("It says @&#8203;octocat, `@code` and ***.\n\n    @indented\n")


def test_trouble_is_named_and_shows_no_token(matrix, github):
    assert "GITHUB_TOKEN is not set" in tell(matrix, "fail", env={"GITHUB_TOKEN": ""}).stderr
    assert "does not accept" in tell(matrix, "fail", env={"GITHUB_TOKEN": "expired"}).stderr
    github.permissions = {"issues": "read"}
    refused = tell(matrix, "fail")
    assert refused.status == 3 and "issues: write" in refused.stderr
    github.permissions = {"issues": "write"}

    github.before = lambda request: Response(200, f"<html>{request.headers}".encode())
    assert "did not answer as GitHub" in tell(matrix, "fail").stderr
    # The issue is made, and its answer is lost.
    github.before = lambda request: (
        request.method == "POST" and github.serve(request) and refusal(502, "Bad Gateway")
    )
    assert tell(matrix, "fail").status == 3
    assert (action(matrix, "fail"), len(github.issues)) == ("updated", 1)


def test_the_token_follows_no_redirect_to_another_server(matrix, github):
    with Server(lambda _: refusal(401, "Requires authentication")) as other:
        github.before = lambda _: Response(307, headers={"Location": other.url})
        assert tell(matrix, "fail").status == 3
        assert [request.headers["Authorization"] for request in other.requests] == [None]


def test_a_token_of_another_account_needs_its_login(matrix, github):
    github.login = "someone"
    assert "--author someone" in tell(matrix, "fail").stderr
    assert action(matrix, "pass", "--author", BOT) == "none"
    assert action(matrix, "pass", "--author", "someone") == "closed"
