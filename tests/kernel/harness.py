"""A test harness that submits claims, written as `left == right`, to a problem's kernel."""

import symprob
from symprob import syntax
from symprob.core.terms import Is
from symprob.kernel import Kernel


class KernelHarness:
    def __init__(self, problem_text):
        self.model = symprob.parse(problem_text)
        self.backend = self.model.knowledge
        self.kernel = Kernel(self.backend)

    def parse_term(self, text):
        return syntax.parse_readings(text, self.model.problem)[0].term

    def prove_claim(self, method, claim, *arguments):
        """Call the `Kernel` method named `method` with both sides of `claim`, then `arguments`."""
        left, right = map(self.parse_term, claim.split(" == "))
        return getattr(self.kernel, method)(left, right, *arguments)

    def prove_given(self, text):
        return self.kernel.prove_given(self.parse_term(text))

    def get_event(self, name):
        return Is(self.model.problem.variables[name])
