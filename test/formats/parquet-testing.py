"""Compares the cells that gpumine carried out of Parquet files with pyarrow's values, and prints the differences."""

import datetime
import decimal
import json
import math
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


def same_nested(text_value, value, kind):
    if value is None or text_value is None:
        return value is text_value
    if pa.types.is_map(kind):
        keys = [str(key) for key, _ in value]
        return list(text_value) == keys and all(same_nested(text_value[str(key)], item, kind.item_type) for key, item in value)
    if pa.types.is_struct(kind):
        return list(text_value) == list(value) and all(same_nested(text_value[part.name], value[part.name], part.type) for part in kind)
    if pa.types.is_list(kind):
        return len(text_value) == len(value) and all(same_nested(*pair, kind.value_type) for pair in zip(text_value, value))
    return same(text_value if isinstance(text_value, str) else json.dumps(text_value), value, kind)


def same(text, value, kind):
    if value is None or text is None:
        return value is text
    if pa.types.is_nested(kind):
        return same_nested(json.loads(text), value, kind)
    if pa.types.is_floating(kind):
        ours = float(text) if kind == pa.float64() else float(np.float32(text))
        return math.isnan(ours) if math.isnan(value) else repr(ours) == repr(float(value))
    if pa.types.is_timestamp(kind):
        moment = np.datetime64(text.removesuffix("Z").replace(" ", "T").removesuffix("+00"), kind.unit)
        return int(moment.astype(np.int64)) == value and text.endswith(("Z", "+00")) == bool(kind.tz)
    if isinstance(value, bytes):
        return (bytes.fromhex(text[2:]) if text.startswith("\\x") else text.encode()) == value
    if isinstance(value, decimal.Decimal):
        return decimal.Decimal(text) == value
    if isinstance(value, (datetime.date, datetime.time)):
        return type(value).fromisoformat(text) == value
    return text == (json.dumps(value) if isinstance(value, bool) else str(value))


def counting_times(kind):
    """Python's own times end at the year 9999, and at microseconds."""
    if pa.types.is_struct(kind):
        return pa.struct([(part.name, counting_times(part.type)) for part in kind])
    return pa.int64() if pa.types.is_timestamp(kind) else kind


differences, cell_count = [], 0
with open(sys.argv[1]) as file:
    tables = json.load(file)
for path, ours in tables.items():
    table = pq.read_table(path, columns=ours["names"])
    if len(table) != len(ours["rows"]):
        differences.append([path, "rows", len(ours["rows"]), len(table)])
    for position, column in enumerate(table.columns):
        for row, value in zip(ours["rows"], column.cast(counting_times(column.type)).to_pylist()):
            cell_count += 1
            if not same(row[position], value, column.type):
                differences.append([path, ours["names"][position], row[position], repr(value)])
print(json.dumps({"differences": differences[:20], "cellCount": cell_count}))
