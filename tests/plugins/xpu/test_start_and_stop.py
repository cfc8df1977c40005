"""Late starts and early stops, with the real PTI and loader over the stand-in driver."""

import pytest
from support import xpu
from support.accounts import account
from support.product import Trace

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

with_driver_calls = pytest.mark.parametrize("version", xpu.VERSIONS[1:])


@pytest.mark.parametrize("version", xpu.VERSIONS)
def test_a_late_start_on_a_driver_without_introspection_stands_back(tracebay, version):
    code = """
    gpu().xpu_prepare()
    with session("t.json"):
        gpu().xpu_workload()
    print("ran on")
    """
    env = {**xpu.real_pti(version), "STAND_IN_NO_INTROSPECTION": 1}
    result = tracebay.execute(*xpu.program(code), env=env)
    assert result.stdout == "ran on\n"
    assert "xpu: failed: Level Zero was started before the session" in result.stderr


def test_such_a_driver_is_traced_if_the_session_precedes_the_first_queue(tracebay):
    code = """
    gpu()
    with session("t.json"):
        gpu().xpu_workload()
    """
    env = {**xpu.real_pti(), "STAND_IN_NO_INTROSPECTION": 1}
    tracebay.execute(*xpu.program(code), env=env)
    assert len(Trace(tracebay.folder / "t.json").slices("kernel")) == 1


@with_driver_calls
def test_stop_waits_for_work_that_the_program_never_waits_for(tracebay, version):
    code = """
    gpu().xpu_prepare()
    with session("t.json"):
        gpu().xpu_start(b"lasts_ms_100", 20)
    """
    tracebay.execute(*xpu.program(code), env=xpu.real_pti(version))
    trace = Trace(tracebay.folder / "t.json")
    assert len(trace.slices("kernel")) == 20
    assert {call["name"] for call in trace.slices("xpu_driver")} == {
        "zeCommandListAppendLaunchKernel"
    }
    assert account(trace, "xpu")["dropped"] == 0


@with_driver_calls
def test_exit_waits_too_and_counts_what_outlasts_the_wait(tracebay, version):
    code = """
    gpu().xpu_start(b"lasts_ms_50", 5)
    gpu().xpu_start(b"lasts_ms_60000", 3)
    """
    config = {"stop_wait_ms": 500}
    trace = tracebay.record(*xpu.program(code), env=xpu.real_pti(version), config=config).export()
    assert len(trace.slices("kernel")) == 5
    assert account(trace, "xpu")["dropped"] == 3
