"""Compares bayesd with its peers, checks the answers, and prints a table in Markdown. See bench/README.md."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from . import accuracy, asking, learning, network, sequences, table
from .measure import Options, Result, WrongAnswerError, report
from .server import Server

Subject = TypeVar("Subject")


def comparison(
    compare: Callable[[Server, Subject, Options], Iterator[Result]],
    load: Callable[[str, Options], Subject],
    *defaults: str,
) -> Callable[[list[str], Options], Iterator[Result]]:
    """Each input gets a new server."""

    def run(inputs: list[str], options: Options) -> Iterator[Result]:
        for name in inputs or defaults:
            subject = load(name, options)
            with Server(options) as server:
                yield from compare(server, subject, options)

    return run


SMALL = ("random:40", "random:70")
COMPARISONS = {
    "learn": comparison(learning.learn, network.load, *SMALL, "random:500"),
    "marginals": comparison(partial(asking.query, one_target=False), network.load, *SMALL, "random:1000", "grid:12"),
    "target": comparison(partial(asking.query, one_target=True), network.load, *SMALL, "random:1000", "grid:12"),
    "predict": comparison(asking.predict, network.load, *SMALL),
    "em": comparison(learning.em, network.load, "random:25", "random:40"),
    "simulate": comparison(asking.simulate, network.load, *SMALL),
    "structure": comparison(learning.structure, network.load, *SMALL),
    "sequences": comparison(sequences.compare, sequences.load, "2", "8", "32", "8:long"),
    "tables": comparison(accuracy.tables, network.load, "additive:40", "additive:200", "random:60"),
    "classify": comparison(accuracy.classify, table.load, "mixed:10", "mixed:40"),
    "density": comparison(accuracy.density, table.load, "binary:100"),
    "sampling": comparison(accuracy.sampling, network.load, "grid:18"),
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("comparison", choices=COMPARISONS)
    parser.add_argument("inputs", nargs="*", help="networks or tables, in place of the generated ones")
    parser.add_argument("--rows", type=positive, help="in place of the comparison's own number")
    parser.add_argument("--rounds", type=positive, default=5, help="turns of each side, samples or folds (default 5)")
    parser.add_argument("--seconds", type=float, default=1, help="of a peer's turn, where its speed sets the size")
    parser.add_argument("--seed", type=positive, default=1, help="of all that is generated (default 1)")
    parser.add_argument("--bayesd", type=Path, metavar="PROGRAM", help="in place of a build of this checkout")
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory(prefix="bayesd-bench-") as directory:
        program = args.bayesd.resolve() if args.bayesd else Path(directory, "bayesd")
        options = Options(program, Path(directory), args.seed, args.rounds, args.seconds, args.rows)
        try:
            if not args.bayesd:
                subprocess.run(
                    ["go", "build", "-o", program, "./cmd/server"], cwd=Path(__file__).parents[2], check=True
                )
            for line in report(COMPARISONS[args.comparison](args.inputs, options)):
                print(line, flush=True)
        except (WrongAnswerError, OSError, ValueError, subprocess.CalledProcessError) as error:
            sys.exit(f"bench/run: {error}")


main()
