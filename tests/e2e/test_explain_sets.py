"""`matrix explain` on texts that give versions, and on installers' refusals: both end in one command."""

import shlex

import pytest
from support.causes import ids
from support.gpus import cuda_torch
from support.product import PYTHON
from support.standin import Extension, Torch
from support.wheels import pure

OLD = Extension(against=Torch("1.11.0"), requires=("torch",))
NEW = Extension(version="2.0", requires=("torch",))
ECHO = "AttributeError: '_OpNamespace' 'ext' object has no attribute 'twice'"
COLLECTED = f"""PyTorch version: 1.12.1
Is debug build: False
Python version: {PYTHON}.3 (64-bit runtime)
GPU models and configuration: GPU 0: NVIDIA GeForce RTX 5090
Nvidia driver version: 580.82.07
[pip3] torch==1.12.1
"""


@pytest.fixture
def explain(matrix, index):
    index.publish(Torch(), Torch("1.11.0"), OLD, NEW)
    return lambda text, **env: matrix("explain", "--json", stdin=text, env=env).json


def installed_by(answer):
    words = shlex.split(answer["command"])
    return words[words.index("install") + 1 :]


@pytest.mark.parametrize(
    "text",
    [
        f"It fails for me.\n\n- PyTorch version: 1.12.0\nSuccessfully installed ext-1.0\n\n{ECHO}",
        f"```\n{ECHO}\n```\nMy packages:\nPackage Version\n------- -------\next 1.0\ntorch 1.12.0\n\nThanks",
        "PyTorch version: 1.12.0\nIs debug build: False\n[pip3] ext==1.0\n[pip3] torch==1.12.0",
    ],
    ids=["in-passing", "pip-list", "collect-env"],
)
def test_the_versions_in_a_text_are_judged_and_mended(explain, matrix, text):
    answer = explain(text)
    assert ids(answer["findings"]) == ["torch-version"] and installed_by(answer) == ["ext==2.0"]
    assert matrix("explain", stdin=text).stdout.rstrip().endswith(answer["command"])


def test_a_sound_set_leaves_the_error_as_it_is(explain):
    answer = explain(f"Successfully installed ext-2.0 torch-1.12.0\n{ECHO}")
    assert ids(answer["findings"]) == ids(explain(ECHO)["findings"]) and not answer["command"]
    assert "fit together" in answer["findings"][0]["evidence"][-1]


def test_a_torch_that_no_index_has_costs_the_text_nothing(explain):
    answer = explain(f"Successfully installed ext-2.0 torch-1.12.9\n{ECHO}")
    assert ids(answer["findings"]) == ids(explain(ECHO)["findings"]) and answer["not_judged"]


def test_a_torch_without_code_for_the_listed_gpu_is_replaced(explain, index):
    index.publish(cuda_torch("1.12.1", "12.4", "sm_80"), cuda_torch("1.13.0", "12.8", "sm_120"))
    answer = explain(COLLECTED)
    assert ids(answer["findings"]) == ["gpu-arch"] and installed_by(answer) == ["torch==1.13.0"]


def test_no_index_is_asked_where_searches_are_off(explain, index):
    answer = explain("Successfully installed ext-1.0 torch-1.12.0", MATRIX_NO_SEARCH=1)
    assert ids(answer["findings"]) == ["unknown"] and not index.pages.requests


def test_a_conflict_ends_in_the_pins_that_go_together(explain, index):
    index.publish(pure("app", requires=("torch==1.11.0",)))
    answer = explain("""ERROR: Cannot install app==1.0 and torch==1.12.0
        The conflict is caused by:
            The user requested torch==1.12.0
            app 1.0 depends on torch==1.11.0""")
    assert ids(answer["findings"]) == ["pin-conflict"]
    assert sorted(installed_by(answer)) == ["app==1.0", "torch==1.11.0"]


def test_a_replaced_torch_stays_if_a_newer_release_takes_it(explain, index):
    text = "app 1.0 requires torch==1.11.0, but you have torch 1.12.0 which is incompatible."
    index.publish(pure("app", requires=("torch==1.11.0",)), pure("app", "2.0", requires=("torch==1.12.0",)))
    assert sorted(installed_by(explain(text))) == ["app==2.0", "torch==1.12.0"]
    index.publish(pure("other", requires=("torch==1.11.0",)))
    assert sorted(installed_by(explain(text.replace("app", "other")))) == ["other==1.0", "torch==1.11.0"]


def absent(pin, offered):
    return f"ERROR: Could not find a version that satisfies the requirement {pin} (from versions: {offered})"


def test_a_release_that_is_too_old_for_the_python_gets_another_python(explain, index):
    index.publish(Torch("1.9.0", tag=Torch().tag.replace("py3-none", "cp39-cp39")))
    command = explain(absent("torch==1.9.0", "1.11.0, 1.12.0"))["command"]
    assert (
        "venv --seed --python 3.9 .venv-3.9 && " in command and "--python .venv-3.9 torch==1.9.0" in command
    )


def test_a_release_that_does_not_exist_gets_the_nearest(explain):
    assert installed_by(explain(absent("ext==1.5", "1.0, 2.0"))) == ["ext==2.0"]


def test_a_variant_gets_its_index(explain, index):
    index.publish(Torch("1.12.0", "cu113"), at="whl/cu113")
    words = installed_by(explain(absent("torch==1.12.0+cu113", "1.11.0, 1.12.0")))
    assert words[0] == "torch==1.12.0+cu113" and any(word.endswith("/whl/cu113/") for word in words)


def test_a_page_that_is_no_index_is_left_out(explain):
    answer = explain("Looking in indexes: http://127.0.0.1:9/get-started/\n" + absent("ext", "none"))
    assert "no package index" in answer["findings"][0]["summary"] and installed_by(answer) == ["ext==2.0"]


def test_a_refusal_on_macos_gets_advice_and_no_command(explain):
    answer = explain("ERROR: No matching distribution found for torch==2.9.1\nOS: macOS")
    assert "Intel Macs" in answer["findings"][0]["fix"] and not answer["command"]
