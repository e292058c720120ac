"""Records library loads and exceptions, even those that a package catches."""

from __future__ import annotations

import _imp
import ctypes
import dis
import errno
import json
import os
import re
import sys
import traceback
from types import CodeType
from typing import Any, Callable

from matrix_facts import printable

AGENT_FOLDER = os.path.dirname(__file__)
MESSAGE_LIMIT = 8000
CPP_FRAMES = re.compile(
    r"(?m)^frame #\d+: |^Exception raised from .*most recent call first|C\+\+ CapturedTraceback"
)


def tell(report: str, message: dict[str, Any]) -> None:
    """Appends an AgentMessage of model/agent.hpp to the report, in one write."""
    with open(report, "ab", buffering=0) as file:
        line = (json.dumps(printable(message)) + "\n").encode()
        if file.write(line) != len(line):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def watch_loads(
    on_start: Callable[[str], None],
    on_failure: Callable[[dict[str, str]], None],
    on_success: Callable[[str], None] | None = None,
) -> None:
    """Reports each load as it starts, and one that fails as a FailedLoad, whoever swallows the error."""

    def wrap(owner: Any, name: str, path_of: Callable[[Any], Any]) -> None:
        original = getattr(owner, name)

        def real_path(subject: Any) -> str:
            path = os.fsdecode(path_of(subject) or "")
            return os.path.realpath(path) if "/" in path else path

        def watched(subject: Any, *rest: Any) -> Any:
            on_start(real_path(subject))
            try:
                loaded = original(subject, *rest)
            except Exception as error:
                on_failure({"path": real_path(subject), "error": str(error)[:MESSAGE_LIMIT]})
                raise
            if on_success:
                on_success(real_path(subject))
            return loaded

        setattr(owner, name, watched)

    wrap(ctypes, "_dlopen", lambda path: path)
    wrap(_imp, "create_dynamic", lambda spec: spec.origin)


def watch_gil(on_taken: Callable[[str], None]) -> None:
    """Reports the module whose load turns the GIL of a free-threaded Python back on."""
    is_enabled = getattr(sys, "_is_gil_enabled", None)
    if is_enabled is None or is_enabled():
        return
    original = _imp.create_dynamic

    def watched(spec: Any, *rest: Any) -> Any:
        before = is_enabled()
        module = original(spec, *rest)
        if not before and is_enabled():
            on_taken(os.path.realpath(spec.origin))
        return module

    _imp.create_dynamic = watched


def _names(code: CodeType) -> set[str]:
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= _names(constant)
    return names


def _out_of_resources(error: BaseException | None) -> bool:
    for _ in range(20):
        if error is None:
            break
        if isinstance(error, MemoryError) or "DefaultCPUAllocator: can't allocate memory" in str(error):
            return True
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM):
            return True
        error = error.__cause__ or error.__context__
    return False


def describe(error: BaseException) -> dict[str, Any]:
    """The exception as a RaisedException of model/evidence.hpp."""
    message = str(error)
    steps = []
    step = error.__traceback__
    while step is not None:
        steps.append(step)
        step = step.tb_next
    theirs = [step for step in steps if os.path.dirname(step.tb_frame.f_code.co_filename) != AGENT_FOLDER]
    text = "".join(traceback.format_exception(type(error), error, theirs[0] if theirs else None))
    raised = {
        "type": type(error).__name__,
        "message": message[:MESSAGE_LIMIT],
        "traceback": text
        if len(text) < 2 * MESSAGE_LIMIT
        else f"{text[:MESSAGE_LIMIT]}\n...\n{text[-MESSAGE_LIMIT:]}",
        "cpp_frames": CPP_FRAMES.search(message) is not None,
        "out_of_resources": _out_of_resources(error),
    }
    if theirs:
        last = theirs[-1]
        code = last.tb_frame.f_code
        names: set[str] = set()
        for step in theirs:
            if step.tb_frame.f_code.co_filename == code.co_filename:
                names |= _names(step.tb_frame.f_code)
        raised.update(
            file=code.co_filename,
            deliberate=last is steps[-1] and dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS",
            reads_torch_version=bool(names & {"torch", "torch.version"})
            and any("version" in name for name in names),
        )
    return raised
