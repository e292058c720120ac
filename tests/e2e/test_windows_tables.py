"""The tables and names that are read from real Windows libraries, against LLVM's own tools."""

import re

import pytest
from support.binaries import facts_of, output, unpacked

pytestmark = [pytest.mark.real, pytest.mark.slow("published-wheels", reads=["build/binary_answers"])]


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("windows")
    unpacked(folder, "torchvision==0.21.0", "torch==2.9.1", platform="x86_64-pc-windows-msvc")
    return {path: facts_of(path) for path in folder.rglob("*") if path.suffix in (".dll", ".pyd")}


def test_imports_are_what_llvm_lists(libraries):
    for path, facts in libraries.items():
        text = output("llvm-readobj-22", "--coff-imports", path)
        assert facts["import"] == [
            (dll.lower(), name or f"#{ordinal}")
            for dll, block in re.findall(r"^Import \{\n  Name: (\S+)\n(.*?)^\}", text, re.M | re.S)
            for name, ordinal in re.findall(r"Symbol: (\S*) \((\d+)\)", block)
        ], path
    assert any(
        dll == "jpeg8.dll" and name[0] == "#" for facts in libraries.values() for dll, name in facts["import"]
    )


def test_exports_are_what_llvm_lists(libraries):
    for path, facts in libraries.items():
        text = output("llvm-readobj-22", "--coff-exports", path)
        listed = re.findall(r"Ordinal: (\d+)\n  Name: (\S*)\n  (?!RVA: 0x0\n)", text)
        expected = {f"#{ordinal}" for ordinal, _ in listed} | {name for _, name in listed if name}
        assert {name for name, _ in facts["export"]} == expected, path
    assert sum(len(facts["export"]) for facts in libraries.values()) > 100_000


def plain(declaration):
    """Without what the two demanglers spell differently."""
    declaration = declaration.replace("__int64", "long long").replace("(void)", "()")
    return re.sub(r"\b(class|struct|enum|union) |__cdecl|__restrict| noexcept| ", "", declaration)


def test_names_are_what_llvm_demangles(libraries):
    names = dict(export for facts in libraries.values() for export in facts["export"] if export[0][0] == "?")
    theirs = output("llvm-undname-22", input="\n".join(names) + "\n").splitlines()[1::3]
    assert len(theirs) == len(names) > 50_000
    different = []
    for (name, ours), other in zip(names.items(), map(plain, theirs)):
        # LLVM repeats a template's arguments in the name of its constructor, and numbers a function's blocks.
        pieces = (
            re.split(r"(?<=\w)(?=[(<])", plain(ours)) if re.match(r"\?\?(\$\?)?[01]", name) else [plain(ours)]
        )
        other = re.sub(r"'::`\d+'", "", other).replace("`anonymousnamespace'", "(anonymousnamespace)")
        if ours == name or not all(piece in other for piece in pieces):
            different.append((name, plain(ours), other))
    assert not different, (len(different), different[:3])
