"""Runs the installed `tracebay` command, and reads what it exports."""

import gzip
import itertools
import json
import os
import subprocess
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from support.peers import missing

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TRACEBAY_BUILD", SOURCE / "build")).resolve()
PREFIX = BUILD / "install"
COMMAND = PREFIX / "bin/tracebay"
LIBRARY = PREFIX / "lib/libtracebay.so"
PLUGINS = PREFIX / "lib/tracebay/plugins"
LINK = (f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-ltracebay")

# On a sanitizer build, the runtime that must come first in programs built without it.
SANITIZER = os.environ.get("TRACEBAY_TEST_SANITIZER", "")


def built(path):
    """A file of the build tree, such as "tests/core/host/emitter"."""
    if not (BUILD / path).exists():
        missing(f"{path} was not built; its dependencies may be missing")
    return BUILD / path


def require_mounts(tracebay):
    if os.geteuid() != 0 or tracebay.execute("unshare", "-m", "true", check=False).returncode:
        missing("mounting a file system needs root")


def compile_program(tracebay, source, *options, name="program.cpp", output="program"):
    (tracebay.folder / name).write_text(source)
    compiler = "c++" if name.endswith(".cpp") else "cc"
    tracebay.execute(compiler, name, "-o", output, f"-I{PREFIX}/include", *options)
    return tracebay.folder / output


def environment(extra=None):
    """This process's environment without any Tracebay setting. None removes a variable."""
    env = {key: value for key, value in os.environ.items() if not key.startswith("TRACEBAY_")}
    if SANITIZER:
        env["LD_PRELOAD"] = SANITIZER
    env.update(extra or {})
    return {key: str(value) for key, value in env.items() if value is not None}


def _refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


class Trace:
    """A Chrome JSON trace, parsed strictly. Fractions are Decimals, so times are exact."""

    def __init__(self, path):
        self.path = Path(path)
        data = self.path.read_bytes()
        text = (gzip.decompress(data) if self.path.suffix == ".gz" else data).decode()
        self.json = json.loads(text, parse_float=Decimal, parse_constant=_refuse_constant)
        self.events = self.json["traceEvents"]

    def select(self, **fields):
        """The events with these top-level values, in time order."""
        found = [e for e in self.events if all(e.get(k) == v for k, v in fields.items())]
        return sorted(found, key=lambda event: event.get("ts", 0))

    def slices(self, cat, **fields):
        return self.select(ph="X", cat=cat, **fields)

    def unix_ns(self, event):
        return self.json["baseTimeNanoseconds"] + int(event["ts"] * 1000)


@dataclass
class Recording:
    stdout: str
    stderr: str
    returncode: int
    capture: Path
    tracebay: "Tracebay"

    def export(self, *options):
        return self.tracebay.export(self.capture, *options)


class Tracebay:
    """Runs commands in a test's own folder."""

    def __init__(self, folder):
        self.folder = folder
        self._numbers = itertools.count()

    def execute(self, *command, env=None, check=True, **options):
        """Runs any program. `check` is True for status 0, another status, or False for any."""
        options = {"cwd": self.folder, "timeout": 240, **options}
        result = subprocess.run(
            [str(part) for part in command],
            env=environment(env),
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
            **options,
        )
        assert "Sanitizer" not in result.stderr, result.stderr
        if check is not False:
            expected = 0 if check is True else check
            assert result.returncode == expected, result.stdout + result.stderr
        return result

    def run(self, *arguments, **options):
        return self.execute(COMMAND, *arguments, **options)

    def record(self, *program, backends=None, config=None, flags=(), **options):
        capture = self.folder / f"capture{next(self._numbers)}"
        arguments = ["record", "-o", capture, *flags]
        if backends is not None:
            arguments += ["--backends", backends]
        if config is not None:
            arguments += ["--config", json.dumps(config)]
        result = self.run(*arguments, "--", *program, **options)
        return Recording(result.stdout, result.stderr, result.returncode, capture, self)

    def export(self, *arguments):
        return self.export_with("export", *arguments)

    def export_with(self, command, *arguments):
        output = self.folder / f"trace{next(self._numbers)}.json"
        self.run(command, *arguments, "-o", output)
        return Trace(output)
