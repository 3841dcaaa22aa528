"""Splits chains whose boundaries the sentence splitter misidentified.

Where a line has two readings, the one whose equations hold is selected.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import product

from msgspec.structs import replace

from symprob.checking.equations import Equation, EquationParser, ParsedSide
from symprob.checking.reading.statements import Chain, Side
from symprob.checking.submission_state import Agreement, SubmissionState, is_quantity
from symprob.checking.term_evaluator import is_symbolic
from symprob.core.terms import Expr, Mul, Prob, create_product

STATEMENT_GAP = re.compile(r"(?<=[\d%])\s+(?=[Pp][(\[])")
ANNOTATED_VALUE = re.compile(r"(?P<value>[\d.]+%?) (?P<calculation>\((?![\d.%]+\)).+\))")


class ChainSplitter:
    def __init__(self, parser: EquationParser, submission: SubmissionState, text: str) -> None:
        self.parser, self.submission, self.text = parser, submission, text
        self.unfinished_heads: list[Expr] = []  # the left sides of chains that reached no value

    def parse_chains(self, chains: Iterable[Chain]) -> list[Equation]:
        return [equation for chain in chains for equation in self._iter_equations(chain)]

    def _iter_equations(self, chain: Chain) -> Iterator[Equation]:
        chain = self._split_annotation(chain)
        equation = self.parser.parse_equation(chain)
        sides = equation.sides
        for index in range(1, len(sides)):
            if subchains := self._split_statements(chain, sides, index):
                for subchain in subchains:
                    yield from self._iter_equations(subchain)
                return
            if (head := self._find_resumed_head(sides[index - 1], sides[index])) is not None:
                start = _get_source_side(sides[index]).start
                remaining_sides = [side for side in chain.sides if side.start >= start]
                yield replace(equation, sides=sides[:index])
                yield Equation(Chain(remaining_sides), [ParsedSide("=", (head,)), *sides[index:]])
                return
        is_unfinished = equation.undefined_names or (len(sides) > 1 and is_symbolic(sides[-1].term))
        if sides and is_unfinished and is_quantity(sides[0].term):
            self.unfinished_heads.append(sides[0].term)
        yield equation

    def _is_equal(self, left: Expr, right: Expr) -> bool:
        return self.submission.compare_terms(left, right) <= Agreement.ROUNDED

    def _split_annotation(self, chain: Chain) -> Chain:
        """Return `chain` with a last value and its calculation as two sides, if they are equal.

        `10.4% (14.6% - 4.2%)` -> `14.6% - 4.2% = 10.4%`, whereas `0.5 (1 - 0.2)` is a product.
        """
        *sides, last = chain.sides
        if not (match := ANNOTATED_VALUE.fullmatch(last.text)):
            return chain
        calculation = replace(last, content=last.content[slice(*match.span("calculation"))])
        value = Side("=", last.content[slice(*match.span("value"))])
        parsed_sides = self.parser.parse_equation(Chain([calculation, value])).sides
        pairs = product(*(side.terms for side in parsed_sides))
        if len(parsed_sides) < 2 or not any(self._is_equal(left, right) for left, right in pairs):
            return chain
        return replace(chain, sides=[*sides, calculation, value])

    def _split_statements(
        self, chain: Chain, sides: list[ParsedSide], index: int
    ) -> tuple[Chain, Chain] | None:
        """Split `chain` within the side at `index` if it is two statements, else return None.

        `P(A) = 0.3 P(B) = 0.4` -> `P(A) = 0.3`, `P(B) = 0.4`, unless it holds as a product.
        """
        term, side = sides[index].term, _get_source_side(sides[index])
        if index + 1 == len(sides) or not isinstance(term, Mul):
            return None
        if not (gap := STATEMENT_GAP.search(side.text)):
            return None
        *numbers, last = term.factors
        coefficient = create_product(numbers)
        previous, following = sides[index - 1].term, sides[index + 1].term
        if is_symbolic(coefficient) or not isinstance(last, Prob) or self._is_equal(previous, term):
            return None
        if not (self._is_equal(previous, coefficient) or self._is_equal(last, following)):
            return None
        split_index = chain.sides.index(side)
        end = replace(side, content=side.content[: gap.start()])
        start = Side("=", side.content[gap.end() :])
        first, second = [*chain.sides[:split_index], end], [start, *chain.sides[split_index + 1 :]]
        return replace(chain, sides=first), replace(chain, sides=second)

    def _find_resumed_head(self, previous: ParsedSide, parsed_side: ParsedSide) -> Expr | None:
        """Return the head of the unfinished chain that `parsed_side` continues, or None.

        A line that starts with `=` may resume a chain after an auxiliary calculation.
        """
        if not self.unfinished_heads or is_symbolic(previous.term):
            return None
        separator = self.text[_get_source_side(previous).end : _get_source_side(parsed_side).start]
        if "\n" not in separator or self._is_equal(previous.term, parsed_side.term):
            return None
        heads = reversed(self.unfinished_heads)
        return next((head for head in heads if self._is_equal(head, parsed_side.term)), None)


def _get_source_side(parsed_side: ParsedSide) -> Side:
    assert parsed_side.side
    return parsed_side.side
