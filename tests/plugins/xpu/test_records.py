"""Records of every layout, from the mock PTI: versions, views, arguments and damaged buffers."""

from decimal import Decimal

import pytest
from support import xpu
from support.product import PLUGINS, SOURCE, Trace, compile_program

LAYOUTS = ["0.10.1", "0.11.0", "0.12.4", "0.17.0", "1.0.0"]


@pytest.fixture
def record(tracebay):
    def run(code, version="1.0.0", env=None, **options):
        program = xpu.program(f"  gpu().xpu_prepare()\n  if True:\n{code}")
        env = {**xpu.mock_pti(version), **(env or {})}
        return tracebay.record(*program, backends="xpu", env=env, **options)

    return run


def calls(recording, function):
    lines = (line.split() for line in recording.stdout.splitlines())
    return [tuple(map(int, words[1:])) for words in lines if words[:1] == [function]]


def flows(trace):
    return [(event["ph"], event["id"]) for event in trace.select(cat="ac2g")]


@pytest.mark.parametrize(
    ("version", "number", "ids", "classes"),
    [
        ("0.10.1", 1001, 0, 0),
        ("0.11.0", 1100, 14, 0),
        ("0.12.4", 1204, 0, 1),
        ("1.0.0", 10000, 0, 1),
        ("1.42.3", 14203, 0, 1),
    ],
)
def test_the_version_decides_how_calls_are_chosen(record, version, number, ids, classes):
    recording = record("    print(mock_calls())", version, {"TRACEBAY_LOG": "info"})
    assert f"PTI {version} ({number})" in recording.stderr
    assert len(set(calls(recording, "runtime_id"))) == ids
    assert calls(recording, "runtime_class") == [(1, 1, 0x7FFFFFFF)] * classes
    before_enabling = recording.stdout.split("enable 6 ")[0]
    assert "runtime_" not in before_enabling


@pytest.mark.parametrize(("version", "why"), [("0.9.0", "too old"), ("2.0.0", "major version")])
def test_an_unknown_version_is_refused(record, version, why):
    recording = record("    print(mock_calls())", version)
    assert f"PTI {version} is" in recording.stderr
    assert why in recording.stderr
    assert not recording.stdout.strip()


@pytest.mark.parametrize(
    ("activities", "views"),
    [
        (["copy"], {8, 10}),
        (["kernel", "runtime"], {1, 6, 7}),
        (["overhead"], {5}),
        (None, {1, 3, 6, 7, 8, 9, 10, 11, 12}),
    ],
)
def test_activities_choose_views(record, activities, views):
    config = {"activities": activities} if activities else None
    recording = record("    print(mock_calls())", config=config)
    assert {view for view, _, _ in calls(recording, "enable")} == views


def test_a_view_that_fails_does_not_end_the_others(record):
    recording = record("    write(kernel())", env={"MOCK_PTI_REFUSE": ",8,"})
    assert "cannot report copies: PTI_ERROR_NOT_IMPLEMENTED" in recording.stderr
    assert len(recording.export().slices("kernel")) == 1


@pytest.mark.parametrize("version", LAYOUTS)
def test_a_launch_and_its_kernel_are_joined(record, version):
    trace = record("    write(api_call(), kernel())", version).export()
    assert [call["name"] for call in trace.slices("xpu_runtime")] == ["urEnqueueKernelLaunch"]
    assert flows(trace) == [("s", 7), ("f", 7)]
    assert trace.json["xpupti_version"] == version


@pytest.mark.parametrize(("version", "used", "engine"), [("1.0.0", 528, 2), ("0.17.0", 472, None)])
def test_records_of_different_lengths_share_a_buffer(record, version, used, engine):
    recording = record("    print(write(kernel(), peer_copy(), copy()))", version)
    assert int(recording.stdout) == used
    trace = recording.export()
    work = trace.slices("kernel") + trace.slices("gpu_memcpy")
    assert [event["args"].get("engine_ordinal") for event in work] == [engine] * 3


def test_a_newer_minor_version_may_lengthen_its_records(record):
    trace = record("    write(kernel('a') + bytes(24), kernel('b') + bytes(24))", "1.9.0").export()
    kernels = trace.slices("kernel")
    assert [(k["name"], k["args"]["engine_index"]) for k in kernels] == [("a", 3), ("b", 3)]


def test_a_driver_call_has_no_flow_and_an_instant_copy_no_bandwidth(record):
    trace = record("    write(api_call(3, 1, 55), api_call(), kernel(), copy(duration=0))").export()
    assert [call["name"] for call in trace.slices("xpu_driver")] == [
        "zeCommandListAppendLaunchKernel"
    ]
    assert flows(trace) == [("s", 7), ("f", 7)]
    [copy] = trace.slices("gpu_memcpy")
    assert copy["args"]["bytes"] == 4096
    assert "memory bandwidth (GB/s)" not in copy["args"]


def test_a_call_is_named_from_its_own_group(record):
    trace = record("    write(api_call(6, 4, 55), api_call(6, 3, 999, 8))").export()
    assert [call["name"] for call in trace.slices("xpu_runtime")] == [
        "zeCommandListAppendLaunchKernel",
        "API 999 of group 3",
    ]


def test_a_call_without_a_thread_is_not_put_on_the_thread_that_read_it(record):
    trace = record("    write(record(6, 48, span(8), {24: 3, 28: 108, 40: 1}))").export()
    assert [call["tid"] for call in trace.slices("xpu_runtime")] == [9999999]


def test_kernel_arguments(record):
    code = """
    begun = time.time_ns()
    write(kernel('k<"a">', sycl_queue=2**40, more={32: "C:\\\\k.cpp", 40: 12, 128: begun, 136: 5}))
    """
    [kernel] = record(code).export().slices("kernel")
    args = kernel["args"]
    assert kernel["name"] == 'k<"a">'
    assert (args["source_file_name"], args["source_line_number"]) == ("C:\\k.cpp", 12)
    assert (args["sycl queue"], args["kernel_id"]) == (2**40, 5)
    assert args["context"] == "0x0000000000000063"
    assert args["l0 queue"] == "0x0000000000000010"
    assert Decimal(args["appended"]) == kernel["ts"] - Decimal("0.3")
    assert args["submitted_rel_to_start"] == "-0.200"
    assert Decimal(args["sycl_task_begin"]) < kernel["ts"]
    assert "sycl_enqk_begin" not in args


def test_queues_become_small_streams(record):
    code = "    write(*(kernel(queue=q) for q in (2**47 + 8, 2**46 + 8, 2**47 + 8)))"
    first, second, third = record(code).export().slices("kernel")
    assert first["args"]["stream"] == third["args"]["stream"] != second["args"]["stream"]
    assert {first["args"]["stream"], second["args"]["stream"]} == {1, 2}
    assert first["args"]["l0 queue"] == "0x0000800000000008"
    assert "sycl queue" not in first["args"]


@pytest.mark.parametrize(("version", "stream"), [("0.13.1", 4), ("0.14.0", 6)])
def test_a_fills_queue_is_trusted_only_where_pti_sets_it(record, version, stream):
    trace = record("    write(kernel(sycl_queue=4), fill(sycl_queue=6))", version).export()
    assert trace.slices("gpu_memset")[0]["args"]["stream"] == stream


def test_devices_that_level_zero_does_not_list(record):
    code = """
    write(kernel("stranger", device=bytes([7]) * 16), kernel("known", device=GPU[1], queue=0x20))
    write(copy(device=bytes(16), queue=0x20, types=(1, 1)))
    """
    trace = record(code).export()
    assert [(k["name"], k["pid"]) for k in trace.slices("kernel")] == [
        ("stranger", 2),
        ("known", 1),
    ]
    [copy] = trace.slices("gpu_memcpy")
    assert (copy["name"], copy["pid"]) == ("Memcpy H2H (HOST -> HOST)", 1)


def test_the_order_of_devices_can_be_set(record):
    config = {"xpu": {"Device_Order": " A1A1A1A1-a1a1-a1a1-a1a1-a1a1a1a1a1a1 "}}
    [copy] = record("    write(peer_copy())", config=config).export().slices("gpu_memcpy")
    assert (copy["pid"], copy["args"]["fromDevice"], copy["args"]["toDevice"]) == (1, 1, 0)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"libary": "/x"}, 'unknown setting "libary"'),
        ({"library": 3}, "library must be a string"),
        ({"library": "libpti_view.so"}, "absolute path"),
        ({"telemetry": "yes"}, "telemetry must be true or false"),
        ({"metrics": [1, 2]}, "metrics must be a list of names"),
        ({"metrics": ["GpuTime", 2, "L3_HIT"]}, "metrics must be a list of names"),
        ({"metrics": "GpuTime,,L3_HIT"}, "metrics has an empty name"),
        ({"metrics": "GpuTime, GpuTime"}, "metrics names GpuTime twice"),
        ({"metrics": [f"m{n}" for n in range(33)]}, "at most 32"),
        ({"device_order": "0,1"}, '"0" is not a UUID'),
        ({"device_order": f"{'a' * 32},{'A' * 32}"}, "twice"),
    ],
)
def test_a_bad_setting_is_named(tracebay, settings, complaint):
    recording = tracebay.record("true", backends="xpu", config={"xpu": settings}, check=False)
    assert recording.returncode != 0
    assert complaint in recording.stderr


def test_each_setting_has_help_and_is_in_the_manual(tracebay):
    source = """
    #include <stdio.h>
    #include <tracebay/plugin.h>
    int main(void) {
      const tracebay_settings_extension* help =
          tracebay_plugin_entry(TRACEBAY_ABI_VERSION)->get_extension(TRACEBAY_EXTENSION_SETTINGS);
      for (size_t index = 0; index < help->setting_count; ++index) puts(help->settings[index].key);
    }
    """
    link = [PLUGINS / "xpu.so", f"-Wl,-rpath,{PLUGINS}", "-Wl,--allow-shlib-undefined"]
    *keys, last = tracebay.execute(
        compile_program(tracebay, source, *link, name="p.c")
    ).stdout.split()
    refusal = tracebay.record("true", backends="xpu", config={"xpu": {"x": 1}}, check=False)
    assert f"there are {', '.join(keys)} and {last}" in refusal.stderr
    manual = (SOURCE / "docs/backends/xpu.md").read_text()
    assert all(f"\n| `{key}` |" in manual for key in [*keys, last])


@pytest.mark.parametrize(
    ("version", "layout", "sizes"),
    [
        ("0.17.0", "56, {**span(8), 32: 1, 40: 77, 48: 'allreduce'}", {}),
        (
            "1.0.0",
            "64, {**span(8), 32: 10, 40: 20, 48: 77, 56: 'allreduce'}",
            {"bytes sent": 10, "bytes received": 20},
        ),
    ],
)
def test_communication(record, version, layout, sizes):
    trace = record(f"    write(record(12, {layout}, {{28: os.getpid()}}))", version).export()
    [event] = trace.slices("collective_comm")
    assert event["name"] == "xccl::allreduce"
    assert event["args"] == {"Communicator_id": 77, **sizes}


def test_synchronisation_and_overhead(record):
    code = """
    write(record(11, 72, {24: 0xE, **span(32)}, {4: 7, 48: os.getpid(), 56: 2, 64: 55, 68: 1}))
    write(record(5, 56, {**span(8), 32: 3, 40: 370}, {24: os.getpid(), 48: 3}))
    """
    trace = record(code, config={"activities": "all"}).export()
    args = trace.slices("xpu_sync")[0]["args"]
    assert (args["Type"], args["Number_wait_events"]) == ("HOST_DEVICE", 2)
    assert args["Event_handle"] == "0x000000000000000e"
    [overhead] = trace.slices("overhead", name="Buffer Flush")
    assert overhead["args"] == {
        "overhead cost": 370,
        "overhead count": 3,
        "overhead occupancy": "37%",
    }


def test_a_barrier_waits_until_its_queue_shows_its_device(record):
    code = (
        "    write(barrier(0x20), barrier(0x30), kernel(device=GPU[1], queue=0x20, sycl_queue=4))"
    )
    recording = record(code)
    [barrier] = recording.export().slices("xpu_sync")
    assert (barrier["pid"], barrier["args"]["stream"]) == (1, 4)
    assert "barrier on a queue whose device is unknown" in recording.stderr


def test_hta_takes_no_barrier_for_a_wait_of_the_host(tracebay, record):
    recording = record("    write(api_call(), kernel(), barrier())")
    tracebay.run("export", recording.capture, "--for", "hta", "-o", "hta")
    [file] = (tracebay.folder / "hta").iterdir()
    names = [event["name"] for event in Trace(file).select(ph="X")]
    assert "API 39 of group 1" in names
    assert "cudaDeviceSynchronize" not in names


@pytest.mark.parametrize(("version", "waits"), [("0.11.0", {32, 73, 84, 150}), ("0.15.0", set())])
def test_before_its_class_has_them_each_driver_call_is_chosen(record, version, waits):
    chosen = calls(record("    print(mock_calls())", version), "driver_id")
    appends = {*range(39, 49), 55, 56, 57, 157}
    assert {number for _, _, number in chosen} == {31, *appends, *waits}


def test_many_threads_need_no_flush_while_the_views_are_on(record):
    code = """
    for _ in range(4500):
        write(kernel())
        pti().mock_pti_end_thread()
    write(*(kernel() for _ in range(20)))
    time.sleep(1.1)  # The host flushes at least once a second.
    print(mock_calls())
    """
    recording = record(code)
    assert not calls(recording, "flush")
    assert len(recording.export().slices("kernel")) == 4520


def test_ids_link_across_buffers_and_beyond_32_bits(record):
    code = """
    with annotate("step") as step, operator(2**40 + 1):
        pass
    print(mock_calls())
    # Written outside the range, so that only PTI's ids can link them.
    for data in external_id(2, 2**40 + 1), external_id(3, step), api_call(), kernel():
        write(data)
        pti().ptiFlushAllViews()
    """
    recording = record(code)
    assert (2, 2**40 + 1, 0) in calls(recording, "push")
    assert [kind for kind, _, _ in calls(recording, "pop")] == [2, 3]
    trace = recording.export()
    assert trace.slices("kernel")[0]["args"]["External id"] == 2**40 + 1
    assert [span["name"] for span in trace.slices("gpu_user_annotation")] == ["step"]


def test_without_call_views_it_says_once_that_ranges_cannot_be_linked(record):
    code = """
    for _ in range(3):
        with annotate("step"):
            write(kernel())
    """
    recording = record(code, "0.10.1", {"MOCK_PTI_REFUSE": ",6,"})
    assert recording.stderr.count("ranges cannot be linked") == 1
    assert not recording.export().slices("gpu_user_annotation")


def test_launches_without_kernels_give_a_warning(record):
    recording = record("    write(*(api_call(correlation=n) for n in range(1, 11)))")
    assert "10 launches" in recording.stderr


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        ("write(record(40, 32)); write(kernel('last'))", "unknown kind of record"),
        ("write(copy()[:64]); write(kernel('last'))", "record shorter than its kind"),
        ("write(kernel('last')); write(record(41, 32), declare=False)", "unreadable rest"),
        ("write(kernel('last')); write(kernel()[:96], declare=False)", "unreadable rest"),
    ],
)
def test_a_record_that_cannot_be_read_is_counted(record, damage, reason):
    recording = record(f"    write(kernel('first')); {damage}")
    assert reason in recording.stderr
    assert [kernel["name"] for kernel in recording.export().slices("kernel")] == ["first", "last"]


@pytest.mark.concurrent
def test_records_are_read_in_place_whole_and_once(record):
    code = """
    write(kernel("whole"))
    halves = kernel("halved")
    write(halves[:96], declare=False)
    time.sleep(1.2)  # The host flushes at least once a second.
    write(halves[96:], declare=False)
    write(*(kernel("many") for _ in range(500)))
    """
    kernels = record(code).export().slices("kernel")
    assert [kernel["name"] for kernel in kernels] == ["whole", "halved"] + ["many"] * 500
    assert {kernel["dur"] for kernel in kernels} == {5}


def test_a_killed_program_keeps_what_pti_still_held(record):
    code = "    write(kernel()); time.sleep(1.5); os.kill(os.getpid(), 9)"
    assert len(record(code, check=False).export().slices("kernel")) == 1
