"""The OpenCL backend on PoCL. OCL_ICD_VENDORS picks another driver; add `-k "not on_pocl"` then."""

import itertools
import signal
import subprocess
import time
from collections import Counter

import pytest
from support.accounts import account
from support.backends import listed
from support.framework import Framework
from support.product import COMMAND, PLUGINS, built, environment

DEVICE_CATEGORIES = ("kernel", "gpu_memcpy", "gpu_memset")


@pytest.fixture
def scenario(tracebay):
    def record(name, **options):
        program = built("tests/plugins/opencl/scenarios")
        return tracebay.record(program, name, backends="opencl", **options)

    return record


def record_known_counts(tracebay, rounds, **options):
    program = built("tests/plugins/opencl/known_counts")
    return tracebay.record(program, rounds, backends="opencl", **options)


def device_work(trace):
    return [event for event in trace.select(ph="X") if event["cat"] in DEVICE_CATEGORIES]


def names(events):
    return Counter(event["name"] for event in events)


def assert_work_follows_its_launch(trace):
    calls = {call["args"]["correlation"]: call for call in trace.slices("opencl_runtime")}
    arrows = {(end["id"], end["ph"]) for end in trace.select(cat="ac2g")}
    for work in device_work(trace):
        correlation = work["args"]["correlation"]
        assert calls[correlation]["name"].startswith("clEnqueue")
        assert work["ts"] >= calls[correlation]["ts"]
        assert {(correlation, "s"), (correlation, "f")} <= arrows


def test_a_program_with_known_counts_gives_exactly_those(tracebay):
    recording = record_known_counts(tracebay, 50, flags=["--strict"])
    trace = recording.export()

    assert recording.stdout == "ok\n"
    assert names(trace.slices("kernel")) == {"add_one": 150}
    assert names(trace.slices("gpu_memset")) == {"Memset (Buffer)": 50}
    assert names(trace.slices("gpu_memcpy")) == {
        "Memcpy HtoD (Host -> Buffer)": 50,
        "Memcpy DtoD (Buffer -> Buffer)": 50,
        "Memcpy DtoH (Buffer -> Host)": 50,
    }
    assert names(trace.slices("opencl_runtime")) == {
        "clEnqueueNDRangeKernel": 150,
        "clEnqueueWriteBuffer": 50,
        "clEnqueueFillBuffer": 50,
        "clEnqueueCopyBuffer": 50,
        "clEnqueueReadBuffer": 50,
        "clFinish": 50,
    }
    assert_work_follows_its_launch(trace)
    for read, finish in zip(
        trace.slices("gpu_memcpy", name="Memcpy DtoH (Buffer -> Host)"),
        trace.slices("opencl_runtime", name="clFinish"),
        strict=True,
    ):
        assert read["ts"] + read["dur"] <= finish["ts"] + finish["dur"]
    for earlier, later in itertools.pairwise(device_work(trace)):
        assert earlier["ts"] + earlier["dur"] <= later["ts"]
    for copy in trace.slices("gpu_memcpy"):
        assert copy["args"]["bytes"] == 4096
        bandwidth = float(copy["args"]["memory bandwidth (GB/s)"])
        assert bandwidth == pytest.approx(4.096 / float(copy["dur"]), rel=0.05)
    [device] = trace.json["deviceProperties"]
    assert device["name"] and device["platform"]
    assert device["totalGlobalMem"] > 0


def test_on_pocl_every_kind_of_command_has_its_name_and_size(scenario):
    trace = scenario("every_command").export()

    shapes = [
        (k["name"], *(k["args"].get(key) for key in ("global size", "block", "grid")))
        for k in trace.slices("kernel")
    ]
    assert shapes == [
        ("add_one", [16, 6, 2], [4, 3, 1], [4, 2, 2]),
        ("add_one", [16, 6, 1], None, None),
        ("add_one", [1, 1, 1], [1, 1, 1], [1, 1, 1]),
        ("native kernel", None, None, None),
    ]
    assert [(e["name"], e["args"]["bytes"]) for e in device_work(trace)[4:]] == [
        ("Memcpy HtoD (Host -> Buffer)", 32),
        ("Memcpy DtoD (Buffer -> Buffer)", 32),
        ("Memcpy DtoH (Buffer -> Host)", 32),
        ("Memcpy DtoH (Map)", 100),
        ("Memcpy (Unmap)", 100),
        ("Memcpy DtoH (Map)", 200),
        ("Memcpy HtoD (Unmap)", 200),
        ("Memcpy (Map)", 300),
        ("Memcpy HtoD (Unmap)", 300),
        ("Memcpy (Migrate)", 8192),
        ("Memset (Image)", 128),
        ("Memcpy HtoD (Host -> Image)", 128),
        ("Memcpy DtoD (Image -> Image)", 128),
        ("Memcpy DtoD (Image -> Buffer)", 128),
        ("Memcpy DtoD (Buffer -> Image)", 128),
        ("Memcpy DtoH (Image -> Host)", 128),
        ("Memcpy DtoH (Map)", 128),
        ("Memcpy (Unmap)", 128),
        ("Memset (SVM)", 512),
        ("Memcpy (SVM)", 256),
        ("Memcpy DtoH (Map)", 256),
        ("Memcpy HtoD (Unmap)", 256),
        ("Memcpy (Migrate)", 256),
    ]
    assert [(c["name"], c["args"].get("error")) for c in trace.slices("opencl_runtime")[-5:]] == [
        ("clEnqueueMarkerWithWaitList", None),
        ("clEnqueueBarrierWithWaitList", None),
        ("clEnqueueReadBuffer", -30),
        ("clEnqueueMapBuffer", -30),
        ("clFinish", None),
    ]
    assert_work_follows_its_launch(trace)


def test_the_program_sees_what_it_would_untraced(tracebay, scenario):
    program = built("tests/plugins/opencl/scenarios")
    untraced = tracebay.execute(program, "observations").stdout
    without_session = tracebay.execute(
        program, "observations", env={"OPENCL_LAYERS": PLUGINS / "opencl.so"}
    )
    recording = scenario("observations")

    assert "profiling: status -7" in untraced
    assert "profiling: status 0" in untraced
    assert (without_session.stdout, without_session.stderr) == (untraced, "")
    assert recording.stdout == untraced
    assert untraced.endswith(f"kernels run: {len(recording.export().slices('kernel'))}\n")


def assert_each_device_has_its_kernels(trace, device_count):
    streams = Counter((k["args"]["device"], k["args"]["stream"]) for k in trace.slices("kernel"))
    assert sorted((device, count) for (device, _), count in streams.items()) == [
        (device, device + 1) for device in range(device_count) for _ in range(2)
    ]
    assert_work_follows_its_launch(trace)


def test_on_pocl_devices_keep_the_order_in_which_the_program_listed_them(scenario):
    trace = scenario("devices", env={"POCL_DEVICES": "basic pthread"}).export()

    assert_each_device_has_its_kernels(trace, 2)
    devices = sorted(trace.json["deviceProperties"], key=lambda device: device["id"])
    is_basic = [device["name"].startswith(("basic-", "cpu-minimal-")) for device in devices]
    assert is_basic == [True, False]


@pytest.mark.slow
@pytest.mark.unsanitized
def test_on_pocl_two_platforms_with_different_clocks_share_a_timeline(scenario, peer, tmp_path):
    vendors = tmp_path / "vendors"
    vendors.mkdir()
    (vendors / "pocl.icd").symlink_to("/etc/OpenCL/vendors/pocl.icd")
    (vendors / "oclgrind.icd").symlink_to(peer("oclgrind") / "oclgrind.icd")

    trace = scenario("devices", env={"OCL_ICD_VENDORS": vendors}, flags=["--strict"]).export()

    assert_each_device_has_its_kernels(trace, 2)
    platforms = {device["platform"] for device in trace.json["deviceProperties"]}
    assert platforms == {"Oclgrind", "Portable Computing Language"}


@pytest.mark.concurrent
def test_threads_with_their_own_and_shared_queues(scenario):
    trace = scenario("threads", flags=["--strict"]).export()

    launches = trace.slices("opencl_runtime", name="clEnqueueNDRangeKernel")
    assert sorted(Counter(call["tid"] for call in launches).values()) == [1, 300, 300, 300, 300]
    streams = Counter(kernel["args"]["stream"] for kernel in trace.slices("kernel"))
    assert sorted(streams.values()) == [1, 300, 300, 600]
    assert_work_follows_its_launch(trace)


def test_on_pocl_a_later_command_overtakes_on_an_out_of_order_queue(scenario):
    trace = scenario("out_of_order", flags=["--strict"]).export()

    launches = trace.slices("opencl_runtime", name="clEnqueueNDRangeKernel")
    launched = [call["args"]["correlation"] for call in launches]
    ran = [kernel["args"]["correlation"] for kernel in trace.slices("kernel")]
    assert len(ran) == 41
    assert ran == launched[-1:] + launched[:-1]


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("run_without_waiting", 0),
        ("immediate_exit", 0),
        ("killed_while_idle", None),
    ],
)
def test_finished_work_is_kept_however_the_program_ends(scenario, name, status):
    recording = scenario(name, check=False)

    killed = (-signal.SIGKILL, 128 + signal.SIGKILL)
    assert recording.returncode in (killed if status is None else (status,))
    assert len(recording.export().slices("kernel")) == 5


def test_work_in_an_exit_handler_is_kept(scenario):
    trace = scenario("work_at_exit").export()

    assert names(device_work(trace)) == {"Memcpy DtoH (Buffer -> Host)": 3}


def test_exit_waits_for_commands_that_the_program_never_waited_for(scenario):
    recording = scenario("never_waited", config={"stop_wait_ms": 60_000}, flags=["--strict"])
    assert len(recording.export().slices("kernel")) == 21


def test_commands_unfinished_at_stop_are_reported(scenario):
    recording = scenario("unfinished", config={"stop_wait_ms": 100})
    trace = recording.export()

    assert len(trace.slices("kernel")) == 2
    assert account(trace, "opencl")["dropped_by_reason"] == {"command unfinished at stop": 3}
    assert "command unfinished at stop" in recording.stderr


def test_on_pocl_a_backlog_that_cannot_move_is_capped_and_counted(scenario):
    trace = scenario("held_backlog", config={"activities": ["fill"]}).export()

    assert len(trace.slices("gpu_memset")) == 65536
    assert account(trace, "opencl")["dropped_by_reason"] == {
        "too many unfinished commands": 66000 - 65536
    }


def test_a_child_forked_before_first_use_gets_its_own_file(scenario):
    recording = scenario("fork_before_use")
    trace = recording.export()

    launches = trace.slices("opencl_runtime", name="clEnqueueNDRangeKernel")
    assert sorted(Counter(call["pid"] for call in launches).values()) == [2, 3]
    assert len(trace.slices("kernel")) == 5
    assert len(list(recording.capture.glob("*.tbcap"))) == 2


def test_a_child_forked_after_first_use_passes_calls_through(scenario):
    recording = scenario("fork_after_use", flags=["--strict"])
    trace = recording.export()

    assert names(trace.slices("opencl_runtime")) == {"clEnqueueNDRangeKernel": 5, "clFinish": 2}
    assert len(trace.slices("kernel")) == 5
    assert len(list(recording.capture.glob("*.tbcap"))) == 1


def test_a_delayed_start_traces_a_queue_that_was_made_before(tracebay, tmp_path):
    program = built("tests/plugins/opencl/scenarios")
    tracebay.execute(program, "immediate_exit")  # Fills PoCL's cache, so that the next is quick.
    delay = 3
    command = [COMMAND, "record", "-o", tmp_path / "late", "--backends", "opencl"]
    with subprocess.Popen(
        [*command, "--delay", str(delay), "--", program, "two_bursts"],
        env=environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        process.stdout.readline()
        time.sleep(delay + 0.5)
        process.communicate(b"\n")

    assert process.returncode == 0
    assert len(tracebay.export(tmp_path / "late").slices("kernel")) == 3


@pytest.mark.parametrize(
    ("activities", "expected"),
    [
        (["kernel"], {"kernel": 6}),
        (["copy", "fill"], {"gpu_memcpy": 6, "gpu_memset": 2}),
        (["runtime"], {"opencl_runtime": 16}),
    ],
)
def test_only_the_chosen_activities_are_recorded(tracebay, activities, expected):
    trace = record_known_counts(tracebay, 2, config={"activities": activities}).export()

    found = Counter(event["cat"] for event in trace.select(ph="X"))
    assert {
        cat: found[cat] for cat in (*DEVICE_CATEGORIES, "opencl_runtime") if found[cat]
    } == expected


def test_an_unknown_setting_is_named(tracebay):
    recording = record_known_counts(tracebay, 1, config={"opencl": {"colour": 1}}, check=False)

    assert recording.returncode != 0
    assert 'unknown setting "colour"' in recording.stderr


def test_on_pocl_the_listing_names_the_platforms_or_their_absence(tracebay, tmp_path):
    present = listed(tracebay, "opencl")
    (tmp_path / "none").mkdir()
    absent = listed(tracebay, "opencl", env={"OCL_ICD_VENDORS": tmp_path / "none"})

    assert present["available"]
    assert "Portable Computing Language" in present["library"]
    assert not absent["available"]
    assert "finds no platform" in absent["reason"]


@pytest.mark.unsanitized
@pytest.mark.slow
def test_clpeak_runs_unmodified(tracebay):
    recording = tracebay.record("clpeak", "--kernel-latency", backends="opencl", flags=["--strict"])
    trace = recording.export()

    assert "Kernel launch latency" in recording.stdout
    launches = trace.slices("opencl_runtime", name="clEnqueueNDRangeKernel")
    assert len(trace.slices("kernel")) == len(launches) > 1000
    assert_work_follows_its_launch(trace)


@pytest.fixture
def framework(tracebay):
    workload = built("tests/plugins/opencl/libopencl_workload.so")
    return Framework(tracebay, "opencl", f"work = ctypes.CDLL({str(workload)!r}).opencl_workload")


def test_sessions_follow_each_other_on_one_queue(framework):
    result = framework.embed("""
        for rounds in (1, 2, 0):
            with api.session() as session:
                work(rounds)
            work(1)
            print(kernels(session))
    """)

    assert (result.stdout, result.stderr) == ("3\n6\n0\n", "")


def test_a_session_that_comes_too_late_says_what_to_do_and_that_works(framework):
    script = """
        work(1)
        with api.session() as session:
            work(2)
        print(kernels(session))
    """
    layer = PLUGINS / "opencl.so"
    too_late = framework.embed(script)
    advised = framework.embed(script, OPENCL_LAYERS=layer)

    assert too_late.stdout == "0\n"
    assert "Create the session before the first OpenCL call" in too_late.stderr
    assert f"OPENCL_LAYERS={layer}" in too_late.stderr
    assert (advised.stdout, advised.stderr) == ("6\n", "")


def test_work_is_linked_to_the_range_that_launched_it(framework):
    trace = framework.record("""
        work(1)
        with api.range("round"):
            work(1)
        work(1)
    """).export()

    [span] = trace.slices("gpu_user_annotation", name="round")
    inside = [w for w in device_work(trace) if span["ts"] <= w["ts"] <= span["ts"] + span["dur"]]
    assert inside == device_work(trace)[7:14]
