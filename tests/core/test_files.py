import pytest

from symprob.core import files


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("P(T|D)×P(D)", "cp1252"),
        ("P(¬A) = ½", "cp1252"),
        ("José", "cp1252"),
        ("1 – 0.2", "cp1252"),
        ("P(患病) = 0.5", "gbk"),
        ("张三", "gbk"),
        ("", "utf-8"),
        ("Ã©", "utf-8"),
        ("BMI,ID3\n1,2", "utf-8"),
        ("# coding: cp1252\né", "utf-8"),
        *(
            pytest.param("a,b\n" * 100_000 + "José × 2", encoding, id=f"late-{encoding}")
            for encoding in ("utf-8", "cp1252")
        ),
    ],
)
def test_decode_text_detects_encoding(text, encoding):
    assert files.decode_text(text.encode(encoding), "a.txt") == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Дождь", "cp1251"),
        ("café", "cp1252"),
        ("雨", "shift_jis"),
        ("A∪B", "gbk"),
        ("P(A)", "utf-32"),
    ],
)
def test_decode_text_uses_specified_encoding_unless_file_is_unicode(text, encoding):
    with files.use_encoding(encoding):
        for saved_as in (encoding, "utf-8", "utf-8-sig", "utf-16"):
            assert files.decode_text(text.encode(saved_as), "a.txt") == text
