"""Runs one task of a Python job. Records come and pairs go in batches; core/worker/languages/python.ts is the other side."""

import contextlib
import importlib.machinery
import inspect
import json
import operator
import os
import random
import sys
import traceback
import types

from labreduce_values import (
    TAG,
    captured,
    decode,
    encode,
    from_numpy,
    receive_exactly,
    receive_key,
    send_exactly,
    send_key,
    send_result,
)

FOLDER = "/job/"
MODULE = "__job__"
SETTINGS = ("input", "inputs", "sides", "reducers", "splits", "partition")
STEPS = ("map", "combine", "reduce", "partition", "sort_values_by", "setup", "teardown")
MISNAMED = {"mapper": "map", "combiner": "combine", "reducer": "reduce"}
# These depend on the data alone, so that sums of floats repeat on every PC.
FOLDED_KEYS_MAX = 200_000
FOLDED_OBJECTS_MAX = 500_000
OUT_ITEMS_MAX = 4096
# Keys are joined while they are still in the processor's cache, and sent in far larger pieces.
ONES_MAX = 512
ONES_BYTES_MAX = 2**20
KEY_START = "\6"
ADDITION = (lambda a, b: a + b).__code__
NO_VALUE = {TAG: ["none", 0]}
# A call from C enters the interpreter anew, and so gets its optimised code as soon as there is any.
call_anew = getattr(operator, "call", lambda function, argument: function(argument))


class Stop(BaseException):
    """The other side already knows why the task ends. A job's `except Exception` does not catch this."""


def no_processes(command):
    raise PermissionError("The bundled Python cannot start programs. Run the job with: --with python")


def install(sources_json):
    global entry_path
    sources = json.loads(sources_json)
    for source in sources:
        path = os.path.normpath(FOLDER + source["name"])
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.write(source["text"])
    entry_path = os.path.normpath(FOLDER + sources[0]["name"])
    sys.path.insert(0, os.path.dirname(entry_path))
    sys.dont_write_bytecode = False
    if sys.platform == "emscripten":
        os.system = no_processes
        # Pyodide's own API can load packages and open sockets.
        for name in [name for name in sys.modules if name.startswith("pyodide_js")]:
            del sys.modules[name]
    else:
        # A process that multiprocessing starts finds the job's functions by importing their module.
        with open(os.path.join(sys.path[0], MODULE + ".py"), "w", encoding="utf-8", newline="") as file:
            file.write(sources[0]["text"])
        # Loaded before the job, so that it is seeded before the job's first draw.
        with contextlib.suppress(Exception):
            importlib.import_module("numpy.random")


def seed_generators(seed):
    if numpy_random := sys.modules.get("numpy.random"):
        random.seed(f"numpy {seed}")
        numpy_random.seed([random.getrandbits(32) for _ in range(4)])
    random.seed(seed)


def fresh_job():
    for name, module in list(sys.modules.items()):
        if isinstance(module, types.ModuleType) and str(vars(module).get("__file__")).startswith(FOLDER):
            del sys.modules[name]
    job = sys.modules[MODULE] = types.ModuleType(MODULE)
    job.__file__ = entry_path
    exec(importlib.machinery.SourceFileLoader(MODULE, entry_path).get_code(MODULE), vars(job))
    return vars(job)


def explain(error):
    """The message, the job's own line, and a traceback without this file's frames."""
    report = traceback.TracebackException.from_exception(error)
    own = [frame for frame in report.stack if frame.filename.startswith(FOLDER)]
    report.stack[:] = report.stack[report.stack.index(own[0]) :] if own else []
    at = [own[-1].filename, own[-1].lineno] if own else None
    message = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and str(error.filename).startswith(FOLDER):
        at, message = [error.filename, error.lineno or 1], f"{type(error).__name__}: {error.msg}"
    missing = None
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        missing = {"name": error.name, "standard": error.name in sys.stdlib_module_names}
        # Pyodide adds advice on installers that a job does not have.
        report.__notes__ = None
    return {
        "message": message,
        "at": at and [at[0].removeprefix(FOLDER).replace(os.sep, "/"), at[1]],
        "missing": missing,
        "traceback": "".join(report.format()).replace(FOLDER, "") if own else "",
    }


def takes_task(step, position):
    return len(inspect.signature(step).parameters) > position


def checked_pair(pair):
    if isinstance(pair, (tuple, list)) and 1 <= len(pair) <= 2:
        return pair
    raise TypeError(f"Expected a pair but got {pair!r:.60}. Write `yield key, value`, or `yield (key,)` for no value.")


def check_fold(folded, value):
    if folded is None and value is not None:
        raise TypeError("combine returned None. It must return the folded value.")


def adds(combine):
    """Whether a combine is plain addition, which the engine does far faster for whole numbers."""
    code = getattr(combine, "__code__", None)
    return combine is operator.add or (type(combine) is types.FunctionType and code.co_code == ADDITION.co_code)


class Task:
    """What `map` and `reduce` get as their optional last argument."""

    def __init__(self, host, phase, number, input, params):
        self._host = host
        self._counters = {}
        self.phase, self.number, self.input = phase, number, input
        self.params = types.MappingProxyType(params)
        self.file, self.line = "", 0
        self.random = random.random
        self.log = print

    def count(self, name, n=1):
        n = from_numpy(n)
        if not isinstance(name, str) or not isinstance(n, (int, float)) or n - n != 0:
            raise TypeError("count takes a name and a finite number.")
        self._counters[name] = self._counters.get(name, 0) + n

    def side(self, name):
        return decode(answer(self._host.side(name)))


def answer(text):
    """Long answers come as bytes, which cross far faster than a string does."""
    if text is None:
        raise Stop
    return text if isinstance(text, str) else text.to_bytes().decode()


class Run:
    def __init__(self, host, job, order):
        self.host = host
        self.job = job
        self.skips = order["skips"]
        self.task = Task(host, **order["task"])
        self.combine = job.get("combine") if order["shuffles"] else None
        self.exact = order["shuffles"] and ("combine" in job or "reduce" in job or "sort_values_by" in job)
        self.folds = order["task"]["phase"] == "map" and self.combine
        self.send_value = send_exactly if self.exact and self.task.phase == "map" else send_result
        # Keys and values alternate. In a reduce, a key of {TAG: ["group", number]} starts a group.
        self.out = []
        # The text keys that came with a value of 1, if the engine adds those up.
        self.engine_adds = order.get("adds")
        self.ones, self.joined_ones = [], bytearray()
        # Python takes True for 1, and cannot hash a list, so keys other than strings go by their JSON.
        self.by_text, self.by_json = {}, {}
        self.objects = 0

    def batches(self):
        while True:
            self.send()
            lines = answer(self.host.read()).split("\n")
            batch = decode(lines.pop(0))
            if batch is None:
                return
            yield batch, lines

    def join_ones(self, bytes_max):
        joined = (KEY_START + KEY_START.join(self.ones)).encode(errors="surrogatepass")
        if joined.count(KEY_START.encode()) == len(self.ones):
            self.joined_ones += joined
        else:
            self.out += (item for key in self.ones for item in (key, 1))
            self.send()
        self.ones.clear()
        if len(self.joined_ones) > bytes_max:
            answer(self.host.ones(bytes(self.joined_ones)))
            self.joined_ones.clear()

    def send(self):
        if self.out:
            answer(self.host.write(encode(self.out)))
            self.out.clear()

    def emit(self, results):
        """Takes what some calls of the job gave: for each, its pairs or None."""
        if self.folds:
            return self.fold(results)
        out, send_value = self.out, self.send_value
        for pairs in results:
            for pair in pairs or ():
                if type(pair) is not tuple or len(pair) != 2:
                    checked_pair(pair)
                out += send_key(pair[0]), send_value(pair[1]) if len(pair) == 2 else NO_VALUE
                if len(out) >= OUT_ITEMS_MAX:
                    self.send()

    def fold(self, results, type=type, str=str):
        """Every pair of a word count passes through here, so the usual cases are written out, with local names."""
        combine, table, ones = self.combine, self.by_text, self.ones
        one = 1 if self.engine_adds else object()
        for pairs in results:
            for pair in pairs or ():
                try:
                    key, value = pair
                except (TypeError, ValueError):
                    key = value = None
                if value is one and type(key) is str:
                    ones.append(key)
                elif type(value) is int and type(key) is str and (cell := table.get(key)):
                    cell[0] = combine(cell[0], value)
                else:
                    self.fold_any(*checked_pair(pair))
            if len(ones) >= ONES_MAX:
                self.join_ones(ONES_BYTES_MAX)

    def fold_any(self, key, value=None):
        table, key = (self.by_text, key) if isinstance(key, str) else (self.by_json, encode(send_key(key)))
        if type(value) is not int and type(value) is not float:
            value = captured(value)
            # Folds that grow, such as lists, are bounded by how many values went in.
            self.objects += 1
        if cell := table.get(key):
            cell[0] = self.combine(cell[0], value)
            check_fold(cell[0], value)
        else:
            table[key] = [value]
        if len(table) >= FOLDED_KEYS_MAX or self.objects >= FOLDED_OBJECTS_MAX:
            self.flush()

    def flush(self):
        for table, key_of in (self.by_text, str), (self.by_json, json.loads):
            for key, (value,) in table.items():
                self.out += key_of(key), send_exactly(value)
                if len(self.out) >= OUT_ITEMS_MAX:
                    self.send()
            table.clear()
        self.objects = 0
        self.send()

    def whole_or_nothing(self, number, pairs_of):
        """Skips a record that throws, leaving none of its pairs or counts."""
        counters = dict(self.task._counters)
        try:
            pairs = [captured(checked_pair(pair)) for pair in pairs_of() or ()]
            for key, *value in pairs:
                send_key(key), [self.send_value(item) for item in value]
        except Stop:
            raise
        except BaseException as error:
            self.task._counters = counters
            answer(self.host.skip(number, json.dumps(explain(error))))
            return ()
        return pairs

    def map(self, parse):
        step, task = self.job["map"], self.task
        arguments = [task] * takes_task(step, 1)

        def results(lines, records):
            for index, record in enumerate(records):
                task.line = lines[index]
                call = lambda: step(parse(record) if parse else record, *arguments)
                yield self.whole_or_nothing(index, call) if self.skips else call()

        for (task.file, lines, records), texts in self.batches():
            records = records or texts
            if type(lines) is int:
                lines = range(lines, lines + len(records))
            left = iter(records)
            try:
                call_anew(self.emit, results(lines, left) if arguments or parse or self.skips else map(step, left))
            except BaseException as error:
                self.end(len(records) - operator.length_hint(left) - 1, error)

    def reduce(self):
        step = self.job.get("reduce")
        arguments = [self.task] if step and takes_task(step, 2) else []
        # A key with many values comes in several pieces, and all but the last say that more follow.
        pieces = (piece for batch, _ in self.batches() for piece in batch)

        def stream(values, more):
            yield from values
            while more:
                _, _, values, more = next(pieces)
                yield from values

        for number, key, first_values, more in pieces:
            raw = stream(first_values, more)
            call = lambda: self.reduce_group(step, receive_key(key), raw, arguments)
            self.out += {TAG: ["group", number]}, None
            try:
                self.emit([self.whole_or_nothing(number, call) if self.skips else call()])
            except BaseException as error:
                self.end(number, error)
            if more:
                for _ in raw:
                    pass

    def reduce_group(self, step, key, raw, arguments):
        values = map(receive_exactly, raw) if self.exact else raw
        if self.combine:
            combine = self.combine
            folded = value = next(values)
            for value in values:
                folded = combine(folded, value)
            check_fold(folded, value)
            values = iter((folded,))
        if step:
            return step(key, Values(values), *arguments)
        return ((key, value) for value in values)

    def end(self, number, error):
        if not isinstance(error, Stop):
            self.host.end(number, json.dumps(explain(error)))
        raise Stop


class Values:
    """A second pass over a plain iterator would quietly give nothing, and so a wrong result."""

    MISUSE = "A key's values stream: they can be read once, and have no length. To keep them, write: values = list(values)"

    def __init__(self, values):
        self._ended = False
        self._values = self._read(values)

    def _read(self, values):
        yield from values
        self._ended = True

    def __iter__(self):
        if self._ended:
            raise TypeError(self.MISUSE)
        return self._values

    def __next__(self):
        return next(self._values)


def entry_point(work):
    """Gives None if the work failed, after telling the host why."""

    def enter(host, argument):
        try:
            return work(host, argument)
        except Stop:
            return None
        except BaseException as error:
            host.end(-1, json.dumps(explain(error)))
            return None
        finally:
            for stream in sys.stdout, sys.stderr:
                # The job may have closed it.
                with contextlib.suppress(ValueError):
                    stream.flush()

    return enter


@entry_point
def outline(host, seed):
    """Runs the job's file anew. Gives its settings and which steps it has, for the engine to check."""
    global job
    # Whatever the file draws as it loads, such as the constants of a hash, is the same in every task.
    seed_generators(0)
    job = fresh_job()
    seed_generators(seed)
    for wrong, right in MISNAMED.items():
        if callable(job.get(wrong)) and right not in job:
            raise NameError(f"The job has a function {wrong}. Call it {right}.")
    shape = {name: job[name] for name in SETTINGS if name in job and not callable(job[name])}
    shape["steps"] = [name for name in STEPS if callable(job.get(name))]
    for name in shape["steps"]:
        if inspect.iscoroutinefunction(job[name]) or inspect.isasyncgenfunction(job[name]):
            raise TypeError(f"{name} cannot be async: a job has nothing to wait for.")
    shape["adds"] = adds(job.get("combine"))
    return json.dumps({name: from_numpy(value) for name, value in shape.items()}, default=repr)


@entry_point
def perform(host, order_json):
    """Runs one task of the job that was outlined last, and gives its counters."""
    order = json.loads(order_json)
    run = Run(host, job, order)
    if "setup" in job:
        job["setup"](*[run.task] * takes_task(job["setup"], 0))
    if run.task.phase == "map":
        run.map(json.loads if order["json"] else None)
    else:
        run.reduce()
        run.out += {TAG: ["group", -1]}, None
    if "teardown" in job and (run.task.phase == "map" or "reduce" in job):
        run.emit([job["teardown"](*[run.task] * takes_task(job["teardown"], 0))])
    run.join_ones(0)
    run.flush()
    return json.dumps(list(run.task._counters.items()))


def call_back(name, argument_json, reducers):
    """The steps that the engine calls for each pair. They run inside `host.write`, so an error is an answer."""
    try:
        argument = decode(argument_json)
        if name == "result":
            return encode([send_result(receive_exactly(argument))])
        if name == "combine":
            return encode([send_exactly(job[name](*map(receive_exactly, argument)))])
        if name == "partition":
            return encode([send_result(job[name](receive_key(argument), reducers))])
        return encode([send_key(job[name](receive_exactly(argument)))])
    except BaseException as error:
        return json.dumps([None, explain(error)])


def call_back_each(name, reducers, arguments_json):
    """Many calls in one crossing, with a line for each argument and for each answer."""
    return "\n".join(call_back(name, argument, reducers) for argument in arguments_json.split("\n"))
