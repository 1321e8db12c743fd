"""A scikit-learn estimator."""

import atexit
import contextlib
import os
import threading
import uuid
import weakref
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ._client import Client
from ._errors import BayesdError
from ._model import Model
from ._options import Searching, listed
from ._server import start


class _Models:
    """The models of this process's estimators. Each is deleted after its estimator has let go of it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.local: Client | None = None
        self.holders: dict[Model, weakref.ref[BayesdClassifier]] = {}

    def client(self, url: str | None, token: str | None) -> Client:
        if url is not None:
            return Client(url, token, progress=False)
        with self.lock:
            self.local = self.local or start(progress=False)
            return self.local

    def hold(self, holder: "BayesdClassifier", model: Model) -> None:
        with self.lock:
            holder._model = model
            self.holders[model] = weakref.ref(holder)
        self.sweep()

    def sweep(self, *, everything: bool = False) -> None:
        """Deletes here and not in a finalizer, which could interrupt a request and wait for that request's locks."""
        with self.lock:
            free = [m for m, holder in self.holders.items() if everything or getattr(holder(), "_model", None) is not m]
            for model in free:
                del self.holders[model]
        for model in free:
            if everything:
                model._transport.retries = 0  # a server that has gone must not delay the exit
            with contextlib.suppress(BayesdError):
                model.delete()


_models = _Models()
atexit.register(_models.sweep, everything=True)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _Models.__init__(_models))  # the parent's models are not the child's


class BayesdClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The network that predicts `y` best. It takes text, numbers and gaps as they are, and needs no tuning.

    Without `url`, all estimators of a process share one server from `bayesd.start()`. `options` are those of
    `Client.learn`. A pickle holds the model's backup, and so needs neither the same server nor the same process.
    """

    classes_: NDArray[Any]
    _model: Model | None
    _backup: bytes

    def __init__(self, url: str | None = None, token: str | None = None, options: Searching | None = None) -> None:
        self.url = url
        self.token = token
        self.options = options

    @property
    def model_(self) -> Model:
        """The fitted model. Its node `target_` has the states "0", "1", ... for `classes_`."""
        check_is_fitted(self)
        model = self._model
        if model is None:
            model = _models.client(self.url, self.token).load(self._backup, _new_name())
            _models.hold(self, model)
        return model

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Chooses bins, arrows and priors, and learns the tables."""
        return self._fit(X, y, None, sample_weight)

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Adds rows. The first call is a `fit`, which fixes states, bins, arrows and priors."""
        if not self.__sklearn_is_fitted__():
            return self._fit(X, y, classes, sample_weight)
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes differs from the first call's, {self.classes_}")
        rows = self._features(X, reset=False)
        rows[self.target_] = _codes(_labels(y, rows), self.classes_)
        weight = _add_weights(rows, sample_weight)
        receipt = self.model_.learn(rows, weight=weight, unknown="missing")
        if receipt.get("fit", {}).get("stale"):  # or a fit in the background would change the predictions later
            self.model_.fit()
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Returns a column for each of `classes_`. A label that `fit` has not seen is a gap."""
        answers = self.model_.predict(self._features(X, reset=False), self.target_, unknown="missing")
        columns = [f"P({self.target_}={code})" for code in range(len(self.classes_))]
        probabilities = answers.reindex(columns=columns, fill_value=0).to_numpy(np.float64, copy=True)
        unanswered = np.flatnonzero(np.isnan(probabilities).any(axis=1))
        if len(unanswered) > 0:
            at = int(unanswered[0])
            raise BayesdError(str(answers["error"].iloc[at]), f"row {at + 1} has no answer", row=at + 1)
        return probabilities

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.take(self.classes_, best)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if state.get("_model") is not None:
            state |= {"_model": None, "_backup": self.model_.export()}
        return state

    def _fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None, sample_weight: ArrayLike | None) -> Self:
        self.__dict__.pop("_model", None)
        rows = self._features(X, reset=True)
        labels = _labels(y, rows)
        self.classes_ = np.unique(labels if classes is None else classes)
        self.target_ = _free_name("class", rows)
        rows[self.target_] = _codes(labels, self.classes_)
        weight = _add_weights(rows, sample_weight)
        if rows.loc[rows[weight] != 0, self.target_].nunique() < 2:
            raise ValueError("fitting needs rows of more than one class whose weight is not zero")
        unseen = np.setdiff1d(np.arange(len(self.classes_)), rows[self.target_])
        if len(unseen) > 0:  # a row without weight makes a class a state
            weightless = rows.iloc[[0] * len(unseen)].copy()
            weightless[self.target_] = unseen
            weightless[weight] = 0.0
            rows = pd.concat([rows, weightless])
        options: Searching = {"folds": 0, "case": "keep"}
        options.update(self.options or {})
        options["states"] = [*listed(options.get("states")), self.target_]
        options["target"] = self.target_
        options["weight"] = weight
        _models.hold(self, _models.client(self.url, self.token).learn(rows, _new_name(), **options))
        return self

    def _features(self, X: ArrayLike, *, reset: bool) -> pd.DataFrame:
        """Returns a frame of our own, which keeps the types of a frame's columns."""
        if isinstance(X, pd.DataFrame):
            rows = X.reset_index(drop=True)
        else:
            cells = np.array(X, dtype=object) if isinstance(X, list) else X  # or a word would make text of each NaN
            rows = pd.DataFrame(check_array(cells, dtype=None, ensure_all_finite=False, estimator=self))
        validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(rows.shape[1])])
        return rows.set_axis(list(names), axis="columns")


def _new_name() -> str:
    return f"sklearn-{uuid.uuid4().hex}"


def _free_name(name: str, rows: pd.DataFrame) -> str:
    taken = {column.strip().casefold() for column in rows.columns}
    while name in taken:
        name += "_"
    return name


def _labels(y: ArrayLike, rows: pd.DataFrame) -> NDArray[Any]:
    labels: NDArray[Any] = column_or_1d(y, warn=True)
    check_consistent_length(rows, labels)
    if pd.isna(labels).any():
        raise ValueError("y contains NaN")
    check_classification_targets(labels)
    return labels


def _codes(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.intp]:
    """Classes go as numbers, since the server would read a label such as "NA" as a gap."""
    codes = pd.Index(classes).get_indexer(pd.Index(labels))
    if (codes < 0).any():
        raise ValueError(f"y holds {labels[codes < 0][0]!r}, which is not among the classes {classes}")
    return codes


def _add_weights(rows: pd.DataFrame, sample_weight: ArrayLike | None) -> str:
    name = _free_name("weight", rows)
    rows[name] = 1.0 if sample_weight is None else np.asarray(sample_weight, dtype=float)
    return name
