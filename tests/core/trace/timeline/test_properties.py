"""Seeded random programs, checked against a plain model of the timeline's rules."""

import json
import random
from collections import Counter
from decimal import Decimal

import pytest
from support.accounts import account
from support.capture_builder import CaptureBuilder
from support.puppet import record
from support.trace_checks import check, export, span

ALPHABET = 'ab"\\/\n\t\x01\x7f <>{}é€\u2028\U0001f600'


def random_text(rng):
    return "".join(rng.choices(ALPHABET, k=rng.choice([1, 7, 8, 9, 31, 33, 300])))


def random_value(rng):
    return rng.choice(
        [
            rng.randrange(-(2**63), 2**63) >> rng.randrange(64),
            rng.uniform(-1, 1) * 10.0 ** rng.randrange(-300, 300),
            rng.random() < 0.5,
            random_text(rng),
        ]
    )


def frozen(args):
    return tuple(sorted((k, float(v) if isinstance(v, Decimal) else v) for k, v in args.items()))


@pytest.mark.parametrize("seed", range(3))
def test_what_is_emitted_is_what_is_parsed_back(tracebay, tmp_path, seed):
    rng = random.Random(seed)
    kernels = [
        {
            "name": random_text(rng),
            "start": (start := rng.randrange(1_000_000)),
            "end": start + rng.choice([0, 1, 999, 50_000, -1]),
            "correlation": rng.randrange(2**64),
            "device": rng.randrange(3),
            "stream": rng.randrange(3),
            "args": {random_text(rng): random_value(rng) for _ in range(rng.randrange(6))},
        }
        for _ in range(400)
    ]
    (tmp_path / "kernels").write_text(json.dumps(kernels))
    script = """
        import json
        base = now(); print(base); time.sleep(0.002)
        for k in json.load(open("kernels")):
            assert p.kernel(**{**k, "start": base + k["start"], "end": base + k["end"]}) == OK
    """
    recording = record(tracebay, script)
    trace = check(recording.export())
    core = ("correlation", "device", "stream")
    expected = Counter(
        (k["name"], (k["start"], k["end"]), frozen({**k["args"], **{key: k[key] for key in core}}))
        for k in kernels
        if k["end"] >= k["start"]
    )
    found = Counter(
        (event["name"], span(trace, event, int(recording.stdout)), frozen(event["args"]))
        for event in trace.slices("kernel")
    )
    assert found == expected
    assert account(trace, "puppet")["left_out"] == 400 - expected.total()


def nested_ranges(rng, start, end, depth=0):
    """Ranges in the order they begin, as (start, end)."""
    edges = sorted(
        rng.sample(range(start, end, 4), min(2 * rng.randrange(1, 4), (end - start) // 8 * 2))
    )
    for inner_start, inner_end in zip(edges[::2], edges[1::2], strict=True):
        yield inner_start, inner_end
        if depth < 3:
            yield from nested_ranges(rng, inner_start + 4, inner_end, depth + 1)


@pytest.mark.parametrize("seed", range(6))
def test_links_and_spans_match_a_model_in_any_order_of_arrival(tracebay, seed):
    rng = random.Random(seed)
    capture = CaptureBuilder()
    ranges = {}
    for thread in (1, 2, 3):
        capture.new_chunk(thread)
        for start, end in nested_ranges(rng, 0, 100_000):
            ranges[capture.annotation("r", start, end)] = (thread, start, end)

    around, records = {}, []
    for correlation in range(1, 300):
        # An odd middle lies on no range's edge.
        thread, middle, reach = (
            rng.randint(1, 3),
            rng.randrange(501, 100_000, 2),
            rng.randrange(500),
        )
        if launched := rng.random() < 0.9:
            records.append((capture.launch, middle - reach, middle + reach, correlation, thread))
        for _ in range(rng.choice([0, 1, 1, 3])):
            start, track = middle + rng.randrange(9000), capture.track(rng.randrange(2))
            records.append(
                (capture.kernel, "k", start, start + rng.randrange(900), correlation, track)
            )
        inside = [id_ for id_, (t, a, b) in ranges.items() if t == thread and a < middle < b]
        around[correlation] = inside if launched else None
    rng.shuffle(records)
    for add, *arguments in records:
        if rng.random() < 0.05:
            capture.new_chunk()
        add(*arguments)

    trace = export(tracebay, capture)
    kernels = trace.slices("kernel")
    assert len(kernels) + len(trace.slices("acme_runtime")) == len(records)
    extents, flows = {}, 0
    for kernel in kernels:
        ids = around[kernel["args"]["correlation"]]
        flows += ids is not None
        assert kernel["args"].get("External id") == (ids[-1] if ids else None)
        for id_ in ids or []:
            extents.setdefault((id_, kernel["tid"]), []).extend(span(trace, kernel))
    assert len(trace.select(ph="f")) == flows
    found = [
        (e["args"]["External id"], *span(trace, e)) for e in trace.slices("gpu_user_annotation")
    ]
    assert sorted(found) == sorted((id_, min(t), max(t)) for (id_, _), t in extents.items())
