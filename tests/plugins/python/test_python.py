"""The Python backend: the stack of each launch, and the collector's pauses."""

import json
import sys
from pathlib import Path

import pytest
from support import puppet
from support.kineto_files import pick, summary
from support.product import SOURCE

BOTH = {"backends": "puppet,python"}
FULL = {**BOTH, "flags": ["--detail", "full"]}
VERSIONS = [
    "own",
    *(pytest.param(f"3.{minor}", marks=pytest.mark.slow) for minor in range(10, 15)),
]


@pytest.fixture(params=VERSIONS)
def interpreter(request, peer):
    version = request.param
    return sys.executable if version == "own" else peer(f"python-{version}") / "bin/python"


def test_stacks_are_those_that_python_sees(tracebay, interpreter):
    program = Path(__file__).with_name("program.py")
    env = {**puppet.puppet_environment(), "PYTHONPATH": SOURCE / "tests"}
    recording = tracebay.record(interpreter, "-B", program, env=env, **FULL)
    found = {
        str(event["args"]["correlation"]): event["args"]["Call stack"].split(";")[1:]
        for event in recording.export().slices("puppet_runtime")[1:]
    }
    assert len(found) == 80
    for launch, frames in json.loads(recording.stdout).items():
        assert found[launch] == frames


@pytest.mark.parametrize("options", [[], ["-X", "dev"], ["-I", "-X", "tracemalloc"]])
def test_a_process_without_a_device_or_a_framework_notices_nothing(tracebay, interpreter, options):
    code = "import gc, os; gc.collect(); print(gc.callbacks, len(os.listdir('/proc/self/task')))"
    backends = "python,pytorch,nvtx,itt"
    recording = tracebay.record(
        interpreter, *options, "-c", code, backends=backends, flags=["--detail", "full"]
    )
    assert recording.stdout == "[] 1\n"
    assert not list(recording.capture.glob("*"))


def test_pauses_are_recorded_from_the_first_record_on(tracebay):
    script = """
        import gc
        gc.disable(); gc.collect()
        p.work("k")
        for _ in range(9): pass
        loop = []; loop.append(loop); del loop
        start = now(); found = gc.collect(); print(start, now(), found)
    """
    recording = puppet.record(tracebay, script, **BOTH)
    trace, (start, end, found) = recording.export(), map(int, recording.stdout.split())
    pause = trace.slices("python_gc")[0]
    assert pick(pause["args"], "generation", "collected") == (2, found)
    assert start - 100_000 < trace.unix_ns(pause) < end + 100_000
    assert "Call stack" not in trace.slices("puppet_runtime")[0]["args"]

    config = {"python": {"gc": False, "stacks": True}}
    trace = puppet.record(tracebay, script, config=config, **BOTH).export()
    assert not trace.slices("python_gc")
    assert "Call stack" in trace.slices("puppet_runtime")[0]["args"]


def test_work_has_the_line_of_its_launch_its_operator_or_its_forward_operator(tracebay):
    """The puppet's own frames are the innermost, so the script calls the host itself."""
    script = """
        import threading
        begin, end = p.context.begin, p.context.end
        def numbered(thread): return args_of({"Sequence number": 5, "Fwd thread id": thread})
        def launch_from_a_buffer(number, length):
            time, thread = now(), threading.get_native_id()
            def hand_over():
                p.launch(number, time, time + 10, thread=thread)
                p.kernel("k", time + 20, time + 20 + length, correlation=number)
            other = threading.Thread(target=hand_over); other.start(); other.join()
        def forward():
            span = begin(p.sink, OPERATOR_SPAN, b"mm", numbered(0), 2)
            launch_from_a_buffer(101, 100)
            end(span, None, 0)
        forward()
        wrapper = p.begin("evaluate_function", OPERATOR_SPAN)
        span = begin(p.sink, OPERATOR_SPAN, b"MmBackward0", numbered(1), 2)
        p.work("k", 200); p.end(span)
        p.work("k", 40); p.end(wrapper)
        p.work("k", 7)
    """
    recording = puppet.record(tracebay, script, **FULL)
    result = summary(tracebay, recording.capture)
    lines = [(row["name"].rpartition(" ")[2], row["device_ns"]) for row in result["lines"]]
    assert lines == [("forward", 340), ("Puppet.emit", 7)]
    assert summary(tracebay, recording.export().path)["lines"] == result["lines"]
    table = tracebay.run("summary", recording.capture).stdout.partition("Python lines")[2]
    assert "  support/puppet.py(" in table


@pytest.mark.concurrent
def test_daemon_threads_may_launch_while_python_exits(tracebay):
    script = """
        import threading
        p.work("k")
        def launch_for_ever():
            while True: p.launch(0)
        for _ in range(3): threading.Thread(target=launch_for_ever, daemon=True).start()
        time.sleep(0.05)
    """
    recording = puppet.record(tracebay, script, **FULL)
    assert all("Call stack" in e["args"] for e in recording.export().slices("puppet_runtime")[:50])
