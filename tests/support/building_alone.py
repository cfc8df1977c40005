"""Runs scripts/build-plugin in a copy of the sources that has no host and no headers."""

import json
import os
import shutil

from support.product import BUILD, PREFIX, SOURCE

NEEDED = ["meson.build", "meson_options.txt", "scripts/build-plugin", "scripts/lib.sh"]


def build_plugin(tracebay, name, *arguments, env=None, check=True):
    """By default against the main build's installation, so pass -o."""
    copy = tracebay.folder / "sources"
    (copy / "scripts").mkdir(parents=True)
    for file in NEEDED:
        shutil.copy(SOURCE / file, copy / file)
    shutil.copytree(SOURCE / "plugins" / name, copy / "plugins" / name)
    without_headers = shutil.ignore_patterns("tracebay")
    shutil.copytree(SOURCE / "plugins/sdk", copy / "plugins/sdk", ignore=without_headers)

    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    cupti = next(option["value"] for option in options if option["name"] == "cupti_sdk")
    # Unoptimised, to be quick. ccache would only fill up, since the folders are new each time.
    arguments += ("-Doptimization=0", f"-Dcupti_sdk={cupti}")
    path = [entry for entry in os.get_exec_path() if not shutil.which("tracebay", path=entry)]
    usual = {"PKG_CONFIG_PATH": PREFIX / "lib/pkgconfig", "PATH": os.pathsep.join(path)}
    env = usual | {"CC": "cc", "CXX": "c++"} | (env or {})
    return tracebay.execute(copy / "scripts/build-plugin", name, *arguments, env=env, check=check)
