"""bnlearn, in one R process that times itself, and so leaves out its start."""

import atexit
import json
import os
import subprocess
from functools import cache
from pathlib import Path
from typing import IO, Any, cast

from ..network import Network


def learn(net: Network, csv: Path, threads: int) -> float:
    return float(_call("learn", threads, csv=str(csv), states=net.states, parents=net.parents)["seconds"])


def simulate(net: Network, rows: int, threads: int) -> float:
    tables = {node: table.ravel().tolist() for node, table in net.tables.items()}
    answer = _call("simulate", threads, rows=rows, states=net.states, parents=net.parents, tables=tables)
    return float(answer["seconds"])


def structure(csv: Path, algorithm: str, threads: int) -> tuple[float, dict[str, list[str]]]:
    """The seconds of a search, and each node's parents."""
    answer = _call("structure", threads, csv=str(csv), algorithm=algorithm)
    return answer["seconds"], answer["parents"]


@cache
def _process() -> subprocess.Popen[str]:
    command = [os.environ.get("RSCRIPT", "Rscript"), "--vanilla", str(Path(__file__).with_suffix(".R"))]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(process.communicate)  # R ends with its input
    return process


def _call(task: str, threads: int, **fields: object) -> Any:
    print(json.dumps({"task": task, "threads": threads, **fields}), file=_process().stdin, flush=True)
    line = cast(IO[str], _process().stdout).readline()
    if not line:
        raise ChildProcessError(f"bnlearn failed to {task}; its message is above")
    return json.loads(line)
