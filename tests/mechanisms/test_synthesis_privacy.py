"""Run each synthesizer on neighboring inputs, and audit every look that it takes."""

from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from privmi.datasets import CITY_BOUNDS, commuters
from privmi.mechanisms import (
    dp_star,
    dpt,
    exponential,
    laplace,
    ngram_synthesis,
    synthesize_traces,
)
from privmi.mechanisms._opendp import opendp_noisy_max
from privmi.mechanisms._synthesis._histograms import Model
from privmi.mechanisms._synthesis._trips import POINTS

CITY = commuters(150, days=1, rng=0)
for_a_trip = partial(synthesize_traces, unit="trip")
for_a_person = partial(synthesize_traces, unit="person")
SETTINGS = {
    ngram_synthesis: {"epsilon": 30, "grid_size": 3, "max_length": 6},
    dpt: {"epsilon": 300, "grid_size": 8, "interval": 60, "max_height": 4},
    dp_star: {"epsilon": 20, "grid_size": 3},
    for_a_trip: {"epsilon": 100},
    for_a_person: {"epsilon": 100},
}
ROUNDING = 1e-9
pytestmark = [
    pytest.mark.filterwarnings("ignore:Too few"),
    pytest.mark.usefixtures("few_candidates"),
]


class StraightRoads:
    """Stands in for the slow search for routes, which is given the noisy model only."""

    def __init__(self, model, meters):
        assert isinstance(model, Model)

    def follow(self, trips, detour, rng):
        points = np.linspace(trips.points[:, 0], trips.points[:, 1], POINTS, axis=1)
        return trips._replace(points=points)


@pytest.fixture(scope="module")
def few_candidates():
    """Shorten the part of `synthesize_traces` that comes after its looks at the data."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("privmi.mechanisms._synthesis._traces.LINES", 1000)
        patch.setattr("privmi.mechanisms._synthesis._traces.ROUTES", 200)
        patch.setattr("privmi.mechanisms._synthesis._traces.Roads", StraightRoads)
        yield


class Look(NamedTuple):
    mechanism: object
    exact: np.ndarray
    answer: np.ndarray
    epsilon: float
    sensitivity: float


def observe(synthesizer, traces, replay=None, **options):
    """Record each noised statistic. With `replay`, give an earlier run's answers."""
    looks = []

    def spy_on(mechanism):
        def spy(values, *, epsilon, sensitivity, rng, source=None):
            answer = mechanism(values, epsilon=epsilon, sensitivity=sensitivity, rng=rng)
            answer = replay[len(looks)].answer if replay else answer
            looks.append(Look(mechanism, np.array(values), answer, epsilon, sensitivity))
            return answer.copy()

        return spy

    with pytest.MonkeyPatch.context() as patch:
        for mechanism in (laplace, exponential):
            target = f"privmi.mechanisms._synthesis._release.{mechanism.__name__}"
            patch.setattr(target, spy_on(mechanism))
        options = {"bounds": CITY_BOUNDS, "rng": 0} | SETTINGS[synthesizer] | options
        release = synthesizer(traces, **options)
    return release, looks


def with_newcomer(traces, trips):
    rows = [
        (-1, trip, CITY["time"].min() + pd.Timedelta(seconds=70 * step), *position)
        for trip, positions in enumerate(trips)
        for step, position in enumerate(positions)
    ]
    return pd.concat([traces, pd.DataFrame(rows, columns=CITY.columns)])


def audit(synthesizer, traces, trips):
    """Check the neighbor with `trips` added, and return the share of each bound it used."""
    return compare(synthesizer, traces, with_newcomer(traces, trips))


def compare(synthesizer, traces, neighbor, **options):
    release, before = observe(synthesizer, traces, **options)
    again, after = observe(synthesizer, neighbor, replay=before, **options)
    # Equal noisy answers give equal output, so nothing else reads the data.
    pd.testing.assert_frame_equal(
        release.trajectories, again.trajectories, check_exact=True
    )

    used, loss = Counter(), 0
    if synthesizer is ngram_synthesis:
        names = [0, *map(len, release.statistics["longer grams"])]  # levels of the tree
    else:
        names = release.ledger.index
        stated = release.ledger[["epsilon", "sensitivity"]].to_numpy().tolist()
        assert [[look.epsilon, look.sensitivity] for look in before] == stated
    for name, old, new in zip(names, before, after, strict=True):
        assert (old.epsilon, old.sensitivity) == (new.epsilon, new.sensitivity)
        assert old.exact.shape == new.exact.shape
        change = np.abs(new.exact - old.exact)
        moved = change.max(axis=1).sum() if old.mechanism is exponential else change.sum()
        used[name] += moved / old.sensitivity
        loss += old.epsilon * moved / old.sensitivity
    assert max(used.values()) <= 1 + ROUNDING
    assert loss <= release.epsilon * (1 + ROUNDING)
    return used


coordinate = st.floats(0, 0.1) | st.sampled_from([0, 0.025, 0.05, 0.1])
any_trip = st.lists(st.tuples(coordinate, coordinate), min_size=1, max_size=30)


@pytest.mark.parametrize("synthesizer", [ngram_synthesis, dp_star, for_a_trip])
@settings(max_examples=10)
@given(trip=any_trip)
def test_one_more_trip_stays_within_each_sensitivity(synthesizer, trip):
    audit(synthesizer, CITY, [trip])


@pytest.mark.parametrize("synthesizer", [dpt, for_a_person])
@settings(max_examples=10)
@given(trips=st.lists(any_trip, min_size=1, max_size=6))
def test_one_more_person_stays_within_each_sensitivity(synthesizer, trips):
    audit(synthesizer, CITY, trips)


SHUTTLE = [(0.05, 0.05), (0.05, 0.02)] * 100


def test_a_long_trip_reaches_the_n_gram_bound_on_several_levels():
    used = audit(ngram_synthesis, CITY, [SHUTTLE])
    assert [used[0], used[1]] == pytest.approx([1, 1])
    assert used[2] > 0


def test_a_busy_person_reaches_the_dpt_bounds():
    used = audit(dpt, CITY, [SHUTTLE] * 20)
    assert [used[s] for s in ("grid use", "starts", "depth 1", "depth 2")] == pytest.approx(
        [1] * 4
    )
    assert used["depth 3"] > 0.9


def test_a_popular_trip_reaches_every_dp_star_bound():
    trip = CITY.loc[CITY["trip"] == 0, ["lat", "lon"]].to_numpy()
    crowd = pd.concat([CITY[CITY["trip"] == 0].assign(id=i) for i in range(50)])
    assert list(audit(dp_star, crowd, [trip]).values()) == pytest.approx([1] * 4)


@pytest.mark.parametrize(("synthesizer", "trips"), [(for_a_trip, 1), (for_a_person, 23)])
def test_an_extreme_newcomer_moves_each_of_our_tables_by_exactly_one(synthesizer, trips):
    corners = [(0, 0), (0.1, 0.1), (0, 0.1), (0.1, 0)] * 50
    used = audit(synthesizer, CITY, [corners] * trips)
    assert list(used.values()) == pytest.approx([1] * 12)


def test_a_trip_does_not_move_other_trips_that_lie_on_the_edges_of_cells():
    # Evenly spaced points of these trips fall on the edges, where round-off picks the cell.
    on_edges = with_newcomer(CITY.head(0), [[(0, 0.05), (0.1 * 31 / 32, 0.05)]] * 50)
    used = audit(for_a_trip, on_edges.assign(id=7), [[(0.0123, 0.0456), (0.0789, 0.01)]])
    assert max(used.values()) == pytest.approx(1)


NEWCOMER = with_newcomer(CITY.head(0), [[(0.01, 0.02), (0.05, 0.03), (0.08, 0.09)]])
NOON = pd.Timestamp("2024-01-01 12:00", tz="UTC")
ODD_TRIPS = {
    "out of bounds": NEWCOMER.assign(lat=[0.01, 47.654321, -3]),
    "off the globe": NEWCOMER.assign(lat=[0.01, 1e308, 0.02], lon=[-1e308, 0.01, np.inf]),
    "dated 1900": NEWCOMER.assign(time=[NOON.replace(year=1900), NOON, NOON]),
    "one fix": NEWCOMER.head(1),
    "no duration": NEWCOMER.assign(time=NOON),
    "no length": NEWCOMER.assign(lat=0.05, lon=0.05),
    "NaN position": NEWCOMER.assign(lat=[0.01, np.nan, 0.02]),
    "only NaN": NEWCOMER.assign(lon=np.nan),
    "no time": NEWCOMER.assign(time=[NOON, pd.NaT, NOON]),
    "no id": NEWCOMER.assign(id=None),
    "text": NEWCOMER.assign(id="x", lat=[0.01, "secret", 0.02], time=[NOON, NOON, "soon"]),
    "objects": NEWCOMER.assign(
        id=[-1, -1, [1]],
        lat=pd.array([0.01, 10**400, 1j], dtype=object),
        time=[NOON, NOON, b"\xff"],
    ),
}


@pytest.mark.filterwarnings("error", "ignore:Too few")
@pytest.mark.parametrize("synthesizer", [ngram_synthesis, dpt, dp_star, for_a_person])
@pytest.mark.parametrize("odd", ODD_TRIPS)
def test_an_odd_record_causes_no_error_and_stays_within_each_sensitivity(synthesizer, odd):
    options = {} if synthesizer is for_a_person else {"clamp": True}
    used = compare(synthesizer, CITY, pd.concat([ODD_TRIPS[odd], CITY]), **options)
    assert (max(used.values()) < ROUNDING) == (odd in ("only NaN", "no id"))


@pytest.mark.filterwarnings("error", "ignore:Too few")
@pytest.mark.parametrize(
    ("times", "odd_time", "moved"),
    [
        ((CITY["time"] - NOON).dt.total_seconds(), "soon", 0),
        (CITY["time"] - NOON, "soon", 0),
        (CITY["time"].dt.strftime("2024-01-01 %X"), "2024-01-01 01:02:03.123456789", 1),
        (CITY["time"].dt.strftime("0001-01-01 %X"), "2024-01-01 01:02:03.123456789", 1),
    ],
    ids=["seconds", "timedeltas", "text", "text with no real date"],
)
def test_one_odd_time_spoils_no_other_record(times, odd_time, moved):
    city = CITY.assign(time=times)
    used = compare(for_a_person, city, pd.concat([NEWCOMER.assign(time=odd_time), city]))
    assert max(used.values()) == pytest.approx(moved, abs=ROUNDING)


@pytest.mark.parametrize(
    ("synthesizer", "odd"),
    [(dpt, "dated 1900")]
    + [
        (synthesizer, odd)
        for synthesizer in (ngram_synthesis, dpt, dp_star)
        for odd in ("out of bounds", "off the globe", "NaN position", "no id", "text")
    ],
)
def test_a_refusal_without_clamping_quotes_no_value_and_no_count(synthesizer, odd):
    with pytest.raises(ValueError, match="clamp=True") as refusal:
        synthesizer(pd.concat([CITY, ODD_TRIPS[odd]]), epsilon=1, bounds=CITY_BOUNDS)
    assert not any(map(str.isdigit, str(refusal.value)))
    assert "secret" not in str(refusal.value) and refusal.value.__context__ is None


@pytest.mark.parametrize("synthesizer", [dpt, for_a_person])
def test_secure_counts_keep_to_the_sensitivity_without_any_round_off(synthesizer):
    options = {"source": "opendp", "rng": None}
    _, before = observe(synthesizer, CITY, **options)
    neighbor = with_newcomer(CITY, [SHUTTLE[:7]] * 7)
    _, after = observe(synthesizer, neighbor, replay=before, **options)
    moved = [np.abs(a.exact - b.exact).sum() for a, b in zip(after, before, strict=True)]
    assert 0.999 < max(moved) <= 1


@pytest.mark.parametrize("synthesizer", SETTINGS)
def test_a_real_release_takes_no_noise_from_numpy(synthesizer, monkeypatch):
    pytest.importorskip("opendp")
    sources = []

    def spy(values, **options):
        sources.append(options["source"])
        return laplace(values, **options)

    monkeypatch.setattr("privmi.mechanisms._synthesis._release.laplace", spy)
    monkeypatch.setattr("privmi.mechanisms._synthesis._release.exponential", None)
    options = SETTINGS[synthesizer] | {"epsilon": 10, "bounds": CITY_BOUNDS}
    traces = pd.concat([CITY, ODD_TRIPS["out of bounds"]])
    release = synthesizer(traces, source="opendp", **options)
    assert set(sources) == {"opendp"} and release.source == "opendp"
    assert release.epsilon == pytest.approx(10) and len(release.trajectories) > 0
    with pytest.raises(ValueError, match="cannot be seeded"):
        synthesizer(CITY, source="opendp", rng=0, **options)


def test_opendp_confirms_the_cost_of_its_choice_and_finds_the_best_score():
    pytest.importorskip("opendp")
    choose = opendp_noisy_max(0.25)
    assert choose.map(1) == pytest.approx(0.25)
    assert choose([-900, 0, -900]) == 1


@pytest.mark.parametrize("synthesizer", SETTINGS)
@pytest.mark.parametrize(("n_people", "shift", "warns"), [(150, -1e6, 1), (1, 1e3, 0)])
def test_only_the_noisy_count_decides_the_warning(
    synthesizer, n_people, shift, warns, monkeypatch, recwarn
):
    def shifted(values, **_):
        return np.asarray(values) + shift

    monkeypatch.setattr("privmi.mechanisms._synthesis._release.laplace", shifted)
    options = SETTINGS[synthesizer] | {"epsilon": 5, "n_trajectories": 5, "rng": 0}
    if synthesizer is ngram_synthesis:
        options["max_gram"] = 2
    synthesizer(CITY[CITY["id"] < n_people], bounds=CITY_BOUNDS, **options)
    assert ["Too few" in str(w.message) for w in recwarn] == [True] * warns


@pytest.mark.parametrize("synthesizer", [ngram_synthesis, dp_star, for_a_trip])
def test_the_audit_fails_for_two_trips_where_one_is_promised(synthesizer):
    with pytest.raises(AssertionError):
        audit(synthesizer, CITY, [SHUTTLE] * 2)


@pytest.mark.parametrize("synthesizer", SETTINGS)
def test_no_data_is_a_neighbor_of_one_trip(synthesizer):
    assert max(audit(synthesizer, CITY.head(0), [SHUTTLE]).values()) == pytest.approx(1)


def test_every_path_of_the_n_gram_tree_keeps_to_the_ledger():
    release, looks = observe(ngram_synthesis, CITY)
    grams = list(release.statistics["longer grams"])
    cost = {gram: look.epsilon for gram, look in zip(grams, looks[1:], strict=True)}
    paths = [sum(cost[gram[: i + 1]] for i in range(len(gram))) for gram in grams]
    assert max(paths) == pytest.approx(release.ledger.loc["longer grams", "epsilon"])
    assert len(set(cost.values())) > 1  # the budget does adapt
    assert max(map(len, grams)) == 4


@pytest.mark.parametrize("synthesizer", SETTINGS)
def test_each_look_draws_fresh_noise_for_empty_cells_too(synthesizer):
    _, looks = observe(synthesizer, CITY)
    noise = np.concatenate(
        [
            (look.answer - look.exact) * look.epsilon / look.sensitivity
            for look in looks
            if look.mechanism is laplace
        ]
    )
    assert len(np.unique(noise.round(11))) >= 0.999 * len(noise)
    assert np.abs(noise).mean() == pytest.approx(1, abs=4 / np.sqrt(len(noise)))
