"""A throttled device is a finding, whichever backend says so."""

import pytest
from support import capture_builder as cb
from support.counters import MS, measured, sampler
from support.kineto_files import pick, summary


def job(
    tracebay, *,
    throttled=range(10, 30), sampled=range(40), mhz=1500.0, clock="SM", work=90, warm_up=0,
    uuid=None, **state,
):  # fmt: skip
    """A step each 100 ms, and a second backend that samples the device as often."""
    capture = cb.CaptureBuilder(backends=("acme", "board"), duration=9000 * MS)
    track = capture.track(properties={"uuid": uuid} if uuid else {})
    state = {"source": 2, **state}
    reasons = sampler(capture, "Throttled", measured(power_cap=None, thermal=None), **state)
    clocks = sampler(capture, "Clocks", measured(**{clock: "MHz", f"{clock} max": "MHz"}), **state)
    for number in range(40):
        at = (1 + warm_up + 100 * number) * MS
        begins = at if number else MS
        capture.annotation(f"ProfilerStep#{number}", begins, at + work * MS)
        capture.launch(at, at + 10, number + 1)
        capture.kernel("gemm", at, at + work * MS, number + 1, track)
        if number in sampled:
            holds = number in throttled
            reasons(at, float(holds), float(holds and number == 12))
            clocks(at, mhz if holds else 2000.0, 2000.0)
    return summary(tracebay, capture.write(tracebay.folder / "capture"))


def at_stake(result):
    return [found["at_stake_ns"] for found in result["findings"] if found["kind"] == "throttling"]


@pytest.mark.parametrize(("source", "clock"), [(1, "core"), (2, "SM")])
def test_at_stake_is_the_busy_time_that_the_lower_clock_cost(tracebay, source, clock):
    (found,) = job(tracebay, source=source, clock=clock)["findings"]
    assert pick(found, "kind", "at_stake_ns") == ("throttling", 20 * 90 * MS // 4)
    assert found["evidence"] == (
        "ACME 0 was throttled for 1.80 s of its work (power cap, thermal), "
        "at 1,500 of 2,000 MHz on average."
    )


@pytest.mark.parametrize(
    "case",
    [
        {"throttled": ()},
        {"mhz": 1990.0},
        {"mhz": 2100.0},
        {"work": 0},
        {"device": 1},
        {"uuid": "a", "properties": {"uuid": "b"}},
    ],
    ids=["healthy", "slight", "boosted", "idle", "another device", "another uuid"],
)
def test_no_finding_without_a_cost(tracebay, case):
    assert at_stake(job(tracebay, **case)) == []


def test_a_uuid_joins_devices_that_backends_number_differently(tracebay):
    assert at_stake(job(tracebay, uuid="A1", device=3, properties={"uuid": "a1"})) == [450 * MS]


def test_the_last_sample_holds_for_a_second(tracebay):
    assert at_stake(job(tracebay, sampled=range(11))) == [10 * 90 * MS // 4]


def test_the_warm_up_is_not_at_stake(tracebay):
    assert at_stake(job(tracebay, throttled=range(40), warm_up=4000)) == [39 * 90 * MS // 4]


def test_without_clocks_it_is_a_warning(tracebay):
    result = job(tracebay, clock="other")
    assert at_stake(result) == []
    assert "ACME 0 was throttled for 1.80 s of its work (power cap" in result["notices"][0]
