"""Snapshots that are taken without a request."""

import json
import time

import pytest
from support import puppet
from support.job import running, summary, wait_for

STEPS = """
    def steps(count, seconds):
        global number
        for _ in range(count):
            number += 1
            api.step(u64(number))
            with api.range("load"):
                time.sleep(seconds)
        api.step(u64(number + 1))
    number = 0
"""


def snapshots(job):
    return sorted(path.name for path in job.folder.glob("snapshots/0*"))


def reason(tracebay, job, name):
    notices = summary(tracebay, job.folder / "snapshots" / name)["notices"]
    (found,) = [text for text in notices if "this snapshot was taken because" in text]
    return found


@pytest.mark.concurrent
def test_a_slow_step_is_saved_before_the_ring_forgets_it(tracebay):
    with running(tracebay, "--keep", "1s", "--trigger", "slow:50") as job:
        job.do(STEPS)
        job.do("steps(20, 0.01); steps(1, 1)")
        job.send("steps(400, 0.01)")
        wait_for(lambda: snapshots(job))
        job.finish()
    assert snapshots(job) == ["001-slow"] and "snapshots/001-slow" in job.stderr
    assert "ProfilerStep#21 took " in reason(tracebay, job, "001-slow")
    assert tracebay.export(job.folder / "snapshots/001-slow").select(name="ProfilerStep#21")
    assert not tracebay.export(job.folder).select(name="ProfilerStep#21")


def test_the_cool_down_and_the_cap_hold(tracebay):
    def slow_ones(name, **config):
        flags = "--config", json.dumps({"trigger": "slow:100:load", **config})
        with running(tracebay, *flags, name=name) as job:
            job.do(STEPS)
            for _ in range(3):
                job.do("steps(20, 0.002); steps(1, 0.5); time.sleep(1.6)")
        return snapshots(job)

    assert slow_ones("cooling") == ["001-slow"]
    assert slow_ones("capped", trigger_cooldown=0, trigger_limit=2) == ["001-slow", "002-slow"]


@pytest.mark.concurrent
def test_a_stall_is_saved_once_and_an_idle_server_never(tracebay):
    flags = "--trigger", "stall:0.5s", "--config", '{"trigger_cooldown": 0}'
    with running(tracebay, *flags) as job:
        job.do("api.begin('serve'); p.work('k'); time.sleep(1.5)")
        job.do("for n in range(150): p.set_oldest('busy', n); time.sleep(0.01)")
        assert snapshots(job) == []
        job.do("p.set_oldest('gemm', 1000)")
        wait_for(lambda: snapshots(job))
        time.sleep(1.5)
    assert snapshots(job) == ["001-stall"]
    assert "gemm has not finished on PUPPET 0" in reason(tracebay, job, "001-stall")
    saved = summary(tracebay, job.folder / "snapshots/001-stall")
    assert [row["name"] for row in saved["unfinished"]] == ["gemm"]


def test_a_bad_exit_is_saved_and_a_good_one_is_not(tracebay):
    flags = ["--trigger", "exit", "--trigger", "stall:1h"]
    good = puppet.record(tracebay, "p.work('k')", flags=flags)
    bad = puppet.record(tracebay, "p.work('k'); sys.exit(3)", flags=flags, check=3)
    assert not (good.capture / "snapshots").exists()
    saved = summary(tracebay, bad.capture / "snapshots/001-exit")
    assert saved["totals"]["kernels"]["count"] == 1
    assert "because the program exited with status 3" in saved["notices"][0]


def test_a_snapshot_leaves_the_job_its_disk_and_says_so(tracebay):
    script = "p.work('k'); sys.exit(3)"
    config = {"trigger": "exit", "min_free_mb": 1 << 30}
    recording = puppet.record(tracebay, script, config=config, check=3)
    assert "the trigger 'exit' took no snapshot: it would take disk space" in recording.stderr
