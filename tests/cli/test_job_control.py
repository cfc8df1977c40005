"""To its parent, `record` is the program. Each case runs bare too, which shows what is right."""

import os
import pty
import re
import select
import shlex
import signal
import subprocess
import sys

import pytest
from support.product import COMMAND, environment


@pytest.fixture(params=["bare", "recorded"])
def wrapper(request):
    record = [str(COMMAND), "record", "--quiet", "-o", "c", "--"]
    return record if request.param == "recorded" else []


class Shell:
    """An interactive bash on a terminal of its own."""

    def __init__(self, folder):
        self.pid, self.terminal = pty.fork()
        if self.pid == 0:
            os.chdir(folder)
            # A script's background jobs, which the tests may be, ignore these.
            for number in (signal.SIGINT, signal.SIGQUIT):
                signal.signal(number, signal.SIG_DFL)
            env = environment({"PS1": "ready> ", "TERM": "dumb", "LC_ALL": "C", "HISTFILE": ""})
            os.execvpe("bash", ["bash", "--norc", "--noediting", "-ib"], env)
        self.unread = ""
        self.expect("ready> ")
        self.type("stty -echo\n")
        self.expect("ready> ")

    def type(self, text):
        os.write(self.terminal, text.encode())

    def expect(self, pattern):
        while not (found := re.search(pattern, self.unread)):
            assert select.select([self.terminal], [], [], 60)[0], (pattern, self.unread)
            self.unread += os.read(self.terminal, 4096).decode()
        self.unread = self.unread[found.end() :]
        return found

    def expect_status(self, status):
        self.expect("ready> ")
        self.type("echo status=$?\n")
        assert int(self.expect(r"status=(\d+)")[1]) == status


@pytest.fixture
def shell(tracebay):
    shell = Shell(tracebay.folder)
    yield shell
    os.close(shell.terminal)
    os.waitpid(shell.pid, 0)


@pytest.fixture
def job(shell, wrapper, tracebay):
    def start(code, suffix=""):
        (tracebay.folder / "job.py").write_text(f"import os, signal, sys\n{code}")
        shell.type(f"{shlex.join([*wrapper, sys.executable, '-u', 'job.py'])} {suffix}\n")

    return start


def test_control_z_stops_the_job_and_fg_continues_it(shell, job):
    job("print('reading'); sys.exit(int(input()))")
    shell.expect("reading")
    shell.type("\x1a")
    shell.expect("Stopped")
    shell.expect_status(128 + signal.SIGTSTP)
    shell.type("fg\n")
    shell.expect("job.py")
    shell.type("5\n")
    shell.expect_status(5)


def test_a_program_that_ignores_control_z_runs_on(shell, job):
    block = "stop = [signal.SIGTSTP]; signal.pthread_sigmask(signal.SIG_BLOCK, stop)"
    job(f"{block}; print('waiting'); signal.sigwait(stop); print('no'); exit(int(input()))")
    shell.expect("waiting")
    shell.type("\x1a")
    shell.expect("no")
    shell.type("5\n")
    shell.expect_status(5)


@pytest.mark.parametrize("number", [signal.SIGTSTP, signal.SIGSTOP])
def test_a_program_that_stops_itself_stops_the_job(shell, job, number):
    job(f"os.kill(os.getpid(), {int(number)}); print('continued'); sys.exit(5)")
    shell.expect("Stopped")
    shell.expect_status(128 + number)
    shell.type("fg\n")
    shell.expect("continued")
    shell.expect_status(5)


def test_reading_in_the_background_stops_the_job(shell, job):
    job("sys.exit(int(input()))", "&")
    shell.expect("Stopped")
    shell.type("jobs -l\n")
    shell.expect(r"Stopped \(tty input\)")
    shell.expect("ready> ")
    shell.type("echo resuming; fg\n")
    shell.expect("(?s)resuming.*job.py")
    shell.type("5\n")
    shell.expect_status(5)


@pytest.mark.parametrize(("key", "number"), [("\x03", signal.SIGINT), ("\x1c", signal.SIGQUIT)])
def test_the_terminals_signals_end_the_job(shell, job, key, number):
    job("signal.signal(signal.SIGINT, signal.SIG_DFL); print('reading'); input()")
    shell.expect("reading")
    shell.type(key)
    shell.expect_status(128 + number)


@pytest.fixture
def start(tracebay, wrapper):
    """Starts Python code as the leader of a process group, and waits for its first line."""
    started = []

    def run(code, **options):
        command = [*wrapper, sys.executable, "-uc", f"import os, signal, sys\n{code}"]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True, **options}
        process = subprocess.Popen(
            command, cwd=tracebay.folder, env=environment(), process_group=0, **options
        )
        started.append(process)
        process.first_line = process.stdout.readline()
        return process

    yield run
    for process in started:
        process.kill()
        process.communicate()


COUNTS = """
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGRTMIN, signal.SIGRTMIN + 1])
{before}
print(os.getpid())
count = 0
while signal.sigwait([signal.SIGRTMIN, signal.SIGRTMIN + 1]) == signal.SIGRTMIN:
    count += 1
sys.exit(count)
"""


@pytest.mark.parametrize("before", ["", "os.setpgid(0, 0)"])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(start, send, before):
    process = start(COUNTS.format(before=before))
    for _ in range(5):
        send(process.pid, signal.SIGRTMIN)
    os.kill(process.pid, signal.SIGRTMIN + 1)
    assert process.wait(60) == 5


def test_a_signal_by_name_reaches_the_program(tracebay):
    name = f"named-{os.getpid()}"
    program = ("sh", "-c", "echo ready; exec sleep 100")
    command = [COMMAND, "record", "-o", name, "--", *program]
    options = {"cwd": tracebay.folder, "env": environment(), "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **options) as process:
        process.stdout.readline()
        tracebay.execute("pkill", "-f", name, env={"LD_PRELOAD": None})  # ASan hangs it.
        assert process.wait(60) == -signal.SIGTERM


def test_a_stop_that_is_sent_to_the_pid_reaches_the_program(start):
    process = start("print(os.getpid()); sys.exit(int(input()))", stdin=subprocess.PIPE)
    process.send_signal(signal.SIGTSTP)
    assert os.WSTOPSIG(os.waitpid(process.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
    with open(f"/proc/{int(process.first_line)}/stat") as state:
        assert ") T " in state.read()
    process.send_signal(signal.SIGCONT)
    process.communicate("5\n", timeout=60)
    assert process.returncode == 5


@pytest.mark.parametrize(("number", "status"), [(signal.SIGCONT, 5), (signal.SIGKILL, -9)])
def test_a_stopped_program_can_be_reached_by_its_own_pid(start, number, status):
    process = start("print(os.getpid()); os.kill(os.getpid(), signal.SIGSTOP); sys.exit(5)")
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    os.kill(int(process.first_line), number)
    assert process.wait(60) == status


def test_a_signal_to_its_parent_reaches_the_parent(tracebay, wrapper):
    script = 'trap "echo told" USR1; "$@"; true'
    program = ("sh", "-c", "kill -USR1 $PPID")
    assert tracebay.execute("sh", "-c", script, "sh", *wrapper, *program).stdout == "told\n"


def test_a_descriptor_that_it_closes_is_closed(start):
    reader, writer = os.pipe()
    code = f"print(); os.write({writer}, b'up'); os.close({writer}); signal.pause()"
    process = start(code, pass_fds=[writer])
    os.close(writer)
    with open(reader, "rb") as pipe:
        assert pipe.read() == b"up"
    assert process.poll() is None
