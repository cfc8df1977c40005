"""Who may include whom, as docs/architecture.md has it."""

import re

from support.product import SOURCE

BASE = ["core/support", "core/format"]
TIMELINE = [*BASE, "core/trace/timeline"]
LINK = [*TIMELINE, "core/trace/link"]
COLLECTIVES = [*TIMELINE, "core/trace/collectives"]
MAY_USE = {
    "core/support": [],
    "core/format": [],
    "core/host/loader": BASE,
    "core/host/writer": BASE,
    "core/host/session": [*BASE, "core/host/loader", "core/host/writer"],
    "core/trace/timeline": BASE,
    "core/trace/link": TIMELINE,
    "core/trace/collectives": TIMELINE,
    "core/trace/input/capture": LINK,
    "core/trace/input/kineto": LINK,
    "core/trace/input": [*COLLECTIVES, "core/trace/input/capture", "core/trace/input/kineto"],
    "core/trace/export/ranks": [*TIMELINE, "core/trace/export"],
    "core/trace/export": LINK,
    "core/trace/analysis": COLLECTIVES,
    "core/trace/tables": [*TIMELINE, "core/trace/input"],
    "core/api": [
        *TIMELINE,
        *("core/host/loader", "core/host/writer", "core/host/session"),
        *("core/trace/input/capture", "core/trace/export"),
    ],
    "plugins": [],
}


def layer_of(path):
    return next((layer for layer in MAY_USE if path.startswith(layer + "/")), path)


def test_each_layer_includes_only_what_it_may():
    used = {
        (layer_of(str(path.relative_to(SOURCE))), layer_of(included))
        for folder in ("core", "plugins")
        for path in (SOURCE / folder).rglob("*.[ch]*")
        for included in re.findall(r'#include "((?:core|cli)/.*)"', path.read_text())
    }
    assert ("core/trace/input/kineto", "core/trace/link") in used
    assert [(a, b) for a, b in sorted(used) if b != a and b not in MAY_USE[a]] == []
