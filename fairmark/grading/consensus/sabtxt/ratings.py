"""Thoroughness from a model that predicts the staff's rating of a review (equation 5)."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fairmark.grading.consensus.sabtxt.length import thoroughness_by_length
from fairmark.grading.consensus.sabtxt.weighting import estimate
from fairmark.grading.consensus.types import Consensus, Course, Floats, MethodError, Options, Round
from fairmark.language import gettext as _

FEWEST_RATINGS = 20
TOP_RATING = 10

type Examples = Sequence[tuple[str, float]]  # a review's text, and its rating as a fraction
type Predictor = Callable[[Examples, Sequence[str], Options], Floats]  # learns, then rates each text from 0 to 1


def estimate_by_ratings(course: Course, options: Options, predict: Predictor) -> Iterator[Consensus]:
    rated = len(rated_reviews(course.rounds))
    if rated < FEWEST_RATINGS:
        raise MethodError(
            _(
                "This method learns from reviews that have text and a staff rating. It needs %(needed)s, and the "
                "course has %(rated)s. Rate more reviews, or choose sabtxt, which needs none."
            )
            % {"needed": FEWEST_RATINGS, "rated": rated}
        )

    def thoroughness(earlier: Sequence[Round], current: Round, options: Options) -> Floats:
        examples = rated_reviews([*earlier, current])
        if len(examples) < FEWEST_RATINGS:  # an early round, from before staff had rated enough
            return thoroughness_by_length(earlier, current, options)
        remembered = {} if options.remembered is None else options.remembered
        key = predict, options.text_model, tuple(examples), tuple(current.text)
        if key not in remembered:
            remembered[key] = predict(examples, current.text, options)
        return 2 * remembered[key] - 1

    return estimate(course, options, thoroughness)


def rated_reviews(rounds: Sequence[Round]) -> Examples:
    """Sorted, so that the same ratings train the same model however submissions and reviewers are numbered."""
    return sorted(
        (round_.text[index], float(round_.rating[index]) / TOP_RATING)
        for round_ in rounds
        for index in np.flatnonzero(~np.isnan(round_.rating)).tolist()
        if round_.text[index].strip()
    )
