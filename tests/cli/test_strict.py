"""`--strict` and the closing message tell the truth, however little a process can say."""

import json
import os

import pytest
from support import puppet
from support.accounts import account
from support.peers import missing
from support.product import COMMAND, require_mounts

UNFINISHED = "unfinished: launched, but its work never came"


def strictly(tracebay, script, shell='"$@"', check=1, config=None, **options):
    """Records a shell script, in which "$@" runs the Python script."""
    command = ("sh", "-c", shell, "sh", *puppet.program(script))
    options = {"env": puppet.puppet_environment(), "config": config, "check": check, **options}
    return tracebay.record(*command, backends="puppet", flags=["--strict"], **options)


@pytest.mark.unsanitized
def test_a_job_that_drops_root(tracebay):
    if os.geteuid() != 0:
        missing("dropping root needs root")
    script = "os.setgid(65534); os.setuid(65534); p.burst(100)"
    assert "100 records dropped" in strictly(tracebay, script).stderr


def test_a_child_that_can_write_nothing(tracebay):
    assert "100 records dropped" in strictly(tracebay, "p.burst(100)", 'ulimit -f 0; "$@"').stderr


def test_a_child_that_can_write_nothing_and_is_killed(tracebay):
    shell = 'rmdir "$TRACEBAY_OUTPUT"; touch "$TRACEBAY_OUTPUT"; "$@"; true'
    recording = strictly(tracebay, "p.burst(100); os.kill(os.getpid(), 9)", shell)
    assert "all records of 1 process are lost" in recording.stderr


@pytest.mark.unsanitized
def test_one_full_disk_for_everything(tracebay):
    require_mounts(tracebay)
    (tracebay.folder / "d").mkdir()
    fill = "mount -t tmpfs -o size=64k none d; cat /dev/zero > d/fill"
    record = (COMMAND, "record", "--strict", "-o", "d/c", "--backends", "puppet", "--")
    command = ("unshare", "-m", "sh", "-c", f'{fill}; TMPDIR=$PWD/d "$@"', "sh", *record)
    env = puppet.puppet_environment()
    result = tracebay.execute(*command, *puppet.program("p.burst(100)"), env=env, check=1)
    assert "100 records dropped" in result.stderr


def test_a_worker_that_is_killed_with_a_backend_attached(tracebay):
    recording = strictly(tracebay, "p.burst(1); p.hold(5); os.kill(os.getpid(), 9)", '"$@"; true')
    assert "what a vendor still held" in recording.stderr


def test_a_worker_that_only_annotates_may_end_suddenly(tracebay):
    script = "api.instant(b'i', None, size(0)); os._exit(0)"
    strictly(tracebay, script, check=0, config={"puppet": {"armed": True}})


def test_many_reports_are_all_heard(tracebay):
    script = """
        for n in range(90):
            p.host.log(p.sink, 2, b'%d ' % n + b'x' * 4000)
        p.host.report_loss(p.sink, b'gone', 7)
    """
    stderr = strictly(tracebay, script).stderr
    assert stderr.count("xxx\n") == 90
    assert "7 records dropped: gone" in stderr


LAUNCHES = """
    schema = p.schema('launches', RUNTIME, flow=FLOW_START, work={work})
    for n in range(1, 11):
        p.emit(schema, 'launch', now(), now(), correlation=n * 1000)
    for n in range(1, {answered} + 1):
        p.kernel('k', correlation=n * 1000); p.kernel('k', correlation=n * 1000)
    {ending}
"""
BY_FLOW, OPTIONAL, EXPECTED, LIKELY, OF_ABI_1_0 = 0, 1, 2, 3, None


@pytest.mark.parametrize(
    ("work", "answered", "ending", "dropped"),
    [
        (BY_FLOW, 10, "", {}),
        (BY_FLOW, 7, "", {UNFINISHED: 3}),
        (EXPECTED, 7, "p.kernel('k', 0, 0, correlation=8000)", {UNFINISHED: 2}),
        (EXPECTED, 7, "p.host.report_loss(p.sink, b'gone', 1)", {"gone": 1, UNFINISHED: 2}),
        (EXPECTED, 7, "p.host.report_loss(p.sink, b'gone', 3)", {"gone": 3}),
        (OPTIONAL, 0, "", {}),
        (OPTIONAL, 7, "os._exit(0)", {}),
        *[
            case
            for work in (LIKELY, OF_ABI_1_0)
            for case in [
                (work, 7, "", {}),
                (work, 7, "os._exit(0)", {UNFINISHED: 3}),
                (work, 0, "", {UNFINISHED: 10}),
            ]
        ],
    ],
)
def test_launches_without_their_work_are_counted(tracebay, work, answered, ending, dropped):
    script = LAUNCHES.format(work=work, answered=answered, ending=ending)
    recording = strictly(tracebay, script, check=int(bool(dropped or ending)))
    assert account(recording.export()).get("dropped_by_reason", {}) == dropped
    assert f"{sum(dropped.values())} dropped" in recording.stderr


def test_launches_alone_are_no_loss_if_no_device_work_is_wanted(tracebay):
    script = LAUNCHES.format(work=BY_FLOW, answered=0, ending="")
    assert "warning" not in strictly(tracebay, script, check=0, config={"activities": "api"}).stderr


def test_texts_that_were_not_kept_are_counted(tracebay):
    script = """
        p.kernel('k' * 2_000_000)
        p.kernel('short', args={'note': 'n' * 2_000_000})
        p.kernel('short', args={'note': 'kept'})
    """
    assert "a text that was not kept: 2\n" in strictly(tracebay, script).stderr


def test_repaired_texts_are_counted(tracebay):
    script = r"""
        p.device(0, b'd\xff')
        p.kernel(b'k\xff'); p.burst(20_000); p.kernel(b'k\xff'); p.kernel('\ufffd\u00e9')
        with api.range(b'r\xff', {'note': b'\xc3'}):
            pass
    """
    recording = strictly(tracebay, script, check=0)
    for backend in ("host", "puppet"):
        assert f"{backend}: texts that were not UTF-8, and were repaired: 2\n" in recording.stderr
    assert json.dumps(recording.export().json["tracebay"]["notices"]).count("not UTF-8") == 2


@pytest.mark.parametrize("through", ["--config", "pipe"])
def test_a_configuration_too_long_for_a_variable_reaches_the_program(tracebay, through):
    config = json.dumps({"activities": ["copy"] * 15_000})
    flags, text = (
        (["--config", config], None)
        if through == "--config"
        else (["--config", "/dev/stdin"], config)
    )
    script = "print(p.library.puppet_kinds())"
    kinds = int(puppet.record(tracebay, script, flags=flags, input=text).stdout)
    assert (kinds >> puppet.COPY & 1, kinds >> puppet.KERNEL & 1) == (1, 0)
