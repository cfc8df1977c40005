"""The main job, which each way of installing must be able to do: trace clpeak, and read that."""

import json

from support.product import Trace

DEVICES = {"aie", "aiu", "cuda", "nvml", "opencl", "rocm", "xpu"}
BACKENDS = DEVICES | {"itt", "nvtx", "python", "pytorch"}
LAUNCHES = 20_002

PROFILE = """
import tracebay
with tracebay.profile() as profile, tracebay.range("outer"):
    pass
kernels = tracebay.load("run.capture").summary["totals"]["kernels"]
print([row.name for row in profile.activities()], kernels["count"])
"""


def run_main_job(tracebay, command, under=()):
    """`under` is what starts each command."""

    def run(*arguments):
        return tracebay.execute(*under, command, *arguments).stdout

    listing = json.loads(run("plugins", "--format", "json"))
    assert ({row["name"] for row in listing["plugins"]}, listing["skipped"]) == (BACKENDS, [])
    run("record", "--strict", "-o", "run.json", "--", "clpeak", "--kernel-latency")
    assert len(Trace(tracebay.folder / "run.json").slices("kernel")) == LAUNCHES
    assert (
        json.loads(run("summary", "run.capture", "--format", "json"))["launch_delay"]["count"]
        == LAUNCHES
    )
    assert "total time" in run("diff", "run.capture", "run.json")
    run("report", "run.capture", "-o", "run.html")
    run("export", "run.capture", "-o", "run.pftrace")
    assert 0 < (tracebay.folder / "run.pftrace").stat().st_size < 50 * LAUNCHES


def use_python_package(tracebay, python, under=()):
    """After the main job."""
    assert tracebay.execute(*under, python, "-c", PROFILE).stdout == f"['outer'] {LAUNCHES}\n"
