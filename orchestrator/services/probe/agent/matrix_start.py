"""The text of a cell's .pth file. In each Python that a probe starts, it turns matrix_hook on."""

from __future__ import annotations

import os
import sys


def variables_of_agent() -> dict[str, str]:
    """What a command lost by clearing its environment, from the agent among this process's ancestors."""

    def words_of(process: int, file: str) -> list[str]:
        with open(f"/proc/{process}/{file}", "rb") as text:
            return os.fsdecode(text.read()).split("\0")

    process = os.getppid()
    try:
        while process > 1:
            words = words_of(process, "cmdline")
            if len(words) > 4 and words[2].endswith("/matrix_agent.py") and words[3] == "probes":
                found = {one.partition("=")[0]: one.partition("=")[2] for one in words_of(process, "environ")}
                return {**found, "MATRIX_AGENT": os.path.dirname(words[2]), "MATRIX_REQUEST": words[4]}
            process = int(words_of(process, "stat")[0].rpartition(")")[2].split()[1])
    except OSError:
        pass
    return {}


def start() -> None:
    variables = os.environ if "MATRIX_REQUEST" in os.environ else variables_of_agent()
    agent = variables.get("MATRIX_AGENT")
    if agent:
        sys.path.insert(0, agent)
        __import__("matrix_hook").install(variables["MATRIX_REQUEST"], variables.get("MATRIX_SOURCE", ""))
        sys.path.remove(agent)


start()
