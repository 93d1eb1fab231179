"""The stored forms of fitted learners. Each gives a score per row, with numpy alone."""

from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np

from bonequant.image import Array

Numbers = Any  # an array, which a model file holds as nested lists
KernelName = Literal["linear", "rbf", "polynomial", "sigmoid"]


def sigmoid(log_odds: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


class _HoldsArrays:
    def __post_init__(self: Any) -> None:
        for field in fields(self):
            if isinstance(value := getattr(self, field.name), list):
                object.__setattr__(self, field.name, np.array(value))


@dataclass(frozen=True, kw_only=True, eq=False)
class Preparation(_HoldsArrays):
    """Picks columns, fills gaps with the training mean, scales, and projects on `axes`."""

    columns: Numbers
    fill: Numbers
    centre: Numbers
    scale: Numbers
    axes: Numbers = None

    def apply(self, x: Array) -> Array:
        picked = x[:, self.columns]
        scaled = (np.where(np.isnan(picked), self.fill, picked) - self.centre) / self.scale
        return scaled if self.axes is None else scaled @ self.axes


@dataclass(frozen=True, kw_only=True, eq=False)
class Linear(_HoldsArrays):
    """x·weights + x²·squares + intercept."""

    weights: Numbers
    intercept: float
    squares: Numbers = None

    def score(self, x: Array) -> Array:
        linear = x @ self.weights + self.intercept
        return linear if self.squares is None else linear + x**2 @ self.squares


@dataclass(frozen=True, kw_only=True, eq=False)
class KernelSum(_HoldsArrays):
    """Σ weights × kernel(x, points) + intercept. The points are synthetic, never patients."""

    kernel: KernelName
    gamma: float
    degree: int
    points: Numbers
    weights: Numbers
    intercept: float

    def score(self, x: Array) -> Array:
        similarity = kernel_of(self.kernel, x, self.points, self.gamma, self.degree)
        return similarity @ self.weights + self.intercept


def kernel_of(kernel: str, a: Array, b: Array, gamma: float, degree: int) -> Array:
    products = a @ b.T
    if kernel == "rbf":
        products -= (a**2).sum(axis=1)[:, None] / 2
        products -= (b**2).sum(axis=1) / 2
        return np.exp(products * (2 * gamma), out=products)  # exp(−γ|a − b|²)
    if kernel == "polynomial":
        base = gamma * products + 1
        return np.prod(np.broadcast_to(base, (degree, *base.shape)), axis=0)
    return np.tanh(gamma * products) if kernel == "sigmoid" else products


@dataclass(frozen=True, kw_only=True, eq=False)
class Trees(_HoldsArrays):
    """The nodes of all trees in one list. A leaf has −1 for children, and its score as `value`."""

    roots: Numbers
    feature: Numbers
    value: Numbers  # rows below it go left
    left: Numbers
    right: Numbers
    intercept: float

    def score(self, x: Array) -> Array:
        # XGBoost compares in single precision.
        rounded, limits = x.astype(np.float32), self.value.astype(np.float32)
        node = np.tile(self.roots, (len(x), 1))
        while (inner := self.left[node] >= 0).any():
            below = np.take_along_axis(rounded, self.feature[node], axis=1) < limits[node]
            child = np.where(below, self.left[node], self.right[node])
            if (child <= node)[inner].any():
                raise ValueError("a tree leads back to its own root")
            node = np.where(inner, child, node)
        return self.value[node].sum(axis=1) + self.intercept


@dataclass(frozen=True, kw_only=True, eq=False)
class Dense(_HoldsArrays):
    weights: Numbers
    biases: Numbers


@dataclass(frozen=True, kw_only=True, eq=False)
class Network:
    """Layers with tanh between them."""

    layers: tuple[Dense, ...]

    def score(self, x: Array) -> Array:
        *hidden, last = self.layers
        for layer in hidden:
            x = np.tanh(x @ layer.weights + layer.biases)
        return (x @ last.weights + last.biases)[:, 0]


Predictor = Linear | KernelSum | Trees | Network


@dataclass(frozen=True, kw_only=True, eq=False)
class Classifier:
    """Everything between encoded inputs and a decision."""

    preparation: Preparation
    predictor: Predictor
    slope: float = 1.0  # log-odds = slope × score + offset
    offset: float = 0.0
    threshold: float = 0.5  # the probability from which a person is called positive

    @property
    def used_columns(self) -> Array:
        columns, predictor = self.preparation.columns, self.predictor
        if self.preparation.axes is None and isinstance(predictor, Trees):
            return columns[np.unique(predictor.feature[predictor.left >= 0])]
        if self.preparation.axes is None and isinstance(predictor, Linear):
            squares = 0 if predictor.squares is None else predictor.squares
            return columns[(predictor.weights != 0) | (squares != 0)]
        return columns

    def log_odds(self, x: Array) -> Array:
        return self.slope * self.predictor.score(self.preparation.apply(x)) + self.offset

    def effects(self, x: Array, owners: Array) -> Array:
        """By row and input: the log-odds, minus what they would be with that input typical."""
        actual = self.log_odds(x)
        effects = np.zeros((len(x), owners.max() + 1))
        for owner in np.unique(owners[self.preparation.columns]):
            effects[:, owner] = actual - self.log_odds(np.where(owners == owner, np.nan, x))
        return effects


def group_means(values: Array, groups: Array) -> Array:
    """The mean along the last axis for each of the sorted groups."""
    order = np.argsort(groups, kind="stable")
    _, starts, counts = np.unique(groups[order], return_index=True, return_counts=True)
    return np.add.reduceat(values[..., order], starts, axis=-1) / counts
