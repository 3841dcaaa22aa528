"""Helpers shared by the tests of derivations and of the kernel."""

import symprob
from symprob import syntax
from symprob.core import notation
from symprob.core.terms import NamedQuantity, Relation, find_subterms, get_free_variables
from symprob.derivation.steps import flatten_steps

BURGLARY_EDGES = "B, E -> A -> J, M\n"
BURGLARY = symprob.parse(
    BURGLARY_EDGES
    + """P(B) = 0.001; P(E) = 0.002
    table P(A | B, E) { T, T: 0.95; T, F: 0.94; F, T: 0.29; F, F: 0.001 }
    P(J | A) = 0.9; P(J | ~A) = 0.05; P(M | A) = 0.7; P(M | ~A) = 0.01"""
)


def parse_query(model, text):
    return model.questions(text)[0].query


def parse_queries(model, *texts):
    return [question.query for question in model.questions(*texts)]


def render_derivation(derivation):
    """Return the text of `derivation` with each run of whitespace replaced by one space."""
    return " ".join(str(derivation).split())


def list_rules(derivation):
    return [step.rule for step in flatten_steps(derivation.steps)]


def assert_steps_round_trip(model, derivation):
    """Assert that all sides of each step have one value after being rendered and parsed again."""
    style = notation.DEFAULT_STYLE.bind_problem(model.problem)
    for step in flatten_steps(derivation.steps):
        claim = step.theorem.claim
        if (
            not isinstance(claim, Relation)
            or find_subterms(claim, NamedQuantity)
            or get_free_variables(claim)
        ):
            continue
        values = set()
        for side in claim.terms:
            for render in (notation.render_text, notation.render_latex):
                (reading,) = syntax.parse_readings(render(side, style), model.problem)
                values.add(model.knowledge.evaluate_term(reading.term, entries=True))
        assert len(values) == 1, notation.render_text(claim)
