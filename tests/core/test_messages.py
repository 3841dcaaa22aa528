from string import Formatter

import pytest

from symprob.checking.misconceptions import MISCONCEPTIONS
from symprob.core.messages import create_message, list_languages, load_catalogue
from symprob.derivation.rules import RULES


def load_placeholders(language):
    return {
        f"{section}.{name}": {field for _, field, _, _ in Formatter().parse(template) if field}
        for section, templates in load_catalogue(language).items()
        for name, template in templates.items()
    }


@pytest.mark.parametrize(
    "language", [language for language in list_languages() if language != "en"]
)
def test_catalogue_has_same_keys_and_placeholders_as_english(language):
    assert load_placeholders(language) == load_placeholders("en")


def test_catalogue_has_title_for_every_rule_and_misconception():
    title_keys = {rule.title.key for rule in (*RULES.values(), *MISCONCEPTIONS)}
    assert title_keys <= load_placeholders("en").keys()


def test_create_message_does_not_expand_placeholder_in_argument():
    message = create_message("reason.let", names=("{names}", "b", "c"))
    assert "".join(message.iter_fragments()) == "meaning of {names}, b and c"
