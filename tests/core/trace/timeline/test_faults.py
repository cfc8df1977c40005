"""Faults that users of other profilers have met, from a plugin's call to the exported file."""

import json
import re

import pytest
from support.accounts import account
from support.product import COMMAND, Trace
from support.puppet import embed, record
from support.trace_checks import check, lanes, named, notices, span


def trace_of(tracebay, script, **options):
    return check(record(tracebay, script, **options).export())


@pytest.mark.parametrize("text", ['k<"a">', "C:\\cuda\\x.py\n\t"], ids=["quote", "windows path"])
def test_text_reads_back_unchanged(tracebay, tmp_path, text):
    script = f"""
        t = {text!r}
        p.kernel(t, args={{t: t}})
        api.must(api.instant(t.encode(), None, size(0)))
    """
    tracebay.run("export", record(tracebay, script).capture, "-o", "a\\b.json")
    trace = Trace(tmp_path / "a\\b.json")
    assert named(trace, text)["args"][text] == text
    assert named(trace, text, ph="i")


def test_infinities_and_nans_leave_the_event_in(tracebay):
    script = """
        t = now()
        p.kernel("copy", t, t, kind=COPY, args={"bytes": 200, "bandwidth": float("inf")})
        api.must(api.counter(b"loss", c.c_double(float("nan"))))
    """
    trace = trace_of(tracebay, script)
    assert named(trace, "copy")["dur"] == 0
    assert named(trace, "copy")["args"] == {
        "device": 0,
        "stream": 1,
        "correlation": 0,
        "bytes": 200,
    }
    assert named(trace, "loss", ph="C")["args"] == {}


@pytest.mark.slow
@pytest.mark.unsanitized
def test_ten_million_kernels_export_within_256_mb(tracebay, tmp_path):
    capture = record(tracebay, "p.burst(10_000_000)", flags=["--quiet"]).capture
    tracebay.execute(
        "prlimit", f"--data={256 << 20}", COMMAND, "export", capture, "-o", "x.json.gz"
    )
    count = tracebay.execute("sh", "-c", """gzip -dc x.json.gz | grep -c '"cat":"kernel"'""").stdout
    assert count == "10000000\n"
    for path in capture.iterdir():
        path.unlink()


def test_a_large_trace_can_be_exported_in_parts(tracebay):
    script = """
        for step in range(3):
            api.must(api.step(u64(step)))
            p.burst(3000, first=step * 3000)
            time.sleep(0.002)
    """
    trace = record(tracebay, script).export("--steps", "1")
    assert [kernel["args"]["n"] for kernel in trace.slices("kernel")] == list(range(3000, 6000))


def test_stamps_of_a_wrong_clock_are_counted_in_every_profile(tracebay):
    script = """
        import json
        results = []
        for k in range(20):
            with api.session() as session:
                p = Puppet()
                for n in range(50):
                    t = now() - (10**14 if n < k else 0)
                    p.kernel("k", t, t + 10)
            kernels = [row for row in api.activities(session) if row["kind"] == KERNEL]
            counts = api.counts(session)["puppet"]
            results.append([len(kernels), counts["left_out"], counts["written"], counts["message"]])
            api.must(api.session_destroy(session))
        print(json.dumps(results))
    """
    results = json.loads(embed(tracebay, script).stdout)
    assert [result[:3] for result in results] == [[50 - k, k, 50] for k in range(20)]
    assert "outside the window: 19" in results[19][3]


def test_a_fast_device_clock_is_calibrated_in_every_profile(tracebay, tmp_path):
    script = """
        raw = lambda: time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)
        for profile in range(3):
            # 100 ppm fast, and as far ahead as it would be after 10 s between profiles.
            ticks = lambda t: t + t // 10_000 + profile * 1_000_000
            with api.session() as session:
                p = Puppet()
                clock = p.host.declare_clock(p.sink, b"fast", 10**9)
                sample = lambda t: p.host.sample_clock(p.sink, clock, ticks(t), t - 50, t + 50)
                sample(raw())
                time.sleep(0.1)
                t = raw()
                for name, its_clock, stamp in [("truth", MONOTONIC_RAW, t), ("k", clock, ticks(t))]:
                    schema = p.schema("kernel", KERNEL, on_device=True, clock=its_clock)
                    p.emit(schema, name, stamp, stamp + 1000, track=p.track())
                time.sleep(0.1)
                sample(raw())
            api.must(api.session_export(session, b"%d.json" % profile))
    """
    embed(tracebay, script)
    for profile in range(3):
        trace = Trace(tmp_path / f"{profile}.json")
        error = abs(trace.unix_ns(named(trace, "k")) - trace.unix_ns(named(trace, "truth")))
        assert error <= account(trace, "puppet")["clock_error_ns"] <= 100


def test_incomplete_records_never_stretch_the_timeline(tracebay):
    recording = record(
        tracebay, "p.kernel('a', 0, 0); t = now(); p.kernel('b', t, t - 1); p.kernel('c')"
    )
    stderr = tracebay.run("export", recording.capture, "-o", "x.json").stderr
    assert "puppet: of 3 records, 2 left out (incomplete" in stderr
    trace = recording.export()
    assert [kernel["name"] for kernel in trace.slices("kernel")] == ["c"]
    assert min(trace.unix_ns(event) for event in trace.events) == trace.json["tracebay"]["start_ns"]


def test_a_fill_that_outlasts_the_program_is_flagged_and_left_out(tracebay):
    trace = trace_of(tracebay, "t = now(); p.kernel('fill', t, t + 600 * 10**9, kind=FILL)")
    assert trace.slices("gpu_memset") == []
    assert account(trace, "puppet")["left_out_by_reason"] == {"longer than the whole window": 1}


def test_overlapping_kernels_get_lanes_and_keep_their_stream(tracebay):
    script = """
        t = now() - 150_000
        p.kernel("a", t, t + 100_000, stream=7); p.kernel("b", t + 90_000, t + 150_000, stream=7)
    """
    trace = trace_of(tracebay, script)
    a, b = trace.slices("kernel")
    assert [span(trace, k, trace.unix_ns(a)) for k in (a, b)] == [(0, 100_000), (90_000, 150_000)]
    assert [lanes(trace)[0, k["tid"]] for k in (a, b)] == ["Stream 7", "Stream 7 (lane 2)"]
    assert a["args"]["stream"] == b["args"]["stream"] == 7


def test_a_peer_copy_has_both_devices_and_unknown_kinds_are_counted(tracebay):
    script = """
        p.device(1)
        p.kernel("peer", kind=COPY, args={"bytes": 1 << 20, "fromDevice": 0, "toDevice": 1})
        p.host.report_loss(p.sink, b"unknown kind", 1)
    """
    trace = trace_of(tracebay, script)
    args = named(trace, "peer", cat="gpu_memcpy")["args"]
    assert (args["fromDevice"], args["toDevice"], args["bytes"]) == (0, 1, 1 << 20)
    assert account(trace, "puppet")["dropped_by_reason"] == {"unknown kind": 1}


def test_launches_without_work_and_a_failed_backend_are_named(tracebay):
    options = {"backends": "puppet,puppet2", "config": {"puppet2": {"fail": "start"}}}
    recording = record(tracebay, "[p.launch(n + 1) for n in range(10)]", **options)
    stderr = tracebay.run("export", recording.capture, "-o", "x.json").stderr
    assert "puppet: it reported 10 launches but no device work" in stderr
    assert "puppet2: failed: told to fail in start" in stderr
    assert len(recording.export().slices("puppet_runtime")) == 10


def test_a_queue_handle_gives_the_same_core_arguments(tracebay):
    script = """
        schema = p.schema("kernel", KERNEL, on_device=True)
        p.emit(schema, "k", now(), now(), track=p.track(0, 0x7F00DEADBEEF00, flags=QUEUE_HANDLE))
    """
    kernel = named(trace_of(tracebay, script), "k", tid=1)
    handle = "0x007f00deadbeef00"
    assert kernel["args"] == {"device": 0, "stream": 1, "correlation": 0, "queue handle": handle}


@pytest.mark.parametrize("rank", [None, 0, 1])
def test_the_rank_is_always_written_as_hta_looks_for_it(tracebay, rank):
    env = {"RANK": rank, "WORLD_SIZE": None if rank is None else 2}
    trace = trace_of(tracebay, "p.kernel('k', args={'rank': 5})", env=env)
    assert re.search(r'"rank":\s+(\d+)', trace.path.read_text())[1] == str(rank or 0)


def test_a_killed_process_says_so_and_keeps_its_records(tracebay):
    trace = trace_of(tracebay, "p.burst(5000); os.kill(os.getpid(), 9)", check=False)
    assert len(trace.slices("kernel")) == 5000
    assert ["no end" in notice for notice in notices(trace)] == [True]


@pytest.mark.concurrent
def test_a_capture_that_is_being_written_reads_whole_up_to_some_point(tracebay):
    script = f"""
        import subprocess, threading
        emitted, done = 0, False
        def emit():
            global emitted
            while not done and emitted < 30_000:
                p.burst(50, first=emitted)
                emitted += 50
                time.sleep(0.0002)
        p.burst(1, first=0); emitted = 1
        thread = threading.Thread(target=emit); thread.start()
        env = {{k: v for k, v in os.environ.items() if k != "LD_PRELOAD" and "TRACEBAY" not in k}}
        for n in range(5):
            print(emitted)
            command = [{str(COMMAND)!r}, "export", os.environ["TRACEBAY_OUTPUT"]]
            subprocess.run([*command, "-o", f"{{n}}.json"], env=env, check=True)
        done = True; thread.join()
    """
    recording = record(tracebay, script)
    for index, at_least in enumerate(recording.stdout.split()):
        trace = Trace(tracebay.folder / f"{index}.json")
        numbers = [kernel["args"]["n"] for kernel in trace.slices("kernel")]
        assert len(set(numbers)) == len(numbers)
        assert set(numbers) >= set(range(int(at_least)))
        assert trace.json["tracebay"]["damage"] == []


def test_a_joined_session_sees_only_its_own_window(tracebay):
    script = """
        p.kernel("before")
        early = now()
        with api.range("around"), api.session() as session:
            p.kernel("across", early)
            with api.range("r"):
                p.launch(1)
            p.kernel("inside", correlation=1)
        p.kernel("after")
        api.must(api.session_export(session, b"part.json"))
    """
    whole = trace_of(tracebay, script)
    part = check(Trace(tracebay.folder / "part.json"))
    assert [k["name"] for k in whole.slices("kernel")] == ["before", "across", "inside", "after"]
    assert part.slices("kernel") == [named(whole, "inside")]
    counts = [
        [account(part, b)[key] for key in ("written", "left_out")] for b in ("puppet", "host")
    ]
    assert (counts, notices(part)) == ([[3, 1], [1, 0]], [])
