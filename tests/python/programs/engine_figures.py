"""Prints each engine's figures for each input: from its streams, and from N.parquet."""

import json
import sys

import duckdb
import pandas
import polars
import tracebay

SLICES = ("device_work", "calls", "ranges", "operators", "other_events")
KERNEL_KINDS = ("kernel", "communication")
STEP = "^ProfilerStep#[0-9]+$"


def by_duckdb(tables):
    database = duckdb.connect()
    for name, table in tables.items():
        database.register(name, database.read_parquet(table) if isinstance(table, str) else table)
    slices = " UNION ALL ".join(f"SELECT category, name, duration_ns FROM {n}" for n in SLICES)

    def totals(rows):
        query = f"SELECT key, sum(duration_ns) FROM ({rows}) WHERE key !~ '{STEP}' GROUP BY key"
        return dict(database.sql(query).fetchall())

    return {
        "kernels": database.sql(
            f"SELECT count(*), sum(duration_ns) FROM device_work WHERE kind IN {KERNEL_KINDS}"
        ).fetchall()[0],
        "activities": totals(
            f"SELECT category || ': ' || name AS key, * FROM ({slices}) WHERE duration_ns >= 0"
        ),
        **{
            f"{owner}s": totals(
                f"SELECT unnest(list_distinct({owner}_path)) AS key, duration_ns FROM device_work"
            )
            for owner in ("operator", "range")
        },
    }


def by_polars(tables):
    frames = {
        name: polars.read_parquet(table) if isinstance(table, str) else polars.DataFrame(table)
        for name, table in tables.items()
    }
    work, column = frames["device_work"], polars.col
    kernels = work.filter(column("kind").is_in(KERNEL_KINDS))["duration_ns"]
    key = column("category") + ": " + column("name")
    slices = polars.concat(
        frame.select(key.alias("key"), "duration_ns") for frame in frames.values()
    )

    def totals(rows):
        rows = rows.drop_nulls().filter(~column("key").str.contains(STEP))
        return dict(rows.group_by("key").sum().rows())

    return {
        "kernels": [len(kernels), kernels.sum()],
        "activities": totals(slices),
        **{
            f"{owner}s": totals(
                work.select("duration_ns", key=column(f"{owner}_path").list.unique()).explode("key")
            )
            for owner in ("operator", "range")
        },
    }


def by_pandas(tables):
    frames = {
        name: (pandas.read_parquet if isinstance(table, str) else pandas.DataFrame.from_arrow)(
            table
        )
        for name, table in tables.items()
    }
    work, slices = frames["device_work"], pandas.concat(frames.values())
    kernels = work[work.kind.isin(KERNEL_KINDS)].duration_ns

    def totals(rows):
        sums = rows.dropna(subset=["key", "duration_ns"]).groupby("key").duration_ns.sum()
        return {key: int(ns) for key, ns in sums.items() if not key.startswith("ProfilerStep#")}

    return {
        "kernels": [len(kernels), int(kernels.sum())],
        "activities": totals(slices.assign(key=slices.category + ": " + slices.name)),
        **{
            f"{owner}s": totals(work.assign(key=work[f"{owner}_path"].map(set)).explode("key"))
            for owner in ("operator", "range")
        },
    }


results = {}
for number, path in enumerate(sys.argv[1:]):
    trace = tracebay.load(path)
    for engine in by_duckdb, by_polars, by_pandas:
        streams = {name: trace.tables[name] for name in SLICES}
        files = {name: f"{number}.parquet/{name}/" for name in SLICES}
        results.setdefault(f"{engine.__name__} from streams", []).append(engine(streams))
        results.setdefault(f"{engine.__name__} from files", []).append(engine(files))
print(json.dumps(results))
