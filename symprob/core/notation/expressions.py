"""Conversion of expressions to boxes, with minimal brackets."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from symprob.core import terms
from symprob.core.notation import boxes, names, numbers
from symprob.core.notation.boxes import COMMA, SPACE, Box, BreakPoint, LayoutBox, TextBox
from symprob.core.notation.events import EventComposer
from symprob.core.notation.numbers import Precedence, WithDecimal

type BoxWithPrecedence = tuple[Box, Precedence]

TIMES = boxes.create_operator("×")
SPACED_PRODUCT = BreakPoint(boxes.create_sign(" "), "× ")
UNSPACED_PRODUCT = BreakPoint(boxes.create_sign(""), "× ")
FRACTION_PRECEDENCES = frozenset({Precedence.QUOTIENT, Precedence.RATIO})
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
BINDER_SYMBOLS: dict[str, Box] = {
    "sum": boxes.create_sign("Σ"),
    "product": boxes.create_sign("Π"),
    "max": TextBox("function", "max"),
}
# Typeset output uses these textbook symbols instead of the language's function names.
FUNCTION_SYMBOLS: dict[str, Box] = {
    "E": TextBox("name", "E"),
    "entropy": TextBox("name", "H"),
    "information": TextBox("name", "I"),
    "prior": TextBox("name", "f"),
    "posterior": TextBox("name", "f"),
    "gamma": TextBox("name", "Γ"),
    "log": TextBox("function", "ln"),
    "log2": LayoutBox("subscript", (TextBox("function", "log"), TextBox("digits", "2")), ()),
}


@dataclass(frozen=True)
class Composer(EventComposer):
    is_random_context: bool = False  # inside P( ) or E[ ]: a variable is not a Σ index

    def compose_relation(self, term: terms.Relation) -> Box:
        first, *others = (
            boxes.add_brackets(self.compose_standalone(side))
            if isinstance(side, terms.If) and self.is_random_context
            else self.compose_standalone(side)
            for side in term.terms
        )
        comparisons = zip(map(boxes.create_operator, term.operators), others, strict=True)
        return (first, *(part for comparison in comparisons for part in comparison))

    def compose_variable_name(self, variable: terms.Variable) -> Box:
        definition = variable.definition
        if isinstance(definition, terms.Expr) and not re.fullmatch(r"[\w ]+", variable.name):
            # An anonymous variable, such as X + Y, is displayed as its definition.
            return replace(self, is_random_context=True).compose_operand(definition, Precedence.SUM)
        return names.compose_name(variable.name)

    def compose_standalone(self, term: terms.Expr) -> Box:
        """Return the box for `term` as a top-level expression, such as one side of an equation."""
        if isinstance(term, WithDecimal):
            exact_box = self.compose_standalone(term.exact)
            return (exact_box, *numbers.compose_decimal_suffix(term, self.style))
        if isinstance(term, terms.Number):
            return numbers.compose_number(term, self.style, is_standalone=True)[0]
        return self.compose_with_precedence(term)[0]

    def compose_operand(self, term: terms.Expr, min_precedence: Precedence) -> Box:
        return _parenthesize_operand(self.compose_with_precedence(term), min_precedence)

    def compose_with_precedence(self, term: terms.Expr) -> BoxWithPrecedence:
        match term:
            case terms.Number():
                return numbers.compose_number(term, self.style)
            case terms.Add(addends):
                first = self.compose_operand(addends[0], Precedence.SUM)
                others = (part for addend in addends[1:] for part in self._compose_addend(addend))
                return (first, *others), Precedence.SUM
            case terms.Neg(inner):
                operand = self.compose_operand(inner, Precedence.QUOTIENT)
                return (boxes.create_sign("−"), operand), Precedence.SUM
            case terms.Mul():
                return self._compose_product(term)
            case terms.Div():
                return self._compose_quotient(term)
            case terms.Pow(terms.Measure("E") as mean, exponent):
                # The brackets distinguish (E[X])² from E[X²].
                operand = boxes.add_brackets(self._compose_atom(mean))
                return self._compose_power(operand, exponent), Precedence.POWER
            case terms.Pow(terms.Call("exp", (terms.ONE,)), exponent):
                return self.compose_with_precedence(terms.Call("exp", (exponent,)))
            case terms.Pow(base, exponent):
                operand = self.compose_operand(base, Precedence.ATOM)
                return self._compose_power(operand, exponent), Precedence.POWER
            case terms.Binder(terms.RangeIndex() as index):
                return self._compose_range_binder(term, index), Precedence.OPEN_ENDED
            case terms.Binder():
                return self._compose_state_binder(term), Precedence.OPEN_ENDED
            case terms.If():
                return self._compose_if(term), Precedence.CONDITIONAL
            case terms.Call("exp", (argument,)) if self._can_raise_e(argument):
                return self._compose_power(TextBox("name", "e"), argument), Precedence.POWER
            case terms.Call("sqrt", (argument,)):
                radicand = self.compose_with_precedence(argument)
                linear = (boxes.create_sign("√"), _parenthesize_operand(radicand, Precedence.ATOM))
                return LayoutBox("sqrt", (radicand[0],), linear), Precedence.POWER
            case terms.Call("factorial", (argument,)):
                operand = self.compose_operand(argument, Precedence.ATOM)
                return (operand, boxes.create_sign("!")), Precedence.POWER
        return self._compose_atom(term), Precedence.ATOM

    def _compose_atom(self, term: terms.Expr) -> Box:
        match term:
            case terms.Prob(event, given):
                inner_composer = replace(self, is_random_context=True)
                symbol = TextBox(
                    "function" if self.style.letter == "Pr" else "name",
                    self._get_probability_symbol(),
                )
                event_box = inner_composer.compose_event_list(event)
                content = inner_composer.compose_conditional(event_box, given)
                return (symbol, boxes.add_brackets(content))
            case terms.Parameter(name):
                return names.compose_name(name)
            case terms.ValueOf(variable):
                if self.is_random_context:
                    return names.compose_name(variable.name)
                return self.compose_variable(variable)
            case terms.Indicator(terms.Is(variable, "true") as event) if variable.is_event:
                return self.compose_event(event)
            case terms.Indicator(event):
                return boxes.add_brackets(self.compose_event(event))
            case terms.Call():
                return self._compose_call(term)
            case terms.Measure():
                return replace(self, is_random_context=True)._compose_measure(term)
            case terms.NamedQuantity():
                return self._compose_named_quantity(term)
        assert isinstance(term, terms.Vector), f"cannot compose expression {term!r}"
        items = boxes.join_boxes(COMMA, map(self.compose_standalone, term.items))
        return boxes.add_brackets(items, "⟨⟩")

    def _can_raise_e(self, exponent: terms.Expr) -> bool:
        """Return whether exp(`exponent`) is written as a power: it must be short, and e unused."""
        is_tall = (isinstance(s, terms.Div | terms.Pow) for s in terms.iter_subterms(exponent))
        return exponent != terms.ONE and "e" not in self.style.names and not any(is_tall)

    def _get_probability_symbol(self) -> str:
        return "P" if self.style.letter in self.style.names else self.style.letter

    def _compose_addend(self, term: terms.Expr) -> tuple[Box, Box]:
        if isinstance(term, terms.Number) and term.value < 0:
            term = terms.Neg(terms.Number(-term.value, term.style, term.decimal_places))
        if isinstance(term, terms.Neg):
            return boxes.create_operator("−"), self.compose_operand(term.term, Precedence.QUOTIENT)
        return boxes.create_operator("+"), self.compose_operand(term, Precedence.QUOTIENT)

    def _compose_product(self, term: terms.Mul) -> BoxWithPrecedence:
        flattened = terms.create_product(term.factors)
        factors = flattened.factors if isinstance(flattened, terms.Mul) else (flattened,)
        composed_factors = [self.compose_with_precedence(factor) for factor in factors]
        row = [_compose_factor(composed_factors[0], is_last=len(factors) == 1)]
        precedences = [precedence for _, precedence in composed_factors]
        for index, (left, right) in enumerate(pairwise(factors), 1):
            has_fraction = not FRACTION_PRECEDENCES.isdisjoint(precedences[index - 1 : index + 1])
            row += [TIMES if has_fraction else _choose_product_separator(left, right)]
            row += [_compose_factor(composed_factors[index], is_last=index == len(factors) - 1)]
        if precedences[-1] == Precedence.OPEN_ENDED:
            return tuple(row), Precedence.OPEN_ENDED
        has_ratio = Precedence.RATIO in precedences
        return tuple(row), Precedence.RATIO if has_ratio else Precedence.PRODUCT

    def _compose_quotient(self, term: terms.Div) -> BoxWithPrecedence:
        numerator = self.compose_with_precedence(term.numerator)
        denominator = self.compose_with_precedence(term.denominator)
        match term:
            case terms.Div(terms.Number(m), terms.Number(n)) if (
                m >= 0 < n and m.denominator == n.denominator == 1
            ):
                if self.style.numbers == "decimals":
                    quotient = terms.Number(m / n)
                    if numbers.get_displayed_decimal_places(quotient, self.style):
                        return numbers.compose_number(quotient, self.style)
                return numbers.compose_ratio(numerator[0], denominator[0]), Precedence.RATIO
            case terms.Div(terms.Number() | terms.Parameter(), terms.Number() | terms.Parameter()):
                are_atoms = numerator[1] == denominator[1] == Precedence.ATOM
                if are_atoms and terms.find_subterms(term, terms.Parameter):
                    return numbers.compose_ratio(numerator[0], denominator[0]), Precedence.RATIO
        linear = (
            _parenthesize_operand(numerator, Precedence.PRODUCT),
            boxes.create_operator("/"),
            _parenthesize_operand(denominator, Precedence.POWER),
        )
        return LayoutBox("fraction", (numerator[0], denominator[0]), linear), Precedence.QUOTIENT

    def _compose_power(self, base: Box, exponent: terms.Expr) -> Box:
        composed = self.compose_with_precedence(exponent)
        box = composed[0]
        if isinstance(box, TextBox) and box.text.isdecimal() and len(box.text) < 3:
            linear: Box = boxes.create_sign(box.text.translate(SUPERSCRIPTS))
        else:
            linear = (boxes.create_sign("^"), _parenthesize_operand(composed, Precedence.ATOM))
        return LayoutBox("power", (base, box), (base, linear))

    def _compose_state_binder(self, term: terms.Binder) -> Box:
        indices = dict(self.indices)
        variable_names = {variable.name for variable in terms.get_variables(term)}
        for variable in term.variables:
            used_names = variable_names.union(
                name for other, name in indices.items() if other != variable
            )
            indices[variable] = names.choose_index_name(
                variable.name, self.style, frozenset(used_names)
            )
        inner_composer = replace(self, indices=indices)
        operator_box = BINDER_SYMBOLS[term.operator]
        index_boxes = [inner_composer.compose_variable(variable) for variable in term.variables]
        operator_boxes: list[Box] = [
            LayoutBox("limits", (operator_box, box), (operator_box, boxes.create_sign("_"), box))
            for box in index_boxes
        ]
        if len(index_boxes) > 3:
            index_list = boxes.join_boxes(COMMA, index_boxes)
            linear = (operator_box, boxes.create_sign("_"), boxes.add_brackets(index_list, "{}"))
            operator_boxes = [LayoutBox("limits", (operator_box, index_list), linear)]
        return (
            boxes.join_boxes(boxes.create_sign(" "), operator_boxes),
            boxes.create_sign(" "),
            _compose_factor(inner_composer.compose_with_precedence(term.body), is_last=True),
        )

    def _compose_range_binder(self, term: terms.Binder, index: terms.RangeIndex) -> Box:
        low, high = map(self.compose_with_precedence, (index.domain.low, index.domain.high))
        name, is_integral = names.compose_name(index.parameter.name), terms.is_integral(term)
        body = _compose_factor(self.compose_with_precedence(term.body), is_last=not is_integral)
        if is_integral:
            operator_box: Box = boxes.create_sign("∫")
            lower, body = low[0], (body, SPACE, TextBox("name", "d"), name)
            linear = [_parenthesize_operand(bound, Precedence.ATOM) for bound in (low, high)]
        else:
            operator_box, lower = (
                BINDER_SYMBOLS[term.operator],
                (name, boxes.create_sign("="), low[0]),
            )
            linear = [boxes.add_brackets(limit, "{}") for limit in (lower, high[0])]
        limits = (boxes.create_sign("_"), linear[0], boxes.create_sign("^"), linear[1])
        head = LayoutBox("limits", (operator_box, lower, high[0]), (operator_box, *limits))
        return (head, boxes.create_sign(" "), body)

    def _compose_if(self, term: terms.If) -> Box:
        return (
            self.compose_operand(term.then, Precedence.SUM),
            boxes.create_keyword("if"),
            self.compose_event(term.condition),
            boxes.create_keyword("else"),
            self.compose_with_precedence(term.otherwise)[0],
        )

    def _compose_call(self, term: terms.Call) -> Box:
        if term.function == "pi":
            return TextBox("name", "π")
        if term.function == "infinity":
            return boxes.create_sign("∞")
        arguments = tuple(self.compose_with_precedence(argument)[0] for argument in term.arguments)
        head = _compose_function_name("C" if term.function == "binomial" else term.function)
        linear = (head, boxes.add_brackets(boxes.join_boxes(COMMA, arguments)))
        match term.function:
            case "binomial" | "abs" as shape:
                return LayoutBox(shape, arguments, linear)
        return linear

    def _compose_measure(self, term: terms.Measure) -> Box:
        if term.kind == "count" and not term.arguments:
            return TextBox("name", "N")
        separator = (
            boxes.create_alternative(boxes.create_sign(";"), boxes.create_sign(","))
            if term.kind == "information"
            else boxes.create_sign(",")
        )
        compose_event = (
            self.compose_event_operand if len(term.arguments) > 1 else self.compose_event_list
        )
        arguments = (
            compose_event(argument)
            if isinstance(argument, terms.Event)
            else self._compose_argument(argument)
            for argument in term.arguments
        )
        content = self.compose_conditional(
            boxes.join_boxes((separator, SPACE), arguments), term.given
        )
        delimiters = "[]" if term.kind == "E" else "()"
        return (_compose_function_name(term.kind), boxes.add_brackets(content, delimiters))

    def _compose_named_quantity(self, term: terms.NamedQuantity) -> Box:
        stem = term.name.translate(SUBSCRIPTS).removesuffix("²")
        head = names.compose_name(stem)
        if term.name.endswith("²"):
            linear = (head, boxes.create_sign("²"))
            head = LayoutBox("power", (head, TextBox("digits", "2")), linear)
        arguments = boxes.join_boxes(COMMA, map(self._compose_argument, term.arguments))
        return (head, boxes.add_brackets(arguments)) if arguments else head

    def _compose_argument(self, term: terms.Term) -> Box:
        if isinstance(term, terms.Event):
            return self.compose_event_list(term)
        assert isinstance(term, terms.Expr), f"argument {term!r} is not an event or an expression"
        return self.compose_standalone(term)


def _compose_function_name(name: str) -> Box:
    name_box = TextBox("function", name)
    if name not in FUNCTION_SYMBOLS:
        return name_box
    return boxes.create_alternative(FUNCTION_SYMBOLS[name], name_box)


def _parenthesize_operand(composed: BoxWithPrecedence, min_precedence: Precedence) -> Box:
    return boxes.add_brackets(composed[0]) if composed[1] < min_precedence else composed[0]


def _compose_factor(composed: BoxWithPrecedence, *, is_last: bool) -> Box:
    box, precedence = composed
    if precedence == Precedence.QUOTIENT:
        return boxes.create_alternative(box, boxes.add_brackets(box))
    return _parenthesize_operand(composed, Precedence.OPEN_ENDED if is_last else Precedence.RATIO)


def _choose_product_separator(left: terms.Expr, right: terms.Expr) -> BreakPoint:
    """Return the separator between the factors `left` and `right`.

    Juxtapose them only if they cannot be read as one name or number; otherwise use ×.
    """
    is_left_power = isinstance(left, terms.Pow)
    left, right = (side.base if isinstance(side, terms.Pow) else side for side in (left, right))
    if (
        isinstance(left, terms.Number)
        and not is_left_power
        and left != terms.ONE
        and _is_constant(right)
    ):
        return UNSPACED_PRODUCT
    if (
        isinstance(right, terms.Number | terms.Div | terms.Call)
        or _is_multiletter_operand(left)
        or _is_multiletter_operand(right)
    ):
        return TIMES
    if (
        left in (terms.ZERO, terms.ONE)
        or _is_constant(left)
        or (left == right and isinstance(left, terms.Parameter))
    ):
        return TIMES
    match left, right:
        case terms.Number() | terms.Neg(terms.Number()), terms.Prob(terms.Is(variable)) if (
            not variable.is_event
        ):
            return TIMES  # consistent with the 0 × P(X = 0) of the same expectation
    if isinstance(
        right,
        terms.Prob | terms.Measure | terms.NamedQuantity | terms.Binder | terms.Vector,
    ):
        return SPACED_PRODUCT
    if isinstance(right, terms.Parameter | terms.ValueOf):
        name = right.name if isinstance(right, terms.Parameter) else right.variable.name
        # An e is never unspaced, since 2e1 parses as 20.
        is_unspaced = isinstance(left, terms.Number) and not is_left_power and name[0] not in "eE"
        return UNSPACED_PRODUCT if is_unspaced else SPACED_PRODUCT
    is_symbolic = isinstance(left, terms.Prob | terms.Measure) or (
        isinstance(left, terms.Parameter)
        and (left.name.islower() or names.is_state_count(left.name))
    )
    if is_symbolic or (isinstance(left, terms.Add) and _has_symbols(left)):
        return SPACED_PRODUCT
    return TIMES


def _is_constant(term: terms.Expr) -> bool:
    return isinstance(term, terms.Call) and term.function in ("pi", "sqrt")


def _is_multiletter_operand(term: terms.Expr) -> bool:
    if isinstance(term, terms.Parameter | terms.ValueOf):
        name = term.name if isinstance(term, terms.Parameter) else term.variable.name
        return not names.is_single_letter(name) and not names.is_state_count(name)
    return isinstance(term, terms.Indicator)


def _has_symbols(term: terms.Add) -> bool:
    magnitudes = (addend.term if isinstance(addend, terms.Neg) else addend for addend in term.terms)
    return not all(isinstance(magnitude, terms.Number | terms.Div) for magnitude in magnitudes)
