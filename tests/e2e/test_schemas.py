"""The JSON Schemas say what the reader takes, and what the commands print."""

import json
import re

import pytest
import yaml
from jsonschema import Draft202012Validator
from referencing import Registry, Resource
from support import ROOT
from support.gpus import kernels
from support.product import PYTHON, make_venv
from support.shapes import grid, published
from support.standin import Extension, Torch

SCHEMAS = {path.name: json.loads(path.read_text()) for path in (ROOT / "schemas").glob("*.json")}
REGISTRY = Registry().with_resources((name, Resource.from_contents(one)) for name, one in SCHEMAS.items())


def faults(schema, text):
    document = json.loads(json.dumps(yaml.safe_load(text), default=str))
    return list(Draft202012Validator(SCHEMAS[schema], registry=REGISTRY).iter_errors(document))


@pytest.mark.parametrize("folder, schema", [("matrices", "matrix.json"), ("recipes", "recipe.json")])
def test_shipped_files_are_valid_and_misspelt_ones_are_not(folder, schema):
    Draft202012Validator.check_schema(SCHEMAS[schema])
    texts = [path.read_text() for path in (ROOT / folder).glob("*.yaml")]
    assert len(texts) > 5
    for text in texts:
        assert faults(schema, text) == []
        assert faults(schema, re.sub(r"\b(recipe|import|load):", "misspelt:", text))


def keys_in(node):
    if isinstance(node, dict):
        yield from node.get("properties", {})
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from keys_in(child)


def test_the_schemas_and_the_reader_know_the_same_keys():
    source = "".join(path.read_text() for path in (ROOT / "orchestrator/spec").glob("*.cpp"))
    lists = re.findall(r"(?:allow_keys\w*\(|Strings (?:keys|kinds)\{|append\(keys,)[^;]*;", source)
    accepted = {*re.findall(r'"([a-z-]+)"', "".join(lists)), *re.findall(r'\{"(\w+)", ProbeKind::', source)}
    assert set(keys_in([SCHEMAS["matrix.json"], SCHEMAS["recipe.json"]])) == accepted - {"key"} | {
        "cause",
        "tests",
    }


def test_each_command_prints_what_its_schema_says_and_no_more(matrix, index, tmp_path):
    index.publish(Torch(), Torch("1.13.0"), Extension(code=kernels("sm_80")))
    python = make_venv(tmp_path / "env", "torch", "ext", env=matrix.env)
    matrix.run(grid(published()))
    file = matrix.write(grid(published(), torch={"version": ["1.12.0", "1.13.0"]}))
    parts = SCHEMAS["results.json"]["$defs"]
    closed = {name: {**part, "additionalProperties": False} for name, part in parts.items()}
    for part, words in (
        ("run_document", ["run", file]),
        ("run_document", ["plan", file]),
        ("run_document", ["report"]),
        ("run_document", ["check", file]),
        ("cell", ["show", f"ext==1.0/1.13.0/{PYTHON}"]),
        ("findings_document", ["doctor", python]),
        ("findings_document", ["explain"]),
        ("found_document", ["find", "ext", "--python", PYTHON]),
        ("found_document", ["find", "ext", "torch==1.13.0", "--python", PYTHON]),
        ("bisect_document", ["bisect", file, "--extension", "ext", "--good", "1.12.0", "--bad", "1.13.0"]),
        ("comparison_document", ["compare", "1.12.0", "1.13.0", "--with", "ext", "--python", PYTHON]),
        ("diff_document", ["diff"]),
        ("runs_document", ["runs"]),
        ("export_document", ["export", "--index", "-o", "site"]),
        ("cache_document", ["cache"]),
        ("torchdb_document", ["torchdb"]),
    ):
        validator = Draft202012Validator({"$ref": f"#/$defs/{part}", "$defs": closed})
        document = matrix(*words, "--json", stdin="undefined symbol: _ZN3c105ErrorD1Ev").json
        assert [fault.message for fault in validator.iter_errors(document)] == [], words
        assert not validator.is_valid({**document, "further": 1})
