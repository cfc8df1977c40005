"""What the ROCm backend records, on the stand-in SDK."""

import pytest
from support.accounts import account
from support.job import summary

STRICT = ["--strict"]


@pytest.fixture
def trace_of(framework):
    return lambda script, **options: framework.record(script, flags=STRICT, **options).export()


def rows(trace, events):
    names = {(e["pid"], e["tid"]): e["args"]["name"] for e in trace.select(name="thread_name")}
    return [names[event["pid"], event["tid"]] for event in events]


def owners(trace, work):
    """The name of the range that each piece of work belongs to."""
    ranges = {e["args"]["External id"]: e["name"] for e in trace.slices("user_annotation")}
    return [ranges.get(each["args"].get("External id")) for each in work]


def test_a_launch_gives_a_call_a_kernel_and_an_arrow(trace_of):
    trace = trace_of("""
        hip.call("hipGetDevice")
        hip.launch("_Z4gemmIfEvPT_i", size=512, items=(1024, 7, 1), block=(256, 2, 1), ns=5000)
    """)

    [call], [kernel] = trace.slices("cuda_runtime"), trace.slices("kernel")
    correlation = call["args"]["correlation"]
    assert (call["name"], kernel["name"]) == ("hipLaunchKernel", "void gemm<float>(float*, int)")
    shape = {"shared memory": 512, "correlation": correlation}
    assert call["args"] == {"cid": 1, "grid": [4, 1, 1], "block": [256, 1, 1], **shape}
    assert kernel["args"] == {
        **{"device": 1, "stream": 0, "hsa_queue": 1, "kind": "Dispatch Kernel"},
        **{"grid": [4, 4, 1], "block": [256, 2, 1], "registers per thread": 32, **shape},
    }
    assert [(e["ph"], e["id"]) for e in trace.select(cat="ac2g")] == [
        ("s", correlation),
        ("f", correlation),
    ]
    # The stand-in's clock is an hour ahead.
    assert 0 < kernel["ts"] - call["ts"] < 1_000_000
    assert float(kernel["dur"]) == pytest.approx(5, rel=0.01)
    [gpu] = trace.json["deviceProperties"]
    assert (gpu["id"], gpu["name"], gpu["numSms"]) == (1, "AMD Instinct MI250X", 104)
    assert (gpu["uuid"], gpu["visible"]) == ("a2" + "00" * 15, True)


def test_calls_have_kinetos_arguments(trace_of):
    trace = trace_of("""
        import struct
        hip.call("hipExtModuleLaunchKernel", "Q6IQQ", 1, 513, 1, 1, 256, 1, 1, 64, 0)
        config = hip.address(struct.pack("6IQQ", 3, 2, 1, 64, 1, 1, 16, 0x70))
        with hip.inside("hipLaunchKernelExC", "Q", config):
            hip.submit(hip.load("k"))
        hip.call("hipLaunchKernelExC", "Q", 0)
        hip.call("hipMemcpy", "QQQI", 0x20, 0x10, 7, 1)
        hip.call("hipMemsetAsync", "QiQQ", 0x20, 0, 9, 0)
        hip.call("hipMalloc", "QQ", hip.address(struct.pack("Q", 0x30)), 11)
        hip.call("hipMalloc", "QQ", 0, 12)
        hip.call("hipFree", "Q", 0x30)
    """)

    def plain(value):
        return int(value, 16) if isinstance(value, str) else value

    assert [
        {
            key: plain(value)
            for key, value in call["args"].items()
            if key not in ("cid", "correlation")
        }
        for call in trace.slices("cuda_runtime")
    ] == [
        {"grid": [3, 1, 1], "block": [256, 1, 1], "shared memory": 64},
        {"grid": [3, 2, 1], "block": [64, 1, 1], "shared memory": 16},
        {},
        {"dst": 0x20, "src": 0x10, "bytes": 7, "kind": 1},
        {"dst": 0x20, "bytes": 9},
        {"ptr": 0x30, "bytes": 11},
        {"ptr": 0, "bytes": 12},
        {"ptr": 0x30},
    ]
    assert plain(trace.slices("kernel")[0]["args"]["queue handle"]) == 0x70


def test_every_call_is_recorded_if_asked(trace_of):
    trace = trace_of("hip.call('hipGetDevice')", config={"rocm": {"all_api_calls": True}})
    assert [call["name"] for call in trace.slices("cuda_runtime")] == ["hipGetDevice"]


def test_a_graphs_kernels_share_its_launch_and_a_captured_launch_expects_none(trace_of):
    trace = trace_of("""
        hip.call("hipLaunchKernel")
        node = hip.load("node")
        with api.range("request"), hip.inside("hipGraphLaunch", "QQ", 1, 0x70):
            hip.submit(node)
            hip.submit(node)
    """)
    assert owners(trace, trace.slices("kernel")) == ["request"] * 2
    assert len(trace.select(ph="f")) == 2


@pytest.mark.parametrize("version", [10000, 10302])
def test_kernels_keep_their_names_from_before_a_delay_and_after_an_unload(framework, version):
    script = """
        import pathlib
        early = hip.load("early")
        hip.launch(early)
        while not list(pathlib.Path().glob("capture0/*")):
            time.sleep(0.01)
        time.sleep(0.2)
        hip.launch(early, stream=0x70)
        hip.launch(gone := hip.load("gone"), stream=0x70, ns=50_000_000)
        hip.unload(gone)
    """
    env = {"STAND_IN_SDK_VERSION": version}
    trace = framework.record(script, flags=["--delay", "1"], env=env).export()
    assert [k["name"] for k in trace.slices("kernel") if k["args"]["stream"]] == ["early", "gone"]


def test_copies_lie_on_their_gpu_and_a_peer_copy_on_its_source(framework):
    recording = framework.record(
        """
        hip.copy(hip.CPU, hip.GPU_0, 100)
        hip.copy(hip.GPU_1, hip.CPU, 200)
        hip.copy(hip.GPU_0, hip.GPU_0, 300)
        hip.copy(hip.GPU_1, hip.GPU_0, 4000)
        hip.copy(hip.CPU, hip.CPU, 500)
        """,
        flags=STRICT,
    )
    copies = recording.export().slices("gpu_memcpy")

    assert [(c["name"], c["pid"], c["args"]["kind"], c["args"]["bytes"]) for c in copies] == [
        ("Memcpy HtoD (Host -> Device)", 0, "HtoD", 100),
        ("Memcpy DtoH (Device -> Host)", 1, "DtoH", 200),
        ("Memcpy DtoD (Device -> Device)", 0, "DtoD", 300),
        ("Memcpy DtoD (Device -> Device)", 1, "DtoD", 4000),
        ("Memcpy HtoH (Host -> Host)", 1, "HtoH", 500),
    ]
    peers = [(c["args"].get("fromDevice"), c["args"].get("toDevice")) for c in copies]
    assert peers == [(None, None)] * 3 + [(1, 0), (None, None)]
    assert copies[3]["args"]["memory bandwidth (GB/s)"] == 2
    between = summary(framework.tracebay, recording.capture)["device_copies"]
    assert {(row["from"], row["to"]): row["bytes"] for row in between} == {
        (0, 0): 300,
        (1, 0): 4000,
    }


def test_streams_are_tracks_and_work_without_one_goes_with_its_queue(trace_of):
    trace = trace_of("""
        k = hip.load("k")
        hip.roctx("new").roctxNameHipStream(b"decode", 0x80)
        for stream in 0, 1, 0x70, 0x80, 2:
            hip.launch(k, stream=stream, queue=3)
        hip.launch(k, name="hipLaunchKernel_spt", queue=3)
        hip.launch(k, name="hipLaunchByPtr", queue=3)
        hip.submit(k, queue=3)
        hip.copy(hip.CPU, hip.GPU_1, 1, stream=0x70)
        hip.copy(hip.CPU, hip.GPU_1, 1, stream=0x70, name="hipMemcpy")
        hip.copy(hip.CPU, hip.GPU_1, 1, name="hipMemcpyAtoHAsync")
    """)

    kernels = rows(trace, trace.slices("kernel"))
    assert kernels == ["Stream 0", "Stream 0", "Stream 1", "decode", *["HSA queue 3"] * 4]
    assert rows(trace, trace.slices("gpu_memcpy")) == ["Stream 1", "Stream 0", "Copies"]


def test_allocations_and_the_memory_in_use(trace_of):
    trace = trace_of("""
        hip.allocation("ALLOCATE", hip.GPU_1, 0x1000, 100)
        hip.allocation("ALLOCATE", hip.CPU, 0x2000, 5)
        hip.allocation("ALLOCATE", hip.GPU_1, 0x3000, 20)
        hip.allocation("ALLOCATE", hip.GPU_1, 0, 1 << 50)
        hip.allocation("FREE", None, 0x1000, 0)
        hip.allocation("FREE", None, 0x2000, 0)
    """)

    changes = [
        (e["name"], e["pid"], e["args"]["bytes"]) for e in trace.select(ph="i", cat="cuda_memory")
    ]
    assert changes == [("Allocation", 1, 100), ("Allocation", 1, 20), ("Release", 1, 100)]
    assert [each["args"]["bytes"] for each in trace.select(ph="C")] == [100, 120, 20]


@pytest.mark.parametrize("age", ["new", "old"])
def test_roctx_ranges_own_their_launches(trace_of, age):
    trace = trace_of(f"""
        roctx = hip.roctx({age!r})
        roctx.roctxRangePop()
        request = roctx.roctxRangeStartA(b"request")
        roctx.roctxRangePushA(b"outer")
        roctx.roctxRangePushA(b"inner")
        hip.launch("k")
        roctx.roctxRangePop()
        hip.launch("k")
        roctx.roctxRangePop()
        roctx.roctxMarkA(b"mark")
        other = threading.Thread(target=roctx.roctxRangeStop, args=[request])
        other.start(), other.join()
        hip.launch("k")
    """)

    assert owners(trace, trace.slices("kernel")) == ["inner", "outer", None]
    [mark], request = trace.select(name="mark"), trace.select(name="request")
    end = request[-1]["ts"] + request[-1].get("dur", 0)
    assert mark["ts"] < end < trace.slices("cuda_runtime")[-1]["ts"]


def test_a_collective_shows_its_bytes_and_communicator(framework):
    recording = framework.record(
        """
        with hip.rccl("ncclAllReduce", "QQQIIQQ", 1, 2, 1000, 9, 0, 0xC0, 0x70):
            hip.launch("_Z21ncclDevKernel_Genericv", stream=0x70)
        with hip.rccl("ncclSend", "QQIIQQ", 1, 5, 99, 1, 0xC0, 0x70), hip.rccl("ncclCommCount"):
            pass
        """,
        flags=STRICT,
    )
    trace = recording.export()

    reduce, send = (each["args"] for each in trace.slices("user_annotation"))
    assert (reduce["bytes"], reduce["dtype"], reduce["communicator"]) == (2000, "bfloat16", 0xC0)
    assert (send["count"], "bytes" in send) == (5, False)
    assert owners(trace, trace.slices("kernel")) == ["ncclAllReduce"]


def test_only_the_chosen_activities_are_recorded(trace_of):
    script = "hip.launch('k'); hip.copy(hip.CPU, hip.GPU_1, 1); hip.allocation('ALLOCATE', 2, 8, 8)"
    trace = trace_of(script, config={"activities": ["runtime", "copy"]})
    assert {e["cat"] for e in trace.events if e["ph"] in "XiC"} - {"Trace"} == {
        "cuda_runtime",
        "gpu_memcpy",
    }


def test_longer_records_and_unknown_kinds_pass_and_short_ones_are_counted(framework):
    trace = framework.record("""
        k = hip.load("k")
        for record in (248, 0), (0, 99), (120, 0), (16, 0):
            hip.submit(k, record=record)
        hip.submit(agent=hip.CPU, to=hip.GPU_0, record=(72, 0))
        hip.submit(k, agent=7)
        hip.submit(12345)
    """).export()

    assert [kernel["name"] for kernel in trace.slices("kernel")] == ["k", "unnamed kernel"]
    assert account(trace, "rocm")["dropped_by_reason"] == {
        "record too short": 3,
        "work on an unknown device": 1,
    }


@pytest.mark.unsanitized
def test_a_million_records_keep_memory_flat(framework):
    script = """
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * 4096
        k = hip.load("k")
        hip.launch(k, count=100_000, ns=0)
        before = resident()
        hip.launch(k, count=400_000, ns=0)
        print(resident() - before)
    """
    recording = framework.record(script, flags=["--strict", "--quiet"])

    # What is left of the pool's budget may still be taken.
    assert int(recording.stdout) < 20 << 20
    assert summary(framework.tracebay, recording.capture)["totals"]["records"] == 1_000_000
