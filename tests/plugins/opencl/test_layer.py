"""The layer's duties to the loader, above another tool's layer."""

import ctypes
import textwrap

import pytest
from support.accounts import account
from support.framework import Framework
from support.product import PLUGINS, built

pytestmark = pytest.mark.unsanitized  # The drivers' memory outlives what pointed to it.

LAYER = str(PLUGINS / "opencl.so")


@pytest.fixture
def record(tracebay):
    def run(script, **env):
        other = str(built("tests/plugins/opencl/libother_layer.so"))
        setup = textwrap.dedent(f"""
            import _ctypes
            workload = ctypes.CDLL({str(built("tests/plugins/opencl/libopencl_workload.so"))!r})
            ours, other = ctypes.CDLL({LAYER!r}), ctypes.CDLL({other!r})
        """)
        return Framework(tracebay, "opencl", setup).record(
            script, env={"OPENCL_LAYERS": other, **env}, config={"stop_wait_ms": 50}
        )

    return run


@pytest.mark.parametrize("loader", ["ocl-icd", pytest.param("khronos", marks=pytest.mark.slow)])
def test_the_loader_stays_although_the_program_closes_it(record, peer, loader):
    folder = peer("sycl") / "lib" if loader == "khronos" else None
    recording = record(
        """
        workload.opencl_leave_work()
        _ctypes.dlclose(workload._handle)
        print(open("/proc/self/maps").read())
        """,
        LD_LIBRARY_PATH=folder,
    )

    assert "libopencl_workload" not in recording.stdout
    assert f"{folder or ''}/libOpenCL.so" in recording.stdout
    assert len(recording.export().slices("kernel")) == 1


def test_deinit_records_what_has_finished_and_is_the_last_use_of_the_chain(record):
    trace = record("""
        workload.opencl_leave_work()
        assert ours.clDeinitLayer() == 0
        other.unload_other_layer()
    """).export()

    assert len(trace.slices("kernel")) == 1
    assert account(trace, "opencl")["dropped_by_reason"] == {"command unfinished at stop": 1}


def test_an_unknown_property_is_refused():
    init = ctypes.CDLL(LAYER).clInitLayerWithProperties
    invalid_value, invalid_property = -30, -64

    assert init(0, None, None, None, (ctypes.c_uint64 * 3)(0x1234, 1, 0)) == invalid_property
    assert init(0, None, None, None, (ctypes.c_uint64 * 1)(0)) == invalid_value
