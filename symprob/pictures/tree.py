"""A probability tree with one stage per variable and the product of each path at its leaf."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import accumulate
from math import prod

from msgspec import Struct

from symprob.core import limits, terms
from symprob.core.diagnostics import LimitError
from symprob.core.messages import create_message
from symprob.core.notation import render_text
from symprob.core.notation.boxes import Box, create_sign
from symprob.core.terms import TRUE, Event, Exclusive, Is, Mul, Prob, Value, Variable
from symprob.output.answers import is_number
from symprob.pictures import shapes
from symprob.pictures.context import DrawResult, PictureContext, UnsuitablePictureError
from symprob.pictures.shapes import Label, Pen, RoundedRect, Shape

ROW_HEIGHT = 19
FORK_WIDTH = 18  # width of the diagonal segment of a branch

type Stage = tuple[Event, ...]
"""Mutually exclusive and exhaustive outcomes."""
type OutcomePath = tuple[Event, ...]
"""The outcomes from the root to a node."""


class ProbabilityTree(Struct, frozen=True):
    context: PictureContext
    stages: list[Stage]
    branches: dict[OutcomePath, Value]  # parents first; zero-probability branches are omitted

    def get_paths_at_depth(self, depth: int) -> list[OutcomePath]:
        return [path for path in self.branches if len(path) == depth]

    def format_branch_probability(self, path: OutcomePath) -> Box:
        return self.context.format_number(self.branches[path], _get_branch_term(path))

    def get_leaf_shading(self, leaf: OutcomePath) -> Pen | None:
        """Return the fill for `leaf`, with the outcomes not on its path negated explicitly.

        Entailment alone does not detect that the events of a partition are mutually exclusive.
        """
        other_outcomes = (
            outcome for stage in self.stages for outcome in stage if outcome not in leaf
        )
        return self.context.get_shading(
            terms.create_conjunction(*leaf, *map(terms.negate_event, other_outcomes))
        )


def draw_tree(context: PictureContext, max_leaves: int) -> DrawResult:
    tree = _build_tree(context, max_leaves)
    levels = [tree.get_paths_at_depth(n + 1) for n in range(len(tree.stages))]
    shading = {leaf: tree.get_leaf_shading(leaf) for leaf in levels[-1]}
    highlighted_paths = {
        path
        for leaf, pen in shading.items()
        if pen == shapes.QUERY_PEN
        for path in _list_prefixes(leaf)
    }
    x, y = 0.0, _assign_y_coordinates(tree)
    primitives: list[Shape] = []
    for level in levels:
        probabilities = {path: tree.format_branch_probability(path) for path in level}
        outcomes = {path: context.format_label(path[-1]) for path in level}
        branch_width = _measure_column(probabilities.values()) + 8
        label_width = max(map(shapes.measure_label_width, outcomes.values())) + 8
        for path in level:
            fork, bend = complex(x, y[path[:-1]]), complex(x + FORK_WIDTH, y[path])
            pen = shapes.HIGHLIGHT_PEN if path in highlighted_paths else shapes.DEFAULT_PEN
            probability_position = bend + branch_width / 2 - 6.5j
            primitives += [
                shapes.create_polyline([fork, bend, bend + branch_width], pen),
                Label(probability_position, probabilities[path], font_size=shapes.SMALL_FONT_SIZE),
                Label(bend + branch_width + label_width / 2, outcomes[path]),
            ]
        x += FORK_WIDTH + branch_width + label_width
    primitives += _draw_leaf_products(tree, shading, x + 12)
    stage_variables = tuple(
        variable
        for stage in tree.stages
        for variable in terms.get_base_variables(terms.create_disjunction(*stage))
    )
    description = create_message("picture.tree", stages=stage_variables, count=len(shading))
    legend = context.build_legend_entries(shading.values())
    return shapes.add_legend(primitives, legend), description


def _build_tree(context: PictureContext, max_leaves: int) -> ProbabilityTree:
    stages = _find_stages(context)
    if not stages or not all(stages):
        raise UnsuitablePictureError(
            "a tree needs events, or variables whose states are known",
            "Declare them, as in: var Box in {a, b}",
        )
    limit_error = LimitError(
        f"this tree would have more than {max_leaves} leaves or {limits.PICTURE_STAGES} stages",
        "Ask about fewer variables, or draw the network.",
    )
    if len(stages) > limits.PICTURE_STAGES:
        raise limit_error
    branches: dict[OutcomePath, Value] = {}
    level: list[OutcomePath] = [()]
    for stage in stages:
        parents, level = level, []
        for path in ((*parent, outcome) for parent in parents for outcome in stage):
            branch_term = _get_branch_term(path)
            if (value := context.compute_probability(branch_term.event, branch_term.given)) is None:
                term_text = render_text(branch_term, context.style)
                raise UnsuitablePictureError(
                    f"the tree needs {term_text}, which the facts do not determine",
                    "State it, or draw a Venn diagram.",
                )
            if value != 0:
                branches[path] = value
                level.append(path)
            if len(level) > max_leaves:
                raise limit_error
    return ProbabilityTree(context, stages, branches)


def _find_stages(context: PictureContext) -> list[Stage]:
    """Return one stage per variable, except that the events of a partition share a stage."""
    partition_by_event: dict[Event, Stage] = {}
    for fact in context.backend.problem.facts:
        members = fact.claim.members if isinstance(fact.claim, Exclusive) else ()
        are_atomic = all(
            isinstance(member, Is) and member.variable.is_event and member.state == TRUE
            for member in members
        )
        if (
            members
            and are_atomic
            and partition_by_event.keys().isdisjoint(members)
            and context.compute_probability(terms.create_disjunction(*members)) == 1
        ):
            partition_by_event |= dict.fromkeys(members, members)
    stages = (
        partition_by_event.get(Is(variable)) or terms.get_outcomes(variable)
        for variable in _select_variables(context)
    )
    return list(dict.fromkeys(stages))


def _select_variables(context: PictureContext) -> list[Variable]:
    """Return the query's variables and those they depend on, conditioning variables first."""
    backend = context.backend
    query_variables = terms.get_base_variables(context.query) if context.query else ()
    network = backend.network
    if network and network.tables.keys() >= set(query_variables):
        return network.graph.sort_topologically(
            network.graph.get_ancestor_closure(query_variables) or network.tables
        )
    probs = [
        prob for fact in backend.problem.facts for prob in terms.find_subterms(fact.claim, Prob)
    ]
    conditions = [variable for prob in probs for variable in terms.get_base_variables(prob.given)]
    return [
        *conditions,
        *(variable for prob in probs for variable in terms.get_base_variables(prob)),
        *query_variables,
    ]


def _measure_column(labels: Iterable[Box]) -> float:
    """Return the width of the widest of `labels` in the small font."""
    return max(shapes.measure_label_width(label, shapes.SMALL_FONT_SIZE) for label in labels)


def _get_branch_term(path: OutcomePath) -> Prob:
    """Return P(last outcome of `path` | its earlier outcomes)."""
    return Prob(path[-1], terms.create_conjunction(*path[:-1]))


def _list_prefixes(leaf: OutcomePath) -> list[OutcomePath]:
    return [leaf[: n + 1] for n in range(len(leaf))]


def _assign_y_coordinates(tree: ProbabilityTree) -> dict[OutcomePath, float]:
    """Return the y coordinate of each node of `tree`.

    Leaves are evenly spaced, and an inner node is midway between its first and last child.
    """
    leaves = tree.get_paths_at_depth(len(tree.stages))
    y = {leaf: float(ROW_HEIGHT * row_index) for row_index, leaf in enumerate(leaves)}
    for path in reversed([(), *tree.branches]):
        if child_ys := [child_y for other_path, child_y in y.items() if other_path[:-1] == path]:
            y[path] = (min(child_ys) + max(child_ys)) / 2
    return y


def _draw_leaf_products(
    tree: ProbabilityTree, shading: dict[OutcomePath, Pen | None], left: float
) -> Iterator[Shape]:
    """Yield `P(A, B) = 0.5 × 0.4 = 0.2` for each leaf, omitting columns that do not fit."""
    context, interventions = tree.context, terms.create_conjunction(*tree.context.interventions)
    paths = [{prefix: tree.branches[prefix] for prefix in _list_prefixes(leaf)} for leaf in shading]
    factor_rows = [
        tuple(
            context.to_exact_expr(probability, _get_branch_term(prefix))
            for prefix, probability in path.items()
        )
        for path in paths
    ]
    values = [terms.simplify_value(prod(path.values(), start=Fraction(1))) for path in paths]
    names = [
        context.format_label(Prob(terms.create_conjunction(*leaf), interventions))
        for leaf in shading
    ]
    results = [context.format_number(value, with_equals=True) for value in values]
    column_sets = [[names, results], [list(map(context.format_number, values))]]
    if len(tree.stages) > 1 and all(context.is_short(term) for row in factor_rows for term in row):
        products = [context.format_label(Mul(row)) for row in factor_rows]
        result_columns = [results] * all(map(is_number, values))  # omitted for symbolic values
        equations: list[Box] = [(create_sign("= "), label) for label in products]
        column_sets[:0] = [[names, equations, *result_columns], [products, *result_columns]]
    for columns in column_sets:
        widths = (_measure_column(column) + 4 for column in columns)
        column_offsets = list(accumulate(widths, initial=left))
        # Scale down slightly before dropping a column.
        if column_offsets[-1] <= 1.15 * shapes.PAGE_WIDTH:
            break
    for row_index, pen in enumerate(shading.values()):
        y = ROW_HEIGHT * row_index
        if pen:
            centre = complex((left + column_offsets[-1]) / 2 - 2, y)
            yield RoundedRect(centre, column_offsets[-1] - left + 4 + 15j, 2, pen)
        for column, x in zip(columns, column_offsets, strict=False):
            yield Label(complex(x, y), column[row_index], 0, shapes.SMALL_FONT_SIZE)
