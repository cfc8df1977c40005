"""Work that hangs or faults, on the stand-in GPU."""

import os
import signal
from collections import Counter

import pytest
from support.accounts import account
from support.job import summary, wait_for

HANG = """
    gpu.start_named(b"good", 1500, 1, 7)
    gpu.start_named(b"_Z7culprity", 1, 600_000_000, 7)
    gpu.start_named(b"behind", 2, 1, 7)
    gpu.start_named(b"beside", 500, 1, 8)
"""
CULPRIT = "culprit(unsigned long long)"


def kernels(trace):
    return Counter(kernel["name"] for kernel in trace.slices("kernel"))


def streams(job):
    return [(each["on"], each["name"]) for each in job.status()["processes"][0]["streams"]]


def test_a_hung_kernel_is_named_and_the_work_before_it_survives_a_kill(framework):
    with framework.serve("--keep", "60s") as job:
        pid = int(job.do(HANG + "    print(os.getpid())"))
        wait_for(lambda: streams(job) == [("GPU 0, stream 7", CULPRIT)])
        [verdict] = wait_for(lambda: job.status("--hung-after", "1s")["verdict"])
        assert f"is stuck: {CULPRIT} has not finished on GPU 0, stream 7" in verdict
        os.kill(pid, signal.SIGKILL)
        job.finish()

    assert f"unfinished: {CULPRIT}, on GPU 0, stream 7" in job.stderr
    trace = framework.tracebay.export(job.folder)
    assert kernels(trace) == {"good": 1500}
    assert account(trace, "cuda")["dropped"] == 503


def test_a_kernel_that_was_only_slow_keeps_its_times_and_nothing_comes_twice(framework):
    with framework.serve("--strict") as job:
        job.do(HANG.replace("600_000_000", "3_000_000"))
        wait_for(lambda: streams(job) == [("GPU 0, stream 7", CULPRIT)])
        wait_for(lambda: streams(job) == [])
        assert job.finish() == 0

    trace = framework.tracebay.export(job.folder)
    assert kernels(trace) == {"good": 1500, CULPRIT: 1, "behind": 2, "beside": 500}
    assert trace.slices("kernel", name=CULPRIT)[0]["dur"] == 3_000_000


def test_a_kernel_that_outlasts_the_program_is_named(framework):
    recording = framework.record(HANG, config={"stop_wait_ms": 20})

    unfinished = summary(framework.tracebay, recording.capture)["unfinished"]
    assert [work["name"] for work in unfinished] == [CULPRIT]
    assert kernels(recording.export()) == {"good": 1500, "beside": 500}


def test_a_paused_process_shows_no_work_whose_end_it_would_miss(framework):
    with framework.serve("--config", '{"stop_wait_ms": 0}') as job:
        job.do(HANG)
        wait_for(lambda: streams(job))
        job.command("stop")
        assert streams(job) == []


def test_a_whole_graph_that_hangs_is_named(framework):
    with framework.serve("--keep", "60s") as job:
        job.do("gpu.begin_capture(); gpu.instantiate(); gpu.replay_graph_for(600_000_000)")
        assert wait_for(lambda: streams(job)) == [("GPU 1, stream 7", "CUDA graph 9")]


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"])
def test_a_fault_is_named_with_its_kernel_and_the_work_before_is_kept(framework, ending):
    script = f"""
        gpu.start_named(b"good", 1000, 1, 7)
        gpu.synchronize()
        gpu.start_named(b"_Z7culprity", 1, 600_000_000, 7)
        gpu.start_named(b"good", 2, 1, 7)
        gpu.synchronize_after_fault(700)
        gpu.synchronize_after_fault(700)
        {ending}
    """
    # A wait for work that a fault has ended would outlast the test.
    recording = framework.record(script, config={"stop_wait_ms": 600_000}, check=False)

    text = (
        "the device faulted with CUDA_ERROR_ILLEGAL_ADDRESS. "
        f"Not seen to finish, the oldest first: {CULPRIT}; good, 2 times"
    )
    assert recording.stderr.count(text) == 1
    shown = framework.tracebay.run("summary", recording.capture)
    assert " ".join(text.split()) in " ".join((shown.stdout + shown.stderr).split())
    assert kernels(recording.export()) == {"good": 1000}


def test_work_that_a_wait_saw_end_is_no_suspect_even_if_the_fault_took_its_times(framework):
    script = """
        for name in b"culprit", b"good":
            gpu.start_named(name, 1, 1, 7)
        gpu.start_named(b"good", 10, 1, 7)
        gpu.synchronize()
        gpu.start_named(b"culprit", 1, 600_000_000, 7)
        gpu.synchronize_after_fault(710)
    """
    recording = framework.record(script)

    assert "CUDA_ERROR_ASSERT. Not seen to finish, the oldest first: culprit\n" in recording.stderr
    trace = recording.export()
    assert kernels(trace).total() + account(trace, "cuda")["dropped"] == 13


def test_a_long_list_of_suspects_is_given_by_its_ends(framework):
    script = """
        for number in range(50):
            gpu.start_named(b"k%d" % number, 1, 600_000_000, 7)
        gpu.synchronize_after_fault(719)
    """
    assert "first: k0; k1; k2; ...; k47; k48; k49\n" in framework.record(script).stderr


def test_an_ordinary_error_is_no_fault(framework):
    recording = framework.record("gpu.launch_kernels(1); gpu.fail_to_launch()", flags=["--strict"])
    assert "fault" not in recording.stderr
