"""Raw tables, generated or from files."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .measure import Options


@dataclass(frozen=True)
class Table:
    name: str
    cells: pd.DataFrame  # as text, exactly as in the file
    target: str
    ids: list[str]  # columns that the peer is spared

    def write(self, path: Path, rows: NDArray[np.intp]) -> Path:
        self.cells.iloc[rows].to_csv(path, index=False)
        return path

    def features(self) -> pd.DataFrame:
        """A column is of numbers if it holds nothing else but gaps."""
        cells = self.cells.drop(columns=[self.target, *self.ids])
        numbers = cells.apply(pd.to_numeric, errors="coerce")
        numeric = (numbers.notna() | (cells.map(str.strip) == "")).all() & numbers.notna().any()
        return pd.DataFrame(
            {name: numbers[name] if numeric[name] else cells[name].astype(object) for name in cells.columns}
        )


def load(name: str, options: Options) -> Table:
    """Makes mixed:COLUMNS or binary:COLUMNS, or reads FILE[:TARGET[:ID...]]."""
    if generated := re.fullmatch(r"(mixed|binary):([1-9]\d*)", name):
        rows = options.rows or (2_000 if generated[1] == "mixed" else 10_000)
        return Table(name, generate(rows, int(generated[2]), generated[1] == "binary", options.random()), "Y", [])
    path, *named = name.split(":")
    cells = pd.read_csv(path, dtype=str, keep_default_na=False)
    if unknown := set(named) - set(cells.columns):
        raise ValueError(f"{path} has no column {min(unknown)}")
    target, *ids = named or [cells.columns[-1]]
    return Table(Path(path).name.partition(".")[0], cells, target, ids)


def generate(rows: int, columns: int, binary: bool, random: np.random.Generator) -> pd.DataFrame:
    """Each column measures a mixture of five causes, three of which bear on Y.

    Unless all are binary, they are numbers and labels in turn, and a twentieth of their cells are empty.
    """
    causes = random.normal(size=(rows, 5))
    measured = causes @ random.normal(scale=0.6, size=(5, columns)) + random.normal(size=(rows, columns))
    cells = {}
    for index, column in enumerate(measured.T):
        if binary:
            cells[f"X{index}"] = np.where(column > 0, "1", "0")
            continue
        labels = np.array(list("abcde"))[np.digitize(column, [-2, -0.7, 0.7, 2])]
        text = labels if index % 2 else column.round(2).astype(str)
        cells[f"X{index}"] = np.where(random.random(rows) < 0.05, "", text)
    odds = 2 * causes[:, 0] + causes[:, 1] * causes[:, 2]
    return pd.DataFrame(cells | {"Y": np.where(random.logistic(size=rows) < odds, "yes", "no")})
