"""Factors as numpy arrays: of machine integers while those fit, then of big integers."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from symprob.backends.elimination import costs, residues
from symprob.backends.elimination.costs import WORD_BITS
from symprob.backends.elimination.execution import execute_plan
from symprob.backends.elimination.factors import LETTERS, Cells, Domains, Factor
from symprob.backends.elimination.planning import Plan, Step

FULL_SLICE = slice(None)
# The number of entry pairs above which `matmul` is faster than `einsum`.
BIGINT_MATMUL_PAIRS = 300
INT64_MATMUL_PAIRS = 2_000


def execute_dense_plan(
    plan: Plan, factors: Sequence[Factor], domains: Domains, cutset: str
) -> Cells:
    """Return the result of `plan`, summed over the states of `cutset`, which `plan` omits."""

    def iter_states(scope: str) -> Iterator[tuple[int, ...]]:
        return itertools.product(*[domains.get(v) or range(plan.sizes[v]) for v in scope])

    (result,) = plan.results
    total: Any = 0
    for run_index, cutset_states in enumerate(iter_states(cutset)):
        run_domains = domains | {
            variable: (state,) for variable, state in zip(cutset, cutset_states, strict=True)
        }
        contractor = ArrayContractor(plan, factors, run_domains)
        loaded = [
            _restrict_to_domains(get_array(factor), factor.scope, run_domains) for factor in factors
        ]
        (result_array,) = execute_plan(
            plan, loaded, contractor.contract_factors, run_index, plan.count_states(cutset)
        )
        total = total + contractor.to_integers(result, result_array)
    entries = total.ravel().tolist() if plan.scopes[result] else [int(total)]
    return {key: n for key, n in zip(iter_states(plan.scopes[result]), entries, strict=True) if n}


class ArrayContractor:
    """Contracts each step in the integer representation that suits its size and bit length."""

    def __init__(self, plan: Plan, factors: Sequence[Factor], domains: Domains) -> None:
        self.plan, self.factors, self.domains = plan, factors, domains
        self.bit_lengths = costs.compute_bit_lengths(plan, factors)
        # The factors stored as residues. The array of such a factor holds column indices.
        self.residue_arrays: dict[int, residues.ResidueArray] = {}

    def contract_factors(self, step: Step, first_array: Any, second_array: Any) -> Any:
        first, second, result, pair_count = step
        if self.bit_lengths[result] <= WORD_BITS:
            dtype, is_large = None, pair_count > INT64_MATMUL_PAIRS
        else:
            dtype, is_large = object, pair_count > BIGINT_MATMUL_PAIRS
            if self._should_use_residues(step):
                return self._contract_in_residues(step, first_array, second_array)
            first_array = self.to_integers(first, first_array)
            second_array = self.to_integers(second, second_array)
        if is_large:
            multiply = partial(np.matmul, dtype=dtype)
            return self._contract_with_matmul(step, first_array, second_array, multiply)
        scopes = self.plan.scopes
        subscripts = _format_subscripts(scopes[first], scopes[second], scopes[result])
        # `einsum` returns a scalar if the result has no axes.
        return np.asarray(np.einsum(subscripts, first_array, second_array, dtype=dtype), dtype)

    def to_integers(self, factor_index: int, entries: Any) -> Any:
        if factor_index not in self.residue_arrays:
            return entries
        numbers = residues.join_digits(self.residue_arrays.pop(factor_index))
        return np.asarray(numbers[entries], object)

    def _should_use_residues(self, step: Step) -> bool:
        first, second, result, pair_count = step
        cells, bit_lengths = self.plan.cell_counts, self.bit_lengths
        bigint_time = costs.estimate_bigint_time(
            pair_count, bit_lengths[first], bit_lengths[second]
        )
        for index in (first, second):
            if index in self.residue_arrays:  # big integers require `join_digits`
                bigint_time += 50_000 + cells[index] * (100 + 4 * bit_lengths[index])
            elif bit_lengths[index] > WORD_BITS and index >= len(self.factors):
                bigint_time -= cells[index] * 150  # residues require `split_into_digits`
        if (
            bigint_time < costs.RESIDUE_SETUP_NANOSECONDS
            or bit_lengths[result] > costs.MAX_RESIDUE_BITS
        ):
            return False
        operand_sizes = cells[first], bit_lengths[first], cells[second], bit_lengths[second]
        return costs.estimate_residue_time(pair_count, cells[result], *operand_sizes) < bigint_time

    def _contract_in_residues(self, step: Step, first_array: Any, second_array: Any) -> Any:
        first, second, result, _ = step
        first_residues, first_array = self._to_residues(first, first_array)
        second_residues, second_array = self._to_residues(second, second_array)

        def multiply_residues(left: Any, right: Any) -> Any:
            bits = self.bit_lengths[result]
            self.residue_arrays[result], result_indices = residues.multiply_matrices(
                first_residues, left, second_residues, right, bits
            )
            return result_indices

        return self._contract_with_matmul(step, first_array, second_array, multiply_residues)

    def _to_residues(self, factor_index: int, entries: Any) -> tuple[residues.ResidueArray, Any]:
        if factor_index in self.residue_arrays:
            return self.residue_arrays.pop(factor_index), entries
        if factor_index >= len(self.factors):
            digits = residues.split_into_digits(entries, self.bit_lengths[factor_index])
            return digits, _create_index_array(entries)
        if (factor := self.factors[factor_index]).digits is None:
            factor.digits = residues.split_into_digits(factor.array, self.bit_lengths[factor_index])
        indices = _create_index_array(factor.array)
        return factor.digits, _restrict_to_domains(indices, factor.scope, self.domains)

    def _contract_with_matmul(
        self, step: Step, first_array: Any, second_array: Any, multiply: Any
    ) -> Any:
        """Contract the two operands of `step` as a batch of matrix products, using `multiply`."""
        sizes, scopes = self.plan.sizes, self.plan.scopes
        first_scope, second_scope, result_scope = scopes[step[0]], scopes[step[1]], scopes[step[2]]
        batch = inner = columns = ""
        rows, batch_size, inner_size = first_scope, 1, 1
        for variable in second_scope:
            if variable not in first_scope:
                columns += variable
                continue
            rows = rows.replace(variable, "")
            if variable in result_scope:
                batch, batch_size = batch + variable, batch_size * sizes[variable]
            else:
                inner, inner_size = inner + variable, inner_size * sizes[variable]
        left = _transpose_axes(first_array, first_scope, batch + rows + inner)
        right = _transpose_axes(second_array, second_scope, batch + inner + columns)
        product = multiply(
            left.reshape(batch_size, -1, inner_size), right.reshape(batch_size, inner_size, -1)
        )
        product_scope = batch + rows + columns
        product_shape = [*map(sizes.__getitem__, product_scope)]
        return _transpose_axes(product.reshape(product_shape), product_scope, result_scope)


def get_array(factor: Factor) -> Any:
    if factor.array is None:
        dtype = np.int64 if factor.scale <= 1 << WORD_BITS else object
        if isinstance(factor.entries, dict):
            result = np.zeros(factor.shape, dtype)
            for key, cell in factor.entries.items():
                result[key] = cell
        else:
            result = np.array(factor.entries, dtype).reshape(factor.shape)
        factor.array = result
    return factor.array


def remove_impossible_states(table: Factor, domains: Domains) -> Factor:
    """Restrict `table` to its parents' `domains`, and remove its impossible states.

    If states are removed, record the remaining ones in `domains`.
    """
    parents, child = table.scope[:-1], table.scope[-1]
    entries = _restrict_to_domains(get_array(table), parents, domains)
    possible_states = entries.reshape(-1, table.shape[-1]).any(axis=0).nonzero()[0].tolist()
    if len(possible_states) == 1:
        domains[child] = possible_states
        return Factor(child, (1,), [1])
    if len(possible_states) < table.shape[-1]:
        domains[child], entries = possible_states, entries.take(possible_states, -1)
    if entries is table.array:
        return table
    scope = "".join([v for v in table.scope if v not in domains or len(domains[v]) > 1])
    flat_entries = entries.ravel().tolist()
    divisor = math.gcd(table.scale, *flat_entries)
    reduced_entries = [n // divisor for n in flat_entries]
    return Factor(scope, entries.shape, reduced_entries, table.scale // divisor)


def _restrict_to_domains(entries: Any, scope: str, domains: Domains) -> Any:
    """Return the `entries` within `domains`, with the observed axes removed."""
    if domains.keys().isdisjoint(scope):
        return entries
    allowed = [domains.get(variable, ()) for variable in scope]
    entries = entries[*[states[0] if len(states) == 1 else FULL_SLICE for states in allowed], ...]
    for axis, states in enumerate([states for states in allowed if len(states) != 1]):
        if states:
            entries = entries.take(states, axis)
    return entries


def _create_index_array(entries: Any) -> Any:
    return np.arange(entries.size).reshape(entries.shape)


def _transpose_axes(entries: Any, scope: str, order: str) -> Any:
    return entries.transpose([*map(scope.index, order)])


@lru_cache(maxsize=1 << 14)
def _format_subscripts(first: str, second: str, result: str) -> str:
    """Return the `einsum` subscripts for contracting `first` and `second` to `result`."""
    if (subscripts := f"{first},{second}->{result}").isascii():
        return subscripts
    return subscripts.translate(dict(zip(map(ord, set(first + second)), LETTERS, strict=False)))
