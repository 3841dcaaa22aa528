"""The decision-tree planner: a probability by the textbook's laws, and its side quantities."""

from collections.abc import Hashable, Iterator
from functools import partial

from symprob.backends.answers import get_table_variables
from symprob.core import terms
from symprob.core.diagnostics import Undefined
from symprob.core.messages import create_message
from symprob.core.problems import Method
from symprob.core.terms import FALSE, ONE, Add, And, Div, Expr, Is, Number, Prob
from symprob.derivation import laws, rules
from symprob.derivation.chain import Chain, join_steps, rewrite_term
from symprob.derivation.context import DerivationContext
from symprob.derivation.display_forms import is_complement
from symprob.derivation.executor import Goal, Plan, derive_goal
from symprob.derivation.steps import Step
from symprob.kernel.identities import is_algebraically_equal
from symprob.topics.networks.probability import forward, rule_selection
from symprob.topics.networks.probability.options import DerivationOptions, OptionsByKey

MAX_SUBGOALS = 16  # of different shapes, for each probability in the query
MAX_CELLS = 24  # of a table, each derived on its own line
MAX_INLINE_FACTORS = 30  # on a line in which products replace probabilities
MAX_INLINE_NUMBERS = 10  # that share a line with their result
MAX_WRITTEN_NUMBERS = 300  # in the sum of a requested method


def plan_probabilities(
    context: DerivationContext, term: Expr, method: Method | None = None
) -> Plan | None:
    """Plan a probability, a table, or arithmetic over probabilities, in a network.

    Without numbers, the value is a formula in the tables. The plan is None, or fails, where only
    variable elimination would be readable.
    """
    use_joint = method is not None and method.name in ("enumeration", "chain_rule")
    planner = _ProbabilityPlanner(context, len(terms.find_subterms(term, Prob)))
    return planner.plan_term(DerivationOptions(method, use_joint), term)


def derive_probabilities(
    context: DerivationContext, term: Expr, method: Method | None = None
) -> list[Step] | None:
    return derive_goal(context, Goal(term, [partial(plan_probabilities, context, method=method)]))


class _ProbabilityPlanner:
    def __init__(self, context: DerivationContext, query_count: int) -> None:
        self.context, self.backend, self.kernel = context, context.backend, context.kernel
        self.has_numbers = context.problem.has_numbers
        self.remaining_subgoal_count = MAX_SUBGOALS * max(1, query_count)
        self.displayed_shapes: set[Hashable] = set()

    def plan_term(
        self, options: DerivationOptions, term: Expr, *, is_subgoal: bool = False
    ) -> Plan | None:
        """Plan `term`. The subgoals of a subgoal are displayed before it, so nothing nests."""
        if self.has_numbers and terms.get_free_variables(term):
            if terms.count_assignments(get_table_variables(term)) > MAX_CELLS:
                return None
            if not self._has_one_law(term, options):
                return Plan(list, self._iter_cell_goals(term, options))
        chain = Chain.from_term(self.context, term)
        if (options_by_key := self._apply_laws(chain, options)) is None:
            return None
        if self.has_numbers and forward.count_operands(chain.right) > MAX_WRITTEN_NUMBERS:
            return Plan(partial(self._accept_sum, chain))
        if chain.steps:
            self._expand_products(chain, options_by_key)
        default_options = DerivationOptions() if isinstance(term, Prob) else options
        subgoals = self._iter_subgoals(chain, options_by_key, default_options)
        conclude = partial(self._conclude_chain, chain, is_subgoal)
        return Plan(conclude, subgoals, None if is_subgoal else chain)

    # The laws

    def _apply_laws(self, chain: Chain, options: DerivationOptions) -> OptionsByKey | None:
        """Rewrite `chain` until it is not a single probability. Return None if that is too long."""
        options_by_key: OptionsByKey | None = {}
        while options_by_key is not None and isinstance(prob := chain.right, Prob):
            method, step_count = options.method, len(chain.steps)
            if not self._is_known(prob):
                options_by_key = rule_selection.apply_next_rule(chain, prob, options)
            elif (
                method
                and (requested := rule_selection.apply_requested_method(chain, prob, method))
                is not None
            ):
                options_by_key = requested
            else:
                if other_entries := self._find_complemented_entries(prob):
                    law = self.kernel.prove_law(prob, terms.create_subtraction(ONE, *other_entries))
                    chain.apply_equations([law], "complement", rules.rewrite_by_complement.title)
                break
            is_unchanged = len(chain.steps) == step_count
            if is_unchanged or chain.steps[-1].rule not in ("let", "event_algebra"):
                options = DerivationOptions()
        return options_by_key

    def _is_known(self, prob: Prob) -> bool:
        is_given = self.backend.is_entry(prob) or self.backend.get_stated_value(prob) is not None
        return is_given or self.context.has_result(prob)

    def _has_one_law(self, table: Expr, options: DerivationOptions) -> bool:
        """Return whether `table` is best derived once for all its cells."""
        if not isinstance(table, Prob):
            return False
        can_cite = self.context.citations and not options.method
        if can_cite and all(map(self.context.has_result, _iter_cells(table))):
            return False
        joint_event = And((table.event, table.given))
        literals = terms.get_literals_by_variable(joint_event) or ()
        return len(literals) == len(terms.get_conjuncts(joint_event))

    def _find_complemented_entries(self, prob: Prob) -> list[Prob]:
        """Return the other entries of the row if `prob` is the one that the problem omits."""
        if not isinstance(event := prob.event, Is) or terms.get_free_variables(prob):
            return []
        outcomes = terms.get_outcomes(event.variable)
        others = [Prob(outcome, prob.given) for outcome in outcomes if outcome != event]
        if not self.has_numbers:
            return others if event.variable.is_event and event.state == FALSE else []
        if (entry := self.backend.get_stated_value(prob)) is None or not is_complement(entry):
            return []
        other_values = filter(None, map(self.backend.get_stated_value, others))
        return others if entry == terms.create_subtraction(ONE, *other_values) else []

    def _expand_products(self, chain: Chain, options_by_key: OptionsByKey) -> None:
        """Replace, in `chain` itself, the probabilities that independence alone simplifies."""

        def can_inline(prob: Prob) -> bool:
            options = options_by_key.get(terms.get_canonical_key(prob))
            is_default = options is None or not (self.has_numbers or options.method)
            return is_default and not self._is_known(prob)

        network = self.backend.get_network()
        probs = filter(can_inline, terms.find_subterms(chain.right, Prob))
        candidates = (forward.simplify_without_summing(self.context, network, p) for p in probs)
        if theorems := list(filter(None, candidates)):
            subterms = terms.iter_subterms(rewrite_term(chain.right, theorems))
            if sum(isinstance(subterm, Prob) for subterm in subterms) <= MAX_INLINE_FACTORS:
                chain.apply_equations(theorems, *laws.describe_independence(self.context, theorems))

    # The subgoals

    def _iter_cell_goals(self, table: Expr, options: DerivationOptions) -> Iterator[Goal]:
        for cell in _iter_cells(table):
            try:
                self.backend.evaluate_term(cell)
            except Undefined:
                continue
            self.remaining_subgoal_count = MAX_SUBGOALS
            yield Goal(cell, [partial(self.plan_term, options)])

    def _iter_subgoals(
        self, chain: Chain, options_by_key: OptionsByKey, default_options: DerivationOptions
    ) -> Iterator[Goal]:
        is_general = terms.get_free_variables(chain.head) or not self.has_numbers
        right = chain.right if is_general else terms.expand_sums(chain.right)
        for prob in terms.find_subterms(right, Prob):
            if self.context.has_result(prob) or not self._is_known(prob):
                options = options_by_key.get(terms.get_canonical_key(prob), default_options)
                yield Goal(prob, [partial(self._plan_subgoal, options)])

    def _plan_subgoal(self, options: DerivationOptions, prob: Expr) -> Plan | None:
        assert isinstance(prob, Prob)
        complement = laws.get_complement_probability(prob)
        if self.has_numbers and not terms.get_free_variables(prob) and self._is_short(complement):
            citation = self.context.cite_result(complement)
            laws.apply_complement_rule(chain := Chain.from_term(self.context, prob), prob)
            steps = chain.complete_steps()
            return Plan.from_steps([*citation, join_steps(self.context, steps[0], steps[-1])])
        if (plan := self.plan_term(options, prob, is_subgoal=True)) is None:
            return None
        return Plan(lambda: self._abbreviate_repeat(prob, plan.conclude()), plan.subgoals)

    def _is_short(self, prob: Prob) -> bool:
        """Return whether `prob` needs no line. A cited formula reads better derived again."""
        is_cited = self.context.has_result(prob) and not self.context.problem.parameters
        is_number = isinstance(self.backend.get_stated_value(prob), Number)
        return is_cited or is_number or bool(self.context.get_result(prob))

    def _abbreviate_repeat(self, prob: Prob, steps: list[Step] | None) -> list[Step] | None:
        """Return `steps`, as one line if they repeat a derivation, or None if over the limit."""
        if steps is None:
            return None
        variables = terms.get_base_variables(prob.event), terms.get_base_variables(prob.given)
        shape = variables, tuple(step.rule for step in steps[:2])
        if shape not in self.displayed_shapes:
            self.displayed_shapes.add(shape)
            self.remaining_subgoal_count -= 1
        elif terms.get_literals_by_variable(prob.event) and self.context.detail != "full":
            return self._summarize_steps(steps)
        return steps if self.remaining_subgoal_count >= 0 else None

    def _summarize_steps(self, steps: list[Step]) -> list[Step]:
        is_scalar = len(steps) > 2 and not terms.get_free_variables(steps[0].theorem.left)
        if not is_scalar or steps[-1].rule != "arithmetic":
            return steps
        substitution, theorem = steps[-2].theorem, steps[-1].theorem
        subterms = terms.iter_subterms(substitution.right)
        if sum(isinstance(subterm, Number) for subterm in subterms) <= MAX_INLINE_NUMBERS:
            theorem = self.kernel.join_equations(substitution, theorem)
        summary = self.kernel.summarize_proof(theorem)
        return [Step(summary, steps[0].rule, create_message("reason.likewise"))]

    # The conclusion

    def _conclude_chain(self, chain: Chain, is_subgoal: bool) -> list[Step] | None:
        if not self.has_numbers:
            return self._conclude_formula(chain)
        if terms.get_free_variables(chain.head):
            return self._conclude_table(chain)
        is_count = bool(chain.steps) and chain.steps[-1].rule == "counting"
        ratio = _evaluate_numerator(chain.substitute_values().right)
        if ratio and self.context.problem.has_counts:
            chain.append_step(ratio, "arithmetic")
            is_count = True
        if is_count and is_subgoal:  # it stays over the total, which the next line can cancel
            self.context.store_result(chain.theorem)
            return chain.steps
        return self._append_result(chain)

    def _append_result(self, chain: Chain) -> list[Step] | None:
        """Append the value. Return None if `chain` has missing entries that no law cancels."""
        if not terms.find_subterms(chain.right, Prob):
            return chain.append_result().steps
        value = self.backend.evaluate_term(chain.head)
        result = self.context.format_value(value)
        if not is_algebraically_equal(chain.right, result, ()):  # true if each is multiplied by 0
            if (law := self.kernel.decide_law(chain.right, result)) is None:
                return None
            chain.append_step(result, "identity", create_message("reason.unit"), [law])
        return chain.append_result(value).steps

    def _accept_sum(self, chain: Chain) -> list[Step] | None:
        """Return the steps of `chain`, and the backend's value of a sum too long to expand."""
        if terms.get_free_variables(chain.head):
            return None
        reason = create_message("reason.unwritten", count=forward.count_operands(chain.right))
        return [*chain.steps, Step(self.context.accept_value(chain.head), "arithmetic", reason)]

    def _conclude_formula(self, chain: Chain) -> list[Step]:
        right = chain.right
        results = map(self.context.get_result, terms.find_subterms(right, Prob))
        if formulas := list(filter(None, results)):
            chain.apply_equations(formulas, "substitution")
        elif not chain.steps and isinstance(right, Prob) and self.backend.is_entry(right):
            entry = self.kernel.prove_entry(right)
            chain.append_step(right, "given", create_message("reason.entry"), [entry])
        elif not chain.steps:
            chain.append_step(right, "substitution")
        self.context.store_result(chain.theorem)
        return chain.steps

    def _conclude_table(self, general_chain: Chain) -> list[Step] | None:
        """Return the law in `general_chain`, then a line of numbers for each defined cell."""
        steps, table = list(general_chain.steps), general_chain.head
        for assignment in terms.iter_assignments(get_table_variables(table)):
            cell = terms.instantiate_term(table, assignment)
            if isinstance(cell, Prob) and not self.backend.is_possible(cell.given):
                continue
            instance = self.kernel.prove_instance(general_chain.theorem, assignment)
            chain = Chain(self.context, instance).substitute_values()
            if (cell_steps := self._append_result(chain)) is None:
                return None
            cell_steps = cell_steps or [Step(chain.theorem, "substitution")]
            steps += [join_steps(self.context, *cell_steps)] if len(cell_steps) == 2 else cell_steps
        self.context.store_result(general_chain.theorem)
        return steps


def _evaluate_numerator(term: Expr) -> Expr | None:
    """Return (5 + 162)/500 as 167/500, or None if `term` has another form."""
    match term:
        case Div(Add() as numerator, total) if not terms.find_subterms(term, Prob):
            return Div(terms.to_expr(terms.evaluate_expr(numerator), "decimal"), total)
    return None


def _iter_cells(table: Expr) -> Iterator[Expr]:
    for assignment in terms.iter_assignments(get_table_variables(table)):
        yield terms.instantiate_term(table, assignment)
