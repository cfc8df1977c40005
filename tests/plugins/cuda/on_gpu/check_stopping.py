"""How a session ends on a real GPU. check_cuda.py says how to run these."""

import json
import random
import signal

import pytest
from support.accounts import account
from support.product import Trace

WINDOWS = 100
STAYS = "stays in the process"

OPEN_WINDOWS = f"""
import random
from busy_programs import *
moments, seen = random.Random(1), {{"kernels": 0, "with loss": 0}}
def open_windows(pass_time=time.sleep):
    for _ in range({WINDOWS}):
        pass_time(moments.random() / 100)
        with api.session() as session:
            pass_time(moments.random() / 30)
        counts = api.counts(session)["cuda"]
        assert counts["state"] == 0, counts
        seen["kernels"] += kernels(session)
        seen["with loss"] += counts["dropped"] + counts["left_out"] > 0
        api.must(api.session_destroy(session))
    print(json.dumps(seen))
"""


def run_windows(framework, script):
    result = framework.embed(OPEN_WINDOWS + script, TRACEBAY_LOG="info")
    seen = json.loads(result.stdout)
    finalised = WINDOWS - result.stderr.count(STAYS)
    print(f"{WINDOWS} windows, {finalised} finalised: {seen}")
    assert seen["kernels"] > WINDOWS
    # A graph gets no times if the session ends in the middle of its launch call.
    assert seen["with loss"] <= WINDOWS // 25, result.stderr
    return finalised


@pytest.mark.parametrize(
    "programs",
    [
        "launches",
        "replays",
        "captures",
        "launches, launches, replays, replays, captures",
        "requests",
    ],
)
def test_windows_that_another_thread_opens(framework, programs):
    finalised = run_windows(framework, f"run_beside([{programs}], open_windows)")
    assert finalised > 0 or programs != "launches"


def test_windows_that_the_only_thread_opens_with_work_in_flight(framework):
    script = """
counter = Counter()
def launch(seconds):
    counter.launch(1 + int(3000 * seconds))
open_windows(launch)
counter.check()
"""
    assert run_windows(framework, script) == WINDOWS


@pytest.mark.parametrize("seed", range(8))
def test_a_duration_that_ends_under_graph_replay(framework, seed):
    script = """
        from busy_programs import *
        recording = ctypes.c_uint32.in_dll(api.library, "tracebay_recording")
        steps = replays()
        next(steps)
        assert recording.value
        while recording.value:
            next(steps)
        end = time.monotonic() + 2
        while time.monotonic() < end:
            next(steps)
    """
    flags = ["--strict", "--duration", str(15 + random.Random(seed).random())]
    recording = framework.record(script, flags=flags, env={"TRACEBAY_LOG": "info"})
    assert "cuda: attached" in recording.stderr
    assert STAYS not in recording.stderr


MULTIPLY = """
import torch
x = torch.eye(8192, device="cuda")
def multiply():
    for _ in range(20):
        x @ x
multiply()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    multiply()
torch.cuda.synchronize()
"""


@pytest.mark.parametrize("launch", ["multiply()", "graph.replay()"])
def test_stop_keeps_work_that_the_program_never_waited_for(framework, launch):
    result = framework.embed(
        f"""{MULTIPLY}
with api.session() as session:
    {launch}
    assert not torch.cuda.current_stream().query()
print(kernels(session), api.counts(session)["cuda"]["dropped"])
""",
        TRACEBAY_CONFIG='{"stop_wait_ms": 20000}',
    )
    assert result.stdout == "20 0\n"


@pytest.mark.parametrize(
    "ending",
    ["pass", *(f"os.kill(os.getpid(), {int(n)})" for n in (signal.SIGINT, signal.SIGKILL))],
)
def test_work_that_outlasts_the_program_is_counted(framework, ending):
    script = f"""
        import signal, torch
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        torch.cuda._sleep(1)
        torch.cuda.synchronize()
        time.sleep(1.2)
        for _ in range(5):
            torch.cuda._sleep(2 * 10**9)
        {ending}
    """
    recording = framework.record(script, config={"stop_wait_ms": 100}, check=False)
    trace = recording.export()
    assert (len(trace.slices("kernel")), account(trace, "cuda")["dropped"]) == (1, 5)


def test_torch_profiler_and_a_session_follow_a_cupti_that_was_not_finalised(framework, tmp_path):
    script = """
        from workloads import *
        for count in (3, 4):
            with api.session() as session:
                add(count)
            print(kernels(session))
        profiled(lambda: add(7), "kineto.json")
    """
    result = framework.embed(script, TRACEBAY_CONFIG='{"cuda": {"finalize": false}}')
    assert result.stdout == "3\n4\n"
    trace = Trace(tmp_path / "kineto.json")
    launches, work = trace.slices("cuda_runtime", name="cudaLaunchKernel"), trace.slices("kernel")
    assert len(work) == 7
    assert all(0 < k["ts"] - call["ts"] < 1_000_000 for call, k in zip(launches, work, strict=True))
