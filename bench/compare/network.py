"""Networks, generated or from files, and the arithmetic in NumPy that answers are checked by."""

import json
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from graphlib import TopologicalSorter
from math import log, prod
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .measure import Options

MISSING = -1

Floats = NDArray[np.float64]
Tables = dict[str, Floats]  # a row per configuration of the parents, the last changing fastest
Columns = dict[str, NDArray[np.int32]]  # each node's states by number, or MISSING


@dataclass(frozen=True)
class Query:
    evidence: dict[str, int]
    target: str | None = None  # None asks for all nodes


@dataclass(frozen=True)
class Network:
    name: str
    states: dict[str, list[str]]
    parents: dict[str, list[str]]
    tables: Tables

    def graph(self) -> list[dict[str, Any]]:
        """The nodes of a definition, without tables."""
        return [{"name": node, "states": states, "parents": self.parents[node]} for node, states in self.states.items()]

    def nodes(self) -> list[dict[str, Any]]:
        return [node | {"table": self.tables[node["name"]].tolist()} for node in self.graph()]

    def request(self, query: Query) -> dict[str, Any]:
        evidence = {"evidence": {node: self.states[node][state] for node, state in query.evidence.items()}}
        return evidence | {"targets": [query.target]} if query.target else evidence

    def around(self, node: str) -> "Network":
        """The node and its Markov blanket, which give it the same posterior if all others are observed."""
        kept = [v for v in self.states if v == node or node in self.parents[v]]
        members = {member for v in kept for member in (v, *self.parents[v])}
        states = {v: labels for v, labels in self.states.items() if v in members}
        parents = {v: self.parents[v] if v in kept else [] for v in states}
        tables = {v: self.tables[v] if v in kept else normalised(np.ones((1, len(states[v])))) for v in states}
        return Network(self.name, states, parents, tables)

    def usual_rows(self) -> int:
        """A million, or as many as have 40 million cells."""
        return min(1_000_000, 40_000_000 // len(self.states))

    def sample(self, rows: int, random: np.random.Generator, hide: float = 0) -> Columns:
        columns: Columns = {}
        for node in TopologicalSorter(self.parents).static_order():
            columns[node] = draw(self.tables[node], self._cells(self.parents[node], columns, rows), random)
        if hide:
            for column in columns.values():
                column[random.random(rows) < hide] = MISSING
        return {node: columns[node] for node in self.states}

    def queries(self, count: int, random: np.random.Generator, one_target: bool) -> list[Query]:
        """At most so many, all different. Each observes a random fifth of a drawn row."""
        nodes, queries = list(self.states), {}
        for row in np.column_stack(list(self.sample(count, random).values())):
            target, *observed = random.choice(len(nodes), 1 + round(len(nodes) / 5), replace=False)
            query = Query({nodes[i]: int(row[i]) for i in sorted(observed)}, nodes[target] if one_target else None)
            queries[repr(query)] = query
        return list(queries.values())

    def count(self, columns: Columns) -> Tables:
        """Each family's counts in the rows that show all of it."""
        counts = {}
        for node, table in self.tables.items():
            family = [*self.parents[node], node]
            shown = np.logical_and.reduce([columns[v] != MISSING for v in family])
            cells = self._cells(family, columns, len(shown))[shown]
            counts[node] = np.bincount(cells, minlength=table.size).reshape(table.shape).astype(float)
        return counts

    def could_give(self, node: str, counts: Floats) -> bool:
        """By Chernoff's bound, a true sampler passes n KL(seen, table) = 28 with a chance below 2e-12 for a cell."""
        total, table = counts.sum(axis=1, keepdims=True), self.tables[node]
        with np.errstate(divide="ignore", invalid="ignore"):
            sides = (counts, table), (total - counts, np.maximum(1 - table, 0))
            surprise = sum(np.where(seen > 0, seen * np.log(seen / (total * share)), 0) for seen, share in sides)
        return bool(np.max(surprise) < 28)

    def _cells(self, nodes: list[str], columns: Columns, rows: int) -> NDArray[np.intp]:
        cells = np.zeros(rows, np.intp)
        for node in nodes:
            cells = cells * len(self.states[node]) + columns[node]
        return cells


def normalised(table: Floats) -> Floats:
    return np.asarray(table / table.sum(axis=-1, keepdims=True))


def draw(table: Floats, rows: NDArray[np.integer], random: np.random.Generator) -> NDArray[np.int32]:
    """A state from each of these rows of a table."""
    bounds, points, states = table.cumsum(axis=1), random.random(len(rows)), np.zeros(len(rows), np.int32)
    for bound in (bounds / bounds[:, -1:]).T[:-1]:
        states += points >= bound[rows]
    return states


def bic(columns: Columns, parents: dict[str, list[str]]) -> float:
    """A node's states are those in the rows, since a search is told of no others."""
    arity = {node: len(np.unique(column)) for node, column in columns.items()}
    score = 0.0
    for node, column in columns.items():
        row = np.zeros(len(column), np.int64)
        for parent in parents[node]:
            row = np.unique(row << 32 | columns[parent], return_inverse=True)[1]
        for sign, keys in ((1, row << 32 | column), (-1, row)):
            counts = np.unique(keys, return_counts=True)[1]
            score += sign * float(counts @ np.log(counts))
        score -= log(len(column)) / 2 * (arity[node] - 1) * prod(arity[parent] for parent in parents[node])
    return score


def load(name: str, options: Options) -> Network:
    """Makes random:NODES, additive:NODES or grid:SIDE, or has bayesd read a network file."""
    if not (generated := re.fullmatch(r"(random|additive|grid):([1-9]\d*)", name)):
        command = [str(options.program), "convert", name, "-", "--format=json"]
        nodes = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["nodes"]
        if any("table" not in node or "previous" in node for node in nodes):
            raise ValueError(f"{name} must be an ordinary network, with a table for every node")
        states = {node["name"]: node["states"] for node in nodes}
        parents = {node["name"]: node["parents"] for node in nodes}
        tables = {node["name"]: normalised(np.array(node["table"], float)) for node in nodes}
        return Network(Path(name).name.partition(".")[0], states, parents, tables)
    size = int(generated[2])
    random = options.random(size)
    if generated[1] == "grid":
        above_and_left = [[i - size] * (i >= size) + [i - 1] * (i % size > 0) for i in range(size * size)]
        return generate(name, above_and_left, 2, unrelated_rows, random)
    # Parents among the 8 nodes before keep the treewidth at most 8.
    near = [random.permutation(np.arange(max(0, i - 8), i))[: random.integers(4)].tolist() for i in range(size)]
    return generate(name, near, 5, unrelated_rows if generated[1] == "random" else additive_rows, random)


def unrelated_rows(parents: list[int], states: int, random: np.random.Generator) -> Floats:
    return normalised(random.dirichlet(np.full(states, 0.7), prod(parents)) + 0.005)


def additive_rows(parents: list[int], states: int, random: np.random.Generator) -> Floats:
    """Each parent's state adds its own effect to the log-odds, and each row a little noise."""
    odds = random.normal(size=(1, states))
    for arity in parents:
        odds = (odds[:, None] + random.normal(size=(arity, states))).reshape(-1, states)
    return normalised(np.exp(odds + random.normal(scale=0.3, size=odds.shape)))


def generate(
    name: str,
    parents: list[list[int]],
    most_states: int,
    table: Callable[[list[int], int, np.random.Generator], Floats],
    random: np.random.Generator,
) -> Network:
    def word(number: int) -> str:
        return "".join(random.choice(list(ascii_lowercase), random.integers(1, 9))) + f"_{number}"

    names = [word(i).upper() for i in range(len(parents))]
    states = [[word(state) for state in range(random.integers(2, most_states + 1))] for _ in names]
    order = random.permutation(len(names))  # so that the order of the columns does not give the graph away
    return Network(
        name,
        {names[i]: states[i] for i in order},
        {names[i]: [names[parent] for parent in parents[i]] for i in order},
        {names[i]: table([len(states[parent]) for parent in parents[i]], len(states[i]), random) for i in order},
    )
