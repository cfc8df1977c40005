import pytest
from support.framework import Framework
from support.product import built


@pytest.fixture
def framework(tracebay):
    """Scripts have the stand-in GPU as `gpu`."""
    workload = built("tests/plugins/cuda/libcuda_workload.so")
    return Framework(tracebay, "cuda", f"gpu = ctypes.CDLL({str(workload)!r})")
