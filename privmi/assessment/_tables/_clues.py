"""The ways in which an adversary compares a known row with a released one."""

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import rankdata

from privmi._core.checks import Floats, Ints
from privmi._core.codes import number_classes
from privmi.assessment._linkage import Clue, distance_clue, undone
from privmi.assessment._tables._columns import Column, Numbers
from privmi.assessment._tables._table import as_points

MIN_REPEATED_VALUES = 5
MAX_TURNS = 0.02  # from one value to the next; noise turns two times in three


def value_clue(column: Column, sources: Ints) -> Clue:
    """Measure how far the known value lies outside the released cell."""
    codes = column.original.codes[sources]
    cells = column.released.codes
    return lambda targets, candidates: column.gaps(codes[targets], cells[candidates])


def _rank_clue(known: Floats, released: Floats) -> Clue:
    """Compare ranks, which any rising or falling change of a column keeps."""
    ranks = rankdata(known)
    if np.dot(ranks - ranks.mean(), rankdata(released)) < 0:
        released = -released
    lowest = rankdata(released, method="min")
    highest = rankdata(released, method="max")

    def gaps(targets: Ints, candidates: Ints) -> Floats:
        below = lowest[candidates] - ranks[targets]
        above = ranks[targets] - highest[candidates]
        return np.maximum(below, above).clip(min=0)

    return gaps


def has_known_cells(column: Column, sources: Ints) -> bool:
    """Tell whether an adversary who knows the mechanism can work out each person's cell.

    They can if the column follows a fixed rule: equal values became equal cells, and either
    enough values repeat to show that, or the cells rise and fall smoothly with the values.
    Cells that cannot be read may follow one too.
    """
    if not column.is_readable:
        return True
    codes = column.original.codes[sources]
    cells = column.released.codes
    partner = np.zeros(column.original.width, dtype=np.int64)
    partner[codes] = cells
    if (partner[codes] != cells).any():
        return False
    counts = np.bincount(codes, minlength=len(partner))
    steps = np.sign(np.diff(partner[counts > 0]))
    steps = steps[steps != 0]
    is_smooth = np.count_nonzero(np.diff(steps)) <= MAX_TURNS * len(steps)
    return bool(is_smooth or np.sum(counts > 1) >= MIN_REPEATED_VALUES)


def _mismatch_clue(expected: Ints, released: Ints) -> Clue:
    """Give a gap of 1 wherever the released cell is not the expected one."""

    def gaps(targets: Ints, candidates: Ints) -> Floats:
        return (expected[targets] != released[candidates]).astype(float)

    return gaps


def _partner_clue(column: Column, sources: Ints, learners: Ints) -> Clue:
    """Expect the cell that the known value most often became."""
    codes = column.original.codes[sources]
    cells = column.released.codes
    pairs = pd.DataFrame({"code": codes[learners], "cell": cells[learners]})
    commonest = pairs.value_counts().reset_index().drop_duplicates("code")
    partner = np.full(column.original.width, -1)
    partner[commonest["code"]] = commonest["cell"]
    return _mismatch_clue(partner[codes], cells)


def _normal_scores(points: Floats) -> Floats:
    """Replace each column by the normal scores of its ranks, which no bending changes."""
    return ndtri(rankdata(points, axis=0) / (len(points) + 1))


def _joint_clue(known: Floats, predicted: Floats, learners: Ints) -> Clue:
    """Compare all columns at once, turned and scaled so that errors are alike every way."""
    errors = (known - predicted)[learners]
    variances, directions = np.linalg.eigh(errors.T @ errors / len(errors))
    whitening = directions / np.sqrt(variances.clip(min=1e-6))
    return distance_clue(known @ whitening, predicted @ whitening)


def _number_clues(known: Floats, released: Floats, learners: Ints) -> list[Clue]:
    """Predict the original numbers from all released ones; compare each, and then all."""
    predicted = undone(known, released, learners)
    clues = []
    for j in range(known.shape[1]):
        clues.append(_rank_clue(known[:, j], released[:, j]))
        clues.append(distance_clue(known[:, [j]], predicted[:, [j]]))
    scores = _normal_scores(known)
    predicted_scores = undone(scores, _normal_scores(released), learners)
    return [
        *clues,
        _joint_clue(known, predicted, learners),
        _joint_clue(scores, predicted_scores, learners),
    ]


def table_clues(columns: list[Column], sources: Ints, learners: Ints) -> list[Clue]:
    """List every comparison, with and without undoing the mechanism."""
    clues = []
    known_cells = []
    for column in columns:
        if has_known_cells(column, sources):
            known_cells.append(column.released.codes)
        else:
            clues += [value_clue(column, sources), _partner_clue(column, sources, learners)]
    if known_cells:
        classes = number_classes(known_cells)
        clues.append(_mismatch_clue(classes, classes))
    numeric = [column for column in columns if isinstance(column, Numbers)]
    if numeric:
        original, released = as_points(numeric)
        clues += _number_clues(original[sources], released, learners)
    return clues
