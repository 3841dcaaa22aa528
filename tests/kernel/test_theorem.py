"""The contexts and definitions that a theorem inherits from its premises."""

import pytest

from symprob.core import terms
from symprob.core.messages import create_message
from symprob.kernel.equations import EquationKernel
from symprob.kernel.theorem import Theorem, UnsoundClaimError, create_remark
from tests.kernel.harness import KernelHarness

x, y = terms.Parameter("x"), terms.Parameter("y")


def test_theorem_rejects_caller_outside_kernel():
    with pytest.raises(UnsoundClaimError, match="only the kernel"):
        Theorem(terms.create_equation(terms.ZERO, terms.ONE))


def test_create_remark_rejects_claim_about_problem():
    assert create_remark(create_message("data.too_many")).context is None
    with pytest.raises(UnsoundClaimError, match="requires a proof"):
        create_remark(create_message("claim.true"))


def test_theorem_inherits_context_of_premise():
    harness = KernelHarness("P(A) = 0.3")
    summary = harness.kernel.summarize_proof(harness.prove_given("P(A)"))
    assert summary.context is harness.backend.context


def test_theorem_retains_definitions_of_symbols_in_claim():
    harness = KernelHarness("P(A, B) = 0.1")
    first, second = map(harness.parse_term, ("P(A)", "P(B)"))
    equations = EquationKernel(harness.kernel, first)
    premises = [equations.define_unknown(first, x), equations.define_unknown(second, y)]
    prove = harness.kernel.prove_by_algebra
    product = prove(terms.Mul((first, second)), terms.Mul((x, y)), premises)
    assert product.definitions == {x: first, y: second}
    assert prove(second, y, premises).definitions == {y: second}
    assert prove(first, first, premises).definitions == {}
