"""The CUDA backend without a GPU: on a stand-in driver and CUPTI, and with no driver at all."""

import ctypes
import json
from collections import Counter

import pytest
from support.accounts import account
from support.backends import listed
from support.product import built

SYNC_EVENTS = {"cuda": {"sync_events": True}}


def names(trace, category):
    return [event["name"] for event in trace.slices(category)]


def test_each_kind_of_record_gets_kinetos_names_and_args(framework):
    script = "gpu.one_of_each(); print(os.getpid())"
    recording = framework.record(script, config=SYNC_EVENTS, flags=["--strict"])
    trace = recording.export()

    gemm, *_, node = kernels = trace.slices("kernel")
    assert [kernel["name"] for kernel in kernels] == [
        "void gemm<float>(float*, int)",
        "f",
        "ncclDevKernel_AllReduce()",
        "node",
        "node",
    ]
    assert (gemm["pid"], gemm["tid"], gemm["dur"]) == (0, 7, 2)
    assert gemm["args"] == {
        "device": 0,
        "context": 1,
        "stream": 7,
        "correlation": 2,
        "registers per thread": 64,
        "shared memory": 1536,
        "blocks per SM": 12,
        "warps per SM": 96,
        "grid": [264, 2, 3],
        "block": [128, 2, 1],
        "est. achieved occupancy %": 50,
    }
    assert (node["args"]["graph id"], node["args"]["graph node id"]) == (5, (5 << 32) + 2)
    assert node["args"]["est. achieved occupancy %"] == 13

    copy, peer_copy = trace.slices("gpu_memcpy")
    assert copy["name"] == "Memcpy HtoD (Pinned -> Device)"
    assert (copy["args"]["bytes"], copy["args"]["memory bandwidth (GB/s)"]) == (4000, 2)
    assert peer_copy["name"] == "Memcpy PtoP (Device -> Device)"
    keys = ("bytes", "fromDevice", "inDevice", "toDevice")
    assert [peer_copy["args"][key] for key in keys] == [1 << 20, 0, 0, 1]
    [fill] = trace.slices("gpu_memset")
    assert (fill["name"], fill["pid"], fill["args"]["bytes"]) == ("Memset (Device)", 1, 512)

    [recorded] = trace.slices("cuda_runtime", name="cudaEventRecord")
    keys = ("cuda_sync_kind", "device", "stream", "wait_on_stream")
    assert [
        [wait["args"].get(key) for key in (*keys, "wait_on_cuda_event_record_corr_id")]
        for wait in trace.slices("cuda_sync")
    ] == [
        ["Stream Wait Event", 1, 20, 7, recorded["args"]["correlation"]],
        ["Event Sync", 1, -1, -1, -1],
        ["Context Sync", 1, -1, None, None],
    ]

    assert names(trace, "cuda_driver") == ["cuLaunchKernel"]
    assert {call["tid"] for call in trace.slices("cuda_runtime")} == {int(recording.stdout)}
    assert trace.slices("cuda_runtime", name="cudaMalloc")[0]["args"]["error"] == 2
    arrows = Counter(end["id"] for end in trace.select(cat="ac2g", ph="f"))
    work = [*kernels, copy, peer_copy, fill]
    assert all(arrows[event["args"]["correlation"]] for event in work)
    device = trace.json["deviceProperties"][0]
    assert (device["name"], device["numSms"], device["computeMajor"]) == ("Stand-in GPU", 132, 9)


def test_by_default_only_calls_that_launch_copy_allocate_or_wait_are_traced(framework):
    usual = framework.record("gpu.one_of_each()").export()
    every = framework.record("gpu.one_of_each()", config={"cuda": {"all_api_calls": True}}).export()

    assert set(names(usual, "cuda_runtime")) == {
        *("cudaLaunchKernel", "cudaGraphLaunch", "cudaMalloc", "cudaMemcpyAsync"),
        *("cudaMemcpyPeerAsync", "cudaMemsetAsync", "cudaEventRecord", "cudaStreamWaitEvent"),
        *("cudaEventSynchronize", "cudaDeviceSynchronize"),
    }
    assert not usual.slices("cuda_sync")
    assert names(every, "cuda_runtime") == ["cudaGetDevice", *names(usual, "cuda_runtime")]


@pytest.mark.parametrize(
    ("activities", "expected"),
    [
        (["kernel"], {"kernel": 5}),
        (["communication"], {"kernel": 1}),
        (["copy", "driver"], {"gpu_memcpy": 2, "cuda_driver": 3}),
        (["fill", "sync", "overhead"], {"gpu_memset": 1, "cuda_sync": 3, "overhead": 1}),
    ],
)
def test_only_the_chosen_activities_are_recorded(framework, activities, expected):
    config = {"activities": activities, **SYNC_EVENTS}
    trace = framework.record("gpu.one_of_each()", config=config).export()

    assert Counter(e["cat"] for e in trace.select(ph="X") if e["cat"] != "Trace") == expected


@pytest.mark.parametrize("config", [{}, {"activities": ["kernel"]}])
def test_kernels_are_linked_to_operators_and_ranges(framework, config):
    script = """
        gpu.launch_kernels(1)
        with api.range("outer"):
            api.must(api.correlation_push(u64(41)))
            gpu.launch_kernels(2)
            api.must(api.correlation_pop())
        gpu.launch_kernels(1)
    """
    trace = framework.record(script, config=config).export()

    operators = [kernel["args"].get("External id") for kernel in trace.slices("kernel")]
    assert operators == [None, 41, 41, None]
    assert names(trace, "gpu_user_annotation") == ["outer"]


def test_unknown_and_unfinished_records_are_counted(framework):
    script = "gpu.odd_records(); gpu.cuptiActivityFlushAll(0); gpu.launch_kernels(1)"
    trace = framework.record(script).export()

    assert names(trace, "kernel") == ["tiny"]
    assert account(trace, "cuda")["dropped_by_reason"] == {"unknown kind of CUPTI record": 1}
    assert account(trace, "cuda")["left_out"] == 1


@pytest.mark.slow
def test_records_that_cupti_drops_for_want_of_a_buffer_are_counted(framework):
    result = framework.embed("""
        with api.session() as session:
            gpu.stand_in_hold_buffers()
            gpu.flood(1_300_000)
        print(json.dumps(api.counts(session)["cuda"]))
    """)

    counts = json.loads(result.stdout)
    assert "dropped by CUPTI" in counts["message"]
    assert counts["dropped"] > 0
    assert counts["written"] + counts["dropped"] == 1_300_000


def test_correlation_ids_stay_apart_when_cuptis_wrap(framework):
    trace = framework.record("""
        for _ in range(5):
            gpu.launch_kernels(1)
            gpu.cuptiActivityFlushAll(0)
            gpu.skip_correlations(2**30 - 1)
    """).export()

    expected = [1 + step * 2**30 for step in range(5)]
    for category in ("kernel", "cuda_runtime"):
        assert [event["args"]["correlation"] for event in trace.slices(category)] == expected


@pytest.mark.parametrize(
    ("script", "env", "reason"),
    [
        ("gpu.subscribe()", {}, "another CUPTI client is active"),
        ("gpu.launch_kernels(0); gpu.cuptiActivityFlushAll(0); gpu.take_over()", {}, "took over"),
        ("gpu.launch_kernels(0); gpu.stand_in_fail()", {}, "CUPTI met a fatal error"),
        ("", {"STAND_IN_REFUSES": 1}, "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"),
        ("", {"STAND_IN_CUPTI_VERSION": 17}, "(API version 17); those of CUDA 11.8 to 13"),
        ("", {"STAND_IN_CUPTI_VERSION": 140000}, "(API version 140000); those of CUDA 11.8 to 13"),
        ("", {"CUDA_INJECTION64_PATH": "none"}, 'CUDA_INJECTION64_PATH is "none"'),
    ],
)
def test_what_prevents_tracing_is_named_and_the_program_runs_on(framework, script, env, reason):
    recording = framework.record(f"{script}\ngpu.launch_kernels(2); print('done')", env=env)

    assert recording.stdout == "done\n"
    assert reason in recording.stderr
    assert not recording.export().slices("kernel")


def test_a_client_that_takes_over_while_a_buffer_is_out_is_noticed_too(framework):
    recording = framework.record("gpu.launch_kernels(1); gpu.take_over(); gpu.launch_kernels(1)")
    assert "another CUPTI client took over" in recording.stderr


def test_a_forked_child_is_traced_unless_its_parent_had_used_cuda(framework):
    recording = framework.record("""
        def in_child(count):
            if (child := os.fork()) == 0:
                gpu.launch_kernels(count)
                raise SystemExit
            assert os.waitpid(child, 0)[1] == 0
        in_child(2)
        gpu.launch_kernels(3)
        in_child(0)
    """)

    launches = recording.export().slices("cuda_runtime")
    assert sorted(Counter(call["pid"] for call in launches).values()) == [2, 3]
    assert len(list(recording.capture.glob("*.tbcap"))) == 2


@pytest.mark.concurrent
def test_threads_launch_while_buffers_are_flushed(framework):
    script = """
        gpu.launch_kernels(0)
        threads = [threading.Thread(target=gpu.launch_kernels, args=[2000]) for _ in range(3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    """
    trace = framework.record(script, flags=["--strict"]).export()

    assert (
        list(Counter(call["tid"] for call in trace.slices("cuda_runtime")).values()) == [2000] * 3
    )
    assert len(trace.slices("kernel")) == 6000


@pytest.mark.parametrize(
    ("settings", "error"),
    [({"all_api_calls": "yes"}, "must be true or false"), ({"x": 1}, 'unknown setting "x"')],
)
def test_a_bad_setting_is_named(framework, settings, error):
    recording = framework.record("print('ran')", config={"cuda": settings}, check=False)

    assert recording.returncode != 0
    assert recording.stdout == ""
    assert error in recording.stderr


def test_the_listing_finds_cupti_on_the_library_path(tracebay):
    folder = built("tests/plugins/cuda/libcupti.so.13").parent
    present = listed(tracebay, "cuda", env={"LD_LIBRARY_PATH": folder})
    absent = listed(tracebay, "cuda", env={"LD_LIBRARY_PATH": folder, "STAND_IN_NO_DEVICE": 1})

    assert present["available"]
    assert present["library"].startswith(f"{folder}/libcupti.so.13 (API version ")
    assert (absent["available"], absent["reason"]) == (False, "the NVIDIA driver finds no device")


def test_without_a_driver_it_is_unavailable_and_harmless(tracebay):
    built("plugins/cuda/cuda.so")
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        pass
    else:
        pytest.skip("this machine has an NVIDIA driver")

    entry = listed(tracebay, "cuda")
    recording = tracebay.record("cat", "/proc/self/maps", backends="cuda")

    assert not entry["available"]
    assert entry["reason"].startswith("no NVIDIA driver")
    assert "cuda.so" in recording.stdout
    assert "libcupti" not in recording.stdout


def test_a_cupti_that_would_time_events_on_the_device_is_not_asked_for_them(framework):
    env = {"STAND_IN_CUPTI_VERSION": 26}
    recording = framework.record("gpu.one_of_each()", config=SYNC_EVENTS, env=env)

    assert "waits do not name their events' streams" in recording.stderr
    [wait] = recording.export().slices("cuda_sync", name="Stream Wait Event")
    assert wait["args"]["wait_on_stream"] == -1


def test_the_cupti_of_cuda_11_8_is_found_by_its_own_name(tracebay, tmp_path):
    folder = built("tests/plugins/cuda/libcupti.so.13").parent
    (tmp_path / "libcuda.so.1").symlink_to(folder / "libcuda.so.1")
    (tmp_path / "libcupti.so.11.8").symlink_to(folder / "libcupti.so.13")
    env = {"LD_LIBRARY_PATH": tmp_path, "STAND_IN_DRIVER_VERSION": 11080}

    assert "libcupti.so.11.8 (API version " in listed(tracebay, "cuda", env=env)["library"]
