"""Which records are one collective, and what it moved."""

import pytest
from support import capture_builder as cb
from support.cluster import BASE_NS, NCCL, TRANSFER, Cluster
from support.kineto_files import kernel, launch, operator, pick, span, summary, write_trace
from support.real_traces import RANK0, RANK1

US = 1000


def two_ranks(tracebay, first, second, hosts=("a", "a")):
    for rank, events in enumerate([first, second]):
        write_trace(tracebay.folder / f"job/{rank}.json", events, rank, host_name=hosts[rank])
    return summary(tracebay, "job")


def described(name, ts, dur, operation, elements=(1000, 1000), **more):
    args = {"Collective name": operation, "dtype": "Float", "Process Group Name": "0", **more}
    args.update({"In msg nelems": elements[0], "Out msg nelems": elements[1], "Group size": 8})
    return kernel(name, ts, dur, **args)


def waits(result):
    return [process["wait_ns"] for process in result["processes"]]


@pytest.mark.parametrize(
    ("operation", "kernel_name", "elements", "name", "bus_bytes", "wait"),
    [
        ("allreduce", NCCL, (1000, 1000), "all_reduce", 7000, 30),
        ("_allgather_base", "ncclDevKernel_Generic", (125, 1000), "all_gather", 3500, 30),
        ("_reduce_scatter_base", "ncclKernel_x", (1000, 125), "reduce_scatter", 3500, 30),
        ("all_to_allv", "ncclDevKernel_SendRecv", (1000, 1000), "all_to_all", 3500, 30),
        ("broadcast", "ncclDevKernel_Broadcast_RING_LL", (1000, 1000), "broadcast", 1000, 0),
    ],
)
def test_size_bandwidth_and_wait(tracebay, operation, kernel_name, elements, name, bus_bytes, wait):
    early, late = ([described(kernel_name, ts, 140 - ts, operation, elements)] for ts in (100, 130))
    (row,) = two_ranks(tracebay, early, late)["collectives"]
    assert row == {
        "name": name,
        "ranks": 8,
        "size": 4000,
        "count": 1,
        "matched": 1,
        "bytes": 4000,
        "total_ns": 50 * US,
        "wait_ns": wait * US,
        "bus_gb_per_s": pytest.approx(bus_bytes / (10 * US)),
    }


def test_the_operator_or_range_that_launched_a_kernel_describes_it(tracebay):
    args = {"Collective name": "all_to_all", "dtype": "Long", "In msg nelems": 5, "Group size": 2}

    def events(ts):
        return [
            operator("record_param_comms", 0, 9, **args),
            launch(2, 1),
            kernel("ncclDevKernel_SendRecv", ts, 100 - ts, correlation=1),
            span("ncclAllGather", 200, 9, **{"Message size [bytes]": 64}),
            launch(202, 2),
            kernel("ncclDevKernel_Generic", 200 + ts, 50 - ts, correlation=2),
        ]

    rows = two_ranks(tracebay, events(10), events(30))["collectives"]
    assert [pick(row, "name", "size", "wait_ns") for row in rows] == [
        ("all_to_all", 40, 20 * US),
        ("all_gather", 128, 20 * US),
    ]


def test_communicators_of_a_capture_are_kept_apart(tracebay, tmp_path):
    for rank, start in enumerate([1000, 1300, 1100, 1150]):
        capture = cb.CaptureBuilder(pid=100 + rank, rank=rank)
        args = {"NCCL communicator ID": 77 + rank % 2, "Message size [bytes]": 4096}
        capture.annotation("ncclAllReduce", 10 * US, 20 * US, args=args)
        capture.launch(12 * US, 14 * US, 1)
        capture.kernel(NCCL, start * US, 2000 * US, 1)
        capture.write(tmp_path / "job")
    result = summary(tracebay, "job")
    assert [pick(row, "count", "ranks", "bytes") for row in result["collectives"]] == [(2, 2, 8192)]
    assert waits(result) == [100 * US, 0, 0, 150 * US]


def test_sequence_numbers_match_where_order_and_time_cannot_tell(tracebay):
    def events(numbers, duration):
        return [described(NCCL, 1000 * n, duration + n, "allreduce", Seq=n) for n in numbers]

    result = two_ranks(tracebay, events([1, 2, 3], 50), events([2, 3, 4], 20), hosts="ab")
    assert pick(result["collectives"][0], "count", "matched") == (4, 2)
    assert waits(result) == [60 * US, 0]


@pytest.mark.parametrize(
    "other",
    [
        described(NCCL, 500, 40, "allreduce"),
        described(NCCL, 100, 40, "allreduce", elements=(7, 7)),
        described(NCCL, 100, 40, "barrier"),
        described(NCCL, 100, 40, "allreduce", **{"Process Group Name": "1"}),
        described(NCCL, 100, 40, "allreduce", **{"Process Group Ranks": "[8, 9]"}),
    ],
    ids=["time", "size", "operation", "communicator", "split communicator"],
)
def test_an_impossible_match_is_not_made(tracebay, other):
    result = two_ranks(tracebay, [described(NCCL, 120, 20, "allreduce")], [other])
    assert sum(row["count"] for row in result["collectives"]) == 2
    assert not any(row["matched"] or row["bus_gb_per_s"] for row in result["collectives"])
    assert waits(result) == [None, None]
    assert "Unmatched" in tracebay.run("summary", "job").stdout


@pytest.mark.parametrize("recorded", [("Process Group Name",), ()])
@pytest.mark.parametrize("seed", range(3))
def test_order_survives_different_windows_and_lost_records(tracebay, tmp_path, seed, recorded):
    """The clocks are up to three steps apart, so no window's edge tells the shift."""
    job = Cluster(3, 2, 120, seed, max_offset=300_000, recorded=recorded, groups_hosts=False)
    places = {
        id(e): n for own in job.events for n, e in enumerate(x for x in own if x["name"] == NCCL)
    }
    windows = [
        range(0, 110),
        range(3, 113),
        range(9, 119),
        range(0, 120),
        range(5, 115),
        range(7, 90),
    ]

    def keeps(rank, event):
        place = places.get(id(event))
        return place is None or (place in windows[rank] and (rank, place) not in {(0, 20), (3, 61)})

    by_order = summary(tracebay, job.write(tmp_path / "order", keeps))
    job = Cluster(3, 2, 120, seed, max_offset=300_000, groups_hosts=False)
    places = {id(e): e["args"]["Seq"] for own in job.events for e in own if e["name"] == NCCL}
    by_sequence = summary(tracebay, job.write(tmp_path / "sequence", keeps))
    assert waits(by_order) == pytest.approx(waits(by_sequence), rel=0.08)
    assert by_order["collectives"][0]["matched"] >= 110
    for ours, true in zip(by_order["processes"], by_sequence["processes"], strict=True):
        assert abs(ours["clock_offset_ns"] - true["clock_offset_ns"]) < 20 * US


def test_waits_are_those_of_the_simulation(tracebay, tmp_path):
    job = Cluster()
    result = summary(tracebay, job.write(tmp_path / "job"))
    assert waits(result) == pytest.approx([wait * US for wait in job.waits], abs=40 * 5 * US)
    (row,) = result["collectives"]
    assert pick(row, "count", "matched", "size") == (160, 160, 2_000_000)
    assert row["wait_ns"] == sum(waits(result))
    assert row["bus_gb_per_s"] == pytest.approx(1.5 * 2_000_000 / (TRANSFER * US), rel=0.02)


def test_two_runs_read_together_are_not_matched_with_each_other(tracebay, tmp_path):
    runs = [Cluster().write(tmp_path / f"run{n}", base=BASE_NS + n * 10**10) for n in (1, 2)]
    result = summary(tracebay, *runs)
    assert result["collectives"][0]["matched"] == 0
    assert {process["clock_offset_ns"] for process in result["processes"]} == {None}


def test_real_ranks_that_kept_different_samples_are_counted_and_not_matched(tracebay, traces):
    result = summary(tracebay, traces / RANK0.path, traces / RANK1.path)
    kernels = [row for row in result["activities"] if row["work"] == "communication"]
    assert sum(row["total_ns"] for row in result["collectives"]) == sum(
        k["total_ns"] for k in kernels
    )
    assert sum(row["count"] for row in result["collectives"]) == 20
    assert {row["matched"] for row in result["collectives"]} == {0}
    assert 4 * 19_618_307 in {row["size"] for row in result["collectives"]}
