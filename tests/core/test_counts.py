"""Counting by class and by bin, against plain versions and scikit-learn."""

from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from privmi._core.bins import information_in, quantile_cuts
from privmi._core.classes import commonest_code, commonest_count, tally


@pytest.mark.parametrize("n_codes", [3, 1000])
@pytest.mark.parametrize("seed", range(5))
def test_the_commonest_value_of_each_class_agrees_with_a_counter(seed, n_codes):
    rng = np.random.default_rng(seed)
    classes = rng.choice([0, 1, 3, 4], 30)  # classes 2 and 5 have no rows
    codes = rng.integers(n_codes, size=30)
    counts = tally(classes, codes)
    for number in range(6):
        counter = Counter(codes[classes == number])
        highest = max(counter.values(), default=0)
        tied = [code for code, count in counter.items() if count == highest]
        assert commonest_count(counts, 6)[number] == highest
        assert commonest_code(counts, 6)[number] == min(tied, default=-1)


def test_the_information_in_each_table_of_a_stack_agrees_with_scikit_learn():
    tables = np.random.default_rng(0).integers(0, 6, size=(8, 3, 4))
    expected = [mutual_info_score(None, None, contingency=table) for table in tables]
    assert information_in(tables) == pytest.approx(expected)


def test_quantile_cuts_give_equal_shares():
    assert quantile_cuts(np.arange(100.0), 4).tolist() == [24, 49, 74]


def test_a_rare_low_value_gets_a_bin_and_a_constant_gets_no_cut():
    assert quantile_cuts(np.array([0.0] + [1.0] * 99), 4).tolist() == [0]
    assert quantile_cuts(np.ones(100), 4).size == 0
