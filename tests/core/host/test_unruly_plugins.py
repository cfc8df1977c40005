"""A plugin that crashes, hangs or exits is named, and harms no program that leaves it out."""

import json
import shutil

import pytest
from support import puppet
from support.product import built

STEPS = {"load": "loaded", "create": "created", "start": "started"}
FAULTS = {"crash": "it crashed", "hang": "it hung", "exit": "it ended the process"}


@pytest.fixture
def env(tracebay):
    """The unruly plugin comes first in the search path, and the puppet after it."""
    (tracebay.folder / "plugins").mkdir(0o755)
    shutil.copy(built("tests/core/host/odd_plugins/unruly.so"), tracebay.folder / "plugins")
    variables = puppet.puppet_environment()
    return {**variables, "TRACEBAY_PLUGIN_PATH": f"plugins:{variables['PUPPET_FOLDER']}"}


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("fault", FAULTS)
def test_the_listing_names_it(tracebay, env, fault, step):
    env["UNRULY"] = f"{fault} in {step}"
    listing = json.loads(tracebay.run("plugins", "--format", "json", env=env).stdout)
    entries = listing["plugins"] + listing["skipped"]
    (entry,) = [entry for entry in entries if entry["path"].endswith("unruly.so")]
    assert entry["reason"].startswith(f"{FAULTS[fault]} while it was {STEPS[step]}")
    assert not entry.get("available")
    assert "puppet" in [plugin["name"] for plugin in listing["plugins"] if plugin["available"]]


@pytest.mark.parametrize("backends", ["puppet", "all,-unruly", "-unruly", "none,puppet"])
def test_a_program_that_leaves_it_out_never_loads_it(tracebay, env, backends):
    env["UNRULY"] = "crash in load"
    flags = [f"--backends={backends}"]
    config = {"unruly": {"any": 1}}
    recording = puppet.record(tracebay, "p.burst(1)", None, env, flags=flags, config=config)
    assert len(recording.export().slices("kernel")) == 1
    puppet.embed(tracebay, "with api.session(): Puppet().burst(1)", backends, env)


@pytest.mark.parametrize("step", ["load", "create"])
def test_record_says_what_to_do_if_it_crashes_there(tracebay, env, step):
    recording = tracebay.record("echo", "ran", env={**env, "UNRULY": f"crash in {step}"}, check=1)
    assert recording.stdout == ""
    assert "a plugin crashed, so the program was not run" in recording.stderr


def test_a_plugin_in_a_file_of_another_name_still_comes_first(tracebay, env):
    shutil.copy(built("tests/core/host/puppet/puppet.so"), tracebay.folder / "plugins/mine.so")
    env["UNRULY"] = "crash in load"
    maps = tracebay.record("cat", "/proc/self/maps", backends="puppet", env=env).stdout
    assert "plugins/mine.so" in maps
    assert "puppet/puppet.so" not in maps
