"""Several tabs on one draft, in Chromium."""

from playwright.sync_api import expect

from tests.web.actions import (
    PROBLEM,
    SURVEY_PROBLEM,
    attach_survey,
    choose_files,
    create_survey,
    expect_answer,
    get_fields,
    open_tab,
    pick_example,
    reload_tab,
    type_text,
    type_working,
)
from tests.web.harness import wait_until_idle

KEY_DELAYS = (90, 260, 140, 230, 320)  # milliseconds, on both sides of the page's debounce delay


def type_slowly(page, text):
    for index, character in enumerate(text):
        page.keyboard.type(character, delay=KEY_DELAYS[index % len(KEY_DELAYS)])


def set_caret(page, index):
    page.focus("#text")
    page.locator("#text").evaluate("(field, index) => field.setSelectionRange(index, index)", index)


def get_caret(page):
    return page.locator("#text").evaluate("(field) => field.selectionStart")


def open_lagging_tab(page):
    """Open a tab that receives no storage events, so that its edits are concurrent ones."""
    tab = page.context.new_page()
    tab.add_init_script("addEventListener('storage', (event) => event.stopImmediatePropagation())")
    tab.goto(page.url)
    return wait_until_idle(tab)


def test_typing_title_keeps_characters_and_caret_in_three_tabs(page):
    type_text(page, f'title ""\n{PROBLEM}')
    idle_tabs = [open_tab(page), open_tab(page)]
    title = "The quick brown fox jumps over a dog"
    set_caret(idle_tabs[0], len('title ""\nP(A)'))
    set_caret(page, len('title "'))
    type_slowly(page, title)
    for tab in (page, *idle_tabs):
        expect(tab.locator("#title")).to_have_text(title)
        assert tab.input_value("#text") == f'title "{title}"\n{PROBLEM}'
    assert get_caret(page) == len(f'title "{title}')
    assert get_caret(idle_tabs[0]) == len(f'title "{title}"\nP(A)')


def test_typing_alternately_in_different_fields_merges_edits(page):
    type_text(page, f"{PROBLEM}\n# ")
    other_tab = open_tab(page)
    other_tab.click("text=Check my work")
    other_tab.focus("#working")
    set_caret(page, len(PROBLEM) + 3)
    for comment_character, working_character in zip("a comment", "P(B)=0.22", strict=True):
        page.keyboard.type(comment_character)
        other_tab.keyboard.type(working_character, delay=120)
    for tab in (page, other_tab):
        expect(tab.locator("#text")).to_have_value(f"{PROBLEM}\n# a comment")
        expect(tab.locator("#working")).to_have_value("P(B)=0.22")


def test_edit_in_lagging_tab_keeps_newer_text_and_files(page):
    attach_survey(type_text(page, SURVEY_PROBLEM), 13)
    other_tab = open_lagging_tab(page)
    attach_survey(type_text(page, f"{SURVEY_PROBLEM} # newer"), 37)
    type_text(other_tab, "P(Vote = no)", "#question")
    expect_answer(page, "63/100")
    assert get_fields(reload_tab(other_tab)) == (f"{SURVEY_PROBLEM} # newer", "P(Vote = no)", "")
    expect_answer(other_tab, "63/100")


def test_editing_one_field_concurrently_keeps_both_versions(page):
    other_tab = open_lagging_tab(type_text(page, PROBLEM))
    type_text(page, f"{PROBLEM} # first")
    type_text(other_tab, f"{PROBLEM} # second")
    expect(page.locator("#notice")).to_contain_text("Both versions")
    assert reload_tab(page).input_value("#text") == f"{PROBLEM} # first"
    other_tab.close()
    assert pick_example(page, "# second").input_value("#text") == f"{PROBLEM} # second"
    assert pick_example(page, "# first").input_value("#text") == f"{PROBLEM} # first"


def test_switching_draft_keeps_files_of_other_tab(page):
    choose_files(page, {"survey.prob": SURVEY_PROBLEM, "survey.csv": create_survey(13)})
    expect_answer(page, "13/100")
    other_tab = open_tab(page)
    pick_example(page, "dice")
    expect_answer(reload_tab(other_tab), "13/100")


def test_leaving_example_keeps_it_in_other_tab(page):
    other_tab = open_tab(pick_example(page, "tennis"))
    pick_example(page, "dice")
    assert "0.7954" in reload_tab(other_tab).text_content("#solve")


def test_delete_waits_until_no_tab_has_draft_open(page):
    attach_survey(type_text(page, SURVEY_PROBLEM), 13)
    other_tab = type_working(open_tab(page), "13/100")
    page.on("dialog", lambda dialog: dialog.accept())
    pick_example(page, "dice").click("#browse")
    page.click("#drafts .delete")
    expect(page.locator("#drafts")).to_contain_text("open in another tab")
    assert get_fields(reload_tab(other_tab)) == (SURVEY_PROBLEM, "", "13/100")
    expect_answer(other_tab, "13/100")

    other_tab.click("#new")
    expect(other_tab.locator("#text")).to_have_value("")
    wait_until_idle(other_tab)
    page.click("#drafts .delete")
    expect(page.locator("#drafts li")).to_have_count(0)
    reload_tab(page).click("#browse")
    assert page.locator("#drafts li").count() == 0


def test_delete_keeps_edits_made_after_list_was_shown(page):
    other_tab = open_tab(type_text(page, PROBLEM))
    pick_example(page, "dice").click("#browse")
    type_working(other_tab, "15/22").click("#new")
    expect(other_tab.locator("#text")).to_have_value("")
    wait_until_idle(other_tab)
    page.on("dialog", lambda dialog: dialog.accept())
    with page.expect_event("dialog"):
        page.click("#drafts .delete")
    assert get_fields(pick_example(reload_tab(page), "screening.prob")) == (PROBLEM, "", "15/22")


def test_replacing_csv_updates_every_tab(page):
    attach_survey(type_text(page, SURVEY_PROBLEM), 13)
    tabs = [open_tab(page), open_tab(page)]
    attach_survey(page, 37)
    for tab in tabs:
        expect_answer(tab, "37/100")


def test_closing_tab_immediately_after_typing_keeps_text(page):
    other_tab = open_tab(page)
    other_tab.fill("#text", PROBLEM)
    other_tab.close()
    expect(page.locator("#text")).to_have_value(PROBLEM)
    assert reload_tab(page).input_value("#text") == PROBLEM


def test_page_restores_open_draft_after_storage_is_cleared(page):
    attach_survey(type_text(page, SURVEY_PROBLEM), 13)
    other_tab = page.context.new_page()
    other_tab.goto(f"{page.url}icon.svg")
    other_tab.evaluate("async () => { await caches.delete('drafts'); localStorage.clear(); }")
    other_tab.wait_for_function("() => Object.values(localStorage).join().includes('survey.csv')")
    expect_answer(open_tab(page), "13/100")
