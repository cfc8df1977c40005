import shutil
from pathlib import Path

import pytest
from support.framework import Framework
from support.product import built

LIBRARIES = [
    "libamdhip64.so.7",
    "librocprofiler-register.so.0",
    "librocprofiler-sdk.so.1",
    "libroctx64.so.4",
    "libsecond_client.so",
]


@pytest.fixture
def libraries(tracebay):
    """The folder of a stand-in ROCm's libraries, which is not on the loader's path."""
    folder = tracebay.folder / "rocm/lib"
    folder.mkdir(parents=True)
    for name in LIBRARIES:
        shutil.copy(built(f"tests/plugins/rocm/{name}"), folder)
    return folder


@pytest.fixture
def framework(tracebay, libraries):
    made = Framework(tracebay, "rocm", "import hip", [Path(__file__).parent])
    made.env["ROCM_PATH"] = libraries.parent
    return made
