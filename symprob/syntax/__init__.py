"""Parser from text to terms and problems. The grammar is grammar/prob.lark.

The pipeline source → scanner → layout → parser produces one tree per statement. `reader` then
processes the statements by type, and `events` and `expressions` convert formulas to terms.
"""

from symprob.syntax.reader import load_problem, read_choices, read_problem, read_questions
from symprob.syntax.working import Reading, parse_let, parse_readings

__all__ = [
    "Reading",
    "load_problem",
    "parse_let",
    "parse_readings",
    "read_choices",
    "read_problem",
    "read_questions",
]
