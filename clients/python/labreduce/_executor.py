"""A concurrent.futures.Executor that runs its calls as ordinary Python jobs. _calls_job.py is the other side."""

from __future__ import annotations

import base64
import concurrent.futures
import importlib.resources
import pickle
import queue
import re
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ._batching import job_width, next_job
from ._bridge import Bridge, LabReduceError, Message
from ._pickling import Pickler
from ._progress import Progress

T = TypeVar("T")

JOB_BYTES_MAX = 32 * 2**20
CALL_BYTES_MAX = 128 * 2**20
# A call may take as long as it likes. This is the longest that a timer can be set for.
STALL_MS = 2**31 - 1
# How long a loop of `submit` gets to add to a job.
GATHER_SECONDS = 0.01
SLOTS_FRESH_SECONDS = 5
CRASH_PARTS = 32
# Failures of a whole job that one call may have caused.
CRASH_CODES = {"crashed", "out-of-memory", "pc-memory-cap", "runner-killed"}


class RemoteTraceback(Exception):
    """The `__cause__` of a call's exception: its traceback on the PC that ran it."""


@dataclass
class Call:
    future: Future[Any]
    function: bytes
    arguments: bytes


@dataclass
class Lane:
    """The waiting calls of one function, and how long its calls have lately taken."""

    calls: deque[Call] = field(default_factory=deque)
    call_seconds: float | None = None


@dataclass(eq=False)
class Job:
    lane: Lane
    batches: list[list[Call]]
    # A call that crashed runs once more alone, where the job's failure says why.
    alone: bool = False
    width: int = 1
    request: int = -1
    tasks_done: int = 0
    answered: set[int] = field(default_factory=set)


class Executor(concurrent.futures.Executor):
    """Made by `Lab.executor`. One thread owns the jobs and lanes; the others send it work through a queue."""

    def __init__(self, bridge: Bridge, packages: list[str], options: dict[str, Any]) -> None:
        self._bridge = bridge
        self._pickler = Pickler()
        if any(re.match(r"python(?![\w-])", package) for package in packages):
            raise ValueError("Leave python out of packages: calls run on this Python's version, as pickles need.")
        pins = ["python={}.{}".format(*sys.version_info), self._pickler.package]
        self._options = {"stallMs": STALL_MS, **options, "packages": [*pins, *packages]}
        self._folder = tempfile.TemporaryDirectory()
        self._job_file = Path(self._folder.name, "python-calls.py")
        self._job_file.write_bytes(importlib.resources.files("labreduce").joinpath("_calls_job.py").read_bytes())

        self._inbox: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._accepting = threading.Lock()
        self._shut = self._draining = self._terminated = False
        self._lanes: dict[object, Lane] = {}
        self._jobs: set[Job] = set()
        self._suspects: deque[Job] = deque()
        self._slots, self._slots_at = 1, -float("inf")
        self._submitted = self._finished = self._failed = 0
        self._waiting_for: str | None = None

        self._progress = Progress()
        self._progress.show(0, "Preparing the packages")
        try:
            # An empty batch, so that a missing solver or a misspelt package is an error here and not in every future.
            bridge.call("collect", self._request([[]], alone=True), self._show_wait)
        except BaseException:
            self._progress.show(0, "Stopped")
            self._folder.cleanup()
            raise
        self._thread = threading.Thread(target=self._work, name="labreduce-executor", daemon=True)
        self._thread.start()

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return self._submit(fn, [(args, kwargs)])[0]

    def map(
        self, fn: Callable[..., T], *iterables: Iterable[Any], timeout: float | None = None, chunksize: int = 1
    ) -> Iterator[T]:
        """Pickles the function once. `chunksize` is ignored: calls are batched by how long they take."""
        end = None if timeout is None else time.monotonic() + timeout
        futures = deque(self._submit(fn, ((args, {}) for args in zip(*iterables))))

        def results() -> Iterator[T]:
            try:
                while futures:
                    yield futures[0].result(end and end - time.monotonic())
                    futures.popleft()
            finally:
                for future in futures:
                    future.cancel()

        return results()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._accepting:
            self._shut = True
            self._inbox.put(partial(self._drain, cancel_futures))
        try:
            while wait and self._thread.is_alive():
                self._thread.join(0.25)
        except KeyboardInterrupt:
            self.terminate()
            raise

    def terminate(self) -> None:
        """Shuts down and stops the running calls too. Their futures raise CancelledError."""
        self._inbox.put(self._abort)
        self.shutdown(cancel_futures=True)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is KeyboardInterrupt:
            self.terminate()
        else:
            self.shutdown()

    def _submit(self, function: Callable[..., Any], arguments: Iterable[Any]) -> list[Future[Any]]:
        pickled = self._pickler.function(function)
        calls = [Call(Future(), pickled, self._pickler.dumps(each)) for each in arguments]
        if any(len(pickled) + len(call.arguments) > CALL_BYTES_MAX for call in calls):
            raise ValueError("A call's function and arguments may take 128 MB. Give each call a part of the data.")
        inner = function.func if isinstance(function, partial) else function
        kind = getattr(inner, "__code__", None) or getattr(inner, "__name__", type(inner))
        with self._accepting:
            if self._shut:
                raise RuntimeError("cannot schedule new futures after shutdown")
            self._inbox.put(partial(self._accept, kind, calls))
        return [call.future for call in calls]

    # The rest runs in the executor's own thread.

    def _work(self) -> None:
        while self._jobs or not self._draining:
            self._inbox.get()()
            time.sleep(GATHER_SECONDS)
            for _ in range(self._inbox.qsize()):
                self._inbox.get()()
            self._launch()
            failed = f", {self._failed:,} failed" if self._failed else ""
            waiting = f". {self._waiting_for}" if self._jobs and self._waiting_for else ""
            text = f"{self._finished:,} of {self._submitted:,} calls{failed}{waiting}"
            self._progress.show(self._finished / max(self._submitted, 1), text)
        self._folder.cleanup()

    def _show_wait(self, event: Message) -> None:
        if "note" in event:
            print(event["note"], file=sys.stderr)
        elif event.get("waiting"):
            self._progress.show(0, event["waiting"])

    def _accept(self, kind: object, calls: list[Call]) -> None:
        self._lanes.setdefault(kind, Lane()).calls.extend(calls)
        self._submitted += len(calls)

    def _drain(self, cancel_futures: bool) -> None:
        self._draining = True
        if cancel_futures:
            for lane in self._lanes.values():
                for call in lane.calls:
                    call.future.cancel()

    def _abort(self) -> None:
        self._terminated = True
        for job in self._jobs:
            self._bridge.abort(job.request)

    def _launch(self) -> None:
        if self._terminated:
            return self._drop_waiting()
        if time.monotonic() - self._slots_at > SLOTS_FRESH_SECONDS:
            # If the node has gone, the next job says so to its futures.
            with suppress(LabReduceError):
                self._slots, self._slots_at = max(1, self._bridge.call("slots", {})), time.monotonic()
        while self._suspects and self._busy() < self._slots:
            self._start(self._suspects.popleft())
        for lane in self._lanes.values():
            while lane.calls:
                count, tasks = next_job(len(lane.calls), lane.call_seconds, self._slots, self._busy())
                if count <= 0:
                    break
                if calls := self._take(lane, count):
                    width = tasks if tasks == count else job_width(self._slots)
                    self._start(Job(lane, dealt(calls, tasks), width=width))

    def _drop_waiting(self) -> None:
        waiting = [call for lane in self._lanes.values() for call in lane.calls]
        waiting += [call for job in self._suspects for batch in job.batches for call in batch]
        self._lanes.clear()
        self._suspects.clear()
        for call in waiting:
            call.future.cancel()
            if self._claim(call):
                self._fail(call, CancelledError())

    def _busy(self) -> int:
        return sum(min(job.width, len(job.batches) - job.tasks_done) for job in self._jobs)

    def _claim(self, call: Call) -> bool:
        """False for a call that was cancelled. One that a batch handed back is running already."""
        claimed = call.future.running() or call.future.set_running_or_notify_cancel()
        self._submitted -= not claimed
        return claimed

    def _take(self, lane: Lane, count: int) -> list[Call]:
        calls: list[Call] = []
        size = 0
        while lane.calls and len(calls) < count and size < JOB_BYTES_MAX:
            if self._claim(call := lane.calls.popleft()):
                shared = calls and calls[-1].function is call.function
                size += len(call.arguments) + (0 if shared else len(call.function))
                calls.append(call)
        return calls

    def _request(self, batches: list[list[Call]], alone: bool) -> Message:
        records = [
            base64.b64encode(pickle.dumps((number, [(call.function, call.arguments) for call in batch]))).decode()
            for number, batch in enumerate(batches)
        ]
        options = {**self._options, "skipBadRecords": not alone}
        return {"job": str(self._job_file), "input": [{"list": records}], "options": options}

    def _start(self, job: Job) -> None:
        self._jobs.add(job)
        request = self._request(job.batches, job.alone)
        job.request = self._bridge.start("collect", request, lambda it: self._inbox.put(partial(self._hear, job, it)))

    def _hear(self, job: Job, message: Message) -> None:
        event = message.get("event")
        if event is None:
            self._end(job, message.get("problem"))
        elif "pair" in event:
            self._deliver(job, *event["pair"])
        elif "tasksDone" in event:
            job.tasks_done, self._waiting_for = event["tasksDone"], event["waiting"]

    def _deliver(self, job: Job, number: int, pickled: bytes) -> None:
        seconds, outcomes = pickle.loads(pickled)
        batch, lane = job.batches[number], job.lane
        job.answered.add(number)
        # One quick batch among slow ones must not make the next job huge.
        lane.call_seconds = max(seconds / len(outcomes), (lane.call_seconds or 0) / 2)
        lane.calls.extendleft(reversed(batch[len(outcomes) :]))
        for call, (outcome, trace) in zip(batch, outcomes):
            try:
                value = pickle.loads(outcome) if trace is None else remote_error(outcome, trace)
            except Exception as error:
                self._fail(call, error)
                continue
            if trace is None:
                self._finished += 1
                call.future.set_result(value)
            else:
                self._fail(call, value)

    def _end(self, job: Job, problem: Message | None) -> None:
        self._jobs.remove(job)
        lost = [batch for number, batch in enumerate(job.batches) if number not in job.answered]
        calls = [call for batch in lost for call in batch]
        if problem is None:
            # The engine skipped these batches, because a call in each took the process down.
            for batch in lost:
                self._suspect(job.lane, batch)
        elif problem["code"] in CRASH_CODES and len(calls) > 1:
            self._suspect(job.lane, calls[::2])
            self._suspect(job.lane, calls[1::2])
        else:
            for call in calls:
                self._fail(call, CancelledError() if self._terminated else job_error(problem))

    def _suspect(self, lane: Lane, calls: list[Call]) -> None:
        """Runs these calls again in smaller batches, to narrow down which one crashes."""
        self._suspects.append(Job(lane, dealt(calls, CRASH_PARTS), alone=len(calls) == 1))

    def _fail(self, call: Call, error: BaseException) -> None:
        self._finished += 1
        self._failed += 1
        call.future.set_exception(error)


def dealt(calls: list[Call], batches: int) -> list[list[Call]]:
    """Neighbours often take equally long, so they go to different batches."""
    return [calls[first::batches] for first in range(min(batches, len(calls)))]


def job_error(problem: Message) -> LabReduceError:
    """Leaves out the record that the engine names, which is only a pickle."""
    message = problem["message"].partition("\n  on list")[0].replace("--memory", "the executor's memory_bytes")
    return LabReduceError(message, problem["code"], problem.get("detail"))


def remote_error(pickled: bytes, trace: str) -> BaseException:
    error: BaseException
    try:
        error = pickle.loads(pickled)
    except Exception:
        error = RuntimeError(f"The call's exception cannot be pickled: {trace.strip().splitlines()[-1]}")
    error.__cause__ = RemoteTraceback(f"\n{trace}")
    return error
