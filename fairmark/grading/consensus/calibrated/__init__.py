"""The `calibrated` method: learn each reviewer's habits from the peers, then the staff's scale from staff grades.

docs/calibrated.md gives the model and its measured accuracy. Inside this package a grade is a fraction of its
round's scale, so that what is learned carries over between rounds with different scales.
"""

from fairmark.grading.consensus.calibrated.estimator import calibrated

__all__ = ["calibrated"]
