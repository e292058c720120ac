"""What a wheel requires is read as PEP 508 and PEP 440 say, by every command."""

import pytest
from support.causes import ids
from support.product import make_venv
from support.shapes import grid, published
from support.standin import Extension, Torch
from support.wheels import pure


def warned(matrix, command, torch, declarations):
    """The names of the declarations that, in this command's eyes, exclude this torch."""
    column = torch.wheel().save(matrix.folder)
    wheels = {
        name: Extension(name, against=torch, requires=requires).wheel().save(matrix.folder)
        for name, requires in declarations.items()
    }
    if command == "doctor":
        python = make_venv(matrix.folder / "env", "--no-deps", column, *wheels.values(), env=matrix.env)
        outcome = matrix("doctor", python, "--json")
        assert outcome.status == 0
        return {one["summary"].split()[0] for one in outcome.json["warnings"] if one["id"] == "torch-version"}
    rows = [{"recipe": {"name": name}, "wheels": wheel, "id": name} for name, wheel in wheels.items()]
    outcome = matrix(command, matrix.write({"torch": {"wheel": column}, "extensions": rows}), "--json")
    assert outcome.status == 0
    return {cell["extension"] for cell in outcome.cells if "torch-version" in ids(cell["warnings"])}


@pytest.mark.parametrize(
    ("command", "version"),
    [("run", "1.13.0.dev20220721"), ("check", "1.13.0rc1"), ("doctor", "1.13.0a0+git1234567")],
)
def test_each_command_warns_of_a_declared_torch(matrix, command, version):
    """tests/unit/evidence_test.cpp has the table of markers, extras and versions."""
    declarations = {
        "admitting": ['torch<=1.13; python_version>="3"', 'torch==9.0; sys_platform=="darwin"'],
        "excluding": ['torch<1.13; sys_platform=="linux" and python_version>="3"'],
    }
    assert warned(matrix, command, Torch(version), declarations) == {"excluding"}


def test_a_requirement_whose_marker_holds_without_its_extra_is_installed(matrix, index):
    requires = ['helper; extra == "all" or sys_platform == "linux"', 'absent; extra == "all"']
    index.publish(Torch(), Extension(requires=requires), pure("helper"))
    assert matrix.run(grid(published({"name": "helper", "import": "helper"}))).cell()["state"] == "pass"
