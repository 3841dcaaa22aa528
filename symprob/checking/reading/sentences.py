"""Lines split into sentences, and the chains of mathematics within them."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from symprob.checking.reading.lexicon import TAG_BY_WORD, Word, has_tag, tag_word
from symprob.checking.reading.roles import ARITHMETIC_SUFFIX, classify_role, is_quoted
from symprob.checking.reading.statements import Chain, Role, Sentence, Side
from symprob.checking.reading.token_context import is_copula, resolve_context
from symprob.checking.reading.tokens import MATH_KINDS, RELATION_BY_LEXEME, Token, tokenize_line
from symprob.formats.workings.mapped_text import MappedText
from symprob.syntax.names import normalize_name

SENTENCE_ENDS = frozenset(".。?!")
CLAUSE_TAGS = ("CAUSE", "CONTRAST", "RESULT")  # of words that start a clause
STOP_TAGS = {":": "COLON", ",": "COMMA", "、": "COMMA", "∵": "CAUSE"}
STOP_TAGS |= dict.fromkeys(("⇒", "⟹", "=>", "∴"), "RESULT")
UNFINISHED_TAGS = ("COLON", "COMMA", "IF", "WHEN", "FILLER", "PRONOUN", "GET", "COPULA")
QUANTITY = re.compile(r"[^\W\d][^⊥]*[)\]\d]")  # such as P(A) or x1
BRACED_INDEX = re.compile(r"_\{(\w+)\}")
ALTERNATIVE = re.compile(r"\(\s*(?:or|或者?)\b")
MAX_OPERAND_WORDS = 4  # between two relations; more words are a sentence, not a sum in words
MAX_LABEL_LENGTH = 60  # words in a clause that is an answer; the limit avoids quadratic time

type Tokens = Sequence[Token]


class SentenceSplitter:
    """Reads lines in order, since a line that starts with a relation continues an earlier chain."""

    def __init__(self, number_names: Collection[str], variable_names: Collection[str]) -> None:
        self.number_names, self.variable_names = number_names, variable_names
        self.sentences: list[Sentence] = []
        self.chains: list[Chain] = []
        self.line = MappedText()
        self.open_chain: Chain | None = None
        self.pending_relation: str | None = None  # that ended the previous line
        self.pending_subject: Side | None = None  # the quantity that ended the previous line
        self.is_open_hypothesis = False  # the previous line ended within "if ...:"

    def close_chain(self) -> None:
        self.open_chain = self.pending_relation = self.pending_subject = None
        self.is_open_hypothesis = False

    def read_comment(self, line: MappedText) -> None:
        """Read `line`, the column beside a step, without changing the chain continuation state."""
        continuation = self.open_chain, self.pending_relation, self.pending_subject
        is_open_hypothesis = self.is_open_hypothesis
        self.close_chain()
        self.read_line(line)
        self.open_chain, self.pending_relation, self.pending_subject = continuation
        self.is_open_hypothesis = is_open_hypothesis

    def read_line(self, line: MappedText, is_output: bool = False) -> None:
        self.line = line
        tokens = resolve_context(tokenize_line(line.text, self.number_names))
        if not tokens:
            return
        if self._is_unbracketed_vector(tokens):
            items = self.line[tokens[1].start :]
            self.read_line(self.line[: tokens[1].start] + ("⟨" + items + "⟩"), is_output)
            return
        starts_new_chain = tokens[0].kind != "number" and any(t.kind == "relation" for t in tokens)
        if self.pending_relation and not starts_new_chain and tokens[0].kind in MATH_KINDS:
            tokens.insert(
                0, Token("relation", self.pending_relation, tokens[0].start, tokens[0].start)
            )
        elif tokens[0].kind == "relation" and self.pending_subject:
            self.open_chain = Chain([self.pending_subject])
            self.chains.append(self.open_chain)
        start, first_chain, chain_count = 0, self.open_chain, len(self.chains)
        for index, token in enumerate(tokens, 1):
            if index == len(tokens) or (token.kind == "stop" and token.text in SENTENCE_ENDS):
                self._read_sentence(tokens[start:index], is_output)
                start = index
        chains = [first_chain] * (tokens[0].kind == "relation") + self.chains[chain_count:]
        if len(chains) == 2 and _is_definition_for(*chains):
            self.open_chain = chains[0]
        self.pending_relation = tokens[-1].text if tokens[-1].kind == "relation" else None
        self.pending_subject = self._find_subject(tokens)

    def _is_unbracketed_vector(self, tokens: Tokens) -> bool:
        """Return whether `tokens`, such as `= 0.1/0.4, 0.3/0.4`, continue a chain of vectors."""
        sides = self.open_chain.sides if self.open_chain else []
        if tokens[0].kind != "relation" or not sides or sides[-1].text[-1] not in ">⟩":
            return False
        return {token.text for token in tokens[1:] if token.kind not in MATH_KINDS} == {","}

    def _read_sentence(self, tokens: Tokens, is_output: bool) -> None:
        words = self._tag_tokens(tokens)
        content = self.line[tokens[0].start : tokens[-1].end]
        is_task = has_tag([word for word in words if word.tag != "FILLER"][:1], "TASK")
        is_question = is_task or (tokens[-1].text == "?" and not has_tag(words[-2:], "RELATION"))
        self.sentences.append(Sentence(content, words, is_question, is_output))
        is_hypothetical, self.is_open_hypothesis = self.is_open_hypothesis, False
        label: list[Word] = []
        is_quoting = False  # true from a quoted equation to the end of the sentence
        for clause in _split_clauses(tokens):
            clause_words = self._tag_tokens(clause)
            if has_tag(clause_words[:1], "CONTRAST", "RESULT") and not is_quoting:
                is_hypothetical = False
            is_hypothetical |= has_tag(clause_words, "IF", "WHEN", "TASK")
            body = [token for token in clause if token.kind != "stop"]
            first_index = len(self.chains)
            # In "outside this range, f(x) is 0" the first clause restricts the verbal equation.
            is_verbal = any(
                t.kind == "relation" and is_copula(self._restore_source_text(t)) for t in body
            )
            is_restricted = is_verbal and clause[0] is not tokens[0]
            if any(token.kind == "relation" for token in body):
                self._read_equations(body, label)
            else:
                self._read_values(body, label, is_label=clause[-1].text == ":")
            for chain in self.chains[first_index:]:
                is_quoting |= chain.is_hypothetical
                is_hypothetical |= is_quoting
                chain.is_hypothetical = is_hypothetical or is_question or is_restricted
                if is_question and len(chain.sides) == 1:
                    chain.role = "mention"
            self._read_parentheticals(body)
            is_label = clause[-1].text in (":", "—") or clause[-1].text.isspace()
            is_label = is_label and len(self.chains) == first_index
            label = [*clause_words[:-1], Word("COLON", ":", 0)] if is_label else []
        is_unfinished = tokens[-1].text == ";" or has_tag(words[-1:], *UNFINISHED_TAGS)
        self.is_open_hypothesis = is_hypothetical and is_unfinished

    def _read_equations(self, clause: Tokens, label: Sequence[Word]) -> None:
        is_continued = clause[0].kind == "relation" and self.open_chain is not None
        chain = self.open_chain if is_continued and self.open_chain else self._start_chain()
        spans: dict[Chain, tuple[int, int]] = {}  # of the tokens from its first side to its last
        relation, token_index = "=", 0

        def add_side(math_tokens: Tokens, start_index: int) -> None:
            chain.sides.append(self._create_side(relation, math_tokens))
            spans[chain] = spans.get(chain, (start_index, 0))[0], start_index + len(math_tokens)

        segments = _split_at_relations(_remove_annotated_root(clause))
        for index, (segment, next_relation) in enumerate(segments):
            is_last = next_relation is None
            prefix, suffix = _find_edge_spans(segment, next_relation)
            if prefix and (prefix is suffix or index):
                add_side(prefix, token_index)
            if prefix is not suffix and not is_last and (prefix or suffix):
                chain, relation = self._start_chain(), "="
                if suffix:
                    add_side(suffix, token_index + len(segment) - len(suffix))
            elif is_last and not prefix and any(token.kind == "number" for token in segment):
                chain.verbal_side = self._create_side(relation, segment)
            token_index += len(segment) + 1
            relation = RELATION_BY_LEXEME[next_relation.text] if next_relation else relation
        previous_end = 0
        for chain, (start, end) in spans.items():
            if not (is_continued and start == 1):
                self._classify_chain(chain, label, clause[previous_end:start], clause[end:])
            previous_end, label = end, ()

    def _read_values(self, clause: Tokens, label: Sequence[Word], is_label: bool) -> None:
        """Read a `clause` without a relation: a single expression, or prose with values."""
        end = 0
        for is_math, group in groupby(clause, lambda token: token.kind in MATH_KINDS):
            tokens = list(group)
            start, end = end, end + len(tokens)
            if not is_math or (is_label and len(tokens) == 1 and tokens[0].text.isalnum()):
                continue  # as in `Answer b:` and `box 1:`
            side = self._create_side("=", tokens)
            chain = Chain([side])
            prefix = clause[max(0, start - MAX_LABEL_LENGTH) : start]
            suffix = clause[end : end + MAX_LABEL_LENGTH]
            self._classify_chain(chain, label, prefix, suffix)
            is_truncated = tokens[-1].kind == "operator" or re.match(r"[+*/×·÷^]|- ", side.text)
            if is_truncated and len(tokens) < len(clause):
                chain.role = "mention"
            if chain.role in ("bare", "declared") or re.search(r"\d|[(/]", side.text):
                self.chains.append(chain)
                is_entire_line = side.text == self.line.text.strip(" .")
                self.open_chain = chain if is_entire_line else self.open_chain

    def _read_parentheticals(self, clause: Tokens) -> None:
        """Record the numbers in parentheticals of `clause`. One after "or" is a second answer."""
        for token in (token for token in clause if token.kind == "aside"):
            content = self.line[token.start + 1 : token.end]
            for number in re.finditer(r"(?<![\w.])\d*\.?\d+(?:%|/\d+)?", content.text):
                side = Side("=", content[number.start() : number.end()])
                role: Role = "bare" if ALTERNATIVE.match(token.text) else "mention"
                self.chains.append(Chain([side], role))

    def _classify_chain(
        self, chain: Chain, label: Sequence[Word], prefix: Tokens, suffix: Tokens
    ) -> None:
        prefix_words = [w for w in (*label, *self._tag_tokens(prefix)) if w.tag != "FILLER"]
        suffix_words = [w for w in self._tag_tokens(suffix) if w.tag not in ("FILLER", "RELATION")]
        chain.role = classify_role(prefix_words, suffix_words, len(chain.sides) > 1)
        chain.is_hypothetical = len(chain.sides) > 1 and is_quoted(prefix_words, suffix_words)
        chain.label = [*prefix_words, *suffix_words]
        if ARITHMETIC_SUFFIX.accepts_words(suffix_words):
            chain.verbal_side = self._create_side("=", suffix)

    def _start_chain(self) -> Chain:
        self.open_chain = Chain()
        self.chains.append(self.open_chain)
        return self.open_chain

    def _find_subject(self, tokens: Tokens) -> Side | None:
        """Return the quantity that ends the prose `tokens`, for the next line to continue."""
        math_tokens = _find_math_spans(tokens)[-1] if tokens[-1].kind == "symbol" else tokens
        if len(math_tokens) == len(tokens):
            return None
        side, previous = self._create_side("=", math_tokens), tokens[-len(math_tokens) - 1]
        if not QUANTITY.fullmatch(side.text) or previous.kind not in ("stop", "word"):
            return None
        # "Now expand P(B)" only interrupts a chain that is still in symbols.
        chain = self.open_chain
        is_symbolic = chain is not None and chain.sides and "P" in chain.sides[-1].text
        has_relation = any(token.kind == "relation" for token in tokens)
        return None if is_symbolic and previous.kind == "word" and not has_relation else side

    def _restore_source_text(self, token: Token) -> Token:
        return token._replace(text=self.line.text[token.start : token.end])

    def _create_side(self, relation: str, math_tokens: Tokens) -> Side:
        return Side(relation, self.line[math_tokens[0].start : math_tokens[-1].end])

    def _tag_tokens(self, tokens: Tokens) -> list[Word]:
        words: list[Word] = []
        for is_math, group in groupby(tokens, lambda token: token.kind in MATH_KINDS):
            span = list(group)
            # Consecutive math tokens form one word.
            for first, last in [(span[0], span[-1])] if is_math else zip(span, span, strict=True):
                text = self.line.text[first.start : last.end] or first.text
                start = self.line.offsets[first.start]
                if (name := normalize_name(BRACED_INDEX.sub(r"_\1", text))) in self.variable_names:
                    words.append(Word("NAME", name, start))
                elif first.kind == "word" and text.startswith("\\"):
                    words.append(Word("FILLER", text, start))  # an unknown LaTeX command
                elif first.kind == "word" or text in ("∅", "√"):
                    words += tag_word(text, start)
                elif first.kind == "stop":
                    words.append(Word(STOP_TAGS.get(text, "STOP"), text, start))
                else:
                    words.append(Word("MATH" if is_math else first.kind.upper(), text, start))
        return words


def _is_definition_for(chain: Chain | None, last: Chain | None) -> bool:
    """Return whether `last` only defines a symbol that `chain` ends with: `… = αx, α = 2`."""
    if not (chain and chain.sides and last and len(last.sides) > 1):
        return False
    name = last.sides[0].text
    return name.isalpha() and len(chain.sides) > 1 and name in chain.sides[-1].text


def _split_clauses(tokens: Tokens) -> Iterator[list[Token]]:
    """Yield each clause of `tokens`, including its terminating stop token."""
    clause: list[Token] = []
    for token in tokens:
        if clause and TAG_BY_WORD.get(token.text.lower()) in CLAUSE_TAGS and token.text != "as":
            yield clause
            clause = []
        clause.append(token)
        if token.kind == "stop":
            yield clause
            clause = []
    yield from filter(None, [clause])


def _remove_annotated_root(clause: Tokens) -> Tokens:
    """Return `clause` without an annotated last root: `x = 1/4 or 3/4 (rejected)` -> `x = 1/4`."""
    relation_indices = [index for index, token in enumerate(clause) if token.kind == "relation"]
    or_indices = [i for i in relation_indices if RELATION_BY_LEXEME[clause[i].text] == "or"]
    is_annotated = clause[-1].kind == "aside" and not re.search(r"\d", clause[-1].text)
    is_unknown = relation_indices[0] > 0 and clause[relation_indices[0] - 1].text.isalpha()
    return clause[: or_indices[-1]] if or_indices and is_unknown and is_annotated else clause


def _find_math_spans(tokens: Tokens) -> list[list[Token]]:
    groups = groupby(tokens, lambda token: token.kind in MATH_KINDS)
    return [list(math_tokens) for is_math, math_tokens in groups if is_math]


def _split_at_relations(clause: Tokens) -> list[tuple[list[Token], Token | None]]:
    segments: list[tuple[list[Token], Token | None]] = []
    segment: list[Token] = []
    for token in clause:
        if token.kind == "relation":
            segments.append((segment, token))
            segment = []
        else:
            segment.append(token)
    return [*segments, (segment, None)]


def _find_edge_spans(
    segment: Tokens, next_relation: Token | None
) -> tuple[list[Token], list[Token]]:
    """Return the leading and the trailing math tokens of `segment`.

    Both are the same list if `segment` has only math tokens. Both are empty if words are
    operands, as in `3 red / 10 balls`.
    """
    math_spans, is_last = _find_math_spans(segment), next_relation is None
    if not math_spans or len(math_spans[0]) == len(segment):
        return (math_spans[0], math_spans[0]) if math_spans else ([], [])
    prefix = math_spans[0] if math_spans[0][0] is segment[0] else []
    suffix = math_spans[-1] if math_spans[-1][-1] is segment[-1] else []
    if prefix and segment[len(prefix)].text[0] == "{":  # \frac{favourable}{all}
        return [], []
    is_prose = len(segment) - sum(map(len, math_spans)) > MAX_OPERAND_WORDS
    if is_last and prefix:
        edges = math_spans[:1]
    elif is_prose:
        edges = [*filter(None, (prefix, suffix))]
    else:
        edges = math_spans
    if any("operator" in (span[-1].kind, span is not prefix and span[0].kind) for span in edges):
        return [], []
    if is_last and prefix and any(span[0].text in "/*×·+" for span in math_spans[1:2]):
        return [], []
    # In `test 2 = ...` and `D given T = ...`, the last of the words is not a side.
    is_label = len(suffix) == 1 and re.fullmatch(r"[\d.,]+|[A-OQ-Z]\w*", suffix[0].text)
    is_alternative = next_relation is not None and RELATION_BY_LEXEME[next_relation.text] == "or"
    return prefix, [] if is_label and not is_alternative else suffix
