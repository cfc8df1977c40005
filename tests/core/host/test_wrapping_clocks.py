"""The host unwraps a clock whose width a plugin declares."""

import pytest
from support import puppet
from support.accounts import account
from support.job import running, summary
from support.trace_checks import named, notices

# A counter of 1 GHz that wraps 5 ms from now.
CLOCK = """
import time
def raw(): return time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)
origin = raw()
def ticks(at): return (at - origin - 5_000_000) % 2**{bits}
clock = p.host.declare_wrapping_clock(p.sink, b"card", 10**9, {bits})
fields = dict(at=UINT, queued=TIMESTAMP)
schema, track = p.schema("kernel", KERNEL, fields, on_device=True, clock=clock), p.track()
def sample(at): p.host.sample_clock(p.sink, clock, ticks(at), at, at)
def kernel(name, at, length):
    args = dict(at=at, queued=ticks(at - 700))
    p.emit(schema, name, ticks(at), ticks(at + length), track=track, args=args)
"""

# Its counter turns in 67 ms, and is not sampled in each turn. A stall can hold a record up for
# longer than the ABI allows, so each says whether it was in time.
TURNS = """
for number in range(24):
    time.sleep(0.025)
    at = raw()
    if number % 4 == 0:
        sample(at)
    kernel(str(number), at - 10**6, 10**6)
    if raw() - at < 30 * 10**6:
        print(number)
    {filler}
"""


def assert_in_place(kernels, length):
    assert {int(kernel["dur"] * 1000) for kernel in kernels} == {length}
    assert {(kernel["ts"] - kernel["args"]["queued"]) * 1000 for kernel in kernels} == {700}
    offsets = [int(kernel["ts"] * 1000) - kernel["args"]["at"] for kernel in kernels]
    assert max(offsets) - min(offsets) < 10**6


def timely(trace, printed):
    return [kernel for kernel in trace.slices("kernel") if kernel["name"] in printed.split()]


@pytest.mark.parametrize(("bits", "first"), [(36, "sample(origin)"), (36, ""), (64, "")])
def test_kernels_around_a_wrap_keep_their_times(tracebay, bits, first):
    script = f"""{first}
time.sleep(0.02)
for number in range(10):
    kernel("k", origin + number * 10**6 + 500_000, 800_000)
sample(raw())
"""
    recording = puppet.record(tracebay, CLOCK.format(bits=bits) + script)
    trace = recording.export()
    assert len(trace.slices("kernel")) == 10
    assert_in_place(trace.slices("kernel"), 800_000)
    assert account(trace)["clock_error_ns"] == 0
    assert not any("clock" in notice for notice in notices(trace))
    assert summary(tracebay, recording.capture)["totals"]["kernels"]["total_ns"] == 8_000_000


def test_a_reading_of_zero_is_a_time_but_bad_times_stay_bad(tracebay):
    script = """
time.sleep(0.01)
sample(raw())
kernel("from zero", origin + 5_000_000, 1000)
kernel("reversed", origin + 5_000_010, -20)
p.emit(schema, "unset", track=track)
assert p.host.declare_wrapping_clock(p.sink, b"none", 1, 0) == 0
assert p.host.declare_wrapping_clock(p.sink, b"wide", 1, 65) == 0
"""
    trace = puppet.record(tracebay, CLOCK.format(bits=36) + script).export()
    assert named(trace, "from zero")["dur"] == 1
    assert account(trace)["left_out_by_reason"] == {
        "incomplete, time not set": 1,
        "incomplete, ends before it starts": 1,
    }
    assert "width is not from 1 to 64 bits" in notices(trace)[0]


def test_many_turns_in_a_snapshot_and_in_a_part(tracebay):
    with running(tracebay) as job:
        job.do(CLOCK.format(bits=26))
        printed = job.do(TURNS.format(filler=""))
        snapshot = job.snapshot()
        assert job.finish() == 0
    assert len(timely(snapshot, printed)) == len(printed.split())
    assert_in_place(timely(snapshot, printed), 10**6)

    whole = tracebay.export(job.folder)
    kernels = timely(whole, printed)
    later = kernels[len(kernels) // 2 :]
    seconds = (whole.unix_ns(later[0]) - whole.json["tracebay"]["start_ns"]) / 1e9
    assert timely(tracebay.export(job.folder, "--from", f"{seconds:.6f}"), printed) == later


def test_a_ring_needs_none_of_the_turns_that_it_has_let_go(tracebay):
    script = TURNS.format(filler="p.library.puppet_add_noise(); p.burst(2000, stream=2)")
    recording = puppet.record(tracebay, CLOCK.format(bits=26) + script, flags=["--keep-size", "1M"])
    trace = recording.export()
    assert account(trace)["aged_out"] > 0
    assert_in_place(timely(trace, recording.stdout), 10**6)
