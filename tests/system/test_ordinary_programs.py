"""Programs that have nothing to do with us behave the same bare and under `record`."""

import sys

import pytest
from support import puppet
from support.product import COMMAND

pytestmark = pytest.mark.unsanitized


def python(code):
    return [sys.executable, "-c", code]


def shell(script):
    return ["bash", "-c", script]


PROGRAMS = {
    "true": ["true"],
    "false": ["false"],
    "a filter": ["sort", "-r"],
    "a pipeline": shell("seq 10000 | gzip | zcat | tail -n 2"),
    "a broken pipe": shell("yes | head -n 1; echo ${PIPESTATUS[@]}"),
    "subshells and traps": shell("trap 'echo bye' EXIT; (exit 3); echo $?; echo $(echo a) & wait"),
    "a parallel make": shell("printf 'all: a b\\na b:\\n\\t@true\\n' | make -j2 -f -; echo $?"),
    "a compiler": shell("echo 'int main(){return 5;}' | cc -xc - -o five && ./five"),
    "git": shell("git init -q -b main r && git -C r hash-object --stdin; rm -rf r"),
    "tar": shell("mkdir -p d && echo x > d/f && tar c d | tar t"),
    "xargs": shell("seq 50 | xargs -P 4 -n 5 echo | wc -w"),
    "a timeout": ["timeout", "0.2", "sleep", "100"],
    "an empty environment": ["env", "-i", "/usr/bin/env"],
    "a new session": ["setsid", "-w", "sh", "-c", "exit 4"],
    "a user namespace": ["unshare", "--user", "--map-root-user", "id", "-u"],
    "perl": ["perl", "-e", "fork ? wait : exit 2; print $? >> 8; die"],
    "descriptors": ["ls", "/proc/self/fd"],
    "threads": shell("grep Threads /proc/$$/status"),
    "signal state": ["grep", "^Sig[BIC]", "/proc/self/status"],
    "limits and umask": shell("ulimit -a; umask"),
    "few descriptors": shell("ulimit -n 4; /bin/echo alive"),
    "no file may grow": shell("ulimit -f 0; /bin/echo alive"),
    "little memory": shell("ulimit -v 30000; /bin/echo alive"),
    "closed streams": shell("/bin/echo a <&- >&- 2>&-; echo $?"),
    "a crash": python("import ctypes; ctypes.string_at(0)"),
    "abort": python("import os; os.abort()"),
    "_exit": python("import os; print('a', flush=True); os._exit(9)"),
    "an alarm across exec": python(
        "import os, signal; signal.alarm(1); os.execlp('sleep', 's', '99')"
    ),
    "no child of ours": python(
        "import os\ntry: os.wait()\nexcept ChildProcessError: print('none')"
    ),
    "a process pool": python("import multiprocessing as m; print(m.Pool(3).map(abs, [-1, -2]))"),
    "asyncio": python("import asyncio; print(asyncio.run(asyncio.to_thread(sum, [1, 2])))"),
    "an uncaught exception": python("1 / 0"),
    "a keyboard interrupt": python("raise KeyboardInterrupt"),
}


def outcome(result):
    errors = [line for line in result.stderr.splitlines() if not line.startswith("tracebay: ")]
    return result.returncode, result.stdout, errors


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_behaves_as_it_does_bare(tracebay, name):
    options = {"input": "b\na\nc\n", "check": False}
    bare = tracebay.execute(*PROGRAMS[name], **options)
    assert bare.returncode not in (126, 127), bare.stderr
    recording = tracebay.record(*PROGRAMS[name], flags=["--quiet"], **options)
    assert outcome(recording) == outcome(bare)
    assert not list(recording.capture.iterdir())


LIST_OPEN = """
    for n in 0 1 2 3 4; do test -e /proc/$$/fd/$n && open="$open $n"; done
    echo "open:$open" >> seen; exec "$@"
"""


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_streams_that_record_finds_closed_stay_closed(tracebay, closed):
    inner = ["sh", "-c", LIST_OPEN, "sh"]
    inner += puppet.program("p.host.report_loss(p.sink, b'gone', 1)")
    record = [COMMAND, "record", "--strict", "-o", "c", "--backends", "puppet", "--"]
    env = puppet.puppet_environment()
    tracebay.execute("sh", "-c", f'exec "$@" {closed}', "sh", *inner[:4], "true", env=env)
    tracebay.execute("sh", "-c", f'exec "$@" {closed}', "sh", *record, *inner, env=env, check=1)
    bare, recorded = (tracebay.folder / "seen").read_text().splitlines()
    assert recorded == bare
