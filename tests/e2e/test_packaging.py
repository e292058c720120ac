"""Our PEP 440 and PEP 508 code against Python's `packaging`, on seeded draws of sound and damaged text."""

import random
import subprocess

import pytest
from packaging.markers import UndefinedComparison
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, Specifier
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version
from support.product import BINARY

ANSWERS = BINARY.with_name("packaging_answers")
DRAWS = 20_000
PLATFORM = {
    "python_version": "3.10",
    "python_full_version": "3.10.4",
    "implementation_version": "3.10.4",
    "implementation_name": "cpython",
    "platform_python_implementation": "CPython",
    "os_name": "posix",
    "sys_platform": "linux",
    "platform_system": "Linux",
    "platform_machine": "aarch64",
    "extra": "",
}
RELATIONS = ["==", "!=", "<", "<=", ">", ">=", "~="]


@pytest.fixture
def draw():
    return random.Random(440508)


def version(draw):
    def maybe(chance, *parts):
        return "".join(map(draw.choice, parts)) if draw.random() < chance else ""

    joints, numbers = ["", ".", "-", "_"], ["", "0", "1", "02"]
    return (
        maybe(0.05, ["v", "V"])
        + maybe(0.05, ["0!", "1!"])
        + ".".join(draw.choices(["0", "1", "1", "01", "10"], k=draw.randint(1, 3)))
        + maybe(0.3, joints, ["a", "alpha", "b", "Beta", "c", "rc", "pre", "preview"], joints, numbers)
        + (maybe(0.25, joints, ["post", "rev", "r"], joints, numbers) or maybe(0.05, ["-1"]))
        + maybe(0.3, joints, ["dev", "DEV"], joints, numbers)
        + maybe(0.2, ["+"], ["cpu", "cu92", "CU102", "1", "010"], ["", "", ".1", "-abi", "_2.x"])
    )


def clause(draw):
    return draw.choice(RELATIONS) + draw.choice(["", " "]) + version(draw) + draw.choice(["", "", "", ".*"])


def marker(draw, depth=0):
    if depth < 3 and draw.random() < 0.4:
        joined = marker(draw, depth + 1) + draw.choice([" and ", " or "]) + marker(draw, depth + 1)
        return draw.choice(["{}", "({})"]).format(joined)
    name = draw.choice(list(PLATFORM))
    if name.endswith("_version"):
        value, relation = draw.choice(["3.9", "3.10", "3.10.4", "3.11"]), draw.choice([*RELATIONS, "in"])
    else:
        value = draw.choice([PLATFORM[name], "darwin", "x86_64 aarch64"])
        relation = draw.choice(["==", "!=", "in", "not in"])
    sides = [name, draw.choice(["'{}'", '"{}"']).format(value)]
    return f" {relation} ".join(sides if draw.random() < 0.8 else sides[::-1])


def requirement(draw):
    clauses = ", ".join(
        draw.choice(RELATIONS) + draw.choice(["1.12", "2.0rc1"]) for _ in range(draw.randint(0, 2))
    )
    return (
        draw.choice(["torch", "Torch_Scatter", "a.-b"])
        + draw.choice(["", "", "[]", "[opt-einsum]", " [a, b]"])
        + draw.choice([clauses, f" ({clauses})", " @ http://[::1]/a;b.whl "])
        + draw.choice(["", f"; {marker(draw)}"])
    )


def damaged(draw, text, letters):
    """One text in five gains or loses one of the letters."""
    at = draw.randrange(len(text))
    if draw.random() < 0.8:
        return text
    if text[at] in letters and draw.random() < 0.7:
        return text[:at] + text[at + 1 :]
    return text[:at] + draw.choice(letters) + text[at:]


def agree(kind, questions, truth, outcomes):
    lines = "".join("\t".join([kind, *question]) + "\n" for question in questions)
    done = subprocess.run([ANSWERS], input=lines, text=True, capture_output=True, check=True)
    wanted = []
    for question in questions:
        try:
            wanted.append(truth(*question))
        except (InvalidVersion, InvalidSpecifier, InvalidRequirement):
            wanted.append("invalid")
        except UndefinedComparison:
            wanted.append("undefined")
    answers = zip(questions, done.stdout.splitlines(), wanted, strict=True)
    assert [answer for answer in answers if answer[2] not in (answer[1], "undefined")][:8] == []
    assert {one.split()[-1] for one in wanted} >= {"invalid", *outcomes}


def test_versions_parse_and_order_alike(draw):
    def order(left, right):
        left, right = Version(left), Version(right)
        return "<" if left < right else "=" if left == right else ">"

    agree(
        "order",
        [(damaged(draw, version(draw), "._-+!a1"), version(draw)) for _ in range(DRAWS)],
        order,
        "<=>",
    )


def test_specifiers_admit_alike(draw):
    def admits(specifier, candidate):
        return str(Specifier(specifier).contains(candidate, prereleases=True)).lower()

    agree("admits", [(clause(draw), version(draw)) for _ in range(DRAWS)], admits, ["true", "false"])


def test_requirements_parse_and_apply_alike(draw):
    def read(text):
        one = Requirement(text)
        holds = not one.marker or one.marker.evaluate(PLATFORM)
        admits = one.specifier.contains("1.12.1", prereleases=True)
        return f"{canonicalize_name(one.name)} {one.url or ''} {str(admits).lower()} {str(holds).lower()}"

    questions = [(damaged(draw, requirement(draw), "[];'"),) for _ in range(DRAWS // 4)]
    agree("requirement", questions, read, ["true", "false"])
