"""Parquet for tables of labels alone, whose codes are written as they are. pyarrow's writer takes ten times as long.

The numbers of fields and enumerations are those of the format's parquet.thrift.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

_MAGIC = b"PAR1"
_BYTE_ARRAY, _REQUIRED, _UTF8, _UNCOMPRESSED = 6, 0, 0, 0
_PLAIN, _RLE, _RLE_DICTIONARY = 0, 3, 8
_DATA_PAGE, _DICTIONARY_PAGE = 0, 2


class _Long(int):
    """Thrift's i64, where an int is its i32."""


_THRIFT_TYPES = {int: 5, _Long: 6, bytes: 8, list: 9, dict: 12}


def write_labels(names: Sequence[str], groups: Iterable[Sequence[pa.DictionaryArray]]) -> Iterator[bytes]:
    """Writes groups of rows, a piece for each. Their columns have text as labels, and no nulls."""
    yield _MAGIC
    offset, total, described = len(_MAGIC), 0, []
    for columns in groups:
        start, rows, pages, chunks = offset, len(columns[0]), [], []
        for name, column in zip(names, columns, strict=True):
            dictionary, data = _dictionary_page(column.dictionary), _data_page(column)
            size = _Long(len(dictionary) + len(data))
            chunk = {1: _BYTE_ARRAY, 2: [_PLAIN, _RLE_DICTIONARY], 3: [name.encode()], 4: _UNCOMPRESSED}
            chunk |= {5: _Long(rows), 6: size, 7: size, 9: _Long(offset + len(dictionary)), 11: _Long(offset)}
            chunks.append({2: _Long(0), 3: chunk})
            pages += [dictionary, data]
            offset += size
        described.append({1: chunks, 2: _Long(offset - start), 3: _Long(rows)})
        total += rows
        yield b"".join(pages)
    fields = [{1: _BYTE_ARRAY, 3: _REQUIRED, 4: name.encode(), 6: _UTF8} for name in names]
    footer = _thrift({1: 1, 2: [{4: b"schema", 5: len(names)}, *fields], 3: _Long(total), 4: described})
    yield footer + len(footer).to_bytes(4, "little") + _MAGIC


def _dictionary_page(labels: pa.Array) -> bytes:
    texts = [label.encode() for label in labels.to_pylist()]
    body = b"".join(len(text).to_bytes(4, "little") + text for text in texts)
    return _thrift({1: _DICTIONARY_PAGE, 2: len(body), 3: len(body), 7: {1: len(texts), 2: _PLAIN}}) + body


def _data_page(column: pa.DictionaryArray) -> bytes:
    """Holds one run of bit-packed codes, in groups of eight."""
    rows, labels = len(column), len(column.dictionary)
    width = next(bits for bits in (1, 2, 4, 8, 16, 32) if labels <= 1 << bits)
    codes = np.zeros((rows + 7) // 8 * 8, f"<u{max(width // 8, 1)}")
    codes[:rows] = column.indices.to_numpy()
    head = bytes([width]) + _varint(len(codes) // 8 << 1 | 1)
    for used in (bits for bits in (1, 2, 4) if bits >= width):  # join the bits that each pair of bytes uses
        pairs = codes.view("<u2")
        codes = (pairs | pairs >> (8 - used)).astype(np.uint8)
    size = len(head) + codes.nbytes
    header = _thrift({1: _DATA_PAGE, 2: size, 3: size, 5: {1: rows, 2: _RLE_DICTIONARY, 3: _RLE, 4: _RLE}})
    return header + head + codes.tobytes()


def _thrift(value: Any) -> bytes:
    """Encodes in the compact protocol. A struct is a dict by rising field number, and no list is empty."""
    if isinstance(value, int):
        return _varint(2 * value)
    if isinstance(value, bytes):
        return _varint(len(value)) + value
    if isinstance(value, list):
        head = bytes([min(len(value), 15) << 4 | _THRIFT_TYPES[type(value[0])]])
        return head + (_varint(len(value)) if len(value) >= 15 else b"") + b"".join(map(_thrift, value))
    encoded, before = bytearray(), 0
    for number, field in value.items():
        encoded.append(number - before << 4 | _THRIFT_TYPES[type(field)])
        encoded += _thrift(field)
        before = number
    return bytes(encoded) + b"\0"


def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)
