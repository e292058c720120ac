"""The part of matrix that runs inside an environment. It needs Python 3.7 and nothing else.

matrix_agent.py python REPORT           describe the interpreter
matrix_agent.py torch REPORT            import torch and describe it
matrix_agent.py probes REQUEST [INDEX]  run a cell's probes, or one of them in this new interpreter
"""

import gc
import json
import os
import sys
from importlib.machinery import SourceFileLoader
from typing import Any


def limit_bytecode(folder: str) -> None:
    """Lets Python leave bytecode only under `folder`, and only whole.

    On a full disk Python keeps the part of a .pyc that fitted, and cannot import that module again.
    """
    # It uses no globals: a `code` probe takes this module over.
    from contextlib import suppress
    from os import stat, unlink

    write = SourceFileLoader.set_data

    def set_data(loader: Any, path: str, data: Any, **options: Any) -> None:
        if not path.startswith(folder):
            return
        write(loader, path, data, **options)
        with suppress(OSError):
            if stat(path).st_size != len(data):
                unlink(path)

    SourceFileLoader.set_data = set_data  # type: ignore[method-assign, assignment]


def main() -> None:
    limit_bytecode("")
    import matrix_facts
    import matrix_session

    # Only what is installed may be imported from here on.
    if sys.path and sys.path[0] == os.path.dirname(__file__):
        del sys.path[0]
    mode, path, *rest = sys.argv[1:]
    sys.argv[1:] = []
    if mode == "probes":
        # A probe may change how modules are compiled. Only what it writes in its environment is thrown away.
        limit_bytecode(os.path.join(sys.prefix, ""))
        matrix_session.Session(path).run(int(rest[0]) if rest else None)
        return
    gc.disable()
    facts = matrix_facts.python_facts() if mode == "python" else matrix_facts.torch_facts()
    with open(path, "w", encoding="ascii") as report:
        json.dump(matrix_facts.printable(facts), report)
    matrix_session.leave()


if __name__ == "__main__":
    main()
