"""pyAgrum, in this process."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyagrum as gum

from ..measure import THREADS, timed
from ..network import Floats, Network, Query, Tables

ALL_MARGINALS = ("ShaferShenoyInference", "LazyPropagation")
ONE_TARGET = (*ALL_MARGINALS, "VariableElimination")


def build(net: Network, tables: Tables) -> Any:
    """Its own readers round to float32, which would rule out agreement to 1e-9."""
    built = gum.BayesNet()
    for node, states in net.states.items():
        built.add(gum.LabelizedVariable(node, "", states))
    for node, parents in net.parents.items():
        for parent in reversed(parents):  # the first one added changes fastest
            built.addArc(parent, node)
        built.cpt(node).fillWith(tables[node].ravel().tolist())
    return built


class Engine:
    def __init__(self, built: Any, kind: str, threads: int) -> None:
        self.kind, self.name = kind, f"pyAgrum {kind}, threads: {threads}"
        self._built, self._threads = built, threads  # the engine does not keep its network alive
        self._ids = {node: built.idFromName(node) for node in built.names()}
        self._engine = getattr(gum, kind)(built)
        self._engine.setNumberOfThreads(threads)
        self._last = Query({})

    def ask(self, queries: Sequence[Query]) -> tuple[float, list[dict[str, Floats]]]:
        """The seconds of all queries, and the marginals of each one's target or unobserved nodes."""
        gum.setNumberOfThreads(self._threads)
        total, answers = 0.0, []
        for query in queries:
            nodes = [query.target] if query.target else [node for node in self._ids if node not in query.evidence]
            seconds, posteriors = timed(partial(self._answer, query, [self._ids[node] for node in nodes]))
            total += seconds
            answers.append({node: np.array(p.tolist()) for node, p in zip(nodes, posteriors, strict=True)})
            self._last = query
        return total, answers

    def _answer(self, query: Query, ids: list[int]) -> list[Any]:
        if query.evidence.keys() == self._last.evidence.keys():
            self._engine.updateEvidence(query.evidence)  # which keeps the junction tree
        else:
            self._engine.setEvidence(query.evidence)
        if query.target != self._last.target:
            self._engine.eraseAllTargets()
            self._engine.addTarget(ids[0])
        self._engine.makeInference()
        return [self._engine.posterior(node) for node in ids]


def fastest(net: Network, queries: Sequence[Query], seconds: float) -> tuple[Engine, float]:
    """The winner of a trial of about so many seconds for each engine, and its time for a query.

    Each kind runs on one thread, and then the best kind on more.
    """
    built = build(net, net.tables)
    first, *others = ONE_TARGET if queries[0].target else ALL_MARGINALS
    best, record, count = Engine(built, first, 1), 0.0, 0
    while count < len(queries) and record <= seconds:
        record += best.ask([queries[count]])[0]
        count += 1
    for kind, threads in [(kind, 1) for kind in others] + [(None, threads) for threads in THREADS[1:]]:
        rival, spent = Engine(built, kind or best.kind, threads), 0.0
        for query in queries[:count]:
            if spent < record:
                spent += rival.ask([query])[0]
        if spent < record:
            best, record = rival, spent
    return best, record / count


def learn(net: Network, start: Tables, csv: Path, threads: int, em_steps: int = 0) -> tuple[float, Tables]:
    """From a file to tables with alpha 1: by counting, or by at least two steps of EM from `start`."""
    gum.setNumberOfThreads(threads)
    built = build(net, start)

    def fit() -> Any:
        learner = gum.BNLearner(str(csv), built, ["?"])
        learner.setNumberOfThreads(threads)
        learner.useSmoothingPrior(1)
        if em_steps:
            learner.useEMWithDiffCriterion(1e-12, 0.0)  # with no noise on the start
            learner.EMdisableEpsilon()
            learner.EMdisableMinEpsilonRate()
            learner.EMsetMaxIter(em_steps - 1)  # it takes one more than it is told
        return learner.learnParameters(built, False)

    seconds, fitted = timed(fit)
    tables = {}
    for node, parents in net.parents.items():
        axes = list(fitted.cpt(node).names)[::-1]
        cells = fitted.cpt(node).toarray().transpose([axes.index(member) for member in (*parents, node)])
        tables[node] = np.array(cells).reshape(start[node].shape)
    return seconds, tables
