"""Findings and `diff` on real OpenCL runs, each with one planted cause."""

import contextlib
import functools
import itertools
import json
import sys
from pathlib import Path

import pytest
from support.kineto_files import summary
from support.product import built

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]


def tried_again(test):
    """A machine that stalls plants a cause of its own. A fault of ours shows every time."""

    @functools.wraps(test)
    def tries(**arguments):
        for _ in range(3):
            with contextlib.suppress(AssertionError):
                return test(**arguments)
        return test(**arguments)

    return tries


def record(tracebay, *arguments, python=sys.executable):
    library = built("tests/plugins/opencl/libtimed_work.so")
    program = Path(__file__).with_name("planted.py")
    return tracebay.record(python, program, library, *arguments, backends="opencl,python,pytorch")


@pytest.mark.parametrize("cause", ["input_stall", "host_work", "blocking_sync", "gc_pauses"])
@tried_again
def test_the_top_finding_is_the_planted_cause_with_its_time(tracebay, cause):
    recording = record(tracebay, cause)
    result = summary(tracebay, recording.capture)
    top, steps = result["findings"][0], result["steady_state"][0]["steps"]
    assert top["kind"] == cause
    assert top["at_stake_ns"] / steps / 1000 == pytest.approx(float(recording.stdout), rel=0.1)
    assert f"Findings\n  1. {top['title']}: " in recording.stderr


@tried_again
def test_many_tiny_launches(tracebay):
    """A loaded machine turns some short gaps into long ones, so only the two together are known."""
    recording = record(tracebay, "launch_bound")
    result = summary(tracebay, recording.capture)
    assert "launch_bound" in [finding["kind"] for finding in result["findings"]]
    idle = sum(step["processes"][0]["idle_ns"] for step in result["steps"][1:]) / 29
    assert idle / 1000 == pytest.approx(float(recording.stdout), rel=0.1)


@tried_again
def test_one_slow_step(tracebay):
    top = summary(tracebay, record(tracebay, "slow_steps").capture)["findings"][0]
    assert top["kind"] == "slow_steps"
    assert top["at_stake_ns"] == pytest.approx(500e6, rel=0.1)
    assert "Step 12 took" in top["evidence"]


@tried_again
def test_the_healthy_twin_has_no_finding(tracebay):
    recording = record(tracebay, "healthy")
    assert summary(tracebay, recording.capture)["findings"] == []
    assert "Findings" not in recording.stderr


@tried_again
def test_the_gate_stops_a_regression_and_passes_equal_runs(tracebay, peer):
    python = peer("torch-2.5") / "bin/python"
    slower, *equal = (
        record(tracebay, "operators", ms, python=python).capture for ms in (5, 0, 0, 0)
    )
    for pair in itertools.permutations(equal, 2):
        tracebay.run("diff", *pair, "--fail-above", "3%")
    shown = tracebay.run("diff", equal[0], slower, "--fail-above", "3%", "--format=json", check=3)
    top = json.loads(shown.stdout)["operators"][0]
    assert (top["name"], top["verdict"]) == ("demo::decode", "slower")
