"""Hardware counters for each kernel, from the real PTI's metrics scope over the stand-in driver."""

from decimal import Decimal

import pytest
from support import xpu
from support.product import Trace, built, require_mounts

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

with_scopes = pytest.mark.parametrize("version", ["0.17.0", "1.2.0"])
LIBRARIES = ["libigdmd.so.1", "libigdml.so.1"]
ONE_KERNEL = "  gpu().xpu_launch(b'k', 1)"


@pytest.fixture
def machine(tmp_path):
    """Gives an environment with Intel's libraries for metrics, which only the driver would call."""
    for name in LIBRARIES:
        (tmp_path / name).symlink_to(built("tests/plugins/xpu/mock/libpti.so.0.10"))
    (tmp_path / "scratch").mkdir()

    def environment(version="1.2.0", **more):
        folders = xpu.library_path(xpu.real_pti(version)["LD_LIBRARY_PATH"], tmp_path)
        return {**folders, "TMPDIR": tmp_path / "scratch", **more}

    return environment


@pytest.fixture
def record(tracebay, machine):
    def run(code, metrics="GpuTime", version="1.2.0", flags=(), **env):
        options = {"config": {"xpu": {"metrics": metrics}}, "env": machine(version, **env)}
        return tracebay.record(*xpu.program(code), backends="xpu", flags=flags, **options)

    return run


def counted(trace):
    return [event["name"] for event in trace.slices("xpu_metrics")]


def check_only_the_kernel_is_there(recording, complaint):
    assert complaint in recording.stderr
    trace = recording.export()
    assert (len(trace.slices("kernel")), counted(trace)) == (1, [])


@with_scopes
def test_values_are_joined_to_their_kernels_on_each_gpu(record, tmp_path, version):
    code = """
    gpu().xpu_workload()
    gpu().xpu_launch_on(1, b"abc", 2)
    gpu().xpu_start(b"lasts_ms_20", 1)
    """
    names = ["GPGPU_THREADGROUP_COUNT", "GpuTime", "GPU_MEMORY_BYTE_READ", "XVE_ACTIVE"]
    recording = record(code, names, version)
    assert "warning" not in recording.stderr
    trace = recording.export()
    kernels, slices = trace.slices("kernel"), trace.slices("xpu_metrics")
    lengths = map(len, ["_Z4gemmPfi", "abc", "abc", "lasts_ms_20"])
    for kernel, found, length in zip(kernels, slices, lengths, strict=True):
        assert all(found[key] == kernel[key] for key in ("name", "pid", "ts", "dur"))
        assert all(found["args"][key] == kernel["args"][key] for key in ("correlation", "stream"))
        assert found["tid"] != kernel["tid"] == kernel["args"]["stream"]
        expected = [length, kernel["dur"] * 1000, length << 32, length + Decimal("0.5")]
        assert [found["args"][name] for name in names] == expected
    assert not list((tmp_path / "scratch").iterdir())


def test_names_choose_their_group(record):
    [found] = record(ONE_KERNEL, "L3_HIT, GpuTime").export().slices("xpu_metrics")
    assert (found["args"]["L3_HIT"], found["args"]["GpuTime"]) == (Decimal("1.25"), 5000)


@pytest.mark.parametrize(("version", "count"), [("0.17.0", 1000), ("1.2.0", 1010)])
def test_kernels_beyond_the_limit_of_pti_are_counted(record, version, count):
    recording = record(
        "  gpu().xpu_launch(b'k', 1000); gpu().xpu_launch(b'late', 10)",
        "GPGPU_THREADGROUP_COUNT",
        version,
    )
    complaint = f"10 of 1010 kernels on XPU 0 have no metrics. PTI {version} counts the first 1000"
    assert (complaint in recording.stderr) == (count == 1000)
    slices = recording.export().slices("xpu_metrics")
    assert [found["args"]["GPGPU_THREADGROUP_COUNT"] for found in slices] == [1] * 1000 + [4] * (
        count - 1000
    )


def test_metrics_end_before_they_fill_the_memory(tracebay, machine):
    code = """
    gpu().xpu_launch(b"k", 100_000)
    while os.listdir(os.environ["TMPDIR"]):  # Each scope has a folder there.
        time.sleep(0.01)
    gpu().xpu_launch(b"later", 1)
    """
    config = {"activities": ["kernel", "counter"], "xpu": {"metrics": "GpuTime"}}
    recording = tracebay.record(*xpu.program(code), backends="xpu", config=config, env=machine())
    assert "metrics have ended after 100000 kernels" in recording.stderr
    assert "have no metrics" not in recording.stderr
    assert "200001 written, 0 dropped" in recording.stderr


@with_scopes
def test_each_window_of_a_paused_session_has_its_metrics(record, version):
    code = """
    for name in b"first", b"second":
        gpu().xpu_launch(b"paused", 1000)
        call("resume")
        gpu().xpu_launch(name, 1)
        call("pause")
    """
    recording = record(code, version=version, flags=["--paused"])
    assert counted(recording.export()) == ["first", "second"]
    assert "no metrics" not in recording.stderr


@with_scopes
def test_neither_a_child_nor_a_stop_takes_the_queries_away(tracebay, machine, version):
    code = """
    with session("first.json", metrics="GpuTime"):
        gpu().xpu_launch(b"first", 1)
        assert in_child(lambda: None) == 0
    with session("second.json", metrics="L3_HIT"):
        gpu().xpu_launch(b"second", 1)
    assert driver_count("pools_destroyed") == 0
    """
    tracebay.execute(*xpu.program(code), env=machine(version))
    for name in "first", "second":
        assert counted(Trace(tracebay.folder / f"{name}.json")) == [name]


def test_metrics_of_different_groups(record):
    check_only_the_kernel_is_there(
        record(ONE_KERNEL, "XVE_ACTIVE,L3_HIT"),
        "none has them all: XVE_ACTIVE is in ComputeBasic; L3_HIT is in MemoryProfile",
    )


def test_an_unknown_metric_and_one_that_is_only_sampled(record):
    recording = record(ONE_KERNEL, "GpuTime,Gputime,IP", TRACEBAY_LOG="info")
    check_only_the_kernel_is_there(recording, "Stand-in GPU 0: it has no Gputime, IP for kernels")
    assert "group MemoryProfile: L3_HIT" in recording.stderr


@pytest.mark.parametrize(
    ("version", "env", "complaint"),
    [
        ("0.12.4", {}, "they need PTI 0.15, and this is 0.12.4"),
        ("1.2.0", {"ZET_ENABLE_METRICS": 0}, "ZET_ENABLE_METRICS is set, and not to 1"),
        ("1.2.0", {"STAND_IN_METRICS": "list"}, "permission denied. Metrics need the sysctl"),
        ("1.2.0", {"STAND_IN_METRICS": "none"}, "it offers none. Metrics need the sysctl"),
        ("0.17.0", {"STAND_IN_METRICS": "pool"}, "CONFIGURATION. Metrics need the sysctl"),
        ("1.2.0", {"STAND_IN_METRICS": "pool"}, "have no metrics. Metrics need the sysctl"),
    ],
)
def test_a_refusal_is_explained_and_costs_no_kernel(record, version, env, complaint):
    check_only_the_kernel_is_there(record(ONE_KERNEL, version=version, **env), complaint)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_driver_that_lacks_a_library_is_not_asked_for_metrics(record, tmp_path, library):
    (tmp_path / library).unlink()
    (tmp_path / library).touch()  # This hides any that the system has.
    recording = record(ONE_KERNEL, STAND_IN_METRICS="init")
    check_only_the_kernel_is_there(recording, f"{library} cannot be loaded; install")


@pytest.mark.parametrize(
    ("sysctl", "value", "rights", "allowed"),
    [
        ("i915/perf_stream_paranoid", 1, "-all", False),
        ("xe/observation_paranoid", 1, "-all", False),
        ("xe/observation_paranoid", 0, "-all", True),
        ("xe/observation_paranoid", 1, "-all,+sys_admin", True),
    ],
)
def test_a_missing_permission(tracebay, machine, sysctl, value, rights, allowed):
    """A private mount shows the program a kernel with Intel's driver."""
    require_mounts(tracebay)
    file = tracebay.folder / "dev" / sysctl
    file.parent.mkdir(parents=True)
    file.write_text(f"{value}\n")
    script = f'mount --bind dev /proc/sys/dev && exec setpriv --bounding-set {rights} "$@"'
    program = ["unshare", "-m", "sh", "-c", script, "sh", *xpu.program(ONE_KERNEL)]
    env = machine(STAND_IN_METRICS=None if allowed else "init")
    recording = tracebay.record(*program, config={"xpu": {"metrics": "GpuTime"}}, env=env)
    if allowed:
        assert counted(recording.export()) == ["k"]
    else:
        advice = f"lacks permission; run `sudo sysctl dev.{sysctl.replace('/', '.')}=0`"
        check_only_the_kernel_is_there(recording, advice)


def test_a_driver_that_does_not_start_with_metrics_is_explained(record):
    recording = record("  ctypes.CDLL('libze_loader.so.1').zeInit(1)", STAND_IN_METRICS="init")
    assert "no GPU driver, perhaps because it was asked for metrics" in recording.stderr


@pytest.mark.parametrize("variable", [None, 1])
def test_a_late_session_needs_the_variable(tracebay, machine, variable):
    code = """
    gpu().xpu_prepare()
    with session("t.json", metrics="GpuTime"):
        gpu().xpu_launch(b"k", 1)
    """
    result = tracebay.execute(*xpu.program(code), env=machine(ZET_ENABLE_METRICS=variable))
    assert ("set ZET_ENABLE_METRICS=1" in result.stderr) == (variable is None)
    assert counted(Trace(tracebay.folder / "t.json")) == (["k"] if variable else [])


def test_metrics_need_their_activities(tracebay, machine):
    config = {"activities": ["kernel"], "xpu": {"metrics": "GpuTime"}}
    recording = tracebay.record(*xpu.program(ONE_KERNEL), config=config, env=machine())
    check_only_the_kernel_is_there(recording, "they need the activities kernel and counter")
