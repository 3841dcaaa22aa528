"""A normal form for sums of products of powers, exponentials and factorials with symbols in them.

sympy alone does not see that (7/8)^k 8^k = 7^k, or that C(n, k) / n! has no n! in it. Each base is
factored, so the exponents must be integers or the bases positive.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import combinations
from typing import Any

lazy import sympy

type Signature = tuple[frozenset[tuple[Any, Any]], frozenset[tuple[Any, int]]]
"""The exponent of each base, without its integer constant, and the power of each factorial."""

MAX_TRIAL_DIVISOR = 10**4  # in the factorization of a base, or of a logarithm's argument
MAX_OFFSET = 64  # integer that is moved between a factorial's argument and the coefficient


def has_symbolic_factor(value: Any) -> bool:
    """Return whether `value` has a symbol in an exponent or in a factorial."""
    nodes = value.atoms(sympy.Pow, sympy.exp, sympy.factorial, sympy.binomial)
    return any((node.exp if node.is_Pow else node).free_symbols for node in nodes)


def apply_to_polynomial(operation: Callable[[Any], Any], value: Any) -> Any:
    """Return `operation(value)`, with each exponential in `value` as an opaque variable.

    To sympy, e^3.14159 + e is a dense polynomial of degree 314,159 in e^0.00001.
    """
    value = sympy.sympify(value)
    atoms = sorted(value.atoms(sympy.exp), key=sympy.default_sort_key)
    symbols = {atom: sympy.Dummy(positive=atom.is_positive) for atom in atoms}
    result = operation(value.xreplace(symbols))
    return result.xreplace({symbol: atom for atom, symbol in symbols.items()})


def list_products(value: Any) -> list[Any]:
    """Return the terms of `value`, with like terms combined and each written compactly."""
    return [_build_product(*item) for item in _collect_products(value).items()]


def simplify_products(value: Any) -> Any:
    return sympy.Add(*list_products(value))


def get_coefficient(product: Any, point: Mapping[Any, Any]) -> Any:
    """Return the rational factor of `product`, when no factorial is of a negative at `point`."""
    offsets = _find_least_offsets([product])
    for argument, offset in offsets.items():
        if (value := argument.xreplace(point)).is_Integer:
            offsets[argument] = max(offset, -int(value))
    return _normalize_product(product, offsets)[1]


def _collect_products(value: Any) -> dict[Signature, Any]:
    coefficients: dict[Signature, Any] = defaultdict(int)
    products = list(_iter_products(sympy.sympify(value)))
    offsets = _find_least_offsets(products)
    for product in products:
        signature, coefficient = _normalize_product(product, offsets)
        coefficients[signature] += coefficient
    factored = {signature: _factor_value(c) for signature, c in coefficients.items()}
    return {signature: c for signature, c in factored.items() if c != 0}


def _find_least_offsets(products: Iterable[Any]) -> dict[Any, int]:
    """Return, for each x, the least integer m for which (x + m)! is a factor of a product."""
    offsets: dict[Any, int] = {}
    for product in products:
        for base, _ in _iter_powers(product):
            if isinstance(base, sympy.factorial):
                offset, argument = _split_integer(base.args[0])
                offsets[argument] = min(offset, offsets.get(argument, offset))
    return offsets


def _iter_powers(product: Any) -> Iterator[tuple[Any, Any]]:
    """Yield the (base, exponent) pairs of `product`, with binomial coefficients as factorials."""
    factors = []
    for factor in sympy.Mul.make_args(product):
        base, exponent = factor.as_base_exp()
        if isinstance(base, sympy.binomial) and base.free_symbols and exponent.is_Integer:
            n, k = base.args
            factorials = [sympy.factorial(sympy.expand(part)) for part in (n, k, n - k)]
            factors.append((factorials[0] / factorials[1] / factorials[2]) ** exponent)
        else:
            factors.append(factor)
    return (factor.as_base_exp() for factor in sympy.Mul.make_args(sympy.Mul(*factors)))


def _factor_value(value: Any) -> Any:
    return apply_to_polynomial(sympy.factor, value)


def _is_rational(value: Any) -> bool:
    return not value.has(sympy.exp, sympy.E) and not has_symbolic_factor(value)


def _iter_products(value: Any) -> Iterator[Any]:
    """Yield the terms of `value`, multiplying out each sum that is not a rational function."""
    if value.is_Add and not _is_rational(value):
        for term in value.args:
            yield from _iter_products(term)
        return
    factors = sympy.Mul.make_args(value)
    for index, factor in enumerate(factors):
        base, exponent = factor.as_base_exp()
        if base.is_Add and exponent.is_Integer and exponent > 0 and not _is_rational(base):
            cofactor = sympy.Mul(*factors[:index], *factors[index + 1 :])
            for term in base.args:
                yield from _iter_products(sympy.Mul(term, base ** (exponent - 1), cofactor))
            return
    yield value


def _normalize_product(product: Any, offsets: Mapping[Any, int]) -> tuple[Signature, Any]:
    exponents: dict[Any, Any] = defaultdict(int)
    factorials: Counter[Any] = Counter()
    coefficient = sympy.S.One
    for base, exponent in _iter_powers(product):
        if isinstance(base, sympy.factorial) and exponent.is_Integer:
            offset, argument = _split_integer(base.args[0])
            least = argument + offsets[argument]
            factorials[least] += int(exponent)
            coefficient *= sympy.rf(least + 1, offset - offsets[argument]) ** exponent
        elif base is sympy.E:
            exponents[base] += exponent
        elif exponent.free_symbols and base != 0:
            offset, exponent = _split_integer(exponent)
            coefficient *= base**offset
            for prime, multiplicity in _iter_irreducible_factors(base):
                exponents[prime] += multiplicity * exponent
        else:
            coefficient *= base**exponent
    exponents = {base: sympy.expand(sympy.cancel(e)) for base, e in exponents.items()}
    powers = frozenset(item for item in exponents.items() if item[1] != 0)
    return (powers, frozenset(item for item in factorials.items() if item[1])), coefficient


def _split_integer(value: Any) -> tuple[int, Any]:
    constant, remainder = sympy.expand(value).as_coeff_Add()
    return (int(constant), remainder) if constant.is_Integer else (0, constant + remainder)


def _iter_irreducible_factors(base: Any) -> Iterator[tuple[Any, Any]]:
    """Yield (factor, multiplicity) pairs. A sum gets the sign that makes 1 − p positive."""
    constant = sympy.S.One
    for factor in sympy.Mul.make_args(_factor_value(sympy.together(base))):
        prime, multiplicity = factor.as_base_exp()
        if factor.is_Rational:
            constant *= factor
            continue
        sample = prime.xreplace(dict.fromkeys(prime.free_symbols, sympy.Rational(1, 3)))
        if sample.is_negative and multiplicity.is_Integer:
            prime, constant = -prime, constant * (-1) ** multiplicity
        yield prime, multiplicity
    for prime, multiplicity in sympy.factorrat(constant, limit=MAX_TRIAL_DIVISOR).items():
        yield sympy.Integer(prime), multiplicity


def _build_product(signature: Signature, coefficient: Any) -> Any:
    """Return the product, with as much of `coefficient` as fits in its exponents and factorials."""
    powers, factorial_powers = (sorted(part, key=sympy.default_sort_key) for part in signature)
    factorials: Counter[Any] = Counter()
    for argument, power in factorial_powers:
        offset, coefficient = _absorb_factors(coefficient, argument, 1, power)
        factorials[argument + offset] += power
    bases_by_exponent: dict[Any, Any] = defaultdict(lambda: sympy.S.One)
    factors = list(_combine_factorials(factorials))
    for base, exponent in powers:
        if base is sympy.E:
            factors.append(sympy.exp(_factor_value(exponent)))
        elif base.is_number:
            multiplicity, exponent = sympy.sympify(exponent).as_content_primitive()
            sign = -1 if exponent.could_extract_minus_sign() else 1
            bases_by_exponent[sign * exponent] *= base ** (sign * multiplicity)
        else:
            offset, coefficient = _absorb_factors(coefficient, base, 0, 1)
            bases_by_exponent[exponent + offset] *= base
    factors += (base**exponent for exponent, base in bases_by_exponent.items())
    return sympy.Mul(coefficient, *factors)


def _absorb_factors(coefficient: Any, base: Any, increment: int, power: int) -> tuple[int, Any]:
    """Return how many factors can be moved out of `coefficient`, or into it, and what remains.

    Factor i is (`base` + i × `increment`)^`power`: that of a factorial, or of a power.
    """
    offset = 0
    for step in (1,) if increment else (1, -1):  # k / k! is not 1 / (k − 1)! at k = 0
        while abs(offset) < MAX_OFFSET and coefficient.free_symbols:
            factor = (base + increment * (offset + (step > 0))) ** power
            candidate = _factor_value(coefficient / factor**step)
            if _count_degree(candidate) >= _count_degree(coefficient):
                break
            offset, coefficient = offset + step, candidate
    return offset, coefficient


def _count_degree(coefficient: Any) -> int:
    powers = (factor.as_base_exp() for factor in sympy.Mul.make_args(coefficient))
    return sum(abs(int(e)) if e.is_Integer else 1 for base, e in powers if base.free_symbols)


def _combine_factorials(factorials: Counter[Any]) -> Iterator[Any]:
    """Yield the factors of `factorials`, with n! / (k! (n − k)!) as C(n, k)."""
    for sign in (1, -1):
        for pair in combinations(list(factorials), 2):
            total = sympy.expand(sum(pair))
            if sign * factorials[total] > 0 and all(sign * factorials[part] < 0 for part in pair):
                factorials.update({total: -sign, **dict.fromkeys(pair, sign)})
                yield sympy.binomial(total, min(pair, key=sympy.count_ops)) ** sign
    yield from (sympy.factorial(argument) ** power for argument, power in factorials.items())
