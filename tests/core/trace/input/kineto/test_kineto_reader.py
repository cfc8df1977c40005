"""The shapes that Kineto's files come in, and what an export of them keeps."""

import gzip
import json
from decimal import Decimal

import pytest
from support.kineto_files import (
    csv_rows,
    host,
    kernel,
    launch,
    pick,
    span,
    summary,
    summary_of,
    work,
    write_trace,
)

EVENTS = [launch(10, 1), kernel("k", 20, 5, correlation=1), kernel("k", 30, 7)]
OBJECT = json.dumps({"traceEvents": EVENTS}).encode()
ARRAY = json.dumps(EVENTS).encode()
SHAPES = {
    "object": OBJECT,
    "array": ARRAY,
    "gzip": gzip.compress(OBJECT),
    "gzip of several members": gzip.compress(OBJECT[:99]) + gzip.compress(OBJECT[99:]),
    "BOM and CRLF": b"\xef\xbb\xbf" + json.dumps(EVENTS, indent=1).replace("\n", "\r\n").encode(),
    "last comma": ARRAY[:-1] + b",]",
    "empty last event": ARRAY[:-1] + b", {}]",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_of_file_gives_the_same_figures(tracebay, tmp_path, shape):
    (tmp_path / "trace").write_bytes(SHAPES[shape])
    result = summary(tracebay, "trace")
    assert result["totals"]["kernels"] == {"count": 2, "total_ns": 12_000}
    assert result["notices"] == result["loss"] == []


def test_a_pipe_is_read(tracebay):
    assert summary(tracebay, "/dev/stdin", input=OBJECT.decode())["totals"]["records"] == 3


def test_an_array_left_open_is_read_with_a_warning(tracebay, tmp_path):
    (tmp_path / "open.json").write_bytes(ARRAY[:-1] + b",")
    result = tracebay.run("summary", "open.json")
    assert "Kernels: 2 in 12.0 us" in result.stdout
    assert f"open.json: at byte {len(ARRAY)}: the array is not closed" in result.stderr


def test_old_spellings_become_todays(tracebay, tmp_path):
    old = {"pid": 0, "tid": "stream 7"}
    events = [
        host("Operator", "ProfilerStep#4", 0, 100, tid="25"),
        host("Runtime", "cudaLaunchKernel", 10, 4, tid="25", correlation=3, **{"external id": 9}),
        {**work("Kernel", "k", 20, 3, correlation=3), **old},
        {**work("Memcpy", "Memcpy HtoD", 30, 2, bytes=8), **old},
        {**work("Memset", "Memset", 40, 1), **old},
    ]
    path = write_trace(tmp_path / "old.json", events)
    categories = [row["category"] for row in csv_rows(tracebay, path)]
    assert categories == ["cpu_op", "cuda_runtime", "kernel", "gpu_memcpy", "gpu_memset"]
    (only,) = summary(tracebay, path)["steps"][0]["processes"]
    assert pick(only, "compute_ns", "copy_ns", "memset_ns") == (3000, 2000, 1000)
    trace = tracebay.export(path)
    assert pick(trace.slices("kernel")[0], "pid", "tid") == (0, 7)
    assert trace.slices("cuda_runtime")[0]["args"]["External id"] == 9


@pytest.mark.parametrize(
    ("ts", "dur", "base", "start_ns", "duration_ns"),
    [
        ("1695835573023613.001", "0.001", "", 1695835573023613001, 1),
        ("4203669603771.648", "6.88", "1735632360000000000", 1739836029603771648, 6880),
        ("1.5e3", "25E-3", "", 1_500_000, 25),
        ('"12.5"', "0.0015", "", 12_500, 2),
        ("-3", "1", "10000", 7000, 1000),
    ],
)
def test_times_are_exact(tracebay, tmp_path, ts, dur, base, start_ns, duration_ns):
    event = f'{{"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "ts": {ts}, "dur": {dur}}}'
    after = f', "baseTimeNanoseconds": {base}' if base else ""
    (tmp_path / "t.json").write_text(f'{{"traceEvents": [{event}]{after}}}')
    assert pick(summary(tracebay, "t.json"), "start_ns", "duration_ns") == (start_ns, duration_ns)
    trace = tracebay.export("t.json")
    assert trace.unix_ns(trace.slices("kernel")[0]) == start_ns


def test_begin_and_end_events_pair_up_by_thread(tracebay):
    def edge(phase, ts, tid, name=""):
        return {"ph": phase, "cat": "cpu_op", "name": name, "pid": 1, "tid": tid, "ts": ts}

    events = [
        *(edge("B", 0, 1, "outer"), edge("B", 1, 2, "other"), edge("B", 2, 1, "inner")),
        *(edge("E", 5, 1), edge("E", 9, 1), edge("E", 9, 3)),
    ]
    result = summary_of(tracebay, events)
    assert [pick(row, "name", "total_ns") for row in result["activities"]] == [
        ("outer", 9000),
        ("inner", 3000),
    ]
    assert [pick(loss, "reason", "count") for loss in result["loss"]] == [
        ("beginning without an end", 1),
        ("end without a beginning", 1),
    ]


def test_unusable_events_are_counted(tracebay):
    events = [
        *(kernel("good", 1, 1), kernel("reversed", 5, -1), kernel("far", 1e30, 1)),
        *(kernel("no length", 1, None), {"ph": "b", "name": "async", "ts": 1}),
    ]
    result = summary_of(tracebay, events)
    assert result["totals"]["kernels"]["count"] == 1
    assert {loss["reason"]: loss["count"] for loss in result["loss"]} == {
        "end before start": 1,
        "missing or impossible time": 2,
        "not a slice, an instant or a counter": 1,
    }


def test_kinetos_broken_json_is_mended(tracebay, tmp_path):
    (tmp_path / "t.json").write_bytes(
        b'[{"ph": "X", "cat": "gpu_memcpy", "name": "C:\\cuda\\x.py\t\xff\\ud800", "pid": 0,'
        b' "ts": 1, "dur": 0, "args": {"rate": inf, "other": [-nan, NaN], "bytes": 200}}]'
    )
    (copy,) = tracebay.export("t.json").slices("gpu_memcpy")
    assert copy["name"] == "C:\\cuda\\x.py\t\ufffd\ufffd"
    assert pick(copy["args"], "rate", "other", "bytes") == (None, [None, None], 200)
    assert "values mended" in summary(tracebay, "t.json")["notices"][0]


def test_events_that_span_the_read_window_arrive_whole(tracebay, tmp_path):
    names = [f'{index}"\u20ac\U0001f600' * (1 + index % 40) for index in range(3000)]
    names.append("long" * 200_000)
    path = write_trace(tmp_path / "t.json", [kernel(name, 1, 1) for name in names])
    assert {row["name"] for row in summary(tracebay, path)["activities"]} == set(names)


def test_an_export_keeps_arguments_names_and_metadata(tracebay, tmp_path):
    args = {"grid": [1, [2]], "deep": {"a": None}, "text": 'k<"a">', "big": 2**64 - 1, "on": True}
    events = [
        span("outer", 0, 50),
        launch(10, 5),
        kernel("k", 20, 5, correlation=5, ratio=0.25, **args),
        {"ph": "C", "name": "power", "pid": 0, "ts": 21, "args": {"watts": 3}},
        {"ph": "i", "cat": "cpu_instant_event", "name": "mark", "pid": 100, "tid": 100, "ts": 9},
        {"ph": "M", "name": "thread_name", "pid": 0, "tid": 7, "args": {"name": "main stream"}},
    ]
    properties = [{"id": 0, "name": "Card", "numSms": 108}]
    keys = {"deviceProperties": properties, "mine": {"a": [1]}}
    job = {"backend": "nccl", "rank": 3, "world_size": 8}
    trace = tracebay.export(write_trace(tmp_path / "t.json", events, distributedInfo=job, **keys))
    joined = {"device": 0, "stream": 7, "correlation": 5, "ratio": Decimal("0.25")}
    assert trace.slices("kernel")[0]["args"] == {**args, **joined}
    assert [pick(arrow, "ph", "id") for arrow in trace.select(cat="ac2g")] == [("s", 5), ("f", 5)]
    assert pick(trace.select(ph="C")[0], "pid", "args") == (0, {"watts": 3})
    assert trace.select(ph="i")[0]["name"] == "mark"
    assert trace.select(name="thread_name", pid=0, tid=7)[0]["args"]["name"] == "main stream"
    assert {key: trace.json[key] for key in keys} == keys
    assert trace.json["distributedInfo"] == job


def test_a_graph_launch_gets_an_arrow_to_each_kernel(tracebay, tmp_path):
    events = [kernel("k", ts, 1, correlation=4) for ts in (30, 10, 20)]
    events += [host("cuda_driver", "cuGraphLaunch", 1.2, 0.5, correlation=4), launch(1, 4)]
    trace = tracebay.export(write_trace(tmp_path / "t.json", events))
    starts = {arrow["name"]: arrow["ts"] for arrow in trace.select(ph="s")}
    arrows = [(starts.pop(arrow["name"]), arrow["ts"]) for arrow in trace.select(ph="f")]
    assert (arrows, starts) == ([(1, 10), (1, 20), (1, 30)], {})


def test_a_process_gives_way_to_a_device_of_the_same_number(tracebay, tmp_path):
    events = [launch(1, 1, pid=1, tid=1), kernel("k", 5, 1, device=1, correlation=1)]
    trace = tracebay.export(write_trace(tmp_path / "t.json", events))
    assert trace.slices("kernel")[0]["pid"] == 1 != trace.slices("cuda_runtime")[0]["pid"]


def test_slices_that_partly_overlap_get_their_own_lanes(tracebay, tmp_path):
    events = [kernel("c", 150, 10), kernel("b", 90, 60), kernel("a", 0, 100)]
    first, second, third = tracebay.export(write_trace(tmp_path / "t.json", events)).slices(
        "kernel"
    )
    assert first["tid"] == third["tid"] == 7 != second["tid"]
    assert second["args"]["stream"] == 7
