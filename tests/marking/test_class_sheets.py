"""Class sheets and rosters, typed by a teacher or exported from a learning management system."""

import csv
import json
from fractions import Fraction
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

import symprob
from symprob.cli import create_command_group
from symprob.core.diagnostics import InputError
from symprob.marking import Submission, read_submissions
from symprob.marking.roster import read_roster
from tests.typesetting import extract_pdf_text

# P(T) = 0.0045 + 0.04975 = 0.05425, and P(D | T) = 0.0045/0.05425 = 0.08295.
PROBLEM = "P(D) = 0.005; P(T | D) = 0.9; P(T | ~D) = 0.05\nfind P(T), P(D | T)"
ANSWERS = ["0.054", "0.083"]
EXERCISE = "param p in {0.1, 0.2, 0.3, 0.4}; P(A) = p; find P(~A)"
MOODLE = "Last name,First name,Email address,State,Started on,Completed,Time taken,Grade/2.00"
MOODLE_ROW = "Lee,Ann,ann@example.org,Finished,1 May,1 May,5 mins,0.00"
CANVAS = "name,id,sis_id,section,section_id,section_sis_id,submitted,attempt"
CANVAS_ROW = "Ann Lee,11,A1,Sec A,5,,2027-01-08 10:00:00 UTC,1"
FORMS = "ID,Start time,Completion time,Email,Name,Total points,Quiz feedback,Last modified time"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("quiz.prob").write_text(PROBLEM)
    Path("exercise.prob").write_text(EXERCISE)


def write_csv(text, name="sheet.csv"):
    Path(name).write_text("\n".join(text.split(" // ")) + "\n", "utf-8")
    return Path(name)


def read_class_sheet(text, selectors=(), problem=PROBLEM, **options):
    questions = list(enumerate(symprob.parse(problem).questions(), 1))
    return read_submissions(write_csv(text), questions, selectors, **options)


def run_command(*arguments):
    return CliRunner().invoke(create_command_group(), list(map(str, arguments)))


def mark_sheet(text, *options, problem="quiz.prob"):
    result = run_command("mark", problem, write_csv(text), "-o", "out", *options)
    assert result.exit_code == 0, result.stderr
    return read_marks()


def read_marks():
    with open("out/marks.csv", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def get_totals(marks):
    return [(row["student"], row["total"]) for row in marks]


@pytest.mark.parametrize(
    "text",
    [
        "Name:,Q1:,Q2: // Ann Lee,0.054,0.083",
        "Name:,Q1,Q2 // Ann Lee,0.054,0.083",
        "Student:,Dr Roy // Quiz 3,Autumn,2027 // Name,Q1,Q2 // Ann Lee,0.054,0.083",
        "Name,I agree to the honour code,Q2,Q1 // Ann Lee,yes,0.083,0.054",
        "Name,Q1 answer,Q1 mark,Q2 answer,Q2 mark // Ann Lee,0.054,1,0.083,1",
        "Name,Part (a),Part (b),Total // Ann Lee,0.054,0.083,2",
        "1. Your name,2. Find P(D|T),3. Find P(T) // Ann Lee,0.083,0.054",
        "Name,1. Find P(D | T),2. Find P(T) // Ann Lee,0.083,0.054",
        "Name,P(T) = ?,Since P(T) = 0.05 what is P(D∣T)? // Ann Lee,0.054,0.083",
        "Forename,Surname,Q1,Q2 // Ann,Lee,0.054,0.083",
        "Prénom,Nom,Q1,Q2 // Ann,Lee,0.054,0.083",
        "Name,What is your name?,Q1,Q2 // Ann Lee,ann lee,0.054,0.083",
        f"{CANVAS},900: Read this,0.0,902: Find P(D | T),1.0,901: Find P(T),1.0,n correct,score"
        f" // {CANVAS_ROW},,0,0.083,0,0.054,0,0,0",
        f"{MOODLE},Question 1,Response 1,Right answer 1,Question 2,Response 2,Right answer 2"
        f" // {MOODLE_ROW},Find P(D | T),0.083,-,Find P(T),0.054,-",
        "Timestamp,Email Address,Total score,Name,Name [Score],P(T),P(T) [Score],P(T) [Feedback],"
        "P(D|T),P(D|T) [Score] // 1/8/2027 10:00,a@example.org,0 / 2,Ann Lee,0,0.054,0,,0.083,0",
        f"{FORMS},Your full name,Points - Your full name,Find P(T),Points - Find P(T),"
        "Find P(D|T),Feedback - Find P(D|T)"
        " // 1,1/8/27,1/8/27,anonymous,,0,,,Ann Lee,,0.054,,0.083,",
    ],
)
def test_read_submissions_identifies_student_and_answers_by_heading(text):
    (submission,) = read_class_sheet(text)
    assert sorted(submission.student.split()) == ["Ann", "Lee"]
    assert submission.read_working() == ANSWERS


@pytest.mark.parametrize(
    ("problem", "header"),
    [
        ('P(A) = 0.2; find "b": P(A); find "a": P(~A)', "Name,(a),(b)"),
        ('P(A) = 0.2; find "prior": P(A); find "total": P(~A)', "Name,Total,Prior"),
    ],
)
def test_read_submissions_prefers_labels_to_numbers(problem, header):
    submissions = read_class_sheet(f"{header} // s,0.8,0.2", problem=problem)
    assert submissions[0].read_working() == ["0.2", "0.8"]


@pytest.mark.parametrize(
    "header",
    [
        "Name,Working 1,Answer 1,Working 2,Answer 2",
        "1. Your name,2. The first value,3. The second value",
        "Name,Total probability,Posterior",
        "Name,Total,Posterior",
        "Name,Q1,Q1 answer,Q2,Q2 answer",
        "Name,Q1",
        "Name,Q1,,Q2,",
        "Name,Find P(T),Final value,Find P(D|T),Final value",
        "Name,Q1,Q2,Anything else",
        "Name,Response 1,Response 2,Response 3",
        "Name,P(T),Working for P(T),P(D|T)",
        "Name,1. Find P(D|T),2. And the other one?",
        "Who,first,second",
        "name,900: Read this,0.0,901: What is the chance?,1.0",
        "Ann,0.054,0.083",
        "Ann,P(T) = 0.054,P(D|T) = 0.083",
    ],
)
def test_read_submissions_requires_column_option_for_unclear_headings(header):
    row = ",".join("7" * (header.count(",") + 1))
    with pytest.raises(InputError, match=r"(?s)which columns.*--column") as error_info:
        read_class_sheet(f"{header} // {row}")
    assert error_info.value.place.line == 1


def test_read_submissions_rejects_grades_report():
    with pytest.raises(InputError, match="holds no answers"):
        read_class_sheet(f"{MOODLE},Q. 1 /1.00,Q. 2 /1.00 // {MOODLE_ROW},1.00,0.00")


def test_read_submissions_selects_column_by_unique_part_of_heading():
    text = "name,901: Find the total,1.0,902: Find the posterior,1.0 // s,0.054,0,0.083,0"
    assert read_class_sheet(text, ["901", "Posterior"])[0].read_working() == ANSWERS
    with pytest.raises(InputError, match="matches"):
        read_class_sheet(text, ["Find", "902"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Name,Q1,Q2 // a,0.083,0.054", "answers Q1 more often"),
        ("Name,Q1,Q2 // a,1,1 // b,0,1", "may not hold the answers to Q1"),
        ("Name,Response 1,Response 2 // a,,0.083 // b,,0.083", "may not hold the answers to Q1"),
        ("Name,Answer // a,0.054", "may not hold the answers to Q2"),
    ],
)
def test_mark_rejects_columns_that_contradict_their_headings(text, message):
    result = run_command("mark", "quiz.prob", write_csv(text), "-o", "out")
    assert result.exit_code == 2 and message in result.stderr
    assert not Path("out").exists()


def test_mark_accepts_columns_confirmed_by_column_option():
    marks = mark_sheet("Name,Q1,Q2 // a,1,0.083 // b,0,0.083", "--column", "Q1", "--column", "Q2")
    assert get_totals(marks) == [("a", "1"), ("b", "1")]


@pytest.mark.parametrize(
    "row",
    [
        "Total,0.9,0.5",
        "Overall average,0.3,0.1",
        "Class mean:,0.3,0.1",
        "    Points Possible,1,1",
        "Units,probability,probability",
        ",decimal,decimal",
        "平均分,0.3,0.1",
    ],
)
def test_read_submissions_reports_and_skips_summary_row(row):
    messages = []
    text = f"Name,Q1,Q2 // {row} // Mark,0.1,0.2 // Sum Ting,0.5,0.7 // Max,0.3,0.5"
    submissions = read_class_sheet(text, report=messages.append)
    assert [(submission.student, submission.review_reason) for submission in submissions] == [
        ("Mark", None),
        ("Sum Ting", None),
        ("Max", None),
    ]
    assert any(message.startswith("Line 2 is not a student") for message in messages)


@pytest.mark.parametrize("row", ["Moyenne,0.2,0.3", ",0.054,0.083", "Total correct,1,0"])
def test_read_submissions_flags_possible_non_student_row_for_review(row):
    submissions = read_class_sheet(f"Name,Q1,Q2 // a,0.1,0.2 // b,0.3,0.4 // {row}")
    assert [submission.review_reason for submission in submissions] == [
        None,
        None,
        "line 4 may not be a student",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Name,Q1,Q2 // text,number,number // a,0.1,0.2", ["text"]),
        ("Name,Q1,Q2 // a,0.1,0.2 // Mean,0.1,0.2 // Exported today,,", ["Exported today"]),
        ("Name,ID,Q1,Q2 // a,1,0.1,0.2 // b,2,0.1,0.2 // Moyenne,,0.1,0.2", ["Moyenne"]),
    ],
)
def test_read_submissions_flags_subheader_and_footer_for_review(text, expected):
    assert [
        submission.student for submission in read_class_sheet(text) if submission.review_reason
    ] == expected


def test_read_submissions_requires_column_option_for_column_of_uploads():
    with pytest.raises(InputError, match="'Upload' may hold some"):
        read_class_sheet("Name,Upload,Q1,Q2 // a,,0.054,0.083 // b,work.pdf,,")


def test_mark_groups_numbered_attempts_without_id():
    marks = mark_sheet("Name,Attempt,Q1,Q2 // Ann,1,0.5,0.5 // Ann,2,0.054,0.083")
    assert get_totals(marks) == [("Ann", "")]


def test_mark_groups_attempts_by_student():
    text = "Name,ID,Q1,Q2 // Ann,1,0.054,0.083 // Ann,2,0.054,0.5 // Ann,1,0.054,0.5"
    marks = mark_sheet(text)
    assert get_totals(marks) == [("Ann", ""), ("Ann", "1")]
    assert marks[0]["for a person"] == "2 attempts: line 2 earns 2, line 4 earns 1"
    assert get_totals(mark_sheet(text, "--best-attempt")) == [("Ann", "2"), ("Ann", "1")]


def test_mark_flags_rows_sharing_only_name_or_id_for_review():
    rows = ["Ann Lee,", '"Lee, Ann",', "Bo,7", "Cy,7", "Di,8"]
    marks = mark_sheet(" // ".join(["Name,ID,Q1,Q2", *(f"{row},0.054,0.083" for row in rows)]))
    assert [row["total"] for row in marks] == ["", "", "", "", "2"]


def test_mark_treats_anonymous_form_responses_as_separate_students():
    rows = [f"{n},1/8/27,1/8/27,anonymous,{name},0,,,0.054,0.083" for n, name in enumerate("aba")]
    marks = mark_sheet(" // ".join([f"{FORMS},Q1,Q2", *rows]))
    assert get_totals(marks) == [("a", ""), ("a", ""), ("b", "2")]


@pytest.mark.parametrize(
    "cell",
    [
        *("hw.pdf", "my work.DOCX", "IMG_0042.heic", "scan 2.jpg", "answer.xopp", "作业.pdf"),
        *("Attachments: hw.pdf (120.5 KB)", "https://example.org/open?id=1"),
        *("#NAME?", "#DIV/0!", "#N/A", "#WERT!", "#¡VALOR!", "#ERROR!", "Err:502", "########"),
        *("3/4/2027", "04.03.27", "2027/3/4", "4 March 2027", "Mar 4", "04-Mar-27", "Mar-04"),
        *("04. Mrz", "2027年3月4日", "3/4/2027 0:00", "2027-03-04 00:00:00", "01:03:00"),
        *("4-Mar", "2027-03-04"),
    ],
)
def test_read_working_rejects_file_error_or_date_cell(cell):
    with pytest.raises(InputError, match="an answer"):
        Submission("s", (cell,)).read_working()


@pytest.mark.parametrize(
    "cell",
    ["3/4", "18/217", "1 - p", "8.3e-2", "1:11", "0.083 i.e. 8%", "P(A).P(B)", "p.q", "#1 0.5"],
)
def test_read_working_does_not_mistake_mathematics_for_date_or_file(cell):
    assert Submission("s", (cell,)).read_working() == cell


def test_mark_flags_workbook_error_cell_for_review():
    workbook = openpyxl.Workbook()
    for row in (["Name", "Q1", "Q2"], ["a", 0.054, "#DIV/0!"], ["b", 0.054, 0.083]):
        workbook.active.append(row)
    workbook.save("sheet.xlsx")
    assert run_command("mark", "quiz.prob", "sheet.xlsx", "-o", "out").exit_code == 0
    assert get_totals(read_marks()) == [("a", ""), ("b", "2")]


def test_mark_unwraps_lms_markup():
    cells = r"[LaTeX: \frac{217}{4000}] (/equation_images/x?scale=1),_P_(_D_|_T_) = 0.083"
    assert get_totals(mark_sheet(f"Name,Q1,Q2 // a,{cells}")) == [("a", "2")]


def test_mark_prints_missing_characters_as_code_points_in_pdf():
    marks = mark_sheet("Name,Q1,Q2 // 김민수,0.054,0.083 // 김,hw.pdf,", "--format", "pdf")
    assert get_totals(marks) == [("김민수", "2"), ("김", "")]
    assert "2 out of 2" in extract_pdf_text(Path("out", marks[0]["feedback"]))
    assert "U+AE40" in extract_pdf_text(Path("out/summary.pdf"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann Lee // Bo Roy", [("Ann Lee",), ("Bo Roy",)]),
        ("Full name // Ann Lee // Bo Roy", [("Ann Lee",), ("Bo Roy",)]),
        ("Ann Lee,901 // Bo Roy,902", [("Ann Lee", "901"), ("Bo Roy", "902")]),
        ("901,Ann,Lee // 902,Bo,Roy", [("Ann Lee", "901"), ("Bo Roy", "902")]),
        ("Nom,Matricule // Ann,901 // Bo,902", [("Ann", "901"), ("Bo", "902")]),
        ("Nom,Matricule // Ann,901", [("Ann", "901")]),
        ("A B,a@x.org,Student // C D,c@x.org,Student", [("A B", "a@x.org"), ("C D", "c@x.org")]),
        ("student-01 // student-02", [("student-01",), ("student-02",)]),
        (
            "Class 3B // Surname,Forename // Lee,Ann // Lee,Bo // Total,",
            [("Lee Ann",), ("Lee Bo",)],
        ),
        ('Student,ID //     Points Possible, // "Lee, Ann",11', [("Lee, Ann", "11")]),
        ("Name,ID // Ann,901 // Bo,902 // Total,2", [("Ann", "901"), ("Bo", "902")]),
    ],
)
def test_read_roster_keeps_every_student(text, expected):
    assert read_roster(write_csv(text)) == expected


def create_versions(roster):
    result = run_command("variants", "exercise.prob", "--roster", write_csv(roster), "-o", "quiz")
    assert result.exit_code == 0, result.stderr
    versions = json.loads(Path("quiz/versions.json").read_text("utf-8"))["versions"]
    return [float(1 - Fraction(version["values"]["p"])) for version in versions]


def test_mark_matches_name_to_roster_in_either_order():
    ann, bo, cy = create_versions("Surname,Forename,ID // Lee,Ann,901 // Lee,Bo,902 // Roy,Cy,903")
    text = f'Name,ID,Q1 // Ann Lee,,{ann} // "Lee, Bo",,{bo} // C. Roy,903,{cy} // Di Fox,901,{cy}'
    marks = mark_sheet(text, "--versions", "quiz", problem="exercise.prob")
    assert [row["total"] for row in marks] == ["1", "1", "1", ""]


def test_mark_reads_versions_file_of_first_release():
    # As release 0.1.0 wrote it, with the name in the order of the roster's columns.
    Path("versions.json").write_text(
        '{"format": 1, "seed": 1, "versions": [{"version": 1, "student": ["Lee Ann", "901"], '
        '"values": {"p": "0.1"}, "answers": [{"answer": "9/10", "decimal": "0.9"}]}]}'
    )
    options = ["--versions", "versions.json"]
    marks = mark_sheet("Name,Q1 // Ann Lee,0.9", *options, problem="exercise.prob")
    assert get_totals(marks) == [("Ann Lee", "1")]


def test_mark_requires_versions_option_for_exercise_with_versions():
    result = run_command("mark", "exercise.prob", write_csv("Name,Q1 // a,0.9"), "-o", "out")
    assert result.exit_code == 2 and "--versions" in result.stderr
    assert not Path("out").exists()


def test_variants_backs_up_replaced_files():
    Path("quiz").mkdir()
    Path("quiz/solutions.tex").write_text("my own solutions")
    command = ["variants", "exercise.prob", "-n", 2, "--format", "tex", "-o", "quiz"]
    assert "earlier-1" in run_command(*command).stderr
    Path("quiz/sheets.tex").write_text("edited")
    assert [run_command(*command).exit_code for _ in range(2)] == [0, 0]
    backups = {path.as_posix(): path.read_text() for path in Path("quiz").glob("earlier-*/*")}
    assert backups == {
        "quiz/earlier-1/solutions.tex": "my own solutions",
        "quiz/earlier-2/sheets.tex": "edited",
    }


def test_variants_writes_nothing_if_output_is_input():
    Path("quiz").mkdir()
    roster = write_csv("Ann // Bo", "quiz/sheets.txt")
    options = ["--roster", roster, "--format", "text", "-o", "quiz"]
    assert run_command("variants", "exercise.prob", *options).exit_code == 2
    assert list(Path("quiz").iterdir()) == [roster] and roster.read_text() == "Ann\nBo\n"
