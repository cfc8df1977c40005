"""What `export --for` writes. test_real_readers.py gives the same files to the tools."""

from collections import Counter
from decimal import Decimal

import pytest
from support import capture_builder as cb
from support import training_job
from support.product import Trace

READERS = ["hta", "tensorboard", "acelyzer"]


def export_for(tracebay, reader, *arguments, output="out"):
    result = tracebay.run("export", *arguments, "--for", reader, "-o", output)
    return {line: Trace(tracebay.folder / line) for line in result.stdout.splitlines()}


def true_values(event):
    args = {**event["args"], **{key: event[key] for key in ("name", "cat", "ts", "dur")}}
    keys = ["name", "cat", "ts", "dur", "External id"]
    if args.get("original cat", event["cat"]) != "gpu_user_annotation":
        keys += ["device", "stream", "correlation"]
    return tuple(args.get(f"original {key}", args.get(key)) or 0 for key in keys)


@pytest.mark.parametrize("reader", READERS)
def test_every_event_keeps_its_true_values(tracebay, tmp_path, reader):
    capture = training_job.build(start=cb.START).write(tmp_path / "capture")
    files = export_for(tracebay, reader, capture).values()
    adapted = Counter(true_values(event) for trace in files for event in trace.select(ph="X"))
    plain = Counter(map(true_values, tracebay.export(capture).select(ph="X")))
    assert not plain - adapted
    added = [name for name, *_ in (adapted - plain).elements()]
    assert added == ["(no launch)"] * (training_job.STEPS if reader == "tensorboard" else 0)


@pytest.mark.parametrize(
    ("reader", "output", "names"),
    [
        ("hta", "a/b", ["a/b/rank0.json", "a/b/rank1.json"]),
        ("HTA", "x.json.gz", ["x.rank0.json.gz", "x.rank1.json.gz"]),
        ("tensorboard", "tb/", ["tb/rank0.pt.trace.json", "tb/rank1.pt.trace.json"]),
        ("tensorboard", "x.pt.trace.json", ["x.rank0.pt.trace.json", "x.rank1.pt.trace.json"]),
        ("acelyzer", "a", [f"a/rank{r}.device{d}.json" for r in (0, 1) for d in (0, 1)]),
    ],
)
def test_file_layout(tracebay, tmp_path, reader, output, names):
    files = export_for(tracebay, reader, training_job.write_ranks(tmp_path / "in"), output=output)
    assert list(files) == names
    assert [t.json["distributedInfo"]["rank"] for t in files.values()] == list(range(len(names)))


def test_a_single_file_takes_the_given_name(tracebay, tmp_path):
    capture = training_job.build().write(tmp_path / "capture")
    assert list(export_for(tracebay, "hta", capture, output="x.json")) == ["x.json"]
    result = tracebay.run("export", capture, "--for", "tensorboard", "-o", "y.json")
    assert "lists only files named *.pt.trace.json" in result.stderr


@pytest.mark.parametrize(
    ("reader", "output", "message"),
    [
        ("hta", "x.pftrace", "--for writes JSON"),
        ("acelyzer", "x.json.gz", "reads no gzip"),
        ("nsight", "out", "tensorboard"),
    ],
)
def test_impossible_requests_are_usage_errors(tracebay, tmp_path, reader, output, message):
    capture = training_job.build().write(tmp_path / "capture")
    assert message in tracebay.run("export", capture, "--for", reader, "-o", output, check=2).stderr
    assert not (tmp_path / output).exists()


def test_an_export_never_replaces_its_input(tracebay, tmp_path):
    tracebay.run("export", training_job.write_ranks(tmp_path / "in"), "--per-rank", "-o", "out")
    before = (tmp_path / "out/rank1.json").read_bytes()
    for arguments in (("--for", "hta", "-o", "out"), ("-o", "./out/rank1.json")):
        assert "one of the inputs" in tracebay.run("export", "out", *arguments, check=2).stderr
    assert (tmp_path / "out/rank1.json").read_bytes() == before


def test_hta_is_spared_what_it_would_fail_on(tracebay, tmp_path):
    folder = training_job.write_ranks(tmp_path / "in")
    launcher = cb.CaptureBuilder(pid=77)
    launcher.annotation("spawn", 0, 1000)
    launcher.write(folder)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/old.json").write_text("{}")
    result = tracebay.run("export", folder, "--for", "hta", "-o", "out")
    assert result.stdout.split() == ["out/rank0.json", "out/rank1.json"]
    assert "pid77 is left out: it has no device work" in result.stderr
    assert "out/old.json is not of this export" in result.stderr


def test_processes_without_ranks_do_not_displace_each_other(tracebay, tmp_path):
    for pid in (10, 11):
        training_job.build(pid=pid).write(tmp_path / "in")
    files = export_for(tracebay, "hta", "in")
    assert list(files) == ["out/pid10.json", "out/pid11.json"]
    for rank, trace in enumerate(files.values()):
        assert trace.path.read_text().startswith(f'{{\n"distributedInfo": {{"rank": {rank}')


def test_hta_gets_whole_microseconds_and_no_false_steps(tracebay, tmp_path):
    job = cb.CaptureBuilder(start=cb.START // 1000 * 1000)
    job.annotation("ProfilerStep#warm", 0, 9000)
    job.launch(1100, 1400, 1)
    job.kernel("dma_gather", 2400, 2900, 1)
    (trace,) = export_for(tracebay, "hta", job.write(tmp_path / "capture")).values()
    (launch,), (kernel,) = trace.slices("cuda_runtime"), trace.slices("kernel")
    assert (launch["dur"], kernel["dur"], kernel["ts"] - launch["ts"]) == (1, 1, 1)
    assert (kernel["name"], kernel["args"]["original dur"]) == ("kernel dma_gather", Decimal("0.5"))
    assert not any("ProfilerStep" in event["name"] for event in trace.events)


def test_acelyzer_needs_a_device(tracebay, tmp_path):
    job = cb.CaptureBuilder()
    job.annotation("only a range", 0, 1000)
    result = tracebay.run("export", job.write(tmp_path), "--for", "acelyzer", "-o", "a", check=1)
    assert "no device work" in result.stderr
