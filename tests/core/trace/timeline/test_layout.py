"""Rows, lanes and numbers."""

import itertools

import pytest
from support import capture_builder as cb
from support.capture_builder import CaptureBuilder
from support.product import COMMAND, Trace
from support.trace_checks import check, export, lanes, named, notices, span


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_placed_track_takes_the_lowest_free_of_its_spare_tids(tracebay, order):
    capture = CaptureBuilder()
    placed = {"flags": cb.PLACED, "tid": 100, "spare_tids": 99, "sort_index": 100}
    track = capture.track(name="Memcpy (HtoD):", lane_name=" ", **placed)
    for index in order:
        capture.kernel(f"c{index}", index * 1000, index * 1000 + 2000, track=track)
    trace = export(tracebay, capture)
    assert [named(trace, f"c{index}")["tid"] for index in range(3)] == [100, 101, 100]
    assert lanes(trace) == {(0, 100): "Memcpy (HtoD):", (0, 101): " "}
    sort_indexes = trace.select(name="thread_sort_index")
    assert [event["args"]["sort_index"] for event in sort_indexes] == [100, 101]


def test_nested_work_gets_a_lane_and_no_tid_is_used_twice(tracebay):
    capture = CaptureBuilder()
    capture.kernel("stream 400", 0, 10, track=capture.track(400))
    capture.kernel("stream 401", 0, 10, track=capture.track(401))
    memory = capture.track(0, flags=cb.PLACED, tid=400, spare_tids=2)
    for index in range(4):
        capture.kernel(f"m{index}", index, 100 - index, track=memory)
    trace = export(tracebay, capture)
    tids = {kernel["name"]: kernel["tid"] for kernel in trace.slices("kernel")}
    assert len(set(tids.values())) == 6
    assert (tids["m0"], tids["stream 401"], tids["m2"]) == (400, 401, 402)
    assert named(trace, "stream 400")["args"]["stream"] == 400


def test_host_slices_stay_on_their_thread_unless_they_partly_overlap(tracebay):
    capture = CaptureBuilder()
    capture.note("thread", source=0, tid=4242, name="main")
    for name, start, end in [
        ("inner", 0, 50),
        ("next", 50, 100),
        ("outer", 0, 100),
        ("odd", 90, 150),
    ]:
        capture.annotation(name, start, end)
    trace = export(tracebay, capture)
    assert {named(trace, name)["tid"] for name in ("inner", "next", "outer")} == {4242}
    assert lanes(trace)[4242, named(trace, "odd")["tid"]] == "thread 4242 (main) (lane 2)"
    assert span(trace, named(trace, "odd")) == (90, 150)


def test_handles_become_small_streams_that_avoid_real_ones(tracebay):
    capture = CaptureBuilder()
    capture.kernel("plain", 0, 1, track=capture.track(2))
    capture.kernel("widest", 0, 1, track=capture.track(2**32 - 1))
    capture.kernel("first", 0, 1, track=capture.track(5, flags=cb.QUEUE_HANDLE))
    capture.kernel("too wide", 0, 1, track=capture.track(2**64 - 1))
    trace = export(tracebay, capture)
    found = {
        event["name"]: (event["tid"], event["args"]["stream"], event["args"].get("queue handle"))
        for event in trace.slices("kernel")
    }
    assert found == {
        "plain": (2, 2, None),
        "widest": (2**32 - 1, 2**32 - 1, None),
        "first": (1, 1, "0x0000000000000005"),
        "too wide": (3, 3, "0xffffffffffffffff"),
    }


def test_a_stream_field_replaces_the_tracks(tracebay):
    capture = CaptureBuilder()
    schema = capture.schema("kernel", cb.KERNEL, [("stream", cb.INT)])
    for index, stream in enumerate([3, None, -1]):
        capture.record(schema, "k", index, index + 1, values=[stream])
    trace = export(tracebay, capture)
    assert [(e["tid"], e["args"]["stream"]) for e in trace.slices("kernel")] == [
        (7, 3),
        (7, 7),
        (7, -1),
    ]
    assert trace.path.read_text().count('"stream":') == 3


def test_a_device_makes_way_for_a_host_pid(tracebay):
    capture = CaptureBuilder(pid=1)
    capture.annotation("r", 0, 9)
    for device in (0, 1, 2):
        capture.kernel(f"k{device}", 0, 1, track=capture.track(device=device))
    trace = export(tracebay, capture)
    assert [named(trace, name)["pid"] for name in ("r", "k0", "k1", "k2")] == [1, 0, 3, 2]
    assert named(trace, "k1")["args"] == {
        "device": 3,
        "vendor device": 1,
        "stream": 7,
        "correlation": 0,
    }


def test_an_idle_backend_changes_no_number(tracebay):
    capture = CaptureBuilder(("idle", "busy"))
    capture.note("device", source=1, index=0, name="Idle", label="IDLE 0")
    capture.launch(0, 5, 77, source=2)
    capture.kernel("k", 9, 10, 77, source=2)
    trace = export(tracebay, capture)
    assert named(trace, "k")["args"] == {"device": 0, "stream": 7, "correlation": 77}
    assert {d["name"]: d["id"] for d in trace.json["deviceProperties"]} == {"Acme 9": 0, "Idle": 1}


def busy_process(**options):
    """Two backends that both have devices 0 and 1 and count from 1, inside one range."""
    capture = CaptureBuilder(("a", "b"), **options)
    capture.annotation("r", 0, 1000)
    capture.note("metadata", key="same", value=1)
    capture.note("metadata", key="own", value=options.get("rank"))
    for source in (1, 2):
        fields = [("fromDevice", cb.UINT), ("toDevice", cb.UINT)]
        schema = capture.schema("gpu_memcpy", cb.COPY, fields, source=source, flow=cb.FLOW_END)
        capture.note("device", source=source, index=1, name="Acme 9", label="ACME 1")
        capture.launch(source * 100, source * 100 + 50, 1, source=source)
        capture.record(schema, f"copy{source}", 500, 600, correlation=1, values=[0, 1])
    return capture


def test_backends_and_processes_never_collide(tracebay):
    trace = export(tracebay, *(busy_process(rank=rank, world_size=3) for rank in (2, 0, 1)))
    copies = trace.slices("gpu_memcpy")
    args = [copy["args"] for copy in copies]
    devices = [a[key] for a in args for key in ("fromDevice", "toDevice")]
    hosts = {event["pid"] for event in trace.slices("user_annotation")}
    assert len(set(devices) | hosts) == 12 + 3
    assert sorted(devices) == sorted(device["id"] for device in trace.json["deviceProperties"])
    assert [c["pid"] for c in copies] == [a["device"] for a in args] == devices[::2]
    assert {a.get("vendor device", a["device"]) for a in args} == {0}
    assert {a.get("vendor correlation", a["correlation"]) for a in args} == {1}
    assert len({a["correlation"] for a in args}) == len(trace.select(ph="s")) == 6
    ranges = {event["args"]["External id"] for event in trace.slices("user_annotation")}
    assert len(ranges) == 3
    assert {a["External id"] for a in args} == ranges
    assert trace.json["distributedInfo"] == {"rank": 0, "world_size": 3}
    assert [trace.json[key] for key in ("same", "own", "own (rank 1)", "own (rank 2)")] == [
        1,
        0,
        1,
        2,
    ]


def test_correlations_of_64_bits_survive_alone_and_merged(tracebay):
    def process(pid):
        capture = CaptureBuilder(pid=pid)
        for index, correlation in enumerate([1, 2**64 - 1]):
            capture.launch(index * 10, index * 10 + 5, correlation)
            capture.kernel("k", index * 10 + 5, index * 10 + 9, correlation)
        return capture

    assert [flow["id"] for flow in export(tracebay, process(5)).select(ph="f")] == [1, 2**64 - 1]
    flows = export(tracebay, process(5), process(6)).select(ph="f")
    assert sorted(flow["id"] for flow in flows) == [1, 2, 3, 4]


def test_more_files_than_descriptors(tracebay, tmp_path):
    for pid in range(100, 160):
        capture = CaptureBuilder(pid=pid)
        for index in range(200 if pid % 10 == 0 else 1):
            capture.launch(index * 10, index * 10 + 5, index + 1)
            capture.kernel("k", index * 10 + 5, index * 10 + 9, index + 1)
        capture.write(tmp_path / "c")
    tracebay.execute("prlimit", "--nofile=24", COMMAND, "export", "c", "-o", "x.json")
    assert len(check(Trace(tmp_path / "x.json")).select(ph="f")) == 6 * 200 + 54


def test_running_out_of_lanes_loses_nothing_and_is_reported(tracebay, tmp_path):
    capture = CaptureBuilder()
    for index in range(4100):
        capture.kernel("k", index, 10_000 + index)
    trace = tracebay.export(capture.write(tmp_path / "c"))
    assert (len(trace.slices("kernel")), len(lanes(trace))) == (4100, 4096)
    assert notices(trace) == [
        "4 slices overlap others on their row, since all 4096 lanes were taken"
    ]
