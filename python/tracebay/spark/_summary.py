"""The main tables of `tracebay summary`, in Spark's SQL and with the same keys."""

import os
import re
from functools import cache

from pyspark.sql import DataFrame, SparkSession

TOTALS = """
SELECT * FROM (SELECT count(*) AS kernels, coalesce(sum(duration_ns), 0) AS kernel_ns
               FROM {device_work} WHERE kind IN ('kernel', 'communication'))
CROSS JOIN (SELECT coalesce(sum(count) FILTER (WHERE stage = 'dropped'), 0) AS dropped,
                   coalesce(sum(count) FILTER (WHERE stage = 'left_out'), 0) AS left_out
            FROM {loss})
"""

ACTIVITIES = """
SELECT category, name, count(*) AS count, sum(duration_ns) AS total_ns,
       min(duration_ns) AS min_ns, max(duration_ns) AS max_ns
FROM (SELECT category, name, duration_ns FROM {device_work}
      UNION ALL SELECT category, name, duration_ns FROM {calls}
      UNION ALL SELECT category, name, duration_ns FROM {ranges}
      UNION ALL SELECT category, name, duration_ns FROM {operators}
      UNION ALL SELECT category, name, duration_ns FROM {other_events}
                WHERE duration_ns IS NOT NULL AND kind != 'counter')
GROUP BY category, name ORDER BY total_ns DESC, category, name
"""


def _covered(kinds: str) -> str:
    """The time that a row adds to that of the earlier rows of these kinds."""
    end = f"CASE WHEN kind IN ({kinds}) THEN start_ns + duration_ns END"
    return f"greatest({end} - greatest(start_ns, max({end}) OVER earlier), 0)"


def _times_by(group: str) -> str:
    """Device time for each process and group. Time in which work overlaps counts once."""
    return f"""
SELECT process, rank, {group}, sum(compute) AS compute_ns, sum(communication) AS communication_ns,
       sum(copy) AS copy_ns, sum(memset) AS memset_ns,
       sum(compute + communication + copy + memset - busy) AS overlap_ns, sum(busy) AS busy_ns,
       sum(CASE WHEN start_ns > busy_until AND NOT coalesce(
           exists(cycles, cycle -> cycle > busy_until AND cycle <= start_ns), false)
           THEN start_ns - busy_until ELSE 0 END) AS idle_ns
FROM (SELECT process, rank, {group}, start_ns,
             {_covered("'kernel'")} AS compute,
             {_covered("'communication'")} AS communication,
             {_covered("'copy'")} AS copy,
             {_covered("'fill'")} AS memset,
             {_covered("'kernel', 'communication', 'copy', 'fill'")} AS busy,
             max(start_ns + duration_ns) OVER earlier AS busy_until
      FROM {{device_work}} WHERE {group} IS NOT NULL
      WINDOW earlier AS (PARTITION BY process, {group} ORDER BY start_ns
                         ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING))
JOIN (SELECT process, from_json(later_cycles_ns, 'array<bigint>') AS cycles FROM {{processes}})
     USING (process)
GROUP BY process, rank, {group}
"""


_KINDS = ("compute_ns", "communication_ns", "copy_ns", "memset_ns", "overlap_ns")

# A process that was traced several times has a file and a `process` for each time.
DEVICES = f"""
SELECT t.rank, host, pid, backend, index, any_value(d.name) AS name,
       sum(busy_ns + idle_ns) AS span_ns, {", ".join(f"sum({key}) AS {key}" for key in _KINDS)},
       sum(idle_ns) AS idle_ns
FROM ({_times_by("device")}) AS t JOIN {{devices}} AS d USING (process, device)
     JOIN {{processes}} USING (process)
GROUP BY t.rank, host, pid, if(pid IS NULL, process, 0), backend, index
ORDER BY t.rank NULLS LAST, host, pid, backend, index
"""

STEPS = f"""
SELECT step, s.rank, process, host_ns, {", ".join(f"coalesce({k}, 0) AS {k}" for k in _KINDS)}
FROM (SELECT process, rank, try_cast(substring_index(name, '#', -1) AS BIGINT) AS step,
             sum(duration_ns) AS host_ns
      FROM {{ranges}} WHERE kind = 'step' GROUP BY 1, 2, 3) AS s
     LEFT JOIN ({_times_by("step")}) USING (process, step)
ORDER BY step, s.rank NULLS LAST
"""


def _owners(owner: str, counts: str, is_listed: str, order: str) -> str:
    """One that is inside another of its name adds no time."""
    return f"""
SELECT name, sum(count) AS count, sum(host_ns) AS host_ns, sum(device_count) AS device_count,
       sum(device_ns) AS device_ns, sum(self_device_ns) AS self_device_ns
FROM (SELECT name, if({counts}, 1, 0) AS count,
             if({counts} AND NOT array_contains(parent_path, name), duration_ns, 0) AS host_ns,
             0 AS device_count, 0 AS device_ns, 0 AS self_device_ns
      FROM {{{owner}s}}
      UNION ALL
      SELECT owner, 0, 0, 1, duration_ns, if(owner = `{owner}`, duration_ns, 0)
      FROM {{device_work}} LATERAL VIEW explode(array_distinct({owner}_path)) AS owner)
WHERE {is_listed} GROUP BY name ORDER BY {order} DESC, host_ns DESC, name
"""


LOSS = """
SELECT backend, stage, reason, sum(count) AS count FROM {loss}
GROUP BY backend, stage, reason ORDER BY backend, stage, reason
"""

QUERIES = {
    "totals": TOTALS,
    "activities": ACTIVITIES,
    "devices": DEVICES,
    "steps": STEPS,
    "ranges": _owners(
        "range", "kind != 'stretch'", "name NOT RLIKE '^ProfilerStep#[0-9]+$'", "device_ns"
    ),
    "operators": _owners("operator", "true", "true", "self_device_ns"),
    "loss": LOSS,
}


def summarise(spark: SparkSession, folder: str | os.PathLike[str]) -> dict[str, DataFrame]:
    """The figures of a folder of tables. One that names no file system is a local one."""
    location = os.fsdecode(folder)
    if "://" not in location:
        location = "file://" + re.sub(r"([\\*?\[\]{}])", r"\\\1", os.path.abspath(location))

    @cache
    def table(name: str) -> DataFrame:
        return spark.read.parquet(f"{location}/{name}")

    return {
        name: spark.sql(query, **{used: table(used) for used in re.findall(r"{(\w+)}", query)})
        for name, query in QUERIES.items()
    }
