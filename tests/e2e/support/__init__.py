"""The end-to-end tests' harness. docs/testing.md says how its parts fit."""

from pathlib import Path

import pytest

pytest.register_assert_rewrite("support.agreement", "support.product", "support.tiers")

ROOT = Path(__file__).resolve().parents[3]
