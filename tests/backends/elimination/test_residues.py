"""Matrix products in a residue number system, compared with Python integers."""

import itertools
import math
import operator
import random

import numpy
import pytest
import sympy

from symprob.backends.elimination import costs, residues


def to_residues(array):
    bits = max(array.flat).bit_length()
    return residues.split_into_digits(array, bits), numpy.arange(array.size).reshape(array.shape)


@pytest.mark.parametrize("sizes", [(2, 1, 1100, 1), (1, 9, 7, 8), (12, 2, 3, 2), (3, 5, 1, 30)])
@pytest.mark.parametrize("bits", [(1, 60, 7), (400, 1000, 64), (9000, 70, 800)])
def test_multiply_matrices_matches_python_integers(sizes, bits):
    """The entries include 0 and the maximum, which are most sensitive to a wrong wrap count."""
    rng, (batch, rows, inner, columns) = random.Random(0), sizes

    def generate_matrices(length, *shape):
        choices = [0, 2**length - 1, rng.getrandbits(length), rng.getrandbits(length)]
        entries = rng.choices(choices, k=batch * math.prod(shape) - 1)
        return numpy.array([2**length - 1, *entries], object).reshape(batch, *shape)

    a, b, c = map(generate_matrices, bits, (rows, inner, columns), (inner, columns, 2), strict=True)
    lengths = [max(product.flat).bit_length() for product in (a @ b, a @ b @ c)]
    first = residues.multiply_matrices(*to_residues(a), *to_residues(b), lengths[0])
    numbers, indices = residues.multiply_matrices(*first, *to_residues(c), lengths[1])
    assert (residues.join_digits(numbers)[indices] == a @ b @ c).all()


def test_multiply_matrices_sums_largest_residues_exactly():
    half, term_count = residues.PRIMES[0] // 2 - 1, 3001
    assert half % 2  # trailing zero bits in a product would hide rounding
    row, column = (
        numpy.full(shape, half, object) for shape in [(1, 1, term_count), (1, term_count, 1)]
    )
    numbers, _ = residues.multiply_matrices(*to_residues(row), *to_residues(column), 60)
    assert list(residues.join_digits(numbers)) == [term_count * half**2]


def test_count_required_primes_covers_max_residue_bits():
    assert all(map(sympy.isprime, residues.PRIMES))
    prime_count = costs.count_required_primes(costs.MAX_RESIDUE_BITS)
    assert prime_count < min(len(residues.PRIMES), residues.MAX_SUM_TERMS)
    products = [1, *itertools.accumulate(residues.PRIMES, operator.mul)]
    assert all(
        products[costs.count_required_primes(n)] > 8 << n for n in range(costs.MAX_RESIDUE_BITS + 1)
    )
