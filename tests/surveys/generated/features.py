"""Naive Bayes over a Gaussian feature and a bag of words, computed in floating point."""

import math
import statistics

VOCABULARY = ["red", "green", "blue", "gold", "grey"]


def generate_classification(rng):
    """Return the text of a random problem, a question and the expected answer."""
    rows = [
        (label, height, rng.choices(VOCABULARY[:4], k=rng.randint(1, 4)))
        for label in "uv"
        for height in rng.sample(range(1, 9), rng.randint(2, 4))
    ]
    uses_population, uses_presence = rng.random() < 0.5, rng.random() < 0.5
    height, text = rng.randint(2, 7), rng.choices(VOCABULARY, k=rng.randint(1, 3))
    seen_words = {word for *_, words in rows for word in words}

    def compute_score(label):
        class_rows = [(h, words) for row_label, h, words in rows if row_label == label]
        heights, texts = zip(*class_rows, strict=True)
        deviation = (statistics.pstdev if uses_population else statistics.stdev)(heights)
        density = statistics.NormalDist(statistics.mean(heights), deviation).pdf(height)
        if uses_presence:
            probabilities = {
                w: (sum(w in t for t in texts) + 1) / (len(texts) + 2) for w in seen_words
            }
            factors = [p if word in text else 1 - p for word, p in probabilities.items()]
        else:
            all_words = [word for words in texts for word in words]
            factors = [
                (all_words.count(w) + 1) / (len(all_words) + len(seen_words))
                for w in text
                if w in seen_words
            ]
        return len(texts) * density * math.prod(factors)

    lines = [
        "data {\nClass, Height, Text",
        *(f"{label}, {h}, {' '.join(words)}" for label, h, words in rows),
        "}\nnaive_bayes Class smoothing 1",
        "gaussian Height" + " population" * uses_population,
        "words Text" + " present" * uses_presence,
    ]
    question = f'P(Class = u | Height = {height}, Text = "{" ".join(text)}")'
    expected = compute_score("u") / (compute_score("u") + compute_score("v"))
    return "\n".join(lines) + "\n", question, expected
