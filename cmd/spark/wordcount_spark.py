"""Counts a corpus on a Spark cluster, with wordcount doing the counting.

    spark-submit wordcount_spark.py [options] --output DIR PATH... [-- WORDCOUNT_FLAGS]

Task I of N runs `wordcount --shard I/N` on the paths, which every executor must see under the
same names. Spark sums the partial counts and writes them as DIR/part-*, which joined in the
order of their names are the bytes that one run of wordcount prints.

Keys are bytes, and Spark's string functions want text. So they travel as Latin-1, in which every
byte is a character and the order of characters is that of bytes. Python handles only whole
blocks of lines; all the work on single keys is done in the JVM.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

BLOCK_SIZE = 1 << 20

# With these, a shard's output would not be its whole counts.
NOT_FOR_SHARDS = re.compile(r"--(top|min-count|format|output|report|store|shard|help|version)(=.*)?$|-i*[koh]")


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], epilog="Flags after -- go to wordcount.")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="file or directory that every executor can read")
    parser.add_argument("--output", required=True, metavar="DIR", help="new directory, on any file system of Spark's")
    parser.add_argument("--shards", type=int, metavar="N", help="number of tasks (default: Spark's parallelism)")
    parser.add_argument("--binary", default="wordcount", metavar="PATH", help="wordcount on the executors")
    parser.add_argument("--memory", default="1G", metavar="SIZE", help="memory of each task's wordcount (default: 1G)")
    cut = argv.index("--") if "--" in argv else len(argv)
    args = parser.parse_args(argv[:cut])
    args.flags = argv[cut + 1 :]
    for flag in args.flags:
        if NOT_FOR_SHARDS.match(flag):
            parser.error(f"{flag} cannot apply to a shard; apply it to the sum, with wordcount --counts DIR/part-*")
    if args.shards is not None and args.shards < 1:
        parser.error("--shards must be at least 1")
    return args


def output_blocks(command: list[str]) -> Iterator[tuple[str]]:
    """Runs a command and yields its output in blocks of whole lines, without their last line feed."""
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log) as child,
    ):
        try:
            while block := child.stdout.read(BLOCK_SIZE):
                yield ((block + child.stdout.readline()).decode("latin-1").removesuffix("\n"),)
            status = child.wait()
        finally:
            child.terminate()  # a task that is given up must not leave it running
        log.seek(0)
        said = log.read().decode(errors="replace")
    if status != 0:
        raise RuntimeError(f"wordcount ended with status {status}: {said.strip()}")
    sys.stderr.write(said)


def partial_counts(spark: SparkSession, args: argparse.Namespace) -> DataFrame:
    """Returns the key and count of each line that any shard prints."""
    context = spark.sparkContext
    shards = args.shards or context.defaultParallelism
    threads = context.getConf().get("spark.task.cpus", "1")
    start = [args.binary, "count", "--threads", threads, "--memory", args.memory, *args.flags]
    paths = [os.path.abspath(path) for path in args.paths]
    commands = [[*start, "--shard", f"{i}/{shards}", "--", *paths] for i in range(shards)]

    blocks = spark.createDataFrame(context.parallelize(commands, shards).flatMap(output_blocks), "block string")
    lines = blocks.select(F.explode(F.split("block", "\n")).alias("line"))
    # A key may hold TABs, so the count is what follows the last.
    fields = lines.withColumn("digits", F.substring_index("line", "\t", -1))
    key = F.expr("left(line, length(line) - length(digits) - 1)")
    return fields.select(key.alias("key"), F.col("digits").cast("long").alias("count"))


def main() -> None:
    args = parse_arguments(sys.argv[1:])
    # In ANSI mode a sum that overflows is an error.
    spark = SparkSession.builder.appName("wordcount").config("spark.sql.ansi.enabled", "true").getOrCreate()
    try:
        totals = partial_counts(spark, args).groupBy("key").agg(F.sum("count").alias("count")).orderBy("key")
        line = F.concat("key", F.lit("\t"), F.col("count").cast("string"))
        # The cast from binary leaves the bytes as they are.
        totals.select(F.encode(line, "ISO-8859-1").cast("string")).write.text(args.output)
    finally:
        spark.stop()


if __name__ == "__main__":
    main()
