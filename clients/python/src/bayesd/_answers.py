"""The server's answers, labelled. A null number is NaN in a frame, and None elsewhere."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from ._drawing import draw
from ._options import Json


class Network:
    """A model's definition, as far as labels need it."""

    def __init__(self, definition: Json) -> None:
        self.version: int = definition["version"]
        self.nodes: dict[str, Json] = {node["name"]: node for node in definition["nodes"]}
        self.states: dict[str, list[str]] = {name: node.get("states", []) for name, node in self.nodes.items()}
        self.shape = [
            [node.get(key) for key in ("name", "states", "parents", "previous")] for node in definition["nodes"]
        ]
        self._levels: dict[str, pd.Index[Any]] = {}

    def configurations(self, nodes: Sequence[str], previous: Sequence[str] = ()) -> "pd.Index[Any]":
        """Labels the rows of a table over these nodes, the last changing fastest."""
        levels = [self._level(name) for name in [*previous, *nodes]]
        names = [*(f"{name}[t-1]" for name in previous), *nodes]
        if not levels:
            return pd.RangeIndex(1)
        if len(levels) == 1:
            return levels[0].rename(names[0])
        codes = np.indices([len(level) for level in levels]).reshape(len(levels), -1)
        return pd.MultiIndex(cast(Any, levels), list(codes), names=names, verify_integrity=False)

    def _level(self, name: str) -> "pd.Index[Any]":
        if name not in self._levels:
            self._levels[name] = pd.Index(self.states[name])
        return self._levels[name]

    def table(self, name: str, rows: Sequence[Sequence[float | None] | None]) -> pd.DataFrame:
        """Labels a node's table, or as `Rain@0` that of its first step."""
        first_step = name not in self.nodes
        node = self.nodes[name.removesuffix("@0") if first_step else name]
        index = self.configurations(node.get("parents", []), [] if first_step else node.get("previous", []))
        cells = np.array([row or [math.nan] * len(node["states"]) for row in rows], float)
        return pd.DataFrame(cells, index, self._level(node["name"]).rename(node["name"]), copy=False)


def by_name(numbers: Mapping[str, float | None], name: str) -> "pd.Series[float]":
    return pd.Series(numbers, name=name, dtype=float)


def by_state(**columns: Mapping[str, Mapping[str, float]]) -> pd.DataFrame:
    """Makes a frame with a row for each node and state, of those columns that hold anything."""
    keys = [(node, state) for node, states in next(iter(columns.values())).items() for state in states]
    cells = {name: [column[node][state] for node, state in keys] for name, column in columns.items() if column}
    return pd.DataFrame(cells, pd.MultiIndex.from_tuples(keys, names=["node", "state"]), dtype=float)


@dataclass(frozen=True, eq=False)
class Table:
    """A node's table: a row for each configuration of its parents, and a column for each state."""

    probabilities: pd.DataFrame
    counts: pd.DataFrame
    alpha: pd.DataFrame | None
    lower: pd.DataFrame | None
    upper: pd.DataFrame | None

    @classmethod
    def of(cls, name: str, report: Json, network: Network) -> Self:
        def part(key: str) -> pd.DataFrame | None:
            return network.table(name, report[key]) if report.get(key) else None

        probabilities, counts = (network.table(name, report[key]) for key in ("probabilities", "counts"))
        return cls(probabilities, counts, part("alpha"), part("lower"), part("upper"))

    def _repr_html_(self) -> str:
        return self.probabilities.to_html(max_rows=60)


@dataclass(frozen=True, eq=False)
class Query:
    """`marginals` has a row for each node and state: `probability`, and `lower`, `upper` or `standard_error` if asked.

    `query["Rain"]` is one node's probabilities. `raw` is the server's whole answer, here as in the other classes.
    """

    marginals: pd.DataFrame
    joint: "pd.Series[float] | None"
    means: "pd.Series[float]"
    log_evidence: float | None
    raw: Json = field(repr=False)
    _network: Network = field(repr=False)
    _given: Json = field(repr=False)

    @classmethod
    def of(cls, answer: Json, network: Network, given: Json) -> Self:
        intervals = answer.get("intervals", {})
        lower, upper = (
            {node: {state: ends[end] for state, ends in states.items()} for node, states in intervals.items()}
            for end in (0, 1)
        )
        errors = answer.get("standard_errors", {})
        marginals = by_state(probability=answer["marginals"], lower=lower, upper=upper, standard_error=errors)
        joint = None
        if cells := answer.get("joint"):
            index = network.configurations(cells["nodes"])
            joint = pd.Series(cells["probabilities"], index, name="probability", dtype=float)
        means = by_name(answer.get("means", {}), "mean")
        return cls(marginals, joint, means, answer.get("log_evidence"), answer, network, given)

    def __getitem__(self, node: str) -> "pd.Series[float]":
        return by_name(self.raw["marginals"][node], node)

    def __repr__(self) -> str:
        return repr(self.marginals)

    def _repr_svg_(self) -> str | None:
        return draw(self._network.nodes, self.raw["marginals"], self.raw.get("intervals", {}), self._given)


@dataclass(frozen=True, eq=False)
class Explanation:
    """`without` has the target's marginal with each finding left out; `information` says what to observe next."""

    marginal: "pd.Series[float]"
    without: pd.DataFrame
    information: "pd.Series[float]"
    entropy: float
    conflict: float
    raw: Json = field(repr=False)

    @classmethod
    def of(cls, answer: Json) -> Self:
        marginal = by_name(answer["marginal"], "probability")
        without = pd.DataFrame(answer["without"], marginal.index, dtype=float).T
        information = by_name(answer["information"], "information").sort_values(ascending=False)
        return cls(marginal, without, information, answer["entropy"], answer["conflict"], answer)


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """`parameters` has the cells that move the answer most, each with its parents' states in `given`."""

    probability: float
    parameters: pd.DataFrame
    variance: "pd.Series[float]"
    raw: Json = field(repr=False)

    @classmethod
    def of(cls, answer: Json, network: Network) -> Self:
        def given(cell: Json) -> dict[str, str]:
            parents = network.nodes[cell["node"]].get("parents", [])
            row = cell["row"]
            states = {}
            for parent in reversed(parents):
                row, state = divmod(row, len(network.states[parent]))
                states[parent] = network.states[parent][state]
            return {parent: states[parent] for parent in parents}

        cells = [cell | {"given": given(cell)} for cell in answer["parameters"]]
        parameters = pd.DataFrame(cells, columns=["node", "given", "state", "value", "derivative", "at_0", "at_1"])
        return cls(answer["probability"], parameters, by_name(answer["variance"], "variance"), answer)


@dataclass(frozen=True, eq=False)
class Decision:
    """`options` has a row for each state of the first open `decision`, and `policies` the best choices of all."""

    expected_utility: float
    decision: str | None
    options: pd.DataFrame
    policies: "dict[str, pd.Series[str]]"
    marginals: pd.DataFrame
    value_of_information: "pd.Series[float]"
    raw: Json = field(repr=False)

    @classmethod
    def of(cls, answer: Json, network: Network) -> Self:
        options = {"expected_utility": answer.get("options", {})}
        if intervals := answer.get("intervals"):
            options["lower"] = {option: ends[0] for option, ends in intervals.items()}
            options["upper"] = {option: ends[1] for option, ends in intervals.items()}
            options |= {name: answer[name] for name in ("probability_best", "expected_loss")}
        policies = {
            name: pd.Series(policy["choices"], network.configurations(policy["given"]), name=name)
            for name, policy in answer["policies"].items()
        }
        return cls(
            answer["expected_utility"],
            answer.get("decision"),
            pd.DataFrame(options, dtype=float),
            policies,
            by_state(probability=answer["marginals"]),
            by_name(answer.get("value_of_information", {}), "value_of_information"),
            answer,
        )


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`losses` has the rows `model` and `baseline`. `confusion` goes by true state, then by predicted state."""

    rows: int
    losses: pd.DataFrame
    auc: "pd.Series[float]"
    confusion: pd.DataFrame
    calibration: pd.DataFrame
    raw: Json = field(repr=False)

    @classmethod
    def of(cls, answer: Json) -> Self:
        baseline = answer["baseline"]
        figures = [{name: answer[name] for name in baseline}, baseline]
        losses = pd.DataFrame(figures, ["model", "baseline"], dtype=float)
        auc = by_name(answer["auc"], "auc")
        confusion = pd.DataFrame(answer["confusion"], auc.index, auc.index, dtype=float).T.fillna(0)
        confusion = confusion.rename_axis(index="true", columns="predicted")
        return cls(answer["rows"], losses, auc, confusion, pd.DataFrame(answer["calibration"]), answer)

    def __repr__(self) -> str:
        return f"{self.losses}\non {self.rows} rows"


@dataclass(frozen=True, eq=False)
class Structure:
    """What a search found. `columns` says what became of each, and `edge_probabilities` goes by parent, then child."""

    network: Json = field(repr=False)
    columns: pd.DataFrame
    evaluation: Evaluation | None
    score: float | None
    edge_probabilities: pd.DataFrame | None
    raw: Json = field(repr=False)

    @classmethod
    def of(cls, result: Json) -> Self:
        columns = pd.DataFrame(list(result["columns"].values()), list(result["columns"]))
        evaluation = Evaluation.of(result["evaluation"]) if "evaluation" in result else None
        edges = None
        if "edge_probabilities" in result:
            names = [node["name"] for node in result["network"]["nodes"]]
            edges = pd.DataFrame(result["edge_probabilities"], names, names, dtype=float).T.fillna(0)
        return cls(result["network"], columns, evaluation, result["score"], edges, result)

    def _repr_svg_(self) -> str | None:
        return draw({node["name"]: node for node in self.network["nodes"]}, {}, {}, {})
