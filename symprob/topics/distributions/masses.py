"""The planner for probabilities and means that are sums of a mass function."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from symprob.backends.answer_types import UnsupportedError
from symprob.backends.symbolic.backend import SymbolicBackend
from symprob.backends.symbolic.model import Region
from symprob.backends.symbolic.series import SeriesInstance
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.notation import render_text
from symprob.core.problems import Question
from symprob.core.terms import (
    CERTAIN_EVENT,
    Binder,
    Event,
    Expr,
    Measure,
    Prob,
    RangeIndex,
    Relation,
)
from symprob.derivation import laws, rules
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import Goal, Plan, Planner
from symprob.derivation.steps import Step
from symprob.kernel import masses
from symprob.kernel.series import prove_series

MAX_LISTED_VALUES = 5  # a sum over more is displayed with Σ


class MassPlanner:
    def __init__(
        self,
        context: DerivationContext,
        backend: SymbolicBackend,
        create_goal: Callable[[Expr], Goal],
    ) -> None:
        self.context, self.backend, self.create_goal = context, backend, create_goal

    def list_planners(self, term: Expr) -> list[Planner]:
        """Return the planners for `term` that come before the general laws of moments."""
        if self.backend.select_for(term) is not self.backend:
            return [self._plan_finite_term]
        if not isinstance(term, Prob):
            has_formula = isinstance(term, Measure) and masses.find_conditional_moment(
                self.backend, term
            )
            return [self._plan_conditional_moment] if has_formula else []
        if self.backend.find_mass(term) is not None:
            return [self._plan_mass]
        if term.given != CERTAIN_EVENT:
            return [self._plan_conditional]
        return [self._plan_complement, self.plan_sum]

    def plan_sum(self, term: Expr) -> Plan | None:
        """Plan a probability or a mean by its definition: a sum over the values."""
        if isinstance(term, Prob):
            regions = self._find_regions(term.event)
        elif isinstance(term, Measure) and term.kind == "E" and isinstance(term.arguments[0], Expr):
            regions = self._find_regions(term.given, term.arguments[0])
        else:
            return None
        theorem = masses.prove_expansion(self.backend, term, regions)
        chain = Chain.from_steps(self.context, [Step(theorem, *self._describe_sum(term, regions))])
        probs = terms.find_subterms(chain.right, Prob)
        others = (prob for prob in probs if self.backend.model.match_mass_term(prob) is None)
        subgoals = (self.create_goal(prob) for prob in others if not self.context.find_value(prob))
        return Plan(partial(self._conclude_sum, chain), subgoals, chain)

    def try_tower(self, chain: Chain, mean: Measure) -> bool:
        """Append the law of total expectation for `mean` if it applies, and return whether so."""
        if (variable := masses.find_tower_variable(self.backend, mean)) is None:
            return False
        table = self.backend.model.tables[variable]
        tower, formula = masses.prove_tower(self.backend, mean)
        chain.apply_equations([tower], "tower", create_message("masses.tower", over=table.parents))
        is_square = terms.find_subterms(tower.right, terms.Pow)
        message_key = "masses.named_square" if is_square else "measures.named_e"
        reason = create_message(message_key, family=table.distribution.title)
        chain.apply_equations([formula], "named_distribution", reason)
        return True

    def _plan_finite_term(self, term: Expr) -> Plan:
        steps = list(self.context.solve_question(Question(term)).steps)
        self.context.store_result(steps[-1].theorem)
        return Plan.from_steps(steps)

    def _plan_mass(self, prob: Expr) -> Plan:
        assert isinstance(prob, Prob)
        theorem = masses.prove_mass(self.backend, prob)
        step = Step(theorem, "named_distribution", self._describe_masses(prob))
        return Plan.from_chain(Chain.from_steps(self.context, [step]))

    def _plan_conditional_moment(self, measure: Expr) -> Plan:
        assert isinstance(measure, Measure)
        theorem = masses.prove_conditional_moment(self.backend, measure)
        [variable] = terms.get_variables(measure.arguments[0])
        title = self.backend.model.tables[variable].distribution.title
        reason = create_message(f"measures.named_{measure.kind.lower()}", family=title)
        step = Step(theorem, "named_distribution", reason)
        return Plan.from_chain(Chain.from_steps(self.context, [step]))

    def _plan_conditional(self, prob: Expr) -> Plan:
        assert isinstance(prob, Prob)
        chain = Chain.from_term(self.context, prob)
        laws.apply_rule(chain, prob, rules.rewrite_by_definition)
        return Plan.from_chain(chain, map(self.create_goal, terms.find_subterms(chain.right, Prob)))

    def _plan_complement(self, prob: Expr) -> Plan | None:
        """Plan 1 − P(complement) if that is finite, and the event is not a whole named series."""
        assert isinstance(prob, Prob)
        complement = _negate_comparison(prob.event)
        if self._is_finite(prob.event) or not self._is_finite(complement):
            return None
        if self._is_whole_series(prob):
            return None
        theorem = masses.prove_complement(self.backend, prob, complement)
        step = Step(theorem, "complement", rules.rewrite_by_complement.title)
        chain = Chain.from_steps(self.context, [step])
        return Plan.from_chain(chain, [self.create_goal(Prob(complement))])

    def _find_regions(self, event: Event, weight: Expr = terms.ONE) -> list[Region]:
        regions = self.backend.find_regions(event, weight)
        return [point for region in regions for point in region.list_points(MAX_LISTED_VALUES)]

    def _is_finite(self, event: Event) -> bool:
        """Return whether the variables of `event` take finitely many values in it."""
        variables = terms.get_base_variables(event)
        with suppress(UnsupportedError):
            return all(
                terms.is_listable(index)
                for region in self.backend.find_regions(event)
                for index in region.scope
                if any(region.values.get(variable) == index.parameter for variable in variables)
            )
        return False

    def _is_whole_series(self, prob: Prob) -> bool:
        model, regions = self.backend.model, self.backend.find_regions(prob.event)
        if len(regions) != 1 or len(regions[0].values) != 1 or not regions[0].scope:
            return False
        [(variable, index)] = regions[0].values.items()
        mass = model.build_formulas(variable, regions[0]).build_mass(index)
        with suppress(UnsupportedError):
            instances = self.backend.match_series(regions[0].scope[0], mass)
            return not any(instance.first for instance in instances)
        return False

    def _describe_sum(self, term: Expr, regions: Sequence[Region]) -> tuple[str, Message]:
        if isinstance(term, Measure):
            return "expectation", create_message("measures.mean")
        if not regions:
            return "impossible", create_message("reason.impossible")
        variables = [*regions[0].states, *regions[0].values]
        if hidden := tuple(v for v in variables if v not in terms.get_base_variables(term)):
            return "total_probability", create_message("reason.total", over=hidden)
        is_point = len(regions) == 1 and not regions[0].scope
        if len(variables) == 1:
            return "addition", create_message("reason.one_case" if is_point else "masses.values")
        has_parents = any(self.backend.model.tables[v].parents for v in regions[0].values)
        law = create_message("rule.multiplication" if has_parents else "rule.independence")
        return "independence", law if is_point else create_message("masses.values_and", law=law)

    def _describe_masses(self, term: Expr) -> Message:
        model = self.backend.model
        matches = filter(None, map(model.match_mass_term, terms.find_subterms(term, Prob)))
        titles = dict.fromkeys(model.tables[variable].distribution.title for variable, _ in matches)
        return create_message("masses.families", families=tuple(titles))

    def _conclude_sum(self, chain: Chain) -> list[Step]:
        theorem = masses.prove_masses(self.backend, chain.theorem)
        if theorem.right != chain.right:
            chain.append_theorem(theorem, "named_distribution", self._describe_masses(chain.right))
        while certificates := dict(self._iter_innermost_series(chain.right)):
            self._apply_series(chain, certificates)
        return chain.complete_steps()

    def _iter_innermost_series(self, term: Expr) -> Iterator[tuple[Binder, list[SeriesInstance]]]:
        """Yield the sums of `term` that contain no open sum, and that a series closes."""
        sums: list[tuple[Binder, terms.Scope]] = []

        def collect_sum(subterm: terms.Term, scope: terms.Scope) -> None:
            if isinstance(subterm, Binder) and not _has_open_sum(subterm.body):
                sums.append((subterm, scope))

        terms.transform_in_scope(term, collect_sum)
        for binder, scope in sums:
            index, backend = binder.index, self.backend.enter_scope(scope)
            assert isinstance(index, RangeIndex)
            if not terms.is_listable(index):
                yield binder, backend.match_series(index, binder.body)
                continue
            with suppress(UnsupportedError):  # it can also be added up as it is
                instances = backend.match_series(index, binder.body)
                if (
                    len(instances) == 1
                    and instances[0].weight == terms.ONE
                    and not instances[0].first
                ):
                    yield binder, instances

    def _apply_series(self, chain: Chain, certificates: dict[Binder, list[SeriesInstance]]) -> None:
        standard, closed = prove_series(self.backend, chain.theorem, certificates)
        instances = [(binder, i) for binder, parts in certificates.items() for i in parts]
        shifts = dict.fromkeys(
            terms.create_equation(i.index, terms.to_expr(terms.evaluate_expr(shift)))
            for binder, i in instances
            if isinstance(binder.index, RangeIndex) and i.start != terms.ZERO
            for shift in [terms.create_subtraction(binder.index.parameter, i.start)]
        )
        if shifts:
            chain.append_theorem(
                standard, "reindexing", create_message("masses.shift", shifts=tuple(shifts))
            )
        elif render_text(standard.right) != render_text(chain.right):
            chain.append_theorem(standard, "factoring", create_message("reason.factors_out"))
        names = dict.fromkeys(_describe_series(instance) for _, instance in instances)
        chain.append_theorem(
            closed, "series", create_message("masses.families", families=tuple(names))
        )


def _describe_series(instance: SeriesInstance) -> Message:
    title = create_message(f"series.{instance.series.name}")
    if instance.weight != terms.ONE and instance.series.name != "powers":
        title = create_message("series.differentiated", series=title)
    return create_message("series.partial", series=title) if instance.first else title


def _has_open_sum(term: Expr) -> bool:
    return not all(map(terms.is_listable, terms.find_range_indices(term)))


def _negate_comparison(event: Event) -> Event:
    if isinstance(event, Relation) and len(event.operators) == 1:
        return replace(event, operators=(terms.NEGATED_OPERATORS[event.operators[0]],))
    return terms.negate_event(event)
