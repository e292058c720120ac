"""Carries out one probe in this process, and judges what came of it."""

from __future__ import annotations

import contextlib
import fnmatch
import importlib
import itertools
import linecache
import os
import re
import sys
import time
import warnings
from typing import Any, Dict, Iterator

import matrix_script
import matrix_watch

Record = Dict[str, Any]
SAMPLE_SECONDS = 0.002


class BadProbe(Exception):
    """The recipe is at fault, not the extension."""


def expectation(probe: Record) -> str:
    raises = probe["raises"]
    if raises:
        return str(raises["type"] + (": " + raises["match"] if raises["match"] else ""))
    if probe["pytest"]:
        return "no test fails"
    targets = ", ".join(probe["targets"])
    return {
        "import": f"imports {targets}",
        "load": f"loads {targets}",
        "ops": f"registers {targets}",
        "command": "exit status 0",
    }.get(probe["kind"], "no exception")


def blank_result(probe: Record, ending: str, actual: str = "") -> Record:
    """A ProbeEvidence of model/evidence.hpp that has not passed."""
    result = {key: probe[key] for key in ("name", "kind", "gpu")}
    return {**result, "ending": ending, "expected": expectation(probe), "actual": actual}


def _compile(source: str, name: str, file: str = "") -> Any:
    if not file:
        linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    try:
        return compile(source.encode() if file else source, file or name, "exec", dont_inherit=True)
    except SyntaxError as error:
        raise BadProbe(
            f"{name.strip('<>')} is not valid Python: {error.msg}, in line {error.lineno}"
        ) from None


def _pattern(text: str, probe: Record) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise BadProbe(f"probe {probe['name']}: {text!r} is not a regular expression: {error}") from None


def forbidden_warnings(probe: Record) -> list[re.Pattern[str]]:
    return [_pattern(text, probe) for text in probe["forbid_warnings"]]


def _run_script(source: str, name: str, folder: str) -> dict[str, Any]:
    """Runs a probe's script, and returns the script's globals."""
    file = matrix_script.save(source, folder)
    code = _compile(source, name, file)
    scope = matrix_script.become_main(file)
    exec(code, scope)
    return scope


def _load(patterns: list[str], binaries: list[str]) -> None:
    import torch

    for pattern in patterns:
        found = [path for path in binaries if path == pattern or fnmatch.fnmatchcase(path, "*/" + pattern)]
        if not found:
            raise FileNotFoundError(f"the extension has no library that matches {pattern}")
        for path in found:
            torch.ops.load_library(path)


def _find_operators(names: list[str]) -> None:
    import torch

    missing = []
    for name in names:
        namespace, _, operator = name.partition("::")
        try:
            found = getattr(torch.ops, namespace)
            for part in operator.split("."):
                found = getattr(found, part)
        except (AttributeError, RuntimeError):
            missing.append(name)
    if missing:
        raise LookupError("operators are not registered: " + ", ".join(missing))


def _time(probe: Record, folder: str) -> float:
    """The best time of one call. Short samples have the best chance of running undisturbed."""
    import timeit

    scope = _run_script(probe["setup"], f"<setup of {probe['name']}>", folder)
    code = _compile(probe["code"], f"<probe {probe['name']}>")

    def call() -> None:
        exec(code, scope)
        if probe["gpu"]:
            sys.modules["torch"].cuda.synchronize()

    timer = timeit.Timer(call)
    calls = max(1, int(SAMPLE_SECONDS / min(timer.repeat(3, 1))))
    return min(timer.repeat(probe["repeat"], calls)) / calls


def _perform(probe: Record, prelude: str, binaries: list[str], folder: str, result: Record) -> None:
    if prelude:
        exec(_compile(prelude, "<prelude>"), {"__name__": "__main__"})
    if probe["kind"] == "import":
        for module in probe["targets"]:
            importlib.import_module(module)
    elif probe["kind"] == "load":
        _load(probe["targets"], binaries)
    elif probe["kind"] == "ops":
        _find_operators(probe["targets"])
    elif probe["kind"] == "benchmark":
        result["timing"] = {"limit": probe["max_ratio"], "seconds": [_time(probe, folder)]}
    else:
        try:
            _run_script(probe["code"], f"<probe {probe['name']}>", folder)
        except SystemExit as leaving:
            if probe["raises"] or not matrix_script.ends_well(leaving):
                raise


@contextlib.contextmanager
def _collect_warnings(forbidden: list[re.Pattern[str]], offending: list[str]) -> Iterator[None]:
    """Python's warnings, and those that C++ prints by itself."""
    import tempfile

    saved = os.dup(2)
    with tempfile.TemporaryFile() as copy, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        os.dup2(copy.fileno(), 2)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(saved, 2)
            os.close(saved)
            copy.seek(0)
            raised = (f"{warning.category.__name__}: {warning.message}" for warning in caught)
            printed = (
                line.decode(errors="replace").rstrip() for line in iter(lambda: copy.readline(1 << 16), b"")
            )
            for count, text in enumerate(itertools.chain(raised, printed)):
                if not offending and any(pattern.search(text) for pattern in forbidden):
                    offending.append(text)
                if count < 200:
                    print(text, file=sys.stderr)


def has_gpu() -> bool:
    import torch

    return bool(torch.cuda.is_available())


def run(probe: Record, prelude: str, binaries: list[str], folder: str) -> Record:
    """`folder` is for the probe's script."""
    raises = probe["raises"]
    match = _pattern(raises["match"] if raises else "", probe)
    forbidden = forbidden_warnings(probe)
    result = blank_result(probe, "returned", "no exception")
    offending: list[str] = []
    started = time.monotonic()
    process = os.getpid()
    try:
        if probe["gpu"] and not has_gpu():
            return blank_result(probe, "no-gpu")
        with _collect_warnings(forbidden, offending) if forbidden else contextlib.nullcontext():
            _perform(probe, prelude, binaries, folder, result)
        result["passed"] = not raises
    except BadProbe:
        raise
    except BaseException as error:
        if os.getpid() != process:
            raise
        raised = matrix_watch.describe(error)
        for key in raised.keys() & {"file", "traceback"}:
            raised[key] = raised[key].replace(
                os.path.join(folder, matrix_script.NAME), f"<probe {probe['name']}>"
            )
        # Some messages begin on a line of their own.
        actual = f"{raised['type']}: {raised['message'].lstrip()[:2000]}"
        result.update(ending="raised", raised=raised, actual=actual, unwanted_exception=not raises)
        kind = type(error)
        result["passed"] = bool(
            raises
            and raises["type"] in (kind.__name__, f"{kind.__module__}.{kind.__qualname__}")
            and match.search(str(error))
            and (raises["cpp_frames"] or not raised["cpp_frames"])
        )
        if not result["passed"]:
            print(raised["traceback"], file=sys.stderr)
    if os.getpid() != process:
        sys.exit(0)  # A fork that the script made has come to the script's end.
    if offending and result["passed"]:
        result.update(passed=False, actual="a forbidden warning: " + offending[0][:2000])
    result["seconds"] = round(time.monotonic() - started, 3)
    return result
