"""User actions on the page, shared by the browser tests."""

from pathlib import Path

from playwright.sync_api import expect

from tests.web.harness import wait_until_idle

# P(B) = 0.3 × 0.5 + 0.7 × 0.1 = 0.22, so P(A | B) = 15/22 = 0.6818
PROBLEM = "P(A) = 0.3\nP(B | A) = 0.5\nP(B | ~A) = 0.1\nfind P(A | B)"
SURVEY_PROBLEM = 'title "Survey"\ndata "survey.csv"\nfind P(Vote = yes)'


def type_text(page, text, field="#text"):
    page.fill(field, text)
    return wait_until_idle(page)


def get_answer(page):
    return page.locator("#solve .answer").last.text_content()


def pick_example(page, title):
    page.click("#browse")
    page.click(f"#gallery button:has-text('{title}')")
    return wait_until_idle(page)


def upload_file(page, path, content):
    path.write_bytes(content)
    page.set_input_files("#files", path)
    page.locator("#name, #attached", has_text=path.name).wait_for()
    return wait_until_idle(page)


def capture_download(page, action):
    with page.expect_download() as download:
        action()
    return download.value.suggested_filename, Path(download.value.path()).read_text("utf-8")


def open_tab(page):
    """Open the page's URL in another tab of the same browser profile."""
    tab = page.context.new_page()
    tab.goto(page.url)
    return wait_until_idle(tab)


def reload_tab(page):
    page.reload()
    return wait_until_idle(page)


def choose_files(page, contents):
    """Choose files with Open. `contents` maps each file name to its text."""
    files = [
        {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
        for name, text in contents.items()
    ]
    page.set_input_files("#files", files)


def create_survey(yes_count):
    """Return a CSV of 100 records in which P(Vote = yes) is `yes_count` / 100."""
    return "Vote\n" + "yes\n" * yes_count + "no\n" * (100 - yes_count)


def attach_survey(page, yes_count, name="survey.csv"):
    """Open a survey that the problem references, and wait for the answer from it."""
    choose_files(page, {name: create_survey(yes_count)})
    expect_answer(page, f"{yes_count}/100")


def expect_answer(page, fraction):
    expect(page.locator("#solve .answer").last.locator("mfrac mn")).to_have_text(
        fraction.split("/")
    )
    expect(wait_until_idle(page).locator("#stale")).to_be_hidden()


def type_working(page, working):
    page.click("#modes :text('Check my work')")
    type_text(page, working, "#working").click("#modes :text('Solution')")
    return wait_until_idle(page)


def get_fields(page):
    return tuple(page.input_value(field) for field in ("#text", "#question", "#working"))
