"""Prints the kernels' count and time in a folder of tables, and the rows of its events."""

import json
import sys

import duckdb


def figures(columns: str, table: str, condition: str = "true") -> list[int]:
    query = f"SELECT {columns} FROM read_parquet($files) WHERE {condition}"
    return list(duckdb.execute(query, {"files": f"{sys.argv[1]}/{table}/*.parquet"}).fetchall()[0])


count, total = figures("count(*), sum(duration_ns)", "device_work", "kind NOT IN ('copy', 'fill')")
tables = ("device_work", "calls", "ranges", "operators", "other_events")
records = sum(figures("count(*)", table)[0] for table in tables)
print(json.dumps({"records": records, "kernels": {"count": count, "total_ns": total}}))
