"""Fuzz the parser: mutated problems, questions and working must parse or raise `Error` in time.

Run `python -m tests.surveys.fuzz_problems [COUNT] [SEED]`.
"""

import random
import re
import sys
import time
import traceback
from collections import Counter

from symprob.core.diagnostics import Error
from symprob.syntax import parse_let, parse_readings, read_problem, read_questions

PROBLEMS = [
    "event A1, ..., An, D\npartition B1, ..., Bm\nvar X1, ..., Xk in 1..s\nY -> X1, ..., Xk\n"
    "noisy_or F { C1: p1, ..., Cr: pr } leak q\nP(A_i) = p\nfind P(B_j | D), parameters(Y)\n"
    "prove P(\\bigcup_{i=1}^n A_i) <= P(A1) + ... + P(An) if Π_{i=1}^{n} P(A_i) > 0",
    'title "Alarm"\nevent B "burglary", E\nB, E -> A -> J\nP(B) = 0.1%; P(E) = 1/500\n'
    "table P(A | B, E) {\n T, *: 0.95\n F, T: 0,29\n F, F: 1e-3\n}\nfind P(B | j) by bayes",
    "var X, Y in 1..3\nP(X) = uniform; P(Y | X) = 0.8 if Y = X else 0.1\nlet S = X + Y\n"
    "let Big = S >= 5 or X in {1, 2}\nfind E[S | Big], Var(X), P(1 < S <= 4), entropy(X | Y)",
    "let n = 2\nnetwork\nfor t in 1..n { P(R[t] | R[t-1]) = p(1-p); R_t -> U_{t} }\n"
    "for i in {a, b}: P(Z[i]) = 2.5 × 10^-1\nfind argmax P(R1, R2 | U1), dsep({R0}, R2 | R1)",
    "independent A, B given C\nA ⊥ C; AB' = ∅; B implies C; A and D are exclusive\n"
    "P(A\\bar{B} ∪ C) = 2P(A - B) = \\frac{1}{4}, P(A) < q\nP(A/B) = ?\nfind P(A) from P(B), P(AB)",
    'var W in {sun, "<5", a-b}\nP(W) = [0.5, 0.3, ?]\ncounts K, L { x, 0: 5; y, 1: 7 }\n'
    "noisy_or F { C: 0.4, G: r } leak 0.1\n"
    'find "q": P(F | do(C), W != sun), parents(F), parameters',
    "param m in 2..4\nprior theta ~ beta(2, 2)\nvar N ~ binomial(3, theta)\nP(H | N) = N/3\n"
    "find posterior(theta | H), P(N = 2) by elimination order H, C(3, 2) sqrt(m) 3!",
    "data {\nSky,Size,Play\nsun,1,no\nsun,2,no\nrain,3,yes\nsun,5,yes\n}\n"
    "naive_bayes Play smoothing 1 including prior\ngaussian Size\nfind P(Play | sun, Size = 2.5)",
]
CONTEXT_PROBLEM = (
    "A -> B; var X, Y in 1..3; var W in {sun, a-b}; P(A) = p; let S = X + Y; let h = 1/2"
)
WORKING_LINES = [
    "P(A | B) P(B) / (P(A | B) P(B) + 0.9(0.005))",
    "\\sum_{x} \\frac{P(X = x \\mid \\bar A)}{2\\,x} \\times 10^{-3}",
    "Σ_a max_x P(a, x) f1(a, B) + Σ_{i=1}^{3} i",
    "α<0,28, 0,72> + ∫_0^1 p² (1 − p) dp - |h|",
    "E[X^2] - H(X | Y) + I(X; Y) log2(3) √2 + N(A) 8.3\\%",
    "P(W = a-b | \\text{not } A, S in {2, 3}) 1/2 P(AB)",
    "let Z = A or X = 2",
]
EXTRA_TOKENS = [*"\"'{}[]()|~!^_\\$%&*<>?:;,.\n\t\0＝｜“Ω∅½ᶜ̄", "->", "..", "9999", "^9", "0", "<-"]
MAX_CPU_SECONDS = 3


def split_tokens(text):
    return re.findall(r"\\?[^\W\d]\w*|[\d.]+|->|[<>!]=|.", text, re.DOTALL)


VOCABULARY = sorted(
    {token for text in PROBLEMS + WORKING_LINES for token in split_tokens(text)} | set(EXTRA_TOKENS)
)


def mutate_text(rng, text):
    tokens = split_tokens(text)
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        start = rng.randrange(len(tokens) + 1)
        end = start + rng.choice([0, 1, 1, 1, 2, 5])
        source_index = rng.randrange(len(tokens) + 1)
        copied = tokens[source_index : source_index + rng.randint(1, 6)]
        tokens[start:end] = rng.choice([[], [rng.choice(VOCABULARY)], copied, copied[:1]])
    return "".join(tokens)


def iter_fuzz_results(count, seed):
    """Yield `count` mutated texts, each with "read", "refused", "slow" or an error description."""
    rng, subject = random.Random(seed), read_problem(CONTEXT_PROBLEM)
    for _ in range(count):
        if rng.random() < 0.5:
            text, parse, arguments = mutate_text(rng, rng.choice(PROBLEMS)), read_problem, ()
        else:
            text, arguments = mutate_text(rng, rng.choice(WORKING_LINES)), (subject,)
            is_let = text.startswith("let")
            parse = parse_let if is_let else rng.choice([parse_readings, read_questions])
        start = time.process_time()
        try:
            parse(text, *arguments)
            outcome = "read"
        except Error as error:
            outcome = "refused" if str(error) and error.hint else f"no hint: {error.message}"
        except Exception:
            outcome = traceback.format_exc(limit=-2)
        yield text, "slow" if time.process_time() - start > MAX_CPU_SECONDS else outcome


def main(count=100_000, seed=0):
    outcomes = Counter()
    for text, outcome in iter_fuzz_results(count, seed):
        if outcome not in ("read", "refused") and outcome not in outcomes:
            print(f"{text!r}\n{outcome}\n")
        outcomes[outcome] += 1
    read_count, refused_count = outcomes["read"], outcomes["refused"]
    failure_count = count - read_count - refused_count
    print(f"{count} inputs: {read_count} read, {refused_count} refused, {failure_count} failed")
    return failure_count


if __name__ == "__main__":
    sys.exit(bool(main(*map(int, sys.argv[1:]))))
