"""Naive Bayes inputs: the counts, priors and per-class likelihood of each feature."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from symprob.backends.classifier import NaiveBayes
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.messages import Message, MessageArgument, create_message
from symprob.core.problems import Table
from symprob.core.terms import Assignment, Div, Is, Number, Pow, Prob, Variable, VariableRef
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Step
from symprob.kernel import Theorem, estimates
from symprob.learning.features import FeatureTable, GaussianTable, WordsTable
from symprob.learning.tables import FrequencyTable, UniformPriorTable, to_decimal_expr
from symprob.topics.data.counts import MAX_ROWS, describe_missing_records

type Row = list[MessageArgument | Theorem]
MAX_EXACT_BITS = 100  # about 30 digits
MAX_LISTED_VALUES = 8  # sample values listed in a mean or variance
MAX_WORDS = 16  # factors in one expanded product


class LikelihoodDeriver:
    """Derives priors and likelihoods, and stores each value in `context`."""

    def __init__(
        self,
        context: DerivationContext,
        model: NaiveBayes,
        evidence: Assignment,
        labels: Sequence[Is],
    ) -> None:
        self.context, self.target = context, model.target
        self.evidence, self.labels = evidence, labels
        self.prior = context.backend.get_network().tables[model.target]
        self.tables = [model.features[variable] for variable in evidence]

    def build_steps(self) -> list[Step]:
        if all(isinstance(table, FeatureTable) for table in self.tables):
            steps = self._derive_priors()
        else:
            steps = [*self._tabulate_counts(), self._tabulate_estimates()]
        for table in self.tables:
            if isinstance(table, GaussianTable):
                for label in self.labels:
                    steps += self._derive_density(table, label)
            elif isinstance(table, WordsTable):
                steps += self._derive_word_likelihoods(table, self.evidence[table.variable])
        return steps

    def iter_remarks(self) -> Iterator[Message]:
        for table in (self.prior, *self.tables):
            if isinstance(table, FrequencyTable | FeatureTable) and table.tally.skipped_count:
                prior_tally = getattr(self.prior, "tally", None)
                classes = table.parents if prior_tally is None or prior_tally.skipped_count else ()
                missing_note = describe_missing_records(table.tally, (*classes, table.variable))
                yield create_message(
                    "data.missing_remark", missing=missing_note, variable=table.variable
                )
        for table in self.tables:
            text = self.evidence[table.heads[0]]
            if isinstance(table, WordsTable) and (unseen_words := table.find_unknown_words(text)):
                yield create_message("data.unseen_words", words=tuple(unseen_words))

    def iter_zero_count_evidence(self, label: Is) -> Iterator[Is]:
        """Yield each observation that no record of class `label` has, which makes its score 0."""
        for table in self.tables:
            observation = Is(table.heads[0], self.evidence[table.heads[0]])
            if isinstance(table, FrequencyTable):
                likelihood = self.context.kernel.prove_given(Prob(observation, label)).right
                if terms.evaluate_expr(likelihood) == 0:
                    yield observation
            elif isinstance(table, WordsTable) and not table.smoothing:
                for word, word_count in table.count_words(observation.state).items():
                    probability = table.estimate_word_probability(word, label.state)
                    if terms.evaluate_expr(probability) == (0 if word_count else 1):
                        yield Is(Variable(word), terms.TRUE if word_count else terms.FALSE)

    def _derive_priors(self) -> list[Step]:
        reason = create_message(
            "data.from_counts" if isinstance(self.prior, FrequencyTable) else "reason.given"
        )
        if isinstance(self.prior, UniformPriorTable):
            reason = create_message("data.equal")
        entries = (self.context.kernel.prove_given(Prob(label)) for label in self.labels)
        return [Step(self._evaluate_fraction_terms(entry), "estimate", reason) for entry in entries]

    def _tabulate_counts(self) -> list[Step]:
        counted_tables = [table for table in self.tables if isinstance(table, FrequencyTable)]
        list_all_states = sum(len(table.variable.states) for table in counted_tables) <= MAX_ROWS
        rows: list[Row] = []
        if isinstance(self.prior, FrequencyTable):
            class_counts = self._count_per_class(self.prior, {})
            rows.append([create_message("data.all_records"), *class_counts])
        for table in counted_tables:
            observation = Is(table.variable, self.evidence[table.variable])
            for case in terms.get_outcomes(table.variable) if list_all_states else [observation]:
                rows.append([case, *self._count_per_class(table, {case.variable: case.state})])
        if not rows:
            return []
        return [self._create_grid_step(create_message("data.counts"), rows, "counts")]

    def _count_per_class(self, table: FrequencyTable, assignment: Assignment) -> list[Theorem]:
        scope = (*table.parents, table.variable)
        cases = ({**assignment, self.target: label.state} for label in self.labels)
        return [
            estimates.prove_count(self.context.backend, table.tally, scope, case) for case in cases
        ]

    def _tabulate_estimates(self) -> Step:
        prove_given, class_event = self.context.kernel.prove_given, VariableRef(self.target)
        priors = (self._evaluate_fraction_terms(prove_given(Prob(label))) for label in self.labels)
        rows: list[Row] = [[Prob(class_event), *priors]]
        for table in self.tables:
            if not isinstance(table, FeatureTable):
                observation = Is(table.heads[0], self.evidence[table.heads[0]])
                cells = (
                    self._evaluate_fraction_terms(prove_given(Prob(observation, label)))
                    for label in self.labels
                )
                rows.append([Prob(observation, class_event), *cells])
        caption = _describe_smoothing(self.prior, self.tables)
        return self._create_grid_step(caption, rows, "estimate")

    def _evaluate_fraction_terms(self, estimate: Theorem) -> Theorem:
        """Evaluate the numerator and denominator of `estimate`: (3 + 1)/(9 + 3) -> 4/12.

        The fraction is not reduced, for consistency with the other estimates.
        """
        evaluated_estimate = estimate
        if isinstance(fraction := estimate.right, Div):
            sides = (
                to_decimal_expr(terms.evaluate_expr(side))
                for side in (fraction.numerator, fraction.denominator)
            )
            evaluated_estimate = self.context.kernel.prove_by_algebra(
                estimate.left, Div(*sides), [estimate]
            )
        self.context.store_result(evaluated_estimate)
        if evaluated_estimate.right == estimate.right:
            return evaluated_estimate
        return self.context.kernel.join_equations(estimate, evaluated_estimate)

    def _create_grid_step(self, caption: Message, rows: Sequence[Row], rule: str) -> Step:
        return Step(estimates.tabulate_theorems(caption, ["", *self.labels], rows), rule)

    def _derive_density(self, table: GaussianTable, label: Is) -> list[Step]:
        kernel = self.context.kernel
        variance_key = "data.population_variance" if table.is_population else "data.sample_variance"
        steps = []
        moments = _derive_sample_moments(self.context.backend, table, label.state)
        for formula, message_key in zip(moments, ("data.mean", variance_key), strict=True):
            value = kernel.extend_equation(
                formula, to_decimal_expr(terms.evaluate_expr(formula.right))
            )
            reason = create_message(message_key)
            steps.append(Step(kernel.join_equations(formula, value), "estimate", reason))
        density = kernel.prove_given(Prob(Is(table.variable, self.evidence[table.variable]), label))
        self.context.store_result(density)
        return [*steps, Step(density, "density", create_message("data.density"))]

    def _derive_word_likelihoods(self, table: WordsTable, text: str) -> list[Step]:
        word_counts, class_event = table.count_words(text), VariableRef(self.target)
        states = [label.state for label in self.labels]
        is_brief = len(word_counts) > MAX_WORDS and self.context.detail != "full"
        listed_words = list(word_counts)[:MAX_WORDS] if is_brief else list(word_counts)
        count_rows: list[Row] = [
            [word or create_message("data.all_texts" if table.is_bernoulli else "data.all_words")]
            + [
                estimates.prove_word_count(self.context.backend, table, word, state)
                for state in states
            ]
            for word in (*listed_words, None)
        ]
        probability_rows: list[Row] = []
        for word in listed_words:
            entries = (
                estimates.prove_word_probability(self.context.backend, table, word, state)
                for state in states
            )
            cells = map(self._evaluate_fraction_terms, entries)
            probability_rows.append([Prob(Is(Variable(word)), class_event), *cells])
        caption = create_message(
            "data.texts_with_word" if table.is_bernoulli else "data.word_counts",
            variable=table.variable,
            size=len(table.vocabulary),
        )
        if is_brief:
            caption = create_message("data.first_words", finding=caption, count=MAX_WORDS)
        steps = [self._create_grid_step(caption, count_rows, "counts")]
        if listed_words:
            caption = _describe_smoothing(self.prior, [table])
            steps.append(self._create_grid_step(caption, probability_rows, "estimate"))
        for label in self.labels:
            steps += self._derive_text_likelihood(table, text, label, is_brief)
        return steps

    def _derive_text_likelihood(
        self, table: WordsTable, text: str, label: Is, is_brief: bool
    ) -> list[Step]:
        prob = Prob(Is(table.variable, text), label)
        if is_brief:
            entry = self.context.kernel.prove_given(prob)
            number = self.context.format_value(terms.evaluate_expr(entry.right))
            value = self.context.kernel.extend_equation(entry, number)
            self.context.store_result(value)
            reason = create_message("data.many_words", count=len(table.count_words(text)))
            return [Step(estimates.round_to_decimal(value), "words", reason)]
        reason = create_message("data.words_present" if table.is_bernoulli else "data.bag_of_words")
        bag_theorem = estimates.prove_bag_of_words(self.context.backend, table, text, label.state)
        chain = (
            Chain.from_term(self.context, prob)
            .apply_equations([bag_theorem], "words", reason)
            .substitute_values()
            .append_result()
        )
        if has_long_result(chain):
            return abbreviate_with_decimal(chain.steps[:-1], chain)
        return chain.steps


def _derive_sample_moments(
    backend: Backend, table: GaussianTable, label: str
) -> tuple[Theorem, Theorem]:
    """Return the mean and variance of class `label`, listing up to `MAX_LISTED_VALUES` values."""
    moments, sample = table.get_moments(label), table.samples[label]
    sample_size = to_decimal_expr(moments.sample_size)
    sample_sum = to_decimal_expr(moments.total)
    squared_deviations = to_decimal_expr(moments.sum_of_squares)
    is_small_sample = table.sample_sizes[label] <= MAX_LISTED_VALUES
    if is_small_sample and all(weight.denominator == 1 for _, weight in sample):
        values = [to_decimal_expr(value) for value, weight in sample for _ in range(int(weight))]
        sample_sum = terms.create_addition(values)
        squared_deviations = terms.create_addition(
            Pow(terms.create_subtraction(x, to_decimal_expr(moments.mean)), to_decimal_expr(2))
            for x in values
        )
    divisor = (
        sample_size
        if table.is_population
        else terms.create_subtraction(sample_size, to_decimal_expr(1))
    )
    return (
        estimates.prove_sample_moment(backend, table, "E", label, Div(sample_sum, sample_size)),
        estimates.prove_sample_moment(
            backend, table, "Var", label, Div(squared_deviations, divisor)
        ),
    )


def has_long_result(chain: Chain) -> bool:
    """Return whether the exact result of `chain` is too long to display at its detail level."""
    numbers = (number.value for number in terms.find_subterms(chain.right, Number))
    bit_count = sum(n.numerator.bit_length() + n.denominator.bit_length() for n in numbers)
    return bit_count > MAX_EXACT_BITS and len(chain.steps) > 1 and chain.context.detail != "full"


def abbreviate_with_decimal(steps: Sequence[Step], chain: Chain) -> list[Step]:
    """Return `steps`, a prefix of `chain`, followed by its result as a decimal or short number."""
    if isinstance(chain.right, Number) and not has_long_result(chain):
        return [*steps, chain.steps[-1]]
    *leading_steps, last_step = steps
    theorem = estimates.append_decimal(last_step.theorem, chain.theorem)
    return [*leading_steps, replace(last_step, theorem=theorem)]


def _describe_smoothing(prior: Table, features: Sequence[Table]) -> Message:
    """Return a caption that states whether `prior` is smoothed, since textbooks differ."""
    smoothing = max(getattr(table, "smoothing", 0) for table in (prior, *features))
    caption = create_message("data.estimates")
    if smoothing and getattr(prior, "smoothing", 0):
        return create_message(
            "data.prior_smoothed", finding=caption, smoothing=to_decimal_expr(smoothing)
        )
    if smoothing:
        caption = create_message(
            "data.prior_not_smoothed", finding=caption, smoothing=to_decimal_expr(smoothing)
        )
    if isinstance(prior, UniformPriorTable):
        return create_message("data.equal_priors", finding=caption)
    return caption
