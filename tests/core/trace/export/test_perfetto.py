"""Native Perfetto output, and both formats in Perfetto's own trace processor."""

import json
from collections import Counter

import pytest
from support import capture_builder as cb
from support import puppet, real_traces, training_job
from support.pftrace import inflated_blocks
from support.product import Trace, built
from support.readers.run import perfetto_blocks, perfetto_query

SLICES = "select ts, dur, category, name from slice where category is not 'metadata'"
FLOWS = """select a.ts as launched, b.ts as started, b.name from flow
    join slice a on a.id = slice_out join slice b on b.id = slice_in"""
LOOSE_FLOWS = "select name from stats where name like 'flow%' and value > 0"


def export(tracebay, name, *arguments):
    tracebay.run("export", *arguments, "-o", name)
    return tracebay.folder / name


def both_formats(tracebay, stem, *arguments):
    return [export(tracebay, stem + suffix, *arguments) for suffix in (".json", ".pftrace")]


def many_kernels(folder, count, name=lambda index: f"kernel{index % 40}"):
    job = cb.CaptureBuilder()
    for index in range(count):
        start = 1000 + index * 9000 + index * 7919 % 1000
        job.launch(start, start + 2000 + index * 104_729 % 900, index + 1)
        job.kernel(name(index), start + 4000, start + 5000 + index * 15_485_863 % 3000, index + 1)
    return job.write(folder)


def test_names_are_sent_once_and_the_file_is_eight_times_smaller(tracebay, tmp_path):
    as_json, native = both_formats(tracebay, "x", many_kernels(tmp_path / "capture", 8000))
    blocks = list(inflated_blocks(native))
    assert len(blocks) > 1
    assert b"".join(blocks).count(b"kernel39") == 1
    assert as_json.stat().st_size >= 8 * native.stat().st_size


def test_an_empty_capture_gives_a_trace_that_says_so(tracebay, tmp_path):
    (tmp_path / "capture").mkdir()
    (block,) = inflated_blocks(export(tracebay, "x.PFTrace", "capture"))
    assert b'"processes": []' in block


def test_a_failed_export_keeps_the_earlier_file(tracebay, tmp_path):
    training_job.build().write(tmp_path / "capture")
    earlier = export(tracebay, "x.pftrace", "capture").read_bytes()
    result = tracebay.run("export", "capture", "--steps", "9", "-o", "x.pftrace", check=False)
    assert result.returncode != 0
    assert (tmp_path / "x.pftrace").read_bytes() == earlier


def check_formats_agree(as_json, loaded_json, loaded_native):
    """Both hold every slice and arrow of the JSON text, to the nanosecond."""
    trace = Trace(as_json)
    base = trace.json["baseTimeNanoseconds"]
    expected = Counter(
        (trace.unix_ns(e), int(e.get("dur", 0) * 1000), e["cat"] or None, e["name"])
        for e in trace.events
        if e["ph"] in "Xi"
    )
    starts = {(e["id"], e["name"]): trace.unix_ns(e) for e in trace.select(ph="s")}
    arrows = [(starts[e["id"], e["name"]], trace.unix_ns(e)) for e in trace.select(ph="f")]
    forward = Counter(arrow for arrow in arrows if arrow[0] <= arrow[1])

    slices = loaded_native["slices"]
    assert (
        Counter((s["ts"], s["dur"], s["category"] or None, s["name"]) for s in slices) == expected
    )
    assert Counter((f["launched"], f["started"]) for f in loaded_native["flows"]) == forward

    # Perfetto reads a JSON time as a double, which can cost it a nanosecond.
    def in_order(rows):
        return sorted(rows, key=lambda row: (row["name"], row["ts"]))

    for ours, theirs in zip(in_order(slices), in_order(loaded_json["slices"]), strict=True):
        assert ours["name"] == theirs["name"]
        assert abs(ours["ts"] - base - theirs["ts"]) <= 2
    # In JSON, an arrow whose ends have the same time is drawn only if its start is read first.
    later = sum(start < end for start, end in arrows)
    assert sum(flow["launched"] < flow["started"] for flow in loaded_json["flows"]) == later
    if len(arrows) == later:
        assert loaded_json["loose"] == loaded_native["loose"] == []


def load_and_compare(pairs):
    paths = [path for pair in pairs for path in pair]
    loaded = perfetto_query(paths, slices=SLICES, flows=FLOWS, loose=LOOSE_FLOWS)
    for index, (as_json, _) in enumerate(pairs):
        check_formats_agree(as_json, loaded[2 * index], loaded[2 * index + 1])
    return loaded[1::2]


def kernel_times(loaded):
    return [row["dur"] for row in loaded["slices"] if row["category"] == "kernel"]


@pytest.mark.slow
def test_real_traces_load_whole_in_both_formats(tracebay, traces):
    pairs = [
        both_formats(tracebay, f"real{index}", traces / real.path)
        for index, real in enumerate(real_traces.ALL)
    ]
    loaded = load_and_compare(pairs)
    for real, native, (as_json, as_pftrace) in zip(real_traces.ALL, loaded, pairs, strict=True):
        times = kernel_times(native)
        assert (len(times), sum(times)) == (real.kernels, real.kernel_ns)
        # The MI250 trace has 115 events, and is mostly names that occur once.
        least = 6 if real is real_traces.MI250 else 8
        assert as_json.stat().st_size >= least * as_pftrace.stat().st_size
    # Every kernel of the last lies before its launch, and Perfetto draws no arrow backwards.
    assert [len(native["flows"]) for native in loaded] == [1204, 1154, 16, 139, 8, 8, 0]


@pytest.mark.slow
def test_captures_load_whole_in_both_formats(tracebay, tmp_path):
    awkward = cb.CaptureBuilder()
    awkward.launch(1000, 2000, 1)
    awkward.kernel('k<"a">\\\n', 1000, 100_000, 1)
    awkward.launch(3000, 4000, 2)
    awkward.kernel(b"overlaps \xff", 90_000, 150_000, 2)
    awkward.launch(5000, 6000, 3)
    for index in range(3):
        awkward.kernel("of one launch", 200_000 + index * 10, 200_010 + index * 10, 3)
    awkward.kernel("no length", 200_030, 200_030)
    awkward.annotation("outer", 500, 5500)
    awkward.annotation("crosses", 5200, 9000)
    awkward.annotation("mark", 700, 700, shape=cb.INSTANT)
    opencl = tracebay.record(built("tests/plugins/opencl/known_counts"), "4", backends="opencl")
    ranks = training_job.write_ranks(tmp_path / "ranks")

    loaded = load_and_compare(
        [
            both_formats(tracebay, "awkward", awkward.write(tmp_path / "awkward")),
            both_formats(tracebay, "opencl", opencl.capture),
            both_formats(tracebay, "ranks", ranks),
            both_formats(tracebay, "step", ranks, "--steps", "1"),
            both_formats(tracebay, "time", ranks, "--from", "0.0011", "--to", "0.002"),
        ]
    )
    assert [len(native["flows"]) for native in loaded] == [5, 28, 24, 8, 1]
    assert [len(kernel_times(native)) for native in loaded[:2]] == [6, 12]


@pytest.mark.slow
def test_tracks_arguments_counters_and_loss(tracebay, tmp_path):
    job = cb.CaptureBuilder(rank=3)
    fields = [("i", cb.INT), ("u", cb.UINT), ("d", cb.DOUBLE), ("b", cb.BOOL), ("s", cb.STRING)]
    fields += [("grid", cb.UINT, 0, 2), ("queued", cb.TIMESTAMP), ("wait", cb.DURATION)]
    values = [-5, 2**40, 0.25, 1, "text", [4, 2], 900, 1500]
    job.record(job.schema("kernel", cb.KERNEL, fields), "typed", 1000, 5000, values=values)
    job.kernel("overlaps", 4000, 6000)
    job.annotation("range", 500, 7000)
    job.note("thread", 0, tid=4242, name="trainer")
    series = [("watts", cb.DOUBLE, 0, 0, "W"), ("fan", cb.INT)]
    power = job.schema("power", cb.COUNTER, series, shape=cb.COUNTER_SHAPE)
    job.record(power, "board", 2000, 2000, values=[71.5, -3])
    job.record(power, "board", 3000, 3000, values=[float("nan"), 4])
    job.note("loss", reason="no room", count=7)
    native = export(tracebay, "x.pftrace", job.write(tmp_path / "capture"))

    (loaded,) = perfetto_query(
        [native],
        rows="""select s.name, t.name as row, p.name as device from slice s
            join track t on t.id = s.track_id join track p on p.id = t.parent_id
            where category = 'kernel' order by ts""",
        threads="""select t.tid, t.name as thread, p.name as process from slice s
            join thread_track k on k.id = s.track_id join thread t using (utid)
            join process p using (upid) where s.name = 'range'""",
        args="""select key, coalesce(int_value, real_value, string_value) as value
            from slice join args using (arg_set_id) where name = 'typed' and key like 'debug.%'""",
        counters="""select name, ts, value, unit from counter
            join counter_track t on t.id = track_id order by name, ts""",
        about="""select name, extract_arg(arg_set_id, 'debug.tracebay') as account
            from slice where category = 'metadata' order by id""",
    )
    first, second = loaded["rows"]
    assert first == {"name": "typed", "row": "Stream 7", "device": "ACME 0: Acme 9"}
    assert second["device"] == first["device"]
    assert loaded["threads"] == [{"tid": 4242, "thread": "thread 4242 (trainer)", "process": "app"}]
    assert {row["key"].removeprefix("debug."): row["value"] for row in loaded["args"]} == {
        **{"i": -5, "u": 2**40, "d": 0.25, "b": 1, "s": "text", "grid": "[4,2]", "wait": 1.5},
        **{"queued": cb.START + 900, "device": 0, "stream": 7, "correlation": 0},
    }
    assert [(c["name"], c["ts"] - cb.START, c["value"]) for c in loaded["counters"]] == [
        ("board fan", 2000, -3),
        ("board fan", 3000, 4),
        ("board watts", 2000, 71.5),
    ]
    assert [counter["unit"] or None for counter in loaded["counters"]] == [None, None, "W"]
    information, loss, _no_launches = loaded["about"]
    assert json.loads(information["account"])["backends"][1]["dropped"] == 7
    assert "7 dropped (no room: 7)" in loss["name"]
    (packets,) = perfetto_blocks(native)
    assert Counter(p["track_event"]["type"] for p in packets if "track_event" in p) == {
        "TYPE_SLICE_BEGIN": 3,
        "TYPE_SLICE_END": 3,
        "TYPE_COUNTER": 3,
        "TYPE_INSTANT": 3,
    }


@pytest.mark.slow
def test_more_names_than_the_table_holds(tracebay, tmp_path):
    count = 10_000
    capture = many_kernels(tmp_path / "capture", count, lambda index: f"{index}".ljust(1000, "x"))
    native = export(tracebay, "x.pftrace", capture)
    (loaded,) = perfetto_query(
        [native],
        named="""select count(*) as n from slice where category = 'kernel' and length(name) = 1000
            and cast(name as int) + 1 = extract_arg(arg_set_id, 'debug.correlation')
            and cast(name as int) = (ts - 5000 - (select min(ts) from slice)) / 9000""",
        flows="select count(*) as n from flow",
    )
    assert loaded == {"named": [{"n": count}], "flows": [{"n": count}]}
    events = [p.get("track_event", {}) for block in perfetto_blocks(native) for p in block]
    assert 0 < sum("name" in event for event in events) < count


@pytest.mark.slow
def test_record_and_the_c_api_write_it_too(tracebay, tmp_path):
    program = built("tests/plugins/opencl/known_counts")
    tracebay.run("record", "-o", "recorded.pftrace", "--backends", "opencl", "--", program, "2")
    script = """
        with api.session() as session:
            p = Puppet()
            p.launch(1)
            p.kernel("mm", correlation=1)
        api.must(api.session_export(session, b"embedded.pftrace"))
    """
    puppet.embed(tracebay, script)
    paths = [tmp_path / "recorded.pftrace", tmp_path / "embedded.pftrace"]
    loaded = perfetto_query(paths, slices=SLICES, flows=FLOWS)
    assert [(len(kernel_times(each)), len(each["flows"])) for each in loaded] == [(6, 14), (1, 1)]
