import pytest

from symprob.checking.reading.number_words import rewrite_number_words
from symprob.formats.workings.mapped_text import MappedText

EXPECTED_BY_TEXT = {
    "one half": "1/2",
    "Two-thirds.": "2/3.",
    "one twenty-fifth": "1/25",
    "twenty-one fiftieths": "21/50",
    "seven hundredths": "7/100",
    "a quarter of the time": "1/4 of the time",
    "1 chance in 4": "1/4",
    "one in a thousand": "1/1000",
    "3 in 10,000": "3/10000",
    "two hundred seventeen out of three thousand": "217/3000",
    "eight point two nine per cent": "8.29%",
    "zero point two five": "0.25",
    "It is zero.": "It is 0.",
    "二百一十七分之十八": "18/217",
    "百分之八点三": "8.3%",
    "千分之五": "5e-3",
    "概率是一半": "概率是0.5",
}
PROSE = ["the third door", "a third test", "half of them", "this one.", "the twenty-fifth toss"]


@pytest.mark.parametrize("text", [*EXPECTED_BY_TEXT, *PROSE])
def test_rewrite_number_words_converts_only_values(text):
    actual = rewrite_number_words(MappedText.from_source(text), ()).text
    assert actual == EXPECTED_BY_TEXT.get(text, text)
