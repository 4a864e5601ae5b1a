"""The scikit-learn estimator."""

import copy
import os
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from orebody.api.devices import cpu_only
from orebody.api.problems import Problem, held_by
from orebody.data.arrays import Floats, Ints
from orebody.data.errors import InputError, import_extra
from orebody.data.table import NO_CODE, Table
from orebody.readers.columns import column_from_numpy
from orebody.readers.table import read_table
from orebody.readers.targets import classes_of
from orebody.results.tree_pieces import borrowed
from orebody.runtime.resources import Resources
from orebody.trees.anywhere import examples_of
from orebody.trees.settings import ClassWeight, Settings

import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import (  # noqa: E402
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

_TEXT_SERIES = "str", "string", "String"
"""What pandas and Polars call a series of text."""


class SprintClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """An exact decision tree. Its arguments are those of `orebody.grow_tree`.

    Frames are taken as they are: text, categoricals, dates and missing values need no encoding.
    There is no `sample_weight`, and no regression.

    Attributes:
        tree_: The `orebody.Tree`, for its rules, SQL and pictures.
        classes_: The labels, in the order of `predict_proba`'s columns.
        feature_importances_: Each column's share of the gini gain.

    >>> SprintClassifier(prune=None).fit([[1], [2], [8], [9]], list("aabb")).predict([[3], [7]])
    array(['a', 'b'], dtype='<U1')
    """

    def __init__(
        self,
        *,
        prune: str | None = "auto",
        max_depth: int | None = None,
        max_leaves: int | None = None,
        min_leaf: int = 1,
        subset_penalty: float = 1.25,
        class_weight: ClassWeight = None,
        algorithm: str = "sprint",
        categorical: Any = None,
        threads: int | None = None,
        memory: int | str | None = None,
        scratch: str | os.PathLike[str] | None = None,
        executor: Any = None,
        device: str = "cpu",
        progress: bool | None = False,
    ) -> None:
        self.prune = prune
        self.max_depth = max_depth
        self.max_leaves = max_leaves
        self.min_leaf = min_leaf
        self.subset_penalty = subset_penalty
        self.class_weight = class_weight
        self.algorithm = algorithm
        self.categorical = categorical
        self.threads = threads
        self.memory = memory
        self.scratch = scratch
        self.executor = executor
        self.device = device
        self.progress = progress

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        """Grow and prune the tree."""
        limits = self.max_depth, self.max_leaves, self.min_leaf
        settings = Settings(
            self.prune, *limits, self.subset_penalty, self.class_weight, self.algorithm
        )
        cpu_only(self.device, "Trees are grown")
        resources = Resources(
            self.threads,
            self.memory,
            scratch=self.scratch,
            executor=self.executor,
            progress=self.progress,
        )
        data = _checked(X)
        validate_data(self, data, y, skip_check_array=True)
        name = getattr(y, "name", None)
        self.classes_, labels, codes = _classes(y)
        check_consistent_length(data, codes)
        name = name if isinstance(name, str) and name else "target"
        table = read_table(data, categorical=self.categorical, **resources.keywords())
        with (
            borrowed(table, data),
            examples_of(table, codes, len(labels), held_by(table, data), resources) as examples,
        ):
            self.tree_ = Problem(examples, labels, name, table.reading).grow(settings, resources)
        return self

    @property
    def feature_importances_(self) -> Floats:
        check_is_fitted(self)
        shares = self.tree_.importances
        return np.array([shares[name] for name in self.tree_.columns])

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        """Each row's class."""
        data = self._as_fitted(X)
        return self.classes_.take(self.tree_.predict_codes(data, **self._options(data)))

    def predict_proba(self, X: Any) -> Floats:  # noqa: N803
        """Each class's share of the training rows in each row's leaf."""
        data = self._as_fitted(X)
        return self.tree_.predict_proba(data, **self._options(data))

    def apply(self, X: Any) -> Ints:  # noqa: N803
        """The number of the leaf that each row reaches."""
        data = self._as_fitted(X)
        return self.tree_.leaves(data, **self._options(data))

    def __sklearn_clone__(self) -> Self:
        """Clones share the executor."""
        twin: Self = BaseEstimator.__sklearn_clone__(copy.copy(self))
        twin.executor = self.executor
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """An executor can be neither pickled nor copied, so it is left out."""
        return dict(super().__getstate__()) | {"executor": None}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _as_fitted(self, data: Any) -> Any:
        check_is_fitted(self)
        data, names = _checked(data), getattr(self, "feature_names_in_", None)
        if names is not None and _is_frame(data) and list(data.columns) == names.tolist():
            return data
        return validate_data(self, data, reset=False, skip_check_array=True)

    def _options(self, data: Any) -> dict[str, Any]:
        """Columns go by their order, which scikit-learn has checked if they have names."""
        is_renamed = _is_frame(data) and tuple(map(str, data.columns)) != self.tree_.columns
        options = {"threads": self.threads, "memory": self.memory, "scratch": self.scratch}
        return options | ({"names": self.tree_.columns} if is_renamed else {})


def _is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and not isinstance(data, Table)


def _checked(data: Any) -> Any:
    """A frame as it is, and anything else as a matrix. Rows that mix types keep them."""
    is_plain = type(data) is np.ndarray and data.ndim == 2 and data.dtype.kind == "f"
    if (is_plain or _is_frame(data)) and all(data.shape):
        return data
    if isinstance(data, list | tuple) and np.asarray(data).dtype.kind in "US":
        data = np.array(data, object)
    return check_array(data, accept_sparse=True, dtype=None, ensure_all_finite=False)


def _classes(y: Any) -> tuple[NDArray[Any], NDArray[Any], Ints]:
    """The classes as the caller has them and as a tree does, and each row's place among them."""
    if is_text := str(getattr(y, "dtype", None)) in _TEXT_SERIES:
        column = read_table({"y": y}).column(0)  # An array of Python strings takes far longer.
    else:
        if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuU"):
            y = check_array(y, ensure_2d=False, dtype=None, input_name="y")
            y = column_or_1d(y, warn=True)
        column = column_from_numpy(y, "y")
    labels, codes = classes_of(column, len(y))
    if (codes == NO_CODE).any():
        raise InputError("Input y contains missing values. Leave those rows out.")
    if is_text:
        return labels, labels, codes
    if labels.dtype.kind == "f" or y.dtype == object != labels.dtype:
        check_classification_targets(y)
    classes = np.empty(len(labels), y.dtype)
    classes[codes] = y
    return classes, labels, codes
