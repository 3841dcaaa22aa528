from lark import Lark

from symprob.syntax import parse_readings, read_problem
from symprob.syntax.grammar import PassThroughLexer, read_grammar
from tests.surveys.fuzz_problems import CONTEXT_PROBLEM, PROBLEMS, WORKING_LINES, iter_fuzz_results


def test_read_grammar_returns_grammar_without_lalr_conflicts():
    parser = Lark(read_grammar(), parser="lalr", lexer=PassThroughLexer, strict=True)
    assert {"facts", "find", "table"} <= {rule.origin.name for rule in parser.rules}


def test_read_problem_and_parse_readings_accept_fuzzer_seed_inputs():
    assert all(read_problem(text).questions for text in PROBLEMS)
    assert all(parse_readings(line, read_problem(CONTEXT_PROBLEM)) for line in WORKING_LINES[:-1])


def test_read_problem_and_parse_readings_accept_or_reject_fuzzed_input():
    results = list(iter_fuzz_results(800, seed=1))
    assert [
        (text, outcome) for text, outcome in results if outcome not in ("read", "refused", "slow")
    ] == []
    assert {outcome for _, outcome in results} >= {"read", "refused"}
