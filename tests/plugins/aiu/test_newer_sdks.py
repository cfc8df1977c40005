"""What only a newer header declares, and that an older one does without."""

import json

import pytest

ESTIMATED = "estimated (host completion, 1 ns/tick)"
STAMPS = "ts1=100, ts2=110, ts3=130, ts4=1130, ts5=1170"


def calls(outcome):
    return [(e["name"], e["args"]) for e in outcome.trace.slices("privateuse1_runtime")]


def notices(outcome):
    return [notice["text"] for notice in outcome.trace.json["tracebay"]["notices"]]


def test_newer_calls_have_their_names_and_say_what_their_data_is(play):
    names = "SUBMIT_TO_HARDWARE PARSE_RESPONSE COLL_ALLREDUCE ISSUE_BARRIER LAUNCH_P2P_RDMA_SEND"
    outcome = play(
        f"""
        for index, name in enumerate({names.split()} + ["P2P_RDMA_MULTICAST", 47]):
            add("RUNTIME", name, index * 100, index * 100 + 50, data=5)
        """,
        "newest",
    )

    assert calls(outcome) == [
        ("aiuSubmitToHardware", {"num_cbs": 5}),
        ("aiuParseResponse", {}),
        ("aiuCommsCollAllreduce", {}),
        ("aiuIssueBarrier", {"fence_size": 5}),
        ("aiuLaunchP2PRdmaSend", {"num_dest_ranks": 5}),
        ("aiuP2PRdmaMulticast", {"bytes": 5}),
        ("Unknown CBID 47", {}),
    ]


@pytest.mark.parametrize(
    ("layout", "on_kernel", "on_copy"),
    [("older", 0, 0), ("newer", 1, 0), ("newest", 5, 5)],
)
def test_cycles_and_power_are_there_as_far_as_the_header_has_them(play, layout, on_kernel, on_copy):
    outcome = play(
        f"""
        details = dict({STAMPS}, power=77, firmware_begin=8, firmware_end=9, block=3)
        add("CMPT", "mm", 0, 1000, **details)
        add("MEMCPY", "HTOD", 0, 1000, **details)
        add("MEMCPY", "HTOD", 2000, 3000)
        """,
        layout,
    )

    expected = {"cycles_ts": [100, 110, 130, 1130, 1170], "power_consumed": 77}
    expected |= {"fw_begin_time": 8, "fw_end_time": 9, "cb_idx": 3}
    (kernel,) = outcome.trace.slices("kernel")
    copy, uncounted = outcome.trace.slices("gpu_memcpy")
    for event, count in [(kernel, on_kernel), (copy, on_copy)]:
        found = [(key, event["args"][key]) for key in expected if key in event["args"]]
        assert found == list(expected.items())[:count]
    assert "cycles_ts" not in uncounted["args"]
    assert outcome.trace.slices("aiu_cycles") == []


def test_full_detail_gives_each_kernel_the_cycles_of_its_phases(play):
    outcome = play(
        f"""
        add("CMPT", "plain", 0, 1000, correlation=1, {STAMPS})
        add("CMPT", "wrapped", 2000, 3000, correlation=2, ts3=2**32 - 10, ts4=15, ts5=14)
        add("CMPT", "uncounted", 4000, 5000, correlation=3)
        """,
        "newest",
        config={"detail": "full"},
    )

    phases = ["DmaI", "Cmpt Prep", "Cmpt Exec", "DmaO"]
    counters = outcome.trace.slices("aiu_cycles")
    assert [[e["args"].get(phase) for phase in phases] for e in counters] == [
        [10, 20, 1000, 40],
        [None, None, 25, None],
    ]
    for counter, kernel in zip(counters, outcome.trace.slices("kernel")[:2], strict=True):
        assert [counter[key] for key in ("name", "ts", "dur")] == [
            kernel[key] for key in ("name", "ts", "dur")
        ]
        assert counter["args"]["correlation"] == kernel["args"]["correlation"]
        assert counter["tid"] != kernel["tid"]
    assert outcome.trace.json["tracebay"]["categories"]["aiu_cycles"] == "counter"


@pytest.mark.parametrize("estimated", [0, 1])
def test_estimated_times_are_marked_and_reported(play, estimated):
    outcome = play(
        f"""
        add("CMPT", "measured", 0, 1000)
        add("CMPT", "doubtful", 2000, 3000, estimated={estimated})
        add("MEMCPY", "HTOD", 4000, 5000, estimated={estimated})
        add("MEMCPY2", "PTOP", 6000, 7000)
        """,
        "newest",
    )

    doubtful = ESTIMATED if estimated else "calibrated"
    sources = [e["args"].get("timestamp_source") for e in outcome.trace.select(ph="X", pid=0)]
    assert sources == ["calibrated", doubtful, doubtful, None]
    assert ["only estimated the times" in text for text in notices(outcome)] == [True] * estimated


def test_the_work_of_a_collective_names_it_and_its_copies_are_communication(play, tracebay):
    outcome = play(
        """
        ring = dict(collective="AllReduce", algorithm="Ring", has_collective_id=1)
        add("CMPT", "sum", 0, 1000, collective_bytes=64, collective_id=7, **ring)
        add("MEMCPY2", "PTOP", 2000, 5000, **ring)
        add("MEMCPY", "HTOD", 6000, 11000, collective="x" * 30, collective_id=9)
        add("MEMCPY", "HTOD", 12000, 13000)
        """,
        "newest",
    )

    keys = ["coll_group", "coll_algo", "coll_bytes", "collective_id", "activity kind"]
    assert [[e["args"].get(key) for key in keys] for e in outcome.trace.select(ph="X", pid=0)] == [
        ["AllReduce", "Ring", 64, 7, None],
        ["AllReduce", "Ring", 0, 0, "communication"],
        ["x" * 24, None, None, None, "communication"],
        [None] * 5,
    ]
    summary = json.loads(tracebay.run("summary", outcome.trace.path, "--format", "json").stdout)
    assert summary["devices"][0]["communication_ns"] == 8000


def test_the_runtimes_threads_have_their_names(play):
    outcome = play(
        """
        add("RUNTIME", "PARSE_RESPONSE", 0, 1000, thread=4242)
        add("RUNTIME", "PARSE_RESPONSE", 0, 1000, thread=4243)
        aiu.end_buffer()
        assert aiu.add("THREAD", "scheduler", thread=4242)
        aiu.add("THREAD", "y" * 20, thread=4243)
        print(os.getpid())
        """,
        "newest",
    )

    names = outcome.metadata("thread_name")
    assert "scheduler" in names[int(outcome.stdout), 4242]["name"]
    assert names[int(outcome.stdout), 4243]["name"].count("y") == 16
    assert outcome.account["dropped"] == 0


def test_a_launch_has_an_arrow_to_its_copy_unless_it_calibrates(play):
    outcome = play(
        """
        add("RUNTIME", "SUBMIT_TO_HARDWARE", 0, 3000, correlation=1)
        add("RUNTIME", "LAUNCH_CB_DMI", 1000, 2000, correlation=1)
        add("MEMCPY", "HTOD", 4000, 5000, correlation=1)
        add("RUNTIME", "LAUNCH_CB_DMO", 6000, 7000, correlation=2)
        add("MEMCPY2", "PTOP", 8000, 9000, correlation=2)
        add("RUNTIME", "LAUNCH_CB_DMI", 10000, 11000, correlation=3, calibration=2)
        add("MEMCPY", "HTOD", 12000, 13000, correlation=3)
        add("RUNTIME", "LAUNCH_CB_CMPT", 14000, 15000, correlation=4, calibration=2)
        add("RUNTIME", "LAUNCH_CB_DMO", 16000, 17000, correlation=5)
        """,
        "newest",
    )

    origin = outcome.trace.slices("privateuse1_runtime")[0]["ts"]
    arrows = [(e["ph"], e["id"], e["ts"] - origin) for e in outcome.flows]
    assert arrows == [("s", 1, 1), ("f", 1, 4), ("s", 2, 6), ("f", 2, 8)]
    assert calls(outcome)[3][1] == {"aiupti correlation": 3, "calibration_device": 1, "num_cbs": 0}
    assert outcome.account["dropped"] == 0
