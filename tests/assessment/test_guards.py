"""What assess cannot measure must not pass, and unclear roles must be refused."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import privmi as pm

assess = partial(pm.assess, rng=0, progress=False)


@pytest.fixture(scope="module")
def patients():
    rng = np.random.default_rng(0)
    columns = {
        "age": rng.uniform(20, 80, 400),
        "town": rng.choice(["north", "south"], 400),
        "illness": rng.choice(["asthma", "gout"], 400),
    }
    return pd.DataFrame(columns)


def test_a_copy_with_respelled_labels_cannot_pass_as_synthetic(patients):
    original = patients.head(200)
    released = original.assign(
        town=original["town"].map({"north": "A", "south": "B"}),
        age=original["age"] + np.random.default_rng(1).normal(0, 0.3, 200),
    )
    result = assess(original, released, holdout=patients.tail(200), max_risk=1)
    assert "may be real values respelled" in result.reasons["max_risk"]
    assert result.passed is False


def test_three_people_are_too_few_to_test_membership(patients):
    numbers = patients[["age"]].assign(weight=patients["age"].to_numpy()[::-1])
    result = assess(numbers[:100], numbers[100:200], holdout=numbers[-3:], max_risk=1)
    assert "each need 4 people or more" in result.reasons["max_risk"]
    assert result.passed is False


def test_t_is_not_measured_on_some_rows_with_recoded_secrets(patients):
    with_gout = patients[patients["illness"] == "gout"].assign(illness="joint disease")
    roles = {"quasi_identifiers": "town", "sensitive": "illness", "ignore": "age"}
    result = assess(patients, with_gout, **roles, max_t=0.1)
    assert result.checks.loc["max_t", "outcome"] == "not measured"
    assert "Recode the original alike" in result.reasons["max_t"]
    assert result.passed is False


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"sensitive": "illness", "ordered": ["age"]}, "ordered names 'age'"),
        ({"sensitive": "illness", "ignore": "illness"}, "give each column one role"),
        ({"quasi_identifiers": ["age"], "key": "age"}, "give each column one role"),
        ({"ignore": "name"}, "ignore names 'name', which neither frame has"),
    ],
)
def test_unclear_roles_are_refused(patients, roles, message):
    with pytest.raises(ValueError, match=message):
        assess(patients, patients, **roles)


@pytest.mark.parametrize(
    ("released_ids", "original_ids", "message"),
    [
        ([10, 11, 12], [0, 1, None], "owners has a missing value"),
        ([10, 11, 12, 12], [0, 1, 2, 0], "two origins for one released id"),
        ([10, 11], [0, 1], "'12', which leads to no row"),
    ],
)
def test_owners_must_give_each_row_one_origin(
    patients, released_ids, original_ids, message
):
    original = patients.head(3).assign(id=[0, 1, 2])
    released = original.assign(id=[10, 11, 12])
    owners = pd.DataFrame({"released_id": released_ids, "original_id": original_ids})
    with pytest.raises(ValueError, match=message):
        assess(original, released, key="id", owners=owners)
