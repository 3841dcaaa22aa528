"""Parses the sides of chains as terms, and resolves the names that the student defines."""

import math
import re
from collections.abc import Callable, Mapping
from functools import cached_property

from msgspec import Struct, field
from msgspec.structs import replace

from symprob.checking import factors, rounding
from symprob.checking.reading.statements import Chain, Side
from symprob.checking.term_evaluator import TermEvaluator, is_symbolic
from symprob.core import terms
from symprob.core.diagnostics import Error, InputError
from symprob.core.problems import Problem
from symprob.core.terms import Binder, Event, Expr, NamedQuantity, Number, Parameter, Prob, Term
from symprob.syntax import Reading, parse_let

MAX_SUM_TERMS = 5_000  # a sum that expands to more terms is not checked
MAX_SUM_INDICES = 12  # candidate indices for a sum whose range is implicit
IMPLICIT_SUM = re.compile(
    r"(?:Σ|∑|\\sum)(?:_(\{)?(?P<index>[a-z])(?(1)\}|\b))?(?=\s*[P\\\w(])(?![_^])"
)
COUNT_PATTERN = r" ?([1-9]\d?(?: ?\+ ?\d\d?){0,2}) ?"
BETA = re.compile(rf"[Bb]eta ?\({COUNT_PATTERN},{COUNT_PATTERN}\)")
# Alternative readings of a side: 0.41 × 100 as a conversion to 41%, 5.000 with a point
# between thousands, and 0·41 with a raised point.
ALTERNATIVE_NOTATIONS = [
    (re.compile(r"([×*·]\s*100)\s*$"), r"\1%"),
    (re.compile(r"(?<![\d.])([1-9]\d{0,2})\.(000)(?![\d.])"), r"\1\2"),
    (re.compile(r"(?<![\d.])0·(?=\d++(?!\.))"), "0."),
    (re.compile(r"!\s*$"), ""),  # an exclamation mark
]
MIXED_NUMBER = re.compile(r"(\d+)\s*(\\frac\{\d+\}\{\d+\}|(?<=\s)\d+/\d+)")
NORMALISER, EULER = Parameter("α"), Parameter("e")
type NameBindings = tuple[tuple[str, Event | Expr], ...]
type ParseFunction = Callable[[str, NameBindings], tuple[Reading, ...] | Error]
MATH_PATTERN = re.compile(r"\b[Pp]r?\s*[(\[{]|(?<![\w{\[])\.?\d")


class ParsedSide(Struct, frozen=True):
    """One side of a chain, with every term that it can be parsed as."""

    relation: str
    terms: tuple[Expr, ...]
    side: Side | None = None  # None for a left side that the question implies
    readings: tuple[Reading, ...] = ()

    @property
    def term(self) -> Expr:
        return self.terms[0]

    def find_span(self, part: Expr) -> tuple[int, int]:
        """Return the start and end offsets of the subterm `part` in the working."""
        assert self.side
        spans = (reading.find_span(part) for reading in self.readings)
        start, end = next(filter(None, spans), (0, len(self.side.text)))
        source = self.side.content[start:end] or self.side.content
        return source.offsets[0], source.offsets[-1] + 1


class Equation(Struct, eq=False):
    chain: Chain
    sides: list[ParsedSide] = field(default_factory=list)
    parse_errors: list[tuple[Side, Error]] = field(default_factory=list)
    undefined_names: list[tuple[Side, Expr | str]] = field(default_factory=list)  # side and name
    is_final: bool = False
    is_superseded: bool = False  # by an earlier `Answer:` line

    @property
    def is_partly_unparsed(self) -> bool:
        """Whether a side that contains a number or a probability was omitted."""
        if self.chain.role == "mention" or self.chain.is_hypothetical:
            return False
        undefined_sides = (s for s, _ in self.undefined_names if MATH_PATTERN.search(s.text))
        return bool(self.parse_errors or self.chain.verbal_side or any(undefined_sides))

    @property
    def ends_in_number(self) -> bool:
        return rounding.is_numeric_literal(self.sides[-1].term)

    @property
    def has_unbound_head(self) -> bool:
        return self.chain.sides[0].unbound_name is not None

    @property
    def start(self) -> int:
        return self.chain.start


class EquationParser:
    """Parses the statements of one working in order, since each may define a name for the next."""

    def __init__(
        self,
        problem: Problem,
        evaluator: TermEvaluator,
        parse: ParseFunction,
        names: Mapping[str, Event | Expr],
    ) -> None:
        self.problem, self._evaluator, self._parse = problem, evaluator, parse
        self.names = dict(names)  # passed to `parse`
        self._definitions: dict[Expr, Expr] = {}  # of unknowns such as x, and factors such as f(A)
        self._factors: dict[str, factors.FactorBody] = {}
        self._solved_unknowns: set[Expr] = set()  # may be redefined

    @cached_property
    def _is_in_percent(self) -> bool:
        numbers = (
            n for fact in self.problem.facts for n in terms.find_subterms(fact.claim, Number)
        )
        return any(number.style == "percent" for number in numbers)

    def define_event(self, name: str, definition: str) -> Event | None:
        """Bind `name` to the event that `definition` denotes or describes.

        Return the event, or None if there is none.
        """
        description = definition.strip(" .。\"'“”").casefold()
        variables = self.problem.variables.values()
        matches = [v for v in variables if v.description.casefold() == description]
        definition = f'"{matches[0].name}"' if description and matches else definition.strip(" .。")
        try:
            name, term = parse_let(f"let {name} = {definition}", self.problem, self.names)
        except Error:
            return None
        parameters = terms.find_subterms(term, Parameter)
        if not isinstance(term, Event) or any(map(self._is_student_name, parameters)):
            return None
        self.names[name] = term
        return term

    def parse_equation(self, chain: Chain) -> Equation:
        equation = Equation(chain)
        equation.undefined_names = [(s, s.unbound_name) for s in chain.sides if s.unbound_name]
        sides = [self._parse_side(side) for side in chain.sides if not side.unbound_name]
        if sides and (_is_about_events(sides) or _is_schema(chain)):
            # "T = 0.9 × 0.005 = 0.0045" uses T as a label; "X = 3" and "AB = ∅" claim no number.
            is_readable = len(sides) > 2 and all(isinstance(side, ParsedSide) for side in sides[1:])
            sides = sides[1:] if is_readable else []
        parsed_sides = self._add_percent_readings([s for s in sides if isinstance(s, ParsedSide)])
        parsed_sides = _add_generic_readings(_drop_bare_events(parsed_sides))
        if not chain.is_hypothetical and chain.role not in ("mention", "table"):
            failures = (side for side in sides if not isinstance(side, ParsedSide))
            equation.parse_errors = [f for f in failures if MATH_PATTERN.search(f[0].text)]
        for side in self._extract_definition(parsed_sides):
            head = equation.sides[0].term if equation.sides else None
            allow_normaliser = isinstance(head, Prob | terms.Measure)
            resolved_terms = [self._resolve_names(term, allow_normaliser) for term in side.terms]
            if _count_expanded_terms(resolved_terms[0]) > MAX_SUM_TERMS:
                continue  # the adjacent sides are compared with each other instead
            defined_terms = tuple(
                t for t in resolved_terms if not self._find_undefined_names(t, allow_normaliser)
            )
            if side.side and (error := self._evaluator.find_unsupported(defined_terms)):
                equation.parse_errors.append((side.side, error))
            elif defined_terms:
                equation.sides.append(replace(side, terms=defined_terms))
            elif side.side:
                names = self._find_undefined_names(resolved_terms[0], allow_normaliser)
                equation.undefined_names.append((side.side, names[0]))
        is_head_dropped = equation.sides and equation.sides[0].side is not chain.sides[0]
        if is_head_dropped and chain.role == "bare":
            chain.role = "labelled"  # by a name of the student's own
        return equation

    def _select_names(self, text: str) -> NameBindings:
        """Return only the names that may occur in `text`, to avoid needless cache misses."""
        is_literal_text = text.isascii() and "_" not in text
        return tuple(item for item in self.names.items() if not is_literal_text or item[0] in text)

    def _add_percent_readings(self, sides: list[ParsedSide]) -> list[ParsedSide]:
        """Return `sides` with percent readings added, as for `30 + 45 - 12 = 63%`.

        A bare 63 gets one too if the problem states its givens in percent.
        """
        numeric_sides = [
            s
            for s in sides
            if s.side and not terms.find_subterms(s.term, Parameter) and not is_symbolic(s.term)
        ]
        unitless_sides = [side for side in numeric_sides if side.side and "%" not in side.side.text]
        percent_sides = [
            s
            for s in unitless_sides
            if any(n.value > 1 for n in terms.find_subterms(s.term, Number))
        ]
        is_in_percent = self._is_in_percent and len(percent_sides) == len(numeric_sides)
        if len(unitless_sides) == len(numeric_sides) and not is_in_percent:
            return sides
        return [
            replace(side, terms=(*side.terms, _convert_to_percent(side.term)))
            if side in percent_sides
            else side
            for side in sides
        ]

    def _parse_side(self, side: Side) -> ParsedSide | tuple[Side, Error]:
        mixed_number = MIXED_NUMBER.fullmatch(side.text)  # alone, it is never a product
        text = f"{mixed_number[1]} + {mixed_number[2]}" if mixed_number else side.text
        texts = {text.replace("±", operator): None for operator in "+-"}
        names = self._select_names(side.text)
        results = [self._parse(BETA.sub(self._expand_beta_density, text), names) for text in texts]
        alternative_texts = (regex.sub(new, side.text) for regex, new in ALTERNATIVE_NOTATIONS)
        results += [self._parse(text, names) for text in alternative_texts if text != side.text]
        if isinstance(results[0], Error):
            results += [self._parse(text, names) for text in self._infer_sum_indices(side.text)]
        readings = tuple(r for result in results if not isinstance(result, Error) for r in result)
        if not readings:
            error = results[0] if isinstance(results[0], Error) else InputError("nothing is here")
            return side, error
        relation = "or" if len(texts) > 1 else side.relation
        forms = [reading.term for reading in readings]
        forms += [
            terms.transform_term(form, _convert_log_base) for form in forms if "log" in side.text
        ]
        euler_forms = filter(self._has_euler, forms)
        forms += [
            terms.substitute_terms(form, {EULER: terms.Call("exp", (terms.ONE,))})
            for form in euler_forms
        ]
        return ParsedSide(relation, tuple(forms), side, readings)

    def _has_euler(self, term: Expr) -> bool:
        is_unbound = self._is_student_name(EULER) and "e" not in self.names
        return is_unbound and EULER in terms.find_subterms(term, Parameter)

    def _infer_sum_indices(self, text: str) -> list[str]:
        """Return `text` with each candidate index for a Σ whose range is implicit.

        Examples are ΣP(Bi)P(A|Bi), and Σ_c for the variable Cab.
        """
        if not (match := IMPLICIT_SUM.search(text)):
            return []
        text = re.sub(r"(?<=[A-Z])([ijk])\b", r"_\1", text)
        words = re.findall(r"(?<=_)[ijk]\b|[^\W_]+", text)
        indices = [w for w in dict.fromkeys(words) if w in ("i", "j", "k", *self.problem.variables)]
        if symbol := match["index"]:
            similar_names = (n for n in self.problem.variables if n.lower().startswith(symbol))
            variable_names = re.findall(rf"(\w+) ?= ?{symbol}\b", text) or similar_names
            indices = [symbol, *(f"{symbol} ∈ {name}" for name in variable_names)]
        return [text.replace(match[0], f"Σ_{{{index}}} ") for index in indices[:MAX_SUM_INDICES]]

    def _expand_beta_density(self, beta: re.Match[str]) -> str:
        """Return the density for the match `beta`, in the only parameter that has a prior."""
        if len(self.problem.priors) != 1:
            return beta[0]
        x = self.problem.priors[0].parameter.name
        a, b = (sum(map(int, count.split("+"))) for count in beta.groups())
        return f"({a * math.comb(a + b - 1, a)} {x}^{a - 1} (1 - {x})^{b - 1})"

    def _extract_definition(self, sides: list[ParsedSide]) -> list[ParsedSide]:
        """Define the name that `sides` introduce, if any, and return the sides to check."""
        if len(sides) < 2 or any(side.relation not in ("=", "≈") for side in sides):
            return sides
        for index in (0, -1):
            name, other_sides = sides[index].term, sides[1:] if index == 0 else sides[:-1]
            definitions = [self._resolve_names(side.term) for side in other_sides]
            definitions = [d for d in definitions if not self._find_undefined_names(d)]
            if not self._is_student_name(name) or not definitions:
                continue
            definition = next(filter(is_symbolic, definitions), definitions[-1])
            previous_definition = self._resolve_names(name)
            is_factor = isinstance(name, NamedQuantity) and is_symbolic(definition)
            is_redefined = is_factor or isinstance(definition, Prob) or _is_state_sum(definition)
            is_solved = name in self._solved_unknowns
            is_reused = is_solved and len(sides) == 2 and isinstance(definition, Prob)
            is_replaced = index == 0 and (is_redefined or not is_symbolic(previous_definition))
            if previous_definition == name or is_reused or is_replaced:
                self._define_name(name, definition)
                return other_sides
            if index == 0:
                self._solved_unknowns.add(name)
        return sides

    def _define_name(self, name: Expr, definition: Expr) -> None:
        self._definitions.pop(name, None)
        self._solved_unknowns.discard(name)
        if isinstance(name, NamedQuantity) and is_symbolic(definition):
            self._factors[name.name] = factors.generalize_body(name, definition)
        elif isinstance(name, Parameter) and terms.find_state_binders(definition):
            # A factor with no arguments.
            self._factors[name.name] = factors.FactorBody(definition)
        else:
            self._definitions[name] = definition
        if isinstance(name, Parameter):
            self.names[name.name] = name

    def _resolve_names(self, term: Expr, keep_normaliser: bool = False) -> Expr:
        def resolve_name(part: Term) -> Term | None:
            if not isinstance(part, Parameter | NamedQuantity):
                return None
            if keep_normaliser and part == NORMALISER:
                return None
            if part in self._definitions or (body := self._factors.get(part.name)) is None:
                return self._definitions.get(part)
            name = NamedQuantity(part.name, getattr(part, "arguments", ()))
            return factors.apply_factor(name, body)

        parts = terms.iter_subterms(term) if self._definitions or self._factors else ()
        replacements = {part: value for part in parts if (value := resolve_name(part)) is not None}
        return terms.substitute_terms(term, replacements) if replacements else term

    def _is_student_name(self, term: Term) -> bool:
        is_new_parameter = isinstance(term, Parameter) and term not in self.problem.parameters
        return is_new_parameter or type(term) is NamedQuantity

    def _find_undefined_names(self, term: Expr, allow_normaliser: bool = False) -> list[Expr]:
        parts = terms.iter_subterms(term)
        names = [part for part in parts if isinstance(part, Expr) and self._is_student_name(part)]
        indices = terms.find_range_indices(term) if names else ()
        allowed_names = [index.parameter for index in indices] + [NORMALISER] * allow_normaliser
        return [name for name in names if name not in allowed_names]


def _convert_log_base(part: Term) -> Term | None:
    """Rewrite `part` from log(x) to log2(x), as in an entropy. Return None for other nodes."""
    if isinstance(part, terms.Call) and part.function == "log":
        return terms.Call("log2", part.arguments)
    return None


def _is_state_sum(term: terms.Term) -> bool:
    return isinstance(term, Binder) and bool(term.variables)


def _count_expanded_terms(term: Term) -> int:
    """Return the number of terms that the sums in `term` expand to."""
    child_count = max(map(_count_expanded_terms, terms.get_children(term)), default=1)
    if isinstance(term, Binder):
        return child_count * math.prod(len(v.states) or 1 for v in term.variables)
    return child_count


def _drop_bare_events(sides: list[ParsedSide]) -> list[ParsedSide]:
    """Return `sides` without events whose P is missing, such as `(B)` in `P(A) < (B)`."""
    if not sides or not is_symbolic(sides[0].term) or terms.get_free_variables(sides[0].term):
        return sides
    return [
        side
        for side in sides
        if is_symbolic(side.term)
        or not (
            terms.find_subterms(side.term, terms.Indicator) or terms.get_free_variables(side.term)
        )
    ]


def _add_generic_readings(sides: list[ParsedSide]) -> list[ParsedSide]:
    """Return `sides` with a reading in which states range over their variables.

    In `P(a, b) = P(a) P(b | a)`, a and b may be any states.
    """
    free_variables = {
        variable for side in sides for variable in terms.get_free_variables(side.term)
    }

    def generalize_side(side: ParsedSide) -> ParsedSide:
        states = [
            state
            for state in terms.find_subterms(side.term, terms.Is)
            if not state.variable.is_event
        ]
        if not states or terms.get_free_variables(side.term):
            return side
        if not side.side or "=" in side.side.text:
            return side
        if any(state.state in re.findall(r"\w+", side.side.text) for state in states):
            return side  # it names its states
        replacements: dict[Term, Term] = {s: terms.VariableRef(s.variable) for s in states}
        generic_term = terms.substitute_terms(side.term, replacements)
        if free_variables:
            return replace(side, terms=(generic_term, *side.terms))
        return replace(side, terms=(*side.terms, generic_term))

    is_formula = all(is_symbolic(side.term) for side in sides)
    return list(map(generalize_side, sides)) if is_formula else sides


def _convert_to_percent(term: Expr) -> Expr:
    """Return `term` / 100, preserving the precision of a typed number: 63 -> 63%."""
    if isinstance(term, Number):
        return rounding.convert_to_percent(term)
    return terms.Div(term, terms.to_expr(100))


def _is_schema(chain: Chain) -> bool:
    """Return whether `chain` describes a pattern, as in "each step gives f[k] = ..."."""
    index = "[a-z]" if chain.label else "k"
    return bool(re.match(rf"[a-oq-z](?:\[|_\{{){index}", chain.sides[0].text))


def _is_about_events(sides: list[ParsedSide | tuple[Side, Error]]) -> bool:
    if any(isinstance(side, ParsedSide) and is_symbolic(side.term) for side in sides):
        return False
    if isinstance(first := sides[0], ParsedSide):
        if isinstance(first.term, NamedQuantity):
            return False
        has_events = any(isinstance(part, Event) for part in terms.iter_subterms(first.term))
        return has_events or bool(terms.get_free_variables(first.term))
    return not MATH_PATTERN.search(first[0].text)
