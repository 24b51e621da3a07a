"""Rubrics and settings to start an assignment from. They are copied into it, where all of them can be changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrPromise

from fairmark.courses.models import Assignment, Criterion, Rubric
from fairmark.courses.rubrics import overall_criterion, rubric_save_as_new

LEVELS = {5: _("Excellent"), 4: _("Good"), 3: _("Fair"), 2: _("Weak"), 0: _("Missing")}


@dataclass(frozen=True)
class Aspect:
    title: StrPromise
    percent: int
    descriptions: Sequence[StrPromise]  # of each level but the last, which needs none

    def criterion(self) -> Criterion:
        described = zip(LEVELS.items(), [*self.descriptions, ""], strict=True)
        rows = [[str(points), str(name), str(description)] for (points, name), description in described]
        return Criterion(title=str(self.title), top=max(LEVELS), weight=self.percent, level_rows=rows)


@dataclass(frozen=True)
class Preset:
    label: StrPromise
    top: Decimal
    reviews_due: int  # fewer for work that takes longer to read
    min_feedback: int = 0
    aspects: Sequence[Aspect] = ()

    def rubric_create(self, assignment: Assignment) -> Rubric:
        rubric = Rubric(course=assignment.course, is_one_grade=not self.aspects, min_feedback=self.min_feedback)
        criteria = [aspect.criterion() for aspect in self.aspects]
        return rubric_save_as_new(rubric, criteria or [overall_criterion(assignment.top)])


_ESSAY = [
    Aspect(
        _("Argument"),
        35,
        [
            _("A clear claim, argued all the way through, with objections met."),
            _("A clear claim, with a gap or two in the reasoning."),
            _("The claim is vague, or more asserted than argued."),
            _("It describes the topic, but claims nothing."),
        ],
    ),
    Aspect(
        _("Evidence"),
        30,
        [
            _("Each point has apt evidence, which is explained and credited."),
            _("The main points have evidence, but not all of it is explained."),
            _("The evidence is thin, or only loosely tied to the points."),
            _("Mostly opinion."),
        ],
    ),
    Aspect(
        _("Structure"),
        20,
        [
            _("Each paragraph has one job, and leads to the next."),
            _("Easy to follow, with a jump or a repetition."),
            _("The reader has to work out how the parts connect."),
            _("The points come in no useful order."),
        ],
    ),
    Aspect(
        _("Writing"),
        15,
        [
            _("Precise and easy to read."),
            _("Clear, with a few slips."),
            _("Some sentences have to be read twice."),
            _("The meaning is often lost."),
        ],
    ),
]
_CODE = [
    Aspect(
        _("Correctness"),
        45,
        [
            _("It does all that was asked, in edge cases too."),
            _("It handles the usual cases, and misses an edge case."),
            _("Part of it works, and part is wrong or absent."),
            _("A real attempt, but it does not work."),
        ],
    ),
    Aspect(
        _("Design"),
        20,
        [
            _("Small parts with one job each, and nothing written twice."),
            _("Sound, with a little repetition or one part that does too much."),
            _("More tangled than the problem needs."),
            _("It would be easier to rewrite than to change."),
        ],
    ),
    Aspect(
        _("Readability"),
        20,
        [
            _("Names explain themselves, and comments say why."),
            _("Easy to read, with a few unclear names."),
            _("It takes effort to see what it does."),
            _("Very hard to follow."),
        ],
    ),
    Aspect(
        _("Tests"),
        15,
        [
            _("They cover the usual cases, the edges and bad input."),
            _("They cover the usual cases."),
            _("A few, which leave important parts untried."),
            _("They would pass even if the code were wrong."),
        ],
    ),
]
_PROOF = [
    Aspect(
        _("Logic"),
        50,
        [
            _("Every step follows from what came before."),
            _("Sound, apart from a slip that is easy to mend."),
            _("The right idea, but an important step is wrong or unjustified."),
            _("This approach cannot work, or it assumes what it should prove."),
        ],
    ),
    Aspect(
        _("Completeness"),
        30,
        [
            _("It proves the whole statement, in every case."),
            _("A small case is left out."),
            _("A main case or one direction is left out."),
            _("It only checks examples."),
        ],
    ),
    Aspect(
        _("Clarity"),
        20,
        [
            _("It says what it will do, and defines every symbol."),
            _("Easy to follow, with some loose notation."),
            _("The reader has to guess the plan."),
            _("Formulas, with little to connect them."),
        ],
    ),
]

DEFAULT_PRESET = "plain"
PRESETS = {
    DEFAULT_PRESET: Preset(_("One grade"), top=Decimal(10), reviews_due=5),
    "essay": Preset(_("Essay"), top=Decimal(100), reviews_due=3, min_feedback=300, aspects=_ESSAY),
    "code": Preset(_("Code"), top=Decimal(100), reviews_due=4, min_feedback=150, aspects=_CODE),
    "proof": Preset(_("Proof"), top=Decimal(10), reviews_due=5, min_feedback=100, aspects=_PROOF),
}
