"""Parser for `prove`."""

from collections.abc import Sequence

from msgspec.structs import replace

from symprob.core.diagnostics import InputError
from symprob.core.problems import Fact, Proposition, Question
from symprob.core.terms import Claim, get_variables
from symprob.syntax import tree
from symprob.syntax.claims import parse_claims
from symprob.syntax.context import ParseContext, check_term_limits
from symprob.syntax.implicit_declarations import declare_from_claims
from symprob.syntax.questions import parse_method
from symprob.syntax.tree import Tokens


def parse_proposition(context: ParseContext, tokens: Tokens) -> Question:
    label = tokens[0].text if tokens[0].type == "LABEL" else ""
    tokens = tokens[1:] if tokens[0].type == "LABEL" else tokens
    (body, *clauses), keywords = tree.split_tokens(tokens, ("CLAUSE",))
    sides, connectives = tree.split_tokens(body, ("IF", "IFF"))
    if len(sides) > 2:
        hint = "State the other hypotheses as facts, on lines of their own."
        raise context.create_error(body, "a proof takes one if or iff", hint)
    declare_from_claims(context, sides)
    context = replace(context, state_letters={})
    claim, *hypotheses = (_parse_claim(context, side) for side in sides)
    proposition = Proposition(
        claim, next(iter(hypotheses), None), tree.has_type(connectives, "IFF")
    )
    clause_by_keyword = {k.text.lower(): c for k, c in zip(keywords, clauses, strict=True)}
    method = parse_method(context, tokens, clause_by_keyword) if keywords else None
    if method and (method.name != "factorization" or len(keywords) > 1):
        message = "a proof takes no method but factorization"
        raise context.create_error(keywords[:1], message, "Remove the method.")
    text = "prove " + " ".join(context.source.get_text(tokens).split("\n"))
    return Question(proposition, method, (), label, text, context.source.get_location(tokens))


def _parse_claim(context: ParseContext, tokens: Tokens) -> Claim:
    claims = parse_claims(context, tokens)
    if len(claims) != 1:
        hint = "Write one equation, inequality or independence, as in prove P(AB) <= P(A)."
        raise context.create_error(tokens, "this is not one claim", hint)
    return check_term_limits(claims[0])


def require_propositions(general_facts: Sequence[Fact], questions: Sequence[Question]) -> None:
    """Raise `InputError` if a question that is not a proof would ignore one of `general_facts`."""
    if general_facts and not all(isinstance(q.query, Proposition) for q in questions):
        fact = general_facts[0]
        name = next(variable.name for variable in get_variables(fact.claim) if not variable.domain)
        raise InputError(
            f"the states of {name} are not declared, so only a proof can use this fact",
            f"Declare them, as in var {name} in {{a, b}} or var {name} in 1..6.",
            fact.location,
        )
