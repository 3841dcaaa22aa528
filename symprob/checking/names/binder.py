"""Binds a working's own names to events, by its values, its legend and the descriptions."""

import re
from collections.abc import Sequence

from symprob.checking.equations import EquationParser, NameBindings, ParseFunction
from symprob.checking.names import occurrences
from symprob.checking.names.attempt import REBINDING_MARGIN, Binding, BindingAttempt
from symprob.checking.names.context import BindingContext
from symprob.checking.names.legend import find_legend
from symprob.checking.names.occurrences import normalize_name
from symprob.checking.reading import Working
from symprob.checking.reading.statements import Chain
from symprob.checking.rewriter import Rewriter
from symprob.checking.term_evaluator import is_symbolic
from symprob.core.diagnostics import Error
from symprob.core.terms import Expr, Prob, get_canonical_key, get_free_variables


class NameBinder:
    """Binds the names in any number of workings of one problem."""

    def __init__(self, rewriter: Rewriter, parse: ParseFunction, heads: Sequence[Expr]) -> None:
        """Create a binder. `heads` are the quantities that the questions ask for."""
        self.context = BindingContext(rewriter, parse, heads)

    def bind_names(self, working: Working, parser: EquationParser) -> list[Binding]:
        """Rewrite the sides of `working` with placeholders, and define those in `parser`.

        Return the bindings of the student's names.
        """
        bindings = self._apply_definitions(working, parser)
        chains = [chain for chain in working.chains if chain.role != "mention"]
        names = tuple(parser.names.items())
        unparsed_sides = {
            side: occurrences.normalize_arguments(side.content)
            for chain in chains
            for side in chain.sides
            if isinstance(self.context.parse(side.text, names), Error)
        }
        attempt = BindingAttempt(self.context, working, chains, names, unparsed_sides)
        if (rebinding := self._try_rebinding(attempt, working, chains, names)) is not None:
            attempt = rebinding
        return [*bindings, *attempt.rewrite_sides(parser)]

    def _apply_definitions(self, working: Working, parser: EquationParser) -> list[Binding]:
        """Define each new name that the legend gives as a formula: `let E = A ∩ B`."""
        texts = (side.text for chain in working.chains for side in chain.sides)
        used_names = (name.text for text in texts for name in occurrences.find_occurrences(text))
        words = {word for text in used_names for word in re.findall(r"[^\W\d]\w*", text)}
        keys = {
            normalize_name(word)
            for word in words
            if word.lower() not in ("true", "false")  # `B = false` defines nothing
            and not self.context.is_defined(word, tuple(parser.names.items()))
        }
        bindings = []
        for name, definition in find_legend(working.sentences, keys) if keys else ():
            is_new = name not in self.context.problem.variables
            if is_new and (event := parser.define_event(name, definition)):
                bindings.append(Binding(name, event))
        return bindings

    def _try_rebinding(
        self,
        attempt: BindingAttempt,
        working: Working,
        chains: Sequence[Chain],
        names: NameBindings,
    ) -> BindingAttempt | None:
        """Return an attempt that rebinds the problem's own names, if it outscores `attempt`."""
        keys = {normalize_name(name) for name in self.context.problem.variables}
        has_legend = any(find_legend(working.sentences, keys))
        if (
            not has_legend
            and sum(self._has_false_value(c, names) for c in chains) < REBINDING_MARGIN
        ):
            return None
        sides = (side for chain in chains for side in chain.sides)
        contents = {side: occurrences.normalize_arguments(side.content) for side in sides}
        rebinding = BindingAttempt(
            self.context, working, chains, names, contents, is_rebinding=True
        )
        if not rebinding.identity or (identity_score := rebinding.score_identity(attempt)) is None:
            return None
        score = rebinding.score_assignment(rebinding.find_assignment())
        is_better = score is not None and score >= identity_score + REBINDING_MARGIN
        return rebinding if is_better else None

    def _has_false_value(self, chain: Chain, names: NameBindings) -> bool:
        """Return whether `chain` gives a false value to a probability that is not a query."""
        first = self.context.parse(chain.sides[0].text, names)
        last = self.context.parse(chain.sides[-1].text, names)
        if isinstance(first, Error) or isinstance(last, Error) or is_symbolic(last[0].term):
            return False
        quantity = first[0].term
        return (
            isinstance(quantity, Prob)
            and get_canonical_key(quantity) not in self.context.query_keys
            and not get_free_variables(quantity)
            and not self.context.is_equal(quantity, last[0].term)
        )
