"""Editing, solving and checking on the page, in Chromium."""

import re
from pathlib import Path

from tests.web.actions import (
    PROBLEM,
    capture_download,
    get_answer,
    pick_example,
    type_text,
    upload_file,
)
from tests.web.harness import start_server, wait_until_idle

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "examples"
BIF = """network n {}
variable Rain { type discrete [2] { wet, dry }; }
variable Late { type discrete [2] { late, early }; }
probability (Rain) { table 0.3, 0.7; }
probability (Late | Rain) { (wet) 0.5, 0.5; (dry) 0.1, 0.9; }
"""


def select_option(page, control, value):
    """Select `value` in `control`, and return the text of the updated solution."""
    page.select_option(control, value)
    return wait_until_idle(page).text_content("#solve")


def test_typing_solves_problem_and_highlights_error(page):
    assert "0.6818" in get_answer(type_text(page, PROBLEM))
    assert page.locator("#solve math").count() and page.is_visible("#solve figure svg")

    type_text(page, PROBLEM.replace("find P(A | B)", 'find "🎲": P(A | Bee)'))
    assert page.text_content(".editor mark") == "Bee"
    assert re.match(r"Line 4.*Bee.*\w", page.text_content("#errors"))
    assert page.text_content("#errors .quiet")
    assert "0.6818" in get_answer(page) and page.is_visible("#stale")
    page.click("#errors button")
    page.keyboard.type("B")
    assert not wait_until_idle(page).locator(".editor mark, #errors li").count()
    assert page.is_hidden("#stale")


def test_check_shows_mistake_and_hint_without_answer(page):
    type_text(page, PROBLEM).click("text=Check my work")
    working = "P(B) = P(B|A) + P(B|~A) = 0.6\nP(A|B) = P(B|A) P(A) / P(B)\n= 0.25"
    type_text(page, working, "#working")
    verdicts = page.locator("#check .quote .reason").all_text_contents()
    assert verdicts[:2] == ["false", "holds: Bayes' rule"]
    remarks = page.locator("#check .quote:first-of-type ~ .aside").all_text_contents()
    assert "cases added without weights" in remarks[0]
    assert any(remark.startswith("Hint") for remark in remarks)
    assert page.text_content(".editor mark") == "P(B|A) + P(B|~A)"
    assert "0.68" not in page.inner_text("#output")
    assert "Correct." in type_text(page, "15/22", "#working").inner_text("#check")


def test_changing_controls_updates_solution(page):
    type_text(page, PROBLEM)
    assert "Bayes" in select_option(page, "#method", "bayes")
    assert "Bayes" not in select_option(page, "#method", "definition")
    assert "∩" in select_option(page, "#notation", "sets")
    assert "条件概率" in select_option(page, "#lang", "zh") and page.text_content("#save") == "保存"
    assert "条件概率" not in select_option(page, "#detail", "answer")
    assert "0.6818" in get_answer(page)


def test_page_controls_collapse_substeps_and_reveal_single_steps_in_study_mode(page):
    steps = type_text(page, PROBLEM).locator("#solve .step:visible")
    step_count = steps.count()
    page.click("#solve summary")
    assert steps.count() < step_count
    page.click("#solve summary")
    page.focus("#study")
    page.keyboard.press("Space")
    page.focus("#next")
    for visible_count in range(step_count):
        assert steps.count() == visible_count
        page.keyboard.press("Enter")
    page.click("#back")
    assert steps.count() == step_count - 1


def test_copy_export_and_save_output_current_problem(page):
    type_text(page, PROBLEM).click("#copy")
    page.wait_for_selector("#notice:has-text('clipboard')")
    assert r"\frac{15}{22}" in page.evaluate("navigator.clipboard.readText()")
    name, latex = capture_download(page, lambda: page.click("#formats :text('LaTeX')"))
    assert name == "screening.tex" and r"\begin{document}" in latex and r"\frac{15}{22}" in latex
    download = capture_download(page, lambda: page.keyboard.press("Control+s"))
    assert download == ("screening.prob", PROBLEM)


def test_reloading_and_switching_example_or_tab_keep_draft(page):
    type_text(page, PROBLEM).reload()
    assert wait_until_idle(page).input_value("#text") == PROBLEM and "0.6818" in get_answer(page)
    pick_example(page, "tennis")
    assert "0.7954" in page.text_content("#solve")  # Mitchell, Machine Learning: .795
    assert pick_example(page, "screening.prob").input_value("#text") == PROBLEM

    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    type_text(wait_until_idle(other_tab), PROBLEM.replace("P(A | B)", "P(B)"))
    page.wait_for_selector("#solve .answer:has-text('0.22')")


def test_open_decodes_gbk_file(page, tmp_path):
    text = (EXAMPLES_DIRECTORY / "factory-zh.prob").read_text("utf-8")
    upload_file(page, tmp_path / "作业.prob", text.replace("\n", "\r\n").encode("gbk"))
    assert page.input_value("#text") == text and "0.0345" in page.text_content("#solve")


def test_reload_restores_network_larger_than_local_storage(page, tmp_path):
    upload_file(page, tmp_path / "rain.bif", (BIF + " " * 4_000_000).encode())
    assert page.locator("#suggestions option").all_text_contents() == ["P(Rain)", "P(Late)"]
    type_text(page, "P(Rian)", "#question")
    assert "Did you mean Rain" in page.inner_text("#question-errors")
    assert "0.6818" in get_answer(type_text(page, "P(wet | late)", "#question"))
    page.reload()
    assert "0.6818" in get_answer(wait_until_idle(page))


def test_open_attaches_referenced_data_file(page, tmp_path):
    type_text(page, 'data "coins.csv"\nfind P(Side = heads)')
    assert page.text_content(".editor mark") == '"coins.csv"'
    upload_file(page, tmp_path / "coins.csv", b"Side\nheads\nheads\nheads\ntails\n")
    assert page.locator("#solve .answer mfrac").last.locator("mn").all_text_contents() == ["3", "4"]


def test_typing_keeps_newer_result_when_stale_response_arrives(page):
    # Delay the first response after its body has arrived, when an abort can no longer discard it.
    page.evaluate("""() => {
        const json = Response.prototype.json;
        const { promise, resolve: notifyReceived } = Promise.withResolvers();
        window.responseReceived = promise;
        Response.prototype.json = async function () {
            Response.prototype.json = json;
            const body = await json.call(this);
            notifyReceived();
            await new Promise((resolve) => (window.release = resolve));
            return body;
        };
    }""")
    page.fill("#text", "P(A) = 0.125; find P(A)")
    page.evaluate("() => window.responseReceived")
    type_text(page, PROBLEM).evaluate("release()")
    assert "0.6818" in get_answer(page)


def test_page_escapes_html_in_names(page):
    name = "<b id=made>R&D</b>"
    facts = f'title "{name}"\nvar V "{name}" in {{"{name}", b}}\nP(V) = [0.2, 0.8]\n'
    type_text(page, f'{facts}find "{name}": P(V)')
    assert page.text_content("#title") == name and name in page.text_content("#solve h3")
    assert "<b" in page.text_content("#solve svg") and "<b" in page.text_content("#problem")
    assert name in type_text(page, f'{facts}find P("{name}x")').text_content("#errors")
    type_text(page, f"{facts}find P(b)").click("text=Check my work")
    assert name in type_text(page, f"{name}\nP(b) = 0.8", "#working").text_content("#check")
    pick_example(page, "dice").click("#browse")
    assert name in page.text_content("#drafts") and not page.locator("#made").count()


def test_selecting_overbar_notation_spans_union_in_bundled_font(page):
    type_text(page, "P(A) = 0.5; P(B) = 0.5; P(AB) = 0.1; find P(~(A or B))")
    select_option(page, "#notation", "bar")
    assert page.evaluate("document.fonts.load('1em \"Page Math\"').then((f) => f.length)") == 1
    overbar = page.locator("#solve mover").first
    bar, union = overbar.bounding_box(), overbar.locator("mrow").first.bounding_box()
    assert overbar.evaluate("(bar) => parseFloat(getComputedStyle(bar).borderTopWidth)") > 0
    assert "A∪B" in overbar.text_content() and bar["width"] >= union["width"]


def test_page_fits_narrow_viewport_and_follows_color_scheme(page):
    page.set_viewport_size({"width": 340, "height": 700})
    for title in ("burglar", "wet lawn"):
        assert pick_example(page, title).evaluate("document.documentElement.scrollWidth") <= 340

    def get_brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        color = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return max(map(int, re.findall(r"\d+", color)))

    assert get_brightness("dark") < 60 and get_brightness("light") > 220


def test_serve_file_exposes_only_included_files(page, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/rain.bif").write_text(BIF)
    (tmp_path / "parts/other.prob").write_text("P(Other) = 0.5")
    (tmp_path / "main.prob").write_text('include "parts/rain.bif"\nfind P(wet | late)')
    with start_server(tmp_path / "main.prob", directory=tmp_path) as server:
        (tmp_path / "parts/rain.bif").unlink()
        tab = page.context.new_page()
        tab.goto(server.url)
        assert "0.6818" in get_answer(wait_until_idle(tab))
        type_text(tab, 'include "parts/other.prob"\nfind P(Other)')
        assert "other.prob has not been opened" in tab.text_content("#errors")
    assert "not running" in type_text(tab, PROBLEM).text_content("#errors")
