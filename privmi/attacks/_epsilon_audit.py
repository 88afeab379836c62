"""Test a claim of differential privacy from a mechanism's outputs alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv

from privmi._core.checks import Floats, Ints, Seed, check_confidence, finite, probability
from privmi._core.result import Result


@dataclass(frozen=True, repr=False)
class EpsilonBound(Result):
    """What `audit_epsilon` found.

    Attributes
    ----------
    epsilon : float
        A lower bound on the mechanism's true ε. It is 0 if no difference was found.
    confidence : float
        The bound holds in at least this share of audits.
    event : str
        The test on an output that best told the two inputs apart.
    rate, neighbor_rate : float
        How often the event happened on each input, in the held-out runs.

    Examples
    --------
    >>> bound = audit_epsilon([0] * 100, [1] * 100, rng=0)
    >>> bound.event, bound.rate, bound.neighbor_rate
    ('output <= 0', 1.0, 0.0)
    """

    epsilon: float
    confidence: float
    event: str
    rate: float
    neighbor_rate: float


def audit_epsilon(
    outputs: Any,
    neighbor_outputs: Any,
    *,
    delta: float = 0.0,
    confidence: float = 0.95,
    rng: Seed = None,
) -> EpsilonBound:
    """Put a confidence lower bound on ε, from many runs on two neighboring inputs.

    Under (ε, δ)-differential privacy, an event with chances p and q on two neighbors has
    ε ≥ ln((p − δ) / q). Half of the runs pick the most telling event. The other half
    bound p from below and q from above, with exact binomial (Clopper–Pearson) limits.

    A bound above the claimed ε refutes the claim. A lower one proves nothing: other
    inputs, or other events, may leak more. With n runs a side, no bound can exceed about
    ln(n) − 2.

    Parameters
    ----------
    outputs, neighbor_outputs : array_like of shape (runs,)
        One number from each independent run, on each of the two inputs. Reduce a larger
        output to the number that an attacker would look at. Use different random numbers
        for every run.
    delta : float, default 0
        The δ that the mechanism claims.
    confidence : float, default 0.95
        The share of audits in which the bound must hold, strictly between 0 and 1.
    rng : int or Generator, optional
        Splits the runs into halves.

    Returns
    -------
    EpsilonBound
        The bound, and the event behind it.

    References
    ----------
    Ding, Wang, Wang, Zhang and Kifer (2018). Detecting Violations of Differential Privacy.
    ACM Conference on Computer and Communications Security.

    Jagielski, Ullman and Oprea (2020). Auditing Differentially Private Machine Learning:
    How Private is Private SGD? Advances in Neural Information Processing Systems.

    Examples
    --------
    Laplace noise of scale 0.5 on a count is too little for ε = 1:

    >>> rng = np.random.default_rng(0)
    >>> runs = [count + rng.laplace(0, 0.5, 20_000) for count in (10, 11)]
    >>> round(audit_epsilon(*runs, rng=rng).epsilon, 1)
    1.9
    """
    delta = probability("delta", delta)
    check_confidence(confidence)
    rng = np.random.default_rng(rng)
    search, test = _halves("outputs", outputs, rng)
    neighbor_search, neighbor_test = _halves("neighbor_outputs", neighbor_outputs, rng)
    risk = (1 - confidence) / 2  # shared between the limits on p and on q
    cuts = _thresholds(np.concatenate([search, neighbor_search]))

    # Stricter limits in the search keep it from picking a rare event that was just lucky.
    ratios = _ratios(search, neighbor_search, cuts, delta, risk / len(cuts))
    likelier_on, relation = max(ratios, key=lambda event: ratios[event].max())
    cut = cuts[ratios[likelier_on, relation].argmax()]

    ratio = _ratios(test, neighbor_test, cut, delta, risk)[likelier_on, relation]
    return EpsilonBound(
        epsilon=float(np.log(max(float(ratio), 1))),
        confidence=float(confidence),
        event=f"output {relation} {cut:.4g}",
        rate=float(_hits(test, cut)[relation] / len(test)),
        neighbor_rate=float(_hits(neighbor_test, cut)[relation] / len(neighbor_test)),
    )


def _halves(name: str, values: Any, rng: np.random.Generator) -> list[Floats]:
    """Split the runs at random, and sort each half."""
    runs = finite(name, values)
    if runs.ndim != 1 or len(runs) < 2:
        raise ValueError(
            f"{name} must hold one number from each of two or more runs; got shape "
            f"{runs.shape}. Reduce each output to a single number."
        )
    return [np.sort(half) for half in np.array_split(rng.permutation(runs), 2)]


def _thresholds(runs: Floats) -> Floats:
    """Pick observed values to cut at: evenly by rank, and more finely in both tails."""
    distinct = np.unique(runs)
    if len(distinct) <= 200:
        return distinct
    tail = np.geomspace(1 / len(runs), 0.01, 40)
    levels = np.concatenate([tail, np.linspace(0, 1, 101), 1 - tail])
    return np.unique(np.quantile(runs, levels, method="nearest"))


def _hits(runs: Floats, cuts: Floats) -> dict[str, Ints]:
    """Count the sorted runs that are at most, above, and equal to each cut."""
    below = np.searchsorted(runs, cuts, side="left")
    at_most = np.searchsorted(runs, cuts, side="right")
    return {"<=": at_most, ">": len(runs) - at_most, "==": at_most - below}


def _lower_limit(hits: Ints, n_runs: int, risk: float) -> Floats:
    """Return Clopper and Pearson's lower limit on a chance, a quantile of a beta."""
    quantile = betaincinv(np.maximum(hits, 1), n_runs - hits + 1, risk)
    return np.where(hits > 0, quantile, 0.0)


def _ratios(
    runs: Floats, neighbor_runs: Floats, cuts: Floats, delta: float, risk: float
) -> dict[tuple[str, str], Floats]:
    """Bound (p − δ) / q from below at each cut, by the side that has p and the relation."""
    sides = {"input": (runs, neighbor_runs), "neighbor": (neighbor_runs, runs)}
    ratios = {}
    for side, (likelier, rarer) in sides.items():
        for relation, hits in _hits(likelier, cuts).items():
            misses = len(rarer) - _hits(rarer, cuts)[relation]
            least_p = _lower_limit(hits, len(likelier), risk)
            most_q = 1 - _lower_limit(misses, len(rarer), risk)
            ratios[side, relation] = (least_p - delta) / most_q
    return ratios
