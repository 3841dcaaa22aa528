"""Evaluation of means, variances, entropies and densities."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import cast

from symprob.backends import elimination, priors
from symprob.backends.interface import Backend
from symprob.backends.linear import build_joint_event, to_linear_form
from symprob.core import terms
from symprob.core.diagnostics import InputError
from symprob.core.problems import JointTable, Network
from symprob.core.problems.distributions import DistributionTable
from symprob.learning.features import GaussianTable
from symprob.learning.tables import EmpiricalTable, FrequencyTable

TWO = terms.to_expr(2)
MAX_CONDITIONED_TERMS = 4


def evaluate_measure(backend: Backend, term: terms.Measure) -> terms.Value:
    if term.kind in ("prior", "posterior"):
        return priors.compute_posterior(backend, term)
    if term.kind == "count":
        events = cast(tuple[terms.Event, ...], term.arguments)
        return _count_records(backend, terms.create_conjunction(*events))
    if (moment := _find_class_moment(backend, term)) is not None:
        return moment
    expander = _MeasureExpander(backend, term)
    if term.kind == "entropy":
        return expander.compute_entropy(term)
    if term.kind == "information":
        return expander.compute_mutual_information(term)
    first, *others = cast(tuple[terms.Expr, ...], term.arguments)
    if term.kind == "E":
        return backend.evaluate_term(expander.expand_mean(first))
    if term.kind == "Cov":
        return backend.evaluate_term(expander.expand_covariance(first, others[0]))
    variance = backend.evaluate_term(expander.expand_variance(first))
    if term.kind == "Var":
        return variance
    return backend.evaluate_term(terms.Call("sqrt", (terms.to_expr(variance),)))


def _count_records(backend: Backend, event: terms.Event) -> terms.Value:
    """Return the number of records, or the total count in a joint table, where `event` holds."""
    network, event_variables = backend.network, terms.get_base_variables(event)
    for table in dict.fromkeys(network.tables.values()) if network else ():
        if isinstance(table, FrequencyTable) and {*event_variables} <= table.records.columns.keys():
            table = EmpiricalTable(table.records, table.location)
        if isinstance(table, JointTable) and {*event_variables} <= {*table.heads}:
            marginal = (
                table.compute_marginal(table.select_columns(event_variables))
                if isinstance(table, EmpiricalTable)
                else table
            )
            if marginal.total is not None:
                cells = marginal.cells.items()
                matching_counts = (
                    count
                    for row, count in cells
                    if terms.evaluate_event(event, dict(zip(marginal.heads, row, strict=True)))
                )
                return terms.evaluate_expr(terms.create_addition(matching_counts))
    raise InputError("there are no records of this to count", "Ask for a probability.")


def _find_class_moment(backend: Backend, term: terms.Measure) -> terms.Value | None:
    """Return the learned mean, variance or SD of a normal feature in one class, or None."""
    for table in backend.problem.tables:
        if isinstance(table, GaussianTable) and term.arguments == (terms.ValueOf(table.variable),):
            if not isinstance(term.given, terms.Is) or term.given.variable != table.parents[0]:
                name, target = table.variable.name, table.parents[0].name
                hint = f"Name the class, as in E[{name} | {target} = ...]."
                raise InputError(f"{name} is normal only within a class", hint)
            moments = table.get_moments(term.given.state)
            if term.kind == "SD":
                return terms.evaluate_expr(terms.Call("sqrt", (terms.to_expr(moments.variance),)))
            return moments.mean if term.kind == "E" else moments.variance
    return None


def are_independent(backend: Backend, operands: Sequence[terms.Expr], given: terms.Event) -> bool:
    """Return whether the structure makes `operands` mutually independent given `given`."""
    # A random parameter may couple them.
    if backend.problem.priors or terms.find_subterms(given, terms.Do):
        return False
    base_variables = [variable for term in operands for variable in terms.get_base_variables(term)]
    return len(set(base_variables)) == len(base_variables) and all(
        backend.is_independent(build_joint_event(term), build_joint_event(*operands[:index]), given)
        for index, term in enumerate(operands)
        if index
    )


def find_named_table(
    backend: Backend, term: terms.Term, given: terms.Event
) -> DistributionTable | None:
    """Return the named distribution of `term` given `given`, or None."""
    if (
        not isinstance(term, terms.ValueOf)
        or given != terms.CERTAIN_EVENT
        or backend.problem.priors
    ):
        return None
    named_tables = (
        table for table in backend.problem.tables if isinstance(table, DistributionTable)
    )
    return next((t for t in named_tables if t.variable == term.variable and not t.parents), None)


def expand_expectation(backend: Backend, term: terms.Expr, given: terms.Event) -> terms.Expr:
    """Expand the mean of `term` by its definition: E[X | B] -> Σ x P(X = x | B).

    Impossible assignments are omitted.
    """
    range_variables = _require_states(get_summation_variables(term))
    # For a single numeric variable, the expansion shows 0 × P(X = 0).
    keep_zero_terms = len(range_variables) == 1 and not range_variables[0].is_event
    summands: list[terms.Expr] = []
    for assignment in terms.iter_assignments(range_variables):
        event = terms.to_event(assignment)
        if is_possible(backend, terms.create_conjunction(event, given)):
            value = terms.evaluate_expr(term, assignment=assignment)
            instance = terms.instantiate_term(term, assignment)
            probability = terms.Prob(event, given)
            if keep_zero_terms and not terms.get_variables(instance):
                summands.append(terms.Mul((instance, probability)))
            elif value == 1:
                summands.append(probability)
            elif value != 0:
                summands.append(terms.Mul((terms.to_expr(value, "decimal"), probability)))
    return terms.create_addition(summands)


def is_possible(backend: Backend, event: terms.Event) -> bool:
    parts = terms.get_conjuncts(event)
    if not (interventions := [part for part in parts if isinstance(part, terms.Do)]):
        return backend.is_possible(event)
    evidence = terms.create_conjunction(*(part for part in parts if part not in interventions))
    return bool(
        backend.evaluate_term(terms.Prob(evidence, terms.create_conjunction(*interventions)))
    )


def are_coupled_by_condition(summands: Collection[terms.Expr], given: terms.Event) -> bool:
    """Return whether `given` involves more than `MAX_CONDITIONED_TERMS` of `summands`.

    The mean of their sum should then not be split by linearity.
    """
    observed = set(terms.get_base_variables(given))
    conditioned_count = sum(
        not observed.isdisjoint(terms.get_base_variables(term)) for term in summands
    )
    return conditioned_count > MAX_CONDITIONED_TERMS


def get_summation_variables(term: terms.Expr) -> tuple[terms.Variable, ...]:
    """Return the only variable of `term`, even a `let` one, or else its base variables."""
    variables = terms.get_variables(term)
    if len(variables) == 1 and variables[0].states:
        return variables
    return terms.get_base_variables(term)


def remove_free_variables(given: terms.Event) -> terms.Event:
    parts = (part for part in terms.get_conjuncts(given) if not isinstance(part, terms.VariableRef))
    return terms.create_conjunction(*parts)


class _MeasureExpander:
    """Expands a measure to arithmetic on numbers from the network, or else on probabilities.

    The facts may determine a sum without determining its terms, so it is evaluated as a unit.
    """

    def __init__(self, backend: Backend, term: terms.Measure) -> None:
        self.backend, self.given = backend, remove_free_variables(term.given)
        self.priors = backend.problem.priors
        self.random_parameters = [prior.parameter for prior in self.priors]
        if self.priors:
            priors.validate_priors(backend.problem, backend.network or Network({}))
        if self.given != terms.CERTAIN_EVENT:
            # This raises `Undefined` if the condition is impossible.
            backend.evaluate_term(terms.Prob(terms.CERTAIN_EVENT, self.given))
        self.network = None if backend.is_constrained else backend.network
        self.evidence = self.given
        if self.network:
            self.network, self.evidence = self.network.split_interventions(self.given)

    def expand_mean(self, term: terms.Expr) -> terms.Expr:
        form = to_linear_form(term, self.random_parameters)
        if self.network and are_coupled_by_condition(form.weights, self.given):
            return self._expand_raw_moment(term)
        parts = (
            terms.Mul((terms.to_expr(w), self._expand_raw_moment(part)))
            for part, w in form.weights.items()
        )
        return terms.create_addition([terms.to_expr(form.constant), *parts])

    def expand_variance(self, term: terms.Expr) -> terms.Expr:
        weights = to_linear_form(term, self.random_parameters).weights
        if len(weights) > 1 and not are_independent(self.backend, list(weights), self.given):
            return self._expand_variance_by_moments(term)
        return terms.create_addition(
            terms.Mul((terms.to_expr(w**2), self._expand_variance_by_moments(part)))
            for part, w in weights.items()
        )

    def expand_covariance(self, first: terms.Expr, second: terms.Expr) -> terms.Expr:
        if are_independent(self.backend, [first, second], self.given):
            return terms.ZERO
        sum_variance = self.expand_variance(terms.Add((first, second)))
        variances = map(self.expand_variance, (first, second))
        return terms.Mul(
            (terms.to_expr(Fraction(1, 2)), terms.create_subtraction(sum_variance, *variances))
        )

    def _expand_variance_by_moments(self, term: terms.Expr) -> terms.Expr:
        if table := find_named_table(self.backend, term, self.given):
            return table.formulas.variance
        second_moment = self._expand_raw_moment(term, 2)
        return terms.create_subtraction(second_moment, terms.Pow(self.expand_mean(term), TWO))

    def _expand_raw_moment(self, term: terms.Expr, power: int = 1) -> terms.Expr:
        """Return E[`term` ^ `power`], expanded by its definition."""
        if power == 1 and (table := find_named_table(self.backend, term, self.given)):
            return table.formulas.mean
        quantity = term if power == 1 else terms.Pow(term, terms.to_expr(power))
        if (mean := self.backend.compute_mean(quantity, self.given)) is not None:
            return terms.to_expr(mean)
        if (
            self.network is None
            and self.priors
            and (terms.get_base_variables(term) or self.given != terms.CERTAIN_EVENT)
        ):
            raise priors.create_network_required_error()
        if self.network is None and not self.priors:
            return expand_expectation(self.backend, quantity, self.given)
        network = self.network or Network({})
        distribution = elimination.compute_distribution(network, term, self.evidence)
        numerator = sum((value**power * p for value, p in distribution.items()), Fraction(0))
        denominator = sum(distribution.values(), Fraction(0))
        return terms.to_expr(priors.compute_expectation_ratio(numerator, denominator, self.priors))

    def compute_entropy(self, term: terms.Measure) -> terms.Value:
        variables, given = map(_get_free_random_variables, (term.arguments[0], term.given))
        return self._compute_conditional_entropy(variables, given)

    def compute_mutual_information(self, term: terms.Measure) -> terms.Value:
        first, second, given = map(_get_free_random_variables, (*term.arguments, term.given))
        return terms.normalize_value(
            self._compute_conditional_entropy(first, given)
            - self._compute_conditional_entropy(first, given + second)
        )

    def _compute_conditional_entropy(
        self, variables: Sequence[terms.Variable], given: Sequence[terms.Variable]
    ) -> terms.Value:
        joint_entropy = self._compute_joint_entropy((*variables, *given))
        return terms.normalize_value(joint_entropy - self._compute_joint_entropy(given))

    def _compute_joint_entropy(self, variables: Sequence[terms.Variable]) -> terms.Value:
        range_variables = _require_states(tuple(dict.fromkeys(variables)))
        probabilities: list[terms.Value]
        if self.network and not self.priors:
            joint = elimination.compute_joint(self.network, range_variables, self.evidence).values()
            normalizer = sum(joint)
            probabilities = [terms.normalize_value(p / normalizer) for p in joint]
        else:
            event = terms.create_conjunction(*map(terms.VariableRef, range_variables))
            cell = terms.Prob(event, self.given)
            probabilities = [
                self.backend.evaluate_term(terms.instantiate_term(cell, assignment))
                for assignment in terms.iter_assignments(range_variables)
            ]
        summands = (
            p * terms.evaluate_expr(terms.Call("log2", (terms.to_expr(p),)))
            for p in probabilities
            if p != 0
        )
        return terms.normalize_value(-sum(summands))


def _get_free_random_variables(term: terms.Term) -> tuple[terms.Variable, ...]:
    return terms.get_free_variables(term, is_random_context=True)


def _require_states(range_variables: tuple[terms.Variable, ...]) -> tuple[terms.Variable, ...]:
    for variable in range_variables:
        if not variable.states:
            raise InputError(
                f"the values of {variable.name} are not known",
                f"List them, as in: var {variable.name} in 1..6",
            )
    return range_variables
