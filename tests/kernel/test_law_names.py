"""The rules that may be cited for an identity."""

import pytest

from symprob.kernel.law_names import get_law_names
from tests.kernel.harness import KernelHarness


@pytest.mark.parametrize(
    ("identity", "name", "other_name"),
    [
        ("P(A | B) == P(B | A) P(A) / P(B)", "bayes", "definition"),
        ("P(A | B) == P(A, B) / P(B)", "definition", "chain_rule"),
        ("P(A, B) == P(A | B) P(B)", "chain_rule", "bayes"),
        ("P(~A) == 1 - P(A)", "complement", "de_morgan"),
        ("P(~A, ~B) == 1 - P(A or B)", "de_morgan", "addition"),
        ("P(A) + P(~A) == 1", "complement", "certain"),
        ("P(A) - P(A) == 0", "identity", "complement"),
        ("P(A or ~A) == 1", "certain", "impossible"),
        ("P(A, ~A) == 0", "impossible", "certain"),
        ("P(A or B) == P(A) + P(B) - P(A, B)", "addition", "marginalization"),
        ("P(A) == P(A, B) + P(A, ~B)", "marginalization", "difference"),
        ("P(A) == P(A | B) P(B) + P(A | ~B) P(~B)", "total_probability", "marginalization"),
        ("P(~A) P(B) == (1 - P(A)) P(B)", "complement", "chain_rule"),
        ("P(B) P(~A) == P(B) (1 - P(A))", "complement", "event_algebra"),
        ("P(A, B) P(C) == P(A | B) P(B) P(C)", "chain_rule", "event_algebra"),
    ],
)
def test_get_law_names_follows_form_in_both_directions(identity, name, other_name):
    sides = list(map(KernelHarness("event A, B, C").parse_term, identity.split(" == ")))
    for names in (get_law_names(*sides), get_law_names(*sides[::-1])):
        assert name in names
        assert other_name not in names
