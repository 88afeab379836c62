"""The optimally pruned extreme learning machine (Miche et al. 2010)."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from privmi._core.checks import Floats, Ints, Seed, whole_number

# Random neurons are nearly collinear. One that adds less than this share of its length
# to those already ranked is skipped: its weight would be huge, and set by rounding error.
NOVELTY = 1e-4


def _steps_to_catch_up(lead: float, correlations: Floats, rates: Floats) -> Floats:
    """Find how far the fit must move until each column is as correlated as the ranked ones.

    A full step of 1 takes the ranked columns' correlation with the residual from `lead` to
    0, and lowers each other column's by its rate. A column can catch up with either sign.
    """
    steps = []
    for sign in (1, -1):
        gap = np.maximum(lead - sign * correlations, 0)
        closing_rate = lead - sign * rates
        never = np.ones_like(gap)
        steps.append(np.divide(gap, closing_rate, out=never, where=closing_rate > 0))
    return np.minimum(*steps)


def lars_ranking(columns: Floats, y: Floats) -> tuple[Ints, Floats]:
    """Order centered columns of length 1 by least angle regression (LARS) on a centered y.

    Returns the order, and an orthonormal basis whose first m columns span the first m
    ranked ones.
    """
    order: list[int] = []
    basis = np.empty((len(y), 0))
    novel = columns.copy()  # each column's part outside the span of the basis
    residual = y.copy()
    direction = np.zeros_like(y)  # from the current fit to the least-squares fit
    # Leaving one point out must still leave enough to fit the neurons and an intercept.
    while len(order) < len(y) - 2:
        novelty = np.linalg.norm(novel, axis=0)
        usable = np.flatnonzero(novelty > NOVELTY)
        unexplained = np.linalg.norm(residual - direction)
        if usable.size == 0 or unexplained <= 1e-8 * np.linalg.norm(y):
            break
        correlations = residual @ columns
        if order:
            # Walk along the direction. The first column to catch up is the next in rank.
            lead = abs(correlations[order[-1]])
            rates = direction @ columns
            steps = _steps_to_catch_up(lead, correlations[usable], rates[usable])
            best = usable[steps.argmin()]
            residual -= min(steps.min(), 1) * direction
        else:
            best = usable[np.abs(correlations[usable]).argmax()]
        order.append(best)
        unit = novel[:, best] / novelty[best]
        novel -= np.outer(unit, unit @ novel)
        basis = np.column_stack([basis, unit])
        direction = basis @ (residual @ basis)
    return np.array(order, dtype=np.int64), basis


def press_errors(basis: Floats, y: Floats) -> Floats:
    """Return the mean squared leave-one-out error with 0, 1, 2, ... basis columns.

    Allen's PRESS formula needs no refitting: a point's leave-one-out residual is its
    ordinary residual over one minus its leverage.
    """
    intercept = np.full(len(y), len(y) ** -0.5)
    basis = np.column_stack([intercept, basis])
    fits = np.cumsum(basis * (y @ basis), axis=1)  # column m uses the first m neurons
    residuals = y[:, None] - fits
    leverage = np.cumsum(basis**2, axis=1)
    # A point with leverage 1 is fitted by a neuron of its own, and cannot be predicted.
    left_out_residuals = np.full_like(residuals, np.inf)
    np.divide(residuals, 1 - leverage, out=left_out_residuals, where=1 - leverage > 1e-8)
    return np.mean(left_out_residuals**2, axis=0)


class OPELM(RegressorMixin, BaseEstimator):
    """Optimally pruned extreme learning machine, as a scikit-learn regressor.

    Fitting takes three steps (Miche et al. 2010):

    1. Build one hidden layer: `n_neurons` tanh neurons with random weights that are
       never trained, and one linear neuron for each feature.
    2. Rank the neurons by least angle regression.
    3. Keep the first few, as many as give the least leave-one-out error, and solve for
       their output weights by least squares.

    Parameters
    ----------
    n_neurons : int, default 100
        The number of tanh neurons before pruning.
    rng : int or numpy.random.Generator, optional
        The source of the random weights.

    Attributes
    ----------
    ranking_ : ndarray of int
        Neurons from most to least useful. The linear ones have the lowest numbers. Any
        that is almost a combination of better ones is left out.
    loo_errors_ : ndarray
        The mean squared leave-one-out error with the first 0, 1, 2, ... ranked neurons.
    n_kept_ : int
        How many neurons survive pruning.
    coef_, intercept_ : ndarray, float
        The output weights of those neurons, and the constant term.

    References
    ----------
    Miche et al. (2010). OP-ELM: Optimally Pruned Extreme Learning Machine. IEEE
    Transactions on Neural Networks 21.

    Examples
    --------
    >>> x = np.linspace(0, 6, 50)[:, None]
    >>> model = OPELM(rng=0).fit(x, np.sin(x[:, 0]))
    >>> model.predict([[np.pi / 2]]).round(2)
    array([1.])
    >>> model.n_kept_ < 50
    True
    """

    def __init__(self, *, n_neurons: int = 100, rng: Seed = None) -> None:
        self.n_neurons = n_neurons
        self.rng = rng

    def _hidden(self, X: Floats) -> Floats:
        standard = (X - self._center) / self._scale
        return np.hstack([standard, np.tanh(standard @ self._weights + self._biases)])

    def fit(self, X: Any, y: Any) -> Self:
        """Draw, rank and prune the neurons.

        Parameters
        ----------
        X : array_like of shape (n_samples, n_features)
            The inputs, in any units: they are standardized.
        y : array_like of shape (n_samples,)
            The targets.

        Returns
        -------
        OPELM
            This model, fitted.

        Examples
        --------
        >>> OPELM(rng=0).fit([[0], [1], [2], [3]], [1, 3, 5, 7]).n_kept_
        1
        """
        n_neurons = whole_number("n_neurons", self.n_neurons, minimum=0)
        X, y = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2
        )
        rng = np.random.default_rng(self.rng)
        self._center = X.mean(axis=0)
        self._scale = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
        self._weights = rng.uniform(-3, 3, (X.shape[1], n_neurons)) / np.sqrt(X.shape[1])
        self._biases = rng.uniform(-3, 3, n_neurons)

        hidden = self._hidden(X)
        target = y - y.mean(dtype=np.float64)
        centered = hidden - hidden.mean(axis=0)
        lengths = np.linalg.norm(centered, axis=0)
        lengths[lengths < NOVELTY] = np.inf  # a constant neuron becomes a column of zeros
        columns = centered / lengths

        self.ranking_, basis = lars_ranking(columns, target)
        self.loo_errors_ = press_errors(basis, target)
        self.n_kept_ = int(self.loo_errors_.argmin())
        kept = self.ranking_[: self.n_kept_]
        self.coef_ = np.linalg.lstsq(columns[:, kept], target)[0] / lengths[kept]
        self.intercept_ = float(np.mean(y - hidden[:, kept] @ self.coef_))
        return self

    def predict(self, X: Any) -> Floats:
        """Predict a target for each row.

        Parameters
        ----------
        X : array_like of shape (n_samples, n_features)
            The inputs. Predictions outside the training range are not to be trusted.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predictions.

        Examples
        --------
        >>> OPELM(rng=0).fit([[0], [1], [2], [3]], [1, 3, 5, 7]).predict([[1.5]]).round(3)
        array([4.])
        """
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        kept = self.ranking_[: self.n_kept_]
        return self._hidden(X)[:, kept] @ self.coef_ + self.intercept_
