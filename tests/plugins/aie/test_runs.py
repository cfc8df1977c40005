"""Runs as slices: every flow and way of waiting, failures, threads and forks."""

import resource

import pytest
from support.aie import SHORTHAND, program, record, script_names

API = "privateuse1_runtime"


def test_a_run_lasts_from_its_start_call_to_its_wait(tracebay):
    seen = record(tracebay, "count=1 timeouts=1")
    (run,) = seen.runs
    start, timed_out, wait = seen.trace.slices(API)
    assert [start["name"], wait["name"]] == ["xrt::run::start", "xrt::run::wait"]
    assert run["ts"] == start["ts"]
    assert timed_out["ts"] < wait["ts"] <= run["ts"] + run["dur"] <= wait["ts"] + wait["dur"]
    assert (run["name"], run["args"]["timing"]) == ("DPU", "host")
    assert run["args"]["control_file"] == script_names(0)[0]
    flow = [(end["ph"], end["tid"]) for end in seen.trace.select(id=run["args"]["correlation"])]
    assert sorted(flow) == [("f", run["tid"]), ("s", start["tid"])]


@pytest.mark.parametrize(
    "way",
    [
        *(f"source={source}" for source in ("path", "stream", "view")),
        *(f"flow={flow}" for flow in ("full", "numbers", "texts", "add_config")),
        *(f"flow={flow}" for flow in ("plain_kernel", "named_module")),
    ],
)
def test_every_way_to_load_a_kernel(tracebay, way):
    seen = record(tracebay, f"count=1 {way}")
    assert "jprobe:aie_runtime_control0.asm:uc0:line8,22,27" in seen.script(0).probes
    assert (len(seen.layers()), seen.warnings) == (3, [])


def test_a_kernel_without_an_elf(tracebay):
    seen = record(tracebay, "flow=no_elf")
    assert [run["name"] for run in seen.runs] == ["vadd"] * 4
    assert seen.warned("it has no control-code ELF")


@pytest.mark.parametrize(
    "way",
    [
        "flow=full open=address",
        "flow=no_elf",
        "flow=driver_handle",
        "c_kernel_run",
        "c_kernel_run open=address",
    ],
)
def test_a_run_is_on_the_device_that_the_program_opened(tracebay, way):
    seen = record(tracebay, f"count=1 device=2 {way}")
    assert [run["args"]["device"] for run in seen.runs] == [2]


@pytest.mark.parametrize(("flow", "contexts"), [("xclbin", [0, 1, 2, 3]), ("no_elf", [0, 1, 2, 0])])
def test_contexts_on_several_devices(tracebay, flow, contexts):
    seen = record(tracebay, f"three_devices count=1 flow={flow}")
    runs = [run["args"] for run in sorted(seen.runs, key=lambda run: run["ts"])]
    assert [run["device"] for run in runs] == [2, 0, 3, 2]
    assert [run["context"] for run in runs] == contexts
    device_of = {run["correlation"]: run["device"] for run in runs}
    layers = [layer["args"] for layer in seen.layers()]
    assert len(layers) == (12 if flow == "xclbin" else 0)
    assert all(layer["device"] == device_of[layer["correlation"]] for layer in layers)
    assert sorted(device["id"] for device in seen.trace.json["deviceProperties"]) == [0, 2, 3]


def test_a_device_whose_opening_was_not_seen_is_no_silent_guess(tracebay):
    seen = record(tracebay, "count=1 device=2 open=unseen")
    assert seen.warned("the device of kernel 'DPU' in context 0 is unknown")
    assert [run["args"]["device"] for run in seen.runs] == [0]


def test_a_second_kernel_overwrites_nothing(tracebay):
    """The program opens one kernel twice, then another ELF under its name, then AMD's tooling."""
    seen = record(tracebay, "two_kernels")
    assert seen.files == [*script_names(0), "aie_dtrace_ctx_0_inf_0_kernel_1.ct"]
    assert "line8,22,27" in seen.script(0).text
    assert "line8,22,27" not in seen.script(0, "_kernel_1").text
    assert [run["args"]["inference"] for run in seen.runs] == [0, 1, 0]
    assert seen.log("start")[-1] == (3, "none")
    assert seen.warned("its control files end in _kernel_1.ct")


@pytest.mark.parametrize("way", ["", "timeouts=2", "wait=poll", "wait=state"])
def test_run_lists(tracebay, way):
    seen = record(tracebay, f"run_list {way}", SHORTHAND)
    assert sorted(run["args"]["inference"] for run in seen.runs) == list(range(6))
    assert len(seen.trace.slices(API, name="xrt::runlist::execute")) == 2
    layers = seen.layers("aie_runtime_control0.asm:8-22")
    assert [(layer["args"]["inference"], layer["args"]["ticks"]) for layer in layers] == [
        (0, 1000),
        (1, 2000),
        (2, 3000),
        (3, 1000),
    ]
    assert layers[0]["ts"] + layers[0]["dur"] < layers[1]["ts"]
    assert (seen.files, seen.lost) == (script_names(0, 1, 2, 3), {})


def test_a_run_list_that_fails(tracebay):
    seen = record(tracebay, "run_list count=1 failing=1")
    states = {run["args"]["inference"]: run["args"]["state"] for run in seen.runs}
    assert states == {0: 4, 1: 5, 2: 6}
    assert seen.lost == {"XRT wrote no dtrace result": 3}


def test_xrts_exceptions_reach_the_program(tracebay):
    """Starts that throw use up no inference. The program checks what it catches."""
    seen = record(tracebay, "errors", SHORTHAND)
    runs = [(run["args"]["inference"], run["args"]["state"]) for run in seen.runs]
    assert runs == [(0, 4), (1, 5), (2, 5), (3, 6)]
    assert (seen.measured, seen.warnings) == ([0, 1, 2], [])


def test_stop_polls_the_runs_that_the_program_never_waited_for(tracebay):
    seen = record(tracebay, "never_waited")
    assert len(seen.runs) == 3
    assert "no wait saw the run complete" not in seen.lost


# Not under ThreadSanitizer, which stops seeing the locks of a thread that is cancelled in a call.
def test_a_thread_is_cancelled_in_a_wait(tracebay):
    seen = record(tracebay, "cancel count=2")
    assert (len(seen.runs), seen.lost) == (2, {"no wait saw the run complete": 1})


@pytest.mark.concurrent
def test_contexts_come_and_go_on_many_threads(tracebay):
    """It lasts longer than a flush interval, so contexts are retired while others run."""
    seen = record(tracebay, "context_churn count=25 pause_ms=50", {"aie_tile": "compute_io_bound"})
    assert sorted(run["args"]["context"] for run in seen.runs) == list(range(100))
    assert (len(seen.layers()), len(seen.tables), len(seen.files)) == (300, 100, 100)
    assert (seen.warnings, seen.lost) == ([], {})


@pytest.mark.parametrize(
    "scenario", ["c_kernel_run", pytest.param("coroutine", marks=pytest.mark.unsanitized)]
)
def test_variadic_arguments_reach_xrt(tracebay, scenario):
    seen = record(tracebay, scenario)
    assert [run["name"] for run in seen.runs] == ["vadd"]
    assert [call["name"] for call in seen.trace.slices(API)] == ["xrtKernelRun", "xrtRunWait"]


@pytest.mark.parametrize(
    ("parent", "kernels"),
    [("later", ["child", "DPU"]), ("looks", ["child", "DPU"]), ("first", ["DPU", "DPU"])],
)
def test_a_child_is_traced_unless_its_parent_had_used_xrt(tracebay, parent, kernels):
    seen = record(tracebay, f"fork count=1 parent={parent}")
    assert [run["name"] for run in seen.runs] == kernels
    assert len(seen.log("start")) == 1 + kernels.count("DPU")


def test_xrt_without_a_run_is_reported(tracebay):
    assert record(tracebay, "load_only").stderr.count("no run was seen") == 1


def test_a_file_size_limit_costs_only_the_counters(tracebay):
    """The script is larger than the limit, and writing past that would raise SIGXFSZ."""
    limit = 100_000
    seen = record(
        tracebay,
        aie={"mem_tile": "output_channels_details"},
        env={"XRT_STANDIN_COLUMNS": 128},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert seen.warned("File too large")
    assert (len(seen.runs), seen.files) == (4, [])


@pytest.mark.concurrent
def test_processes_that_share_a_folder_keep_to_their_own_results(tracebay):
    both = (
        '"$0" count=100 name=one & XRT_STANDIN_FIRST_SLOT=1 "$0" count=100 scale=2 name=two; wait'
    )
    seen = record(tracebay, command=["sh", "-c", both, program()])
    kernel_of = {run["args"]["correlation"]: run["name"] for run in seen.runs}
    layers = [(kernel_of[e["args"]["correlation"]], e["args"]["ticks"]) for e in seen.layers()]
    assert sorted(layers) == [("one", 1000)] * 300 + [("two", 2000)] * 300
    assert (seen.files, seen.lost, seen.warnings) == (script_names(0), {}, [])
