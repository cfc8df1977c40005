"""The `tracebay` command of a Python installation: becomes the real one inside the package.

It is outside the package because importing that would double the command's start-up.
"""

import os
import signal
import sys


def _environment_at_start() -> dict[bytes, bytes]:
    """Python sets LC_CTYPE in the C locale, which a traced program must not inherit."""
    try:
        with open("/proc/self/environ", "rb") as file:
            entries = file.read().split(b"\0")
    except OSError:
        return dict(os.environb)
    return dict(entry.partition(b"=")[::2] for entry in entries if entry.find(b"=") > 0)


def main() -> None:
    # Python ignores these two, and that too would be inherited.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    command = os.path.join(os.path.dirname(__file__), "tracebay", "bin", "tracebay")
    environment = _environment_at_start()
    if sys.argv[1:2] == ["export"] and not environment.get(b"TRACEBAY_PYTHON"):
        environment[b"TRACEBAY_PYTHON"] = os.fsencode(sys.executable)  # It has the pyarrow.
    try:
        os.execve(command, [command, *sys.argv[1:]], environment)
    except OSError as error:
        sys.exit(f"tracebay: cannot run {command}: {error.strerror}")
