"""The methods that treat every reviewer alike."""

import numpy as np

from fairmark.grading.consensus.groups import group_mean, group_median
from fairmark.grading.consensus.rounds import each_round_alone
from fairmark.grading.consensus.types import Consensus, Round


@each_round_alone
def mean(round_: Round, reviewers: int) -> Consensus:
    return Consensus(group_mean(round_.submission, round_.grade, len(round_.staff)))


@each_round_alone
def median(round_: Round, reviewers: int) -> Consensus:
    return Consensus(group_median(round_.submission, round_.grade, len(round_.staff), np.ones_like(round_.grade)))
