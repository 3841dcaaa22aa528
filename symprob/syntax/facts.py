"""Parser for facts. Lists and formula tables are expanded to one claim per entry."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from symprob.core import limits, terms
from symprob.core.diagnostics import LimitError, SourceLocation
from symprob.core.problems import JointTable
from symprob.core.problems.problem import create_parameter_condition
from symprob.core.terms import Claim, Expr, Measure, Parameter, Prob, Relation, Term, Variable
from symprob.syntax import expressions, pairing, tree
from symprob.syntax.claims import RELATION_NAMES, has_call, has_probability, parse_claims
from symprob.syntax.context import ParseContext, check_term_limits
from symprob.syntax.names import FUNCTIONS, STATISTIC_NAMES
from symprob.syntax.numerals import get_list_tokens, parse_numeral
from symprob.syntax.parser import suggest_keyword
from symprob.syntax.probability_checks import (
    check_probability,
    check_total,
    evaluate_constant,
    require_states,
)
from symprob.syntax.tree import OPERAND_TYPES, SUFFIX_TYPES, Node, Tokens
lazy from symprob.core.problems.distributions import create_distribution_table
lazy from symprob.core.problems.families import FAMILIES
lazy from symprob.syntax import distributions


def parse_facts(context: ParseContext, tokens: Tokens) -> list[Claim]:
    segments, operators = tree.split_comparison(tokens)
    is_equation = operators and all(operator.type == "EQ" for operator in operators)
    if is_equation and _is_distribution(context, segments[-1]):
        *heads, right = segments
        return [claim for head in heads for claim in _expand_distribution(context, head, right)]
    if is_equation and len(segments) == 2 and (masses := _expand_family(context, *segments)):
        return masses
    for middle in segments[1:-1]:
        if (start := _find_new_formula(context, middle)) is not None:
            parts = tokens[: tokens.index(start)], tokens[tokens.index(start) :]
            return [claim for part in parts for claim in parse_facts(context, part)]
        _reject_missing_separator(context, tokens, middle)
    for side in filter(None, segments) if has_probability(tokens) else ():
        _reject_named_distribution(context, side)
    claims = [
        _drop_parameter_conditions(context, check_term_limits(claim))
        for claim in parse_claims(context, tokens)
    ]
    if not claims:
        hint = _suggest_fact_fix(context, tokens)
        raise context.create_error(tokens, "this states nothing", hint)
    _reject_prior_bound(context, tokens, claims[0])
    if isinstance(claims[0], Relation) and not is_general(claims[0]):
        return list(_expand_relation(context, tokens, claims[0]))
    return claims


def is_general(claim: Claim) -> bool:
    """Return whether `claim` is about a family of any size, or a variable without states."""
    variables = terms.get_variables(claim) if isinstance(claim, Relation) else ()
    return terms.has_members(claim) or any(v.kind == "discrete" and not v.domain for v in variables)


def build_joint_table(claims: list[Claim], location: SourceLocation) -> JointTable | None:
    """Return `claims` as a joint table, or None if they do not form a complete one.

    `claims` is the expansion of one statement, such as `P(X, Y) = (X + Y)/21`.
    """
    cells: dict[tuple[str, ...], Expr] = {}
    for claim in claims:
        match claim:
            case Relation((Prob(event, given), entry), ("=",)) if given == terms.CERTAIN_EVENT:
                assignment = terms.to_assignment(event) or {}
                entry_types = map(type, terms.iter_subterms(entry))
                if assignment and {Prob, Measure}.isdisjoint(entry_types):
                    cells[tuple(assignment.values())] = entry
    if not cells or len(assignment) < 2 or any(variable.definition for variable in assignment):
        return None
    is_complete = len(cells) == len(claims) == terms.count_assignments(assignment)
    return JointTable(tuple(assignment), cells, None, location) if is_complete else None


def check_fact_count(fact_count: int) -> None:
    if fact_count > limits.STATEMENTS:
        message = f"written out, this makes more than the limit of {limits.STATEMENTS:,} facts"
        raise LimitError(message, "Use fewer states, or a table with * rows.")


def _is_distribution(context: ParseContext, tokens: Tokens) -> bool:
    if tree.is_single_node(tokens, "NAME"):
        return tokens[0].text.lower() == "uniform"
    if not tree.is_single_node(tokens, "group"):
        return False
    commas, bracket = tokens[0].find_children("COMMA"), tokens[0].parts[0].text
    return len(commas) > (bracket == "(" and " " not in context.source.get_text(tokens))


def parse_entries(
    context: ParseContext, variable: Variable, tokens: Tokens, description: str
) -> list[Expr | None]:
    """Parse `tokens` as one probability per state of `variable`. A `?` gives None."""
    items = tree.split_at_commas(tokens)
    if len(items) != len(variable.states):
        states = ", ".join(variable.states[:12]) + ", …" * (len(variable.states) > 12)
        state_count = len(variable.states)
        message = f"{variable.name} has {state_count} states, but {description} has {len(items)}"
        hint = f"Give one number for each of {states}. Write decimals with a point."
        raise context.create_error(tokens, message + " number" + "s" * (len(items) != 1), hint)
    return [
        None if tree.is_single_node(item, "QUERY") else expressions.parse_expression(context, item)
        for item in items
    ]


def _find_new_formula(context: ParseContext, middle: Tokens) -> Node | None:
    """Return the token of `middle` that starts a second formula, as in `$a = 1$ $b = 2$`."""
    for left, right in pairwise(middle):
        has_operands = left.type in (*OPERAND_TYPES, *SUFFIX_TYPES) and right.type in OPERAND_TYPES
        if has_operands and "$" in context.source.normalized_text[left.end : right.start]:
            return right
    return None


def _reject_missing_separator(context: ParseContext, tokens: Tokens, middle: Tokens) -> None:
    """Raise an ambiguity error if `middle` may span two facts, as in `P(A) = 0.3 P(B) = 0.2`."""
    for index, (left, right) in enumerate(pairwise(middle), 1):
        value, remaining = middle[:index], middle[index:]
        if left.end >= right.start or left.type not in (*OPERAND_TYPES, *SUFFIX_TYPES):
            continue
        is_call = len(remaining) == 2 and right.text in STATISTIC_NAMES and has_call(remaining)
        if is_call and not _is_factor(tokens, value):
            text, gap = context.quote_tokens(value), context.source.raw_text[left.end : right.start]
            rewrites = [
                context.replace_span(tokens, left.end, right.start, separator + gap)
                for separator in (";", " ×")
            ]
            readings = "two facts", f"one, with {text} as a factor"
            hint = f"Put ; or × after {text}."
            context.choose_reading(tokens, *readings, hint=hint, rewrites=rewrites)


def _is_factor(fact: Tokens, value: Tokens) -> bool:
    """Return whether `value` can only multiply what follows, as in P(A) P(B) or P(A) = 2 P(B)."""
    exceeds_one = tree.is_single_node(value, "NUMBER") and parse_numeral(value[0].text).value > 1
    return has_probability(value) or (has_probability(fact[:2]) and exceeds_one)


def _reject_named_distribution(context: ParseContext, tokens: Tokens) -> None:
    """Raise an ambiguity error if `tokens` is both a distribution and a binomial coefficient.

    An example is the right side of `P(X) = binomial(2, p)`.
    """
    name = tokens[0].text
    if name in FUNCTIONS and name in FAMILIES and tree.is_single_node(tokens[1:], "group"):
        arguments = context.quote_tokens(tokens[1:])
        hint = f"For the distribution, write var X ~ {name}{arguments}."
        readings = "the distribution", f"the coefficient C{arguments}"
        context.choose_reading(tokens, *readings, hint=hint)


def _drop_parameter_conditions(context: ParseContext, claim: Claim) -> Claim:
    """Return `claim` without the θ of P(A | θ), since every fact holds given the parameters."""
    implicit_conditions = {
        create_parameter_condition(Parameter(name)) for name in context.scope.random_parameters
    }

    def drop_conditions(part: Term) -> Term | None:
        if not isinstance(part, Prob | Measure | terms.Independent):
            return None
        conditions = (c for c in terms.get_conjuncts(part.given) if c not in implicit_conditions)
        return replace(part, given=terms.create_conjunction(*conditions))

    return terms.transform_term(claim, drop_conditions) if implicit_conditions else claim


def _reject_prior_bound(context: ParseContext, tokens: Tokens, claim: Claim) -> None:
    """Raise an ambiguity error if `claim` constrains a parameter with a prior, as in `t > 1/2`.

    Such a fact may truncate the prior, or be evidence for a question.
    """
    has_statistic = any(isinstance(part, Prob | Measure) for part in terms.iter_subterms(claim))
    if has_statistic or not isinstance(claim, Relation):
        return
    for name in (parameter.name for parameter in terms.find_subterms(claim, Parameter)):
        if name in context.scope.random_parameters:
            readings = f"it truncates the prior of {name}", "it is a condition of some questions"
            text = context.quote_tokens(tokens)
            hint = f"Change the prior's range, or write it after a bar: P(A | {text})."
            context.choose_reading(tokens, *readings, hint=hint)


def _suggest_fact_fix(context: ParseContext, tokens: Tokens) -> str:
    if len(tokens) > 1 and tokens[-1].type == "NUMBER" and tokens[-2].type == "group":
        return f"Put = before {tokens[-1].text}."
    if any(a.text == "not" and b.text == "independent" for a, b in pairwise(tokens)):
        return "To say that events are dependent, write P(AB) != P(A) P(B)."
    if len(tokens) > 1 and tokens[-1].text.lower() in RELATION_NAMES:
        return f"Write {context.quote_tokens(tokens[:-1])} are {tokens[-1].text}."
    may_be_keyword = tokens[0].type == "NAME" and len(tokens) > 1
    if may_be_keyword and (suggestion := suggest_keyword(tokens[0].text)):
        return f"Did you mean to start with {suggestion}?"
    if not has_call(tokens[:2]) and any(node.type == "NAME" for node in tokens[:2]):
        return "Write a fact such as P(A) = 0.5 or independent A, B. A remark goes after #."
    text = context.quote_tokens(tokens)
    return f"Give it a value, as in {text} = 0.5, or ask for it: find {text}."


def _expand_distribution(context: ParseContext, head: Tokens, right: Tokens) -> Iterator[Claim]:
    prob = expressions.parse_expression(context, head)
    parts = terms.get_conjuncts(prob.event) if isinstance(prob, Prob) else ()
    free_variables = [part.variable for part in parts if isinstance(part, terms.VariableRef)]
    is_list = right[0].type == "group"
    if len(parts) == 1 and isinstance(parts[0], terms.Is) and parts[0].variable.is_event:
        name = parts[0].variable.name
        hint = f"Declare them: var {name} in {{a, b}}. An event takes one number: P({name}) = 0.5."
        message = f"the states of {name} are not declared"
        raise context.create_unknown_name_error(right[0], message, (), hint)
    has_valid_head = len(free_variables) == len(parts) and (not is_list or len(parts) == 1)
    if not isinstance(prob, Prob) or not has_valid_head:
        hint = "Write it as P(X) = [0.5, 0.3, 0.2], or use a table."
        raise context.create_error(head, "a distribution needs one variable left of the bar", hint)
    _check_size(context, head, terms.get_free_variables(prob))
    if not is_list:
        size = terms.count_assignments(free_variables)
        probability = terms.Div(terms.ONE, terms.to_expr(size)) if size > 1 else terms.ONE
        for assignment in terms.iter_assignments(terms.get_free_variables(prob)):
            yield terms.create_equation(terms.instantiate_term(prob, assignment), probability)
        return
    variable, contents = free_variables[0], get_list_tokens(right[0])
    entries = parse_entries(context, variable, contents, "this list")
    items = tree.split_at_commas(contents)
    parents = (other for other in terms.get_free_variables(prob) if other != variable)
    for assignment in terms.iter_assignments(parents):
        row, values = terms.instantiate_term(prob, assignment), []
        row_states = _get_fixed_states(prob) | assignment
        for state, entry, tokens in zip(variable.states, entries, items, strict=True):
            term = entry and _ground_term(context, tokens, check_term_limits(entry), row_states)
            values.append(term and check_probability(context, tokens, term))
            if term:
                yield terms.create_equation(terms.instantiate_term(row, {variable: state}), term)
        check_total(context, right, values, f"the distribution {context.quote_tokens(head)}")


def _expand_family(context: ParseContext, head: Tokens, right: Tokens) -> list[Claim]:
    """Return the masses that `P(X) = Binomial(2, p)` states, if X has exactly that support."""
    is_call = has_probability(head) and tree.is_single_node(right[1:], "group")
    if not is_call or right[0].text.lower() not in FAMILIES:
        return []
    prob = expressions.parse_expression(context, head)
    if not isinstance(prob, Prob) or not isinstance(prob.event, terms.VariableRef):
        return []
    variable, distribution = prob.event.variable, distributions.parse_distribution(context, right)
    if terms.get_variables(terms.Add((*distribution.arguments, Prob(prob.given)))):
        return []
    with context.locate_errors(right):
        table = create_distribution_table(variable, (), distribution)
    if table.variable.is_symbolic or set(table.variable.states) != set(variable.states):
        return []
    masses = {state: table.get_entry({table.variable: state}) for state in variable.states}
    return [
        terms.create_equation(Prob(terms.Is(variable, state)), mass)
        for state, mass in masses.items()
        if mass is not None
    ]


def _expand_relation(context: ParseContext, tokens: Tokens, claim: Relation) -> Iterator[Relation]:
    """Yield one instance of `claim` per assignment of its bare variables."""
    if terms.find_subterms(claim, terms.Vector):
        hint = "Write a distribution as P(X) = [0.5, 0.3, 0.2], and decimals with a point."
        raise context.create_error(tokens, "a list cannot stand here", hint)
    claim = _generalize_events(claim)
    references = terms.find_subterms(claim, terms.VariableRef)
    bare_variables = {reference.variable for reference in references}
    candidates = terms.get_free_variables(claim) if bare_variables else ()
    variable_pairs = _choose_pairing(context, tokens, claim)
    free_variables = tuple(v for v in candidates if v in bare_variables and v not in variable_pairs)
    _check_size(context, tokens, free_variables)
    _reject_variable_like_parameter(context, tokens, claim, free_variables)
    head = next((term for term in claim.terms if isinstance(term, Prob)), None)
    is_probability = head is not None and set(claim.operators) == {"="}
    segments = tree.split_comparison(tokens)[0]
    fixed_states = _get_fixed_states(head) if head else {}
    probabilities = []
    for assignment in terms.iter_assignments(free_variables):
        assignment |= {other: assignment[first] for other, first in variable_pairs.items()}
        pairs = zip(segments, claim.terms, strict=True)
        sides = tuple(
            _ground_term(context, segment, term, fixed_states | assignment)
            for segment, term in pairs
        )
        for segment, term in zip(segments, sides, strict=True):
            value = evaluate_constant(context, segment, term)
            if is_probability:
                check_probability(context, segment, term, _format_assignment(assignment))
        probabilities.append((assignment, value))
        yield Relation(sides, claim.operators)
    if head and is_probability and free_variables and not variable_pairs:
        _check_rows(context, tokens, head, probabilities)


def _choose_pairing(
    context: ParseContext, tokens: Tokens, claim: Relation
) -> dict[Variable, Variable]:
    """Return the variables that share a state, so that `P(X) = P(Y)` equates two distributions."""
    if not pairing.has_unshared_variables(claim):
        return {}
    has_state_equation = any(
        leaf.type == "EQ" for node in tokens if node.parts for leaf in node.iter_nodes()
    )
    variable_pairs = pairing.pair_variables(claim)
    # A state equation is ambiguous, as in P(X = x) = P(Y = y).
    if not variable_pairs or set(claim.operators) != {"="} or has_state_equation:
        pairing.reject_unpaired_variables(context, tokens, claim)
    return variable_pairs


def _reject_variable_like_parameter(
    context: ParseContext, tokens: Tokens, claim: Relation, free_variables: tuple[Variable, ...]
) -> None:
    """Raise an ambiguity error if an undeclared parameter's name contains one of `free_variables`.

    In `P(X) = x/6` or `P(X) = kX`, a new parameter would make every entry equal.
    """
    for variable in free_variables:
        for name in (parameter.name for parameter in terms.find_subterms(claim, Parameter)):
            is_implicit = name in context.scope.implicit_parameters
            if is_implicit and len(name) < 3 and variable.name in {*name.upper()}:
                hint = f"Write {variable.name} on its own, or declare: param {name}."
                readings = f"{name} varies with {variable.name}", f"{name} is fixed"
                context.choose_reading(tokens, *readings, hint=hint)


def _check_rows(
    context: ParseContext,
    tokens: Tokens,
    head: Prob,
    probabilities: list[tuple[dict[Variable, str], terms.Value | None]],
) -> None:
    """Check that the `probabilities` of `head`, a full P(X | Y), sum to 1 for each state of Y."""
    heads = {
        part.variable if isinstance(part, terms.VariableRef) else None
        for part in terms.get_conjuncts(head.event)
    }
    if None in heads or not heads.isdisjoint(terms.get_variables(head.given)):
        return
    rows: dict[str, list[terms.Value | None]] = defaultdict(list)
    for assignment, value in probabilities:
        condition = {v: state for v, state in assignment.items() if v not in heads}
        rows[_format_assignment(condition)].append(value)
    head_text = context.quote_tokens(tree.split_comparison(tokens)[0][0])
    for row, values in rows.items():
        check_total(context, tokens, values, f"the distribution {head_text}{row}")


def _check_size(
    context: ParseContext, tokens: Tokens, free_variables: tuple[Variable, ...]
) -> None:
    require_states(context, tokens, free_variables)
    check_fact_count(terms.count_assignments(free_variables))


def _format_assignment(assignment: terms.Assignment) -> str:
    states = ", ".join(f"{variable.name} = {state}" for variable, state in assignment.items())
    return f" for {states}" if assignment else ""


def _generalize_events(claim: Relation) -> Relation:
    """Return `claim` with each event that its formula uses ranging over both states.

    In `P(B | A) = 0.9 if A else 0.1`, Is(A) -> VariableRef(A).
    """
    variables = expressions.find_unbound_variables(claim)
    replacements: dict[terms.Event, terms.Event] = {
        terms.Is(v): terms.VariableRef(v) for v in variables if v.is_event
    }

    def generalize_event(event: terms.Event) -> terms.Event:
        conjuncts = (replacements.get(part, part) for part in terms.get_conjuncts(event))
        return terms.create_conjunction(*conjuncts)

    def generalize_probability(prob: Term) -> Term | None:
        if not isinstance(prob, Prob):
            return None
        return Prob(generalize_event(prob.event), generalize_event(prob.given))

    return terms.transform_term(claim, generalize_probability) if replacements else claim


def _get_fixed_states(prob: Prob) -> dict[Variable, str]:
    """Return the states that `prob` fixes, for a formula such as P(A | X = 2) = X/6."""
    conjuncts = terms.get_conjuncts(terms.create_conjunction(prob.event, prob.given))
    return {part.variable: part.state for part in conjuncts if isinstance(part, terms.Is)}


def _ground_term(
    context: ParseContext, tokens: Tokens, term: Expr, assignment: terms.Assignment
) -> Expr:
    """Return `term` with the states in `assignment` substituted and each `if` evaluated."""

    def check_assigned(part: Term) -> None:
        for variable in terms.get_variables(part):
            if variable in assignment:
                continue
            if not set(terms.get_base_variables(terms.ValueOf(variable))) <= set(assignment):
                name = variable.name
                hint = f"Make it a condition: P(A | {name}). To define a variable, start with let."
                raise context.create_error(tokens, f"{name} has no value here", hint)

    def ground_node(part: Term) -> Term | None:
        match part:
            case Prob() | Measure():
                return terms.instantiate_term(part, assignment)
            case terms.If(condition, then, otherwise):
                subterms = terms.iter_subterms(condition)
                if any(isinstance(subterm, Parameter | Prob | Measure) for subterm in subterms):
                    hint = "Compare variables and numbers only."
                    raise context.create_error(tokens, "this if depends on something unknown", hint)
                check_assigned(condition)
                branch = then if terms.evaluate_event(condition, assignment) else otherwise
                return terms.transform_term(branch, ground_node)
            case terms.ValueOf() | terms.Indicator():
                check_assigned(part)
                return terms.to_expr(terms.evaluate_expr(part, assignment=assignment), "decimal")
            case terms.Binder(tuple()):
                return terms.instantiate_term(part, assignment)
        return None

    return terms.transform_term(term, ground_node)
