"""record --paused, start, stop and snapshot; and the same through the C API."""

import os
import signal
import time

import pytest
from support import puppet
from support.accounts import account
from support.job import running, summary, wait_for
from support.product import COMMAND, Trace, built, compile_program, require_mounts


def names(trace, category="kernel"):
    return [event["name"] for event in trace.slices(category)]


def work(job, name):
    job.do(f"with api.range('{name}'): p.work('{name}')")


def state(job):
    return [process["state"] for process in job.status()["processes"]]


@pytest.mark.concurrent
def test_start_and_stop_again_and_again_record_only_the_windows(tracebay):
    with running(tracebay, "--paused", "--strict") as job:
        for number in range(3):
            work(job, "outside")
            assert state(job) == ["paused"]
            assert job.command("start").stdout.endswith("): recording\n")
            work(job, f"inside{number}")
            assert job.command("stop").stdout.endswith("): paused\n")
            time.sleep(0.3)
        work(job, "outside")
        assert job.finish() == 0, job.stderr
    trace = tracebay.export(job.folder)
    assert names(trace) == names(trace, "user_annotation") == ["inside0", "inside1", "inside2"]
    assert account(trace)["dropped"] == 0
    for source in job.folder, trace.path:  # A pause is no idle time.
        assert summary(tracebay, source)["devices"][0]["idle_ns"] == 0


def test_stop_keeps_what_a_vendor_held_and_start_discards_what_it_gathered(tracebay):
    with running(tracebay) as job:
        job.do("p.work('k'); p.hold(3)")
        job.command("stop")
        job.do("p.hold(100)")
        job.command("start")
        job.finish()
    assert names(tracebay.export(job.folder)).count("burst") == 3


@pytest.mark.concurrent
def test_a_window_of_some_time_closes_by_itself(tracebay):
    with running(tracebay, "--paused") as job:
        work(job, "before")
        job.command("start", "--duration", "1.5s")
        work(job, "inside")
        wait_for(lambda: state(job) == ["paused"])
        work(job, "after")
        job.finish()
    assert names(tracebay.export(job.folder)) == ["inside"]


@pytest.mark.parametrize(
    "step",
    ["api.step(u64(number))", "p.context.mark_step(p.sink, STEP_ENDS)"],
    ids=["the program's", "a plugin's"],
)
def test_a_window_of_some_steps_has_exactly_those(tracebay, step):
    steps = "for number in range({}, {}):\n    " + step + "\n    with api.range(str(number)): pass"
    with running(tracebay, "--paused") as job:
        job.do(steps.format(0, 5))
        job.command("start", "--steps", "3")
        job.do(steps.format(5, 20))
        wait_for(lambda: state(job) == ["paused"])
        assert job.status()["processes"][0]["step"] == 19
        job.finish()
    found = names(tracebay.export(job.folder), "user_annotation")
    assert sorted(found) == ["5", "6", "7", *(f"ProfilerStep#{n}" for n in (5, 6, 7))]


def test_processes_that_come_later_follow_the_latest_request(tracebay):
    child = "import subprocess; subprocess.run(program('p.work(\"{}\")'))"
    with running(tracebay, "--paused", "--config", '{"puppet": {"armed": true}}') as job:
        job.do(child.format("before"))
        assert "no process of" in job.command("start", check=1).stderr
        job.do(child.format("inside"))
        work(job, "first record")
        job.command("stop")
        job.do(child.format("after"))
        job.finish()
    assert names(tracebay.export(job.folder)) == ["inside", "first record"]


def test_a_request_of_an_earlier_job_does_not_hold(tracebay):
    (tracebay.folder / "job").mkdir()
    assert "Those that do will follow" in tracebay.run("stop", "job").stdout
    with running(tracebay) as job:
        work(job, "k")
        job.finish()
    assert names(tracebay.export(job.folder)) == ["k"]


def test_a_paused_process_that_uses_nothing_gets_no_thread_and_no_file(tracebay):
    recording = tracebay.record("ls", "/proc/self/task", flags=["--paused"])
    assert len(recording.stdout.split()) == 1 and list(recording.capture.iterdir()) == []
    assert "`tracebay start` begins it" in recording.stderr


def test_each_command_says_who_did_not_answer(tracebay):
    with (
        running(tracebay, env={"RANK": 0, "WORLD_SIZE": 2}) as first,
        running(tracebay, env={"RANK": 1, "WORLD_SIZE": 2}) as second,
    ):
        work(first, "of rank 0")
        work(second, "of rank 1")
        pid = int(second.do("print(os.getpid())"))
        os.kill(pid, signal.SIGSTOP)
        lines = first.command("stop", check=1).stdout.splitlines()
        assert lines[0].startswith("rank 0 ") and lines[0].endswith(": paused")
        assert lines[1].startswith("rank 1 ") and "did not answer" in lines[1]
        assert first.status()["verdict"] == ["rank 1 does not answer: it is stopped or frozen"]
        assert sorted(names(first.snapshot())) == ["of rank 0", "of rank 1"]
        os.kill(pid, signal.SIGCONT)
        wait_for(lambda: state(first) == ["paused", "paused"])


@pytest.mark.concurrent
def test_a_snapshot_has_what_was_held_and_what_is_open_and_the_job_runs_on(tracebay):
    with running(tracebay, "--strict") as job:
        job.do("outer = api.begin('outer', {'size': 3}); p._launches = 9; p.work('k'); p.hold(2)")
        job.command("snapshot", "-o", "saved")
        assert "already exists" in job.command("snapshot", "-o", "saved", check=1).stderr
        job.do("p.work('later'); api.range_close(outer)")
        assert job.finish() == 0
    saved = tracebay.export("saved")
    (outer,) = saved.slices("user_annotation")
    assert names(saved) == ["k", "burst", "burst"]
    assert outer["args"]["size"] == 3 and outer["args"]["unfinished"] is True
    assert summary(tracebay, "saved")["ranges"][0]["device_count"] == 1
    assert saved.json["tracebay"]["notices"] == []

    (whole,) = tracebay.export(job.folder).slices("user_annotation")
    assert "unfinished" not in whole["args"]
    assert not [path for path in job.folder.iterdir() if path.name.startswith(".")]


def test_a_snapshot_works_on_a_dead_job_and_on_a_plugin_that_hangs(tracebay):
    with running(tracebay, "--config", '{"puppet": {"hang": "flush"}}') as job:
        work(job, "k")
        result = job.command("snapshot", "-o", "hung.json")
        assert "has not finished it" in result.stdout
    assert names(Trace(tracebay.folder / "hung.json")) == ["k"]
    wait_for(lambda: state(job) == ["died"])
    assert names(job.snapshot()) == ["k"]
    assert "no process of" in job.command("start", check=1).stderr


def test_control_and_status_work_where_the_pool_cannot_be_mapped(tracebay):
    require_mounts(tracebay)
    script = """
        import json, subprocess
        def command(*words):
            environment = {k: v for k, v in os.environ.items() if k != "TRACEBAY_OUTPUT"}
            return subprocess.check_output([sys.argv[1], *words], env=environment, text=True)
        p.work("outside")
        command("start", "ram/job")
        with api.range("open"):
            p.work("inside")
            time.sleep(0.5)
            (process,) = json.loads(command("status", "ram/job", "--format", "json"))["processes"]
            print(process["state"], process["threads"][0]["ranges"][0]["name"])
            command("snapshot", "ram/job", "-o", "saved")
    """
    mount = 'mkdir ram && mount -t ramfs none ram && exec "$@"'
    record = [COMMAND, "record", "-o", "ram/job", "--paused", "--backends", "puppet", "--"]
    result = tracebay.execute(
        *("unshare", "-m", "sh", "-c", mount, "sh", *record, *puppet.program(script), COMMAND),
        env=puppet.puppet_environment(),
    )
    assert result.stdout == "recording open\n"
    assert names(tracebay.export("saved")) == ["inside"]


@pytest.mark.unsanitized
def test_without_locks_a_live_process_answers_and_a_killed_one_is_no_clean_end(tracebay):
    source = "#include <errno.h>\nint flock(int file, int how) { errno = ENOSYS; return -1; }"
    no_locks = compile_program(tracebay, source, "-shared", "-fPIC", name="no_locks.c")
    env = {"LD_PRELOAD": f"{no_locks}:{built('tests/core/host/bad_disk.so')}"}
    with running(tracebay, "--strict", env={**env, "BAD_DISK_NETWORK": 1}) as job:
        work(job, "k")
        assert job.command("stop", env=env).stdout.endswith(": paused\n")
        assert "): paused\n" in job.command("status", env=env).stdout
        job.send("os._exit(0)")
        assert job.finish() == 1 and "the capture has no end" in job.stderr
    assert "): died\n" in job.command("status", env=env).stdout


@pytest.mark.parametrize("recorded", [True, False], ids=["under record", "in a session"])
def test_the_c_api_pauses_resumes_and_saves(tracebay, recorded):
    script = f"""
        if not {recorded}:
            assert api.pause() == api.resume() == api.snapshot(b"x") == WRONG_STATE
            session = api.create(config='{{"keep": "1m"}}')
            api.must(api.session_start(session))
            p = Puppet()
        p.work("first")
        for call in (api.pause, api.pause):
            api.must(call())
        p.work("paused")
        with api.range("paused") as handle:
            assert handle == 0
        api.must(api.resume())
        p.work("second")
        p.hold(1)
        api.must(api.snapshot(b"saved.json"))
        api.must(api.snapshot(b"saved"))
        assert api.snapshot(b"saved") == FAILED and api.snapshot(None) == INVALID_ARGUMENT
        if not {recorded}:
            api.must(api.session_stop(session))
            assert api.counts(session)["puppet"]["written"] == len(api.activities(session)) == 5
    """
    (puppet.record if recorded else puppet.embed)(tracebay, script)
    for trace in Trace(tracebay.folder / "saved.json"), tracebay.export("saved"):
        assert names(trace) == ["first", "second", "burst"]


@pytest.mark.parametrize("command", ["start", "stop", "status"])
def test_a_folder_that_is_not_there_is_named(tracebay, command):
    assert "cannot read nowhere: No such file" in tracebay.run(command, "nowhere", check=1).stderr
