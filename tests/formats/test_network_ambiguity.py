"""Network files with an ambiguous parent order, or with rounded rows."""

from fractions import Fraction

import pytest

import symprob

ASYMMETRIC = "0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6"
SYMMETRIC = "0.1 0.9 0.2 0.8 0.2 0.8 0.4 0.6"
STATES = '<state id="0"/><state id="1"/>'
XDSL = f"""<smile version="1.0" id="n"><nodes>
<cpt id="X0">{STATES}<probabilities>0.2 0.8</probabilities></cpt>
<cpt id="X1">{STATES}<probabilities>0.5 0.5</probabilities></cpt>
<cpt id="X2">{STATES}<parents>X0 X1</parents><probabilities>{{table}}</probabilities></cpt>
</nodes><extensions><genie version="1.0" app="{{marker}}"/></extensions></smile>"""
UAI = """c a comment line
BAYES 3  2 2 2  3
1 0 {marker}
1 1 {marker}
3 0 1 2 {marker}
2 0.2 0.8  2 0.5 0.5
8 {table}
"""
ROW_FORMATS = {
    "a.uai": "BAYES 1 {size} 1 1 0 {size} {row}",
    "a.bif": "variable X0 {{ type discrete [{size}] {{ {states} }}; }}"
    "probability (X0) {{ table {row}; }}",
}


def load_network(path, text):
    path.write_text(text)
    return symprob.load(path)


@pytest.mark.parametrize(
    ("name", "template", "agrum_marker", "other_marker", "line"),
    [("a.xdsl", XDSL, "aGrUM 3.3.1", "GeNIe 4.0", 4), ("a.uai", UAI, "  # Rain", "", 7)],
    ids=["xdsl", "uai"],
)
def test_load_rejects_agrum_file_only_if_parent_order_matters(
    tmp_path, name, template, agrum_marker, other_marker, line
):
    def compute_marginal(table, marker):
        model = load_network(tmp_path / name, template.format(table=table, marker=marker))
        return model.value("P(X2 = 0)")

    # 0.2 (0.1 + 0.2) / 2 + 0.8 (0.3 + 0.4) / 2, and the same with 0.2 for 0.3
    assert compute_marginal(ASYMMETRIC, other_marker) == Fraction("0.31")
    assert compute_marginal(SYMMETRIC, agrum_marker) == Fraction("0.27")
    with pytest.raises(symprob.InputError, match="table of X2 is ambiguous") as error_info:
        compute_marginal(ASYMMETRIC, agrum_marker)
    assert error_info.value.place.line == line and "BIF, XMLBIF" in error_info.value.hint


def load_row(path, row):
    size = len(row.split())
    states = ", ".join(map(str, range(size)))
    return load_network(path, ROW_FORMATS[path.name].format(size=size, states=states, row=row))


@pytest.mark.parametrize("name", ROW_FORMATS)
@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("0.333 0.333 0.333", "1/3"),
        ("0.17 0.17 0.17 0.17 0.17 0.17", "1/6"),
        ("3.3e-1 3.3e-1 3.3e-1 0", "1/3"),
        ("0.917 0.0833", "9170/10003"),
        ("0.5 0.17 0.17 0.17", "50/101"),
    ],
)
def test_load_normalizes_rounded_row(tmp_path, name, row, expected):
    model = load_row(tmp_path / name, row)
    assert model.value("P(X0 = 0)") == Fraction(expected)
    assert len(model.problem.notes) == 1


@pytest.mark.parametrize(
    "row",
    ["0.330 0.330 0.330", "0.5 0.46", "0.9 0.05", "0.3 0.6", "1 1 0 0", "0.6 0.5 0 0", "0.0 " * 30],
)
def test_load_rejects_row_beyond_rounding_error(tmp_path, row):
    with pytest.raises(symprob.InputError, match="sums to"):
        load_row(tmp_path / "a.uai", row)
