"""Fitting of variables and tables to a data sheet, according to a `LearningPlan`."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

from symprob.core import limits
from symprob.core.diagnostics import InputError, LimitError, SourceLocation, suggest_name
from symprob.core.messages import DisplayTable, Message, create_message
from symprob.core.problems import Graph, Table
from symprob.core.terms import Variable, to_expr
from symprob.formats.sheets import Sheet
from symprob.learning import cells, columns
from symprob.learning.columns import Column
from symprob.learning.features import GaussianTable, WordsTable
from symprob.learning.plan import LearningPlan, LearningResult
from symprob.learning.records import Records, extract_records
from symprob.learning.tables import EmpiricalTable, FrequencyTable, UniformPriorTable

MAX_DISPLAYED_ROWS, MAX_DISPLAYED_COLUMNS = 40, 8  # of records that a handout can print


def learn_tables(sheet: Sheet, plan: LearningPlan) -> LearningResult:
    _validate_plan(plan)
    if not sheet.line_numbers:
        raise InputError("there are no records under the header", "Add some.", sheet.get_location())
    record_sheet, weights, notes = extract_records(sheet, plan)
    column_indices = _get_column_indices(record_sheet, plan)
    columns_by_name = {}
    for name, column_index in column_indices.items():
        column = _parse_column(record_sheet, column_index, name, plan)
        skip_note = _check_column(column, plan, record_sheet.get_location(None, column_index))
        if skip_note is None:
            columns_by_name[name] = column
        notes += [skip_note] if skip_note else column.notes
    records = Records({column.variable: column for column in columns_by_name.values()}, weights)
    if not columns_by_name or not records.get_tally(()).counts:
        raise InputError("there is nothing to count", "Add some records.", sheet.get_location())
    variables = {name: column.variable for name, column in columns_by_name.items()}
    if plan.method == "observe":
        table = EmpiricalTable(records, plan.location)
        return LearningResult(variables, (table,), None, tuple(notes))
    parents = _resolve_parents(variables, plan)
    tables = _generate_tables(records, parents, plan)
    if plan.method == "learn" and plan.parents:
        isolated_variables = tuple(v for name, v in variables.items() if name not in plan.parents)
        if isolated_variables:
            notes.append(create_message("data.in_no_arrow", variables=isolated_variables))
    return LearningResult(
        variables, tuple(tables), Graph(parents), tuple(notes), _build_data_summary(sheet, plan)
    )


def _build_data_summary(sheet: Sheet, plan: LearningPlan) -> tuple[Message | DisplayTable, ...]:
    """Return the records and method for display, or () if `sheet` is too large to print."""
    if len(sheet.line_numbers) > MAX_DISPLAYED_ROWS or len(sheet.header) > MAX_DISPLAYED_COLUMNS:
        return ()
    rows = tuple(tuple(map(cells.normalize_label, row)) for row in sheet.iter_rows())
    messages = [create_message(f"problem.{plan.method}", target=plan.target)]
    messages += [
        create_message(f"problem.{feature.kind}", name=name)
        for name, feature in plan.features.items()
    ]
    if plan.smoothing:
        scope = "all" if plan.prior == "smoothed" or plan.method == "learn" else "features"
        amount = to_expr(plan.smoothing, "decimal")
        messages.append(create_message(f"problem.smooth_{scope}", amount=amount))
    messages += [create_message("problem.equal_priors")] * (plan.prior == "equal")
    return DisplayTable(sheet.header, rows, label_column_count=0), *messages


def _validate_plan(plan: LearningPlan) -> None:
    if plan.smoothing < 0:
        raise InputError("smoothing cannot be negative", "Use 1 for Laplace's rule.", plan.location)
    for name, feature in plan.features.items():
        if plan.method != "naive_bayes" or name == plan.target:
            raise InputError(
                f"{name} is not a feature of a naive Bayes classifier",
                "Name the class, which must be another column: naive_bayes CLASS.",
                feature.location,
            )
    if plan.method == "learn" and plan.parents is None:
        raise InputError(
            "there is no network to learn",
            "Add arrows, as in A -> B, or leave out `learn` to use the observed frequencies.",
            plan.location,
        )


def _get_column_indices(sheet: Sheet, plan: LearningPlan) -> dict[str, int]:
    """Return each named column's index. A heading is normalized to the problem's spelling."""
    known_names = (
        _get_required_columns(plan).keys()
        | plan.declared_variables.keys()
        | (plan.parents or {}).keys()
    )
    headings = [plan.normalize_name(cells.normalize_label(heading)) for heading in sheet.header]
    names_by_key = {
        cells.get_key(name): name for name in sorted(known_names) if name not in headings
    }
    column_indices: dict[str, int] = {}
    for column_index, heading in enumerate(headings):
        name = (
            heading if heading in known_names else names_by_key.get(cells.get_key(heading), heading)
        )
        if name and column_indices.setdefault(name, column_index) != column_index:
            message = f"two columns are named {name}"
            raise InputError(message, "Rename one of them.", sheet.get_location(None, column_index))
    for name, location in _get_required_columns(plan).items():
        if name not in column_indices:
            closest_name = suggest_name(name, column_indices)
            hint = (
                f"Did you mean {closest_name}?"
                if closest_name
                else f"It has {', '.join(column_indices)}."
            )
            raise InputError(f"the data has no column named {name}", hint, location)
    return column_indices


def _get_required_columns(plan: LearningPlan) -> dict[str, SourceLocation | None]:
    """Return the column names that `plan` requires, each with the location that requires it."""
    required_columns = {name: feature.location for name, feature in plan.features.items()}
    if plan.method == "naive_bayes":
        required_columns[plan.target] = plan.location
    if plan.method == "learn":
        for name, parents in (plan.parents or {}).items():
            if name not in plan.names_with_tables:
                required_columns |= dict.fromkeys((name, *parents), plan.location)
    return required_columns


def _parse_column(sheet: Sheet, column_index: int, name: str, plan: LearningPlan) -> Column:
    declared_variable = plan.declared_variables.get(name)
    description = declared_variable.description if declared_variable else ""
    if feature := plan.features.get(name):
        if declared_variable and declared_variable.states:
            raise InputError(
                f"{name} has a list of states, so it cannot be such a feature",
                "Declare it without states.",
                feature.location,
            )
        is_gaussian = feature.kind in ("gaussian", "population")
        variable = Variable(name, (), "gaussian" if is_gaussian else "words", None, description)
        return columns.parse_column(sheet, column_index, variable)
    if declared_variable and declared_variable.states:
        return columns.parse_column(sheet, column_index, declared_variable)
    return columns.infer_column(sheet, column_index, name, description)


def _check_column(column: Column, plan: LearningPlan, location: SourceLocation) -> Message | None:
    """Return None if `column` is usable, otherwise a note on why it is skipped.

    It is unusable if it is empty or has too many states, like a column of record IDs. Raise
    `InputError` or `LimitError` instead if `plan` requires it.
    """
    name, has_too_many_states = column.variable.name, len(column.variable.states) > limits.STATES
    if column.values_by_text and not has_too_many_states:
        return None
    if name not in _get_required_columns(plan):
        message_key = "data.too_many_states" if has_too_many_states else "data.empty_column"
        return create_message(message_key, name=name)
    if has_too_many_states:
        message = f"{name} has more than the limit of {limits.STATES:,} states"
        raise LimitError(message, "Group its values.", location)
    raise InputError(f"the column {name} is empty", "Fill it in.", location)


def _resolve_parents(
    variables: Mapping[str, Variable], plan: LearningPlan
) -> dict[Variable, tuple[Variable, ...]]:
    stated_parents = plan.parents or {}
    parents = {}
    for name, variable in variables.items():
        parent_names: Collection[str] = stated_parents.get(name, ())
        if plan.method == "naive_bayes" and name != plan.target:
            parent_names = dict.fromkeys((plan.target, *parent_names))
        if name not in plan.names_with_tables and not (set(parent_names) <= variables.keys()):
            raise InputError(
                f"{name} cannot be learnt, because a parent of it is not a column",
                "Check the arrows into it.",
                plan.location,
            )
        parents[variable] = tuple(variables[p] for p in parent_names if p in variables)
    return parents


def _generate_tables(
    records: Records, parents: Mapping[Variable, tuple[Variable, ...]], plan: LearningPlan
) -> Iterator[Table]:
    for variable, parent_variables in parents.items():
        if variable.name in plan.names_with_tables:
            continue
        if any(not parent.states for parent in parent_variables) or (
            not variable.states and len(parent_variables) > 1
        ):
            raise InputError(
                "a gaussian or words feature can have no arrow but the one from the class",
                "Remove the arrow.",
                plan.location,
            )
        smoothing = plan.smoothing
        if variable.name == plan.target and plan.prior != "smoothed":
            smoothing = Fraction(0)
        if feature := plan.features.get(variable.name):
            tally = records.get_tally((*parent_variables, variable))
            common_arguments = variable, parent_variables, tally, feature.location
            if variable.kind == "gaussian":
                yield GaussianTable(*common_arguments, feature.kind == "population")
            else:
                yield WordsTable(*common_arguments, feature.kind == "present", smoothing)
        elif variable.name == plan.target and plan.prior == "equal" and not parent_variables:
            yield UniformPriorTable(variable, (), [1] * len(variable.states), plan.location)
        else:
            table = FrequencyTable.from_records(
                records, variable, parent_variables, smoothing, plan.location
            )
            yield replace(table, is_feature=[p.name for p in parent_variables] == [plan.target])
