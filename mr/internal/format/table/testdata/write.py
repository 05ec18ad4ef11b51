"""Writes tables with pyarrow, and beside each what its columns hold by pyarrow's own reading.

    write.py all DIR      every type, encoding and layout, for the interop test
    write.py small DIR    the files that are kept here, for the other tests
    write.py expect FILE...    only the expectation, for Parquet files of other writers

NAME.json maps each field to a list of its values, as text, for each row.
"""

import datetime as dt
import decimal
import json
import random
import struct
import sys
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

rng = random.Random(1)
types = pa.types

SCALARS = {
    "string": pa.string(), "large_string": pa.large_string(), "view": pa.string_view(),
    "binary": pa.binary(), "fixed": pa.binary(3), "bool": pa.bool_(), "null": pa.null(),
    **{name: pa.type_for_alias(name) for name in
       "int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 date32 date64".split()},
    "decimal9": pa.decimal128(9, 2), "decimal18": pa.decimal128(18, 0),
    "decimal38": pa.decimal128(38, 20), "decimal76": pa.decimal256(76, 40),
    "time_ms": pa.time32("ms"), "time_us": pa.time64("us"), "time_ns": pa.time64("ns"),
    "at_s": pa.timestamp("s"), "at_us": pa.timestamp("us", "UTC"), "at_ns": pa.timestamp("ns"),
}
MESSAGE = pa.struct([("role", pa.dictionary(pa.int8(), pa.string())), ("content", pa.string()),
                     ("votes", pa.list_(pa.int32()))])
NESTED = {
    "label": pa.dictionary(pa.int32(), pa.string()),
    "tags": pa.list_(pa.string()),
    "messages": pa.list_(MESSAGE),
    "matrix": pa.large_list(pa.list_(pa.list_(pa.float64()))),
    "meta": pa.struct([("a.b", pa.struct([("list", pa.list_(pa.bool_()))])), ("element", pa.string())]),
    "pairs": pa.list_(pa.list_(pa.int16(), 2)),
    "map": pa.map_(pa.string(), pa.list_(pa.int64())),
    "empty": pa.list_(pa.null()),
}


def is_list(t):
    return types.is_list(t) or types.is_large_list(t) or types.is_fixed_size_list(t)


def value(t, nulls=True):
    if types.is_null(t) or nulls and rng.random() < 0.15:
        return None
    if types.is_fixed_size_list(t):
        return [value(t.value_type) for _ in range(t.list_size)]
    if types.is_map(t):
        return [(f"k{i}", value(t.item_type)) for i in range(rng.randrange(3))]
    if is_list(t):
        return [value(t.value_type) for _ in range(rng.choice([0, 1, 2, 5]))]
    if types.is_struct(t):
        return {f.name: value(f.type) for f in t}
    if types.is_dictionary(t):
        return rng.choice(["user", "assistant", "", "système"])
    if types.is_boolean(t):
        return rng.random() < 0.5
    if types.is_integer(t):
        low = -(1 << t.bit_width - 1) if types.is_signed_integer(t) else 0
        return rng.choice([0, 7, low, low + (1 << t.bit_width) - 1, low + rng.getrandbits(t.bit_width)])
    if types.is_floating(t):
        any_bits, = struct.unpack({16: "e", 32: "f", 64: "d"}[t.bit_width], rng.randbytes(t.byte_width))
        edges = [1e16, 9999999999999998.0, 1e-4, 1e-5, 1e22] if t.bit_width > 16 else []
        return rng.choice([any_bits, any_bits, rng.choice([0.0, -0.0, 3.0, 0.1, float("inf"), float("-inf"), float("nan")] + edges)])
    if types.is_decimal(t):
        most = 10 ** rng.randint(0, t.precision) - 1
        return decimal.Decimal(f"{rng.randint(-most, most)}E-{t.scale}")
    if types.is_temporal(t):
        tick = {"s": 10**6, "ms": 1000}.get(getattr(t, "unit", "s"), 1)
        at = dt.datetime(1970, 1, 1) + dt.timedelta(seconds=rng.randint(-2 * 10**9, 4 * 10**9),
                                                    microseconds=rng.choice([0, rng.randrange(0, 10**6, tick)]))
        return at.date() if types.is_date(t) else at.time() if types.is_time(t) else at
    if types.is_fixed_size_binary(t):
        return bytes(rng.choices(b"ab\0", k=t.byte_width))
    return "".join(rng.choices(["a ", "word ", "词", "\n"], k=rng.choice([0, 1, 3, 12])))


def table(columns, rows, nulls=True):
    schema = pa.schema([pa.field(name, t, nulls or types.is_null(t)) for name, t in columns.items()])
    return pa.table([pa.array([value(t, nulls) for _ in range(rows)], t) for t in columns.values()], schema=schema)


def text(v):
    if isinstance(v, (bytes, str)):
        return v if isinstance(v, str) else v.decode()
    if isinstance(v, (dt.date, dt.time)):
        return v.isoformat()
    if isinstance(v, decimal.Decimal):
        return format(v, "f")
    return str(v) if isinstance(v, uuid.UUID) else json.dumps(v)


def flatten(path, t, rows):
    """Yields each leaf below a field, given the field's values in each row."""
    rows = [[v for v in row if v is not None] for row in rows]
    if types.is_dictionary(t):
        yield from flatten(path, t.value_type, rows)
    elif types.is_map(t):
        for i, (name, member) in enumerate([("key", t.key_type), ("value", t.item_type)]):
            yield from flatten(f"{path}.{name}", member, [[pair[i] for v in row for pair in v] for row in rows])
    elif is_list(t):
        yield from flatten(path, t.value_type, [[item for v in row for item in v] for row in rows])
    elif types.is_struct(t):
        for f in t:
            yield from flatten(path + "." + f.name.replace(".", r"\."), f.type, [[v[f.name] for v in row] for row in rows])
    else:
        yield path, [[text(v) for v in row] for row in rows]


def expect(path, read):
    fields = {}
    for f, column in zip(read.schema, read.columns):
        if not f.name.startswith("skip"):
            fields.update(flatten(f.name, f.type, [[v] for v in column.to_pylist()]))
    path.with_suffix(".json").write_text(json.dumps(fields, separators=(",", ":")) + "\n")


def parquet(path, t, **options):
    pq.write_table(t, path, store_schema=False, **options)
    expect(path, pq.read_table(path))


def arrow(path, t, rows=None, **options):
    create, open_ = (pa.ipc.new_stream, pa.ipc.open_stream) if path.suffix == ".arrow" else (pa.ipc.new_file, pa.ipc.open_file)
    with create(path, t.schema, options=pa.ipc.IpcWriteOptions(**options)) as w:
        w.write_table(t, rows)
    expect(path, open_(path).read_all())


def with_skipped(t):
    """Puts columns that cannot be counted before the others."""
    n = len(t)
    numbers, words = pa.array(range(n)), pa.array(["longer than a view holds"] * n, pa.string_view())
    kinds = pa.array([i % 2 for i in range(n)], pa.int8())
    for name, column in {
        "skip_sparse": pa.UnionArray.from_sparse(kinds, [numbers, words]),
        "skip_dense": pa.UnionArray.from_dense(kinds, numbers.cast("int32"), [numbers, words]),
        "skip_runs": pa.RunEndEncodedArray.from_arrays([n], ["x"]),
        "skip_list_view": pa.array([[1]] * n, pa.list_view(pa.int8())),
        "skip_interval": pa.array([(1, 2, 3)] * n, pa.month_day_nano_interval()),
    }.items():
        t = t.add_column(0, name, column)
    return t


def changing_dictionaries(*dictionaries):
    def batch(words):
        indexes = pa.array([rng.choice([None, *range(len(words))]) for _ in range(6)], pa.uint8())
        return pa.record_batch({"label": pa.DictionaryArray.from_arrays(indexes, words),
                                "lists": pa.DictionaryArray.from_arrays(indexes, [w and [{"n": len(w)}, {"n": 0}] or None for w in words])})
    return pa.Table.from_batches([batch(words) for words in dictionaries])


def write_small(out):
    talks = pa.Table.from_pylist([
        {"turns": [{"who": "ann", "said": "good day"}, {"who": "bo", "said": "day one"}], "year": 1999, "ok": True, "note": None},
        {"turns": [], "year": 2004, "ok": False, "note": None},
        {"turns": None, "year": None, "ok": None, "note": None},
        {"turns": [None, {"who": "ann", "said": None}, {"who": "ann", "said": "good"}], "year": 1999, "ok": True, "note": None},
    ])
    parquet(out / "talks.parquet", talks, row_group_size=2)
    arrow(out / "talks.arrow", talks, 2)
    arrow(out / "talks.feather", talks, 2, compression="lz4")
    later = talks.set_column(1, "year", [[2010, 2011, None, 2012]])
    parquet(out / "later.parquet", later, row_group_size=2)
    arrow(out / "later.feather", later, 2, compression="lz4")

    t = table({name: (SCALARS | NESTED)[name] for name in "string view bool float16 decimal9 at_us null messages pairs map".split()}, 9)
    parquet(out / "nested.parquet", t, row_group_size=5, write_statistics=False)
    arrow(out / "stream.arrow", with_skipped(t), 5)
    arrow(out / "lz4.feather", t, compression="lz4")
    arrow(out / "zstd.arrow", t, compression="zstd")
    arrow(out / "deltas.arrow", changing_dictionaries(["a", "b"], ["a", "b", None, "ccc"], ["dd"], ["dd", "e"]), emit_dictionary_deltas=True)


def write_all(out):
    t = table(SCALARS | NESTED, 700)
    t = t.append_column("uuid", pa.array([rng.randbytes(16) for _ in range(len(t))], pa.uuid()))
    flat = table(SCALARS, 700, nulls=False)
    integers = [f.name for f in flat.schema if types.is_integer(f.type) or types.is_temporal(f.type)]
    fixed = [f.name for f in flat.schema if types.is_decimal(f.type)] + ["fixed", "float16"]
    encodings = {
        "delta": dict.fromkeys(integers, "DELTA_BINARY_PACKED") | dict.fromkeys(fixed + ["string"], "DELTA_BYTE_ARRAY")
        | {"binary": "DELTA_LENGTH_BYTE_ARRAY", "bool": "RLE"},
        "split": dict.fromkeys(integers + fixed + ["float32", "float64"], "BYTE_STREAM_SPLIT"),
        "plain": "PLAIN",
    }
    for version in "1.0", "2.0":
        pages = {"data_page_version": version, "data_page_size": 300, "write_batch_size": 50, "row_group_size": 400}
        for codec in "none", "snappy", "gzip", "zstd", "lz4", "brotli":
            parquet(out / f"{codec}-{version}.parquet", t, compression=codec, dictionary_pagesize_limit=500, **pages)
        for name, encoding in encodings.items():
            for kind, source in ("nulls", t), ("required", flat):
                parquet(out / f"{name}-{kind}-{version}.parquet", source, use_dictionary=False, column_encoding=encoding, **pages)
    parquet(out / "old.parquet", t.drop_columns("at_us"), use_deprecated_int96_timestamps=True, use_compliant_nested_type=False, store_decimal_as_integer=True)
    parquet(out / "no-rows.parquet", t.slice(0, 0))

    # Buffers far longer than a window, and batches that are read in several parts.
    long = pa.array([rng.choice([None, f"{i} " * rng.choice([1, 40, 40, 40, 30000 if i % 100 == 0 else 900])]) for i in range(24000)], pa.string())
    shuffled = pa.array(long.to_pylist(), pa.string_view())
    order = rng.sample(range(len(long)), len(long))
    views = shuffled.buffers()[1].to_pybytes()
    shuffled = pa.Array.from_buffers(shuffled.type, len(long), [None, pa.py_buffer(b"".join(views[16 * i:16 * i + 16] for i in order)), *shuffled.buffers()[2:]])
    large = table({"tags": NESTED["tags"], "label": NESTED["label"], "bool": pa.bool_()}, len(long)).append_column("long", long).append_column("views", shuffled)
    for suffix in "arrow", "feather":
        for codec in None, "lz4", "zstd":
            arrow(out / f"{codec}-{suffix}.{suffix}", with_skipped(t), 300, compression=codec)
            arrow(out / f"large-{codec}-{suffix}.{suffix}", large, compression=codec)
        arrow(out / f"v4-{suffix}.{suffix}", with_skipped(flat).drop_columns("skip_runs"), metadata_version=pa.ipc.MetadataVersion.V4)
        arrow(out / f"no-rows-{suffix}.{suffix}", t.slice(0, 0))
        arrow(out / f"deltas-{suffix}.{suffix}", changing_dictionaries(["a"], ["a", "b"], ["a", "b", None, "c"]), emit_dictionary_deltas=True)


if sys.argv[1] == "expect":
    for name in sys.argv[2:]:
        expect(Path(name), pq.read_table(name))
else:
    {"all": write_all, "small": write_small}[sys.argv[1]](Path(sys.argv[2]))
