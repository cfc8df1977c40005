"""Finding, vetting and selecting plugins, with real libraries."""

import json
import os
import shutil

import pytest
from support import puppet
from support.product import PLUGINS, PREFIX, built


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "plugins").mkdir()
    return tmp_path / "plugins"


def drop(folder, name, as_name=None):
    source = "puppet" if name.startswith("puppet") else "odd_plugins"
    return shutil.copy(
        built(f"tests/core/host/{source}/{name}.so"), folder / (as_name or f"{name}.so")
    )


def listing(tracebay, path, **options):
    result = tracebay.run(
        "plugins", "--format", "JSON", env={"TRACEBAY_PLUGIN_PATH": path}, **options
    )
    found = json.loads(result.stdout)
    return (
        {plugin["name"]: plugin for plugin in found["plugins"]},
        {os.path.basename(file["path"]): file["reason"] for file in found["skipped"]},
    )


def test_dropping_a_file_installs_a_plugin(tracebay, folder):
    path = drop(folder, "puppet")
    plugins, skipped = listing(tracebay, folder)
    assert plugins["puppet"] == {
        "name": "puppet",
        "version": "1.2.3",
        "abi_version": "1.1",
        "path": str(path),
        "library": "libstrings.so 1.0",
        "available": True,
        "reason": None,
    }
    assert set(plugins) == {"puppet", *(file.stem for file in PLUGINS.glob("*.so"))}
    assert not skipped


def test_the_reason_for_being_unavailable_stays_text(tracebay, folder):
    drop(folder, "plain")
    assert listing(tracebay, folder)[0]["plain"]["reason"] == 'no "odd" device\x1b[31m'
    table = tracebay.run("plugins", env={"TRACEBAY_PLUGIN_PATH": folder}).stdout
    assert "plain 9.9 (ABI 1.1): unavailable" in table
    assert 'no "odd" device\\x1b[31m' in table
    assert "chatter" not in table


def test_a_probe_that_crashes_is_only_unavailable(tracebay, folder):
    drop(folder, "crashing_probe")
    assert "crashed" in listing(tracebay, folder)[0]["crashing_probe"]["reason"]


REASONS = {
    "too_short.so": "its table has 64 bytes",
    "other_major.so": "built for ABI 2.0, and this host has 1.1",
    "no_entry.so": "does not export tracebay_plugin_entry",
    "declines.so": "declined this host",
    "null_member.so": "member of its table is null",
    "none.so": "reserved",
    "no_symbol.so": "undefined symbol: odd_dependency",
    "no_library.so": "libodd_dependency.so.1: cannot open",
}


def test_bad_files_are_skipped_and_the_rest_carry_on(tracebay, folder):
    for name in REASONS:
        drop(folder, name.removesuffix(".so"))
    whole = drop(folder, "plain").read_bytes()
    drop(folder, "plain", "repeat.so")
    drop(folder, "plain", "writable.so").chmod(0o666)
    (folder / "text.so").write_text("not a library\n")
    (folder / "empty.so").touch()
    (folder / "cut.so").write_bytes(whole[:3000])
    (folder / "dangling.so").symlink_to("nowhere")
    (folder / "README").write_text("not even tried\n")
    os.mkfifo(folder / "pipe.so")
    expected = {
        **REASONS,
        "repeat.so": f"its name 'plain' is taken by {folder}/plain.so",
        "writable.so": "anyone may write",
        "text.so": "not a shared library",
        "empty.so": "not a shared library",
        "cut.so": "cut short",
        "dangling.so": "No such file",
        "pipe.so": "not a regular file",
    }
    plugins, skipped = listing(tracebay, folder)
    assert set(skipped) == set(expected)
    assert all(expected[name] in reason for name, reason in skipped.items()), skipped
    assert "plain" in plugins

    path = f"{folder}:{built('tests/core/host/puppet')}"
    env = {"TRACEBAY_PLUGIN_PATH": path}
    recording = puppet.record(tracebay, "p.kernel('k')", backends="all", env=env)
    assert recording.stderr.count("skipped ") == len(expected)
    assert len(recording.export().slices("kernel")) == 1


def test_shorter_and_longer_tables_both_run(tracebay, folder):
    drop(folder, "shorter")
    drop(folder, "longer")
    assert listing(tracebay, folder)[0]["longer"]["abi_version"] == "1.7"
    env = {"TRACEBAY_PLUGIN_PATH": folder}
    recording = tracebay.record("true", backends="shorter,longer", flags=["--strict"], env=env)
    assert "shorter: attached" in recording.stderr
    assert "longer: attached" in recording.stderr


def test_the_search_path_comes_first_and_a_folder_counts_once(tracebay, folder):
    installed = next(PLUGINS.glob("opencl.so"))
    copy = shutil.copy(installed, folder)
    plugins, skipped = listing(tracebay, f"{folder}:{folder}/.")
    assert plugins["opencl"]["path"] == copy
    assert list(skipped) == ["opencl.so"]


def test_no_plugin_comes_from_the_working_directory_by_accident(tracebay, folder):
    drop(folder, "plain")
    for path in ("", ":", " : "):
        assert "plain" not in listing(tracebay, path, cwd=folder)[0]
    assert "plain" in listing(tracebay, ".", cwd=folder)[0]


def test_a_relative_path_does_not_follow_a_child_elsewhere(tracebay, folder):
    elsewhere = tracebay.folder / "elsewhere/plugins"
    elsewhere.mkdir(parents=True)
    drop(elsewhere, "plain")
    drop(folder, "longer")
    env = {"TRACEBAY_PLUGIN_PATH": "plugins"}
    maps = tracebay.record("sh", "-c", "cd elsewhere; cat /proc/self/maps", env=env).stdout
    assert "longer.so" in maps
    assert "plain.so" not in maps


def test_a_folder_that_anyone_may_write_is_skipped(tracebay, folder):
    drop(folder, "plain")
    folder.chmod(0o1777)
    plugins, skipped = listing(tracebay, folder)
    assert "plain" not in plugins
    assert skipped == {"plugins": "anyone may write to this folder"}


def attached(tracebay, backends=None, variable=None, config=None):
    script = "print(*(name for name in ('puppet', 'puppet2') if Puppet(name).host))"
    env = {"TRACEBAY_BACKENDS": variable}
    return puppet.record(tracebay, script, backends, env=env, config=config).stdout.split()


@pytest.mark.parametrize(
    ("backends", "expected"),
    [
        (None, ["puppet", "puppet2"]),
        ("none", []),
        (" PUPPET2 , ", ["puppet2"]),
        ("All, -puppet", ["puppet2"]),
        ("-puppet2", ["puppet"]),
        ("puppet,puppet2", ["puppet", "puppet2"]),
    ],
)
def test_selection(tracebay, backends, expected):
    assert attached(tracebay, variable=backends) == expected


def test_a_flag_beats_the_environment_which_beats_the_config(tracebay):
    config = {"backends": ["puppet2"]}
    assert attached(tracebay, config=config) == ["puppet2"]
    assert attached(tracebay, variable="puppet", config=config) == ["puppet"]
    assert attached(tracebay, "puppet2", variable="puppet") == ["puppet2"]
    assert attached(tracebay, "-puppet", variable="puppet") == []


def test_a_misspelt_backend_lists_the_known_ones_and_runs_nothing(tracebay):
    result = puppet.record(tracebay, "print('ran')", "pupet", check=2)
    assert "--backends: unknown backend 'pupet'" in result.stderr
    assert "puppet, puppet2" in result.stderr
    assert result.stdout == ""
    assert not result.capture.exists()


@pytest.mark.parametrize("name", ["moved", "a folder: odd"])
def test_an_install_runs_from_any_prefix(tracebay, name):
    moved = tracebay.folder / name
    shutil.copytree(PREFIX, moved, symlinks=True)
    (tracebay.folder / "link").symlink_to(moved / "bin/tracebay")
    maps = tracebay.execute("./link", "record", "--", "cat", "/proc/self/maps").stdout
    assert f"{moved}/lib/libtracebay.so.0" in maps
    assert f"{moved}/lib/tracebay/plugins/opencl.so" in maps
    assert str(PREFIX) not in maps
