"""The counters of JSON traces reach the summary."""

from support import capture_builder as cb
from support.counters import MS, measured, profiler, sampler
from support.kineto_files import HOST_PID, host, kernel, pick, summary, summary_of


def test_an_export_keeps_counters_their_units_and_throttling(tracebay, tmp_path):
    capture = cb.CaptureBuilder(backends=("acme", "board"))
    sampler(capture, "Throttled", measured(thermal=None), source=2)(MS, 1.0)
    sampler(capture, "Clocks", measured(SM="MHz", SM_max="MHz"), source=2)(MS, 900.0, 1800.0)
    sampler(capture, "Activity", measured(SM="%"), source=2)(MS, 99.5)
    run = profiler(capture, [*measured(busy="%"), ("stall", cb.DURATION)])
    run("gemm", 2 * MS, 102 * MS, 1, 80.0, 1500)
    path = capture.write(tmp_path / "capture")

    before, after = summary(tracebay, path), summary(tracebay, tracebay.export(path).path)
    assert [row["unit"] for row in after["counters"]] == ["%", "MHz", "MHz", None, "%", "us"]
    assert after["counters"] == before["counters"]
    assert [found["at_stake_ns"] for found in after["findings"]] == [50 * MS]


def test_the_counters_of_torch_profiler(tracebay):
    def point(phase, name, ts, args):
        return {"ph": phase, "name": name, "pid": HOST_PID, "tid": HOST_PID, "ts": ts, "args": args}

    events = [kernel("gemm", 0, 10), point("C", "Power", 1, {"value": 3, "state": "on"})]
    for ts, device, total in (2, 0, 512), (3, 0, 1024), (4, -1, 8):
        events.append(point("i", "[memory]", ts, {"Device Id": device, "Total Allocated": total}))
    events.append(host("cuda_profiler_range", "gemm", 0, 10, pid=0, tid=0, **{"dram.sum": 64}))

    result = summary_of(tracebay, events)
    assert [pick(row, "name", "unit", "mean", "kernel") for row in result["counters"]] == [
        ("Host memory Total Allocated", "bytes", 8, None),
        ("Memory of device 0 Total Allocated", "bytes", 768, None),
        ("Power", None, 3, None),
        ("dram.sum", None, 64, "gemm"),
    ]
    assert result["totals"]["kernels"] == {"count": 1, "total_ns": 10_000}
