"""The findings of `tracebay summary`, on made-up jobs whose loss is known exactly."""

import pytest
from support import puppet, real_traces
from support.kineto_files import (
    host,
    kernel,
    launch,
    operator,
    pick,
    span,
    step,
    summary,
    summary_of,
    work,
    write_trace,
)

MS = 1000


class Job:
    """One thread and one stream. Work starts as it is launched, or when the stream is free."""

    def __init__(self, each_step, steps=20, marked=True):
        self.events, self.now, self.free = [], 0, 0
        for number in range(steps):
            start = self.now
            each_step(self, number)
            self.events += [step(number, start, self.now - start)] * marked

    def spend(self, time, name=None, category="user_annotation"):
        self.events += [host(category, name, self.now, time)] * bool(name)
        self.now += time

    def run(self, time, name="k", category="kernel"):
        number, start = len(self.events) + 1, max(self.now, self.free)
        self.events += [
            launch(self.now, number),
            work(category, name, start, time, correlation=number),
        ]
        self.now, self.free = self.now + 1, start + time

    def wait(self):
        self.events.append(operator("aten::item", self.now, self.free - self.now))
        self.spend(self.free - self.now, "cudaStreamSynchronize", "cuda_runtime")


def stalled(*what):
    def each_step(job, _number):
        job.run(1)
        job.spend(10 * MS, *what)
        job.run(1)

    return each_step


def synchronised(job, _number):
    job.run(10 * MS)
    job.wait()
    job.spend(3 * MS)


def tiny(job, _number):
    for _ in range(100):
        job.run(5)
        job.spend(19)


def beside(*what):
    def each_step(job, _number):
        job.run(7 * MS)
        job.run(3 * MS, *what)

    return each_step


def healthy(job, _number):
    job.spend(2 * MS, "load batch")
    job.run(10 * MS)
    job.run(200, "Memcpy HtoD (Pinned -> Device)", "gpu_memcpy")


def stakes(result):
    return {row["kind"]: row["at_stake_ns"] / 1e6 for row in result["findings"]}


@pytest.mark.parametrize(
    ("each_step", "kind", "ms"),
    [
        (stalled("enumerate(DataLoader)#next"), "input_stall", 200),
        (stalled("gc", "python_gc"), "gc_pauses", 200),
        (stalled("Tracebay: waiting for the writer", "overhead"), "tracer_waits", 200),
        (stalled("log"), "host_work", 200),
        (synchronised, "blocking_sync", 60),
        (tiny, "launch_bound", 30),
        (beside("Memcpy HtoD (Pageable -> Device)", "gpu_memcpy"), "pageable_copies", 60),
        (beside("ncclDevKernel_AllReduce"), "exposed_communication", 60),
    ],
)
@pytest.mark.parametrize("marked", [True, False], ids=["steps", "no steps"])
def test_one_cause_gives_one_finding_with_its_time(tracebay, each_step, kind, ms, marked):
    result = summary_of(tracebay, Job(each_step, marked=marked).events)
    assert stakes(result) == {kind: pytest.approx(ms, rel=0.001 if marked else 0.06)}


@pytest.mark.parametrize("marked", [True, False])
def test_a_healthy_job_has_none(tracebay, tmp_path, marked):
    path = write_trace(tmp_path / "t.json", Job(healthy, marked=marked).events)
    assert summary(tracebay, path)["findings"] == []
    assert "Findings" not in tracebay.run("summary", path).stdout


def test_findings_head_the_text_with_evidence_and_advice(tracebay, tmp_path):
    path = write_trace(tmp_path / "t.json", Job(synchronised).events)
    lines = tracebay.run("summary", path).stdout.split("\n\n")
    assert lines[0].endswith("Steady state: 20 steps of 13.0 ms, 76.9% busy")
    text = " ".join(lines[1].split())
    assert text.startswith("Findings 1. The host waits for the device, and then the device for")
    assert "60.0 ms, 23.1% Idle for 3.00 ms a step after 20 waits" in text
    assert "The longest was 10.0 ms in aten::item > cudaStreamSynchronize" in text
    assert "Try: Read results later" in text


def test_a_wait_is_blamed_only_for_what_running_ahead_would_hide(tracebay):
    def each_step(job, _number):
        job.run(2 * MS + 1)
        job.wait()
        job.spend(8 * MS, "log")

    result = summary_of(tracebay, Job(each_step).events)
    assert stakes(result) == {"host_work": 120, "blocking_sync": 40}
    assert list(stakes(result)) == ["host_work", "blocking_sync"]


def test_a_last_wait_is_not_blamed_for_the_gaps_before_it(tracebay):
    job = Job(tiny, marked=False)
    job.run(20 * MS)
    job.wait()
    assert list(stakes(summary_of(tracebay, job.events))) == ["launch_bound"]


@pytest.mark.parametrize("marked", [True, False])
def test_compiling_is_warm_up(tracebay, tmp_path, marked):
    def each_step(job, number):
        job.run(1)
        job.spend({0: 9000 * MS, 2: 500 * MS}.get(number, 0), "compile")
        healthy(job, number)

    path = write_trace(tmp_path / "t.json", Job(each_step, steps=40, marked=marked).events)
    result = summary(tracebay, path)
    (steady,) = result["steady_state"]
    assert result["findings"] == []
    assert result["totals"]["devices"]["busy_ns"] < 0.05 * result["totals"]["devices"]["span_ns"]
    assert steady["busy_ns"] > 0.99 * steady["span_ns"]
    assert pick(steady, "steps", "warm_up_steps") == ((37, 3) if marked else (0, 0))
    assert pick(result["gaps"][0], "range", "warm_up") == ("compile", True)
    assert "after a warm-up of 9.5" in tracebay.run("summary", path).stdout


@pytest.mark.parametrize(
    ("name", "expected"), [("load batch", "input_stall"), ("checkpoint", "slow_steps")]
)
def test_one_stall_is_counted_once(tracebay, name, expected):
    def each_step(job, number):
        job.spend(297 * MS if number == 11 else 0, name)
        job.run(10 * MS)
        job.wait()

    result = summary_of(tracebay, Job(each_step).events)
    assert stakes(result) == {expected: 297}
    assert [
        each["step"] for each in result["steps"] if each["processes"][0]["pace"] != "steady"
    ] == [11]
    assert pick(result["gaps"][0], "step", "range", "total_ns") == (11, name, 297e6)


def test_a_last_step_that_is_open_until_the_exit_is_not_slow(tracebay):
    def each_step(job, number):
        healthy(job, number)
        job.spend(900 * MS * (number == 19))

    result = summary_of(tracebay, Job(each_step).events)
    assert result["findings"] == []
    assert result["steps"][-1]["processes"][0]["pace"] == "ending"


def test_every_fourth_step_being_longer_is_a_pattern(tracebay):
    job = Job(lambda job, number: job.run((30 if number % 4 == 3 else 10) * MS))
    assert summary_of(tracebay, job.events)["findings"] == []


def test_a_step_is_not_starved_while_anothers_work_runs(tracebay):
    job = Job(tiny)
    events = [kernel("persistent", -10, job.now + 10, stream=8), *job.events]
    assert "launch_bound" not in stakes(summary_of(tracebay, events))


def test_at_most_five_with_the_largest_first(tracebay):
    def each_step(job, _number):
        job.run(11 * MS, "ncclKernel")
        job.run(12 * MS, "Memcpy DtoH (Device -> Pageable)", "gpu_memcpy")
        job.spend(23 * MS)
        for ms, *what in (
            (13, "next_batch"),
            (14, "gc", "python_gc"),
            (15, "log"),
            (16, "Tracebay: w", "overhead"),
        ):
            job.spend(ms * MS, *what)
            job.run(1)

    found = list(stakes(summary_of(tracebay, Job(each_step).events)))
    assert found == ["tracer_waits", "host_work", "gc_pauses", "input_stall", "pageable_copies"]


def test_ranks_that_wait_for_a_starved_one_do_not_blame_communication(tracebay, tmp_path):
    for rank in range(3):

        def each_step(job, _number, starved=rank == 1):
            job.spend(5 * MS * starved, "load batch")
            job.run(10 * MS)
            job.run(100 if starved else 5 * MS + 100, "ncclKernel")
            job.wait()

        write_trace(tmp_path / f"job/{rank}.json", Job(each_step).events, rank=rank)
    (finding,) = summary(tracebay, "job")["findings"]
    assert pick(finding, "kind", "process", "at_stake_ns") == ("input_stall", 1, 100e6)
    assert "on rank 1\n" in tracebay.run("summary", "job").stdout


def test_loss_and_missing_sources_qualify_a_finding(tracebay):
    account = {
        "processes": [{"pid": 100, "host_pid": 100}],
        "backends": [{"name": "acme", "process": 0, "dropped_by_reason": {"no room": 3}}],
    }
    events = Job(stalled("load batch")).events
    assert summary_of(tracebay, events)["findings"][0]["caveat"] is None
    (lossy,) = summary(
        tracebay, write_trace(tracebay.folder / "l.json", events, **{"tracebay": account})
    )["findings"]
    assert lossy["caveat"].startswith("Records were lost")
    (bare,) = summary_of(tracebay, Job(stalled()).events)["findings"]
    assert bare["caveat"].startswith("The trace has no ranges")
    alone = [kernel("k", 10 * MS * number, MS) for number in range(10)]
    assert stakes(summary_of(tracebay, [*alone, span("r", 0, 1)])) == {"unexplained_idle": 81}


def test_a_name_in_the_evidence_cannot_drive_the_terminal(tracebay, tmp_path):
    path = write_trace(tmp_path / "t.json", Job(stalled("a\x1b[2J\nb")).events)
    text = tracebay.run("summary", path).stdout
    assert "\x1b" not in text
    assert "a\\x1b[2J\\x0ab." in text


def test_the_findings_of_real_traces(tracebay, traces):
    def kinds(*paths):
        return list(stakes(summary(tracebay, *(traces / path for path in paths))))

    assert kinds("h100/gpt2_eager.json.gz")[0] == "launch_bound"
    assert "exposed_communication" in kinds(real_traces.RANK0.path, real_traces.RANK1.path)


@pytest.mark.unsanitized
def test_record_ends_well_without_room_for_its_findings(tracebay):
    script = """
        schema, track = p.schema("kernel", KERNEL, on_device=True), p.track()
        record = Record(schema, p.intern("k"), track, 0, now(), now())
        for _ in range(100_000):
            p.host.emit(p.sink, c.byref(record), 1)
    """
    shown = puppet.record(tracebay, script, env={"TMPDIR": "/absent"}).stderr
    assert "Device work: 100,000 in" in shown
    assert "left to `tracebay summary`: cannot create a temporary file in /absent" in shown
