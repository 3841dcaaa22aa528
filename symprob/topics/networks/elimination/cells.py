"""The cells of a table of answers, and the steps that add up a line of numbers."""

from symprob.backends.answers import get_table_variables
from symprob.core import terms
from symprob.core.terms import Assignment, Expr, Prob, Value
from symprob.derivation.chain import Chain, join_steps
from symprob.derivation.steps import Step
from symprob.kernel.formatting.factors import is_long_value
from symprob.topics.networks.elimination.explainer import MAX_FACTORS

MAX_CELLS = 36  # of the table that is normalised, or of a table of answers derived line by line


def list_cells(term: Expr) -> list[Assignment]:
    """Return the cells of the table `term`, or none if they are too many. A scalar has one."""
    variables = get_table_variables(term)
    is_small = terms.count_assignments(variables) <= MAX_CELLS
    return list(terms.iter_assignments(variables)) if is_small else []


def evaluate_chain(chain: Chain, *, one_line: bool = False) -> list[Step]:
    """Complete `chain`, omitting a line of numbers that would be too long to read."""
    context, start = chain.context, len(chain.steps)
    probs = terms.find_subterms(terms.expand_sums(chain.right), Prob)
    theorems = list(filter(None, map(context.find_value, probs)))
    values = {terms.get_canonical_key(t.left): terms.evaluate_expr(t.right) for t in theorems}

    def evaluate_leaf(leaf: Expr) -> Value:
        value = values.get(terms.get_canonical_key(leaf))
        return terms.evaluate_expr(leaf) if value is None else value

    if len(theorems) > MAX_FACTORS or any(map(is_long_value, values.values())):
        result = context.format_value(terms.evaluate_expr(chain.right, evaluate_leaf))
        chain.append_step(result, "arithmetic", premises=theorems)
    else:
        chain.substitute_values()
    new_steps = chain.append_result().steps[start:]
    if one_line and len(new_steps) == 2:
        return [*chain.steps[:start], join_steps(context, *new_steps)]
    return chain.steps
