"""How good the answers are. These figures do not depend on the machine, but for the times beside them."""

from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from . import rows
from .measure import CORES, Options, Result, agree, duration, require, three_digits, timed
from .network import Floats, Network, Tables, normalised
from .server import MODEL, Server
from .table import Table

SEARCH = "/v1/structures?name=compared&replace=true"


def losses(case: str, peer: str, theirs: float, ours: float, note: str) -> Result:
    cells = {"peer": peer, "its loss": three_digits(theirs), "bayesd's": three_digits(ours), "note": note}
    return Result(case, cells, theirs / ours)


def divergence(truth: Tables, estimate: Tables, weights: Tables) -> float:
    """The KL divergence of two networks of one graph. A weight is the true probability of a table's row."""
    ratios = {node: np.where(true > 0, true / estimate[node], 1) for node, true in truth.items()}
    return sum(float(weights[node] @ (true * np.log(ratios[node])).sum(axis=1)) for node, true in truth.items())


def tables(server: Server, net: Network, options: Options) -> Iterator[Result]:
    """The learned prior against the best, with hindsight for each size, of alpha 1 and BDeu 1, 5 and 10."""
    random, sizes = options.random(), [options.rows] if options.rows else [100, 1000, 10_000]
    weights = {node: normalised(counts.sum(axis=1)) for node, counts in net.count(net.sample(100_000, random)).items()}

    def trial(size: int) -> list[float]:
        columns = net.sample(size, random)
        counts = net.count(columns)
        server.create(net.graph(), prior={"learned": True})
        server.post(f"{MODEL}/samples", rows.write(options.directory / "rows.csv", net.states, columns))
        learned = server.tables().json()["tables"]
        estimates = [{node: normalised(c + np.array(learned[node]["alpha"])) for node, c in counts.items()}]
        for node, table in estimates[0].items():
            agree(f"the table of {node}", learned[node]["probabilities"], table)
        estimates.append({node: normalised(c + 1) for node, c in counts.items()})
        estimates += [{node: normalised(c + total / c.size) for node, c in counts.items()} for total in (1, 5, 10)]
        return [divergence(net.tables, estimate, weights) for estimate in estimates]

    means = np.array([np.mean([trial(size) for _ in range(options.rounds)], axis=0) for size in sizes])
    ours, theirs = means[:, 0], means[:, 1:].min(axis=1)
    note = ", ".join(f"{ratio:.2f} after {size:,} rows" for size, ratio in zip(sizes, theirs / ours, strict=True))
    yield losses(net.name, "the best usual prior", geometric_mean(theirs), geometric_mean(ours), note)


def log_loss(predicted: Floats, truth: Any) -> float:
    """A probability counts as at least 0.001, as a forest often answers 0. The loss has 0.005 added, so that a table
    which both sides get right does not decide the mean of the ratios."""
    return float(-np.log(np.maximum(predicted[np.arange(len(truth)), truth], 0.001)).mean()) + 0.005


def by_forest(train: pd.DataFrame, truth: Any, test: pd.DataFrame, seed: int) -> tuple[Any, Floats]:
    """The classes that a default random forest has seen, and their probabilities."""
    numeric = list(train.select_dtypes("number"))
    encode = make_column_transformer(
        (SimpleImputer(add_indicator=True, keep_empty_features=True), numeric),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    forest = make_pipeline(encode, RandomForestClassifier(random_state=seed, n_jobs=CORES)).fit(train, truth)
    return forest.classes_, forest.predict_proba(test)


def classify(server: Server, table: Table, options: Options) -> Iterator[Result]:
    """Cross-validated log-loss. bayesd gets the raw file, and no option but the target."""
    labels, truth = np.unique(table.cells[table.target], return_inverse=True)
    features, target = table.features(), urlencode({"target": table.target})
    ours, theirs = np.zeros((2, len(truth), len(labels)))
    our_time = their_time = 0.0
    for train, test in KFold(options.rounds, shuffle=True, random_state=options.seed).split(truth):
        search = server.post(f"{SEARCH}&folds=0&{target}", table.write(options.directory / "train.csv", train))
        answer = server.post(
            f"{MODEL}/predict?unknown=missing&{target}", table.write(options.directory / "test.csv", test)
        )
        marginals = [result["marginals"][table.target] for result in answer.json()["results"]]
        ours[test] = [[marginal.get(label, 0) for label in labels] for marginal in marginals]
        our_time += search.seconds + answer.seconds
        forest = partial(by_forest, features.iloc[train], truth[train], features.iloc[test], options.seed)
        seconds, (classes, predicted) = timed(forest)
        theirs[np.ix_(test, classes)] = predicted
        their_time += seconds
    agree("the sum of each prediction", ours.sum(axis=1), np.ones(len(truth)))
    note = f"{len(truth):,} rows; the forest took {duration(their_time)}, and bayesd {duration(our_time)}"
    yield losses(table.name, "scikit-learn's random forest", log_loss(theirs, truth), log_loss(ours, truth), note)


def density(server: Server, table: Table, options: Options) -> Iterator[Result]:
    """What it costs, in the loss of a held-out fifth of the rows, that the default network is tractable."""
    order = options.random().permutation(len(table.cells))
    test = table.write(options.directory / "test.csv", order[: len(order) // 5])
    train = table.write(options.directory / "train.csv", order[len(order) // 5 :])

    def loss(search: str) -> float:
        server.post(search, train)
        score = server.post(f"{MODEL}/score?unknown=missing", test).json()
        return float(-score["log_likelihood"] / score["rows"])

    unbounded, bounded = loss(f"{SEARCH}&tractable=false"), loss(SEARCH)
    answer = server.post(f"{MODEL}/query", {})
    require(answer.json()["method"] == "exact", "the marginals are not exact")
    yield losses(table.name, "tractable=false", unbounded, bounded, f"all marginals in {duration(answer.seconds)}")


def sampling(server: Server, net: Network, options: Options) -> Iterator[Result]:
    """All marginals by sampling in 256 KiB, against the exact ones of a server with its default limits."""
    queries = net.queries(4 * options.rounds, options.random(), one_target=False)
    times, errors, standard_errors = [], [], []

    def flat(by_node: dict[str, dict[str, float]]) -> Floats:
        return np.array([by_node[node][state] for node, states in net.states.items() for state in states])

    server.create(net.nodes())
    with Server(options, "--max-query-bytes=256KiB") as limited:
        limited.create(net.nodes())
        for query in queries:
            answer = limited.post(f"{MODEL}/query", net.request(query) | {"method": "sampling", "seed": options.seed})
            exact = server.post(f"{MODEL}/query", net.request(query)).json()["marginals"]
            errors.append(np.abs(flat(answer.json()["marginals"]) - flat(exact)))
            standard_errors.append(flat(answer.json()["standard_errors"]))
            times.append(answer.seconds)
    error, standard = np.array(errors), np.array(standard_errors)
    estimated = standard > 1e-9
    cells = {
        "queries that needed sampling": f"{estimated.any(axis=1).sum()} of {len(queries)}",
        "largest error": f"{error.max():.3f}",
        "longest time": duration(max(times)),
        "estimates": f"{estimated.sum():,}",
        "off by two standard errors": f"{(estimated & (error > 2 * standard)).sum():,}",
        "by three": f"{(estimated & (error > 3 * standard)).sum():,}",
    }
    yield Result(net.name, cells)
