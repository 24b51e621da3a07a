"""What can be said of an assignment's reviews and grades without any staff grade."""

import math
from collections.abc import Sequence

import numpy as np

from fairmark.analysis.metrics import newer_ranked_higher
from fairmark.grading.consensus.rounds import review_counts
from fairmark.grading.consensus.types import Floats, Round
from fairmark.grading.ranks import HISTOGRAM_BIN_COUNT
from fairmark.insights.findings import Coverage, Distribution, OrderEffect

MOST_BARS = 12
CLEAR_DEVIATIONS = 2.58  # chance goes this far once in a hundred classes


def distribution_of(grades: Floats, round_: Round) -> Distribution | None:
    if not len(grades):
        return None
    return Distribution(
        counts=np.histogram(grades, HISTOGRAM_BIN_COUNT, (0, round_.top))[0].tolist(),
        quartiles=np.percentile(grades, [25, 50, 75]).tolist(),
        full_marks_percent=100 * int(np.sum(round_.grade == round_.top)) / max(len(round_.grade), 1),
    )


def coverage_of(round_: Round, set_aside: Sequence[int] = ()) -> Coverage | None:
    """`set_aside` has the indices of the submissions that need no reviews."""
    counts, staff = np.delete(review_counts(round_), list(set_aside)), np.delete(round_.staff, list(set_aside))
    if not len(counts):
        return None
    unchecked = counts[np.isnan(staff)]
    return Coverage(
        counts=np.bincount(counts.clip(max=MOST_BARS - 1)).tolist(),
        is_capped=bool(counts.max() >= MOST_BARS),
        fewest=int(counts.min()),
        most=int(counts.max()),
        average=float(counts.mean()),
        thin=int(np.sum(unchecked == 1)),
        ungraded=int(np.sum(unchecked == 0)),
    )


def order_effect_of(round_: Round, numbers: Floats) -> OrderEffect | None:
    """f_h. `numbers` tells of each review whether it was its reviewer's first, second, and so on."""
    higher, pairs = newer_ranked_higher(round_, numbers)
    if not pairs:
        return None
    # A reviewer's pairs share their reviews. By Kendall's variance, m reviews vary (2m + 5) / 9 times as much as coins.
    sizes = np.bincount(round_.reviewer)
    dependence = np.average((2 * sizes + 5) / 9, weights=sizes * (sizes - 1))
    last = min(int(np.nanmax(numbers)), MOST_BARS)
    up_to = [newer_ranked_higher(round_, np.where(numbers <= number, numbers, np.nan)) for number in range(1, last + 1)]
    return OrderEffect(
        percent=100 * higher / pairs,
        pairs=pairs,
        is_clear=abs(higher - pairs / 2) > CLEAR_DEVIATIONS * math.sqrt(dependence * pairs / 4),
        by_number=[100 * won / max(played, 1) for won, played in np.diff(up_to, axis=0).tolist()],
    )
