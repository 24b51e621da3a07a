"""Points by a rubric, as reviews, practice and self-assessments send them."""

import json
from contextlib import suppress
from decimal import Decimal
from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext as _
from rest_framework import serializers

from fairmark.api.bodies import Body, Number, as_posted, faults_of
from fairmark.api.shapes import Shape
from fairmark.common.api import sentences
from fairmark.common.errors import Invalid
from fairmark.courses.models import Rubric
from fairmark.courses.rubrics import MAX_CRITERIA, MAX_CRITERION_COMMENT_CHARACTERS, shown_criteria
from fairmark.courses.scoring import ScoringForm


class SentScore(Shape):
    criterion = serializers.IntegerField(help_text="The id of a criterion in the rubric.")
    points = Number()
    comment = serializers.CharField(max_length=MAX_CRITERION_COMMENT_CHARACTERS, allow_blank=True, default="")


class Scores(serializers.ListField):
    def get_value(self, dictionary: Any) -> Any:
        """Beside a file, they come as one part that holds JSON."""
        if isinstance(dictionary, QueryDict):
            with suppress(TypeError, ValueError, RecursionError):
                return json.loads(dictionary.get("scores", ""))
        return super().get_value(dictionary)

    def run_child_validation(self, data: Any) -> Any:
        scores = [SentScore(data=score) for score in data]
        for number, score in enumerate(scores, 1):
            if not score.is_valid():
                fault = _("Score %(number)s, %(fault)s")
                faults = [fault % {"number": number, "fault": said} for said in sentences(score.errors)]
                raise serializers.ValidationError(faults)
        return [score.validated_data for score in scores]


class Scored(Shape):
    grade = Number(required=False, help_text="When the rubric lists no criteria.")
    scores = Scores(
        child=SentScore(), max_length=MAX_CRITERIA, required=False, help_text="One for each criterion that it lists."
    )


class ScoredBody(Scored, Body):
    pass


def scores_in_order(body: dict[str, Any], rubric: Rubric) -> list[tuple[int | None, Decimal, str]]:
    """Each criterion with its points and comment. The grade follows from those, so one that is sent is not read."""
    ids, scores = [criterion.pk for criterion in shown_criteria(rubric)], body.get("scores", [])
    if not ids:
        if scores or "grade" not in body:
            raise Invalid(_("This rubric has no criteria: send a grade, and no scores."), field="grade")
        return [(None, body["grade"], "")]
    if sorted(score["criterion"] for score in scores) != sorted(ids):
        listed = ", ".join(map(str, ids))
        raise Invalid(_("Send one score for each of the criteria %(ids)s.") % {"ids": listed}, field="scores")
    scores = sorted(scores, key=lambda score: ids.index(score["criterion"]))
    return [(score["criterion"], score["points"], score["comment"]) for score in scores]


def as_scoring(body: dict[str, Any], rubric: Rubric) -> QueryDict:
    """The body as a page would send it to a ScoringForm."""
    values = {name: value for name, value in body.items() if name not in ("scores", "upload")}
    for criterion, points, comment in scores_in_order(body, rubric):
        if criterion:
            values |= {f"points_{criterion}": points, f"comment_{criterion}": comment}
    return as_posted(values)


def valid_scoring(form: ScoringForm) -> dict[str, Any]:
    if not form.is_valid():
        faults = faults_of(form)
        for row in form.scoring_rows():
            for said in (*faults.pop(row.points.name, []), *faults.pop(row.comment.name, [])):
                faults.setdefault("scores", []).append(f"{row.criterion.title}: {said}")
        raise serializers.ValidationError(faults)
    return form.cleaned_data
