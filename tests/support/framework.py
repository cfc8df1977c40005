"""Runs a Python script that uses the C API as `api`, as a framework would."""

import os
import sys
import textwrap

from support import job
from support.product import LIBRARY, SOURCE

PRELUDE = """
import ctypes, json, os, threading, time
from support.puppet import Api, u64
api = Api()
def kernels(session):
    return sum(activity["category"] == "kernel" for activity in api.activities(session))
"""


class Framework:
    """`setup` runs before each script, and `modules` are folders that scripts may import from."""

    def __init__(self, tracebay, backend, setup="", modules=()):
        self.tracebay = tracebay
        self.prelude = PRELUDE + setup + "\n"
        self.env = {
            "PYTHONPATH": os.pathsep.join(map(str, [SOURCE / "tests", *modules])),
            "PUPPET_LIBTRACEBAY": LIBRARY,
            "TRACEBAY_BACKENDS": backend,
        }

    def _command(self, script):
        return [sys.executable, "-B", "-c", self.prelude + textwrap.dedent(script)]

    def record(self, script, env=None, **options):
        """Under `tracebay record`."""
        env = {**self.env, **(env or {})}
        return self.tracebay.record(*self._command(script), env=env, **options)

    def serve(self, *flags):
        """A job under `tracebay record` that runs the scripts which it is sent."""
        program, backend = self._command(job.SERVE), self.env["TRACEBAY_BACKENDS"]
        return job.running(self.tracebay, *flags, program=program, backends=backend, env=self.env)

    def embed(self, script, **env):
        """The script makes its own sessions."""
        return self.tracebay.execute(*self._command(script), env={**self.env, **env})
