"""Open, Save and the exports, in Chromium."""

import pytest
from playwright.sync_api import expect

import symprob
from tests.web.actions import (
    PROBLEM,
    SURVEY_PROBLEM,
    attach_survey,
    capture_download,
    choose_files,
    create_survey,
    expect_answer,
    get_fields,
    pick_example,
    reload_tab,
    type_text,
    type_working,
    upload_file,
)
from tests.web.harness import start_server, wait_until_idle


def delay_request(page, job):
    """Hold the page's requests to `job`, and return a function that lets them continue."""
    page.evaluate(
        """(job) => {
            const { promise, resolve } = Promise.withResolvers();
            const originalFetch = fetch;
            window.releaseRequests = resolve;
            window.fetch = async (url, options) => {
                if (url === job) {
                    window.isRequestHeld = true;
                    await promise;
                }
                return originalFetch(url, options);
            };
        }""",
        job,
    )
    return lambda: page.evaluate("releaseRequests()")


@pytest.mark.parametrize("comment", ["", '\n# was: data "survey.csv"'])
def test_open_unreferenced_csv_starts_new_draft(page, comment):
    type_text(page, SURVEY_PROBLEM.replace("survey.csv", "class_survey.csv") + comment)
    attach_survey(page, 13, "class_survey.csv")
    choose_files(page, {"survey.csv": create_survey(37)})
    expect(page.locator("#name")).to_have_text("survey.prob")
    expect_answer(type_text(page, "P(Vote = yes)", "#question"), "37/100")
    expect_answer(pick_example(page, "class_survey.csv"), "13/100")


def test_open_csv_attaches_despite_syntax_error(page):
    type_text(page, f"P(A = \n{SURVEY_PROBLEM}")
    choose_files(page, {"survey.csv": create_survey(13)})
    expect(page.locator("#attached")).to_contain_text("survey.csv")
    expect_answer(type_text(page, SURVEY_PROBLEM), "13/100")


def test_open_replaces_file_of_nested_include_in_subdirectory(page, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/survey.csv").write_text(create_survey(13))
    (tmp_path / "parts/model.prob").write_text(SURVEY_PROBLEM)
    (tmp_path / "main.prob").write_text('include "parts/model.prob"')
    with start_server(tmp_path / "main.prob") as server:
        page.goto(server.url)
        expect_answer(page, "13/100")
        attach_survey(page, 37)
        assert reload_tab(page).input_value("#text") == 'include "parts/model.prob"'
        expect_answer(page, "37/100")


def test_typing_other_directory_in_path_does_not_reuse_file(page):
    text = SURVEY_PROBLEM.replace("survey.csv", "2025/survey.csv")
    choose_files(page, {"survey.prob": text, "survey.csv": create_survey(13)})
    expect_answer(page, "13/100")
    type_text(page, text.replace("2025", "2026"))
    assert "has not been opened" in page.inner_text("#errors")
    attach_survey(page, 37)
    expect_answer(type_text(page, text), "13/100")


def test_open_refuses_name_that_matches_two_paths(page):
    type_text(page, 'include "a/model.prob"\ninclude "b/model.prob"')
    choose_files(page, {"model.prob": PROBLEM})
    expect(page.locator("#notice")).to_contain_text("a/model.prob, b/model.prob")
    assert page.text_content("#attached") == ""


def test_open_keeps_attached_copy_if_file_is_unreadable(page):
    attach_survey(type_text(page, SURVEY_PROBLEM), 13)
    page.evaluate("""() => {
        FileReader.prototype.readAsDataURL = function () {
            for (const type of ["error", "loadend"]) this.dispatchEvent(new ProgressEvent(type));
        };
    }""")
    choose_files(page, {"survey.csv": create_survey(37)})
    expect(page.locator("#notice")).to_contain_text("survey.csv")
    expect_answer(reload_tab(page), "13/100")


def test_typing_while_file_opens_keeps_text_and_file(page):
    release_requests = delay_request(type_text(page, SURVEY_PROBLEM), "list_references")
    choose_files(page, {"survey.csv": create_survey(13)})
    page.wait_for_function("() => window.isRequestHeld")
    page.fill("#text", SURVEY_PROBLEM.replace("yes", "no"))
    release_requests()
    expect_answer(page, "87/100")


def test_open_keeps_unedited_file_in_drafts(page, tmp_path):
    upload_file(page, tmp_path / "mine.prob", PROBLEM.encode())
    pick_example(pick_example(page, "dice"), "tennis").click("#browse")
    assert page.locator("#drafts b").all_text_contents() == ["mine.prob"]
    page.click("#drafts button")
    expect(page.locator("#text")).to_have_value(PROBLEM)


@pytest.mark.parametrize(
    "fields",
    [
        (PROBLEM, "P(B)", "P(B) = 0.15 + 0.07\n\n  = 0.22 # 答\u2028{ $& \n"),
        (f"{PROBLEM}\n", "", "15/22"),
        (f"{PROBLEM}\n# question: a comment\n", "P(B)", ""),
    ],
)
def test_save_keeps_question_and_working(page, tmp_path, fields):
    text, question, working = fields
    type_working(type_text(type_text(page, text), question, "#question"), working)
    _, content = capture_download(page, lambda: page.click("#save"))
    assert question in content and working.split("\n")[0] in content
    assert str(symprob.parse(content).value("P(A | B)")) == "15/22"
    assert get_fields(upload_file(page, tmp_path / "saved.prob", content.encode())) == fields


def test_serve_file_restores_saved_question_and_working(page, tmp_path):
    type_working(type_text(type_text(page, PROBLEM), "P(B)", "#question"), "0.22")
    _, content = capture_download(page, lambda: page.click("#save"))
    (tmp_path / "saved.prob").write_text(content, newline="\r\n")
    with start_server(tmp_path / "saved.prob") as server:
        page.goto(server.url)
        assert get_fields(wait_until_idle(page)) == (PROBLEM, "P(B)", "0.22")


@pytest.mark.parametrize("field", ["#text", "#question"])
def test_typing_invalid_input_disables_exports(page, field):
    previous_value = type_text(page, PROBLEM).input_value(field)
    type_text(page, "P(A |", field)
    buttons = page.locator("#copy, #formats button").all()
    assert [button.is_disabled() for button in buttons] == [True] * 5
    type_text(page, previous_value, field)
    assert [button.is_disabled() for button in buttons] == [False] * 5


def test_export_uses_input_that_is_not_yet_solved(page):
    delay_request(type_text(page, PROBLEM), "solve")
    page.fill("#text", "P(A) = 3/7; find P(~A)")
    page.click("#copy")
    expect(page.locator("#notice")).to_contain_text("clipboard")
    assert r"\frac{4}{7}" in page.evaluate("navigator.clipboard.readText()")
    _, latex = capture_download(page, lambda: page.click("#formats :text('LaTeX')"))
    assert r"\frac{4}{7}" in latex

    page.evaluate("navigator.clipboard.writeText('unchanged')")
    page.fill("#text", "P(A) = 3/7; find P(~A")
    page.click("#copy")
    expect(page.locator("#notice")).to_contain_text("never closed")
    assert page.evaluate("navigator.clipboard.readText()") == "unchanged"
