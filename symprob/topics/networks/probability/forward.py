"""Probabilities conditioned on ancestors: products of table entries, summed over hidden causes."""

from collections.abc import Collection

from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.problems import Network
from symprob.core.terms import And, Binder, Event, Expr, Mul, Prob, Variable, VariableRef
from symprob.derivation import rules
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.laws import apply_rule, describe_independence
from symprob.kernel import Theorem
from symprob.topics.networks.probability.options import (
    MAX_EXPANDED_STATES,
    DerivationOptions,
    get_state_partition,
)

MAX_FACTORS = 40  # per product
MAX_OPERANDS = 40  # per expanded sum, unless the question requests a method
MAX_LISTED_CELLS = 8  # joint table cells that are listed individually


def find_hidden_ancestors(
    network: Network, targets: Collection[Variable], observed: Collection[Variable]
) -> list[Variable] | None:
    """Return the ancestors of `targets` to sum over, in topological order.

    Return None if an `observed` variable is downstream of them.
    """
    visited: set[Variable] = set()
    stack = list(targets)
    while stack:
        table = network.tables[stack.pop()]
        if not visited.issuperset(table.heads):
            visited.update(table.heads)
            stack += [parent for parent in table.parents if parent not in observed]
    if not visited.isdisjoint(network.graph.get_ancestor_closure(observed)):
        return None
    return network.graph.sort_topologically(visited.difference(targets))


def find_hidden_causes(network: Network, prob: Prob) -> list[Variable] | None:
    targets = terms.get_literals_by_variable(prob.event)
    observed = terms.get_literals_by_variable(prob.given)
    if not targets or observed is None:
        return None
    return find_hidden_ancestors(network, targets, observed)


def list_table_entries(network: Network, prob: Prob) -> list[Prob]:
    """Return the table entries whose product is `prob`, which must have no hidden causes."""
    parts = terms.get_literals_by_variable(And((prob.event, prob.given))) or {}
    targets = network.graph.sort_topologically(terms.get_literals_by_variable(prob.event) or ())
    tables = dict.fromkeys(network.tables[target] for target in targets)
    return [
        Prob(
            terms.create_conjunction(*(parts[v] for v in table.heads)),
            terms.create_conjunction(*(parts[v] for v in table.parents)),
        )
        for table in tables
    ]


def drop_independent_conditions(context: DerivationContext, prob: Prob) -> Prob:
    """Return `prob` without the conditions that its event is independent of."""
    is_independent = context.backend.is_independent
    conditions = terms.get_conjuncts(prob.given)
    remaining_conditions = list(conditions)
    for part in conditions:
        other_conditions = [other for other in remaining_conditions if other != part]
        if is_independent(prob.event, part, terms.create_conjunction(*other_conditions)):
            remaining_conditions = other_conditions
    dropped_conditions = [part for part in conditions if part not in remaining_conditions]
    if not dropped_conditions:
        return prob
    dropped_event = terms.create_conjunction(*dropped_conditions)
    given = terms.create_conjunction(*remaining_conditions)
    if len(dropped_conditions) == 1 or is_independent(prob.event, dropped_event, given):
        return Prob(prob.event, given)
    return prob


def simplify_without_summing(
    context: DerivationContext, network: Network, prob: Prob
) -> Theorem | None:
    """Prove `prob` equal to a product of entries or to a form with fewer conditions.

    Return None if neither is possible without a sum.
    """
    simplified_prob = drop_independent_conditions(context, prob)
    is_product = find_hidden_causes(network, simplified_prob) == []
    if is_product and not context.backend.is_entry(simplified_prob):
        entries = list_table_entries(network, simplified_prob)
        if len(entries) <= MAX_FACTORS:
            return context.kernel.prove_by_independence(prob, terms.create_product(entries))
    return (
        context.kernel.prove_by_independence(prob, simplified_prob)
        if simplified_prob != prob
        else None
    )


def apply_forward_rule(
    chain: Chain, prob: Prob, hidden: list[Variable], options: DerivationOptions
) -> bool:
    """Append the steps that sum `prob` over `hidden`. Return False if they would be too long."""
    context, network = chain.context, chain.context.backend.get_network()
    cause = (
        None if options.use_joint else _find_single_hidden_parent(context, network, prob, hidden)
    )
    if cause is not None:
        apply_total_probability(chain, prob, cause)
        return True
    if _is_joint_table_marginal(context, network, prob, hidden):
        return _sum_cells(chain, network, prob, hidden, options)
    return _sum_products(chain, network, prob, hidden, options)


def _is_joint_table_marginal(
    context: DerivationContext, network: Network, prob: Prob, hidden: list[Variable]
) -> bool:
    """Return whether `prob` is a sum over `hidden` of the cells of one joint table."""
    if not hidden or len(network.tables[hidden[0]].heads) <= len(hidden):
        return False
    cell_event = terms.create_conjunction(prob.event, *map(VariableRef, hidden))
    return context.backend.is_entry(Prob(cell_event, prob.given))


def apply_total_probability(chain: Chain, prob: Prob, cause: Variable) -> None:
    partition = get_state_partition(chain.context, cause, prob)
    rule, reason = rules.rewrite_by_total_probability, create_message("reason.total", over=cause)
    apply_rule(chain, prob, rule, partition, reason=reason)


def is_defined_for_all_states(context: DerivationContext, prob: Prob, cause: Variable) -> bool:
    """Return whether `prob` is defined when it is also conditioned on each state of `cause`."""
    conditioned_prob = Prob(prob.event, terms.create_conjunction(VariableRef(cause), prob.given))
    if context.backend.is_entry(conditioned_prob) or not context.problem.has_numbers:
        return True
    condition = conditioned_prob.given
    free_variables = terms.get_free_variables(condition, is_random_context=True)
    instances = (
        terms.instantiate_term(condition, assignment, is_random_context=True)
        for assignment in terms.iter_assignments(free_variables)
    )
    return all(map(context.backend.is_possible, instances))


def count_operands(term: Expr) -> int:
    """Return the number of probabilities in `term` after each Σ is expanded."""
    if isinstance(term, Binder):
        return terms.count_assignments(term.variables) * count_operands(term.body)
    subterms = (part for part in terms.get_children(term) if isinstance(part, Expr))
    return 1 if isinstance(term, Prob) else sum(map(count_operands, subterms))


def find_common_cause(context: DerivationContext, network: Network, prob: Prob) -> Variable | None:
    """Return the only hidden cause of `prob`, given which its variables are independent.

    Return None if there is no such cause with at most `MAX_EXPANDED_STATES` states.
    """
    observed = terms.get_literals_by_variable(prob.given)
    if observed is None:
        return None
    hidden = find_hidden_ancestors(network, terms.get_base_variables(prob.event), observed)
    if not hidden or len(hidden) > 1:
        return None
    if not 0 < len(hidden[0].states) <= MAX_EXPANDED_STATES:
        return None
    effects = set(terms.get_base_variables(prob.event))
    has_direct_edge = any(
        effects.intersection(network.graph.parents[v]) for v in (*effects, *hidden)
    )
    if has_direct_edge or len(network.tables[hidden[0]].heads) > 1:
        return None
    return hidden[0] if is_defined_for_all_states(context, prob, hidden[0]) else None


def _find_single_hidden_parent(
    context: DerivationContext, network: Network, prob: Prob, hidden: list[Variable]
) -> Variable | None:
    """Return the only `hidden` parent of `prob` if total probability over it is short, or None."""
    targets = terms.get_literals_by_variable(prob.event) or {}
    hidden_parents = {p for v in targets for p in network.tables[v].parents if p in hidden}
    if (
        len(hidden_parents) != 1
        or len(hidden) > 3
        or any(len(network.tables[v].heads) > 1 for v in targets)
    ):
        return None
    parents = [parent for variable in targets for parent in network.graph.parents[variable]]
    if not network.graph.get_ancestor_closure(parents).isdisjoint(targets):
        return None
    cause = hidden_parents.pop()
    has_few_states = len(cause.states) <= (MAX_OPERANDS // 2 if len(hidden) == 1 else 4)
    return cause if has_few_states and is_defined_for_all_states(context, prob, cause) else None


def _conjoin_topologically(network: Network, event: Event, extra_events: list[Event]) -> Event:
    parts = terms.get_literals_by_variable(And((event, *extra_events))) or {}
    order = network.graph.sort_topologically(parts)
    return terms.create_conjunction(*(parts[variable] for variable in order))


def _sum_cells(
    chain: Chain, network: Network, prob: Prob, hidden: list[Variable], options: DerivationOptions
) -> bool:
    def create_cell(case: Event) -> Prob:
        return Prob(_conjoin_topologically(network, prob.event, [case]), prob.given)

    cell_count = terms.count_assignments(hidden)
    if cell_count > MAX_OPERANDS and not options.method:
        return False
    can_list = cell_count <= MAX_LISTED_CELLS and not terms.get_free_variables(prob)
    partition = (
        list(map(terms.to_event, terms.iter_assignments(hidden)))
        if can_list
        else [terms.create_conjunction(*map(VariableRef, hidden))]
    )
    theorem = chain.context.kernel.prove_law(prob, rules.sum_over_partition(partition, create_cell))
    reason = create_message("reason.marginalization", over=tuple(hidden))
    chain.apply_equations([theorem], "marginalization", reason)
    return True


def _sum_products(
    chain: Chain, network: Network, prob: Prob, hidden: list[Variable], options: DerivationOptions
) -> bool:
    context, kernel = chain.context, chain.context.kernel
    joint_event = _conjoin_topologically(network, prob.event, [VariableRef(v) for v in hidden])
    joint_prob = Prob(joint_event, prob.given)
    factors = list_table_entries(network, joint_prob)
    if len(factors) > MAX_FACTORS:
        return False
    nested_sum = _hoist_factors(factors, hidden)
    is_numeric = context.problem.has_numbers
    if is_numeric and not options.method and count_operands(nested_sum) > MAX_OPERANDS:
        return False
    if hidden:
        theorem = kernel.prove_law(prob, terms.create_summation(hidden, joint_prob))
        chain.apply_equations([theorem], "marginalization", rules.rewrite_by_marginalization.title)
    theorems = [kernel.prove_by_independence(joint_prob, terms.create_product(factors))]
    if options.method and options.method.name == "chain_rule" and len(factors) > 1:
        full_product = rules.rewrite_by_chain_rule.apply_to(joint_prob)
        assert isinstance(full_product, Mul)
        apply_rule(chain, joint_prob, rules.rewrite_by_chain_rule)
        pairs = (
            zip(full_product.factors, factors, strict=False)
            if len(full_product.factors) == len(factors)
            else ()
        )
        theorems = [
            kernel.prove_by_independence(full_factor, reduced_factor)
            for full_factor, reduced_factor in pairs
            if isinstance(full_factor, Prob)
            and set(terms.get_conjuncts(full_factor.given))
            != set(terms.get_conjuncts(reduced_factor.given))
        ]
    if theorems:
        rule, reason = describe_independence(context, theorems)
        if hidden and context.problem.is_network and theorems[0].left == joint_prob:
            rule, reason = "chain_rule", create_message("reason.network_chain_rule")
        chain.apply_equations(theorems, rule, reason)
    if nested_sum != _nest_sums(hidden, terms.create_product(factors)):
        chain.append_step(nested_sum, "factoring", create_message("reason.factors_out"))
    return True


def _hoist_factors(factors: list[Prob], hidden: list[Variable]) -> Expr:
    """Nest sums over `hidden`, with each of `factors` just inside the last Σ that it depends on.

    Σa Σb f(a) g(a, b) -> Σa f(a) Σb g(a, b).
    """
    depth = {variable: level for level, variable in enumerate(hidden, 1)}
    levels: list[list[Expr]] = [[] for _ in range(len(hidden) + 1)]
    for factor in factors:
        level = max((depth.get(v, 0) for v in terms.get_free_variables(factor)), default=0)
        levels[level].append(factor)
    nested = terms.create_product(levels.pop())
    for variable in reversed(hidden):
        nested = terms.create_product([*levels.pop(), Binder((variable,), nested)])
    return nested


def _nest_sums(hidden: list[Variable], body: Expr) -> Expr:
    for variable in reversed(hidden):
        body = Binder((variable,), body)
    return body
