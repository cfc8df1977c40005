"""Flows, external ids and the spans of ranges."""

import pytest
from support import capture_builder as cb
from support.capture_builder import CaptureBuilder
from support.readers.run import perfetto_query
from support.trace_checks import export, named, notices, span


def external_id(trace, name, cat="kernel"):
    return named(trace, name, cat=cat)["args"].get("External id")


def spans(trace):
    return sorted(
        (e["name"], e["tid"], *span(trace, e)) for e in trace.slices("gpu_user_annotation")
    )


def test_a_flow_needs_both_ends_in_whatever_order_they_came(tracebay):
    capture = CaptureBuilder()
    capture.kernel("early", 100, 200, 1)
    capture.kernel("never launched", 200, 300, 2)
    capture.kernel("left out", 9, 8, 4)
    capture.kernel("plain call", 300, 400, 5)
    capture.new_chunk()
    for correlation in (1, 3, 4):
        capture.launch(correlation * 10, correlation * 10 + 5, correlation)
    driver = capture.schema("acme_driver", cb.DRIVER, place=0)
    capture.record(driver, "inside the launch", 11, 12, correlation=1)
    capture.record(driver, "starts no flow", 50, 55, correlation=5)
    trace = export(tracebay, capture)
    flows = [(e["ph"], e["id"], e.get("bp"), span(trace, e)[0]) for e in trace.select(cat="ac2g")]
    assert flows == [("s", 1, None, 10), ("f", 1, "e", 100)]


def graph():
    capture = CaptureBuilder()
    capture.launch(1000, 5000, 9)
    for index in range(3):
        capture.kernel(f"node{index}", 10_000 * (index + 1), 10_000 * (index + 1) + 5000, 9)
    capture.annotation("replay", 1000, 6000)
    return capture


def test_each_kernel_of_one_launch_has_an_arrow(tracebay):
    trace = export(tracebay, graph())
    ends = [(end["id"], end["name"]) for end in trace.select(ph="f")]
    assert ends == [(9, "ac2g"), (9, "ac2g 2"), (9, "ac2g 3")]


@pytest.mark.slow
def test_perfetto_draws_each_arrow_of_one_launch(tracebay):
    arrows = """select a.name as launch, b.name as work from flow
        join slice a on a.id = slice_out join slice b on b.id = slice_in order by work"""
    (result,) = perfetto_query([export(tracebay, graph()).path], arrows=arrows)
    assert result["arrows"] == [{"launch": "launch", "work": f"node{i}"} for i in range(3)]


def test_a_reused_correlation_goes_to_the_latest_launch(tracebay):
    capture = CaptureBuilder()
    for name, time in [("one", 0), ("two", 1000)]:
        capture.annotation(name, time, time + 100)
        capture.launch(time + 10, time + 20, 1)
        capture.kernel(name, time + 200, time + 300, 1)
    trace = export(tracebay, capture)
    for name in ("one", "two"):
        assert external_id(trace, name) == external_id(trace, name, "user_annotation")


def test_a_launch_belongs_to_the_innermost_range_of_its_thread_at_its_middle(tracebay):
    capture = CaptureBuilder()
    inner = capture.annotation("inner", 100, 200)
    outer = capture.annotation("outer", 0, 1000)
    launches = {
        "starts early": (95, 125, 0, inner),
        "ends late": (170, 210, 0, inner),
        "mostly after": (195, 260, 0, outer),
        "other thread": (150, 160, 99, None),
        "outside": (1100, 1200, 0, None),
    }
    for correlation, (name, (start, end, thread, _)) in enumerate(launches.items(), 1):
        capture.launch(start, end, correlation, thread)
        capture.kernel(name, 5000 + correlation, 5001 + correlation, correlation)
    trace = export(tracebay, capture)
    assert {name: external_id(trace, name) for name in launches} == {
        name: launch[3] for name, launch in launches.items()
    }


def test_operators_come_first_and_share_no_number_with_a_range(tracebay):
    capture = CaptureBuilder()
    capture.scope(1, 100, 200)
    capture.scope(2, 50, 300)
    assert capture.annotation("r", 0, 1000) == 1
    for correlation, time in enumerate([150, 250, 500], 1):
        capture.launch(time, time + 10, correlation)
        capture.kernel(f"k{correlation}", time + 2000, time + 2010, correlation)
    trace = export(tracebay, capture)
    of_range = external_id(trace, "r", "user_annotation")
    assert of_range not in (1, 2)
    assert [external_id(trace, f"k{n}") for n in (1, 2, 3)] == [1, 2, of_range]
    assert [e["args"]["External id"] for e in trace.slices("acme_runtime")] == [1, 2, of_range]
    assert spans(trace) == [("r", 7, 2150, 2510)]


def test_a_link_wins_before_or_after_its_record_and_needs_no_launch(tracebay):
    capture = CaptureBuilder(("a", "b"))
    capture.link(1, cb.OPERATOR_SCOPE, 500)
    capture.scope(7, 0, 100)
    capture.annotation("open", 0, 100)
    elsewhere = capture.annotation("elsewhere", 200, 300)
    capture.launch(10, 20, 1)
    capture.kernel("launched", 1000, 1100, 1)
    capture.kernel("only linked", 1100, 1200, 2)
    capture.kernel("other backend", 1100, 1200, 2, source=2)
    capture.new_chunk()
    capture.link(2, cb.RANGE_SCOPE, elsewhere)
    trace = export(tracebay, capture)
    assert external_id(trace, "launched") == 500
    assert external_id(trace, "only linked") == external_id(trace, "elsewhere", "user_annotation")
    assert external_id(trace, "other backend") is None
    assert spans(trace) == [("elsewhere", 7, 1100, 1200), ("open", 7, 1000, 1100)]


def test_each_range_around_a_launch_gets_a_span_on_each_lane(tracebay):
    capture = CaptureBuilder()
    for name, start, end in [("step", 0, 900), ("a", 0, 100), ("idle", 150, 160), ("b", 200, 300)]:
        capture.annotation(name, start, end)
    for correlation, (time, stream) in enumerate([(10, 7), (20, 7), (30, 8), (210, 7)], 1):
        capture.launch(time, time + 5, correlation)
        start = correlation * 1000
        capture.kernel("k", start, start + 500, correlation, capture.track(stream))
    trace = export(tracebay, capture)
    assert spans(trace) == [
        ("a", 7, 1000, 2500), ("a", 8, 3000, 3500), ("b", 7, 4000, 4500),
        ("step", 7, 1000, 4500), ("step", 8, 3000, 3500),
    ]  # fmt: skip
    assert all(list(e["args"]) == ["External id"] for e in trace.slices("gpu_user_annotation"))


def test_spans_of_two_threads_that_interleave_get_lanes(tracebay):
    capture = CaptureBuilder()
    for thread in (1, 2):
        capture.new_chunk(thread)
        capture.annotation(f"t{thread}", 0, 100)
        for correlation in (thread, thread + 2):
            capture.launch(correlation * 10, correlation * 10 + 5, correlation)
            capture.kernel("k", correlation * 1000, correlation * 1000 + 500, correlation)
    trace = export(tracebay, capture)
    assert spans(trace) == [("t1", 7, 1000, 3500), ("t2", 5_000_000, 2000, 4500)]
    assert {kernel["tid"] for kernel in trace.slices("kernel")} == {7}


@pytest.mark.parametrize("annotated", [False, True])
def test_a_backend_without_launches_says_so_once_if_there_are_ranges(tracebay, annotated):
    capture = CaptureBuilder()
    if annotated:
        capture.annotation("r", 0, 1000)
    for index in range(3):
        capture.kernel("k", index * 10, index * 10 + 5, index + 1)
    trace = export(tracebay, capture)
    assert spans(trace) == []
    assert ["no launches" in notice for notice in notices(trace)] == [True] * annotated
