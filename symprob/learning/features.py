"""Naive Bayes features without a finite set of states: Gaussian, and bag of words."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from msgspec import Struct

from symprob.core import terms
from symprob.core.diagnostics import InputError, SourceLocation, Undefined
from symprob.core.problems import ConditionalTable
from symprob.core.terms import ONE, Assignment, Call, Div, Expr, Mul, Neg, Pow
from symprob.learning import cells
from symprob.learning.records import Count, Tally
from symprob.learning.tables import estimate_probability, to_decimal_expr

TWO = terms.to_expr(2)


@dataclass(frozen=True, eq=False)
class FeatureTable(ConditionalTable):
    """A table whose only parent is the class. An entry is the observation's likelihood."""

    is_learned = True

    tally: Tally  # by class and cell
    location: SourceLocation | None

    @cached_property
    def samples(self) -> Mapping[str, list[tuple[Any, Count]]]:
        samples: dict[str, list[tuple[Any, Count]]] = {c: [] for c in self.parents[0].states}
        for (label, cell), count in self.tally.counts.items():
            samples[label].append((cell, count))
        return samples

    @cached_property
    def sample_sizes(self) -> Mapping[str, Count]:
        """The number of records of each class that have a value for this feature."""
        return {label: sum(n for _, n in sample) for label, sample in self.samples.items()}

    @abstractmethod
    def get_entry(self, assignment: Assignment) -> Expr: ...

    def _create_undefined_error(self, label: str, reason: str, hint: str) -> Undefined:
        description = f"{self.variable.name} when {self.parents[0].name} = {label}"
        return Undefined(f"the records give no distribution for {description}: {reason}", hint)


class Moments(Struct, frozen=True):
    sample_size: Count
    total: Fraction
    sum_of_squares: Fraction  # of the deviations from the mean
    divisor: Count

    @property
    def mean(self) -> Fraction:
        return self.total / self.sample_size

    @property
    def variance(self) -> Fraction:
        return self.sum_of_squares / self.divisor


def create_normal_density(x: Expr, mean: Expr, variance: Expr) -> Expr:
    coefficient = Div(ONE, Call("sqrt", (Mul((TWO, Call("pi"), variance)),)))
    exponent = Div(Pow(terms.create_subtraction(x, mean), TWO), Mul((TWO, variance)))
    return Mul((coefficient, Call("exp", (Neg(exponent),))))


@dataclass(frozen=True, eq=False)
class GaussianTable(FeatureTable):
    is_population: bool  # the variance divides by n, not n − 1

    @cached_property
    def _moments_by_class(self) -> Mapping[str, Moments]:
        moments_by_class = {}
        for label, sample in self.samples.items():
            if sample_size := self.sample_sizes[label]:
                # Scale to a common denominator, because integer sums are faster.
                scale = math.lcm(*{x.denominator for x, _ in sample})
                scaled_sample = [(x.numerator * (scale // x.denominator), n) for x, n in sample]
                total = Fraction(sum(x * n for x, n in scaled_sample), scale)
                raw_squares = Fraction(sum(x * x * n for x, n in scaled_sample), scale**2)
                sum_of_squares = raw_squares - total**2 / sample_size
                divisor = sample_size - (not self.is_population)
                moments_by_class[label] = Moments(sample_size, total, sum_of_squares, divisor)
        return moments_by_class

    def get_moments(self, label: str) -> Moments:
        moments = self._moments_by_class.get(label)
        if moments is None or not moments.sum_of_squares or moments.divisor <= 0:
            has_several_values = moments and moments.sample_size > 1
            reason = "its values do not vary" if has_several_values else "too few values"
            hint = "A normal density needs two different values."
            raise self._create_undefined_error(label, reason, hint)
        return moments

    def parse_observation(self, text: str) -> Fraction:
        value = cells.parse_quantity(text)
        if value is None:
            name = self.variable.name
            raise InputError(f"{name} is a number, not {text}", f"Write {name} = 5.5, say.")
        return value

    def get_entry(self, assignment: Assignment) -> Expr:
        moments = self.get_moments(assignment[self.parents[0]])
        x = self.parse_observation(assignment[self.variable])
        return create_normal_density(*map(to_decimal_expr, (x, moments.mean, moments.variance)))


@dataclass(frozen=True, eq=False)
class WordsTable(FeatureTable):
    is_bernoulli: bool  # model the presence of each word in a text, not its count
    smoothing: Fraction

    @cached_property
    def occurrences(self) -> Mapping[str, Mapping[str, Count]]:
        """Word counts by class: document frequency if `is_bernoulli`, else term frequency."""
        counts_by_class: dict[str, dict[str, Count]] = {}
        for label, sample in self.samples.items():
            counts = counts_by_class[label] = {}
            for text, weight in sample:
                words = cells.split_words(text)
                for word in dict.fromkeys(words) if self.is_bernoulli else words:
                    counts[word] = counts.get(word, 0) + weight
        return counts_by_class

    @cached_property
    def vocabulary(self) -> Mapping[str, None]:
        return dict.fromkeys(word for counts in self.occurrences.values() for word in counts)

    @cached_property
    def totals(self) -> Mapping[str, Count]:
        """The denominator for each class: its number of texts if `is_bernoulli`, else of words."""
        if self.is_bernoulli:
            return self.sample_sizes
        return {label: sum(counts.values()) for label, counts in self.occurrences.items()}

    def estimate_word_probability(self, word: str, label: str) -> Expr:
        outcome_count = 2 if self.is_bernoulli else len(self.vocabulary)
        count = self.occurrences[label].get(word, 0)
        probability = estimate_probability(count, self.totals[label], self.smoothing, outcome_count)
        if probability is None:
            hint = "Add records, or `smoothing 1`."
            raise self._create_undefined_error(label, "there is no text", hint)
        return probability

    def count_words(self, text: str) -> Mapping[str, int]:
        """Return the count of each vocabulary word in `text`.

        If `is_bernoulli`, every vocabulary word is included, with a count of 1 or 0.
        """
        word_counts = Counter(word for word in cells.split_words(text) if word in self.vocabulary)
        if not self.is_bernoulli:
            return word_counts
        absent_words = {word: 0 for word in self.vocabulary if word not in word_counts}
        return dict.fromkeys(word_counts, 1) | absent_words

    def find_unknown_words(self, text: str) -> list[str]:
        words = dict.fromkeys(cells.split_words(text))
        return [word for word in words if word not in self.vocabulary]

    def get_entry(self, assignment: Assignment) -> Expr:
        label = assignment[self.parents[0]]
        counts = self.occurrences[label]
        # Thousands of words share a few counts, so each group becomes one power.
        words_by_counts: dict[tuple[Count, int], list[str]] = {}
        for word, occurrence_count in self.count_words(assignment[self.variable]).items():
            words_by_counts.setdefault((counts.get(word, 0), occurrence_count), []).append(word)
        factors = []
        for (_, occurrence_count), words in words_by_counts.items():
            probability = self.estimate_word_probability(words[0], label)
            word_factor = create_word_factor(probability, occurrence_count)
            factors.append(create_word_factor(word_factor, len(words)))
        return terms.create_product(factors)


def create_word_factor(probability: Expr, occurrence_count: int) -> Expr:
    if occurrence_count < 2:
        return probability if occurrence_count else terms.create_subtraction(ONE, probability)
    return Pow(probability, terms.to_expr(occurrence_count))
