"""Steps for the equations of a plan: the unknowns, each equation and the rejected roots."""

from symprob.algebra.roots import clear_denominators
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.terms import ZERO, Parameter, Prob
from symprob.derivation.chain import Chain, rewrite_term
from symprob.derivation.steps import Step
from symprob.kernel import Theorem
from symprob.topics.events.facts.unknowns import EquationStage
from symprob.topics.events.facts.value_planner import ValuePlanner, collect_factors


class PlanSolver:
    def __init__(self, planner: ValuePlanner) -> None:
        self.planner, self.context, self.plan = planner, planner.context, planner.plan
        self.prover, self.equations = planner.prover, planner.prover.equations
        self.steps: list[Step] = []
        self._remaining_roots: Theorem | None = None  # set if several roots remain
        for unknown, symbol in self.plan.symbols.items():
            if isinstance(unknown.term, Prob) and planner.use_counts[unknown]:
                definition = planner.values[unknown] = self.equations.define_unknown(
                    unknown.term, symbol
                )
                self.steps.append(Step(definition, "unknown", create_message("facts.unknown")))
        for stage in self.plan.stages:
            self._solve_equation(self._build_equation(stage), stage)

    def complete_chain(self, chain: Chain) -> Theorem:
        """Extend `chain` to its value at the roots and return the final theorem."""
        roots = self.planner.roots
        for index in reversed(range(len(roots))):
            self._back_substitute_root(index)
            if roots[index].left == chain.right:  # the query is a parameter
                if self.steps[-1].rule == "rejection":
                    self.steps.append(Step(roots[index], "solving"))
                return roots[index]
        chain = self.planner.complete_chain(chain)
        self.steps += chain.steps
        if self._remaining_roots is not None and terms.find_subterms(chain.right, Parameter):
            value = self.context.format_value(self.context.backend.evaluate_term(chain.head))
            theorem = self.equations.prove_by_cases(self._remaining_roots, chain.theorem, value)
            self.steps.append(Step(theorem, "substitution", create_message("facts.each_root")))
        return self.steps[-1].theorem

    def _back_substitute_root(self, index: int) -> None:
        """Substitute the roots of later equations into the root at `index`."""
        root = self.planner.roots[index]
        if later_roots := self.planner.find_roots(root.right):
            chain = (
                Chain(self.context, root)
                .apply_equations(later_roots, "substitution")
                .append_result()
            )
            self.steps += self.planner.condense_steps(chain.steps)
            self.planner.roots[index] = chain.theorem

    def _build_equation(self, stage: EquationStage) -> Theorem:
        """Add steps for the fact or law of `stage`; return it with known values substituted."""
        link, planner = stage.link, self.planner
        if link.rule == "network":
            chain = Chain.from_steps(self.context, self.prover.derive_from_tables(link))
        else:
            chain = Chain.from_steps(self.context, [self.prover.prove_link(link)])
        planner.apply_inline_laws(chain)

        theorem = chain.theorem
        operands = planner.list_operands(theorem.left, theorem.right)
        if link.rule != "given":  # separates two derivations of one quantity
            self.steps += planner.derive_quantities(planner.list_operands(theorem.left))
        self.steps += chain.add_substeps(planner.derive_quantities(operands)).steps
        premises = [planner.values[operand] for operand in operands]
        for values in filter(None, (premises, *[planner.roots] * len(planner.roots))):
            left = collect_factors(rewrite_term(theorem.left, values))
            right = collect_factors(rewrite_term(theorem.right, values))
            theorem = self.equations.prove_substitution(theorem, left, right, values)
        if theorem != chain.theorem:
            self.steps.append(Step(theorem, "equation", planner.describe_substitution(operands)[1]))
        return theorem

    def _solve_equation(self, theorem: Theorem, stage: EquationStage) -> None:
        unknown_symbol, roots = self.plan.symbols[stage.unknown], self.planner.roots
        if stage.link.rule == "cited" and theorem.left == unknown_symbol:
            roots.append(theorem)
            return
        cases = self.equations.prove_roots(theorem, unknown_symbol)
        reason = create_message("facts.solving", unknown=unknown_symbol)
        if len(stage.accepted_roots) + len(stage.rejected_roots) > 1:
            reason = _describe_standard_form(theorem, unknown_symbol)
        self.steps.append(Step(cases, "solving", reason))
        for root, violated_link in stage.rejected_roots:
            operands = self.planner.list_operands(violated_link.left, violated_link.right)
            self.steps += self.planner.derive_quantities(operands)
            premises = [self.planner.values[operand] for operand in operands]
            root_expr = terms.to_expr(root, self.context.problem.conventions.numbers)
            violated_theorem = self.prover.prove_link(violated_link).theorem
            rejection, cases = self.equations.reject_root(
                cases, root_expr, violated_theorem, premises + roots
            )
            self.steps.append(Step(rejection, "rejection"))
        if len(stage.accepted_roots) > 1:
            self._remaining_roots = cases
        else:
            roots.append(cases)


def _describe_standard_form(theorem: Theorem, unknown_symbol: Parameter) -> Message:
    difference = terms.evaluate_expr(terms.create_subtraction(theorem.left, theorem.right))
    symbol = terms.create_symbol(unknown_symbol.name)
    polynomial = terms.to_sympy(clear_denominators(difference)).as_poly(symbol)
    _, integer_polynomial = polynomial.monic().clear_denoms()
    # Above degree 3, the expanded form is less readable than the original equation.
    if integer_polynomial.degree() > 3:
        return create_message("facts.solving", unknown=unknown_symbol)
    monomials = map(terms.to_expr, integer_polynomial.as_expr().as_ordered_terms())
    equation = terms.create_equation(terms.create_addition(monomials), ZERO)
    return create_message("facts.roots", equation=equation)
