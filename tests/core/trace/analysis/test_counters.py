"""Counters and result tables in `summary`."""

import pytest
from support import capture_builder as cb
from support import puppet
from support.counters import MS, add_table, measured, profiler, sampler
from support.kineto_files import csv_rows, pick, summary
from support.trace_checks import export

FIGURES = ("name", "unit", "count", "min", "mean", "max")


def counters(result, *keys):
    return [pick(row, *keys, *FIGURES) for row in result["counters"]]


def section(tracebay, source, title, *options):
    """The blocks of a table, each as its lines."""
    text = tracebay.run("summary", source, *options).stdout.partition(f"\n{title}\n")[2]
    blocks = [block.splitlines() for block in text.split("\n\n")]
    return [block for block in blocks if block and block[0].startswith(" ")]


def test_a_plugins_units_reach_the_summary_and_the_export(tracebay):
    script = """
        track = p.track()
        def sample(name, units, **values):
            fields = dict.fromkeys(values, DOUBLE)
            schema = p.schema("board", COUNTER, fields, on_device=True, shape=SERIES, units=units)
            p.emit(schema, name, now(), track=track, args=values)
        sample("Clocks", ["MHz", None], SM=1980.0, level=2.0)
        sample("Activity", ["%"], SM=40.0)
        sample("Plain", None, SM=7.0)
        api.counter(b"loss", c.c_double(0.5))
    """
    recording = puppet.record(tracebay, script)
    rows = summary(tracebay, recording.capture)["counters"]
    assert {row["name"]: pick(row, "unit", "max", "label") for row in rows} == {
        "Clocks SM": ("MHz", 1980, "PUPPET 0"),
        "Clocks level": (None, 2, "PUPPET 0"),
        "Activity SM": ("%", 40, "PUPPET 0"),
        "Plain SM": (None, 7, "PUPPET 0"),
        "loss": (None, 0.5, None),
    }
    units = recording.export().json["tracebay"]["units"]
    assert {"category": "board", "name": "Activity", "field": "SM", "unit": "%"} in units


def test_each_device_has_its_figures_and_its_course(tracebay, tmp_path):
    capture = cb.CaptureBuilder(duration=1600 * MS)
    fields = [*measured(draw="W"), ("used", cb.UINT, 0, 0, "bytes"), ("state", cb.STRING)]
    first, second = (sampler(capture, "Board", fields, device=device) for device in (0, 1))
    for time, watts in [(1599, 700.0), (801, 700.0), (1, 0.0), (401, 300.0)]:
        first(time * MS, watts, 2_500_000, "P0")
    second(810 * MS, -1.5, None, "P8")
    second(820 * MS, float("nan"), None, "P8")
    path = capture.write(tmp_path / "capture")

    result = summary(tracebay, path)
    assert counters(result, "device") == [
        (0, "Board draw", "W", 4, 0, 425, 700),
        (0, "Board used", "bytes", 4, 2.5e6, 2.5e6, 2.5e6),
        (1, "Board draw", "W", 1, -1.5, -1.5, -1.5),
    ]
    assert result["devices"] == []
    ((_, draw, used, _),) = section(tracebay, path, "Counters")
    course = "\u2581" * 4 + "\u2584" * 4 + "\u2588" * 8
    assert " ".join(draw.split()) == f"ACME 0 4 0 W 425 W 700 W {course} Board draw"
    assert "2.50 MB" in used
    part = summary(tracebay, path, "--from", "0.3", "--to", "0.805")
    assert counters(part)[0] == ("Board draw", "W", 2, 300, 500, 700)


def profiled():
    capture = cb.CaptureBuilder()
    run = profiler(capture, [*measured(busy="%", read="bytes"), ("stall", cb.DURATION)])
    capture.annotation("forward", 1, 9 * MS)
    for number, (name, busy) in enumerate([("gemm", 80.0), ("gemm", 90.0), ("relu", 5.0)], 1):
        capture.launch(number * MS, number * MS + 10, number)
        run(name, 10 * number * MS, (10 * number + 2) * MS, number, busy, 1024.0, 1500)
    return capture


def test_counters_of_kernels_are_joined_by_name_and_are_no_work(tracebay, tmp_path):
    path = profiled().write(tmp_path / "capture")
    result = summary(tracebay, path)
    assert counters(result, "kernel", "total")[:4] == [
        ("gemm", 170, "busy", "%", 2, 80, 85, 90),
        ("gemm", 2048, "read", "bytes", 2, 1024, 1024, 1024),
        ("gemm", 3, "stall", "us", 2, 1.5, 1.5, 1.5),
        ("relu", 5, "busy", "%", 1, 5, 5, 5),
    ]
    assert result["totals"]["devices"]["busy_ns"] == result["ranges"][0]["device_ns"] == 6 * MS
    assert result["launch_delay"]["count"] == 3
    assert "metrics" not in {row["category"] for row in csv_rows(tracebay, path)}
    ((titles, gemm, _),) = section(tracebay, path, "Counters by kernel, the mean of a run")
    assert " ".join(titles.split()) == "Kernel Count busy (%) read (bytes) stall (us)"
    assert gemm.split() == ["gemm", "2", "85", "1,024", "1.5"]

    trace = export(tracebay, profiled())
    assert {
        event["tid"] for event in trace.select(ph="f") + trace.slices("gpu_user_annotation")
    } == {7}


def test_counters_do_not_pass_for_a_kernel_that_never_came(tracebay, tmp_path):
    capture = profiled()
    launches = capture.schema("acme_runtime", cb.RUNTIME, place=0, flow=cb.FLOW_START, work=2)
    capture.record(launches, "launch", 50 * MS, 51 * MS, correlation=9)
    capture.record(capture.schema("metrics", cb.COUNTER), "lost", 52 * MS, 53 * MS, correlation=9)
    assert summary(tracebay, capture.write(tmp_path / "capture"))["totals"]["dropped"] == 1


def test_too_many_counters_are_counted_and_never_mixed(tracebay, tmp_path):
    capture = cb.CaptureBuilder()
    schema = capture.schema("many", cb.COUNTER, measured(a="W"), shape=cb.COUNTER_SHAPE)
    for number in range(40):
        capture.new_chunk()
        capture.record(schema, f"{number:02}" * 250_000, MS, MS, values=[float(number)])
    result = summary(tracebay, capture.write(tmp_path / "capture"))
    shown = [(int(row["name"][:2]), row["count"], row["max"]) for row in result["counters"]]
    assert shown == [(number, 1, number) for number in range(len(shown))]
    assert f"counters: {40 - len(shown)} samples are not shown" in result["notices"][0]


@pytest.mark.parametrize("name", ["conv", "layer/" * 30])
def test_a_wide_table_continues_in_blocks_under_its_first_column(tracebay, tmp_path, name):
    stalls = {f"stall_of_the_kind_{number}": "cycles" for number in range(9)}
    fields = [("layer", cb.STRING), *measured(**stalls), ("verdict", cb.STRING)]
    rows = [[f"{name}{row}", *(100.0 * row + n for n in range(9)), "slow " * 40] for row in (1, 2)]
    capture = cb.CaptureBuilder()
    add_table(capture, "Layers", fields, rows)
    path = capture.write(tmp_path / "capture")

    blocks = section(tracebay, path, "Layers (acme)")
    assert max(len(line) for block in blocks for line in block) <= 100
    assert len({tuple(line.split()[0] for line in block) for block in blocks}) == 1
    assert "stall of the kind 0 (cycles)" in blocks[0][0]
    values = [word for block in blocks for word in block[2].split()[1:]]
    assert values[:10] == [*map(str, range(200, 209)), "slow"]
    exported = summary(tracebay, tracebay.export(path).path)["tables"]
    assert exported == summary(tracebay, path)["tables"]
    assert exported[0]["columns"][1]["unit"] == "cycles"
