"""The real SYCL runtime and PTI in a pip environment that is not activated."""

import pytest
from support import xpu
from support.product import Trace

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

PTI_IN_PEER = {"sycl-0.12.4": "0.12.4", "sycl-0.17.0": "0.17.0", "sycl": "1.2.0"}
every_release = pytest.mark.parametrize("name", PTI_IN_PEER)

# The stand-in driver compiles nothing, so SPIR-V's magic number will do for a program.
WORK = """
    def work():
        import dpctl, dpctl.memory, dpctl.program
        queue = dpctl.SyclQueue("level_zero:gpu:1")
        program = dpctl.program.create_program_from_spirv(queue, b"\\3\\2#\\7" + bytes(16))
        host = dpctl.memory.MemoryUSMHost(4096, queue=queue)
        device = dpctl.memory.MemoryUSMDevice(4096, queue=queue)
        with annotate("step"), operator(2**40 + 1):
            queue.submit(program.get_sycl_kernel("axpy"), [device], [16])
        queue.memcpy(device, host, 4096)
        device.memset(0)
"""


@pytest.fixture
def python(peer):
    return peer("sycl") / "bin/python"


@pytest.fixture
def env(peer):
    return {
        **xpu.library_path(peer("level-zero") / "lib", xpu.driver_folder()),
        "OCL_ICD_VENDORS": "/none",
        # The stand-in has no other kind of command list.
        "UR_L0_USE_IMMEDIATE_COMMANDLISTS": "1",
    }


def check_work(trace):
    work = [trace.slices(category) for category in ("gpu_memcpy", "gpu_memset", "kernel")]
    [copy], [fill], [kernel] = work
    assert (kernel["name"], kernel["pid"], kernel["dur"]) == ("axpy", 1, 5)
    assert kernel["args"]["External id"] == 2**40 + 1
    assert [span["name"] for span in trace.slices("gpu_user_annotation")] == ["step"]
    assert copy["tid"] == fill["tid"] == kernel["tid"]

    calls = {call["args"]["correlation"]: call["name"] for call in trace.slices("xpu_runtime")}
    ids = [event["args"]["correlation"] for event in (kernel, copy, fill)]
    assert [calls[number][:18] for number in ids] == [
        "urEnqueueKernelLau",
        "urEnqueueUSMMemcpy",
        "urEnqueueUSMFill",
    ]
    # All calls are the main thread's, though PTI does not say so of allocations.
    assert all(call["tid"] in (call["pid"], 9999999) for call in trace.slices("xpu_runtime"))
    assert [flow["id"] for flow in trace.select(cat="ac2g", ph="s")] == ids
    assert [flow["id"] for flow in trace.select(cat="ac2g", ph="f")] == ids


@every_release
def test_python_that_loads_sycl_late(tracebay, peer, env, name):
    program = xpu.program(WORK + "    work()", peer(name) / "bin/python")
    recording = tracebay.record(*program, backends="xpu", env=env)
    trace = recording.export()
    assert trace.json["xpupti_version"] == PTI_IN_PEER[name]
    assert "warning: xpu" not in recording.stderr
    check_work(trace)


@every_release
def test_importing_sycl_does_not_start_level_zero(tracebay, tmp_path, peer, env, name):
    code = """
    import glob
    ctypes.CDLL(sorted(glob.glob(sys.prefix + "/lib/libsycl.so.?"))[0])
    with session("trace.json"):
        pass
    """
    program = xpu.program(code, peer(name) / "bin/python")
    env["STAND_IN_LOG"] = tmp_path / "starters"
    tracebay.record(*program, backends="xpu", env=env)
    tracebay.execute(*program, env=env)
    assert not (tmp_path / "starters").exists()


def test_a_pti_that_does_not_hear_from_sycl_gives_a_warning(tracebay, peer, python, env):
    config = {"xpu": {"library": str(peer("pti-0.17.0") / "lib/libpti_view.so.0")}}
    program = xpu.program(WORK + "    work()", python)
    recording = tracebay.record(*program, backends="xpu", env=env, config=config)
    assert "no SYCL runtime calls" in recording.stderr
    assert len(recording.export().slices("kernel")) == 1


def test_python_that_never_loads_sycl(tracebay, python, env):
    recording = tracebay.record(*xpu.program("  gpu().xpu_workload()", python), env=env)
    assert len(recording.export().slices("kernel")) == 1


def test_a_program_that_has_loaded_pti_itself(tracebay, python, env):
    """As PyTorch does, by linking it."""
    code = f"""{WORK}
    ctypes.CDLL(sys.prefix + "/lib/libpti_view.so.1")
    work()
    """
    recording = tracebay.record(*xpu.program(code, python), env=env)
    assert not recording.stdout
    check_work(recording.export())


@every_release
def test_embedded_sessions_from_before_sycl_is_imported(tracebay, tmp_path, peer, env, name):
    code = f"""{WORK}
    for trace in "first.json", "second.json":
        with session(trace):
            work()
    """
    tracebay.execute(*xpu.program(code, peer(name) / "bin/python"), env=env)
    check_work(Trace(tmp_path / "first.json"))
    check_work(Trace(tmp_path / "second.json"))


def test_a_delayed_start_has_runtime_calls(tracebay, python, env):
    code = f"""{WORK}
    import dpctl
    dpctl.SyclQueue("level_zero:gpu:1")
    while not recording():
        time.sleep(0.05)
    time.sleep(0.3)
    work()
    """
    program = xpu.program(code, python)
    check_work(tracebay.record(*program, env=env, flags=["--delay", "3"]).export())


@pytest.mark.parametrize("uses_gpu", [True, False])
def test_sycl_on_the_cpu(tracebay, tmp_path, peer, python, env, uses_gpu):
    code = f"""
    import dpctl, dpctl.memory
    if {uses_gpu}:
        gpu().xpu_prepare()
    queue = dpctl.SyclQueue("opencl:cpu")
    memory = [dpctl.memory.MemoryUSMDevice(4096, queue=queue) for _ in range(2)]
    with operator(9):
        queue.memcpy(*memory, 4096)
    """
    env |= {
        "OCL_ICD_FILENAMES": peer("sycl") / "lib/libintelocl.so",
        "ONEAPI_DEVICE_SELECTOR": "opencl:cpu",
        "STAND_IN_LOG": tmp_path / "starters",
    }
    trace = tracebay.record(*xpu.program(code, python), backends="xpu", env=env).export()
    copies = trace.slices("xpu_runtime", name="urEnqueueUSMMemcpy")
    assert [copy["args"]["External id"] for copy in copies] == [9] * uses_gpu
    assert (tmp_path / "starters").exists() == uses_gpu


@pytest.mark.parametrize("version", ["0.17.0", "1.2.0"])
@pytest.mark.parametrize("backends", [None, "xpu,itt"])
def test_collectives(tracebay, python, version, backends):
    code = """
    gpu().xpu_prepare()
    import ittapi
    with ittapi.task("allreduce", domain="oneCCL::API"):
        time.sleep(0.001)
    time.sleep(1)  # The name is ittapi's, which frees it when the interpreter ends.
    """
    options = {"env": xpu.real_pti(version), "backends": backends}
    trace = tracebay.record(*xpu.program(code, python), **options).export()
    [collective] = trace.slices("collective_comm")
    assert collective["name"] == "xccl::allreduce"
    assert collective["dur"] > 1000


@every_release
def test_telemetry_beside_sycl(tracebay, peer, env, name):
    program = xpu.program(WORK + "    work()", peer(name) / "bin/python")
    recording = tracebay.record(*program, backends="xpu", env=env, flags=["--detail", "full"])
    trace = recording.export()
    check_work(trace)
    assert "warning: xpu" not in recording.stderr
    assert trace.select(ph="C", name="Temperature", pid=1)
