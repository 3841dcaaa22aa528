"""Reader for the UAI competition format. It has no names, so variables are named X0, X1, ..."""

import re

from symprob.core import limits
from symprob.core.diagnostics import InputError
from symprob.core.problems import Problem
from symprob.formats.networks.builder import NetworkBuilder, create_unsupported_error
from symprob.formats.networks.scanner import Scanner

COUNT = re.compile(r"\d{1,9}(?!\S)", re.ASCII)
COMMENT = r"(?:#|(?<!\S)c(?!\S))[^\n]*+"
NAMED_SCOPE = re.compile(r"\d+[ \t]+#")  # aGrUM writes `# name` after each scope


def read_uai(text: str, file_name: str) -> Problem:
    scanner, builder = Scanner(text, file_name, COMMENT), NetworkBuilder(file_name)

    def read_count(description: str) -> int:
        return int(scanner.read_match(COUNT, description))

    start_location = scanner.get_location()
    if scanner.read_keyword("bayes", "markov") == "markov":
        raise create_unsupported_error("this is a Markov network", start_location)
    remaining_length = len(text)
    for index in range(read_count("the number of variables")):
        location, state_count = scanner.get_location(), read_count("a number of states")
        remaining_length -= state_count  # each state needs a table entry later in `text`
        if remaining_length < 0:
            raise InputError(
                "the file is too short for so many states", "Check this line.", location
            )
        states = [str(state) for state in range(min(state_count, limits.STATES + 1))]
        builder.declare_variable(f"X{index}", states, location)
    scopes, is_from_agrum = [], True
    for _ in range(read_count("the number of tables")):
        scope, last_position = [], scanner.position
        for _ in range(read_count("the size of a scope")):
            last_position = scanner.position
            scope.append(f"X{read_count('the index of a variable')}")
        scopes.append(scope)
        is_from_agrum &= NAMED_SCOPE.match(text, last_position) is not None
    for scope in scopes:
        location = scanner.get_location()
        number_count = read_count("the size of a table")
        numbers = [scanner.read_word("a probability") for _ in range(number_count)]
        builder.add_table(scope[-1:] + scope[:-1], numbers, location)
    if not scanner.is_at_end:
        raise scanner.create_syntax_error("the end of the file")
    if is_from_agrum:
        builder.require_symmetric_tables(
            "If the last parent does vary fastest, delete the # comments after the scopes."
        )
    return builder.build_problem()
