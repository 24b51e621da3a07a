"""The grading methods by name, and the rules that hold for all of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pkgutil import resolve_name

import numpy as np

from fairmark.grading.consensus.penalties import exclude_penalties
from fairmark.grading.consensus.rounds import in_canonical_order, review_counts
from fairmark.grading.consensus.types import Consensus, Course, Estimator, Floats, MethodError, Options, Round
from fairmark.language import gettext as _


@dataclass(frozen=True)
class Method:
    name: str
    label: str
    summary: str  # for an instructor who chooses a method
    explanation: str  # for a student who reads their grade
    estimator: str  # "module:function" in this package, imported on first use since some need SciPy or PyTorch
    on_staff_scale: bool = False
    uses_history: bool = False


_RATED_TEXT = _(
    "Each grade you received was adjusted by how far above or below staff that reviewer has graded before. "
    "These were averaged, and reviews like those that staff rated well counted slightly more."
)

METHODS: dict[str, Method] = {
    method.name: method
    for method in (
        Method(
            "calibrated",
            _("Calibrated"),
            _("Learns each reviewer's habits, and puts the class on the staff's scale from a few staff grades."),
            _(
                "Your reviewers' grades were adjusted for how generous or harsh each tends to be, and steadier "
                "reviewers counted for more. Where staff had graded some work themselves, the result was brought in "
                "line with them."
            ),
            "calibrated:calibrated",
            on_staff_scale=True,
            uses_history=True,
        ),
        Method(
            "mean",
            _("Mean"),
            _("The plain average: easy to explain, but a generous class stays generous."),
            _("Your grade is the average of the grades that your reviewers gave."),
            "averages:mean",
        ),
        Method(
            "median",
            _("Median"),
            _("The middle grade, which one wild review cannot move."),
            _(
                "Your grade is the middle one of the grades that your reviewers gave, or halfway between the middle "
                "two."
            ),
            "averages:median",
        ),
        Method(
            "vancouver",
            _("Vancouver"),
            _("CrowdGrader's method weights reviewers by their agreement; it suffers where many give full marks."),
            _(
                "Your grade is an average of the grades that your reviewers gave. Reviewers who usually agreed with "
                "other reviewers counted for more."
            ),
            "vancouver:vancouver",
        ),
        Method(
            "vancouver-debiased",
            _("Vancouver, debiased"),
            _("Vancouver, after taking off how far each reviewer grades above or below the others."),
            _(
                "Each grade you received was adjusted for how generous or harsh that reviewer was, and these were "
                "averaged. Reviewers who usually agreed with other reviewers counted for more."
            ),
            "vancouver:debiased",
        ),
        Method(
            "weighted-median",
            _("Weighted median"),
            _("The middle grade when reviewers have Vancouver's weights."),
            _(
                "Your grade is the middle one of the grades that your reviewers gave. Reviewers who usually agreed "
                "with other reviewers counted for more."
            ),
            "vancouver:weighted_median",
        ),
        Method(
            "maverage",
            _("Trimmed Vancouver"),
            _("Drops the highest and lowest of three or more grades, then averages with Vancouver's weights."),
            _(
                "If you had three or more reviews, the highest and lowest grades were left out; the rest were "
                "averaged. Reviewers who usually agreed with other reviewers counted for more."
            ),
            "vancouver:maverage",
        ),
        Method(
            "sabtxt",
            _("SABTXT"),
            _("Corrects each reviewer by their gap to staff on earlier assignments, and weights reviews by length."),
            _(
                "Each grade you received was adjusted by how far above or below staff that reviewer has graded before."
                " These were averaged, and each counted slightly more or less, by the length of its review."
            ),
            "sabtxt.length:sabtxt",
            uses_history=True,
        ),
        Method(
            "sabtxt-bow",
            _("SABTXT, by words"),
            _("SABTXT, weighting reviews by the words in those that staff rated well; needs 20 rated reviews."),
            _RATED_TEXT,
            "sabtxt.bag_of_words:sabtxt_bow",
            uses_history=True,
        ),
        Method(
            "sabtxt-bert",
            _("SABTXT, by language model"),
            _("SABTXT, weighting reviews by a language model tuned on staff ratings; needs 20 and the bert extra."),
            _RATED_TEXT,
            "sabtxt.bert:sabtxt_bert",
            uses_history=True,
        ),
        Method(
            "mals",
            _("Rankings only (MALS)"),
            _("Orders the class by the reviewers' rankings; their grades set only its centre and spread."),
            _(
                "Your grade comes from how your reviewers ranked your work against the other work that they reviewed. "
                "The order of the whole class was then turned into grades like those that the reviewers gave."
            ),
            "mals:mals",
        ),
    )
}
DEFAULT_METHOD = "calibrated"


def grade_rounds(course: Course, method_name: str, options: Options = Options()) -> list[Consensus]:  # noqa: B008
    """The method's estimates for each round from `options.first` on, before staff grades replace them.

    No method sees a staff grade that is a penalty.
    """
    if method_name not in METHODS:
        raise MethodError(
            _("There is no method %(name)r. Choose from %(names)s.")
            % {"name": method_name, "names": ", ".join(METHODS)}
        )
    wanted = course.rounds[options.first :]
    results = [Consensus(np.full(len(round_.staff), np.nan)) for round_ in wanted]
    # A round without reviews has nothing to grade and nothing to teach, so no estimator ever sees one.
    gradable = [index for index, round_ in enumerate(wanted) if len(round_.grade)]
    if gradable:
        reviewed = [exclude_penalties(in_canonical_order(round_)) for round_ in course.rounds if len(round_.grade)]
        estimator: Estimator = resolve_name(f"{__package__}.{METHODS[method_name].estimator}")
        estimates = estimator(replace(course, rounds=reviewed), replace(options, first=len(reviewed) - len(gradable)))
        for index, estimate in zip(gradable, estimates, strict=True):
            results[index] = _within_rules(wanted[index], estimate)
    options.progress(1.0)
    return results


def with_staff_grades(round_: Round, consensus: Consensus) -> Consensus:
    """A staff grade is that submission's grade, and leaves nothing for an interval to cover."""
    return _map_grades(consensus, lambda values: np.where(np.isnan(round_.staff), values, round_.staff))


def _within_rules(round_: Round, consensus: Consensus) -> Consensus:
    reviewed = review_counts(round_) > 0
    return _map_grades(consensus, lambda values: np.where(reviewed, values.clip(round_.bottom, round_.top), np.nan))


def _map_grades(consensus: Consensus, change: Callable[[Floats], Floats]) -> Consensus:
    return replace(
        consensus,
        grade=change(consensus.grade),
        low=None if consensus.low is None else change(consensus.low),
        high=None if consensus.high is None else change(consensus.high),
    )
