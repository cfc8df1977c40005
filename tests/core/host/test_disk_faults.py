"""Whatever becomes of the capture, the program finishes, and the loss is counted."""

import json
import re
import resource

import pytest
from support import puppet
from support.accounts import account, numbers
from support.product import COMMAND, built, environment, require_mounts

COUNT = 50_000
WORK = f"p.library.puppet_add_noise(); p.burst({COUNT}); print('done')"


def bad_disk(**faults):
    preload = [*environment().get("LD_PRELOAD", "").split(), built("tests/core/host/bad_disk.so")]
    variables = {f"BAD_DISK_{name.upper()}": value for name, value in faults.items()}
    return {"LD_PRELOAD": ":".join(map(str, preload)), **variables}


def dropped_on_stderr(recording, reason):
    (count,) = re.findall(rf"puppet: (\d+) records dropped: .*{reason}", recording.stderr)
    return int(count)


def check_partial_loss(recording, reason, emitted=COUNT):
    assert recording.stdout == "done\n"
    trace = recording.export()
    counts = account(trace)
    assert counts["emitted"] == emitted
    assert counts["dropped"] == dropped_on_stderr(recording, reason) > 0
    assert counts["written"] == len(trace.slices("kernel")) > 0
    assert not trace.json["tracebay"].get("damage")


def test_a_full_disk(tracebay):
    recording = puppet.record(tracebay, WORK, env=bad_disk(space=700_000))
    check_partial_loss(recording, "No space left on device")


def on_small_disk(tracebay, size, job, config):
    """Records a shell script, in which "$@" emits, with a disk of its own as its folder."""
    require_mounts(tracebay)
    (tracebay.folder / "small").mkdir()
    script = f'mount -t tmpfs -o size={size} none small && cd small && "$@" && cp -r c ..'
    record = (COMMAND, "record", "-o", "c", "--backends", "puppet", "--config", json.dumps(config))
    command = ("unshare", "-m", "sh", "-c", script, "sh", *record, "--", "sh", "-c", job, "sh")
    result = tracebay.execute(*command, *puppet.program(WORK), env=puppet.puppet_environment())
    result.export = lambda: tracebay.export("c")
    return result


def test_a_real_full_disk(tracebay):
    result = on_small_disk(tracebay, "1500k", '"$@"', {"min_free_mb": 0})
    check_partial_loss(result, "No space left on device")


@pytest.mark.parametrize(("config", "kept_kb"), [({}, 2000), ({"min_free_mb": 3}, 3000)])
def test_the_job_keeps_half_of_its_disk_or_what_it_is_told(tracebay, config, kept_kb):
    job = f'"$@" && head -c {kept_kb}k /dev/zero > checkpoint'
    check_partial_loss(on_small_disk(tracebay, "4m", job, config), "min_free_mb leaves to the job")


def test_the_floor_is_the_same_for_every_process_of_a_job(tracebay):
    job = 'for i in 1 2 3 4; do "$@"; done; head -c 1950k /dev/zero > checkpoint'
    assert on_small_disk(tracebay, "4m", job, {}).stdout == "done\n" * 4


def test_a_floor_above_what_is_free_keeps_only_the_count(tracebay):
    recording = puppet.record(tracebay, WORK, config={"min_free_mb": 1 << 30})
    assert dropped_on_stderr(recording, "min_free_mb") == COUNT
    assert account(recording.export())["dropped"] == COUNT


@pytest.mark.parametrize("limit", [300_000, 1_000_000])
def test_a_file_size_limit(tracebay, limit):
    script = f"import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); {WORK}"
    recording = puppet.record(
        tracebay, script, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit,) * 2)
    )
    check_partial_loss(recording, "File too large")


def test_a_file_size_limit_of_nothing(tracebay):
    script = f"import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); {WORK}"
    recording = puppet.record(
        tracebay, script, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    )
    assert recording.stdout == "done\n"
    assert dropped_on_stderr(recording, "File too large") == COUNT


def test_a_failed_export_fails_record_and_keeps_the_capture(tracebay):
    command = ("record", "-o", "t.json", "--backends", "puppet", "--")
    result = tracebay.run(
        *command,
        *puppet.program("p.burst(10_000)"),
        env=puppet.puppet_environment(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (800_000,) * 2),
        check=1,
    )
    assert "the capture is in t.capture" in result.stderr
    assert [path.name for path in tracebay.folder.iterdir()] == ["t.capture"]
    assert len(tracebay.export("t.capture").slices("kernel")) == 10_000


def test_an_unwritable_folder(tracebay):
    script = f"""
        os.chmod(os.environ['TRACEBAY_OUTPUT'], 0o500)
        if os.geteuid() == 0:
            os.seteuid(65534)
        {WORK}
    """
    recording = puppet.record(tracebay, script, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert recording.stdout == "done\n"
    assert dropped_on_stderr(recording, "could not be created: Permission denied") == COUNT


def test_a_folder_that_cannot_be_created_is_an_error_before_the_program_runs(tracebay):
    (tracebay.folder / "file").touch()
    result = tracebay.run("record", "-o", "file/c", "--", "echo", "ran", check=1)
    assert "cannot create the folder file/c: Not a directory" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("kernel", [{}, {"old_kernel": 1}])
def test_a_deleted_folder(tracebay, kernel):
    script = (
        f"p.burst({COUNT}); import shutil; shutil.rmtree(os.environ['TRACEBAY_OUTPUT']); {WORK}"
    )
    recording = puppet.record(tracebay, script, env=bad_disk(**kernel), flags=["--strict"], check=1)
    assert recording.stdout == "done\n"
    assert dropped_on_stderr(recording, "was deleted") == 2 * COUNT


@pytest.mark.concurrent
def test_a_stalled_writer_costs_records_but_not_memory(tracebay):
    script = """
        p.burst(20_000)
        open('stall', 'w').close()
        p.burst(980_000)
        folder = Path(os.environ['TRACEBAY_OUTPUT'])
        assert next(folder.glob('*.tbpool')).stat().st_size <= 1 << 20
        os.unlink('stall')
        while p.kernel('after the stall') != OK:
            time.sleep(0.01)
            print(file=sys.stderr, end='retry;')
        print('done')
    """
    env = bad_disk(stall=tracebay.folder / "stall")
    recording = puppet.record(tracebay, script, env=env, config={"memory_budget_mb": 1})
    emitted = 1_000_001 + recording.stderr.count("retry;")
    check_partial_loss(recording, "the writer stalled", emitted)


def test_a_writer_that_stalls_for_good_does_not_hold_the_exit(tracebay):
    script = "p.burst(10); open('stall', 'w').close(); p.burst(5000, first=10)"
    recording = puppet.record(tracebay, script, env=bad_disk(stall=tracebay.folder / "stall"))
    assert "its writer stalled" in recording.stderr
    assert numbers(recording.export().slices("kernel")) == list(range(5010))


def test_a_slow_writer_loses_nothing_and_shows_as_overhead(tracebay):
    config = {"memory_budget_mb": 1}
    trace = puppet.record(tracebay, WORK, env=bad_disk(delay=100_000), config=config).export()
    assert numbers(trace.slices("kernel")) == list(range(COUNT))
    assert trace.slices("overhead", name="Tracebay: waiting for the writer")


def test_on_a_network_file_system_the_pool_is_drained_from_memory(tracebay):
    script = """
        p.kernel('k')
        import site; site.main()
        from support.format_2 import await_records
        await_records(os.environ['TRACEBAY_OUTPUT'])
        os.kill(os.getpid(), 9)
    """
    recording = puppet.record(tracebay, script, env=bad_disk(network=1), check=-9)
    assert [file.suffix for file in recording.capture.iterdir()] == [".tbcap"]
    assert len(recording.export().slices("kernel")) == 1


@pytest.mark.parametrize("kernel", [{}, {"old_kernel": 1}])
def test_a_program_that_closes_every_descriptor_and_moves_away(tracebay, kernel):
    script = f"""
        p.kernel('k')
        import site; site.main()
        from support.format_2 import await_records
        await_records(os.environ['TRACEBAY_OUTPUT'])
        os.closerange(0, 4096)
        for number in range(32):
            assert os.open(f'own{{number}}', os.O_RDWR | os.O_CREAT) == number
        os.chdir('/')
        p.burst({COUNT})
        p.host.log(p.sink, 2, b'a warning with nowhere to go')
    """
    recording = puppet.record(tracebay, script, env=bad_disk(**kernel))
    assert [file.stat().st_size for file in tracebay.folder.glob("own*")] == [0] * 32
    assert len(recording.export().slices("kernel")) == COUNT + 1
    assert recording.stderr.count("a warning with nowhere to go") == 1
