"""The part of matrix that runs inside an environment. It needs Python 3.7 and nothing else.

matrix_agent.py python REPORT           describe the interpreter
matrix_agent.py torch REPORT            import torch and describe it
matrix_agent.py probes REQUEST [INDEX]  run a cell's probes, or one of them in this new interpreter
"""

import json
import sys

import matrix_facts
import matrix_session

# Only what is installed may be imported from here on.
if sys.path and sys.path[0] == __file__.rpartition("/")[0]:
    del sys.path[0]


def main() -> None:
    mode, path, *rest = sys.argv[1:]
    sys.argv[1:] = []
    if mode == "probes":
        matrix_session.Session(path).run(int(rest[0]) if rest else None)
        return
    facts = matrix_facts.python_facts() if mode == "python" else matrix_facts.torch_facts()
    with open(path, "w", encoding="ascii") as report:
        json.dump(matrix_facts.printable(facts), report)


if __name__ == "__main__":
    main()
