"""The identity of a set of distributions."""

from msgspec import Struct

from symprob.core.problems import Problem


class Context(Struct, frozen=True, eq=False):
    """The distributions that fit `problem`. Theorems combine only within one context.

    Backends that answer for the same distributions share the instance. One for other
    distributions, such as those with the random parameters fixed, has its own.
    """

    problem: Problem
