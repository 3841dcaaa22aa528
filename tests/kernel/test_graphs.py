"""`GraphKernel` rejects false claims about a graph."""

import pytest

import symprob
from symprob.core.problems import DSeparation, GraphQuery
from symprob.kernel import UnsoundClaimError
from symprob.kernel.graphs import GraphKernel

BURGLARY = symprob.parse("B, E -> A -> J, M")


def test_graph_kernel_rejects_false_claims():
    kernel = GraphKernel(BURGLARY.knowledge)
    b, e, a, j = (BURGLARY.problem.variables[name] for name in "BEAJ")
    for unsound_call in [
        lambda: kernel.prove_trail([b, j], [], True),
        lambda: kernel.prove_trail([b, a, e], [], True),
        lambda: kernel.prove_trail([b, a, e], [j], False),
        lambda: kernel.prove_d_separation(DSeparation((b,), (e,), (j,)), True),
        lambda: kernel.prove_blocking_set(DSeparation((b,), (j,), (a, e)), [e]),
        lambda: kernel.prove_related_nodes(GraphQuery("blanket", (b,)), [a]),
        lambda: kernel.prove_minimal_parents(e, [j, a, b], [a]),
        lambda: kernel.prove_parameter_count(11),
        lambda: kernel.prove_parameter_reduction(kernel.network.tables[a]),
    ]:
        with pytest.raises(UnsoundClaimError):
            unsound_call()


def test_graph_kernel_rejects_invalid_trail_and_unobserved_blocker():
    kernel = GraphKernel(BURGLARY.knowledge)
    b, a, j, m = (BURGLARY.problem.variables[name] for name in "BAJM")
    query = DSeparation((b,), (j,), (a,))
    assert kernel.prove_trail([b, a], [], True) and kernel.prove_blocking_set(query, [a])
    foreign_table = symprob.parse("noisy_or F { A: 0.1, B: 0.2, C: 0.3 }").problem.tables[-1]
    for unsound_call in [
        lambda: kernel.prove_trail([b], [], True),
        lambda: kernel.prove_trail([a, j, m], [], True),
        lambda: kernel.prove_trail([b, a, j, m], [j], True),
        lambda: kernel.prove_blocking_set(query, [a, m]),
        lambda: kernel.prove_parameter_reduction(foreign_table),
    ]:
        with pytest.raises(UnsoundClaimError):
            unsound_call()
