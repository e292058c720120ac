"""Measures `matrix check` on a wheel with 400 broken libraries, and with 3,200.

    python3 benchmarks/libraries.py [--rounds N]

It needs a C++ compiler and no network. Each library lacks twenty symbols of its own.
"""

import argparse
import statistics
import subprocess
import tempfile
import zipfile
from pathlib import Path

from measuring import BUILD, MATRIX, measure, report

COUNTS = (400, 3200)


def compiled(folder: Path, name: str, code: str, *flags: str) -> bytes:
    command = ["c++", "-shared", "-fPIC", "-xc++", "-", f"-Wl,-soname,{name}", "-o", name, *flags]
    subprocess.run(command, input=code, text=True, cwd=folder, check=True)
    return (folder / name).read_bytes()


def wheel(folder: Path, name: str, version: str, files: dict[str, bytes]) -> Path:
    path = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{name}-{version}.dist-info/METADATA", f"Name: {name}\nVersion: {version}\n")
        for file, content in {"__init__.py": b"", **files}.items():
            archive.writestr(f"{name}/{file}", content)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures how `matrix` grows with a row's libraries.")
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    seconds: dict[int, list[float]] = {count: [] for count in COUNTS}
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder = Path(name)
        core = "namespace c10 { void core() {} }"
        parts = {f"lib/{part}": compiled(folder, part, core) for part in ("libc10.so", "libtorch_cpu.so")}
        torch = wheel(folder, "torch", "2.0.0", parts)
        calls = [f"goneXXXX{number}();" for number in range(20)]
        code = f"namespace c10 {{ void core(); }} namespace mine {{ void {'void '.join(calls)} "
        code += f"void useXXXX() {{ c10::core(); {''.join(calls)} }} }}"
        broken = compiled(folder, "libXXXX.so", code, "-Wl,-z,now", "-L.", "-lc10")
        for count in COUNTS:
            # Names that differ only in their digits would count as alternatives.
            tags = [bytes(ord("d") + int(digit) for digit in f"{number:04}") for number in range(count)]
            files = {f"lib{tag.decode()}.so": broken.replace(b"XXXX", tag) for tag in tags}
            extension = wheel(folder, "ext", f"1.{count}", files)
            for turn in range(rounds):
                words = ["check", extension, "--torch", torch, "--cache", folder / f"{count}-{turn}"]
                checked = measure(MATRIX, *words, allowed=(1,))
                assert f"lacks {20 * count}" in checked.stdout.replace(",", "")
                seconds[count].append(checked.seconds)
    few, many = (statistics.median(seconds[count]) for count in COUNTS)
    report(f"check of {COUNTS[0]:,} broken libraries", few, "s")
    report(f"check of {COUNTS[1]:,}", many, "s")
    report("  ratio", many / few, "", "at most 10")


if __name__ == "__main__":
    main()
