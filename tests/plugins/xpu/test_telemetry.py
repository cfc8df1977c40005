"""Sysman's readings, through the real loader and beside the real PTI, from the stand-in driver."""

import pytest
from support import xpu
from support.product import Trace, built

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

# Power needs some time between two readings.
WORK = "  gpu().xpu_workload(); time.sleep(0.02)"
FIRST_CARD = {
    "Clocks core": 1500,
    "Power draw": 300,
    "Temperature core": 64,
    "Memory used": 6 << 30,
}


def readings(trace):
    """The one value of each series of each device."""
    found = {}
    for event in trace.select(ph="C", cat="xpu_telemetry"):
        [(field, value)] = event["args"].items()
        series = found.setdefault(event["pid"], {})
        assert series.setdefault(f"{event['name']} {field}", value) == value
    return found


@pytest.fixture
def record(tracebay):
    def run(code=WORK, version="1.2.0", loader="new", config=None, **env):
        env = {**xpu.real_pti(version, loader=loader), **env}
        config = config or {"xpu": {"telemetry": True}}
        return tracebay.record(*xpu.program(code), backends="xpu", config=config, env=env)

    return run


@pytest.mark.parametrize("version", xpu.VERSIONS)
def test_each_card_has_what_it_can_tell(record, version):
    trace = record(version=version).export()
    assert readings(trace) == {0: FIRST_CARD, 1: {"Power draw": 45, "Temperature core": 50}}
    assert len(trace.slices("gpu_memcpy")) == 3


def test_a_gpu_that_is_a_tile_has_its_own_readings(record):
    tiles = [(1600, 130, 61, 5 << 30), (1400, 120, 64, 1 << 30)]
    expected = {n: dict(zip(FIRST_CARD, tile, strict=True)) for n, tile in enumerate(tiles)}
    assert readings(record(STAND_IN_TILES=1).export()) == expected


def test_a_gpu_is_read_over_time_and_only_if_the_process_uses_it(record):
    trace = record("  gpu().xpu_launch(b'k', 1); time.sleep(1.1)").export()
    assert readings(trace) == {0: FIRST_CARD}
    assert len(trace.select(ph="C", name="Power")) >= 2


@pytest.mark.parametrize(
    ("config", "reads"),
    [
        ({"detail": "normal"}, False),
        ({"detail": "full"}, True),
        ({"detail": "full", "xpu": {"telemetry": False}}, False),
        ({"detail": "full", "activities": ["kernel"]}, False),
        ({"detail": "full", "activities": ["counter"]}, True),
    ],
)
def test_detail_decides_unless_the_setting_does(record, config, reads):
    recording = record(f"{WORK}; print(driver_count('sysman_starts'))", config=config)
    assert (int(recording.stdout) > 0, bool(readings(recording.export()))) == (reads, reads)


def test_a_process_that_does_not_use_level_zero_is_left_alone(tracebay, tmp_path):
    env = {**xpu.real_pti(), "STAND_IN_LOG": tmp_path / "starters"}
    config = {"detail": "full", "xpu": {"metrics": "GpuTime"}}
    tracebay.record(built("tests/plugins/xpu/xpu_program"), "idle", config=config, env=env)
    tracebay.execute(*xpu.program("  with session('t.json', telemetry=True): pass"), env=env)
    assert not (tmp_path / "starters").exists()


def test_a_sensor_that_is_denied_costs_no_other(record):
    recording = record(STAND_IN_NO_TEMPERATURE=1)
    assert "no counter Temperature for Stand-in GPU 0: permission denied" in recording.stderr
    assert set(readings(recording.export())[0]) == set(FIRST_CARD) - {"Temperature core"}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"ZES_ENABLE_SYSMAN": 1}, "ZES_ENABLE_SYSMAN is set"),
        ({"version": "0.10.1", "loader": "old"}, "zesInit fails: not supported"),
    ],
)
def test_where_sysman_cannot_be_started_the_rest_is_traced(record, options, complaint):
    recording = record(f"{WORK}; assert not driver_count('sysman_starts')", **options)
    assert f"no telemetry: {complaint}" in recording.stderr
    assert len(recording.export().slices("kernel")) == 1


@pytest.mark.parametrize(
    ("first", "introspection", "reads"),
    [(False, True, True), (False, False, False), (True, False, True)],
)
def test_starting_sysman_never_ends_the_tracing(tracebay, first, introspection, reads):
    code = f"""
    gpu()
    with session("first.json", telemetry={first}):
        gpu().xpu_workload()
    with session("second.json", telemetry=True):
        gpu().xpu_workload()
    """
    env = {**xpu.real_pti(), "STAND_IN_NO_INTROSPECTION": None if introspection else 1}
    result = tracebay.execute(*xpu.program(code), env=env)
    trace = Trace(tracebay.folder / "second.json")
    assert (len(trace.slices("kernel")), bool(readings(trace))) == (1, reads)
    assert ("the first session of the process must ask" in result.stderr) != reads


@pytest.mark.parametrize("version", xpu.VERSIONS)
def test_nor_does_it_when_the_program_starts_sysman(tracebay, version):
    code = """
    gpu().xpu_launch(b"before", 1)
    assert ctypes.CDLL("libze_loader.so.1").zesInit(0) == 0
    gpu().xpu_launch(b"after", 1)
    """
    trace = tracebay.record(*xpu.program(code), env=xpu.real_pti(version)).export()
    assert [kernel["name"] for kernel in trace.slices("kernel")] == ["before", "after"]
