"""Traces from real Spyre cards, turned back into records, recorded, and compared."""

import json
from collections import Counter
from decimal import Decimal

import pytest
from support.product import Trace

CALLS = {
    "aiuLaunchControlBlocks": "LAUNCH_CB_CMPT",
    "aiuLaunchDMIControlBlocks": "LAUNCH_CB_DMI",
    "aiuLaunchDMOControlBlocks": "LAUNCH_CB_DMO",
    "aiuClockCalibration": "CLOCK_CALIBRATION",
}
CATEGORIES = ["kernel", "privateuse1_runtime", "gpu_memset", "privateuse1_driver"]


def records_of(original):
    """Arguments for `add`, with times counted from the start of the original profile."""
    origin = min(original.unix_ns(event) for event in original.slices("Trace"))
    for event in original.events:
        if event["ph"] != "X" or event["cat"] not in CATEGORIES:
            continue
        args = event["args"]
        kind, subject = {
            "kernel": ("CMPT", event["name"]),
            "privateuse1_runtime": ("RUNTIME", CALLS.get(event["name"])),
            "gpu_memset": ("MEMSET", ""),
            "privateuse1_driver": ("MEMORY", "RELEASE"),
        }[event["cat"]]
        start = original.unix_ns(event) - origin
        fields = {key: int(args.get(key, 0)) for key in ("correlation", "device", "context")}
        fields |= {key: args.get(key, 0) for key in ("bytes", "queued", "submitted")}
        fields |= {"data": args.get("num_cbs", 0), "stream": event["tid"] if kind == "CMPT" else 0}
        yield kind, subject, start, start + int(event["dur"] * 1000), fields


@pytest.fixture
def replay(play, traces, tmp_path):
    def record(name, **options):
        original = Trace(traces / "aiu" / name)
        (tmp_path / "records.json").write_text(json.dumps(list(records_of(original))))
        script = """
            for kind, subject, start, end, fields in json.load(open("records.json")):
                add(kind, subject, start, end, **fields)
        """
        return original, play(script, **options)

    return record


def contents(trace, category):
    def numbers(args):
        correlation = args.get("correlation") or args.get("aiupti correlation", 0)
        return correlation, *(
            args.get(key, 0) for key in ("bytes", "num_cbs", "queued", "submitted")
        )

    return Counter((e["name"], e["dur"], *numbers(e["args"])) for e in trace.slices(category))


def total(trace, category):
    return sum(event["dur"] for event in trace.slices(category))


@pytest.mark.parametrize(
    ("name", "counts", "kernel_us"),
    [
        ("small_bmm.json", [8, 32, 24, 0], "168.906"),
        ("decode_bmm.json", [8, 321, 312, 204], "16127.288"),
    ],
    ids=["case_14", "decode_bmm"],
)
@pytest.mark.parametrize("layout", ["older", "newer", "newest"])
def test_a_replay_matches_its_original(replay, layout, name, counts, kernel_us):
    original, outcome = replay(name, library=layout)

    assert [len(outcome.trace.slices(category)) for category in CATEGORIES] == counts
    assert total(outcome.trace, "kernel") == Decimal(kernel_us)
    for category in CATEGORIES:
        assert contents(outcome.trace, category) == contents(original, category)
    assert Counter(event["ph"] for event in outcome.flows) == {"s": 8, "f": 8}
    assert (outcome.account["dropped"], outcome.account["left_out"]) == (0, 0)

    lane_ends = {}
    for event in outcome.trace.select(ph="X", pid=0):
        assert lane_ends.get(event["tid"], 0) <= event["ts"]
        lane_ends[event["tid"]] = event["ts"] + event["dur"]


def test_the_public_build_replays_the_kernels(replay):
    original, outcome = replay("small_bmm.json", plugin="public")

    assert contents(outcome.trace, "kernel") == contents(original, "kernel")
    assert {event["cat"] for event in outcome.trace.select(ph="X", pid=0)} == {"kernel"}


def test_kernels_with_a_bad_clock_are_reported_as_out_of_window(replay, layout):
    original, outcome = replay("mlp_bad_clock.json", library=layout)

    assert outcome.kernel_names == []
    assert outcome.flows == []
    ((reason, count),) = outcome.account["left_out_by_reason"].items()
    assert ("window" in reason, count) == (True, 30)
    for category, count in zip(CATEGORIES[1:], [50, 20, 20], strict=True):
        assert len(outcome.trace.slices(category)) == count
        assert contents(outcome.trace, category) == contents(original, category)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "plugin"),
    [
        ("small_bmm.json", "newer"),
        ("small_bmm.json", "public"),
        ("decode_bmm.json", "newer"),
        ("mlp_bad_clock.json", "newer"),
    ],
)
def test_ibms_analyser_reads_the_export(replay, tracebay, peer, name, plugin):
    _, outcome = replay(name, plugin=plugin)

    analyser = peer("acelyzer") / "bin/acelyzer"
    arguments = ["-i", outcome.trace.path, "-o", "analysed.json", "--keep_names"]
    tracebay.execute(analyser, *arguments, env={"LD_PRELOAD": None})

    analysed = Trace(tracebay.folder / "analysed.json")
    for category in CATEGORIES:
        assert len(analysed.slices(category)) == len(outcome.trace.slices(category))
        assert total(analysed, category) == pytest.approx(total(outcome.trace, category))
    # A trace that it takes for another dialect ends up on one lane.
    for category in ("kernel", "gpu_memset"):
        assert {(e["pid"], e["tid"]) for e in analysed.slices(category)} == {
            (e["pid"], e["tid"]) for e in outcome.trace.slices(category)
        }
