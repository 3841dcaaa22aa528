"""One search for the bindings of a working's names, and the rewriting of its sides."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from symprob.checking.equations import EquationParser, NameBindings
from symprob.checking.names import occurrences, search
from symprob.checking.names.context import BindingContext
from symprob.checking.names.legend import find_legend
from symprob.checking.names.occurrences import Occurrence, normalize_name
from symprob.checking.names.search import Assignment, AssignmentSearch, Claim, SearchBudgetError
from symprob.checking.names.similarity import FULL_MATCH
from symprob.checking.reading import Working
from symprob.checking.reading.statements import Chain, Side
from symprob.checking.term_evaluator import is_symbolic
from symprob.core import terms
from symprob.core.diagnostics import Error
from symprob.core.terms import Binder, Do, Event, Is, Parameter, Prob, Variable, Vector
from symprob.formats.workings.mapped_text import MappedText

# A full word match outweighs one value, so that swapping two names cannot hide an inverted answer.
# A law has the lowest weight, since it holds under many assignments.
VALUE_WEIGHT, WORD_WEIGHT, LAW_WEIGHT = 1.0, 1.5, 0.5
REBINDING_MARGIN = 2  # the minimum score gain for rebinding the problem's own names
REPEATED_NAME = re.compile(r"\(\s*(Ξ\d+)\s*[,|]\s*\1\s*\)")  # P(black | black) means two events
MAX_NAMES = 16
MAX_CLAIMS = 60


class Binding(Struct, frozen=True):
    name: str  # as the student typed it
    event: Event


class _StudentName(Struct):
    text: str
    placeholder: Variable
    legend: list[str] = field(default_factory=list)
    scores: Mapping[Event, float] = field(default_factory=dict)  # from word similarity only


class BindingAttempt:
    """One search for the bindings of the names in `contents`, the sides that may be rewritten."""

    def __init__(
        self,
        context: BindingContext,
        working: Working,
        chains: Sequence[Chain],
        defined_names: NameBindings,
        contents: Mapping[Side, MappedText],
        is_rebinding: bool = False,
    ) -> None:
        self.context, self.chains, self.defined_names = context, chains, defined_names
        self.names: dict[str, _StudentName] = {}
        self.identity: dict[Variable, Event] = {}  # the problem's own event for each shared name
        self.templates: dict[Side, MappedText] = {}
        self.names_by_side: dict[Side, list[_StudentName]] = defaultdict(list)
        occurrences_by_side = {
            side: list(occurrences.find_occurrences(content.text))
            for side, content in contents.items()
        }
        self.keys = {
            occurrence.key
            for side_occurrences in occurrences_by_side.values()
            for occurrence in side_occurrences
        }
        for side, content in contents.items():
            self.templates[side] = self._insert_placeholders(
                side, content, occurrences_by_side[side], is_rebinding
            )
        for text, definition in find_legend(working.sentences, self.names) if self.names else ():
            self.names[normalize_name(text)].legend.append(definition)
        for name in self.names.values():
            text = "" if name.placeholder in self.identity else name.text
            name.scores = context.similarity.score_events(text, name.legend)
        self.claims_by_chain = {c: [*self._collect_claims(c)] for c in chains if self.names}
        claims = dict.fromkeys(c for claims in self.claims_by_chain.values() for c in claims)
        self.search = AssignmentSearch(
            [*claims][:MAX_CLAIMS], context.is_equal, context.max_inferences
        )
        self._assignment: Assignment | None = None

    def _insert_placeholders(
        self,
        side: Side,
        content: MappedText,
        side_occurrences: Sequence[Occurrence],
        is_rebinding: bool,
    ) -> MappedText:
        """Return `content` with each name to bind replaced: `P(no rain)` -> `P( ¬(Ξ0) )`."""

        def is_defined_name(text: str) -> bool:
            return self.context.is_defined(text, self.defined_names)

        def is_name(text: str) -> bool:
            return normalize_name(text) in self.keys or is_defined_name(text)

        parts, offset = [], 0
        for compound in side_occurrences:
            is_defined = is_defined_name(compound.text)
            if is_defined and not is_rebinding:
                continue
            for occurrence in occurrences.decompose_name(compound, is_name):
                text = occurrence.text
                variable = self.context.problem.variables.get(text)
                is_rebindable = is_rebinding and variable is not None and variable.is_event
                if is_rebindable or not (is_defined or is_defined_name(text)):
                    placeholder = Variable(f"Ξ{len(self.names)}")
                    name = self.names.setdefault(occurrence.key, _StudentName(text, placeholder))
                    self.names_by_side[side].append(name)
                    if variable is not None:
                        self.identity[name.placeholder] = Is(variable)
                    text = name.placeholder.name
                elif is_defined:
                    continue
                source = content[occurrence.start : occurrence.end]
                text = f" ¬({text}) " if occurrence.is_negated else f" {text} "
                parts += [content[offset : occurrence.start], source.replace_text(text)]
                offset = occurrence.end
        return MappedText.concatenate_parts([*parts, content[offset:]])

    def _collect_claims(self, chain: Chain) -> Iterator[Claim]:
        placeholders = [name.placeholder for name in self.names.values()]
        names = (*self.defined_names, *((p.name, Is(p)) for p in placeholders))
        if chain.is_hypothetical:
            return
        sides = (side for side in chain.sides if side.relation in ("=", "≈"))
        texts = (self.templates.get(side, side.content).text for side in sides)
        results = (self.context.parse(text, names) for text in texts)
        side_terms = [result[0].term for result in results if not isinstance(result, Error)]
        numeric_terms = (term for term in side_terms if not is_symbolic(term))
        numbers = [t.items[0] if isinstance(t, Vector) else t for t in numeric_terms]
        symbolic_terms = [term for term in side_terms if is_symbolic(term)]
        if not symbolic_terms or any(terms.find_subterms(term, Do) for term in symbolic_terms):
            return
        quantity, *formulas = symbolic_terms
        laws = (((formula,), LAW_WEIGHT) for formula in formulas)
        for values, weight in [(tuple(numbers), VALUE_WEIGHT), *laws]:
            variables = {v for term in (quantity, *values) for v in terms.get_variables(term)}
            used_placeholders = tuple(p for p in placeholders if p in variables)
            if values and used_placeholders:
                yield Claim(quantity, values, used_placeholders, weight)

    def find_assignment(self) -> Assignment:
        """Return the cached mapping from each unambiguous placeholder to its event.

        A placeholder is bound if all top-scoring assignments give it the same event, and either
        `_matches_by_name` or `_is_supported` accepts that event. Placeholders that match
        `REPEATED_NAME` stay unbound. Return {} if the search exceeds its budget.
        """
        if self._assignment is None:
            is_needed = self.names and self.context.candidates
            self._assignment = self._search_assignment() if is_needed else {}
        return self._assignment

    def _search_assignment(self) -> Assignment:
        names = list(self.names.values())[:MAX_NAMES]
        default_scores = dict.fromkeys(self.context.candidates, 0.0)
        priors = {
            name.placeholder: default_scores | {e: WORD_WEIGHT * s for e, s in name.scores.items()}
            for name in names
        }
        try:
            best, *ties = self.search.find_best_assignments(priors)
        except SearchBudgetError:
            return {}
        templates = (template.text for template in self.templates.values())
        overloaded = {match[1] for text in templates for match in REPEATED_NAME.finditer(text)}
        unambiguous_names = [
            name
            for name in names
            if all(tie[name.placeholder] == best[name.placeholder] for tie in ties)
            and name.placeholder.name not in overloaded
        ]
        bound_placeholders = {
            name.placeholder
            for name in unambiguous_names
            if self._matches_by_name(name, best[name.placeholder])
        }
        for weight in (VALUE_WEIGHT, LAW_WEIGHT):
            candidates = (name.placeholder for name in unambiguous_names)
            bound_placeholders |= {
                p for p in candidates if self._is_supported(p, best, weight, bound_placeholders)
            }
        return {p: event for p, event in best.items() if p in bound_placeholders}

    def _matches_by_name(self, name: _StudentName, event: Event) -> bool:
        """Return whether `name` denotes `event` by its words or as the problem's own name."""
        is_full_match = name.scores.get(event, 0) >= FULL_MATCH
        return is_full_match or self.identity.get(name.placeholder) == event

    def _is_supported(
        self,
        placeholder: Variable,
        assignment: Assignment,
        weight: float,
        bound_placeholders: set[Variable],
    ) -> bool:
        """Return whether `assignment` satisfies a claim of `weight` that uses `placeholder`.

        It must also satisfy at least half of all claims that use `placeholder`. A law counts only
        if its other placeholders are in `bound_placeholders`.
        """
        claims = self.search.find_completed_claims({*assignment}, placeholder)
        satisfied = [claim for claim in claims if self.search.is_satisfied(claim, assignment)]
        allowed_placeholders = {*bound_placeholders, placeholder}
        return 2 * len(satisfied) >= len(claims) and any(
            claim.weight == weight
            and (weight == VALUE_WEIGHT or {*claim.placeholders} <= allowed_placeholders)
            for claim in satisfied
        )

    def score_identity(self, attempt: BindingAttempt) -> float | None:
        """Return the score of `self.identity` plus the bindings of `attempt`.

        Return None if no assignment could exceed it by `REBINDING_MARGIN`.
        """
        base_assignment = attempt.find_assignment()
        assignment = dict(self.identity)
        for name_key, name in attempt.names.items():
            if name.placeholder in base_assignment and name_key in self.names:
                assignment[self.names[name_key].placeholder] = base_assignment[name.placeholder]
        score = self.score_assignment(assignment) or 0
        max_word_score = sum(max(name.scores.values(), default=0) for name in self.names.values())
        max_score = WORD_WEIGHT * max_word_score + len(self._select_value_claims())
        return score if max_score >= score + REBINDING_MARGIN else None

    def score_assignment(self, assignment: Assignment) -> float | None:
        """Return the score of `assignment` by words and values, or None if it is incomplete.

        Values of queried quantities are excluded, since the student may have inverted them.
        """
        if not assignment.keys() >= self.identity.keys():
            return None
        names = (name for name in self.names.values() if name.placeholder in assignment)
        word_score = sum(name.scores.get(assignment[name.placeholder], 0) for name in names)
        satisfied_keys = {
            terms.get_canonical_key(claim.quantity)
            for claim in self._select_value_claims()
            if assignment.keys() >= {*claim.placeholders}
            and self.search.is_satisfied(claim, assignment)
        }
        return WORD_WEIGHT * word_score + len(satisfied_keys)

    def _select_value_claims(self) -> list[Claim]:
        return [
            claim
            for claim in self.search.claims
            if claim.weight == VALUE_WEIGHT
            and terms.get_canonical_key(search.apply_assignment(claim.quantity, self.identity))
            not in self.context.query_keys
        ]

    def rewrite_sides(self, parser: EquationParser) -> list[Binding]:
        """Replace the sides of the chains by their templates, and return the new bindings."""
        assignment = self.find_assignment()
        parser.names.update((placeholder.name, event) for placeholder, event in assignment.items())
        for chain, claims in self.claims_by_chain.items():
            chain.is_unsatisfiable = not self.search.is_satisfiable(
                [*filter(_is_decidable, claims)], assignment, self.context.candidates
            )
        for chain in self.chains:
            chain.sides = [self._rewrite_side(side, assignment) for side in chain.sides]
        return [
            Binding(name.text, assignment[name.placeholder])
            for name in self.names.values()
            if assignment.get(name.placeholder) not in (None, self.identity.get(name.placeholder))
        ]

    def _rewrite_side(self, side: Side, assignment: Assignment) -> Side:
        used_names = self.names_by_side.get(side, [])
        for name in used_names:
            if name.placeholder not in assignment:
                return replace(side, unbound_name=name.text)
        is_inferred = not all(
            self._matches_by_name(name, assignment[name.placeholder]) for name in used_names
        )
        own_names = tuple(
            name.text
            for name in used_names
            if assignment[name.placeholder] != self.identity.get(name.placeholder)
        )
        content = self.templates.get(side, side.content)
        return Side(side.relation, content, own_names=own_names, is_inferred=is_inferred)


def _is_decidable(claim: Claim) -> bool:
    """Return whether the events of the problem include every meaning of the names in `claim`.

    A lone phrase, as in `P(ill if positive)`, may describe any quantity, and a name under a sum
    may contain its index. An unknown such as α has no value.
    """
    quantity = claim.quantity
    is_phrase = isinstance(quantity, Prob) and quantity == Prob(Is(claim.placeholders[0]))
    subterms = (part for term in (quantity, *claim.values) for part in terms.iter_subterms(term))
    return not is_phrase and not any(isinstance(part, Binder | Parameter) for part in subterms)
