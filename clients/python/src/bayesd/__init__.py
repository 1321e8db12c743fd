"""Data frames in and out of bayesd, a service that learns discrete Bayesian networks."""

from typing import TYPE_CHECKING

from ._answers import Decision, Evaluation, Explanation, Query, Sensitivity, Structure, Table
from ._client import Client
from ._errors import BayesdError
from ._model import Model
from ._server import LocalServer, start

if TYPE_CHECKING:
    from ._classifier import BayesdClassifier as BayesdClassifier

__all__ = [
    "BayesdError",
    "Client",
    "Decision",
    "Evaluation",
    "Explanation",
    "LocalServer",
    "Model",
    "Query",
    "Sensitivity",
    "Structure",
    "Table",
    "start",
]


def __getattr__(name: str) -> "type[BayesdClassifier]":
    """Imports scikit-learn, which is optional and slow to load, only for those who use it."""
    if name != "BayesdClassifier":
        raise AttributeError(f"module 'bayesd' has no attribute {name!r}")
    from ._classifier import BayesdClassifier

    return BayesdClassifier
