"""What the rows hold, and that they add up to the summary."""

import json
import re
from collections import Counter

from support import capture_builder as cb
from support import eventful_job, training_job
from support.kineto_files import (
    host,
    kernel,
    launch,
    operator,
    pick,
    span,
    step,
    summary,
    write_trace,
)
from support.product import SOURCE

US = 1000
SLICE_TABLES = ("device_work", "calls", "ranges", "operators", "other_events")


def test_work_comes_with_its_launch_range_and_step(tracebay, tables_of):
    tables = tables_of(training_job.build(rank=5).write(tracebay.folder))
    keys = ("name", "kind", "device", "launch", "launch_delay_ns", "launch_duration_ns", "bytes")
    work = [row for row in tables["device_work"] if row["step"] == 1]
    assert [pick(row, *keys) for row in work] == [
        ("gemmSync", "kernel", 0, "acmeEnqueue", 100 * US, 20 * US, None),
        ("allreduce", "communication", 1, "acmeEnqueue", 800 * US, 20 * US, None),
        ("upload", "copy", 0, "acmeEnqueue", 1900 * US, 20 * US, 4096),
        ("zero", "fill", 0, "acmeEnqueue", 1700 * US, 20 * US, None),
        ("background", "kernel", 0, None, None, None, None),
    ]
    assert [row["range"] for row in work] == ["forward", "backward", "forward", "backward", None]
    assert work[0]["range_path"] == ["ProfilerStep#1", "forward"]

    (call,) = (row for row in tables["calls"] if row["launch_id"] == work[0]["launch_id"])
    assert call["start_ns"] == work[0]["start_ns"] - work[0]["launch_delay_ns"]
    assert pick(call, "thread", "step", "range") == (work[0]["launch_thread"], 1, "forward")
    ranges = {row["id"]: row for row in tables["ranges"]}
    forward = ranges[work[0]["range_id"]]
    assert pick(ranges[forward["parent_id"]], "kind", "step") == ("step", 1)

    (process,) = tables["processes"]
    assert pick(process, "rank", "host", "pid", "clock_offset_ns") == (5, "node", 4242, None)
    assert {pick(row, "process", "rank") for rows in tables.values() for row in rows} == {
        (process["process"], 5)
    }
    assert [pick(row, "device", "backend", "name") for row in tables["devices"]] == [
        (device, "acme", "Acme 9") for device in (0, 1)
    ]


def owners(tables, owner):
    """As the summary's `ranges` or `operators`."""
    figures = Counter()
    for row in tables[owner + "s"]:
        if row.get("kind") == "stretch":
            continue
        figures[row["name"], "count"] += 1
        figures[row["name"], "host_ns"] += row["duration_ns"] * (
            row["name"] not in row["parent_path"]
        )
    for row in tables["device_work"]:
        figures[row[owner], "self_device_ns"] += row["duration_ns"]
        for name in set(row[owner + "_path"]):
            figures[name, "device_ns"] += row["duration_ns"]
    return +Counter(
        {key: n for key, n in figures.items() if key[0] and "ProfilerStep#" not in key[0]}
    )


def test_each_record_is_in_a_table_and_the_rows_add_up_to_the_summary(tracebay, tables_of):
    eventful_job.write_ranks(tracebay.folder / "job")
    tables, expected = tables_of("job"), summary(tracebay, "job")
    events = [row for table in SLICE_TABLES for row in tables[table]]
    samples = [row for row in tables["counters"] if row["kernel"] is None]
    assert len(events) + len(samples) == expected["totals"]["records"]

    totals = Counter()
    for row in events:
        if row["duration_ns"] is not None and row.get("kind") != "counter":
            totals[row["category"], row["name"]] += row["duration_ns"]
    assert totals == {pick(r, "category", "name"): r["total_ns"] for r in expected["activities"]}

    for owner in ("range", "operator"):
        keys = ("count", "host_ns", "device_ns", "self_device_ns")
        figures = {(row["name"], key): row[key] for row in expected[owner + "s"] for key in keys}
        assert owners(tables, owner) == +Counter(figures)
    delays = [row["launch_delay_ns"] for row in tables["device_work"] if row["launch"]]
    assert (len(delays), sum(delays)) == pick(expected["launch_delay"], "count", "total_ns")


def test_counters_have_the_summarys_names(tracebay, tables_of):
    eventful_job.build(0).write(tracebay.folder / "job")
    totals = {"Device Id": 0, "Total Allocated": 512, "Total Reserved": 2048}
    allocation = {**host("cpu_instant_event", "[memory]", 1, 0, **totals), "ph": "i"}
    queue = {**host("counter", "Queue", 2, 0, waiting=3, running=1), "ph": "C"}
    write_trace(tracebay.folder / "job/more.json", [allocation, queue])
    values = {}
    for row in tables_of("job")["counters"]:
        values.setdefault(pick(row, "name", "unit", "kernel"), []).append(row["value"])
    assert len(values) == 6
    assert {key: (len(found), min(found), max(found)) for key, found in values.items()} == {
        pick(row, "name", "unit", "kernel"): pick(row, "count", "min", "max")
        for row in summary(tracebay, "job")["counters"]
    }


def test_work_belongs_to_the_step_of_its_launch_or_else_of_its_start(tracebay, tables_of):
    events = [step(1, 0, 100), step(2, 100, 100), launch(90, 1), launch(210, 2)]
    events += [kernel("late", 150, 1, correlation=1), kernel("alone", 160, 2)]
    events.append(kernel("after", 220, 4, correlation=2))
    trace = write_trace(tracebay.folder / "trace.json", events)
    assert [row["step"] for row in tables_of(trace)["device_work"]] == [1, 2, None]
    steps = summary(tracebay, trace)["steps"]
    assert [each["processes"][0]["compute_ns"] for each in steps] == [1 * US, 2 * US]


def test_a_collective_is_described_by_itself_or_by_its_operator(tracebay, tables_of):
    def described(sequence):
        size = {"In msg nelems": 256, "Out msg nelems": 256, "dtype": "Float"}
        return {"Process Group Name": "tp", "Seq": sequence, **size}

    name = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
    events = [operator("record_param_comms", 0, 10, **described(7)), launch(1, 1), launch(3, 2)]
    events += [kernel(name, 20, 1, correlation=1), kernel("scale", 22, 1, correlation=2)]
    events.append(kernel(name, 30, 1, **described(8)))
    work = tables_of(write_trace(tracebay.folder / "trace.json", events))["device_work"]
    assert [pick(row, "communicator", "sequence", "bytes") for row in work] == [
        ("tp", 7, 1024),
        (None, None, None),
        ("tp", 8, 1024),
    ]


def test_texts_and_arguments_stay_as_they_were(tracebay, tables_of):
    text = 'a "b" \\ \n \0 é 🙂 > c'
    args = {text: text, "big": 2**64 - 1, "real": 0.1, "list": [1, [2]], "flag": True}
    events = [span(text, 0, 10), launch(1, 1), kernel(text, 5, 1, correlation=1, **args)]
    (row,) = tables_of(write_trace(tracebay.folder / "trace.json", events))["device_work"]
    assert pick(row, "name", "range_path") == (text, [text])
    assert json.loads(row["args"]) == args


def test_ranks_that_convert_apart_give_the_same_rows(tracebay, tables_of):
    files = eventful_job.write_ranks(tracebay.folder / "job", 3)
    together = tables_of("job", own_clocks=True)
    apart = [tables_of(file) for file in files]
    assert together == {name: [row for each in apart for row in each[name]] for name in together}
    assert len({row["process"] for row in together["processes"]}) == 3


def test_aligning_clocks_moves_times_and_changes_no_id_or_duration(tracebay, tables_of):
    ahead = 30_000 * US
    training = []
    for rank in range(2):
        job = cb.CaptureBuilder(rank=rank, host=f"node{rank}", start=cb.START + rank * ahead)
        for number in range(20):
            time = (number + 1) * (1000 + number * 50) * US
            job.kernel("ncclDevKernel_AllReduce_Sum_f32_RING_LL", time, time + 100 * US)
        training.append(job.write(tracebay.folder, name=f"node{rank}"))
    aligned, own = tables_of(*training), tables_of(*training, own_clocks=True)
    offsets = {row["process"]: row["clock_offset_ns"] for row in aligned["processes"]}
    assert max(offsets.values()) - min(offsets.values()) == ahead
    moved_back = [
        {**row, "start_ns": row["start_ns"] + offsets[row["process"]]}
        for row in aligned["device_work"]
    ]
    assert moved_back == own["device_work"]


def test_the_manual_names_every_column(loading, tracebay):
    page = (SOURCE / "docs/tables.md").read_text()
    training_job.build().write(tracebay.folder / "job")
    (tables,) = loading("show({n: columns(t) for n, t in tracebay.load('job').tables.items()})")
    sections = re.split(r"^### ", page.partition("\n## Parquet")[0], flags=re.MULTILINE)
    for table, names in tables.items():
        (own,) = (text for text in sections[1:] if f"`{table}`" in text.partition("\n")[0])
        assert [name for name in names if f"`{name}`" not in sections[0] + own] == []
