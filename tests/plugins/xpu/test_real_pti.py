"""Real PTI and the real Level Zero loader, over the stand-in driver."""

from collections import Counter
from decimal import Decimal

import pytest
from support import xpu
from support.product import PLUGINS, Trace, built

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

STACKS = [(version, "new") for version in xpu.VERSIONS] + [("0.10.1", "old")]
every_stack = pytest.mark.parametrize(("version", "loader"), STACKS)
every_version = pytest.mark.parametrize("version", xpu.VERSIONS)


def linked_program():
    return built("tests/plugins/xpu/xpu_program")


def names(trace):
    return Counter(kernel["name"] for kernel in trace.slices("kernel"))


def check_workload(trace):
    upload, between, within = trace.slices("gpu_memcpy")
    [kernel] = trace.slices("kernel")
    [fill] = trace.slices("gpu_memset")
    assert [(e["name"], e["pid"], e["dur"]) for e in (upload, kernel, fill, between, within)] == [
        ("Memcpy H2D (HOST -> DEVICE)", 0, 2),
        ("gemm(float*, int)", 0, 5),
        ("Memset (0 -> DEVICE)", 1, 1),
        ("Memcpy D2D (DEVICE -> DEVICE)", 0, 2),
        ("Memcpy D2D (DEVICE -> DEVICE)", 0, 2),
    ]
    assert {event["args"]["bytes"] for event in (upload, fill, between, within)} == {4096}
    assert upload["args"]["memory bandwidth (GB/s)"] == Decimal("2.048")
    assert fill["args"]["memory bandwidth (GB/s)"] == Decimal("4.096")
    assert (between["args"]["fromDevice"], between["args"]["toDevice"]) == (0, 1)
    assert "fromDevice" not in within["args"]
    assert "sycl_task_begin" not in kernel["args"]
    assert kernel["tid"] == upload["tid"]
    assert upload["args"]["l0 call"].startswith("zeCommandListAppendMemoryCopy")
    assert upload["ts"] < kernel["ts"] < fill["ts"] < between["ts"]


@every_stack
def test_a_linked_program(tracebay, version, loader):
    recording = tracebay.record(linked_program(), env=xpu.real_pti(version, loader=loader))
    trace = recording.export()
    check_workload(trace)
    assert trace.json["xpupti_version"] == version
    assert [d["name"] for d in trace.json["deviceProperties"]] == [
        "Stand-in GPU 0",
        "Stand-in GPU 1",
    ]
    # conda-forge builds PTI without SYCL.
    assert ("cannot report runtime calls" in recording.stderr) == (version == "0.10.1")
    assert ("warning: xpu" in recording.stderr) == (version == "0.10.1")
    assert ("engine_ordinal" in trace.slices("kernel")[0]["args"]) == (version == "1.2.0")
    assert not trace.slices("overhead")


@every_stack
def test_python_that_loads_level_zero_late(tracebay, version, loader):
    env = xpu.real_pti(version, loader=loader)
    check_workload(tracebay.record(*xpu.program("  gpu().xpu_workload()"), env=env).export())


def test_a_library_that_works_while_it_is_loaded(tracebay):
    code = f"  ctypes.CDLL({str(built('tests/plugins/xpu/libxpu_constructor.so'))!r})"
    check_workload(tracebay.record(*xpu.program(code), env=xpu.real_pti()).export())


@every_version
def test_a_peer_copy_is_on_its_source_whichever_device_ran_it(tracebay, version):
    code = """
    for source, runner in (0, 0), (0, 1), (1, 0), (1, 1):
        gpu().xpu_copy(source, 1 - source, runner)
    """
    config = {"activities": ["copy"]}
    trace = tracebay.record(*xpu.program(code), env=xpu.real_pti(version), config=config).export()
    copies = trace.slices("gpu_memcpy")
    routes = [(c["pid"], c["args"]["fromDevice"], c["args"]["toDevice"]) for c in copies]
    assert routes == [(0, 0, 1), (0, 0, 1), (1, 1, 0), (1, 1, 0)]


@every_version
def test_overhead_when_it_is_asked_for(tracebay, version):
    config = {"activities": "all"}
    trace = tracebay.record(linked_program(), env=xpu.real_pti(version), config=config).export()
    assert any(event["args"].get("overhead count") for event in trace.slices("overhead"))
    check_workload(trace)


@pytest.mark.parametrize("version", xpu.VERSIONS[1:])
def test_driver_calls_and_synchronisation(tracebay, version):
    trace = tracebay.record(linked_program(), env=xpu.real_pti(version)).export()
    assert Counter(call["name"] for call in trace.slices("xpu_driver")) == {
        "zeCommandListAppendMemoryCopy": 3,
        "zeCommandListAppendMemoryFill": 1,
        "zeCommandListAppendLaunchKernel": 1,
        "zeEventHostSynchronize": 5,
    }
    [launch] = trace.slices("xpu_driver", name="zeCommandListAppendLaunchKernel")
    [kernel] = trace.slices("kernel")
    assert launch["args"]["correlation"] == kernel["args"]["correlation"]
    assert launch["ts"] < kernel["ts"] < launch["ts"] + launch["dur"]
    waits = [(wait["name"], wait["args"]["Type"]) for wait in trace.slices("xpu_sync")]
    assert waits == [("zeEventHostSynchronize", "HOST_EVENT")] * 5


@pytest.mark.parametrize("version", xpu.VERSIONS[1:])
def test_rarer_work_has_its_calls_and_barriers_are_on_their_device(tracebay, version):
    code = """
    with operator(5):
        gpu().xpu_rare_work()
    gpu().xpu_barriers(1)
    gpu().xpu_launch_on(1, b"after", 1)
    """
    recording = tracebay.record(*xpu.program(code), env=xpu.real_pti(version))
    trace = recording.export()
    calls = {call["args"]["correlation"]: call["name"] for call in trace.slices("xpu_driver")}
    work = trace.slices("kernel", name="rare") + trace.slices("gpu_memcpy")
    barriers = [wait for wait in trace.slices("xpu_sync") if "BARRIER" in wait["args"]["Type"]]
    assert [calls.get(event["args"]["correlation"]) for event in work + barriers] == [
        "zeCommandListAppendLaunchCooperativeKernel",
        "zeCommandListAppendLaunchKernelIndirect",
        "zeCommandListAppendMemoryCopyFromContext",
        "zeCommandListAppendBarrier",
        "zeCommandListAppendMemoryRangesBarrier",
    ]
    assert [event["args"]["External id"] for event in work] == [5] * 3
    [after] = trace.slices("kernel", name="after")
    assert [(barrier["pid"], barrier["tid"]) for barrier in barriers] == [(1, after["tid"])] * 2
    assert "warning" not in recording.stderr


@pytest.mark.parametrize(
    ("first", "flags", "has_npu", "warns"),
    [
        ("pass", 2, False, True),
        ("pass", 0, True, True),
        ("pass", 0, False, False),
        ("pass", 1, True, False),
        ("loader.zeInit(1)", 2, True, False),  # That finds no NPU without us either.
    ],
)
def test_a_zeinit_that_comes_too_late_for_the_npu(tracebay, first, flags, has_npu, warns):
    code = f"""
    loader = ctypes.CDLL("libze_loader.so.1")
    {first}
    gpus = struct.pack("IPI", 0x20021, 0, 1)
    assert loader.zeInitDrivers(ctypes.byref(ctypes.c_uint32()), None, gpus) == 0
    loader.zeInit({flags})
    """
    if has_npu:
        (tracebay.folder / "libze_intel_npu.so.1").touch()
    env = xpu.library_path(xpu.real_pti()["LD_LIBRARY_PATH"], tracebay.folder)
    assert ("finds no NPU" in tracebay.record(*xpu.program(code), env=env).stderr) == warns


def test_patching_imports_leaves_pages_as_they_were(tracebay):
    """0.17 has both its libraries patched."""
    code = """
    gpu().xpu_prepare()
    ctypes.CDLL("libpti_view.so.0"), ctypes.CDLL("libpti.so")
    print(protections("libpti_view.so"), protections("libpti.so"))
    """
    program, env = xpu.program(code), xpu.real_pti("0.17.0")
    assert tracebay.record(*program, env=env).stdout == tracebay.execute(*program, env=env).stdout


@pytest.mark.parametrize("version", xpu.VERSIONS[1:])
def test_ranges_reach_device_work(tracebay, version):
    code = """
    gpu().xpu_launch(b"before", 1)
    with annotate("step"), operator(2**40 + 1):
        gpu().xpu_launch(b"inside", 1)
    gpu().xpu_launch(b"after", 1)
    """
    trace = tracebay.record(*xpu.program(code), env=xpu.real_pti(version)).export()
    kernels = trace.slices("kernel")
    assert [kernel["args"].get("External id") for kernel in kernels] == [None, 2**40 + 1, None]
    [span] = trace.slices("gpu_user_annotation")
    assert span["name"] == "step"
    assert span["ts"] <= kernels[1]["ts"] < span["ts"] + span["dur"] < kernels[2]["ts"]


def test_the_first_range_may_open_before_level_zero_starts(tracebay):
    code = """
    with annotate("all"), operator(5):
        gpu().xpu_launch(b"k", 1)
    """
    trace = tracebay.record(*xpu.program(code), env=xpu.real_pti()).export()
    assert trace.slices("kernel")[0]["args"]["External id"] == 5
    assert [span["name"] for span in trace.slices("gpu_user_annotation")] == ["all"]


@every_stack
def test_a_delayed_start_records_queues_that_are_older(tracebay, version, loader):
    code = """
    gpu().xpu_launch(b"early", 1)
    while not recording():
        time.sleep(0.05)
    time.sleep(0.3)
    gpu().xpu_workload()
    """
    env = xpu.real_pti(version, loader=loader)
    check_workload(tracebay.record(*xpu.program(code), env=env, flags=["--delay", "2"]).export())


@every_stack
def test_repeated_sessions_share_nothing(tracebay, tmp_path, version, loader):
    code = """
    with session("first.json"):
        gpu().xpu_launch(b"first", 3)
        call("correlation_push", ctypes.c_uint64(11))
    gpu().xpu_launch(b"between", 2)
    with session("second.json"):
        gpu().xpu_workload()
    with session("third.json"):
        gpu().xpu_launch(b"third", 1)
    """
    tracebay.execute(*xpu.program(code), env=xpu.real_pti(version, loader=loader))
    assert names(Trace(tmp_path / "first.json")) == {"first": 3}
    check_workload(Trace(tmp_path / "second.json"))
    [third] = Trace(tmp_path / "third.json").slices("kernel")
    assert third["name"] == "third"
    assert "External id" not in third["args"]


@every_version
def test_a_session_may_start_late_and_costs_nothing_after_it(tracebay, tmp_path, version):
    code = """
    gpu().xpu_launch(b"before", 5)
    with session("trace.json"):
        gpu().xpu_workload()
    during = driver_count("time_queries")
    gpu().xpu_launch(b"after", 5)
    print(during, driver_count("time_queries"))
    """
    result = tracebay.execute(*xpu.program(code), env=xpu.real_pti(version))
    check_workload(Trace(tmp_path / "trace.json"))
    assert result.stdout.split() == ["5", "5"]


def test_a_session_that_starts_too_late_for_an_old_loader_says_so(tracebay):
    code = """
    gpu().xpu_prepare()
    with session("trace.json"):
        gpu().xpu_workload()
    """
    result = tracebay.execute(*xpu.program(code), env=xpu.real_pti("0.10.1", loader="old"))
    assert "ZE_ENABLE_TRACING_LAYER=1" in result.stderr


@every_version
def test_busy_threads_lose_nothing(tracebay, version):
    code = """
    def launch(name, counts):
        gpu().xpu_prepare()
        ready.wait()
        end = time.monotonic() + 1.2
        while time.monotonic() < end:
            gpu().xpu_launch(name.encode(), 50)
            counts[name] += 50
            time.sleep(0.005)

    counts = dict.fromkeys(["one", "two", "three"], 0)
    ready = threading.Barrier(len(counts))
    threads = [threading.Thread(target=launch, args=(name, counts)) for name in counts]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(*counts.values())
    """
    config = {"activities": ["kernel"]}
    recording = tracebay.record(*xpu.program(code), env=xpu.real_pti(version), config=config)
    launched = dict(zip(["one", "two", "three"], map(int, recording.stdout.split()), strict=True))
    assert names(recording.export()) == launched


@every_version
def test_a_child_forked_from_a_traced_process_exits(tracebay, version):
    code = """
    gpu().xpu_launch(b"k", 1)
    assert in_child(lambda: None) == 0
    gpu().xpu_launch(b"k", 1)
    """
    trace = tracebay.record(*xpu.program(code), env=xpu.real_pti(version)).export()
    assert names(trace) == {"k": 2}


def test_its_threads_take_no_signals(tracebay):
    code = """
    gpu().xpu_workload()
    for thread in os.listdir("/proc/self/task"):
        status = dict(line.split(":", 1) for line in open(f"/proc/self/task/{thread}/status"))
        assert (int(status["SigBlk"], 16) >> 14 & 1) == (int(thread) != os.getpid()), status
    """
    check_workload(tracebay.record(*xpu.program(code), env=xpu.real_pti()).export())


@pytest.mark.parametrize("first", ["gpu().xpu_launch(b'ours', 1)", "pass"])
def test_it_steps_aside_for_another_tool(tracebay, first):
    code = f"""
    {first}
    rival = Rival()
    gpu().xpu_launch(b"theirs", 1)
    rival.stop()
    print(rival.foreign, rival.bytes)
    """
    recording = tracebay.record(*xpu.program(code), env=xpu.real_pti())
    assert "another tool in this process took over PTI" in recording.stderr
    assert recording.stdout.split() == ["0", "184"]
    assert names(recording.export()) == ({"ours": 1} if "ours" in first else {})


@every_stack
def test_a_loader_without_a_driver_is_survived(tracebay, version, loader):
    env = {**xpu.real_pti(version, loader=loader, driver=False), "ZE_ENABLE_ALT_DRIVERS": "/none"}
    code = "  assert ctypes.CDLL('libze_loader.so.1').zeInit(1) != 0"
    recording = tracebay.record(*xpu.program(code), env=env)
    assert "the Level Zero loader finds no GPU driver" in recording.stderr
    assert not recording.export().slices("kernel")
    assert "finds no GPU driver" in tracebay.run("plugins", env=env).stdout


def test_without_a_loader_the_version_is_still_known(tracebay, tmp_path, peer):
    # The dynamic linker stops at an empty file, which hides the system's loader.
    (tmp_path / "libze_loader.so.1").touch()
    env = xpu.library_path(tmp_path, peer("pti-0.10.1") / "lib")
    listing = tracebay.run("plugins", env=env).stdout
    assert "no Level Zero loader" in listing
    assert "PTI 0.10.1" in listing


def test_the_wheel_of_0_11_lacks_its_core(tracebay):
    recording = tracebay.record(linked_program(), env=xpu.real_pti("0.11.0"))
    assert "PTI 0.11.0 cannot load its core library" in recording.stderr
    assert "libpti.so: cannot open shared object file" in recording.stderr


def test_it_keeps_the_plugin_contract(tracebay):
    env = {
        **xpu.real_pti(),
        "WORKLOAD_LIBRARY": xpu.workload(),
        "WORKLOAD_FUNCTION": "xpu_workload",
    }
    adapter = built("tests/cli/check/libworkload.so")
    report = tracebay.run("check-plugin", PLUGINS / "xpu.so", "--workload", adapter, env=env).stdout
    assert "passed   records\n" in report
