"""Turns a file of reviews, and one of staff grades, into a course."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from fairmark.grading.consensus.contested import is_mostly_declined
from fairmark.grading.consensus.types import Course, Floats, Ints, Round
from fairmark.sheets.numbers import numbers
from fairmark.sheets.reading import SheetError, Table, read_table
from fairmark.sheets.writing import unguarded


@dataclass(frozen=True)
class Assignment:
    """What the files say about a round beyond what the methods need."""

    name: str
    submissions: list[str]
    order: Floats  # per review, when its reviewer did it; NaN if unknown
    same_as: list[tuple[int, int]]  # pairs of identical submissions
    penalties: Floats | None = None  # per submission; a staff grade that is marked as a penalty, or NaN
    withheld_counts: Mapping[str, int] = field(default_factory=dict)  # graded reviews of mostly declined submissions


@dataclass(frozen=True)
class NamedCourse:
    course: Course
    assignments: list[Assignment]
    reviewers: list[str]


def read_course(reviews_path: Path, staff_path: Path | None, bottom: float, top: float) -> NamedCourse:
    table = read_table(
        reviews_path,
        required=("submission", "reviewer", "grade"),
        optional=("assignment", "text", "rating", "rank", "order", "same_as", "out_of", "practice"),
    )
    if not table.lines:
        raise SheetError(f"{table.name} has no reviews under its header.")
    assignment, submission, reviewer = (_ids(table, column) for column in ("assignment", "submission", "reviewer"))
    _refuse_repeats(table, zip(assignment, submission, reviewer, strict=True), "the same review")
    top_of = _tops(table, assignment, bottom, top)
    grade = np.array(_grades(table, assignment, bottom, top_of))
    rating, practice = np.array(numbers(table, "rating", 0, 10)), np.array(numbers(table, "practice", 0, 1))
    rank, order = np.array(numbers(table, "rank")), np.array(numbers(table, "order"))
    text = [unguarded(cell) for cell in table.columns.get("text", [""] * len(table.lines))]

    rows_of: defaultdict[str, list[int]] = defaultdict(list)
    for row, name in enumerate(assignment):
        rows_of[name].append(row)
    reviewed = {name: {submission[row] for row in rows} for name, rows in rows_of.items()}
    staff, penalty_by_key = _staff_grades(staff_path, reviewed, bottom, top_of) if staff_path else ({}, {})
    reviewer_index = _numbered(reviewer)

    rounds, assignments = [], []
    for name in reviewed | staff:
        staff_grades = staff.get(name, {})
        index = _numbered([*reviewed.get(name, ()), *staff_grades])
        rows = np.array(rows_of[name], dtype=np.int64)
        graded, withheld_counts = _withhold_mostly_declined(rows, submission, grade)
        rounds.append(
            Round(
                bottom=bottom,
                top=top_of[name],
                staff=np.array([staff_grades.get(each, np.nan) for each in index]),
                submission=_indices(submission, graded, index),
                reviewer=_indices(reviewer, graded, reviewer_index),
                grade=grade[graded],
                text=[text[row] for row in graded.tolist()],
                rank=rank[graded],
                rating=rating[graded],
                is_practice=bool((practice[rows] == 1).any()),
            )
        )
        same_as = _identical_pairs(table, rows_of[name], submission, index)
        penalties = np.array([penalty_by_key.get((name, each), np.nan) for each in index])
        assignments.append(Assignment(name, list(index), order[graded], same_as, penalties, withheld_counts))
    return NamedCourse(Course(rounds, len(reviewer_index)), assignments, list(reviewer_index))


def _withhold_mostly_declined(rows: Ints, submission: Sequence[str], grade: Floats) -> tuple[Ints, dict[str, int]]:
    """Return the graded `rows` that the methods may use, and the number withheld by submission id."""
    is_declined = np.isnan(grade[rows])
    graded = rows[~is_declined].tolist()
    declined_counts = Counter(submission[row] for row in rows[is_declined].tolist())
    graded_counts = Counter(submission[row] for row in graded)
    withheld = {
        key: graded_counts[key]
        for key, count in declined_counts.items()
        if is_mostly_declined(count, graded_counts[key])
    }
    return np.array([row for row in graded if submission[row] not in withheld], dtype=np.int64), withheld


def _tops(table: Table, assignment: Sequence[str], bottom: float, top: float) -> defaultdict[str, float]:
    """The top of each assignment's scale: its `out_of`, or else the one that was given for all."""
    tops: defaultdict[str, float] = defaultdict(lambda: top)
    for row, (name, out_of) in enumerate(zip(assignment, numbers(table, "out_of"), strict=True)):
        if not math.isnan(out_of) and (out_of <= bottom or tops.setdefault(name, out_of) != out_of):
            raise table.error(row, f"out_of must be above {bottom:g}, and the same throughout an assignment.")
    return tops


def _grades(
    table: Table, assignment: Sequence[str], bottom: float, top_of: defaultdict[str, float], column: str = "grade"
) -> list[float]:
    grades = numbers(table, column, bottom, max((top_of[name] for name in set(assignment)), default=bottom))
    for row, (name, grade) in enumerate(zip(assignment, grades, strict=True)):
        if grade > top_of[name]:
            raise table.error(row, f"the {column} {grade:g} is off the scale, which is {bottom:g} to {top_of[name]:g}.")
    return grades


def _staff_grades(
    path: Path, reviewed: dict[str, set[str]], bottom: float, top_of: defaultdict[str, float]
) -> tuple[dict[str, dict[str, float]], dict[tuple[str, str], float]]:
    """Grades, then penalties, by assignment and submission. A row with neither is not graded yet."""
    table = read_table(path, required=("submission", "grade"), optional=("assignment", "penalty"))
    submission, assignment = _ids(table, "submission"), _ids(table, "assignment")
    if "assignment" not in table.columns:
        assignment = [_only_assignment(table, row, each, reviewed) for row, each in enumerate(submission)]
    elif "" in reviewed:
        if len(set(assignment)) > 1:
            raise SheetError(f"{table.name} has several assignments, so the reviews need an assignment column too.")
        assignment = [""] * len(assignment)
    _refuse_repeats(table, zip(assignment, submission, strict=True), "a staff grade for the same submission")
    grades: dict[str, dict[str, float]] = {}
    for name, each, grade in zip(assignment, submission, _grades(table, assignment, bottom, top_of), strict=True):
        grades.setdefault(name, {})[each] = grade
    if grades and not any(reviewed.get(name, set()) & graded.keys() for name, graded in grades.items()):
        raise table.error(0, "neither this submission nor any other here is among the reviews. Do the ids match?")
    # Staff may well have graded an assignment that nobody reviewed, but not under a second spelling of its name.
    spelling_of = {_bare(name): name for name in reviewed}
    for name in grades.keys() - reviewed.keys():
        if _bare(name) in spelling_of:
            cause = f"the assignment {name!r} is {spelling_of[_bare(name)]!r} in the reviews. Spell it the same way."
            raise table.error(assignment.index(name), cause)
    penalties = {}
    for row, penalty in enumerate(_grades(table, assignment, bottom, top_of, "penalty")):
        if not math.isnan(penalty):
            if not math.isnan(grades[assignment[row]][submission[row]]):
                raise table.error(row, "grade and penalty are both given. For a penalty, leave grade empty.")
            penalties[assignment[row], submission[row]] = penalty
    return grades, penalties


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _only_assignment(table: Table, row: int, submission: str, reviewed: dict[str, set[str]]) -> str:
    candidates = [name for name, submissions in reviewed.items() if submission in submissions] or list(reviewed)
    if len(candidates) > 1:
        raise table.error(row, f"{submission!r} could belong to several assignments. Add an assignment column.")
    return candidates[0]


def _ids(table: Table, column: str) -> list[str]:
    if column not in table.columns:
        return [""] * len(table.lines)
    cells = table.columns[column]
    if "" in cells:
        raise table.error(cells.index(""), f"the {column} is empty.")
    return [_id(cell) for cell in cells]


def _id(cell: str) -> str:
    # Systems store an accented letter in two ways, and the two files may come from different ones.
    return unicodedata.normalize("NFC", cell)


def _refuse_repeats(table: Table, keys: Iterable[Hashable], what: str) -> None:
    first_row: dict[Hashable, int] = {}
    for row, key in enumerate(keys):
        if first_row.setdefault(key, row) != row:
            raise table.error(row, f"{what} appears twice; it is also on line {table.lines[first_row[key]]}.")


def _numbered(ids: Iterable[str]) -> dict[str, int]:
    """Numbers ids in their own order, s2 before s10, so that the order of the rows has no say."""
    ordered = sorted(set(ids), key=lambda each: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), each), each))
    return {each: number for number, each in enumerate(ordered)}


def _indices(ids: Sequence[str], rows: Ints, index: dict[str, int]) -> Ints:
    return np.array([index[ids[row]] for row in rows.tolist()], dtype=np.int64)


def _identical_pairs(
    table: Table, rows: Iterable[int], submission: Sequence[str], index: dict[str, int]
) -> list[tuple[int, int]]:
    if "same_as" not in table.columns:
        return []
    pairs = set()
    for row in rows:
        if twin := _id(table.columns["same_as"][row]):
            if twin not in index:
                raise table.error(row, f"same_as names {twin!r}, which is not a submission of this assignment.")
            pairs.add((index[submission[row]], index[twin]))
    return sorted(pairs)
