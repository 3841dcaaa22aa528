"""Rough time and memory estimates for a plan, used only to select or reject an arithmetic."""

import math
import operator
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from symprob.backends.elimination.factors import Factor
from symprob.backends.elimination.planning import Plan
from symprob.core import limits
from symprob.core.diagnostics import LimitError

WORD_BITS = 62  # a number up to 2 ** WORD_BITS fits an int64
PRIME_BITS = 23  # the bit length of the moduli in residue arithmetic
MAX_RESIDUE_BITS = 10_000  # limit of the prime table; Python is as fast on longer numbers
RESIDUE_SETUP_NANOSECONDS = 120_000  # fixed overhead of a product in residues
NUMPY_IMPORT_NANOSECONDS = 100_000_000


class Cost(NamedTuple):
    nanoseconds: int
    memory_bytes: int
    plan: Plan
    is_dense: bool
    cutset: str = ""  # to save memory, the plan runs once per assignment of these variables

    @property
    def is_within_memory_limit(self) -> bool:
        return self.memory_bytes <= limits.FACTOR_BYTES

    @property
    def is_within_time_limit(self) -> bool:
        return self.nanoseconds <= limits.INFERENCE_SECONDS * 10**9

    def check_limits(self) -> None:
        if not self.is_within_time_limit:
            estimate = f"{_format_magnitude(self.nanoseconds // 10**9)} seconds"
            limit = limits.INFERENCE_SECONDS
        elif not self.is_within_memory_limit:
            estimate = f"{_format_magnitude(self.memory_bytes // 10**6)} MB"
            limit = limits.FACTOR_BYTES // 10**6
        else:
            return
        max_scope_size = max(map(len, self.plan.scopes)) + len(self.cutset)
        raise LimitError(
            f"an exact answer would take about {estimate}, and the limit is {limit:,}: "
            f"the best order found still ties {max_scope_size:,} variables together in one table",
            "Observe some of the variables that link the others, or ask about fewer at once.",
        )


def compute_bit_lengths(plan: Plan, factors: Sequence[Factor]) -> list[int]:
    """Return, for each factor and step of `plan`, an n such that no entry exceeds 2 ** n.

    The bound holds because an entry is a probability times the scales of `factors`.
    """
    bit_lengths = [(factor.scale - 1).bit_length() for factor in factors]
    for first, second, _, _ in plan.steps:
        bit_lengths.append(bit_lengths[first] + bit_lengths[second])
    return bit_lengths


def count_required_primes(bits: int) -> int:
    """Return the number of primes required for their product to exceed 8 * 2 ** `bits`."""
    return (bits + 3) // PRIME_BITS + 1


def estimate_sparse_cost(plan: Plan, factors: Sequence[Factor]) -> Cost:
    """Estimate the cost of `plan` on sparse `factors`.

    Nonzero entries are assumed to be uniform over the states that two factors share.
    """
    bit_lengths, nanoseconds = compute_bit_lengths(plan, factors), 0
    cells = [
        1 + dense_count * len(factor.entries) // math.prod(factor.shape)
        for factor, dense_count in zip(factors, plan.cell_counts, strict=False)
    ]
    for first, second, result, dense_count in plan.steps:
        dense_operand_pairs = plan.cell_counts[first] * plan.cell_counts[second]
        pair_count = 1 + dense_count * cells[first] * cells[second] // dense_operand_pairs
        cells.append(min(pair_count, plan.cell_counts[result]))
        nanoseconds += 400 * (cells[first] + cells[second])
        pair_time = 250 + _estimate_multiply_add_time(bit_lengths[first], bit_lengths[second])
        nanoseconds += pair_count * pair_time
    entry_bytes = (
        150 + 8 * len(scope) + n // 7 for scope, n in zip(plan.scopes, bit_lengths, strict=True)
    )
    sizes = [count * size for count, size in zip(cells, entry_bytes, strict=True)]
    memory = _estimate_peak_memory(plan, sizes, [0] * len(plan.steps))
    return Cost(nanoseconds, memory, plan, is_dense=False)


def estimate_dense_cost(plan: Plan, factors: Sequence[Factor]) -> Cost:
    cells, bit_lengths = plan.cell_counts, compute_bit_lengths(plan, factors)
    entry_bytes = [8 if length <= WORD_BITS else 40 + length // 5 for length in bit_lengths]
    nanoseconds, copy_bytes = 0, []
    for first, second, result, pair_count in plan.steps:
        first_bits, second_bits = bit_lengths[first], bit_lengths[second]
        step_time = estimate_product_time(
            pair_count, cells[result], cells[first], first_bits, cells[second], second_bits
        )
        nanoseconds += step_time
        # In residues, both operands are first extended to the length of their product.
        is_extended = step_time < estimate_bigint_time(pair_count, first_bits, second_bits)
        cell_bytes = entry_bytes[result] if is_extended else 48
        copy_bytes.append((cells[first] + cells[second]) * cell_bytes)
    # A sparse factor is converted to an array, which stays cached along with its digits.
    densified_cells = sum(math.prod(f.shape) for f in factors if isinstance(f.entries, dict))
    sizes = list(map(operator.mul, cells, entry_bytes, strict=True))
    memory = _estimate_peak_memory(plan, sizes, copy_bytes) + 16 * densified_cells
    return Cost(nanoseconds + 5 * densified_cells, memory, plan, is_dense=True)


def estimate_product_time(
    pair_count: int,
    result_cells: int,
    first_cells: int,
    first_bits: int,
    second_cells: int,
    second_bits: int,
) -> int:
    """Return the nanoseconds to contract two arrays, given their sizes and bit lengths."""
    if first_bits + second_bits <= WORD_BITS:
        return 5_000 + 2 * pair_count
    bigint_time = estimate_bigint_time(pair_count, first_bits, second_bits)
    if bigint_time < RESIDUE_SETUP_NANOSECONDS or first_bits + second_bits > MAX_RESIDUE_BITS:
        return bigint_time
    residue_time = estimate_residue_time(
        pair_count, result_cells, first_cells, first_bits, second_cells, second_bits
    )
    return min(bigint_time, residue_time)


def estimate_bigint_time(pair_count: int, first_bits: int, second_bits: int) -> int:
    return 5_000 + pair_count * _estimate_multiply_add_time(first_bits, second_bits)


def estimate_residue_time(
    pair_count: int,
    result_cells: int,
    first_cells: int,
    first_bits: int,
    second_cells: int,
    second_bits: int,
) -> int:
    time_per_prime = 5 * (first_cells + second_cells + result_cells) // 2 + pair_count // 20
    extension_time = (first_cells + second_cells) * first_bits * second_bits // 3_500
    prime_count = count_required_primes(first_bits + second_bits)
    return RESIDUE_SETUP_NANOSECONDS + time_per_prime * prime_count + extension_time


def _estimate_multiply_add_time(first_bits: int, second_bits: int) -> int:
    """Return the nanoseconds to multiply two Python integers and add the result to a third."""
    return 60 + (first_bits + second_bits) // 15 + first_bits * second_bits // 900


def _estimate_peak_memory(plan: Plan, sizes: Sequence[int], copy_bytes: Sequence[int]) -> int:
    """Return the peak bytes of `plan`, from the factors' `sizes` and the steps' `copy_bytes`."""
    allocated = peak = sum(sizes[: len(sizes) - len(plan.steps)])
    for (first, second, result, _), step_copy_bytes in zip(plan.steps, copy_bytes, strict=True):
        peak = max(peak, allocated + step_copy_bytes + sizes[result])
        allocated += sizes[result] - sizes[first] - sizes[second]
    return peak


def _format_magnitude(number: int) -> str:
    return f"{number:,}" if number < 10**9 else f"10^{Decimal(number).adjusted()}"
