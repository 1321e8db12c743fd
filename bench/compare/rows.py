"""Rows of states to CSV files, and CSV answers back."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv

from .measure import require
from .network import Columns, Floats


def write(path: Path, states: dict[str, list[str]], columns: Columns) -> Path:
    """A gap is `?`. Cells are quoted only if some need it."""
    cells = {v: pa.array([*states[v], "?"]).take(column % (len(states[v]) + 1)) for v, column in columns.items()}
    plain = not any(re.search(r'[,"\r\n]', label) for labels in states.values() for label in labels)
    with path.open("wb") as file:
        pyarrow.csv.write_csv(
            pa.table(cells), file, pyarrow.csv.WriteOptions(quoting_style="none" if plain else "needed")
        )
        file.flush()
        os.fsync(file.fileno())  # or the server's first commit would wait for this file too
    return path


def read_states(body: bytes, states: dict[str, list[str]]) -> Columns:
    table, columns = _read(body, dict.fromkeys(states, pa.string())), {}
    for node, labels in states.items():
        # bayesd puts an apostrophe before what a spreadsheet would take for a formula.
        numbers = pyarrow.compute.index_in(table[node], pa.array([*labels, *(f"'{label}" for label in labels)]))
        require(numbers.null_count == 0, f"the column {node} holds what is not one of its states")
        columns[node] = numbers.to_numpy() % len(labels)
    return columns


def read_numbers(body: bytes, names: Sequence[str]) -> Floats:
    table = _read(body, dict.fromkeys(names, pa.float64()))
    return np.column_stack([table[name].to_numpy() for name in names])


def _read(body: bytes, types: dict[str, pa.DataType]) -> pa.Table:
    options = pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[])
    return pyarrow.csv.read_csv(pa.BufferReader(body), convert_options=options)
