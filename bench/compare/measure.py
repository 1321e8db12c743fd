"""What the comparisons share: options, clocks, turns, the agreement of answers, and the report."""

import gc
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = sorted({1, min(2, CORES), CORES})

Value = TypeVar("Value")


class WrongAnswerError(Exception):
    """bayesd refused a request, or its answer differs from the reference."""


@dataclass(frozen=True)
class Options:
    program: Path
    directory: Path  # for databases and rows; it lasts as long as the run
    seed: int = 1
    rounds: int = 5
    seconds: float = 1
    rows: int | None = None

    def random(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose])


@dataclass(frozen=True)
class Result:
    """A line of the report. Its ratio is the peer's time or loss over bayesd's."""

    case: str
    cells: dict[str, str]
    ratio: float | None = None


def timing(case: str, peer: str, theirs: float, ours: float, note: str) -> Result:
    cells = {"peer": peer, "its time": duration(theirs), "bayesd's": duration(ours), "for": note}
    return Result(case, cells, theirs / ours)


def timed(action: Callable[[], Value]) -> tuple[float, Value]:
    """Times a peer in this process, without charging it for anybody's garbage."""
    gc.disable()
    try:
        began = time.perf_counter()
        value = action()
        return time.perf_counter() - began, value
    finally:
        gc.enable()


def take_turns(
    ours: Callable[[], float], peers: Mapping[str, Callable[[], float]], rounds: int
) -> tuple[str, float, float]:
    """The fastest peer of the first round, which alone goes on; its median time; and bayesd's."""
    our_times = [ours()]
    first = {name: run() for name, run in peers.items()}
    fastest = min(first, key=first.__getitem__)
    their_times = [first[fastest]]
    for _ in range(rounds - 1):
        our_times.append(ours())
        their_times.append(peers[fastest]())
    return fastest, median(their_times), median(our_times)


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise WrongAnswerError(complaint)


def agree(what: str, got: ArrayLike, expected: ArrayLike, tolerance: float = 1e-9) -> None:
    """The tolerance is absolute up to 1, and relative above. NaN agrees with nothing."""
    ours, theirs = np.asarray(got, float), np.asarray(expected, float)
    require(ours.shape == theirs.shape, f"{what}: the shape is {ours.shape}, not {theirs.shape}")
    wrong = ~(np.abs(ours - theirs) <= tolerance * np.maximum(1, np.abs(theirs)))
    if wrong.any():
        raise WrongAnswerError(f"{what}: {ours[wrong][0]}, not {theirs[wrong][0]}")


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= 0.9995 * size:
            return f"{three_digits(seconds / size)} {unit}"
    return f"{three_digits(seconds / 1e-9)} ns"


def three_digits(number: float) -> str:
    return f"{float(f'{number:.3g}'):,g}"


def report(results: Iterable[Result]) -> Iterator[str]:
    """The lines of a table in Markdown, as the results come, and then a summary of their ratios."""
    ratios = {}
    for index, result in enumerate(results):
        cells = {"case": result.case}
        if result.ratio is not None:
            ratios[result.case] = result.ratio
            cells["ratio"] = three_digits(result.ratio)
        cells |= result.cells
        if index == 0:
            yield f"| {' | '.join(cells)} |\n|{'---|' * len(cells)}"
        yield f"| {' | '.join(cells.values())} |"
    if ratios:
        mean, least = geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
        yield f"\nGeometric mean {three_digits(mean)}, least {three_digits(ratios[least])} ({least})."
