"""Exit, fork, pauses, rings and hangs, on the stand-in SDK."""

import os
import signal
from collections import Counter

import pytest
from support.accounts import account
from support.job import summary, wait_for

SDKS = [{}, {"STAND_IN_SDK_VERSION": 10302}]
HANG = """
    hip.launch("good", count=1000, stream=0x70)
    hip.launch("_Z7culprity", stream=0x70, ns=600_000_000_000)
    hip.launch("behind", count=2, stream=0x70)
    hip.launch("beside", count=500, stream=0x80, queue=2)
"""
CULPRIT = "culprit(unsigned long long)"


def kernels(trace):
    return Counter(kernel["name"] for kernel in trace.slices("kernel"))


def unfinished(job):
    return [each["name"] for each in job.status()["processes"][0]["streams"]]


@pytest.mark.parametrize("wait", [0, 5000])
def test_what_is_buffered_or_running_at_exit_is_recorded_once(framework, wait):
    script = "hip.launch('done', count=3); hip.launch('running', ns=100_000_000)"
    trace = framework.record(script, flags=["--strict"], config={"stop_wait_ms": wait}).export()
    assert kernels(trace) == {"done": 3, "running": 1}


def test_a_forked_child_adds_nothing_and_ends(framework):
    recording = framework.record(
        """
        hip.launch("parent", count=3); hip.synchronize()
        if os.fork() == 0:
            hip.launch("child", count=2000)
            raise SystemExit
        assert os.wait()[1] == 0
        """,
        flags=["--strict"],
    )
    assert kernels(recording.export()) == {"parent": 3}


@pytest.mark.unsanitized
def test_a_child_that_is_forked_before_the_first_use_of_a_gpu_is_traced(framework):
    recording = framework.record("""
        hip.roctx("new").roctxMarkA(b"in the parent")
        if os.fork() == 0:
            hip.launch("child")
            print(os.getpid())
            raise SystemExit
        assert os.wait()[1] == 0
    """)
    trace = recording.export()

    assert kernels(trace) == {"child": 1}
    assert [call["tid"] for call in trace.slices("cuda_runtime")] == [int(recording.stdout)]


def test_a_hung_kernel_is_named_and_what_was_flushed_survives_a_kill(framework):
    with framework.serve("--keep", "60s") as job:
        pid = int(job.do(HANG + "    print(os.getpid())"))
        job.send("hip.synchronize()")
        wait_for(lambda: unfinished(job) == [CULPRIT])
        stuck = f"is stuck: {CULPRIT} has not finished on GPU 1"
        wait_for(lambda: stuck in str(job.status("--hung-after", "1s")["verdict"]))
        assert job.status()["processes"][0]["threads"][0]["call"]["name"] == "hipDeviceSynchronize"
        os.kill(pid, signal.SIGKILL)
        job.finish()

    assert f"unfinished: {CULPRIT}, on GPU 1" in job.stderr
    trace = framework.tracebay.export(job.folder)
    assert kernels(trace) == {"good": 1000, "beside": 500}
    assert account(trace, "rocm")["dropped"] == 3


@pytest.mark.parametrize("env", SDKS)
def test_windows_open_and_close_again_and_again(framework, env):
    framework.env.update(env)
    with framework.serve("--paused", "--strict") as job:
        job.do("k = hip.load('before'); hip.launch(k)")
        for window in "first", "second":
            job.command("start")
            job.do(f"hip.launch({window!r}, ns=50_000_000); hip.launch(k)")
            job.command("stop")
            job.do("hip.launch('between')")
        assert unfinished(job) == []
        assert job.finish() == 0

    assert kernels(framework.tracebay.export(job.folder)) == {"first": 1, "second": 1, "before": 2}


def test_work_that_outlasts_its_window_is_counted_and_stays_out_of_the_next(framework):
    script = """
        hip.launch("slow", ns=500_000_000)
        api.must(api.pause())
        api.must(api.resume())
        hip.launch("next"); hip.synchronize()
    """
    trace = framework.record(script, config={"stop_wait_ms": 10}).export()

    assert kernels(trace) == {"next": 1}
    assert account(trace, "rocm")["dropped_by_reason"] == {"unfinished at stop": 1}


def test_a_kernel_that_outlasts_its_session_is_named(framework):
    script = """
        with api.session() as session:
            hip.launch("slow", ns=700_000_000)
        api.must(api.session_export(session, b"first.json"))
        print(api.counts(session)["rocm"]["dropped"])
    """
    assert framework.embed(script, TRACEBAY_CONFIG='{"stop_wait_ms": 10}').stdout == "1\n"
    assert [each["name"] for each in summary(framework.tracebay, "first.json")["unfinished"]] == [
        "slow"
    ]


@pytest.mark.concurrent
def test_threads_launch_while_windows_open_and_close(framework):
    script = """
        k, ending = hip.load("k"), threading.Event()
        def launch(queue):
            while not ending.is_set():
                hip.launch(k, count=20, stream=0x100 * queue, queue=queue, ns=100)
                hip.synchronize()
        threads = [threading.Thread(target=launch, args=[queue]) for queue in (1, 2, 3)]
        for thread in threads: thread.start()
        for _ in range(10):
            time.sleep(0.01); api.must(api.pause()); api.must(api.resume())
        ending.set()
        for thread in threads: thread.join()
    """
    recording = framework.record(script)
    trace = recording.export()

    correlations = [kernel["args"]["correlation"] for kernel in trace.slices("kernel")]
    assert len(set(correlations)) == len(correlations) > 0
    assert account(trace, "rocm")["dropped"] == 0
    assert summary(framework.tracebay, recording.capture)["unfinished"] == []


@pytest.mark.slow
@pytest.mark.parametrize(("detail", "expected"), [("normal", ["Custom"]), ("light", [])])
def test_operators_own_their_kernels_from_the_level_normal(framework, peer, detail, expected):
    script = """if True:
        import hip, torch
        class Custom(torch.autograd.Function):
            forward = staticmethod(lambda context, x: hip.launch("k"))
        Custom.apply(torch.ones(1))
    """
    program, flags = (peer("torch-newest") / "bin/python", "-Bc", script), ["--detail", detail]
    trace = framework.tracebay.record(
        *program, backends="rocm,pytorch", flags=flags, env=framework.env
    ).export()

    [kernel] = trace.slices("kernel")
    operator = kernel["args"].get("External id")
    assert [
        op["name"] for op in trace.slices("cpu_op") if op["args"]["External id"] == operator
    ] == expected
