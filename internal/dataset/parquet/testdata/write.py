"""Writes the Parquet files beside it, with pandas and pyarrow."""

from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq


def write(name, columns, **options):
    pq.write_table(pa.table(columns), f"{name}.parquet", store_schema=False, write_statistics=False, **options)


stamp = [datetime(2024, 1, 31), datetime(2024, 1, 31, 12, 30, 0, 250000), None, datetime(1969, 12, 31, 23)]
write(
    "types",
    {
        "half": np.array([0.1, -65504, 6e-8, np.nan], np.float16),
        "nested": [{"a": 1, "b": [2]}] * 4,
        "clock": [time(12, 30), time(0, 0, 0, 500000), None, time(23, 59, 59)],
        "day": [date(2024, 1, 31), date(1969, 12, 31), None, date(2024, 1, 31)],
        "stamp": stamp,
        "money": [Decimal("1.50"), Decimal("-0.01"), None, Decimal("0.00")],
        "unsigned": pa.array([2**64 - 1, 0, None, 1], pa.uint64()),
        "flag": [True, True, None, False],
        "nothing": pa.array([None] * 4, pa.float32()),
    },
    data_page_version="2.0",
    write_page_checksum=True,
)
write("int96", {"stamp": stamp}, use_deprecated_int96_timestamps=True)

words = ["abc", "abd", None, "x"]
write(
    "encodings",
    {"delta": [1, -5, None, 7], "prefixed": words, "lengths": words, "streams": [0.5, -2, None, 1e30]},
    use_dictionary=False,
    column_encoding={
        "delta": "DELTA_BINARY_PACKED",
        "prefixed": "DELTA_BYTE_ARRAY",
        "lengths": "DELTA_LENGTH_BYTE_ARRAY",
        "streams": "BYTE_STREAM_SPLIT",
    },
)

days = pd.to_datetime(["2024-01-31", "1969-12-30"])
pd.DataFrame({each: days.to_period(each) for each in ["M", "Q", "Y", "D", "W", "W-WED"]}).to_parquet("periods.parquet")
