"""Damaged, cut, unfinished and future captures."""

import json
import os
import struct

import pytest
from support import capture_builder as cb
from support.accounts import account
from support.capture_builder import SECOND, CaptureBuilder, entry, write_pool
from support.product import Trace
from support.trace_checks import check, named, notices


def three_chunks():
    capture = CaptureBuilder()
    for index, name in enumerate("abc"):
        if index:
            capture.new_chunk(time=index * 1000)
        capture.kernel(name, index * 1000, index * 1000 + 500)
    return capture


def read(tracebay, *paths):
    """The trace, its kernels' names, and stderr."""
    result = tracebay.run("export", *paths, "-o", "out.json")
    trace = check(Trace(tracebay.folder / "out.json"))
    return trace, "".join(kernel["name"] for kernel in trace.slices("kernel")), result.stderr


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x40]) + data[at + 1 :]


def test_a_sound_capture_reads_in_silence_as_a_folder_or_a_file_and_only_once(tracebay, tmp_path):
    path = three_chunks().write(tmp_path / "c")
    (tmp_path / "c" / "notes.txt").write_text("not a capture")
    for inputs in ([path], [path.parent], [path, path.parent, f"{path.parent}/"]):
        assert read(tracebay, *inputs)[1:] == ("abc", "")


def test_chunks_are_read_in_order_of_sequence(tracebay, tmp_path):
    capture = three_chunks()
    trace, _, _ = read(tracebay, capture.write(tmp_path / "c", capture.sealed_chunks()[::-1]))
    assert [event["name"] for event in trace.events if event["ph"] == "X"] == ["a", "b", "c"]


@pytest.mark.parametrize(
    "harm",
    [
        lambda chunk: flipped(chunk, 0),
        lambda chunk: flipped(chunk, 25),
        lambda chunk: flipped(chunk, len(chunk) - 1),
        lambda chunk: chunk[:-3],
        lambda chunk: bytes(10_001),
    ],
    ids=["magic", "size", "entries", "bytes removed", "zeroed"],
)
def test_damage_to_the_first_chunk_orphans_no_other_and_is_counted(tracebay, tmp_path, harm):
    capture = three_chunks()
    first, *rest = capture.sealed_chunks()
    path = capture.write(tmp_path / "c", [harm(first), *rest])
    trace, kernels, stderr = read(tracebay, path)
    assert kernels == "bc"
    offset, cause = len(capture.header()), f"{len(harm(first))} damaged bytes were skipped"
    assert f"{path}: at byte {offset}: {cause}" in stderr
    assert trace.json["tracebay"]["damage"] == [
        {"file": path.name, "offset": offset, "cause": cause}
    ]
    assert account(trace, "acme")["dropped_by_reason"] == {"missing from the capture file": 1}


@pytest.mark.parametrize("kept", [5, 200])
def test_a_cut_tail_is_reported(tracebay, tmp_path, kept):
    capture = three_chunks()
    a, b, c = capture.sealed_chunks(ended=False)
    trace, kernels, stderr = read(tracebay, capture.write(tmp_path / "c", [a, b, c[:kept]]))
    assert kernels == "ab"
    assert "cut short" in stderr
    assert "the capture has no end" in notices(trace)[0]


def test_the_pool_gives_what_the_file_lacks_and_nothing_twice(tracebay, tmp_path):
    capture = three_chunks()
    capture.note("loss", reason="no room", count=2)
    a, b, c = capture.sealed_chunks(ended=False)
    path = capture.write(tmp_path / "c", [a, b[:150]])
    write_pool(path, [c, a, b], losses=[(1, "no room", 9), (77, "of no source", 1)])
    trace, kernels, _ = read(tracebay, path)
    assert kernels == "abc"
    assert trace.json["tracebay"]["damage"] == []
    assert account(trace, "acme")["dropped_by_reason"] == {"no room": 9}


def test_a_damaged_pool_is_reported(tracebay, tmp_path):
    capture = three_chunks()
    a, b, c = capture.sealed_chunks(ended=False)
    path = capture.write(tmp_path / "c", [a])
    write_pool(path, [b[:24] + struct.pack("<I", 1 << 30) + b[28:], c])
    _, kernels, stderr = read(tracebay, path)
    assert kernels == "ac"
    assert ".tbpool is damaged" in stderr


def test_without_an_end_the_window_closes_soon_after_the_last_sample(tracebay, tmp_path):
    capture = CaptureBuilder()
    capture.kernel("a", 2 * SECOND, 3 * SECOND)
    capture.kernel("b", 0, 600 * SECOND)
    trace, kernels, _ = read(tracebay, capture.write(tmp_path / "c", capture.sealed_chunks(False)))
    assert (kernels, account(trace, "acme")["left_out"]) == ("a", 1)


def test_what_a_later_version_adds_is_skipped_and_reported(tracebay, tmp_path):
    capture = CaptureBuilder()
    capture.add(entry(99, 1, b"from the future"))
    capture.note("weather", sunny=True)
    capture.record(capture.schema("hologram", cb.OTHER, shape=9), "h", 1, 2)
    fields = [("old", cb.INT), ("new", 42)]
    capture.record(capture.schema("kernel", 77, fields, colour=1), "a", 1, 2, values=[1, 2])
    trace, kernels, stderr = read(tracebay, capture.write(tmp_path / "c"))
    assert kernels == "a"
    assert named(trace, "a")["args"] == {"device": 0, "stream": 7, "correlation": 0, "old": 1}
    assert "2 unknown or malformed entries were skipped" in stderr
    assert account(trace, "acme")["left_out_by_reason"] == {"unknown kind of record": 1}


def test_records_that_use_undefined_ids_are_counted(tracebay, tmp_path):
    capture = CaptureBuilder()
    capture.kernel("a", 1, 2)
    capture.kernel("no such track", 1, 2, track=999)
    capture.add(entry(7, 1, struct.pack("<IIIIQQQ", 999, 0, 0, 0, 1, 2, 0)))
    capture.add(struct.pack("<IHH", 4096, 7, 1))
    trace, kernels, stderr = read(tracebay, capture.write(tmp_path / "c"))
    assert (kernels, account(trace, "acme")["left_out_by_reason"]) == ("a", {"malformed": 2})
    assert "an entry has a wrong size" in stderr


@pytest.mark.parametrize(("depth", "kept"), [(63, True), (64, False), (100_000, False)])
def test_the_nesting_of_json_is_limited(tracebay, tmp_path, depth, kept):
    capture = three_chunks()
    text = f'{{"type":"metadata","key":"deep","value":{"[" * depth}{"]" * depth}}}'.encode()
    capture.add(entry(11, 1, struct.pack("<II", 1, len(text)) + text))
    trace, kernels, stderr = read(tracebay, capture.write(tmp_path / "c"))
    assert (kernels, "deep" in trace.json, "malformed" in stderr) == ("abc", kept, not kept)


def test_false_chunks_cannot_make_reading_quadratic(tracebay, tmp_path):
    capture = three_chunks()
    false_chunk = cb.CHUNK_MAGIC + struct.pack("<QQII", 1, 9, 2_000_000, 0)
    path = capture.write(tmp_path / "c", [*capture.sealed_chunks(), false_chunk * 125_000])
    _, kernels, stderr = read(tracebay, path)
    assert kernels == "abc"
    assert "4000000 damaged bytes" in stderr


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda c: b"\x7fELF" + bytes(100), "this is not a Tracebay capture"),
        (lambda c: b"", "the file is cut short in its header"),
        (lambda c: c.header()[:70], "the file is cut short in its header"),
        (lambda c: flipped(c.header(), 70), "the header is damaged"),
        (lambda c: flipped(c.header(), 23), "the header is damaged"),
        (
            lambda c: c.header(version=3),
            "the capture has format 3, and this Tracebay reads formats up to 2",
        ),
    ],
)
def test_a_bad_header_fails_alone_and_is_skipped_among_others(tracebay, tmp_path, harm, message):
    capture = three_chunks()
    bad = capture.write(tmp_path / "c").with_name("0.tbcap")
    bad.write_bytes(harm(capture))
    assert (
        f"{bad}: at byte 0: {message}"
        in tracebay.run("export", bad, "-o", "x.json", check=1).stderr
    )
    assert not (tmp_path / "x.json").exists()
    _, kernels, stderr = read(tracebay, bad.parent)
    assert kernels == "abc"
    assert message in stderr


def test_a_pipe_in_a_folder_is_an_error_and_no_hang(tracebay, tmp_path):
    os.mkfifo(three_chunks().write(tmp_path / "c").with_name("pipe.tbcap"))
    assert "not a regular file" in tracebay.run("export", "c", "-o", "x.json", check=1).stderr


def test_an_empty_folder_gives_an_empty_trace(tracebay, tmp_path):
    (tmp_path / "c").mkdir()
    tracebay.run("export", "c", "-o", "x.json")
    assert json.loads((tmp_path / "x.json").read_text())["traceEvents"] == []


def test_the_latest_note_holds(tracebay, tmp_path):
    capture = three_chunks()
    for state, value in [(1, "old"), (-1, "new")]:
        capture.new_chunk()
        capture.note("state", state=state, reason=value)
        capture.note("metadata", key="driver", value=value)
        capture.note("notice", text="once")
    trace, _, stderr = read(tracebay, capture.write(tmp_path / "c", capture.sealed_chunks()[::-1]))
    assert (trace.json["driver"], notices(trace)) == ("new", ["once"])
    assert account(trace, "acme")["state"] == "failed"
    assert "acme: failed: new" in stderr
