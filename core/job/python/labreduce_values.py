"""Keys and values as JSON, for crossing between Python and the engine. python-values.ts is the other side."""

import base64
import datetime
import decimal
import json
import math
import pickle
import sys

# What JSON cannot hold travels as {TAG: [kind, text]}.
TAG = "\0"
SAFE_INTEGER = 2**53 - 1
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)
MILLISECOND = datetime.timedelta(milliseconds=1)


class File:
    """A record of the `files` input."""

    def __init__(self, name, data):
        self.name = name
        self.bytes = data

    def text(self):
        return self.bytes.decode("utf-8-sig", "replace")


def from_numpy(item):
    """A NumPy scalar or array as Python's own numbers and lists. Anything else stays as it is."""
    numpy = sys.modules.get("numpy")
    if numpy is None or not isinstance(item, (numpy.generic, numpy.ndarray)):
        return item
    # tolist gives times in nanoseconds as bare integers, and leaves long doubles as they are.
    plain = {"M": "datetime64[us]", "m": "timedelta64[us]", "f": float}.get(item.dtype.kind)
    return (item.astype(plain) if plain else item).tolist()


def send_scalar(item, role, hint):
    if item is None or isinstance(item, (str, bool)):
        return item
    if isinstance(item, int):
        return item if abs(item) <= SAFE_INTEGER else {TAG: ["bigint", str(item)]}
    if isinstance(item, float):
        return item if math.isfinite(item) else {TAG: ["number", json.dumps(item)]}
    if isinstance(item, (bytes, bytearray)):
        return {TAG: ["bytes", base64.b64encode(item).decode()]}
    raise TypeError(f"A {role} cannot be of type {type(item).__name__}. {hint}")


def send_key(key):
    if type(key) is str:
        return key
    key = from_numpy(key)
    if isinstance(key, (tuple, list)):
        return [send_key(part) for part in key]
    if key != key:
        raise ValueError("A key cannot be NaN.")
    return send_scalar(key, "key", "Keys are str, int, float, bool, None, bytes, or tuples of those.")


def send_result(value):
    """A value of the job's result, which any other job may read."""
    if type(value) not in IMMUTABLE:
        value = from_numpy(value)
    if isinstance(value, (tuple, list)):
        return [send_result(part) for part in value]
    if isinstance(value, dict):
        return {field_name(name): send_result(part) for name, part in value.items()}
    if isinstance(value, datetime.date):
        # pandas' NaT is a date that equals nothing.
        if value != value:
            return None
        if not isinstance(value, datetime.datetime):
            value = datetime.datetime.combine(value, datetime.time())
        return {TAG: ["date", (value.replace(tzinfo=value.tzinfo or EPOCH.tzinfo) - EPOCH) // MILLISECOND]}
    hint = "Use str(value) or float(value)." if isinstance(value, decimal.Decimal) else "Use sorted(value) for a set."
    return send_scalar(value, "result's value", f"Values are keys, lists, dicts and dates. {hint}")


def field_name(name):
    return name if isinstance(name, str) else json.dumps(send_key(name))


def send_exactly(value):
    """A value on its way to combine or reduce, which get back the very type that was yielded."""
    kind = type(value)
    if kind is str or kind is bool or value is None or (kind is int and abs(value) <= SAFE_INTEGER):
        return value
    if kind is float and math.isfinite(value) and not value.is_integer():
        return value
    return send_scalar(pickle.dumps(value), "value", "")


def receive_exactly(value):
    return pickle.loads(value) if type(value) is bytes else value


def receive_key(key):
    return tuple(map(receive_key, key)) if type(key) is list else key


def captured(value):
    """A value that nothing else can change."""
    kind = type(value)
    if kind in IMMUTABLE or (kind is tuple and IMMUTABLE.issuperset(map(type, value))):
        return value
    return pickle.loads(pickle.dumps(value))


IMMUTABLE = {str, int, float, bool, bytes, type(None)}

RECEIVERS = {
    "bigint": int,
    "number": float,
    "bytes": base64.b64decode,
    "date": lambda milliseconds: EPOCH + milliseconds * MILLISECOND,
    "file": lambda file: File(*file),
}


def untag(fields):
    tagged = fields.get(TAG)
    return fields if tagged is None else RECEIVERS[tagged[0]](tagged[1])


decode = json.JSONDecoder(object_hook=untag).decode
encode = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode
