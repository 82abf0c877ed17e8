"""DataFrames to and from the cluster. Rows are stored as JSON Lines, with each column's type as a reading option."""

import base64
import datetime
import decimal
import json
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

TYPES_MAX = 2000
ROWS_PER_WRITE = 10_000
FLOAT_DIGITS = 15
# From pandas' words for what a column holds to LabReduce's.
KINDS = {
    "string": "text",
    "period": "text",
    "interval": "text",
    "timedelta64": "text",
    "integer": "integer",
    "floating": "double",
    "decimal": "decimal",
    "boolean": "boolean",
    "date": "date",
    "time": "time",
    "datetime": "timestamp",
    "datetime64": "timestamp",
}


def is_frame(item: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(item, pandas.DataFrame)


def with_index(frame: Any) -> Any:
    """An unnamed index of whole numbers only numbers the rows. Any other is data."""
    import pandas

    is_data = any(frame.index.names) or not pandas.api.types.is_integer_dtype(frame.index.dtype)
    return frame.reset_index() if is_data else frame


def kind_of(column: Any) -> str | None:
    """None for a column of mixed or nested cells, whose type is left to be found."""
    import pandas

    if isinstance(column.dtype, pandas.CategoricalDtype):
        return kind_of(column.cat.categories.to_series())
    cells = column.dropna()
    kind = KINDS.get(pandas.api.types.infer_dtype(cells))
    if kind == "date" and any(isinstance(cell, datetime.datetime) for cell in cells):
        return "timestamp"
    # A table's integers have 38 digits, its timestamps no nanoseconds and its times no zone. Text keeps them all.
    if kind == "integer" and cells.dtype == object and any(abs(int(cell)) >= 10**38 for cell in cells):
        return "text"
    if kind == "timestamp" and cells.dtype.kind == "M" and cells.dt.nanosecond.any():
        return "text"
    if kind == "time" and any(cell.tzinfo for cell in cells):
        return "text"
    return kind


def types_of(frames: list[Any]) -> dict[str, Any]:
    """Each column's type, as the reading option takes it. Where the frames differ, the cells decide."""
    found: dict[str, set[str | None]] = {}
    for frame in frames:
        for name, column in with_index(frame).items():
            found.setdefault(str(name), set()).add(kind_of(column))
    types = [(name, kinds.pop()) for name, kinds in found.items() if len(kinds) == 1 and None not in kinds]
    # Text comes first, since it is what cells would most often get wrong.
    return dict(sorted(types, key=lambda pair: pair[1] != "text")[:TYPES_MAX])


def write_frame(frame: Any, path: Path) -> None:
    import numpy
    import pandas

    def plain(cell: Any) -> Any:
        if isinstance(cell, (datetime.date, datetime.time, pandas.Timedelta)):
            return cell.isoformat()
        if isinstance(cell, decimal.Decimal):
            return format(cell, "f")
        if isinstance(cell, (pandas.Period, pandas.Interval)):
            return str(cell)
        if isinstance(cell, (numpy.number, numpy.bool_, numpy.ndarray)) and cell.dtype.char not in "gGm":
            return cell.tolist()
        raise TypeError(f"A cell of type {type(cell).__name__} cannot be stored. Convert its column with astype(str).")

    frame = with_index(frame)
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise ValueError(f"Two columns are called {max(names, key=names.count)!r}. Rename one.")
    encode = json.JSONEncoder(default=plain, separators=(",", ":")).encode
    encode_lines = json.JSONEncoder(default=plain, separators=("\n", ":")).encode

    def texts_of(column: Any) -> list[str]:
        cells = cells_of(column)
        texts = encode_lines(cells)[1:-1].split("\n")
        # One call for the whole column is far quicker, but it also cuts a nested cell into lines.
        return texts if len(texts) == len(cells) else list(map(encode, cells))

    line = "{" + ",".join(encode(name).replace("%", "%%") + ":%s" for name in names) + "}\n"
    with path.open("w", encoding="ascii", newline="") as file:
        for start in range(0, len(frame), ROWS_PER_WRITE):
            columns = [texts_of(column) for _, column in frame.iloc[start : start + ROWS_PER_WRITE].items()]
            file.writelines(line % cells for cells in zip(*columns))


def cells_of(column: Any) -> list[Any]:
    """A gap is None."""
    import numpy

    is_plain_time = isinstance(column.dtype, numpy.dtype) and column.dtype.kind == "M"
    if is_plain_time and not column.dt.nanosecond.fillna(0).any():
        # The same as isoformat gives, without an object for each cell.
        cells = [text.removesuffix(".000000") for text in numpy.datetime_as_string(column.to_numpy(), "us").tolist()]
    else:
        cells = column.tolist()
    for place in numpy.flatnonzero(column.isna()):
        cells[place] = None
    return cells


def read_pairs(batches: Iterable[dict[str, Any]]) -> Any:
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


def read_table(blocks: Iterable[str], schema: list[dict[str, str]], keep_decimals: bool) -> Any:
    """Each line is a JSON array of a row's texts. `schema` has the name, SQL type and kind of each column."""
    import pandas

    columns: list[list[str | None]] = [[] for _ in schema]
    for lines in blocks:
        cells = json.loads("[" + lines.rstrip()[1:-1].replace("]\n[", ",") + "]")
        for place, texts in enumerate(columns):
            texts.extend(cells[place :: len(columns)])
    return pandas.DataFrame(
        {column["name"]: typed_series(texts, column, keep_decimals) for column, texts in zip(schema, columns)}
    )


def typed_series(texts: list[Any], column: dict[str, str], keep_decimals: bool) -> Any:
    import pandas

    def read(reader: Callable[[str], Any]) -> list[Any]:
        return [None if text is None else reader(text) for text in texts]

    kind, sql_type = column["kind"], column["type"]
    # A decimal comes as a float only if that has all its digits.
    if kind == "double" or (kind == "decimal" and not keep_decimals and all(map(fits_float, texts))):
        return pandas.Series(read(float), dtype="float64")
    if kind == "boolean":
        return pandas.Series(read("true".__eq__), dtype="boolean" if None in texts else "bool")
    if kind == "integer":
        cells = read(int)
        return pandas.Series(cells, dtype=dtype_of(cells) or ("Int64" if cells else "int64"))
    try:
        if kind == "timestamp":
            return instants(texts, sql_type)
        if kind == "duration":
            return pandas.Series(read(duration_of), dtype="timedelta64[ns]")
        if kind != "text" or sql_type == "BLOB":
            return pandas.Series(read(reader_of(kind, sql_type)), dtype="object")
    except (ValueError, OverflowError):
        # Python has no type for such as a month, the year 10000 or infinity, so their column stays text.
        pass
    return pandas.Series(texts, dtype=None if texts else "object")


def fits_float(text: str | None) -> bool:
    return text is None or len(text.lstrip("-0.").replace(".", "")) <= FLOAT_DIGITS


def reader_of(kind: str, sql_type: str) -> Callable[[str], Any]:
    if sql_type == "BLOB":
        return base64.b64decode
    if kind == "nested":
        return json.loads
    if kind == "date":
        return datetime.date.fromisoformat
    if kind == "time":
        # Before 3.11, Python takes only three or six decimals.
        return lambda text: datetime.time.fromisoformat(re.sub(r"\.\d+", lambda part: part[0].ljust(7, "0"), text))
    step, exact = decimal.Decimal(1).scaleb(-int(re.findall(r"\d+", sql_type)[1])), decimal.Context(prec=38)
    return lambda text: exact.quantize(decimal.Decimal(text), step)


def instants(cells: list[str | None], sql_type: str) -> Any:
    import numpy
    import pandas

    unit = "ns" if "_NS" in sql_type else "us"
    texts = ["NaT" if cell is None else cell.removesuffix("Z") for cell in cells]
    series = pandas.Series(numpy.array(texts, dtype=f"datetime64[{unit}]"))
    return series.dt.tz_localize("UTC") if "ZONE" in sql_type or "TZ" in sql_type else series


def duration_of(text: str) -> datetime.timedelta:
    parts = re.fullmatch(r"(?:(-?\d+) days? ?)?(?:(-?)(\d+):(\d+):(\d+)(?:\.(\d+))?)?", text)
    if not parts:
        raise ValueError(f"{text} has no fixed length.")
    days, sign, hours, minutes, seconds, fraction = parts.groups("0")
    time = datetime.timedelta(0, int(seconds), int(fraction.ljust(6, "0")), 0, int(minutes), int(hours))
    return datetime.timedelta(int(days)) + (-time if sign == "-" else time)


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
