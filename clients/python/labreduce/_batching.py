"""Decides how many calls the executor's next job takes, and in how many tasks."""

import math

# A job's results arrive together, so jobs are short, but long enough to be worth starting.
JOB_SECONDS = 3
TASK_SECONDS = 0.25
JOB_CALLS_MAX = 20_000
# The engine gives each record a task of its own up to this many.
JOB_TASKS_MAX = 128


def next_job(waiting: int, call_seconds: float | None, slots: int, busy: int) -> tuple[int, int]:
    """The calls and the tasks, or zeros to wait. `busy` is how many slots the running jobs can use."""
    free = slots - busy
    if call_seconds is None or call_seconds > JOB_SECONDS:
        # A job that waits takes slots from running ones, and slow calls would lose their work. So none is made to wait.
        calls = min(waiting, free, JOB_TASKS_MAX) if free >= min(waiting, math.ceil(slots / 16)) else 0
        return calls, calls
    # One job waits behind the running ones, so that no slot idles while the next is submitted.
    if free < 0:
        return 0, 0
    width = job_width(slots)
    calls = min(waiting, JOB_CALLS_MAX, width * math.ceil(JOB_SECONDS / max(call_seconds, 1e-6)))
    return calls, min(calls, JOB_TASKS_MAX, max(slots, math.ceil(calls * call_seconds / TASK_SECONDS)))


def job_width(slots: int) -> int:
    """How many slots a job of quick calls is sized for. Each slot starts a Python for each job that it serves."""
    return max(min(slots, 4), math.ceil(slots / 4))
