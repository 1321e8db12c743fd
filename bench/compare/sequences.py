"""Hidden Markov models, against hmmlearn. It gets an array of integers, and bayesd gets CSV."""

import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from hmmlearn.hmm import CategoricalHMM
from numpy.typing import NDArray

from . import rows
from .measure import Options, Result, agree, take_turns, timed, timing
from .network import Floats, Tables, draw, normalised
from .server import MODEL, Server

SYMBOLS = [f"s{i}" for i in range(16)]
EM_STEPS = 10

logging.getLogger("hmmlearn").setLevel(logging.ERROR)  # it warns when the likelihood falls, as under a prior it may


@dataclass(frozen=True)
class Sequences:
    name: str
    tables: Tables  # State@0, State and Seen
    seen: NDArray[np.int32]  # a row for each sequence
    csv: Path  # with a column of ids, unless there is one sequence

    def log_factors(self, path: NDArray[np.integer]) -> Floats:
        """What each step adds to the log-probability of its sequence with these hidden states."""
        path = path.reshape(self.seen.shape)
        moves = np.column_stack(
            [self.tables["State@0"][0, path[:, 0]], self.tables["State"][path[:, :-1], path[:, 1:]]]
        )
        return np.asarray(np.log(moves * self.tables["Seen"][path, self.seen]))


def random_tables(states: int, random: np.random.Generator) -> Tables:
    """A state lasts for about three steps, or longer if there are few."""
    return {
        "State@0": normalised(random.random((1, states)) + 0.5),
        "State": 0.6 * np.eye(states) + 0.4 * normalised(random.random((states, states)) + 0.1),
        "Seen": normalised(random.dirichlet(np.full(len(SYMBOLS), 0.5), states) + 0.005),
    }


def load(name: str, options: Options) -> Sequences:
    """Makes STATES, in sequences of 1,000 steps, or STATES:long, in which those are joined into one."""
    if not (case := re.fullmatch(r"([1-9]\d*)(:long)?", name)):
        raise ValueError(f"{name} is neither a number of hidden states, nor one with :long")
    random, steps = options.random(), options.rows or 1_000_000
    tables, length = random_tables(int(case[1]), random), min(1000, steps)
    seen = np.empty((steps // length, length), np.int32)
    state = draw(tables["State@0"], np.zeros(len(seen), np.int32), random)
    for step in range(length):
        seen[:, step] = draw(tables["Seen"], state, random)
        state = draw(tables["State"], state, random)
    if case[2]:
        seen = seen.reshape(1, -1)
    ids = {"id": np.arange(len(seen), dtype=np.int32).repeat(length)} if len(seen) > 1 else {}
    labels = {"id": [str(i + 1) for i in range(len(seen))], "Seen": SYMBOLS}
    return Sequences(
        name, tables, seen, rows.write(options.directory / "rows.csv", labels, ids | {"Seen": seen.ravel()})
    )


def peer_with(tables: Tables) -> Any:
    """Its M-step adds the prior less 1, so 2 is bayesd's alpha of 1. Scaling is the faster of its implementations."""
    priors = {"startprob_prior": 2, "transmat_prior": 2, "emissionprob_prior": 2}
    plain = {"n_iter": EM_STEPS, "tol": -np.inf, "init_params": "", "implementation": "scaling"}
    peer = CategoricalHMM(len(tables["State"]), n_features=len(SYMBOLS), **priors, **plain)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = tables["State@0"][0], tables["State"], tables["Seen"]
    return peer


def compare(server: Server, data: Sequences, options: Options) -> Iterator[Result]:
    hidden = [f"h{i}" for i in range(len(data.tables["State"]))]
    state = {"name": "State", "states": hidden, "previous": ["State"], "latent": True}
    seen = {"name": "Seen", "states": SYMBOLS, "parents": ["State"]}
    start = random_tables(len(hidden), options.random(1))
    arrays = data.seen.astype(np.intp).reshape(-1, 1), [data.seen.shape[1]] * len(data.seen)
    ids = "sequence=id" if len(data.seen) > 1 else ""
    last: dict[str, Any] = {}  # each side's answer

    def measure(task: str, ours: Callable[[], float], action: Callable[[], Any]) -> Result:
        def theirs() -> float:
            seconds, last["peer"] = timed(action)
            return seconds

        times = take_turns(ours, {"hmmlearn": theirs}, options.rounds)
        return timing(f"{task}, {data.name}", *times, f"{len(data.seen):,} by {data.seen.shape[1]:,} steps")

    def fit() -> float:
        server.create([state, seen])
        return server.fit(f"{MODEL}/samples?fit=later&{ids}", data.csv, start, EM_STEPS)

    def ask(route: str, accept: str) -> float:
        last["bayesd"] = server.post(f"{MODEL}/{route}?{ids}", data.csv, accept)
        return float(last["bayesd"].seconds)

    result = measure("fit", fit, lambda: peer_with(start).fit(*arrays))
    tables, fitted = server.tables().json()["tables"], last["peer"]
    for name, table in zip(start, (fitted.startprob_[None], fitted.transmat_, fitted.emissionprob_), strict=True):
        agree(f"the table of {name}", tables[name]["probabilities"], table)
    yield result

    given = {name: {"table": table.tolist()} for name, table in data.tables.items()}
    server.create([state | given["State"] | {"initial": given["State@0"]}, seen | given["Seen"]])
    peer = peer_with(data.tables)
    result = measure("score", lambda: ask("score", "application/json"), lambda: peer.score(*arrays))
    agree("the log-likelihood", last["bayesd"].json()["log_likelihood"], last["peer"])
    yield result

    server.make_room(32 * data.seen.size)
    result = measure("impute", lambda: ask("impute", "text/csv"), lambda: peer.decode(*arrays)[1])
    # Paths often tie, so their probabilities must agree. hmmlearn compares sums of up to a million logarithms.
    path = rows.read_states(last["bayesd"].body, {"State": hidden})["State"]
    shortfall = (data.log_factors(last["peer"]) - data.log_factors(path)).sum(axis=1)
    agree("a path's log-probability below hmmlearn's", shortfall, np.zeros(len(shortfall)), tolerance=1e-6)
    yield result
