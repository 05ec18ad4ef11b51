"""Has Spark write Parquet into a folder: both versions, and the lists of Hive's time."""

import sys
from pathlib import Path

from pyspark.sql import SparkSession

out = Path(sys.argv[1])
spark = SparkSession.builder.getOrCreate()
rows = spark.sql("""SELECT id, int(id * 7919 % 1000 - 500) number, id / 7 ratio, id % 3 = 0 flag,
    cast(id / 9 - 50 AS DECIMAL(8, 3)) small, cast(id / 9 - 50 AS DECIMAL(30, 9)) large,
    date_add('1960-01-01', int(id)) day, timestamp_millis(id * 86400250) stamp, concat('text ', id) text,
    array(id, id + 1) required, array(array(id), array()) lists, array(named_struct('only', id)) structs, map('k', id) pairs,
    if(id % 7 = 0, NULL, slice(array(named_struct('content', string(id), 'votes', array(1, NULL)), NULL), 1, int(id % 3))) messages
    FROM range(0, 3000, 1, 1)""")
for version, legacy in ("v1", "false"), ("v2", "false"), ("v1", "true"):
    spark.conf.set("spark.sql.parquet.writeLegacyFormat", legacy)
    folder = out / f"{version}-{legacy}"
    rows.write.options(**{"parquet.writer.version": version, "parquet.page.size": 2000}).parquet(str(folder))
    next(folder.glob("*.parquet")).rename(folder.with_suffix(".parquet"))
