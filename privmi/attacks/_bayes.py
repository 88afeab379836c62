"""What a private count tells about one record, when records are correlated."""

from typing import Any

import numpy as np
from scipy.special import expit, logsumexp

from privmi._core.checks import Floats, finite, positive, whole_number


def _by_bit_and_count(joint: Any, target: int) -> Floats:
    """Sum a joint distribution down to P(the target's bit, the count of ones).

    The result has a row for each value of the bit, and a column for each count.
    """
    table = finite("joint", joint)
    if set(table.shape) != {2}:
        raise ValueError(
            f"joint must have one axis of length 2 a record; got shape {table.shape}."
        )
    if table.min() < 0 or abs(table.sum() - 1) > 1e-9:
        raise ValueError(
            "joint must hold probabilities that add up to 1; got a sum of "
            f"{table.sum():g} and a least value of {table.min():g}."
        )
    if whole_number("target", target, minimum=0) >= table.ndim:
        raise ValueError(f"target must be below {table.ndim}, the records; got {target}.")
    bits = np.indices(table.shape, sparse=True)  # each record's bit in each outcome
    count = sum(bits)
    chances = np.zeros((2, table.ndim + 1))
    np.add.at(chances, (bits[target], count), table)
    if not chances.any(axis=1).all():
        raise ValueError(
            f"joint makes record {target} certain, so there is nothing to infer. Give both "
            "of its values some probability."
        )
    return chances


def _log_odds(released: Floats, chances: Floats, epsilon: float) -> Floats:
    """Return the log odds that the bit is 1, from the chances of each bit and count."""
    counts = np.arange(chances.shape[1])
    # Past either end every density falls at the same rate, so their ratio is constant.
    released = np.clip(released, 0, counts[-1])

    def log_density(chance_of_count: Floats) -> Floats:
        """Mix the Laplace densities around the possible counts."""
        possible = chance_of_count > 0
        noise = released[..., None] - counts[possible]
        return logsumexp(np.log(chance_of_count[possible]) - epsilon * abs(noise), axis=-1)

    return log_density(chances[1]) - log_density(chances[0])


def count_posterior(
    released: Any, *, joint: Any, epsilon: float, target: int = 0
) -> Floats:
    """Compute the exact chance that a record is 1, given a noisy count of all the records.

    Each record is one bit, and the release is their sum plus Laplace noise of scale 1 / ε.
    Bayes' rule sums over all that the other records could be.

    Parameters
    ----------
    released : float or array_like
        The noisy count, or several possible ones.
    joint : array_like of shape (2, 2, ..., 2)
        The adversary's prior, with one axis a record: ``joint[1, 0]`` is the chance that
        the first of two is 1 and the second 0. Leave out records that the adversary knows,
        and subtract them from `released`.
    epsilon : float
        The budget of the count, above 0.
    target : int, default 0
        The record to infer.

    Returns
    -------
    ndarray
        The posterior probability of a 1, in the shape of `released`.

    References
    ----------
    Kifer and Machanavajjhala (2011). No Free Lunch in Data Privacy. ACM SIGMOD.

    Examples
    --------
    Two people who always agree:

    >>> count_posterior([0, 1, 2], joint=[[0.5, 0], [0, 0.5]], epsilon=1).round(3)
    array([0.119, 0.5  , 0.881])
    """
    chances = _by_bit_and_count(joint, target)
    released = finite("released", released)
    return expit(_log_odds(released, chances, positive("epsilon", epsilon)))


def bayesian_leakage(joint: Any, *, epsilon: float, target: int = 0) -> float:
    """Find the most that a noisy count can move the log odds of one record, exactly.

    This is the largest ``|ln P(r | bit = 1) / P(r | bit = 0)|`` over all releases r. It is
    ε for independent records, and at most m ε for m correlated ones (Yang et al., 2015).
    The count is ε-differentially private either way.

    Parameters
    ----------
    joint, epsilon, target
        As in `count_posterior`.

    Returns
    -------
    float
        The leakage, on the scale of ε.

    References
    ----------
    Yang, Sato and Nakagawa (2015). Bayesian Differential Privacy on Correlated Data. ACM
    SIGMOD.

    Examples
    --------
    >>> round(bayesian_leakage([[0.45, 0.05], [0.05, 0.45]], epsilon=1), 4)
    1.7761
    """
    chances = _by_bit_and_count(joint, target)
    given_bit = chances / chances.sum(axis=1, keepdims=True)
    # The ratio is monotone between whole numbers, so it peaks at one of them.
    whole_numbers = np.arange(chances.shape[1], dtype=float)
    log_ratios = _log_odds(whole_numbers, given_bit, positive("epsilon", epsilon))
    return float(np.abs(log_ratios).max())
