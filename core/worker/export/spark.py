"""Runs the job on Spark. Every worker needs @INTERPRETER@.

    spark-submit spark.py OUTPUT [NAME=]INPUT...

The parts in OUTPUT, one after another, are the result.
"""

import bisect
import itertools
import os
import re
import subprocess
import sys
import threading
from urllib.parse import unquote

from pyspark import SparkFiles, StorageLevel
from pyspark.sql import SparkSession, functions

INTERPRETER, MAPPER, REDUCER = "@INTERPRETER@", "@MAPPER@", "@REDUCER@"
REDUCERS = "@REDUCERS@"
SPLITTABLE = "@SPLITTABLE@" == "true"
# A larger file of plain lines is divided between tasks. Any other file goes to one mapper whole.
SPLIT_BYTES = int(os.environ.get("LABREDUCE_SPLIT_BYTES", 2**27))
NOT_PLAIN = (".json", ".parquet", ".xlsx", ".zip", ".tar", ".gz", ".tgz", ".zst", ".xz", ".txz", ".bz2", ".tbz", ".tbz2")


def through(script, variables, blocks):
    """The lines that the mapper or the reducer writes when it is given these bytes."""
    command = [INTERPRETER, SparkFiles.get(script)]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**os.environ, **variables})
    failures = []

    def feed():
        try:
            with child.stdin:
                child.stdin.writelines(blocks)
        except Exception as error:
            failures.append(error)

    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    yield from (line.decode().removesuffix("\n") for line in child.stdout)
    feeder.join()
    if child.wait() != 0:
        raise RuntimeError(f"{script} exited with code {child.returncode}. Its message is in the executor's log.")
    if failures:
        raise failures[0]


def map_input(spark, name, paths):
    """Each line of the mappers' output, with where in the input it came from."""
    files = spark.read.format("binaryFile").option("recursiveFileLookup", "true").load(paths)
    sizes = {row.path: row.length for row in files.select("path", "length").collect()}
    root = os.path.commonpath([os.path.dirname(unquote(path).split(":", 1)[-1]) for path in sizes] or ["/"])

    def run(path, start, blocks):
        variables = {
            f"labreduce_input_{name}": root,
            "mapreduce_map_input_file": unquote(path),
            "mapreduce_map_input_start": str(start),
        }
        return (((unquote(path), start, n), line) for n, line in enumerate(through(MAPPER, variables, blocks)))

    def run_pieces(rows):
        for (path, start), lines in itertools.groupby(rows, lambda row: (row[0], row[1])):
            yield from run(path, start, (row[2].encode() + b"\n" for row in lines))

    large = [path for path, size in sizes.items() if SPLITTABLE and size > SPLIT_BYTES and not path.endswith(NOT_PLAIN)]
    small = files.where(~functions.col("path").isin(large)) if large else files
    mapped = small.select("path", "content").rdd.flatMap(lambda row: run(row.path, 0, [row.content]))
    if not large:
        return mapped
    place = functions.input_file_name(), functions.input_file_block_start()
    pieces = spark.read.text([unquote(path) for path in large]).select(*place, "value")
    return mapped.union(pieces.rdd.mapPartitions(run_pieces))


def reduce_all(mapped, reducers):
    """Routes sort as their keys do, so ranges of them make parts that are in order."""
    pairs = mapped.values().map(lambda line: (tuple(line.split("\t")[:2]), line))
    routes = sorted(route for (route, _), _ in pairs.takeSample(False, 100 * reducers, seed=1))
    bounds = [routes[len(routes) * part // reducers] for part in range(1, reducers) if routes]
    parts = pairs.repartitionAndSortWithinPartitions(reducers, lambda key: bisect.bisect_right(bounds, key[0]))
    return parts.values().mapPartitionsWithIndex(
        lambda part, lines: through(
            REDUCER, {"mapreduce_task_partition": str(part)}, (line.encode() + b"\n" for line in lines)
        )
    )


def main(output, *given):
    spark = SparkSession.builder.appName("LabReduce job").getOrCreate()
    context = spark.sparkContext
    for script in MAPPER, REDUCER:
        context.addFile(os.path.join(os.path.dirname(os.path.abspath(__file__)), script))
    inputs = {}
    for text in given:
        name, path = re.fullmatch(r"(?:(\w+)=)?(.*)", text).groups("")
        inputs.setdefault(name, []).append(path)
    # The mappers run once, though sampling reads their output too.
    mapped = context.union([map_input(spark, *item) for item in inputs.items()]).persist(StorageLevel.DISK_ONLY)
    reducers = int(REDUCERS or context.defaultParallelism)
    (reduce_all(mapped, reducers) if reducers else mapped.sortByKey().values()).saveAsTextFile(output)
    spark.stop()


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
