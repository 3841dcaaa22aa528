"""The search for a distribution on few equally likely outcomes in which a claim fails.

Many distributions are tested at once, in floating point. The kernel checks the result exactly.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

lazy import numpy as np

from symprob.backends.explicit import ExplicitDistribution, States, list_indices, list_relations
from symprob.core import terms
from symprob.core.terms import Assignment, Claim, Expr
from symprob.core.terms.evaluation import ORDERING_OPERATORS

TOLERANCE = 1e-9
MAX_OUTCOMES = 12
MAX_CELLS = 256
MAX_ENLARGED_VARIABLES = 2  # that get three states, where others without declared ones get two
QUICK_BATCH_SIZE, THOROUGH_BATCH_SIZE = 120_000, 3_000_000  # weights that are tested at once
PARAMETER_VALUES = tuple(map(Fraction, (1, 2, -1, 0)))
MAX_PARAMETER_CHOICES = 16


class _DistributionBatch(ExplicitDistribution):
    """Each weight is an array, with an element for each distribution. Undefined is nan."""

    def convert_number(self, value: Fraction) -> Any:
        return float(value)

    def divide_values(self, numerator: Any, denominator: Any) -> Any:
        return numerator / np.where(np.abs(denominator) < TOLERANCE, np.nan, denominator)

    def weight_value(self, weight: Any, term: Expr, assignment: Assignment) -> Any:
        return np.where(weight == 0, 0, weight * self.evaluate_term(term, assignment))

    def evaluate_claim(self, claim: Claim) -> tuple[Any, Any]:
        """Return where `claim` holds at all states, and where all its written terms are defined."""
        holds, is_defined = np.True_, np.True_
        for relation in list_relations(claim):
            difference, [operator] = terms.create_subtraction(*relation.terms), relation.operators
            for assignment in self.iter_assignments(list_indices(relation)):
                value = self.evaluate_term(difference, assignment)
                value = np.where(np.abs(value) < TOLERANCE, 0, value)
                compare: Any = {"=": np.equal, "≠": np.not_equal, **ORDERING_OPERATORS}[operator]
                holds = holds & (compare(value, 0) | np.isnan(value))
                is_defined = is_defined & ~np.isnan(value)
        return holds, is_defined | isinstance(claim, terms.Independent)


def find_counterexample(
    claim: Claim, hypotheses: Sequence[Claim], *, is_thorough: bool
) -> ExplicitDistribution | None:
    """Return a distribution that fits `hypotheses` but not `claim`, or None, which proves nothing.

    It has the fewest states that were tried, and then the fewest equally likely outcomes.
    """
    claims = terms.And((claim, *hypotheses))  # type: ignore[arg-type]
    parameters = terms.get_free_parameters(claims)
    choices = itertools.product(PARAMETER_VALUES, repeat=len(parameters))
    choices_list = list(itertools.islice(choices, MAX_PARAMETER_CHOICES))
    for states, weights in _iter_batches(terms.get_base_variables(claims), is_thorough):
        for values in (dict(zip(parameters, choice, strict=True)) for choice in choices_list):
            batch = _DistributionBatch(states, weights, values)
            holds, is_defined = batch.evaluate_claim(claim)
            is_example = np.broadcast_to(is_defined & ~holds, weights.shape[1])
            for hypothesis in hypotheses:
                if is_example.any():
                    is_example = is_example & np.logical_and(*batch.evaluate_claim(hypothesis))
            if is_example.any():
                return ExplicitDistribution(
                    states, map(int, weights[:, is_example.argmax()]), values
                )
    return None


def _iter_batches(
    variables: Sequence[terms.Variable], is_thorough: bool
) -> Iterator[tuple[States, Any]]:
    """Yield states for `variables`, and a matrix with a column of weights for each distribution.

    A thorough search also raises each weight by 1, for a hypothesis that all are positive.
    """
    open_variables = [variable for variable in variables if not variable.states]
    sizes = range(MAX_ENLARGED_VARIABLES + 1 if is_thorough else 2)
    groups = [group for size in sizes for group in itertools.combinations(open_variables, size)]
    for base_weight, group in itertools.product((0, 1) if is_thorough else (0,), groups):
        states = {v: v.states or ("0", "1", "2")[: 2 + (v in group)] for v in variables}
        if (cell_count := math.prod(map(len, states.values()))) <= MAX_CELLS:
            max_size = THOROUGH_BATCH_SIZE if is_thorough else QUICK_BATCH_SIZE
            yield states, _list_weights(cell_count, max_size) + float(base_weight)


@lru_cache(maxsize=16)
def _list_weights(cell_count: int, max_size: int) -> Any:
    """Return all ways to put 1, 2, … outcomes in the cells, in a matrix of at most `max_size`."""
    weights = latest = np.identity(cell_count, np.int8)
    first_cells = np.arange(cell_count)  # for each column, its first cell that has an outcome
    for outcome_count in range(2, MAX_OUTCOMES + 1):
        if cell_count * math.comb(cell_count + outcome_count, outcome_count) > max_size:
            break
        cells, columns = np.nonzero(np.arange(cell_count)[:, None] <= first_cells)
        latest, first_cells = latest[:, columns] + weights[:, cells], cells
        weights = np.hstack([weights, latest])
    return weights
