"""`tracebay plugins NAME`."""

import json
import re
import shutil

import pytest
from support.product import PLUGINS, built
from support.puppet import puppet_environment


@pytest.fixture
def acme(tmp_path):
    (tmp_path / "plugins").mkdir(0o755)
    shutil.copy(built("tests/cli/check/faulty.so"), tmp_path / "plugins")
    return {"TRACEBAY_PLUGIN_PATH": "plugins"}


def settings(tracebay, name, **options):
    listing = json.loads(tracebay.run("plugins", name, "--format", "json", **options).stdout)
    (plugin,) = listing["plugins"]
    return plugin["settings"]


def test_a_backends_settings_come_with_their_help(tracebay, acme):
    text = tracebay.run("plugins", "ACME", env=acme).stdout
    assert text.startswith("acme 1 (ABI")
    assert text.endswith("  card (default: 0)\n      Which \\x1b.\n  mode\n      How it runs.\n")
    assert settings(tracebay, "acme", env={**acme, "FAULT": "no_help"}) == [
        {"key": "card", "default": "0", "help": "Which \x1b."},
        {"key": "mode", "default": None, "help": ""},
    ]


def test_having_no_settings_differs_from_not_describing_them(tracebay):
    assert tracebay.run("plugins", "nvtx").stdout.endswith("It has no settings.\n")
    assert settings(tracebay, "itt") == []
    env = puppet_environment()
    assert "does not describe its settings" in tracebay.run("plugins", "puppet", env=env).stdout
    assert settings(tracebay, "puppet", env=env) is None


def test_an_unknown_name_gets_the_known_ones(tracebay, acme):
    result = tracebay.run("plugins", "acne", env=acme, check=2)
    assert re.search(r'no plugin is named "acne"; there are .*acme.*python', result.stderr)
    assert result.stdout == ""


@pytest.mark.parametrize("name", ["python", "pytorch"])
def test_the_help_names_the_settings_that_a_plugin_accepts(tracebay, name):
    config = json.dumps({name: {"unheard of": 1}})
    refusal = tracebay.run("check-plugin", PLUGINS / f"{name}.so", "--config", config, check=1)
    accepted = re.split(", | and ", re.search(r"there are ([\w, ]+)", refusal.stdout)[1])
    assert [setting["key"] for setting in settings(tracebay, name)] == accepted
