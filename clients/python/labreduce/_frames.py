"""DataFrames to and from the cluster. Rows travel as JSON Lines, where a cell keeps its type."""

import datetime
import decimal
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def is_frame(item: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(item, pandas.DataFrame)


def write_frame(frame: Any, path: Path) -> None:
    import numpy
    import pandas

    def plain(cell: Any) -> Any:
        if isinstance(cell, (datetime.date, datetime.time, pandas.Timedelta)):
            return cell.isoformat()
        if isinstance(cell, (decimal.Decimal, pandas.Period, pandas.Interval)):
            return str(cell)
        if isinstance(cell, (numpy.number, numpy.bool_, numpy.ndarray)) and cell.dtype.char not in "gGm":
            return cell.tolist()
        raise TypeError(f"A cell of type {type(cell).__name__} cannot be stored. Convert its column with astype(str).")

    # An unnamed index of whole numbers only numbers the rows. Any other is data.
    if any(frame.index.names) or not pandas.api.types.is_integer_dtype(frame.index.dtype):
        frame = frame.reset_index()
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise ValueError(f"Two columns are called {max(names, key=names.count)!r}. Rename one.")
    encode = json.JSONEncoder(default=plain, separators=(",", ":")).encode
    rows = zip(frame.itertuples(index=False, name=None), frame.isna().itertuples(index=False, name=None))
    with path.open("w", encoding="ascii", newline="") as file:
        for cells, gaps in rows:
            file.write(encode({name: None if gap else cell for name, cell, gap in zip(names, cells, gaps)}) + "\n")


def read_frame(batches: Iterable[dict[str, Any]]) -> Any:
    import pandas

    columns: dict[str, list[Any]] = {}
    count = 0
    for batch in batches:
        for name, cells in zip(batch["columns"], zip(*batch["rows"])):
            columns.setdefault(name, [None] * count).extend(cells)
        count += len(batch["rows"])
        for column in columns.values():
            column.extend([None] * (count - len(column)))
    return pandas.DataFrame({name: pandas.Series(cells, dtype=dtype_of(cells)) for name, cells in columns.items()})


def dtype_of(cells: list[Any]) -> str | None:
    """Left to itself, pandas rounds large integers to floats where a column has gaps or floats too."""
    kinds = set(map(type, cells))
    has_gaps = type(None) in kinds
    kinds.discard(type(None))
    integers = [cell for cell in cells if type(cell) is int]
    least, most = min(integers, default=0), max(integers, default=0)
    if kinds == {bool}:
        return "boolean" if has_gaps else "bool"
    if kinds == {int} and -(2**63) <= least and most < 2**63:
        return "Int64" if has_gaps else "int64"
    if kinds == {int} and 0 <= least and most < 2**64:
        return "UInt64" if has_gaps else "uint64"
    if kinds in ({float}, {int, float}) and max(-least, most) <= 2**53:
        return "float64"
    return "object" if integers or len(kinds) > 1 else None
