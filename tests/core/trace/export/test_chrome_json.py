"""The JSON's values and keys, and how its file comes to be."""

import contextlib
import gzip
import json
import os
import pty
import subprocess
import zlib
from decimal import Decimal

import pytest
from support import capture_builder as cb
from support.capture_builder import CaptureBuilder
from support.product import COMMAND, environment
from support.trace_checks import export, named


def test_each_type_of_argument(tracebay):
    cases = {
        "int": (cb.INT, 0, 0, -(2**63), -(2**63)),
        "uint": (cb.UINT, 0, 0, 2**64 - 1, 2**64 - 1),
        "double": (cb.DOUBLE, 0, 0, 2.048, Decimal("2.048")),
        "bool": (cb.BOOL, 0, 0, 1, True),
        "text": (cb.STRING, 0, 0, b"a\0\x1f\xff\xe2\x82\xac", "a\0\x1f\ufffd€"),
        "handle": (cb.HANDLE, 0, 0, 0xABC, "0x0000000000000abc"),
        "duration": (cb.DURATION, 0, 0, -1500, Decimal("-1.500")),
        "quoted": (cb.UINT, cb.QUOTED, 0, 5, "5"),
        "quoted duration": (cb.DURATION, cb.QUOTED, 0, 7, "0.007"),
        "grid": (cb.UINT, 0, 3, [1, 20, 300], [1, 20, 300]),
        "texts": (cb.STRING, 0, 2, ['"', ""], ['"', ""]),
        "doubles": (cb.DOUBLE, 0, 2, [float("nan"), 1e300], [None, Decimal("1e300")]),
        "absent": (cb.INT, 0, 2, None, None),
        "infinite": (cb.DOUBLE, 0, 0, float("inf"), None),
        "unset": (cb.TIMESTAMP, 0, 0, cb.Raw(0), None),
    }
    capture = CaptureBuilder()
    schema = capture.schema("call", cb.RUNTIME, [(k, *c[:3]) for k, c in cases.items()], place=0)
    capture.record(schema, "c", 1, 2, values=[case[3] for case in cases.values()])
    args = named(export(tracebay, capture), "c")["args"]
    assert args == {key: case[4] for key, case in cases.items() if case[4] is not None}
    assert args["bool"] is True


def test_running_totals_follow_time_not_arrival(tracebay):
    capture = CaptureBuilder()
    fields = [("Bytes", cb.INT), ("Total", cb.INT, cb.RUNNING_TOTAL)]
    schema = capture.schema("cpu_instant_event", cb.MEMORY, fields, place=0, shape=cb.INSTANT)
    for time, change in [(30, -8192), (10, 8192), (20, 100), (-cb.SECOND, 5)]:
        capture.record(schema, "[memory]", time, values=[change, change])
    events = export(tracebay, capture).select(ph="i", s="t")
    assert [event["args"] for event in events] == [
        {"Bytes": 8192, "Total": 8192},
        {"Bytes": 100, "Total": 8292},
        {"Bytes": -8192, "Total": 100},
    ]


def test_annotations_and_counters(tracebay):
    capture = CaptureBuilder()
    args = {"n": -1, "x": 2.0, "ok": True, b"\xff": b"\xfe", "External id": "mine"}
    range_id = capture.annotation("r", 0, 90, args=args)
    capture.annotation("i", 5, 5, shape=cb.INSTANT)
    capture.annotation("loss", 6, 6, cb.COUNTER, cb.COUNTER_SHAPE, {"value": 0.25})
    capture.annotation("stall", 7, 9, cb.OVERHEAD)
    fields = [("read", cb.UINT, cb.QUOTED), ("unit", cb.STRING)]
    schema = capture.schema("bw", cb.COUNTER, fields, shape=cb.COUNTER_SHAPE)
    capture.record(schema, "ddr", 8, correlation=3, values=[4, "GB/s"])
    trace = export(tracebay, capture)
    assert named(trace, "r", cat="user_annotation")["args"] == {
        "External id": range_id, "n": -1, "x": 2, "ok": True, "\ufffd": "\ufffd",
        "user External id": "mine",
    }  # fmt: skip
    assert isinstance(named(trace, "r")["args"]["x"], Decimal)
    assert named(trace, "i", ph="i")["tid"] == 4242
    assert named(trace, "loss", ph="C", pid=4242)["args"] == {"value": Decimal("0.25")}
    assert named(trace, "stall")["cat"] == "overhead"
    assert named(trace, "ddr", ph="C", pid=0)["args"] == {"read": 4}


def test_rows_become_tables_and_no_events(tracebay):
    capture = CaptureBuilder()
    short = capture.schema("t", cb.OTHER, [("run", cb.UINT)], place=0, shape=cb.ROW)
    fields = [("verdict", cb.STRING), ("run", cb.UINT), ("time", cb.DURATION)]
    capture.record(short, "Verdicts", values=[1])
    long = capture.schema("t", cb.OTHER, fields, place=0, shape=cb.ROW)
    capture.record(long, "Verdicts", values=["IO-bound", 2, 1500])
    trace = export(tracebay, capture)
    (table,) = trace.json["tracebay"]["tables"]
    assert (table["title"], table["rows"]) == ("Verdicts", [[1, None, None], [2, "IO-bound", 1500]])
    columns = [(column["name"], column["type"]) for column in table["columns"]]
    assert columns == [("run", "uint"), ("verdict", "string"), ("time", "duration")]
    assert {event["ph"] for event in trace.events} == {"M"}


def test_metadata_precedes_the_events_and_displaces_nothing(tracebay):
    capture = CaptureBuilder()
    capture.kernel("k", 1, 2, track=capture.track(properties={"cores": 32, "id": "x"}))
    for key in ("traceEvents", "distributedInfo", "rank", 'a"b'):
        capture.note("metadata", key=key, value=9)
    trace = export(tracebay, capture)
    assert list(trace.json)[:: len(trace.json) - 1] == ["distributedInfo", "traceEvents"]
    assert [trace.json[k] for k in ("user traceEvents", "user distributedInfo", 'a"b')] == [9] * 3
    assert trace.json["deviceProperties"] == [
        {"id": 0, "name": "Acme 9", "cores": 32, "user id": "x"}
    ]
    assert named(trace, "process_name", ph="M", pid=0)["args"] == {"name": "ACME 0: Acme 9"}
    assert named(trace, "process_labels", ph="M", pid=0)["args"] == {"labels": "ACME 0"}


def test_an_imports_distributed_info_keeps_its_members(tracebay, tmp_path):
    info = {
        "backend": "nccl",
        "rank": 3,
        "groups": [{"name": 'a,"}', "ranks": [0, 3]}],
        "world_size": 4,
    }
    event = {"ph": "X", "cat": "cpu_op", "name": "op", "pid": 1, "tid": 1, "ts": 5, "dur": 1}
    text = json.dumps({"distributedInfo": info, "traceEvents": [event]}, separators=",:")
    (tmp_path / "in.json").write_text(text)
    trace = tracebay.export("in.json")
    assert trace.json["distributedInfo"] == info
    assert trace.path.read_text().startswith('{\n"distributedInfo": {"rank": 3,')


@pytest.fixture
def big(tmp_path):
    """Enough batches for several threads, and more names than are interned."""
    capture = CaptureBuilder()
    for index in range(12_000):
        capture.annotation(f"range {index}", index * 10, index * 10 + 5, args={"n": index})
    return capture.write(tmp_path / "big")


@pytest.mark.concurrent
def test_gzip_is_one_member_and_threads_keep_the_order(tracebay, tmp_path, big):
    tracebay.run("export", big, "-o", "x.JSON.GZ")
    tracebay.execute(
        "taskset", "-c", min(os.sched_getaffinity(0)), COMMAND, "export", big, "-o", "x.json"
    )
    plain, packed = (tmp_path / "x.json").read_bytes(), (tmp_path / "x.JSON.GZ").read_bytes()
    member = zlib.decompressobj(31)
    assert member.decompress(packed) == gzip.decompress(packed) == plain
    assert (member.eof, member.unused_data) == (True, b"")
    assert len(packed) < len(plain) / 5
    ranges = [event for event in json.loads(plain)["traceEvents"] if event["ph"] == "X"]
    assert [(e["name"], e["args"]["n"]) for e in ranges] == [
        (f"range {n}", n) for n in range(12_000)
    ]


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("x.json", 0),  # ThreadSanitizer itself needs to write a file as it starts.
        pytest.param("x.json", 1_000_000, marks=pytest.mark.concurrent),
        pytest.param("x.json.gz", 9000, marks=pytest.mark.concurrent),
    ],
)
def test_a_file_size_limit_leaves_the_earlier_file_and_nothing_else(
    tracebay, tmp_path, big, name, limit
):
    (tmp_path / name).write_text("earlier")
    result = tracebay.execute(
        "prlimit", f"--fsize={limit}", COMMAND, "export", big, "-o", name, check=1
    )
    assert f"cannot write {name}: File too large" in result.stderr
    assert (tmp_path / name).read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["big", name]


def test_replacing_keeps_a_link_and_the_permissions(tracebay, tmp_path):
    (tmp_path / "real.json").touch(mode=0o600)
    (tmp_path / "link.json").symlink_to("real.json")
    tracebay.run("export", CaptureBuilder().write(tmp_path / "c"), "-o", "link.json")
    assert (tmp_path / "link.json").is_symlink()
    assert "traceEvents" in json.loads((tmp_path / "real.json").read_text())
    assert (tmp_path / "real.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("output", "status", "message"),
    [
        ("nowhere/x.json", 1, "cannot write nowhere/x.json: No such file or directory"),
        ("pipe.json", 1, "is not a regular file"),
        ("x.txt", 2, ".json.gz"),
    ],
)
def test_an_output_that_cannot_be_written(tracebay, tmp_path, output, status, message):
    os.mkfifo(tmp_path / "pipe.json")
    path = CaptureBuilder().write(tmp_path / "c")
    assert message in tracebay.run("export", path, "-o", output, check=status).stderr


def test_progress_shows_only_on_a_terminal(tracebay, tmp_path, big):
    assert tracebay.run("export", big, "-o", "x.json").stderr == ""
    ours, theirs = pty.openpty()
    command = [COMMAND, "export", big, "-o", tmp_path / "x.json"]
    subprocess.run(command, stderr=theirs, env=environment(), check=True)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while more := terminal.read(4096):
            shown += more
    assert b"%" in shown
    assert shown.endswith(b"\r\x1b[K")
