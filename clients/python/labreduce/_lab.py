"""The connection and its results. Each call is the Node client's, with Python's names and types."""

from __future__ import annotations

import atexit
import datetime
import decimal
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from ._bridge import PROTOCOL, Bridge, Message, find_command
from ._executor import Executor
from ._frames import is_frame, read_pairs, read_table, types_of, write_frame
from ._progress import Progress
from ._values import from_numpy, receive_key, send_result

if TYPE_CHECKING:
    import pandas

FilePath = Union[str, "os.PathLike[str]"]
Input = Union[FilePath, "Result", "Values", range, "pandas.DataFrame"]


class Values:
    """An input with one record for each of these values."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.values = list(values)


class Result:
    """A job's result. It stays on the cluster, and can be the next job's input."""

    def __init__(self, bridge: Bridge, job: dict[str, Any], is_query: bool = False) -> None:
        self._bridge = bridge
        self._is_query = is_query
        self.job: dict[str, Any] = {snake_case(name): value for name, value in job.items()}
        self.dataset: str = job["result"]
        self.counters: dict[str, float] = dict(job["tally"]["counters"])

    def __repr__(self) -> str:
        return f"<Result of {self.job['name']}, job {self.job['id']}>"

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        for pairs in self._batches("pairs"):
            for key, value in pairs:
                yield receive_key(key), value

    def _batches(self, form: str) -> Iterator[Any]:
        cursor = self._bridge.call("open", {"dataset": self.dataset, "form": form})
        try:
            while (batch := self._bridge.call("read", {"cursor": cursor})) is not None:
                yield batch
        finally:
            self._bridge.start("release", {"cursor": cursor})

    def to_pandas(self) -> pandas.DataFrame:
        """A table keeps its columns' types. Pairs give `key` or `key1`, `key2`…, then `value` or a dict's fields."""
        schema = self._bridge.call("columns", {"dataset": self.dataset})
        if schema is None:
            return read_pairs(self._batches("rows"))
        return read_table(self._batches("values"), schema, keep_decimals=self._is_query)

    def save(self, path: FilePath) -> None:
        """The file's ending chooses the format, such as .xlsx or .csv. A further .gz or .zst compresses it."""
        self._bridge.call("save", {"dataset": self.dataset, "path": os.fspath(path)})

    def remove(self) -> None:
        self._bridge.call("remove", {"name": self.dataset})


class Lab:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._executors: list[Executor] = []
        atexit.register(self.close)

    def __enter__(self) -> Lab:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def put(self, data: FilePath | Sequence[FilePath] | pandas.DataFrame, name: str, **reading: Any) -> dict[str, Any]:
        """Stores files, folders, globs or a DataFrame. It takes the reading options, `share`, `append` and `replace`."""
        with ExitStack() as files:
            sources = [source_of(item, files) for item in several(data)]
            paths = [source["path"] if is_frame(item) else source for item, source in zip(several(data), sources)]
            if paths and all(map(is_frame, several(data))):
                reading["types"] = types_of(several(data)) | (reading.get("types") or {})
            stored = self._watched("put", name, {"paths": paths, "name": name, "options": in_camel_case(reading)})
        return {snake_case(field): value for field, value in stored.items()}

    def run(
        self,
        job: FilePath,
        input: Input | Sequence[Input] = (),
        *,
        params: Mapping[str, str | float | bool] | None = None,
        inputs: Mapping[str, Input] | None = None,
        sides: Mapping[str, Input] | None = None,
        reading: Mapping[str, Any] | None = None,
        name: str | None = None,
        **options: Any,
    ) -> Result:
        """Runs a built-in or a job file, and returns when it has succeeded. Ctrl-C cancels it."""
        given = {"params": send_result(dict(params or {})), "reading": in_camel_case(reading or {}), "as": name}
        named = {"inputs": inputs, "sides": sides}
        return self._submit("run", Path(job).name, job, input, named, in_camel_case(options) | given)

    def sql(
        self,
        query: FilePath,
        input: FilePath | Sequence[FilePath] = (),
        *,
        params: Mapping[str, str | float | bool | decimal.Decimal | datetime.date | datetime.time] | None = None,
        inputs: Mapping[str, Input] | None = None,
        reading: Mapping[str, Any] | None = None,
        name: str | None = None,
        **options: Any,
    ) -> Result:
        """Runs a SELECT or a .sql file. A table that is none of the inputs is the stored dataset of its name."""
        if not all(isinstance(item, (str, os.PathLike)) for item in several(input)):
            raise TypeError("Only a path names its own table. Give any other as inputs={'NAME': ...}.")
        texts = {key: param_text(key, value) for key, value in (params or {}).items()}
        given = {"params": texts, "reading": in_camel_case(reading or {}), "as": name}
        return self._submit("sql", "sql", query, input, {"inputs": inputs}, in_camel_case(options) | given)

    def executor(self, packages: Iterable[str] = (), **options: Any) -> Executor:
        """Runs Python calls on the cluster, with these conda packages. `options` are those of `run`."""
        names = [packages] if isinstance(packages, str) else [*packages]
        executor = Executor(self._bridge, names, in_camel_case(options))
        self._executors.append(executor)
        return executor

    def list(self) -> Sequence[dict[str, Any]]:
        datasets = self._bridge.call("list", {})
        return [{snake_case(field): value for field, value in dataset.items()} for dataset in datasets]

    def remove(self, name: str) -> None:
        self._bridge.call("remove", {"name": name})

    def forget(self, job_id: str) -> None:
        """Forgets a job that has ended, with its log and code. Its result stays."""
        self._bridge.call("forget", {"id": job_id})

    def share(self, dataset: str | Result, who: str | Sequence[str]) -> Sequence[str]:
        """Lets people, groups or "everyone" read it. Returns all whom it is then shared with."""
        return [*self._bridge.call("share", {"name": name_of(dataset), "who": several(who)})]

    def unshare(self, dataset: str | Result, who: str | Sequence[str] | None = None) -> Sequence[str]:
        """Without `who`, takes back every share. Returns those that are left."""
        names = None if who is None else several(who)
        return [*self._bridge.call("unshare", {"name": name_of(dataset), "who": names})]

    def close(self) -> None:
        """Cancels whatever still runs."""
        atexit.unregister(self.close)
        for executor in self._executors:
            executor.terminate()
        self._bridge.close()

    def _submit(self, call: str, title: str, job: FilePath, input: Any, named: Message, options: Message) -> Result:
        with ExitStack() as files:
            for role, items in named.items():
                options[role] = {key: source_of(item, files) for key, item in (items or {}).items()}
            sources = [source_of(item, files) for item in several(input)]
            request = {"job": os.fspath(job), "input": sources, "options": options}
            return Result(self._bridge, self._watched(call, title, request), call == "sql")

    def _watched(self, call: str, title: str, arguments: Message) -> Any:
        progress = Progress()

        def on_event(event: Message) -> None:
            if "note" in event:
                print(event["note"], file=sys.stderr)
            else:
                progress.show(event["fraction"], f"{title}: {event['waiting'] or format(event['fraction'], '.0%')}")

        try:
            answer = self._bridge.call(call, arguments, on_event)
        except BaseException:
            progress.show(0, f"{title}: stopped")
            raise
        progress.show(1, f"{title}: done")
        return answer


def connect(home: FilePath | None = None, *, command: Sequence[str] | None = None) -> Lab:
    """Connects to this PC's node. With none running, it starts one that lasts until `close`."""
    bridge = Bridge([*command] if command else find_command())
    try:
        bridge.call("connect", {"protocol": PROTOCOL, "home": home and os.fspath(home)})
    except BaseException:
        bridge.close()
        raise
    return Lab(bridge)


def several(given: Any) -> list[Any]:
    return [*given] if isinstance(given, (list, tuple)) else [given]


def name_of(dataset: str | Result) -> str:
    return dataset.dataset if isinstance(dataset, Result) else dataset


def param_text(name: str, value: Any) -> str:
    value = from_numpy(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, (float, decimal.Decimal)):
        return format(decimal.Decimal(str(value)), "f")
    if isinstance(value, (str, int, datetime.date, datetime.time)):
        return str(value)
    raise TypeError(f"The parameter {name} cannot be of type {type(value).__name__}. Give a list as a table.")


def source_of(item: Any, files: ExitStack) -> Any:
    """An input as the Node client takes it. A DataFrame's file lasts as long as `files`."""
    if isinstance(item, Result):
        return f"@{item.dataset}"
    if isinstance(item, Values):
        return {"list": send_result(item.values)}
    if isinstance(item, range):
        return {"range": {"from": item[0], "to": item[-1], "step": item.step}} if item else {"list": []}
    if is_frame(item):
        path = Path(files.enter_context(tempfile.TemporaryDirectory()), "frame.jsonl")
        write_frame(item, path)
        return {"path": str(path), "reading": {"types": types_of([item])}}
    if not isinstance(item, (str, os.PathLike)):
        raise TypeError(f"{item!r:.60} is not a path. For an input made of values, write labreduce.Values([...]).")
    # A lone dash would name the bridge's standard input.
    return "./-" if os.fspath(item) == "-" else os.fspath(item)


def in_camel_case(options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        re.sub("_(.)", lambda match: match[1].upper(), name): os.fspath(value) if isinstance(value, Path) else value
        for name, value in options.items()
        if value is not None
    }


def snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", name)
