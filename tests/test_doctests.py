"""The doctests of the public API."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

REPOSITORY_ROOT = Path(__file__).parents[1]
MODULE_NAMES = ["symprob", "symprob.api", "symprob.documents", "symprob.pictures"]


@pytest.mark.parametrize("module_name", MODULE_NAMES)
def test_testmod_reports_no_doctest_failures(module_name, monkeypatch):
    monkeypatch.chdir(REPOSITORY_ROOT)  # the doctest of `load` reads a file in examples/
    results = doctest.testmod(import_module(module_name), verbose=False)
    assert results.attempted > 0, f"{module_name} has no doctests"
    assert results.failed == 0, f"{module_name} has failing doctests; see the captured stdout"
