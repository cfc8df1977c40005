"""What `status` shows, and its verdict."""

import os
import signal
import time
from contextlib import ExitStack

import pytest
from support import puppet
from support.job import running, summary, wait_for
from support.product import built

AT_ONCE = ("--hung-after", "1ms")


def only(job, *arguments):
    (process,) = job.status(*arguments)["processes"]
    return process


def open_names(process):
    return [[span["name"] for span in thread["ranges"]] for thread in process["threads"]]


def test_it_shows_the_step_the_open_ranges_the_call_and_the_oldest_work(tracebay):
    with running(tracebay) as job:
        job.do("""
            api.step(u64(7))
            outer = api.begin("outer")
            with api.range("ended"):
                time.sleep(0.3)
            operator = p.begin("aten::mm", OPERATOR_SPAN)
            p.set_oldest("finished", 1, stream=2)
            p.set_oldest(None, stream=2)
            p.set_oldest("gemm", 2)
            time.sleep(0.2)
            p.set_oldest("gemm", 2)
            p.flight.enter(p.sink, b"wait")
        """)
        process = only(job)
        (thread,), (stream,) = process["threads"], process["streams"]
        assert (process["state"], process["step"], process["stuck"]) == ("recording", 7, False)
        assert open_names(process) == [["ProfilerStep#7", "outer", "aten::mm"]]
        assert (stream["on"], stream["name"]) == ("PUPPET 0, stream 1", "gemm")
        assert thread["call"]["name"] == "wait"
        assert stream["age_ns"] - thread["call"]["age_ns"] > 0.19e9
        assert thread["ranges"][1]["age_ns"] - stream["age_ns"] > 0.29e9
        table = job.command("status", *AT_ONCE).stdout
        assert "is stuck: gemm has not finished on PUPPET 0, stream 1 for " in table

        job.do("p.flight.leave(p.sink); p.set_oldest(None); api.range_close(outer)")
        process = only(job, *AT_ONCE)
        assert open_names(process) == [["ProfilerStep#7", "aten::mm"]]
        assert process["streams"] == [] and process["threads"][0]["call"] is None
        assert job.command("status", *AT_ONCE).stdout.endswith("Nothing is stuck.\n")


def test_ranges_beyond_a_desk_are_hidden_but_whole_and_come_back(tracebay):
    with running(tracebay, "--strict") as job:
        job.do("ranges = [api.begin(f'{n}', {'pad': 'x' * (n * 7)}) for n in range(100)]")
        (shown,) = open_names(only(job))
        assert 10 < len(shown) < 100 and shown == [str(n) for n in range(len(shown))]
        job.do("for n in range(98): api.must(api.range_close(ranges[n]))")
        assert open_names(only(job)) == [["98", "99"]]
        job.finish()
    ranges = tracebay.export(job.folder).slices("user_annotation")
    assert [(e["name"], len(e["args"]["pad"])) for e in ranges] == [
        (str(n), n * 7) for n in range(100)
    ]


@pytest.mark.concurrent
def test_a_range_that_another_thread_has_ended_is_not_open(tracebay):
    with running(tracebay) as job:
        job.do("""
            import threading
            span = p.begin("gloo:all_reduce")
            thread = threading.Thread(target=p.end, args=(span,))
            thread.start()
            thread.join()
        """)
        assert job.status(*AT_ONCE)["verdict"] == [] and only(job)["threads"] == []
        (ended,) = job.snapshot().slices("user_annotation")
        assert "unfinished" not in ended["args"]


@pytest.mark.concurrent
def test_threads_that_find_no_desk_are_counted_until_they_end(tracebay):
    with running(tracebay) as job:
        job.do("""
            import threading
            inside, may_end = threading.Barrier(71), threading.Event()
            def work():
                with api.range("work"):
                    inside.wait()
                    may_end.wait()
            threads = [threading.Thread(target=work) for _ in range(70)]
            [thread.start() for thread in threads]
            inside.wait()
        """)
        process = only(job)
        assert (len(process["threads"]), process["unseen_threads"]) == (64, 6)
        job.do("may_end.set()")
        wait_for(lambda: not only(job)["threads"] and not only(job)["unseen_threads"])


@pytest.mark.parametrize(
    ("scripts", "verdict", "culprits"),
    [
        (["wait(5)", "wait(5)", "api.step(u64(5))", "wait(5)"], "rank 2 has not reached it", [2]),
        (["wait(5)", "wait(4)", "wait(5)", "wait(5)"], "rank 1 has not reached their step", [1]),
        (["wait(5)", "wait(5)", "wait(5)", "pass"], "nothing is known of rank 3", []),
        (["wait(5)", "p.set_oldest('ncclDevKernel_AllReduce')"] * 2, "ranks 0-3 have waited", []),
    ],
)
def test_across_ranks_it_names_the_one_that_the_others_wait_for(
    tracebay, scripts, verdict, culprits
):
    with ExitStack() as stack:
        for rank, script in enumerate(scripts):
            job = stack.enter_context(running(tracebay, env={"RANK": rank, "WORLD_SIZE": 4}))
            job.do("def wait(step): api.step(u64(step)); api.begin('gloo:all_reduce')\n" + script)
        status = job.status(*AT_ONCE)
        assert len(status["verdict"]) == 1 and verdict in status["verdict"][0]
        assert [each["rank"] for each in status["processes"] if each["stuck"]] == culprits
        assert job.status("--hung-after", "1h")["verdict"] == []


def test_names_stay_text_in_each_format(tracebay):
    with running(tracebay) as job:
        job.do(r"api.begin(b'a\x1b[2J\xff'); p.set_oldest('é' * 1000); api.step(u64(3))")
        assert open_names(only(job))[0][0] == "a\x1b[2J\ufffd"
        assert only(job)["streams"][0]["name"] == "é" * 218 + "..."
        assert "\x1b" not in job.command("status", *AT_ONCE).stdout
        lines = job.command("status", "--format", "prometheus", *AT_ONCE).stdout.splitlines()
    values = {line.partition("{")[0]: line.split()[-1] for line in lines if line[0] != "#"}
    assert (
        values.items() >= {"tracebay_up": "1", "tracebay_stuck": "1", "tracebay_step": "3"}.items()
    )
    assert float(values["tracebay_oldest_work_seconds"]) > 0 and "é" not in "".join(lines)


STUCK = """
    opencl = c.CDLL(sys.argv[1])
    opencl.opencl_workload(200)
    print(os.getpid(), flush=True)
    with api.range("solve"):
        opencl.opencl_get_stuck()
"""


def opencl_job(tracebay, script, launcher=()):
    program = [
        *launcher,
        *puppet.program(script),
        built("tests/plugins/opencl/libopencl_workload.so"),
    ]
    env = puppet.puppet_environment()
    return running(tracebay, "--keep", "60s", program=program, backends="opencl", env=env)


def test_a_kernel_that_hangs_is_named_live_and_after_sigkill(tracebay):
    with opencl_job(tracebay, STUCK) as job:
        pid = int(job.process.stdout.readline())
        (live,) = wait_for(lambda: job.status("--hung-after", "0.5")["verdict"])
        assert live.startswith(f"pid {pid} is stuck: add_one has not finished on ")
        assert only(job)["threads"][0]["call"]["name"] == "clFinish"
        assert len(job.snapshot().slices("kernel")) == 600
        os.kill(pid, signal.SIGKILL)
        job.finish()
    assert "warning: unfinished: add_one, on " in job.stderr
    assert job.status("--hung-after", "0.5")["verdict"][0].startswith(f"pid {pid} was stuck as it")
    trace = tracebay.export(job.folder)
    assert len(trace.slices("kernel")) == 600
    assert sorted(e["name"] for e in trace.slices("in_flight")) == ["add_one", "clFinish"]
    results = [summary(tracebay, source) for source in (job.folder, trace.path)]
    assert results[0] == results[1]
    assert [(row["process"], row["name"]) for row in results[0]["unfinished"]] == [(0, "add_one")]


MPI_RANK = """
    mpi, opencl = c.CDLL("libmpi.so.40", os.RTLD_GLOBAL), c.CDLL(sys.argv[1])
    mpi.MPI_Init(None, None)
    world = c.byref(c.c_char.in_dll(mpi, "ompi_mpi_comm_world"))
    for step in range(10):
        api.step(u64(step))
        opencl.opencl_workload(1)
        if (step, os.environ["OMPI_COMM_WORLD_RANK"]) == (3, "2"):
            opencl.opencl_get_stuck()
        with api.range("MPI_Barrier"):
            mpi.MPI_Barrier(world)
"""


@pytest.mark.slow
def test_of_four_mpi_ranks_the_one_stuck_on_an_opencl_event_is_named(tracebay):
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "4"]
    mpirun += ["--mca", "mpi_yield_when_idle", "1", "--mca", "btl", "self,vader"]
    with opencl_job(tracebay, MPI_RANK, mpirun) as job:
        try:
            wait_for(lambda: job.folder.exists())
            wait_for(lambda: [each["step"] for each in job.status()["processes"]] == [3] * 4, 120)
            time.sleep(2.5)
            status = job.status("--hung-after", "1s")
        finally:
            job.process.terminate()
            job.finish()
    assert [each["rank"] for each in status["processes"] if each["stuck"]] == [2]
    assert [each["rank"] for each in status["processes"] if each["waiting"]] == [0, 1, 3]
    stuck, waiting = status["verdict"]
    assert stuck.startswith("rank 2 is stuck: add_one has not finished on ")
    assert waiting.startswith("ranks 0-1, 3 have waited in MPI_Barrier for ")
    assert waiting.endswith("; rank 2 has not reached it")
