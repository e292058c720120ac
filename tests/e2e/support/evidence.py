"""Saves the evidence of real cells, which a unit test replays through `judge`."""

import json
import os
import re

from support import ROOT
from support.tiers import SCRATCH_VARIABLE

FOLDER = ROOT / "tests/unit/evidence"


def save(real, cell, expected, folder=FOLDER):
    """Writes a cell of the last run, with the outcome that its table gives, and no path of this machine."""
    evidence = real("show", cell["id"], "--json").json["evidence"]
    saved = {
        "state": expected.state,
        "cause": expected.cause or "",
        "also": [expected.also] if expected.also else [],
        "evidence": evidence,
    }
    text = json.dumps(saved, separators=(",", ":"))
    places = {
        real.env["MATRIX_CACHE"]: "/cache",
        str(real.folder): "/project",
        os.environ[SCRATCH_VARIABLE]: "/scratch",
        str(ROOT): "/checkout",
    }
    base = evidence["python"]["base_prefix"]
    if base != "/usr" and not base.startswith(real.env["MATRIX_CACHE"]):
        places[base] = "/opt/python"
    for here in sorted(places, key=len, reverse=True):
        text = text.replace(here, places[here])
    name = re.sub(r"[^\w.+]+", "-", f"{cell['extension']}-on-{cell['torch']}")
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.json").write_text(text + "\n")
