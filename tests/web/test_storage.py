"""Drafts in the browser's storage: those of release 0.1.0, a full quota, and cleanup."""

import hashlib
from base64 import b64encode

from playwright.sync_api import expect

from tests.web.actions import (
    PROBLEM,
    SURVEY_PROBLEM,
    attach_survey,
    capture_download,
    create_survey,
    expect_answer,
    get_fields,
    open_tab,
    pick_example,
    reload_tab,
    type_text,
)
from tests.web.harness import start_server, wait_until_idle

STORE_LEGACY_DRAFT = """async ({ files, ...draft }) => {
    localStorage["draft:" + draft.id] = JSON.stringify({ ...draft, time: Date.now() });
    sessionStorage.draft = draft.id;
    if (files.length) await (await caches.open("drafts")).put(draft.id, Response.json(files));
}"""
FILL_LOCAL_STORAGE = """() => {
    for (let size = 2 ** 23; size >= 1; size /= 2) {
        try {
            localStorage.filler = (localStorage.filler ?? "") + "x".repeat(size);
        } catch {}
    }
}"""


def store_legacy_drafts(page, url, *drafts):
    """Replace the storage with `drafts` as release 0.1.0 wrote them, then load the page."""
    page.goto(f"{url}icon.svg")
    page.evaluate("() => { localStorage.clear(); sessionStorage.clear(); }")
    for draft in drafts:
        page.evaluate(STORE_LEGACY_DRAFT, {"question": "", "working": "", "files": [], **draft})
    page.goto(url)
    return wait_until_idle(page)


def is_unload_blocked(page):
    return page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))")


def wait_for_cache_size(page, expected_size):
    for _ in range(600):
        size = page.evaluate("async () => (await (await caches.open('drafts')).keys()).length")
        if size == expected_size:
            return
        page.wait_for_timeout(50)
    raise AssertionError(f"the cache has {size} entries, expected {expected_size}")


def test_page_load_opens_legacy_drafts_with_all_fields_and_files(page, server):
    text = SURVEY_PROBLEM.replace("survey.csv", "polls/survey.csv")
    unedited = {"id": "id-1", "name": "opened.prob", "text": PROBLEM, "title": ""}
    edited = {
        "id": "id-2",
        "name": "survey.prob",
        "title": "Survey",
        "text": text,
        "question": "P(Vote = no)",
        "working": "87/100",
        "edited": True,
        "files": [["survey.csv", b64encode(create_survey(13).encode()).decode()]],
    }
    store_legacy_drafts(page, server.url, unedited, edited)
    assert get_fields(page) == (text, "P(Vote = no)", "87/100")
    expect_answer(page, "87/100")

    reload_tab(type_text(page, "", "#question"))
    assert pick_example(page, "opened.prob").input_value("#text") == PROBLEM
    assert get_fields(pick_example(reload_tab(page), "Survey")) == (text, "", "87/100")
    expect_answer(page, "13/100")
    page.click("#browse")
    assert page.locator("#drafts b").all_text_contents() == ["opened.prob"]


def test_serve_file_resumes_legacy_draft(page, tmp_path):
    (tmp_path / "main.prob").write_text(PROBLEM)
    legacy_repr = f"Draft(name='main.prob', text={PROBLEM!r}, files=(), title='')"
    draft_id = hashlib.sha256(legacy_repr.encode()).hexdigest()
    draft = {"id": draft_id, "name": "main.prob", "text": f"{PROBLEM} # edited", "edited": True}
    with start_server(tmp_path / "main.prob") as server:
        assert store_legacy_drafts(page, server.url, draft).input_value("#text") == draft["text"]


def test_typing_with_full_local_storage_keeps_draft_until_it_can_be_written(page):
    other_tab = open_tab(type_text(page, PROBLEM))
    assert not is_unload_blocked(page)
    page.evaluate(FILL_LOCAL_STORAGE)
    text = f"{PROBLEM} # typed while full"
    assert type_text(page, text).is_visible("#unsaved") and is_unload_blocked(page)
    page.select_option("#detail", "full")
    page.on("dialog", lambda dialog: dialog.accept())
    assert reload_tab(page).input_value("#text") == text and page.is_visible("#unsaved")
    assert pick_example(pick_example(page, "dice"), "typed while full").input_value("#text") == text
    assert capture_download(page, lambda: page.click("#save"))[1] == text

    assert other_tab.input_value("#text") == PROBLEM
    other_tab.evaluate("localStorage.removeItem('filler')")
    expect(other_tab.locator("#text")).to_have_value(text)
    assert page.is_hidden("#unsaved") and not is_unload_blocked(page)
    assert reload_tab(page).input_value("#text") == text


def test_attaching_with_full_cache_keeps_files_until_they_can_be_written(page):
    attach_survey(type_text(page, SURVEY_PROBLEM), 13)
    devtools = page.context.new_cdp_session(page)
    origin = page.url.rstrip("/")
    devtools.send("Storage.overrideQuotaForOrigin", {"origin": origin, "quotaSize": 1})
    attach_survey(page, 37)
    assert page.is_visible("#unsaved") and is_unload_blocked(page)
    expect_answer(pick_example(pick_example(page, "dice"), "survey.csv"), "37/100")

    devtools.send("Storage.overrideQuotaForOrigin", {"origin": origin})
    type_text(page, "P(Vote = no)", "#question")
    expect(page.locator("#unsaved")).to_be_hidden()
    expect_answer(reload_tab(page), "63/100")


def test_editing_stores_only_current_revision_and_files(page):
    type_text(page, SURVEY_PROBLEM)
    for yes_count in (13, 37, 41):
        attach_survey(page, yes_count)
    page.type("#question", "P(Vote = no)")
    pick_example(pick_example(wait_until_idle(page), "tennis"), "survey.csv")
    wait_for_cache_size(page, 1)
    keys = page.evaluate("Object.keys(localStorage)")
    assert sum(key.startswith("revision:") for key in keys) == 1
    expect_answer(reload_tab(page), "59/100")
