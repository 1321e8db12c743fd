"""Frames and files to bodies, and answers in CSV to frames."""

import functools
import io
import itertools
import pathlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
import pyarrow.parquet

from ._labels import write_labels
from ._options import Path, Rows
from ._transport import Body

_PARQUET = "application/vnd.apache.parquet"
_MEDIA_TYPES = {
    ".json": "application/json",
    ".jsonl": "application/x-ndjson",
    ".ndjson": "application/x-ndjson",
    ".parquet": _PARQUET,
    ".tsv": "text/tab-separated-values",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_ENCODINGS = {".gz": "gzip", ".zst": "zstd"}
_TEXT = (pa.string(), pa.large_string())
_GAPS = {"", "NA", "N/A", "NaN", "NULL", "?", "*"}
_FEWEST_GROUP_ROWS, _GROUP_CELLS = 1 << 14, 1 << 21  # are encoded, and then sent, at a time


def rows_body(rows: Rows) -> Body:
    """A frame goes as Parquet, without its index; a file goes as it is."""
    if not isinstance(rows, pd.DataFrame):
        return file_body(rows)
    if rows.columns.empty:
        raise ValueError("the frame has no columns")
    names, columns = [str(name) for name in rows], [_arrow(column) for _, column in rows.items()]
    return Body({"Content-Type": _PARQUET}, lambda: _parquet(names, columns))


def kind_of(path: Path) -> str:
    """Returns a file's suffix, apart from that of a compression."""
    file = pathlib.Path(pathlib.Path(path).name.lower())
    return (file.with_suffix("") if file.suffix in _ENCODINGS else file).suffix


def file_body(path: Path) -> Body:
    file = pathlib.Path(path)
    file.open("rb").close()  # in mid-request, a missing file would pass for a broken connection
    headers = {"Content-Type": _MEDIA_TYPES.get(kind_of(file), "text/csv")}
    if encoding := _ENCODINGS.get(file.suffix.lower()):
        headers["Content-Encoding"] = encoding

    def pieces() -> Iterator[bytes]:
        with file.open("rb") as opened:
            while piece := opened.read(1 << 20):
                yield piece

    return Body(headers, pieces)


def _arrow(column: "pd.Series[Any]") -> pa.Array:
    """Converts a column. What Parquet has no flat type for, such as intervals or mixed objects, goes as it prints."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, categories = cast(pd.Categorical, column.array).codes, column.dtype.categories
        texts = categories.tolist() if categories.inferred_type == "string" else None
        if texts is not None and "" not in texts:  # an empty label is a gap, and needs no null
            return pa.DictionaryArray.from_arrays(codes + 1, pa.array(["", *texts], pa.string()), safe=False)
        labels = _arrow(pd.Series(categories))
        coded = pa.DictionaryArray.from_arrays(codes, labels, mask=codes < 0, safe=False)
        return coded if _distinct(labels) else coded.dictionary_decode()
    if isinstance(column.dtype, pd.SparseDtype):
        return _arrow(pd.Series(np.asarray(column)))
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return _printed(column)
    kind = array.type
    if pa.types.is_nested(kind) or pa.types.is_duration(kind) or isinstance(kind, pa.BaseExtensionType):
        return _printed(column)
    return array


def _printed(column: "pd.Series[Any]") -> pa.Array:
    return pa.array([str(cell) for cell in column], pa.string(), mask=column.isna().to_numpy())


def _parquet(names: Sequence[str], columns: Sequence[pa.Array]) -> Iterator[bytes]:
    rows, size = len(columns[0]), max(_FEWEST_GROUP_ROWS, _GROUP_CELLS // len(columns))
    many = rows > _FEWEST_GROUP_ROWS
    labels = [_labels(column) if many else None for column in columns]

    def group(start: int) -> list[pa.Array]:
        parts = zip((column.slice(start, size) for column in columns), labels, strict=True)
        return [part if known is None else _coded(part, known) for part, known in parts]

    groups = _ahead(group, range(0, rows, size)) if many else [list(columns)]
    if many and all(known is not None or _is_coded(column) for column, known in zip(columns, labels, strict=True)):
        return write_labels(names, groups)
    # A column that cannot hold nulls is written much faster.
    schema = pa.schema(
        pa.field(name, column.type, column.null_count > 0 or rows == 0)
        if known is None
        else pa.field(name, pa.dictionary(pa.int32(), column.type), False)
        for name, column, known in zip(names, columns, labels, strict=True)
    )
    return _write(schema, groups)


def _is_coded(column: pa.Array) -> bool:
    if not isinstance(column, pa.DictionaryArray):
        return False
    return column.dictionary.type in _TEXT and not column.null_count and not column.dictionary.null_count


def _ahead(group: Callable[[int], list[pa.Array]], starts: range) -> Iterator[list[pa.Array]]:
    """A writer has one core, so the others code the text of the next groups."""
    threads = min(pa.cpu_count(), 4)
    with ThreadPoolExecutor(threads) as pool:
        groups = (pool.submit(group, start) for start in starts)
        ahead = list(itertools.islice(groups, threads))
        while ahead:
            ahead.extend(itertools.islice(groups, 1))
            yield ahead.pop(0).result()


def _write(schema: pa.Schema, groups: Iterable[list[pa.Array]]) -> Iterator[bytes]:
    sink = io.BytesIO()

    def written() -> bytes:
        piece = sink.getvalue()
        sink.seek(0)
        sink.truncate()
        return piece

    options = {"compression": "none", "write_statistics": False, "store_schema": False, "write_batch_size": 1 << 14}
    with pyarrow.parquet.ParquetWriter(sink, schema, **options) as writer:
        for columns in groups:
            writer.write_table(pa.Table.from_arrays(columns, schema=schema))
            yield written()
    yield written()


def _labels(column: pa.Array) -> pa.Array | None:
    """Returns the labels at the top of a column of text, if they are few."""
    if column.type not in _TEXT:
        return None
    labels = column.slice(0, 2048).unique()
    return labels if len(labels) <= 256 else None


def _coded(cells: pa.Array, labels: pa.Array) -> pa.Array:
    """Turns text into categories, with an empty label for a gap. Looking up is faster than finding the labels."""
    codes = pyarrow.compute.index_in(cells, labels)
    if codes.null_count > 0:
        labels = pa.concat_arrays([labels, cells.filter(codes.is_null()).unique()])
        codes = pyarrow.compute.index_in(cells, labels)
    labels = labels.fill_null("")
    if not _distinct(labels):
        return _coded(cells.fill_null(""), labels.unique())
    whole = codes.combine_chunks() if isinstance(codes, pa.ChunkedArray) else codes
    return pa.DictionaryArray.from_arrays(whole, labels, safe=False)


def _distinct(labels: pa.Array) -> bool:
    """pyarrow writes a corrupt page for a dictionary that repeats a label."""
    return len(labels.unique()) == len(labels)


def read_csv(text: bytes, states: Mapping[str, Sequence[str]], counters: Sequence[str] = ()) -> pd.DataFrame:
    """Reads an answer: nodes as categories of their `states`, `counters` as integers and other numbers as floats."""
    known = {"error": (), "row.error": (), "unknown": (), "row.unknown": (), **states}
    # The server guards what a spreadsheet would take for a formula with a quote.
    names = {f"'{name}": name for name in known} | {name: name for name in known}
    labels = pa.dictionary(pa.int32(), pa.string())
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(block_size=max(1 << 20, min(len(text) // 2, 1 << 26))),  # a row must fit a block
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, labels)),
    )
    columns: dict[str, Any] = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name in names:
            columns[names[name]] = _categories(column.combine_chunks(), tuple(known[names[name]]))
        else:
            columns[name] = column.cast(pa.int64() if name in counters else pa.float64()).to_pandas()
    return pd.DataFrame(columns, copy=False)


def _categories(cells: pa.DictionaryArray, states: tuple[str, ...]) -> pd.Categorical:
    """Gives the cells all states as categories, in their order, and after them any other label that is no gap."""
    code_of = {f"'{state}": code for code, state in enumerate(states)}
    code_of |= {state: code for code, state in enumerate(states)}
    shown = cells.dictionary.to_pylist()
    others = tuple(label for label in shown if label not in code_of and label not in _GAPS)
    code_of |= {label: code for code, label in enumerate(others, len(states))}
    kind = np.min_scalar_type(-2 - len(states) - len(others))
    recoded = np.array([code_of.get(label, -1) for label in shown], kind)
    dtype = _dtype.__wrapped__(states + others) if others else _dtype(states)
    return pd.Categorical.from_codes(recoded.take(cells.indices.to_numpy()), dtype=dtype, validate=False)


@functools.lru_cache(maxsize=4096)
def _dtype(labels: tuple[str, ...]) -> pd.CategoricalDtype:
    """Checking categories takes longer than reading thousands of cells."""
    return pd.CategoricalDtype(pd.Index(labels, dtype=str))
