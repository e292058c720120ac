"""Watches loads and exceptions behind a package's back."""

from __future__ import annotations

import _imp
import ctypes
import dis
import errno
import os
import re
import traceback
from types import CodeType
from typing import Any, Callable

AGENT_FOLDER = os.path.dirname(__file__)
MESSAGE_LIMIT = 8000
CPP_FRAMES = r"(?m)^frame #\d+: |^Exception raised from .*most recent call first|C\+\+ CapturedTraceback"


def watch_loads(on_failure: Callable[[str, str], None]) -> None:
    """Reports each library that fails to load, whoever then swallows the error."""

    def wrap(owner: Any, name: str, path_of: Callable[[Any], Any]) -> None:
        original = getattr(owner, name)

        def watched(subject: Any, *rest: Any) -> Any:
            try:
                return original(subject, *rest)
            except Exception as error:
                path = os.fsdecode(path_of(subject) or "")
                on_failure(os.path.realpath(path) if "/" in path else path, str(error)[:MESSAGE_LIMIT])
                raise

        setattr(owner, name, watched)

    wrap(ctypes, "_dlopen", lambda path: path)
    wrap(_imp, "create_dynamic", lambda spec: spec.origin)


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
    """The exception as a Raised of model/evidence.hpp."""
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
        "cpp_frames": re.search(CPP_FRAMES, message) is not None,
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
