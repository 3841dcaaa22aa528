"""Parser from a sequence of operands and operators to a numeric expression."""

import re
from collections import deque
from fractions import Fraction
from functools import reduce
from itertools import pairwise

from symprob.core import terms
from symprob.core.terms import Expr, Measure, Neg, Number, Parameter, Prob, Variable
from symprob.syntax import atoms, comparisons, events, sums, tree
from symprob.syntax.context import BRACKETS_HINT, ParseContext, check_term_limits
from symprob.syntax.layout.prose import PART_LABEL
from symprob.syntax.names import STATISTIC_NAMES
from symprob.syntax.numerals import merge_comma_numerals, parse_numeral, scale_number
from symprob.syntax.tree import COMPARISON_TYPES, NAME_TYPES, SUFFIX_TYPES, Node, Tokens

EVENT_OPERATORS = frozenset({*COMPARISON_TYPES, "AND", "OR", "BUT_NOT", "NOT", "OVERLINE"})
STATEMENT_END = re.compile(r"[ .]*(?:[;,#]|$)", re.MULTILINE)


def parse_expression(context: ParseContext, tokens: Tokens) -> Expr:
    if tree.is_single_node(tokens, "NUMBER"):
        return context.record_span(atoms.parse_number_token(context, tokens[0]), tokens)
    if tree.has_type(tokens, "IF", "ELSE"):
        return context.record_span(_parse_if_else(context, tokens), tokens)
    if not context.is_lenient and _is_restated_value(context, tokens):
        value, comment = (parse_expression(context, part) for part in (tokens[:-1], tokens[-1:]))
        has_one_percent = context.source.get_text(tokens).count("%") == 1
        if has_one_percent and terms.evaluate_expr(value) == terms.evaluate_expr(comment):
            return value  # 0.3 (30%)
        _reject_ambiguous_comment(context, tokens[-1])
    segments, operators = tree.split_tokens(merge_comma_numerals(tokens), ("PLUS", "MINUS"))
    summands = [_parse_product(context, segment) for segment in segments]
    for index, operator in enumerate(operators, 1):
        if operator.type == "MINUS":
            negation = Neg(summands[index])
            summands[index] = context.record_span(negation, [operator, *segments[index]])
    return context.record_span(terms.create_addition(summands), tokens)


def parse_constant_expression(context: ParseContext, tokens: Tokens) -> Expr:
    """Parse `tokens` as arithmetic in numbers and parameters; raise `InputError` on other terms."""
    if isinstance(term := parse_expression(context, tokens), Number):
        return term
    check_term_limits(term)
    non_constant_types = (Prob, Measure, terms.ValueOf, terms.Indicator, terms.Vector)
    if any(isinstance(part, non_constant_types) for part in terms.iter_subterms(term)):
        hint = "Write it with numbers and parameters only."
        message = f"{context.quote_tokens(tokens)} is not a plain number"
        raise context.create_error(tokens, message, hint)
    return term


def parse_rational(context: ParseContext, tokens: Tokens) -> Fraction:
    term = parse_constant_expression(context, tokens)
    if isinstance(term, Number):
        return term.value
    with context.locate_errors(tokens):
        has_parameter = any(isinstance(part, Parameter) for part in terms.iter_subterms(term))
        value = None if has_parameter else terms.evaluate_expr(term)
    if not isinstance(value, Fraction):
        hint = "Write a number, or a name that let gives a number."
        message = f"{context.quote_tokens(tokens)} must be a known number here"
        raise context.create_error(tokens, message, hint)
    return value


def create_variable_value(context: ParseContext, tokens: Tokens, variable: Variable) -> Expr:
    comparisons.reject_feature(context, tokens, variable)
    if variable in context.scope.difference_variables:
        return _subtract_indicators(variable)
    if not comparisons.is_numeric(variable):
        message = f"{variable.name} is used as a number, but its states are not numbers"
        hint = f"Compare it with a state, as in {variable.name} = {variable.states[0]}."
        raise context.create_error(tokens, message, hint)
    return context.record_span(terms.ValueOf(variable), tokens)


def _subtract_indicators(variable: Variable) -> Expr:
    """Return the value of `variable`, which is `A - B` of events or an alias of that."""
    match variable.definition:
        case terms.Difference(left, right):
            return terms.create_subtraction(*map(_create_indicator, (left, right)))
        case terms.Is(aliased):
            return _subtract_indicators(aliased)
    raise AssertionError(f"{variable.name} is not a difference")


def _create_indicator(event: terms.Event) -> Expr:
    is_name = isinstance(event, terms.Is) and event == terms.Is(event.variable)
    return terms.ValueOf(*terms.get_variables(event)) if is_name else terms.Indicator(event)


def reject_numeric_difference(context: ParseContext, tokens: Tokens, variable: Variable) -> None:
    """Raise an ambiguity error if `variable` is `A - B` of events and is compared with 0 or 1."""
    if variable in context.scope.difference_variables and not context.is_lenient:
        readings = "the event A but not B, worth 1 or 0", "a difference of indicators, from -1 to 1"
        hint = f"Write let {variable.name} = A \\ B for the first, or = 1 × A - B for the second."
        context.choose_reading(tokens, *readings, hint=hint)


def find_unbound_variables(term: terms.Term) -> tuple[Variable, ...]:
    """Return the variables that `term` uses outside P( ) and E[ ]."""
    return terms.get_variables(
        terms.transform_term(term, lambda t: terms.ONE if isinstance(t, Prob | Measure) else None)
    )


def has_event_operator(tokens: Tokens) -> bool:
    return any(node.type in EVENT_OPERATORS for _, node in tree.iter_unconditional_nodes(tokens))


def _is_restated_value(context: ParseContext, tokens: Tokens) -> bool:
    """Return whether `tokens` may be a value with a bracketed comment, as in `0.3 (30%)`."""
    if len(tokens) < 2 or tokens[-1].type != "group" or tokens[-1].parts[0].text not in "([":
        return False
    value, comment = tokens[:-1], tokens[-1].contents
    ends_in_operand = value[-1].type in ("NUMBER", "fraction", "group", *SUFFIX_TYPES)
    if not _is_literal(comment) or not ends_in_operand:
        return False
    if _is_literal(value) and value[-1].end < tokens[-1].start:
        return True
    parts = [part for node in value for part in node.iter_nodes()]
    is_literal_arithmetic = not tree.has_type(parts, *NAME_TYPES) and all(
        _is_literal(part.contents) for part in parts if part.type == "group"
    )
    if not is_literal_arithmetic:
        return False
    if context.source.get_text(tree.strip_brackets(value)) == context.source.get_text(comment):
        return False  # as in 0.3(0.3)
    actual = terms.evaluate_expr(parse_expression(context, value))
    expected = parse_expression(context, comment)
    if isinstance(expected, Number) and expected.decimal_places and isinstance(actual, Fraction):
        actual = round(actual, expected.decimal_places)
    return bool(actual == terms.evaluate_expr(expected))


def _is_literal(tokens: Tokens) -> bool:
    """Return whether `tokens` is one numeral, or a fraction of two."""
    if tree.is_single_node(tokens, "fraction"):
        arguments = (tree.strip_brackets([part]) for part in tokens[0].parts[1:])
        return all(tree.is_single_node(argument, "NUMBER") for argument in arguments)
    return [node.type for node in tokens] in (["NUMBER"], ["NUMBER", "SLASH", "NUMBER"])


def _parse_if_else(context: ParseContext, tokens: Tokens) -> Expr:
    segments, keywords = tree.split_tokens(tokens, ("IF", "ELSE"))
    if [keyword.type for keyword in keywords] != ["IF", "ELSE"] * (len(keywords) // 2):
        hint = "Write both halves, as in 0.9 if Y = U else 0.1."
        raise context.create_error(keywords[-1:], "each if needs one else after it", hint)
    term = parse_expression(context, segments[-1])
    for branch, condition in zip(segments[-3::-2], segments[-2::-2], strict=True):
        event = events.parse_event(context, condition)
        term = terms.If(event, parse_expression(context, branch), term)
    return term


def _parse_product(context: ParseContext, tokens: Tokens) -> Expr:
    if tree.is_single_node(tokens, "NUMBER"):
        return parse_expression(context, tokens)
    merged = _merge_middle_dot_decimals(context, sums.group_big_operator(tokens))
    nodes = list(_merge_scientific_notation(context, _convert_x_to_times(context, merged)))
    segments, operators = tree.split_tokens(nodes, ("TIMES", "SLASH"))
    if _is_mixed_number(context, segments[0], operators):
        return _parse_mixed_number(context, tokens)
    for index, segment in enumerate(() if context.is_lenient else segments[1:-1], 1):
        if _is_mixed_number(context, segment, operators[index : index + 1]):
            # This call raises the ambiguity error.
            _parse_product(context, [*segment, operators[index], *segments[index + 1]])
    for index, (outer, inner) in enumerate(pairwise(operators)):
        if outer.type == inner.type == "SLASH" and _has_higher_precedence(context, inner, outer):
            divisor = [*segments[index + 1], inner, *segments[index + 2]]
            # A fraction on each side, as in 1/2 ÷ 3/4, leaves one reading.
            previous = operators[index - 1] if index and not context.is_lenient else outer
            is_certain = previous.type == "SLASH" and _has_higher_precedence(
                context, previous, outer
            )
            if is_certain or _choose_fraction_divisor(context, tokens, divisor):
                first = nodes.index(outer) + 1
                nodes[first : first + len(divisor)] = [tree.enclose_tokens(divisor)]
                return _parse_product(context, nodes)
    chains = [[_parse_factors(context, segments[0])]]  # each is a numerator and its denominators
    for operator, segment in zip(operators, segments[1:], strict=True):
        factors = _parse_factors(context, segment)
        if operator.type == "TIMES":
            chains.append([factors])
            continue
        is_single = len(factors) == 1
        if is_single or _choose_product_divisor(context, tokens, operator, segment, factors):
            chains[-1].append(factors)
        else:
            chains[-1].append(factors[:1])
            chains.append([factors[1:]])
    context.style_counts["numbers", "fraction"] += sum(len(chain) > 1 for chain in chains)
    quotients = [
        [terms.create_product(term for term, _ in factors) for factors in chain] for chain in chains
    ]
    *leading_chains, last_chain = quotients
    is_fraction = all(isinstance(t, Number) and t.value.denominator == 1 for t in last_chain)
    if len(last_chain) > 1 and not is_fraction and all(len(chain) == 1 for chain in leading_chains):
        # a × (b / c) -> (a × b) / c
        quotients = [[terms.create_product(chain[0] for chain in quotients), *last_chain[1:]]]
    result = terms.create_product(reduce(terms.Div, chain) for chain in quotients)
    return context.record_span(result, tokens)


def _parse_mixed_number(context: ParseContext, tokens: Tokens) -> Expr:
    """Parse `tokens`, such as 1 1/2, as a sum or a product, according to the selected reading."""
    parts = tokens[:1], tokens[1:]
    integer, fraction = map(context.quote_tokens, parts)
    readings = f"{integer} + {fraction}", f"{integer} × {fraction}"
    is_product = context.choose_reading(tokens, *readings)
    operands = [parse_expression(context, part) for part in parts]
    return terms.create_product(operands) if is_product else terms.Add(tuple(operands))


def _has_higher_precedence(context: ParseContext, inner: Node, outer: Node) -> bool:
    """Return whether the division `inner` binds tighter than `outer`, as in 1/2 ÷ 3/4."""

    def get_separation_rank(operator: Node) -> tuple[bool, bool]:
        is_spaced = context.source.normalized_text[operator.start - 1].isspace()
        return operator.text in ("÷", "\\div"), is_spaced

    return get_separation_rank(inner) < get_separation_rank(outer)


def _choose_fraction_divisor(context: ParseContext, tokens: Tokens, divisor: Tokens) -> bool:
    """Return whether `a ÷ b/c` is a ÷ (b/c), where `divisor` is the b/c."""
    start, end = divisor[0].start, divisor[-1].end
    divisor_text = context.source.get_text(divisor)
    grouped_divisor = context.replace_span(tokens, start, end, f"({divisor_text})")
    slash = next(node for node in divisor if node.type == "SLASH")
    left_to_right = f"({context.replace_span(tokens, slash.start, slash.start, ')')}"
    return not context.choose_reading(tokens, grouped_divisor, left_to_right, hint=BRACKETS_HINT)


def _convert_x_to_times(context: ParseContext, tokens: Tokens) -> Tokens:
    """Return `tokens` with an undefined infix x as a product: P(A) x P(B) -> P(A) × P(B)."""
    nodes = list(tokens)
    for index, node in enumerate(tokens[1:-1], 1):
        is_x = node.type == "NAME" and node.text == "x"
        if is_x and not atoms.resolve_number(context, node, "x"):
            is_spaced = context.source.normalized_text[node.start - 1 : node.end + 1] == " x "
            is_infix = nodes[index - 1].type in ("NUMBER", "group", *SUFFIX_TYPES) and (
                tokens[index + 1].type in ("NAME", "group", "fraction")
            )
            if is_infix and (is_spaced or not context.is_lenient):
                nodes[index] = Node("TIMES", "x", node.start, node.end)
    return nodes


def _merge_middle_dot_decimals(context: ParseContext, tokens: Tokens) -> Tokens:
    """Return `tokens` with British decimals merged, if that reading is selected: 0·35 -> 0.35."""
    for index in range(len(tokens) - 2):
        if tokens[index + 1].text != "·":
            continue
        left, right = tokens[index], tokens[index + 2]
        if left.type == right.type == "NUMBER":
            text = context.source.normalized_text[left.start : right.end]
            decimal = Node("NUMBER", text.replace("·", "."), left.start, right.end)
            readings = text.replace("·", " × "), decimal.text
            is_likely = re.fullmatch(r"0·\d+%?|\d+·\d+%", text)
            if is_likely and context.choose_reading(tokens[index : index + 3], *readings):
                remaining = _merge_middle_dot_decimals(context, tokens[index + 3 :])
                return [*tokens[:index], decimal, *remaining]
    return tokens


def _choose_product_divisor(
    context: ParseContext,
    tokens: Tokens,
    slash: Node,
    segment: Tokens,
    factors: list[tuple[Expr, int]],
) -> bool:
    """Return whether all `factors` after `slash` form the divisor: a/b c -> a/(bc)."""
    text, split_offset = context.source.raw_text, factors[0][1]
    numerator_text = text[tokens[0].start : slash.end]
    first_factor = text[slash.end : split_offset]
    other_factors = text[split_offset : segment[-1].end]
    readings = (
        f"({numerator_text}{first_factor}) {other_factors.strip()}",
        f"{numerator_text}({first_factor.strip()}{other_factors})",
    )
    return bool(context.choose_reading([tokens[0], *segment], *readings, hint=BRACKETS_HINT))


def _is_integer_literal(context: ParseContext, node: Node) -> bool:
    text = context.source.normalized_text
    return node.type == "NUMBER" and text[node.start : node.end].isdecimal()


def _is_mixed_number(context: ParseContext, tokens: Tokens, operators: Tokens) -> bool:
    if len(tokens) != 2 or not _is_integer_literal(context, tokens[0]):
        return False
    if tokens[1].type == "fraction" and tokens[1].parts[0].type == "FRAC":
        inner = [n for atom in tokens[1].parts[1:] for n in atom.contents or [atom]]
        return not operators and all(_is_integer_literal(context, node) for node in inner)
    if tokens[1].type == "NUMBER" and len(tokens[1].text) == 1 and not tokens[1].text.isdecimal():
        return not operators  # as in 1½
    operator_types = [operator.type for operator in operators]
    return _is_integer_literal(context, tokens[1]) and operator_types == ["SLASH"]


def _merge_scientific_notation(context: ParseContext, tokens: Tokens) -> Tokens:
    """Return `tokens` with scientific notation merged: 2.5 × 10^-1 -> 2.5e-1.

    Directly after a division operator the notation is ambiguous.
    """
    for index in range(len(tokens) - 3):
        mantissa, times, base, power = tokens[index : index + 4]
        is_scientific = (mantissa.type, times.type, base.text) == ("NUMBER", "TIMES", "10")
        if not is_scientific or "," in mantissa.text or power.type not in ("power", "SUPERSCRIPT"):
            continue
        if tree.has_type(tokens[index + 4 : index + 5], "power"):
            continue
        exponent = atoms.parse_exponent(context, power)
        magnitude = exponent.term if isinstance(exponent, Neg) else exponent
        is_literal = mantissa.text.replace(".", "").isdecimal() and isinstance(magnitude, Number)
        if not is_literal or (value := terms.evaluate_expr(exponent)).denominator != 1:
            continue
        if index and tokens[index - 1].type == "SLASH":
            text = context.quote_tokens(tokens[index : index + 4])
            readings = f"…/({text})", f"(…/{mantissa.text}) × {context.quote_tokens([base, power])}"
            if context.choose_reading(tokens, *readings, hint=BRACKETS_HINT):
                continue
        # This call raises if the exponent exceeds the limit.
        scale_number(parse_numeral(mantissa.text), value)
        merged = Node("NUMBER", f"{mantissa.text}e{value}", mantissa.start, power.end)
        return [*tokens[:index], merged, *_merge_scientific_notation(context, tokens[index + 4 :])]
    return tokens


def _parse_factors(context: ParseContext, tokens: Tokens) -> list[tuple[Expr, int]]:
    """Parse the juxtaposed factors in `tokens`; return each with its end offset."""
    for left, right in pairwise(tokens):
        # As in O.5, with the letter O.
        is_mistyped = left.type == "NAME" and left.end == right.start and right.text[:1] == "."
        if _is_digit_token(context, right) and (_is_digit_token(context, left) or is_mistyped):
            hint = "Write one number without gaps or letters, or put a sign between two."
            message = f"{context.quote_tokens([left, right])} is not a number"
            raise context.create_error([left, right], message, hint)
        if not context.is_lenient and "group" in (left.type, right.type):
            _reject_ambiguous_factor(context, left, right)
    operands, factors = deque(tree.group_operands(tokens)), []
    while operands:
        factors += atoms.parse_factor(context, operands)
    return factors


def _reject_ambiguous_factor(context: ParseContext, left: Node, right: Node) -> None:
    """Raise an ambiguity error if the group `left` or `right` is probably not a factor.

    It may be a part label, the marks for a question, or the repetend of a decimal.
    """
    text = context.source.normalized_text
    left_text, right_text = (text[node.start : node.end] for node in (left, right))
    is_argument = text[left.start - 1 : left.start].isalnum()
    if right.text in STATISTIC_NAMES and re.fullmatch(PART_LABEL, left_text) and not is_argument:
        hint = f'Leave it out, put × after it, or label a question: find "{left_text}": P(A).'
        rewrites = f'"{left_text}":', f"{left_text} ×"
        context.choose_reading([left], "a label", "a factor", hint=hint, rewrites=rewrites)
    if left.type == "NAME" or not re.fullmatch(r"[(\[]\d+[)\]]", right_text):
        return
    if left.end < right.start and STATEMENT_END.match(text, right.end):
        _reject_ambiguous_comment(context, right)
    if re.fullmatch(r"\d\.\d+", left_text):
        hint = "Write a fraction, or put × before the bracket."
        repetend = right_text[1:-1]
        decimal_count = len(left_text.partition(".")[2])
        recurring_value = Fraction(int(repetend), 10 ** len(repetend) - 1) / 10**decimal_count
        rewrites = str(Fraction(left_text) + recurring_value), f"{left_text} × {repetend}"
        readings = "a recurring decimal", "a product"
        context.choose_reading([left, right], *readings, hint=hint, rewrites=rewrites)


def _reject_ambiguous_comment(context: ParseContext, group: Node) -> None:
    """Raise an ambiguity error for `group`, a bracketed number that is a comment or a factor."""
    rewrites = [f"{operator} {context.source.get_text([group])}" for operator in "#×"]
    hint = "Put # or × before it."
    context.choose_reading([group], "a remark", "a factor", hint=hint, rewrites=rewrites)


def _is_digit_token(context: ParseContext, node: Node) -> bool:
    return node.type == "NUMBER" and not context.source.normalized_text[node.start].isalpha()
