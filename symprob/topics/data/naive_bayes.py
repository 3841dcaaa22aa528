"""Naive Bayes as the textbook derives it: counts, estimates, scores, posterior and decision."""

from collections.abc import Iterator, Sequence
from functools import partial

from symprob.backends.answer_types import Answer, Maximisers, ValueTable
from symprob.backends.answers import select_maximisers
from symprob.backends.classifier import NaiveBayes
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.problems import Argmax, Question
from symprob.core.terms import (
    CERTAIN_EVENT,
    ONE,
    And,
    Div,
    Event,
    Expr,
    Is,
    Prob,
    Value,
    VariableRef,
)
from symprob.derivation import rules
from symprob.derivation.argmax_step import create_argmax_step
from symprob.derivation.chain import Chain, join_steps
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import Goal, Plan, Planner, derive_goal
from symprob.derivation.steps import Solution, Status, Step
from symprob.kernel import Theorem
from symprob.topics.data.counts import MAX_COLUMNS
from symprob.topics.data.likelihoods import (
    LikelihoodDeriver,
    abbreviate_with_decimal,
    has_long_result,
)


def derive_by_naive_bayes(context: DerivationContext, question: Question) -> Solution | None:
    """Solve for the class given some features, some features given the class, or both."""
    query, model = question.query, NaiveBayes.from_backend(context.backend)
    prob = query.objective if isinstance(query, Argmax) else query
    if model is None or not isinstance(prob, Prob) or len(model.target.states) > MAX_COLUMNS:
        return None
    conjuncts = terms.get_conjuncts(And((prob.event, prob.given)))
    class_events = [part for part in conjuncts if model.target in terms.get_variables(part)]
    features = terms.create_conjunction(*(part for part in conjuncts if part not in class_events))
    evidence = terms.to_assignment(features)
    if not evidence or not evidence.keys() <= model.features.keys() or len(class_events) > 1:
        return None
    are_discrete = all(variable.states for variable in evidence)
    if question.method and question.method.name != "bayes" and are_discrete:
        return None
    assignments = terms.iter_assignments(terms.get_free_variables(prob))
    if all(context.has_result(terms.instantiate_term(prob, a)) for a in assignments):
        return None  # the general rules cite them
    class_event = class_events[0] if class_events else None
    is_posterior = prob.event == class_event and isinstance(class_event, Is | VariableRef)
    if is_posterior or (class_event is None and prob.given == CERTAIN_EVENT):
        labels: Sequence[Is] = terms.get_outcomes(model.target)
    elif context.backend.is_entry(prob) and are_discrete:
        return None
    elif isinstance(class_event, Is) and prob.given in (CERTAIN_EVENT, class_event):
        labels = [class_event]
    else:
        return None
    entries = [Prob(part, label) for label in labels for part in terms.get_conjuncts(features)]
    if None in map(context.backend.get_stated_value, [*entries, *map(Prob, labels)]):
        return None
    likelihoods = LikelihoodDeriver(context, model, evidence, labels)
    planner = _NaiveBayesPlanner(context, labels, features)
    if is_posterior:
        plan_query: Planner = planner.plan_posterior
    else:
        plan_query = planner.plan_scores if class_event else planner.plan_evidence
    steps = [
        *likelihoods.build_steps(),
        *(derive_goal(context, _create_goal(prob, plan_query)) or ()),
    ]
    answer = planner.read_answer(prob)
    if isinstance(query, Argmax) and isinstance(answer, ValueTable):
        answer, decision = planner.select_class()
        steps.append(decision)
    remarks = (*likelihoods.iter_remarks(), *_iter_advice(likelihoods, is_posterior, answer))
    status: Status = "undefined" if answer is None else "solved"
    return Solution(question, status, answer, tuple(steps), remarks=remarks)


def _create_goal(term: Expr, planner: Planner) -> Goal:
    return Goal(term, [planner], can_cite=False)  # each question displays all of its scores


def _iter_advice(
    likelihoods: LikelihoodDeriver, is_posterior: bool, answer: Answer | None
) -> Iterator[Message]:
    unseen_by_label = {
        label: unseen
        for label in likelihoods.labels
        if (unseen := next(likelihoods.iter_zero_count_evidence(label), None))
    }
    for label, unseen in unseen_by_label.items():
        yield create_message("data.zero_score", label=label, seen=unseen)
    if answer is None:
        yield create_message("data.all_zero")
    if unseen_by_label:
        statement = f"naive_bayes {likelihoods.target.name} smoothing 1"
        yield create_message("data.try_smoothing", statement=statement)
    if not is_posterior and any(variable.kind == "gaussian" for variable in likelihoods.evidence):
        yield create_message("data.is_density")


class _NaiveBayesPlanner:
    def __init__(self, context: DerivationContext, labels: Sequence[Is], features: Event) -> None:
        self.context, self.kernel = context, context.kernel
        self.labels, self.features = labels, features
        self.target = labels[0].variable
        self.scores = {label: Prob(terms.create_conjunction(label, features)) for label in labels}
        self.is_rational = all(v.kind != "gaussian" for v in terms.get_variables(features))
        self.has_long_scores = False  # they are then displayed as decimals

    def plan_scores(self, term: Expr) -> Plan:
        """Plan one class's score or likelihood, or a `Vector` of all classes' scores."""
        probs = term.items if isinstance(term, terms.Vector) else [term]
        chains = list(map(self._multiply_factors, probs, self.labels, strict=True))
        self.has_long_scores = len(chains) > 1 and any(map(has_long_result, chains))
        return Plan.from_steps([step for chain in chains for step in self._select_steps(chain)])

    def plan_evidence(self, evidence: Expr) -> Plan:
        scores = terms.Vector(tuple(self.scores.values()))
        return Plan(partial(self._sum_scores, evidence), [_create_goal(scores, self.plan_scores)])

    def plan_posterior(self, prob: Expr) -> Plan:
        assert isinstance(prob, Prob)
        evidence_goal = _create_goal(Prob(self.features), self.plan_evidence)
        return Plan(partial(self._normalize_scores, prob), [evidence_goal])

    def read_answer(self, prob: Prob) -> Answer | None:
        """Return the derived value of `prob`, or None if it is a posterior of scores of 0."""
        if not isinstance(prob.event, VariableRef):
            return self._get_value(prob)
        cells = [
            ({self.target: label.state}, self._get_value(Prob(label, prob.given)))
            for label in self.labels
        ]
        return None if cells[0][1] is None else ValueTable((self.target,), tuple(cells))

    def select_class(self) -> tuple[Maximisers, Step]:
        cells = [({self.target: c.state}, self._get_value(s)) for c, s in self.scores.items()]
        table = Prob(terms.create_conjunction(VariableRef(self.target), self.features))
        maximisers = select_maximisers(cells)
        return maximisers, create_argmax_step(self.context, table, maximisers)

    def _get_value(self, prob: Prob) -> Value | None:
        theorem = self.context.get_result(prob)
        return None if theorem is None else terms.evaluate_expr(theorem.right)

    def _multiply_factors(self, prob: Expr, label: Is) -> Chain:
        assert isinstance(prob, Prob)
        features = terms.get_conjuncts(self.features)
        factors = [Prob(label)] * (prob.given == CERTAIN_EVENT)
        factors += [Prob(feature, label) for feature in features]
        chain = Chain.from_term(self.context, prob)
        if len(factors) > 1:
            reason = create_message("data.naive" if len(features) > 1 else "rule.multiplication")
            law = self.kernel.prove_by_independence(prob, terms.create_product(factors))
            chain.apply_equations([law], "independence", reason)
        return chain.substitute_values().append_result()

    def _select_steps(self, chain: Chain) -> list[Step]:
        """Return the steps of a score, without repeating densities or long likelihoods."""
        law = [step for step in chain.steps[:1] if terms.find_subterms(step.theorem.right, Prob)]
        if not self.has_long_scores:
            return chain.steps if self.is_rational else [*law, chain.steps[-1]]
        are_discrete = all(variable.states for variable in terms.get_variables(self.features))
        return abbreviate_with_decimal(chain.steps[:2] if are_discrete else law, chain)

    def _sum_scores(self, evidence: Expr) -> list[Step]:
        reason = create_message("data.sum_of_scores")
        chain = Chain.from_term(self.context, evidence)
        chain.apply_equations([self._prove_sum()], "total_probability", reason).complete_steps()
        if self.has_long_scores or not self.is_rational:
            return abbreviate_with_decimal(chain.steps[:1], chain)
        return [self._omit_law(chain, reason)]

    def _prove_sum(self) -> Theorem:
        total = terms.create_addition(self.scores.values())
        return self.kernel.prove_law(Prob(self.features), total)

    def _omit_law(self, chain: Chain, reason: Message) -> Step:
        """Return the numbers and the result as one step: the law would repeat the features."""
        law, numbers, *results = chain.steps
        step = join_steps(self.context, numbers, results[-1]) if results else numbers
        return Step(step.theorem, law.rule, reason)

    def _normalize_scores(self, prob: Prob) -> list[Step]:
        if self._get_value(Prob(self.features)) == 0:
            return []
        is_abbreviated = self.has_long_scores or not self.is_rational
        if isinstance(prob.event, Is):
            steps = self._apply_bayes(prob.event, prob.given).steps
            return [steps[0], steps[-1]] if is_abbreviated else steps
        steps = []
        for label in self.labels:
            chain = self._apply_bayes(label, prob.given)
            if is_abbreviated:  # the answer states the exact values
                steps += abbreviate_with_decimal(chain.steps[:1], chain)
            elif not steps or self.context.detail == "full":
                steps += chain.steps
            else:
                steps.append(self._omit_law(chain, create_message("reason.likewise")))
        return steps

    def _apply_bayes(self, label: Is, given: Event) -> Chain:
        prob, score = Prob(label, given), self.scores[label]
        law = self.kernel.prove_law(prob, Div(score, Prob(self.features)))
        chain = Chain.from_term(self.context, prob)
        chain.apply_equations([law], "bayes", rules.rewrite_by_bayes.title)
        if not self.is_rational and self._get_value(score) != 0:  # so that π and roots cancel
            odds = (Div(other, score) for other in self.scores.values() if other != score)
            reciprocal = Div(ONE, terms.create_addition([ONE, *odds]))
            chain.append_step(reciprocal, "algebra", premises=[self._prove_sum()])
        return chain.substitute_values().append_result()
