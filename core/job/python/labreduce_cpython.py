"""The driver in a process of its own, on an environment's Python. core/worker/languages/cpython.ts is the other side.

A message is a list: a function's name and its arguments, or "return" and a result. Either side may call the other
while it waits for a result. On the channel it is its length, its JSON, a line end and a body. A last item that is text
or bytes is the body, which spares it a second encoding. A body that fits goes by the tray instead: see python-tray.ts.
"""

import contextlib
import json
import os
import sys
import threading

import labreduce_driver as driver

CHANNEL = 3
# Messages that follow a traceback or end a task, and so must not overtake what was printed before them.
AFTER_LOG = ("skip", "end", "outline", "perform")


class Host:
    def __init__(self, log_mark, tray_path, tray_bytes):
        self._tray, self._tray_bytes = open(tray_path, "r+b", buffering=0), int(tray_bytes)
        self._log_mark = b"\0" + log_mark.encode()
        # The job may close or redirect its standard streams.
        self._log = os.dup(2)
        self._reader = open(os.dup(CHANNEL), "rb")
        self._writer = open(os.dup(CHANNEL), "wb")
        os.close(CHANNEL)
        self._turn = threading.RLock()
        self._process = os.getpid()

    def __getattr__(self, name):
        def call(*arguments):
            if os.getpid() != self._process:
                raise RuntimeError("Only the task's own process can use the task.")
            with self._turn:
                self.send([name, *arguments], name in AFTER_LOG)
                return self.serve()

        return call

    def serve(self):
        """Answers calls until a result comes."""
        while True:
            name, *arguments = self.receive()
            if name == "return":
                return arguments[0]
            if name in ("outline", "perform"):
                arguments.insert(0, self)
            self.send(["return", getattr(driver, name)(*arguments)], name in AFTER_LOG)

    def send(self, items, after_log):
        if after_log:
            LOG.flush()
            os.write(self._log, self._log_mark)
        kind = {str: "text", bytes: "bytes"}.get(type(items[-1]))
        body = items.pop() if kind else b""
        body = body.encode(errors="replace") if kind == "text" else body
        on_tray = self.put_on_tray(body)
        body = b"" if on_tray else body
        head = json.dumps({"items": items, "body": kind, "onTray": on_tray, "afterLog": after_log}).encode() + b"\n"
        self._writer.write((len(head) + len(body)).to_bytes(4, "big") + head)
        self._writer.write(body)
        self._writer.flush()

    def put_on_tray(self, body):
        """The body's length, or 0 if it must go by the channel."""
        with contextlib.suppress(OSError):
            self._tray.seek(0)
            if 0 < len(body) <= self._tray_bytes and self._tray.write(body) == len(body):
                return len(body)
        return 0

    def receive(self):
        length = self._reader.read(4)
        if not length:
            # The runner is gone, and the job's own threads must not keep this process.
            os._exit(0)
        head, _, body = self._reader.read(int.from_bytes(length, "big")).partition(b"\n")
        head = json.loads(head)
        if "onTray" in head:
            self._tray.seek(0)
            body = self._tray.read(head["onTray"])
        return head["items"] + [body.decode()] if head["body"] else head["items"]


if __name__ == "__main__":
    # One stream keeps what Python and C print in order.
    os.dup2(2, 1)
    LOG = open(2, "w", buffering=1, encoding="utf-8", errors="backslashreplace", newline="\n", closefd=False)
    sys.stdout = sys.stderr = LOG
    driver.FOLDER = os.path.join(os.getcwd(), "")
    host = Host(*sys.argv[1:])
    del sys.argv[1:]
    host.send(["return", sys.version_info[:2]], False)
    host.serve()
