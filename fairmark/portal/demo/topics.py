"""The demo's assignments, and the passages that its work and reviews are put together from."""

import tomllib
from dataclasses import dataclass
from decimal import Decimal
from importlib.resources import files

from fairmark.courses.models import Criterion
from fairmark.rubrics.design import Design
from fairmark.rubrics.levels import level_rows_from


@dataclass(frozen=True)
class Passage:
    """One way to answer one part of an assignment."""

    texts: list[str]
    remarks: list[str]  # what a reviewer might say of it


@dataclass(frozen=True)
class Topic:
    title: str
    instructions: str
    parts: list[list[Passage]]  # for each part: weak, fair, strong
    rubric: Design
    file_ending: str = ""  # if set, the first part is handed in as a file


def topics() -> dict[str, Topic]:
    """By the phase that each is in."""
    written = tomllib.loads(files(__package__).joinpath("topics.toml").read_text(encoding="utf-8"))
    for topic in written.values():
        topic["parts"] = [
            [Passage(**part[level]) for level in ("weak", "fair", "strong")] for part in topic.get("parts", [])
        ]
        topic["rubric"] = Design(
            [_criterion(**one) for one in topic.pop("criteria", [])],
            topic.pop("min_feedback", 0),
            topic.pop("staff_notes", ""),
            topic.pop("model_answer", ""),
        )
    return {phase: Topic(**topic) for phase, topic in written.items()}


def _criterion(*, title: str, description: str = "", levels: str = "", top: int = 0) -> Criterion:
    rows = level_rows_from(levels)
    points = Decimal(rows[0][0] if rows else top)
    return Criterion(title=title, description=description, top=points, weight=points, level_rows=rows)
