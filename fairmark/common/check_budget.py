"""How many submissions staff check, and how many of those are drawn at random."""

import math

USUAL_CHECK_PERCENT = 15
RANDOM_SHARE = 1 / 3  # of the budget


def check_budget(submissions: int, percent: int) -> int:
    return math.ceil(submissions * percent / 100)


def random_checks(budget: int) -> int:
    return round(RANDOM_SHARE * budget)
