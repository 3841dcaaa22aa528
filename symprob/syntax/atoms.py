"""Parser for one factor: a numeral, name, call or group, with its prefixes and suffixes."""

import re
from collections import deque

from symprob.core import terms
from symprob.core.terms import Call, Div, Expr, Indicator, Measure, Neg, Number, Pow
from symprob.syntax import events, expressions, functions, sums, tree
from symprob.syntax.context import ParseContext
from symprob.syntax.names import (
    BINOMIAL_PREFIX,
    COMBINATORIAL_PATTERN,
    CONSTANTS,
    normalize_name,
    segment_name,
)
from symprob.syntax.numerals import list_comma_readings, merge_comma_numerals, parse_numeral
from symprob.syntax.tree import NAME_TYPES, Node, Operand, Tokens

NON_NUMERIC_WORD_HINTS = {  # word -> error hint
    "smoothing": "Write it after the method, without =: naive_bayes Play smoothing 1.",
    **dict.fromkeys(
        ("if", "given", "若", "已知"),
        "A fact holds for every question. State it on its own line, or make another problem.",
    ),
}
SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ", "-0123456789n")


def parse_factor(context: ParseContext, operands: deque[Operand]) -> list[tuple[Expr, int]]:
    """Pop the next of `operands`, and its argument if it is a function.

    Return the resulting factors, each with its end offset in the source.
    """
    first = operands.popleft()
    atom, last = first.atom, first
    if atom.type == "NAME" and (call := functions.parse_call(context, first, operands)):
        factors, last = [call[0]], call[1]
        if inner_power := _choose_inner_power(context, call[0], last, [atom, *last.tokens]):
            factors, last = [inner_power], Operand([], last.tokens[-1], [])
    elif (set_size := _parse_binomial_size(context, first)) is not None:
        factors = [Call("binomial", _order_binomial_arguments(context, first, set_size))]
        last = Operand([], first.suffixes[0], first.suffixes[1:])
    elif (subset_size := _parse_infix_binomial(context, first, operands)) is not None:
        factors = [Call("binomial", (parse_numeral(atom.text), subset_size))]
        last = operands.popleft()
    elif operands and _is_root_index(first):
        last = operands.popleft()
        factors = [Pow(_parse_atom(context, last.atom), Div(terms.ONE, _parse_atom(context, atom)))]
        first = Operand(first.prefixes[:-1], atom, [])
    elif atom.type in NAME_TYPES:
        _reject_moment_power(context, first)
        factors = _resolve_factors(context, atom, has_exponent=_has_exponent(first))
    else:
        factors = [_parse_atom(context, atom)]
    context.record_span(factors[-1], [atom, last.atom])
    factors[-1] = _apply_suffixes(context, factors[-1], last.suffixes)
    for prefix in reversed(first.prefixes):
        factors[0] = _apply_prefix(context, prefix, factors[0])
    context.record_span(factors[0], [*first.tokens, *last.tokens])
    end_offsets = [min(atom.start + count, atom.end) for count in range(1, len(factors))]
    return list(zip(factors, [*end_offsets, last.tokens[-1].end], strict=True))


def _has_exponent(operand: Operand) -> bool:
    return tree.has_type(operand.suffixes, "power", "SUPERSCRIPT")


def _choose_inner_power(
    context: ParseContext, term: Expr, last: Operand, tokens: Tokens
) -> Expr | None:
    """Return `term` with the exponent of `last` moved inside, if that reading is selected.

    E(X − μ)² -> E[(X − μ)²], as many textbooks intend. Otherwise return None.
    """
    match term:
        case Measure("E", (terms.Add() as inner,), given) if _has_exponent(last):
            mean = context.quote_tokens([tokens[0], last.atom])
            power = context.quote_tokens(last.suffixes)
            readings = f"({mean}){power}", f"E[({context.quote_tokens(last.atom.contents)}){power}]"
            if context.choose_reading(tokens, *readings):
                return Measure("E", (_apply_suffixes(context, inner, last.suffixes),), given)
    return None


def _parse_binomial_size(context: ParseContext, operand: Operand) -> Expr | None:
    """Return n if `operand` is the binomial coefficient C_n^k, otherwise None."""
    if not tree.has_type(operand.suffixes[:1], "power"):
        return None
    match = BINOMIAL_PREFIX.fullmatch(operand.atom.text)
    if not match or resolve_number(context, operand.atom, match[0]):
        return None
    return parse_numeral(match[1])


def _order_binomial_arguments(
    context: ParseContext, operand: Operand, subscript: Expr
) -> tuple[Expr, Expr]:
    """Return the (n, k) of `operand`. C_2^5 is 0 in most textbooks and C(5, 2) in some."""
    tokens = [operand.atom, operand.suffixes[0]]
    superscript = parse_exponent(context, tokens[1])
    match = re.fullmatch(r"C_\{?(\d{1,9})\}?\^\{?(\d{1,9})\}?", context.quote_tokens(tokens))
    if match and int(match[1]) < int(match[2]):
        readings = f"C({match[1]}, {match[2]})", f"C({match[2]}, {match[1]})"
        if context.choose_reading(tokens, *readings):
            return superscript, subscript
    return subscript, superscript


def _parse_infix_binomial(
    context: ParseContext, first: Operand, operands: deque[Operand]
) -> Expr | None:
    """Return k if `first` and the next of `operands` form nCk, as in 5C2, otherwise None."""
    if not operands or first.suffixes:
        return None
    token = operands[0].atom
    if not is_infix_binomial(first.atom, token) or resolve_number(context, token, token.text):
        return None
    return parse_numeral(token.text[1:])


def _is_root_index(operand: Operand) -> bool:
    r"""Return whether `operand` is the index of a root, such as the [3] of \sqrt[3]{8}."""
    token_texts = [node.text for node in (*operand.prefixes[-1:], *operand.atom.parts[:1])]
    return token_texts == ["\\sqrt", "["]


def is_infix_binomial(first: Node, next_token: Node) -> bool:
    """Return whether `first` and `next_token` form the calculator notation nCk, as in 5C2."""
    match = re.fullmatch(r"(\d{1,6}) C(\d{1,6})", f"{first.text} {next_token.text}")
    return match is not None and first.end == next_token.start and int(match[1]) >= int(match[2])


def _reject_moment_power(context: ParseContext, operand: Operand) -> None:
    name = operand.atom.text
    if operand.suffixes and not context.is_lenient and context.scope.find_bare_moment(name):
        power = context.quote_tokens(operand.suffixes)
        context.choose_reading(operand.tokens, f"{name[0]}({name[1:]}{power})", f"({name}){power}")


def _apply_prefix(context: ParseContext, prefix: Node, term: Expr) -> Expr:
    if prefix.type == "SIGN":
        return Neg(term) if prefix.text == "-" else term
    if prefix.type == "ROOT":
        return Call("sqrt", (term,))
    if isinstance(term, terms.ValueOf) and term.variable.is_event:
        return terms.Add((terms.ONE, Neg(term)))
    hint = "Negate the event inside P( ), or subtract from 1."
    raise context.create_error([prefix], f"{prefix.text} does not apply to a number", hint)


def _apply_suffixes(context: ParseContext, term: Expr, suffixes: Tokens) -> Expr:
    for index, suffix in enumerate(suffixes):
        if suffix.type == "FACTORIAL":
            term = Call("factorial", (term,))
        elif suffix.type == "COMPLEMENT" and not (suffix.text[0] == "^" and "c" in suffix.text):
            term = _apply_prefix(context, suffix, term)
        elif suffix.type == "power":  # right-associative: 2^-3^2 -> 2^(-(3^2))
            exponent_tokens = [*suffix.parts[1:], *suffixes[index + 1 :]]
            return _create_power(term, expressions.parse_expression(context, exponent_tokens))
        else:
            term = _create_power(term, parse_exponent(context, suffix))
    return term


def parse_exponent(context: ParseContext, suffix: Node) -> Expr:
    if suffix.type == "POLARITY":
        raise context.create_error([suffix], f"a number is missing after {suffix.text}", "Add it.")
    if suffix.type == "power":
        return expressions.parse_expression(context, suffix.parts[1:])
    text = "c" if suffix.type == "COMPLEMENT" else suffix.text.translate(SUPERSCRIPTS)
    kind = "NAME" if text.isalpha() else "NUMBER"
    token = Node(kind, text.lstrip("-"), suffix.start, suffix.end)
    magnitude = expressions.parse_expression(context, [token])
    return Neg(magnitude) if text[0] == "-" else magnitude


def _parse_atom(context: ParseContext, atom: Node) -> Expr:
    match atom.type:
        case "NUMBER":
            return parse_number_token(context, atom)
        case "fraction":
            upper, lower = (expressions.parse_expression(context, [p]) for p in atom.parts[1:])
            is_frac = atom.parts[0].type == "FRAC"
            context.style_counts["numbers", "fraction"] += is_frac
            return Div(upper, lower) if is_frac else Call("binomial", (upper, lower))
        case "group" if atom.contents:
            return _parse_group(context, atom)
        case "big":
            return sums.parse_big_operator(context, atom.parts)
    text = context.quote_tokens([atom])
    if atom.type in ("BAR", *expressions.EVENT_OPERATORS):
        hint = NON_NUMERIC_WORD_HINTS.get(text.lower(), "Write it inside P( ).")
        raise context.create_error([atom], f"{text} joins events, not numbers", hint)
    message = f"{text} cannot stand in a number"
    raise context.create_error([atom], message, "Remove it, or check the rest.")


def parse_number_token(context: ParseContext, atom: Node) -> Number:
    text = atom.text.replace("{,}", ".")
    context.style_counts["numbers", "decimal"] += not text.lstrip("-").isdecimal()
    readings = list_comma_readings(text) if "," in text.replace("\\,", "") else [text]
    if not readings:
        message = f"{text} is not a number"
        raise context.create_error([atom], message, "Put a space after each comma.")
    index = context.choose_reading([atom], *readings) if readings[1:] else 0
    cached = parse_numeral(readings[index])
    # Return a copy, because spans are keyed by identity.
    return Number(cached.value, cached.style, cached.decimal_places)


def _parse_group(context: ParseContext, group: Node) -> Expr:
    contents, bracket = group.contents, group.parts[0].text
    commas = group.find_children("COMMA")
    text = context.source.normalized_text
    has_list_separator = any(text[comma.end].isspace() or comma.text == ";" for comma in commas)
    has_decimal_comma = context.is_lenient and bracket == "[" and len(commas) == 1
    if has_list_separator or bracket in "({" or has_decimal_comma:
        contents = merge_comma_numerals(contents)
    if expressions.has_event_operator(contents):
        event = events.parse_event(context, contents)
        is_subtraction = isinstance(event, terms.Difference) and tree.has_type(contents, "MINUS")
        if is_subtraction and not context.is_lenient:
            segments, _ = tree.split_tokens(contents, ("MINUS",))
            operand_texts = [context.quote_tokens(segment) for segment in segments]
            indicators = " - ".join(f"({operand})" for operand in operand_texts)
            context.choose_reading(contents, " \\ ".join(operand_texts), indicators)
        return Indicator(event)
    if tree.has_type(contents, "COMMA") or bracket in "<⟨":
        items = tree.split_at_commas(contents)
        return terms.Vector(tuple(expressions.parse_expression(context, item) for item in items))
    inner = expressions.parse_expression(context, contents)
    return Call("abs", (inner,)) if bracket == "|" else inner


def _resolve_factors(
    context: ParseContext, atom: Node, *, has_exponent: bool = False
) -> list[Expr]:
    """Resolve the name `atom` to one numeric term, or to juxtaposed factors: mp -> [m, p]."""
    if (resolved := resolve_number(context, atom, atom.text)) is not None:
        return [resolved]
    name, scope = normalize_name(atom.text), context.scope
    if not (context.is_lenient and has_exponent) and (moment := scope.find_bare_moment(name)):
        # This call raises unless the variable is numeric.
        expressions.create_variable_value(context, [atom], terms.get_variables(moment)[0])
        return [moment]
    is_euler_number = name == "e" and (
        has_exponent or not (context.is_lenient or scope.find_ignoring_case(name))
    )
    if is_euler_number or name == "π":
        return [CONSTANTS[name]]
    symbols = {*scope.parameters, *scope.constants, *scope.pending_lets, *context.local_names}
    segmentations = segment_name(name, symbols)
    if not segmentations:
        segmentations = segment_name(name, {*symbols, *context.indices, *scope.variables})
    if segmentations:
        readings = [" × ".join(segmentation) for segmentation in segmentations]
        parts = segmentations[context.choose_reading([atom], *readings) if readings[1:] else 0]
        return [term for part in parts if (term := resolve_number(context, atom, part))]
    if context.is_lenient:
        readings = ["an unknown", "the number of records"]
        is_count = name == "N" and context.choose_reading([atom], *readings)
        return [Measure("count", ()) if is_count else terms.Parameter(name)]
    if len(case_matches := scope.find_ignoring_case(name)) == 1:
        return [expressions.create_variable_value(context, [atom], case_matches[0])]
    raise _create_unknown_number_error(context, atom, [*symbols, *scope.variables])


def _create_unknown_number_error(
    context: ParseContext, atom: Node, candidates: list[str]
) -> Exception:
    name = atom.text
    hint = f"Declare it, as in param {name}, or write P({name}) for a probability."
    if name.lower() in NON_NUMERIC_WORD_HINTS:
        candidates, hint = [], NON_NUMERIC_WORD_HINTS[name.lower()]
    elif name in context.scope.index_compounds:
        candidates = []
        hint = f"For a product, write {' '.join(name)}. Or declare it: param {name}."
    elif re.fullmatch(COMBINATORIAL_PATTERN, name):
        candidates, hint = [], f"To count, write C(5, 2) or 5!/3!. Or declare it: param {name}."
    elif len(name) > 1 and name.isalpha() and not name.isupper():
        hint = f"If it is a number, declare it: param {name}. A remark goes after #."
    message = f"the problem has no parameter or variable named {name}"
    return context.create_unknown_name_error(atom, message, candidates, hint)


def resolve_number(context: ParseContext, atom: Node, name: str) -> Expr | None:
    if index := context.indices.get(normalize_name(name)):
        return expressions.create_variable_value(context, [atom], index)
    if (local_value := context.local_names.get(normalize_name(name))) is not None:
        if isinstance(local_value, terms.VariableRef):
            return expressions.create_variable_value(context, [atom], local_value.variable)
        return local_value if isinstance(local_value, Expr) else Indicator(local_value)
    if variable := context.scope.find_variable(name):
        return expressions.create_variable_value(context, [atom], variable)
    return context.scope.find_number(name)


def _create_power(base: Expr, exponent: Expr) -> Expr:
    return Call("exp", (exponent,)) if base == CONSTANTS["e"] else Pow(base, exponent)
