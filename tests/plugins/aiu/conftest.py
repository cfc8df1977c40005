import sys
import textwrap
from dataclasses import dataclass

import pytest
from support import accounts, aiu
from support.product import Trace

# `add` takes times in nanoseconds after a base inside the session. Flushes are paused, so that
# the script alone decides where a buffer ends.
PROLOGUE = """
import ctypes, json, os, sys, threading, time
import aiupti
aiu = aiupti.StandIn()
aiu.set(paused=True)
base = time.time_ns()
last = 0
def add(kind, subject, start, end, **fields):
    global last
    last = max(last, start, end)
    return aiu.add(kind, subject, start=base + start, end=base + end, **fields)
"""
EPILOGUE = "\naiu.set(paused=False)\naiupti.sleep_until(base + last)\n"


@dataclass
class Outcome:
    stdout: str
    stderr: str
    trace: Trace

    @property
    def account(self):
        return accounts.account(self.trace, "aiu")

    @property
    def kernel_names(self):
        return [kernel["name"] for kernel in self.trace.slices("kernel")]

    @property
    def flows(self):
        return self.trace.select(cat="ac2g")

    def metadata(self, name):
        return {(e["pid"], e.get("tid")): e["args"] for e in self.trace.select(ph="M", name=name)}


@pytest.fixture(params=["older", "newer"])
def layout(request):
    return request.param


@pytest.fixture
def play(tracebay):
    """Records a script that plays IBM's runtime."""

    def record(script, library="newer", plugin=None, env=None, config=None, backends="aiu"):
        variables = aiu.install(tracebay.folder, library, plugin) | (env or {})
        source = PROLOGUE + textwrap.dedent(script) + EPILOGUE
        recording = tracebay.record(
            sys.executable, "-Sc", source, backends=backends, config=config, env=variables
        )
        return Outcome(recording.stdout, recording.stderr, recording.export())

    return record
