"""A grid that is worth spreading over machines: three torches, a published row and one from source."""

from support.standin import GCC7, Extension, Torch, recipe

TORCHES = [Torch("1.12.0", "cpu"), Torch("1.12.0", "cu102", pybind_abi=GCC7), Torch("1.13.0", "cpu")]


def spread_grid(index, repository, *probes):
    index.publish(*TORCHES, Extension())
    repository.commit(Extension().tree(), tag="v1")
    return {
        "torch": [
            {"version": "1.12.0", "variants": ["cpu", "cu102"]},
            {"version": "1.13.0", "variants": "cpu"},
        ],
        "extensions": [
            {"recipe": recipe(*probes), "releases": "1.0"},
            {"recipe": recipe(git=repository.url), "commits": "v1"},
        ],
    }


def essence(run):
    """All of a run that does not depend on where and when it ran."""
    keys = ("id", "state", "expected", "unexpected", "partial")
    cells = [
        (
            [cell[key] for key in keys],
            [(one["id"], one["fix"]) for one in [cell["cause"], *cell["also"], *cell["warnings"]] if one],
            [(probe["name"], probe["state"]) for probe in cell["probes"]],
        )
        for cell in run.cells
    ]
    return run.status, cells, run.rows, run.columns, run.json["covers"]
