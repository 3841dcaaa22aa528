"""Big integers in a residue number system, so that BLAS can multiply arrays of them.

A number uses only as many primes p as its bit length requires. With M their product, it is
stored as the small integers y and q in Σ y·M/p + q·M. That sum gives its residue modulo any
additional prime, and modulo p it reduces to one term.

These integers are stored as floats but never rounded: each is below 2²⁴, where a float32 is
exact, and no sum of their products reaches 2⁵³, where a float64 is.
"""

import math
import operator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from symprob.backends.elimination.costs import PRIME_BITS, count_required_primes

MAX_SUM_TERMS = 500  # a residue is within ±2²², so a sum of this many products is exact
BLOCK_SIZE = 100_000  # residues processed at once, to fit the CPU cache
SMALL_MATRIX_PAIRS = 100  # below this, the overhead of a BLAS call dominates

# Once a block this large has been freed, glibc keeps memory instead of asking the system for
# fresh pages at every step, which would take as long as the arithmetic.
np.empty(4_000_000)


def _list_primes_below(end: int, span: int) -> list[int]:
    is_prime = np.ones(span, bool)  # for end, end − 1, ...
    for divisor in range(2, math.isqrt(end) + 1):
        is_prime[end % divisor :: divisor] = False
    return [end - int(offset) for offset in is_prime.nonzero()[0]]


PRIMES = _list_primes_below(1 << PRIME_BITS, 7_500)
MODULI = np.array(PRIMES, float)[:, None]
RECIPROCALS = 1 / MODULI


class ResidueArray(NamedTuple):
    """One column of digits per number: y for each prime and then q, or base 2¹⁶ if no primes."""

    digits: Any
    prime_count: int = 0


def split_into_digits(numbers: Any, bits: int) -> ResidueArray:
    digit_count = bits // 16 + 1
    if numbers.dtype == object:
        packed = b"".join([n.to_bytes(2 * digit_count, "little") for n in numbers.ravel().tolist()])
    else:
        packed = numbers.astype("<i8").tobytes()
    digits = np.frombuffer(packed, "<u2").reshape(numbers.size, -1).T[:digit_count]
    return ResidueArray(digits.astype(np.float32, "C"))


def join_digits(numbers: ResidueArray) -> Any:
    digit_weights = _compute_digit_weights(len(numbers.digits), numbers.prime_count)
    return np.array(digit_weights, object).dot(numbers.digits.astype(np.int64))


def multiply_matrices(
    left_numbers: ResidueArray,
    left_indices: Any,
    right_numbers: ResidueArray,
    right_indices: Any,
    bits: int,
) -> tuple[ResidueArray, Any]:
    """Compute a batch of matrix products, and return its numbers and its index array.

    `left_indices` and `right_indices` are matrices of column indices into `left_numbers` and
    `right_numbers`. `bits` bounds the bit length of the result.
    """
    (batch, rows, inner), columns = left_indices.shape, right_indices.shape[-1]
    result_indices: Any = np.arange(batch * rows * columns)
    if batch > 8 and rows * inner * columns < SMALL_MATRIX_PAIRS:
        left_indices = left_indices.transpose(1, 2, 0)
        right_indices = right_indices.transpose(1, 2, 0)
        result_indices = result_indices.reshape(rows, columns, batch).transpose(2, 0, 1)
        multiply_batch = _multiply_with_einsum
    else:
        result_indices = result_indices.reshape(batch, rows, columns)
        multiply_batch = _multiply_with_matmul
    prime_count = count_required_primes(bits)
    operands = (
        _extend_basis(left_numbers, left_indices, prime_count),
        _extend_basis(right_numbers, right_indices, prime_count),
    )
    # The coefficient that converts products to digits is applied to the smallest of the arrays.
    sizes = left_indices.size, right_indices.size, result_indices.size
    smallest_index = sizes.index(min(sizes))
    coefficients = _compute_product_coefficients(
        left_numbers.prime_count, right_numbers.prime_count, prime_count
    )
    digits = np.empty((prime_count + 1, result_indices.size), np.float32)
    for start in range(0, prime_count, step := 1 + BLOCK_SIZE // max(sizes)):
        prime_slice = slice(start, min(start + step, prime_count))
        blocks = [operand[prime_slice].astype(float) for operand in operands]
        if smallest_index < 2:
            blocks[smallest_index] = _reduce_modulo(
                blocks[smallest_index] * coefficients[prime_slice, :, None, None], prime_slice
            )
        sums = multiply_batch(blocks[0], blocks[1], prime_slice).reshape(-1, result_indices.size)
        if smallest_index == 2:
            sums = _reduce_modulo(sums * coefficients[prime_slice], prime_slice)
        digits[prime_slice] = sums
    # Σ y/p + q equals number / M, which is small enough that rounding determines q.
    digits[-1] = -np.rint(RECIPROCALS[:prime_count, 0].astype(np.float32) @ digits[:-1])
    return ResidueArray(digits, prime_count), result_indices


def _multiply_with_matmul(left: Any, right: Any, prime_slice: slice) -> Any:
    if (inner := left.shape[-1]) == 1:
        return _reduce_modulo(left * right, prime_slice)
    sums = _reduce_modulo(left[..., :MAX_SUM_TERMS] @ right[..., :MAX_SUM_TERMS, :], prime_slice)
    for start in range(MAX_SUM_TERMS, inner, MAX_SUM_TERMS):
        end = start + MAX_SUM_TERMS
        sums += left[..., start:end] @ right[..., start:end, :]
        sums = _reduce_modulo(sums, prime_slice)
    return sums


def _multiply_with_einsum(left: Any, right: Any, prime_slice: slice) -> Any:
    return _reduce_modulo(np.einsum("prib,picb->prcb", left, right), prime_slice)


def _extend_basis(numbers: ResidueArray, columns: Any, prime_count: int) -> Any:
    """Return `columns` of `numbers` with `prime_count` rows: the digits y, then residues."""
    digits, old_prime_count = numbers
    digit_count, width = len(digits), columns.size
    rows = np.empty((max(digit_count, prime_count), width), np.float32)
    # The mode "wrap" avoids the second copy that the default mode makes.
    digits.take(columns.ravel(), 1, rows[:digit_count], "wrap")
    if old_prime_count < prime_count:
        table = _build_extension_table(digit_count, old_prime_count, prime_count)
        for start in range(0, width, step := 1 + 2 * BLOCK_SIZE // prime_count):
            block = rows[:, start : start + step]
            block[old_prime_count:prime_count] = _reduce_modulo(
                table @ block[:digit_count].astype(float), slice(old_prime_count, prime_count)
            )
    return rows.reshape(-1, *columns.shape)


def _reduce_modulo(sums: Any, prime_slice: slice) -> Any:
    """Return the residues of `sums` nearest to 0, one prime per row. Overwrites `sums`."""
    rows = sums.reshape(len(sums), -1)
    multiples = rows * RECIPROCALS[prime_slice]
    np.rint(multiples, out=multiples)
    multiples *= MODULI[prime_slice]
    rows -= multiples
    return rows.reshape(sums.shape)


@lru_cache(maxsize=256)
def _compute_digit_weights(digit_count: int, prime_count: int) -> list[int]:
    """Return the weight of each digit: M/p and then M, or powers of 2¹⁶ if `prime_count` is 0."""
    if not prime_count:
        return [1 << 16 * index for index in range(digit_count)]
    product = math.prod(PRIMES[:prime_count])
    return [*(product // prime for prime in PRIMES[:prime_count]), product]


@lru_cache(maxsize=256)
def _build_extension_table(digit_count: int, old_prime_count: int, prime_count: int) -> Any:
    """Return the residues of the digit weights, with a row for each additional prime."""
    weights = _compute_digit_weights(digit_count, old_prime_count)
    digits = split_into_digits(np.array(weights, object), weights[-1].bit_length()).digits
    new_primes = slice(old_prime_count, prime_count)
    powers = _compute_radix_powers(len(digits).bit_length())[new_primes, : len(digits)]
    return _reduce_modulo(powers @ digits, new_primes)


@cache
def _compute_radix_powers(doublings: int) -> Any:
    """Return the residues of the first 2 ** `doublings` powers of 2¹⁶, one row per prime."""
    if not doublings:
        return np.ones_like(MODULI)
    lower_powers, all_primes = _compute_radix_powers(doublings - 1), slice(None)
    next_power = _reduce_modulo(lower_powers[:, -1:] * 2**16, all_primes)
    upper_powers = _reduce_modulo(lower_powers * next_power, all_primes)
    return np.hstack([lower_powers, upper_powers])


@lru_cache(maxsize=256)
def _compute_crt_coefficients(prime_count: int) -> tuple[list[int], list[int]]:
    """Return the multipliers from `_extend_basis` rows to residues, and from residues to y."""
    weights = _compute_digit_weights(prime_count + 1, prime_count)[:prime_count]
    units = list(map(operator.mod, weights, PRIMES[:prime_count], strict=True))
    inverses = [pow(unit, -1, prime) for unit, prime in zip(units, PRIMES, strict=False)]
    return units + [1] * len(PRIMES), inverses


@lru_cache(maxsize=4096)
def _compute_product_coefficients(
    left_prime_count: int, right_prime_count: int, prime_count: int
) -> Any:
    rows = zip(
        _compute_crt_coefficients(left_prime_count)[0],
        _compute_crt_coefficients(right_prime_count)[0],
        _compute_crt_coefficients(prime_count)[1],
        PRIMES,
        strict=False,
    )
    return np.array([[a * b * inverse % prime] for a, b, inverse, prime in rows], float)
