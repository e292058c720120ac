"""The shipped workflows' own steps, night after night, against stand-ins of the index and of GitHub."""

import json
import shlex
import subprocess
from xml.etree import ElementTree

import pytest
from support import ROOT
from support.github import GitHub
from support.product import PYTHON
from support.shapes import grid, night, published
from support.standin import GCC7, Extension, Torch, holds, recipe
from support.wheels import write_files
from support.workflows import Actions

MARKUP = "@octocat #12 <img src=x> [a](b) $(touch pwned) `id`"
# Each row fails on a torch that has the attribute of its name.
ROWS = [
    published(
        {"name": "a", "code": f"import torch\nif hasattr(torch, 'first'): raise ValueError({MARKUP!r})"},
        id="first",
    ),
    published(holds("not hasattr(torch, 'second') or os.abort()"), id="second"),
]
NIGHTLY = {"nightly": {"last": 1}}


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.fixture
def actions(tmp_path, matrix, github):
    return Actions(tmp_path / "actions", matrix, github)


class Nights:
    """Publishes a nightly and runs a workflow each night, and holds what it says to what really happened."""

    def __init__(self, actions, index, workflow):
        self.actions, self.index, self.workflow = actions, index, workflow
        self.number = 0
        self.torches = {}  # by night
        self.dates = {}
        self.since = {}  # for each failing row, the night of its first failure
        self.last_pass = {}
        self.comments = 0
        index.publish(Extension())

    def play(self, *broken, is_down=False):
        self.number += 1
        torch = self.torches[self.number] = night(
            -self.number, init="".join(f"{row} = 1\n" for row in broken)
        )
        self.index.publish(torch)
        if is_down:
            self.index.fail("*", 403)
        run = self.actions.run(self.workflow)
        self.index.faults.clear()
        (report,) = run.artifacts.glob("*report*/run.json")
        result = json.loads(report.read_text())
        assert result["run"]["id"] == self.number
        self.dates[self.number] = result["run"]["started"][:10]
        cells = {cell["extension"]: cell for cell in result["cells"] if cell["torch"] != "1.12.0"}
        before = dict(self.since)
        is_judged = not is_down and cells["first"]["state"] != "not-run"
        for row in cells if is_judged else ():
            if row in broken:
                self.since.setdefault(row, self.number)
                assert (report.parent / "logs" / cells[row]["log"].rpartition("/")[2]).exists()
            else:
                self.since.pop(row, None)
                self.last_pass[row] = self.number
        is_whole = is_judged and not self.actions.lost_artifacts
        status = 1 if is_judged and broken else 0 if is_whole else 3
        assert max(max(statuses) for statuses in run.statuses.values()) == status
        self.check_summary(run.summary, cells, is_judged)
        self.check_issue(status, before)
        return run

    def facts_of(self, row):
        ends = self.since[row], self.last_pass[row]
        bad, good = (self.torches[number] for number in ends)
        dated = [
            f"{self.dates[n]} (run {n}), torch {self.torches[n].name} at {self.torches[n].commit[:12]}"
            for n in ends
        ]
        return [*dated, f"--extension {row} --python {PYTHON} --good {good.name} --bad {bad.name}"]

    def check_summary(self, summary, cells, is_judged):
        opening = next(line for line in summary.splitlines() if line.startswith("**"))
        assert ("fail" in opening and "since" in opening) == bool(self.since), opening
        assert not self.since or "No change" not in summary
        for row, cell in cells.items():
            assert (cell["failing_since"] or {}).get("run") == self.since.get(row)
        for row in self.since:
            assert all(fact in summary for fact in self.facts_of(row)[: 3 if is_judged else 2])

    def check_issue(self, status, before):
        issues = self.actions.github.issues
        if not issues:
            assert not self.since
            return
        (issue,) = issues
        assert issue["state"] == ("open" if self.since else "closed")
        # People are told when the failures change, and on no other night.
        is_first = not before and self.since and not issue["comments"]
        self.comments += before != self.since and not is_first
        assert len(issue["comments"]) == self.comments
        assert ("lacks a verdict" in issue["body"]) == (status == 3 and bool(self.since))
        for row in self.since:
            assert f"{len(self.since)} cell" in issue["title"]
            assert all(fact in issue["body"] for fact in self.facts_of(row))
        if "first" in self.since:
            assert_is_text(issue["body"])


def assert_is_text(markdown):
    """The failure's message shows as it is, and mentions, links and embeds nothing."""
    html = subprocess.check_output(
        ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink"], input=markdown, text=True
    )
    root = ElementTree.fromstring(f"<body>{html.replace('<br>', '<br/>')}</body>")
    text = "".join(root.itertext())
    assert MARKUP in text.replace("\u200b", "") and "@octocat" not in text and "#12" not in text
    assert [link.text for link in root.iter("a")] == ["The workflow's run"] and not list(root.iter("img"))


def workflow_of(kind, actions, matrix):
    if kind == "nightly.yml":
        return ROOT / "docs/nightly.yml"
    if kind == "init":
        write_files(matrix.folder, {"setup.py": ""})
        assert matrix("init", "--workflow").status == 0
        return matrix.folder / ".github/workflows/matrix.yml"
    return actions.workflow_of_action({"actions": "read", "issues": "write"}, issue="true")


slow = pytest.mark.slow(
    "stand-in", reads=["action.yml", "docs/nightly.yml", "docs/ecosystem.yml", "docs/candidates.yml"]
)


@pytest.mark.parametrize(
    "kind", ["nightly.yml", pytest.param("init", marks=slow), pytest.param("action.yml", marks=slow)]
)
def test_a_break_a_lost_night_and_the_mend(actions, matrix, index, kind):
    matrix.write(grid(*ROWS, torch=NIGHTLY))
    nights = Nights(actions, index, workflow_of(kind, actions, matrix))
    nights.play()
    nights.play("first")
    nights.play(is_down=True)
    nights.play("first")
    nights.play()


@slow
def test_forty_nights(actions, matrix, index):
    nights = Nights(actions, index, ROOT / "docs/nightly.yml")
    index.publish(Torch())
    for number in range(1, 41):
        # For some nights the matrix has a second column, and so two shards. Later its nightly gets a name.
        columns = [
            {**NIGHTLY, **({"id": "next"} if number >= 26 else {})},
            *[{"version": "1.12.0"}] * (20 <= number < 23),
        ]
        matrix.write(grid(*ROWS, torch=columns))
        actions.lost_artifacts = {21: ["shard-0"], 22: ["shard-1"]}.get(number, [])
        if number == 16:
            actions.caches.clear()
        broken = ["first"] * (4 <= number < 33) + ["second"] * (24 <= number < 37)
        run = nights.play(*broken, is_down=number in (2, 9, 36))
        assert (actions.site / "index.html").read_text().count(f"{number} runs, newest first") == (number > 1)
        if number == 5:
            kept = run

    # The report of the fifth night still runs its cell again, on another machine and after the mend.
    (line,) = {line.strip() for line in kept.summary.splitlines() if "--lock run.json" in line}
    matrix.write(grid(*ROWS, torch=NIGHTLY))
    matrix.write((kept.artifacts / "report/run.json").read_text(), "run.json")
    assert matrix(*shlex.split(line)[1:], "--json").states == {("first", nights.torches[5].name): "fail"}


@slow
def test_a_night_without_pages_keeps_its_history_and_an_expected_failure_ends_the_issue(
    actions, matrix, index
):
    index.publish(Extension(), night(0, init="first = 1\n"))
    matrix.write(grid(*ROWS, torch=NIGHTLY))
    actions.has_pages = False
    assert actions.run(ROOT / "docs/nightly.yml").statuses == {
        "plan": [0],
        "shard": [0],
        "report": [1],
        "pages": [1],
    }
    actions.has_pages = True
    matrix.write(grid(*ROWS, torch=NIGHTLY, expect=[{"extension": "first"}]))
    # A run that someone starts by hand changes neither the history nor the issue.
    for event, state in ("workflow_dispatch", "open"), ("schedule", "closed"):
        run = actions.run(ROOT / "docs/nightly.yml", event)
        assert run.is_green and "run 2" in run.summary
        assert [issue["state"] for issue in actions.github.issues] == [state]


@slow
def test_a_pull_request_fails_only_for_what_it_breaks(actions, matrix, index):
    index.publish(Extension(), night(0, init="first = 1\n"))
    matrix.write(grid(*ROWS, torch=NIGHTLY))
    workflow = workflow_of("init", actions, matrix)
    assert not actions.run(workflow).is_green
    assert actions.run(workflow, "pull_request").is_green
    matrix.write(grid(ROWS[0], published(holds("False"), id="second"), torch=NIGHTLY))
    assert not actions.run(workflow, "pull_request").is_green
    assert [(issue["state"], issue["comments"]) for issue in actions.github.issues] == [("open", [])]


@slow
def test_each_candidate_and_nightly_is_compared_with_the_last_release(actions, index):
    def day():
        env = {
            "PACKAGES": "ext pinned",
            "PYTHON": PYTHON,
            "VARIANT": "cpu",
            "OTHER_VARIANTS": "cu102",
            **settings,
        }
        run = actions.run(ROOT / "docs/candidates.yml", **env)
        return run.statuses["compare"], [(one["title"], one["state"]) for one in actions.github.issues]

    settings = {}
    index.publish(Torch("1.12.0", "cpu"), Extension(), Extension("pinned", requires=("torch==1.12.0",)))
    index.publish(Torch("1.12.1", "cpu"), at="whl/test/cpu")
    index.publish(Torch("1.12.1", "cu102", GCC7), at="whl/test/cu102")
    index.publish(Torch("1.13.0.dev20990101", "cpu"), Torch("1.13.0.dev20990101", "cu102"))
    titles = [
        "torch's test channel: its variants differ in pybind11-abi",
        "torch's nightly channel: it breaks ext",
    ]
    assert day() == ([1, 1], [(title, "open") for title in titles])
    assert "1.13.0.dev20990101" in actions.github.issues[1]["body"]

    index.fail("/whl*", 403)
    assert day() == ([3, 3], [(title, "open") for title in titles])
    index.faults.clear()

    # The next candidate takes the place of the last under the same name.
    index.publish(Torch("1.12.1", "cu102"), at="whl/test/cu102")
    settings["EXPECTED"] = "other ext"
    assert day() == ([0, 0], [(title, "closed") for title in titles])


@slow
def test_the_ecosystem_is_red_while_the_newest_torch_breaks_a_package_that_allows_it(actions, matrix, index):
    def day(**settings):
        env = {"MATRIX_FILE": "matrix.yaml", "RELEASES": ">=1.12", "VARIANT": "cpu", **settings}
        run = actions.run(ROOT / "docs/ecosystem.yml", **env)
        return run.statuses["check"] + run.statuses["pages"], [one["state"] for one in actions.github.issues]

    rows = [{"recipe": recipe(name=name), "releases": ">=1"} for name in ("ext", "pinned")]
    matrix.write(grid(*rows, expect=[{"extension": "*"}]))
    new = Torch("1.13.0")
    index.publish(Torch(), Extension(), Extension("pinned", requires=("torch==1.12.0",)), night(0))
    index.publish(Torch("1.13.0", "cpu"), at="whl/test/cpu")
    assert day() == ([0, 0], [])
    page = (actions.site / "index.html").read_text()
    assert "1.13.0+cpu" in page and night(0).name in page

    index.publish(new)
    assert day() == ([1, 0], ["open"])
    assert actions.github.issues[0]["title"] == "ecosystem: torch 1.13.0 breaks ext==1.0"
    index.fail("*", 403)
    assert day() == ([3, 0], ["open"])
    index.faults.clear()
    assert day(EXPECTED="ext") == ([0, 0], ["closed"])
    index.publish(Extension(version="1.1", against=new))
    assert day() == ([0, 0], ["closed"])
