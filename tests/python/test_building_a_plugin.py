"""A wheel has no SDK build of the AIU plugin, so its user makes one."""

import os
import shutil
import sys

import pytest
from support import aiu
from support.building_alone import build_plugin
from support.product import Trace

PROGRAM = """
import aiupti
aiu = aiupti.StandIn()
aiu.transfer("MEMCPY2", "PTOP")
assert aiu.add("THREAD", "main")
"""


@pytest.mark.slow
@pytest.mark.unsanitized
def test_one_command_gives_a_wheel_the_plugin_for_the_sdk_that_it_finds(
    tracebay, installed_package
):
    packages = shutil.copytree(installed_package, tracebay.folder / "my packages")
    sdk = shutil.copytree(aiu.DRIVER_FOLDER, tracebay.folder / "sdk") / "newest"
    with (sdk / "include/libaiupti/aiupti_activity.h").open("a") as header:
        header.write("#undef AIUPTI_STAND_IN_MARKER\n")
    path = os.pathsep.join([str(packages / "bin"), *os.get_exec_path()])
    wheel = {"PATH": path, "PYTHONPATH": packages, "PKG_CONFIG_PATH": None}

    build_plugin(tracebay, "aiu", env=wheel | {"LIBAIUPTI_INSTALL_DIR": sdk})

    env = aiu.install(tracebay.folder, "newest") | {"TRACEBAY_PLUGIN_PATH": None}
    command = [packages / "tracebay/bin/tracebay", "record", "-o", "trace.json"]
    tracebay.execute(*command, "--", sys.executable, "-c", PROGRAM, env=env)
    trace = Trace(tracebay.folder / "trace.json")
    assert len(trace.slices("gpu_memcpy", name="Memcpy (PtoP)")) == 1
