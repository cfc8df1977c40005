"""Ways to get at the Python package: from the source tree, and from a wheel that is built once."""

import fcntl
import json
import os
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from support.product import BUILD, PREFIX, SOURCE, Tracebay

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Gives a folder that `fill(Tracebay(folder))` has filled, once for all of pytest's workers."""
    root = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        root = root.parent

    def filled(name, fill):
        folder, done = root / name, root / f"{name}.done"
        with (root / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(Tracebay(folder))
                done.touch()
        return folder

    return filled


@pytest.fixture(scope="session")
def source_package(once):
    """A folder for PYTHONPATH: the package's sources around a copy of the main build."""

    def fill(runner):
        package = runner.folder / "tracebay"
        shutil.copytree(SOURCE / "python/tracebay", package)
        shutil.copy(SOURCE / "python/_tracebay_command.py", runner.folder)
        # A second file, so that only the SONAME can tell that it is the library of `record`.
        shutil.copytree(PREFIX / "lib", package / "lib", symlinks=True)
        (package / "bin").symlink_to(PREFIX / "bin")

    return once("source-package", fill)


@pytest.fixture
def python(tracebay, source_package):
    """Runs code after `import tracebay`, and gives what it passed to `show`."""

    def run(code, *, recorded=False, env=None):
        start = "import json, tracebay\ndef show(value): print(json.dumps(value))\n"
        command = [sys.executable, "-W", "error", "-c", start + textwrap.dedent(code)]
        env = {"PYTHONPATH": source_package, "TRACEBAY_BACKENDS": "none", **(env or {})}
        result = (tracebay.record if recorded else tracebay.execute)(*command, env=env)
        shown = [json.loads(line) for line in result.stdout.splitlines()]
        return (shown, result) if recorded else shown

    return run


@pytest.fixture(scope="session")
def pip(peer):
    """Runs a pip command that builds Tracebay, offline and in an isolated build environment.

    It uses the main build's Meson and options, so that ccache has every object already.
    """
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    shared = ("b_ndebug", "werror", "aiu_sdk", "cupti_sdk")
    settings = [
        f"--config-settings=setup-args=-D{option['name']}={option['value']}"
        for option in options
        if option["name"] in shared
    ]

    def run(runner, interpreter, *arguments):
        offline = ["--no-index", "--no-cache-dir", "--find-links", peer("python-build")]
        env = {"MESON": shutil.which("meson"), "TMPDIR": runner.folder}
        env["CCACHE_BASEDIR"] = SOURCE if SOURCE in arguments else runner.folder
        runner.execute(interpreter, "-m", "pip", *arguments, *offline, *settings, env=env)

    return run


@pytest.fixture(scope="session")
def wheel(once, pip, peer):
    def fill(runner):
        pip(runner, peer("python-users") / "bin/python", "wheel", SOURCE)

    (path,) = once("wheel", fill).glob("tracebay-*.whl")
    return path


@pytest.fixture(scope="session")
def installed_package(once, wheel, peer):
    """A folder for PYTHONPATH with the wheel installed in it. Its files suit any Python."""

    def fill(runner):
        installer = [peer("python-users") / "bin/pip", "install", "--no-index"]
        runner.execute(*installer, "--target", runner.folder, wheel)

    return once("installed-package", fill)


@pytest.fixture(scope="session")
def programs():
    return PROGRAMS
