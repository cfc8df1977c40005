"""Every clock ends up on Unix time."""

import pytest
from support import capture_builder as cb
from support.accounts import account
from support.capture_builder import SECOND, CaptureBuilder, Raw
from support.kineto_files import summary
from support.trace_checks import export, named, notices, span

HOUR = 3600 * SECOND


@pytest.mark.parametrize("clock", [cb.REALTIME, cb.MONOTONIC, cb.RAW])
def test_posix_clocks_keep_each_nanosecond(tracebay, clock):
    capture = CaptureBuilder()
    schema = capture.schema("kernel", cb.KERNEL, [("queued", cb.TIMESTAMP)], clock=clock)
    capture.record(schema, "k", 123_456_789, 123_456_790, values=[123_450_001])
    capture.annotation("r", 7, 999_999_999)
    trace = export(tracebay, capture)
    kernel = named(trace, "k")
    assert span(trace, kernel) == (123_456_789, 123_456_790)
    assert (kernel["ts"] - kernel["args"]["queued"]) * 1000 == 6788
    assert span(trace, named(trace, "r")) == (7, 999_999_999)
    assert trace.json["baseTimeNanoseconds"] % (7_889_238 * SECOND) == 0


def test_a_slewed_monotonic_clock_is_followed_piece_by_piece(tracebay):
    capture = CaptureBuilder(duration=20 * SECOND)
    exact = capture.stamp

    def stamp(clock, time):
        """The raw clock gains 400 ppm, but only in the second half."""
        return exact(clock, time) + (max(time - 10 * SECOND, 0) // 2500 if clock == cb.RAW else 0)

    capture.stamp = stamp
    capture.new_chunk(time=10 * SECOND)
    schema = capture.schema("kernel", cb.KERNEL, clock=cb.RAW)
    capture.record(schema, "k", 5 * SECOND, 15 * SECOND)
    trace = export(tracebay, capture)
    assert span(trace, named(trace, "k")) == pytest.approx((5 * SECOND, 15 * SECOND), abs=1)


@pytest.mark.parametrize("step", [HOUR, -HOUR, -SECOND // 2])
def test_a_stepped_wall_clock_bends_nothing(tracebay, step):
    capture = CaptureBuilder(duration=4 * SECOND)
    capture.wall_step = (2 * SECOND, step)
    times = {"before": 1_700_000_000, "after": 2_300_000_000}
    capture.kernel("before", times["before"], times["before"] + 1000)
    capture.new_chunk(time=1_900_000_000)
    capture.new_chunk(time=2_100_000_000)
    capture.kernel("after", times["after"], times["after"] + 1000)
    capture.annotation("across", SECOND, 3 * SECOND)
    trace = export(tracebay, capture)
    for name, time in times.items():
        assert span(trace, named(trace, name)) == (time, time + 1000)
    assert span(trace, named(trace, "across")) == (SECOND, 3 * SECOND)
    assert any("wall clock was stepped" in notice for notice in notices(trace))


def vendor_trace(tracebay, ticks, readings):
    """A kernel from 5 s to 5.001 s, on a 100 MHz clock. Each reading is (time, delay, width)."""
    capture = CaptureBuilder(duration=10 * SECOND)
    clock = capture.clock(100_000_000)
    for time, delay, width in readings:
        capture.reading(clock, ticks(time), time + delay, width)
    schema = capture.schema("kernel", cb.KERNEL, clock=clock)
    capture.record(schema, "k", ticks(5 * SECOND), ticks(5 * SECOND + 1_000_000))
    return export(tracebay, capture)


def test_a_true_vendor_clock_keeps_durations_exact_despite_jitter(tracebay):
    readings = [(1000, 400, 2000), (SECOND, -300, 1000), (10 * SECOND, 900, 2000)]
    trace = vendor_trace(tracebay, lambda time: 2**63 + time // 10, readings)
    start, end = span(trace, named(trace, "k"))
    assert end - start == 1_000_000
    assert abs(start - 5 * SECOND) <= account(trace, "acme")["clock_error_ns"] <= 2000


def test_drift_is_corrected_and_a_held_up_reading_ignored(tracebay):
    readings = [(1000, 0, 200), (5 * SECOND, 4_000_000, 8_000_100), (10 * SECOND, 0, 200)]
    trace = vendor_trace(tracebay, lambda time: 77 + time * 10_001 // 100_000, readings)
    assert span(trace, named(trace, "k")) == pytest.approx((5 * SECOND, 5_001_000_000), abs=20)
    assert 100 <= account(trace, "acme")["clock_error_ns"] <= 200


@pytest.mark.parametrize(
    ("ticks", "width", "error"),
    [
        (lambda time: 1 + time // 10, 900_000, None),
        (lambda time: 1 + time // 10, 6_500_000, "7 ms"),
        (lambda time: (3 * 2**28 + time // 10) % 2**30, 200, "10738 ms"),
    ],
    ids=["sound", "read slowly", "wraps"],
)
def test_a_clock_error_that_is_too_large_to_trust_is_reported(tracebay, ticks, width, error):
    trace = vendor_trace(tracebay, ticks, [(SECOND, 0, width), (9 * SECOND, 0, width)])
    said = [notice.partition(":")[0] for notice in notices(trace) if "clock" in notice]
    assert said == ([f"its times may be off by {error}"] if error else [])


@pytest.mark.parametrize(("early", "alarms"), [(15_000, 0), (25_000, 1)])
def test_work_before_its_launch_is_no_alarm_within_the_clocks_error(tracebay, early, alarms):
    capture = CaptureBuilder()
    clock = capture.clock(SECOND)
    capture.reading(clock, 100_000, 100_000, width=20_000)
    capture.launch(500_000, 501_000, 1)
    schema = capture.schema("kernel", cb.KERNEL, clock=clock)
    capture.record(schema, "k", 500_000 - early, 600_000, correlation=1)
    result = summary(tracebay, capture.write(tracebay.folder / "capture"))
    assert result["launch_delay"]["early"] == 1
    assert len(result["notices"]) == alarms


def test_a_clock_without_readings_is_not_guessed_at(tracebay):
    trace = vendor_trace(tracebay, lambda time: time // 10, [])
    assert account(trace, "acme")["left_out_by_reason"] == {"clock never sampled": 1}


def test_unusable_times_are_counted_by_cause(tracebay):
    capture = CaptureBuilder()
    capture.kernel("good", 0, SECOND)
    for start, end in [
        (Raw(0), Raw(0)), (5, Raw(0)), (9, 8), (-SECOND, -SECOND + 5),
        (Raw(2**64 - 9), Raw(2**64 - 1)), (0, 600 * SECOND),
    ]:  # fmt: skip
        capture.kernel("bad", start, end)
    trace = export(tracebay, capture)
    assert [kernel["name"] for kernel in trace.slices("kernel")] == ["good"]
    assert account(trace, "acme")["left_out_by_reason"] == {
        "incomplete, time not set": 2,
        "incomplete, ends before it starts": 1,
        "outside the window": 2,
        "longer than the whole window": 1,
    }


def test_a_long_capture_keeps_the_moments_at_which_a_clock_changed_its_rate(tracebay):
    """It has more samples and readings than are kept."""

    class Slewed(CaptureBuilder):
        def stamp(self, clock, time):
            slewed = min(max(time - 5000 * cb.SECOND, 0), 100 * cb.SECOND) // 2000
            return super().stamp(clock, time) + (slewed if clock == cb.RAW else 0)

    chunks = 70_000
    capture = Slewed(duration=chunks * cb.SECOND // 2)
    device = capture.clock(cb.SECOND)
    schemas = [capture.schema("kernel", cb.KERNEL, clock=clock) for clock in (cb.RAW, device)]
    times = [seconds * cb.SECOND + 7000 for seconds in (10, 4999, 5050, 5101, 30_000)]
    for index in range(1, chunks):
        time = index * cb.SECOND // 2
        capture.new_chunk(time=time)
        capture.reading(device, time, time)
    for time in times:
        capture.record(schemas[0], "raw", time, time + 1000)
        capture.record(schemas[1], "ticks", time, time + 1000)
    trace = export(tracebay, capture)
    error = account(trace, "acme")["clock_error_ns"]
    for name, tolerance in [("raw", 250), ("ticks", error + 250)]:
        found = [span(trace, event)[0] for event in trace.slices("kernel", name=name)]
        assert found == pytest.approx(times, abs=tolerance, rel=0)
