"""convert.py IN OUT writes JSON Lines, gzipped or not, in the format that the name OUT says."""

import csv
import gzip
import json
import sys

source, out = sys.argv[1:]
with (gzip.open if source.endswith(".gz") else open)(source, "rb") as lines:
    records = [json.loads(line) for line in lines]

if out.endswith(".csv"):
    with open(out, "w", encoding="utf-8", newline="") as f:
        writer = csv.DictWriter(f, records[0])
        writer.writeheader()
        writer.writerows(records)
elif out.endswith(".json"):
    with open(out, "w", encoding="utf-8") as f:
        json.dump(records, f, ensure_ascii=False, indent=2)
elif out.endswith(".wet"):
    with open(out, "wb") as f:
        for r in records:
            text = r["text"].encode()
            header = (f"WARC/1.0\nWARC-Type: conversion\nWARC-Target-URI: {r['url']}\nWARC-Date: 2024-01-01T00:00:00Z\n"
                      f"WARC-Record-ID: <urn:entry:{r['id']}>\nContent-Type: text/plain\nContent-Length: {len(text)}\n\n")
            f.write(header.replace("\n", "\r\n").encode() + text + b"\r\n\r\n")
else:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pa.Table.from_pylist(records)
    if out.endswith(".parquet"):
        pq.write_table(table, out, row_group_size=1000)
    else:  # a stream, as in Hugging Face's cache
        with pa.ipc.new_stream(out, table.schema) as writer:
            writer.write_table(table, 1000)
