"""The probes of grid.py, and what tox runs for them.

tox_probes.py PACKAGE NUMBER   one probe
tox_probes.py PACKAGE forked   all, each in a fork after one import
"""

import os
import sys

# Each is its code, and the exception that it must raise, if any.
PROBES = {
    "functorch": [
        ("import functorch", ""),
        (
            "import torch, functorch\nassert functorch.vmap(torch.sum)(torch.ones(2, 3)).tolist() == [3, 3]",
            "",
        ),
        ("import torch, functorch\nassert functorch.grad(torch.sin)(torch.tensor(0.0)) == 1", ""),
        ("import torch, functorch\nfunctorch.vmap(lambda x: x, out_dims=3)(torch.ones(2, 3))", "IndexError"),
    ],
    "torchtext": [
        ("import torchtext", ""),
        ("from torchtext import vocab\nassert vocab.build_vocab_from_iterator([['a']])(['a']) == [0]", ""),
        ("from torchtext import vocab\nassert vocab.vocab({'a': 1}).lookup_token(0) == 'a'", ""),
        ("from torchtext import vocab\nvocab.build_vocab_from_iterator([['a']])(['b'])", "RuntimeError"),
    ],
}


def run(code: str, raises: str) -> int:
    try:
        exec(code, {})
    except Exception as error:
        return 0 if type(error).__name__ == raises else 1
    return 1 if raises else 0


def forked(probes: list[tuple[str, str]]) -> int:
    if run(*probes[0]):
        return 1
    statuses = []
    for probe in probes[1:]:
        if not os.fork():
            os._exit(run(*probe))
        statuses.append(os.wait()[1])
    return int(any(statuses))


if __name__ == "__main__":
    chosen, which = PROBES[sys.argv[1]], sys.argv[2]
    sys.exit(forked(chosen) if which == "forked" else run(*chosen[int(which)]))
