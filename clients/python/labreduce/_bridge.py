"""Calls the Node client in a child process. main/python-bridge.ts is the other side."""

import importlib.metadata
import itertools
import json
import os
import queue
import shutil
import subprocess
import sys
import threading
import urllib.parse
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ._values import decode, encode

PROTOCOL = 2
CLOSED = {"code": "closed", "message": "The connection to LabReduce has ended. Call labreduce.connect() again."}

Message = dict[str, Any]


class LabReduceError(Exception):
    """An expected failure. Match on `code`; the message says what to do."""

    def __init__(self, message: str, code: str = "unexpected", detail: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.detail = detail or {}


def own_wheel() -> Path | None:
    """The wheel that this package is imported from, or that pip installed it from."""
    folder = Path(__file__).parent.parent
    if folder.is_file():
        return folder
    with suppress(importlib.metadata.PackageNotFoundError):
        if origin := importlib.metadata.distribution("labreduce").read_text("direct_url.json"):
            return Path(urllib.request.url2pathname(urllib.parse.urlparse(json.loads(origin)["url"]).path))
    return None


def find_command() -> list[str]:
    """Prefers the LabReduce that this package came with, which a checkout does not put on the PATH."""
    wheel, node = own_wheel(), shutil.which("node")
    if wheel and node and (launcher := wheel.parent.parent / "main" / "launcher.mjs").is_file():
        return [node, str(launcher)]
    if command := shutil.which("labreduce"):
        return [command]
    message = "The labreduce command is not on the PATH. Add it, or give its path: connect(command=[...])."
    raise LabReduceError(message, "no-command")


def working_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        # It has been deleted, and so relative paths name nothing.
        return os.path.abspath(os.sep)


class Bridge:
    """Any thread may call. Each request gets events, and then an answer or a problem."""

    def __init__(self, command: list[str]) -> None:
        # In a group of its own, so that Ctrl-C reaches Python alone. It ends when its input does.
        apart: dict[str, Any] = {"start_new_session": True}
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
        arguments = [*command, "python-client", "--serve"]
        self._process = subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **apart)
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._ids = itertools.count()
        self._listeners: dict[int, Callable[[Message], None]] = {}
        # Reentrant, because the garbage collector may close a result's iterator in the middle of a write.
        self._writing = threading.RLock()
        self._ended = False
        self._reader = threading.Thread(target=self._read, name="labreduce-bridge", daemon=True)
        self._reader.start()

    def _read(self) -> None:
        with self._replies:
            for line in self._replies:
                if not line.endswith(b"\n"):
                    break
                message = decode(line.decode())
                if listener := self._listeners.get(message["id"]):
                    if "event" not in message:
                        del self._listeners[message["id"]]
                    listener(message)
        with self._writing:
            self._ended = True
        for listener in self._listeners.values():
            listener({"problem": CLOSED})

    def start(self, call: str, arguments: Message, listener: Callable[[Message], None] = lambda _: None) -> int:
        """Does not wait. The listener must not either, as it runs in the thread that reads every reply."""
        id = next(self._ids)
        line = encode({"id": id, "call": call, "folder": working_folder(), "arguments": arguments}).encode() + b"\n"
        with self._writing:
            if self._ended:
                listener({"problem": CLOSED})
                return id
            self._listeners[id] = listener
            # If the child has gone, the reader tells every listener.
            with suppress(OSError):
                self._requests.write(line)
                self._requests.flush()
        return id

    def abort(self, id: int) -> None:
        self.start("abort", {"id": id})

    def call(self, call: str, arguments: Message, on_event: Callable[[Message], None] = lambda _: None) -> Any:
        """Waits for the answer. Ctrl-C aborts the request."""
        messages: queue.SimpleQueue[Message] = queue.SimpleQueue()
        id = self.start(call, arguments, messages.put)
        try:
            while "event" in (message := next_of(messages)):
                on_event(message["event"])
        except BaseException:
            self.abort(id)
            raise
        if "problem" in message:
            raise LabReduceError(**message["problem"])
        return message["answer"]

    def close(self) -> None:
        with self._writing, suppress(OSError):
            self._ended = True
            self._requests.close()
        self._process.wait()
        self._reader.join()


def next_of(messages: "queue.SimpleQueue[Message]") -> Message:
    # On Windows, Ctrl-C does not interrupt a wait that has no timeout.
    while True:
        with suppress(queue.Empty):
            return messages.get(timeout=0.25)
