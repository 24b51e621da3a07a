"""A draft as queries, so that a page can count, compare and sort a class without loading it.

The figures here are floats, and none is a student's grade: those come from `Draft.grade` alone.
"""

from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

from django.db.models import Case, Expression, F, FilteredRelation, FloatField, Q, QuerySet, Value, When
from django.db.models.functions import Cast, Coalesce, Floor, Greatest
from django.db.models.lookups import Exact, GreaterThan

from fairmark.grading.curve import Curve
from fairmark.grading.draft import Draft
from fairmark.grading.letters import Threshold
from fairmark.grading.models import Grade, Publication, Ruling

TRIFLE = 0.01  # of the scale: a grade that falls by no more gives no new appeal
HALF_CENT = Decimal("0.005")
NEARLY = 5.01e-10  # a float this close to a limit is on it, as it would be once stored to nine places

type Outcomes = QuerySet[Any]  # of results, with names that the model does not have


def outcomes(draft: Draft) -> Outcomes:
    """The draft's results, which can be filtered and ordered by `work`, `crowd`, `status` and `final`.

    Missing work that counts as 0 has no `work` or `crowd`, since it has no place on the curve.
    """
    ruling = FilteredRelation("student__rulings", condition=Q(student__rulings__assignment=draft.run.assignment_id))
    status = Case(
        When(ruling__kind=Ruling.Kind.OVERRIDE, then=Value(Grade.Status.OVERRIDDEN)),
        When(ruling__kind=Ruling.Kind.EXCUSED, then=Value(Grade.Status.EXCUSED)),
        When(work__isnull=False, then=Value(Grade.Status.GRADED)),
        When(Q(submission__isnull=False) | Q(is_extended=True), then=Value(Grade.Status.PENDING)),
        When(ruling__kind=Ruling.Kind.ZERO, then=Value(Grade.Status.ZERO)),
        default=Value(Grade.Status.MISSING),
    )
    final = Case(
        When(ruling__kind__in=[Ruling.Kind.OVERRIDE, Ruling.Kind.EXCUSED], then=_float("ruling__grade")),
        When(work__isnull=False, then=_on_curve(draft.curve)),
        When(
            Q(ruling__kind=Ruling.Kind.ZERO, submission=None, is_extended=False),
            then=_float("review_part") * float(draft.curve.top / draft.curve.crowd_top),
        ),
    )
    work, crowd = _with_appeals(draft)
    return draft.results().alias(ruling=ruling, work=work, crowd=crowd).alias(status=status, final=final)


def get_rank_order(draft: Draft) -> str | Expression:
    """A sort key for `outcomes` that follows `Draft.get_rank`. Without appeals, the stored and indexed rank does."""
    return F("crowd") * -1.0 if draft.regrades else "place"


def only_changed(rows: Outcomes, draft: Draft, previous: Publication) -> Outcomes:
    """Those of the draft's `outcomes` that have `Change.aspects`, with `before`, `moves` and `opens_appeal`.

    `before` and `moves` are on the draft's scale.
    """
    # A FilteredRelation cannot take `current_grades` as a subquery, so each restored student's publication is listed.
    restored = previous.current_grades().filter(
        publication__number__lt=previous.number, student__in=draft.run.results.values("student")
    )
    publication_id = Case(
        *(
            When(Exact(F("student_id"), student), then=pk)
            for student, pk in restored.values_list("student", "publication")
        ),
        default=previous.pk,
    )
    published = Q(student__grades__publication=publication_id, student__grades__is_current=True)
    max_grades = Publication.objects.filter(assignment=previous.assignment_id).values_list("pk", "top")
    published_max_grade = Case(*(When(shown__publication=pk, then=float(top)) for pk, top in max_grades))
    max_grade, final = float(draft.curve.top), _float("final")
    before = _float("shown__final_grade") * max_grade / published_max_grade
    # A first grade can be appealed, and so can one that falls by more than a trifle.
    falls = GreaterThan((before - final) / max_grade, TRIFLE + NEARLY)
    compared: Outcomes = rows.alias(
        shown=FilteredRelation("student__grades", condition=published),
        before=before,
        moves=final - before,
        opens_appeal=Case(When(Q(shown__final_grade=None) | Q(falls), then=True), default=False),
    )
    has_no_note = Q(shown__status__in=[Grade.Status.GRADED, Grade.Status.PENDING, Grade.Status.MISSING])
    looks_the_same = Q(
        Exact(_cents(_float("shown__final_grade")), _cents(final)),
        Q(shown__is_regraded=True) | Q(shown__result__staff_comment=F("staff_comment")),
        Q(shown__reason=F("ruling__reason")) | has_no_note,
        _build_same_calculation_filter(draft),
        shown__publication__in=[pk for pk, top in max_grades if top == draft.curve.top],
        shown__status=F("status"),
        shown__letter=_letter("shown__final_grade", draft.thresholds),
    )
    # A comparison with a grade that is not there is neither true nor false, so it cannot simply be negated.
    return compared.filter(Case(When(looks_the_same, then=False), default=True))


def _build_same_calculation_filter(draft: Draft) -> Q:
    """For rows whose `status` and `final` equal those of `shown`."""
    same_result = Q(
        *(_is_same_figure(name, f"result__{name}") for name in ("late_penalty", "review_grade", "review_part")),
        shown__result__reviews_done=F("reviews_done"),
        shown__result__reviews_due=F("reviews_due"),
    )
    same_curved_grade = Exact(_cents(_on_curve(draft.curve)), _cents(_float("shown__curved_grade")))
    same_submission = Q(
        Q(shown__is_regraded=True) | Q(shown__result__is_from_staff=F("is_from_staff")),
        _is_same_figure("work", "consensus"),
        _is_same_figure("crowd", "crowd_grade"),
        Q(shown__status=Grade.Status.GRADED) | Q(same_curved_grade),
    )
    is_hidden = Q(shown__status=Grade.Status.EXCUSED) | Q(work__isnull=True, shown__crowd_grade=None)
    return is_hidden | (same_result & (Q(shown__status=Grade.Status.ZERO) | same_submission))


def _is_same_figure(draft_field: str, published_field: str) -> Exact[Any]:
    return Exact(_cents(_float(draft_field)), _cents(_float(f"shown__{published_field}")))


def _with_appeals(draft: Draft) -> tuple[Expression, Expression]:
    """The work's grade and the crowd-grade."""
    if not draft.regrades:
        return _float("consensus"), _float("crowd_grade")
    regrade = _float("submission__regrade__grade")
    weight = Case(When(review_grade=None, then=1.0), default=1 - draft.run.review_percent / 100)
    work_part = Greatest(regrade - _float("late_penalty"), 0.0) * weight
    crowd = Case(When(submission__regrade=None, then=_float("crowd_grade")), default=work_part + _float("review_part"))
    return Coalesce(regrade, _float("consensus")), crowd


def _on_curve(curve: Curve) -> Case:
    pieces = []
    for left, right in pairwise(curve.points):
        slope = float((right.final - left.final) / (right.crowd - left.crowd))
        line = (F("crowd") - float(left.crowd)) * slope + float(left.final)
        pieces.append(When(crowd__lte=float(right.crowd), then=line))
    return Case(*pieces, default=float(curve.points[-1].final))


def _cents(grade: Expression) -> Expression:
    """As shown, with -1 for no grade."""
    return Coalesce(Floor((grade + NEARLY) * 100 + 0.5), -1.0)


def _letter(field: str, thresholds: Sequence[Threshold]) -> Case:
    reached = (When(Q((f"{field}__gte", least - HALF_CENT)), then=Value(label)) for least, label in thresholds)
    return Case(*reached, default=Value(""))


def _float(field: str) -> Cast:
    return Cast(field, FloatField())
