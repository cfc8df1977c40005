"""The ROCm backend beside what is real without an AMD GPU: headers, a HIP, and a trace."""

import json
import os
import sys
from collections import Counter
from pathlib import Path

import pytest
from support.job import summary
from support.peers import missing
from support.product import SOURCE, Trace
from support.readers.run import hta

NAMED_HEADERS = os.environ.get("TRACEBAY_TEST_ROCM_INCLUDE")
MI250 = "kineto/mi250_minitoy_train_ROCm6_2_kineto.json.gz"

# Each call that has work, in order, with that work's name, size and length.
REPLAY = """
for call, name, is_kernel, size, ns in json.load(open("replay.json")):
    with api.range("replay"):
        if is_kernel:
            hip.launch(name, name=call, ns=ns)
        else:
            hip.copy(hip.CPU, hip.GPU_1, size, name=call, ns=ns)
        hip.runtime().runtime_synchronize()
hip.synchronize()
"""


@pytest.mark.slow
@pytest.mark.parametrize("folders", [None, *filter(None, [NAMED_HEADERS])])
def test_the_declarations_agree_with_the_headers(tracebay, peer, folders):
    folders = folders or str(peer("rocm") / "triton/backends/amd/include")
    tracebay.execute(
        *("c++", "-std=c++20", "-fsyntax-only", "-w", "-D__HIP_PLATFORM_AMD__"),
        *(f"-I{folder}" for folder in [SOURCE, SOURCE / "abi", SOURCE / "plugins/sdk"]),
        *(f"-I{folder}" for folder in folders.split(":")),
        Path(__file__).with_name("layout_check.cpp"),
    )


@pytest.mark.slow
def test_debians_hip_never_registers_and_runs_on(tracebay):
    if not list(Path("/usr/lib").glob("*/libamdhip64.so.5")):
        missing("Debian's HIP is not installed; run scripts/bootstrap rocm")
    script = "import ctypes; print(ctypes.CDLL('libamdhip64.so.5').hipInit(0))"
    program = (sys.executable, "-c", script)
    recording = tracebay.record(*program, backends="rocm", env={"ROCM_PATH": "/usr"})

    assert recording.stdout == tracebay.execute(*program).stdout
    assert "libamdhip64.so.5 was built without rocprofiler-register" in recording.stderr


@pytest.fixture
def replayed(framework, traces):
    """The trace of an MI250, and the capture of its replay."""
    real = Trace(traces / MI250)
    work = {e["args"]["correlation"]: e for e in real.slices("kernel") + real.slices("gpu_memcpy")}
    script = []
    for call in real.slices("cuda_runtime"):
        if each := work.get(call["args"]["correlation"]):
            size, ns = int(call["args"].get("size", 0)), int(each["dur"] * 1000)
            script.append([call["name"], each["name"], each["cat"] == "kernel", size, ns])
    (framework.tracebay.folder / "replay.json").write_text(json.dumps(script))
    return real, framework.record(REPLAY, flags=["--strict"])


def test_a_replay_of_an_mi250s_trace_has_its_counts_and_totals(tracebay, replayed):
    real, recording = replayed
    trace = recording.export()

    def names(of, category):
        return Counter(each["name"] for each in of.slices(category))

    for category in ("kernel", "gpu_memcpy"):
        assert names(trace, category) == names(real, category)
        total = sum(each["dur"] for each in real.slices(category))
        assert float(sum(each["dur"] for each in trace.slices(category))) == pytest.approx(
            float(total), rel=1e-3
        )
        assert set(trace.slices(category)[0]["args"]) >= set(real.slices(category)[0]["args"])
    assert names(real, "cuda_runtime") - names(trace, "cuda_runtime") == {
        "hipGetDevicePropertiesR0600": 4
    }
    assert len(trace.select(ph="f")) == 16
    assert summary(tracebay, recording.capture)["totals"]["kernels"]["count"] == 14


@pytest.mark.slow
def test_hta_reads_the_replay(tracebay, replayed):
    real, recording = replayed
    tracebay.run("export", recording.capture, "--for", "hta", "-o", "hta")
    [ranks] = hta(tracebay.folder / "hta")

    total = float(sum(each["dur"] for each in real.slices("kernel")))
    assert ranks[0]["breakdown"]["compute_time(us)"] == pytest.approx(total, abs=2 * 14)
    assert len(ranks[0]["launches"]) == 16
