"""Runs programs on a pseudo-terminal."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios

from support.product import COMMAND, environment


class Terminal:
    def __init__(self, command, folder, columns=200, env=None):
        self._near, far = pty.openpty()
        fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
        settings = {"TERM": "xterm", "COLUMNS": None, "NO_COLOR": None, **(env or {})}
        self._process = subprocess.Popen(
            ["setsid", "--ctty", *map(str, command)],
            cwd=folder,
            env=environment(settings),
            stdin=far,
            stdout=far,
            stderr=far,
        )
        os.close(far)

    def type(self, text):
        os.write(self._near, text.encode())

    def read(self, until=None):
        """All that it shows up to this text, or else until the program ends."""
        shown = b""
        while until is None or until.encode() not in shown:
            assert select.select([self._near], [], [], 120)[0], shown
            try:
                shown += os.read(self._near, 65536)
            except OSError:
                assert until is None, shown
                self._process.wait()
                os.close(self._near)
                break
        return shown.decode().replace("\r\n", "\n")


def shown_by(tracebay, *arguments, **options):
    """Without the line that tells of progress, which clears itself."""
    text = Terminal([COMMAND, *arguments], tracebay.folder, **options).read()
    return "\n".join(line.rpartition("\r\x1b[K")[2] for line in text.split("\n"))
