"""The steps of a search result: each law in symbols, its side quantities, numbers and value."""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial

from msgspec.structs import replace

from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.terms import Add, Div, Expr, Is, Measure, Mul, Parameter, Pow, Prob, Term
from symprob.derivation.chain import Chain, join_steps, rewrite_term
from symprob.derivation.context import DerivationContext
from symprob.derivation.display_forms import is_complement
from symprob.derivation.executor import Goal, Plan, execute_plan
from symprob.derivation.steps import Step
from symprob.kernel import Theorem
from symprob.kernel.theorem import require_side_condition
from symprob.topics.events.facts.candidate_rewrites import EQUIVALENCE_RULES
from symprob.topics.events.facts.links import Link, Quantity, isolate_quantity, list_quantities
from symprob.topics.events.facts.proofs import Prover, apply_steps
from symprob.topics.events.facts.shortest_paths import DerivationPath
from symprob.topics.events.facts.unknowns import DerivationPlan

VALUE_RULES = ("stated", "cited", "network")  # links that give a value; the others rewrite


class ValuePlanner:
    """Plans each quantity of a search result once, when it is first needed.

    A value may change as roots are found, so it tracks the values itself.
    """

    def __init__(self, context: DerivationContext, plan: DerivationPlan) -> None:
        self.context, self.plan = context, plan
        self.prover = Prover(context, plan.graph.scope, plan.free_parameters)
        self.values: dict[Quantity, Theorem] = {}
        self.roots: list[Theorem] = []  # of the equations solved so far
        self._can_shorten = False  # an equation must be set up exactly as the search found it
        self.use_counts: Counter[Quantity] = Counter()
        self._count_uses(plan.goal_quantities)
        for stage in plan.stages:
            self._count_uses(stage.link.quantities)
            self._count_uses(q for _, link in stage.rejected_roots for q in link.quantities)

    def complete_chain(self, chain: Chain) -> Chain:
        """Extend `chain` to its value, with the side quantities under its last law."""
        head = chain.head
        self._can_shorten = True
        if isinstance(head, Prob | Measure) and not chain.steps:
            chain = self._start_chain(self.plan.graph.intern_quantity(head))
        self.apply_inline_laws(chain)
        operands = self.list_operands(chain.right)
        self._substitute_operands(chain.add_substeps(self.derive_quantities(operands)), operands)
        if not chain.steps:
            chain.append_step(chain.right, "substitution", create_message("facts.above"))
        if isinstance(head, Prob):
            self.values[self.plan.graph.intern_quantity(head)] = chain.theorem
        return chain

    def derive_quantities(self, quantities: Iterable[Quantity]) -> list[Step]:
        """Give each of `quantities` an entry in `values`, and return the steps not yet shown."""
        steps = execute_plan(self.context, Plan(list, map(self._create_goal, quantities)))
        assert steps is not None, "the search has found a path to each quantity"
        return steps

    def apply_inline_laws(self, chain: Chain) -> None:
        """Apply, in `chain` itself, the laws that are too small to be subgoals."""
        while inline := [q for q in self.list_operands(chain.right) if self._is_inline(q, chain)]:
            steps = [self.prover.prove_first_step(q, self.plan.paths[q]) for q in inline]
            apply_steps(chain, steps)

    def list_operands(self, *expressions: Expr) -> list[Quantity]:
        interned_terms = map(self.plan.graph.intern_leaves, expressions)
        quantities = dict.fromkeys(q for term in interned_terms for q in list_quantities(term))
        return [quantity for quantity in quantities if not isinstance(quantity.term, Parameter)]

    def describe_substitution(self, quantities: Sequence[Quantity]) -> tuple[str, Message | None]:
        """Return the rule and the reason of a step that substitutes the values of `quantities`."""
        immediate = list(filter(self._is_immediate, quantities))
        if complements := list(filter(self._is_complement, immediate)):
            partners = (p for q in complements for p in list_quantities(self.plan.paths[q].formula))
            if len(complements) == len(immediate) and not any(map(self._is_immediate, partners)):
                return "complement", create_message("rule.complement")
            return "given", create_message("reason.given_complement")
        if immediate and len(immediate) == len(quantities):
            source = self.context.describe_source(quantity.term for quantity in quantities)
            return "given", source or create_message("reason.given")
        return "substitution", None

    def find_roots(self, value: Expr) -> list[Theorem]:
        """Return the roots of the unknowns that occur in `value`."""
        return [root for root in self.roots if root.left in terms.find_subterms(value, Parameter)]

    def condense_steps(self, steps: list[Step]) -> list[Step]:
        """Return the `steps` of a side quantity, with its result on the line before."""
        if len(steps) < 2 or steps[-1].rule not in ("arithmetic", "substitution", "given"):
            return steps
        *earlier_steps, step, last_step = steps
        if step.substeps or step.theorem.left != last_step.theorem.left:
            return steps
        return [*earlier_steps, join_steps(self.context, step, last_step)]

    def _create_goal(self, quantity: Quantity) -> Goal:
        return Goal(quantity.term, [lambda _: self._plan_quantity(quantity)], can_cite=False)

    def _plan_quantity(self, quantity: Quantity) -> Plan:
        previous = self.values.get(quantity)
        if previous and not self.find_roots(previous.right):
            return Plan.from_steps([])
        chain = self._start_chain(quantity)
        is_unknown = previous is not None and isinstance(previous.right, Parameter)
        if is_unknown or self._is_immediate(quantity):
            conclude = self._conclude_without_steps
        else:
            self.apply_inline_laws(chain)
            conclude = self._conclude_quantity
        operands = self.list_operands(chain.right)
        return Plan(partial(conclude, quantity, chain, operands), map(self._create_goal, operands))

    def _conclude_quantity(
        self, quantity: Quantity, chain: Chain, operands: list[Quantity]
    ) -> list[Step]:
        steps = self._substitute_operands(chain, operands).steps
        is_update, self.values[quantity] = quantity in self.values, chain.theorem
        return self.condense_steps([steps[0], steps[-1]] if is_update else steps)

    def _conclude_without_steps(
        self, quantity: Quantity, chain: Chain, operands: list[Quantity]
    ) -> list[Step]:
        entry = chain.apply_equations([self.values[q] for q in operands], "substitution").right
        self._substitute_roots(chain)
        is_multiple = isinstance(entry, Mul) and not terms.find_subterms(entry, Pow)
        if is_multiple and self.find_roots(entry):
            chain.append_result()  # a multiple of an unknown, such as 3c, becomes one number
        self.values[quantity] = chain.theorem
        return []

    def _count_uses(self, quantities: Iterable[Quantity]) -> None:
        for quantity in quantities:
            self.use_counts[quantity] += 1
            link = self.plan.paths[quantity].link
            if link and self.use_counts[quantity] == 1:
                self._count_uses(other for other in link.quantities if other is not quantity)

    def _start_chain(self, quantity: Quantity) -> Chain:
        """Return a chain that has the first step about `quantity`."""
        path = self.plan.paths[quantity]
        if previous := self.values.get(quantity):
            chain, value = Chain(self.context, previous), previous.right
            needs_restating = self.find_roots(value) and not isinstance(value, Parameter)
            return chain.append_step(value, "substitution") if needs_restating else chain
        if self._can_shorten and not self._is_immediate(quantity):
            path = self._find_shorter_path(quantity) or path
        assert path.link is not None
        if (superset := path.link.zero_quantity) is not None:
            steps = self.derive_quantities([superset])
            # The search uses floats, in which a tiny probability underflows to 0.
            is_zero = terms.is_equal(terms.evaluate_expr(self.values[superset].right), Fraction(0))
            require_side_condition(is_zero, "`superset` has a positive probability")
            steps.append(self.prover.prove_by_monotonicity(quantity, self.values[superset]))
        elif path.link.rule == "network":
            steps = self.prover.derive_from_tables(path.link)
        else:
            steps = [self.prover.prove_first_step(quantity, path)]
        return Chain.from_steps(self.context, steps)

    def _find_shorter_path(self, quantity: Quantity) -> DerivationPath | None:
        """Return one law from values already displayed, if the planned path costs more."""
        path = self.plan.paths[quantity]
        assert path.link is not None

        def is_available(link: Link) -> bool:
            others = (other for other in link.quantities if other is not quantity)
            return link.rule != "network" and all(other in self.values for other in others)

        max_cost = path.link.cost if is_available(path.link) else sum(path.link_costs.values())
        links = filter(is_available, self.plan.graph.links[quantity])
        for link in sorted(links, key=lambda link: link.cost):
            formula = isolate_quantity(quantity, link)
            if link.cost < max_cost and formula and not terms.find_subterms(formula, Div):
                return replace(path, link=link, formula=formula)
        return None

    def _is_inline(self, quantity: Quantity, chain: Chain) -> bool:
        path = self.plan.paths[quantity]
        link = path.link
        if quantity in self.values or not link or link.rule in VALUE_RULES or link.zero_quantity:
            return False
        if isinstance(chain.right, Prob) and self.use_counts[quantity] == 1:
            return True
        if link.rule == "independence":
            return link.left is quantity
        is_renaming = link.rule in EQUIVALENCE_RULES and isinstance(path.formula, Quantity)
        return is_renaming and link.rule != "de_morgan"

    def _is_immediate(self, quantity: Quantity) -> bool:
        """Return whether `quantity` needs no step: it is given, or is P(¬A) with P(A) known."""
        path = self.plan.paths[quantity]
        if path.link and path.link.rule == "complement" and self.context.detail != "full":
            pair = [quantity.term, *(other.term for other in list_quantities(path.formula))]
            are_literals = all(isinstance(p, Prob) and isinstance(p.event, Is) for p in pair)
            return are_literals and len(pair) == 2
        return path.link is not None and path.link.rule == "stated"

    def _is_complement(self, quantity: Quantity) -> bool:
        """Return whether `quantity` is 1 minus others: by the law, or as an omitted entry."""
        formula, prob = self.plan.paths[quantity].formula, quantity.term
        is_entry = isinstance(prob, Prob) and self.context.backend.is_entry(prob)
        return is_complement(formula) and (is_entry or bool(self.list_operands(formula)))

    def _substitute_operands(self, chain: Chain, operands: list[Quantity]) -> Chain:
        if values := [self.values[operand] for operand in operands]:
            right = collect_factors(rewrite_term(chain.right, values))
            chain.append_step(right, *self.describe_substitution(operands), values)
        return self._substitute_roots(chain).append_result()

    def _substitute_roots(self, chain: Chain) -> Chain:
        while roots := self.find_roots(chain.right):
            chain.apply_equations(roots, "substitution")
        return chain


def collect_factors(term: Expr) -> Expr:
    """Return `term` with equal symbolic factors as powers: 2x × x -> 2x²."""

    def collect_node(subterm: Term) -> Term | None:
        if isinstance(subterm, Add) and isinstance(first := subterm.terms[0], Add):
            return collect_factors(Add((*first.terms, *subterm.terms[1:])))
        if not isinstance(subterm, Mul) or not terms.find_subterms(subterm, Parameter):
            return None
        numbers = [f for f in subterm.factors if not terms.find_subterms(f, Parameter)]
        if len(numbers) > 1:  # 20x × 0.01 shows where each number came from
            return None
        counts = Counter(collect_factors(f) for f in subterm.factors if f not in numbers)
        powers = (Pow(f, terms.to_expr(n)) if n > 1 else f for f, n in counts.items())
        return terms.create_product([*numbers, *powers])

    return terms.transform_term(term, collect_node)
