"""The job that runs an executor's calls. A record is a batch of them, and its pair holds their outcomes."""

import base64
import contextlib
import functools
import operator
import pickle
import random
import sys
import time
import traceback

import cloudpickle

reducers = 0

# Past either, the rest of a batch goes back to the executor, which spreads it over the room.
BATCH_SECONDS_MAX = 2
BATCH_BYTES_MAX = 32 * 2**20


class Unconstructed:
    """Pickles an exception so that loading it does not call its constructor."""

    def __init__(self, error):
        self.error = error

    def __reduce__(self):
        kind = type(self.error)
        return operator.methodcaller("__new__", kind), (kind,), {**vars(self.error), "args": self.error.args}


def pickled_error(error):
    """Pickle calls the constructor with `args`, which fails or garbles the message for most classes of a user's own."""
    with contextlib.suppress(Exception):
        pickled = cloudpickle.dumps(error)
        if str(pickle.loads(pickled)) == str(error):
            return pickled
    return cloudpickle.dumps(Unconstructed(error))


def failure(error):
    """The exception is pickled apart, so that its traceback arrives even if it does not."""
    trace = "".join(traceback.format_exception(type(error), error, error.__traceback__.tb_next))
    if isinstance(error, ModuleNotFoundError):
        trace += "If it is a package, name it: lab.executor(packages=[...])\n"
    try:
        return pickled_error(error), trace
    except Exception:
        return b"", trace


def map(line):
    number, calls = pickle.loads(base64.b64decode(line))
    # The engine seeds each task by its number, which would give many calls the same random numbers.
    random.seed()
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()
    load = functools.cache(pickle.loads)
    outcomes, seconds, size = [], 0.0, 0
    for pickled_function, pickled_arguments in calls:
        start = None
        try:
            function, (arguments, keywords) = load(pickled_function), pickle.loads(pickled_arguments)
            # Loading may import a package, which says nothing of how long the next call will take.
            start = time.perf_counter()
            outcomes.append((cloudpickle.dumps(function(*arguments, **keywords)), None))
        except BaseException as error:
            outcomes.append(failure(error))
        seconds += time.perf_counter() - start if start else 0
        size += len(outcomes[-1][0])
        if seconds > BATCH_SECONDS_MAX or size > BATCH_BYTES_MAX:
            break
    yield number, pickle.dumps((seconds, outcomes))
