"""What the CUDA backend adds about the program: graphs' origins, streams' names and memory."""

from support.kineto_files import pick, summary
from support.puppet import puppet_environment

WITH_PUPPET = """
        from support.puppet import *
        p = Puppet()
"""


def record_with_puppet(framework, script):
    env = {**puppet_environment(), "TRACEBAY_BACKENDS": "cuda,puppet"}
    return framework.record(WITH_PUPPET + script, env=env, flags=["--strict"])


def test_replays_belong_to_what_was_open_at_the_capture(tracebay, framework):
    script = """
        gpu.launch_kernels(0)
        with api.range("main"):
            with api.range("capturing"):
                gpu.begin_capture()
                with api.range("block"):
                    linear = p.begin("linear", OPERATOR_SPAN)
                    mm = p.begin("mm", OPERATOR_SPAN); gpu.capture_kernel(); p.end(mm)
                    gpu.capture_kernel()
                    p.end(linear)
                gpu.capture_kernel()
                with api.range("instantiating"):
                    gpu.instantiate()
            for _ in range(5):
                with api.range("replay"):
                    gpu.replay_graph()
    """
    recording = record_with_puppet(framework, script)
    trace, result = recording.export(), summary(tracebay, recording.capture)
    origins = [
        (e["args"].get("graph operators"), e["args"].get("graph ranges"), e["args"]["graph id"])
        for e in trace.slices("kernel")
    ]
    assert origins == [("linear > mm", "block", 9), ("linear", "block", 9), (None, None, 9)] * 5

    def kernels(key):
        return {
            row["name"]: (row["device_ns"] / 2000, row["self_device_ns"] / 2000)
            for row in result[key]
            if row["device_count"]
        }

    assert kernels("operators") == {"mm": (5, 5), "linear": (10, 5)}
    assert kernels("ranges") == {"main": (15, 0), "replay": (15, 5), "block": (10, 10)}
    assert summary(tracebay, trace.path) == result


def test_a_stream_takes_the_name_that_the_program_gave(framework):
    script = """
        gpu.launch_kernels(0)
        for call in [(b"cuda", 7, b"compute"), (b"other", 7, b"no"), (b"cuda", 0, b"no")]:
            p.context.name_stream(p.sink, *call)
        gpu.launch_kernels(1)
    """
    trace = record_with_puppet(framework, script).export()
    assert [e["args"]["name"] for e in trace.select(name="thread_name", pid=0)] == ["compute"]


def test_allocations_and_the_memory_in_use(framework):
    script = """
        pinned, device, of_a_module = 2, 3, 6
        for change in [(100, 16, device), (7, 32, pinned), (9, 48, of_a_module), (50, 64, device),
                       (-100, 16, device)]:
            gpu.change_memory(*change)
    """
    trace = framework.record(script, flags=["--strict"]).export()
    changes = [
        (e["name"], int(e["args"]["address"], 16), *pick(e["args"], "bytes", "memory kind"))
        for e in trace.select(ph="i")
    ]
    assert changes == [
        ("Allocation", 16, 100, "Device"),
        ("Allocation", 32, 7, "Pinned"),
        ("Allocation", 64, 50, "Device"),
        ("Release", 16, 100, "Device"),
    ]
    assert [e["args"]["bytes"] for e in trace.select(ph="C")] == [100, 150, 50]
