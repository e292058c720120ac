"""A bad file or command line gets exit status 2 and a message that says where and why."""

import pytest
from support import ROOT

GOOD = """\
name: test
python: 3.10
torch:
  - version: 1.12.0
    variants: [cpu]
extensions:
  - recipe: canary
    build-with: self
"""

INLINE = """recipe:
      name: mine
      git: here
      probes:
        - name: first
          """

# What is replaced, by what, the line at fault, and what the message must hold.
MISTAKES = {
    "unknown top key": ("extensions:", "extentions:", 6, ["extentions", "extensions"]),
    "unknown column key": ("variants:", "varients:", 5, ["varients", "variants"]),
    "unknown row key": ("build-with:", "build_with:", 8, ["build_with", "build-with"]),
    "repeated key": ("    variants: [cpu]", "    version: 1.13.0", 5, ["version"]),
    "not YAML": ("python: 3.10", "python: a: b", 2, []),
    "wrong shape": ("[cpu]", "{cpu: yes}", 5, ["variants"]),
    "two kinds of column": ("variants: [cpu]", "nightly: 2022-07-21", (4, 5), ["version", "nightly"]),
    "two kinds of row": (
        "build-with: self",
        "releases: 1.0\n    commits: v1",
        (7, 8, 9),
        ["releases", "commits"],
    ),
    "bad date": ("version: 1.12.0", "nightly: 2022-13-45", 4, ["2022-13-45"]),
    "bad count": ("variants: [cpu]", "latest: many", 5, ["many"]),
    "bad Python": ("3.10", "three", 2, ["three"]),
    "unknown recipe": ("canary", "functroch", 7, ["functroch", "functorch"]),
    "capitals": ("canary", "FUNCTORCH", 7, ["mean 'functorch'"]),
    "no-break space": ("python: 3.10", "python:\u00a03.10", (2, 3), ["no-break space"]),
    "missing recipe file": ("canary", "absent/recipe.yaml", 7, ["absent/recipe.yaml"]),
    "unknown toolchain": ("build-with: self", "toolchain: clang", 8, ["clang"]),
    "unknown cause": ("self\n", "self\nexpect:\n  - {torch: '*', cause: pybind-abi}", 10, ["pybind11-abi"]),
    "one id for two columns": ("[cpu]", "[cpu, cu113]\n    id: both", (4, 5, 6), ["id"]),
    "unknown probe key": ("recipe: canary", INLINE + "imports: mine", 12, ["imports", "import"]),
    "probe of no kind": ("recipe: canary", INLINE + "timeout: 5", (11, 12), ["import", "code"]),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_with_its_line(matrix, index, mistake):
    old, new, lines, words = MISTAKES[mistake]
    run = matrix.run(GOOD.replace(old, new))
    assert (run.status, run.stdout, index.requests) == (2, "", [])
    assert any(
        f"matrix.yaml:{line}:" in run.stderr for line in (lines if isinstance(lines, tuple) else [lines])
    )
    assert [word for word in words if word not in run.stderr] == []


def test_a_mistake_in_a_recipe_names_the_recipes_file(matrix):
    matrix.write("name: mine\nbuild:\n  kind: cmak\n", "mine.yaml")
    run = matrix.run(GOOD.replace("canary", "mine.yaml"))
    assert run.status == 2
    assert "mine.yaml:3:" in run.stderr and "cmake" in run.stderr


@pytest.mark.parametrize(
    "text", ["", "just words", "- a list", "name: only", "\0\1\2", "[" * 5000, "&a [*a]"]
)
def test_a_file_that_is_no_matrix(matrix, text):
    run = matrix.run(text)
    assert run.status == 2
    assert "matrix.yaml" in run.stderr


def test_a_build_with_that_matches_no_column(matrix):
    run = matrix.run(GOOD.replace("self", "1.12.0+cu113"))
    assert run.status == 2
    assert "1.12.0+cu113" in run.stderr


@pytest.mark.parametrize(
    "args",
    [
        ["run"],
        ["run", "absent.yaml"],
        ["run", "."],
        ["run", "matrix.yaml", "--no-such-option"],
        ["run", "matrix.yaml", "-j", "-1"],
        ["report", "--format", "pdf"],
        ["report"],
        ["no-such-command"],
    ],
    ids=" ".join,
)
def test_wrong_usage(matrix, args):
    matrix.write(GOOD)
    run = matrix(*args)
    assert (run.status, run.stdout) == (2, "")
    assert run.stderr


def test_every_shipped_recipe_is_valid_and_known_by_name(matrix, nowhere):
    names = sorted(path.stem for path in (ROOT / "recipes").glob("*.yaml"))
    rows = [{"recipe": name, "git": nowhere, "commits": "main"} for name in names]
    plan = matrix.plan({"torch": {"version": "1.12.0"}, "extensions": rows})
    assert [row["recipe"] for row in plan.rows.values()] == names
    assert "canary" in names
