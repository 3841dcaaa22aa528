import json
from pathlib import Path

import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

NOTEBOOK = Path(__file__).parents[1] / "examples" / "notebook.ipynb"


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "symprob")
    yield shell
    InteractiveShell.clear_instance()


def test_cell_magic_solves_question_and_stores_model(shell):
    with capture_output() as captured:
        shell.run_cell_magic("prob", "model --digits 2", "P(A) = 1/3\nfind P(~A)")
    assert r"\frac{2}{3} \approx 0.67" in captured.outputs[0].data["text/markdown"]
    assert str(shell.user_ns["model"].value("P(A)")) == "1/3"


def test_cell_magic_without_question_displays_problem(shell):
    with capture_output() as captured:
        shell.run_cell_magic("prob", "", 'title "Coins"\nP(A) = 1/3')
    assert "Coins" in captured.outputs[0].data["text/html"]


def test_cell_magic_error_has_cell_line_number(shell):
    with pytest.raises(UsageError, match="<cell>:3"):
        shell.run_cell_magic("prob", "", "P(Rain) = 0.2\nfind P(Rian)")


def test_run_cell_executes_example_notebook_without_error(shell):
    cells = json.loads(NOTEBOOK.read_text("utf-8"))["cells"]
    with capture_output() as captured:
        for cell in cells:
            if cell["cell_type"] == "code":
                shell.run_cell("".join(cell["source"])).raise_error()
    assert "18/217" in captured.outputs[0].data["text/plain"]
