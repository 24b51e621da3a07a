"""What every grading method takes and gives."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]


class MethodError(Exception):
    """A method cannot grade this input. The message tells the user why."""


@dataclass(frozen=True)
class Round:
    """One assignment's graded reviews, as parallel arrays, in points on its own scale. Declines are left out."""

    bottom: float
    top: float
    staff: Floats  # per submission; NaN where staff gave no grade
    submission: Ints  # per review from here on; an index into `staff`
    reviewer: Ints  # an index below `Course.reviewers`, the same person in every round
    grade: Floats
    text: Sequence[str]
    rank: Floats  # the place in the reviewer's own ranking, 1 the best; NaN where only the grades tell
    rating: Floats  # the staff's 0-10 rating of the review; NaN where there is none
    is_practice: bool = False  # the submissions are samples that staff chose, which may be unlike the class's work


@dataclass(frozen=True)
class Course:
    """Assignments in the order of their review deadlines."""

    rounds: Sequence[Round]
    reviewers: int


@dataclass(frozen=True)
class Consensus:
    """A method's result for one round. A value that the method does not have is None."""

    grade: Floats  # per submission; NaN where there is nothing to go by, never 0
    low: Floats | None = None  # with `high`, a 90% interval for the grade that staff would give
    high: Floats | None = None
    bias: Floats | None = None  # per reviewer, in points; positive is generous
    precision: Floats | None = None  # per reviewer, in 1 / points²
    second_opinion: Floats | None = None  # per submission: the grade if the model of the reviewers were fully trusted


@dataclass(frozen=True)
class Options:
    """What a caller can ask of any method."""

    first: int = 0  # earlier rounds are history only: no result is wanted for them
    progress: Callable[[float], None] = lambda share: None  # called with the share of the work that is done
    text_model: str = "google-bert/bert-base-uncased"  # a model's name or folder
    model_folder: Path | None = None  # where this course's fine-tuned model is kept
    remembered: dict[Hashable, Floats] | None = None  # lets repeated runs on the same reviews share slow results


class Estimator(Protocol):
    def __call__(self, course: Course, options: Options, /) -> Iterator[Consensus]:
        """Yield a result for each round from `options.first` on, from that round and those before it alone."""
