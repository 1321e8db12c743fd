"""From a model to answers, against pyAgrum and bnlearn."""

from collections.abc import Iterable, Iterator
from functools import partial
from statistics import median
from urllib.parse import urlencode

import numpy as np

from . import rows
from .measure import THREADS, Options, Result, agree, require, take_turns, timing
from .network import MISSING, Columns, Network, Query
from .peers import agrum, bnlearn
from .server import MODEL, Server


def query(server: Server, net: Network, options: Options, one_target: bool) -> Iterator[Result]:
    """Each round gives both sides the same new queries. The round with the median ratio counts."""
    queries = net.queries(2000, options.random(), one_target)
    if len(queries) <= options.rounds:
        raise ValueError(f"{net.name} is too small for a new query in every round")
    peer, each = agrum.fastest(net, queries, options.seconds / 4)
    size = min(max(4, int(options.seconds / each)), (len(queries) - 1) // options.rounds)

    def ask(batch: list[Query]) -> tuple[float, float]:
        answers = [server.post(f"{MODEL}/query", net.request(asked)) for asked in batch]
        seconds, references = peer.ask(batch)
        for answer, reference in zip(answers, references, strict=True):
            marginals = answer.json()["marginals"]
            for node, expected in reference.items():
                agree(f"the marginal of {node}", [marginals[node][state] for state in net.states[node]], expected)
        return seconds / len(batch), sum(answer.seconds for answer in answers) / len(batch)

    server.create(net.nodes())
    ask(queries[:1])  # like the peer's, the first query is not timed
    rounds = [ask(queries[1 + index * size :][:size]) for index in range(options.rounds)]
    rounds.sort(key=lambda times: times[0] / times[1])
    yield timing(net.name, peer.name, *rounds[len(rounds) // 2], f"a query, of {size} in a round")


def predict(server: Server, net: Network, options: Options) -> Iterator[Result]:
    server.create(net.nodes())
    for hide in (0, 0.3):
        yield _predict(server, net, options, hide)


def _predict(server: Server, net: Network, options: Options, hide: float) -> Result:
    """The target has the largest Markov blanket. Of each round's new rows, pyAgrum gets as many as it has time for."""
    count, random = options.rows or 100_000, options.random()
    target = max(net.states, key=lambda node: len(net.around(node).states))
    needed = net if hide else net.around(target)
    given = [node for node in needed.states if node != target]

    def queries(columns: Columns, picked: Iterable[int]) -> list[Query]:
        return [Query({v: int(columns[v][row]) for v in given if columns[v][row] != MISSING}, target) for row in picked]

    peer, each = agrum.fastest(needed, queries(net.sample(500, random, hide), range(500)), options.seconds / 2)
    few = min(count, max(1, int(options.seconds / each)))
    server.make_room(count * 32 * (1 + len(net.states[target])))
    ours, theirs = [], []
    for _ in range(options.rounds):
        columns = net.sample(count, random, hide)
        csv = rows.write(options.directory / "rows.csv", net.states, columns)
        answer = server.post(f"{MODEL}/predict?{urlencode({'target': target})}", csv, accept="text/csv")
        picked = np.linspace(0, count - 1, few).astype(int)
        seconds, references = peer.ask(queries(columns, picked))
        got = rows.read_numbers(answer.body, [f"P({target}={state})" for state in net.states[target]])
        agree("the sum of each row", got.sum(axis=1), np.ones(count))
        agree(f"the marginal of {target}", got[picked], [reference[target] for reference in references])
        ours.append(answer.seconds / count)
        theirs.append(seconds / few)
    case, note = f"{net.name}, {hide:.0%} missing", f"a row, of {few:,} and of {count:,}"
    return timing(case, peer.name, median(theirs), median(ours), note)


def simulate(server: Server, net: Network, options: Options) -> Iterator[Result]:
    count, random = options.rows or net.usual_rows(), options.random()
    server.create(net.nodes())
    server.make_room((count + 1000) * sum(2 + max(map(len, states)) for states in net.states.values()))

    def ours() -> float:
        request = {"rows": count, "seed": int(random.integers(1 << 30))}
        answer = server.post(f"{MODEL}/simulate", request, accept="text/csv")
        for node, counts in net.count(rows.read_states(answer.body, net.states)).items():
            agree("the number of rows", counts.sum(), count, tolerance=0)
            require(net.could_give(node, counts), f"the frequencies of {node} do not fit its table")
        return answer.seconds

    peers = {f"bnlearn rbn + fwrite, threads: {n}": partial(bnlearn.simulate, net, count, n) for n in THREADS}
    yield timing(net.name, *take_turns(ours, peers, options.rounds), f"{count:,} rows")
