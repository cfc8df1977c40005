"""The NVML backend, on a stand-in that is built against NVIDIA's header, and the stand-in GPU."""

import subprocess
from pathlib import Path

import pytest
from support.backends import listed
from support.framework import Framework
from support.job import summary
from support.peers import peer_path
from support.product import built

pytestmark = pytest.mark.slow

FULL = ["--strict", "--detail", "full"]
# Until the third round of samples has begun.
WORK = """
gpu.launch_kernels(1)
while nvml.stand_in_rounds() < 3:
    time.sleep(0.02)
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    (header,) = peer_path("annotations").glob("lib/python3*/site-packages/nvidia/*/include/nvml.h")
    path = tmp_path_factory.mktemp("nvml") / "libnvidia-ml.so.1"
    source = Path(__file__).with_name("stand_in.c")
    flags = ["-shared", "-fPIC", "-Wall", "-Werror", "-isystem", header.parent]
    subprocess.run(["cc", *flags, source, "-o", path], check=True)
    return path


@pytest.fixture
def record(tracebay, library):
    workload = built("tests/plugins/cuda/libcuda_workload.so")
    setup = f"gpu = ctypes.CDLL({str(workload)!r}); nvml = ctypes.CDLL({str(library)!r})"
    framework = Framework(tracebay, "cuda,nvml", setup)

    def record(script=WORK, flags=FULL, config=None, **env):
        env["LD_LIBRARY_PATH"] = library.parent
        return framework.record(script, flags=flags, config=config, env=env)

    return record


def counters(tracebay, recording):
    rows = summary(tracebay, recording.capture)["counters"]
    assert all(row["min"] == row["max"] for row in rows)
    return {row["name"]: (row["mean"], row["unit"]) for row in rows}


def test_each_counter_has_its_value_and_unit(tracebay, record):
    assert counters(tracebay, record()) == {
        "Power draw": (312.5, "W"),
        "Power limit": (700, "W"),
        "Clocks SM": (1485, "MHz"),
        "Clocks SM max": (1980, "MHz"),
        "Clocks memory": (2619, "MHz"),
        "Throttled power cap": (0, None),
        "Throttled thermal": (0, None),
        "Throttled hardware slowdown": (0, None),
        "Throttled power brake": (0, None),
        "Temperature GPU": (61, "°C"),
        "Device memory used": (9 << 30, "bytes"),
        "Device memory free": (70 << 30, "bytes"),
        "Activity SM": (90, "%"),
        "Activity occupancy": (25, "%"),
        "Activity tensor": (70.5, "%"),
    }


def test_only_the_gpu_in_use_is_sampled_and_only_for_what_it_tells(record):
    trace = record(STAND_IN_ACTIVE_DEVICE=1).export()

    samples = trace.select(ph="C", cat="gpu_telemetry")
    assert {each["name"] for each in samples} == {
        *("Clocks", "Throttled", "Temperature", "Device memory")
    }
    assert {key for each in trace.select(name="Clocks") for key in each["args"]} == {"SM", "SM max"}
    assert [each["name"] for each in trace.json["deviceProperties"]].count("Old GPU") == 1


@pytest.mark.parametrize(
    ("reason", "name"),
    [
        ("power", "power cap"),
        ("slowdown", "hardware slowdown"),
        ("warm", "thermal"),
        ("hot", "thermal"),
        ("brake", "power brake"),
        ("none", None),
    ],
)
def test_throttling_is_a_finding_that_costs_what_the_clock_lost(tracebay, record, reason, name):
    script = WORK + "gpu.start_kernels(20, 20_000); gpu.synchronize()"
    recording = record(script, STAND_IN_NVML_REASON=reason)

    findings = summary(tracebay, recording.capture)["findings"]
    throttling = [finding for finding in findings if finding["kind"] == "throttling"]
    assert len(throttling) == bool(name)
    for finding in throttling:
        assert name in finding["evidence"]
        assert finding["at_stake_ns"] == pytest.approx(400e6 * (1 - 1485 / 1980), rel=0.01)


def test_the_setting_beats_the_level(tracebay, record):
    assert counters(tracebay, record(flags=[], config={"nvml": {"telemetry": True}}))


@pytest.mark.parametrize(
    ("script", "flags"),
    [("gpu.launch_kernels(1)", []), ("with api.range('no CUDA'): pass", FULL)],
)
def test_nvml_is_not_started_below_the_level_full_or_without_cuda(record, script, flags):
    assert "NVML starts" not in record(f"{script}\ntime.sleep(0.3)", flags).stderr


def test_a_child_that_is_forked_before_cuda_starts_samples_for_itself(tracebay, record):
    script = f"""
with api.range("the parent's first record"):
    child = os.fork()
if child == 0:
    exec({WORK!r})
else:
    assert os.waitpid(child, 0)[1] == 0
"""
    recording = record(script)
    assert recording.stderr.count("NVML starts") == 1
    assert counters(tracebay, recording)


def test_an_nvml_that_cannot_start_is_named_and_the_program_is_still_traced(
    tracebay, record, library
):
    script = "gpu.launch_kernels(1); time.sleep(1)"
    recording = record(script, ["--detail", "full"], STAND_IN_NVML_ERROR=18)
    env = {"LD_LIBRARY_PATH": library.parent}

    assert "NVML could not start: Driver/library version mismatch" in recording.stderr
    assert len(recording.export().slices("kernel")) == 1
    assert listed(tracebay, "nvml", env=env)["available"]
    assert not listed(tracebay, "nvml", env={**env, "STAND_IN_NVML_ERROR": 18})["available"]
