"""Put a release's errors on a scale from "knows nothing" to "as good as real data"."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from privmi._core.checks import Floats
from privmi.assessment._findings import Findings, not_measured
from privmi.assessment._intervals import jackknife_margin, share_within

N_ROUNDS = 10
CLEARLY_WORSE = 1.1  # a baseline this close to real data cannot anchor the scale


class Errors(NamedTuple):
    """How far three data sets are from the original in one statistic, round by round."""

    released: Floats
    between_halves: Floats  # of the original, which is split at random in each round
    baseline: Floats


def _score(errors: Errors, rounds: np.ndarray) -> float:
    """Score some rounds: 0 at the baseline's error, and 1 at that of a second real sample."""
    released = np.mean(errors.released[rounds])
    between_halves = np.mean(errors.between_halves[rounds])
    baseline = np.mean(errors.baseline[rounds])
    # Errors of sampling shrink with the square root of the size, and halves are half as large.
    second_sample = between_halves / np.sqrt(2)
    if released <= second_sample:
        return 1.0
    if baseline <= CLEARLY_WORSE * second_sample:
        return 0.0 if released > CLEARLY_WORSE * second_sample else np.nan
    return max((baseline - released) / (baseline - second_sample), 0.0)


def fidelity(statistics: Sequence[Errors], note: str) -> Findings:
    """Score each statistic from 0 to 1, and take the mean.

    The interval covers the luck of the rounds, not that of the data.
    """

    def mean_score(rounds: np.ndarray) -> float:
        return float(np.mean([_score(errors, rounds) for errors in statistics]))

    value = mean_score(np.ones(N_ROUNDS, dtype=bool))
    all_but_one = ~np.eye(N_ROUNDS, dtype=bool)
    left_out = np.array([mean_score(rounds) for rounds in all_but_one])
    if np.isnan(value) or np.isnan(left_out).any():
        why = "A baseline that knows nothing fits the original as well as real data does."
        return not_measured("fidelity", why)
    measure = share_within(value, jackknife_margin(left_out, N_ROUNDS))
    return Findings({"fidelity": measure}, (note,))
