"""How few known points single a person out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from privmi._core.checks import Ints, Seed, has_columns, whole_number
from privmi._core.classes import tally
from privmi._core.result import Result
from privmi._core.sphere import as_positions
from privmi._core.times import on_one_clock
from privmi.attacks._people import Owners, owner_of, people_of


@dataclass(frozen=True, repr=False)
class Unicity(Result):
    """What `unicity` found.

    Attributes
    ----------
    unique : float
        The share of trials in which the target, and nobody else, fits every known point.
    success : float
        The chance of being right by picking, at random, an id that fits the most points.
    chance : float
        The chance of being right by picking any released id at random.
    n_points, n_trials : int
        The known points in a trial, and the number of random trials.
    n_people : int
        The people who are both known and released. The trials take them in turn.

    Examples
    --------
    >>> twins = pd.DataFrame({"id": ["ann", "bob"], "lat": 40.7, "lon": -74.0})
    >>> result = unicity(twins, n_points=1, rng=0)
    >>> result.unique, result.success, result.chance
    (0.0, 0.5, 0.5)
    """

    unique: float
    success: float
    chance: float
    n_points: int
    n_trials: int
    n_people: int


def _number_points(released: pd.DataFrame, known: pd.DataFrame) -> list[Ints]:
    """Give equal points of both frames the same number."""
    positions = [as_positions("released", released), as_positions("known", known)]
    points = pd.DataFrame(np.vstack(positions) + 0.0)  # adding zero turns -0.0 into 0.0
    if "time" in released and "time" in known:
        for name, frame in [("released", released), ("known", known)]:
            has_columns(name, frame, ["time"])
        times = on_one_clock("The 'time' columns", [released["time"], known["time"]])
        points["time"] = np.concatenate(times)
    numbers = points.groupby(list(points.columns), sort=True).ngroup().to_numpy()
    return np.split(numbers, [len(released)])


def unicity(
    released: pd.DataFrame,
    *,
    n_points: int,
    known: pd.DataFrame | None = None,
    owners: Owners = None,
    n_trials: int = 2000,
    rng: Seed = None,
) -> Unicity:
    """Measure how often a few known points fit one person only (de Montjoye et al., 2013).

    Each trial draws some fixes of one person, and looks for the released ids that have
    them too. Points match when their position and time are **exactly equal**, so first
    round both frames to the precision of the adversary's knowledge.

    Noise makes every released point unique without making it recognizable. For a noisy
    release, pass the true fixes as `known`.

    Parameters
    ----------
    released : DataFrame
        Columns ``id, lat, lon``. A ``time`` is compared if both frames have one.
    n_points : int
        The fixes that the adversary knows, drawn without replacement. Of a person with
        fewer, all are known.
    known : DataFrame, optional
        The fixes to draw from; by default, `released` itself.
    owners : dict or Series, optional
        The id in `known` behind each released id, if they differ. It only scores guesses.
    n_trials : int, default 2000
        The size of the sample. The standard error of a share is at most
        ``0.5 / sqrt(n_trials)``, which is 0.011 by default.
    rng : int or Generator, optional
        Draws the targets and their points.

    Returns
    -------
    Unicity
        The share singled out, and the success of a guess beside its chance level.

    References
    ----------
    de Montjoye, Hidalgo, Verleysen and Blondel (2013). Unique in the Crowd: The Privacy
    Bounds of Human Mobility. Scientific Reports 3.

    Examples
    --------
    Each place has two visitors, but each pair of places has one:

    >>> visits = pd.DataFrame({"id": list("aabbcc"), "lat": [1, 2, 2, 3, 3, 1], "lon": 0})
    >>> [unicity(visits, n_points=n, rng=0).unique for n in (1, 2)]
    [0.0, 1.0]
    """
    n_points = whole_number("n_points", n_points)
    n_trials = whole_number("n_trials", n_trials)
    if known is None and owners is not None:
        raise ValueError("owners maps released ids to those of known; give known too.")
    known = released if known is None else known
    pseudonym, pseudonyms = people_of("released", released)
    person, people = people_of("known", known)
    owner = owner_of(pseudonyms, people, owners)
    released_point, known_point = _number_points(released, known)

    visits = tally(released_point, pseudonym)  # each point's visitors, sorted by point
    by_person = known_point[np.lexsort((known_point, person))]
    points_of = np.split(by_person, np.bincount(person).cumsum()[:-1])

    def visitors(point: int) -> Ints:
        start, stop = visits.owner.searchsorted([point, point + 1])
        return visits.code[start:stop]

    rng = np.random.default_rng(rng)
    targets, n_pseudonyms = np.unique(owner[owner >= 0], return_counts=True)
    turns = np.resize(rng.permutation(len(targets)), n_trials)
    chance = n_pseudonyms[turns] / len(pseudonyms)
    success = chance.copy()  # where nobody fits any point, the adversary picks at random
    is_unique = np.zeros(n_trials, dtype=bool)
    for trial, target in enumerate(targets[turns]):
        own_points = points_of[target]
        drawn = rng.choice(own_points, min(n_points, len(own_points)), replace=False)
        points = np.unique(drawn)
        sightings = np.concatenate([visitors(point) for point in points])
        if len(sightings) == 0:
            continue
        suspects, n_fitting = np.unique(sightings, return_counts=True)
        best_suspects = suspects[n_fitting == n_fitting.max()]
        is_right = owner[best_suspects] == target
        success[trial] = is_right.mean()
        is_unique[trial] = n_fitting.max() == len(points) and is_right.all()
    return Unicity(
        unique=float(is_unique.mean()),
        success=float(success.mean()),
        chance=float(chance.mean()),
        n_points=n_points,
        n_trials=n_trials,
        n_people=len(targets),
    )
