"""What each of libaiupti's records becomes in the trace."""

import itertools
from decimal import Decimal

import pytest

LAUNCH = 'add("RUNTIME", "{}", 1000, 3000, correlation=7, data=4)\n'
KERNEL = 'add("CMPT", "mm_12_fused", 10000, 60000, correlation=7, stream=3, context=5, queued=11)\n'
HOLD = "aiu.end_buffer(hold=True)\n"
BANDWIDTH = "memory bandwidth (GB/s)"


@pytest.mark.parametrize(
    "script",
    [
        LAUNCH.format("LAUNCH_CB_CMPT") + KERNEL,
        KERNEL + HOLD + LAUNCH.format("LAUNCH_CB_CMPT") + HOLD,
        LAUNCH.format("LAUNCH_CB_CMPT") + HOLD + KERNEL + HOLD,
    ],
    ids=["case_2", "case_3", "case_3_kernel_delivered_first"],
)
def test_a_launch_has_an_arrow_to_its_kernel(play, layout, script):
    outcome = play(script, layout)

    (launch,) = outcome.trace.slices("privateuse1_runtime")
    assert (launch["name"], launch["dur"]) == ("aiuLaunchControlBlocks", 2)
    assert launch["args"] == {"num_cbs": 4, "correlation": 7}
    assert launch["tid"] == launch["pid"]
    (kernel,) = outcome.trace.slices("kernel")
    assert (kernel["name"], kernel["dur"], kernel["pid"], kernel["tid"]) == (
        "mm_12_fused",
        50,
        0,
        3,
    )
    assert kernel["ts"] - launch["ts"] == 9
    assert kernel["args"] == {
        **{"device": 0, "stream": 3, "context": "5", "correlation": 7},
        **{"queued": 11, "submitted": 0},
        **({"cycles_ts": [0] * 5} if layout == "newer" else {}),
    }
    assert [(e["ph"], e["id"], e["ts"], e["tid"]) for e in outcome.flows] == [
        ("s", 7, launch["ts"], launch["tid"]),
        ("f", 7, kernel["ts"], 3),
    ]
    assert outcome.account["dropped"] == 0
    assert outcome.trace.json["tracebay"]["notices"] == []


@pytest.mark.parametrize("call", ["LAUNCH_CB", "LAUNCH_CB_DMI"])
def test_case_4_other_launches_have_no_arrow(play, layout, call):
    outcome = play(LAUNCH.format(call) + KERNEL, layout)

    assert len(outcome.trace.slices("privateuse1_runtime")) == 1
    assert outcome.kernel_names == ["mm_12_fused"]
    assert outcome.flows == []


def test_case_5_overlapping_copies_get_lanes_whatever_their_order(play, layout):
    orders = list(itertools.permutations([0, 1000, 2000]))
    outcome = play(
        f"""
        for device, starts in enumerate({orders}):
            for start in starts:
                add("MEMCPY", "HTOD", start, start + 2000, bytes=4096, device=device, stream=2)
            add("MEMCPY", "HTOD", 9000, 9000, bytes=4096, device=device, stream=2)
        """,
        layout,
    )

    copy_kind = {"older": 1, "newer": 6}[layout]
    lane = 100 * copy_kind
    for device in range(len(orders)):
        copies = outcome.trace.slices("gpu_memcpy", pid=device, name="Memcpy (HtoD)")
        assert [copy["tid"] for copy in copies] == [lane, lane + 1, lane, lane]
        assert [copy["args"][BANDWIDTH] for copy in copies] == [Decimal("2.048")] * 3 + ["N/A"]
        assert copies[0]["args"] == {
            **{"device": device, "stream": 2, "context": "0", "correlation": 0, "call": "HtoD"},
            **{"memory operation id": copy_kind, "bytes": 4096, BANDWIDTH: Decimal("2.048")},
        }
    names = outcome.metadata("thread_name")
    assert (names[0, lane]["name"], names[0, lane + 1]["name"]) == ("Memcpy (HtoD):", " ")
    assert outcome.flows == []


def test_each_direction_of_copy_is_named(play, layout):
    outcome = play(
        """
        for index, direction in enumerate(["DTOH", "PTOP", 77]):
            add("MEMCPY", direction, index * 1000, index * 1000 + 10, bytes=1)
        """,
        layout,
    )

    copies = outcome.trace.slices("gpu_memcpy")
    assert [c["name"] for c in copies] == ["Memcpy (DtoH)", "Memcpy (PtoP)", "Memcpy (<unknown>)"]
    assert len({copy["tid"] for copy in copies}) == 3


def test_a_peer_copy_names_both_devices(play):
    outcome = play("""
        add("MEMCPY2", "PTOP", 0, 1000, bytes=1 << 20, from_device=0, to_device=1, context=8)
        add("MEMCPY2", "PTOP", 2000, 3000, bytes=64, from_device=0, to_device=2**32 - 1)
        add("CMPT", "consumer", 4000, 5000, device=1)
    """)

    single, multicast = (
        c["args"] for c in outcome.trace.slices("gpu_memcpy", name="Memcpy (PtoP)")
    )
    assert (single["fromDevice"], single["toDevice"], single["bytes"]) == (0, 1, 1 << 20)
    assert (single["fromContext"], single["toContext"]) == (8, 9)
    assert multicast["multicast"] is True
    assert "toDevice" not in multicast


def test_case_6_an_allocation_is_counted_once(play, layout):
    outcome = play(
        """
        add("MEMORY", "ALLOCATION", 0, 1000, bytes=8192, address=0x7000)
        add("MEMSET", "", 0, 1000, bytes=8192)
        add("MEMORY", "RELEASE", 5000, 6000, bytes=8192, address=0x7000)
        print(os.getpid())
        """,
        layout,
    )

    pid = int(outcome.stdout)
    assert [(e["cat"], e["name"], e["tid"]) for e in outcome.trace.select(ph="X", pid=0)] == [
        ("gpu_memset", "Memset (Device)", 400),
        ("privateuse1_driver", "Memory (Release)", 400),
    ]
    release = outcome.trace.slices("privateuse1_driver")[0]["args"]
    assert (release["call"], release["memory operation id"]) == ("Release", 2)
    assert (release["context"], release["bytes"]) == (str(pid), 8192)
    instants = outcome.trace.select(ph="i", cat="cpu_instant_event", name="[memory]", pid=pid)
    shared = {"Total Reserved": 0, "Addr": 0x7000, "Device Id": 0, "Device Type": 1}
    assert [instant["args"] for instant in instants] == [
        {"Bytes": 8192, "Total Allocated": 8192, **shared},
        {"Bytes": -8192, "Total Allocated": 0, **shared},
    ]


def test_the_memory_total_is_per_device_and_in_time_order(play, layout):
    outcome = play(
        """
        add("MEMORY", "RELEASE", 3000, 3100, bytes=30)
        add("MEMORY", "ALLOCATION", 2000, 2100, bytes=7, device=1)
        add("MEMORY", "ALLOCATION", 1000, 1100, bytes=100)
        """,
        layout,
    )

    instants = [event["args"] for event in outcome.trace.select(name="[memory]")]
    assert [(i["Device Id"], i["Total Allocated"]) for i in instants] == [(0, 100), (1, 7), (0, 70)]


def test_case_7_memsets_and_releases_share_lanes(play, layout):
    outcome = play(
        """
        add("MEMORY", "RELEASE", 4000, 8000, bytes=1)
        add("MEMSET", "", 0, 9000, bytes=1)
        """,
        layout,
    )

    assert [(e["cat"], e["tid"]) for e in outcome.trace.select(ph="X", pid=0)] == [
        ("gpu_memset", 400),
        ("privateuse1_driver", 401),
    ]
    assert outcome.metadata("thread_name")[0, 400] == {"name": "Memory management:"}


def test_case_8_runtime_calls_are_named(play, layout):
    outcome = play(
        """
        add("RUNTIME", "DATA_TRANSFER_HTOD", 0, 1000, data=512, correlation=1)
        add("RUNTIME", 9999, 2000, 3000, data=512, correlation=2)
        add("RUNTIME", "COMPILE_GRAPH", 4000, 5000, data=512, correlation=3)
        """,
        layout,
    )

    assert [(e["name"], e["args"]) for e in outcome.trace.slices("privateuse1_runtime")] == [
        ("aiuDataTransferHtoD", {"bytes": 512, "aiupti correlation": 1}),
        ("Unknown CBID 9999", {"aiupti correlation": 2}),
        ("aiuCompileGraph", {"aiupti correlation": 3}),
    ]
    assert "cuda_" not in outcome.trace.path.read_text()


def test_a_call_is_on_its_thread_if_the_sdk_says_which(play, layout):
    outcome = play(
        """
        worker = threading.Thread(target=aiu.run, args=["mm"])
        worker.start()
        worker.join()
        print(worker.native_id)
        """,
        layout,
    )

    (launch,) = outcome.trace.slices("privateuse1_runtime")
    assert launch["tid"] == (int(outcome.stdout) if layout == "newer" else launch["pid"])


def test_case_13_devices_streams_and_reversed_times(play, layout):
    outcome = play(
        """
        add("CMPT", "first", 1000, 2000, device=0, stream=2**32 - 1)
        add("CMPT", "second", 3000, 4000, device=1)
        add("CMPT", "reversed", 6000, 5000, device=1)
        """,
        layout,
    )

    kernels = outcome.trace.slices("kernel")
    assert [(k["name"], k["pid"], k["args"]["stream"]) for k in kernels] == [
        ("first", 0, 2**32 - 1),
        ("second", 1, 0),
    ]
    labels = {pid: args["labels"] for (pid, _), args in outcome.metadata("process_labels").items()}
    assert (labels[0], labels[1]) == ("AIU 0", "AIU 1")
    assert outcome.metadata("thread_name")[0, kernels[0]["tid"]] == {"name": "Stream 4294967295"}
    assert outcome.metadata("thread_sort_index")[1, 0] == {"sort_index": 1000}
    assert outcome.trace.json["deviceProperties"] == [
        {"id": index, "name": f"AIU {index}", "type": "AIU"} for index in (0, 1)
    ]
    assert outcome.account["left_out"] == 1


@pytest.mark.parametrize("plugin", ["newer", "public"])
def test_kernel_names_are_kept_as_they_come(play, plugin):
    names = [b'k<"a">\\x\n', b"x" * 200, b"bad\xff", b""]
    outcome = play(
        f"for i, name in enumerate({names}): add('CMPT', name, i * 100, i * 100 + 50)",
        plugin=plugin,
    )

    assert outcome.kernel_names == ['k<"a">\\x\n', "x" * 128, "bad\ufffd", ""]


def test_junk_stream_ids_cannot_grow_without_bound(play):
    outcome = play("for stream in range(4100): add('CMPT', 'k', 0, 10, stream=stream)")

    assert len(outcome.kernel_names) == 4096
    assert outcome.account["dropped_by_reason"] == {"too many devices and streams": 4}
