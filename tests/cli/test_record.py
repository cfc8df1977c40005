"""`tracebay record`: the program runs as it would, and the user learns how it went."""

import json
import os
import pty
import signal
import stat
import subprocess
import sys
import time

import pytest
from support import puppet
from support.product import COMMAND, LIBRARY, Trace, environment


def test_the_program_keeps_its_streams_and_status(tracebay):
    script = "cat; echo to stderr >&2; exit 42"
    recording = tracebay.record("sh", "-c", script, input="from stdin\n", check=42)
    assert recording.stdout == "from stdin\n"
    assert recording.stderr.startswith("to stderr\n")


@pytest.mark.parametrize("separator", [["--"], []])
def test_arguments_arrive_as_they_were_written(tracebay, separator):
    words = ["[a,b]", "--quiet", "", "-o", "--", "x y", "++", "export"]
    result = tracebay.run("record", "--quiet", "-o", "c", *separator, "printf", "<%s>", *words)
    assert result.stdout == "".join(f"<{word}>" for word in words)


@pytest.mark.unsanitized
def test_the_program_gets_no_descriptor_thread_or_signal_state_of_ours(tracebay):
    script = "ls /proc/self/fd /proc/self/task | wc -l; grep ^Sig[BIC] /proc/self/status"
    command = ("bash", "-c", script)
    options = {"preexec_fn": lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)}
    assert (
        tracebay.record(*command, **options).stdout == tracebay.execute(*command, **options).stdout
    )


def test_a_fatal_signal_is_the_status_of_record_too(tracebay):
    tracebay.record("sh", "-c", "kill -TERM $$", check=-signal.SIGTERM)


def start(tracebay, *program, **options):
    command = [COMMAND, "record", "-o", "c", "--", *program]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, **options}
    return subprocess.Popen(command, cwd=tracebay.folder, env=environment(), text=True, **options)


COUNT_SIGNALS = """
import signal, sys
number = int(sys.argv[1])
signal.pthread_sigmask(signal.SIG_BLOCK, [number])
print("ready", flush=True)
signal.sigwait([number])
sys.exit(12 if signal.sigtimedwait([number], 0.3) else 11)
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_a_signal_to_record_reaches_the_program(tracebay, number):
    with start(tracebay, sys.executable, "-c", COUNT_SIGNALS, str(int(number))) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        assert process.wait(60) == 11


def test_control_c_reaches_the_program_once(tracebay):
    terminal, device = pty.openpty()
    program = (sys.executable, "-c", COUNT_SIGNALS, str(int(signal.SIGINT)))
    options = {"start_new_session": True, "preexec_fn": lambda: open(os.ttyname(device)).close()}
    with start(tracebay, *program, **options) as process:
        assert process.stdout.readline() == "ready\n"
        os.write(terminal, b"\x03")
        assert process.wait(60) == 11
    os.close(terminal)
    os.close(device)


def test_killing_record_kills_the_program(tracebay):
    with start(tracebay, "sh", "-c", "echo ready; exec sleep 100") as process:
        assert process.stdout.readline() == "ready\n"
        process.kill()
        assert process.communicate(timeout=60)[0] == ""


def test_a_program_that_cannot_run(tracebay):
    result = tracebay.run("record", "--", "no-such-program", check=127)
    assert "cannot run no-such-program: No such file or directory" in result.stderr
    tracebay.run("record", "--", tracebay.folder, check=126)
    assert "PROGRAM" in tracebay.run("record", "-o", "c", check=2).stderr
    assert not list(tracebay.folder.iterdir())


def test_the_closing_table(tracebay):
    script = (
        "t = now(); p.kernel('big\\x1b[2J', t, t + 9000); p.kernel('small', t, t + 10, stream=2)"
    )
    recording = puppet.record(tracebay, script)
    assert recording.stdout == ""
    assert recording.stderr.index("big\\x1b[2J") < recording.stderr.index("small")
    assert "2 emitted, 2 written, 0 dropped" in recording.stderr
    assert f"Capture: {recording.capture}\n" in recording.stderr
    assert "warning" not in recording.stderr


def test_quiet_keeps_only_warnings(tracebay):
    assert puppet.record(tracebay, "p.kernel('k')", flags=["--quiet"]).stderr == ""
    script = """
        p.kernel('k')
        p.host.report_loss(p.sink, b'vendor overflow', 3)
        for _ in range(2):
            p.host.log(p.sink, 2, b'mind this')
        p.host.log(p.sink, 1, b'mere information')
    """
    assert puppet.record(tracebay, script, flags=["--quiet"]).stderr.splitlines() == [
        "tracebay: warning: puppet: mind this",
        "tracebay: warning: puppet: 3 records dropped: vendor overflow",
    ]


def test_the_log_level(tracebay):
    script = "p.host.log(p.sink, 0, b'detail'); p.host.log(p.sink, 2, b'mind this'); p.kernel('k')"

    def stderr(level):
        return puppet.record(tracebay, script, env={"TRACEBAY_LOG": level}).stderr

    assert "debug: puppet: detail" in stderr(" Debug")
    assert "mind this" not in stderr("error")
    assert "TRACEBAY_LOG: unknown level 'loud'" in stderr("loud")


@pytest.mark.parametrize("name", ["t.json", "t.json.gz", "T.JSON"])
def test_a_trace_name_also_exports(tracebay, name):
    command = ("record", "-o", name, "--backends", "puppet", "--", *puppet.program("p.burst(5)"))
    result = tracebay.run(*command, env=puppet.puppet_environment())
    assert len(Trace(tracebay.folder / name).slices("kernel")) == 5
    assert len(tracebay.export(f"{name[0]}.capture").slices("kernel")) == 5
    assert f"Trace:   {name}\n" in result.stderr


@pytest.mark.parametrize("name", ["c", "c.json"])
def test_an_earlier_capture_is_never_overwritten(tracebay, name):
    script = "p.burst(5); print('ran')"
    command = ("record", "-o", name, "--backends", "puppet", "--", *puppet.program(script))
    tracebay.run(*command, env=puppet.puppet_environment())
    before = {path: path.read_bytes() for path in tracebay.folder.rglob("*") if path.is_file()}
    again = tracebay.run(*command, env=puppet.puppet_environment(), check=1)
    assert "already" in again.stderr
    assert again.stdout == ""
    assert before == {p: p.read_bytes() for p in tracebay.folder.rglob("*") if p.is_file()}


def test_ranks_share_a_folder_but_a_rank_cannot_come_twice(tracebay):
    command = ("record", "-o", "c", "--backends", "puppet", "--", *puppet.program("p.burst(5)"))
    for rank, status in (("0", 0), ("1", 0), ("1", 1), (None, 1)):
        env = {**puppet.puppet_environment(), "RANK": rank}
        result = tracebay.run(*command, env=env, check=status)
        assert status or "5 emitted" in result.stderr
    assert len(tracebay.export("c").slices("kernel")) == 10


def test_without_a_name_each_run_gets_its_own(tracebay):
    for _ in range(2):
        command = ("record", "--backends", "puppet", "--", *puppet.program("p.burst(1)"))
        tracebay.run(*command, env=puppet.puppet_environment())
    assert len(list(tracebay.folder.glob("python*.capture/*.tbcap"))) == 2


def test_captures_are_their_owners_alone(tracebay):
    script = """
        p.burst(1)
        for file in sorted(Path(os.environ['TRACEBAY_OUTPUT']).iterdir()):
            print(file.suffix, oct(file.stat().st_mode & 0o777))
    """
    recording = puppet.record(tracebay, script, umask=0)
    assert stat.S_IMODE(recording.capture.stat().st_mode) == 0o700
    assert recording.stdout == ".tbcap 0o600\n.tbpool 0o600\n"


def test_nothing_recorded_leaves_no_file_and_says_why_per_backend(tracebay):
    config = {"puppet": {"armed": True}, "puppet2": {"unavailable": "start"}}
    recording = puppet.record(tracebay, "", backends=None, config=config)
    assert not list(recording.capture.iterdir())
    assert "nothing was recorded" in recording.stderr
    assert "puppet: the program did not use its runtime" in recording.stderr
    assert "puppet2: unavailable: told to fail in start" in recording.stderr


def test_a_static_program_is_explained(tracebay):
    (tracebay.folder / "s.c").write_text("int main(void) { return 0; }")
    tracebay.execute("cc", "-static", "s.c", "-o", "s", env={"LD_PRELOAD": None})
    assert "static or setuid program" in tracebay.record("./s").stderr


@pytest.mark.parametrize(
    ("script", "config", "backends", "status"),
    [
        ("p.kernel('k')", {}, "puppet", 0),
        ("p.kernel('k'); p.host.report_loss(p.sink, b'gone', 1)", {}, "puppet", 1),
        ("p.kernel('k', 0, 0)", {}, "puppet", 1),
        ("p.kernel('k')", {"puppet2": {"fail": "start"}}, None, 1),
        ("p.kernel('k')", {"puppet2": {"unavailable": "start"}}, None, 0),
        ("p.kernel('k')", {"puppet2": {"unavailable": "start"}}, "puppet,puppet2", 1),
        ("p.kernel('k', 0, 0); sys.exit(9)", {}, "puppet", 9),
    ],
)
def test_strict(tracebay, script, config, backends, status):
    puppet.record(tracebay, script, backends, config=config, flags=["--strict"], check=status)
    puppet.record(tracebay, script, backends, config=config, check=status if status > 1 else 0)


def test_launches_without_device_work_are_a_warning(tracebay):
    script = "for n in range(1, 11): p.launch(n)"
    config = {"puppet2": {"fail": "start"}}
    recording = puppet.record(tracebay, script, "puppet,puppet2", config=config)
    warnings = [line for line in recording.stderr.splitlines() if "warning" in line]
    assert any("puppet: " in line and "launch" in line for line in warnings)
    assert "tracebay: warning: puppet2: failed: told to fail in start" in warnings
    assert len(recording.export().slices("puppet_runtime")) == 10


def test_delay_and_duration_make_one_window_for_all_processes(tracebay):
    script = """
        def await_recording(wanted):
            while u32.in_dll(api.library, 'tracebay_recording').value != wanted:
                time.sleep(0.005)
        api.instant(b'maybe early', None, size(0))
        child = os.fork()
        await_recording(1)
        api.instant(b'inside', None, size(0))
        await_recording(0)
        api.instant(b'late', None, size(0))
        if child:
            os.wait()
            print(now())
    """
    before = time.time_ns()
    recording = puppet.record(tracebay, script, flags=["--delay", "1.5", "--duration", "1.5"])
    trace = recording.export()
    assert not trace.select(name="late")
    assert len({event["pid"] for event in trace.select(name="inside")}) == 2
    assert all(trace.unix_ns(event) >= before + 1.5e9 for event in trace.select(ph="i"))
    assert int(recording.stdout) >= before + 3e9


@pytest.mark.parametrize(
    "flags", [["--delay=-1"], ["--duration", "0"], ["--delay", "soon"], ["--duration", "nan"]]
)
def test_bad_times_are_refused(tracebay, flags):
    result = tracebay.record("true", flags=flags, check=2)
    assert flags[0].split("=")[0] in result.stderr


def test_a_plugin_sets_variables_without_displacing_the_users(tracebay):
    script = "print(os.environ['PUPPET_MODE'], os.environ['PUPPET_LIST'])"
    assert puppet.record(tracebay, script).stdout == "on ours\n"
    env = {"PUPPET_MODE": "mine", "PUPPET_LIST": "first"}
    assert puppet.record(tracebay, script, env=env).stdout == "mine first:ours\n"


def test_the_configuration_reaches_a_child_in_another_directory(tracebay):
    (tracebay.folder / "c.json").write_bytes(b'\xef\xbb\xbf{"Activities":\r\n["Copy "]}\r\n')
    program = puppet.program("print(p.library.puppet_kinds())")
    env = {**puppet.puppet_environment(), "TRACEBAY_CONFIG": "c.json"}
    kinds = int(tracebay.record("env", "-C", "/", *program, env=env).stdout)
    assert kinds >> puppet.COPY & 1
    assert not kinds >> puppet.KERNEL & 1


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        (json.dumps({"puppet": {"colour": 1}}), "--config: puppet: unknown setting 'colour'"),
        (json.dumps({"pupet": {}}), "--config: unknown key 'pupet'"),
        ("absent.json", "cannot read 'absent.json': No such file"),
        (".", "cannot read '.': Is a directory"),
        ("/dev/zero", "at most 1 MiB"),
    ],
)
def test_a_bad_configuration_is_refused_before_the_program_runs(tracebay, config, expected):
    result = puppet.record(tracebay, "print('ran')", flags=["--config", config], check=2)
    assert expected in result.stderr
    assert result.stdout == ""


def preloaded(tracebay, script, **variables):
    preload = " ".join([*environment().get("LD_PRELOAD", "").split(), str(LIBRARY)])
    return puppet.embed(tracebay, script, env={"LD_PRELOAD": preload, **variables})


def test_preloading_with_an_output_traces_without_record(tracebay):
    script = "os.chdir('/'); p.burst(3); p.host.report_loss(p.sink, b'gone', 2)"
    result = preloaded(tracebay, script, TRACEBAY_OUTPUT="new/c")
    assert result.stderr == "tracebay: warning: puppet: 2 records dropped: gone\n"
    assert len(tracebay.export("new/c").slices("kernel")) == 3


def test_a_bad_setting_never_stops_a_preloaded_program(tracebay):
    result = preloaded(tracebay, "print('ran')", TRACEBAY_OUTPUT="c", TRACEBAY_CONFIG="{")
    assert result.stdout == "ran\n"
    assert "is not traced: TRACEBAY_CONFIG: parse error" in result.stderr
