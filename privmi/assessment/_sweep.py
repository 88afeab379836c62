"""Run an experiment over a grid of parameters, with repeats."""

import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from privmi._core.checks import Seed, check_n_jobs, whole_number
from privmi._core.progress import progress_bar


def list_settings(grid: Any) -> list[dict[str, Any]]:
    """List every combination of the grid's values, with the last name varying fastest."""
    if not isinstance(grid, Mapping):
        raise ValueError(
            f"grid must be a dict such as {{'epsilon': [1, 2]}}; got {type(grid).__name__}."
        )
    axes = []
    for name, values in grid.items():
        if not isinstance(name, str) or name in ("repeat", "rng"):
            raise ValueError(
                f"grid's keys must be text other than 'repeat' and 'rng'; got {name!r}."
            )
        # A set is refused because its order, and so each run's seed, can change.
        ordered = pd.api.types.is_list_like(values, allow_sets=False)
        axes.append(list(values) if ordered else [])
        if not axes[-1]:
            raise ValueError(
                f"grid[{name!r}] must be a list of one or more values; got {values!r}."
            )
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)]


def takes_rng(function: Callable[..., Any]) -> bool:
    """Tell whether a function can be called with the keyword `rng`."""
    parameters = inspect.signature(function).parameters.values()
    return any(p.name == "rng" or p.kind is p.VAR_KEYWORD for p in parameters)


def _run(
    function: Callable[..., Any],
    setting: dict[str, Any],
    repeat: int,
    seed: np.random.SeedSequence | None,
) -> dict[str, Any]:
    """Make one row of the result."""
    row = {**setting, "repeat": repeat}
    randomness = {} if seed is None else {"rng": np.random.default_rng(seed)}
    try:
        result = function(**setting, **randomness)
    except Exception as error:
        error.add_note(f"The sweep was at {row}.")
        raise
    results = dict(result) if isinstance(result, Mapping | pd.Series) else {"value": result}
    clashes = [name for name in results if name in row]
    if clashes:
        raise ValueError(
            f"function's result and the grid both need the column {clashes[0]!r}; rename one."
        )
    return row | results


def _workers(n_jobs: int | None) -> Parallel:
    """Ask for each result as it comes, which the progress bar needs, if that is possible."""
    try:
        return Parallel(n_jobs=n_jobs, return_as="generator")
    except ValueError:  # the multiprocessing back end hands over all results at the end
        return Parallel(n_jobs=n_jobs)


def sweep(
    function: Callable[..., Any],
    grid: Mapping[str, Iterable[Any]],
    *,
    repeats: int = 1,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Call a function for every combination of parameters, and tabulate the results.

    Each run has a random stream of its own, fixed by `rng`, its place in the grid and its
    repeat. So the table is the same for any number of workers, and adding repeats leaves
    the earlier ones as they were.

    Parameters
    ----------
    function : callable
        Called with one keyword for each name in `grid`, and with a Generator as ``rng``
        if it accepts one. It returns one value, or a dict of named values.
    grid : dict
        The values to try, by parameter name.
    repeats : int, default 1
        How many times to run each combination.
    rng : int or Generator, optional
        The source of all the runs' randomness.
    n_jobs : int, optional
        The number of workers, or -1 for one a core. By default there is one, unless
        ``joblib.parallel_config`` says otherwise.
    progress : bool, default True
        Whether to show a progress bar once a second has passed.

    Returns
    -------
    DataFrame
        One row a run: the parameters, ``repeat``, and then ``value`` or the dict's keys.

    Notes
    -----
    To run on a Dask cluster, install the ``dask`` extra and leave the call as it is::

        with distributed.Client(address), joblib.parallel_config(backend="dask"):
            table = sweep(function, grid, repeats=100, rng=0)

    Examples
    --------
    >>> def error(epsilon, rng):
    ...     return np.abs(rng.laplace(scale=1 / epsilon, size=10_000)).mean()
    >>> runs = sweep(error, {"epsilon": [0.5, 2]}, repeats=3, rng=0)
    >>> list(runs.columns), len(runs)
    (['epsilon', 'repeat', 'value'], 6)
    >>> runs.groupby("epsilon")["value"].mean().round(1).tolist()
    [2.0, 0.5]
    """
    if not callable(function):
        raise ValueError(f"function must be callable; got {type(function).__name__}.")
    settings = list_settings(grid)
    repeats = whole_number("repeats", repeats)
    check_n_jobs(n_jobs)
    entropy = np.random.default_rng(rng).integers(2**32, size=4).tolist()
    seeded = takes_rng(function)
    runs = (
        delayed(_run)(
            function,
            setting,
            repeat,
            np.random.SeedSequence(entropy, spawn_key=(place, repeat)) if seeded else None,
        )
        for place, setting in enumerate(settings)
        for repeat in range(repeats)
    )
    rows = _workers(n_jobs)(runs)
    total = len(settings) * repeats
    return pd.DataFrame(list(progress_bar(rows, "Sweep", total=total, show=progress)))
