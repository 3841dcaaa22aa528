"""Errors about a graph: a trail with the wrong status, and the mistakes behind a wrong answer."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from symprob.backends import structure
from symprob.backends.answer_types import VariableSet
from symprob.backends.structure import Junction
from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.reading.lexicon import Grammar, has_tag
from symprob.checking.reading.statements import Sentence
from symprob.core.problems import DSeparation, Graph, GraphQuery
from symprob.core.terms import Variable

TRAIL = re.compile(r"(?<!\w)\w+(?:\s*[-→←]\s*\w+){2,}")
# Only an unqualified status is a claim: not "is blocked unless D is observed".
STATUS = Grammar(
    """(?P<verb> [COPULA COLON NOT FILLER WORD]{1,3}) (?P<status> [OPEN BLOCKED])
    ([COMMA OF]? [CAUSE COLON ASIDE] .* | OF DET? NAME)? STOP?"""
)


class StatedTrail(Struct, frozen=True):
    span: tuple[int, int]  # in the source of the working
    is_open: bool  # the true status
    is_correct: bool
    mistakes: tuple[str, ...]


def check_trails(
    sentences: Sequence[Sentence], query: DSeparation, graph: Graph
) -> Iterator[StatedTrail]:
    """Yield each trail between the sets of `query` that `sentences` call open or blocked."""
    nodes_by_name = {node.name: node for node in graph.parents}
    for sentence in (sentence for sentence in sentences if not sentence.is_question):
        if has_tag(sentence.words, "IF", "WHEN", "GIVEN", "CONTRAST"):
            continue
        for match in TRAIL.finditer(sentence.content.text):
            source = sentence.content[match.start() : match.end()]
            nodes = [nodes_by_name.get(name) for name in re.findall(r"\w+", match[0])]
            parts = STATUS.match_words([w for w in sentence.words if w.start >= source.end])
            endpoints = {nodes[0], nodes[-1]}
            is_queried = not any(map(endpoints.isdisjoint, (query.first, query.second)))
            if parts is None or not is_queried or not _is_path(graph, nodes):
                continue
            if any(word.tag == "WORD" and word.text != "被" for word in parts["verb"]):
                continue
            trail = structure.build_trail(graph, [node for node in nodes if node], query.given)
            is_claimed_open = (parts["status"][0].tag == "OPEN") != has_tag(parts["verb"], "NOT")
            is_correct = is_claimed_open == trail.is_open
            mistakes = () if is_correct else _explain_trail(trail.junctions, trail.is_open)
            yield StatedTrail((source.start, source.end), trail.is_open, is_correct, mistakes)


def find_graph_mistakes(expected: ExpectedAnswer, answer: object, graph: Graph) -> tuple[str, ...]:
    """Return the mistakes that lead to the wrong `answer`."""
    query = expected.question.query
    if isinstance(query, DSeparation):
        trails = structure.list_trails(graph, query) or []
        explanations = [
            _explain_trail(trail.junctions, trail.is_open)
            for trail in trails
            if trail.is_open or answer is False
        ]
        # "Separated" requires a mistake on every open trail; "connected" requires only one.
        is_explained = all(explanations) or answer is False
        return tuple(dict.fromkeys(m for names in explanations for m in names)) * is_explained
    if isinstance(query, GraphQuery) and query.kind == "blanket":
        assert isinstance(expected.answer, VariableSet)
        neighbours = structure.find_related_nodes(graph, GraphQuery("neighbours", query.variables))
        if isinstance(answer, frozenset) and {*neighbours} <= answer < {*expected.answer.variables}:
            return ("missed_coparent",)
    return ()


def _is_path(graph: Graph, nodes: Sequence[Variable | None]) -> bool:
    return all(
        a is not None and b is not None and (a in graph.parents[b] or b in graph.parents[a])
        for a, b in pairwise(nodes)
    )


def _explain_trail(junctions: Sequence[Junction], is_open: bool) -> tuple[str, ...]:
    """Return the collider mistakes that would reverse the status `is_open` of a trail."""
    colliders = [junction for junction in junctions if junction.kind == "collider"]
    if is_open:
        names = (
            "observed_collider" if collider.observed == collider.node else "collider_descendant"
            for collider in colliders
        )
        return tuple(dict.fromkeys(names))
    is_only_at_colliders = all(j.is_open or j.kind == "collider" for j in junctions)
    return ("unobserved_collider",) * is_only_at_colliders
