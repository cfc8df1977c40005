"""Packed chunks and their index."""

import pytest
from support import puppet
from support.accounts import account, numbers
from support.format_2 import ANNOTATION, RECORD, chunks_of, type_of
from support.job import summary

STEPS = """
    for step in range(40):
        api.step(u64(step))
        with api.range("forward", {"step": step, "text": "x" * (step % 3)}):
            for _ in range(150):
                p.work(f"k{step % 5}")
        time.sleep(0.005)
"""


def only_file(recording):
    (file,) = recording.capture.glob("*.tbcap")
    return file


@pytest.fixture
def steps(tracebay):
    return only_file(puppet.record(tracebay, STEPS, config={"memory_budget_mb": 1}))


def flip(file, offset):
    data = bytearray(file.read_bytes())
    data[offset] ^= 0xFF
    file.write_bytes(data)


def test_the_manual_is_enough_to_read_it_and_the_index_is_true(tracebay, steps):
    chunks = chunks_of(steps)
    records = [entry for chunk in chunks for entry in chunk.entries if type_of(entry) == RECORD]
    trace = tracebay.export(steps)
    events = trace.slices("kernel") + trace.slices("puppet_runtime")
    assert sorted((entry[3], entry[4] - entry[3], entry[5]) for entry in records) == sorted(
        (trace.unix_ns(e), int(e["dur"] * 1000), e["args"]["correlation"]) for e in events
    )
    assert len(records) == 12_000 and sum(chunk.count(ANNOTATION) for chunk in chunks) == 80
    assert sum(chunk.packed for chunk in chunks) > 20
    for chunk in chunks:
        for group, type_, _, count, _, *bounds in chunk.lines:
            own = [e for e in chunk.entries if type_of(e) == RECORD and e[1] % 2**32 == group]
            if type_ == RECORD:
                assert [count, *bounds] == [len(own), own[0][3], own[-1][4], own[0][5], own[-1][5]]


@pytest.mark.parametrize("where", ["header", "index", "payload", "bytes removed"])
def test_a_damaged_chunk_costs_only_its_own_records(tracebay, where):
    file = only_file(puppet.record(tracebay, "p.burst(20000)"))
    # The first with records, which is also the first to define their schema.
    chunk = next(chunk for chunk in chunks_of(file) if chunk.count(RECORD))
    if where == "bytes removed":
        data = file.read_bytes()
        file.write_bytes(data[: chunk.payload_at + 40] + data[chunk.payload_at + 243 :])
    else:
        flip(
            file,
            {"header": chunk.start + 20, "index": chunk.start + 130}.get(where, chunk.end - 20),
        )
    for part in [], ["--from", "0"]:
        trace = tracebay.export(file, *part)
        assert numbers(trace.slices("kernel")) == list(range(chunk.count(RECORD), 20000))
        assert account(trace)["dropped"] == chunk.count(RECORD)
        assert len(trace.json["tracebay"]["damage"]) == 1


def test_a_part_reads_only_its_chunks_and_equals_that_part_of_the_whole(tracebay, steps):
    whole = tracebay.export(steps)
    start = whole.json["tracebay"]["start_ns"]
    at = (whole.unix_ns(whole.slices("kernel")[30 * 150]) - start) / 1e9
    chunks = [chunk for chunk in chunks_of(steps) if chunk.count(RECORD) and not chunk.flags]
    flip(steps, chunks[2].end - 20)
    assert "damaged" in summary(tracebay, steps)["notices"][0]
    for part in ["--steps", "30"], ["--from", at, "--to", at + 0.001]:
        result = summary(tracebay, steps, *part)
        assert result == summary(tracebay, whole.path, *part)
        assert result["totals"]["kernels"]["count"] > 0 and result["notices"] == []
    assert "is damaged" in summary(tracebay, steps, "--to", at)["notices"][0]
    assert "run from 0 to 39" in tracebay.run("summary", steps, "--steps", "99", check=2).stderr
