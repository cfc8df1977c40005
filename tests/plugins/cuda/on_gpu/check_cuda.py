"""The CUDA backend on a real GPU. These need PyTorch with CUDA, so they run only when named.

docs/backends/cuda.md has the commands.
"""

import json
from collections import Counter

import pytest
from support.product import Trace

SYNC_EVENTS = {"cuda": {"sync_events": True}}


def tally(trace, category, *keys):
    return Counter(
        (event["name"], *(str(event["args"][key]) for key in keys))
        for event in trace.slices(category)
    )


def api_calls(trace):
    return trace.slices("cuda_runtime") + trace.slices("cuda_driver")


@pytest.mark.parametrize("config", [{}, SYNC_EVENTS])
def test_a_training_loop_gives_what_torch_profiler_does(framework, config, tmp_path):
    framework.embed("from workloads import *; profiled(train, 'kineto.json')")
    theirs = Trace(tmp_path / "kineto.json")
    script = "from workloads import *; train()"
    ours = framework.record(script, config=config, flags=["--strict"]).export()

    shape = ("grid", "block", "registers per thread", "shared memory")
    assert tally(ours, "kernel", *shape) == tally(theirs, "kernel", *shape)
    for category in ("gpu_memcpy", "gpu_memset"):
        assert tally(ours, category, "bytes") == tally(theirs, category, "bytes")
    for name in ("cudaLaunchKernel", "cuLaunchKernel", "cudaMemcpyAsync", "cudaStreamWaitEvent"):
        assert len(ours.select(name=name)) == len(theirs.select(name=name)) > 0
    calls = {call["args"]["correlation"]: call for call in api_calls(ours)}
    kernels = ours.slices("kernel")
    launched_by = Counter(calls[kernel["args"]["correlation"]]["name"] for kernel in kernels)
    assert launched_by["cudaGraphLaunch"] == sum("graph id" in k["args"] for k in kernels) > 0
    assert len({kernel["args"]["stream"] for kernel in kernels + ours.slices("gpu_memcpy")}) >= 3
    assert all(kernel["ts"] >= calls[kernel["args"]["correlation"]]["ts"] for kernel in kernels)
    waits = ours.slices("cuda_sync", name="Stream Wait Event")
    assert bool(waits) == bool(config)
    for wait in waits:
        recorder = calls[wait["args"]["wait_on_cuda_event_record_corr_id"]]
        assert recorder["name"].startswith("cudaEventRecord")
    [device], [their_device] = ours.json["deviceProperties"], theirs.json["deviceProperties"]
    for key in ("name", "totalGlobalMem", "computeMajor", "numSms", "sharedMemPerMultiprocessor"):
        assert device[key] == their_device[key]
    print(f"{len(kernels)} kernels of {len(tally(ours, 'kernel'))} names, by {dict(launched_by)}")


@pytest.mark.parametrize(
    "before", ["", "import torch", "import torch; torch.empty(1, device='cuda')"]
)
def test_a_session_attaches_whether_or_not_cuda_is_running(framework, before):
    result = framework.embed(f"""
        {before}
        with api.session() as session:
            from workloads import add
            add(100)
        launches = [a for a in api.activities(session) if a["name"] == "cudaLaunchKernel"]
        print(kernels(session), sum(launch["flow"] != 0 for launch in launches))
    """)

    assert (result.stdout, result.stderr) == ("100 100\n", "")


def test_later_sessions_and_torch_profiler_work_after_detaching(framework, tmp_path):
    result = framework.embed("""
        from workloads import *
        graphs = [Graph()]
        for _ in range(5):
            with api.session() as session:
                graphs[0].replay(2)
                graphs[-1].replay(2)
                add(10)
            with api.session():
                graphs.append(Graph())
                graphs[-1].replay(1)
            for graph in graphs:
                graph.replay(1)
            print(sum(a["flow"] != 0 for a in api.activities(session) if a["category"] == "kernel"))
        profiled(lambda: add(7), "kineto.json")
    """)

    assert result.stdout.split() == ["22"] * 5
    assert len(Trace(tmp_path / "kineto.json").slices("kernel")) == 7


def test_starting_and_stopping_do_not_break_a_graph_capture(framework):
    result = framework.embed("""
        from workloads import *
        add(1)
        session = api.create()
        api.must(api.session_start(session))
        Graph(lambda: time.sleep(1.2)).replay(1)
        Graph(lambda: api.must(api.session_stop(session))).replay(1)
        late = api.create()
        graph = Graph(lambda: api.must(api.session_start(late)))
        graph.replay(2)
        api.must(api.session_stop(late))
        print(kernels(late))
    """)

    assert result.stdout == "6\n"


def test_sessions_come_and_go_while_other_threads_launch(framework):
    result = framework.embed("""
        from workloads import *
        running, wrong = True, []
        def work():
            with torch.cuda.stream(torch.cuda.Stream()):
                x, count = torch.zeros(1, dtype=torch.int64, device="cuda"), 0
                while running:
                    for _ in range(50):
                        x.add_(1)
                    count += 50
                    if x.item() != count:
                        wrong.append(count)
            wrong.append(None)
        add(1)
        threads = [threading.Thread(target=work) for _ in range(4)]
        for thread in threads:
            thread.start()
        time.sleep(0.5)
        for _ in range(20):
            with api.session() as session:
                time.sleep(0.05)
            assert kernels(session) > 0
        running = False
        for thread in threads:
            thread.join()
        print(wrong)
    """)

    assert result.stdout == "[None, None, None, None]\n"


def test_it_stands_back_for_torch_profiler(framework, tmp_path):
    result = framework.embed("""
        from workloads import *
        def inside():
            with api.session() as session:
                add(5)
            print(json.dumps([kernels(session), api.counts(session)["cuda"]["message"]]))
            add(2)
        profiled(inside, "kineto.json")
    """)

    found, message = json.loads(result.stdout)
    assert found == 0
    assert "another CUPTI client is active" in message
    assert len(Trace(tmp_path / "kineto.json").slices("kernel")) == 7


def test_torch_profiler_inside_a_recording_never_costs_records_silently(framework):
    recording = framework.record("""
        from workloads import *
        add(3)
        profiled(lambda: add(4), "kineto.json")
        add(5)
    """)

    print(recording.stderr)
    found = len(recording.export().slices("kernel"))
    assert (found == 12) != ("another CUPTI client took over" in recording.stderr)


@pytest.mark.parametrize("config", [{}, {"activities": ["kernel"]}])
def test_kernels_are_linked_to_operators_and_ranges(framework, config):
    script = """
        from workloads import *
        add(1)
        with api.range("outer"):
            api.must(api.correlation_push(u64(41)))
            add(2)
            api.must(api.correlation_pop())
        add(1)
    """
    trace = framework.record(script, config=config).export()

    operators = [kernel["args"].get("External id") for kernel in trace.slices("kernel")]
    assert operators == [None, 41, 41, None]
    assert [span["name"] for span in trace.slices("gpu_user_annotation")] == ["outer"]


def test_a_setting_adds_the_other_api_calls(framework):
    script = "from workloads import *; add(3); print(threading.get_native_id())"
    recording = framework.record(script)
    usual = recording.export()
    every = framework.record(script, config={"cuda": {"all_api_calls": True}}).export()

    assert not usual.slices("cuda_runtime", name="cudaGetDevice")
    assert every.slices("cuda_runtime", name="cudaGetDevice")
    launches = usual.slices("cuda_runtime", name="cudaLaunchKernel")
    assert [call["tid"] for call in launches] == [int(recording.stdout)] * 3


def test_forked_children_and_sigkill_lose_nothing(framework):
    script = """
        from workloads import *
        def fork(action):
            if (child := os.fork()) == 0:
                action()
                raise SystemExit
            assert os.waitpid(child, 0)[1] == 0
        fork(lambda: add(2))
        add(3)
        assert sum(torch.utils.data.DataLoader(range(10), num_workers=2)) == 45
        add(4)
        time.sleep(1.2)
        os.kill(os.getpid(), 9)
    """
    recording = framework.record(script, check=False)

    assert "Traceback" not in recording.stderr
    assert len(recording.export().slices("kernel")) == 9


def test_a_program_that_brings_no_cupti_is_traced_with_the_installed_one(framework):
    script = "import driver_program; driver_program.run()"
    trace = framework.record(script, config=SYNC_EVENTS, flags=["--strict"]).export()

    assert tally(trace, "kernel", "grid", "shared memory") == {("nothing", "[2, 3, 4]", "128"): 5}
    assert tally(trace, "gpu_memset", "bytes") == {("Memset (Device)", "4096"): 1}
    assert tally(trace, "gpu_memcpy", "bytes") == {("Memcpy DtoH (Device -> Pageable)", "4096"): 1}
    assert len(trace.slices("cuda_driver", name="cuLaunchKernel")) == 5
    assert len(trace.slices("cuda_sync", name="Stream Wait Event")) == 1
    assert trace.json["deviceProperties"][0]["numSms"] > 0
