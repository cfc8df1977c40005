"""However a process ends or divides, its records are there, once."""

import os
import random
import signal
import struct
import time

import pytest
from support import puppet
from support.accounts import account, numbers
from support.product import Recording


def suffixes(recording):
    return sorted(file.suffix for file in recording.capture.iterdir())


@pytest.mark.parametrize("ending", ["pass", "sys.exit(3)", "c.CDLL(None).exit(3)"])
def test_a_clean_exit_leaves_one_whole_file(tracebay, ending):
    recording = puppet.record(tracebay, f"p.burst(10); p.hold(5); {ending}", check=False)
    assert suffixes(recording) == [".tbcap"]
    assert len(recording.export().slices("kernel")) == 15
    assert "warning" not in recording.stderr


@pytest.mark.parametrize(
    ("mode", "status", "count"),
    [
        pytest.param("exit_in_thread", 5, 100, marks=pytest.mark.concurrent),
        pytest.param("exit_handler", 0, 100, marks=pytest.mark.concurrent),
        ("pthread_exit", 0, 200),  # ThreadSanitizer's own thread would keep this one alive.
    ],
)
def test_exit_from_anywhere(stress, mode, status, count):
    recording = stress(mode, 100, check=status)
    assert suffixes(recording) == [".tbcap"]
    assert numbers(recording.export().slices("kernel")) == list(range(count))


@pytest.mark.unsanitized
@pytest.mark.parametrize("microseconds", range(1000, 6000, 1000))
def test_exit_from_a_signal_handler_that_interrupts_us(stress, microseconds):
    ranges = numbers(stress("exit_in_signal", microseconds, check=7).export().select(name="work"))
    assert ranges
    assert ranges == list(range(len(ranges)))


@pytest.mark.parametrize(
    "ending", ["os.abort()", "os.kill(os.getpid(), 9)", "os._exit(0)", "os.execlp('true', 'true')"]
)
def test_a_sudden_end_loses_nothing_that_was_emitted(tracebay, ending):
    script = f"p.burst(5000); p.host.report_loss(p.sink, b'gone', 3); {ending}"
    trace = puppet.record(tracebay, script, check=False).export()
    assert numbers(trace.slices("kernel")) == list(range(5000))
    assert account(trace)["dropped_by_reason"] == {"gone": 3}


def test_what_a_vendor_holds_is_fetched_while_the_program_runs(tracebay):
    script = """
        p.calls(); p.hold(7)
        flushes = 0
        while flushes < 2:
            flushes += p.calls().count('flush')
            time.sleep(0.01)
        os.kill(os.getpid(), 9)
    """
    assert len(puppet.record(tracebay, script, check=-9).export().slices("kernel")) == 7


def check_kill(tracebay, stress, seed):
    moment = int(random.Random(seed).triangular(0, 6000, 0))
    if seed % 2:
        recording = stress("killed", moment, flags=["--quiet"], check=-signal.SIGKILL)
    else:  # Without `record` the pool is not folded, and is read as it is.
        recording = Recording("", "", 0, tracebay.folder / f"unfolded{seed}", tracebay)
        env = {"TRACEBAY_OUTPUT": recording.capture}
        stress("killed", moment, recorded=False, env=env, check=-signal.SIGKILL)
    returned = struct.unpack("3Q", (tracebay.folder / "returned").read_bytes())
    trace = recording.export()
    kernels = trace.slices("kernel")
    threads = [trace.select(name="work")] + [
        [kernel for kernel in kernels if kernel["args"]["stream"] == stream] for stream in (1, 2)
    ]
    for events, count in zip(threads, returned, strict=True):
        # The emit that was under way may or may not have finished.
        assert numbers(events) in (list(range(count)), list(range(count + 1))), seed
    trace.path.unlink()
    for file in recording.capture.iterdir():
        file.unlink()


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "seeds",
    [range(10)]
    + [pytest.param(range(first, first + 95), marks=pytest.mark.slow) for first in (10, 105)],
)
def test_sigkill_at_random_moments_keeps_every_returned_emit(tracebay, stress, seeds):
    for seed in seeds:
        check_kill(tracebay, stress, seed)


def test_a_forked_child_leaves_its_parents_capture_and_vendor_alone(tracebay):
    script = """
        p.burst(10); p.hold(5)
        with api.range('across the fork'):
            child = os.fork()
        if child == 0:
            print(p.kernel('from child'), *p.calls(), flush=True)
            c.CDLL(None).exit(0)
        os.wait()
        p.burst(10, first=10)
    """
    recording = puppet.record(tracebay, script)
    assert recording.stdout == f"{puppet.WRONG_STATE} fork:off\n"
    assert suffixes(recording) == [".tbcap"]
    trace = recording.export()
    assert len(trace.slices("kernel")) == 25
    assert len(trace.select(name="across the fork")) == 1


def test_a_backend_that_was_only_armed_gets_a_new_file_in_the_child(tracebay):
    script = """
        schema, track = p.schema('kernel', KERNEL, on_device=True), p.track()
        if os.fork():
            os.wait()
        else:
            print(*p.calls())
        p.host.set_state(p.sink, OK, None)
        p.emit(schema, str(os.getpid()), now(), now(), track=track)
    """
    recording = puppet.record(tracebay, script, config={"puppet": {"armed": True}})
    assert recording.stdout == "fork:armed\n"
    assert suffixes(recording) == [".tbcap", ".tbcap"]
    assert len({kernel["name"] for kernel in recording.export().slices("kernel")}) == 2


def test_each_program_of_a_script_and_each_exec_gets_its_own_file(tracebay):
    inner = puppet.program("p.burst(3)")
    outer = puppet.program(f"p.burst(2); os.execv(sys.executable, {inner!r})")
    script = 'for i in 1 2; do "$@"; done; true'
    env = puppet.puppet_environment()
    recording = tracebay.record("sh", "-c", script, "sh", *outer, backends="puppet", env=env)
    assert suffixes(recording).count(".tbcap") == 4
    assert len(recording.export().slices("kernel")) == 10


@pytest.mark.unsanitized
def test_forking_while_other_threads_emit(stress):
    assert len(stress("fork", 100).export().select(name="in child")) == 100


def test_a_child_that_leaves_through_exit_leaves_only_a_small_pool(tracebay):
    script = """
        os.fork() or api.instant(b'i', None, size(0)) or os._exit(0); os.wait()
        print(sum(file.stat().st_size for file in Path(os.environ['TRACEBAY_OUTPUT']).iterdir()))
    """
    recording = puppet.record(tracebay, script)
    assert int(recording.stdout) < 1 << 20
    assert len(recording.export().select(name="i")) == 1


def test_record_folds_the_pools_of_dead_processes_into_their_captures(tracebay):
    script = "p.library.puppet_add_noise(); p.burst(100_000); os.kill(os.getpid(), 9)"
    recording = puppet.record(tracebay, script, check=-9)
    (file,) = recording.capture.iterdir()
    trace = recording.export()
    assert numbers(trace.slices("kernel")) == list(range(100_000))
    assert not trace.json["tracebay"].get("damage")
    assert 512 * file.stat().st_blocks < 1.05 * file.stat().st_size  # Nothing stays reserved.


def test_the_pool_of_a_process_that_outlives_record_is_left_alone(tracebay):
    script = """
        reader, writer = os.pipe()
        if os.fork():
            sys.exit(len(os.read(reader, 1)) - 1)
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        api.instant(b'early', None, size(0))
        os.write(writer, b'.')
        open('go').read()
        api.instant(b'late', None, size(0))
        os._exit(0)
    """
    os.mkfifo(tracebay.folder / "go")
    recording = puppet.record(tracebay, script)
    (tracebay.folder / "go").write_text("")
    assert suffixes(recording) == [".tbcap", ".tbpool"]
    while not recording.export().select(name="late"):
        time.sleep(0.05)
