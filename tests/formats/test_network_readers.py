"""One small network in each tool's file format, and invalid variants of those files."""

from fractions import Fraction

import pytest

from symprob.core.diagnostics import InputError, LimitError
from symprob.core.terms import evaluate_expr, iter_assignments
from symprob.formats.networks import read_network_bytes

BNLEARN = """network unknown {
}
variable Soil {
  type discrete [ 2 ] { sand, clay };
}
variable Rain {
  type discrete [ 3 ] { <5, 5-20/day, >=20.5 };
}
variable Crop {
  type discrete [ 2 ] { poor, good };
}
probability ( Soil ) {
  table 0.4, 0.6;
}
probability ( Rain ) {
  table 0.5, 0.3, 2e-1;
}
probability ( Crop | Soil, Rain ) {
  (sand, <5) 0.9, 0.1;
  (clay, <5) 0.7, 0.3;
  (sand, 5-20/day) 0.6, 0.4;
  (clay, 5-20/day) 0.2, 0.8;
  (sand, >=20.5) 0.2, 0.8;
  (clay, >=20.5) 0.55, 0.45;
}
"""
WITH_DEFAULT = BNLEARN.replace("  (clay, 5-20/day) 0.2, 0.8;\n", "").replace(
    "(sand, >=20.5) 0.2, 0.8;", "default 0.2 /* the rest */ 0.8;"
)
JAVABAYES = """// a farm
network "A farm" { property "made by hand; see http://example.org" ; }
probability ( "Crop" "Soil" "Rain" ) { table .9 .6 .2 .7 .2 .55  // poor
  .1 .4 .8 .3 .8 .45 ; }
variable "Soil" { type discrete[2] { "light sand" "clay" }; property "position = (1, 2)" ; }
variable "Rain" { type discrete[3] { "low" "some" "high" }; }
variable "Crop" { type discrete[2] { "poor" "good" }; }
probability ( "Soil" ) { table 0.4 0.6 ; }
probability ( "Rain" ) { table 0.5 0.3 0.2 ; }
"""
HUGIN = """net { node_size = (80 40); HR_Desc = "50% of \\"it\\"; }"; }
node Soil { label = "the soil"; states = ("sand" "clay"); }
discrete node Rain { states = ("" "" ""); subtype = interval; state_values = (0 5 20 infinity); }
node Crop { states = ("poor" "good"); }
potential (Soil) { data = (40 60); }
potential (Rain |) { data = (5 3 2); }
potential (Crop | Soil Rain) {
  data = (((9 1)  % Soil=sand; (low)
    (6 4) (1 4)) ((0.7 0.3) (2E-001 0.8) (11 9)));
  experience = (1 1 1 1 1 1);
}
"""
XMLBIF = """<?xml version="1.0"?>
<BIF VERSION="0.3" xmlns="urn:example:bif"><NETWORK><NAME>farm</NAME>
<VARIABLE TYPE="nature"><NAME>Soil</NAME><OUTCOME>sand</OUTCOME><OUTCOME>clay</OUTCOME></VARIABLE>
<VARIABLE><NAME>Rain</NAME><OUTCOME>&lt;5</OUTCOME><OUTCOME>b</OUTCOME><OUTCOME>c</OUTCOME></VARIABLE>
<VARIABLE><NAME>Crop</NAME><OUTCOME>poor</OUTCOME><OUTCOME>good</OUTCOME></VARIABLE>
<DEFINITION><FOR>Soil</FOR><TABLE>0.4 0.6</TABLE></DEFINITION>
<DEFINITION><FOR>Rain</FOR><TABLE>0.5 0.3 0.2</TABLE></DEFINITION>
<DEFINITION><FOR>Crop</FOR><GIVEN>Soil</GIVEN><GIVEN>Rain</GIVEN>
<TABLE>.9 .1 .6 .4 .2 .8 .7 .3 .2 .8 .55 .45</TABLE></DEFINITION>
</NETWORK></BIF>
"""
XDSL = """<smile version="1.0" id="farm"><nodes>
<cpt id="Soil"><state id="sand"/><state id="clay"/><probabilities>.4 .6</probabilities></cpt>
<cpt id="Rain"><state id="a"/><state id="b"/><state id="c"/>
<probabilities>0.5 0.3 0.2</probabilities></cpt>
<cpt id="Crop"><state id="poor"/><state id="good"/><parents>Soil Rain</parents>
<probabilities>.9 .1 .6 .4 .2 .8 .7 .3 .2 .8 .55 .45</probabilities></cpt>
</nodes></smile>
"""
UAI = """BAYES
3
2 3 2
3
1 0
1 1
3 0 1 2
2 0.4 0.6
3 0.5 0.3 0.2
12 .9 .1 .6 .4 .2 .8 .7 .3 .2 .8 .55 .45
"""
SAMPLES = {
    "bnlearn.bif": BNLEARN,
    "default.bif": WITH_DEFAULT,
    "javabayes.bif": JAVABAYES,
    "farm.net": HUGIN,
    "class.net": "class farm { inputs = ();\n" + HUGIN.split("\n", 1)[1] + "}",
    "farm.xml": XMLBIF,
    "xml.bif": XMLBIF,
    "farm.xdsl": XDSL,
    "farm.uai": UAI,
}


def read_network_text(text, name):
    return read_network_bytes(text.encode(), name)


def get_percentages(table):
    return [
        100 * evaluate_expr(table.get_entry(assignment))
        for assignment in iter_assignments(table.parents + table.heads)
    ]


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_read_network_returns_same_tables_for_every_format(name, encoding):
    content = SAMPLES[name].replace("\n", "\r\n").encode(encoding)
    soil, rain, crop = read_network_bytes(content, name).tables
    assert get_percentages(soil) == [40, 60]
    assert get_percentages(rain) == [50, 30, 20]
    assert crop.parents == (soil.variable, rain.variable)
    assert get_percentages(crop) == [90, 10, 60, 40, 20, 80, 70, 30, 20, 80, 55, 45]


def test_read_network_keeps_state_labels_and_descriptions():
    assert read_network_text(BNLEARN, "a.bif").variables["Rain"].states == (
        "<5",
        "5-20/day",
        ">=20.5",
    )
    with_space = BNLEARN.replace("sand", "wet sand")
    assert read_network_text(with_space, "a.bif").variables["Soil"].states[0] == "wet sand"
    assert read_network_text(HUGIN, "a.net").variables["Rain"].states[1] == "5 - 20"
    assert read_network_text(HUGIN, "a.net").variables["Soil"].description == "the soil"


def test_read_network_normalizes_rounded_row_with_note():
    problem = read_network_text(
        BNLEARN.replace("0.5, 0.3, 2e-1", "0.333333, 0.333333, 0.333333"), "a.bif"
    )
    assert get_percentages(problem.tables[1]) == [Fraction(100, 3)] * 3
    assert [dict(note.arguments)["rows"] for note in problem.notes] == [1]
    assert not read_network_text(BNLEARN, "a.bif").notes


def test_read_network_returns_zero_one_table_for_xdsl_deterministic_node():
    node = """<deterministic id="Wet"><state id="no"/><state id="yes"/><parents>Rain</parents>
        <resultingstates>no yes yes</resultingstates></deterministic></nodes>"""
    table = read_network_text(XDSL.replace("</nodes>", node), "a.xdsl").tables[-1]
    assert get_percentages(table) == [100, 0, 0, 100, 0, 100]


def test_read_network_returns_missing_entries_for_hugin_potential_without_data():
    table = read_network_text(HUGIN.replace("data = (40 60);", ""), "a.net").tables[0]
    assert [entry for _, entry in table.iter_entries()] == [None, None]


CYCLE = "( Soil | Crop ) {\n  default 0.4"
ERROR_CASES = [
    ("bnlearn.bif", "0.9, 0.1", "0.9, 0.2", 18, "P(Crop | Soil = sand, Rain = <5) sums to 1.1"),
    ("bnlearn.bif", "0.9, 0.1", "0.9, 0.10002", 18, "sums to 1.00002"),
    ("bnlearn.bif", "0.9, 0.1", "1.1, -0.1", 18, "'-0.1' in this table is not a probability"),
    ("bnlearn.bif", "0.9, 0.1", "0,9, 0,1", 19, "needs 2 numbers, but has 4"),
    ("bnlearn.bif", "(sand, <5)", "(loam, <5)", 19, "Soil has no state 'loam'"),
    ("bnlearn.bif", "(clay, <5)", "(sand, <5)", 20, "given twice"),
    ("bnlearn.bif", "(clay, <5) 0.7, 0.3;", "", 18, "P(Crop | Soil = clay, Rain = <5) is missing"),
    ("bnlearn.bif", "| Soil", "| Soyl", 18, "no variable named 'Soyl'"),
    ("bnlearn.bif", "( Soil ) {\n  table 0.4", CYCLE, 12, "cycle: Soil -> Crop -> Soil"),
    ("bnlearn.bif", "discrete [ 3 ]", "continuous [ 3 ]", 6, "Rain is a continuous node"),
    ("bnlearn.bif", "[ 3 ]", "[ 4 ]", 6, "said to have 4 states"),
    ("bnlearn.bif", "poor, good", "poor, poor", 9, "the state poor twice"),
    ("bnlearn.bif", "0.45;\n}\n", "0.45", 24, "the file ends"),
    ("farm.net", "node Crop", "decision Crop", 4, "Crop is a decision node"),
    ("farm.net", "node Crop", "continuous node Crop", 4, "Crop is a continuous node"),
    ("farm.net", "data = (40 60)", "model_data = (Binomial(1, 0.6))", 5, "a Hugin expression"),
    ("farm.net", "potential (Soil) { data = (40 60); }", "", 2, "Soil has no table"),
    ("farm.xml", '"nature"', '"utility"', 3, "Soil is a utility node"),
    ("farm.xml", '"0.3"', '"0.2"', 2, "XMLBIF 0.2"),
    ("farm.xml", "0.4 0.6</TABLE>", "0.4 0.6", 6, "not valid XML"),
    ("farm.xml", "<BIF ", '<!DOCTYPE BIF [<!ENTITY a "b">]><BIF ', 2, "entities"),
    ("farm.xdsl", "</nodes>", '<noisymax id="N"/></nodes>', 7, "N is a noisy-MAX node"),
    ("farm.xdsl", '"Rain">', '"Rain" dynamic="plate">', 3, "dynamic network"),
    ("farm.uai", "BAYES", "MARKOV", 1, "Markov network"),
    ("farm.uai", "3 0 1 2", "3 0 1 7", 10, "no variable named 'X7'"),
]


@pytest.mark.parametrize(("name", "original", "replacement", "line", "message"), ERROR_CASES)
def test_read_network_error_has_message_line_and_hint(name, original, replacement, line, message):
    with pytest.raises(InputError) as error_info:
        read_network_text(SAMPLES[name].replace(original, replacement), name)
    assert message in error_info.value.message
    assert (error_info.value.place.line, bool(error_info.value.hint)) == (line, True)


def test_read_network_rejects_huge_exponent_before_evaluation():
    with pytest.raises(LimitError, match="digits"):
        read_network_text(BNLEARN.replace("2e-1", "2e-999999999"), "a.bif")
