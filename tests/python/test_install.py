"""Each way to install the package, in a clean venv outside the checkout, on a pyopencl program."""

import json
import shutil
import subprocess
import sys

import pytest
from support.main_job import run_main_job
from support.product import PLUGINS, SOURCE, Trace

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

# Debian's pyopencl uses the system's ICD loader.
SYSTEM_PACKAGES = "/usr/lib/python3/dist-packages"


def committed_copy(tracebay):
    """A repository of the working tree, so that what is not committed yet is tested too."""
    copy = tracebay.folder / "repository"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=SOURCE, text=True).split("\0"):
        if (SOURCE / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SOURCE / name, copy / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "--all"], [*identity, "commit", "--message=Test"]):
        tracebay.execute("git", *words, cwd=copy)
    return copy


@pytest.mark.parametrize("way", ["wheel", "folder", "git"])
def test_an_install_gives_the_command_the_plugins_and_the_package(
    way, tracebay, tmp_path, pip, peer, programs, request
):
    venv = tmp_path / "a venv"
    tracebay.execute(sys.executable, "-m", "venv", "--without-pip", venv)
    python, command = venv / "bin/python", venv / "bin/tracebay"
    source = request.getfixturevalue("wheel") if way == "wheel" else committed_copy(tracebay)
    requirement = f"git+file://{source}" if way == "git" else source
    pip(tracebay, peer("python-users") / "bin/python", "--python", python, "install", requirement)
    if way != "wheel":
        shutil.rmtree(source)

    listing = "import tracebay; print(*(row.path for row in tracebay.backends()), sep='\\n')"
    paths = tracebay.execute(python, "-c", listing).stdout.splitlines()
    assert paths and all(path.startswith(str(venv)) for path in paths)
    (plugins,) = venv.glob("lib/*/site-packages/tracebay/lib/tracebay/plugins")
    assert {path.name for path in plugins.iterdir()} == {path.name for path in PLUGINS.iterdir()}

    run_main_job(tracebay, command)
    program, env = programs / "saxpy.py", {"PYTHONPATH": SYSTEM_PACKAGES}
    tracebay.execute(command, "record", "-o", "capture", "--", python, program, env=env)
    tracebay.execute(command, "export", "capture", "-o", "whole.json")
    whole = Trace(tmp_path / "whole.json")
    assert [event["name"] for event in whole.slices("kernel")] == ["saxpy"] * 6
    assert len(whole.slices("gpu_user_annotation", name="launch")) == 6

    tracebay.execute(python, program, "profile", env=env)
    scheduled = Trace(tmp_path / "trace.json")
    assert [event["name"] for event in scheduled.slices("kernel")] == ["saxpy"] * 3
    assert [event["args"]["bytes"] for event in scheduled.slices("gpu_memcpy")] == [4096] * 3


def test_pandas_takes_the_rows_of_pypis_pyopencl(tracebay, peer, installed_package, programs):
    """That pyopencl bundles an ICD loader of its own."""
    command = [peer("python-users") / "bin/python", programs / "saxpy.py", "profile", "pandas"]
    result = tracebay.execute(*command, env={"PYTHONPATH": installed_package})
    steps = [[["kernel", "launch"], ["copy", f"ProfilerStep#{step}"]] for step in (2, 3, 4)]
    assert json.loads(result.stdout) == [work for step in steps for work in step]


def test_the_installed_package_is_typed(tracebay, peer, installed_package, programs):
    # mypy takes PYTHONPATH for installed packages, whose types count only with a py.typed.
    command = [peer("linters") / "bin/mypy", "--strict", programs / "typed.py"]
    tracebay.execute(*command, env={"PYTHONPATH": installed_package})
