"""Shell scripts that take the place of a machine's programs."""

from support.wheels import write_files


def stand_in_programs(folder, scripts, env):
    """Writes each script under its name, and returns the PATH of `env` with those first."""
    write_files(folder, {name: f"#!/bin/sh\n{script}\n" for name, script in scripts.items()})
    for name in scripts:
        (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{env['PATH']}"}
