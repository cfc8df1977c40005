"""Hangs, faults, whole graphs, windows and sharing on a real GPU. check_cuda.py says how to run it.

TRACEBAY_TEST_SHARING_CUPTI names a folder with the CUPTI of CUDA 13.3 or newer.
"""

import os
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from support.accounts import account
from support.job import running, summary, wait_for
from support.peers import missing

RING = ["--strict", "--keep", "10m"]
ADD, SPIN = "add(int*, int)", "spin(long long)"


@pytest.fixture(scope="module")
def troubles(tmp_path_factory):
    program = tmp_path_factory.mktemp("troubles") / "troubles"
    source = Path(__file__).with_name("troubles.cu")
    subprocess.run(["nvcc", "-arch=native", source, "-o", program, "-ldl"], check=True)
    return program


@pytest.fixture
def sharing():
    if "TRACEBAY_TEST_SHARING_CUPTI" not in os.environ:
        missing("TRACEBAY_TEST_SHARING_CUPTI is not set")
    return {"LD_PRELOAD": Path(os.environ["TRACEBAY_TEST_SHARING_CUPTI"]) / "libcupti.so.13"}


@pytest.fixture(params=["installed", "sharing"])
def cupti(request):
    return request.getfixturevalue("sharing") if request.param == "sharing" else {}


def kernels(trace):
    return Counter(kernel["name"] for kernel in trace.slices("kernel"))


@pytest.mark.parametrize("killed", [False, True])
def test_a_slow_kernel_is_named_and_the_work_before_it_is_kept(tracebay, troubles, cupti, killed):
    with running(tracebay, *RING, program=[troubles, "spin"], backends="cuda", env=cupti) as job:
        wait_for(lambda: list(job.folder.glob("*.tbcap")))
        wait_for(lambda: SPIN in str(job.status("--hung-after", "1s")["verdict"]))
        assert kernels(job.snapshot()) == {ADD: 1000}
        if killed:
            os.kill(job.status()["processes"][0]["pid"], signal.SIGKILL)
        assert (job.finish() != 0) == killed

    unfinished = [work["name"] for work in summary(tracebay, job.folder)["unfinished"]]
    assert unfinished == [SPIN] * killed
    assert kernels(tracebay.export(job.folder)) == ({ADD: 1000} if killed else {ADD: 1500, SPIN: 1})


def test_a_fault_is_named_and_the_work_before_it_is_kept(tracebay, troubles, cupti):
    recording = tracebay.record(troubles, "stray", flags=RING[1:], env=cupti, check=False)

    assert (
        "ILLEGAL_ADDRESS. Not seen to finish, the oldest first: stray(int*)\n" in recording.stderr
    )
    assert kernels(recording.export()) == {ADD: 1000}


def test_an_index_out_of_range_in_pytorch_names_its_kernel(framework):
    script = """
        import torch
        table = torch.nn.Embedding(100, 8).cuda()
        for index in [*range(100), 100]:
            table(torch.tensor([index]).cuda()).sum().item()
    """
    recording = framework.record(script, flags=RING[1:], check=1)

    fault = next(line for line in recording.stderr.splitlines() if "the device faulted" in line)
    print(fault, account(recording.export(), "cuda"))
    assert "CUDA_ERROR_ASSERT" in fault
    assert "index" in fault.lower().partition("oldest first:")[2].split(";")[0]


def test_a_graph_that_is_updated_gives_the_same_result(tracebay, troubles, cupti):
    recording = tracebay.record(troubles, "update", flags=RING, env=cupti)

    assert recording.stdout == "1110 0\n"
    assert sorted(kernels(recording.export()).values()) == [10, 1000]


def whole_graphs(trace):
    return sum(count for name, count in kernels(trace).items() if name.startswith("CUDA graph"))


def test_graphs_of_any_age_replay_in_and_between_windows(framework, cupti):
    script = """
        from busy_programs import *
        counter, graphs = Counter(), []
        for _ in range(10):
            for switch in api.pause, api.resume:
                graphs.append(counter.capture(5))
                for graph in graphs:
                    counter.replay(graph)
                counter.check()
                api.must(switch())
    """
    trace = framework.record(script, flags=RING, env=cupti).export()
    assert whole_graphs(trace) == sum(range(1, 20, 2))


@pytest.mark.parametrize("flags", [[], ["--paused"]])
def test_a_ring_is_paused_and_resumed_beside_busy_threads(framework, cupti, flags):
    script = """
        import random
        from busy_programs import *
        def switch_often(moments=random.Random(1)):
            for _ in range(50):
                for switch in api.resume, api.pause:
                    api.must(switch())
                    time.sleep(moments.random() / 30)
        run_beside([launches, replays, captures], switch_often)
    """
    trace = framework.record(script, flags=[*RING[1:], *flags], env=cupti).export()

    print(account(trace, "cuda"))
    assert (whole_graphs(trace) > 50) == (not flags)
    assert account(trace, "cuda")["dropped"] < kernels(trace).total() / 1000


def test_graphs_survive_the_end_of_the_session_and_torch_profiler(framework):
    script = """
        with api.session():
            from busy_programs import *
            counter = Counter()
            counter.replay(first := counter.capture(5))
        with torch.profiler.profile():
            counter.replay(counter.capture(5))
        for graph in first, counter.capture(5):
            counter.replay(graph)
        counter.check()
    """
    framework.embed(script, TRACEBAY_CONFIG='{"detail": "light"}')


def test_pytorchs_profiler_switch_opens_and_closes_the_window(framework, cupti):
    script = """
        import torch
        x = torch.zeros(1, device="cuda")
        for count in 3, 4:
            for _ in range(100):
                x.mul_(1)
            with torch.cuda.profiler.profile():
                for _ in range(count):
                    x.add_(1)
        x.mul_(1)
    """
    config = {"cuda": {"profiler_api": True}}
    recording = framework.record(script, flags=["--paused", *RING], config=config, env=cupti)
    assert list(kernels(recording.export()).values()) == [7]


@pytest.mark.parametrize("mode", ["client_first", "client_later"])
def test_two_clients_each_get_every_kernel(tracebay, troubles, sharing, mode):
    recording = tracebay.record(troubles, mode, flags=RING, env=sharing)

    assert recording.stdout == "1000 1000\n"
    trace = recording.export()
    launches, work = trace.slices("cuda_runtime", name="cudaLaunchKernel"), trace.slices("kernel")
    assert len(work) == 1000
    assert all(-20 < k["ts"] - call["ts"] < 100_000 for call, k in zip(launches, work, strict=True))
