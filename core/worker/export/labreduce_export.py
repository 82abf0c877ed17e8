"""An exported Python job's mapper and reducer: what the driver expects of the engine, on standard input and output.

A line between the two is route, order and pair. Lines of one route meet in one reducer, sorted by order.
"""

import base64
import csv
import decimal
import io
import itertools
import json
import os
import re
import struct
import sys
import tempfile
import time

import labreduce_driver as driver
from labreduce_values import TAG, decode, encode, receive_key, untag

BATCH = 1000
INPUT_VARIABLE = "labreduce_input_"


def sortable(key):
    """Bytes that sort as LabReduce sorts keys."""
    if key is None or isinstance(key, bool):
        return bytes([{None: 2, False: 3, True: 4}[key]])
    if isinstance(key, (int, float)):
        (bits,) = struct.unpack(">q", struct.pack(">d", key + 0.0))
        nearest = struct.pack(">Q", (bits | 1 << 63) if bits >= 0 else ~bits)
        # Many large integers share their nearest float.
        return b"\5" + nearest + (b"\5\x80" + bytes(7) if key == float(key) else sortable(key - int(float(key))))
    if isinstance(key, tuple):
        return b"\10" + b"".join(map(sortable, key)) + b"\0"
    tag, data = (b"\6", key.encode()) if isinstance(key, str) else (b"\7", key)
    return tag + data.replace(b"\1", b"\1\2").replace(b"\0", b"\1\1") + b"\0"


def as_json(item):
    """A key or value that the driver sent, as JavaScript writes it inside JSON."""
    if isinstance(item, list):
        return "[" + ",".join(map(as_json, item)) + "]"
    if isinstance(item, dict) and TAG in item:
        kind, content = item[TAG]
        if kind == "date":
            return '"' + untag(item).isoformat(timespec="milliseconds").replace("+00:00", "Z") + '"'
        return {"bigint": content, "number": "null", "bytes": f'"{content}"'}[kind]
    if isinstance(item, dict):
        names = sorted(item, key=lambda name: int(name) if re.fullmatch("0|[1-9][0-9]{0,8}", name) else 2**32)
        return "{" + ",".join(f"{as_json(name)}:{as_json(item[name])}" for name in names) + "}"
    if isinstance(item, float):
        plain = item == 0 or 1e-6 <= abs(item) < 1e21
        return format(decimal.Decimal(repr(item + 0.0)).normalize(), "f" if plain else "e")
    return json.dumps(item, ensure_ascii=False)


def as_cell(item):
    if isinstance(item, dict) and item.get(TAG, [""])[0] == "number":
        return item[TAG][1]
    return item if isinstance(item, str) else as_json(item)


def table_rows(lines, options):
    for _ in range(options.get("headerLine", 1) - 1):
        next(lines, None)
    first = next(lines, "")
    separator = options.get("separator") or max(",\t;|", key=first.count)
    csv.field_size_limit(2**28)
    rows = csv.reader(itertools.chain([first], lines), delimiter=separator, strict=True)
    columns = options.get("columns") or next(rows)
    for cells in filter(None, rows):
        if len(cells) < len(columns) or any(map(str.strip, cells[len(columns) :])):
            raise ValueError(f"Line {rows.line_num} has {len(cells)} cells, but the header has {len(columns)}.")
        yield rows.line_num, dict(zip(columns, cells))


def records(stream, name, options):
    """Each with its line, and ready for JSON."""
    options = options if isinstance(options, dict) else {"format": options}
    kind = options["format"]
    unknown = set(options) - {"format", "encoding", "separator", "columns", "headerLine", "contains"}
    if unknown or kind in ("binary", "words"):
        sys.exit(f"An exported Python job cannot read its input with {', '.join(unknown) or kind}.")
    if kind == "files":
        return [(1, {TAG: ["file", [name, {TAG: ["bytes", base64.b64encode(stream.read()).decode()]}]]})]
    text = io.TextIOWrapper(stream, options.get("encoding", "utf-8-sig"), newline="" if kind == "csv" else None)
    if kind == "csv":
        return table_rows(text, options)
    lines = ((number, line.removesuffix("\n")) for number, line in enumerate(text, 1))
    return (pair for pair in lines if (pair[1].strip() if kind == "jsonl" else options.get("contains", "") in pair[1]))


def current_file():
    """Which input this mapper's file belongs to, and its path within that."""
    path = "/" + os.environ.get("mapreduce_map_input_file", "stdin")
    roots = {f"/{root.strip('/')}/": name for name, root in os.environ.items() if name.startswith(INPUT_VARIABLE)}
    root = max((root for root in roots if root in path + "/"), key=len, default=None)
    within = root and path.partition(root)[2]
    return roots[root].removeprefix(INPUT_VARIABLE) if root else "", within or os.path.basename(path)


class Host:
    def __init__(self, job, output):
        self.job = job
        self.output = output
        self.batches = iter(())
        self.status_due = 0
        # Where this mapper's pairs come in the input. None if pairs are results.
        self.origin = None
        self.count = itertools.count()

    def read(self):
        if time.monotonic() > self.status_due:
            self.status_due = time.monotonic() + 10
            print("reporter:status:working", file=sys.stderr)
        return encode(next(self.batches, None))

    def side(self, name):
        options = self.shape.get("sides", {}).get(name, "lines")
        files = next(side["files"] for side in self.job["sides"] if side["name"] == name)
        found = [
            record
            for file in files
            for _, record in records(io.BytesIO(base64.b64decode(file["base64"])), file["name"], options)
        ]
        return encode([json.loads(line) for line in found] if is_json(options) else found)

    def end(self, number, explanation):
        explained = json.loads(explanation)
        print(explained["traceback"] or explained["message"], file=sys.stderr)

    def write(self, text):
        items = json.loads(text)
        for key, value in zip(items[::2], items[1::2]):
            if self.origin is not None:
                self.output.write(self.shuffled(key, value))
            elif not (isinstance(key, dict) and key.get(TAG, [""])[0] == "group"):
                self.print_pair(key, value)
        return ""

    def print_pair(self, key, value):
        self.output.write("\t".join(map(as_cell, [key] if value == driver.NO_VALUE else [key, value])) + "\n")

    def shuffled(self, key, value):
        route, order = sortable(receive_key(decode(encode(key)))).hex(), ""
        if "partition" in self.shape["steps"]:
            route, order = f"{self.call('partition', key):04x}", route
        if "sort_values_by" in self.shape["steps"]:
            order += sortable(receive_key(self.call("sort_values_by", value))).hex()
        return f"{route}\t{order}{self.origin}{next(self.count):010x}\t{encode([key, value])}\n"

    def call(self, step, argument):
        result, *failure = decode(driver.call_back(step, encode(argument), self.job["reducers"]))
        if failure:
            raise RuntimeError(failure[0]["message"])
        return result

    def perform(self, phase, number, input="", json_lines=False):
        task = {"phase": phase, "number": number, "input": input, "params": self.job["params"]}
        order = {"task": task, "skips": False, "shuffles": self.job["reducers"] > 0, "json": json_lines}
        for name, n in json.loads(driver.perform(self, json.dumps(order)) or sys.exit(1)):
            print("reporter:counter:LabReduce", re.sub("[,\r\n]", " ", name), round(n), sep=",", file=sys.stderr)

    def restart(self, place):
        self.shape = json.loads(driver.outline(self, f"{place} {self.job['params'].get('seed', '')}") or sys.exit(1))

    def map(self):
        input, name = current_file()
        start = int(os.environ.get("mapreduce_map_input_start", 0))
        self.restart(f"{name} {start}")
        inputs = self.shape.get("inputs", {})
        if inputs and input not in inputs and "input" not in self.shape:
            sys.exit(f"{name} belongs to none of the job's inputs. Give each as NAME=PATH.")
        options = inputs.get(input) or self.shape.get("input", "lines")
        if self.job["reducers"] > 0:
            self.origin = f"{[*inputs, input].index(input):02x}{name.encode().hex()}.{start:012x}"
        self.batches = ([name, *zip(*batch)] for batch in batched(records(sys.stdin.buffer, name, options)))
        self.perform("map", 0, input, is_json(options))

    def reduce(self):
        self.restart("reduce")
        lines = (line.rstrip("\n").split("\t") for line in sys.stdin)
        own = "partition" in self.shape["steps"]
        only = int(os.environ.get("mapreduce_task_partition", 0))
        # With a partition function of the job's own, each route is one of its partitions, and has a task to itself.
        for partition, fields in itertools.groupby(lines, lambda fields: int(fields[0], 16) if own else only):
            pairs = (json.loads(pair) for _, _, pair in fields)
            if {"combine", "reduce", "sort_values_by"}.isdisjoint(self.shape["steps"]):
                for pair in pairs:
                    self.print_pair(*pair)
                continue
            self.restart(f"reduce {partition}")
            self.batches = ([piece] for piece in pieces(pairs))
            self.perform("reduce", partition)


def is_json(options):
    return "jsonl" == (options["format"] if isinstance(options, dict) else options)


def batched(items):
    items = iter(items)
    while batch := list(itertools.islice(items, BATCH)):
        yield batch


def pieces(pairs):
    for _, group in itertools.groupby(pairs, lambda pair: sortable(receive_key(decode(encode(pair[0]))))):
        earlier = None
        for batch in batched(group):
            if earlier:
                yield [*earlier, True]
            earlier = [0, batch[0][0], [None if value == driver.NO_VALUE else value for _, value in batch]]
        yield [*earlier, False]


def main(step, job):
    # The order of a set must be the same in every task.
    if os.environ.get("PYTHONHASHSEED") != "0":
        os.execve(sys.executable, [sys.executable, *sys.argv], {**os.environ, "PYTHONHASHSEED": "0", "TZ": "UTC"})
    with tempfile.TemporaryDirectory() as folder, open(1, "w", encoding="utf-8", newline="\n", closefd=False) as output:
        # What the job prints belongs in the log.
        sys.stdout = sys.stderr
        driver.FOLDER = folder + "/"
        driver.install(json.dumps(job["program"]["sources"]))
        getattr(Host(job, output), step)()
