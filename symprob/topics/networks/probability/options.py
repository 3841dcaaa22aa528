"""Options for the derivation of one probability, and the display of its partitions."""

from collections.abc import Hashable

from msgspec import Struct

from symprob.core import terms
from symprob.core.problems import Method
from symprob.core.terms import Prob, Variable, VariableRef
from symprob.derivation.context import DerivationContext
from symprob.derivation.rules import Partition

MAX_EXPANDED_STATES = 4  # a sum over more states is displayed with Σ


class DerivationOptions(Struct, frozen=True):
    """Options for the derivation of one probability."""

    method: Method | None = None
    use_joint: bool = False  # sum the joint factorization even if a shorter derivation exists


type OptionsByKey = dict[Hashable, DerivationOptions]
"""The options for the intermediate quantities that a step introduces, by term key."""


def get_state_partition(context: DerivationContext, variable: Variable, prob: Prob) -> Partition:
    """Return the states of `variable` as a partition: listed if few, else a `VariableRef` (Σ)."""
    has_few_states = 0 < len(variable.states) <= MAX_EXPANDED_STATES
    can_expand = has_few_states and not terms.get_free_variables(prob)
    if can_expand and (variable.is_event or context.problem.has_numbers):
        return terms.get_outcomes(variable)
    return (VariableRef(variable),)
