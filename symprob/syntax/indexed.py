"""Families of any size, as in `var X1, ..., Xn`, and facts about each member of a numbered one."""

from collections.abc import Iterator

from msgspec.structs import replace

from symprob.core.problems.indexed import IndexedFamily, NoisyEffect, Structure
from symprob.core.terms import Parameter, Variable
from symprob.syntax import declarations, events, tree
from symprob.syntax.arrows import iter_arrows
from symprob.syntax.context import ParseContext
from symprob.syntax.layout.spans import Span, parse_span, split_index
from symprob.syntax.problem_builder import ProblemBuilder, Statement
from symprob.syntax.tree import Node, Tokens

STRUCTURES: dict[str, Structure] = {
    "partition": "partition",
    "exclusive": "exclusive",
    "disjoint": "exclusive",
    "independent": "independent",
}


def declare_families(builder: ProblemBuilder, statements: list[Statement]) -> None:
    """Declare a family for each span that a statement introduces, and note the numbered names."""
    for context, statement in sorted(statements, key=lambda s: s[1].type not in ("var", "event")):
        with builder.errors.collect_errors(context, [statement], is_declaration=True):
            if statement.type in ("var", "event"):
                _declare_members(builder, context, statement)
            elif statement.type in ("arrows", "network") or is_family_statement(statement):
                for node, span in _iter_spans(statement):
                    if span.stem not in context.scope.families:
                        prototype = (
                            Variable(span.stem, (), "discrete")
                            if statement.type == "network"
                            else Variable(span.stem)
                        )
                        _add_family(context, node, span, prototype)


def _declare_members(builder: ProblemBuilder, context: ParseContext, statement: Node) -> None:
    for name, _, operator, formula in declarations.iter_declarations(statement):
        if (span := parse_span(name.text)) is None:
            stem, index = split_index(name.text) or ("", "")
            if index.isdecimal():
                context.scope.numbered_names.setdefault(stem, []).append(index)
        elif operator is not None and operator.type == "DRAWN":
            message = "a family of any size cannot have a named distribution"
            raise context.create_error([name], message, "End it at a number, as in X1, ..., X5.")
        elif statement.type == "event":
            _add_family(context, name, span, Variable(span.stem))
        else:
            count = declarations.declare_state_count(context, formula)
            states = declarations.parse_states(context, formula) if operator and not count else ()
            prototype = Variable(span.stem, states, "discrete")
            builder.state_counts |= {prototype: count} if count else {}
            _add_family(context, name, span, prototype)


def _add_family(context: ParseContext, name: Node, span: Span, prototype: Variable) -> None:
    scope = context.scope
    if span.low != "1" or not span.high.isalpha() or span.high in scope.constants:
        hint = "Write X1, ..., Xn with a letter that has no value, or end at a number."
        raise context.create_error([name], "a family of any size runs from 1 to a letter", hint)
    if span.stem in scope.families:
        raise context.create_error([name], f"{span.stem} is declared twice", "Remove one.")
    scope.families[span.stem] = IndexedFamily(prototype, Parameter(span.high))
    scope.parameters[span.high] = Parameter(span.high)


def is_family_statement(statement: Node) -> bool:
    """Return whether `statement` gives a family its arrows, or a relation among its members."""
    spans = [span for _, span in _iter_spans(statement)]
    is_chain = len(statement.parts) == 1 and any(span.operator == "→" for span in spans)
    is_relation = tree.has_type(statement.parts, "ADJECTIVE", "ARE")
    is_fact = statement.type == "facts" and (is_chain or is_relation)
    return bool(spans) and (is_fact or statement.type in ("arrows", "network", "noisy_or"))


def read_structure(builder: ProblemBuilder, context: ParseContext, statement: Node) -> None:
    [statement] = statement.parts
    (node, span), *others = _iter_spans(statement)
    family = context.scope.families.get(span.stem)
    if family is None:
        return  # its declaration has an error
    if others or (span.low, span.high) != ("1", family.size.name):
        hint = (
            f"State it of the whole family alone: {span.stem}1, ..., {span.stem}{family.size.name}."
        )
        raise context.create_error([statement], "this cannot be said of a family of any size", hint)
    if statement.type == "noisy_or":
        family = _add_noisy_effect(context, statement, family)
    elif statement.type == "arrows":
        family = _add_arrows(context, statement, family)
    elif statement.type == "network" or span.operator == "→":
        structure: Structure = "network" if statement.type == "network" else "chain"
        family = replace(_set_structure(context, node, family, structure), has_arrows=True)
    else:
        family = _add_relation(context, statement, node, family)
    context.scope.families[span.stem] = family


def _add_arrows(context: ParseContext, statement: Node, family: IndexedFamily) -> IndexedFamily:
    for tails, heads, _ in iter_arrows(statement):
        sides = [any(parse_span(node.text) for node in side) for side in (tails, heads)]
        others, members = (heads, tails) if sides[0] else (tails, heads)
        if (
            not any(sides)
            or len(members) > 1
            or not (family.has_arrows or family.structure is None)
        ):
            hint = "Put the family alone on one side of an arrow, and state nothing else of it."
            raise context.create_error([statement], "these arrows cannot be drawn", hint)
        variables = tuple(events.resolve_variable(context, n) for n in tree.split_at_commas(others))
        children, parents = (variables, ()) if sides[0] else ((), variables)
        family = replace(
            family, parents=family.parents + parents, children=family.children + children
        )
    if {*family.parents} & {*family.children}:
        raise context.create_error([statement], "the arrows form a cycle", "Remove one of them.")
    return replace(family, structure=family.structure or "independent", has_arrows=True)


def _add_noisy_effect(
    context: ParseContext, statement: Node, family: IndexedFamily
) -> IndexedFamily:
    cause, *other_causes = statement.find_children("cause")
    strengths = [parse_span(node.text) for node in cause.parts[-1].parts]
    effect = events.resolve_variable(context, statement.parts[:1])
    if (
        other_causes
        or not (all(strengths) and effect.is_event and family.prototype.is_event)
        or not (family.has_arrows or family.structure is None)
        or effect in family.parents
    ):
        hint = "Write noisy_or Y { X1: p1, ..., Xn: pn }, of events, with no other cause."
        raise context.create_error(
            [statement], "this noisy_or cannot have any number of causes", hint
        )
    noisy_effect = NoisyEffect(effect, has_leak=bool(statement.find_children("formula")))
    return replace(
        family,
        structure=family.structure or "independent",
        children=tuple(dict.fromkeys((*family.children, effect))),
        noisy_effects=(*family.noisy_effects, noisy_effect),
        has_arrows=True,
    )


def _add_relation(
    context: ParseContext, statement: Node, name: Node, family: IndexedFamily
) -> IndexedFamily:
    words = [n.text.lower() for n in statement.parts if n.type in ("ADJECTIVE", "RELATION")]
    operands = [n for n in statement.parts if n.type not in ("ADJECTIVE", "RELATION", "ARE")]
    members, condition = events.split_at_bar(context, operands)
    structure = STRUCTURES.get(words[-1])
    is_valid = structure == "independent" or (family.prototype.is_event and not condition)
    if (
        structure is None
        or not is_valid
        or "pairwise" in words
        or len(members) > 1
        or family.has_arrows
    ):
        hint = "Write partition, exclusive or independent, and then only the family."
        raise context.create_error([statement], "this cannot be said of a family of any size", hint)
    parents = tuple(events.resolve_variable(context, n) for n in tree.split_at_commas(condition))
    return replace(_set_structure(context, name, family, structure), parents=parents)


def _set_structure(
    context: ParseContext, name: Node, family: IndexedFamily, structure: Structure
) -> IndexedFamily:
    is_implied = family.has_arrows and family.structure == "independent" and structure == "chain"
    if family.structure not in (None, structure) and not is_implied:
        message = f"the members of {family.prototype.name} are already related"
        raise context.create_error([name], message, "Keep one of the two statements.")
    return replace(family, structure=structure)


def _iter_spans(statement: Node) -> Iterator[tuple[Node, Span]]:
    causes = [cause.parts[0] for cause in statement.find_children("cause")]
    names = (node for node in causes or statement.iter_nodes() if node.type == "NAME")
    return ((node, span) for node in names if (span := parse_span(node.text)))


def find_free_index(context: ParseContext, statement: Node) -> tuple[str, Tokens] | None:
    """Return a letter that indexes a numbered family in the fact `statement`, and its values."""
    leaves = list(statement.iter_nodes()) if context.scope.numbered_names else []
    if statement.type not in ("facts", "find") or tree.has_type(leaves, "SUM", "MAX"):
        return None
    for node in (leaf for leaf in leaves if leaf.type == "NAME"):
        stem, _, letter = node.text.rpartition("_")
        indices = context.scope.numbered_names.get(stem, [])
        if len(letter) == 1 and letter in "ijk" and len(indices) > 1:
            return letter, [Node("NUMBER", index, node.start, node.end) for index in indices]
    return None
