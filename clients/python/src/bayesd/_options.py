"""The keyword arguments that methods share. Each is the parameter or field of that name in the OpenAPI description."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict

import pandas as pd

Json: TypeAlias = dict[str, Any]
Path: TypeAlias = str | PathLike[str]
Rows: TypeAlias = pd.DataFrame | Path
Names: TypeAlias = str | Sequence[str]
Evidence: TypeAlias = "Mapping[str, object] | pd.Series[Any]"


class Columns(TypedDict, total=False):
    weight: str
    ignore: Names
    sequence: str
    sheet: str
    header: bool


class Reading(Columns, total=False):
    unknown: Literal["missing"]


class Learning(Columns, total=False):
    unknown: Literal["missing", "add"]
    fade: float
    fit: Literal["later"]
    continues: bool


class Searching(Columns, total=False):
    target: str
    folds: int
    alpha: float
    bdeu: float
    algorithm: Literal["auto", "tabu", "hill_climb", "k2", "chow_liu", "tan", "naive_bayes", "exact", "mcmc"]
    score: Literal["bic", "bdeu", "k2"]
    ess: float
    max_parents: int
    order: Sequence[str]
    class_: str
    seed: int
    require: Sequence[tuple[str, str]]
    forbid: Sequence[tuple[str, str]]
    edge_probabilities: bool
    tractable: bool
    bin: Mapping[str, int]
    cuts: Mapping[str, Sequence[float]]
    states: Names
    case: Literal["fold", "keep"]
    dynamic: bool
    keep_rows: bool


class Importing(TypedDict, total=False):
    format: Literal["json", "bif", "xmlbif", "xdsl", "net", "dne", "dsc", "uai"]
    tables: Literal["ignore"]
    alpha: float
    bdeu: float
    learned: bool
    strength: float
    keep_rows: bool
    replace: bool


class Given(TypedDict, total=False):
    evidence: Evidence
    likelihood: Mapping[str, Mapping[str, float]]
    do: Mapping[str, object]


class Asking(Given, total=False):
    joint: bool
    log_evidence: bool
    interval: float
    method: Literal["exact", "sampling"]
    samples: int
    seed: int


class Fitting(TypedDict, total=False):
    max_iterations: int
    tolerance: float
    accelerate: bool
    start: Mapping[str, Sequence[Sequence[float]] | pd.DataFrame]
    restarts: int
    seed: int


def listed(names: Names | None) -> list[str]:
    """Takes one name for a list of one."""
    if names is None:
        return []
    return [names] if isinstance(names, str) else list(names)
