"""How a CUDA session ends. The stand-in CUPTI aborts if it is finalised at a harmful moment."""

import json
import signal

import pytest
from support.accounts import account

UNFINISHED = "unfinished: launched, but its work never came"


@pytest.mark.parametrize("before", ["", "gpu.launch_kernels(1)"])
def test_cupti_is_detached_after_each_session_and_the_next_works(framework, before):
    result = framework.embed(f"""
        {before}
        for count in (3, 4):
            with api.session() as session:
                gpu.launch_kernels(count)
                assert gpu.stand_in_hooks() > 0
            gpu.launch_kernels(1)
            print(kernels(session), gpu.stand_in_hooks(), gpu.stand_in_finalisations())
    """)

    assert (result.stdout, result.stderr) == ("3 0 1\n4 0 2\n", "")


def test_a_cupti_that_cannot_attach_twice_is_only_switched_off(framework):
    script = """
        with api.session() as session:
            gpu.launch_kernels(2)
        print(kernels(session), gpu.stand_in_hooks(), gpu.stand_in_finalisations())
    """
    assert framework.embed(script, STAND_IN_CUPTI_VERSION=23).stdout == "2 0 0\n"


def test_cupti_stays_while_another_thread_may_use_cuda_and_goes_at_a_later_stop(framework):
    script = """
        def sleeper():
            gpu.launch_kernels(1)
            has_launched.set()
            may_end.wait()
        has_launched, may_end = threading.Event(), threading.Event()
        thread = threading.Thread(target=sleeper)
        with api.session():
            gpu.launch_kernels(1)
            thread.start()
            has_launched.wait()
        print(gpu.stand_in_hooks(), gpu.stand_in_finalisations())
        with api.session() as session:
            gpu.launch_kernels(2)
        print(kernels(session), gpu.stand_in_finalisations())
        may_end.set()
        while os.path.exists(f"/proc/self/task/{thread.native_id}"):
            time.sleep(0.01)
        with api.session():
            gpu.launch_kernels(2)
        print(gpu.stand_in_finalisations())
    """
    result = framework.embed(script, TRACEBAY_LOG="info")
    assert result.stdout == "0 0\n2 0\n1\n"
    assert "stays in the process: another thread uses CUDA" in result.stderr


@pytest.mark.parametrize(
    ("before", "inside", "config", "finalisations"),
    [
        ("", "gpu.start_graph(2, 10)", {}, 1),
        ("gpu.launch_kernels(0)", "gpu.start_kernels(2, 10)", {}, 1),
        ("gpu.launch_kernels(0)", "gpu.start_graph(2, 10)", {}, 0),
        ("gpu.launch_kernels(0)", "gpu.capture_kernel()", {}, 0),
        ("gpu.launch_kernels(0)", "pass", {}, 0),
        ("", "gpu.start_kernels(1, 60_000_000)", {"stop_wait_ms": 10}, 0),
        ("", "gpu.start_kernels(1, 60_000_000)", {"activities": "api"}, 0),
        ("", "gpu.start_kernels(2, 10)", {"cuda": {"finalize": False}}, 0),
    ],
)
def test_when_stop_finalises(framework, before, inside, config, finalisations):
    script = f"""
        {before}
        with api.session():
            {inside}
        print(gpu.stand_in_hooks(), gpu.stand_in_finalisations())
    """
    result = framework.embed(script, TRACEBAY_CONFIG=json.dumps(config))
    assert result.stdout == f"0 {finalisations}\n"


def test_a_lone_thread_finalises_as_its_wait_returns_when_the_duration_is_over(framework):
    script = """
        gpu.launch_kernels(0)
        while gpu.stand_in_hooks():
            gpu.start_graph(5, 200)
            gpu.synchronize()
        print(gpu.stand_in_finalisations())
    """
    recording = framework.record(script, flags=["--strict", "--duration", "3"])
    trace = recording.export()
    assert recording.stdout == "1\n"
    launches = trace.slices("cuda_runtime", name="cudaGraphLaunch")
    assert len(trace.slices("kernel")) - 5 * len(launches) in (0, 5)  # One may straddle the end.


@pytest.mark.concurrent
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("start", ["gpu.start_graph(3, 100)", "gpu.start_kernels(3, 100)"])
def test_windows_at_seeded_moments_harm_no_busy_thread_and_lose_nothing(framework, threads, start):
    script = f"""
        import random
        running, moments = True, random.Random(7)
        def work():
            while running:
                {start}
                gpu.synchronize()
        gpu.launch_kernels(0)
        workers = [threading.Thread(target=work) for _ in range({threads})]
        for worker in workers:
            worker.start()
        lost = 0
        for _ in range(25):
            time.sleep(moments.random() / 200)
            with api.session() as session:
                time.sleep(0.02 + moments.random() / 200)
            counts = api.counts(session)["cuda"]
            lost += counts["dropped"] + counts["left_out"] + abs(counts["state"])
        running = False
        print(lost)
    """
    assert framework.embed(script).stdout == "0\n"


@pytest.mark.parametrize("run", ["embed", "record"])
def test_stop_waits_for_what_was_launched(framework, run):
    script = """
        with api.session() as session:
            gpu.start_kernels(20, 5000)
        print(kernels(session), api.counts(session)["cuda"]["dropped"])
    """
    assert getattr(framework, run)(script).stdout == "20 0\n"


def test_exit_waits_for_what_was_launched(framework):
    recording = framework.record("gpu.start_kernels(20, 5000)", flags=["--strict"])
    assert len(recording.export().slices("kernel")) == 20


def test_what_outlasts_the_wait_is_counted_once(framework):
    script = "gpu.launch_kernels(2); gpu.start_kernels(3, 60_000_000); gpu.start_graph(4, 1)"
    recording = framework.record(script, config={"stop_wait_ms": 20}, flags=["--strict"], check=1)
    trace = recording.export()
    assert len(trace.slices("kernel")) == 2
    assert account(trace, "cuda")["dropped_by_reason"] == {"unfinished at stop": 7}


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_what_a_signal_cuts_off_is_counted(framework, number):
    script = f"""
        import signal
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        gpu.launch_kernels(2); gpu.synchronize(); gpu.cuptiActivityFlushAll(0)
        gpu.start_kernels(3, 60_000_000); gpu.start_graph(4, 1)
        os.kill(os.getpid(), {int(number)})
    """
    recording = framework.record(script, check=-number)
    assert "4 dropped" in recording.stderr
    assert account(recording.export(), "cuda")["dropped_by_reason"] == {UNFINISHED: 4}


@pytest.mark.parametrize("config", [{}, {"activities": "api"}, {"activities": "api,copy"}])
def test_calls_that_start_no_recorded_work_are_no_loss(framework, config):
    script = """
        gpu.launch_kernels(1); gpu.capture_kernel(); gpu.fail_to_launch()
        gpu.start_graph(0, 0); gpu.synchronize()
    """
    assert "warning" not in framework.record(script, config=config, flags=["--strict"]).stderr


def test_work_without_times_is_no_loss_if_it_was_launched_before_the_session(framework):
    result = framework.embed(
        """
        gpu.launch_kernels(1)
        with api.session() as session:
            gpu.report_last_launch_without_times()
            gpu.launch_kernels(1)
        counts = api.counts(session)["cuda"]
        print(kernels(session), counts["left_out"] + counts["dropped"])
    """,
        TRACEBAY_CONFIG='{"stop_wait_ms": 20}',
    )
    assert result.stdout == "1 0\n"


def test_a_paused_session_leaves_cupti_alone_and_each_window_has_its_kernels(framework):
    script = """
        gpu.launch_kernels(5)
        print(gpu.stand_in_hooks())
        for count in range(1, 4):
            api.must(api.resume())
            gpu.start_kernels(count, 1000)
            api.must(api.pause())
            gpu.launch_kernels(5)
            print(gpu.stand_in_hooks(), gpu.stand_in_finalisations())
    """
    recording = framework.record(script, flags=["--paused", "--strict"])
    assert recording.stdout == "0\n0 0\n0 0\n0 0\n"
    assert len(recording.export().slices("kernel")) == 6


@pytest.mark.unsanitized
def test_thousands_of_windows_do_not_use_up_the_declarations(framework):
    script = """
        for _ in range(2500):
            api.must(api.resume())
            gpu.launch_kernels(1)
            api.must(api.pause())
    """
    recording = framework.record(script, flags=["--strict"])
    assert len(recording.export().slices("kernel")) == 2500


def test_a_thread_that_waits_for_the_device_is_seen_in_its_call(framework):
    script = """
        gpu.start_kernels(1, 1_500_000)
        waiter = threading.Thread(target=gpu.synchronize)
        waiter.start()
        time.sleep(0.5)
        api.must(api.snapshot(b"waiting"))
        waiter.join()
        api.must(api.snapshot(b"after"))
    """
    framework.record(script)
    waiting, after = map(framework.tracebay.export, ("waiting", "after"))
    assert waiting.slices("in_flight", name="cudaStreamSynchronize")
    assert after.slices("in_flight") == []


def test_a_call_that_ends_in_a_pause_is_not_taken_for_a_hang(framework):
    script = """
        gpu.start_kernels(1, 700_000)
        may_end = threading.Event()
        waiter = threading.Thread(target=lambda: (gpu.synchronize(), may_end.wait()))
        waiter.start()
        time.sleep(0.2)
        api.must(api.pause())
        time.sleep(1)
        api.must(api.resume())
        api.must(api.snapshot(b"after"))
        may_end.set()
    """
    framework.record(script, config={"stop_wait_ms": 0})
    assert framework.tracebay.export("after").slices("in_flight") == []
