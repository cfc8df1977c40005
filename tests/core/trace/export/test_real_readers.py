"""Gives `export --for` to HTA, TensorBoard and acelyzer themselves, and checks their figures."""

import json
import sys

import pytest
from support import aiu, real_traces, training_job, xpu
from support import capture_builder as cb
from support.product import Trace, built
from support.readers.run import hta, tensorboard
from support.training_job import STEPS

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

AIU_PROGRAM = """
import aiupti, ctypes
aiu, api = aiupti.StandIn(), ctypes.CDLL(None)
for step in range(2):
    api.tracebay_step(ctypes.c_uint64(step))
    aiu.transfer("MEMSET", duration_ns=300_000)
    aiu.transfer("MEMORY", "RELEASE")
    aiu.transfer("MEMCPY", "HTOD", duration_ns=200_000)
    aiu.transfer("MEMCPY", "DTOH", duration_ns=0)
    aiu.run("mm Cmpt Exec", duration_ns=1_000_000)
    aiu.run("add", duration_ns=500_000, device=1)
"""


def export_for(tracebay, reader, name, *inputs):
    tracebay.run("export", *inputs, "--for", reader, "-o", f"{reader}/{name}")
    return tracebay.folder / reader / name


def record_aiu(tracebay):
    env = aiu.install(tracebay.folder)
    return tracebay.record(sys.executable, "-c", AIU_PROGRAM, backends="aiu", env=env).capture


@pytest.fixture
def backends(tracebay):
    """A capture of each backend that can run here, with its count of launches and of kernels."""

    def record(backend, program, **options):
        return tracebay.record(built(program), backends=backend, **options).capture

    workload = built("tests/plugins/cuda/libcuda_workload.so")
    cuda = [sys.executable, "-c", f"import ctypes; ctypes.CDLL('{workload}').launch_kernels(6)"]
    return {
        "cuda": (tracebay.record(*cuda, backends="cuda").capture, 6, 6),
        "opencl": (record("opencl", "tests/plugins/opencl/known_counts"), 70, 30),
        "xpu": (record("xpu", "tests/plugins/xpu/xpu_program", env=xpu.real_pti()), 5, 1),
        "aie": (record("aie", "tests/plugins/aie/xrt_program"), 4, 4),
        "aiu": (record_aiu(tracebay), 4, 4),
    }


def kernel_us(trace):
    return float(sum(event["dur"] for event in trace.slices("kernel")))


def test_hta_figures_of_a_known_job(tracebay, tmp_path):
    ranks = training_job.write_ranks(tmp_path / "in")
    (figures,) = hta(export_for(tracebay, "hta", "job", ranks))
    assert list(figures) == [0, 1]
    for rank in figures.values():
        assert rank["breakdown"]["compute_time(us)"] == STEPS * (2000 + 100)
        assert rank["breakdown"]["non_compute_time(us)"] == STEPS * 1700
        assert rank["breakdown"]["idle_time(us)"] == STEPS * 1000 + (STEPS - 1) * 5200
        assert rank["overlap_percent"] == 15
        launches = [
            (x["cpu_duration"], x["gpu_duration"], x["launch_delay"]) for x in rank["launches"]
        ]
        each_step = [(20, 2000, 80), (20, 500, 1880), (20, 100, 1680), (20, 2000, 780)]
        assert sorted(launches) == sorted(each_step * STEPS)
        # Nothing tells HTA that a step waits for its device, so only the last one's work counts.
        assert rank["critical_path"]["gpu_compute_bound"] == 2000 + 500 + 100 + 100
        assert rank["critical_path"]["gpu_kernel_launch_overhead"] == 100


def test_hta_follows_the_critical_path_through_a_device(tracebay, tmp_path):
    job = cb.CaptureBuilder(start=cb.START // 1000 * 1000)
    job.launch(10_000, 20_000, 1)
    job.launch(60_000, 70_000, 2)
    job.kernel("first", 50_000, 1_050_000, 1)
    job.kernel("second", 1_057_000, 3_057_000, 2)
    job.kernel("of the same launch", 3_060_000, 3_061_000, 2)
    (figures,) = hta(export_for(tracebay, "hta", "chain", job.write(tmp_path / "in")))
    assert figures[0]["breakdown"]["compute_time(us)"] == 3001
    assert figures[0]["critical_path"] == {
        "gpu_kernel_launch_overhead": 40,
        "gpu_compute_bound": 3000,
        "gpu_kernel_kernel_overhead": 7,
    }


def test_hta_reads_every_backend(tracebay, backends):
    folders = [export_for(tracebay, "hta", name, made[0]) for name, made in backends.items()]
    for (capture, launches, kernels), figures in zip(backends.values(), hta(*folders), strict=True):
        (rank,) = figures.values()
        assert len(rank["launches"]) == launches
        true_us = kernel_us(tracebay.export(capture))
        assert rank["breakdown"]["compute_time(us)"] == pytest.approx(true_us, abs=kernels)
        assert sum(rank["critical_path"].values()) > 0


def test_hta_reads_real_traces(tracebay, traces):
    cases = [real_traces.ALEXNET, real_traces.MI250, real_traces.SMALL_BMM, real_traces.DECODE_BMM]
    folders = [export_for(tracebay, "hta", str(n), traces / c.path) for n, c in enumerate(cases)]
    untouched = tracebay.folder / "untouched"
    untouched.mkdir()
    (untouched / "alexnet.json.gz").symlink_to(traces / real_traces.ALEXNET.path)
    ranks = [traces / real.path for real in (real_traces.RANK0, real_traces.RANK1)]
    *singles, original, both = hta(*folders, untouched, export_for(tracebay, "hta", "two", *ranks))

    assert singles[0][0]["breakdown"] == original[0]["breakdown"]
    assert singles[0][0]["critical_path"] == original[0]["critical_path"]
    assert [len(figures[0]["launches"]) for figures in singles] == [98, 16, 8, 8]
    for case, figures in zip(cases[1:], singles[1:], strict=True):
        compute = figures[0]["breakdown"]["compute_time(us)"]
        assert compute == pytest.approx(case.kernel_ns / 1000, abs=3)
        assert sum(figures[0]["critical_path"].values()) > compute
    assert [len(rank["launches"]) for rank in both.values()] == [1204, 1154]


def device_us(worker, which="device_self_duration"):
    return {name: row[which] for name, row in worker["operators"].items() if row[which]}


def test_tensorboard_figures_of_a_known_job(tracebay, tmp_path):
    ranks = training_job.write_ranks(tmp_path / "in")
    (workers,) = tensorboard(export_for(tracebay, "tensorboard", "job", ranks))
    assert sorted(workers) == ["rank0", "rank1"]
    for worker in workers.values():
        assert device_us(worker) == {"forward": STEPS * 2500, "backward": STEPS * 2100}
        assert worker["operators"]["forward"]["host_self_duration"] == STEPS * (900 - 40)
        assert list(worker["steps"]) == ["0", "1", "2"]
        assert [step["Kernel"] for step in worker["steps"].values()] == [3800] * STEPS


def test_tensorboard_reads_every_backend(tracebay, backends):
    folders = [export_for(tracebay, "tensorboard", n, made[0]) for n, made in backends.items()]
    shown = {n: run["rank0"] for n, run in zip(backends, tensorboard(*folders), strict=True)}
    for name, (capture, _, kernels) in backends.items():
        true_us = pytest.approx(kernel_us(tracebay.export(capture)), abs=kernels)
        assert sum(shown[name]["kernels"].values()) == true_us
        assert sum(step["Kernel"] for step in shown[name]["steps"].values()) == true_us
    costs = [(s["Memset"], s["Memcpy"], s["Kernel"]) for s in shown["aiu"]["steps"].values()]
    assert costs == [pytest.approx((300, 200, 1500), abs=0.1)] * 2


def test_tensorboard_reads_real_traces(tracebay, traces):
    cases = [real_traces.SMALL_BMM, real_traces.MI250, real_traces.ALEXNET, real_traces.RANK0]
    folders = [
        export_for(tracebay, "tensorboard", str(n), traces / c.path) for n, c in enumerate(cases)
    ]
    shown = [run["rank0"] for run in tensorboard(*folders)]
    for case, worker in zip(cases, shown, strict=True):
        assert sum(worker["kernels"].values()) == pytest.approx(case.kernel_ns / 1000, abs=0.1)
    bmm, mi250, alexnet, _ = shown
    assert bmm["steps"]["0"]["Memset"] == pytest.approx(155.762, abs=0.01)
    assert sum(device_us(bmm).values()) == pytest.approx(168.906, abs=2)
    assert list(mi250["steps"]) == ["1"]
    # Its kernels, copies and fills, all launched inside operators.
    assert sum(device_us(alexnet).values()) == 10_692 + 55_503 + 8


def acelyzer(tracebay, peer, folder):
    """The kernels of its output, as (device, name, microseconds)."""
    output = folder.with_suffix(".json")
    inputs = ",".join(sorted(str(path) for path in folder.iterdir()))
    tracebay.execute(peer("acelyzer") / "bin/acelyzer", "--keep_names", "-i", inputs, "-o", output)
    events = json.loads(output.read_text())["traceEvents"]
    kernels = [event for event in events if event["ph"] == "X" and event.get("cat") == "kernel"]
    return sorted((event["pid"], event["name"], round(event["dur"], 3)) for event in kernels)


def test_acelyzer_reads_several_devices(tracebay, peer, tmp_path):
    folder = export_for(tracebay, "acelyzer", "aiu", record_aiu(tracebay))
    assert [Trace(f).json["deviceProperties"][0]["type"] for f in folder.iterdir()] == ["AIU"] * 2
    assert (
        acelyzer(tracebay, peer, folder) == [(0, "mm cmpt exec", 1000)] * 2 + [(1, "add", 500)] * 2
    )

    ranks = export_for(tracebay, "acelyzer", "job", training_job.write_ranks(tmp_path / "in"))
    work = [(0, "background", 100), (0, "gemmSync", 2000), (1, "allreduce", 2000)]
    expected = [(rank * 2 + device, *rest) for rank in (0, 1) for device, *rest in work]
    assert acelyzer(tracebay, peer, ranks) == sorted(expected * STEPS)


def test_acelyzer_reads_every_backend_and_real_traces(tracebay, peer, backends, traces):
    inputs = {name: (capture, kernels) for name, (capture, _, kernels) in backends.items()}
    for index, real in enumerate([real_traces.DECODE_BMM, real_traces.MI250, real_traces.ALEXNET]):
        inputs[f"real{index}"] = (traces / real.path, real.kernels)
    for name, (path, count) in inputs.items():
        kernels = acelyzer(tracebay, peer, export_for(tracebay, "acelyzer", name, path))
        assert len(kernels) == count
        assert sum(us for _, _, us in kernels) == pytest.approx(kernel_us(tracebay.export(path)))
