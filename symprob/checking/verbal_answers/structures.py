"""Answers about a graph: a set of its nodes, or the parents of every node."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from symprob.checking.reading.lexicon import Grammar, has_tag
from symprob.checking.reading.roles import DECLARATION, OPENING
from symprob.checking.reading.statements import Sentence, Table
from symprob.checking.verbal_answers import clauses
from symprob.checking.verbal_answers.clauses import Clause, Rank, VerbalAnswer
from symprob.core.problems import GraphQuery
from symprob.core.terms import Variable
from symprob.syntax.names import normalize_name

type Variables = Mapping[str, Variable]

# The first match in a subject determines which set of nodes it denotes.
RELATION = re.compile(
    r"""(?ix) (?P<blanket>blanket|\bMB\b|毯)
    | (?P<coparents>co-?parents?|spouses?|other\ parents?|其他父[节结]点)
    | (?P<nondescendants>non[- ]*descendants?|非后代) | (?P<descendants>descendants?|后代)
    | (?P<ancestors>ancestors?|祖先) | (?P<parents>parents?|\bPa\b|父[节结]点)
    | (?P<children>child(?:ren)?|子[节结]点) | (?P<neighbours>neighbou?rs?|邻)"""
)
NEGATIVE_PREFIXES = ("non", "Non", "非")  # of "non-descendants"
COPULA_TAGS = ("COPULA", "COLON", "RELATION")
NEUTRAL_SUBJECT = Grammar(f"({DECLARATION} | {OPENING}) (PRONOUN COPULA)?")
EMPTY_SET = Grammar("NONE WORD? | DET NONE WORD")
HAS_NONE = Grammar(f"{OPENING} [NAME PRONOUN]? ([AUXILIARY COPULA] NO | NOT) [WORD NOT]+")
LIST_PUNCTUATION = re.compile(r"[\s,;、{}\[\]()]+|\b(?i:and|its|the)\b|[和与及]")
FACTOR = re.compile(r"[Pp]r?\(([^()|]*)(?:\|([^()]*))?\)")


def parse_members(text: str, variables: Variables) -> list[Variable] | None:
    """Return the variables that all of `text` lists, each perhaps with its relation."""
    if re.fullmatch(r"(?i)\s*(?:\{\s*\}|∅|none|无)\s*", text):
        return []
    text = re.sub(r"_\{(\w+)\}", r"_\1", text)
    names = [name for name in LIST_PUNCTUATION.split(RELATION.sub(" ", text)) if name]
    members = [variables.get(name) or variables.get(normalize_name(name)) for name in names]
    return [member for member in members if member] if members and all(members) else None


def read_members(
    sentences: Sequence[Sentence], query: GraphQuery, variables: Variables
) -> Iterator[VerbalAnswer]:
    """Yield each set of `variables` that `sentences` give as the answer to `query`."""
    for sentence in sentences:
        for clause in clauses.split_clauses(sentence, keep_asides=True):
            if clauses.is_hypothetical(clause):
                continue
            for subject, member_words in _split_at_copulas(clause):
                relation = RELATION.search(clauses.join_words(subject))
                names = {word.text for word in subject if word.tag == "NAME"}
                arguments = (word.text for word in subject if word.tag in ("ASIDE", "MATH"))
                names.update(n for a in arguments for n in re.findall(r"\w+", a) if n in variables)
                is_named = relation is not None and relation.lastgroup == query.kind
                is_named &= names <= {variable.name for variable in query.variables}
                is_negated = any(
                    w.tag == "NOT" and w.text not in NEGATIVE_PREFIXES for w in subject
                )
                if (is_named and not is_negated) or NEUTRAL_SUBJECT.accepts_words(subject):
                    is_empty = EMPTY_SET.accepts_words(member_words) or member_words is subject
                    member_text = clauses.join_words(member_words)
                    members = [] if is_empty else parse_members(member_text, variables)
                    if members is not None:
                        rank = clauses.rank_clause(clause, Rank(is_named))
                        yield VerbalAnswer(frozenset(members), clause[0].start, rank, is_named)
                        break


def _split_at_copulas(clause: Clause) -> Iterator[tuple[Clause, Clause]]:
    """Yield each way to read `clause` as a subject and a list."""
    if HAS_NONE.accepts_words(clause):
        yield clause, clause
    for index, word in enumerate(clause):
        if word.tag in COPULA_TAGS:
            yield clause[: index + 1], clause[index + 1 :]
            if word.tag == "COPULA" and index + 1 < len(clause):
                yield clause[index + 1 :], clause[:index]
    start = int(has_tag(clause[:1], "RESULT"))
    yield clause[:start], clause[start:]


def read_parents(
    sentences: Sequence[Sentence],
    tables: Sequence[Table],
    nodes: Collection[Variable],
    variables: Variables,
) -> Iterator[VerbalAnswer]:
    """Yield the parents of `nodes` as given by arrows, table rows or a product of probabilities."""
    groups = [[(row[0].text, row[-1].text, table.start) for row in table.rows] for table in tables]
    prose_entries = [
        (*pair, sentence.start)
        for sentence in sentences
        for pair in _iter_child_parent_pairs(sentence.content.text, len(nodes))
    ]
    for entries in (*groups, prose_entries):
        rank = Rank.INCIDENTAL if entries is prose_entries else Rank.STATED
        parents: dict[Variable, set[Variable]] = {node: set() for node in nodes}
        starts = []
        for child_text, parent_text, start in entries:
            children = parse_members(child_text, variables)
            members = parse_members(parent_text or "∅", variables)
            if children and members is not None:
                starts.append(start)
                for child in children:
                    parents.setdefault(child, set()).update(members)
        yield from (VerbalAnswer(parents, start, rank) for start in starts[-1:])


def _iter_child_parent_pairs(text: str, node_count: int) -> Iterator[tuple[str, str]]:
    """Yield the texts (children, parents) for each arrow, factor or `A: B, C` entry in `text`."""
    text = text.rstrip(".。")
    if factors := FACTOR.findall(text.rpartition("=")[2]):
        yield from factors * (len(factors) == node_count)
        return
    for clause in text.split(";"):
        if "→" not in clause:
            yield from [(clause.partition(":")[0], clause.partition(":")[2])] * (":" in clause)
            continue
        # `M → J, J → A` is two arrows, since every comma is followed by one.
        segments = clause.rpartition(":")[2].split(",")
        for path in segments if all("→" in piece for piece in segments) else [",".join(segments)]:
            yield from ((child, parent) for parent, child in pairwise(path.split("→")))
