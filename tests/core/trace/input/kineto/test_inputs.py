"""What INPUT... takes: captures, our own exports, Kineto files and folders, in any mix."""

import gzip
import resource

import pytest
from support import puppet
from support.kineto_files import kernel, pick, summary, write_trace

JOB = """
    columns = {"layer": STRING, "time": DURATION, "rate": DOUBLE}
    layers = p.schema("layers", fields=columns, shape=ROW)
    p.emit(layers, "Layers", args={"layer": "conv", "time": 2500, "rate": 2.0})
    p.emit(layers, "Layers", args={"layer": "pool", "time": 900})
    p.host.report_loss(p.sink, b"ring overrun", 3)
    p.host.log(p.sink, 2, b"the fan is slow")
    api.must(api.add_metadata(args_of({"model": "tiny"})))
    collective = p.schema("own_collective", COMMUNICATION, on_device=True)
    for number in 1, 2:
        api.must(api.step(u64(number)))
        with api.range("outer"), api.range("inner"):
            time.sleep(0.001)
            p.launch(number)
            time.sleep(0.001)
        start = now()
        p.kernel("k", start, start + 5000, correlation=number)
        p.emit(collective, "gather", start, start + 7000, track=p.track(0, 2))
        route = {"bytes": 4000, "fromDevice": 0, "toDevice": 1}
        p.kernel("copy", start, start + 1000, kind=COPY, stream=3, args=route)
        time.sleep(0.001)
    p.kernel("reversed", start, start - 1000)
"""


@pytest.fixture
def recording(tracebay):
    return puppet.record(tracebay, JOB)


def test_a_capture_has_every_part_of_a_summary(tracebay, recording):
    result = summary(tracebay, recording.capture)
    (device,) = result["devices"]
    assert pick(device, "compute_ns", "communication_ns", "copy_ns") == pytest.approx(
        (10_000, 14_000, 2000), abs=4
    )
    assert [pick(row, "from", "to", "bytes") for row in result["device_copies"]] == [(0, 1, 8000)]
    assert result["launch_delay"]["count"] == len(result["steps"]) == 2
    assert {row["name"]: row["device_count"] for row in result["ranges"]} == {
        "outer": 2,
        "inner": 2,
    }
    assert [pick(loss, "stage", "count") for loss in result["loss"]] == [
        ("dropped", 3),
        ("left_out", 1),
    ]
    assert result["tables"][0]["rows"] == [["conv", 2500, 2.0], ["pool", 900, None]]
    assert result["notices"] == ["puppet: the fan is slow"]


def test_record_ends_with_the_lines_of_the_summary(tracebay, recording):
    result = tracebay.run("summary", recording.capture)
    for text in result.stdout, recording.stderr:
        assert "  conv   2.50 us     2\n" in text
    assert "puppet: 3 records dropped: ring overrun\n" in result.stdout
    assert "warning: puppet: 3 records dropped" in result.stderr
    assert "Device work: 6 in 26.0 us" in recording.stderr


def test_our_own_export_reads_back_whole(tracebay, recording):
    first = recording.export()
    assert summary(tracebay, first.path) == summary(tracebay, recording.capture)
    second = tracebay.export(first.path)
    assert second.json["model"] == "tiny"
    assert {**second.json, "traceEvents": 0} == {**first.json, "traceEvents": 0}
    assert second.select(ph="X") == first.select(ph="X")


def test_captures_and_json_mix(tracebay, recording, tmp_path):
    write_trace(recording.capture / "other.json", [kernel("k", 0, 1)], rank=1)
    path = write_trace(tmp_path / "third.json", [kernel("k", 0, 1)], rank=2)
    result = summary(tracebay, recording.capture, path)
    assert [row["count"] for row in result["activities"] if row["name"] == "k"] == [4]
    assert [process["rank"] for process in result["processes"]] == [1, 2, None]


def test_an_export_inside_its_capture_folder_is_not_counted_twice(tracebay, recording):
    alone = summary(tracebay, recording.capture)
    tracebay.run("export", recording.capture, "-o", recording.capture / "trace.json")
    result = summary(tracebay, recording.capture)
    assert result["totals"] == alone["totals"]
    assert "skipped, as it is an export of a capture" in result["notices"][-1]


def test_a_folder_gives_its_traces_once_and_names_what_it_skips(tracebay, tmp_path):
    path = write_trace(tmp_path / "job/a.pt.trace.json", [kernel("k", 0, 1)])
    (tmp_path / "job/B.JSON.GZ").write_bytes(gzip.compress(path.read_bytes()))
    (tmp_path / "job/config.json").write_text('{"lr": 0.1}')
    (tmp_path / "job/log.txt").write_text("hello")
    result = summary(tracebay, "job", path, "job/")
    assert result["totals"]["kernels"]["count"] == 2
    assert [process["label"] for process in result["processes"]] == ["B.JSON.GZ", "a.pt.trace.json"]
    (notice,) = result["notices"]
    assert notice.startswith("job/config.json")


def test_a_cut_file_in_a_folder_is_an_error(tracebay, tmp_path):
    write_trace(tmp_path / "job/0.json", [kernel("k", 0, 1)])
    (tmp_path / "job/1.json").write_text('{"traceEvents": [')
    result = tracebay.run("summary", "job", check=1)
    assert "job/1.json: at byte 17: the file is cut short" in result.stderr


def test_a_folder_without_traces_is_an_error_unless_it_is_empty(tracebay, tmp_path):
    (tmp_path / "job").mkdir()
    assert summary(tracebay, "job")["totals"]["records"] == 0
    (tmp_path / "job/log.txt").touch()
    assert "job holds no trace" in tracebay.run("summary", "job", check=1).stderr
    (tmp_path / "job/config.json").write_text("{}")
    assert "config.json: at byte 2: not a trace" in tracebay.run("summary", "job", check=1).stderr


def test_many_ranks_need_few_descriptors(tracebay, tmp_path):
    def few():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    for rank in range(100):
        write_trace(tmp_path / f"job/{rank}.json", [kernel("k", 0, 1)], rank=rank)
    result = summary(tracebay, "job", preexec_fn=few)
    assert [process["rank"] for process in result["processes"]] == list(range(100))


@pytest.mark.slow
@pytest.mark.unsanitized
def test_ten_million_records_are_summarised_under_a_memory_cap(tracebay, tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))

    capture = puppet.record(tracebay, "p.burst(10_000_000)", flags=["--quiet"]).capture
    assert summary(tracebay, capture, preexec_fn=cap)["totals"]["kernels"]["count"] == 10_000_000
    tracebay.run("report", capture, "-o", "page.html", preexec_fn=cap)
    assert (tmp_path / "page.html").stat().st_size < 2_000_000
    for file in capture.iterdir():
        file.unlink()
