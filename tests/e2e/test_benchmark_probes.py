"""`benchmark` probes: a real slowdown fails, and noise does not."""

import os
import subprocess
import sys

import pytest
from support.standin import Extension, Torch, recipe

WORK = {"name": "work", "setup": "import torch", "benchmark": "sum(range(20000 * torch.effort))"}


def run(matrix, index, effort, *args, **probe):
    index.publish(
        Torch("1.12.0", init="effort = 1\n"), Torch("1.12.1", init=f"effort = {effort}\n"), Extension()
    )
    row = {"recipe": recipe({**WORK, **probe}), "releases": "1.0", "baseline": "1.12.0"}
    return matrix.run({"torch": {"version": ["1.12.0", "1.12.1"]}, "extensions": row}, *args)


def test_a_fivefold_slowdown_fails(matrix, index):
    slow = run(matrix, index, 5)
    assert slow.by("torch") == {"1.12.0": "pass", "1.12.1": "fail"}
    assert slow.cell(column="1.12.1")["cause"]["id"] == "slowdown"
    assert "times the time on 1.12.0" in slow.probe("work", column="1.12.1")["actual"]
    assert run(matrix, index, 5, **{"max-ratio": 50}).status == 0


@pytest.mark.slow("stand-in")
def test_twenty_runs_on_a_busy_machine_raise_no_alarm(matrix, index):
    bursts = (
        "import random, time\n"
        "while True: sum(range(random.randrange(10**7))); time.sleep(random.random() / 9)"
    )
    noise = [
        subprocess.Popen([sys.executable, "-c", bursts]) for _ in range(2 * len(os.sched_getaffinity(0)))
    ]
    try:
        assert [run(matrix, index, 1, "--fresh").status for _ in range(20)] == [0] * 20
        assert run(matrix, index, 5).status == 1
    finally:
        for process in noise:
            process.kill()
            process.wait()


@pytest.mark.real
@pytest.mark.slow("torch-1.12")
def test_the_slogdet_probe_sees_a_missing_batching_rule(real):
    loop = (
        "import functorch, torch\nwhole = functorch.vmap\nif __import__('os').environ.get('LOOP'):\n"
        " functorch.vmap = lambda f, **k: (lambda x: [f(one) for one in x]) if f is torch.linalg.slogdet"
        " else whole(f, **k)"
    )
    column = {"version": "1.12.0", "requires": ["numpy<2"]}
    row = {"recipe": "functorch", "releases": "0.2.1", "baseline": "1.12.0", "prelude": loop}
    columns = [column, {**column, "id": "looping", "env": {"LOOP": "1"}}]
    run = real.run({"python": "3.10", "torch": columns, "extensions": row})
    assert run.by("torch") == {"1.12.0": "pass", "looping": "fail"}
    assert run.cell(column="looping")["cause"]["id"] == "slowdown"
