"""Conversion of events to boxes, in the notation that a `Style` selects."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from symprob.core import terms
from symprob.core.notation import boxes, names
from symprob.core.notation.boxes import COMMA, Box, LayoutBox, TextBox
from symprob.core.notation.style import Style

OR_OPERATORS = {
    "cup": boxes.create_operator("∪"),
    "vee": boxes.create_operator("∨"),
    "word": boxes.create_keyword("or"),
}
AND_OPERATORS = {
    "cap": boxes.create_operator("∩"),
    "wedge": boxes.create_operator("∧"),
    "word": boxes.create_keyword("and"),
}
CONJUNCTION_BY_DISJUNCTION = {"cup": "cap", "vee": "wedge", "word": "word"}


@dataclass(frozen=True)
class EventComposer(ABC):
    style: Style
    indices: dict[terms.Variable, str] = field(default_factory=dict)  # of the enclosing Σs

    @abstractmethod
    def compose_relation(self, term: terms.Relation) -> Box: ...

    @abstractmethod
    def compose_standalone(self, term: terms.Expr) -> Box: ...

    @abstractmethod
    def compose_variable_name(self, variable: terms.Variable) -> Box: ...

    def compose_variable(self, variable: terms.Variable) -> Box:
        index = self.indices.get(variable)
        return names.compose_name(index) if index else self.compose_variable_name(variable)

    def compose_conditional(self, event: Box, given: terms.Event) -> Box:
        if given == terms.CERTAIN_EVENT:
            return event
        return boxes.join_boxes(boxes.create_operator("|"), (event, self.compose_event_list(given)))

    def compose_event_list(self, event: terms.Event) -> Box:
        """Return `event` as one side of `P( | )`, the only context where "," means "and"."""
        operands = terms.get_conjuncts(event)
        if len(operands) < 2 or self._can_juxtapose(operands):
            return self.compose_event(event)
        are_simple_events = not any(
            self._is_comparison(operand)
            or isinstance(operand, terms.Do | terms.VariableRef | terms.Members)
            for operand in operands
        )
        conjunction = self.style.conventions.conjunction
        if are_simple_events and conjunction in AND_OPERATORS:
            return self.compose_event(event)
        if are_simple_events and conjunction == "juxtaposed" and _has_compound_event(operands):
            return self.compose_event(event)
        return boxes.join_boxes(COMMA, map(self.compose_event, operands))

    def compose_event(self, event: terms.Event) -> Box:
        match event:
            case terms.Is(variable, state) if variable.is_event and variable not in self.indices:
                if self._is_comparison(event):
                    digit = TextBox("digits", str(int(state == terms.TRUE)))
                    return self._compose_comparison(variable, " = ", digit)
                if state == terms.TRUE:
                    return names.compose_name(variable.name)
                return self._compose_negated_variable(variable)
            case terms.Is(variable, state):
                state_box = names.compose_state(state, self.style)
                return self._compose_comparison(variable, " = ", state_box)
            case terms.VariableRef(variable):
                return self.compose_variable(variable)
            case terms.IsIn(variable, states):
                state_boxes = (names.compose_state(state, self.style) for state in states)
                state_set = boxes.add_brackets(boxes.join_boxes(COMMA, state_boxes), "{}")
                return self._compose_comparison(variable, " ∈ ", state_set)
            case terms.Not(terms.Is(variable, state)) if not variable.is_event:
                state_box = names.compose_state(state, self.style)
                return self._compose_comparison(variable, " ≠ ", state_box)
            case terms.Not(terms.Relation(sides, ("=",))):
                return self.compose_relation(terms.Relation(sides, ("≠",)))
            case terms.Not(inner):
                inner_box = self.compose_event(inner)
                is_name = isinstance(inner, terms.Member)
                return self._compose_negation(
                    inner_box, inner_box if is_name else boxes.add_brackets(inner_box)
                )
            case terms.And():
                return self._compose_intersection(terms.get_conjuncts(event))
            case terms.Or():
                union = OR_OPERATORS[self.style.conventions.disjunction]
                operands = map(self.compose_event_operand, terms.get_disjuncts(event))
                return boxes.join_boxes(union, operands) or boxes.create_sign("∅")
            case terms.Difference(left, right):
                operands = map(self.compose_event_operand, (left, right))
                return boxes.join_boxes(boxes.create_operator("−"), operands)
            case terms.Member() | terms.Members() | terms.Parents():
                return self._compose_family_event(event)
            case terms.Do(inner):
                return (TextBox("function", "do"), boxes.add_brackets(self.compose_event(inner)))
        assert isinstance(event, terms.Relation), f"cannot compose event {event!r}"
        return self.compose_relation(event)

    def compose_event_operand(self, event: terms.Event) -> Box:
        """Return `event` as an operand of ∩, ∪ or the like, bracketed if it is compound."""
        uses_keywords = self.style.conventions.disjunction == "word"
        conjuncts = terms.get_conjuncts(event)
        needs_brackets = _has_compound_event((event,)) and not self._can_juxtapose(conjuncts)
        if needs_brackets and all(isinstance(operand, terms.VariableRef) for operand in conjuncts):
            variable_list = boxes.join_boxes(COMMA, map(self.compose_event, conjuncts))
            return boxes.add_brackets(variable_list, "{}")
        if needs_brackets or (self._is_comparison(event) and not uses_keywords):
            return boxes.add_brackets(self.compose_event(event))
        return self.compose_event(event)

    def compose_subset_operand(self, event: terms.Event) -> Box:
        """Return `event` as an operand of ⊂, bracketed if it is a comparison or has keywords."""
        uses_keywords = (
            _has_compound_event((event,)) and self.style.conventions.disjunction == "word"
        )
        box = self.compose_event(event)
        return boxes.add_brackets(box) if uses_keywords or self._is_comparison(event) else box

    def _compose_family_event(self, event: terms.Member | terms.Members | terms.Parents) -> Box:
        if isinstance(event, terms.Parents):
            return (TextBox("name", "π"), boxes.add_brackets(self.compose_event(event.member)))
        if isinstance(event, terms.Member):
            return self._compose_member(event.prototype, event.index)
        first, last = (self._compose_member(event.prototype, i) for i in (event.low, event.high))
        separator = OR_OPERATORS[self.style.conventions.disjunction] if event.is_union else COMMA
        return boxes.join_boxes(separator, (first, boxes.create_sign("…"), last))

    def _compose_member(self, prototype: terms.Variable, index: terms.Expr) -> Box:
        stem, index_box = names.compose_name(prototype.name), self.compose_standalone(index)
        is_single = isinstance(index, terms.Number | terms.Parameter)
        linear_index = index_box if is_single else boxes.add_brackets(index_box, "{}")
        return LayoutBox(
            "subscript", (stem, index_box), (stem, boxes.create_sign("_"), linear_index)
        )

    def _is_comparison(self, event: terms.Event) -> bool:
        match event:
            case terms.Not(terms.Is() | terms.Relation(_, ("=",)) as inner):
                return self._is_comparison(inner)
            case terms.Is(variable):
                return not variable.is_event or self.style.conventions.negation == "zero"
        return isinstance(event, terms.IsIn | terms.Relation)

    def _compose_comparison(
        self, variable: terms.Variable, operator_text: str, right_operand: Box
    ) -> Box:
        name_box = self.compose_variable_name(variable)
        return (name_box, boxes.create_sign(operator_text), right_operand)

    def _compose_intersection(self, operands: tuple[terms.Event, ...]) -> Box:
        if self._can_juxtapose(operands):
            has_numbered_name = any(
                variable.name[1:] for variable in terms.get_variables(terms.And(operands))
            )
            space = boxes.create_alternative((), boxes.create_sign(" " * has_numbered_name))
            return boxes.join_boxes(space, map(self.compose_event, operands))
        conventions = self.style.conventions
        separator = (
            AND_OPERATORS.get(conventions.conjunction)
            or AND_OPERATORS[CONJUNCTION_BY_DISJUNCTION[conventions.disjunction]]
        )
        operand_boxes = map(self.compose_event_operand, operands)
        return boxes.join_boxes(separator, operand_boxes) or boxes.create_sign("Ω")

    def _can_juxtapose(self, operands: tuple[terms.Event, ...]) -> bool:
        """Return whether the style writes `operands` as `AB`, and that is unambiguous."""
        conventions = self.style.conventions
        if conventions.conjunction != "juxtaposed" or not 2 <= len(operands) <= 8:
            return False
        if any(map(self._is_comparison, operands)):
            return False
        events = [
            operand
            for operand in operands
            if isinstance(operand, terms.Is) and operand.variable.is_event
        ]
        event_names = [event.variable.name for event in events]
        concatenations = {
            "".join(event_names[i:j]) for j in range(len(event_names) + 1) for i in range(j - 1)
        }
        return (
            len(set(event_names)) == len(operands)
            and all(names.is_single_letter(name) and name[0].isupper() for name in event_names)
            and (
                conventions.negation not in ("neg", "word")
                or all(event.state == terms.TRUE for event in events)
            )
            and not any(event.variable in self.indices for event in events)
            and not any(
                concatenation in self.style.names
                or concatenation in self.style.states
                or concatenation.lower() in names.KEYWORDS
                for concatenation in concatenations
            )
        )

    def _compose_negated_variable(self, variable: terms.Variable) -> Box:
        name_box, text = names.compose_name(variable.name), variable.name
        if self.style.conventions.negation != "bar" or not names.is_single_letter(text):
            return self._compose_negation(name_box, name_box)
        linear = TextBox("name", f"{text[0]}\u0304{text[1:]}")
        bar_box = LayoutBox("bar", (TextBox("name", text[0]),), linear)
        if not text[1:]:
            return bar_box
        return LayoutBox("subscript", (bar_box, TextBox("digits", text[1:])), linear)

    def _compose_negation(self, operand: Box, bracketed_operand: Box) -> Box:
        match self.style.conventions.negation:
            case "bar":
                linear: Box = (boxes.create_sign("¬"), bracketed_operand)
                return LayoutBox("overline", (operand,), linear)
            case "complement":
                linear = (bracketed_operand, boxes.create_sign("ᶜ"))
                return LayoutBox("power", (bracketed_operand, TextBox("name", "c")), linear)
            case "prime":
                linear = (bracketed_operand, boxes.create_sign("'"))
                return LayoutBox("power", (bracketed_operand, boxes.create_sign("′")), linear)
            case "word":
                return (TextBox("words", "not "), bracketed_operand)
        return (boxes.create_sign("¬"), bracketed_operand)


def _has_compound_event(events: tuple[terms.Event, ...]) -> bool:
    return any(
        isinstance(event, terms.And | terms.Or | terms.Difference)
        and event not in (terms.CERTAIN_EVENT, terms.IMPOSSIBLE_EVENT)
        for event in events
    )
