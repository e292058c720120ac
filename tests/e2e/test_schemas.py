"""The JSON Schemas for editors say what the reader says."""

import json
import re

import pytest
import yaml
from jsonschema import Draft202012Validator
from referencing import Registry, Resource
from support import ROOT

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
    lists = re.findall(r"(?:allow_keys\(|Strings (?:keys|kinds)\{|append\(keys, )[^;]*;", source)
    accepted = {*re.findall(r'"([a-z-]+)"', "".join(lists)), *re.findall(r'\{"(\w+)", ProbeKind::', source)}
    assert set(keys_in(list(SCHEMAS.values()))) == accepted - {"key"} | {"cause", "tests"}
