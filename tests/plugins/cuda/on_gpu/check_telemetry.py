"""The NVML backend beside nvidia-smi, on a real GPU that nothing else uses."""

import json
import statistics
import sys

import pytest
from support.job import summary

# Prints what nvidia-smi says in the last half of six seconds of matrix products.
JOB = """
import json, subprocess, time, torch
x = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
query = "power.draw,power.limit,clocks.sm,clocks.max.sm,clocks.mem,temperature.gpu,memory.used"
command = ["nvidia-smi", f"--query-gpu={query},clocks_event_reasons.sw_power_cap"]
watch = subprocess.Popen(
    [*command, "--format=csv,noheader,nounits", "-lms", "100"], stdout=subprocess.PIPE, text=True
)
end = time.monotonic() + 6
while time.monotonic() < end:
    for _ in range(50):
        x @ x
    torch.cuda.synchronize()
watch.terminate()
print(json.dumps([line.split(", ") for line in watch.communicate()[0].splitlines()[-30:-1]]))
"""
SERIES = [
    *(("Power", key, 1) for key in ("draw", "limit")),
    *(("Clocks", key, 1) for key in ("SM", "SM max", "memory")),
    ("Temperature", "GPU", 1),
    ("Device memory", "used", 1 << 20),
]


def test_counters_agree_with_nvidia_smi_and_a_power_cap_is_a_finding(tracebay):
    recording = tracebay.record(sys.executable, "-c", JOB, flags=["--strict", "--detail", "full"])
    *theirs, capped = zip(*json.loads(recording.stdout), strict=True)
    trace = recording.export()
    last = trace.slices("kernel")[-1]["ts"]

    def ours(name, key):
        samples = [each for each in trace.select(name=name) if last - 3_000_000 < each["ts"] < last]
        return statistics.median(float(each["args"][key]) for each in samples)

    print(tracebay.run("summary", recording.capture).stdout)
    for (name, key, scale), values in zip(SERIES, theirs, strict=True):
        expected = statistics.median(map(float, values))
        print(name, key, ours(name, key) / scale, expected)
        assert ours(name, key) / scale == pytest.approx(expected, rel=0.05)
    assert ours("Activity", "SM") > 80
    assert ours("Activity", "tensor") > 60
    is_capped = statistics.mode(capped) == "Active"
    kinds = [finding["kind"] for finding in summary(tracebay, recording.capture)["findings"]]
    assert ours("Throttled", "power cap") == is_capped == ("throttling" in kinds)
