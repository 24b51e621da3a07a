"""Cutting a class of any size down to what a plot and its table can show."""

from collections.abc import Sequence

import numpy as np

from fairmark.grading.consensus.groups import group_mean
from fairmark.grading.consensus.types import Floats
from fairmark.insights.findings import Band, Dot

CELLS = 24  # along each side of a scatter plot
BANDS = 10


def dots_of(x: Floats, y: Floats) -> list[Dot]:
    """One dot for each cell of a grid that has points, at their centre."""
    if not len(x):
        return []
    column, row = (((values - values.min()) / (np.ptp(values) or 1) * (CELLS - 1)).round() for values in (x, y))
    cell, counts = np.unique(column * CELLS + row, return_inverse=True, return_counts=True)[1:]
    centres = (group_mean(cell, values, len(counts)).round(3).tolist() for values in (x, y))
    return [Dot(*dot) for dot in zip(*centres, counts.tolist(), strict=True)]


def bands_of(x: Floats, y: Floats, *, top: float) -> list[Band]:
    """One for each tenth of the scale that has points. A point on a border is in the higher."""
    width = top / BANDS
    band = np.floor((x / width).round(6)).clip(0, BANDS - 1)
    members = {index: y[band == index] for index in np.unique(band).tolist()}
    return [
        Band(index * width, (index + 1) * width, len(own), float(own.mean()), float(own.min()), float(own.max()))
        for index, own in members.items()
    ]


def evenly_picked[Item](items: Sequence[Item], most: int) -> list[Item]:
    return [items[round(index)] for index in np.linspace(0, len(items) - 1, min(most, len(items))).tolist()]
