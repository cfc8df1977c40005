"""--keep and --keep-size."""

import mmap
import os
import random
import signal
import struct
import time

import pytest
from support import puppet
from support.accounts import account, numbers
from support.job import running, summary, wait_for
from support.product import SANITIZER

MIB = 1 << 20

# Slow enough for the writer, so that nothing is dropped.
FILL = """
    p.library.puppet_add_noise()
    for first in range(0, {count}, 1000):
        p.burst(1000, first=first)
        time.sleep(0.002)
"""


def segments(folder):
    return sorted(folder.glob("*.tbcap"))


def size_of(folder):
    return sum(path.stat().st_size for path in segments(folder))


@pytest.fixture
def small_ring(tracebay):
    return puppet.record(tracebay, FILL.format(count=100_000), flags=["--keep-size", "1M"])


def test_a_ring_keeps_the_latest_records_within_its_size_and_counts_the_rest(tracebay, small_ring):
    totals = summary(tracebay, small_ring.capture)["totals"]
    assert 0.7 * MIB < size_of(small_ring.capture) <= MIB
    assert totals["aged_out"] > 0
    assert totals["kernels"]["count"] + totals["aged_out"] + totals["dropped"] == 100_000
    assert f"{totals['aged_out']} aged out" in small_ring.stderr

    last = tracebay.export(segments(small_ring.capture)[-1])
    kept = numbers(last.slices("kernel"))
    assert kept == list(range(100_000 - len(kept), 100_000)) or totals["dropped"]
    assert account(last)["emitted"] == 100_000


def test_each_segment_opens_alone_and_a_missing_one_is_loss(tracebay, small_ring):
    files = segments(small_ring.capture)
    counts = [summary(tracebay, file)["totals"]["kernels"]["count"] for file in files]
    assert sum(counts) == summary(tracebay, small_ring.capture)["totals"]["kernels"]["count"]

    files[2].unlink()
    files[3].write_bytes(b"TRACEBAY" + bytes(100))
    result = summary(tracebay, small_ring.capture)
    missing = [row for row in result["loss"] if row["reason"] == "missing from the capture file"]
    assert [row["count"] for row in missing] == [counts[2] + counts[3]]
    assert result["totals"]["kernels"]["count"] == sum(counts) - counts[2] - counts[3]


def test_keep_holds_at_least_that_time_and_aging_is_no_loss(tracebay):
    script = """
        import threading
        def serve():
            c.CDLL(None).prctl(15, b"server")
            while time.monotonic() < end:
                with api.range("request"):
                    p.work("k")
                time.sleep(0.01)
        end = time.monotonic() + 4.5
        thread = threading.Thread(target=serve)
        thread.start()
        thread.join()
    """
    trace = puppet.record(tracebay, script, flags=["--keep", "1s", "--strict"]).export()
    kernels = trace.slices("kernel")
    assert 1e6 <= kernels[-1]["ts"] - kernels[0]["ts"] < 3.8e6
    assert account(trace)["aged_out"] > 0 and account(trace)["dropped"] == 0
    assert trace.json["tracebay"]["start_ns"] == pytest.approx(trace.unix_ns(kernels[0]), abs=5e8)
    assert any("server" in e["args"]["name"] for e in trace.select(name="thread_name"))


def test_the_size_beats_the_time(tracebay):
    flags = ["--keep", "1h", "--keep-size", "1M"]
    recording = puppet.record(tracebay, FILL.format(count=100_000), flags=flags)
    assert size_of(recording.capture) <= MIB and "aged out" in recording.stderr


def test_a_hang_does_not_cost_the_time_before_it_even_if_it_ends(tracebay):
    script = """
        with api.range("until the watchdog raises"):
            for name in "first", "second":
                p.work(name)
                time.sleep(0.6)
            time.sleep(4)
        time.sleep(0.7)
    """
    trace = puppet.record(tracebay, script, flags=["--keep", "1s"]).export()
    assert trace.slices("kernel")[-1]["name"] == "second"


def test_a_full_pool_drops_and_counts_and_nobody_waits(tracebay):
    # More threads hold a chunk than there are, and the writer's turn has not come.
    script = """
        import threading
        together = threading.Barrier(150)
        def work(stream):
            together.wait()
            p.burst(20000, stream)
            together.wait()
        threads = [threading.Thread(target=work, args=(n,)) for n in range(150)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    """
    config = {"memory_budget_mb": 1, "keep": "1h"}
    recording = puppet.record(tracebay, script, config=config, flags=["--quiet"])
    result = summary(tracebay, recording.capture)
    assert [row["reason"] for row in result["loss"]] == [
        "the pool was full, and a ring never waits"
    ]
    assert result["totals"]["kernels"]["count"] + result["totals"]["dropped"] == 3_000_000
    assert [row["name"] for row in result["activities"]] == ["burst"]


@pytest.mark.concurrent
def test_strings_do_not_run_out_and_one_in_use_keeps_its_id(tracebay):
    script = """
        schema, track = p.schema("kernel", KERNEL, on_device=True), p.track()
        def emit(name):
            p.host.emit(p.sink, c.byref(Record(schema, name, track, 0, now(), now())), 1)
        steady, once = p.intern("steady"), p.intern("once")
        emit(once)
        for number in range(12000):  # 120 MB of names.
            emit(p.intern(f"{number:05}" + "x" * 10000))
            emit(steady)
            if number % 50 == 0:
                time.sleep(0.01)
        emit(once)
    """
    recording = puppet.record(tracebay, script, flags=["--keep", "1h", "--quiet"])
    assert "a text that was not kept: 1\n" in recording.stderr and "dropped" not in recording.stderr
    if not SANITIZER:  # With one, reading all that takes minutes.
        rows = tracebay.run("summary", recording.capture, "--format", "csv").stdout
        assert rows.count("xxx") >= 12000 and rows.count("(text not kept)") == 1


@pytest.mark.parametrize("seeds", [range(8), pytest.param(range(8, 208), marks=pytest.mark.slow)])
def test_sigkill_at_any_moment_loses_nothing_inside_the_window(tracebay, seeds):
    script = """
        import mmap, struct
        p.library.puppet_add_noise()
        progress = mmap.mmap(os.open("progress", os.O_RDWR), 16)
        progress[8:] = struct.pack("Q", os.getpid())
        for first in range(0, 1 << 40, 1000):
            p.burst(1000, first=first)
            c.c_uint64.from_buffer(progress).value = first + 1000
    """
    for seed in seeds:
        (tracebay.folder / "progress").write_bytes(bytes(16))
        options = {"program": puppet.program(script), "name": f"job{seed}"}
        with (
            (tracebay.folder / "progress").open("r+b") as file,
            mmap.mmap(file.fileno(), 16) as progress,
            running(tracebay, "--keep-size", "1M", "--quiet", **options) as job,
        ):
            wait_for(lambda: any(".seg000001." not in f.name for f in segments(job.folder)[:1]))
            time.sleep(random.Random(seed).uniform(0, 0.05))
            # With `record` gone too, the pool stays as the kill left it.
            if seed % 2:
                os.kill(job.process.pid, signal.SIGSTOP)
            os.kill(struct.unpack("QQ", progress)[1], signal.SIGKILL)
            if seed % 2:
                wait_for(lambda: job.status()["processes"][0]["state"] == "died")
            else:
                assert job.finish() == -signal.SIGKILL
            emitted = struct.unpack("QQ", progress)[0]
        result = summary(tracebay, job.folder)
        totals = result["totals"]
        found = totals["kernels"]["count"] + totals["aged_out"] + totals["dropped"]
        assert emitted <= found <= emitted + 1000, seed
        assert all("never waits" in row["reason"] for row in result["loss"]), seed
        assert all("has no end" in notice for notice in result["notices"]), seed
        assert len(list(job.folder.glob("*.tbpool"))) == seed % 2
        assert totals["aged_out"] > 0


@pytest.mark.concurrent
def test_a_busy_ring_can_be_read_and_saved_while_it_turns(tracebay):
    with running(tracebay, "--keep-size", "1M") as job:
        job.send(FILL.format(count=10**12))
        wait_for(lambda: job.folder.exists() and job.status()["processes"])
        wait_for(lambda: summary(tracebay, job.folder)["totals"]["aged_out"])
        for number in range(10):
            job.command("snapshot", "-o", f"saved{number}")
            saved = summary(tracebay, f"saved{number}")
            assert saved["totals"]["kernels"]["count"] > 5000 and saved["notices"] == []
            assert all("never waits" in row["reason"] for row in saved["loss"])
            assert job.status()["processes"][0]["state"] == "recording"
            assert not any("damaged" in text for text in summary(tracebay, job.folder)["notices"])


def test_a_ring_is_light_unless_told_otherwise(tracebay):
    script = "print(c.c_int32(p.library.puppet_detail()).value)"
    for flags, level in [([], 0), (["--keep", "5"], -1), (["--keep", "5", "--detail", "full"], 1)]:
        assert puppet.record(tracebay, script, flags=flags).stdout == f"{level}\n"


@pytest.mark.parametrize(
    ("flag", "value", "message"),
    [
        ("--keep", "soon", "--keep: expected a time, such as 500ms, 60s or 5m, not 'soon'"),
        ("--keep", "10ms", "--keep: expected at least 1s"),
        ("--keep", "nan", "--keep: expected a time"),
        ("--keep-size", "256", "--keep-size: expected at least 1M"),
        ("--keep-size", "1e30G", "--keep-size: expected a size, such as 256M or 2G"),
        ("--trigger", "slow:1", "expected a factor above 1"),
        ("--trigger", "stall", "--trigger: stall: expected a time"),
        ("--trigger", "often", "expected slow:FACTOR, slow:FACTOR:RANGE, stall:TIME or exit"),
    ],
)
def test_a_bad_value_is_refused_before_the_program_runs(tracebay, flag, value, message):
    result = tracebay.run("record", flag, value, "--", "touch", "ran", check=2)
    assert message in result.stderr and not (tracebay.folder / "ran").exists()
