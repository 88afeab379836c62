"""Keep count of the privacy that repeated releases spend."""

import inspect
import math
import multiprocessing
import os
import threading
from fractions import Fraction
from typing import Any

import pandas as pd

from privmi._core.checks import positive, probability

# Ten floats of 0.1 add up to slightly more than 1, and should still fit in a budget of 1.
_ROUNDING = 1e-12
_ONE_THREAD_AT_A_TIME = threading.Lock()


class BudgetExceededError(ValueError):
    """A release would cost more than what is left of a `Budget`.

    Examples
    --------
    >>> try:
    ...     Budget(epsilon=1).spend(2)
    ... except BudgetExceededError:
    ...     print("refused")
    refused
    """


class Budget:
    """A privacy budget for releases about the same people, which refuses to be overdrawn.

    By sequential composition, the releases' ε add up, and so do their δ. That holds even
    when each release is chosen after seeing the earlier ones. A budget knows only what it
    is told, and lives only in memory: save its `ledger` between runs.

    Threads may share a budget. Processes cannot, since each would spend the whole of its
    own copy. So a copy can be read, but refuses to spend. For a parallel `sweep`,
    spend the total beforehand, and give each run its part as a number.

    Parameters
    ----------
    epsilon : float
        The total ε, above 0.
    delta : float, default 0
        The total δ, from 0 to 1. The default allows only mechanisms with no δ.

    References
    ----------
    Dwork and Roth (2014). The Algorithmic Foundations of Differential Privacy. Foundations
    and Trends in Theoretical Computer Science 9.

    Examples
    --------
    >>> budget = Budget(epsilon=1)
    >>> budget.spend(0.75, label="Monday")
    0.75
    >>> budget.remaining
    0.25
    >>> budget.spend(0.5, label="Tuesday")
    Traceback (most recent call last):
    privmi...BudgetExceededError: epsilon=0.5 is more than the 0.25 left of 1. ...
    """

    def __init__(self, *, epsilon: float, delta: float = 0.0) -> None:
        self._total = {
            "epsilon": positive("epsilon", epsilon),
            "delta": probability("delta", delta),
        }
        self._spent = dict.fromkeys(self._total, Fraction(0))  # exact, so nothing drifts
        self._entries: list[tuple[str, float, float]] = []

        # A worker that imports the user's module makes that module's budget over again.
        in_worker = multiprocessing.current_process().name != "MainProcess"
        caller: Any = inspect.currentframe()
        is_made_again = in_worker and caller.f_back.f_code.co_name == "<module>"
        self._process = None if is_made_again else os.getpid()  # the one that may spend

    def __getstate__(self) -> dict[str, Any]:
        """Give `pickle` and `copy` everything but the right to spend."""
        return vars(self) | {"_process": None}

    def __repr__(self) -> str:
        return (
            f"Budget(epsilon={self._total['epsilon']:g}, remaining={self.remaining:.4g}, "
            f"releases={len(self._entries)})"
        )

    @property
    def remaining(self) -> float:
        """The ε that is left."""
        return self._remaining("epsilon")

    @property
    def ledger(self) -> pd.DataFrame:
        """One row for each accepted release, with its ``label, epsilon, delta``."""
        return pd.DataFrame(self._entries, columns=["label", "epsilon", "delta"])

    def spend(self, epsilon: float, *, delta: float = 0.0, label: str = "") -> float:
        """Record a release before making it, or refuse it and record nothing.

        Parameters
        ----------
        epsilon, delta : float
            What the release costs.
        label : str, optional
            Its name in the ledger.

        Returns
        -------
        float
            `epsilon`, to pass on: ``laplace(count, epsilon=budget.spend(0.1), ...)``.

        Raises
        ------
        BudgetExceededError
            If too little ε or δ is left.
        RuntimeError
            If this is a copy of a budget, as in a worker process.
        """
        if self._process != os.getpid():
            raise RuntimeError(
                "This Budget is a copy, as each worker of a parallel sweep gets, so the "
                "original would not count what it spends. Spend from the original first "
                "and pass epsilon as a number, or run with n_jobs=1."
            )
        epsilon = positive("epsilon", epsilon)
        delta = probability("delta", delta)
        cost = {"epsilon": epsilon, "delta": delta}
        with _ONE_THREAD_AT_A_TIME:
            spent = {name: self._spent[name] + Fraction(cost[name]) for name in cost}
            for name, total in self._total.items():
                if spent[name] > total * (1 + _ROUNDING):
                    raise BudgetExceededError(
                        f"{name}={cost[name]:g} is more than the {self._remaining(name):g} left "
                        f"of {total:g}. Spend less, or stop releasing."
                    )
            self._spent = spent
            self._entries.append((label, epsilon, delta))
        return epsilon

    def _remaining(self, name: str) -> float:
        total = self._total[name]
        spent = float(self._spent[name])
        return 0.0 if math.isclose(total, spent, rel_tol=_ROUNDING) else total - spent
