"""Each plugin's folder builds alone, against an installed Tracebay."""

import json

import pytest
from support.building_alone import build_plugin
from support.peers import missing
from support.product import PLUGINS, SOURCE

pytestmark = pytest.mark.unsanitized

FOLDERS = sorted({file.parent.name for file in SOURCE.glob("plugins/*/meson.build")} - {"sdk"})


def exports(tracebay, folder, name):
    """Of each of a plugin's files."""
    return {
        file.relative_to(folder): tracebay.execute("nm", "-Dj", "--defined-only", file).stdout
        for file in [folder / f"{name}.so", *folder.glob(f"{name}/*")]
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", FOLDERS)
def test_a_plugin_that_is_built_alone_takes_the_shipped_ones_place(tracebay, name):
    if not (PLUGINS / f"{name}.so").exists():
        missing(f"the {name} plugin was not built")
    folder = tracebay.folder / "own"

    build_plugin(tracebay, name, "-o", "own")

    assert exports(tracebay, folder, name) == exports(tracebay, PLUGINS, name)
    listing = tracebay.run("plugins", "--format", "json", env={"TRACEBAY_PLUGIN_PATH": folder})
    paths = {plugin["name"]: plugin["path"] for plugin in json.loads(listing.stdout)["plugins"]}
    assert paths[name] == str(folder / f"{name}.so")


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ([], "must name a plugin"),
        (["sdk"], "must name a plugin"),
        (["aiu", "-o"], "-o needs a folder"),
        (["aiu"], "no installed Tracebay was found"),
    ],
)
def test_what_is_wrong_is_named(tracebay, arguments, error):
    env = {"PATH": "/usr/bin", "PKG_CONFIG_PATH": None, "PKG_CONFIG_LIBDIR": tracebay.folder}
    result = tracebay.execute(SOURCE / "scripts/build-plugin", *arguments, env=env, check=1)

    assert error in result.stderr
