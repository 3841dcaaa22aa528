"""Posteriors on random data, compared with scikit-learn's four naive Bayes classifiers."""

import random

import pytest
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB

import symprob
from symprob.backends.classifier import NaiveBayes

CLASSES = ["a", "b", "c"]
WORDS = [f"w{number}" for number in range(7)]
parametrize_seed = pytest.mark.parametrize("seed", range(4))


def generate_labels(rng):
    return CLASSES * 3 + rng.choices(CLASSES, k=20)


def assert_posterior_equals(problem, records, evidence, expected):
    model = symprob.parse(problem, data=records)
    given = ", ".join(f"{name} = {text}" for name, text in evidence.items())
    values = [model.value(f"P(Y = {label} | {given})") for label in CLASSES]
    derived = model.derive(f"P(Y = a | {given})").answer
    assignment = {model.problem.variables[name]: text.strip('"') for name, text in evidence.items()}
    predicted = NaiveBayes.from_backend(model.knowledge).predict_class(assignment).posterior
    for actual in (values, [derived], predicted):
        assert [float(v) for v in actual] == pytest.approx(expected[: len(actual)], rel=0, abs=1e-9)


@parametrize_seed
@pytest.mark.parametrize("prior", ["", "including prior", "equal priors"])
def test_derive_matches_scikit_learn_for_categorical_posterior(seed, prior):
    rng = random.Random(seed)
    y, alpha = generate_labels(rng), rng.choice([1, 0.5, 2])
    x = [[k] * 3 for k in range(3)] + [rng.choices(range(3), k=3) for _ in y[3:]]
    smoothed = [(y.count(c) + alpha) / (len(y) + 3 * alpha) for c in CLASSES]
    options = {"": {}, "including prior": {"class_prior": smoothed}}.get(
        prior, {"fit_prior": False}
    )
    sample = rng.choices(range(3), k=3)
    expected = CategoricalNB(alpha=alpha, **options).fit(x, y).predict_proba([sample])[0]
    records = {"Y": y} | {f"X{index}": [row[index] for row in x] for index in range(3)}
    evidence = {f"X{index}": str(state) for index, state in enumerate(sample)}
    assert_posterior_equals(f"naive_bayes Y smoothing {alpha} {prior}", records, evidence, expected)


@parametrize_seed
@pytest.mark.parametrize(("kind", "classifier"), [("", MultinomialNB), ("present", BernoulliNB)])
def test_derive_matches_scikit_learn_for_word_posterior(seed, kind, classifier):
    rng = random.Random(seed)
    y = generate_labels(rng)
    sample, *texts = [rng.choices(WORDS, k=rng.randint(1, 6)) for _ in y] + [WORDS]
    bags = [[text.count(word) for word in WORDS] for text in (sample, *texts)]
    expected = classifier(alpha=1).fit(bags[1:], y).predict_proba(bags[:1])[0]
    records = {"Y": y, "Text": [" ".join(text) for text in texts]}
    evidence = {"Text": f'"{" ".join(sample)} unheard"'}
    assert_posterior_equals(
        f"naive_bayes Y smoothing 1\nwords Text {kind}", records, evidence, expected
    )


@parametrize_seed
def test_derive_matches_scikit_learn_for_gaussian_posterior(seed):
    rng = random.Random(seed)
    y = generate_labels(rng)
    sample, *x = [[round(rng.gauss(CLASSES.index(c), 2), 2) for _ in range(2)] for c in ["b", *y]]
    expected = GaussianNB(var_smoothing=0).fit(x, y).predict_proba([sample])[0]
    records = {"Y": y, "U": [row[0] for row in x], "V": [row[1] for row in x]}
    evidence = dict(zip("UV", map(str, sample), strict=True))
    assert_posterior_equals("naive_bayes Y\ngaussian U, V population", records, evidence, expected)
