"""DuckDB, Polars and pandas reproduce the summary, from the wheel's streams and from its files."""

import json
from collections import Counter

import pytest
from support import real_traces
from support.kineto_files import summary

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]


def expected_figures(tracebay, trace):
    figures = summary(tracebay, trace)
    activities = Counter()
    for row in figures["activities"]:
        activities[f"{row['category']}: {row['name']}"] += row["total_ns"]
    return {
        "kernels": list(figures["totals"]["kernels"].values()),
        "activities": dict(activities),
        **{
            owners: {
                row["name"]: row["device_ns"] for row in figures[owners] if row["device_count"]
            }
            for owners in ("operators", "ranges")
        },
    }


def check_engines(tracebay, engines, programs, traces):
    for number, trace in enumerate(traces):
        engines("-m", "tracebay", "export", trace, "-o", f"{number}.parquet")
    expected = [expected_figures(tracebay, trace) for trace in traces]
    assert all(figures["kernels"][1] > 0 for figures in expected)
    results = json.loads(engines(programs / "engine_figures.py", *traces).stdout)
    assert len(results) == 6
    for engine, figures in results.items():
        assert figures == expected, engine


def test_real_traces(tracebay, engines, programs, traces):
    paths = [traces / trace.path for trace in real_traces.ALL]
    check_engines(tracebay, engines, programs, [*paths, traces / "h100/gpt2_eager.json.gz"])


def test_a_recorded_capture(tracebay, engines, programs):
    recording = tracebay.record("clpeak", "--kernel-latency", backends="opencl")
    check_engines(tracebay, engines, programs, [recording.capture])


def test_duckdb_and_polars_need_no_pyarrow(tracebay, with_engines, traces):
    trace = real_traces.RANK0
    assert (
        with_engines(f"""
        import sys
        sys.modules["pyarrow"] = None
        import polars
        work = tracebay.load({str(traces / trace.path)!r}).device_work
        show(duckdb.sql("SELECT count(*) FROM work WHERE category = 'kernel'").fetchall()[0][0])
        show(len(polars.DataFrame(work).filter(category="kernel")))
    """)
        == [trace.kernels] * 2
    )
