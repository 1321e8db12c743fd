"""From rows to a model, against pyAgrum and bnlearn."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from . import rows
from .measure import CORES, THREADS, Options, Result, agree, require, take_turns, timing
from .network import Network, Tables, bic, normalised
from .peers import agrum, bnlearn
from .server import MODEL, Server

EM_STEPS = 5
PEER_EM_STEPS = 2  # the fewest that pyAgrum takes, which leaves it the most rows


def learn(server: Server, net: Network, options: Options) -> Iterator[Result]:
    count = options.rows or net.usual_rows()
    columns = net.sample(count, options.random())
    csv, counts = rows.write(options.directory / "rows.csv", net.states, columns), net.count(columns)

    def ours() -> float:
        server.create(net.graph())
        upload, download = server.post(f"{MODEL}/samples", csv), server.tables()
        tables = download.json()["tables"]
        for node, expected in counts.items():
            agree(f"the counts of {node}", tables[node]["counts"], expected, tolerance=0)
            agree(f"the table of {node}", tables[node]["probabilities"], normalised(expected + 1))
        return upload.seconds + download.seconds

    def pyagrum(threads: int) -> float:
        return agrum.learn(net, net.tables, csv, threads)[0]

    peers = {f"pyAgrum BNLearner, threads: {n}": partial(pyagrum, n) for n in THREADS}
    peers |= {f"bnlearn fread + bn.fit, threads: {n}": partial(bnlearn.learn, net, csv, n) for n in THREADS}
    yield timing(net.name, *take_turns(ours, peers, options.rounds), f"{count:,} rows")


def em(server: Server, net: Network, options: Options) -> Iterator[Result]:
    for hide in (0.2, 0.5):
        yield _em(server, net, options, hide)


def _em(server: Server, net: Network, options: Options, hide: float) -> Result:
    """Both sides are timed from the file to the end of the fit. pyAgrum gets as many rows as it has time for."""
    count, random = options.rows or 20_000, options.random()
    columns = net.sample(count, random, hide)
    start = {node: normalised(random.random(table.shape) + 0.5) for node, table in net.tables.items()}

    def first(length: int) -> Path:
        return rows.write(options.directory / f"{length}.csv", net.states, {v: c[:length] for v, c in columns.items()})

    trial = {threads: agrum.learn(net, start, first(8), threads, PEER_EM_STEPS)[0] for threads in THREADS}
    threads = min(trial, key=trial.__getitem__)
    few = min(count, max(8, int(8 * options.seconds / trial[threads])))
    whole, head, expected = first(count), first(few), Tables()

    def ours() -> float:
        server.create(net.graph())
        return server.fit(f"{MODEL}/samples?fit=later", whole, start, EM_STEPS) / (count * EM_STEPS)

    def theirs() -> float:
        seconds, tables = agrum.learn(net, start, head, threads, PEER_EM_STEPS)
        expected.update(tables)
        return seconds / (few * PEER_EM_STEPS)

    times = take_turns(ours, {f"pyAgrum EM, threads: {threads}": theirs}, options.rounds)
    # No peer can follow to the full size. But every row must be in every table, and in its place where that is known.
    tables = server.tables().json()["tables"]
    for node, shown in net.count(columns).items():
        agree(f"the sum of the counts of {node}", np.sum(tables[node]["counts"]), count)
        require(np.all(tables[node]["counts"] >= shown - 1e-6), f"the counts of {node} lack rows that show it")
    server.create(net.graph())
    server.fit(f"{MODEL}/samples?fit=later", head, start, PEER_EM_STEPS)
    for node, table in server.tables().json()["tables"].items():
        agree(f"the table of {node}", table["probabilities"], expected[node])
    return timing(f"{net.name}, {hide:.0%} missing", *times, f"a row and step, of {few:,} rows and of {count:,}")


def structure(server: Server, net: Network, options: Options) -> Iterator[Result]:
    count = options.rows or 20_000
    columns = net.sample(count, options.random())
    csv, scores = rows.write(options.directory / "rows.csv", net.states, columns), {}

    def ours() -> float:
        answer = server.post("/v1/structures", csv)
        found = answer.json()["result"]
        scores["bayesd"] = bic(columns, {node["name"]: node["parents"] for node in found["network"]["nodes"]})
        agree("the score that it reports", found["score"], scores["bayesd"], tolerance=1e-6)
        return answer.seconds

    def theirs(algorithm: str) -> float:
        seconds, parents = bnlearn.structure(csv, algorithm, CORES)
        scores[algorithm] = bic(columns, parents)
        return seconds

    times = take_turns(ours, {"bnlearn fread + hc": partial(theirs, "hc")}, options.rounds)
    theirs("tabu")
    truth = bic(columns, net.parents)
    gains = ", ".join(f"{search} {score - truth:+,.0f}" for search, score in scores.items())
    yield timing(net.name, *times, f"{count:,} rows; BIC above the true graph's: {gains}")
