"""Solving for unknowns one equation at a time, until the goals have their expected values."""

from collections.abc import Iterator, Sequence

from msgspec import Struct, field

from symprob.core import terms
from symprob.core.terms import ONE, ZERO, Div, Expr, Operator, Parameter, Prob, Value
from symprob.kernel.equations import find_real_roots
from symprob.topics.events.facts import links
from symprob.topics.events.facts.costs import UNUSUAL_EQUATION_COST
from symprob.topics.events.facts.equation_graph import EquationGraph
from symprob.topics.events.facts.links import Link, Quantity
from symprob.topics.events.facts.shortest_paths import PathsByQuantity, merge_link_costs

MAX_EQUATIONS = 6


class EquationStage(Struct, frozen=True):
    """One equation, solved for one unknown."""

    link: Link
    unknown: Quantity
    accepted_roots: tuple[Value, ...]
    rejected_roots: tuple[tuple[Value, Link], ...]  # each with the link that it violates


class DerivationPlan(Struct):
    graph: EquationGraph
    paths: PathsByQuantity
    symbols: dict[Quantity, Parameter]  # for the unknowns and the parameters
    free_parameters: frozenset[str] = frozenset()  # the parameters that occur in the answer
    stages: list[EquationStage] = field(default_factory=list)

    @property
    def goal_quantities(self) -> list[Quantity]:
        return [quantity for goal in self.graph.goals for quantity in links.list_quantities(goal)]


class QuantityEstimates(dict[Quantity, float]):
    """A lazy map from each quantity to its float estimate, given the roots found so far."""

    def __init__(self, plan: DerivationPlan, roots_by_unknown: dict[Quantity, Value]) -> None:
        self.plan, self.roots_by_unknown = plan, roots_by_unknown
        self._quantities_by_symbol = {symbol: quantity for quantity, symbol in plan.symbols.items()}

    def __missing__(self, quantity: Quantity) -> float:
        path = self.plan.paths[quantity]
        if quantity in self.roots_by_unknown:
            value = self.estimate_number(self.roots_by_unknown[quantity])
        elif path.unknowns.isdisjoint(self.roots_by_unknown):
            value = path.value
        else:
            value = links.estimate_value(path.formula, self.__getitem__)
        return self.setdefault(quantity, value)

    def estimate_number(self, value: Value) -> float:
        formula = terms.substitute_terms(terms.to_expr(value), self._quantities_by_symbol)
        return links.estimate_value(formula, self.__getitem__)

    def evaluate_exactly(self, term: Expr) -> Value:
        """Return the exact value of `term` as a formula in the unsolved symbols."""

        def evaluate_leaf(part: Expr) -> Value:
            quantity = self._quantities_by_symbol[part] if isinstance(part, Parameter) else part
            assert isinstance(quantity, Quantity)
            if quantity in self.roots_by_unknown:
                return self.evaluate_exactly(terms.to_expr(self.roots_by_unknown[quantity]))
            if quantity in self.plan.symbols:
                return terms.create_symbol(self.plan.symbols[quantity].name)
            return self.evaluate_exactly(self.plan.paths[quantity].formula)

        return terms.evaluate_expr(term, evaluate_leaf)

    def substitute_root(self, unknown: Quantity, root: Value) -> QuantityEstimates:
        return QuantityEstimates(self.plan, {**self.roots_by_unknown, unknown: root})

    def matches_answers(self, answers: Sequence[Value]) -> bool:
        actual = (links.estimate_value(goal, self.__getitem__) for goal in self.plan.graph.goals)
        expected = map(self.estimate_number, answers)
        return all(map(links.is_close, actual, expected, strict=True))


def compute_derivation_cost(
    plan: DerivationPlan, goal_quantities: Sequence[Quantity], equations: Sequence[Link]
) -> int:
    """Return the cost of deriving `goal_quantities` and setting up `equations` in `plan`."""
    members = [*goal_quantities, *(member for link in equations for member in link.quantities)]
    equation_cost = sum(
        link.cost + UNUSUAL_EQUATION_COST * (not _is_usual_equation(plan, link))
        for link in equations
    )
    return sum(merge_link_costs(members, plan.paths).values()) + equation_cost


def _is_usual_equation(plan: DerivationPlan, link: Link) -> bool:
    """Return whether `link` is a fact, or a law of the form number = f(unknown)."""
    if link.rule in ("given", "cited"):
        return True
    divisors = links.list_quantities(link.right.denominator) if isinstance(link.right, Div) else []
    if link.rule == "bayes" and not any(plan.paths[divisor].unknowns for divisor in divisors):
        return False  # reversed application: the unknown should be in the denominator
    divides_by_unknown = any(divisor in plan.symbols for divisor in divisors)
    left_paths = [plan.paths[quantity] for quantity in links.list_quantities(link.left)]
    return not divides_by_unknown and all(
        not path.unknowns or (path.link and path.link.rule == "stated") for path in left_paths
    )


def find_equations(estimates: QuantityEstimates) -> list[Link]:
    """Return the links that constrain the unknowns of `estimates`, cheapest first."""
    plan = estimates.plan
    dependents = (quantity for quantity, path in plan.paths.items() if path.unknowns)
    adjacent_links = dict.fromkeys(
        link for quantity in dependents for link in plan.graph.links[quantity]
    )
    violated_links = [link for link in adjacent_links if _is_violated_at(estimates, link)]
    return sorted(violated_links, key=lambda link: compute_derivation_cost(plan, (), [link]))


def solve_unknowns(plan: DerivationPlan, answers: Sequence[Value]) -> bool:
    """Add to `plan` the stages that produce `answers`; return False if its equations do not."""
    root_estimates = [QuantityEstimates(plan, {})]
    while not all(estimates.matches_answers(answers) for estimates in root_estimates):
        if len(root_estimates) > 1 or len(plan.stages) == MAX_EQUATIONS:
            return False
        estimates = root_estimates[0]
        equations = find_equations(estimates)[:3]
        stages = (stage for link in equations for stage in _iter_stages(estimates, link))
        if (stage := next(stages, None)) is None:
            return False
        plan.stages.append(stage)
        root_estimates = [
            estimates.substitute_root(stage.unknown, root) for root in stage.accepted_roots
        ]
    plan.stages = _select_required_stages(plan)
    return True


def _is_violated_at(estimates: QuantityEstimates, link: Link) -> bool:
    is_evaluable = all(member in estimates.plan.paths for member in link.quantities)
    return is_evaluable and links.is_violated(link, estimates.__getitem__)


def _iter_stages(estimates: QuantityEstimates, link: Link) -> Iterator[EquationStage]:
    plan = estimates.plan
    difference = estimates.evaluate_exactly(terms.create_subtraction(link.left, link.right))
    candidate_roots = [
        (unknown, find_real_roots(difference, symbol.name, plan.free_parameters))
        for unknown, symbol in reversed(plan.symbols.items())
        if unknown not in estimates.roots_by_unknown and symbol.name not in plan.free_parameters
    ]
    for unknown, values in candidate_roots:
        violations: dict[Value, Link] = {}
        for root in values if len(values) > 1 else ():
            if violated_link := _find_violated_link(estimates.substitute_root(unknown, root), link):
                violations[root] = violated_link
        if accepted_roots := tuple(root for root in values if root not in violations):
            rejected_roots = tuple(violations.items())
            yield EquationStage(link, unknown, accepted_roots, rejected_roots)


def _find_violated_link(estimates: QuantityEstimates, solved_link: Link) -> Link | None:
    """Return the cheapest link that `estimates` violates for any value of the other unknowns."""
    plan = estimates.plan
    constraints = list(plan.graph.inequalities)
    for quantity, path in plan.paths.items():
        if not path.unknowns.isdisjoint(estimates.roots_by_unknown):
            if isinstance(quantity.term, Prob):
                is_forbidden_zero = estimates[quantity] == 0 and plan.graph.is_positive(quantity)
                operator: Operator = ">" if is_forbidden_zero else "≥"
                constraints.append(Link("bound", quantity, ZERO, 0, (quantity,), operator=operator))
                constraints.append(Link("bound", quantity, ONE, 0, (quantity,), operator="≤"))
            constraints += plan.graph.links[quantity]
    violated_links = [
        link for link in dict.fromkeys(constraints) if _is_violated_at(estimates, link)
    ]

    def compute_cost(link: Link) -> int:
        quantities = link.quantities + solved_link.quantities
        return link.cost + compute_derivation_cost(plan, quantities, ())

    violated_links.sort(key=compute_cost)
    return next((link for link in violated_links if _is_numeric(estimates, link)), None)


def _is_numeric(estimates: QuantityEstimates, link: Link) -> bool:
    return not any(
        getattr(estimates.evaluate_exactly(q), "free_symbols", None) for q in link.quantities
    )


def _select_required_stages(plan: DerivationPlan) -> list[EquationStage]:
    """Return the stages of `plan` that its goals depend on, directly or transitively."""
    members, member_count = set(plan.goal_quantities), -1
    while member_count < len(members):
        member_count = len(members)
        unknowns = {unknown for member in members for unknown in plan.paths[member].unknowns}
        required_stages = [stage for stage in plan.stages if stage.unknown in unknowns]
        for stage in required_stages:
            members.update(stage.link.quantities)
            for _, violated_link in stage.rejected_roots:
                members.update(violated_link.quantities)
    return required_stages
