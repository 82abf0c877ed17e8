"""The job that runs an executor's calls. A record is a batch of them, and its pair holds their outcomes."""

import base64
import functools
import pickle
import random
import time
import traceback

import cloudpickle

reducers = 0

# Past either, the rest of a batch goes back to the executor, which spreads it over the room.
BATCH_SECONDS_MAX = 2
BATCH_BYTES_MAX = 32 * 2**20


def failure(error):
    """The exception is pickled apart, so that its traceback arrives even if it does not."""
    trace = "".join(traceback.format_exception(type(error), error, error.__traceback__.tb_next))
    try:
        return cloudpickle.dumps(error), trace
    except Exception:
        return b"", trace


def map(line):
    number, calls = pickle.loads(base64.b64decode(line))
    # The engine seeds each task by its number, which would give many calls the same random numbers.
    random.seed()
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
