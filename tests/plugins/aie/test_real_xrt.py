"""Interposition on the system's real XRT, with its no-op device. That XRT predates dtrace."""

import shutil

import pytest
from support.aie import program, record_real_xrt

# That XRT leaks, and has races of its own.
pytestmark = pytest.mark.unsanitized


def test_15_runs_without_dtrace(tracebay):
    seen = record_real_xrt(tracebay, "cpp")
    assert seen.stdout.startswith("4\n4\n4\n4\nNo such kernel 'absent'")
    assert [(run["name"], run["args"]["state"]) for run in seen.runs] == [("DPU", 4)] * 4
    assert len(seen.trace.select(ph="f")) == 4
    assert seen.warned("this XRT has no dtrace")
    assert (seen.files, seen.lost) == ([], {})


def test_the_c_api(tracebay):
    seen = record_real_xrt(tracebay, "c")
    assert "4\n4\n-1\n" in seen.stdout
    assert [(run["name"], run["args"]["state"]) for run in seen.runs] == [("DPU", 4)] * 3
    assert [call["name"] for call in seen.trace.slices("privateuse1_runtime")] == [
        "xrtKernelRun",
        "xrtRunWait",
        "xrtRunStart",
        "xrtRunWaitFor",
        "xrtRunStart",
    ]


@pytest.mark.parametrize("api", ["cpp", "c"])
def test_runs_are_on_their_device(tracebay, api):
    seen = record_real_xrt(tracebay, f"{api} 1")
    assert {run["args"]["device"] for run in seen.runs} == {1}


def test_settings_come_from_xrt_ini(tracebay):
    """XRT's own reader is asked. For root it looks only beside the program."""
    copy = shutil.copy(program("debian_program"), tracebay.folder)
    (tracebay.folder / "xrt.ini").write_bytes(
        b"[Debug]\r\n"
        b'profiling_runtime_config = {"control_instrumentation": {"aie_tile": "from_json"}}\r\n'
        b"[AIE_dtrace_settings]\r\n"
        b"tile_based_interface_tile_metrics = all:from_ini \r\n"
    )
    warnings = record_real_xrt(tracebay, "cpp", command=[copy]).warnings
    assert "aie_tile: unknown metric set 'from_json'" in warnings
    assert "interface_tile: unknown metric set 'from_ini'" in warnings


def test_the_backend_is_listed_with_its_library(tracebay):
    assert "libxrt_coreutil.so.2" in tracebay.run("plugins").stdout
