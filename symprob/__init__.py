"""Worked, machine-checked and exact solutions to probability problems.

A test with sensitivity 0.9 and false positive rate 0.05, for a disease with prevalence 0.005.
By Bayes' theorem, the posterior is 0.0045 / (0.0045 + 0.04975) = 18/217:

>>> import symprob
>>> model = symprob.parse("P(D) = 0.005; P(T | D) = 0.9; P(T | ~D) = 0.05")
>>> model.value("P(D | T)")
18/217
>>> model.derive("P(D | T) by bayes").steps[0].rule
'bayes'
>>> model.check("P(D | T)", "0.9").verdict
'wrong'
"""

# Lazy, so that `symprob --help` loads none of the mathematics.
lazy from symprob.api import Derivation, Feedback, Model, load, parse
lazy from symprob.backends.answer_types import Undetermined
lazy from symprob.core.diagnostics import Contradiction, Error, InputError, LimitError, Undefined
lazy from symprob.notebook import load_ipython_extension

__all__ = [
    "Contradiction",
    "Derivation",
    "Error",
    "Feedback",
    "InputError",
    "LimitError",
    "Model",
    "Undefined",
    "Undetermined",
    "load",
    "load_ipython_extension",
    "parse",
]
