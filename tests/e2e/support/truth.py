"""What happens on real torch, on Python 3.10, x86-64 and Debian 12.

Each pair was installed into a plain environment and probed there. The outcomes and the counts of missing
symbols are measured; the causes are model-labelled from them.
"""

from dataclasses import dataclass
from typing import Optional

from support import ROOT

PYTHON = "3.10"


@dataclass(frozen=True)
class Truth:
    state: str
    cause: Optional[str] = None  # None in a failure: more than one label is right
    also: Optional[str] = None
    missing: Optional[int] = None  # distinct symbols that the loader leaves unresolved, where counted


def fails(cause=None, also=None, missing=None):
    return Truth("fail", cause, also, missing)


def version(missing=None):
    return fails("torch-version", missing=missing)


def strings(missing=None, also=None):
    return fails("cxx11-abi", also, missing)


def table(columns, rows):
    return {(row, column): truth for row, line in rows.items() for column, truth in zip(columns, line)}


def states(truths):
    return {pair: truth.state for pair, truth in truths.items()}


PASS = Truth("pass")
PYBIND = fails("pybind11-abi")
GUARDED = fails("version-guard", "pybind11-abi")

# The reachable part of matrices/functorch-1.12.yaml, by its names.
TORCH_1 = {
    **table(
        ["1.11.0", "1.12.0+cu102", "1.12.1", "1.12.0+conda"],
        {
            "functorch==0.1.1": [PASS, version(44), version(44), strings(55, "torch-version")],
            "functorch==0.2.0": [fails("version-guard", "torch-version", 52), GUARDED, GUARDED, strings(10)],
            "functorch==0.2.0-unguarded": [version(52), PYBIND, PYBIND, strings(10)],
            "functorch==0.2.1": [version(52), PASS, PASS, strings(10)],
            "torchtext==0.12.0": [PASS, version(1), version(1), strings(14, "torch-version")],
            "torchtext==0.13.0": [version(5), PASS, PASS, strings(15)],
            "torchtext==0.13.1": [version(5), PASS, PASS, strings(15)],
        },
    ),
    ("functorch==0.2.0-unguarded", "1.12.0+cu102-old-host"): fails("borrowed-symbol"),
    ("functorch==0.2.1", "1.12.0+cu102-old-host"): PASS,
}

TORCH_1_13 = table(
    ["1.13.1"],
    {"torchtext==0.14.1": [PASS], "torchtext==0.13.1": [version(3)], "functorch==0.2.1": [version(74)]},
)

TORCH_2 = table(
    ["2.2.2", "2.3.1", "2.4.1"],
    {
        "torchtext==0.17.2": [PYBIND, fails("pybind11-abi", "torch-layout"), version(2)],
        "torchtext==0.18.0": [version(1), PYBIND, version(2)],
        "fbgemm_gpu==0.6.0": [PASS, fails("torch-layout", missing=0), version(4)],
        "fbgemm_gpu==0.7.0": [version(5), PASS, version(4)],
        "fbgemm_gpu==0.8.0": [version(12), version(7), PASS],
    },
)

# Loads fail while the two that pass are imported. The one that fails hides its reason.
MISLEADING_AUDIO = {("torchaudio==2.6.0", "2.6.0"): PASS}
MISLEADING_VISION = {("torchvision==0.18.1", "2.3.1"): PASS, ("torchvision==0.18.1", "2.4.1"): version()}

# The tables that `published` can run, each with the group of slow tests that has its torches.
PUBLISHED = {
    "TORCH_1_13": "torch-1.13",
    "TORCH_2": "torch-2.3",
    "MISLEADING_VISION": "torch-2.3",
    "MISLEADING_AUDIO": "torch-2.7",
}

# matrices/canary.yaml, with its rows named by what follows the first ~.
CANARY = table(
    ["1.11.0", "1.12.0", "1.13.1"],
    {
        "1.11.0": [PASS, fails(), fails()],
        "1.12.0": [version(), PASS, fails()],
        "1.13.1": [version(), version(), PASS],
        "1.12.0~gcc7-key": [version(), PYBIND, fails()],
        "1.12.0~old-strings": [strings(), strings(), strings()],
        "1.12.0~libcxx": [fails("cxx-stdlib")] * 3,
    },
)


def published(truths):
    """A matrix of exactly these pairs of releases from the default index."""
    rows = dict.fromkeys(row for row, _ in truths)
    columns = dict.fromkeys(column for _, column in truths)
    return {
        "python": PYTHON,
        "torch": [{"version": column, "requires": ["numpy<2"]} for column in columns],
        "extensions": [dict(zip(["recipe", "releases"], row.split("=="))) for row in rows],
        "exclude": [{"extension": r, "torch": c} for r in rows for c in columns if (r, c) not in truths],
    }


def functorch_matrix(git):
    """The text of matrices/functorch-1.12.yaml, with its commits to be fetched from this URL instead."""
    text = (ROOT / "matrices/functorch-1.12.yaml").read_text()
    assert text.count("\n    commits:") == text.count("commits:") == 1
    return text.replace("\n    commits:", f"\n    git: {git}\n    commits:")
