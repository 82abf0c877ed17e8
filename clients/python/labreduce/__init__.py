"""LabReduce from Python. docs/python-client.md is the reference.

with labreduce.connect() as lab:
    counts = dict(lab.run("wordcount", "books"))
"""

from ._bridge import LabReduceError
from ._executor import Executor, RemoteTraceback
from ._lab import Lab, Result, Values, connect

__all__ = ["Executor", "Lab", "LabReduceError", "RemoteTraceback", "Result", "Values", "connect"]
