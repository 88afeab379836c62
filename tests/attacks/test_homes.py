import numpy as np
import pandas as pd
import pytest

import privmi as pm
from privmi.attacks import find_homes
from privmi.spaces import great_circle


def diary(hours, lat, lon=0.0):
    time = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(hours, unit="h")
    return pd.DataFrame({"id": "ann", "time": time, "lat": lat, "lon": lon})


def test_finds_the_simulated_homes_in_any_row_order():
    traces, places = pm.datasets.commuters(40, return_places=True, rng=0)
    homes = find_homes(traces.sample(frac=1, random_state=0).set_axis([0] * len(traces)))
    assert great_circle(homes, places[["home_lat", "home_lon"]].to_numpy()).max() < 20
    assert (homes["days"] == 5).all()
    pd.testing.assert_frame_equal(homes, find_homes(traces))


def test_a_night_away_and_a_late_return_do_not_move_it():
    hours = [8, 23, 25, 32, 44, 56, 68, 80, 92]
    homes = find_homes(diary(hours, [1, 2, 1, 1, 9, 9, 1, 1, 1]))
    np.testing.assert_allclose(homes.loc["ann"], [1, 0, 4], atol=1e-9)


def test_days_follow_the_local_clock():
    # In Tokyo these are 08:00, 11:00, 13:00 and 18:00 of one day.
    day = diary([23, 26, 28, 33], [1.0, 2.0, 2.0, 1.0])
    local = day.assign(time=day["time"].dt.tz_convert("Asia/Tokyo"))
    assert find_homes(local)["lat"].item() == pytest.approx(1)
    assert find_homes(day, night_hour=18)["lat"].item() == pytest.approx(1)
    assert find_homes(day)["days"].item() == 2


def test_a_home_on_the_antimeridian():
    homes = find_homes(diary([8, 18], 0.0, [179.999, -179.999]))
    assert great_circle(homes, (0, 180)).item() < 0.01


def test_bad_input():
    day = diary([8, 18], 1.0)
    for frame, options, message in [
        (day, {"night_hour": 24}, "night_hour"),
        (day.assign(time=[1, 2]), {}, "datetimes"),
        (diary([8, np.nan], 1.0), {}, "NaN"),
        (day[:0], {}, "no rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            find_homes(frame, **options)
