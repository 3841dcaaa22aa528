"""The statement of a problem as blocks: its variables, edges, facts and tables."""

from collections.abc import Iterator

from symprob.core import terms
from symprob.core.messages import DisplayTable, Message, MessageArgument, create_message
from symprob.core.problems import Problem
from symprob.core.problems.distributions import DistributionTable
from symprob.core.problems.indexed import IndexedFamily
from symprob.core.problems.tables import ExplicitTable, NoisyOr, Table
from symprob.core.terms import Assignment, Expr, Prob, ValueOf, Variable, VariableRef
from symprob.output.answers import get_state_label
from symprob.output.blocks import Block, Heading, Sentence

MAX_ITEMS = 40  # names, edges or tables listed; further ones are only counted
MAX_FACTS = 400
MAX_CELLS = 200
MAX_HEADER_NAME_CHARS = 21  # above this total, only the caption names the variable


def layout_problem(problem: Problem) -> list[Block]:
    blocks: list[Block] = [Heading(problem.title)] if problem.title else []
    parents_by_child = problem.graph.parents.items() if problem.graph else ()
    items_by_kind: dict[str, list[MessageArgument]] = {
        "names": [
            description
            for variable in problem.variables.values()
            if (description := _describe_variable(variable))
        ],
        "arrows": [
            create_message("problem.arrow", parents=parents, child=child)
            for child, parents in parents_by_child
            if parents
        ],
        "priors": [
            create_message(
                f"problem.{prior.family}", parameter=prior.parameter, arguments=prior.arguments
            )
            for prior in problem.priors
        ],
        "facts": [fact.claim for fact in (*problem.facts, *problem.general_facts)],
    }
    for kind, items in items_by_kind.items():
        if items:
            max_count = MAX_FACTS if kind == "facts" else MAX_ITEMS
            listed_items = items[:max_count]
            if len(items) > max_count:
                listed_items.append(create_message("problem.more", count=len(items) - max_count))
            blocks.append(Sentence(create_message(f"problem.{kind}", items=tuple(listed_items))))
    members = {f.prototype: f.get_member(terms.Parameter("i")) for f in problem.families}
    blocks += (Sentence(m) for family in problem.families for m in _describe_family(family))
    blocks += (
        Sentence(
            create_message("indexed.state_count", name=members.get(variable, variable), count=count)
        )
        for variable, count in problem.state_counts.items()
    )
    if problem.is_network and not problem.graph:
        blocks.append(_describe_edgeless_network(problem))
    blocks += (
        part if isinstance(part, DisplayTable) else Sentence(part) for part in problem.data_summary
    )
    tables = [table for table in problem.tables if not (problem.data_summary and table.is_learned)]
    blocks += map(_build_distribution_block, tables[:MAX_ITEMS])
    if len(tables) > MAX_ITEMS:
        omitted_count = len(tables) - MAX_ITEMS
        blocks.append(Sentence(create_message("problem.more_tables", count=omitted_count)))
    return blocks


def _describe_family(family: IndexedFamily) -> Iterator[Message]:
    members, states = family.members, family.prototype.states
    if family.prototype.is_event:
        yield create_message("indexed.events", members=members)
    else:
        key = "indexed.variables_in" if states else "indexed.variables"
        yield create_message(key, members=members, states=states)
    if family.parents:
        key = "indexed.parents" if family.has_arrows else "indexed.given"
        yield create_message(key, members=members, names=family.parents)
    if family.children:
        yield create_message("indexed.children", members=members, names=family.children)
    for effect in family.noisy_effects:
        key = "indexed.leaky_effect" if effect.has_leak else "indexed.noisy_effect"
        yield create_message(key, members=members, effect=effect.variable)
    if family.structure and not (family.parents and family.structure == "independent"):
        yield create_message(f"indexed.{family.structure}", members=members)


def _describe_edgeless_network(problem: Problem) -> Sentence:
    """Return the independence assumption that the `network` statement of `problem` implies.

    A reader cannot solve the problem without it.
    """
    probs = (prob for fact in problem.facts for prob in terms.find_subterms(fact.claim, Prob))
    has_parents = any(table.parents for table in problem.tables)
    has_conditionals = has_parents or any(prob.given != terms.CERTAIN_EVENT for prob in probs)
    parameters = tuple(prior.parameter for prior in problem.priors)
    message_key = ("unlinked" if has_conditionals else "independent") + "_given" * bool(parameters)
    return Sentence(create_message(f"problem.{message_key}", parameters=parameters))


def _build_distribution_block(table: Table) -> Block:
    """Return a block for `table`, giving only the family and arguments of a named distribution.

    Its full table may be long, or may be the answer to a question.
    """
    if not isinstance(table, DistributionTable):
        return build_table_block(table)
    family, variable = table.distribution.family.name.title().replace("_", ""), table.variable
    if family == "Uniform" and not variable.is_symbolic:
        return Sentence(create_message("problem.named_uniform", name=variable))
    arguments: MessageArgument = (*table.distribution.arguments, *table.distribution.options)
    message_key = "problem.named_given" if table.parents else "problem.named"
    return Sentence(
        create_message(
            message_key, name=variable, family=family, arguments=arguments, parents=table.parents
        )
    )


def build_table_block(table: Table) -> Block:
    """Return `table` with a row per condition and a column per state of its last head.

    Return a sentence instead if that head has no states or `table` exceeds `MAX_CELLS`.
    """
    if isinstance(table, NoisyOr):
        causes = zip(table.parents, table.probabilities, strict=True)
        rows: list[tuple[MessageArgument, Expr]] = list(causes)
        rows += [] if table.leak is None else [(create_message("problem.leak"), table.leak)]
        header = (create_message("problem.cause"), create_message("problem.chance"))
        caption = create_message("problem.noisy_or", effect=table.variable)
        return DisplayTable(header, tuple(rows), caption)
    *other_heads, last_head = table.heads
    row_variables = (*table.parents, *other_heads)
    table_prob = Prob(
        terms.create_conjunction(*map(VariableRef, table.heads)),
        terms.create_conjunction(*map(VariableRef, table.parents)),
    )
    cell_count = terms.count_assignments((*row_variables, last_head))
    if not last_head.states:
        return Sentence(create_message("problem.feature", table=table_prob))
    if cell_count > MAX_CELLS:
        return Sentence(create_message("problem.large", table=table_prob, count=cell_count))
    if last_head.is_event and not other_heads:
        return DisplayTable(
            (*row_variables, table_prob),
            tuple(_iter_table_rows(table, row_variables, (terms.TRUE,))),
            label_column_count=len(row_variables),
        )
    caption = create_message("problem.table", table=table_prob)
    body = tuple(_iter_table_rows(table, row_variables, last_head.states))
    is_short = len(last_head.name) * len(last_head.states) <= MAX_HEADER_NAME_CHARS
    column_headers = (
        terms.get_outcomes(last_head) if is_short or last_head.is_event else last_head.states
    )
    return DisplayTable((*row_variables, *column_headers), body, caption, len(row_variables))


def _iter_table_rows(
    table: Table, row_variables: tuple[Variable, ...], column_states: tuple[str, ...]
) -> Iterator[tuple[MessageArgument, ...]]:
    assignments: list[Assignment] = list(terms.iter_assignments(row_variables))
    if isinstance(table, ExplicitTable) and table.wildcard_rows:
        stated_rows = (zip(row_variables, row.states, strict=True) for row in table.rows)
        assignments = [
            {variable: state for variable, state in row if state is not None} for row in stated_rows
        ]
    for assignment in assignments:
        labels = (
            get_state_label(variable, assignment[variable])
            if variable in assignment
            else create_message("problem.any")
            for variable in row_variables
        )
        entries = (
            table.get_entry({**assignment, table.heads[-1]: state}) for state in column_states
        )
        yield (*labels, *("?" if entry is None else entry for entry in entries))


def _describe_variable(variable: Variable) -> MessageArgument | None:
    name: MessageArgument = variable
    if variable.description:
        name = create_message("problem.described", name=variable, description=variable.description)
    if isinstance(variable.definition, Expr) and not variable.description:
        return terms.create_equation(ValueOf(variable), variable.definition)
    if variable.definition is not None:
        return create_message("problem.defined", name=name, definition=variable.definition)
    if variable.kind != "discrete" or not variable.states:
        return name if variable.description else None
    states = variable.states
    displayed_states = states if len(states) <= 12 else (*states[:3], "…", states[-1])
    return create_message("problem.states", name=name, states=displayed_states)
