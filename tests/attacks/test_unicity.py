from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from privmi.attacks import unicity
from privmi.mechanisms import hash_ids


@pytest.fixture
def visits():
    rng = np.random.default_rng(0)
    columns = {"id": 8, "lat": 3, "lon": 2, "time": 2}
    return pd.DataFrame({name: rng.integers(n, size=45) for name, n in columns.items()})


@pytest.mark.parametrize("n_points", [1, 2, 3, 50])
def test_matches_trying_every_choice_of_points(visits, n_points):
    points = [list(zip(f.lat, f.lon, f.time, strict=True)) for _, f in visits.groupby("id")]
    unique, success = [], []
    for own in points:
        choices = combinations(own, min(n_points, len(own)))
        crowd = np.array([sum(set(c) <= set(p) for p in points) for c in choices])
        unique.append(np.mean(crowd == 1))
        success.append(np.mean(1 / crowd))
    found = unicity(visits, n_points=n_points, n_trials=2500, rng=0)
    four_standard_errors = 4 * 0.5 / np.sqrt(2500)
    assert found.unique == pytest.approx(np.mean(unique), abs=four_standard_errors)
    assert found.success == pytest.approx(np.mean(success), abs=four_standard_errors)
    assert (found.chance, found.n_trials, found.n_people) == (1 / 8, 2500, 8)


def test_pseudonyms_row_order_and_index_change_nothing(visits):
    hashed = hash_ids(visits, key="k")
    owners = pd.Series(visits["id"].array, index=hashed["id"])
    hashed = hashed.sample(frac=1, random_state=0).set_axis([0] * len(hashed))
    options = {"n_points": 2, "n_trials": 200, "rng": 0}
    plain = unicity(visits, **options)
    assert unicity(hashed, known=visits, owners=owners, **options) == plain
    assert unicity(visits[::-1], **options) == plain


def test_noise_makes_points_unique_but_not_recognizable(visits):
    noisy = visits.assign(lat=visits["lat"] + np.random.default_rng(0).random(len(visits)))
    assert unicity(noisy, n_points=1, n_trials=50, rng=0).unique == 1
    found = unicity(noisy, n_points=1, known=visits, n_trials=50, rng=0)
    assert (found.unique, found.success) == (0, found.chance)


def test_matching_the_wrong_person_earns_nothing():
    known = pd.DataFrame({"id": ["a", "b"], "lat": [1, 2], "lon": 0})
    found = unicity(known.assign(lat=[2, 1]), n_points=1, known=known, n_trials=10, rng=0)
    assert (found.unique, found.success) == (0, 0)


def test_one_person_may_have_several_pseudonyms_or_be_unknown():
    released = pd.DataFrame({"id": list("wxyz"), "lat": [1, 1, 2, 2], "lon": 0})
    known = pd.DataFrame({"id": ["a", "b"], "lat": [1, 2], "lon": 0})
    owners = {"w": "a", "x": "a", "y": "b", "z": "stranger"}
    found = unicity(released, n_points=1, known=known, owners=owners, n_trials=10, rng=0)
    assert (found.unique, found.success, found.chance) == (0.5, 0.75, 0.375)


def test_times_match_across_zones_and_units():
    times = pd.date_range("2024-01-01", periods=3, freq="h", tz="UTC")
    known = pd.DataFrame({"id": [1, 2, 3], "time": times, "lat": 0.0, "lon": 0.0})
    released = known.assign(time=times.tz_convert("Asia/Tokyo").as_unit("s"), lat=-0.0)
    assert unicity(released, n_points=1, known=known, n_trials=9, rng=0).unique == 1
    assert unicity(known.drop(columns="time"), n_points=1, n_trials=9, rng=0).unique == 0


def test_bad_input(visits):
    strangers = visits.assign(id=visits["id"] + 100)
    for frame, options, message in [
        (visits, {"n_points": 0}, "n_points"),
        (visits, {"n_trials": 0}, "n_trials"),
        (visits[:0], {}, "no rows"),
        (visits.assign(id=None), {}, r"'id' of released has \d+ missing"),
        (visits.assign(time=np.nan), {}, "NaN"),
        (visits, {"owners": {}}, "give known"),
        (visits, {"known": strangers}, "pass owners"),
        (visits, {"known": visits, "owners": {0: 0}}, "lacks 7"),
        (visits, {"known": visits, "owners": [0]}, "dict or Series"),
        (visits, {"known": visits, "owners": pd.Series([1, 2], [0, 0])}, "exactly one"),
    ]:
        with pytest.raises(ValueError, match=message):
            unicity(frame, **{"n_points": 1} | options)
