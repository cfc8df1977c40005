"""A capture of a released format opens whole. abi-1.0/framework.c wrote all but the ring."""

import gzip
from pathlib import Path

from compat.expected import check_framework_trace, check_records
from support.accounts import account, numbers

FORMAT_1 = Path(__file__).parent / "format-1"
FORMAT_2 = Path(__file__).parent / "format-2"


def test_a_closed_capture_of_format_1(tracebay):
    trace = tracebay.export(FORMAT_1 / "closed.tbcap")
    check_framework_trace(trace)
    assert trace.json["distributedInfo"].items() >= {"rank": 3, "world_size": 4}.items()
    assert not trace.json["tracebay"].get("damage")


def test_a_killed_capture_of_format_1_is_recovered_from_its_pool(tracebay):
    for name in ("killed.tbcap", "killed.tbpool"):
        (tracebay.folder / name).write_bytes(
            gzip.decompress((FORMAT_1 / f"{name}.gz").read_bytes())
        )
    check_records(tracebay.export("killed.tbcap"))
    (tracebay.folder / "killed.tbpool").unlink()
    assert not tracebay.export("killed.tbcap").slices("kernel")


def test_a_closed_capture_of_format_2(tracebay):
    trace = tracebay.export(FORMAT_2 / "closed.tbcap")
    check_framework_trace(trace)
    assert not trace.json["tracebay"]["damage"]


def test_a_killed_capture_of_format_2(tracebay):
    for name in ("killed.tbcap", "killed.tbpool"):
        (tracebay.folder / name).write_bytes(
            gzip.decompress((FORMAT_2 / f"{name}.gz").read_bytes())
        )
    trace = tracebay.export("killed.tbcap")
    check_records(trace)
    assert trace.select(name="ProfilerStep#1", cat="user_annotation")[0]["args"]["unfinished"]


def test_a_ring_of_format_2(tracebay):
    """Ten kernels at a time, a pause before the last ten, and then a kill during a hang."""
    trace = tracebay.export(FORMAT_2 / "ring")
    kept, counts = numbers(trace.slices("kernel")), account(trace)
    assert kept == list(range(counts["aged_out"], 90)) and 0 < counts["aged_out"] < 80
    assert [(work["name"], work["on"]) for work in trace.json["tracebay"]["unfinished"]] == [
        ("stuck", "PUPPET 0, stream 1")
    ]
    assert sorted(event["name"] for event in trace.slices("in_flight")) == ["stuck", "wait"]
    assert trace.slices("user_annotation", name="open")[0]["args"]["shape"] == [[2, 3]]
    assert len(trace.json["tracebay"]["processes"][0]["later_cycles_ns"]) == 1
