"""--from, --to and --steps."""

import pytest
from support.capture_builder import START, CaptureBuilder
from support.kineto_files import summary
from support.trace_checks import export

MS = 1_000_000


def training(offset=0, **process):
    """Step n runs from 100 n ms. Its launch starts two kernels, the second during the next step."""
    capture = CaptureBuilder(**process)
    for step in range(5):
        time = offset + step * 100 * MS
        capture.launch(time + 10 * MS, time + 11 * MS, step + 1)
        capture.kernel(f"a{step}", time + 50 * MS, time + 60 * MS, step + 1)
        capture.kernel(f"b{step}", time + 120 * MS, time + 130 * MS, step + 1)
        capture.annotation(f"ProfilerStep#{step}", time, time + 100 * MS)
    return capture


def names(trace, cat="kernel"):
    return " ".join(event["name"] for event in trace.slices(cat))


def test_steps_keep_the_work_that_they_launched(tracebay):
    trace = export(tracebay, training(), options=["--steps", " 0, 2 - 3"])
    assert names(trace) == "a0 b0 a2 b2 a3 b3"
    steps = "ProfilerStep#0 ProfilerStep#2 ProfilerStep#3"
    assert names(trace, "user_annotation") == names(trace, "gpu_user_annotation") == steps
    assert len(trace.select(ph="f")) == 6


def test_each_rank_goes_by_its_own_steps_and_a_helper_by_all(tracebay):
    helper = CaptureBuilder(pid=9)
    helper.annotation("during", 150 * MS, 151 * MS)
    helper.annotation("between", 250 * MS, 251 * MS)
    ranks = training(rank=0), training(200 * MS, rank=1, pid=8)
    trace = export(tracebay, *ranks, helper, options=["--steps", "1"])
    assert names(trace) == "a1 b1 a1 b1"
    assert names(trace, "user_annotation") == "ProfilerStep#1 during ProfilerStep#1"


def test_a_time_keeps_whole_events_and_only_whole_flows(tracebay):
    trace = export(tracebay, training(), options=["--from", "0.125", "--to", "0.32"])
    assert names(trace) == "b0 a1 b1 a2"
    assert [flow["id"] for flow in trace.select(ph="f")] == [3]
    own = trace.json["tracebay"]
    assert (own["start_ns"] - START, own["end_ns"] - START) == (125 * MS, 320 * MS)


def test_a_launch_keeps_the_arrow_to_a_later_end_alone(tracebay):
    capture = CaptureBuilder()
    capture.launch(0, 100 * MS, 1)
    capture.kernel("gone", 10 * MS, 20 * MS, 1)
    capture.kernel("kept", 60 * MS, 70 * MS, 1)
    trace = export(tracebay, capture, options=["--from", "0.05"])
    assert [(flow["ph"], flow["name"]) for flow in trace.select(id=1)] == [
        ("s", "ac2g"),
        ("f", "ac2g"),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--steps", "7"], "its steps run from 0 to 4"),
        (["--steps", "3-1"], "such as 3,5-7"),
        (["--steps", "warm"], "such as 3,5-7"),
        (["--steps", ","], "such as 3,5-7"),
        (["--from", "2", "--to", "1"], "--to lies before --from"),
        (["--from", "nan"], "--from: expected a time"),
        (["--to=-1"], "--to: expected a time"),
    ],
)
def test_a_selection_that_makes_no_sense_is_refused(tracebay, tmp_path, options, message):
    path = training().write(tmp_path / "c")
    assert message in tracebay.run("export", path, "-o", "x.json", *options, check=2).stderr
    assert not (tmp_path / "x.json").exists()


def test_summary_and_report_take_the_same_parts(tracebay, tmp_path):
    path = training().write(tmp_path / "c")
    by_step = summary(tracebay, path, "--steps", "2")
    assert [step["step"] for step in by_step["steps"]] == [2]
    assert by_step["totals"]["kernels"]["count"] == 2
    part = ["--from", "0.125", "--to", "0.32"]
    kernels = [row["name"] for row in summary(tracebay, path, *part)["activities"] if row["work"]]
    assert kernels == ["a1", "a2", "b0", "b1"]
    for options, first_work in [([], 50 * MS), (part, 120 * MS)]:
        tracebay.run("report", path, "-o", "r.html", *options)
        assert f'"first_ns":{first_work},' in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    "command",
    [
        ["summary"],
        ["report", "-o", "r.html"],
        ["export", "-o", "x.json"],
        ["export", "--per-rank", "-o", "x"],
    ],
)
def test_a_part_with_nothing_in_it_draws_a_warning(tracebay, tmp_path, command):
    command = [*command, training().write(tmp_path / "c")]
    warning = "is empty; the whole trace runs from 0 to 1.000000 seconds"
    assert warning in tracebay.run(*command, "--from", "0.9").stderr
    assert "has no device work" in tracebay.run(*command, "--to", "0.02").stderr
    assert tracebay.run(*command, "--to", "0.06").stderr == ""
