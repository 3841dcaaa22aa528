"""Install the wheel and the git URL into new environments, and run each command there.

    python -m tests.surveys.install [PYTHON ...]

Each is first installed without extras, where a command that needs one must name it in its error,
and then with all extras. The git URL installs the last commit, and the wheel the working tree.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import httpx

ROOT = Path(__file__).resolve().parents[2]
# Command line -> text expected in its output, or in the file that its last argument names.
BASE_COMMANDS = {
    "--version": "symprob",
    "solve burglary.prob": "P(B | M)",
    "solve multiple-choice.prob --lang zh": "贝叶斯公式",
    "solve two-events.prob P(A|B) --format json": '"solved"',
    "solve burglary.prob -o out.html": "<math",
    "check screening.prob --answer 8.3%": "Correct",
    "mark screening.prob homework/class -o marks.csv": "student-06",
    "draw burglary.prob -o out.svg": "<svg",
    "build handout.tex -o out.tex": "\\begin{align*}",
    "convert burglary.prob out.bif": "probability",
    "classify tennis.prob tennis.new.csv": "predicted",
    "variants exercise.prob -n 3 -o quiz": "3 versions",
    "template tex": "\\documentclass",
    **({"solve burglary.prob -o out.pdf": "%PDF"} if shutil.which("pdflatex") else {}),
}
# Command line -> (required extra, expected text).
EXTRA_COMMANDS = {
    "solve burglary.prob -o out.docx": ("docx", "word/document.xml"),
    "mark screening.prob homework/export.csv -o marks.xlsx": ("xlsx", "xl/workbook.xml"),
    "classify tennis.prob tennis.new.csv -o days.xlsx": ("xlsx", "xl/workbook.xml"),
    "classify tennis.prob days.xlsx -o days.csv": ("xlsx", "predicted"),
}


def run_pip(python, *arguments):
    subprocess.run([python, "-m", "pip", "-q", *arguments], check=True)


def check_command(program, command, expected_status, expected):
    arguments = command.split()
    process = subprocess.run([program, *arguments], capture_output=True, timeout=300)
    output_path = Path(arguments[-1])
    output = process.stdout + process.stderr
    if output_path.is_file():
        output += output_path.read_bytes()
    passed = process.returncode == expected_status and expected.encode() in output
    detail = "" if passed else process.stderr.decode()
    print("ok  " if passed else "FAIL", command, detail, flush=True)
    return passed


def check_server(program):
    command = [program, "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", server.stderr.readline())[0]
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                text = client.get("setup").json()["examples"][0]["text"]
                paths = ("", "page.js", "solution.css", "math.ttf")
                responses = [client.get(path) for path in paths]
                responses.append(client.post("solve", json={"text": text}))
        finally:
            server.terminate()
    passed = all(response.is_success for response in responses) and "<math" in responses[-1].text
    print("ok  " if passed else "FAIL", "serve", flush=True)
    return passed


def check_without_extras(program):
    Path("days.xlsx").write_bytes(b"PK\3\4")
    for command, expected in BASE_COMMANDS.items():
        yield check_command(program, command, 0, expected)
    required_extras = {command: extra for command, (extra, _) in EXTRA_COMMANDS.items()}
    required_extras["serve --no-browser"] = "web"
    for command, extra in required_extras.items():
        yield check_command(program, command, 2, f'"symprob[{extra}]"')


def check_with_extras(program):
    commands = BASE_COMMANDS | {command: text for command, (_, text) in EXTRA_COMMANDS.items()}
    for command, expected in commands.items():
        yield check_command(program, command, 0, expected)
    yield check_server(program)
    help_text = subprocess.run([program, "--help"], capture_output=True, text=True).stdout
    tested = {command.split()[0] for command in commands} | {"serve"}
    untested = set(re.findall(r"^  symprob (\w+)", help_text, re.M)) - tested
    assert not untested, f"untested commands: {untested}"


def check_installation(python, source, directory):
    subprocess.run([python, "-m", "venv", "--clear", directory / "environment"], check=True)
    bin_directory = directory / "environment" / "bin"
    stages = [(source, check_without_extras), ("symprob[all]", check_with_extras)]
    for requirement, run_checks in stages:
        print(f"\n{python}: {requirement}", flush=True)
        run_pip(bin_directory / "python", "install", "--disable-pip-version-check", requirement)
        working_directory = Path(tempfile.mkdtemp(dir=directory), "work")
        os.chdir(shutil.copytree(ROOT / "examples", working_directory))
        yield from run_checks(bin_directory / "symprob")


def main(*names):
    pythons = [os.path.abspath(shutil.which(name) or name) for name in names] or [sys.executable]
    results = []
    with tempfile.TemporaryDirectory() as name:
        run_pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", directory := Path(name), ROOT)
        (wheel,) = directory.glob("*.whl")
        for python, source in product(pythons, [wheel, f"git+{ROOT.as_uri()}"]):
            results += check_installation(python, source, directory)
    print(f"\n{sum(results)} of {len(results)} passed")
    sys.exit(not all(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
