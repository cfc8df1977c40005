"""On a GPU, the walk-through gives the finding and the verdict that it shows."""

import os
import re

from support.manual import follow
from support.product import COMMAND


def gist(text):
    """The first finding's title, and the verdict on the step."""
    return re.findall(r"1\. ([^:]+):", text) + re.findall(r"^step time: .*: (\w+)", text, re.M)


def test_the_walk_through(tracebay):
    env = {"PATH": f"{COMMAND.parent}:{os.environ['PATH']}"}
    outputs = follow(tracebay, "docs/walk-through.md", env)
    assert sum(len(gist(shown)) for shown, _ in outputs.values()) >= 2
    for shown, printed in outputs.values():
        assert gist(printed)[: len(gist(shown))] == gist(shown), printed
