"""Fano's inequality: from leaked information to a limit on every attacker."""

import math

from scipy.optimize import brentq
from scipy.special import entr

from privmi._core.checks import nats_per_unit, positive, whole_number


def fano_bound(
    information: float, *, n_values: int, entropy: float | None = None, base: float = math.e
) -> float:
    """Bound the chance of guessing a secret, from the information that a release leaks.

    Fano's inequality says that a guess with error rate e has
    ``entropy - information <= h(e) + e ln(n_values - 1)``, where h is the entropy of a
    coin with bias e. This solves it for the highest success rate, 1 - e.

    Parameters
    ----------
    information : float
        The mutual information between the secret and **all** that the adversary sees. The
        bound is a guarantee only if this is the true value or above it. An estimate may
        fall short, and so does the information in one row of many.
    n_values : int
        How many values the secret can take, from 2.
    entropy : float, optional
        The secret's entropy. By default its values are equally likely.
    base : float, default e
        The unit of both `information` and `entropy`. The default is **nats**, as from
        `privmi.mutual_information`. Give 2 for bits, as from `privmi.information_gain`.

    Returns
    -------
    float
        The most that any attack can succeed, on average over secrets. Some people may
        still be exposed for certain.

    References
    ----------
    Cover and Thomas (2006). Elements of Information Theory, second edition, chapter 2.

    Examples
    --------
    >>> [round(fano_bound(nats, n_values=100), 2) for nats in (0, 1, 5)]
    [0.01, 0.36, 1.0]
    >>> fano_bound(3, n_values=8, base=2)
    1.0
    """
    unit = nats_per_unit(base)
    max_entropy = math.log(whole_number("n_values", n_values, minimum=2))
    doubt_before = max_entropy
    if entropy is not None:
        doubt_before = unit * positive("entropy", entropy, or_zero=True)
    if doubt_before > max_entropy + 1e-9:
        raise ValueError(
            f"entropy cannot exceed log(n_values) = {max_entropy / unit:.4g}; got "
            f"{entropy:.4g}. If it and information are in bits, give base=2."
        )
    doubt = doubt_before - unit * positive("information", information, or_zero=True)

    def slack(success: float) -> float:
        """Return the right side of the inequality less its left side, in nats."""
        error = 1 - success
        return float(entr(success) + entr(error) + error * math.log(n_values - 1) - doubt)

    if doubt <= 0:
        return 1.0
    if doubt >= max_entropy or slack(1 / n_values) <= 0:
        return 1 / n_values
    return float(brentq(slack, 1 / n_values, 1))
