"""A naive Bayes classifier for batches of records, without a derivation for each."""

import decimal
import math
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction

from msgspec import Struct, field

from symprob.backends.interface import Backend
from symprob.backends.network_backends import TableBackend
from symprob.core.diagnostics import InputError, Undefined, suggest_name
from symprob.core.problems import Table
from symprob.core.terms import CERTAIN_EVENT, Assignment, Is, Prob, Variable, evaluate_expr
from symprob.formats.sheets import Sheet
from symprob.learning import cells, columns
from symprob.learning.columns import Column
from symprob.learning.features import FeatureTable, GaussianTable
from symprob.learning.tables import FrequencyTable

# Densities are irrational: they are compared to 60 digits, at any order of magnitude.
DECIMAL_CONTEXT = decimal.Context(prec=60, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
TIE_TOLERANCE = Fraction(1, 10**45)


class Prediction(Struct, frozen=True):
    posterior: tuple[Fraction, ...]  # for each class; empty when every score is 0
    best_classes: tuple[str, ...]


class NaiveBayes(Struct, frozen=True, eq=False):
    backend: Backend
    target: Variable
    features: Mapping[Variable, Table]
    _probability_cache: dict[tuple[str, str, str], Fraction] = field(default_factory=dict)

    @classmethod
    def from_backend(cls, backend: Backend) -> NaiveBayes | None:
        if not isinstance(backend, TableBackend):
            return None
        network = backend.network
        feature_tables = [t for t in network.tables.values() if _is_feature_table(t)]
        if not feature_tables or network.graph.parents[target := feature_tables[0].parents[0]]:
            return None
        features = {v: table for v, table in network.tables.items() if table.parents == (target,)}
        return cls(backend, target, features)

    def iter_evidence(
        self, sheet: Sheet, normalize_name: Callable[[str], str]
    ) -> Iterator[tuple[Assignment, list[str]]]:
        """Yield the evidence of each record in `sheet`, and the names of the ignored features.

        A feature is ignored if it has no column, or if its value is not in the training data.
        """
        feature_columns = self._match_columns(sheet, normalize_name)
        missing_features = [v for v in self.features if v not in feature_columns]
        for row in range(len(sheet.line_numbers)):
            row_cells = {
                variable: (column.cells[row], column.values_by_text)
                for variable, column in feature_columns.items()
            }
            evidence = {
                v: str(values[text]) for v, (text, values) in row_cells.items() if text in values
            }
            unseen_features = (
                v
                for v, (text, _) in row_cells.items()
                if v not in evidence and not cells.is_blank(text)
            )
            yield evidence, [variable.name for variable in (*missing_features, *unseen_features)]

    def _match_columns(
        self, sheet: Sheet, normalize_name: Callable[[str], str]
    ) -> dict[Variable, Column]:
        by_name = {variable.name: variable for variable in self.features}
        by_key = {cells.get_key(variable.name): variable for variable in self.features}
        feature_columns: dict[Variable, Column] = {}
        used_indices = set()
        for index, name in enumerate(map(normalize_name, sheet.header)):
            if variable := by_name.get(name) or by_key.get(cells.get_key(name)):
                if variable in feature_columns:
                    message = f"two columns are named {variable.name}"
                    location = sheet.get_location(None, index)
                    raise InputError(message, "Rename one of them.", location)
                column = columns.parse_column(sheet, index, variable, strict=False)
                feature_columns[variable] = column
                used_indices.add(index)
        missing_names = [v.name for v in self.features if v not in feature_columns]
        unused_headings = [
            heading for index, heading in enumerate(sheet.header) if index not in used_indices
        ]
        for name in missing_names:
            if (suggestion := suggest_name(name, unused_headings)) or not feature_columns:
                hint = (
                    f"Rename {suggestion} to {name}."
                    if suggestion
                    else "Head each with a feature's name."
                )
                message = f"the records have no column for {name}"
                raise InputError(message, hint, sheet.get_location())
        return feature_columns

    def predict_class(self, evidence: Assignment) -> Prediction:
        scores = [self._compute_score(label, evidence) for label in self.target.states]
        gaussian_tables = [
            table for v in evidence if isinstance(table := self.features[v], GaussianTable)
        ]
        if gaussian_tables and any(scores):
            scores = self._apply_densities(scores, gaussian_tables, evidence)
        if not (total_score := sum(scores)):
            return Prediction((), ())
        threshold = max(scores) * (1 - TIE_TOLERANCE if gaussian_tables else 1)
        best_classes = (
            c for c, score in zip(self.target.states, scores, strict=True) if score >= threshold
        )
        return Prediction(tuple(score / total_score for score in scores), tuple(best_classes))

    def _compute_score(self, label: str, evidence: Assignment) -> Fraction:
        if not (prior := self._get_probability(label, self.target, label)):
            return prior
        probabilities = [prior]
        probabilities += (
            self._get_probability(label, *observation)
            for observation in evidence.items()
            if observation[0].kind != "gaussian"
        )
        return Fraction(
            math.prod(factor.numerator for factor in probabilities),
            math.prod(factor.denominator for factor in probabilities),
        )

    def _get_probability(self, label: str, variable: Variable, state: str) -> Fraction:
        """Return P(`variable` = `state` | class `label`), or the class prior for the target."""
        if (cache_key := (label, variable.name, state)) not in self._probability_cache:
            given = CERTAIN_EVENT if variable is self.target else Is(self.target, label)
            entry = Prob(Is(variable, state), given)
            stated_value = self.backend.get_stated_value(entry)
            value = (
                self.backend.evaluate_term(entry)
                if stated_value is None
                else evaluate_expr(stated_value)
            )
            if not isinstance(value, Fraction):
                raise Undefined("a class cannot be chosen by a formula", "Give it numbers.")
            self._probability_cache[cache_key] = value
        return self._probability_cache[cache_key]

    def _apply_densities(
        self, scores: list[Fraction], tables: list[GaussianTable], evidence: Assignment
    ) -> list[Fraction]:
        """Multiply `scores` by the normal densities of `evidence`, and divide by the maximum."""
        weighted_scores = []
        with decimal.localcontext(DECIMAL_CONTEXT):
            for label, score in zip(self.target.states, scores, strict=True):
                exponent, variance_product = Fraction(0), Fraction(1)
                for table in tables if score else ():
                    moments = table.get_moments(label)
                    x = table.parse_observation(evidence[table.variable])
                    exponent += (x - moments.mean) ** 2 / (2 * moments.variance)
                    variance_product *= moments.variance
                weight = _to_decimal(score) / _to_decimal(variance_product).sqrt()
                weighted_scores.append((weight, exponent))
            min_exponent = min(exponent for weight, exponent in weighted_scores if weight)
            values = [
                weight and weight * (-_to_decimal(exponent - min_exponent)).exp()
                for weight, exponent in weighted_scores
            ]
            return [Fraction(round(value / max(values), 55)) for value in values]


def _is_feature_table(table: Table) -> bool:
    return isinstance(table, FeatureTable) or (
        isinstance(table, FrequencyTable) and table.is_feature
    )


def _to_decimal(value: Fraction) -> Decimal:
    return Decimal(value.numerator) / value.denominator
