"""Published traces of NVIDIA, AMD and IBM hardware, against the figures that come with them."""

import gzip
import json
from collections import Counter

import pytest
from support import real_traces
from support.kineto_files import csv_rows, pick, summary

each_trace = pytest.mark.parametrize("trace", real_traces.ALL, ids=lambda trace: trace.path)


def totals(rows, category):
    found = [row for row in rows if row["category"] == category]
    return tuple(sum(int(row[column]) for row in found) for column in ("count", "total_ns"))


@each_trace
def test_kernel_counts_and_totals(tracebay, traces, trace):
    assert totals(csv_rows(tracebay, traces / trace.path), "kernel") == (
        trace.kernels,
        trace.kernel_ns,
    )
    result = summary(tracebay, traces / trace.path)
    assert pick(result["totals"]["kernels"], "count", "total_ns") == (
        trace.kernels,
        trace.kernel_ns,
    )
    assert result["loss"] == []


@each_trace
def test_an_export_has_the_figures_of_its_input(tracebay, traces, trace):
    before = summary(tracebay, traces / trace.path)
    after = summary(tracebay, tracebay.export(traces / trace.path).path)
    for part in "activities", "devices", "copies", "launch_delay", "steps", "ranges":
        assert after[part] == before[part]


@pytest.mark.parametrize(
    ("name", "calls", "memsets", "releases", "flows"),
    [
        ("small_bmm", 32, 24, 0, 8),
        ("decode_bmm", 321, 312, 204, 8),
        ("mlp_bad_clock", 50, 20, 20, 30),
    ],
)
def test_the_other_records_of_the_aiu(tracebay, traces, name, calls, memsets, releases, flows):
    path = traces / f"aiu/{name}.json"
    rows = csv_rows(tracebay, path)
    categories = "privateuse1_runtime", "gpu_memset", "privateuse1_driver"
    assert [totals(rows, category)[0] for category in categories] == [calls, memsets, releases]
    assert len(tracebay.export(path).select(ph="f")) == flows


def test_kernels_on_a_wrong_clock_are_pointed_out(tracebay, traces):
    warnings = tracebay.run("summary", traces / "aiu/mlp_bad_clock.json").stderr
    assert "30 of 30 launches are stamped later than their work" in warnings


def test_two_ranks_of_a_real_job_stand_side_by_side(tracebay, traces):
    result = summary(tracebay, *sorted(traces.glob("kineto/sampled_rank-*"), reverse=True))
    assert [process["label"] for process in result["processes"]] == ["rank 0", "rank 1"]
    assert [pick(device, "process", "label") for device in result["devices"]] == [
        (0, "GPU 0"),
        (1, "GPU 1"),
    ]
    assert [(step["step"], len(step["processes"])) for step in result["steps"]] == [
        (551, 2),
        (552, 2),
    ]
    assert all(process["communication_ns"] > 0 for process in result["processes"])


def test_a_real_backward_pass_belongs_to_the_range_around_it(tracebay, traces, tmp_path):
    trace = json.loads(gzip.decompress((traces / "h100/gpt2_eager.json.gz").read_bytes()))
    slices = [event for event in trace["traceEvents"] if event["ph"] == "X"]
    calls = [
        e for e in slices if e["name"].startswith("torch/_tensor.py") and "backward" in e["name"]
    ]
    trace["traceEvents"] += [
        {**call, "cat": "user_annotation", "name": "backward"} for call in calls
    ]
    (tmp_path / "t.json").write_text(json.dumps(trace))
    result = summary(tracebay, "t.json")

    def is_in_backward(event):
        return any(0 <= event["ts"] - call["ts"] <= call["dur"] for call in calls)

    apis = [event for event in slices if event["cat"] in ("cuda_runtime", "cuda_driver")]
    launched = {event["args"]["correlation"] for event in apis if is_in_backward(event)}
    work = [event for event in slices if event["cat"] in ("kernel", "gpu_memcpy", "gpu_memset")]
    expected = sum(round(e["dur"] * 1000) for e in work if e["args"]["correlation"] in launched)
    (backward,) = [row for row in result["ranges"] if row["name"] == "backward"]
    assert (backward["count"], backward["device_ns"]) == (5, expected)
    assert expected > 5 * 15_000_000

    # Kineto itself names the operator of each kernel.
    names = {e["args"]["External id"]: e["name"] for e in slices if e["cat"] == "cpu_op"}
    own = Counter()
    for event in work:
        own[names.get(event["args"].get("External id"))] += round(event["dur"] * 1000)
    found = {row["name"]: row["self_device_ns"] for row in result["operators"]}
    assert +Counter(found) == +Counter({name: own[name] for name in found})
    assert found["aten::mm"] > 0
