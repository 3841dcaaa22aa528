"""Time each example in Chromium, from the page's request to the layout of the solution.

python -m tests.benchmarks.page
"""

import statistics

from tests.web.harness import launch_chromium, start_server, wait_until_idle

RUN_COUNT = 15
# Each run sends a new text, so the server parses and solves it again, with warm formula caches as
# during typing. "first" is the time to open the example, including any lazy imports.
MEASURE_SCRIPT = """(example) => new Promise((resolve) => {
    const [field, output] = ["text", "output"].map((id) => document.getElementById(id));
    performance.clearResourceTimings();
    if (example) {
        example.click();
    } else {
        field.value += "#";
        field.dispatchEvent(new Event("input"));
    }
    new MutationObserver((_, observer) => {
        if (output.ariaBusy === "true") return;
        observer.disconnect();
        output.getBoundingClientRect();  // forces the layout
        const end = performance.now();
        setTimeout(() => {
            const [request] = performance.getEntriesByName(new URL("solve", location).href);
            resolve([request.responseEnd - request.startTime, end - request.startTime]);
        }, 20);
    }).observe(output, { attributes: true });
})"""


def main():
    rows = {}
    with start_server() as server, launch_chromium() as browser:
        page = browser.new_page()
        page.goto(server.url)
        wait_until_idle(page)
        examples = page.request.get(f"{server.url}setup").json()["examples"]
        print("| Example | first, ms | reply, ms | laid out, ms |\n|---|--:|--:|--:|")
        for index, example in enumerate(examples):
            page.click("#browse")
            _, first = page.locator("#examples button").nth(index).evaluate(MEASURE_SCRIPT)
            runs = [(first, *page.evaluate(MEASURE_SCRIPT)) for _ in range(RUN_COUNT)]
            rows[example["name"]] = report_medians(example["name"], runs)
    report_medians("**median**", rows.values())


def report_medians(name, times):
    medians = list(map(statistics.median, zip(*times, strict=True)))
    print(f"| {name} |", *(f"{median:.0f} |" for median in medians))
    return medians


if __name__ == "__main__":
    main()
